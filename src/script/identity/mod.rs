//! The identity of a job or a model: all the code that it can reach, and the values that it holds.
//!
//! Starting from a closure, this follows calls into the script's functions and imported modules, and
//! captured variables and constants into their values. What it cannot reach, such as the code that
//! plots the results, does not count.

mod code;
mod values;

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;
use rhai::{Expr, FnPtr, Module, Position, ScriptFuncDef};

use super::closure::Closure;
use super::convert::Caller;
use super::failure::escape;
use super::host::{Host, lock};
use super::imports::Imported;
use super::inputs::is_reader;
use super::numeric::plain_number;
use super::options::Options;
use crate::Result;
use crate::error::invalid;
use crate::math::text;
use crate::store::identity::{Chosen, Digest, Identity};
use code::{Code, Use};

/// Functions whose results differ from one seed to the next.
const RANDOM: [&str; 6] = ["draw", "sample", "simulate", "resample", "predict", "gap_random"];

pub struct Survey<'a> {
    host: &'a Arc<Host>,
    parts: IndexMap<String, Digest>,
    /// The addresses of the named functions, constants and modules that have been counted.
    seen: HashSet<(usize, String)>,
    identity: Identity,
    /// Whether the code in hand has run already, so that what it read was not recorded.
    in_past: bool,
    depth: usize,
    /// The variables that any of the code might change.
    pub touched: BTreeSet<String>,
}

/// Where the names in some code are looked up.
#[derive(Clone)]
struct Place<'a> {
    caller: &'a Caller,
    /// Absent for the script itself.
    module: Option<Arc<Imported>>,
    /// Imported inside the functions on the way here.
    imports: Vec<(String, Arc<Module>)>,
}

type Function = Arc<ScriptFuncDef>;

impl<'a> Survey<'a> {
    /// This comes before the work takes its seed, which counts as a random draw.
    pub fn new(host: &'a Arc<Host>) -> Self {
        let chosen = match host.settings.seed {
            _ if super::item::is_running() => Chosen::Own,
            Some(_) => Chosen::Session,
            None => Chosen::Neither,
        };
        let (session_seed, sources) = (host.seed(), host.inputs_so_far());
        let identity = Identity { session_seed, chosen, sources, ..Identity::default() };
        Self::starting(host, identity)
    }

    fn starting(host: &'a Arc<Host>, identity: Identity) -> Self {
        let (parts, seen, touched) = Default::default();
        Self { host, identity, parts, seen, in_past: false, depth: 0, touched }
    }

    /// All the parts of one closure together.
    pub fn digest(closure: &'a Closure) -> Result<String> {
        let (function, caller) = closure.parts();
        let (mut survey, mut all) =
            (Self::starting(&caller.host, Identity::default()), Digest::default());
        survey.closure("", function, caller)?;
        survey.parts.values().for_each(|part| _ = all.text(&part.finish()));
        Ok(all.finish())
    }

    /// `seed` is the one that the work would begin with.
    pub fn finish(self, seed: u64) -> Identity {
        let parts = self.parts.into_iter().map(|(name, part)| (name, part.finish())).collect();
        Identity { seed, parts, ..self.identity }
    }

    pub fn options(&mut self, options: &Options) -> Result<()> {
        for (key, value, caller) in options.entries() {
            let label = format!("the option `{key}`");
            if key == "seed" {
                self.identity.chosen = Chosen::Own;
            } else if let Some(x) = plain_number(value) {
                self.identity.settings.insert(label, text::plain(x));
            } else if value.is_string() {
                self.identity.settings.insert(label, value.to_string());
            } else {
                self.value(&label, value, caller)?;
            }
        }
        Ok(())
    }

    pub fn part(&mut self, label: &str) -> &mut Digest {
        let at = self.parts.get_index_of(label);
        let at = at.unwrap_or_else(|| self.parts.insert_full(label.into(), Digest::default()).0);
        &mut self.parts[at]
    }

