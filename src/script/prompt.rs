//! What a session does for a prompt: whole entries or none, the last value, and a look at its names.

use rhai::{Dynamic, LexError, ParseError, ParseErrorType};

use super::convert::IntoScript;
use super::host::lock;
use super::{Answer, Diagnostic, Session, display};
use crate::inference::Fit;

/// The variable that holds the last value.
pub const LAST_VALUE: &str = "ans";

impl Session {
    /// Runs an entry typed at a prompt. After an error the state is as it was. Otherwise the entry's
    /// value becomes `ans`.
    pub fn enter(&mut self, name: &str, text: &str) -> Result<Answer, Diagnostic> {
        let before = self.state.clone();
        // A variable that a closure captured is one cell, which both states share.
        let shared = before.scope.iter_raw().filter(|(.., value)| value.is_shared());
        let cells = Vec::from_iter(shared.map(|(.., cell)| (cell.clone(), cell.flatten_clone())));
        let result = self.eval(name, text);
        match &result {
            Ok(answer) => self.remember(answer.value.clone()),
            Err(_) => {
                for (mut cell, old) in cells {
                    cell.write_lock::<Dynamic>()
                        .into_iter()
                        .for_each(|mut value| *value = old.clone());
                }
                self.state = before;
            }
        }
        result
    }

    /// Whether `text` breaks off in the middle of a statement, so that a prompt should read on.
    pub fn is_unfinished(&self, text: &str) -> bool {
        // The parser reaches a stray character after the end only if nothing before it is wrong.
        let reaches_end = |error: ParseError| error.position().line() > Some(text.lines().count());
        self.engine.compile(text).is_err_and(|error| match error.err_type() {
            ParseErrorType::BadInput(LexError::UnterminatedString) => {
                text.matches('`').count() % 2 == 1
            }
            _ => self.engine.compile(format!("{text}\n§")).is_err_and(reaches_end),
        })
    }

    /// Whether `text` is one expression, and not statements.
    pub fn is_expression(&self, text: &str) -> bool {
        self.engine.compile(format!("({text}\n)")).is_ok()
    }

    /// The draws that the last piece had made when it failed or was interrupted. They become `ans`.
    pub fn salvage(&mut self) -> Option<Fit> {
        let fit = lock(&self.host.partial).clone()?;
        self.remember(fit.clone().into_script());
        Some(fit)
    }

    fn remember(&mut self, value: Dynamic) {
        if !value.is_unit() {
            self.state.scope.set_or_push(LAST_VALUE, value);
        }
    }

    /// Each variable, function and module, with a few words on what it holds.
    pub fn variables(&self) -> Vec<(String, String)> {
        let mut listed: indexmap::IndexMap<String, String> = indexmap::IndexMap::new();
        for (name, ..) in self.state.scope.iter_raw() {
            let value = self.state.scope.get(name).map(display::describe).unwrap_or_default();
            listed.insert(name.into(), value.trim_start_matches("a value of type ").into());
        }
        listed.sort_keys();
        listed.extend(
            self.functions()
                .into_iter()
                .map(|(name, parameters)| (name, format!("fn({})", parameters.join(", ")))),
        );
        listed.extend(
            self.state.global.iter_imports().map(|(name, _)| (name.into(), "a module".into())),
        );
        listed.into_iter().collect()
    }

    /// The functions that scripts have defined, with their parameters, by name.
    pub fn functions(&self) -> Vec<(String, Vec<String>)> {
        let named =
            self.state.functions.iter_functions().filter(|function| {
                !function.name.contains('$') && !function.name.starts_with("__")
            });
        let mut all = Vec::from_iter(named.map(|function| {
            (function.name.into(), function.params.iter().map(|&name| name.into()).collect())
        }));
        all.sort();
        all
    }

    /// Every name that a script has defined, as it would be typed.
    pub(super) fn names(&self) -> impl Iterator<Item = String> {
        let variables = self.state.scope.iter_raw().map(|(name, ..)| name.to_owned());
        let modules = self.state.global.iter_imports().map(|(name, _)| format!("{name}::"));
        variables.chain(modules).chain(self.functions().into_iter().map(|(name, _)| name + "("))
    }

    /// What may follow `module::`.
    pub(super) fn members(&self, module: &str) -> Vec<String> {
        let Some((_, module)) = self.state.global.iter_imports().find(|(name, _)| *name == module)
        else {
            return Vec::new();
        };
        let functions = module.iter_script_fn_info().map(|(_, _, name, ..)| format!("{name}("));
        functions
            .filter(|name| !name.contains('$'))
            .chain(module.iter_var().map(|(name, _)| name.into()))
            .collect()
    }

    /// The value of a variable with any properties after it, which changes nothing.
    pub(super) fn inspect(&self, path: &str) -> Option<Dynamic> {
        let name = path.split('.').next()?;
        let mut scope = rhai::Scope::new();
        scope.push_dynamic(name, self.state.scope.get(name)?.flatten_clone());
        self.engine.eval_expression_with_scope(&mut scope, path).ok()
    }
}
