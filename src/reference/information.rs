//! The expected information that one observation holds about a model's parameters, as a formula.

use std::f64::consts::LN_2;
use std::sync::Arc;

use super::series::{nodes, weights};
use crate::Result;
use crate::distribution::{Distribution, Form, Kind, Law, Side};
use crate::error::invalid;
use crate::graph::natives::{Pointwise, pointwise};
use crate::graph::{Expr, Graph};
use crate::math::{Array, Shape};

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
        _ => pointwise(Quadrature { law: law.clone(), arguments: [a, b] }, p),
    }
}

/// The same for any law.
#[derive(Debug)]
struct Quadrature {
    law: Arc<dyn Law>,
    arguments: [usize; 2],
}

impl Quadrature {
    /// Values that stand for the distribution, and their masses.
    fn rule(distribution: &Distribution) -> Result<(Vec<f64>, Vec<f64>)> {
        /// In minus the log of the tail mass.
        const BREAKS: [f64; 8] = [LN_2, 0.9, 1.3, 2.0, 3.5, 7.0, 15.0, 36.0];
        const MOST_TERMS: f64 = 1e5;
        if distribution.kind() == Kind::Discrete {
            let [low, high] = [Side::Below, Side::Above]
                .map(|side| distribution.tail_quantile(&1e-16.into(), side)?.number());
            let (low, high) = (low?, high?);
            if high - low < MOST_TERMS {
                let counts = Vec::from_iter((0..=(high - low) as usize).map(|k| low + k as f64));
                let masses = distribution.ln_pdf(&counts.clone().into())?.known()?;
                return Ok((counts, masses.iter().map(|ln_mass| ln_mass.exp()).collect()));
            }
        }
        let tails =
            Vec::from_iter(BREAKS.windows(2).flat_map(|t| nodes(t[0], t[1])).map(|t| (-t).exp()));
        let widths = BREAKS.windows(2).flat_map(|t| weights(t[0], t[1]));
        let masses = Vec::from_iter(widths.zip(&tails).map(|(width, tail)| width * tail));
        let mut values = Vec::new();
        for side in [Side::Below, Side::Above] {
            values.extend_from_slice(
                &distribution.tail_quantile(&tails.clone().into(), side)?.known()?,
            );
        }
        Ok((values, masses.repeat(2)))
    }

    fn average(&self, args: &[f64]) -> Result<f64> {
        let (x, masses) = Self::rule(&Distribution::new(
            self.law.clone(),
            args.iter().map(|&p| p.into()).collect(),
        )?)?;
        // With a copy of the arguments for each value, one gradient gives every score.
        let (graph, shape) = (Graph::default(), Shape::Vector(x.len()));
        let p = Vec::from_iter(args.iter().map(|_| graph.input(shape)));
        let total = self.law.ln_density(&p, graph.constant(x.into())).sum();
        let gradient = graph.pull_back(total, 1.0.into(), &p);
        let scores = graph.finish(&self.arguments.map(|a| gradient[a]));
        let scores =
            scores.evaluate(&Vec::from_iter(args.iter().map(|&p| Array::filled(shape, p))));
        let terms = masses.iter().enumerate().map(|(i, mass)| mass * scores[0][i] * scores[1][i]);
        // A far quantile may round to an end of the support, where there is no score.
        Ok(terms.filter(|term| term.is_finite()).sum())
    }
}

impl Pointwise for Quadrature {
    fn name(&self) -> &str {
        "information"
    }

    fn value(&self, args: &[f64]) -> f64 {
        self.average(args).unwrap_or(f64::NAN)
    }

    fn partial<'g>(&self, _: usize, _: &[Expr<'g>], _: Expr<'g>) -> Option<Expr<'g>> {
        None
    }

    fn cost(&self) -> f64 {
        1e5
    }
}
