//! One density of a study: the best, one at a chosen length scale, or a posterior draw.

use std::any::Any;
use std::fmt;
use std::sync::{Arc, OnceLock};

use super::axis::Axis;
use super::data::Tally;
use super::field::{self, Bead};
use super::line::Line;
use super::study::Study;
use super::surface::Surface;
use crate::Result;
use crate::distribution::{Distribution, Form};
use crate::error::invalid;
use crate::math::statistics::Sample;
use crate::math::table::Table;
use crate::math::text::plain;
use crate::math::{MAX_LEN, Shape};
use crate::monitor::Monitor;

/// Cheap to clone.
#[derive(Clone)]
pub struct Estimate(pub(super) Arc<Inner>);

pub(super) struct Inner {
    pub study: Arc<Study>,
    pub role: Role,
    line: OnceLock<Line>,
    surface: OnceLock<Surface>,
    /// The densities of the draws behind the bands.
    band: OnceLock<Vec<Vec<f64>>>,
}

pub(super) enum Role {
    Best,
    Fixed(Bead),
    /// The bead that it was drawn around, and its field.
    Draw(Arc<Bead>, Vec<f64>),
}

impl fmt::Debug for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.brief())
    }
}

impl Estimate {
    pub(super) fn new(study: Arc<Study>, role: Role) -> Self {
        let (line, surface, band) = Default::default();
        Self(Arc::new(Inner { study, role, line, surface, band }))
    }

    pub(super) fn best(study: Arc<Study>) -> Self {
        Self::new(study, Role::Best)
    }

    /// The estimate that `distribution` is, if it is one.
    pub fn of(distribution: &Distribution) -> Option<&Self> {
        match distribution.form() {
            Form::Elements(law) => (&**law as &dyn Any).downcast_ref(),
            Form::Joint(joint, _) => (&**joint as &dyn Any).downcast_ref(),
        }
    }

    pub fn distribution(&self) -> Result<Distribution> {
        match self.axes() {
            [_] => Distribution::new(Arc::new(self.clone()), Vec::new()),
            _ => Distribution::joint(self.clone(), Shape::Vector(2), Vec::new()),
        }
    }

    pub(super) fn bead(&self) -> &Bead {
        match &self.0.role {
            Role::Best => &self.0.study.scan.beads[self.0.study.scan.best],
            Role::Fixed(bead) => bead,
            Role::Draw(bead, _) => bead,
        }
    }

    fn phi(&self) -> &[f64] {
        if let Role::Draw(_, phi) = &self.0.role { phi } else { self.bead().phi() }
    }

    pub(super) fn line(&self) -> &Line {
        self.0.line.get_or_init(|| Line::new(&self.axes()[0], self.phi()))
    }

    pub(super) fn surface(&self) -> &Surface {
        self.0.surface.get_or_init(|| Surface::new(&self.0.study, self.phi()))
    }

    /// The bins on which [`Self::values`] and the bands are given.
    pub fn axes(&self) -> &[Axis] {
        self.0.study.upright()
    }

    /// The name of a coordinate, if the data had one.
    pub fn label(&self, side: usize) -> Option<&str> {
        self.0.study.labels.get(side).map(String::as_str)
    }

    pub fn tally(&self) -> Tally {
        self.0.study.tally
    }

    pub fn alpha(&self) -> usize {
        self.0.study.problem.roughness.order()
    }

    pub fn is_draw(&self) -> bool {
        matches!(self.0.role, Role::Draw(..))
    }

    /// ℓ along each axis: infinite for MaxEnt.
    pub fn length_scales(&self) -> Vec<f64> {
        let relative = self.0.study.problem.relative_length(self.bead().q);
        self.0.study.axes.iter().map(|axis| axis.length() * relative).collect()
    }

    /// ln E: the log of the evidence for this length scale over that for MaxEnt (Eq. 27).
    pub fn ln_evidence_ratio(&self) -> f64 {
        self.0.study.scan.ln_evidence(self.bead())
    }

    /// Eq. 29. If it is positive, some finite length scale beats MaxEnt.
    pub fn k(&self, monitor: &Monitor) -> Result<f64> {
        self.0.study.scan.k(&self.0.study.problem, monitor)
    }

    /// The density in each cell, with the first axis varying fastest.
    pub fn values(&self) -> Vec<f64> {
        self.0.study.densities(&self.0.study.problem.masses(self.phi()))
    }

    /// The same for the binned data.
    pub fn histogram(&self) -> Vec<f64> {
        let problem = &self.0.study.problem;
        self.0.study.densities(&Vec::from_iter(problem.counts.iter().map(|n| n / problem.total)))
    }

    pub fn entropy(&self) -> f64 {
        self.0.study.entropy(&self.0.study.problem.masses(self.phi()))
    }

    /// The MAP density whose length scale along the first axis is `length`, which may be infinite.
    pub fn at(&self, length: f64, monitor: &Monitor) -> Result<Self> {
        // By this q the MAP density is the histogram to the last digit.
        const ROUGHEST: f64 = 1e16;
        let Study { problem, scan, .. } = &*self.0.study;
        let side = self.axes()[0].length();
        if length.is_nan() || length <= 0.0 {
            invalid!(
                "a length scale must be positive, not {}\n`d.histogram` is the limit at zero.",
                plain(length)
            );
        } else if problem.q(length / side) > ROUGHEST {
            invalid!(
                "a length scale of {length:e} is far below the width of a bin\n\
                 `d.histogram` is the limit at zero."
            );
        }
        let q = problem.q(length / side);
        let bead = if q < 1e-200 { scan.beads[0].clone() } else { scan.at(problem, q, monitor)? };
        Ok(Self::new(self.0.study.clone(), Role::Fixed(bead)))
    }

