//! Integrals, roots, differential equations and tables, on known values and on symbols alike.
//!
//! A solver's derivative is the same solver run on a derived function, so derivatives of every
//! order follow from one rule each.

mod integral;
mod interpolant;
mod ode;
mod root;
mod rows;
mod runner;
mod solver;

pub use integral::{IntegralOptions, integrate};
pub use interpolant::{Interpolant, Outside};
pub use ode::{OdeOptions, ode};
pub use root::root;
