//! Reference analysis, after Pierini, Prosper, Sekmen and Spiropulu, "Priors for New Physics"
//! (arXiv:1108.0523). Equation and section numbers are that paper's.

pub mod counting;
mod density;
mod law;
mod roots;
mod series;

use crate::Result;
use crate::distribution::{Distribution, families};
use crate::error::unknown;

/// The standard distribution of this name.
fn family(name: &str, args: &[f64]) -> Result<Distribution> {
    let law = families::all().into_iter().find(|law| law.name() == name);
    let law = law.ok_or_else(|| unknown("distribution", name, []))?;
    Distribution::new(law, args.iter().map(|&arg| arg.into()).collect())
}
