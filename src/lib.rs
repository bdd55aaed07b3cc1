//! Bayesian analysis in short scripts.

pub mod error;
pub mod inference;
pub mod math;
pub mod monitor;
pub mod store;

pub use error::{Error, Result};
