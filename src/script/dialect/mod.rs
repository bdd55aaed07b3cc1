//! The one way in which script text becomes a syntax tree, for files, REPL lines and imports alike.
//!
//! Stock Rhai reads `-x**2` as (−x)² and `3 ^ 2` as an exclusive or. Single tokens are mapped as
//! they are read. For the rest the text is compiled once to learn its tokens, edited, and compiled
//! again, so that syntax errors come from the text as it was typed.

mod rewrite;
mod tokens;
mod traps;

use std::cell::RefCell;
use std::path::Path;

use rhai::{AST, Engine, EvalAltResult, Module, Position, ScriptFuncDef, Token};

use super::failure::Raised;
use super::sources::{LAST, Sources};
pub use rewrite::{CAUGHT, COPY, INDEXED, PLAIN};
use tokens::Tokens;

thread_local! {
    static RECORDED: RefCell<Option<Vec<(Token, Position)>>> = const { RefCell::new(None) };
}

/// Rhai gives these a meaning. The other words that it reserves are free for scripts.
const KEPT: [&str; 13] = [
    "eval",
    "print",
    "debug",
    "call",
    "curry",
    "type_of",
    "this",
    "Fn",
    "is_def_var",
    "is_def_fn",
    "is_shared",
    "__plain",
    "@",
];

pub fn install(engine: &mut Engine) {
    #[expect(deprecated, reason = "Rhai marks its volatile interfaces so; the version is pinned")]
    engine.on_parse_token(|token, position, _| {
        let token = match token {
            Token::XOr => Token::PowerOf,
            Token::XOrAssign => Token::PowerOfAssign,
            Token::Reserved(word)
                if word.starts_with(char::is_alphabetic) && !KEPT.contains(&word.as_str()) =>
            {
                Token::Identifier(word)
            }
            token => token,
        };
        RECORDED.with_borrow_mut(|recorded| {
            if let Some(recorded) = recorded {
                recorded.push((token.clone(), position));
            }
        });
        token
    });
    for (symbol, precedence) in [("@", 180), (PLAIN, 2)] {
        engine.register_custom_operator(symbol, precedence).expect("Rhai leaves the symbol free");
    }
    // It would run text that has not been through the dialect.
    engine.disable_symbol("eval");
}

fn unhidden(mut ast: AST) -> AST {
    let mut functions = Module::new();
    for definition in ast.iter_fn_def() {
        if let Some(name) = definition.name.strip_prefix(rewrite::HIDDEN) {
            functions.set_script_fn(ScriptFuncDef { name: name.into(), ..(**definition).clone() });
        }
    }
    if !functions.is_empty() {
        ast.retain_functions(|_, _, name, _| !name.starts_with(rewrite::HIDDEN));
        ast.combine(AST::new_from_module(functions));
    }
    ast
}

pub fn compile(
    engine: &Engine,
    sources: &Sources,
    name: &str,
    folder: &Path,
    text: &str,
) -> Result<AST, Raised> {
    let mut source = sources.draft(name, folder, text);
    RECORDED.set(Some(Vec::new()));
    let first = engine.compile(source.edited());
    let tokens = Tokens::new(RECORDED.take().unwrap_or_default());
    if tokens.indices().any(|i| *tokens.get(i) == Token::Switch) {
        source.tokens = tokens
            .indices()
            .map(|i| (tokens.position(i), format!("{:?}", tokens.get(i))))
            .collect();
    }
    let checked = traps::check(&tokens, &source).and_then(|()| {
        let ast = first?;
        let edits = rewrite::edits(&tokens);
        if edits.iter().any(|edit| edit.line == LAST || (LAST..usize::MAX).contains(&edit.column)) {
            let limit = format!(
                "a script may have {LAST} lines of {LAST} characters; move its data to a file"
            );
            return Err(EvalAltResult::ErrorRuntime(limit.into(), Position::NONE).into());
        }
        source.edits = edits;
        if source.edits.is_empty() {
            Ok(ast)
        } else {
            Ok(unhidden(engine.compile(source.edited())?))
        }
    });
    sources.add(source);
    checked
}
