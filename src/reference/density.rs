//! A smooth density on s ≥ 0 that is costly to evaluate and known only up to a factor.
//!
//! Its logarithm is fitted in panels over all but about 1e-16 of the mass. Beyond them the
//! function itself is used, so that far tails keep their relative accuracy.

use std::array::from_fn;
use std::fmt;
use std::sync::{Arc, OnceLock};

use super::polynomial::{Nodes, ORDER, Polynomial, nodes, weights};
use super::roots;
use crate::Result;
use crate::distribution::Side;
use crate::error::invalid;
use crate::math::quadrature::integrate;
use crate::monitor::Monitor;

/// The panels end where the log density is this far below its peak.
const DEPTH: f64 = 36.0;
/// The most that the log density may change in a panel, for the Gauss rule to be exact.
const STEEPEST: f64 = 20.0;
/// Far more than any smooth density needs.
const MOST_PANELS: usize = 2000;

pub type LnDensity = Arc<dyn Fn(f64) -> f64 + Send + Sync>;

/// What is known of a density before it is evaluated.
pub struct Outline {
    /// Roughly where it peaks, and how wide it is there.
    pub centre: f64,
    pub width: f64,
    /// How far below zero its nearest singularity lies.
    pub pole: f64,
    /// The error allowed in its logarithm.
    pub tolerance: f64,
}

pub struct Density {
    exact: LnDensity,
    ln_norm: f64,
    panels: Vec<Panel>,
    /// The mass under and over all the panels.
    outside: [OnceLock<f64>; 2],
}

struct Panel {
    /// Of the normalised log density.
    series: Polynomial,
    /// The share of each node in the whole mass.
    masses: Nodes,
    /// The mass of the panels on either side, summed from its own end.
    below: f64,
    above: f64,
}

impl fmt::Debug for Density {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Density({} panels)", self.panels.len())
    }
}

impl Density {
    pub fn new(exact: LnDensity, outline: &Outline, monitor: &Monitor) -> Result<Self> {
        let at = |s: f64| {
            monitor.check()?;
            match exact(s) {
                value if value.is_finite() => Ok(value),
                value => invalid!("the posterior has log density {value} at {s}"),
            }
        };
        let (edges, peak) = edges(&at, outline)?;
        let mut waiting: Vec<[f64; 2]> = edges.windows(2).rev().map(|e| [e[0], e[1]]).collect();
        let mut panels = Vec::new();
        let tolerance = outline.tolerance + 100.0 * f64::EPSILON * peak.abs();
        while let Some([from, to]) = waiting.pop() {
            if panels.len() + waiting.len() > MOST_PANELS {
                invalid!("the posterior is too rough near {from} to be integrated");
            }
            let (near, far) = (from + outline.pole, to + outline.pole);
            let mut middle = near.sqrt() * far.sqrt() - outline.pole;
            if far < 4.0 * near {
                let mut values = nodes(from, to);
                for value in &mut values {
                    *value = at(*value)? - peak;
                }
                let series = Polynomial::fit(from, to, values);
                let [_, slope, bend, ..] = series.coefficients.map(f64::abs);
                if series.remainder() < tolerance && slope + 4.0 * bend < STEEPEST {
                    let weights = weights(from, to);
                    let masses = from_fn(|i| weights[i] * values[i].exp());
                    panels.push(Panel { series, masses, below: 0.0, above: 0.0 });
                    continue;
                }
                middle = from.midpoint(to);
            }
            waiting.extend([[middle, to], [from, middle]]);
        }
        let total: f64 = panels.iter().map(Panel::mass).sum();
        let (mut below, mut above) = (0.0, 0.0);
        for panel in &mut panels {
            panel.series.coefficients[0] -= total.ln();
            panel.masses = panel.masses.map(|mass| mass / total);
            panel.below = below;
            below += panel.mass();
        }
        for panel in panels.iter_mut().rev() {
            panel.above = above;
            above += panel.mass();
        }
        Ok(Self { exact, ln_norm: peak + total.ln(), panels, outside: Default::default() })
    }

    /// The log of the integral of the function that was given.
    pub fn ln_norm(&self) -> f64 {
        self.ln_norm
    }

