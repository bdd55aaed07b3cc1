//! Differential equations, differentiated by solving for the sensitivities s = ∂y/∂p beside the
//! state: ds/dt = (∂f/∂y) s + ∂f/∂p. Their errors are controlled like those of the state.

use std::sync::Arc;

use super::rows::row_sums;
use super::runner::Runner;
use super::solver::{Problem, Solved, Solver, pull, shaped, varies};
use crate::Result;
use crate::error::invalid;
use crate::graph::{Expr, Graph, NumericFunction, Value};
use crate::math::ode::Settings;
use crate::math::{self, Array, Shape, View};
use crate::monitor::Monitor;

#[derive(Clone)]
pub struct OdeOptions {
    pub settings: Settings,
    /// Times at which the derivative jumps.
    pub points: Arc<[f64]>,
}

impl Default for OdeOptions {
    fn default() -> Self {
        Self { settings: Settings { tolerance: 1e-9, steps: 100_000 }, points: Arc::default() }
    }
}

/// The solution of dy/dt = `f`(t, y) at `times`, one row to a time. It is `y0` at `start`, or else
/// at the first of the times.
pub fn ode(
    f: &dyn NumericFunction,
    y0: &Value,
    start: Option<&Value>,
    times: &Value,
    options: OdeOptions,
    monitor: &Monitor,
) -> Result<Value> {
    let state = y0.shape();
    if matches!(state, Shape::Matrix(..)) || state.size() == 0 {
        invalid!("the state must be a number or a vector of numbers, not {state}");
    }
    let whole = match times.shape() {
        Shape::Scalar if start.is_some() => state,
        Shape::Vector(len) if len > 0 => state.stacked(len)?,
        shape => invalid!(
            "the times must be a vector, or one number with the option `start`, not {shape}"
        ),
    };
    let start = start.cloned().map_or_else(|| times.item(0), Ok)?;
    if !start.shape().is_scalar() {
        invalid!("`start` must be a number, not {}", start.shape());
    }
    let shape = |slope: Shape| match slope == state {
        true => Ok(whole),
        false => {
            invalid!("the state is {state}, but the function gives {slope} for its derivative")
        }
    };
    let example = |args: &[Array]| [&args[0][..], &args[1][..]].concat();
    Problem { f, shapes: &[Shape::Scalar, state], args: &[&start, y0, times], monitor }.solve(
        Ode { options, sensitivities: Vec::new() },
        example,
        shape,
    )
}

struct Ode {
    options: OdeOptions,
    /// The input that each block of sensitivities is for, counting through the state and then the
    /// captured values.
    sensitivities: Vec<usize>,
}

impl Ode {
    /// A sensitivity far below |y| / |p| changes nothing, and holding it to its own size while it
    /// grows from zero or is only rounding would take very many steps.
    fn floors(&self, initial: &[f64], captured: &[f64]) -> Vec<(usize, f64)> {
        let len = initial.len() / (1 + self.sensitivities.len());
        let inputs = [&initial[..len], captured].concat();
        let share = |&j: &usize| if inputs[j].is_normal() { 1e-5 / inputs[j].abs() } else { 0.0 };
        let shares = [0.0].into_iter().chain(self.sensitivities.iter().map(share));
        shares.flat_map(|share| (0..len).map(move |i| (i, share))).collect()
    }
}

impl Solver for Ode {
    const NAME: &str = "ode";
    const INTEGRATES: bool = true;

    fn solve(&self, f: &mut Runner, args: &[View], out: &mut [f64]) -> Result<()> {
        let landmarks = f.landmarks(&self.options.points);
        let floors = self.floors(args[1].data, f.captured);
        let derivative = |t, y: &[f64], slope: &mut [f64]| f.call(t, y, slope);
        math::ode::solve(
            derivative,
            (args[0].data[0], args[1].data),
            args[2].data,
            &landmarks,
            floors,
            self.options.settings,
            out,
        )
    }

    fn adjoints<'g>(
        node: &Solved<Self>,
        graph: &'g Graph,
        args: &[Expr<'g>],
        value: Expr<'g>,
        adjoint: Expr<'g>,
    ) -> Vec<Option<Expr<'g>>> {
        let (&[start, y0, times, captured], function) = (args, &node.function) else {
            return Vec::new();
        };
        let (len, state) = (function.width, y0.elements());
        // A later start is the same as a change in the initial state.
        let free = Vec::from_iter((0..len).filter(|&i| varies(start) || varies(state[i])));
        let parameters = if varies(captured) { function.captured } else { 0 };
        let blocks = 1 + free.len() + parameters;
        let mut flows = vec![None; 4];
        if blocks > 1 {
            let derived = function.derived(1 + len * blocks, |values, slopes, args| {
                let mut outputs = values.to_vec();
                for (block, sensitivity) in args[1 + len..].chunks(len).enumerate() {
                    let forcing = block.checked_sub(free.len()).map(|j| slopes[1 + len + j]);
                    outputs.extend((0..len).map(|i| {
                        let carried = (0..len).map(|k| slopes[1 + k][i].zero_mul(sensitivity[k]));
                        carried.chain(forcing.map(|forcing| forcing[i])).sum::<Expr>()
                    }));
                }
                outputs
            });
            let seeds =
                (0..len * (blocks - 1)).map(|i| f64::from(free.get(i / len) == Some(&(i % len))));
            let initial = graph.vector(&[y0, graph.constant(seeds.collect())]);
            let shape = Shape::Vector(value.shape().size() * blocks);
            let sensitivities = free.iter().copied().chain(len..len + parameters).collect();
            let solver =
                node.sibling(Self { options: node.solver.options.clone(), sensitivities }, derived);
            let pulled = pull(
                graph,
                graph.native(solver, &[start, initial, times, captured], shape),
                adjoint,
                len,
            );
            let element = |i| free.binary_search(&i).map_or(0.0.into(), |at| pulled.element(at));
            let initial = graph.concat(&Vec::from_iter((0..len).map(element)), y0.shape());
            flows[0] = varies(start).then(|| {
                -row_sums(
                    graph,
                    initial,
                    node.rows(graph, function, [start, y0, captured]),
                    len,
                    start,
                )
            });
            flows[1] = Some(initial);
            flows[3] = (parameters > 0).then(|| pulled.slice(free.len(), captured.shape()));
        }
        flows[2] = varies(times).then(|| {
            let slopes = node.rows(graph, function, [times, value, captured]);
            shaped(graph, row_sums(graph, adjoint, slopes, len, times), times.shape())
        });
        flows
    }

    fn calls(args: &[Shape]) -> f64 {
        12.0 * (40 + args[2].size()) as f64
    }
}
