//! Adaptive Metropolis (Haario, Saksman and Tamminen 2001): a normal proposal whose covariance is
//! learnt in warm-up and then held fixed.

use nalgebra::DMatrix;

use super::chains::{Chain, Trail};
use super::ensemble::{Ensemble, Height, accepts};
use super::{SampleOptions, start};
use crate::Result;
use crate::draws::Origin;
use crate::error::invalid;
use crate::math::random::{self, Stream};
use crate::math::simd::Isa;
use crate::math::{Array, Shape, linalg};
use crate::model::{Coordinates, Model, Plan};
use crate::monitor::{Monitor, Task};
use crate::store::{resume, stored};

pub struct Metropolis {
    height: Height,
    rng: Stream,
    position: Vec<f64>,
    level: f64,
    /// Rows whose outer products sum to the covariance.
    root: Vec<f64>,
    scale: f64,
    noise: Vec<f64>,
    proposal: Vec<f64>,
    /// The steps made so far towards the next draw, or in the window of the warm-up.
    steps: usize,
    /// A single walker would take far longer to find the posterior and its scales.
    scouts: Ensemble,
    warming: Warming,
    options: SampleOptions,
    /// For the search for a start, which would have to begin again after a pause.
    patient: Monitor,
}

/// How far the warm-up has come.
struct Warming {
    /// The draws in each window that is left, the one in hand last.
    windows: Vec<usize>,
    repeats: usize,
    /// The draws of this window, and the level at its start.
    visited: Vec<Vec<f64>>,
    before: f64,
}

stored!(Warming { windows, repeats, visited, before });
resume!(Metropolis {
    height, rng, position, level, root, scale, steps, scouts, warming;
    noise, proposal, options, patient
});

impl Metropolis {
    pub fn new(plan: &Plan, options: &SampleOptions, rng: Stream, monitor: &Monitor) -> Self {
        let dimension = plan.dimension();
        let total = options.warmup.unwrap_or(200 + 20 * dimension);
        let windows = vec![total / 8, total / 2, total / 4, total / 8];
        Self {
            height: Height { arrived: true, ..Height::new(plan) },
            scouts: Ensemble::new(plan, options, rng.clone(), monitor),
            rng,
            position: Vec::new(),
            level: 0.0,
            root: Vec::new(),
            scale: 2.38 / (dimension as f64).sqrt(),
            noise: vec![0.0; dimension],
            proposal: vec![0.0; dimension],
            steps: 0,
            warming: Warming { windows, repeats: 0, visited: Vec::new(), before: 0.0 },
            options: options.clone(),
            patient: monitor.clone(),
        }
    }

    /// Finds the first position, and the first shape of the proposal.
    fn begin(&mut self, monitor: &Monitor) -> Result<()> {
        let mut rng = self.rng.clone();
        let (position, root) = match &self.options.covariance {
            Some(covariance) => {
                let (density, given) = (&mut self.height.density, self.options.start.as_ref());
                let position = start::first(density, given, &mut rng, &self.patient)?;
                let root = free_root(density.plan().model(), &position, covariance)?;
                (position, root)
            }
            None => {
                self.scouts.settle(monitor)?;
                (rng, self.height.calls) = (self.scouts.rng.clone(), self.scouts.height.calls);
                (self.scouts.walkers[0].clone(), covariance_root(&self.scouts.walkers, &[]))
            }
        };
        self.level = self.height.at(&position, &position)?;
        (self.position, self.root, self.rng, self.warming.before) =
            (position, root, rng, self.level);
        Ok(())
    }

    /// The steps between draws: about half of the autocorrelation time of a normal posterior.
    fn spacing(&self) -> usize {
        2 + 2 * self.position.len()
    }

    fn step(&mut self, monitor: &Monitor) -> Result<bool> {
        monitor.check()?;
        let before = self.rng.clone();
        // A few steps of other sizes reach into tails and necks.
        let scale = self.scale
            * match random::uniform(&mut self.rng) {
                ..0.05 => 0.2,
                ..0.1 => 3.0,
                _ => 1.0,
            };
        self.noise.fill_with(|| scale * random::normal(&mut self.rng));
        Isa::best().vector_matrix(&self.noise, &self.root, &mut self.proposal);
        self.proposal.iter_mut().zip(&self.position).for_each(|(new, old)| *new += old);
        let level =
            self.height.at(&self.proposal, &self.position).inspect_err(|_| self.rng = before)?;
        self.steps += 1;
        let accepted = accepts(level - self.level, &mut self.rng);
        if accepted {
            std::mem::swap(&mut self.position, &mut self.proposal);
            self.level = level;
        }
        Ok(accepted)
    }