    /// The ends of each panel, and the mass at each of its nodes.
    pub fn rules(&self) -> impl Iterator<Item = ([f64; 2], &Nodes)> {
        self.panels.iter().map(|panel| ([panel.series.from, panel.series.to], &panel.masses))
    }

    fn points(&self) -> impl Iterator<Item = (f64, f64)> {
        self.rules().flat_map(|([from, to], &masses)| nodes(from, to).into_iter().zip(masses))
    }

    pub fn average(&self, f: impl Fn(f64) -> f64) -> f64 {
        self.points().map(|(s, mass)| mass * f(s)).sum()
    }

    fn end(&self, side: Side) -> f64 {
        side.pick(self.panels[0].series.from, self.panels[self.panels.len() - 1].series.to)
    }

    /// The first panel also serves just under zero, where differences may reach.
    fn panel(&self, s: f64) -> Option<&Panel> {
        let panel = self.panels.get(self.panels.partition_point(|panel| panel.series.to < s));
        panel.filter(|panel| s >= panel.series.from || panel.series.from == 0.0)
    }

    /// The distance over which the density changes near `s`.
    pub fn scale(&self, s: f64) -> f64 {
        self.panel(s).map_or(s, |panel| 0.25 * (panel.series.to - panel.series.from))
    }

    pub fn ln_pdf(&self, s: f64) -> f64 {
        self.panel(s).map_or_else(|| (self.exact)(s) - self.ln_norm, |panel| panel.series.value(s))
    }

    /// The derivative of [`Self::ln_pdf`].
    pub fn slope(&self, s: f64) -> f64 {
        if let Some(panel) = self.panel(s) {
            return panel.series.slope(s);
        }
        let step = 1e-5 * s.max(1e-5 * self.end(Side::Below));
        let (low, high) = ((s - step).max(0.0), s + step);
        ((self.exact)(high) - (self.exact)(low)) / (high - low)
    }

    /// The log of the mass on one side of `s`.
    pub fn ln_tail(&self, s: f64, side: Side) -> f64 {
        let Some(panel) = self.panel(s) else {
            let outward = if s < self.end(Side::Below) { Side::Below } else { Side::Above };
            let far = self.ln_far_tail(s, outward);
            return if side == outward { far } else { -far.exp() };
        };
        match self.tail(panel, s, side) {
            mass if mass > 0.99 => (-self.tail(panel, s, side.other())).ln_1p(),
            mass => mass.ln(),
        }
    }

    fn tail(&self, panel: &Panel, s: f64, side: Side) -> f64 {
        let (from, to) = side.pick((panel.series.from, s), (s, panel.series.to));
        let (values, weights) = (panel.series.values(nodes(from, to)), weights(from, to));
        let part: f64 = (0..ORDER).map(|i| weights[i] * values[i].exp()).sum();
        let mass = part + side.pick(panel.below, panel.above);
        // What lies outside the panels is costly to find, and matters only to a small tail.
        if mass < 1e-3 { mass + self.outside(side) } else { mass }
    }

    fn outside(&self, side: Side) -> f64 {
        *self.outside[side.pick(0, 1)].get_or_init(|| self.ln_far_tail(self.end(side), side).exp())
    }

    /// The tail that leads away from the panels.
    fn ln_far_tail(&self, s: f64, side: Side) -> f64 {
        if s <= 0.0 || s == f64::INFINITY {
            return f64::NEG_INFINITY;
        }
        let (height, decay) = ((self.exact)(s), 1.0 / self.slope(s).abs());
        let rounding = 100.0 * f64::EPSILON * (height.abs() + s / decay);
        if rounding > 1e-3 {
            return height - self.ln_norm + decay.min(s).ln();
        }
        let steps = [0.0, 8.0, 40.0, side.pick(f64::INFINITY, 200.0)];
        let breaks = steps.map(|step| (s + side.pick(-step, step) * decay).max(0.0));
        let tail = integrate(|x| ((self.exact)(x) - height).exp(), &breaks, rounding.max(1e-8));
        height - self.ln_norm + tail.value.abs().ln()
    }

