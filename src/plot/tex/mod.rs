//! Labels: plain text, with formulas between dollar signs in the TeX that scientists type.
//!
//! A label is parsed into a tree, and every output is written from that tree. Nothing that a user
//! wrote is passed on as it stands, so no label can act as markup or as a command.

mod parse;
mod symbols;
mod write;

pub use write::{html, latex, markdown, plain, spelt};

use self::symbols::translated;
use crate::Result;
use crate::error::invalid;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Font {
    Upright,
    Italic,
    Bold,
    Script,
    Blackboard,
}

impl Font {
    /// The character and the ordinary font that stand for `letter` in this one.
    pub fn ordinary(self, letter: char) -> (char, Self) {
        let special = match self {
            Self::Script => translated(letter, "BEFHILMR", "ℬℰℱℋℐℒℳℛ"),
            Self::Blackboard => translated(letter, "CEHNPQRZ", "ℂ𝔼ℍℕℙℚℝℤ"),
            _ => return (letter, self),
        };
        special.map_or((letter, Self::Italic), |special| (special, Self::Upright))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Node {
    /// Words, outside a formula or in `\text`.
    Text(String),
    /// A whole formula, or braces inside one.
    Group(Vec<Node>),
    Symbol(char, Font),
    /// A sign that stands between two terms.
    Operator(char),
    /// `\log` and the like.
    Function(&'static str),
    /// In eighteenths of the font size.
    Space(i8),
    /// The subscript and the superscript of whatever comes before.
    Scripts([Vec<Node>; 2]),
    /// Named by its combining character.
    Accent(char, Vec<Node>),
    Root(Vec<Node>),
}

/// Refuses a label that is too long, or has a formula that cannot be read.
pub fn check(label: &str) -> Result<()> {
    const LONGEST: usize = 1000;
    if label.chars().nth(LONGEST).is_some() {
        invalid!("a label may have up to {LONGEST} characters");
    }
    pieces(label).into_iter().filter(|piece| piece.1).try_for_each(|(source, _)| {
        parse::formula(source).map(drop).map_err(|error| {
            crate::Error::Invalid(format!(
                "in `${source}$`: {error}\nFor a dollar sign, write `\\$`."
            ))
        })
    })
}

/// A formula that cannot be read stays as it was typed.
pub fn read(label: &str) -> Vec<Node> {
    let node = |(source, is_formula)| match is_formula {
        true => parse::formula(source).map_or_else(|_| text(&format!("${source}$")), Node::Group),
        false => text(&source.replace("\\$", "$").replace("\\%", "%")),
    };
    pieces(label.trim()).into_iter().filter(|piece| !piece.0.is_empty()).map(node).collect()
}

/// Control characters, which XML forbids, become spaces, and spaces collapse.
fn text(words: &str) -> Node {
    let blank = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    let mut characters = Vec::from_iter(words.chars().map(|c| if blank(c) { ' ' } else { c }));
    characters.dedup_by(|a, b| (*a, *b) == (' ', ' '));
    Node::Text(characters.into_iter().collect())
}

/// The stretches of a label, each with whether it is a formula. Prices, as in `$5 or $6`, are not.
fn pieces(label: &str) -> Vec<(&str, bool)> {
    let dollars = label.match_indices('$').map(|found| found.0);
    let mut dollars = dollars.filter(|&at| !label[..at].ends_with('\\')).peekable();
    let (mut pieces, mut start) = (Vec::new(), 0);
    while let (Some(open), Some(&close)) = (dollars.next(), dollars.peek()) {
        let (inside, after) = (&label[open + 1..close], &label[close + 1..]);
        let snug = !inside.is_empty()
            && inside.trim_matches(' ') == inside
            && !after.starts_with(|c: char| c.is_ascii_digit());
        if snug || inside.contains(['\\', '^', '_']) {
            pieces.extend([(&label[start..open], false), (inside, true)]);
            start = close + 1;
            dollars.next();
        }
    }
    pieces.push((&label[start..], false));
    pieces
}
