//! One column of weighted values: its quantiles, and the range worth showing.

use super::scale::{Scale, widened};
use crate::Result;
use crate::error::invalid;
use crate::math::order;

/// The values that one parameter took.
#[derive(Clone, Debug)]
pub struct Marginal<'a> {
    pub label: String,
    /// Those that are not finite are left out.
    pub values: &'a [f64],
    /// The ends of the support, which may be infinite. One that the values cross is ignored.
    pub bounds: (f64, f64),
    /// Whether the two bounds are one point.
    pub periodic: bool,
    /// How many independent draws the values are worth, if not what their weights say.
    pub effective_size: Option<f64>,
    pub truth: Option<f64>,
    /// The range to show, if not that of the values.
    pub limits: Option<(f64, f64)>,
    /// All these numbers are the natural logarithms of the parameter's, for a logarithmic axis.
    pub log: bool,
}

impl<'a> Marginal<'a> {
    pub fn new(label: impl Into<String>, values: &'a [f64]) -> Self {
        Self {
            label: label.into(),
            values,
            bounds: (f64::NEG_INFINITY, f64::INFINITY),
            periodic: false,
            effective_size: None,
            truth: None,
            limits: None,
            log: false,
        }
    }
}

/// Finite values of positive weight, in rising order. Never empty.
pub struct Sample {
    values: Vec<f64>,
    /// The share of the weight up to and including each value.
    cumulative: Vec<f64>,
    /// Kish's, with equal neighbours counted as one draw, as when a sampler rejects a move.
    pub effective_size: f64,
    /// Every value is an integer.
    pub whole: bool,
}

pub fn check_weights(weights: Option<&[f64]>, count: usize) -> Result<()> {
    let Some(weights) = weights else { return Ok(()) };
    if weights.len() != count {
        invalid!("there are {count} values but {} weights", weights.len());
    }
    if let Some(weight) = weights.iter().find(|weight| !(0.0..f64::INFINITY).contains(*weight)) {
        invalid!("a weight must be finite and not negative, but one is {weight}");
    }
    if count > 0 && weights.iter().all(|&weight| weight == 0.0) {
        invalid!("all the weights are zero");
    }
    Ok(())
}

impl Sample {
    pub fn new(values: &[f64], weights: Option<&[f64]>) -> Option<Self> {
        let weighted = values
            .iter()
            .enumerate()
            .map(|(index, &value)| (value, weights.map_or(1.0, |all| all[index])));
        let mut pairs: Vec<(f64, f64)> =
            weighted.filter(|pair| pair.0.is_finite() && pair.1 > 0.0).collect();
        // Dividing by the largest weight keeps sums and squares in range.
        let largest = pairs.iter().map(|pair| pair.1).reduce(f64::max)?;
        pairs.iter_mut().for_each(|pair| pair.1 /= largest);
        let total: f64 = pairs.iter().map(|pair| pair.1).sum();
        let whole = pairs.iter().all(|pair| pair.0.fract() == 0.0 && pair.0.abs() < 1e14);
        let runs = pairs.chunk_by(|a, b| a.0 == b.0 && !whole);
        let squares: f64 = runs.map(|run| run.iter().map(|pair| pair.1).sum::<f64>().powi(2)).sum();
        let order = order::sorting(&Vec::from_iter(pairs.iter().map(|pair| pair.0)));
        let pairs = Vec::from_iter(order.into_iter().map(|index| pairs[index]));
        let running = pairs.iter().scan(0.0, |sum, pair| {
            *sum += pair.1;
            Some(*sum / total)
        });
        let (cumulative, values) = (running.collect(), pairs.iter().map(|pair| pair.0).collect());
        Some(Self { values, cumulative, effective_size: total * total / squares, whole })
    }

    pub fn range(&self) -> (f64, f64) {
        (self.values[0], self.values[self.values.len() - 1])
    }

