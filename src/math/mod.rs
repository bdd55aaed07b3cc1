//! Numbers, arrays and tables, with no knowledge of models.

mod array;
pub mod chebyshev;
pub mod dense;
pub mod elementwise;
pub mod fft;
pub mod integral;
pub mod interpolation;
pub mod linalg;
pub mod ode;
pub mod order;
pub mod quadrature;
pub mod random;
pub mod root;
pub mod rounding;
pub mod simd;
pub mod special;
pub mod statistics;
pub mod table;
#[cfg(test)]
mod tests;
pub mod text;

pub use array::{Array, MAX_LEN, Shape, View, integers, linspace};
