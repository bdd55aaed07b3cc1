//! A density given at points and joined by straight lines.

use std::sync::Arc;

use super::curve::{Curve, Query};
use super::law::{Kind, Law, Side, Statistic, from_smaller};
use crate::error::invalid;
use crate::graph::Expr;
use crate::{Error, Result};

#[derive(Clone, Debug)]
pub struct Tabulated(Arc<Knots>);

#[derive(Debug)]
struct Knots {
    /// Strictly increasing.
    x: Vec<f64>,
    /// Normalised.
    density: Vec<f64>,
    /// The mass on each side of each knot, summed from its own end so that both tails are accurate.
    below: Vec<f64>,
    above: Vec<f64>,
}

impl Tabulated {
    pub fn new(x: &[f64], density: &[f64]) -> Result<Self> {
        if x.len() != density.len() || x.len() < 2 {
            invalid!(
                "tabulated needs two or more points, with a density at each; there are {} and {}",
                x.len(),
                density.len()
            );
        }
        let refuse = |problem: String| Err(Error::Domain(format!("tabulated: {problem}")));
        if let Some(i) = (1..x.len()).find(|&i| !(x[i] > x[i - 1] && (x[i] - x[i - 1]).is_finite()))
        {
            return refuse(format!(
                "x must be finite and increase, but {:?} follows {:?}",
                x[i],
                x[i - 1]
            ));
        }
        if let Some(i) = density.iter().position(|y| !(y.is_finite() && *y >= 0.0)) {
            return refuse(format!(
                "the density must be finite and not negative, but [{i}] is {:?}",
                density[i]
            ));
        }
        let masses =
            || (1..x.len()).map(|i| (x[i] - x[i - 1]) * (density[i] / 2.0 + density[i - 1] / 2.0));
        let total: f64 = masses().sum();
        if !total.is_normal() {
            return refuse(format!("the density must have some finite mass, but it has {total:?}"));
        }
        let add = |sum: &mut f64, mass: f64| {
            *sum += mass / total;
            Some(*sum)
        };
        let below = [0.0].into_iter().chain(masses().scan(0.0, add)).collect();
        let mut above: Vec<f64> = [0.0].into_iter().chain(masses().rev().scan(0.0, add)).collect();
        above.reverse();
        let density = density.iter().map(|y| y / total).collect();
        Ok(Self(Arc::new(Knots { x: x.to_vec(), density, below, above })))
    }
}

impl Knots {
    /// The knot at the left of the segment that holds `x`.
    fn segment(&self, x: f64) -> usize {
        self.x.partition_point(|&knot| knot <= x).clamp(1, self.x.len() - 1) - 1
    }

    fn width(&self, i: usize) -> f64 {
        self.x[i + 1] - self.x[i]
    }

    fn density_at(&self, x: f64) -> f64 {
        let i = self.segment(x);
        (self.x[i + 1] - x) / self.width(i) * self.density[i]
            + (x - self.x[i]) / self.width(i) * self.density[i + 1]
    }

    fn quantile(&self, side: Side, mass: f64) -> f64 {
        let next = side.pick(
            self.below.partition_point(|&m| m < mass),
            self.above.partition_point(|&m| m > mass),
        );
        let i = next.clamp(1, self.x.len() - 1) - 1;
        let (near, far) = side.pick((i, i + 1), (i + 1, i));
        let rest = mass - side.pick(&self.below, &self.above)[near];
        // The root of a quadratic in the share of the segment, in the form that does not cancel.
        let (a, b) = (self.density[near] * self.width(i), self.density[far] * self.width(i));
        let share = if rest > 0.0 {
            2.0 * rest / (a + (a * a + 2.0 * (b - a) * rest).max(0.0).sqrt())
        } else {
            0.0
        };
        self.x[near] + share * (self.x[far] - self.x[near])
    }

    /// The mean of a polynomial of degree two at most, for which Simpson's rule is exact.
    fn average(&self, f: impl Fn(f64) -> f64) -> f64 {
        let segment = |i: usize| {
            let (a, b, middle) =
                (self.density[i], self.density[i + 1], self.x[i] + self.width(i) / 2.0);
            self.width(i) / 6.0
                * (a * f(self.x[i]) + 2.0 * (a + b) * f(middle) + b * f(self.x[i + 1]))
        };
        (0..self.x.len() - 1).map(segment).sum()
    }

