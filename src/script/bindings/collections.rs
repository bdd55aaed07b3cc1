//! Lists, maps and text. Most of their functions are Rhai's own, and only have their help here.
//!
//! Rhai's limits on size would walk every list after every call. So whatever can multiply a size
//! is defined again, with a check.

use std::cmp::Ordering;

use rhai::{Dynamic, ImmutableString};

use super::comparison::plain_order;
use super::{kind, operand_kinds};
use crate::Result;
use crate::draws::Column;
use crate::error::invalid;
use crate::math::{Array, Shape};
use crate::script::convert::{Argument, IntoScript, require_list_len};
use crate::script::display::{describe, show};
use crate::script::library::Library;
use crate::script::numeric::{Matrix, Traced, Vector};

/// In bytes.
const LONGEST_TEXT: usize = 1 << 28;

/// Rhai's own functions on lists, maps and text, of which these are the most used.
pub fn define(lib: &mut Library) {
    sorting(lib);
    lists(lib);
    texts(lib);
    for (signature, about, example) in [
        (
            "list.push(x)",
            "Appends an item. `pop`, `insert`, `remove`, `reverse` and `clear` also change a list \
             in place.",
            "let a = []; a.push(1); a",
        ),
        ("list.set(i, x)", "The same as `list[i] = x`.", "let a = [1, 2]; a.set(0, 5); a"),
        (
            "list.pad(n, x)",
            "Appends copies of `x` up to a length of `n`.",
            "let a = []; a.pad(3, 0); a",
        ),
        (
            "list.map(f)",
            "A list of `f` of each item. `filter`, `reduce`, `some`, `all` and `zip` also take a \
             function.",
            "[1, 2].map(|x| x^2)",
        ),
        (
            "list.contains(x)",
            "The same as `x in list`, which also works on vectors, maps, tables and text.",
            "2 in [1, 2]",
        ),
        (
            "range(a, b, step)",
            "For `for` loops, like `a..b` with a step. With floats it is a vector.",
            "for i in range(0, 6, 2) { print(i); }",
        ),
        (
            "map.keys()",
            "The keys, in alphabetical order. `values` gives the values.",
            "#{ b: 1, a: 2 }.keys()",
        ),
        (
            "map.get(key)",
            "The value of a key, or `()` if it is absent.",
            "#{ a: 1 }.get(\"b\") ?? 0",
        ),
        (
            "text.split(separator)",
            "A list of the parts. Text also has `trim`, `starts_with`, `to_upper` and `len`.",
            "\"a,b\".split(\",\")",
        ),
        (
            "to_string(x)",
            "The text that `print` writes. Between backticks, `${x}` does the same.",
            "to_string(0.5)",
        ),
        ("to_debug(x)", "The same, with text in quotes.", "to_debug(\"a\")"),
        ("debug(x)", "Prints that.", "debug(\"a\")"),
        ("type_of(x)", "The name of a value's type.", "type_of(zeros(2))"),
        ("f.call(x)", "Calls a closure.", "let f = |x| 2 * x; f.call(3)"),
        (
            "timestamp()",
            "The present moment. Its `elapsed` is the seconds since then.",
            "timestamp().elapsed",
        ),
        (
            "list.sort()",
            "Sorts a list of numbers, or of texts, in place.",
            "let a = [2, 1.5]; a.sort(); a",
        ),
        (
            "list.sort_desc()",
            "The same, with the greatest first.",
            "let a = [1.5, 2]; a.sort_desc(); a",
        ),
        (
            "list.append(other)",
            "Appends all the items of another list.",
            "let a = [1]; a.append([2, 3]); a",
        ),
        (
            "text.replace(old, new)",
            "Replaces each `old`, in place.",
            "let a = \"1,5\"; a.replace(\",\", \".\"); a",
        ),
    ] {
        lib.document(signature, about, example);
    }
}

/// Rhai's own refuse a list with both integers and floats.
fn sorting(lib: &mut Library) {
    for (name, is_falling) in [("sort", false), ("sort_desc", true)] {
        lib.raw(name, &[kind::<rhai::Array>()], true, move |_, x| {
            let Ok(mut items) = x[0].as_array_mut() else { return Ok(Dynamic::UNIT) };
            let order = |a: &Dynamic, b: &Dynamic| plain_order(a, b).flatten();
            if let Some(odd) = items.iter().find(|item| order(item, &items[0]).is_none()) {
                invalid!("`sort` cannot order {} and {}", describe(&items[0]), describe(odd));
            }
            items.sort_by(|a, b| {
                if is_falling { order(b, a) } else { order(a, b) }.unwrap_or(Ordering::Equal)
            });
            Ok(Dynamic::UNIT)
        });
    }
}

/// The items that `value` stands for, with all that it holds. Text counts by its room.
fn bulk(value: &Dynamic) -> usize {
    1 + if let Some(items) = value.read_lock::<rhai::Array>() {
        items.iter().map(bulk).sum()
    } else if let Some(map) = value.read_lock::<rhai::Map>() {
        /// The room that even the smallest map takes.
        const NODE: usize = 32;
        NODE + map.values().map(bulk).sum::<usize>()
    } else {
        value.read_lock::<ImmutableString>().map_or(0, |text| text.len() / size_of::<Dynamic>())
    }
}

fn length(argument: &Dynamic) -> usize {
    argument.as_int().unwrap_or(0).max(0) as usize
}

