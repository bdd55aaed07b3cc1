//! The points of a run, and the evidence and weights that follow from them.
//!
//! The number of points alive at each death is counted from the thresholds of birth (Higson and
//! others 2019, Statistics and Computing 29, 891), so batches, the final live points and merged
//! runs need no separate treatment. Tied points die one by one with no births between them
//! (Fowlie, Handley and Su 2021, MNRAS 503, 1199).

use super::constrained::Point;
use super::insertion::InsertionTest;
use crate::Result;
use crate::error::invalid;
use crate::store::{Archive, Json, Stored, stored};

/// What a run notes as it goes. The records of independent runs add.
#[derive(Clone, Debug, Default)]
pub(super) struct Record {
    /// Every point of non-zero likelihood, in any order.
    pub points: Vec<Point>,
    /// The threshold above which each point was drawn, in any order.
    pub births: Vec<f64>,
    /// How many draws from the whole cube had a likelihood above zero, and how many did not.
    pub hits: u64,
    pub zeros: u64,
    pub calls: u64,
    pub seeds: Vec<u64>,
    pub finished: bool,
    pub insertion: InsertionTest,
    pub doubts: Vec<String>,
}

/// The dead and final live points of a run, in order of rising likelihood. Points of zero
/// likelihood count towards the evidence but are not kept.
#[derive(Clone, Debug)]
pub struct Run {
    points: Vec<Vec<f64>>,
    log_likelihoods: Vec<f64>,
    integral: Integral,
    /// All but the points.
    record: Record,
}

impl Run {
    pub(super) fn new(mut record: Record) -> Self {
        let mut points = std::mem::take(&mut record.points);
        points.sort_by(|a, b| a.value.total_cmp(&b.value));
        record.births.sort_by(f64::total_cmp);
        let (points, log_likelihoods): (Vec<_>, Vec<_>) =
            points.into_iter().map(|point| (point.position, point.value)).unzip();
        let integral = Integral::new(&log_likelihoods, &record);
        Self { points, log_likelihoods, integral, record }
    }

    /// Joins runs of one likelihood, made with different seeds, into the run that all their live
    /// points would have made together.
    pub fn merge(runs: Vec<Run>) -> Run {
        let mut all = Record { finished: !runs.is_empty(), ..Record::default() };
        for Run { points, log_likelihoods, record, .. } in runs {
            let points = points.into_iter().zip(log_likelihoods);
            all.points.extend(points.map(|(position, value)| Point { position, value }));
            all.births.extend(record.births);
            all.hits += record.hits;
            all.zeros += record.zeros;
            all.calls += record.calls;
            all.seeds.extend(record.seeds);
            all.finished &= record.finished;
            all.insertion.absorb(record.insertion);
            all.doubts.extend(record.doubts);
        }
        all.seeds.sort_unstable();
        if all.seeds.windows(2).any(|pair| pair[0] == pair[1]) {
            all.doubts.push(
                "Runs with the same seed were merged. They are not independent, so the evidence \
                 and its error are wrong. Give each run its own seed."
                    .into(),
            );
        }
        all.doubts.sort();
        all.doubts.dedup();
        Self::new(all)
    }

    /// Coordinates in the cube.
    pub fn points(&self) -> &[Vec<f64>] {
        &self.points
    }

    pub fn log_likelihoods(&self) -> &[f64] {
        &self.log_likelihoods
    }

    /// Logs of the posterior weights, which sum to one.
    pub fn log_weights(&self) -> &[f64] {
        &self.integral.log_weights
    }

    /// The number of points that were alive as each died.
    pub fn alive(&self) -> &[f64] {
        &self.integral.alive
    }

    /// ln Z, which is −∞ for a run with no points.
    pub fn log_evidence(&self) -> f64 {
        self.integral.log_evidence
    }

    /// The standard deviation of ln Z that comes from not knowing the volumes.
    pub fn log_evidence_error(&self) -> f64 {
        self.integral.error
    }

    /// The divergence of the posterior from the prior, in nats.
    pub fn information(&self) -> f64 {
        self.integral.information
    }

    /// The number of likelihood calls.
    pub fn calls(&self) -> u64 {
        self.record.calls
    }

    /// False if an error or a cancellation ended the run.
    pub fn finished(&self) -> bool {
        self.record.finished
    }

    /// Reasons not to trust the run, as sentences for the user.
    pub fn doubts(&self) -> Vec<String> {
        let unfinished = (!self.finished()).then(|| {
            "The run stopped early, so its evidence and weights may miss most of the posterior."
                .to_owned()
        });
        let noted = self.record.doubts.iter().cloned();
        let found = self.flatness_doubt().into_iter().chain(self.record.insertion.doubt());
        unfinished.into_iter().chain(noted).chain(found).collect()
    }

    /// A run that saw only one value reports an error of zero, whatever peak it may have missed.
    fn flatness_doubt(&self) -> Option<String> {
        let (lowest, highest) = self.log_likelihoods.first().zip(self.log_likelihoods.last())?;
        let has_room = !self.points[0].is_empty();
        (self.finished() && has_room && self.record.zeros == 0 && lowest == highest).then(|| {
            format!(
                "The log-likelihood was {lowest:?} at all {} points drawn from the prior. Unless \
                 it is constant, the posterior was missed. Narrow the prior, or use more live \
                 points.",
                self.points.len()
            )
        })
    }
}

stored!(Record { points, births, hits, zeros, calls, seeds, finished, insertion, doubts });