    /// The point with `mass` on the given side of it.
    pub fn quantile(&self, side: Side, mass: f64) -> f64 {
        if mass <= 0.0 || mass.is_nan() {
            return if mass == 0.0 { side.pick(0.0, f64::INFINITY) } else { f64::NAN };
        }
        let inner = if mass < 1e-3 { mass - self.outside(side) } else { mass };
        if inner <= 0.0 {
            let excess = |s: f64| {
                Ok(side.pick(1.0, -1.0) * (self.ln_tail(s, side) - mass.ln()).max(f64::MIN))
            };
            let end = self.end(side);
            let root = match side {
                Side::Below => {
                    roots::between(|y| excess(y.exp()), [-745.0, end.ln()]).map(f64::exp)
                }
                Side::Above => roots::above(excess, end, self.scale(end)),
            };
            return root.unwrap_or(f64::NAN);
        }
        let index = match side {
            Side::Below => self.panels.partition_point(|panel| panel.below < inner).max(1) - 1,
            Side::Above => self.panels.partition_point(|panel| panel.above >= inner),
        };
        let panel = &self.panels[index.min(self.panels.len() - 1)];
        let Polynomial { from, to, .. } = panel.series;
        let mut s = panel.guess(side, inner - side.pick(panel.below, panel.above));
        // Halley's method, which from so near a start takes two or three steps.
        for _ in 0..50 {
            let excess = side.pick(1.0, -1.0) * (self.tail(panel, s, side) - mass);
            let newton = excess / panel.series.value(s).exp();
            let step = newton / (1.0 - 0.5 * newton * panel.series.slope(s)).clamp(0.5, 2.0);
            s = (s - step).clamp(from, to);
            if step.abs() <= 1e-6 * s.min(to - from) {
                break;
            }
        }
        s
    }

    pub fn mode(&self) -> f64 {
        let places: Vec<f64> =
            [self.end(Side::Below)].into_iter().chain(self.points().map(|(s, _)| s)).collect();
        let heights = places.iter().map(|&s| self.ln_pdf(s)).enumerate();
        let best = heights.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(index, _)| index);
        let around = [places[best.saturating_sub(1)], places[(best + 1).min(places.len() - 1)]];
        roots::between(|s| Ok(-self.slope(s)), around).unwrap_or(f64::NAN)
    }
}

impl Panel {
    fn mass(&self) -> f64 {
        self.masses.iter().sum()
    }

    /// Roughly the point with `mass` between it and one end, each node filling its own weight.
    fn guess(&self, side: Side, mut mass: f64) -> f64 {
        let Polynomial { from, to, .. } = self.series;
        let (widths, mut distance) = (weights(from, to), 0.0);
        for i in (0..ORDER).map(|i| side.pick(i, ORDER - 1 - i)) {
            distance += widths[i] * (mass / self.masses[i]).clamp(0.0, 1.0);
            mass -= self.masses[i];
        }
        side.pick(from + distance, to - distance).clamp(from, to)
    }
}

/// Steps outwards from the centre until the density is negligible. Gives the steps, in rising
/// order, and the highest value seen.
fn edges(at: &impl Fn(f64) -> Result<f64>, outline: &Outline) -> Result<(Vec<f64>, f64)> {
    let centre = if outline.centre > outline.width { outline.centre } else { 0.0 };
    let first = at(centre)?;
    let (mut edges, mut peak) = (vec![centre], first);
    for direction in [1.0, -1.0] {
        let (mut s, mut height, mut step) = (centre, first, 3.0 * outline.width);
        while height > peak - DEPTH && (direction > 0.0 || s > 0.0) {
            let next = (s + direction * step).max(0.0);
            let value = at(next)?;
            let change = (value - height).abs();
            if change > 1.3 * STEEPEST && step > 1e-12 * s {
                step *= (STEEPEST / change).clamp(0.01, 0.7);
                continue;
            } else if edges.len() > MOST_PANELS {
                invalid!("the posterior does not fall off, even at {s}");
            }
            step *= if change < 3.0 { 2.0 } else { 1.0 };
            (s, height, peak) = (next, value, peak.max(value));
            edges.push(s);
        }
    }
    edges.sort_by(f64::total_cmp);
    edges.dedup();
    Ok((edges, peak))
}
