//! The script language: Rhai in priori's dialect, with the library bound into it.
//!
//! ```
//! use priori::script::{Session, Settings};
//!
//! let mut session = Session::new(Settings::default());
//! let answer = session.eval("example", "let x = 3; -x^2 / 2").unwrap();
//! assert_eq!(answer.text().as_deref(), Some("-4.5"));
//! ```

mod bindings;
mod closure;
mod convert;
mod diagnostic;
mod dialect;
mod display;
mod elementwise;
mod engine;
mod failure;
mod help;
mod host;
mod imports;
mod library;
mod numeric;
mod options;
mod session;
mod sources;
mod watch;

pub use diagnostic::Diagnostic;
pub use help::Entry;
pub use host::Settings;
pub use session::{Answer, STACK_SIZE, Session};
