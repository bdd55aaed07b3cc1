//! Covers the range of the signal with points of known volume, by two-sided splitting.
//!
//! Uniform points are split at their median signal. Each half then moves outwards as in nested
//! sampling: its inner quarter retires, and is replaced by points beyond the new threshold.

use super::signal::Signal;
use super::space::Space;
use crate::Result;
use crate::error::invalid;
use crate::inference::nested::constrained::{Contour, Point, Sampler};
use crate::math::random::{self, Stream};
use crate::monitor::Monitor;

const FEWEST: usize = 100;
/// A side thins out twice, and then ends, when these shares of the posterior are still within reach.
const SMALL: f64 = 2e-2;
const MINOR: f64 = 1e-3;
const NEGLIGIBLE: f64 = 1e-4;
/// How far the signal may yet go, in spreads of the live points. It is some 250 e-folds of volume
/// if the signal gains the same in each.
const REACH: f64 = 30.0;
/// The levels, about four e-folds of volume, over which gains are compared.
const MEMORY: usize = 14;
/// Beyond this many spreads there is no volume to speak of.
const LIKELY_REACH: f64 = 5.0;
/// Each side is followed for these e-folds of volume, at least and at most.
const SHALLOWEST: f64 = 8.0;
const DEEPEST: f64 = 600.0;
/// The most coordinates that are kept, which take a gigabyte or two.
const MOST_NUMBERS: usize = 150_000_000;

/// A point of the cube with its signal, and the share of the cube that it stands for.
#[derive(Clone)]
pub struct Site {
    pub position: Vec<f64>,
    pub value: f64,
    pub volume: f64,
}

/// A survey in progress.
pub struct Explorer<'a> {
    pub space: &'a Space,
    pub signal: &'a Signal,
    pub monitor: &'a Monitor,
    pub live: usize,
    pub rng: Stream,
    pub sites: Vec<Site>,
    pub calls: u64,
    pub doubts: Vec<String>,
    /// The signals beyond which there is no volume to speak of.
    pub reach: [f64; 2],
    /// One over the effective number of ancestors of points that could not leave their parents.
    pub drift: f64,
}

