//! Walking over a script's tokens by whole operands.

use rhai::{Position, Token};

pub struct Tokens {
    list: Vec<(Token, Position)>,
    /// For a bracket, the index of its partner. For any other token, its own.
    partners: Vec<usize>,
}

fn opens(token: &Token) -> bool {
    use Token::*;
    matches!(token, LeftParen | LeftBracket | QuestionBracket | LeftBrace | MapStart)
}

fn closes(token: &Token) -> bool {
    matches!(token, Token::RightParen | Token::RightBracket | Token::RightBrace)
}

fn is_word(token: &Token) -> bool {
    matches!(token, Token::Identifier(_) | Token::Reserved(_))
}

impl Tokens {
    pub fn new(mut list: Vec<(Token, Position)>) -> Self {
        list.retain(|(token, _)| !matches!(token, Token::Comment(_)));
        let (mut partners, mut open) = (Vec::from_iter(0..list.len()), Vec::new());
        for (i, (token, _)) in list.iter().enumerate() {
            if opens(token) {
                open.push(i);
            } else if let Some(start) = open.pop_if(|_| closes(token)) {
                partners.swap(start, i);
            }
        }
        Self { list, partners }
    }

    pub fn indices(&self) -> std::ops::Range<usize> {
        0..self.list.len()
    }

    /// Past either end, the end of the file.
    pub fn get(&self, i: usize) -> &Token {
        self.list.get(i).map_or(&Token::EOF, |(token, _)| token)
    }

    pub fn before(&self, i: usize) -> &Token {
        self.get(i.wrapping_sub(1))
    }

    pub fn position(&self, i: usize) -> Position {
        self.list.get(i).map_or(Position::NONE, |&(_, position)| position)
    }

    /// The index after token `i`, or after the whole group that it opens.
    pub fn after(&self, i: usize) -> usize {
        self.partners.get(i).map_or(i, |&partner| partner.max(i)) + 1
    }

    /// The index after the blocks of the `if` or `switch` at `i`.
    pub fn after_blocks(&self, mut i: usize) -> usize {
        loop {
            while !matches!(self.get(i), Token::LeftBrace | Token::EOF) {
                i = self.after(i);
            }
            i = self.after(i);
            if *self.get(i) != Token::Else {
                return i;
            }
        }
    }

    /// The index after the operand at `i`, with its signs, calls, indices and properties.
    pub fn after_operand(&self, mut i: usize) -> usize {
        use Token::*;
        while matches!(self.get(i), Minus | UnaryMinus | Plus | UnaryPlus | Bang) {
            i += 1;
        }
        while matches!(self.get(i), InterpolatedString(_)) {
            i = self.after(i + 1);
        }
        i = if matches!(self.get(i), If | Switch) { self.after_blocks(i) } else { self.after(i) };
        loop {
            i = match self.get(i) {
                Period | Elvis | DoubleColon => i + 2,
                LeftParen | Unit if is_word(self.before(i)) => self.after(i),
                Bang if matches!(self.get(i + 1), LeftParen | Unit) => self.after(i + 1),
                LeftBracket | QuestionBracket => self.after(i),
                _ => return i,
            };
        }
    }

    /// Where the chain of calls, indices and properties that ends before `end` starts, if it
    /// starts with a name.
    pub fn chain_start(&self, mut end: usize) -> Option<usize> {
        use Token::*;
        loop {
            let last = end.checked_sub(1)?;
            end = match self.get(last) {
                RightParen | RightBracket | Unit => self.partners[last].min(last),
                word if !is_word(word) => return None,
                _ if matches!(self.before(last), Period | Elvis | DoubleColon) => last - 1,
                _ => return Some(last),
            };
        }
    }
}
