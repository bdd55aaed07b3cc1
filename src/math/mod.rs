//! Numbers and arrays, with no statistics in them.

pub mod random;
pub mod rounding;
