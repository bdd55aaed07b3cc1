//! Writing a label as LaTeX, HTML, Markdown or plain text.

use super::symbols::{ACCENTS, SPACES, SYMBOLS, levelled, name_of, shifted};
use super::{Font, Node, parse, read};

/// For LaTeX's text mode. It needs no package, but for `amssymb` if it has `\mathbb` or `\lesssim`.
pub fn latex(label: &str) -> String {
    let piece = |node: &Node| match node {
        Node::Text(words) => latex_words(words),
        Node::Group(nodes) if nodes.is_empty() => String::new(),
        Node::Group(nodes) => format!("${}$", formula(nodes).trim_end()),
        _ => unreachable!("a label is made of words and formulas"),
    };
    read(label).iter().map(piece).collect()
}

fn latex_words(words: &str) -> String {
    // pdfLaTeX has these characters only in formulas.
    let is_symbol = |&c: &char| {
        let known = name_of(SYMBOLS, c).or(levelled(c, true).or(levelled(c, false)).map(|_| ""));
        !c.is_ascii() && (known.is_some() || c == '−')
    };
    let (characters, mut written) = (Vec::from_iter(words.chars()), String::new());
    for run in characters.chunk_by(|a, b| is_symbol(a) && is_symbol(b)) {
        match run[0] {
            first if is_symbol(&first) => {
                let each =
                    || run.iter().flat_map(|c| parse::formula(&format!("{{{c}}}"))).flatten();
                let nodes = parse::formula(&String::from_iter(run));
                let nodes = nodes.unwrap_or_else(|_| each().collect());
                written += &format!("${}$", formula(&nodes).trim_end());
            }
            special @ ('#' | '$' | '%' | '&' | '_' | '{' | '}') => written.extend(['\\', special]),
            '\\' => written += "\\textbackslash{}",
            '^' => written += "\\textasciicircum{}",
            '~' => written += "\\textasciitilde{}",
            '<' => written += "\\textless{}",
            '>' => written += "\\textgreater{}",
            '|' => written += "\\textbar{}",
            // These would join the character before them, or be an argument of the line's end.
            joining @ ('-' | '`' | '\'') if written.ends_with([joining, '!', '?']) => {
                written.extend(['{', '}', joining])
            }
            first @ ('[' | '*') if written.is_empty() => written.extend(['{', first, '}']),
            other => written.push(other),
        }
    }
    written
}

fn formula(nodes: &[Node]) -> String {
    let character = |c: char| match (c, name_of(SYMBOLS, c)) {
        ('−', _) => "-".into(),
        (_, Some(name)) => format!("\\{name} "),
        ('#' | '$' | '%' | '&', _) => format!("\\{c}"),
        _ if c.is_ascii() => c.into(),
        _ => format!("\\textrm{{{c}}}"),
    };
    let same_font = |a: &Node, b: &Node| match (a, b) {
        (Node::Symbol(a, font), Node::Symbol(b, other)) => {
            font == other && a.is_ascii_alphabetic() && b.is_ascii_alphabetic()
        }
        _ => false,
    };
    let run = |run: &[Node]| match &run[0] {
        Node::Symbol(first, font) => {
            let letters = String::from_iter(run.iter().filter_map(|node| match node {
                Node::Symbol(c, _) => Some(character(*c)),
                _ => None,
            }));
            match font {
                Font::Upright if first.is_ascii_alphabetic() => format!("\\mathrm{{{letters}}}"),
                Font::Upright | Font::Italic => letters,
                Font::Bold => format!("\\mathbf{{{letters}}}"),
                Font::Script => format!("\\mathcal{{{letters}}}"),
                Font::Blackboard => format!("\\mathbb{{{letters}}}"),
            }
        }
        Node::Text(words) => format!("\\textrm{{{}}}", latex_words(words)),
        Node::Group(nodes) => format!("{{{}}}", formula(nodes).trim_end()),
        Node::Operator(sign) => format!(" {} ", character(*sign).trim_end()),
        Node::Function(name) => format!("\\{name} "),
        Node::Space(6) => "~".into(),
        Node::Space(width) => format!("\\{} ", name_of(SPACES, *width).unwrap_or(",")),
        Node::Scripts(scripts) => {
            let present = ["_", "^"].iter().zip(scripts).filter(|pair| !pair.1.is_empty());
            present
                .map(|(sign, nodes)| format!("{sign}{{{}}}", formula(nodes).trim_end()))
                .collect()
        }
        Node::Accent(accent, nodes) => {
            format!(
                "\\{}{{{}}}",
                name_of(ACCENTS, *accent).unwrap_or("hat"),
                formula(nodes).trim_end()
            )
        }
        Node::Root(nodes) => format!("\\sqrt{{{}}}", formula(nodes).trim_end()),
    };
    let mut written = String::new();
    for piece in nodes.chunk_by(same_font).map(run) {
        // A space is needed only to end a command before a letter.
        if piece.starts_with(['_', '^', ' ']) {
            written.truncate(written.trim_end().len());
        }
        written += &piece;
    }
    written
}

