//! Adds points where the prior needs them, until it has enough effective draws.
//!
//! Each round takes the band of signal whose points carry the heaviest weights, and fills it
//! uniformly. The band's volume is already known, so the new points only share it. A posterior
//! far narrower than a level of the splitting is reached by bands that shrink threefold a round.

use std::ops::Range;

use super::cells::{Cells, Gap, Weights, effective_size};
use super::splitting::{Explorer, Site, multiply};
use crate::Result;
use crate::inference::nested::Likelihood;
use crate::inference::nested::constrained::{Contour, Point, Sampler};
use crate::math::random;

/// Points in a cell. Their weights scatter by one over its root.
pub const CELL: usize = 16;
/// A gap with more mass than this may be a steep slope that no point has hit, and is searched.
const SUSPECT: f64 = 3e-4;
/// It is believed after this many rounds, in 1e-5 of the volume that first showed it.
const SEARCHES: usize = 10;
/// Enough to shrink a band to the resolution of floating-point numbers.
const MOST_ROUNDS: usize = 60;
/// No walk gets far along a band with under this share of the volume that it encloses. The first
/// number is for one or two dimensions, where ellipsoids can follow a thinner one.
const THIN: [f64; 2] = [1e-4, 3e-3];

impl Explorer<'_> {
    /// `sites` must be sorted, and without the plateaus at `atoms`. Gives their cells.
    pub fn refine(&mut self, atoms: &[f64], r: f64, target: f64) -> Result<Cells> {
        let usual = self.live.max(target as usize / 4);
        let mut window = usual;
        let (mut failures, mut searched, mut rounds) = (0, f64::INFINITY, 0);
        loop {
            let (values, volumes): (Vec<f64>, Vec<f64>) =
                self.sites.iter().map(|site| (site.value, site.volume)).unzip();
            let cells = Cells::new(&values, &volumes, CELL, self.signal)?;
            let weights = Weights::new(&cells.ln_densities(), &volumes, r).values();
            let is_covered = cells.ln_covered > super::LEAST_COVERED.ln();
            let rows = match suspect(&cells, atoms, values.len()).filter(|_| failures < SEARCHES) {
                _ if rounds == MOST_ROUNDS => return Ok(cells),
                Some(Gap { row, mass }) => {
                    failures += usize::from(mass > 0.9 * searched);
                    searched = mass;
                    row.saturating_sub(window / 2)..values.len().min(row + window / 2)
                }
                None if is_covered && effective_size(&weights) < target => {
                    heaviest(&weights, window)
                }
                None => return Ok(cells),
            };
            let first = values.partition_point(|&s| s < values[rows.start]);
            let end = values.partition_point(|&s| s <= values[rows.end - 1]);
            let [below, band, above] = [0..first, first..end, end..values.len()]
                .map(|rows| volumes[rows].iter().sum::<f64>());
            let is_thin = band < THIN[usize::from(self.space.dimension() > 2)] * below.min(above);
            self.fill(first..end, atoms, 2 * window, is_thin)?;
            if is_thin {
                // Only the parents' spread along the level sets is left, so keep more of them.
                self.drift += 0.5 / window as f64;
                window = 3 * usual;
            }
            rounds += 1;
        }
    }

    /// Adds `count` points, uniform in the band of signal that `rows` stand for.
    fn fill(
        &mut self,
        rows: Range<usize>,
        atoms: &[f64],
        count: usize,
        is_thin: bool,
    ) -> Result<()> {
        let low = self.sites[..rows.start].last().map_or(f64::MIN / 2.0, |site| site.value);
        let high = self.sites.get(rows.end).map_or(f64::MAX / 2.0, |site| site.value);
        let depth = |s: f64| if atoms.contains(&s) { -1.0 } else { (s - low).min(high - s) };
        let (space, seed) = (self.space, self.next_seed());
        let old = &self.sites[rows.clone()];
        let volume: f64 = old.iter().map(|site| site.volume).sum();

        // Kept in proportion to their volumes, the old points are uniform in the band too.
        let largest = old.iter().map(|site| site.volume).fold(0.0, f64::max);
        let kept =
            old.iter().filter(|site| random::uniform(&mut self.rng) * largest <= site.volume);
        let parent =
            |site: &Site| Point { position: site.position.clone(), value: depth(site.value) };
        let mut live: Vec<Point> = kept.map(parent).collect();
        let (parents, height) = (live.len(), space.height(depth));
        // In a thin band each instalment has a new sampler, which keeps to short walks and one outline.
        let contour =
            Contour { threshold: 0.0, log_volume: if is_thin { 0.0 } else { volume.ln() } };
        while live.len() < parents + count {
            let missing = parents + count - live.len();
            let instalment = if is_thin { missing.min(live.len() / 3 + 8) } else { missing };
            let mut sampler = Sampler::new(&height, seed + live.len() as u64, self.monitor);
            multiply(&mut sampler, contour, &mut live, &[], instalment)?;
            self.calls += sampler.calls() + instalment as u64;
        }

        let plain = space.height(|s| s);
        let mut signal_at = plain.evaluator()?;
        let mut band = old.to_vec();
        for Point { position, .. } in live.drain(parents..) {
            self.monitor.check()?;
            // A noisy signal may not repeat itself, and the order must hold all the same.
            let value = signal_at(&position)?.clamp(low.next_up(), high.next_down());
            let beside = &old[old.partition_point(|site| site.value < value).min(old.len() - 1)];
            band.push(Site { position, value, volume: beside.volume });
        }
        // The numbers of old and new points in a unit of volume add.
        band.iter_mut().for_each(|site| site.volume = 1.0 / (volume / site.volume + count as f64));
        let scale = volume / band.iter().map(|site| site.volume).sum::<f64>();
        band.iter_mut().for_each(|site| site.volume *= scale);
        band.sort_by(|a, b| a.value.total_cmp(&b.value));
        self.sites.splice(rows, band);
        Ok(())
    }
}

/// The gap with the most mass, if that is much. The way from an end to a plateau beyond it counts.
fn suspect(cells: &Cells, atoms: &[f64], len: usize) -> Option<Gap> {
    let lost = &cells.lost;
    let below =
        atoms.iter().any(|&s| s < lost.range[0]).then_some(Gap { row: 0, mass: lost.below });
    let above =
        atoms.iter().any(|&s| s > lost.range[1]).then_some(Gap { row: len, mass: lost.above });
    let gaps = cells.gaps.iter().copied().chain(below).chain(above);
    gaps.filter(|gap| gap.mass > SUSPECT).max_by(|a, b| a.mass.total_cmp(&b.mass))
}

/// The `window` rows in a row with the greatest Σw², centred on their weight.
fn heaviest(weights: &[f64], window: usize) -> Range<usize> {
    let window = window.min(weights.len());
    let mut sums = vec![0.0];
    weights.iter().for_each(|w| sums.push(sums[sums.len() - 1] + w * w));
    let load = |start: usize| sums[start + window] - sums[start];
    let best =
        (0..=weights.len() - window).max_by(|&a, &b| load(a).total_cmp(&load(b))).unwrap_or(0);
    let centre = sums.partition_point(|&sum| sum < sums[best] + 0.5 * load(best));
    let start = centre.saturating_sub(window / 2).min(weights.len() - window);
    start..start + window
}
