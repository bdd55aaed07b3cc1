//! Interpolation as a weighted sum: each value between the points is Σ weight × coefficient.

mod grid;
mod scattered;
mod tree;

use std::fmt::Debug;

pub use grid::{Axis, Grid};
pub use scattered::Scattered;

/// Finding a simplex takes exponentially longer as dimensions are added.
pub const MOST_DIMENSIONS: usize = 8;

/// How many times to differentiate along each axis.
pub type Orders = [u8; MOST_DIMENSIONS];

/// The part of an interpolant that does not depend on the tabulated values.
pub trait Basis: Debug + Send + Sync + 'static {
    /// Hands `term` the index and weight of each coefficient that counts at `point`, or gives false
    /// if the point is outside.
    fn terms(&self, point: &[f64], orders: Orders, term: impl FnMut(usize, f64)) -> bool;

    /// Where the pieces join along the last axis, if they line up.
    fn knots(&self) -> &[f64] {
        &[]
    }

    /// Where the points lie, to follow "the table covers".
    fn extent(&self) -> String;
}