impl Stored for Point {
    fn put(&self, key: &str, archive: &mut Archive) -> Json {
        Self::put_list(std::slice::from_ref(self), key, archive)
    }

    fn take(entry: &Json, archive: &Archive) -> Result<Self> {
        Self::take_list(entry, archive)?.pop().map_or_else(|| invalid!("expected a point"), Ok)
    }

    /// A row for each, with its position and then its value.
    fn put_list(points: &[Self], key: &str, archive: &mut Archive) -> Json {
        let row = |point: &Self| [&point.position[..], &[point.value]].concat();
        Vec::from_iter(points.iter().map(row)).put(key, archive)
    }

    fn take_list(entry: &Json, archive: &Archive) -> Result<Vec<Self>> {
        let point = |mut position: Vec<f64>| match position.pop() {
            Some(value) => Ok(Self { position, value }),
            None => invalid!("a point has no value"),
        };
        f64::take_rows(entry, archive)?.into_iter().map(point).collect()
    }
}

impl Stored for Run {
    fn put(&self, key: &str, archive: &mut Archive) -> Json {
        let points = self.points.iter().cloned().zip(&self.log_likelihoods);
        let points = points.map(|(position, &value)| Point { position, value }).collect();
        Record { points, ..self.record.clone() }.put(key, archive)
    }

    fn take(entry: &Json, archive: &Archive) -> Result<Self> {
        let mut record = Record::take(entry, archive)?;
        record.points.sort_by(|a, b| a.value.total_cmp(&b.value));
        record.births.sort_by(f64::total_cmp);
        let mut lives = record.births.iter().zip(&record.points);
        if record.births.len() < record.points.len()
            || !lives.all(|(&birth, death)| birth < death.value)
            || record.hits.max(record.zeros) > u64::from(u32::MAX)
        {
            invalid!("the births and deaths of the points do not agree");
        }
        Ok(Self::new(record))
    }
}

#[derive(Clone, Debug, Default)]
struct Integral {
    log_weights: Vec<f64>,
    alive: Vec<f64>,
    log_evidence: f64,
    error: f64,
    information: f64,
}

/// Points that share one likelihood, and the fall in ln volume as they die.
struct Level {
    value: f64,
    count: usize,
    /// Before they die.
    alive: usize,
    /// Of the volume that these points stand for.
    log_share: f64,
    /// Of the volume above them.
    log_remaining: f64,
    variance: f64,
}

impl Integral {
    /// The values and the births are in rising order.
    fn new(values: &[f64], record: &Record) -> Self {
        let Some(&peak) = values.last() else {
            let (log_evidence, error) = (f64::NEG_INFINITY, f64::INFINITY);
            return Self { log_evidence, error, ..Self::default() };
        };
        let (fall, mut variance) = shrinkage(record.hits + record.zeros, record.zeros);
        let levels = levels(values, &record.births, -fall);

        // Likelihoods are taken relative to the peak, lest a huge ln L swallow the volumes.
        let log_mass = |level: &Level| level.value - peak + level.log_share;
        let largest = levels.iter().map(log_mass).fold(f64::NEG_INFINITY, f64::max);
        let sum: f64 = levels.iter().map(|level| (log_mass(level) - largest).exp()).sum();
        let log_total = largest + sum.ln();

        let mut log_weights = Vec::with_capacity(values.len());
        let (mut above, mut information) = (1.0, 0.0);
        for level in &levels {
            let log_density = level.value - peak - log_total;
            let log_weight = log_density + level.log_share;
            let weight = log_weight.exp();
            log_weights
                .extend(std::iter::repeat_n(log_weight - (level.count as f64).ln(), level.count));
            if weight > 0.0 {
                information += weight * log_density;
            }
            // The derivative of ln Z in this level's fall: the evidence above the level, less the
            // part of it that the level would hold anyway (Keeton 2011, MNRAS 414, 1418).
            above -= weight;
            variance +=
                (above - (log_density + level.log_remaining).exp()).powi(2) * level.variance;
        }
        let alive = levels.iter().flat_map(|level| (0..level.count).map(|i| level.alive - i));
        Self {
            log_weights,
            alive: alive.map(|count| count as f64).collect(),
            log_evidence: peak + log_total,
            error: variance.sqrt(),
            information: information.max(0.0),
        }
    }
}

fn levels(values: &[f64], births: &[f64], mut log_remaining: f64) -> Vec<Level> {
    let (mut born, mut dead) = (0, 0);
    let level = |tied: &[f64]| {
        let (value, count) = (tied[0], tied.len());
        born += births[born..].iter().take_while(|&&birth| birth < value).count();
        let alive = born - dead;
        let (mut fall, variance) = shrinkage(alive as u64, count as u64);
        dead += count;
        if dead == values.len() {
            // The highest level takes all that is left, which makes a flat top exact.
            fall = f64::INFINITY;
        }
        let log_share = log_remaining + (-(-fall).exp_m1()).ln();
        log_remaining -= fall;
        Level { value, count, alive, log_share, log_remaining, variance }
    };
    values.chunk_by(|a, b| a == b).map(level).collect()
}

/// The mean and variance of the fall in ln volume when the lowest `deaths` of `alive` points die.
pub(super) fn shrinkage(alive: u64, deaths: u64) -> (f64, f64) {
    let steps = (alive - deaths + 1..=alive).map(|count| 1.0 / count as f64);
    steps.fold((0.0, 0.0), |(mean, variance), step| (mean + step, variance + step * step))
}
