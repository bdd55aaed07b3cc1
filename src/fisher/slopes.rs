//! Derivatives of many outputs in a few parameters: from the graph, or by checked differences.

use std::sync::Arc;

use crate::error::invalid;
use crate::graph::{Backend, Expr, Function, Graph, Program};
use crate::math::dense::{self, Matrix};
use crate::math::{Shape, random};
use crate::monitor::Monitor;
use crate::{Error, Result};

use super::Parameters;

/// The product of a function's Jacobian with a direction.
pub struct Tangents {
    program: Arc<Program>,
    outputs: usize,
}

impl Tangents {
    /// Jᵀv is linear in v, so a second reverse pass over it gives Jt.
    pub fn new(function: &Function) -> Self {
        let graph = Graph::default();
        let inputs = Vec::from_iter(function.inputs().map(|shape| graph.input(shape)));
        let values = graph.vector(&function.substitute(&graph, &inputs).all(&function.outputs));
        let weights = graph.input(values.shape());
        let pulled = graph.vector(&graph.pull_back(values, weights, &inputs));
        let direction = graph.input(pulled.shape());
        let pushed: Vec<Expr> = graph.pull_back(pulled, direction, &[weights]);
        Self {
            program: Program::new(&graph.finish(&pushed), Backend::tape()),
            outputs: values.shape().size(),
        }
    }

    /// `None` if any derivative is not finite, as where an unused branch is undefined.
    pub fn at(&self, point: &[f64], monitor: &Monitor) -> Result<Option<Matrix>> {
        Shape::Matrix(self.outputs, point.len()).checked()?;
        // Any v will do, so long as no sum of its elements is zero, which would mean "unused".
        let mut rng = random::stream(0, 0);
        let weights = Vec::from_iter((0..self.outputs).map(|_| 1.0 + random::uniform(&mut rng)));
        let mut input = [point, &weights, &vec![0.0; point.len()]].concat();
        let (mut evaluator, mut slopes) =
            (self.program.evaluator(), Matrix::zeros(self.outputs, point.len()));
        for j in 0..point.len() {
            monitor.check()?;
            let at = point.len() + self.outputs + j;
            input[at] = 1.0;
            dense::column_mut(&mut slopes, j).copy_from_slice(evaluator.call(&input));
            input[at] = 0.0;
        }
        Ok(slopes.iter().all(|x| x.is_finite()).then_some(slopes))
    }
}

/// The ratio of successive steps. It is not round, so that no period divides them all.
const SHRINK: f64 = 3.7;
/// Relative errors: at which the search stops, over which it warns, and over which it fails.
const SETTLED: f64 = 1e-9;
const DOUBTFUL: f64 = 1e-5;
const USELESS: f64 = 1e-2;

/// The derivative of one block of outputs, as the step shrinks.
#[derive(Clone, Default)]
struct Search {
    central: Vec<f64>,
    extrapolated: Vec<f64>,
    /// How far the last step moved the outputs.
    change: f64,
    best: Option<(f64, Vec<f64>)>,
    finished: bool,
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max)
}

impl Search {
    fn error(&self) -> f64 {
        self.best.as_ref().map_or(f64::INFINITY, |best| best.0)
    }

    fn step(&mut self, [low, middle, high]: [&[f64]; 3], span: f64) {
        let central = Vec::from_iter(low.iter().zip(high).map(|(low, high)| (high - low) / span));
        let change = distance(low, middle) + distance(high, middle);
        // Richardson's extrapolation removes the error in the square of the step.
        let extrapolate = |(new, old): (&f64, &f64)| new + (new - old) / (SHRINK * SHRINK - 1.0);
        let extrapolated = Vec::from_iter(central.iter().zip(&self.central).map(extrapolate));
        // A step that leaps over a whole feature changes the outputs no less than the one before.
        if change > 0.0 && change < 0.5 * self.change && !self.extrapolated.is_empty() {
            let error = distance(&extrapolated, &self.extrapolated) / (change / span);
            if error < self.error() {
                self.best = Some((error, extrapolated.clone()));
            }
            self.finished =
                self.error() < SETTLED || self.error() < DOUBTFUL && error > 10.0 * self.error();
        }
        self.finished |= change == 0.0;
        (self.central, self.extrapolated, self.change) = (central, extrapolated, change);
    }
}

/// The Jacobian of `function`, whose outputs come in `blocks` that may each have their own scale.
pub fn differences(
    mut function: impl FnMut(&[f64]) -> Result<Vec<f64>>,
    at: &Parameters,
    blocks: &[usize],
    monitor: &Monitor,
) -> Result<Matrix> {
    let middle = function(&at.values)?;
    Shape::Matrix(middle.len(), at.count()).checked()?;
    let mut columns = Vec::new();
    for (j, (name, &x)) in at.names.iter().zip(&at.values).enumerate() {
        let mut moved = |to: f64| {
            let mut point = at.values.clone();
            point[j] = to;
            match function(&point) {
                Ok(values) => Ok(Some(values)
                    .filter(|all| all.len() == middle.len() && all.iter().all(|x| x.is_finite()))),
                Err(Error::Interrupted) => Err(Error::Interrupted),
                // Such a step has left the function's domain.
                Err(_) => Ok(None),
            }
        };
        let mut sweep = |first: f64| -> Result<Vec<Search>> {
            let mut searches = vec![Search::default(); blocks.len()];
            let steps = std::iter::successors(Some(first), |step| Some(step / SHRINK));
            for step in steps.take(60).take_while(|&step| x + 0.25 * step != x) {
                monitor.check()?;
                let Some((low, high)) = moved(x - step)?.zip(moved(x + step)?) else { continue };
                let mut start = 0;
                for (search, &len) in searches.iter_mut().zip(blocks) {
                    if !search.finished {
                        search.step(
                            [&low, &middle, &high].map(|all| &all[start..start + len]),
                            (x + step) - (x - step),
                        );
                    }
                    start += len;
                }
                if searches.iter().all(|search| search.finished) {
                    break;
                }
            }
            Ok(searches)
        };
        let mut searches = sweep(if x == 0.0 { 0.1 } else { 0.03 * x.abs() })?;
        // A value near zero says nothing of the scale on which the function changes.
        if x != 0.0 && x.abs() < 0.1 && searches.iter().any(|search| search.error() > DOUBTFUL) {
            for (search, wider) in searches.iter_mut().zip(sweep(0.1)?) {
                if wider.error() < search.error() {
                    *search = wider;
                }
            }
        }
        let mut column = Vec::new();
        for (search, &len) in searches.into_iter().zip(blocks) {
            match search.best {
                None if search.finished => column.resize(column.len() + len, 0.0),
                Some((error, slopes)) if error < USELESS => {
                    if error > DOUBTFUL {
                        monitor.warn(&format!(
                            "the derivative in `{name}` is good only to about {error:.0e}, since \
                             the function is noisy"
                        ));
                    }
                    column.extend(slopes);
                }
                _ => invalid!(
                    "finite differences in `{name}` do not settle at {x}\n\
                     The function must be smooth, and defined on both sides of the point."
                ),
            }
        }
        columns.push(column);
    }
    Ok(dense::from_columns(middle.len(), columns))
}
