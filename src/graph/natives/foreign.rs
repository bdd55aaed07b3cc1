//! A function written in Rust, with its own gradient, as an operation of the graph.

use std::fmt;
use std::sync::Arc;

use crate::Result;
use crate::graph::{Expr, Graph, Native, Value};
use crate::math::{Shape, View};

/// Takes a point, writes the gradient there, and returns the value.
type Body = dyn Fn(&[f64], &mut [f64]) -> f64 + Send + Sync;

/// A number as a function of `len` numbers, such as a log likelihood.
#[derive(Clone)]
pub struct Foreign {
    name: Arc<str>,
    len: usize,
    body: Arc<Body>,
}

impl Foreign {
    /// `body` takes a point, writes the gradient there and returns the value. Several threads call it at once.
    pub fn new(
        name: &str,
        len: usize,
        body: impl Fn(&[f64], &mut [f64]) -> f64 + Send + Sync + 'static,
    ) -> Self {
        Self { name: name.into(), len, body: Arc::new(body) }
    }

    /// At a vector, which may depend on a model's parameters.
    pub fn call(&self, point: &Value) -> Result<Value> {
        let (point, this) = (point.reshape(Shape::Vector(self.len))?, Arc::new(self.clone()));
        Value::compute(&[&point], |graph, x| {
            graph.native(this, x, Shape::Vector(self.len + 1)).element(0)
        })
    }
}

impl fmt::Debug for Foreign {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// Its result is the value followed by the gradient, of which only the value is given out.
impl Native for Foreign {
    fn name(&self) -> &str {
        &self.name
    }

    fn evaluate(&self, args: &[View], out: &mut [f64]) {
        out.fill(0.0);
        out[0] = (self.body)(args[0].data, &mut out[1..]);
    }

    fn adjoints<'g>(
        &self,
        _: &'g Graph,
        _: &[Expr<'g>],
        value: Expr<'g>,
        adjoint: Expr<'g>,
    ) -> Vec<Option<Expr<'g>>> {
        vec![Some(adjoint.element(0) * value.slice(1, Shape::Vector(self.len)))]
    }
}
