//! Exact comparisons, the masks that they give, and choosing by a mask.

use std::cmp::Ordering;
use std::collections::BTreeSet;
use std::sync::Mutex;

use rhai::{Dynamic, Position};

use super::{kind, operand_kinds};
use crate::Result;
use crate::error::invalid;
use crate::graph::{Complex, Expr, Value};
use crate::math::elementwise::{Binary, Reduction, Unary, truth};
use crate::script::convert::{Argument, Call, IntoScript};
use crate::script::display::{describe, quoted};
use crate::script::host::lock;
use crate::script::library::Library;
use crate::script::numeric::{Mask, Matrix, Operand, Truth, Vector, is_truth, plain_number};

type Test = fn(&Value, &Value) -> Result<Value>;

type Verdict = fn(Ordering) -> bool;

const ORDERS: [(&str, Test, Verdict); 4] = [
    ("<", |a, b| a.binary(Binary::Less, b), Ordering::is_lt),
    ("<=", |a, b| a.binary(Binary::LessEqual, b), Ordering::is_le),
    (">", |a, b| b.binary(Binary::Less, a), Ordering::is_gt),
    (">=", |a, b| b.binary(Binary::LessEqual, a), Ordering::is_ge),
];

/// A mask has no missing values, so one would pass for `false` in whatever is fitted to the mask.
fn warn_of_missing(call: &Call, operands: [&Dynamic; 2], warned: &Mutex<BTreeSet<Position>>) {
    let count = |operand: &Dynamic| {
        let values = operand.read_lock::<Vector>()?.0.known().ok()?;
        Some(values.iter().filter(|x| x.is_nan()).count())
    };
    let (missing, at) =
        (operands.into_iter().filter_map(count).sum::<usize>(), call.rhai.call_position());
    if missing > 0 && lock(warned).insert(at) {
        let place = call.host.sources.at(at);
        call.host.monitor().warn(&format!(
            "the comparison{place} is false wherever a value is missing (NaN), and {missing} of \
             its values are"
        ));
    }
}

pub fn define(lib: &mut Library) {
    for kinds in operand_kinds() {
        for (symbol, test, holds) in ORDERS {
            let warned = Mutex::default();
            lib.raw(symbol, &kinds, false, move |call, x| match plain_order(x[0], x[1]) {
                Some(order) => Ok(order.is_some_and(holds).into()),
                None => {
                    warn_of_missing(call, [x[0], x[1]], &warned);
                    order(symbol, test, x[0], x[1], call.rhai.call_position())
                }
            });
        }
    }
    let [list, map] = [kind::<rhai::Array>(), kind::<rhai::Map>()];
    for kinds in operand_kinds().into_iter().chain([[list, list], [map, map]]) {
        lib.raw("==", &kinds, false, |call, x| equal(x[0], x[1], true, call));
        lib.raw("!=", &kinds, false, |call, x| equal(x[0], x[1], false, call));
    }
    let any = kind::<Dynamic>();
    for (symbol, op) in [("&", Binary::And), ("|", Binary::Or)] {
        lib.raw(symbol, &[any, any], false, move |call, x| logic(op, x[0], x[1], call));
        lib.raw(&format!("{symbol}="), &[any, any], true, move |call, x| {
            *x[0] = logic(op, x[0], x[1], call)?;
            Ok(Dynamic::UNIT)
        });
    }
    lib.raw("!", &[kind::<bool>()], false, |_, x| Ok((x[0].as_bool() == Ok(false)).into()));
    lib.overload("!(mask)", |at: Position, Truth(mask): Truth| {
        Ok(Operand::each(&[mask], |mask| mask[0].unary(Unary::Not))?.into_truth(at))
    });
    for container in [kind::<Vector>(), kind::<Matrix>()] {
        lib.raw("contains", &[container, any], false, |call, x| {
            let (values, wanted) =
                (Value::convert(x[0].take(), call)?, f64::convert(x[1].take(), call)?);
            Ok(values.known()?.contains(&wanted).into())
        });
    }

    lib.add(
        "where(mask, a, b)",
        "`a` where the mask is true and `b` elsewhere. The unused side passes no value and no \
         gradient.",
        "let x = vec([-1, 4]); where(x > 0, sqrt(x), 0)",
        |Truth(mask): Truth, a: Operand, b: Operand| {
            let select = |x: &[Value]| x[0].select(&x[1], &x[2]);
            if !matches!(a, Operand::Complex(_)) && !matches!(b, Operand::Complex(_)) {
                return Operand::each(&[mask, a, b], select);
            }
            let (mask, a, b) = (mask.real()?, a.complex()?, b.complex()?);
            let (re, im) = (select(&[mask.clone(), a.re, b.re])?, select(&[mask, a.im, b.im])?);
            Ok(Operand::Complex(Complex { re, im }))
        },
    );
    lib.add(
        "all(mask)",
        "Whether every element is true.",
        "all(vec([1, 2]) > 0)",
        |at: Position, Truth(mask): Truth| {
            Ok(Mask::script(Value::compute(&[&mask.real()?], |_, mask| mask[0].all())?, at))
        },
    );
    lib.add(
        "any(mask)",
        "Whether some element is true.",
        "any(vec([1, 2]) > 1)",
        |at: Position, Truth(mask): Truth| {
            Ok(Mask::script(Value::compute(&[&mask.real()?], |_, mask| !(!mask[0]).all())?, at))
        },
    );
    lib.add(
        "count(mask)",
        "The number of true elements.",
        "count(vec([1, 2]) > 1)",
        |Truth(mask): Truth| {
            let total = mask.real()?.reduce(Reduction::Sum)?;
            Ok(total.number().map_or(total.into_script(), |total| (total as i64).into()))
        },
    );
}