impl Explorer<'_> {
    pub fn next_seed(&mut self) -> u64 {
        (random::uniform(&mut self.rng) * 2f64.powi(53)) as u64
    }

    /// Fills `sites`, in no order.
    pub fn split(&mut self) -> Result<()> {
        let (space, monitor) = (self.space, self.monitor);
        let height = space.height(|s| s);
        let mut sampler = Sampler::new(&height, self.next_seed(), monitor);
        let (mut points, mut total) = (Vec::new(), 2 * self.live);
        sampler.scatter(total, &mut points, &mut 0)?;
        let median =
            points.select_nth_unstable_by(self.live, |a, b| a.value.total_cmp(&b.value)).1.value;
        let (level, mut others): (Vec<_>, Vec<_>) =
            points.into_iter().partition(|p| p.value == median);
        // If a plateau fills most of the box, look harder for the rest.
        let patience = self.live * if sampler.is_cheap() { 2000 } else { 50 };
        while others.len() < self.live / 2 && total < patience {
            let mut more = Vec::new();
            sampler.scatter(2 * self.live, &mut more, &mut 0)?;
            others.extend(more.into_iter().filter(|point| point.value != median));
            total += 2 * self.live;
        }
        self.calls += sampler.calls();
        self.retire(level.len(), 1.0 - others.len() as f64 / total as f64, 1.0, level);
        let values = others.iter().map(|point| point.value);
        let mut range = [values.clone().fold(median, f64::min), values.fold(median, f64::max)];
        let (lower, upper): (Vec<_>, Vec<_>) = others.into_iter().partition(|p| p.value < median);
        for (sign, mut live) in [(-1.0, lower), (1.0, upper)] {
            live.iter_mut().for_each(|point| point.value *= sign);
            let log_volume = (live.len() as f64 / total as f64).ln();
            let contour = Contour { threshold: sign * median, log_volume };
            self.reach[usize::from(sign > 0.0)] =
                sign * self.advance(sign, live, contour, &mut range)?;
        }
        Ok(())
    }

    /// Keeps `points`, which are some of the `among` that share `volume`.
    fn retire(&mut self, among: usize, volume: f64, sign: f64, points: Vec<Point>) {
        self.sites.extend(points.into_iter().map(|Point { position, value }| Site {
            position,
            value: sign * value + 0.0,
            volume: volume / among as f64,
        }));
    }

    /// Follows `sign` × f upwards, and gives the most that it may reach. `range` is that of f so far.
    fn advance(
        &mut self,
        sign: f64,
        mut live: Vec<Point>,
        mut contour: Contour,
        range: &mut [f64; 2],
    ) -> Result<f64> {
        if live.is_empty() {
            return Ok(contour.threshold);
        }
        let (space, monitor) = (self.space, self.monitor);
        let height = space.height(|s| sign * s);
        let mut sampler = Sampler::new(&height, self.next_seed(), monitor);
        let (mut wanted, mut dead, mut gains) = (self.live, Vec::new(), Vec::new());
        let reach = loop {
            let count = wanted.saturating_sub(live.len());
            multiply(&mut sampler, contour, &mut live, &dead, count)?;
            live.sort_by(|a, b| a.value.total_cmp(&b.value));
            let top = live[live.len() - 1].value;
            // Ties retire together, but a plateau at the top is spared until it is all that is left.
            let quartile = live[live.len() / 4].value;
            let retiring =
                live.partition_point(|point| point.value <= quartile && point.value < top);
            if retiring == 0 {
                break top;
            } else if live.len() - retiring < wanted / 8 && live.len() < 16 * self.live {
                // So few points would get past a plateau that they could not measure what is beyond.
                let count = live.len();
                multiply(&mut sampler, contour, &mut live, &dead, count)?;
                continue;
            }
            *range = [range[0].min(sign * top), range[1].max(sign * top)];
            let spread = top - contour.threshold;
            let reach = top + LIKELY_REACH * spread;
            gains.push(live[retiring - 1].value - contour.threshold);
            // A signal that gains more and more may go any distance.
            let is_soaring =
                gains[gains.len() - 1] > 1.1 * gains[gains.len().saturating_sub(MEMORY)];
            let furthest = if is_soaring { f64::INFINITY } else { top + REACH * spread };
            let ahead = self.signal.between(sign * contour.threshold, sign * furthest)?
                / self.signal.between(range[0], range[1])?.max(super::LEAST_COVERED);
            if ahead < NEGLIGIBLE && contour.log_volume < -SHALLOWEST {
                break reach;
            } else if contour.log_volume < -DEEPEST {
                let (name, top) = (&space.name, sign * top);
                self.doubts.push(format!(
                    "`{name}` was still changing, at {top}, in 1e-260 of the box. The mass \
                     beyond that is counted as lost. Narrow the box."
                ));
                break reach;
            } else if self.sites.len() * (space.dimension() + 8) > MOST_NUMBERS {
                invalid!(
                    "{} points are kept, and 1e{:.0} of the box still holds much of the \
                     posterior\n\
                     Lower `live` from {}, or narrow the box.",
                    self.sites.len(),
                    contour.log_volume / std::f64::consts::LN_10,
                    self.live
                );
            }
            // The population falls more slowly than the volume, so that points never grow heavier.
            let share = if ahead < MINOR {
                16
            } else if ahead < SMALL {
                2
            } else {
                1
            };
            wanted = (wanted * 4 / 5).max(self.live / share).max(FEWEST);
            let among = live.len();
            dead = live.drain(..retiring).collect();
            self.retire(among, contour.log_volume.exp(), sign, dead.clone());
            contour.threshold = dead[retiring - 1].value;
            contour.log_volume += (live.len() as f64 / among as f64).ln();
        };
        self.retire(live.len(), contour.log_volume.exp(), sign, live);
        self.calls += sampler.calls();
        self.doubts.extend(sampler.doubt());
        Ok(reach)
    }
}

/// Adds `count` points inside `contour` to the `live` ones, in instalments that they can parent.
pub fn multiply(
    sampler: &mut Sampler,
    contour: Contour,
    live: &mut Vec<Point>,
    dead: &[Point],
    count: usize,
) -> Result<()> {
    // The volume only tells the sampler when its outline is tight enough. With so many points and
    // a cheap signal, a closer fit would cost more than the calls that it saves.
    let slack: f64 = if sampler.is_cheap() { 20.0 } else { 1.0 };
    let contour = Contour { log_volume: contour.log_volume + slack.ln(), ..contour };
    let wanted = live.len() + count;
    while live.len() < wanted {
        let mut born = Vec::new();
        let instalment = (wanted - live.len()).min(live.len() / 3 + 8);
        sampler.draw(contour, live, dead, instalment, &mut born)?;
        live.append(&mut born);
    }
    Ok(())
}
