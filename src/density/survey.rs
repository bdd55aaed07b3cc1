//! A quick look at one coordinate: its range, its quantiles, its rounding and its ties.

use super::axis::Stretch;
use super::data::{Data, Weights};
use super::lattice;
use crate::Result;
use crate::error::invalid;
use crate::math::text::plain;

/// The most values that are sorted. They only lay out the grid; the estimate uses them all.
const PROBES: usize = 2048;

/// Values, each with its weight.
type Weighted = Vec<(f64, f64)>;

#[derive(Clone)]
pub struct Survey {
    /// The least and the greatest value.
    pub range: (f64, f64),
    /// How many independent observations there are, and how many of them the quantiles rest on.
    pub size: f64,
    pub probed: f64,
    /// The step of rounded values, and one of those values.
    pub lattice: Option<(f64, f64)>,
    /// Whether many values are repeated.
    pub tied: bool,
    /// The commonest value and its share, if it stands out from continuous data as a point mass.
    pub atom: Option<(f64, f64)>,
    /// Corners of the distribution function, as (share below, value), without any point mass.
    steps: Vec<(f64, f64)>,
}

/// The least and greatest of `values`, if all are finite and within the limits.
fn extremes(values: &[f64], (low, high): (f64, f64)) -> Option<(f64, f64)> {
    const LANES: usize = 8;
    let (mut least, mut greatest, mut poison) =
        ([f64::MAX; LANES], [f64::MIN; LANES], [0.0; LANES]);
    let mut take = |chunk: &[f64]| {
        for (lane, &x) in chunk.iter().enumerate() {
            least[lane] = if x < least[lane] { x } else { least[lane] };
            greatest[lane] = if x > greatest[lane] { x } else { greatest[lane] };
            poison[lane] += x * 0.0;
        }
    };
    let (chunks, rest) = values.as_chunks::<LANES>();
    chunks.iter().for_each(|chunk| take(chunk));
    take(rest);
    let range =
        (least.into_iter().fold(f64::MAX, f64::min), greatest.into_iter().fold(f64::MIN, f64::max));
    (poison == [0.0; LANES] && low <= range.0 && range.1 <= high).then_some(range)
}

/// One value from each of up to [`PROBES`] runs, at a place that no period in the data can follow.
fn thinned(values: &[f64]) -> Weighted {
    let runs = values.len().min(PROBES);
    let pick = |run: usize| {
        let (start, end) = (run * values.len() / runs, (run + 1) * values.len() / runs);
        (values[start + (run.wrapping_mul(0x9E37_79B9) >> 8) % (end - start)], 1.0)
    };
    (0..runs).map(pick).collect()
}

/// The same for weighted values, by systematic resampling.
fn resampled(pairs: Weighted, total: f64) -> Weighted {
    if pairs.len() <= PROBES {
        return pairs;
    }
    let mut sum = 0.5_f64;
    let copies = |(x, weight): (f64, f64)| {
        let before = sum.floor();
        sum += weight / total * PROBES as f64;
        (sum.floor() > before).then(|| (x, sum.floor() - before))
    };
    pairs.into_iter().filter_map(copies).collect()
}

/// The range of the values within `limits`, their effective size, and some of them with weights.
fn probe(data: &Data, values: &[f64], limits: (f64, f64)) -> Result<((f64, f64), f64, Weighted)> {
    let weights = data.weights.values();
    if let Some(range) = weights.is_none().then(|| extremes(values, limits)).flatten() {
        return Ok((range, data.effective_size.unwrap_or(values.len() as f64), thinned(values)));
    }
    let unit = data.weight_unit();
    let all =
        values.iter().enumerate().map(|(i, &x)| (x, weights.map_or(1.0, |all| all[i] * unit)));
    let usable =
        |&(x, weight): &(f64, f64)| x.is_finite() && limits.0 <= x && x <= limits.1 && weight > 0.0;
    let mut pairs: Vec<(f64, f64)> = all.clone().filter(usable).collect();
    if pairs.is_empty()
        && values.iter().any(|x| x.is_finite())
        && (limits.0.is_finite() || limits.1.is_finite())
    {
        invalid!(
            "none of the {} values lies within the bounds [{}, {}]",
            values.len(),
            plain(limits.0),
            plain(limits.1)
        );
    } else if pairs.is_empty() {
        invalid!("all {} values are missing, infinite or of no weight", values.len());
    }
    let (sum, squares) = pairs.iter().fold((0.0, 0.0), |(a, b), (_, w)| (a + w, b + w * w));
    let size = data.size(sum, squares, sum / all.map(|pair| pair.1).sum::<f64>());
    // A nested run starts far out in the prior, with weights that add up to nothing.
    let negligible = 1e-3 * sum / (size.max(1.0) * pairs.len() as f64);
    pairs.retain(|pair| pair.1 > negligible);
    let range =
        pairs.iter().fold((f64::MAX, f64::MIN), |(low, high), (x, _)| (x.min(low), x.max(high)));
    Ok((range, size, resampled(pairs, sum)))
}

