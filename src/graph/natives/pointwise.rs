//! Functions of single numbers that are computed by an algorithm, not a formula.

use std::fmt::Debug;
use std::sync::Arc;

use smallvec::SmallVec;

use crate::graph::{Expr, Graph, Native};
use crate::math::{Shape, View};

pub trait Pointwise: Debug + Send + Sync {
    fn name(&self) -> &str;

    fn value(&self, args: &[f64]) -> f64;

    /// The derivative in argument `side`. With `None` it is found by differences.
    fn partial<'g>(&self, side: usize, args: &[Expr<'g>], value: Expr<'g>) -> Option<Expr<'g>>;

    /// How far argument `side` moves before the function bends. This default suits a shape parameter.
    fn scale(&self, side: usize, args: &[f64]) -> f64 {
        let size = args[side].abs();
        if size == 0.0 { 1.0 } else { size.min(size.sqrt()) }
    }

    /// Roughly the nanoseconds that one value takes.
    fn cost(&self) -> f64 {
        100.0
    }
}

/// Applies `function` element by element.
pub fn pointwise<'g>(function: impl Pointwise + 'static, args: &[Expr<'g>]) -> Expr<'g> {
    let Some(&Expr::Node(graph, _)) = args.iter().find(|arg| arg.number().is_none()) else {
        let numbers: SmallVec<[f64; 8]> = args.iter().map(|arg| arg.value()).collect();
        return function.value(&numbers).into();
    };
    let shape = args.iter().map(|arg| arg.shape()).find(|shape| !shape.is_scalar());
    graph.native(Arc::new(Each(Arc::new(function))), args, shape.unwrap_or(Shape::Scalar))
}

#[derive(Debug)]
struct Each(Arc<dyn Pointwise>);

impl Native for Each {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn evaluate(&self, args: &[View], out: &mut [f64]) {
        for (i, out) in out.iter_mut().enumerate() {
            let numbers: SmallVec<[f64; 8]> = args.iter().map(|arg| arg.at(i)).collect();
            *out = self.0.value(&numbers);
        }
    }

    fn adjoints<'g>(
        &self,
        _: &'g Graph,
        args: &[Expr<'g>],
        value: Expr<'g>,
        adjoint: Expr<'g>,
    ) -> Vec<Option<Expr<'g>>> {
        let pull = |(side, arg): (usize, &Expr<'g>)| {
            if arg.number().is_some() {
                return None;
            }
            let difference = || pointwise(Difference(self.0.clone(), side), args);
            let flow =
                adjoint.zero_mul(self.0.partial(side, args, value).unwrap_or_else(difference));
            Some(if arg.shape().is_scalar() { flow.sum() } else { flow })
        };
        args.iter().enumerate().map(pull).collect()
    }

    fn cost(&self, args: &[Shape]) -> f64 {
        self.0.cost() * args.iter().map(|shape| shape.size()).max().unwrap_or(1) as f64
    }
}

/// A five-point derivative in one argument, good to about 1e-10.
#[derive(Debug)]
struct Difference(Arc<dyn Pointwise>, usize);

impl Pointwise for Difference {
    fn name(&self) -> &str {
        self.0.name()
    }

    fn value(&self, args: &[f64]) -> f64 {
        let Self(function, side) = self;
        let step = function.scale(*side, args) / 1024.0;
        let mut moved: SmallVec<[f64; 8]> = args.into();
        let mut at = |steps: f64| {
            moved[*side] = args[*side] + steps * step;
            function.value(&moved)
        };
        (8.0 * (at(1.0) - at(-1.0)) - (at(2.0) - at(-2.0))) / (12.0 * step)
    }

    fn partial<'g>(&self, _: usize, _: &[Expr<'g>], _: Expr<'g>) -> Option<Expr<'g>> {
        None
    }

    fn cost(&self) -> f64 {
        4.0 * self.0.cost()
    }
}