    /// Windows that double. One in which the chain was still climbing does not count.
    fn adapt(&mut self, monitor: &Monitor) -> Result<()> {
        const MOST_REPEATS: usize = 200;
        let dimension = self.position.len();
        // The best acceptance rates of Gelman, Roberts and Gilks (1996), roughly.
        let target = 0.23 + 0.2 / dimension as f64;
        while let Some(&window) = self.warming.windows.last() {
            for i in self.steps..window * self.spacing() {
                let accepted = f64::from(self.step(monitor)?);
                self.scale *= ((accepted - target) / (1.0 + i as f64).sqrt()).exp();
                if i.is_multiple_of(self.spacing()) {
                    self.warming.visited.push(self.position.clone());
                }
            }
            let Warming { windows, repeats, visited, before } = &mut self.warming;
            windows.pop();
            // The last window tunes only the scale.
            if !windows.is_empty() && visited.len() > 2 {
                let usual = 2.38 / (dimension as f64).sqrt();
                let old = Vec::from_iter(self.root.iter().map(|x| x * self.scale / usual));
                (self.root, self.scale) = (covariance_root(visited, &old), usual);
            }
            if self.options.warmup.is_none()
                && self.level > *before + 10.0 + dimension as f64
                && *repeats < MOST_REPEATS
            {
                windows.push(window);
                *repeats += 1;
            }
            (*visited, *before, self.steps) = (Vec::new(), self.level, 0);
        }
        Ok(())
    }
}

/// The triangular root of the covariance of `points`. An `old` root counts as one point for each
/// dimension, which keeps the rank full.
fn covariance_root(points: &[Vec<f64>], old: &[f64]) -> Vec<f64> {
    let (count, dimension) = (points.len(), points[0].len());
    let prior_rows = old.len() / dimension;
    let mean =
        |k: usize| points.iter().map(|point| point[k] - points[0][k]).sum::<f64>() / count as f64;
    let means = Vec::from_iter((0..dimension).map(mean));
    let norm = ((count + prior_rows) as f64).sqrt();
    let root = linalg::triangular_factor(count + prior_rows, dimension, |k, start, out| {
        for (i, out) in (start..).zip(out) {
            *out = match points.get(i) {
                Some(point) => point[k] - points[0][k] - means[k],
                None => old[(i - count) * dimension + k] * (dimension as f64).sqrt(),
            } / norm;
        }
    });
    root.to_vec()
}

/// A root in free coordinates, near `free`, of a covariance of the declared parameters.
fn free_root(model: &Model, free: &[f64], covariance: &Array) -> Result<Vec<f64>> {
    let declared = model.dimension(Coordinates::Declared);
    if covariance.shape() != Shape::Matrix(declared, declared) {
        invalid!("the model has {declared} parameters, but `covariance` is {}", covariance.shape());
    }
    let lower = linalg::to_nalgebra(linalg::cholesky(covariance.view())?.view());
    let record = model.record(Coordinates::Free, free)?;
    let centre: Vec<Array> =
        record.parameters().map(|(_, value)| value.known()).collect::<Result<_>>()?;
    let centre: Vec<f64> = centre.iter().flat_map(|values| values.iter().copied()).collect();
    // The change in the free coordinates along each column of the root, by a short step that may go either way.
    let shift = |j: usize, step: f64| -> Result<Vec<f64>> {
        let moved = Vec::from_iter(
            centre.iter().zip(lower.column(j).iter()).map(|(x, along)| x + step * along),
        );
        Ok(model
            .locate(&model.name(&moved))?
            .iter()
            .zip(free)
            .map(|(new, old)| (new - old) / step)
            .collect())
    };
    let mut rows = DMatrix::zeros(free.len() + declared, free.len());
    for j in 0..declared {
        rows.row_mut(j).copy_from_slice(&shift(j, 0.05).or_else(|_| shift(j, -0.05))?);
    }
    // A little in every direction, for the free coordinates that no parameter shows.
    for k in 0..free.len() {
        rows[(declared + k, k)] =
            if free.len() == declared { 0.0 } else { 0.1 * rows.column(k).norm().max(1e-3) };
    }
    Ok(linalg::from_nalgebra(&rows.qr().unpack_r()).to_vec())
}

impl Chain for Metropolis {
    fn warm_up(&mut self, monitor: &Monitor) -> Result<()> {
        if self.position.is_empty() {
            self.begin(monitor)?;
        }
        self.adapt(monitor)
    }

    fn advance(
        &mut self,
        count: usize,
        trail: &mut Trail,
        monitor: &Monitor,
        task: &Task,
    ) -> Result<()> {
        for _ in 0..count {
            (self.steps..self.spacing()).try_for_each(|_| self.step(monitor).map(drop))?;
            self.steps = 0;
            trail.push(&self.position, false);
            task.advance(1);
        }
        Ok(())
    }

    fn whereabouts(&self) -> Vec<&[f64]> {
        if self.position.is_empty() {
            return self.scouts.whereabouts();
        }
        self.warming.visited.iter().chain([&self.position]).map(Vec::as_slice).collect()
    }

    fn report(chains: &[&Self], origin: &mut Origin) {
        origin.calls = chains.iter().map(|chain| chain.height.calls).sum();
    }
}