    /// A function as a value: its code, and what it captured.
    pub fn closure(&mut self, label: &str, function: &FnPtr, caller: &Caller) -> Result<()> {
        let name = function.fn_name();
        let script = Place { caller, module: None, imports: Vec::new() };
        let modules = lock(&self.host.imported).clone();
        let places =
            modules.into_iter().map(|module| Place { module: Some(module), ..script.clone() });
        let mut names = Vec::new();
        if !function.is_anonymous() {
            self.part(label).text(name);
        }
        // A pointer does not tell where it was made, so each function of its name counts.
        for place in places.chain([script.clone()]) {
            for found in self.functions(&place, name, None) {
                names = found.params.iter().map(|name| name.to_string()).collect();
                if function.is_anonymous() {
                    self.code(label, Code::of_function(&found), &place)?;
                    return self.captured(label, function, &names, caller);
                }
                self.function(&found, &place)?;
            }
        }
        self.identity.opaque |= function.is_anonymous();
        self.captured(label, function, &names, caller)
    }

    fn captured(
        &mut self,
        label: &str,
        function: &FnPtr,
        names: &[String],
        caller: &Caller,
    ) -> Result<()> {
        function.iter_curry().enumerate().try_for_each(|(i, value)| match names.get(i) {
            Some(name) => self.value(&format!("the value of `{name}`"), value, caller),
            None => self.value(label, value, caller),
        })
    }

    /// The functions of this name, and of this many parameters if that is known.
    fn functions(&self, place: &Place, name: &str, count: Option<usize>) -> Vec<Function> {
        const MOST_PARAMETERS: usize = 256;
        let counts = count.map_or(0..=MOST_PARAMETERS, |count| count..=count);
        if let Some(module) = &place.module {
            let fits = |it: &&Function| it.name == name && counts.contains(&it.params.len());
            let mut found = Vec::from_iter(module.ast.iter_fn_def().filter(fits).cloned());
            found.sort_by_key(|function| function.params.len());
            return found;
        }
        let own = place.caller.global().lib.first();
        counts.filter_map(|count| own?.get_script_fn(name, count).cloned()).collect()
    }

    fn is_new<T>(&mut self, owner: &Arc<T>, name: &str) -> bool {
        self.seen.insert((Arc::as_ptr(owner).addr(), name.into()))
    }

    fn function(&mut self, function: &Function, place: &Place) -> Result<()> {
        if !self.is_new(function, "") {
            return Ok(());
        }
        let within = place.module.as_ref().map_or(String::new(), |it| format!(" of {}", it.name));
        let label = format!("the function `{}`{within}", function.name);
        self.code(&label, Code::of_function(function), place)
    }

    /// Runs `work` on code that has run already.
    fn looking_back(&mut self, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let before = std::mem::replace(&mut self.in_past, true);
        work(self).map(|()| self.in_past = before)
    }

    fn code(&mut self, label: &str, code: Code, place: &Place) -> Result<()> {
        self.part(label).text(&code.digest.finish());
        for token in code.switches.iter().flat_map(|&[from, to]| self.host.sources.tokens(from, to))
        {
            self.part(label).text(&token);
        }
        self.touched.extend(code.touched);
        let mut place = place.clone();
        self.module(&place)?;
        for (alias, path) in code.imports {
            place.imports.push((alias, self.import(&path, place.caller)?));
        }
        code.uses.iter().try_for_each(|used| self.follow(label, used, &place))
    }

    /// The statements of a module, which make its constants.
    fn module(&mut self, place: &Place) -> Result<()> {
        let Some(module) = place.module.as_ref().filter(|module| self.is_new(module, "")) else {
            return Ok(());
        };
        let mut code = Code::of_statements(module.ast.statements());
        // These are its sub-modules by now.
        code.imports.clear();
        self.looking_back(|all| all.code(&format!("the module {}", module.name), code, place))
    }

