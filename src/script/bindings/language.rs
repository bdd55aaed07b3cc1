//! What any script needs: arguments, checks, help, and what the dialect calls.

use std::sync::Arc;
use std::time::{Duration, Instant};

use rhai::{Dynamic, ImmutableString, Position};

use super::kind;
use crate::error::invalid;
use crate::graph::Value;
use crate::script::convert::{Argument, IntoScript, mismatch, whole};
use crate::script::dialect::{CAUGHT, COPY, INDEXED, PLAIN};
use crate::script::display::describe;
use crate::script::host::Host;
use crate::script::library::Library;
use crate::script::numeric::{Operand, Truth, peek};
use crate::script::{help, watch};
use crate::{Error, Result};

pub fn define(lib: &mut Library) {
    dialect(lib);
    lib.document("print(x)", "Writes a line to standard output.", "print(`two is ${1 + 1}`)");
    lib.add(
        "help(word)",
        "Prints the help of a function, or lists those that mention a word.",
        "help(\"normal\")",
        |host: Arc<Host>, word: Option<String>| {
            let entries = help::everything(&host);
            let text =
                word.map_or(Ok(help::overview(&entries)), |word| help::lookup(&entries, &word))?;
            (host.settings.print)(&text);
            Ok(())
        },
    );
    lib.add(
        "arg(name, default)",
        "The value of `--set name=value`, typed like the default.",
        "arg(\"draws\", 1000)",
        argument,
    );
    lib.add(
        "assert(ok, message)",
        "Stops the script unless `ok`, or every element of it, is true.",
        "assert(1 < 2)",
        |Truth(ok): Truth, message: Option<String>| {
            if ok.real()?.known()?.contains(&0.0) {
                invalid!("{}", message.as_deref().unwrap_or("the assertion does not hold"));
            }
            Ok(())
        },
    );
    lib.add(
        "assert_close(a, b, tolerance)",
        "Stops the script if any elements differ by more than `tolerance`.",
        "assert_close(0.1 + 0.2, 0.3, 1e-15)",
        |a: Value, b: Value, tolerance: f64| {
            let shape = a.shape().broadcast(b.shape())?;
            let (a, b) = (a.known()?, b.known()?);
            for (i, a, b) in (0..shape.size()).map(|i| (i, a.view().at(i), b.view().at(i))) {
                if !(a == b || (a - b).abs() <= tolerance) {
                    let place = if shape.is_scalar() {
                        String::new()
                    } else {
                        shape.element_name(" at ", i)
                    };
                    invalid!("{a:?} and {b:?} differ by more than {tolerance:?}{place}");
                }
            }
            Ok(())
        },
    );
    lib.document("exit(status)", "Ends the script, with status 0 unless one is given.", "exit()");
    lib.add(
        "parse_float(text)",
        "The number that a text spells.",
        "parse_float(\"1e-3\")",
        |text: String| {
            text.trim()
                .parse::<f64>()
                .map_err(|_| Error::Invalid(format!("{text:?} is not a number")))
        },
    );
    lib.add(
        "parse_int(text)",
        "The integer that a text spells.",
        "parse_int(\"12\")",
        |text: String| {
            text.trim()
                .parse::<i64>()
                .map_err(|_| Error::Invalid(format!("{text:?} is not an integer")))
        },
    );
    lib.add(
        "fixed(x, digits)",
        "A number as text, with that many decimal places.",
        "fixed(PI, 2)",
        |x: f64, digits: usize| Ok(format!("{x:.0$}", digits.min(400))),
    );
    lib.add(
        "plus_minus(x, error, options)",
        "A value and its error as text, rounded by the error. With `tex: true` it is a formula, \
         for a label or a paper.",
        "plus_minus(1.32e-12, 5e-14)",
        |x: f64, error: f64, options: crate::script::options::Options| {
            use crate::math::rounding::{Notation, plus_minus};
            options.allow(&["tex"])?;
            let tex = options.get("tex")?.unwrap_or(false);
            Ok(plus_minus(x, error, if tex { Notation::Tex } else { Notation::Plain }))
        },
    );
    lib.document("sleep(seconds)", "Waits.", "sleep(0.001)");
    // Rhai's own would not notice Ctrl-C.
    for number in [kind::<i64>(), kind::<f64>()] {
        lib.raw("sleep", &[number], false, |call, x| {
            let (seconds, start) = (f64::convert(x[0].take(), call)?, Instant::now());
            while start.elapsed().as_secs_f64() < seconds {
                call.host.monitor().check()?;
                std::thread::sleep(Duration::from_millis(1));
            }
            Ok(Dynamic::UNIT)
        });
    }
}