    /// The MAP curve from MaxEnt to the histogram.
    pub fn curve(&self, monitor: &Monitor) -> Result<Table> {
        let study = &*self.0.study;
        if let Some(table) = study.curve.get() {
            return Ok(table.clone());
        }
        let stations =
            field::trace(&study.problem, &study.scan, |masses| study.entropy(masses), monitor)?;
        let column = |read: &dyn Fn(&field::Station) -> f64| {
            Vec::from_iter(stations.iter().map(read)).into()
        };
        let side = self.axes()[0].length();
        let table = Table::new([
            ("length_scale", column(&|station| side * study.problem.relative_length(station.q))),
            ("log_evidence_ratio", column(&|station| station.ln_evidence)),
            ("entropy", column(&|station| station.entropy)),
            ("distance", column(&|station| station.distance)),
        ])?;
        Ok(study.curve.get_or_init(|| table).clone())
    }

    /// Posterior draws: over all length scales for the best estimate, and otherwise at this one.
    pub fn ensemble(&self, count: usize, seed: u64, monitor: &Monitor) -> Result<Vec<Self>> {
        let study = &self.0.study;
        let beads = match &self.0.role {
            Role::Best => &study.scan.beads[..],
            Role::Fixed(bead) => std::slice::from_ref(bead),
            Role::Draw(..) => {
                invalid!("this density is one posterior draw, so it has no error bars of its own")
            }
        };
        let most = (MAX_LEN / study.volumes.len()).min(1_000_000);
        if count > most {
            invalid!("on this grid an ensemble can have at most {most} densities, not {count}");
        }
        let draws = field::sample(&study.problem, beads, self.bead(), count, seed, monitor)?;
        Ok(draws
            .into_iter()
            .map(|(bead, phi)| Self::new(study.clone(), Role::Draw(bead, phi)))
            .collect())
    }

    /// The ends of the central interval of each cell's density. Every call uses the same draws.
    pub fn band(&self, probability: f64, monitor: &Monitor) -> Result<[Vec<f64>; 2]> {
        if !(0.0 < probability && probability < 1.0) {
            invalid!(
                "a band holds a probability between 0 and 1, such as 0.68, not {}",
                plain(probability)
            );
        }
        let cells: usize = self.axes().iter().map(|axis| axis.bins).product();
        let draws = match self.0.band.get() {
            Some(draws) => draws,
            None => {
                let draws = self.ensemble((1_000_000 / cells).clamp(200, 1000), 0, monitor)?;
                self.0.band.get_or_init(|| draws.iter().map(Self::values).collect())
            }
        };
        let ends = |cell: usize| {
            let values: Vec<f64> = draws.iter().map(|draw| draw[cell]).collect();
            let ends = Sample::unweighted(&values)
                .quantiles(&[0.5 - probability / 2.0, 0.5 + probability / 2.0]);
            (ends[0], ends[1])
        };
        let (lower, upper) = (0..cells).map(ends).unzip();
        Ok([lower, upper])
    }

    /// The centres of the cells that are higher than all around them, and at least `floor` times
    /// as high as the highest. Each has one number for each axis.
    pub fn modes(&self, floor: f64) -> Vec<Vec<f64>> {
        let Study { axes, problem, shares, volumes, .. } = &*self.0.study;
        let mut values = problem.masses(self.phi());
        for (cell, value) in values.iter_mut().enumerate() {
            // Beyond the bounds the field is only continued.
            *value = if shares[cell] < 1e-3 { 0.0 } else { *value / volumes[cell] };
        }
        let (width, height) =
            (axes[0].bins as isize, axes.get(1).map_or(1, |axis| axis.bins) as isize);
        let least = floor * values.iter().copied().fold(0.0, f64::max);
        let peak = |&cell: &usize| {
            let (column, row) = (cell as isize % width, cell as isize / width);
            let around =
                (-1..=1).flat_map(|down| (-1..=1).map(move |across| (column + across, row + down)));
            let others = around
                .map(|(i, j)| (if axes[0].periodic { i.rem_euclid(width) } else { i }, j))
                .filter(|(i, j)| (0..width).contains(i) && (0..height).contains(j))
                .map(|(i, j)| (j * width + i) as usize);
            // Of two equal neighbours the first counts, and a flat density has no mode.
            let (mut rises, mut highest) = (false, values[cell] >= least);
            for other in others {
                rises |= values[other] < values[cell] * (1.0 - 1e-12);
                highest &=
                    values[other] < values[cell] || values[other] == values[cell] && other >= cell;
            }
            rises && highest
        };
        let place = |cell: usize| {
            let x = axes[0].value((cell % width as usize) as f64 + 0.5);
            let y = axes.get(1).map(|axis| {
                let (low, high) = self.axes()[1].bounds;
                let row = (cell / width as usize) as f64 + 0.5;
                (axis.value(row) + self.0.study.rise(x)).clamp(low, high)
            });
            std::iter::once(x).chain(y).collect()
        };
        (0..values.len()).filter(peak).map(place).collect()
    }

    /// The smooth density at `x`, in one dimension.
    pub fn pdf(&self, x: f64) -> f64 {
        let (axis, x) = (&self.axes()[0], self.axes()[0].wrap(x));
        if axis.holds(x) { self.line().ln_density(x).exp() } else { 0.0 }
    }
}
