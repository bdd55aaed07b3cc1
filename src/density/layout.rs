//! Choosing the box and the bins from the data.

use super::axis::{Axis, Stretch};
use super::survey::Survey;
use crate::Result;
use crate::error::invalid;
use crate::math::text::plain;

/// What is known about one end of the box.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum End {
    /// Nothing, so zero is a limit if the data do not cross it.
    #[default]
    Unknown,
    /// No value can lie beyond this, which may be infinite. The box stops there if it gets near.
    Limit(f64),
    Fixed(f64),
}

impl End {
    /// A bound as a user gives it: an infinite one is left to the data.
    pub fn given(bound: f64) -> Self {
        if bound.is_infinite() { Self::Limit(bound) } else { Self::Fixed(bound) }
    }

    fn value(self) -> Option<f64> {
        match self {
            Self::Unknown => None,
            Self::Limit(x) | Self::Fixed(x) => Some(x),
        }
    }
}

/// What the caller decides about one axis.
#[derive(Clone, Copy, Debug, Default)]
pub struct Extent {
    pub ends: [End; 2],
    pub periodic: bool,
    pub bins: Option<usize>,
    /// Whether to bin on an asinh scale. If absent, only heavy tails are.
    pub stretch: Option<bool>,
}

/// How many bins an axis may choose for itself.
#[derive(Clone, Copy)]
pub struct Budget {
    pub least: usize,
    pub most: usize,
    /// Tails are heavy if the range is more than this many times that of the quartiles.
    pub heavy: f64,
    /// The most room beyond the data on each side, as a share of their range.
    pub margin: f64,
    /// How many times finer than usual the bins should be.
    pub zoom: f64,
}

impl Extent {
    /// The interval outside which values are left out.
    pub(super) fn limits(&self) -> Result<(f64, f64)> {
        let [low, high] = self.ends.map(End::value);
        let (low, high) = (low.unwrap_or(f64::NEG_INFINITY), high.unwrap_or(f64::INFINITY));
        if low.is_nan() || high.is_nan() || low >= high {
            invalid!(
                "`bounds` must be [low, high] with low < high, not [{}, {}]",
                plain(low),
                plain(high)
            );
        } else if self.periodic && !(high - low).is_finite() {
            invalid!(
                "a periodic density needs finite `bounds`, one period apart, such as [0, 360]"
            );
        } else if self.periodic && self.stretch == Some(true) {
            invalid!("a periodic axis cannot be stretched");
        }
        Ok(if self.periodic { (f64::NEG_INFINITY, f64::INFINITY) } else { (low, high) })
    }

    fn fixed(&self) -> Option<(f64, f64)> {
        match self.ends {
            [End::Fixed(low), End::Fixed(high)] => Some((low, high)),
            [low, high] if self.periodic => low.value().zip(high.value()),
            _ => None,
        }
    }

    /// Whether the caller has left nothing about the bins to the data.
    pub(super) fn is_decided(&self) -> bool {
        self.periodic || self.fixed().is_some() && self.bins.is_some()
    }

    /// The bins whose centres are `centres`.
    pub(super) fn of_centres(&self, centres: &[f64]) -> Result<Axis> {
        let mut sorted = centres.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        sorted.dedup();
        let (first, bins) = (sorted[0], sorted.len());
        let step = (sorted[bins - 1] - first) / (bins - 1) as f64;
        let even = |(i, x): (usize, &f64)| ((x - first) / step - i as f64).abs() < 0.05;
        if !sorted.iter().enumerate().all(even) {
            invalid!(
                "with `counts` the values must be the centres of two or more equal bins, the \
                 empty ones included\n\
                 For values that were each seen several times, use `weights`."
            );
        }
        let bounds = (first - step / 2.0, sorted[bins - 1] + step / 2.0);
        Ok(Axis { periodic: self.periodic, rounding: Some(step), ..Axis::even(bounds, bins, None) })
    }

