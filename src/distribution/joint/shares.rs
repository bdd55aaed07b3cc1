//! Laws that share out a whole: fractions of one, and counts of a total.

use std::sync::Arc;

use super::{Joint, Space, pick_between, repeated, row_sums, whole_rows};
use crate::Result;
use crate::distribution::families::{BETA, BINOMIAL, poisson_kernel};
use crate::distribution::law::{Law, Statistic};
use crate::distribution::numeric::{Fixed, quantile};
use crate::error::invalid;
use crate::graph::{Expr, Graph, Value};
use crate::math::Array;

/// For each element, the sum of those after it.
fn later_sums<'g>(graph: &'g Graph, x: Expr<'g>) -> Vec<Expr<'g>> {
    graph.running_sum(x, true).elements().into_iter().skip(1).collect()
}

/// Holds its length. Takes alpha.
#[derive(Debug)]
pub struct Dirichlet(pub usize);

impl Joint for Dirichlet {
    fn name(&self) -> &str {
        "dirichlet"
    }

    fn space(&self) -> Space {
        Space::Simplex
    }

    fn contains<'g>(&self, graph: &'g Graph, _: &[Expr<'g>], x: Expr<'g>) -> Expr<'g> {
        whole_rows(graph, x.greater_equal(0.0)) & (row_sums(graph, x) - 1.0).abs().less(1e-8)
    }

    fn ln_density<'g>(&self, graph: &'g Graph, p: &[Expr<'g>], x: Expr<'g>) -> Expr<'g> {
        let normaliser = p[0].ln_gamma().sum() - p[0].sum().ln_gamma();
        row_sums(graph, repeated(p[0] - 1.0, x).times_ln(x)) - normaliser
    }

    fn cube_len(&self) -> usize {
        self.0 - 1
    }

    /// Breaks a stick. The piece and the rest each come from their own quantile, as either may be tiny.
    fn transform<'g>(&self, graph: &'g Graph, p: &[Expr<'g>], uniform: Expr<'g>) -> Expr<'g> {
        let beta: Arc<dyn Law> = Arc::new(BETA);
        let (mut pieces, mut stick) = (Vec::new(), Expr::from(1.0));
        for (i, later) in later_sums(graph, p[0]).into_iter().enumerate() {
            let (alpha, u) = (p[0].element(i), uniform.element(i));
            pieces.push(stick * quantile(&beta, &[alpha, later], u, 1.0 - u));
            stick = stick * quantile(&beta, &[later, alpha], 1.0 - u, u);
        }
        pieces.push(stick);
        graph.vector(&pieces)
    }

    fn marginals(&self, p: &[Value]) -> Result<(Arc<dyn Law>, Vec<Value>)> {
        let others = Value::compute(&[&p[0]], |_, alpha| alpha[0].sum() - alpha[0])?;
        Ok((Arc::new(BETA), vec![p[0].clone(), others]))
    }

    fn statistic(&self, p: &[Value], which: Statistic) -> Result<Value> {
        if which == Statistic::Mode {
            let peaked = Value::compute(&[&p[0]], |_, a| {
                a[0].greater_equal(1.0).all() & a[0].sum().greater(self.0 as f64)
            })?;
            peaked.require(|| {
                "dirichlet has one mode only if no alpha is below 1 and one is above".into()
            })?;
        }
        Value::compute(&[&p[0]], |_, p| {
            let (alpha, total) = (p[0], p[0].sum());
            match which {
                Statistic::Entropy => {
                    (alpha.ln_gamma() - (alpha - 1.0) * (alpha.digamma() - total.digamma())).sum()
                        - total.ln_gamma()
                }
                _ => (alpha - 1.0) / (total - self.0 as f64),
            }
        })
    }

    fn cdf_estimate(&self, p: &[Array], x: &[f64], uniform: &[f64]) -> Option<f64> {
        Some(shared_cdf(x, 1.0, |i, stick, [least, most]| {
            let later = p[0][i + 1..].iter().sum();
            let (ln_mass, share) =
                pick_between(&BETA, &[p[0][i], later], [least / stick, most / stick], uniform[i]);
            (ln_mass, share * stick)
        }))
    }
}

