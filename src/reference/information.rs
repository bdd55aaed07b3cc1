//! The expected information that one observation holds about a model's parameters, as a formula.

use std::sync::Arc;

use crate::Result;
use crate::distribution::{Distribution, Form, Law};
use crate::error::invalid;
use crate::fisher::Scorer;
use crate::graph::natives::{Pointwise, pointwise};
use crate::graph::{Expr, Graph};
use crate::math::Shape;

/// An argument of a distribution, with its derivative in each parameter. A constant has none.
#[derive(Clone, Copy)]
pub struct Slopes<'g, 'a> {
    pub value: Expr<'g>,
    pub by_parameter: &'a [Expr<'g>],
}

/// Entry (j, k) of the information of data of this `shape`.
pub fn information<'g>(
    graph: &'g Graph,
    distribution: &Distribution,
    shape: Shape,
    args: &[Slopes<'g, '_>],
) -> Result<impl Fn(usize, usize) -> Expr<'g> + use<'g>> {
    // Each term is a weight and two lists of slopes, whose product is summed over `shape`.
    let mut terms: Vec<(Expr, Vec<Expr>, Vec<Expr>)> = Vec::new();
    let moving = || (0..args.len()).filter(|&a| !args[a].by_parameter.is_empty());
    let values = Vec::from_iter(args.iter().map(|arg| arg.value));
    match distribution.form() {
        Form::Elements(law) => {
            for (a, b) in moving().flat_map(|a| moving().map(move |b| (a, b))) {
                let weight = graph.fill(of_arguments(law, &values, a.min(b), a.max(b)), shape);
                terms.push((weight, args[a].by_parameter.into(), args[b].by_parameter.into()));
            }
        }
        Form::Joint(joint, event) => {
            let events = Expr::from((shape.size() / event.size()) as f64);
            for a in moving() {
                let each = |f: &dyn Fn(Expr<'g>) -> Expr<'g>| {
                    Vec::from_iter(args[a].by_parameter.iter().map(|&x| f(x)))
                };
                let whitened = |slope| graph.solve_lower(values[1], slope, false);
                let (weight, slopes) = match (joint.name(), a) {
                    ("mvnormal", 0) => (events, each(&whitened)),
                    // ½ tr(C⁻¹ ∂C C⁻¹ ∂C), from the Cholesky factor of C.
                    ("mvnormal", _) => {
                        (0.5 * events, each(&|x| whitened(x) + whitened(x).transpose()))
                    }
                    ("multinomial", 1) => (events * values[0] / values[1], each(&|x| x)),
                    (name, _) => {
                        invalid!("the information of this {name} observation is not known")
                    }
                };
                terms.push((weight, slopes.clone(), slopes));
            }
        }
    }
    Ok(move |j: usize, k: usize| {
        terms.iter().map(|(weight, left, right)| (left[j] * right[k]).zero_mul(*weight).sum()).sum()
    })
}

/// E[∂ₐ ln p ∂ᵦ ln p] for arguments a ≤ b of a law.
fn of_arguments<'g>(law: &Arc<dyn Law>, p: &[Expr<'g>], a: usize, b: usize) -> Expr<'g> {
    match (law.name(), a, b) {
        ("normal" | "lognormal", 0, 1) => 0.0.into(),
        ("normal" | "lognormal", ..) => (1 + a) as f64 / p[1].square(),
        ("poisson", ..) => 1.0 / p[0],
        ("exponential", ..) => 1.0 / p[0].square(),
        ("bernoulli", ..) => 1.0 / (p[0] * (1.0 - p[0])),
        ("binomial", 1, 1) => p[0] / (p[1] * (1.0 - p[1])),
        _ if a == b => pointwise(Quadrature(Scorer::new(law, p.len(), &[a])), p),
        _ => pointwise(Quadrature(Scorer::new(law, p.len(), &[a, b])), p),
    }
}

/// The same for any law, from the scores of one argument or two.
#[derive(Debug)]
struct Quadrature(Scorer);

impl Pointwise for Quadrature {
    fn name(&self) -> &str {
        "information"
    }

    fn value(&self, args: &[f64]) -> f64 {
        self.0.information(args).map_or(f64::NAN, |all| all[(0, all.ncols() - 1)])
    }

    fn partial<'g>(&self, _: usize, _: &[Expr<'g>], _: Expr<'g>) -> Option<Expr<'g>> {
        None
    }

    fn cost(&self) -> f64 {
        1e5
    }
}