/// How a format that has no formulas shows one.
struct Inline {
    escape: fn(&str) -> String,
    /// What opens and closes a subscript and a superscript.
    scripts: [[&'static str; 2]; 2],
    italic: [&'static str; 2],
}

const TAGS: [[&str; 2]; 2] = [["<sub>", "</sub>"], ["<sup>", "</sup>"]];

pub fn html(label: &str) -> String {
    let escape = |words: &str| html_escape::encode_text(words).into();
    Inline { escape, scripts: TAGS, italic: ["<i>", "</i>"] }
        .write(&read(label))
        .replace("</i><i>", "")
}

pub fn markdown(label: &str) -> String {
    let escape = |words: &str| {
        let guarded = |c: char| "\\`*_[]<>|&~$".contains(c).then_some('\\').into_iter().chain([c]);
        words.chars().flat_map(guarded).collect()
    };
    Inline { escape, scripts: TAGS, italic: ["", ""] }.write(&read(label))
}

pub fn plain(label: &str) -> String {
    spelt(&read(label))
}

/// The same for a label that has been read.
pub fn spelt(nodes: &[Node]) -> String {
    let scripts = [["_", ""], ["^", ""]];
    Inline { escape: str::to_owned, scripts, italic: ["", ""] }.write(nodes)
}

impl Inline {
    fn write(&self, nodes: &[Node]) -> String {
        let node = |(index, node): (usize, &Node)| match node {
            Node::Text(words) => (self.escape)(words),
            Node::Group(nodes) => self.write(nodes),
            Node::Symbol(letter, font) => match font.ordinary(*letter) {
                (letter, Font::Italic) => format!("{}{letter}{}", self.italic[0], self.italic[1]),
                (letter, _) => (self.escape)(&letter.to_string()),
            },
            Node::Operator(sign) => (self.escape)(&format!(" {sign} ")),
            Node::Function(name) => match nodes.get(index + 1) {
                None | Some(Node::Scripts(_) | Node::Space(_) | Node::Symbol('(' | '[', _)) => {
                    name.to_string()
                }
                _ => format!("{name} "),
            },
            Node::Space(width) => if *width > 0 { " " } else { "" }.into(),
            Node::Scripts([below, above]) => {
                [self.script(below, false), self.script(above, true)].concat()
            }
            Node::Accent(accent, nodes) => format!("{}{accent}", self.write(nodes)),
            Node::Root(nodes) if nodes.len() == 1 => format!("√{}", self.write(nodes)),
            Node::Root(nodes) => format!("√({})", self.write(nodes)),
        };
        nodes.iter().enumerate().map(node).collect()
    }

    fn script(&self, nodes: &[Node], up: bool) -> String {
        let (written, [open, close]) = (self.write(nodes), self.scripts[usize::from(up)]);
        let small = |c| match c {
            '′' => Some(c),
            '∘' => Some('°'),
            _ => shifted(c, up),
        };
        let characters: Option<String> = written.chars().map(small).collect();
        characters.unwrap_or_else(|| format!("{open}{written}{close}"))
    }
}
