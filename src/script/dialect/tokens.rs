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

fn has_blocks(token: &Token) -> bool {
    matches!(token, Token::If | Token::Switch | Token::While | Token::Loop | Token::For)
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

    /// What is left of `line` from token `i` on, which stands in it.
    pub fn rest_of<'a>(&self, line: &'a str, i: usize) -> Option<&'a str> {
        Some(&line[line.char_indices().nth(self.position(i).position()? - 1)?.0..])
    }

    /// The index after token `i`, or after the whole group that it opens.
    pub fn after(&self, i: usize) -> usize {
        self.partners.get(i).map_or(i, |&partner| partner.max(i)) + 1
    }

    /// The brace that ends the head of the `if`, `else`, `switch` or loop at `i`. The head may hold
    /// blocks of its own.
    pub fn block(&self, mut i: usize) -> usize {
        use Token::*;
        i += 1;
        loop {
            i = match self.get(i) {
                EOF => return i,
                LeftBrace if !matches!(self.before(i), If | Switch | While | In) => return i,
                token if has_blocks(token) => self.after_blocks(i),
                _ => self.after(i),
            };
        }
    }

    /// The index after all the blocks of the `if`, `switch` or loop at `i`.
    pub fn after_blocks(&self, mut i: usize) -> usize {
        loop {
            i = self.after(self.block(i));
            if *self.get(i) != Token::Else {
                return i;
            }
            i += usize::from(*self.get(i + 1) == Token::If);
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
        i = if has_blocks(self.get(i)) { self.after_blocks(i) } else { self.after(i) };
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
