//! Script values as Rust arguments, and Rust results as script values.

use std::any::TypeId;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexMap;
use rhai::{Dynamic, Engine, NativeCallContext, Position};

use super::display::describe;
use super::host::Host;
use crate::error::invalid;
use crate::graph::Value;
use crate::math::{Array, MAX_LEN, Shape};
use crate::{Error, Result};

/// The call that a native function is answering.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub rhai: &'a NativeCallContext<'a>,
    pub host: &'a Arc<Host>,
}

/// A [`Call`] that outlives its native function.
pub struct Caller {
    context: rhai::NativeCallContextStore,
    engine: Arc<Engine>,
    pub host: Arc<Host>,
}

impl Caller {
    pub fn new(call: &Call) -> Result<Self> {
        let Some(engine) = call.host.engine.get().and_then(|engine| engine.upgrade()) else {
            invalid!("the session has ended");
        };
        Ok(Self { context: call.rhai.store_data(), engine, host: call.host.clone() })
    }

    /// The functions, imports and constants that the call could see.
    pub fn global(&self) -> &rhai::GlobalRuntimeState {
        &self.context.global
    }

    pub fn resume<T>(&self, work: impl FnOnce(&Call) -> T) -> T {
        work(&Call { rhai: &self.context.create_context(&self.engine), host: &self.host })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Required,
    /// May be left out at the end, and is then `()`.
    Optional,
    /// Comes from the call itself, and is not written in the script.
    Implicit,
}

pub trait Argument: Sized {
    const NEED: Need = Need::Required;

    /// As a first argument, the type that picks this function among those of its name.
    fn dispatch() -> TypeId {
        TypeId::of::<Dynamic>()
    }

    fn convert(value: Dynamic, call: &Call) -> Result<Self>;
}

pub trait IntoScript {
    fn into_script(self) -> Dynamic;
}

pub fn mismatch(expected: &str, found: &Dynamic) -> Error {
    Error::Invalid(format!("expected {expected}, not {}", describe(found)))
}

/// For `map_err`: says which argument or option a conversion failed on.
pub fn concerning(what: impl FnOnce() -> String) -> impl FnOnce(Error) -> Error {
    |error| match error {
        Error::Invalid(message) => Error::Invalid(format!("{}: {message}", what())),
        error => error,
    }
}

impl Argument for Arc<Host> {
    const NEED: Need = Need::Implicit;

    fn convert(_: Dynamic, call: &Call) -> Result<Self> {
        Ok(call.host.clone())
    }
}

impl Argument for Position {
    const NEED: Need = Need::Implicit;

    fn convert(_: Dynamic, call: &Call) -> Result<Self> {
        Ok(call.rhai.call_position())
    }
}

impl Argument for Dynamic {
    fn convert(value: Dynamic, _: &Call) -> Result<Self> {
        Ok(value)
    }
}

impl Argument for bool {
    fn convert(value: Dynamic, _: &Call) -> Result<Self> {
        value.as_bool().map_err(|_| mismatch("true or false", &value))
    }
}

impl Argument for f64 {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        match Value::convert(value.clone(), call) {
            Ok(number) if number.shape().is_scalar() => number.number(),
            _ => Err(mismatch("a number", &value)),
        }
    }
}

/// `x` as an integer, if it is one exactly.
pub fn whole(x: f64) -> Option<i64> {
    (x as i64 as f64 == x && x.abs() < 2f64.powi(63)).then_some(x as i64)
}

impl Argument for i64 {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        match value.as_int().map(Some).or_else(|_| f64::convert(value.clone(), call).map(whole)) {
            Ok(Some(n)) => Ok(n),
            Err(error @ Error::Untraceable(_)) => Err(error),
            _ => Err(mismatch("a whole number", &value)),
        }
    }
}

/// A count, which is never more than an array can hold.
impl Argument for usize {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        let count = usize::try_from(i64::convert(value.clone(), call)?).ok();
        let expected = || mismatch(&format!("a count from 0 to {MAX_LEN}"), &value);
        count.filter(|&count| count <= MAX_LEN).ok_or_else(expected)
    }
}

/// A seed.
impl Argument for u64 {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        let seed = u64::try_from(i64::convert(value.clone(), call)?);
        seed.map_err(|_| mismatch("a whole number that is not negative", &value))
    }
}

