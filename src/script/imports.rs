//! `import "name" as x`: a file beside the importer, a library of the project, or `std/..`.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rhai::{AST, Engine, EvalAltResult, Module, ModuleResolver, Position, Scope};

use super::dialect;
use super::failure::{Raised, raise};
use super::host::{Host, lock};
use crate::error::{invalid, nearest};
use crate::project::ENTRY;
use crate::{Result, io};

macro_rules! standard {
    ($($name:literal)*) => {
        [$((concat!("std/", $name), include_str!(concat!("../../stdlib/", $name, ".rhai")))),*]
    };
}

/// Each module of the standard library, with its text.
pub const STANDARD: [(&str, &str); 7] =
    standard!("constants" "cosmology" "priors" "regression" "sensitivity" "shapes" "waves");

thread_local! {
    /// The files that this thread is in the middle of importing.
    static OPEN: RefCell<Vec<PathBuf>> = const { RefCell::new(Vec::new()) };
}

/// A module, with the code that made it.
pub struct Imported {
    /// Of its file, without the folder.
    pub name: String,
    pub ast: AST,
    pub module: Arc<Module>,
}

pub struct Imports(pub Arc<Host>);

/// What could follow `import` in `folder`.
pub fn available(host: &Host, folder: &Path) -> Vec<String> {
    let files = folder.join(".").read_dir().into_iter().flatten().flatten();
    let files =
        files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".rhai")?.to_owned()));
    let libraries = host.settings.libraries.keys().cloned();
    STANDARD.iter().map(|(name, _)| (*name).to_owned()).chain(libraries).chain(files).collect()
}

impl Imports {
    /// The path and the text of the module that `name` stands for at `position`.
    fn find(&self, name: &str, position: Position) -> Result<(PathBuf, String)> {
        let (host, stem) = (&self.0, name.strip_suffix(".rhai").unwrap_or(name));
        if let Some((name, text)) = STANDARD.iter().find(|(known, _)| *known == stem) {
            return Ok((format!("{name}.rhai").into(), (*text).to_owned()));
        }
        let beside = host.sources.beside(position, &format!("{stem}.rhai"));
        let (library, file) = stem
            .split_once('/')
            .map_or((stem, ENTRY.to_owned()), |(library, file)| (library, format!("{file}.rhai")));
        let inside = host.settings.libraries.get(library).map(|folder| folder.join(file));
        let path = match inside.filter(|inside| inside.is_file()) {
            Some(inside)
                if beside.is_file() && beside.canonicalize().ok() != inside.canonicalize().ok() =>
            {
                invalid!(
                    "`{name}` is both a library and the file {}\n\
                     Rename the file, or import it as \"./{name}\".",
                    beside.display()
                )
            }
            Some(inside) => inside,
            None if beside.is_file() => beside,
            None => {
                let known = available(host, &host.sources.beside(position, ""));
                let close = nearest(stem, known.iter().map(String::as_str))
                    .or_else(|| nearest(&format!("std/{stem}"), STANDARD.map(|(name, _)| name)));
                let advice = close
                    .map_or("A library is added with `priori add`.".into(), |close| {
                        format!("Did you mean `{close}`?")
                    });
                if library == "std" {
                    invalid!("the standard library has no module `{stem}`\n{advice}");
                }
                invalid!(
                    "there is no library `{library}` and no file {}\n{advice}",
                    beside.display()
                );
            }
        };
        io::read_text(&path).map(|text| (path, text))
    }

    fn load(
        &self,
        engine: &Engine,
        path: &Path,
        text: &str,
    ) -> std::result::Result<Arc<Module>, Raised> {
        let key = path.canonicalize().unwrap_or_else(|_| path.into());
        if let Some(module) = lock(&self.0.modules).get(&key) {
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
        let module =
            dialect::compile(engine, &self.0.sources, &name, folder, text).and_then(|ast| {
                Ok((Arc::new(Module::eval_ast_as_new(Scope::new(), &ast, engine)?), ast))
            });
        OPEN.with_borrow_mut(Vec::pop);
        let (module, ast) = module?;
        let name = path.file_name().unwrap_or_default().display().to_string();
        lock(&self.0.imported).push(Arc::new(Imported { name, ast, module: module.clone() }));
        lock(&self.0.modules).insert(key, module.clone());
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
    ) -> std::result::Result<Arc<Module>, Raised> {
        let module = self
            .find(name, position)
            .map_err(raise)
            .and_then(|(path, text)| self.load(engine, &path, &text));
        module.map_err(|inner| EvalAltResult::ErrorInModule(name.into(), inner, position).into())
    }
}