/// The functions that the dialect writes into scripts.
fn dialect(lib: &mut Library) {
    lib.overload(&format!("{COPY}(x)"), |x: Dynamic| Ok(x));
    lib.overload(&format!("{CAUGHT}()"), |at: Position| {
        watch::caught(at);
        Ok(())
    });
    // `switch` matches by type and bits, so it would pass over a traced value, and 2.0 for 2.
    lib.overload(&format!("{PLAIN}(zero, x)"), |_: Dynamic, x: Dynamic| switchable(x));
    // Brackets on an integer would pick one of its bits.
    lib.overload(&format!("{INDEXED}(x)"), |x: Dynamic| unless_integer(x.is_int(), x));
    for index in [kind::<i64>(), kind::<Dynamic>()] {
        lib.raw(INDEXED, &[index, kind::<ImmutableString>()], false, |_, x| {
            let is_integer = x[1].read_lock::<ImmutableString>().is_some_and(|name| *name == "i64");
            unless_integer(is_integer, x[0].take())
        });
    }
}

fn unless_integer(is_integer: bool, result: Dynamic) -> Result<Dynamic> {
    if is_integer {
        invalid!("an integer cannot be indexed like this");
    }
    Ok(result)
}

fn switchable(x: Dynamic) -> Result<Dynamic> {
    if peek(&x).is_some() || x.is::<crate::graph::Complex>() {
        invalid!("`switch` cannot match {}", describe(&x));
    }
    match x.try_cast_result::<rhai::Array>() {
        Ok(items) => {
            items.into_iter().map(switchable).collect::<Result<Vec<_>>>().map(Vec::into_script)
        }
        Err(x) => Ok(x.as_float().ok().and_then(whole).map_or(x, Dynamic::from)),
    }
}

fn argument(host: Arc<Host>, name: String, default: Dynamic) -> Result<Dynamic> {
    host.note_argument(&name);
    let Some(text) = host.settings.arguments.get(&name) else { return Ok(default) };
    let number = |text: &str| text.trim().parse::<f64>().ok();
    let (value, expected) = if default.is_string() || default.is_unit() {
        (Some(text.into()), "text")
    } else if default.is_bool() {
        (text.parse::<bool>().ok().map(Dynamic::from), "true or false")
    } else if default.is_int() {
        let value = text.parse().ok().or_else(|| whole(number(text)?)).map(Dynamic::from_int);
        (value, "a whole number, like its default; a default such as `1.0` allows fractions")
    } else if default.is_float() {
        (number(text).map(Dynamic::from), "a number")
    } else if let Ok(Some(Operand::Real(_))) = Operand::of(&default) {
        let numbers: Option<Vec<f64>> =
            text.trim_matches(['[', ']']).split(',').map(number).collect();
        let typed = |x: Vec<f64>| {
            if default.is_array() { x.into_script() } else { Value::from(x).into_script() }
        };
        (numbers.map(typed), "numbers separated by commas")
    } else {
        return Err(mismatch(
            "a number, text, true, false or a list of numbers as the default",
            &default,
        ));
    };
    value.ok_or_else(|| Error::Invalid(format!("`--set {name}={text}` must be {expected}")))
}