/// Hands out `whole` piece by piece, each within its limit in `x` and large enough that the later
/// limits can hold the rest. `take(i, left, range)` gives the log mass of that range and a piece in it.
fn shared_cdf(x: &[f64], whole: f64, take: impl Fn(usize, f64, [f64; 2]) -> (f64, f64)) -> f64 {
    let (mut left, mut ln_mass) = (whole, 0.0);
    if x.iter().any(|&limit| limit < 0.0) {
        return f64::NEG_INFINITY;
    }
    for i in 0..x.len() - 1 {
        if left <= 0.0 || ln_mass == f64::NEG_INFINITY {
            break;
        }
        let (ln_share, piece) = take(i, left, [left - x[i + 1..].iter().sum::<f64>(), x[i]]);
        (left, ln_mass) = (left - piece, ln_mass + ln_share);
    }
    ln_mass
}

/// Holds its length. Takes the number of trials and the probabilities.
#[derive(Debug)]
pub struct Multinomial(pub usize);

impl Joint for Multinomial {
    fn name(&self) -> &str {
        "multinomial"
    }

    fn space(&self) -> Space {
        Space::Counts
    }

    fn contains<'g>(&self, graph: &'g Graph, p: &[Expr<'g>], x: Expr<'g>) -> Expr<'g> {
        whole_rows(graph, x.greater_equal(0.0) & x.floor().equal(x))
            & row_sums(graph, x).equal(p[0])
    }

    /// Independent Poisson counts, given their total.
    fn ln_density<'g>(&self, graph: &'g Graph, p: &[Expr<'g>], x: Expr<'g>) -> Expr<'g> {
        row_sums(graph, poisson_kernel(x, repeated(p[0] * p[1], x))) + p[0].stirling_excess()
    }

    fn cube_len(&self) -> usize {
        self.0 - 1
    }

    fn transform<'g>(&self, graph: &'g Graph, p: &[Expr<'g>], uniform: Expr<'g>) -> Expr<'g> {
        let binomial: Arc<dyn Law> = Arc::new(BINOMIAL);
        let (mut counts, mut left) = (Vec::new(), p[0]);
        for (i, later) in later_sums(graph, p[1]).into_iter().enumerate() {
            let (chance, u) = (p[1].element(i), uniform.element(i));
            counts.push(quantile(
                &binomial,
                &[left, chance.zero_mul(1.0 / (chance + later)).min(1.0)],
                u,
                1.0 - u,
            ));
            left = left - counts[i];
        }
        counts.push(left);
        graph.vector(&counts)
    }

    fn marginals(&self, p: &[Value]) -> Result<(Arc<dyn Law>, Vec<Value>)> {
        Ok((Arc::new(BINOMIAL), p.to_vec()))
    }

    fn statistic(&self, p: &[Value], which: Statistic) -> Result<Value> {
        let (trials, chances) = (p[0].number()?, p[1].known()?);
        if which == Statistic::Entropy {
            // The mean of −ln_density, whose terms each need only one marginal.
            let mut entropy = -Expr::from(trials).stirling_excess().value();
            for &chance in chances.iter() {
                let term = |k: f64| poisson_kernel(k.into(), (trials * chance).into()).value();
                entropy -= Fixed::new(&BINOMIAL, &[trials, chance]).average(term)?;
            }
            return Ok(entropy.into());
        }
        // Each further count goes where it lowers the mass least (Finucan 1964).
        let mut counts: Vec<f64> = chances.iter().map(|chance| (trials * chance).floor()).collect();
        let missing = trials - counts.iter().sum::<f64>();
        if !(0.0..=self.0 as f64).contains(&missing) {
            invalid!("the probabilities are too rounded to place the mode of {trials} trials");
        }
        for _ in 0..missing as usize {
            let gain = |i: &usize| chances[*i] / (counts[*i] + 1.0);
            let best = (0..self.0).rev().max_by(|i, j| gain(i).total_cmp(&gain(j))).unwrap_or(0);
            counts[best] += 1.0;
        }
        Ok(counts.into())
    }

    fn cdf_estimate(&self, p: &[Array], x: &[f64], uniform: &[f64]) -> Option<f64> {
        let limits: Vec<f64> = x.iter().map(|limit| limit.floor()).collect();
        (self.0 > 1).then(|| {
            shared_cdf(&limits, p[0][0], |i, left, [least, most]| {
                let chance = (p[1][i] / p[1][i..].iter().sum::<f64>()).min(1.0);
                pick_between(&BINOMIAL, &[left, chance], [least - 1.0, most], uniform[i])
            })
        })
    }
}
