//! Maps from the real line onto each kind of support, with their Jacobians.

use std::f64::consts::{LN_2, PI, TAU};

use super::statement::ParameterOptions;
use crate::Result;
use crate::distribution::{Distribution, Form, Kind, Space};
use crate::graph::{Expr, Graph, Value};
use crate::math::elementwise::Unary;
use crate::math::{Array, Shape, linalg};

/// The width in ln r of the ring that carries a periodic parameter. A wider one has a funnel at
/// its centre, and a thinner one forces short steps.
const RING_WIDTH: f64 = 0.2;

#[derive(Clone, Copy, PartialEq)]
enum Support {
    None,
    /// Each element between its bounds, which may be infinite.
    Interval,
    /// The floor of a continuous number, whose density is level across each unit.
    Whole,
    /// The angle of a point on a ring in the plane, so that the seam is no barrier.
    Periodic,
    Ordered,
    /// Holds the length of each.
    Simplex(usize),
    /// Holds the side.
    Correlation(usize),
}

#[derive(Clone, Copy)]
pub(super) struct Constraint {
    support: Support,
    /// Whether the bounds are the same at every point.
    fixed: bool,
}

impl Constraint {
    pub fn of(prior: &Distribution, options: &ParameterOptions) -> Self {
        let support = match (prior.form(), prior.kind()) {
            _ if options.ordered => Support::Ordered,
            (Form::Joint(joint, event), _) => match (joint.space(), *event) {
                (Space::Simplex, _) => Support::Simplex(event.size()),
                (Space::Correlation, Shape::Matrix(side, _)) => Support::Correlation(side),
                _ => Support::None,
            },
            (_, Kind::Discrete) => Support::Whole,
            (_, kind) if options.periodic || kind == Kind::Circular => Support::Periodic,
            _ => Support::Interval,
        };
        Self { support, fixed: !options.moving_bounds }
    }

    pub fn free_len(self, shape: Shape) -> usize {
        match self.support {
            Support::Periodic => 2 * shape.size(),
            Support::Simplex(len) => shape.size() / len * (len - 1),
            Support::Correlation(side) => side * (side - 1) / 2,
            _ => shape.size(),
        }
    }

    /// The parameter that the `free` numbers stand for, and the log Jacobian.
    pub fn constrain(self, prior: &Distribution, free: &Value) -> Result<(Value, Value)> {
        let ([low, high], shape) = (prior.support()?, prior.shape());
        let both = Value::compute_all(&[free, &low, &high], |graph, args| {
            let (u, low, high) = (args[0], args[1], args[2]);
            let total = |x| graph.fill(x, shape).sum();
            let [x, ln_jacobian] = match self.support {
                Support::None => [u, 0.0.into()],
                Support::Interval => between(graph, u, low, high, self.fixed),
                Support::Whole => {
                    let [x, ln_jacobian] = between(graph, u, low, high + 1.0, self.fixed);
                    [x.floor().min(high), ln_jacobian]
                }
                Support::Periodic => {
                    let [a, b] = [0, shape.size()].map(|start| u.slice(start, shape));
                    let ln_radius = 0.5 * (a.square() + b.square()).ln();
                    let ring = -0.5 * (ln_radius / RING_WIDTH).square() - 2.0 * ln_radius;
                    let x = low + (high - low) * (b.atan2(a) / TAU + 0.5);
                    [x, total(ring + ((high - low) / (TAU * RING_WIDTH * TAU.sqrt())).ln())]
                }
                Support::Ordered => {
                    let (mut values, mut ln_jacobian) = (Vec::new(), Expr::from(0.0));
                    for (i, ceiling) in ceilings(high, shape.size()).into_iter().enumerate() {
                        let [x, part] = between(
                            graph,
                            u.element(i),
                            floor(low.element(i), values.last()),
                            ceiling,
                            self.fixed && i == 0,
                        );
                        values.push(x);
                        ln_jacobian = ln_jacobian + part;
                    }
                    [graph.concat(&values, shape), ln_jacobian]
                }
                Support::Simplex(len) => {
                    let row = |row: usize| {
                        ln_simplex(graph, u.slice(row * (len - 1), Shape::Vector(len - 1)))
                    };
                    let logs =
                        graph.concat(&Vec::from_iter((0..shape.size() / len).map(row)), shape);
                    [logs.exp(), logs.sum()]
                }
                Support::Correlation(side) => {
                    let mut ln_jacobian = Expr::from(0.0);
                    let matrix = graph.correlation_matrix(side, |i, j| {
                        let u = u.element(i * (i - 1) / 2 + j);
                        let ln_sech = LN_2 + u - (2.0 * u).softplus();
                        ln_jacobian = ln_jacobian + (side - j) as f64 * ln_sech;
                        [u.unary(Unary::Tanh), ln_sech.exp()]
                    });
                    [matrix, ln_jacobian]
                }
            };
            vec![x, ln_jacobian]
        })?;
        Ok((both[0].clone(), both[1].clone()))
    }

