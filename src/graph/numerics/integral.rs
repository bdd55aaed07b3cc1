//! Integrals, differentiated by Leibniz's rule.

use std::sync::Arc;

use super::rows::row_sums;
use super::runner::Runner;
use super::solver::{Problem, Solved, Solver, pull, shaped, varies};
use crate::Result;
use crate::error::invalid;
use crate::graph::{Expr, Graph, NumericFunction, Value};
use crate::math::integral::{Integrand, Quadrature};
use crate::math::{Array, Shape, View};
use crate::monitor::Monitor;

#[derive(Clone)]
pub struct IntegralOptions {
    /// The error allowed, as a share of the integral of the absolute value.
    pub tolerance: f64,
    /// Places where the integrand jumps or has a narrow peak.
    pub points: Arc<[f64]>,
}

impl Default for IntegralOptions {
    fn default() -> Self {
        Self { tolerance: 1e-10, points: Arc::default() }
    }
}

/// ∫ `f` from `a` to `b`. Either limit may be a vector, and so may the integrand.
pub fn integrate(
    f: &dyn NumericFunction,
    a: &Value,
    b: &Value,
    options: IntegralOptions,
    monitor: &Monitor,
) -> Result<Value> {
    let limits = a.shape().broadcast(b.shape())?;
    let shape = |integrand: Shape| match (limits, integrand) {
        (_, shape) if shape.size() == 0 => invalid!("the integrand gives no numbers"),
        (shape, Shape::Scalar) | (Shape::Scalar, shape) => Ok(shape),
        (Shape::Vector(len), Shape::Vector(_)) => integrand.stacked(len),
        _ => invalid!(
            "the integrand is {integrand} and the limits are {limits}, which is too many axes"
        ),
    };
    let example = |limits: &[Array]| {
        let [a, b] = [0, 1].map(|i| limits[i].first().copied().unwrap_or(0.0));
        let inside = [
            0.382 * a + 0.618 * b,
            a + b.signum() * (0.618 + a.abs()),
            b + a.signum() * (0.618 + b.abs()),
        ];
        vec![inside.into_iter().find(|x| x.is_finite()).unwrap_or(0.618)]
    };
    let problem = Problem { f, shapes: &[Shape::Scalar], args: &[a, b], monitor };
    problem.solve(Integral { options, has_slopes: false }, example, shape)
}

struct Integral {
    options: IntegralOptions,
    /// Whether the integrand's values are followed by their slopes in each captured value.
    has_slopes: bool,
}

struct Sampler<'r, 'a>(&'r mut Runner<'a>, bool);

impl Integrand for Sampler<'_, '_> {
    fn width(&self) -> usize {
        self.0.width()
    }

    #[inline]
    fn call(&mut self, x: f64, values: &mut [f64]) -> Result<()> {
        self.0.call(x, &[], values)
    }

    /// A slope that cancels to rounding noise could never meet a tolerance of its own.
    fn relax(&self, sizes: &mut [f64]) {
        let Self(runner, true) = self else { return };
        let (values, slopes) = sizes.split_at_mut(sizes.len() / (1 + runner.captured.len()));
        for (slopes, parameter) in slopes.chunks_mut(values.len()).zip(runner.captured) {
            let share = if *parameter == 0.0 { 0.0 } else { 1e-4 / parameter.abs() };
            slopes
                .iter_mut()
                .zip(&*values)
                .for_each(|(slope, value)| *slope = slope.max(share * value));
        }
    }
}

impl Solver for Integral {
    const NAME: &str = "integrate";
    const INTEGRATES: bool = true;

    fn solve(&self, f: &mut Runner, args: &[View], out: &mut [f64]) -> Result<()> {
        let (a, b, width) = (args[0], args[1], f.width());
        let landmarks = &f.landmarks(&self.options.points);
        let quadrature = Quadrature { tolerance: self.options.tolerance, landmarks };
        let f = &mut Sampler(f, self.has_slopes);
        if a.shape.is_scalar() {
            quadrature.run(f, a.data[0], b.data, out)
        } else if b.shape.is_scalar() {
            quadrature.run(f, b.data[0], a.data, out)?;
            out.iter_mut().for_each(|value| *value = 0.0 - *value);
            Ok(())
        } else {
            let mut rows = out.chunks_mut(width).enumerate();
            rows.try_for_each(|(i, out)| quadrature.run(f, a.data[i], &b.data[i..=i], out))
        }
    }

    fn adjoints<'g>(
        node: &Solved<Self>,
        graph: &'g Graph,
        args: &[Expr<'g>],
        _: Expr<'g>,
        adjoint: Expr<'g>,
    ) -> Vec<Option<Expr<'g>>> {
        let (function, captured) = (&node.function, args[2]);
        let rows = adjoint.shape().size() / function.width;
        let at_limit = |limit: Expr<'g>| {
            let places = if limit.shape().is_scalar() {
                graph.fill(limit, Shape::Vector(rows))
            } else {
                limit
            };
            let values = node.rows(graph, function, [places, graph.vector(&[]), captured]);
            shaped(graph, row_sums(graph, adjoint, values, function.width, limit), limit.shape())
        };
        let inside = varies(captured).then(|| {
            // The values come too, since they show where the slopes matter.
            let derived =
                function.derived(1, |values, slopes, _| [values, &slopes[1..].concat()].concat());
            let shape = Shape::Vector(rows * derived.width);
            let solver = Self { options: node.solver.options.clone(), has_slopes: true };
            pull(
                graph,
                graph.native(node.sibling(solver, derived), args, shape),
                adjoint,
                function.width,
            )
        });
        vec![
            varies(args[0]).then(|| -at_limit(args[0])),
            varies(args[1]).then(|| at_limit(args[1])),
            inside,
        ]
    }

    fn calls(args: &[Shape]) -> f64 {
        100.0 * args[0].size().min(args[1].size()) as f64
            + args[0].size().max(args[1].size()) as f64
    }
}
