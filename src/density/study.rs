//! From data to the MAP curve: everything that the estimates of one data set share.

use std::sync::{Arc, OnceLock};

use super::axis::Axis;
use super::data::{Data, Tally, Weights};
use super::estimate::Estimate;
use super::field::{Problem, Scan};
use super::layout::{Budget, End, Extent};
use super::settings::Settings;
use super::shear::{FARTHEST, Shear, Trend};
use super::survey::Survey;
use crate::Result;
use crate::error::invalid;
use crate::math::table::Table;
use crate::monitor::Monitor;

pub(super) struct Study {
    /// Those of the field. Under a `shear` the second is of the residual.
    pub axes: Vec<Axis>,
    pub shear: Option<Shear>,
    pub problem: Problem,
    pub scan: Scan,
    pub tally: Tally,
    /// How the weights were read, in words.
    pub weighting: String,
    /// A value that many share, and its share.
    pub atom: Option<(f64, f64)>,
    pub labels: Vec<String>,
    /// The share of each cell that a shear leaves within the bounds, and the size of that part.
    pub shares: Vec<f64>,
    pub volumes: Vec<f64>,
    pub curve: OnceLock<Table>,
}

/// The density of greatest evidence. Doubts about it go to `monitor` as warnings.
pub fn estimate(data: &Data, settings: &Settings, monitor: &Monitor) -> Result<Estimate> {
    data.check()?;
    let budget = settings.check(data)?;
    let extents = settings.extents.iter().zip(&data.coordinates);
    let study = if let Weights::Counts(_) = data.weights {
        let axes: Vec<Axis> =
            extents.map(|(extent, centres)| extent.of_centres(centres)).collect::<Result<_>>()?;
        axes.iter().try_for_each(|axis| settings.check_bins(axis.bins, axes.len()))?;
        Study::new(data, settings, axes, None, monitor)?
    } else {
        let survey =
            |(extent, values): (&Extent, &&[f64])| Survey::new(data, values, extent.limits()?);
        let surveys: Vec<Survey> = extents.map(survey).collect::<Result<_>>()?;
        let study = match &surveys[..] {
            [survey] => on_a_line(data, settings, survey, budget, monitor)?,
            _ => in_the_plane(data, settings, &surveys, budget, monitor)?,
        };
        Study { atom: surveys.iter().find_map(|survey| survey.atom), ..study }
    };
    study.doubts().iter().for_each(|doubt| monitor.warn(doubt));
    Ok(Estimate::best(Arc::new(study)))
}

/// Refines the bins until they are finer than what the estimate resolves.
fn on_a_line(
    data: &Data,
    settings: &Settings,
    survey: &Survey,
    mut budget: Budget,
    monitor: &Monitor,
) -> Result<Study> {
    let mut extent = settings.extents[0];
    // The functions of `moments` are of x itself.
    extent.stretch = extent.stretch.or((!settings.moments.is_empty()).then_some(false));
    loop {
        let study =
            Study::new(data, settings, vec![extent.lay_out(survey, budget)?], None, monitor)?;
        // Finer bins would only chase ties, unless a lattice accounts for them.
        let (axis, ties) = (&study.axes[0], survey.tied && survey.lattice.is_none());
        let free = extent.bins.is_none() && 2 * axis.bins <= budget.most && budget.zoom < 10.0;
        if !free || ties || axis.is_finest() || axis.dithered || study.resolution() > 1.0 {
            return Ok(study);
        }
        budget.zoom *= 4.0;
    }
}

/// Leans the bins along a strong correlation, unless the caller has fixed them.
fn in_the_plane(
    data: &Data,
    settings: &Settings,
    surveys: &[Survey],
    budget: Budget,
    monitor: &Monitor,
) -> Result<Study> {
    let [across, up] = settings.extents;
    let mut axes = vec![across.lay_out(&surveys[0], budget)?, up.lay_out(&surveys[1], budget)?];
    let trend = if up.is_decided() { None } else { Trend::find(data, &axes, surveys)? };
    let Some(Trend { shear, residuals, survey }) = trend else {
        return Study::new(data, settings, axes, None, monitor);
    };
    let ends = [End::Limit(-FARTHEST), End::Limit(FARTHEST)];
    axes[1] = Extent { ends, ..up }.lay_out(&survey, budget)?;
    let data = Data { coordinates: vec![data.coordinates[0], &residuals], ..data.clone() };
    Study::new(&data, settings, axes, Some(shear), monitor)
}

