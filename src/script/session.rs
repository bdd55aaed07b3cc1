//! Running script text, one piece after another, with no knowledge of the terminal.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use rhai::{
    AST, Caches, Dynamic, Engine, EvalAltResult, EvalContext, Expr, GlobalRuntimeState, LexError,
    ParseError, ParseErrorType, Position, Scope, StmtBlock,
};

use super::convert::IntoScript;
use super::diagnostic::Diagnostic;
use super::failure::{Raised, raise};
use super::help::{self, Entry};
use super::host::{Host, Settings, lock};
use super::{dialect, display, engine};
use crate::inference::Fit;
use crate::io;

/// The stack that a thread needs to reach a script's limits on nesting before its own.
pub const STACK_SIZE: usize = 256 << 20;

/// The variable that holds the last value at the prompt.
const LAST_VALUE: &str = "ans";

/// Variables, functions, constants and imports last from one piece of text to the next.
pub struct Session {
    engine: Arc<Engine>,
    host: Arc<Host>,
    state: State,
}

#[derive(Clone)]
struct State {
    scope: Scope<'static>,
    functions: AST,
    global: GlobalRuntimeState,
}

/// What a piece of script ended with.
pub struct Answer {
    value: Dynamic,
    /// The status that it gave to `exit`, if it called that.
    pub exit: Option<u8>,
}

impl Answer {
    /// The value as `print` would write it, if there is one.
    pub fn text(&self) -> Option<String> {
        (!self.value.is_unit()).then(|| display::show(&self.value))
    }
}

impl Session {
    pub fn new(settings: Settings) -> Self {
        let host = Arc::new(Host::new(settings));
        let engine = engine::build(&host);
        // Rhai records constants only once some function exists that could read them.
        let functions = engine.compile("fn __first() {}").expect("the text is valid");
        let mut global = engine.new_global_runtime_state();
        global.constants = Some(Arc::default());
        Self { engine, host, state: State { scope: Scope::new(), functions, global } }
    }

    pub fn run_file(&mut self, path: &Path) -> Result<Answer, Diagnostic> {
        let text =
            io::read_text(path).map_err(|error| Diagnostic::new(&raise(error), &self.host))?;
        self.run(&path.display().to_string(), path.parent().unwrap_or(Path::new("")), &text)
    }

    /// Runs `text`, which messages call `name`. What it defines before an error stays defined.
    pub fn eval(&mut self, name: &str, text: &str) -> Result<Answer, Diagnostic> {
        self.run(name, Path::new(""), text)
    }

    /// Runs a line typed at a prompt. After an error the state is as it was. The line's value, or
    /// the draws that were made before it failed, becomes `ans`.
    pub fn enter(&mut self, name: &str, text: &str) -> Result<Answer, Diagnostic> {
        let before = self.state.clone();
        let result = self.eval(name, text);
        match &result {
            Ok(answer) => self.remember(answer.value.clone()),
            Err(_) => self.state = before,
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

    /// The names given with the settings that no call of `arg` has asked for, and those asked for.
    pub fn unread_arguments(&self) -> (Vec<String>, Vec<String>) {
        let read = lock(&self.host.arguments_read);
        let unread = self.host.settings.arguments.keys().filter(|name| !read.contains(*name));
        (unread.cloned().collect(), read.iter().cloned().collect())
    }

    pub fn help(&self) -> &[Entry] {
        self.host.help()
    }

    /// The manual's page of all functions.
    pub fn reference(&self) -> String {
        help::reference(self.help())
    }

    fn run(&mut self, name: &str, folder: &Path, text: &str) -> Result<Answer, Diagnostic> {
        lock(&self.host.partial).take();
        let attempt = AssertUnwindSafe(|| {
            let ast = dialect::compile(&self.engine, &self.host.sources, name, folder, text)?;
            self.state.run(&self.engine, &ast)
        });
        let result = catch_unwind(attempt).unwrap_or_else(|_| {
            Err("this is a fault in priori; please report it with the script".into())
        });
        let raised = match result {
            Ok(value) => return Ok(Answer { value: value.flatten(), exit: None }),
            Err(raised) => raised,
        };
        match raised.unwrap_inner() {
            EvalAltResult::Return(value, _) => {
                Ok(Answer { value: value.flatten_clone(), exit: None })
            }
            EvalAltResult::Exit(status, _) => {
                let status = status.as_int().map_or(0, |status| u8::try_from(status).unwrap_or(1));
                Ok(Answer { value: Dynamic::UNIT, exit: Some(status) })
            }
            _ => Err(Diagnostic::new(&raised, &self.host)),
        }
    }
}

impl State {
    /// Rhai's own entry points would forget imports and constants at the end.
    fn run(&mut self, engine: &Engine, ast: &AST) -> Result<Dynamic, Raised> {
        self.functions.combine(ast.clone_functions_only());
        self.global.lib = std::iter::once(self.functions.shared_lib().clone()).collect();
        let block =
            StmtBlock::new(ast.statements().iter().cloned(), Position::NONE, Position::NONE);
        let (block, mut caches) = (Expr::Stmt(Box::new(block)), Caches::new());
        let mut context =
            EvalContext::new(engine, &mut self.global, &mut caches, &mut self.scope, None);
        context.eval_expression_tree_raw(&(&block).into(), false)
    }
}