    fn entropy(&self) -> f64 {
        let segment = |i: usize| {
            let (low, high) = (
                self.density[i].min(self.density[i + 1]),
                self.density[i].max(self.density[i + 1]),
            );
            let ratio = low / high;
            // −r² ln r / (1 − r²), which runs from 0 to 1/2.
            let shape = match ratio {
                0.0 => 0.0,
                1.0 => 0.5,
                _ => -ratio * ratio * ratio.ln() / ((1.0 - ratio) * (1.0 + ratio)),
            };
            if high > 0.0 {
                self.width(i) * (low + high) / 2.0 * (0.5 - shape - high.ln())
            } else {
                0.0
            }
        };
        (0..self.x.len() - 1).map(segment).sum()
    }
}

impl Curve for Tabulated {
    const NAME: &str = "tabulated";

    fn ln_density_at(&self, x: f64) -> f64 {
        self.0.density_at(x).ln()
    }

    fn slope_at(&self, x: f64) -> f64 {
        let (knots, i) = (&self.0, self.0.segment(x));
        (knots.density[i + 1] - knots.density[i]) / knots.width(i) / knots.density_at(x)
    }

    fn ln_tail_at(&self, x: f64, side: Side) -> f64 {
        let (knots, i) = (&self.0, self.0.segment(x));
        let (end, beyond) = side.pick((i, knots.below[i]), (i + 1, knots.above[i + 1]));
        (beyond + (x - knots.x[end]).abs() * (knots.density[end] + knots.density_at(x)) / 2.0).ln()
    }

    fn quantile_of(&self, mass: f64, side: Side) -> f64 {
        self.0.quantile(side, mass)
    }

    fn scale_at(&self, x: f64) -> f64 {
        self.0.width(self.0.segment(x)).min(self.slope_at(x).abs().recip())
    }
}

impl Law for Tabulated {
    fn name(&self) -> &str {
        Self::NAME
    }

    fn kind(&self) -> Kind {
        Kind::Continuous
    }

    fn written(&self, _: &[String]) -> String {
        let x = &self.0.x;
        format!("tabulated({} points from {:?} to {:?})", x.len(), x[0], x[x.len() - 1])
    }

    /// Without the zeros at either end, which a sampler would only waste time in.
    fn support<'g>(&self, _: &[Expr<'g>]) -> [Expr<'g>; 2] {
        let Knots { x, below, above, .. } = &*self.0;
        [
            x[below.partition_point(|&m| m == 0.0) - 1].into(),
            x[above.partition_point(|&m| m > 0.0)].into(),
        ]
    }

    fn ln_density<'g>(&self, _: &[Expr<'g>], x: Expr<'g>) -> Expr<'g> {
        self.formula(Query::LnDensity, &[x])
    }

    fn ln_tail<'g>(&self, _: &[Expr<'g>], x: Expr<'g>, side: Side) -> Expr<'g> {
        from_smaller(side, |side| self.formula(Query::LnTail(side), &[x]))
    }

    fn closed_quantile<'g>(
        &self,
        _: &[Expr<'g>],
        below: Expr<'g>,
        above: Expr<'g>,
    ) -> Option<Expr<'g>> {
        Some(self.formula(Query::Quantile, &[below, above]))
    }

    fn closed_statistic<'g>(&self, _: &[Expr<'g>], which: Statistic) -> Option<Expr<'g>> {
        let knots = &self.0;
        let (centre, unit) =
            (knots.quantile(Side::Below, 0.5), knots.x[knots.x.len() - 1] - knots.x[0]);
        let shift = knots.average(|x| (x - centre) / unit);
        let highest = (0..knots.x.len())
            .rev()
            .max_by(|&i, &j| knots.density[i].total_cmp(&knots.density[j]))?;
        Some(Expr::from(match which {
            Statistic::Mean => centre + unit * shift,
            Statistic::Sd => unit * knots.average(|x| ((x - centre) / unit - shift).powi(2)).sqrt(),
            Statistic::Mode => knots.x[highest],
            Statistic::Entropy => knots.entropy(),
        }))
    }
}