    /// The least value with at least `probability` at or below it.
    pub fn quantile(&self, probability: f64) -> f64 {
        self.values
            [self.cumulative.partition_point(|&sum| sum < probability).min(self.values.len() - 1)]
    }

    pub fn mass_below(&self, limit: f64) -> f64 {
        let count = self.values.partition_point(|&value| value < limit);
        count.checked_sub(1).map_or(0.0, |last| self.cumulative[last])
    }

    /// The width of the narrowest feature, scaled to be the standard deviation of a normal sample.
    /// The shortest stretch with 30% of the weight notices separate modes, which quartiles do not.
    pub fn spread(&self) -> f64 {
        let stretch = |from: f64, mass: f64| self.quantile(from + mass) - self.quantile(from);
        let shortest =
            (0..=14).map(|step| stretch(0.05 * f64::from(step), 0.3)).fold(f64::INFINITY, f64::min);
        let overall = (stretch(0.25, 0.5) / 1.349).min(stretch(0.05, 0.9) / 3.29);
        if shortest > 0.0 {
            overall.min(2.0 * shortest / 0.771)
        } else {
            overall.max(stretch(0.01, 0.98) / 20.0)
        }
    }

    /// The range that holds nearly all the weight, less any tail too thin to see.
    pub fn bulk(&self) -> (f64, f64) {
        let (low, middle, high) = (self.quantile(0.16), self.quantile(0.5), self.quantile(0.84));
        let (first, last) = (self.quantile(0.0005), self.quantile(0.9995));
        if low == high {
            return (first, last);
        }
        let (mut from, mut to) = (low - 3.0 * (middle - low), high + 3.0 * (high - middle));
        // A minor mode beyond these fences stays if it is dense enough to be seen.
        for percent in 0..100 {
            let (start, end) = (
                self.quantile(f64::from(percent) / 100.0),
                self.quantile(f64::from(percent + 1) / 100.0),
            );
            if end - start < 0.3 * (high - low) {
                (from, to) = (from.min(start - (high - low)), to.max(end + (high - low)));
            }
        }
        (from.max(first), to.min(last))
    }
}

/// A marginal made ready for drawing.
pub struct Column<'a> {
    pub marginal: &'a Marginal<'a>,
    pub sample: Sample,
    /// Few enough integers to draw a bar for each.
    pub discrete: bool,
    pub bounds: (f64, f64),
    /// The range over which the density is drawn.
    pub view: (f64, f64),
}

impl<'a> Column<'a> {
    pub fn new(marginal: &'a Marginal<'a>, weights: Option<&[f64]>) -> Result<Self> {
        let Some(sample) = Sample::new(marginal.values, weights) else {
            invalid!("`{}` has no finite values to plot", marginal.label);
        };
        let ((least, greatest), (low, high)) = (sample.range(), sample.bulk());
        let discrete = sample.whole && !marginal.log && least < greatest && high - low <= 100.0;
        let floor = if marginal.bounds.0 <= least { marginal.bounds.0 } else { f64::NEG_INFINITY };
        let ceiling = if marginal.bounds.1 >= greatest { marginal.bounds.1 } else { f64::INFINITY };
        // Draws that stop abruptly, as those of a scan do at its box, show a bound that nobody
        // declared.
        let cliff = |end: f64, near: f64, far: f64| {
            let (near, far) = (sample.quantile(near), sample.quantile(far));
            sample.effective_size >= 400.0 && (near - end).abs() < 0.4 * (far - near).abs()
        };
        let floor = if floor.is_infinite() && cliff(least, 0.02, 0.1) { least } else { floor };
        let ceiling =
            if ceiling.is_infinite() && cliff(greatest, 0.98, 0.9) { greatest } else { ceiling };
        let scale = Scale::linear(widened((low, high)));
        let (bounds, view) = if discrete {
            ((least - 0.5, greatest + 0.5), (low.floor() - 0.5, high.ceil() + 0.5))
        } else if low == high {
            ((f64::NEG_INFINITY, f64::INFINITY), scale.range())
        } else {
            // A bound that is near becomes the edge of the panel.
            let from = if scale.fraction(floor) > -0.1 { floor } else { scale.value(-0.06) };
            let to = if scale.fraction(ceiling) < 1.1 { ceiling } else { scale.value(1.06) };
            ((floor, ceiling), widened((from, to)))
        };
        Ok(Self { marginal, sample, discrete, bounds, view })
    }

