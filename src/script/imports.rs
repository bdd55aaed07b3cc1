//! `import "file" as name`, relative to the file that it stands in.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rhai::{Engine, EvalAltResult, Module, ModuleResolver, Position, Scope};

use super::dialect;
use super::failure::{Raised, raise};
use super::host::{Host, lock};
use crate::{Error, io};

thread_local! {
    /// The files that this thread is in the middle of importing.
    static OPEN: RefCell<Vec<PathBuf>> = const { RefCell::new(Vec::new()) };
}

pub struct Imports {
    host: Arc<Host>,
    /// A file runs once, and again only if its text has changed.
    loaded: Mutex<HashMap<PathBuf, (String, Arc<Module>)>>,
}

impl Imports {
    pub fn new(host: Arc<Host>) -> Self {
        Self { host, loaded: Mutex::default() }
    }

    fn load(&self, engine: &Engine, path: &Path) -> Result<Arc<Module>, Raised> {
        let text = io::read_text(path).map_err(raise)?;
        let key = path.canonicalize().map_err(Error::file(path)).map_err(raise)?;
        if let Some((_, module)) = lock(&self.loaded).get(&key).filter(|(old, _)| *old == text) {
            return Ok(module.clone());
        } else if OPEN.with_borrow(|open| open.contains(&key)) {
            return Err(format!(
                "{} imports itself, directly or through other files",
                path.display()
            )
            .into());
        }
        let (name, folder) = (path.display().to_string(), path.parent().unwrap_or(Path::new("")));
        OPEN.with_borrow_mut(|open| open.push(key.clone()));
        let module = dialect::compile(engine, &self.host.sources, &name, folder, &text)
            .and_then(|ast| Module::eval_ast_as_new(Scope::new(), &ast, engine));
        OPEN.with_borrow_mut(Vec::pop);
        let module = Arc::new(module?);
        lock(&self.loaded).insert(key, (text, module.clone()));
        Ok(module)
    }
}

impl ModuleResolver for Imports {
    fn resolve(
        &self,
        engine: &Engine,
        _: Option<&str>,
        name: &str,
        position: Position,
    ) -> Result<Arc<Module>, Raised> {
        let file = format!("{}.rhai", name.strip_suffix(".rhai").unwrap_or(name));
        self.load(engine, &self.host.sources.beside(position, &file))
            .map_err(|inner| EvalAltResult::ErrorInModule(name.into(), inner, position).into())
    }
}
