//! Reading and setting parts of vectors and matrices, and looping over them.

use std::ops::{Range, RangeInclusive};

use rhai::{Dynamic, Position};

use super::kind;
use crate::Result;
use crate::error::invalid;
use crate::graph::{Complex, Value};
use crate::math::{Array, Shape, integers};
use crate::script::convert::{Argument, Call, IntoScript, mismatch};
use crate::script::library::Library;
use crate::script::numeric::{Mask, Matrix, Operand, Vector, is_truth};

/// A choice of items along the first axis.
pub enum Index {
    One(i64),
    Range(Range<i64>),
    Many(Vec<i64>),
    Mask(Array),
    /// A vector of zeros and ones, which is what a mask becomes in a table or in arithmetic.
    Flags(Vec<i64>),
}

/// `a..b` or `a..=b`.
pub fn range(value: &Dynamic) -> Option<Range<i64>> {
    let inclusive = || value.read_lock::<RangeInclusive<i64>>();
    let exclusive = value.read_lock::<Range<i64>>().map(|range| range.clone());
    exclusive.or_else(|| inclusive().map(|range| *range.start()..range.end().saturating_add(1)))
}

impl Argument for Index {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        if let Ok(index) = value.as_int() {
            return Ok(Self::One(index));
        } else if let Some(range) = range(&value) {
            // After index −1 comes the end, and not index 0.
            let is_to_last = range.end == 0 && value.is::<RangeInclusive<i64>>();
            let range = if is_to_last { range.start..i64::MAX } else { range };
            return Ok(Self::Range(range));
        } else if let Ok(name) = value.as_immutable_string_ref() {
            let named = call.host.help().iter().any(|entry| entry.name() == *name);
            let advice = match name.as_str() {
                "T" => "\nWrite `transpose()`.".into(),
                name if named => format!("\nCall it as `{name}()`."),
                _ => String::new(),
            };
            invalid!("a vector or matrix has no property `{}`{advice}", *name);
        }
        let numbers = Value::convert(value.clone(), call)?.known()?;
        let wrong = || mismatch("whole numbers, a range or a mask as index", &value);
        let indices = || integers(&numbers).ok_or_else(wrong);
        let is_flag = |x: &f64| *x == 0.0 || *x == 1.0;
        match (numbers.shape(), is_truth(&value)) {
            (Shape::Scalar, false) => Ok(Self::One(indices()?[0])),
            (Shape::Vector(3..), false) if !value.is_array() && numbers.iter().all(is_flag) => {
                Ok(Self::Flags(indices()?))
            }
            (Shape::Vector(_), false) => Ok(Self::Many(indices()?)),
            (Shape::Matrix(..), true) => {
                invalid!(
                    "a mask picks whole rows, so it cannot be a matrix\nUse `where`, or `reshape` both to vectors."
                )
            }
            (Shape::Vector(_), true) => Ok(Self::Mask(numbers)),
            _ => Err(wrong()),
        }
    }
}

impl Index {
    /// With an open end closed and a mask spelt out, for `len` items.
    pub fn resolved(&self, len: usize) -> Result<Self> {
        Ok(match self {
            Self::One(index) => Self::One(*index),
            Self::Flags(flags) if flags.len() == len => invalid!(
                "this vector of {len} zeros and ones could be a mask or indices\n\
                 Write `v[flags > 0]` for a mask, or `v[flags.to_list()]` for indices."
            ),
            Self::Many(indices) | Self::Flags(indices) => Self::Many(indices.clone()),
            Self::Range(range) if range.end == i64::MAX => Self::Range(range.start..len as i64),
            Self::Range(range) => Self::Range(range.clone()),
            Self::Mask(mask) if mask.len() != len => {
                invalid!("the lengths differ: the mask has {} elements, for {len}", mask.len())
            }
            Self::Mask(mask) => {
                Self::Many((0..len as i64).filter(|&i| mask[i as usize] != 0.0).collect())
            }
        })
    }

    pub fn get(&self, values: &Value) -> Result<Value> {
        match self {
            Self::One(index) => values.item(*index),
            Self::Many(indices) => values.pick(indices),
            Self::Mask(mask) if mask.len() == values.axis()?.0 => values.filter(mask),
            Self::Range(range) if range.end != i64::MAX => values.range(range.clone()),
            _ => self.resolved(values.axis()?.0)?.get(values),
        }
    }

    fn set(&self, values: &mut Value, new: &Value) -> Result<()> {
        match self {
            Self::One(index) => values.set_item(*index, new),
            Self::Range(range) if range.end != i64::MAX => values.set_range(range.clone(), new),
            Self::Many(indices) => {
                // Checked first, so that a failure leaves the values as they were.
                let shape = values.pick(indices)?.shape();
                if new.shape() != shape && !new.shape().is_scalar() {
                    invalid!("{} cannot take the place of {shape}", new.shape());
                }
                let items = new.part(0, shape)?.items()?;
                indices
                    .iter()
                    .zip(&items)
                    .try_for_each(|(&index, item)| values.set_item(index, item))
            }
            _ => self.resolved(values.axis()?.0)?.set(values, new),
        }
    }
}

pub fn define(lib: &mut Library) {
    for container in [kind::<Vector>(), kind::<Matrix>(), kind::<Complex>()] {
        lib.index(container, |values: Operand, index: Index| {
            values.linear(|values| index.get(values))
        });
    }
    lib.raw("index$get$", &[kind::<Mask>(), kind::<Dynamic>()], false, |call, x| {
        let (mask, index) =
            (Value::convert(x[0].take(), call)?, Index::convert(x[1].take(), call)?);
        Ok(Mask::script(index.get(&mask)?, call.rhai.call_position()))
    });
    lib.set_index(|vector: &mut Vector, index: Index, new: Value| index.set(&mut vector.0, &new));
    lib.set_index(|matrix: &mut Matrix, index: Index, new: Value| index.set(&mut matrix.0, &new));
    lib.set_index(|z: &mut Complex, index: Index, new: Complex| {
        index.set(&mut z.re, &new.re).and_then(|()| index.set(&mut z.im, &new.im))
    });

    let count = |values: &Value| Ok(values.axis()?.0);
    let item = |values: &Value, i: usize| values.item(i as i64);
    lib.iterate(move |v: &Vector| count(&v.0), move |v, i| item(&v.0, i).map(Value::into_script));
    lib.iterate(move |m: &Matrix| count(&m.0), move |m, i| item(&m.0, i).map(Value::into_script));
    lib.iterate(
        move |z: &Complex| count(&z.re),
        move |z, i| z.each(|part| item(part, i)).map(Complex::into_script),
    );
    lib.iterate(
        move |m: &Mask| count(&m.value),
        move |m, i| Ok(Mask::script(item(&m.value, i)?, Position::NONE)),
    );
}
