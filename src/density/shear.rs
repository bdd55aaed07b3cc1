//! Bins that lean along a strong correlation, which upright ones are too coarse to follow.
//!
//! The second axis then bins the residual v = y − slope (x − origin). That keeps areas, and the
//! degree of a polynomial, so densities and MaxEnt are the same in both coordinates.

use super::axis::{Axis, dither};
use super::data::Data;
use super::survey::Survey;
use crate::Result;
use crate::error::invalid;

/// Residuals that spread by under this share of y get their own bins. For normal data that is a
/// correlation of 0.92, at which upright bins add about 4% to the narrow variance.
const THIN: f64 = 0.4;
/// Every residual lies within this, but for those that mark a point as outside the bounds.
pub const FARTHEST: f64 = 1e300;
/// The places in each column of bins at which it is laid over the upright ones.
const SLICES: usize = 16;
/// The share that counts of a cell which lies wholly outside the bounds of y.
const LEAST_SHARE: f64 = 1e-6;

#[derive(Clone, Debug)]
pub struct Shear {
    pub slope: f64,
    pub origin: f64,
    /// The bins of x and y, on which results are shown. Their bounds still end the support.
    pub upright: Vec<Axis>,
}

crate::store::stored!(Shear { slope, origin, upright });

/// A shear, and the data's residuals under it.
pub struct Trend {
    pub shear: Shear,
    pub residuals: Vec<f64>,
    pub survey: Survey,
}

impl Trend {
    /// The line that the data follow, if they follow one closely.
    pub fn find(data: &Data, upright: &[Axis], surveys: &[Survey]) -> Result<Option<Self>> {
        let [across, up] = surveys else { return Ok(None) };
        let rounding = up.lattice.filter(|_| up.tied || across.lattice.is_some());
        let steepness = up.spread() / across.spread();
        if !steepness.is_normal() || rounding.is_some() && upright[1].is_finest() {
            return Ok(None);
        }
        let magnitude = |survey: &Survey| survey.quantile(0.5).abs() + survey.spread();
        let noise = 30.0 * f64::EPSILON * (magnitude(up) + steepness * magnitude(across));
        let with_slope = |slope: f64| {
            let shear = Shear { slope, origin: across.quantile(0.5), upright: upright.to_vec() };
            Self::new(data, shear, rounding.map_or(0.0, |(step, _)| step), noise)
        };
        let (rising, falling) = (with_slope(steepness)?, with_slope(-steepness)?);
        let mut best =
            if rising.survey.spread() < falling.survey.spread() { rising } else { falling };
        if best.survey.spread() > 2.0 * THIN * up.spread() {
            return Ok(None);
        }
        for _ in 0..20 {
            let tilt = best.tilt(data);
            let matters =
                tilt.abs() * (across.range.1 - across.range.0) > 0.1 * best.survey.spread();
            if !matters {
                break;
            }
            best = with_slope(best.shear.slope + tilt)?;
        }
        Ok((best.survey.spread() < THIN * up.spread()).then_some(best))
    }

    /// A rounded y is spread over its step, since its residuals would make a comb. `noise` is
    /// the spread that floating-point arithmetic alone could give them.
    fn new(data: &Data, shear: Shear, rounding: f64, noise: f64) -> Result<Self> {
        let residual = |(i, (&x, &y)): (usize, (&f64, &f64))| match shear.upright[0].holds(x)
            && shear.upright[1].holds(y)
        {
            true => y + rounding * dither(i, 1) - shear.rise(x),
            false if y.is_finite() => f64::MAX,
            false => y,
        };
        let points = data.coordinates[0].iter().zip(data.coordinates[1]);
        let residuals: Vec<f64> = points.enumerate().map(residual).collect();
        match Survey::new(data, &residuals, (-FARTHEST, FARTHEST)) {
            Ok(survey) if survey.spread() > noise => Ok(Self { shear, residuals, survey }),
            _ => invalid!(
                "most of the points lie on one line or curve, so they have no density in the \
                 plane\n\
                 Estimate one coordinate alone."
            ),
        }
    }

    /// The least-squares slope of the residuals, without those far from the rest.
    fn tilt(&self, data: &Data) -> f64 {
        let (middle, spread) = (self.survey.quantile(0.5), self.survey.spread());
        let (weights, unit) = (data.weights.values(), data.weight_unit());
        // The sums of w, wu, wv, wu² and wuv, in units that cannot overflow.
        let (mut sums, width) = ([0.0; 5], self.shear.upright[0].slope(0.0));
        for (i, (x, v)) in data.coordinates[0].iter().zip(&self.residuals).enumerate() {
            let (u, v) = ((x - self.shear.origin) / width, (v - middle) / spread);
            if v.abs() < 4.0 {
                let weight = weights.map_or(1.0, |all| all[i] * unit);
                for (sum, term) in sums.iter_mut().zip([1.0, u, v, u * u, u * v]) {
                    *sum += weight * term;
                }
            }
        }
        let [total, u, v, squares, products] = sums;
        (products - u * v / total) / (squares - u * u / total) * (spread / width)
    }
}

impl Shear {
    /// y − v at `x`.
    pub fn rise(&self, x: f64) -> f64 {
        self.slope * (x - self.origin)
    }

    /// Calls `visit` with each leaning cell, an upright one that it overlaps, and the share of the
    /// first that lies in the second. `axes` are those of x and v.
    fn overlaps(&self, axes: &[Axis], mut visit: impl FnMut(usize, usize, f64)) {
        let (width, up) = (axes[0].bins, &self.upright[1]);
        let edges = Vec::from_iter((0..=up.bins).map(|row| up.value(row as f64)));
        for slice in 0..width * SLICES {
            let rise = self.rise(axes[0].value((slice as f64 + 0.5) / SLICES as f64));
            let place = |y: &f64| axes[1].position(y - rise).clamp(0.0, axes[1].bins as f64);
            let (column, places) = (slice / SLICES, Vec::from_iter(edges.iter().map(place)));
            for (row, ends) in places.windows(2).enumerate() {
                for own in ends[0] as usize..ends[1].ceil() as usize {
                    let share = ends[1].min(own as f64 + 1.0) - ends[0].max(own as f64);
                    visit(own * width + column, row * width + column, share / SLICES as f64);
                }
            }
        }
    }

    /// The share of each leaning cell that lies within the bounds of y.
    pub fn shares(&self, axes: &[Axis], counts: &[f64]) -> Vec<f64> {
        let mut shares = vec![0.0; counts.len()];
        self.overlaps(axes, |cell, _, share| shares[cell] += share);
        // The slices may all miss a corner that holds a point.
        let least = |count: f64| if count > 0.0 { 0.5 / SLICES as f64 } else { LEAST_SHARE };
        shares.iter().zip(counts).map(|(share, &count)| share.max(least(count))).collect()
    }

    /// The masses of the upright cells, from those of the leaning ones and their `shares`.
    pub fn project(&self, axes: &[Axis], masses: &[f64], shares: &[f64]) -> Vec<f64> {
        let mut upright = vec![0.0; self.upright[0].bins * self.upright[1].bins];
        self.overlaps(axes, |from, to, share| upright[to] += masses[from] * share / shares[from]);
        let total: f64 = upright.iter().sum();
        upright.into_iter().map(|mass| mass / total).collect()
    }
}
