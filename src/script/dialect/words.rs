//! Rhai's reserved words: freeing those that it does not use, and naming the rest in errors.

use rhai::{EvalAltResult, ParseError, ParseErrorType, Token};

use super::tokens::Tokens;
use crate::script::failure::Raised;
use crate::script::sources::{Source, is_in_word};

/// Rhai gives these a meaning.
const KEPT: &str = "eval print debug call curry type_of this Fn is_def_var is_def_fn is_shared";

/// Whether a reserved word may name a variable or a key. Rhai allows no `fn` of such a name.
pub fn is_free(word: &str) -> bool {
    word.starts_with(char::is_alphabetic) && !KEPT.split(' ').any(|kept| kept == word)
}

/// `error`, or a plainer one if a reserved word stands where a name should.
pub fn explained(error: ParseError, tokens: &Tokens, source: &Source) -> Raised {
    use ParseErrorType::*;
    let misuse = || {
        // Rhai may point at the end of the token before.
        let key = |at: rhai::Position| (at.line(), at.position());
        let i = tokens.indices().find(|&i| key(tokens.position(i)) >= key(error.position()))?;
        let above = tokens.position(i).line()?.checked_sub(source.offset + 1)?;
        let line = source.text.split('\n').nth(above)?;
        let rest = tokens.rest_of(line, i)?;
        let (word, after) = rest.split_at(rest.find(|c| !is_in_word(c)).unwrap_or(rest.len()));
        let is_keyword = !matches!(tokens.get(i), Token::Identifier(_));
        let is_key = after.trim_start().starts_with(':');
        let what = match error.err_type() {
            _ if !word.starts_with(char::is_alphabetic) => return None,
            FnMissingName => "a function",
            PropertyExpected | MissingToken(..) if is_keyword && is_key => "a key without quotes",
            PropertyExpected if is_keyword => "a property",
            VariableExpected if is_keyword => "a variable",
            _ => return None,
        };
        let advice = match error.err_type() {
            FnMissingName | VariableExpected => format!("Choose another name, such as `{word}_`."),
            _ => format!("Write it in quotes: `#{{ \"{word}\": 1 }}` and `map[\"{word}\"]`."),
        };
        let message = format!("`{word}` is a reserved word, so it cannot name {what}\n{advice}");
        Some(EvalAltResult::ErrorRuntime(message.into(), tokens.position(i)).into())
    };
    misuse().unwrap_or_else(|| error.into())
}
