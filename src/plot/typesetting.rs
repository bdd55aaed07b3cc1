//! Setting a label on one line. Lengths are in font sizes, from the left end of the baseline.

use super::tex::{Font, Node};

/// The size of a script relative to its base.
const SCRIPT: f64 = 0.7;
/// The height of a letter such as x.
const SHORT: f64 = 0.56;
pub const RULE: f64 = 0.06;

/// Characters that follow each other in one font.
#[derive(Clone, Debug)]
pub struct Run {
    pub text: String,
    pub font: Font,
    pub size: f64,
    pub start: f64,
    pub end: f64,
    /// Of its baseline.
    pub rise: f64,
}

/// The bar over a root or a mean.
#[derive(Clone, Copy, Debug)]
pub struct Bar {
    pub start: f64,
    pub end: f64,
    pub rise: f64,
}

#[derive(Clone, Debug, Default)]
pub struct Line {
    pub runs: Vec<Run>,
    pub bars: Vec<Bar>,
    pub width: f64,
}

impl Line {
    pub fn new(nodes: &[Node]) -> Self {
        let mut line = Self::default();
        line.set(nodes, 1.0, 0.0);
        line
    }

    /// Whether it is only upright words.
    pub fn is_plain(&self) -> bool {
        let plain = |run: &Run| run.font == Font::Upright && run.size == 1.0;
        self.bars.is_empty() && self.runs.len() <= 1 && self.runs.iter().all(plain)
    }

    fn put(&mut self, character: char, font: Font, size: f64, rise: f64) {
        let font = if font.has(character) { font } else { Font::Upright };
        let (start, end) = (self.width, self.width + size * font.advance(character));
        match self.runs.last_mut() {
            Some(run) if (run.font, run.size, run.rise, run.end) == (font, size, rise, start) => {
                run.text.push(character);
                run.end = end;
            }
            _ => self.runs.push(Run { text: character.into(), font, size, start, end, rise }),
        }
        self.width = end;
    }

    fn words(&mut self, words: &str, size: f64, rise: f64) {
        words.chars().for_each(|character| self.put(character, Font::Upright, size, rise));
    }

    fn set(&mut self, nodes: &[Node], size: f64, rise: f64) {
        // As in TeX, scripts have no spaces of their own.
        let gap = if size == 1.0 { 0.17 } else { 0.0 };
        let mut after_function = false;
        for (index, node) in nodes.iter().enumerate() {
            let opens =
                matches!(node, Node::Symbol('(' | '[', _) | Node::Scripts(_) | Node::Space(_));
            if after_function && !opens {
                self.width += 0.17 * size;
            }
            after_function &= matches!(node, Node::Scripts(_));
            match node {
                Node::Text(words) => self.words(words, size, rise),
                Node::Group(nodes) => self.set(nodes, size, rise),
                Node::Symbol(letter, font) => {
                    let (letter, font) = font.ordinary(*letter);
                    self.put(letter, font, size, rise);
                    // A comma between digits is part of a number.
                    let digit =
                        |at: usize| matches!(nodes.get(at), Some(Node::Symbol('0'..='9', _)));
                    if letter == ',' && !(digit(index.wrapping_sub(1)) && digit(index + 1)) {
                        self.width += gap;
                    }
                }
                Node::Operator(sign) => {
                    self.width += gap;
                    self.put(*sign, Font::Upright, size, rise);
                    self.width += gap;
                }
                Node::Function(name) => {
                    let before = index.checked_sub(1).map(|before| &nodes[before]);
                    let ends_term = |node: &Node| match node {
                        Node::Symbol(c, _) => c.is_alphanumeric() || *c == ')',
                        _ => matches!(node, Node::Scripts(_)),
                    };
                    if before.is_some_and(ends_term) {
                        self.width += 0.17 * size;
                    }
                    self.words(name, size, rise);
                    after_function = true;
                }
                Node::Space(width) => {
                    self.width = (self.width + size * f64::from(*width) / 18.0).max(0.0)
                }
                Node::Scripts(scripts) => self.scripts(scripts, size, rise),
                Node::Accent(accent, nodes) => self.accent(*accent, nodes, size, rise),
                Node::Root(nodes) => {
                    self.put('√', Font::Upright, size, rise);
                    let start = self.width;
                    self.set(nodes, 0.92 * size, rise);
                    let rise = rise + size * Font::Upright.height('√') - RULE / 2.0;
                    self.bars.push(Bar { start, end: self.width, rise });
                }
            }
        }
    }

    fn scripts(&mut self, [below, above]: &[Vec<Node>; 2], size: f64, rise: f64) {
        let (start, small) = (self.width, (SCRIPT * size).max(0.5));
        // The font's prime is raised already.
        let primes = above.iter().take_while(|node| matches!(node, Node::Symbol('′', _))).count();
        let (primes, above) = above.split_at(primes);
        let both = !below.is_empty() && !above.is_empty();
        self.set(below, small, rise - size * if both { 0.24 } else { 0.16 });
        let end = std::mem::replace(&mut self.width, start + 0.04 * size);
        self.set(primes, size, rise);
        self.set(above, small, rise + size * if both { 0.42 } else { 0.36 });
        self.width = self.width.max(end) + 0.02 * size;
    }

    fn accent(&mut self, accent: char, nodes: &[Node], size: f64, rise: f64) {
        let start = self.width;
        // The base may begin by adding to the last run.
        let (first, earlier) =
            self.runs.last().map_or((0, 0), |run| (self.runs.len() - 1, run.text.len()));
        self.set(nodes, size, rise);
        let base = self.runs.iter().enumerate().skip(first).flat_map(|(index, run)| {
            let own = &run.text[if index == first { earlier } else { 0 }..];
            own.chars().map(move |character| (run, character))
        });
        let tops = base.clone().map(|(run, c)| run.rise - rise + run.size * run.font.height(c));
        let top = tops.fold(SHORT * size, f64::max);
        let slanted = base.take(1).any(|(run, _)| run.font == Font::Italic);
        let lean = if slanted { 0.13 * top } else { 0.0 };
        let end = self.width;
        let (mark, mark_size, lift) = match accent {
            '\u{302}' => ('ˆ', size, top - SHORT * size),
            '\u{303}' => ('˜', size, top - SHORT * size),
            '\u{307}' => ('˙', size, top - SHORT * size),
            '\u{308}' => ('¨', size, top - SHORT * size),
            '\u{20d7}' => ('→', 0.6 * size, top - 0.02 * size),
            _ => {
                let (inset, rise) = (0.08 * size, rise + top + 0.12 * size);
                return self.bars.push(Bar {
                    start: start + inset + lean,
                    end: end - inset + lean,
                    rise,
                });
            }
        };
        self.width = start.midpoint(end) + lean - mark_size * Font::Upright.advance(mark) / 2.0;
        self.put(mark, Font::Upright, mark_size, rise + lift);
        self.width = end;
    }
}
