//! Reference analysis, after Pierini, Prosper, Sekmen and Spiropulu, "Priors for New Physics"
//! (arXiv:1108.0523). Equation and section numbers are that paper's.

pub mod counting;
mod density;
mod information;
pub mod jeffreys;
mod law;
pub mod lookalike;
mod polynomial;
pub mod replication;
mod roots;

use crate::Result;
use crate::distribution::{Distribution, families};

/// The standard distribution of this name.
fn family(name: &str, args: &[f64]) -> Result<Distribution> {
    families::named(name, args.iter().map(|&arg| arg.into()).collect())
}