    /// The free numbers of a known value. They are not finite unless it is strictly inside the support.
    pub fn release(self, prior: &Distribution, value: &Value) -> Result<Array> {
        let [low, high] = prior.support()?.map(|end| end.known());
        let (x, low, high) = (value.known()?, low?, high?);
        let ends = |i: usize| (low.view().at(i), high.view().at(i));
        let each = 0..x.len();
        Ok(match self.support {
            Support::None => x,
            Support::Interval => each.map(|i| outside(x[i], ends(i), self.fixed)).collect(),
            Support::Whole => each
                .map(|i| outside(x[i].floor() + 0.5, (ends(i).0, ends(i).1 + 1.0), self.fixed))
                .collect(),
            Support::Periodic => {
                let angles = each.map(|i| TAU * (x[i] - ends(i).0) / (ends(i).1 - ends(i).0) - PI);
                angles.clone().map(f64::cos).chain(angles.map(f64::sin)).collect()
            }
            Support::Ordered => {
                let ceiling =
                    |i: usize| (i..x.len()).map(|j| ends(j).1).fold(f64::INFINITY, f64::min);
                let floor = |i: usize| if i == 0 { ends(0).0 } else { ends(i).0.max(x[i - 1]) };
                each.map(|i| outside(x[i], (floor(i), ceiling(i)), self.fixed && i == 0)).collect()
            }
            Support::Simplex(len) => {
                let odds = |row: &[f64], k: usize| {
                    (row[k] / row[k + 1..].iter().sum::<f64>() * (len - 1 - k) as f64).ln()
                };
                x.chunks(len).flat_map(|row| (0..len - 1).map(move |k| odds(row, k))).collect()
            }
            Support::Correlation(side) => {
                let lower = linalg::cholesky(x.view())
                    .unwrap_or_else(|_| Array::filled(x.shape(), f64::NAN));
                let partial = |row: &[f64], j: usize| {
                    (row[j] / row[j..].iter().map(|x| x * x).sum::<f64>().sqrt()).atanh()
                };
                lower
                    .chunks(side)
                    .enumerate()
                    .flat_map(|(i, row)| (0..i).map(move |j| partial(row, j)))
                    .collect()
            }
        })
    }
}

fn is(x: Expr, value: f64) -> bool {
    x.uniform_value() == Some(value)
}

fn floor<'g>(low: Expr<'g>, previous: Option<&Expr<'g>>) -> Expr<'g> {
    previous.map_or(
        low,
        |&previous| if is(low, f64::NEG_INFINITY) { previous } else { previous.max(low) },
    )
}

/// For each element, the lowest upper bound from it on.
fn ceilings(high: Expr, len: usize) -> Vec<Expr> {
    let mut ceilings = Vec::from_iter((0..len).map(|i| high.element(i)));
    for i in (1..len).rev().filter(|_| !high.shape().is_scalar()) {
        ceilings[i - 1] = ceilings[i - 1].min(ceilings[i]);
    }
    ceilings
}

/// Maps `u` between the bounds, and gives the total log Jacobian.
///
/// Floats are densest at zero, so with `fixed` bounds each form is measured from zero or from the
/// bound nearest to it.
/// A very wide prior then costs the posterior no digits.
fn between<'g>(
    graph: &'g Graph,
    u: Expr<'g>,
    low: Expr<'g>,
    high: Expr<'g>,
    fixed: bool,
) -> [Expr<'g>; 2] {
    let varies = |end: Expr| end.constant().is_some() && end.uniform_value().is_none();
    if varies(low) || varies(high) {
        let each = |i| between(graph, u.element(i), low.element(i), high.element(i), fixed);
        let (values, parts): (Vec<Expr>, Vec<Expr>) =
            (0..u.shape().size()).map(each).map(|[x, part]| (x, part)).unzip();
        return [graph.concat(&values, u.shape()), parts.into_iter().sum()];
    }
    // ln of the logistic function's slope
    let slope = |t: Expr<'g>| t - 2.0 * t.softplus();
    let [x, ln_jacobian] = match (low.uniform_value(), high.uniform_value()) {
        (Some(f64::NEG_INFINITY), Some(f64::INFINITY)) => [u, 0.0.into()],
        (Some(low), Some(f64::INFINITY)) if fixed && low < 0.0 => {
            [-low * u.exp_m1(), u + (-low).ln()]
        }
        (Some(f64::NEG_INFINITY), Some(high)) if fixed && high > 0.0 => {
            [-high * u.exp_m1(), u + high.ln()]
        }
        (_, Some(f64::INFINITY)) => [low + u.exp(), u],
        (Some(f64::NEG_INFINITY), _) => [high - u.exp(), u],
        (Some(low), Some(high)) if fixed && low < 0.0 && high > 0.0 => {
            let x = (u.exp_m1() / (u.exp() / high - 1.0 / low)).clamp(low, high);
            [x, slope(u + (-low / high).ln()) + (high - low).ln()]
        }
        (Some(low), Some(high)) if fixed && high <= 0.0 => {
            [high - (high - low) * (-u).sigmoid(), slope(u) + (high - low).ln()]
        }
        _ => [low + (high - low) * u.sigmoid(), slope(u) + (high - low).ln()],
    };
    [x, graph.fill(ln_jacobian, u.shape()).sum()]
}

/// The inverse of [`between`] for known bounds.
fn outside(x: f64, (low, high): (f64, f64), fixed: bool) -> f64 {
    match (low.is_finite(), high.is_finite()) {
        (false, false) => x,
        (true, false) if fixed && low < 0.0 => (-x / low).ln_1p(),
        (false, true) if fixed && high > 0.0 => (-x / high).ln_1p(),
        (true, false) => (x - low).ln(),
        (false, true) => (high - x).ln(),
        _ if fixed && low < 0.0 && high > 0.0 => (-x / low).ln_1p() - (-x / high).ln_1p(),
        _ => ((x - low) / (high - x)).ln(),
    }
}

/// The logs of the pieces of a broken stick, which are equal at u = 0. Their sum is the log Jacobian.
fn ln_simplex<'g>(graph: &'g Graph, u: Expr<'g>) -> Expr<'g> {
    let breaks = u.shape().size();
    let odds = u - graph.constant((0..breaks).map(|k| ((breaks - k) as f64).ln()).collect());
    let ln_rest = -odds.softplus();
    graph.vector(&[odds + ln_rest, 0.0.into()])
        + graph.vector(&[0.0.into(), graph.running_sum(ln_rest, false)])
}