    pub fn constant(&self) -> bool {
        self.sample.quantile(0.0005) == self.sample.quantile(0.9995)
    }

    pub fn truth(&self) -> Option<f64> {
        self.marginal.truth.filter(|truth| truth.is_finite())
    }

    /// `range`, stretched to show the true value.
    pub fn limits(&self, (low, high): (f64, f64)) -> (f64, f64) {
        match self.truth().filter(|_| self.marginal.limits.is_none()) {
            Some(truth) if truth < low => (Scale::linear((truth, high)).value(-0.05), high),
            Some(truth) if truth > high => (low, Scale::linear((low, truth)).value(1.05)),
            _ => (low, high),
        }
    }

    /// The integers in view, and the mass that `sample` gives to each.
    pub fn masses(&self, sample: &Sample) -> (Vec<f64>, Vec<f64>) {
        let integers =
            (self.view.0.ceil() as i64..=self.view.1.floor() as i64).map(|value| value as f64);
        integers
            .map(|value| (value, sample.mass_below(value + 0.5) - sample.mass_below(value - 0.5)))
            .unzip()
    }
}

/// The number of parameters in a corner or trace plot.
pub fn check_count(count: usize, plot: &str) -> Result<()> {
    const MOST: usize = 40;
    if count == 0 {
        invalid!("a {plot} plot needs at least one parameter");
    } else if count > MOST {
        invalid!(
            "a {plot} plot shows at most {MOST} parameters, not {count}\n\
             Choose some with the option `params`."
        );
    }
    Ok(())
}

/// The number of draws, which all must have.
pub fn common_length<'a>(mut marginals: impl Iterator<Item = &'a Marginal<'a>>) -> Result<usize> {
    let Some(first) = marginals.next() else { return Ok(0) };
    let count = first.values.len();
    if let Some(other) = marginals.find(|other| other.values.len() != count) {
        invalid!(
            "`{}` has {count} values but `{}` has {}",
            first.label,
            other.label,
            other.values.len()
        );
    }
    Ok(count)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cauchy() -> Vec<f64> {
        (0..10_000)
            .map(|index| (std::f64::consts::PI * ((f64::from(index) + 0.5) / 1e4 - 0.5)).tan())
            .collect()
    }

    #[test]
    fn weights_set_quantiles_and_effective_size() {
        let sample = Sample::new(&[3.5, 1.5, 2.5], Some(&[6e300, 1e300, 1e300])).unwrap();
        assert_eq!((sample.quantile(0.2), sample.quantile(0.5)), (2.5, 3.5));
        assert!((sample.effective_size - 64.0 / 38.0).abs() < 1e-12);
    }

    #[test]
    fn a_cliff_is_a_bound_and_a_tail_is_not() {
        let values = Vec::from_iter((1..=2000).map(|i| 5.0 - (f64::from(i) / 2000.0).ln()));
        let marginal = Marginal::new("x", &values);
        assert_eq!(Column::new(&marginal, None).unwrap().bounds, (5.0, f64::INFINITY));
    }

    #[test]
    fn the_bulk_drops_thin_tails_but_keeps_a_minor_mode() {
        let (low, high) = Sample::new(&cauchy(), None).unwrap().bulk();
        assert!((-12.0..-5.0).contains(&low) && (5.0..12.0).contains(&high));
        let modes: Vec<f64> = (0..1000)
            .map(|index| f64::from(index) / 1e3 + if index < 950 { 0.0 } else { 50.0 })
            .collect();
        assert!(Sample::new(&modes, None).unwrap().bulk().1 > 50.9);
    }
}
