//! Bayesian analysis in short scripts.

pub mod draws;
pub mod error;
pub mod math;
pub mod monitor;
pub mod store;

pub use error::{Error, Result};