fn lists(lib: &mut Library) {
    let (list, int, any) = (kind::<rhai::Array>(), kind::<i64>(), kind::<Dynamic>());
    lib.raw("pad", &[list, int, any], true, |_, x| {
        let (len, item) = (length(x[1]), x[2].take());
        if let Some(mut items) = x[0].as_array_mut().ok().filter(|items| items.len() < len) {
            require_list_len(len.saturating_mul(bulk(&item)))?;
            items.resize(len, item);
        }
        Ok(Dynamic::UNIT)
    });
    // Rhai's own ignores an index that is out of range.
    lib.raw("set", &[list, int, any], true, |_, x| {
        let (index, item) = (x[1].as_int().unwrap_or(0), x[2].take());
        if let Ok(mut items) = x[0].as_array_mut() {
            let len = items.len() as i64;
            if !(-len..len).contains(&index) {
                invalid!("index {index} is outside a list of {len}; indices start at 0");
            }
            items[index.rem_euclid(len) as usize] = item;
        }
        Ok(Dynamic::UNIT)
    });
    lib.raw("append", &[list, list], true, |_, x| {
        let more = x[1].take().cast::<rhai::Array>();
        if let Ok(mut items) = x[0].as_array_mut() {
            require_list_len(items.len() + more.len())?;
            items.extend(more);
        }
        Ok(Dynamic::UNIT)
    });
    // Rhai's own adds up the steps, so that 0 to 1 by 0.1 has an eleventh number, just short of 1.
    for kinds in [[kind::<f64>(); 3], [any; 3]] {
        lib.raw("range", &kinds, false, |call, x| {
            let [a, b, step] = [0, 1, 2].map(|i| f64::convert(x[i].take(), call));
            float_range(a?, b?, step?).map(Array::into_script)
        });
    }
    for kinds in &operand_kinds()[1..4] {
        lib.raw("range", kinds, false, |call, x| {
            Ok(Dynamic::from(i64::convert(x[0].take(), call)?..i64::convert(x[1].take(), call)?))
        });
    }
}

/// From `a` to short of `b`. A number that only rounding keeps from `b` is left out.
fn float_range(a: f64, b: f64, step: f64) -> Result<Array> {
    let steps = (b - a) / step;
    if !(steps.is_finite() && step.is_finite()) {
        invalid!(
            "`range` needs finite ends and a step that is not zero, not {a:?}, {b:?} and {step:?}"
        );
    }
    let rounding = 2.0 * f64::EPSILON * (a.abs() + b.abs()) / step.abs();
    let count = (steps - rounding.min(0.5)).ceil() as usize;
    Shape::Vector(count).checked()?;
    Ok((0..count).map(|i| a + i as f64 * step).collect())
}

fn require_text_len(len: usize) -> Result<()> {
    if len > LONGEST_TEXT {
        invalid!("a text of {len} bytes is too long: the limit is {LONGEST_TEXT}");
    }
    Ok(())
}

fn texts(lib: &mut Library) {
    let (text, letter) = (kind::<ImmutableString>(), kind::<char>());
    for piece in [letter, text] {
        lib.raw("pad", &[text, kind::<i64>(), piece], true, |_, x| {
            let (mut padded, filler) = (x[0].to_string(), x[2].to_string());
            let missing = length(x[1]).saturating_sub(padded.chars().count());
            let rounds = missing.div_ceil(filler.chars().count().max(1));
            require_text_len(rounds.saturating_mul(filler.len()).saturating_add(padded.len()))?;
            padded.extend(filler.chars().cycle().take(missing));
            *x[0] = padded.into();
            Ok(Dynamic::UNIT)
        });
        lib.raw("replace", &[text, piece, text], true, |_, x| {
            let [whole, old, new] = [0, 1, 2].map(|i| x[i].to_string());
            let count = whole.matches(&old).count();
            require_text_len(whole.len() - count * old.len() + count.saturating_mul(new.len()))?;
            *x[0] = whole.replace(&old, &new).into();
            Ok(Dynamic::UNIT)
        });
    }
    let numbers = [
        kind::<i64>(),
        kind::<f64>(),
        kind::<Traced>(),
        kind::<Vector>(),
        kind::<Matrix>(),
        kind::<Column>(),
    ];
    for number in numbers {
        for kinds in [[text, number], [number, text]] {
            lib.raw("+", &kinds, false, |_, x| with_number(x[0], x[1]));
        }
        lib.raw("+=", &[text, number], true, |_, x| {
            refuse_spelt_number(x[0])?;
            extend(x)
        });
    }
    lib.raw("+", &[text, text], false, |_, x| extend(x).map(|_| x[0].take()));
    for name in ["+=", "append"] {
        lib.raw(name, &[text, text], true, |_, x| extend(x));
    }
}

/// Writes the second of `pair` on to the end of the first, which is text.
fn extend(pair: &mut [&mut Dynamic]) -> Result<Dynamic> {
    let tail = show(pair[1]);
    if let Some(mut head) = pair[0].write_lock::<ImmutableString>() {
        require_text_len(head.len() + tail.len())?;
        *head += tail;
    }
    Ok(Dynamic::UNIT)
}

fn with_number(a: &Dynamic, b: &Dynamic) -> Result<Dynamic> {
    refuse_spelt_number(a).and(refuse_spelt_number(b))?;
    Ok([show(a), show(b)].concat().into())
}

/// Beside a number, a text such as "1.5" is most likely one that was read and never parsed.
fn refuse_spelt_number(operand: &Dynamic) -> Result<()> {
    // A space makes it a piece of a sentence.
    let spells = |text: &str| text.len() < 100 && text.trim_start().parse::<f64>().is_ok();
    if operand.read_lock::<ImmutableString>().is_some_and(|text| spells(&text)) {
        invalid!(
            "`+` between a number and {} could mean adding or joining\n\
             Add with `parse_float(text)`, or join as in `${{a}}${{b}}` between backticks.",
            describe(operand)
        );
    }
    Ok(())
}
