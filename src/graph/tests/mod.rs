//! Holds every back end and every pass to the plain definition of each operation.

mod arrays;
mod complex;
mod elementwise;
pub mod harness;
mod masks;
mod programs;
mod regression;
mod values;
