//! The edits that make Rhai read a script as its author meant it.

use std::collections::HashSet;

use rhai::Token;

use super::tokens::Tokens;
use crate::script::sources::Edit;

/// A function that returns its argument, and so releases the variable that it came from.
pub const COPY: &str = "__copy";
/// A function that tells the trace of a `catch`.
pub const CAUGHT: &str = "__caught";
/// A function that returns its first argument, and refuses if an integer is being indexed.
pub const INDEXED: &str = "__indexed";
/// An operator of lowest precedence that readies its right side for `switch`.
pub const PLAIN: &str = "__plain";

/// Hides a function's name from the parser, which would not let a closure capture a variable of
/// the same name, and would silently give it the function.
pub const HIDDEN: &str = "__fn_";

/// Methods that call a closure, which may well use the variable that they were called on.
const CALLERS: [&str; 11] = [
    "map",
    "filter",
    "reduce",
    "reduce_rev",
    "some",
    "all",
    "find",
    "find_map",
    "index_of",
    "zip",
    "update",
];

struct Editor<'a> {
    tokens: &'a Tokens,
    edits: Vec<Edit>,
}

pub fn edits(tokens: &Tokens) -> Vec<Edit> {
    let mut editor = Editor { tokens, edits: Vec::new() };
    for i in tokens.indices() {
        editor.visit(i);
    }
    editor.hide_shadowed_functions();
    // What closes one operand comes before what opens the next.
    editor.edits.sort_by_key(|edit| (edit.line, edit.column, edit.text != ")"));
    editor.edits
}

impl Editor<'_> {
    /// Inserts `text` `shift` characters into token `i`.
    fn insert(&mut self, i: usize, shift: usize, text: &str) {
        let position = self.tokens.position(i);
        let (line, column) = match position.line().zip(position.position()) {
            Some((line, column)) => (line, column + shift),
            None => (usize::MAX, usize::MAX),
        };
        self.edits.push(Edit { line, column, text: text.into() });
    }

    fn hide_shadowed_functions(&mut self) {
        use Token::*;
        let tokens = self.tokens;
        let names = || {
            tokens.indices().filter_map(|i| match tokens.get(i) {
                Identifier(name) => Some((i, name.as_str())),
                _ => None,
            })
        };
        let is_bare = |i: usize| {
            !matches!(tokens.get(i + 1), LeftParen | Unit)
                && !matches!(tokens.before(i), Period | Elvis | DoubleColon)
        };
        let bare: HashSet<&str> =
            names().filter(|&(i, _)| is_bare(i)).map(|(_, name)| name).collect();
        for (i, name) in names() {
            if *tokens.before(i) == Fn && bare.contains(name) {
                self.insert(i, 0, HIDDEN);
            }
        }
    }

    fn visit(&mut self, i: usize) {
        let tokens = self.tokens;
        match tokens.get(i) {
            Token::Minus | Token::UnaryMinus => self.bind_first(i, i + 1),
            Token::IntegerConstant(n) if *n < 0 => self.bind_first(i, i),
            Token::FloatConstant(x)
                if self.is_case(i) && x.0.fract() == 0.0 && x.0.abs() < 9e15 =>
            {
                // `switch` sees a whole number as an integer.
                self.insert(i, 0, &format!("{} | ", *x.0 as i64));
            }
            Token::FloatConstant(x) if x.0.is_sign_negative() => self.bind_first(i, i),
            Token::Switch => self.insert(i, "switch".len(), &format!(" 0 {PLAIN} ")),
            Token::For => self.renew_loop_variables(i),
            Token::LeftBracket => self.guard_index(i),
            Token::Catch => {
                let named = *tokens.get(i + 1) == Token::LeftParen;
                let block = if named { tokens.after(i + 1) } else { i + 1 };
                self.insert(block, 1, &format!("{CAUGHT}();"));
            }
            Token::Identifier(name)
                if CALLERS.contains(&name.as_str())
                    && *tokens.before(i) == Token::Period
                    && *tokens.get(i + 1) == Token::LeftParen =>
            {
                if let Some(start) = tokens.chain_start(i - 1) {
                    self.insert(start, 0, &format!("{COPY}("));
                    self.insert(i - 1, 0, ")");
                }
            }
            _ => {}
        }
    }

    /// Makes `x[i]` into `x[__indexed(i, x.type_of())]`, which copies nothing, and `f(x)[i]` into
    /// `__indexed(f(x))[i]`. A bit can be neither indexed again nor given a number, so only the
    /// last index of a value that is read needs this.
    fn guard_index(&mut self, open: usize) {
        use Token::*;
        let (tokens, end) = (self.tokens, self.tokens.after(open));
        let next = tokens.get(end);
        let is_read =
            !matches!(next, LeftBracket | Equals) && next.get_base_op_from_assignment().is_none();
        let is_key = matches!(tokens.get(open + 1), StringConstant(_));
        let Some(start) = tokens.chain_start(open).filter(|_| is_read && !is_key) else { return };
        let spelt = |i: usize| match tokens.get(i) {
            Identifier(word) | Reserved(word) => Some(word.to_string()),
            IntegerConstant(n) => Some(format!(" {n}")),
            sign @ (Period | DoubleColon | LeftBracket | RightBracket | Plus | Minus | Multiply
            | Modulo) => Some(format!(" {} ", sign.literal_syntax())),
            _ => None,
        };
        if matches!(tokens.before(open), RightParen | Unit) {
            self.insert(start, 0, &format!("{INDEXED}("));
            self.insert(open, 0, ")");
        } else if let Some(receiver) = (start..open).map(spelt).collect::<Option<String>>() {
            self.insert(open, 1, &format!("{INDEXED}("));
            self.insert(end - 1, 0, &format!(",{receiver}.type_of())"));
        }
    }

    /// Gives each pass of the loop at `start` its own variables. The closures of all passes would
    /// otherwise share one, and see its last value.
    fn renew_loop_variables(&mut self, start: usize) {
        let tokens = self.tokens;
        let (header, block) = (start + 1..tokens.after(start + 1), tokens.block(start));
        if (block..tokens.after(block)).any(|i| matches!(tokens.get(i), Token::Pipe | Token::Or)) {
            let copies = header.filter_map(|i| match tokens.get(i) {
                Token::Identifier(name) => Some(format!("let {name} = {name};")),
                _ => None,
            });
            self.insert(block, 1, &String::from_iter(copies));
        }
    }

    /// Brackets the powers, or a literal's methods, that follow the minus sign that starts token
    /// `minus`. That is harmless where the minus is a subtraction.
    fn bind_first(&mut self, minus: usize, operand: usize) {
        let first_end = self.tokens.after_operand(operand);
        let mut end = first_end;
        while *self.tokens.get(end) == Token::PowerOf {
            end = self.tokens.after_operand(end + 1);
        }
        if end > first_end || minus == operand && end > operand + 1 {
            self.insert(minus, 1, "(");
            self.insert(end, 0, ")");
        }
    }

    /// Whether token `i` is one of the values before the arrow of a `switch` case.
    fn is_case(&self, mut i: usize) -> bool {
        use Token::*;
        let starts = matches!(self.tokens.before(i), LeftBrace | RightBrace | Comma | Pipe);
        while starts && *self.tokens.get(i + 1) == Pipe {
            i += 2;
        }
        starts && matches!(self.tokens.get(i + 1), DoubleArrow | If)
    }
}