/// The product over the axes of `each`, for every cell.
pub(super) fn over_cells(axes: &[Axis], each: fn(&Axis) -> Vec<f64>) -> Vec<f64> {
    axes.iter().fold(vec![1.0], |inner, axis| {
        each(axis).into_iter().flat_map(|outer| inner.iter().map(move |x| x * outer)).collect()
    })
}

/// For each cell, the share that `shear` leaves within the bounds, its exposure and its size.
pub(super) fn measure(axes: &[Axis], shear: Option<&Shear>, counts: &[f64]) -> [Vec<f64>; 3] {
    let shares = shear.map_or_else(|| vec![1.0; counts.len()], |shear| shear.shares(axes, counts));
    let [exposures, volumes] = [Axis::exposures, Axis::widths].map(|each| {
        over_cells(axes, each).iter().zip(&shares).map(|(x, share)| x * share).collect()
    });
    [shares, exposures, volumes]
}

impl Study {
    fn new(
        data: &Data,
        settings: &Settings,
        axes: Vec<Axis>,
        shear: Option<Shear>,
        monitor: &Monitor,
    ) -> Result<Self> {
        let (counts, tally) = data.bin(&axes)?;
        let order = settings.order();
        let free = if axes.len() > 1 { order * (order + 1) / 2 } else { order };
        // A bin with a vanishing share of one observation holds nothing in place.
        let occupied = counts.iter().filter(|&&count| count > 1e-3).count();
        if occupied <= free || axes.iter().any(|axis| axis.bins <= order) {
            let cells = Vec::from_iter(axes.iter().map(|axis| axis.bins.to_string())).join(" × ");
            invalid!(
                "the data occupy only {occupied} of {cells} bins, and alpha = {order} needs at \
                 least {}\n\
                 If they take so few distinct values, lower `alpha` or use `categorical`. If the \
                 box is too wide for the grid, as one far outlier makes it, narrow `bounds` or \
                 leave out `grid`. Clusters too narrow for any grid that spans them need an \
                 estimate each.",
                free + 1
            );
        }
        let [shares, exposures, volumes] = measure(&axes, shear.as_ref(), &counts);
        if !volumes.iter().all(|volume| volume.is_normal()) {
            invalid!(
                "the bins are too small or too large for their density to be a number; rescale \
                 the data"
            );
        }
        let problem = Problem::new(counts, &exposures, settings.roughness(&axes)?)?;
        let weighting = match data.weights {
            Weights::Equal => "values",
            Weights::Frequencies(_) => "values with frequency weights",
            Weights::Importance(_) => "values with importance weights",
            Weights::Counts(_) => "bins with counts",
        };
        let scan = Scan::new(&problem, monitor)?;
        Ok(Self {
            axes,
            problem,
            scan,
            tally,
            weighting: weighting.into(),
            shear,
            shares,
            labels: data.labels.clone(),
            atom: None,
            volumes,
            curve: OnceLock::new(),
        })
    }

    /// The bins of x and y themselves.
    pub fn upright(&self) -> &[Axis] {
        self.shear.as_ref().map_or(&self.axes, |shear| &shear.upright)
    }

    /// y less the second coordinate of the field, at `x`.
    pub fn rise(&self, x: f64) -> f64 {
        self.shear.as_ref().map_or(0.0, |shear| shear.rise(x))
    }

    /// The mean density in each upright cell, from the masses of the field's cells.
    pub fn densities(&self, masses: &[f64]) -> Vec<f64> {
        let ratios = |masses: &[f64], volumes: &[f64]| {
            masses.iter().zip(volumes).map(|(mass, volume)| mass / volume).collect()
        };
        let Some(shear) = &self.shear else { return ratios(masses, &self.volumes) };
        let masses = shear.project(&self.axes, masses, &self.shares);
        ratios(&masses, &over_cells(&shear.upright, Axis::widths))
    }

    /// The bins over which the best estimate averages where the data are densest.
    fn resolution(&self) -> f64 {
        let best = &self.scan.beads[self.scan.best];
        let densest =
            self.problem.total * self.problem.masses(best.phi()).into_iter().fold(0.0, f64::max);
        (best.q * densest).powf(-0.5 / self.problem.roughness.order() as f64)
    }

    /// −∫ Q ln Q, by bins.
    pub fn entropy(&self, masses: &[f64]) -> f64 {
        masses
            .iter()
            .zip(&self.volumes)
            .map(|(mass, volume)| -mass * (mass.ln() - volume.ln()))
            .sum()
    }
}
