//! Carrying errors between the library and Rhai, in both directions, without losing their place.

use std::fmt;
use std::sync::Arc;

use rhai::{Dynamic, EvalAltResult, Position};

use super::diagnostic;
use super::host::Host;
use crate::Error;

pub type Raised = Box<EvalAltResult>;

/// The tag on the text of an [`Error::Domain`], which a script catches like any other.
const DOMAIN: i32 = 0x0D04;

/// An error in a closure, on its way through the library.
struct Escaped {
    raised: Raised,
    host: Arc<Host>,
}

impl fmt::Display for Escaped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&diagnostic::brief(&self.raised, &self.host))
    }
}

impl fmt::Debug for Escaped {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.raised.fmt(f)
    }
}

impl std::error::Error for Escaped {}

/// The library's error as Rhai's. Rhai adds the position of the call.
pub fn raise(error: Error) -> Raised {
    let text = |error: &dyn fmt::Display, domain: bool| {
        let mut text = Dynamic::from(error.to_string());
        text.set_tag(if domain { DOMAIN } else { 0 });
        EvalAltResult::ErrorRuntime(text, Position::NONE)
    };
    Box::new(match error {
        Error::Interrupted => EvalAltResult::ErrorTerminated(Dynamic::UNIT, Position::NONE),
        Error::Callback { cause, domain } => match cause.downcast::<Escaped>() {
            Ok(escaped) => {
                let none = String::new;
                EvalAltResult::ErrorInFunctionCall(none(), none(), escaped.raised, Position::NONE)
            }
            Err(cause) => text(&cause, domain),
        },
        error => text(&error, error.is_domain()),
    })
}

/// Rhai's error as the library's.
pub fn escape(raised: Raised, host: &Arc<Host>) -> Error {
    let domain = match raised.unwrap_inner() {
        EvalAltResult::ErrorTerminated(..) => return Error::Interrupted,
        EvalAltResult::ErrorRuntime(text, _) => text.tag() == DOMAIN,
        _ => false,
    };
    Error::Callback { cause: Box::new(Escaped { raised, host: host.clone() }), domain }
}
