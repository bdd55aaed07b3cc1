//! A script's closure, kept for the library to call later and on any thread.

use std::cell::Cell;
use std::collections::BTreeSet;

use rhai::{Dynamic, EvalAltResult, FnPtr, Position};

use super::convert::{Argument, Call, Caller, IntoScript, concerning, mismatch};
use super::failure::{Raised, escape};
use super::watch;
use crate::error::invalid;
use crate::graph::{NumericFunction, Value};
use crate::{Error, Result};

/// A function that is called at once, and sees its variables as they are.
pub struct Callback {
    function: FnPtr,
    caller: Caller,
}

/// A function that keeps the values its variables had when it was handed over. Every call starts
/// from those, and none may draw random numbers.
pub struct Closure(Callback);

impl Argument for Callback {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        let function = value.try_cast_result::<FnPtr>();
        let function =
            function.map_err(|value| mismatch("a function, such as `|x| x^2`", &value))?;
        Ok(Self { function, caller: Caller::new(call)? })
    }
}

impl Argument for Closure {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        let mut callback = Callback::convert(value, call)?;
        detach(&mut callback.function, 0)?;
        Ok(Self(callback))
    }
}

impl Callback {
    /// Whether calling it on a vector does just what calling it on each element would, provided
    /// that it gives a number for a number.
    pub fn is_elementwise(&self, call: &Call) -> bool {
        super::elementwise::is_formula(&self.function, call)
    }

    pub fn call(&self, args: impl AsMut<[Dynamic]>) -> Result<Dynamic> {
        run(&self.function, &self.caller, args)
    }
}

impl Closure {
    /// `traced` says whether symbols take part. Their use is then watched, so that the result is
    /// either right for all their values or [`Error::Untraceable`].
    pub fn call(&self, args: impl AsMut<[Dynamic]>, traced: bool) -> Result<Dynamic> {
        // Rhai locks a captured variable while it is in use, so threads cannot share one.
        let Callback { function, caller } = &self.0;
        let mut function = function.clone();
        detach(&mut function, 0)?;
        match watch::watching(|| run(&function, caller, args)) {
            (Ok(_), Some((deed, position))) if traced => {
                Err(Error::Untraceable(format!("{deed}{}", caller.host.sources.at(position))))
            }
            (result, doubt) => {
                doubt.filter(|_| !traced).into_iter().for_each(watch::inherit);
                result
            }
        }
    }

    pub fn parts(&self) -> (&FnPtr, &Caller) {
        (&self.0.function, &self.0.caller)
    }

    /// For each captured value, whether its variable may be among `names`.
    pub fn captured_among(&self, names: &BTreeSet<String>) -> Vec<bool> {
        let Callback { function, caller } = &self.0;
        let count = function.curry().len();
        let defined = caller
            .global()
            .lib
            .iter()
            .find_map(|lib| lib.get_script_fn(function.fn_name(), count + 1));
        (0..count).map(|i| defined.is_none_or(|it| names.contains(it.params[i].as_str()))).collect()
    }

    /// `changeable` marks the captured values that a call might change.
    pub fn private_copy<'a>(&'a self, changeable: &'a [bool]) -> Result<Job<'a>> {
        let mut function = self.0.function.clone();
        detach(&mut function, 0)?;
        Ok(Job { function, original: &self.0, changeable })
    }

    /// Reads what a call returned.
    pub fn result<T: Argument>(&self, value: Dynamic) -> Result<T> {
        let converted = self.0.caller.resume(|call| T::convert(value, call));
        converted.map_err(concerning(|| "the function's result".into()))
    }
}

/// One thread's copy of a [`Closure`], whose calls may draw random numbers.
pub struct Job<'a> {
    function: FnPtr,
    original: &'a Callback,
    /// The others are copied only once, since one may be a list of a million points.
    changeable: &'a [bool],
}

impl Job<'_> {
    pub fn call(&mut self, args: impl AsMut<[Dynamic]>) -> Result<Dynamic> {
        let pairs = self.function.iter_curry_mut().zip(self.original.function.iter_curry());
        for ((own, original), _) in pairs.zip(self.changeable).filter(|(_, may)| **may) {
            *own = original.clone();
            detach_one(own, 0)?;
        }
        run(&self.function, &self.original.caller, args)
    }
}

impl NumericFunction for Closure {
    fn evaluate(&self, args: &[Value], traced: bool) -> Result<Value> {
        let args = Vec::from_iter(args.iter().cloned().map(Value::into_script));
        self.result(self.call(args, traced)?)
    }
}

fn run(function: &FnPtr, caller: &Caller, args: impl AsMut<[Dynamic]>) -> Result<Dynamic> {
    thread_local! {
        /// Whether calls have nested too deep inside the outermost closure. Each level of a
        /// recursion would otherwise try again on plain numbers, and double the work.
        static IS_TOO_DEEP: Cell<bool> = const { Cell::new(false) };
    }
    let result = match IS_TOO_DEEP.get() && watch::depth() > 1 {
        true => Err(EvalAltResult::ErrorStackOverflow(Position::NONE).into()),
        false => {
            IS_TOO_DEEP.set(false);
            caller.resume(|call| function.call_raw(call.rhai, None, args))
        }
    };
    let is_overflow =
        |raised: &Raised| matches!(raised.unwrap_inner(), EvalAltResult::ErrorStackOverflow(_));
    IS_TOO_DEEP.set(result.as_ref().is_err_and(is_overflow));
    result.map(Dynamic::flatten).map_err(|raised| escape(raised, &caller.host))
}

/// Gives `function` its own copy of everything that it captured.
fn detach(function: &mut FnPtr, depth: usize) -> Result<()> {
    function.iter_curry_mut().try_for_each(|captured| detach_one(captured, depth))
}

fn detach_one(captured: &mut Dynamic, depth: usize) -> Result<()> {
    let shared = captured.is_shared();
    let mut own = captured.take().flatten();
    detach_inside(&mut own, depth + 1)?;
    *captured = if shared { own.into_shared() } else { own };
    Ok(())
}

fn detach_inside(value: &mut Dynamic, depth: usize) -> Result<()> {
    const DEEPEST: usize = 200;
    if depth > DEEPEST {
        invalid!(
            "this closure captures itself, or values nested over {DEEPEST} deep; write it as a `fn`"
        );
    } else if value.is_fnptr() {
        value.write_lock::<FnPtr>().map_or(Ok(()), |mut function| detach(&mut function, depth))
    } else if value.is_array() {
        let Ok(mut items) = value.as_array_mut() else { return Ok(()) };
        items.iter_mut().try_for_each(|item| detach_inside(item, depth + 1))
    } else if value.is_map() {
        let Ok(mut map) = value.as_map_mut() else { return Ok(()) };
        map.values_mut().try_for_each(|item| detach_inside(item, depth + 1))
    } else {
        Ok(())
    }
}
