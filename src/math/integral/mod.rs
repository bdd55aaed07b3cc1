//! Integrals of a user's function: of several components, over any range, to many upper limits.
//!
//! Unlike [`super::quadrature`], this knows nothing of its integrand, so it looks for the scale of
//! an infinite range, for singular ends, and for what hides between a panel's nodes and its edges.

mod breaks;
mod panel;

use smallvec::smallvec;

use crate::Result;
use crate::error::domain;
use panel::{Components, Edge, Panel};

/// Arbitrary, but enough for the kinks of a table with some thousand rows.
const MOST_PANELS: usize = 50_000;
/// The same limit counting each component, which bounds the memory.
const MOST_PARTS: usize = 4_000_000;

pub trait Integrand {
    /// The number of components.
    fn width(&self) -> usize;

    fn call(&mut self, x: f64, values: &mut [f64]) -> Result<()>;

    /// Raises the `sizes` against which errors are judged, where a component matters only
    /// beside another.
    fn relax(&self, _sizes: &mut [f64]) {}
}

pub struct Quadrature<'a> {
    /// The error allowed, as a share of the integral of the absolute value.
    pub tolerance: f64,
    /// Places where the integrand may jump, bend or peak.
    pub landmarks: &'a [f64],
}

impl Quadrature<'_> {
    /// Fills one row of `out` for each of the limits `to`. They share one set of panels.
    pub fn run(
        &self,
        f: &mut impl Integrand,
        from: f64,
        to: &[f64],
        out: &mut [f64],
    ) -> Result<()> {
        if from.is_nan() || to.iter().any(|limit| limit.is_nan()) {
            domain!("a limit of the integral is NaN");
        }
        out.fill(0.0);
        for sign in [1.0, -1.0] {
            let mut rows: Vec<usize> =
                (0..to.len()).filter(|&i| sign * to[i] > sign * from).collect();
            rows.sort_unstable_by(|&i, &j| (sign * to[i]).total_cmp(&(sign * to[j])));
            // An integral far smaller than the largest is done again, on panels of its own.
            while let Some(&last) = rows.last() {
                let ends = if sign > 0.0 { [from, to[last]] } else { [to[last], from] };
                let mut panels = self.panels(f, ends)?;
                if sign < 0.0 {
                    panels.reverse();
                }
                let doubtful = self.read(f, &panels, sign, &rows, to, out);
                rows.truncate(doubtful);
            }
        }
        Ok(())
    }

    /// Reads the integrals off `panels`. Both they and `rows` are in order of distance from the
    /// lower limit. Gives the number of leading rows that may not have met the tolerance.
    fn read(
        &self,
        f: &impl Integrand,
        panels: &[Panel],
        sign: f64,
        rows: &[usize],
        to: &[f64],
        out: &mut [f64],
    ) -> usize {
        const BATCH: usize = 8;
        let width = f.width();
        let farthest = to[rows[rows.len() - 1]];
        let zeros: Components = smallvec![0.0; width];
        let (mut totals, mut errors, mut sizes) = (zeros.clone(), zeros.clone(), zeros.clone());
        let (mut done, mut doubtful, mut scales) = (0, 0, zeros);
        for panel in panels {
            let end = if sign > 0.0 { panel.to } else { panel.from };
            let count = rows[done..].partition_point(|&i| sign * to[i] < sign * end);
            let inside = &rows[done..done + count];
            for (k, part) in panel.parts.iter().enumerate() {
                errors[k] += part.error + 1e-15 * part.size;
                let series = if count > 0 { panel.antiderivative(k) } else { continue };
                let base = if sign > 0.0 { totals[k] } else { totals[k] - part.value };
                for batch in inside.chunks(BATCH) {
                    let mut places = [panel.from; BATCH];
                    places
                        .iter_mut()
                        .zip(batch)
                        .for_each(|(x, &row)| *x = x.max(to[row]).min(panel.to));
                    for (row, value) in batch.iter().zip(panel.sum_series(&series, places)) {
                        out[row * width + k] = base + value;
                    }
                }
            }
            // Sizes only grow along a panel, so one row that passes vouches for the rest.
            for (offset, row) in inside.iter().enumerate() {
                (0..width)
                    .for_each(|k| scales[k] = sizes[k] + (out[row * width + k] - totals[k]).abs());
                f.relax(&mut scales);
                if errors
                    .iter()
                    .zip(&scales)
                    .all(|(error, scale)| *error <= 10.0 * self.tolerance * scale)
                {
                    break;
                } else if to[*row] != farthest {
                    doubtful = done + offset + 1;
                }
            }
            for (k, part) in panel.parts.iter().enumerate() {
                totals[k] += sign * part.value;
                sizes[k] += part.size;
            }
            done += count;
        }
        for row in &rows[done..] {
            out[row * width..][..width].copy_from_slice(&totals);
        }
        doubtful
    }

    /// Panels in rising order that together meet the tolerance.
    fn panels(&self, f: &mut impl Integrand, [from, to]: [f64; 2]) -> Result<Vec<Panel>> {
        let inside = self.landmarks.iter().copied().chain([0.0]).filter(|&x| from < x && x < to);
        let mut breaks: Vec<f64> = inside.chain([from, to]).filter(|x| x.is_finite()).collect();
        breaks.sort_by(f64::total_cmp);
        breaks.dedup();
        // More breaks than this are the knots of a table.
        let crests = if breaks.len() <= 64 { breaks::crests(f, &breaks)? } else { Vec::new() };
        for (limit, start) in [(from, breaks[0]), (to, breaks[breaks.len() - 1])] {
            if limit.is_infinite() {
                breaks.extend(breaks::tail(f, start, limit.signum(), self.tolerance)?);
            }
        }
        breaks.extend(crests);
        let mut panels = cut(f, &mut breaks)?;
        if panels.iter().flat_map(|panel| &panel.parts).all(|part| part.size + part.error == 0.0) {
            breaks.extend(breaks::search(f, &breaks)?);
            panels = cut(f, &mut breaks)?;
        }
        self.refine(f, &mut panels)?;
        panels.sort_by(|a, b| a.from.total_cmp(&b.from));
        Ok(panels)
    }

    /// Halves the worst panels until every component meets the tolerance.
    fn refine(&self, f: &mut impl Integrand, panels: &mut Vec<Panel>) -> Result<()> {
        let most = MOST_PANELS.min(MOST_PARTS / f.width().max(1));
        loop {
            let mut errors: Components = smallvec![0.0; f.width()];
            let mut sizes = errors.clone();
            for (k, part) in panels.iter().flat_map(|panel| panel.parts.iter().enumerate()) {
                errors[k] += part.error;
                sizes[k] += part.size;
            }
            if !sizes.iter().all(|size| size.is_finite()) {
                domain!("the integral overflows");
            }
            f.relax(&mut sizes);
            let allowed = |k: usize| (self.tolerance * sizes[k]).max(1e-305);
            if (0..f.width()).all(|k| errors[k] <= allowed(k)) {
                return Ok(());
            }
            let excess = |panel: &Panel| {
                let shares =
                    panel.parts.iter().enumerate().map(|(k, part)| part.error / allowed(k));
                shares.fold(0.0, f64::max)
            };
            let greatest = panels.iter().map(excess).fold(0.0, f64::max);
            // A round halves every panel that is nearly as bad as the worst, then takes stock.
            let (before, mut stuck) = (panels.len(), None);
            for i in 0..before {
                let (excess, panel) = (excess(&panels[i]), &panels[i]);
                if excess < (0.1 * greatest).min(1.0) {
                    continue;
                } else if !panel.is_divisible() || panels.len() >= most {
                    stuck = stuck.or(Some((panel.from.midpoint(panel.to), excess)));
                    continue;
                }
                let [low, high] = panel.halves(f)?;
                panels[i] = low;
                panels.push(high);
            }
            if let Some((near, excess)) = stuck
                && (excess > 1.0 || panels.len() == before)
            {
                domain!(
                    "the integral does not converge near {near:.6e}\n\
                     It may diverge or oscillate without end. If the integrand is noisy, raise `tolerance`."
                );
            }
        }
    }
}

/// One panel between each pair of `breaks`, which this sorts.
fn cut(f: &mut impl Integrand, breaks: &mut Vec<f64>) -> Result<Vec<Panel>> {
    breaks.sort_by(f64::total_cmp);
    breaks.dedup();
    let panel = |span: &[f64]| {
        let edges = [Edge::probe(f, span[0], span[1])?, Edge::probe(f, span[1], span[0])?];
        Panel::new(f, span[0], span[1], edges)
    };
    breaks.windows(2).map(panel).collect()
}
