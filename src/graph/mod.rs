//! The expression graph: record a calculation once, differentiate it, and run it fast.
//!
//! A [`Value`] is a known array or a symbol in a [`Trace`]. Operations on values are written with
//! [`Expr`], which either computes or adds array-level nodes to a [`Graph`]. A finished
//! [`Function`] is simplified, given its gradient, and compiled to a [`Program`].

mod builder;
mod complex;
mod expr;
mod function;
mod index;
mod items;
pub mod natives;
mod node;
pub mod numerics;
mod partials;
mod passes;
mod program;
mod reverse;
mod subfunction;
mod trace;
mod value;

#[cfg(test)]
pub(crate) mod tests;

pub use builder::Graph;
pub use complex::Complex;
pub use expr::Expr;
pub use function::Function;
pub use node::{Id, Native, Node, Op, Ref};
pub use program::{Backend, Evaluator, Program};
pub use subfunction::NumericFunction;
pub use trace::{Replay, Trace};
pub use value::Value;
