//! Operations with their own derivative rules, and the methods of values that use them.

mod matrix;
mod pointwise;
mod series;

pub use pointwise::{Pointwise, pointwise};