/// The order of two plain numbers or two texts, which NaN has none of.
pub fn plain_order(a: &Dynamic, b: &Dynamic) -> Option<Option<Ordering>> {
    let is_text = |x: &Dynamic| x.is_string() || x.is_char();
    if let (Ok(a), Ok(b)) = (a.as_int(), b.as_int()) {
        Some(Some(a.cmp(&b)))
    } else if let (Some(a), Some(b)) = (plain_number(a), plain_number(b)) {
        Some(a.partial_cmp(&b))
    } else {
        (is_text(a) && is_text(b)).then(|| Some(a.to_string().cmp(&b.to_string())))
    }
}

fn order(symbol: &str, test: Test, a: &Dynamic, b: &Dynamic, at: Position) -> Result<Dynamic> {
    match (Operand::of(a)?, Operand::of(b)?) {
        (Some(left), Some(right)) if !is_truth(a) && !is_truth(b) => {
            Ok(Operand::each(&[left, right], |x| test(&x[0], &x[1]))?.into_truth(at))
        }
        _ => invalid!("`{symbol}` cannot compare {} with {}", describe(a), describe(b)),
    }
}

/// `a == b`, or `a != b` unless `wanted`.
fn equal(a: &Dynamic, b: &Dynamic, wanted: bool, call: &Call) -> Result<Dynamic> {
    let at = call.rhai.call_position();
    if let Some(order) = plain_order(a, b) {
        return Ok(((order == Some(Ordering::Equal)) == wanted).into());
    }
    for (list, text) in [(a, b), (b, a)] {
        // A column of text against one text.
        if let Some(items) = list.as_array_ref().ok().filter(|_| text.is_string()) {
            let each = items.iter().map(|item| Ok(truth(same(item, text)? == wanted)));
            return Ok(Mask::script(each.collect::<Result<Vec<f64>>>()?.into(), at));
        }
    }
    let lists = a.is_array() && b.is_array() || a.is_unit() || b.is_unit();
    let operand = |x: &Dynamic| if lists { None } else { Operand::of(x).ok().flatten() };
    let (Some(left), Some(right)) = (operand(a), operand(b)) else {
        return Ok((same(a, b)? == wanted).into());
    };
    let matches = |x: &[Value]| {
        Value::map(&Vec::from_iter(x), |x| {
            let all = x.chunks(2).fold(Expr::from(1.0), |all, pair| all & pair[0].equal(pair[1]));
            if wanted { all } else { !all }
        })
    };
    if matches!(left, Operand::Complex(_)) || matches!(right, Operand::Complex(_)) {
        let (a, b) = (left.complex()?, right.complex()?);
        return Ok(Mask::script(matches(&[a.re, b.re, a.im, b.im])?, at));
    }
    Ok(Operand::each(&[left, right], matches)?.into_truth(at))
}

/// Whether two values are equal as wholes.
pub fn same(a: &Dynamic, b: &Dynamic) -> Result<bool> {
    let all = |mut pairs: Box<dyn Iterator<Item = (&Dynamic, &Dynamic)> + '_>| -> Result<bool> {
        pairs.try_fold(true, |all, (a, b)| Ok(all && same(a, b)?))
    };
    if let Some(order) = plain_order(a, b) {
        return Ok(order == Some(Ordering::Equal));
    } else if a.is_unit() || b.is_unit() {
        return Ok(a.is_unit() && b.is_unit());
    } else if let (Ok(a), Ok(b)) = (a.as_array_ref(), b.as_array_ref()) {
        return Ok(a.len() == b.len() && all(Box::new(a.iter().zip(b.iter())))?);
    } else if let (Ok(a), Ok(b)) = (a.as_map_ref(), b.as_map_ref()) {
        return Ok(a.keys().eq(b.keys()) && all(Box::new(a.values().zip(b.values())))?);
    }
    match (Operand::of(a).ok().flatten(), Operand::of(b).ok().flatten()) {
        (Some(a), Some(b)) => {
            let (a, b) = (a.complex()?, b.complex()?);
            Ok(a.re.known()? == b.re.known()? && a.im.known()? == b.im.known()?)
        }
        _ if a.type_id() != b.type_id() => Ok(false),
        _ if a.is::<std::ops::Range<i64>>() || a.is::<std::ops::RangeInclusive<i64>>() => {
            Ok(quoted(a) == quoted(b))
        }
        _ => invalid!("{} cannot be compared with another", describe(a)),
    }
}

fn logic(op: Binary, a: &Dynamic, b: &Dynamic, call: &Call) -> Result<Dynamic> {
    if let (Ok(a), Ok(b)) = (a.as_int(), b.as_int()) {
        return Ok(if op == Binary::And { a & b } else { a | b }.into());
    }
    let masks = [Truth::convert(a.clone(), call)?.0, Truth::convert(b.clone(), call)?.0];
    Ok(Operand::each(&masks, |x| x[0].binary(op, &x[1]))?.into_truth(call.rhai.call_position()))
}
