//! Operations with their own derivative rules, and the methods of values that use them.

mod foreign;
mod matrix;
mod pointwise;
mod series;

pub use foreign::Foreign;
pub use pointwise::{Pointwise, pointwise};
