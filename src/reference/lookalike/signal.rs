//! The distribution p(s | N) that a look-alike prior must reproduce.

use crate::Result;
use crate::distribution::{Distribution, Form, Kind, Side};
use crate::error::invalid;
use crate::graph::Value;
use crate::math::rounding::significant;

/// Beyond this tail mass, the mass of a cell comes from the density, which is far cheaper there.
const REMOTE: f64 = 1e-10;

#[derive(Clone)]
pub struct Signal {
    pub distribution: Distribution,
    /// The quantiles at `REMOTE`, one half, and 1 − `REMOTE`.
    marks: [f64; 3],
}

impl Signal {
    pub fn new(distribution: Distribution) -> Result<Self> {
        let is_single =
            matches!(distribution.form(), Form::Elements(_)) && distribution.shape().is_scalar();
        let is_known = distribution.args().iter().all(Value::is_known);
        if !(is_single && is_known && distribution.kind() == Kind::Continuous) {
            invalid!(
                "the signal needs a fixed, proper density of one number, such as \
                 `search.posterior()`, not {distribution}"
            );
        }
        let mark = |mass: f64, side| distribution.tail_quantile(&mass.into(), side)?.number();
        let marks =
            [mark(REMOTE, Side::Below)?, mark(0.5, Side::Below)?, mark(REMOTE, Side::Above)?];
        Ok(Self { distribution, marks })
    }

    /// The mass on one side of `s`.
    pub fn tail(&self, s: f64, side: Side) -> Result<f64> {
        Ok(self.distribution.ln_mass(&s.into(), side)?.number()?.exp())
    }

    /// The mass between two points, in either order.
    pub fn between(&self, a: f64, b: f64) -> Result<f64> {
        let side = if a.min(b) > self.marks[1] { Side::Above } else { Side::Below };
        Ok((self.tail(a, side)? - self.tail(b, side)?).abs())
    }

    /// The log of the mass between each of the rising `edges` and the next.
    pub fn ln_masses(&self, edges: &[f64]) -> Result<Vec<f64>> {
        let [low, median, high] = self.marks;
        let end = edges.len() - 1;
        // The intervals from `first` to `last` reach into the bulk.
        let first = edges.partition_point(|&s| s <= low).saturating_sub(1);
        let last = edges.partition_point(|&s| s < high).min(end).max(first);
        let middle = edges.partition_point(|&s| s < median).clamp(first, last);
        let mut ln_masses = self.by_density(&edges[..=first])?;
        for (side, edges) in
            [(Side::Below, &edges[first..=middle]), (Side::Above, &edges[middle..=last])]
        {
            let tails = self.distribution.ln_mass(&edges.to_vec().into(), side)?.known()?;
            let tails: Vec<f64> = tails.iter().map(|ln_tail| ln_tail.exp()).collect();
            ln_masses.extend(tails.windows(2).map(|pair| (pair[1] - pair[0]).abs().ln()));
        }
        ln_masses.extend(self.by_density(&edges[last..])?);
        Ok(ln_masses)
    }

    /// The midpoint rule. No remote interval may claim more than the whole remote tail.
    fn by_density(&self, edges: &[f64]) -> Result<Vec<f64>> {
        let middles: Vec<f64> = edges.windows(2).map(|pair| pair[0].midpoint(pair[1])).collect();
        let heights = self.distribution.ln_pdf(&middles.into())?.known()?;
        let ln_mass = |(pair, height): (&[f64], &f64)| match pair[1] - pair[0] {
            0.0 => f64::NEG_INFINITY,
            width => (height + width.ln()).min(REMOTE.ln()),
        };
        Ok(edges.windows(2).zip(heights.iter()).map(ln_mass).collect())
    }

    /// Where it lies, for messages.
    pub fn bulk(&self) -> Result<String> {
        let ends = self.distribution.quantile(&vec![0.005, 0.995].into())?.known()?;
        let write = crate::math::text::readable(&ends);
        Ok(format!("99% of the posterior lies from {} to {}", write(ends[0]), write(ends[1])))
    }
}

/// A share of the posterior, for messages.
pub fn percent(share: f64) -> String {
    match share {
        0.0 => "0%".into(),
        ..1e-5 => "under 0.001%".into(),
        _ => format!("{}%", significant(100.0 * share, 3)),
    }
}
