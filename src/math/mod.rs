//! Numbers and arrays, with no statistics in them.

pub mod quadrature;
pub mod random;
pub mod simd;
pub mod special;
