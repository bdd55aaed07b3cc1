//! Functions that other programs compute.

use std::sync::Arc;
use std::time::Duration;

use rhai::Dynamic;

use super::numerics::{as_function, define_call};
use crate::error::invalid;
use crate::graph::Value;
use crate::io::external::External;
use crate::script::convert::{Argument, Call};
use crate::script::host::Host;
use crate::script::library::Library;
use crate::script::options::Options;
use crate::{Error, Result};

/// In seconds. Long enough for a Boltzmann code, and a forgotten flush still ends in a message.
const TIMEOUT: f64 = 600.0;

struct Words(Vec<String>);

impl Argument for Words {
    fn convert(value: Dynamic, call: &Call) -> Result<Self> {
        if value.is_string() {
            invalid!(
                "expected a list, such as [\"python3\", \"like.py\"], since there is no shell to \
                 split text"
            );
        }
        Vec::convert(value, call).map(Self)
    }
}

pub fn define(lib: &mut Library) {
    lib.add(
        "external(command, options)",
        "A function of numbers that another program computes. `command` lists the program and its \
         arguments. It needs `--allow-run`. Option: `timeout`, in seconds for one answer.",
        "try { let f = external([\"python3\", \"like.py\"]); f.call(1, 2) } catch (error) { \
         print(error) }",
        |host: Arc<Host>, command: Words, options: Options| {
            options.allow(&["timeout"])?;
            let timeout = options.get("timeout")?.unwrap_or(TIMEOUT);
            if timeout.is_nan() || timeout <= 0.0 {
                invalid!("`timeout` must be a positive number of seconds, not {timeout}");
            } else if !host.settings.allow_run {
                invalid!("this script starts another program, which needs `--allow-run`");
            } else if crate::script::watch::is_inside() {
                invalid!(
                    "this would start a program at every point; call `external` before the model"
                );
            }
            as_function(External::start(command.0, Duration::try_from_secs_f64(timeout).ok())?)
        },
    );
    define_call(lib, |host, program: &External, args| {
        let mut numbers = Vec::new();
        for arg in args {
            let untraceable = |_| Error::Untraceable(format!("it calls {program}"));
            numbers.extend_from_slice(&arg.known().map_err(untraceable)?);
        }
        let answer = program.call(&numbers, host.monitor())?;
        Ok(if let [only] = answer[..] { only.into() } else { Value::from(answer) })
    });
}