    fn import(&self, path: &Expr, caller: &Caller) -> Result<Arc<Module>> {
        let Expr::StringConstant(name, position) = path else {
            invalid!(
                "saved work cannot check an `import` whose name is computed{}\n\
                 Import the module outside the function, or name it in quotes.",
                self.host.sources.at(path.position())
            );
        };
        let resolve = |engine: &rhai::Engine, at: Position| {
            engine.module_resolver().resolve(engine, None, name, at)
        };
        caller
            .resume(|call| resolve(call.rhai.engine(), *position))
            .map_err(|raised| escape(raised, self.host))
    }

    /// The places that the aliases in `path` may lead to.
    fn reach<'p>(&self, path: &[String], place: &Place<'p>) -> Vec<Place<'p>> {
        let Some((first, rest)) = path.split_first().filter(|(first, _)| *first != "global") else {
            return vec![place.clone()];
        };
        let local = place.imports.iter().map(|(alias, module)| (alias.as_str(), &**module));
        let own = place.module.iter().flat_map(|it| it.module.iter_sub_modules());
        let own = own.map(|(alias, module)| (alias, &**module));
        let all = local.chain(own).chain(place.caller.global().iter_imports());
        let known = lock(&self.host.imported);
        let arrive = |(_, module): (&str, &Module)| {
            let module =
                rest.iter().try_fold(module, |outer, alias| outer.get_sub_module(alias))?;
            let found = known.iter().find(|it| std::ptr::eq(&*it.module, module))?;
            Some(Place { module: Some(found.clone()), ..place.clone() })
        };
        all.filter(|(alias, _)| alias == first).filter_map(arrive).collect()
    }

    fn follow(&mut self, label: &str, used: &Use, from: &Place) -> Result<()> {
        match used {
            Use::Closure(name) => self
                .functions(from, name, None)
                .iter()
                .try_for_each(|closure| self.code(label, Code::of_function(closure), from)),
            Use::Call(path, name, count) => {
                self.identity.opaque |=
                    self.in_past && (name == "arg" || is_reader(name) || RANDOM.contains(&&**name));
                self.named(path, name, Some(*count), from)
            }
            Use::Name(path, name) => {
                for place in self.reach(path, from) {
                    self.constant(name, &place)?;
                }
                self.named(path, name, None, from)
            }
            Use::AnyFunction => {
                let words = BTreeSet::from_iter(self.host.sources.words());
                words.iter().try_for_each(|word| self.named(&[], word, None, from))
            }
        }
    }

    fn named(
        &mut self,
        path: &[String],
        name: &str,
        count: Option<usize>,
        from: &Place,
    ) -> Result<()> {
        for place in self.reach(path, from) {
            let mut found = (self.functions(&place, name, count), place);
            // A module's functions can call those of the script too.
            if found.0.is_empty() && path.is_empty() && found.1.module.is_some() {
                found.1.module = None;
                found.0 = self.functions(&found.1, name, count);
            }
            found.0.iter().try_for_each(|function| self.function(function, &found.1))?;
        }
        Ok(())
    }

    fn constant(&mut self, name: &str, place: &Place) -> Result<()> {
        let value = match &place.module {
            Some(module) => {
                self.module(place)?;
                module.module.get_var(name).filter(|_| self.is_new(module, name))
            }
            None => {
                // Inside a module's function, the caller has that module's constants.
                let global = place.caller.global();
                let all = if global.lib.len() > 1 {
                    lock(&self.host.constants).clone()
                } else {
                    global.constants.clone()
                };
                all.and_then(|all| {
                    let value = all.read().ok()?.get(name).cloned();
                    value.filter(|_| self.is_new(&all, name))
                })
            }
        };
        value.map_or(Ok(()), |value| {
            self.value(&format!("the constant `{name}`"), &value, place.caller)
        })
    }
}