impl Survey {
    /// Looks at the `values` that lie within `limits`.
    pub fn new(data: &Data, values: &[f64], limits: (f64, f64)) -> Result<Self> {
        let (range, size, mut pairs) = probe(data, values, limits)?;
        if range.0 == range.1 {
            invalid!("every value is {}, and a constant has no density", plain(range.0));
        } else if !(1e-290..1e290).contains(&(range.1 - range.0)) {
            invalid!(
                "the values run from {:e} to {:e}, a range too extreme for a density; rescale them",
                range.0,
                range.1
            );
        }
        let repeats = matches!(data.weights, Weights::Frequencies(_) | Weights::Counts(_));
        let entries = if repeats {
            size.min(PROBES as f64).max(pairs.len() as f64)
        } else {
            pairs.len() as f64
        };
        let total: f64 = pairs.iter().map(|pair| pair.1).sum();
        pairs.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        // Sums such as 0.1 + 0.2 miss their lattice point by a rounding error.
        let same = |a: &(f64, f64), b: &(f64, f64)| {
            b.0 - a.0 <= 4.0 * f64::EPSILON * a.0.abs().min(range.1 - range.0)
        };
        let merge =
            |run: &[(f64, f64)]| (run[0].0, run.iter().map(|pair| pair.1).sum::<f64>() / total);
        let mut distinct: Vec<(f64, f64)> = pairs.chunk_by(same).map(merge).collect();
        let tied = (distinct.len() as f64) < 0.8 * entries;

        let lattice_of = |least: f64| {
            let (values, shares): (Vec<f64>, Vec<f64>) =
                distinct.iter().copied().filter(|pair| pair.1 > least).unzip();
            let most = least == 0.0 || values.len() >= 5 && shares.iter().sum::<f64>() > 0.6;
            lattice::step(&values).filter(|_| most).map(|step| (step, values[values.len() / 2]))
        };
        // A few finer values do not undo the rounding of the rest.
        let lattice = tied.then(|| lattice_of(1.5 / entries)).flatten();
        let lattice = match (lattice_of(0.0), lattice) {
            (Some(all), Some(heaps)) if heaps.0 < 4.5 * all.0 => Some(all),
            (all, heaps) => heaps.or(all),
        };
        let heavy =
            |pair: &(f64, f64)| tied && lattice.is_none() && pair.1 > 0.05_f64.max(5.0 / entries);
        let atom = distinct.iter().copied().filter(heavy).max_by(|a, b| a.1.total_cmp(&b.1));
        if distinct.iter().filter(|pair| !heavy(pair)).count() >= 5 {
            distinct.retain(|pair| !heavy(pair));
        }

        let half = lattice.map_or(0.0, |(step, _)| step / 2.0);
        let kept: f64 = distinct.iter().map(|pair| pair.1).sum();
        let (mut steps, mut below) = (vec![(0.0, range.0 - half)], 0.0);
        for (x, share) in distinct {
            // A rounded value fills its step; any other sits at the middle of its share.
            let corners: &[(f64, f64)] =
                if half > 0.0 { &[(0.0, -half), (1.0, half)] } else { &[(0.5, 0.0)] };
            for (part, offset) in corners {
                steps.push((
                    below + part * share / kept,
                    (x + offset).max(steps[steps.len() - 1].1),
                ));
            }
            below += share / kept;
        }
        steps.push((1.0, range.1 + half));
        Ok(Self { range, size, probed: size.min(entries), lattice, tied, atom, steps })
    }

    /// The same on a stretched axis, where no lattice is even.
    pub fn stretched(&self, stretch: Stretch) -> Self {
        let steps = self.steps.iter().map(|&(share, x)| (share, stretch.apply(x))).collect();
        let range = (stretch.apply(self.range.0), stretch.apply(self.range.1));
        Self { range, steps, lattice: None, ..*self }
    }

    pub fn quantile(&self, share: f64) -> f64 {
        let last = self.steps.len() - 1;
        let next = self.steps.partition_point(|step| step.0 <= share).clamp(1, last);
        let (a, b) = (self.steps[next - 1], self.steps[next]);
        match share {
            ..=0.0 => self.steps[0].1,
            _ if share >= b.0.min(1.0) => b.1,
            _ => a.1 + (b.1 - a.1) * (share - a.0) / (b.0 - a.0),
        }
    }

    /// The distance between the quartiles.
    pub fn spread(&self) -> f64 {
        self.quantile(0.75) - self.quantile(0.25)
    }

    /// The shortest stretch with a quarter of the weight. Unlike quartiles it notices narrow modes.
    pub fn core(&self) -> (f64, f64) {
        let from = |step: u32| {
            (self.quantile(0.025 * f64::from(step)), self.quantile(0.25 + 0.025 * f64::from(step)))
        };
        let stretches = (0..=30).map(from).filter(|(low, high)| low < high);
        stretches.min_by(|a, b| (a.1 - a.0).total_cmp(&(b.1 - b.0))).unwrap_or(self.range)
    }
}
