//! The one constructor of a Rhai engine, with all of the dialect and the library.

use std::sync::Arc;

use rhai::packages::{self, Package};
use rhai::{
    Dynamic, Engine, EvalContext, FnPtr, GlobalRuntimeState, Locked, Module, OptimizationLevel,
};

use super::failure::Raised;
use super::host::{Host, lock};
use super::imports::Imports;
use super::library::Library;
use super::{bindings, dialect};
use crate::graph::{Native, Value};

pub fn build(host: &Arc<Host>) -> Arc<Engine> {
    // Rhai's arithmetic, comparisons and mathematics are left out: the bindings replace them whole.
    let mut module = Module::new();
    packages::LanguageCorePackage::init(&mut module);
    packages::BasicStringPackage::init(&mut module);
    packages::BasicIteratorPackage::init(&mut module);
    packages::BasicFnPackage::init(&mut module);
    packages::BasicArrayPackage::init(&mut module);
    packages::BasicMapPackage::init(&mut module);
    packages::BasicTimePackage::init(&mut module);
    packages::MoreStringPackage::init(&mut module);
    // Left lazy, they would be searched one by one at every call in a closure.
    module.register_lazy_functions();
    let mut library = Library::new(module, host.clone());
    bindings::define(&mut library);
    for function in host.settings.functions.clone() {
        library.overload(&format!("{}(x)", function.name()), move |x: Value| function.call(&x));
    }
    host.names.get_or_init(|| library.names);

    let mut engine = Engine::new_raw();
    engine.register_global_module(library.module.into());
    // Both would compute on plain numbers by Rhai's own rules.
    engine.set_fast_operators(false).set_optimization_level(OptimizationLevel::None);
    engine.set_fail_on_invalid_map_property(true);
    engine.set_max_expr_depths(1000, 1000).set_max_call_levels(200);
    engine.set_module_resolver(Imports(host.clone()));
    dialect::install(&mut engine);
    resolve_constants(&mut engine, host.clone());

    let (print, debug) = (host.settings.print.clone(), host.settings.print.clone());
    engine.on_print(move |line| print(line)).on_debug(move |line, _, _| debug(line));
    let monitor = host.monitor().clone();
    engine.on_progress(move |_| monitor.is_cancelled().then_some(Dynamic::UNIT));

    let engine = Arc::new(engine);
    host.help.get_or_init(|| library.entries);
    host.engine.get_or_init(|| Arc::downgrade(&engine));
    engine
}

/// Lets functions and closures see `const`s, the built-in constants and other functions by name.
fn resolve_constants(engine: &mut Engine, host: Arc<Host>) {
    engine.on_var(|name, index, mut context| {
        limit_environment(context.global_runtime_state_mut())?;
        let in_scope = index > 0 || context.scope().contains(name);
        Ok(if in_scope { None } else { outer_name(name, &context) })
    });
    // A closure shares the constants of its time, and must keep them when one is defined again.
    engine.on_def_var(move |running, variable, mut context| {
        if running
            && variable.is_const()
            && let Some(shared) = &mut context.global_runtime_state_mut().constants
            && let Some(copy) = (shared.read().ok())
                .filter(|known| known.contains_key(variable.name()))
                .map(|known| known.clone())
        {
            let old = std::mem::replace(shared, Arc::new(Locked::new(copy)));
            if let Some(own) = lock(&host.constants).as_mut().filter(|own| Arc::ptr_eq(own, &old)) {
                *own = shared.clone();
            }
        }
        Ok(true)
    });
}

/// A closure remembers the stacks of functions and imports around it, and a call pushes them again.
/// So a recursion that makes a closure at each level doubles both each time.
fn limit_environment(global: &mut GlobalRuntimeState) -> Result<(), Raised> {
    const USUAL: usize = 64;
    const MOST: usize = 1 << 20;
    // Rhai searches from the end, so a repeat there changes nothing.
    while let [.., before, last] = &global.lib[..]
        && global.lib.len() > USUAL
        && Arc::ptr_eq(before, last)
    {
        global.lib.pop();
    }
    if global.lib.len().max(global.num_imports()) > MOST {
        return Err("closures that make closures are nested too deep\n\
                    A function may be calling itself without end. If not, use a loop in place of \
                    the closure."
            .into());
    }
    Ok(())
}

fn outer_name(name: &str, context: &EvalContext) -> Option<Dynamic> {
    let constants = context.global_runtime_state().constants.as_ref();
    let constant = constants.and_then(|constants| constants.read().ok()?.get(name).cloned());
    constant.or_else(|| match name {
        "PI" => Some(std::f64::consts::PI.into()),
        "INF" => Some(f64::INFINITY.into()),
        "NAN" => Some(f64::NAN.into()),
        _ => {
            let defines =
                |module: &Module| (0..=8).any(|n| module.get_script_fn(name, n).is_some());
            context
                .iter_namespaces()
                .any(defines)
                .then(|| FnPtr::new(name).ok())?
                .map(Dynamic::from)
        }
    })
}
