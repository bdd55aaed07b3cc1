//! Bayesian analysis in short scripts.

pub mod error;
pub mod math;
pub mod monitor;
pub mod plot;
pub mod store;

pub use error::{Error, Result};
