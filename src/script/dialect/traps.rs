//! Text that Rhai would accept with another meaning than its author's, and that no edit can mend.

use rhai::{EvalAltResult, Position, Token};

use super::tokens::Tokens;
use crate::script::failure::Raised;
use crate::script::sources::{Source, is_in_word};

pub fn check(tokens: &Tokens, source: &Source) -> Result<(), Raised> {
    let lines: Vec<&str> = source.text.split('\n').collect();
    for i in tokens.indices() {
        let ends_line = tokens.position(i).line() != tokens.position(i + 1).line();
        let rest = || {
            let line = lines.get(tokens.position(i).line()?.checked_sub(source.offset + 1)?)?;
            tokens.rest_of(line, i)
        };
        if ends_line && rest().is_some_and(|rest| divides_in_comment(tokens.get(i), rest)) {
            return refuse(
                "`//` starts a comment, so this does not divide\n\
                 For a whole quotient write `div(a, b)`. If it is a comment, add a word to it.",
                tokens.position(i),
            );
        }
        if let Some(second) = chained_comparison(tokens, i) {
            return refuse(
                "comparisons cannot be chained\nWrite `(0 < x) & (x < 1)`.",
                tokens.position(second),
            );
        }
        if let Some(sign) = sign_after_branches(tokens, i) {
            return refuse(
                "an `if` or `switch` that starts a statement ends at its last brace, so this sign \
                 would start a new one\n\
                 Put round brackets around it: `(if c { a } else { b }) - 3`.",
                tokens.position(sign),
            );
        }
    }
    Ok(())
}

fn refuse(message: &str, position: Position) -> Result<(), Raised> {
    Err(EvalAltResult::ErrorRuntime(message.into(), position).into())
}

/// Whether `rest`, the text from a line's last token on, reads like Python's `n // 2`.
fn divides_in_comment(token: &Token, rest: &str) -> bool {
    let simple = matches!(token, Token::Identifier(_) | Token::IntegerConstant(_));
    if !simple && !matches!(token, Token::RightParen | Token::RightBracket) {
        return false;
    }
    let Some((_, comment)) = rest.split_once("//") else { return false };
    let (divisor, tail) = {
        let comment = comment.trim();
        comment.split_at(comment.find(|c| !is_in_word(c)).unwrap_or(comment.len()))
    };
    let closed = !tail.is_empty() && tail.chars().all(|c| ";)] ".contains(c));
    !divisor.is_empty() && (closed || simple && tail.is_empty() && divisor.parse::<u64>().is_ok())
}

/// The `+` or `-` that follows, on the same line, the branches of a statement that starts at `i`.
fn sign_after_branches(tokens: &Tokens, i: usize) -> Option<usize> {
    use Token::*;
    let starts = matches!(tokens.before(i), EOF | SemiColon | LeftBrace | RightBrace);
    let end = (starts && matches!(tokens.get(i), If | Switch)).then(|| tokens.after_blocks(i))?;
    let has_value = *tokens.get(i) == Switch || (i..end).any(|at| *tokens.get(at) == Else);
    let same_line = tokens.position(end).line() == tokens.position(end - 1).line();
    let valued = has_value && *tokens.before(end - 1) != SemiColon;
    (valued && same_line && matches!(tokens.get(end), Plus | Minus)).then_some(end)
}

/// The second sign of `a < b < c`, if the first is at `i`.
fn chained_comparison(tokens: &Tokens, i: usize) -> Option<usize> {
    use Token::*;
    let orders = |at: &usize| {
        matches!(tokens.get(*at), LessThan | LessThanEqualsTo | GreaterThan | GreaterThanEqualsTo)
    };
    let mut end = tokens.after_operand(Some(i).filter(orders)? + 1);
    while matches!(tokens.get(end), Plus | Minus | Multiply | Divide | Modulo | PowerOf) {
        end = tokens.after_operand(end + 1);
    }
    Some(end).filter(orders)
}
