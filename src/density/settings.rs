//! What a caller may ask of an estimate, and the limits on it.

use super::axis::Axis;
use super::data::{Data, Weights};
use super::field::Roughness;
use super::layout::{Budget, End, Extent};
use crate::Result;
use crate::error::invalid;
use crate::math::text::plain;

/// A function whose mean the estimate shares with the data.
pub type Moment<'a> = &'a dyn Fn(f64) -> Result<f64>;

#[derive(Clone, Default)]
pub struct Settings<'a> {
    /// One for each axis. In one dimension the second is ignored.
    pub extents: [Extent; 2],
    /// The order of the derivative that is penalised: 3 unless given.
    pub alpha: Option<usize>,
    /// MaxEnt for these, in place of the powers of x below `alpha`.
    pub moments: Vec<Moment<'a>>,
    /// A tighter limit on the bins that an axis chooses for itself.
    pub most_bins: Option<usize>,
}

const MOST_ALPHA: usize = 5;
const MOST_BINS: usize = 250_000;
/// The longest side in two dimensions for α = 2 to 5, set by time and then by rounding error.
const MOST_SIDES: [usize; 4] = [200, 160, 64, 28];

impl Settings<'_> {
    pub(super) fn order(&self) -> usize {
        if self.moments.is_empty() { self.alpha.unwrap_or(3) } else { self.moments.len() + 1 }
    }

    pub(super) fn check(&self, data: &Data) -> Result<Budget> {
        let (order, dimensions) = (self.order(), data.coordinates.len());
        let extents = &self.extents[..dimensions];
        let periodic = extents.iter().any(|extent| extent.periodic);
        let placed = |extent: &Extent| {
            extent.bins.is_some()
                || extent.stretch == Some(true)
                || extent.ends != [End::Unknown; 2]
        };
        if !self.moments.is_empty() {
            if self.alpha.is_some() {
                invalid!("give `alpha` or `moments`, not both: each sets the MaxEnt family");
            } else if periodic || dimensions > 1 || extents[0].stretch == Some(true) {
                invalid!("`moments` are for one dimension that is neither periodic nor stretched");
            } else if order > MOST_ALPHA {
                invalid!("there can be at most {} `moments`, not {}", MOST_ALPHA - 1, order - 1);
            }
        } else if !(dimensions..=MOST_ALPHA).contains(&order) {
            let place = if dimensions > 1 { " in two dimensions" } else { "" };
            invalid!("`alpha` must be from {dimensions} to {MOST_ALPHA}{place}, not {order}");
        } else if periodic && dimensions > 1 {
            invalid!("only a density in one dimension can be periodic");
        }
        if matches!(data.weights, Weights::Counts(_)) && extents.iter().any(placed) {
            invalid!(
                "`counts` come with their own bins, so `bounds`, `grid` and `stretch` do not \
                 apply\n\
                 Use `weights` to bin them anew."
            );
        }
        extents
            .iter()
            .filter_map(|extent| extent.bins)
            .try_for_each(|bins| self.check_bins(bins, dimensions))?;
        if dimensions > 1 {
            // Bins are too few to spend on empty margins.
            let side = MOST_SIDES[order - 2].min(64);
            return Ok(Budget { least: side, most: side, heavy: 12.0, margin: 0.25, zoom: 1.0 });
        }
        let most = match self.moments.len() {
            0 => self.most_bins.unwrap_or(100_000),
            // Rounding in the functions grows with the bins, to the power of their number.
            count => [20_000, 20_000, 2000, 300][count - 1],
        };
        Ok(Budget { least: 100, most, heavy: 50.0, margin: 0.7, zoom: 1.0 })
    }

    pub(super) fn check_bins(&self, bins: usize, dimensions: usize) -> Result<()> {
        let order = self.order();
        let most = if dimensions > 1 { MOST_SIDES[order - 2] } else { MOST_BINS };
        if !(order + 1..=most).contains(&bins) {
            let what = if dimensions > 1 { "each side of the grid" } else { "the grid" };
            invalid!(
                "with alpha = {order} {what} must have from {} to {most} bins, not {bins}",
                order + 1
            );
        }
        Ok(())
    }

    pub(super) fn roughness(&self, axes: &[Axis]) -> Result<Roughness> {
        let tabulate = |(index, moment): (usize, &Moment)| -> Result<Vec<f64>> {
            let at = |x: f64| match moment(x)? {
                value if value.is_finite() => Ok(value),
                value => invalid!(
                    "moment {index} is {} at x = {}, the centre of a bin\n\
                     Give `bounds` within which it is finite.",
                    plain(value),
                    plain(x)
                ),
            };
            axes[0].centres().into_iter().map(at).collect()
        };
        Ok(match axes {
            [x, y] => Roughness::Plane { alpha: self.order(), sides: [x.bins, y.bins] },
            _ if axes[0].periodic => Roughness::Ring(self.order()),
            _ if self.moments.is_empty() => Roughness::Line(self.order()),
            _ => Roughness::Moments(
                self.moments.iter().enumerate().map(tabulate).collect::<Result<_>>()?,
            ),
        })
    }
}

/// Refuses a grid from a file that no estimate could have.
pub(super) fn check_grid(axes: &[Axis], alpha: usize) -> Result<()> {
    if !(1..=2).contains(&axes.len()) || !(axes.len()..=MOST_ALPHA).contains(&alpha) {
        invalid!("no density has {} axes and alpha = {alpha}", axes.len());
    }
    let settings = Settings { alpha: Some(alpha), ..Settings::default() };
    axes.iter().try_for_each(|axis| settings.check_bins(axis.bins, axes.len()))
}