    pub(super) fn lay_out(&self, survey: &Survey, budget: Budget) -> Result<Axis> {
        let stretch = self.choose_stretch(survey, budget);
        let stretched = stretch.map(|stretch| survey.stretched(stretch));
        let seen = stretched.as_ref().unwrap_or(survey);
        // A few values leave much of a tail unseen. On a stretched axis a little room goes far.
        let margin = if stretch.is_some() {
            0.2
        } else {
            (3.0 / survey.size.ln()).clamp(0.2, budget.margin)
        };
        let [(low, hard_low), (high, hard_high)] =
            [0, 1].map(|side| self.end(side, margin, survey, seen, stretch));
        if !(high - low).is_finite() {
            invalid!(
                "the box from {low:e} to {high:e} is too wide for a density; give narrower `bounds`"
            );
        }

        // Five bins to the core, and more as the data can resolve more.
        let core = seen.core();
        let mut step = (core.1 - core.0) / (5.0 * (survey.size / 300.0).max(1.0).powf(1.0 / 6.0));
        let length = Axis::even((low, high), 1, stretch).step;
        step = step.min(length / budget.least as f64) / budget.zoom;
        if let Some((stretch, (rounding, _))) = stretch.zip(survey.lattice) {
            step = step.max(rounding / stretch.scale);
        }
        let bins = self.bins.unwrap_or(((length / step).round() as usize).clamp(10, budget.most));
        let even = Axis { periodic: self.periodic, ..Axis::even((low, high), bins, stretch) };
        let Some((rounding, anchor)) = survey.lattice else { return Ok(even) };

        // Bins that hold unequal numbers of lattice points make a comb, if there are data to show it.
        let ratio = even.slope(even.position(survey.quantile(0.5))) / rounding;
        let core = survey.core();
        let crowding = survey.size * rounding / (4.0 * (core.1 - core.0));
        let comb =
            (survey.tied || survey.size > 2.0 * survey.probed) && crowding > 0.25 * ratio.max(1.0);
        let fits = stretch.is_none()
            && ratio > 0.5
            && (ratio - ratio.round()).abs() * (bins as f64) < 0.25;
        let worthwhile = comb || ratio < if self.fixed().is_some() { 10.0 } else { 1e3 };
        let free = self.bins.is_none() && stretch.is_none() && worthwhile;
        let aligned =
            free.then(|| align(&even, rounding, anchor, [hard_low, hard_high], budget)).flatten();
        let noted = comb && !fits || fits && ratio < 1.5;
        Ok(aligned.unwrap_or(Axis {
            rounding: noted.then_some(rounding),
            dithered: comb && !fits,
            ..even
        }))
    }

    fn choose_stretch(&self, survey: &Survey, budget: Budget) -> Option<Stretch> {
        let (range, core) = (survey.range.1 - survey.range.0, survey.core());
        let rounding = survey.lattice.map_or(0.0, |lattice| lattice.0);
        let heavy =
            range > budget.heavy * survey.spread() && range > 20.0 * budget.heavy * rounding;
        let lost = self
            .fixed()
            .is_some_and(|(low, high)| high - low > budget.most as f64 / 5.0 * (core.1 - core.0));
        if !self.stretch.unwrap_or(!self.is_decided() && (heavy || lost)) {
            return None;
        }
        // Data that crowd against a bound may do so over many decades.
        let width = core.1 - core.0;
        let crowded = |side: usize, edge: f64, share: f64| {
            let bound = self.limit(side, survey).filter(|bound| (edge - bound).abs() < width)?;
            Some((bound, (survey.quantile(share) - bound).abs().max(1e-12 * width)))
        };
        let (centre, scale) = (crowded(0, core.0, 0.02).or(crowded(1, core.1, 0.98)))
            .unwrap_or((core.0 + width / 2.0, 2.0 * width));
        let stretch = Stretch { centre, scale: scale.max(10.0 * rounding).max(1e-100 * range) };

        // A far cluster is no tail, and stretching would squeeze it into a spike.
        let share = (8.0 / survey.probed).max(0.02);
        let thickness = |low: f64, high: f64| stretch.apply(high) - stretch.apply(low);
        let thinnest = (0..(2.0 / share - 1.0) as u32)
            .map(|i| f64::from(i) * share / 2.0)
            .map(|from| thickness(survey.quantile(from), survey.quantile(from + share)))
            .fold(f64::INFINITY, f64::min);
        let squeezed = thinnest / share < thickness(core.0, core.1) / 0.25 / 6.0;
        let affordable = !lost && range < budget.most as f64 / 8.0 * width;
        (self.stretch.is_some() || !(squeezed && affordable)).then_some(stretch)
    }

    /// The bound on one side, given or natural.
    fn limit(&self, side: usize, survey: &Survey) -> Option<f64> {
        let one_signed = if side == 0 { survey.range.0 >= 0.0 } else { survey.range.1 <= 0.0 };
        self.ends[side].value().or(one_signed.then_some(0.0))
    }

