//! Fitting a label into a width, by shrinking it a little or by wrapping it. Nothing is cut.

use super::geometry::Point;
use super::tex::{self, Node};
use super::text::{LINE, Text};
use super::typesetting::Line;

/// A label stays on one line down to this share of its size.
const SQUEEZE: f64 = 0.85;
/// In points. A label takes more lines, or breaks a word, rather than be smaller than this.
const SMALLEST: f64 = 6.0;

/// Lines of one size. Never empty.
#[derive(Clone)]
pub struct Paragraph(Vec<Text>);

/// What no line break may divide: a character, or one term of a formula with its scripts.
struct Atom {
    nodes: Vec<Node>,
    /// In font sizes.
    width: f64,
    is_space: bool,
}

fn atoms(label: &str) -> Vec<Atom> {
    let atom = |nodes: Vec<Node>| {
        let is_space = matches!(&nodes[..], [Node::Text(words)] if words == " ");
        Atom { width: Line::new(&nodes).width, is_space, nodes }
    };
    let split = |node: Node| match node {
        Node::Text(words) => words.chars().map(|c| atom(vec![Node::Text(c.into())])).collect(),
        Node::Group(nodes) => (nodes.chunk_by(|_, next| matches!(next, Node::Scripts(_))))
            .map(|term| atom(term.to_vec()))
            .collect(),
        other => vec![atom(vec![other])],
    };
    tex::read(label).into_iter().flat_map(split).collect()
}

/// As many whole words to each line as fit in `room` font sizes.
fn lines(mut atoms: &[Atom], room: f64) -> Vec<&[Atom]> {
    let mut lines = Vec::new();
    while !atoms.is_empty() {
        let mut used = 0.0;
        let fits = |atom: &&Atom| {
            used += atom.width;
            used <= room
        };
        let count = atoms.iter().take_while(fits).count().max(1);
        let space = atoms.get(..=count).and_then(|all| all.iter().rposition(|atom| atom.is_space));
        let (end, next) = space.map_or((count, count), |space| (space, space + 1));
        lines.push(&atoms[..end]);
        atoms = &atoms[next..];
    }
    lines
}

impl Paragraph {
    pub fn new(label: &str, size: f64, room: f64) -> Self {
        let (whole, room) = (Text::new(label, size), room.max(1.0));
        let mut texts = vec![whole];
        if SQUEEZE * texts[0].width() > room {
            let atoms = atoms(label);
            let words = atoms.split(|atom| atom.is_space);
            let widths = words.map(|word| word.iter().map(|atom| atom.width).sum());
            // Every further line takes room from the panel, so the aim is two, of whole words.
            let longest = widths.fold(texts[0].line.width / 1.8, f64::max);
            let size = (0.999 * room / longest).max(SMALLEST).min(size);
            let text = |line: &[Atom]| {
                Text::of(&Vec::from_iter(line.iter().flat_map(|atom| atom.nodes.clone())), size)
            };
            texts = lines(&atoms, room / size).into_iter().map(text).collect();
        }
        let mut paragraph = Self(texts);
        let zoom = (room / paragraph.width()).min(1.0);
        paragraph.0.iter_mut().for_each(|text| text.size *= zoom);
        paragraph
    }

    pub fn width(&self) -> f64 {
        self.0.iter().map(Text::width).fold(0.0, f64::max)
    }

    /// How much higher it is than one line.
    pub fn extra_height(&self) -> f64 {
        (self.0.len() - 1) as f64 * LINE * self.size()
    }

    pub fn size(&self) -> f64 {
        self.0[0].size
    }

    /// Each line, centred, with the middle of them all at a point.
    pub fn around(&self, (x, y): Point, turned: bool) -> impl Iterator<Item = Text> {
        self.0.iter().enumerate().map(move |(index, text)| {
            let down = index as f64 * LINE * text.size - self.extra_height() / 2.0;
            let centre = if turned { (x + down, y) } else { (x, y + down) };
            Text { centre, turned, ..text.clone() }
        })
    }
}

impl From<Text> for Paragraph {
    fn from(text: Text) -> Self {
        Self(vec![text])
    }
}