impl Argument for String {
    fn convert(value: Dynamic, _: &Call) -> Result<Self> {
        if value.is_string() || value.is_char() {
            return Ok(value.to_string());
        }
        Err(mismatch("text in double quotes", &value))
    }
}

impl Argument for PathBuf {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        let path = Self::from(String::convert(value, call)?);
        call.host.note_file(call.rhai.fn_name(), &path);
        Ok(path)
    }
}

/// Numbers of any shape that do not depend on a model's parameters.
impl Argument for Array {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        Value::convert(value, call)?.known()
    }
}

/// A known vector.
pub struct Series(pub Array);

impl Argument for Series {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        match Array::convert(value.clone(), call)? {
            values if matches!(values.shape(), Shape::Vector(_)) => Ok(Self(values)),
            _ => Err(mismatch("a vector", &value)),
        }
    }
}

impl std::ops::Deref for Series {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.0
    }
}

impl<T: Argument> Argument for Option<T> {
    const NEED: Need = Need::Optional;

    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        if value.is_unit() { Ok(None) } else { T::convert(value, call).map(Some) }
    }
}

/// Refuses to make a list of more than half a gigabyte.
pub fn require_list_len(len: usize) -> Result<()> {
    const LONGEST: usize = 1 << 25;
    if len > LONGEST {
        invalid!("a list that holds {len} items is too long: the limit is {LONGEST}");
    }
    Ok(())
}

/// A list, or the items of a vector or matrix.
impl<T: Argument> Argument for Vec<T> {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        let items = match value.try_cast_result::<rhai::Array>() {
            Ok(items) => items,
            Err(value) => {
                let all = Value::convert(value.clone(), call).ok();
                let Some(((len, _), all)) = all.and_then(|all| Some((all.shape().items()?, all)))
                else {
                    return Err(mismatch("a list", &value));
                };
                require_list_len(len)?;
                all.items()?.into_iter().map(IntoScript::into_script).collect()
            }
        };
        let item = |(i, item)| T::convert(item, call).map_err(concerning(|| format!("item {i}")));
        items.into_iter().enumerate().map(item).collect()
    }
}

impl<T: Argument> Argument for [T; 2] {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        Vec::convert(value.clone(), call)?
            .try_into()
            .map_err(|_| mismatch("a pair `[a, b]`", &value))
    }
}

/// A map, in the alphabetical order of its keys.
impl<T: Argument> Argument for IndexMap<String, T> {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        let map = value.try_cast_result::<rhai::Map>();
        let entries = map.map_err(|value| mismatch("a map such as `#{ a: 1 }`", &value))?;
        let entry = |(name, value): (rhai::Identifier, Dynamic)| {
            let value = T::convert(value, call).map_err(concerning(|| format!("`{name}`")))?;
            Ok((name.to_string(), value))
        };
        entries.into_iter().map(entry).collect()
    }
}

macro_rules! into_script {
    ($($kind:ty: |$x:ident| $body:expr;)*) => {$(
        impl IntoScript for $kind {
            fn into_script(self) -> Dynamic {
                let $x = self;
                $body
            }
        }
    )*};
}

into_script! {
    (): |x| x.into();
    bool: |x| x.into();
    i64: |x| x.into();
    f64: |x| x.into();
    usize: |x| (x as i64).into();
    u64: |x| (x as i64).into();
    &str: |x| x.into();
    String: |x| x.into();
    Dynamic: |x| x;
    Array: |x| Value::from(x).into_script();
}

impl<T: IntoScript> IntoScript for Vec<T> {
    fn into_script(self) -> Dynamic {
        Dynamic::from_array(self.into_iter().map(T::into_script).collect())
    }
}

impl<T: IntoScript, const N: usize> IntoScript for [T; N] {
    fn into_script(self) -> Dynamic {
        Vec::from(self).into_script()
    }
}

impl<T: IntoScript> IntoScript for Option<T> {
    fn into_script(self) -> Dynamic {
        self.map_or(Dynamic::UNIT, T::into_script)
    }
}

impl<K: AsRef<str>, T: IntoScript> IntoScript for IndexMap<K, T> {
    fn into_script(self) -> Dynamic {
        let entries =
            self.into_iter().map(|(key, value)| (key.as_ref().into(), value.into_script()));
        Dynamic::from_map(entries.collect())
    }
}