    /// One end of the box, and whether it is a bound or a cliff, which no bin may cross. `seen` is `survey`
    /// after any stretch.
    fn end(
        &self,
        side: usize,
        margin: f64,
        survey: &Survey,
        seen: &Survey,
        stretch: Option<Stretch>,
    ) -> (f64, bool) {
        match (self.ends[side], self.periodic) {
            (End::Fixed(bound), _) | (End::Limit(bound), true) => return (bound, true),
            _ => {}
        }
        let outward = if side == 0 { -1.0 } else { 1.0 };
        let inward = |share: f64| seen.quantile(if side == 0 { share } else { 1.0 - share });
        let margin = margin * (seen.quantile(1.0) - seen.quantile(0.0));
        let room = cliff(seen, |share| (inward(share) - inward(0.0)).abs())
            .map_or(margin, |room| room.min(margin));
        let t = inward(0.0) + outward * room;
        let end = stretch.map_or(t, |stretch| stretch.undo(t));
        let Some(limit) = self.limit(side, survey) else { return (end, room < margin) };

        let extreme = if side == 0 { survey.range.0 } else { survey.range.1 };
        let natural = self.ends[side] == End::Unknown;
        if let Some((rounding, _)) = survey.lattice.filter(|_| natural && extreme == 0.0) {
            // A count of zero is as wide as any other, unless the steps are too fine to tell.
            let core = survey.core();
            let coarse = core.1 - core.0 < 10.0 * rounding;
            return if coarse { (outward * rounding / 2.0, false) } else { (0.0, true) };
        }
        let distance =
            outward * (stretch.map_or(limit, |stretch| stretch.apply(limit)) - inward(0.0));
        if distance <= if room == margin { room } else { 2.5 * room } {
            (limit, true)
        } else {
            (end, room < margin)
        }
    }
}

/// If the data stop dead at one end, the room to leave there. A smooth density would have to
/// spill over the edge. `depth` gives how far from that end a share of the data reaches.
fn cliff(survey: &Survey, depth: impl Fn(f64) -> f64) -> Option<f64> {
    if survey.probed < 40.0 {
        return None;
    }
    // The mean depth of the outermost values, as a share of the greatest, is ½ for a level density
    // and ⅔ or more for one that rises from zero. A false cliff rules out values that can occur,
    // and a minor mode looks like one from afar, so the test must hold at three scales.
    let count = (4.0 * survey.probed.sqrt()).min(survey.probed / 2.0);
    let mean_depth = |count: f64| {
        let share = count / survey.probed;
        (0..40).map(|part| depth(share * (f64::from(part) + 0.5) / 40.0)).sum::<f64>()
            / 40.0
            / depth(share)
    };
    let steep = [(1.0, 0.555), (2.0, 0.57), (4.0, 0.64)]
        .iter()
        .all(|(parts, most)| (0.2..*most).contains(&mean_depth(count / parts)));
    // Where a few values could pass by chance, the edge must also be about as dense as the core.
    let core = survey.core();
    let density = (core.1 - core.0) / 0.25 * (count / 2.0 / survey.probed)
        / depth(count / 2.0 / survey.probed);
    let dense = density > 65.0 / survey.probed.max(100.0);
    // Three typical gaps hold the true edge 19 times in 20.
    let gaps = [2.0, 5.0, count / 2.0].map(|count| depth(count / survey.probed) / count);
    let gap = gaps.into_iter().fold(0.0, f64::max);
    (steep && dense).then_some(3.0 * gap * survey.probed / survey.size)
}

/// Bins much like those of `even`, but with the same number of lattice points in each. `hard`
/// marks the bounds that must stay where they are.
fn align(even: &Axis, rounding: f64, anchor: f64, hard: [bool; 2], budget: Budget) -> Option<Axis> {
    let ((low, high), rounded) = (even.bounds, Some(rounding));
    let first = ((low - anchor) / rounding - 1e-3).ceil();
    let points = ((high - anchor) / rounding + 1e-3).floor() - first + 1.0;
    let start = anchor + (first - 0.5) * rounding;
    let each = (even.step / rounding + 1e-6).floor().max((points / budget.most as f64).ceil());
    if even.periodic {
        let points = ((high - low) / rounding).round();
        let each =
            (1..=each.min(1e4) as u32).rev().map(f64::from).find(|each| points % each == 0.0)?;
        let (bins, tiles) =
            ((points / each) as usize, ((high - low) / rounding - points).abs() < 0.02);
        let step = (high - low) / bins as f64;
        return (tiles && bins <= budget.most).then_some(Axis {
            bins,
            start,
            step,
            rounding: rounded,
            ..*even
        });
    }
    let (bins, step) = ((points / each).ceil(), each * rounding);
    let end = start + bins * step;
    // A bound gives way only where it leaves a sliver with no lattice point in it.
    let stays = [hard[0] && low > start - 1e-3 * rounding, hard[1] && high < end + 1e-3 * rounding];
    let bounds = (if stays[0] { low } else { start }, if stays[1] { high } else { end });
    Some(Axis { bins: bins as usize, bounds, start, step, rounding: rounded, ..*even })
}
