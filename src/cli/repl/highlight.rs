//! Colouring a line as it is typed, in the terminal's own palette. The line may be half finished,
//! which the real tokeniser would refuse.

use priori::script::KEYWORDS;

const DIM: u8 = 2;
const GREEN: u8 = 32;
const BLUE: u8 = 34;
const MAGENTA: u8 = 35;
const CYAN: u8 = 36;

fn is_in_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// The length of the piece that `rest` starts with, and its colour.
fn piece(rest: &str, first: char) -> (usize, Option<u8>) {
    let word = rest.find(|c| !is_in_word(c)).unwrap_or(rest.len());
    match first {
        '/' if rest.starts_with("//") => (rest.find('\n').unwrap_or(rest.len()), Some(DIM)),
        '"' | '`' => {
            let closes = |&(at, _): &(usize, &str)| !rest[..=at].ends_with('\\');
            (
                rest[1..].match_indices(first).find(closes).map_or(rest.len(), |(at, _)| at + 2),
                Some(GREEN),
            )
        }
        '0'..='9' => (word, Some(CYAN)),
        _ if word == 0 => (first.len_utf8(), None),
        _ if KEYWORDS.contains(&&rest[..word]) => (word, Some(MAGENTA)),
        _ => (word, rest[word..].starts_with('(').then_some(BLUE)),
    }
}

pub fn code(mut rest: &str) -> String {
    let mut coloured = String::new();
    while let Some(first) = rest.chars().next() {
        let (len, colour) = piece(rest, first);
        let (text, later) = rest.split_at(len);
        coloured +=
            &colour.map_or(text.to_owned(), |colour| format!("\x1b[{colour}m{text}\x1b[0m"));
        rest = later;
    }
    coloured
}
