//! Exact posterior draws of the field and its length scale.
//!
//! The Laplace Gaussian lets φ dip where there are no data, which makes spurious peaks. The true
//! posterior is that Gaussian times a factor u (Chen, Tareen and Kinney 2018), and elliptical slice
//! sampling (Murray, Adams and MacKay 2010) draws from it. The chain's state is the white noise
//! behind the Gaussian, so a Metropolis step can carry it to another length scale, and u then
//! corrects the Laplace evidence too.

use std::f64::consts::TAU;
use std::sync::Arc;

use rayon::prelude::*;

use super::curve::geodesic;
use super::{Bead, Field, Hessian, Problem};
use crate::Result;
use crate::math::elementwise::Reduction;
use crate::math::random::{self, Stream};
use crate::math::simd::Isa;
use crate::monitor::Monitor;

const CHAINS: usize = 2;
/// The most steps between two draws.
const MOST_THINNING: f64 = 300.0;

/// The Laplace approximation at one length scale.
struct Level {
    bead: Arc<Bead>,
    w: Vec<f64>,
    hessian: Box<dyn Hessian>,
    /// Its prior times its Laplace evidence. These sum to one.
    weight: f64,
}

/// The prior of each bead is its share of the curve's length, which can be normalised though 1/ℓ
/// cannot. Beads of no weight are left out.
fn levels(problem: &Problem, beads: &[Bead], best: &Bead) -> Vec<Level> {
    let masses: Vec<Vec<f64>> = beads.iter().map(|bead| problem.masses(bead.phi())).collect();
    let gap = |i: usize| masses.get(i + 1).map_or(0.0, |next| geodesic(&masses[i], next));
    let weight = |i: usize| {
        let share = gap(i) + i.checked_sub(1).map_or(0.0, gap);
        let ln_ratio = best.free_energy - beads[i].free_energy;
        // Only a comb of tied values, which the scan has refused, beats the best.
        if ln_ratio > 1.0 { 0.0 } else { share.max(1e-100) * ln_ratio.exp() }
    };
    let weights: Vec<f64> = (0..beads.len()).map(weight).collect();
    let total: f64 = weights.iter().sum();
    let kept = beads.iter().zip(weights).filter(|(_, weight)| *weight > 1e-5 * total);
    kept.map(|(bead, weight)| {
        let (w, mut hessian) = (problem.weights(bead.phi()), problem.hessian.duplicate());
        hessian.factor(&w, bead.q.sqrt());
        Level { bead: Arc::new(bead.clone()), w, hessian, weight: weight / total }
    })
    .collect()
}

struct Chain<'a> {
    problem: &'a Problem,
    levels: &'a [Level],
    rng: Stream,
    level: usize,
    noise: Vec<f64>,
    /// The departure from the level's MAP field that `noise` stands for, and its ln u.
    delta: Vec<f64>,
    ln_u: f64,
    proposal: Field,
    /// Room for the work of one step.
    fresh: Vec<f64>,
    trial: Vec<f64>,
    scratch: [Vec<f64>; 2],
}

impl<'a> Chain<'a> {
    fn new(problem: &'a Problem, levels: &'a [Level], rng: Stream) -> Self {
        let (cells, noise) =
            (vec![0.0; problem.counts.len()], vec![0.0; problem.hessian.noise_len()]);
        let mut chain = Self {
            problem,
            levels,
            rng,
            level: 0,
            fresh: noise.clone(),
            noise,
            ln_u: 0.0,
            proposal: problem.hessian.zero(),
            trial: cells.clone(),
            scratch: [cells.clone(), cells.clone()],
            delta: cells,
        };
        chain.level = chain.any_level();
        chain
    }

    fn any_level(&mut self) -> usize {
        let mut rest = random::uniform(&mut self.rng);
        let reached = |level: &Level| {
            rest -= level.weight;
            rest < 0.0
        };
        self.levels.iter().position(reached).unwrap_or(self.levels.len() - 1)
    }

    /// ln u = −Σ w (e^(−δ) − 1 + δ − δ²/2) for δ = `trial`.
    fn ln_u_of_trial(&mut self, level: usize) -> f64 {
        let (Level { bead, w, .. }, [terms, moved]) = (&self.levels[level], &mut self.scratch);
        self.problem.weigh(bead.phi(), 1.0, &self.trial, terms, moved);
        for (((term, moved), w), delta) in terms.iter_mut().zip(&*moved).zip(w).zip(&self.trial) {
            *term = w * (1.0 - delta + delta * delta / 2.0) - moved;
        }
        Isa::best().reduce(Reduction::Sum, terms)
    }

    /// One elliptical slice step. Gives the share of the variance that it renewed.
    fn slice(&mut self) -> f64 {
        self.fresh.iter_mut().for_each(|x| *x = random::normal(&mut self.rng));
        self.levels[self.level].hessian.draw(&self.fresh, &mut self.proposal);
        let threshold = self.ln_u + random::uniform(&mut self.rng).ln();
        let mut angle = TAU * random::uniform(&mut self.rng);
        let (mut low, mut high) = (angle - TAU, angle);
        while high - low > 1e-12 {
            let (sin, cos) = angle.sin_cos();
            for ((trial, old), new) in
                self.trial.iter_mut().zip(&self.delta).zip(&self.proposal.phi)
            {
                *trial = cos * old + sin * new;
            }
            let ln_u = self.ln_u_of_trial(self.level);
            if ln_u > threshold {
                self.noise
                    .iter_mut()
                    .zip(&self.fresh)
                    .for_each(|(old, new)| *old = cos * *old + sin * new);
                std::mem::swap(&mut self.delta, &mut self.trial);
                self.ln_u = ln_u;
                return sin * sin;
            }
            *(if angle < 0.0 { &mut low } else { &mut high }) = angle;
            angle = low + (high - low) * random::uniform(&mut self.rng);
        }
        0.0
    }

    /// Proposes a neighbouring length scale, or else any in proportion to its weight.
    fn jump(&mut self) {
        let (level, odds) = match random::uniform(&mut self.rng) {
            0.5.. => (self.any_level(), 1.0),
            side => {
                let level = if side < 0.25 { self.level.wrapping_sub(1) } else { self.level + 1 };
                let Some(other) = self.levels.get(level) else { return };
                (level, other.weight / self.levels[self.level].weight)
            }
        };
        if level == self.level {
            return;
        }
        self.levels[level].hessian.draw(&self.noise, &mut self.proposal);
        std::mem::swap(&mut self.trial, &mut self.proposal.phi);
        let ln_u = self.ln_u_of_trial(level);
        if random::uniform(&mut self.rng) < odds * (ln_u - self.ln_u).exp() {
            std::mem::swap(&mut self.delta, &mut self.trial);
            (self.level, self.ln_u) = (level, ln_u);
        }
    }

    /// Steps until the noise has been renewed `times` over, and gives the mean share per step.
    fn warm_up(&mut self, times: f64, monitor: &Monitor) -> Result<f64> {
        let (mut renewed, mut steps) = (0.0, 0.0);
        while renewed < times && steps < times * MOST_THINNING {
            monitor.check()?;
            self.jump();
            (renewed, steps) = (renewed + self.slice(), steps + 1.0);
        }
        Ok(renewed / steps)
    }
}

/// The bead of a draw's length scale, and its field.
type Draw = (Arc<Bead>, Vec<f64>);

/// `count` nearly independent draws, among `beads`, of which `best` is the likeliest.
pub fn sample(
    problem: &Problem,
    beads: &[Bead],
    best: &Bead,
    count: usize,
    seed: u64,
    monitor: &Monitor,
) -> Result<Vec<Draw>> {
    let levels = levels(problem, beads, best);
    let task = monitor.task("drawing densities", count as u64);
    let run = |index: usize| -> Result<(Vec<Draw>, f64)> {
        let mut chain = Chain::new(problem, &levels, random::stream(seed, index as u64));
        chain.warm_up(6.0, monitor)?;
        // The count is fixed before any draw is kept, since one that followed the path would bias them.
        let wanted = (2.0 / chain.warm_up(10.0, monitor)?).ceil();
        let draw = |_| {
            for _ in 0..wanted.min(MOST_THINNING) as usize {
                monitor.check()?;
                chain.jump();
                chain.slice();
            }
            task.advance(1);
            let bead = &levels[chain.level].bead;
            Ok((
                bead.clone(),
                bead.phi().iter().zip(&chain.delta).map(|(phi, delta)| phi + delta).collect(),
            ))
        };
        Ok(((index..count).step_by(CHAINS).map(draw).collect::<Result<_>>()?, wanted))
    };
    let chains: Vec<_> = (0..CHAINS.min(count)).into_par_iter().map(run).collect::<Result<_>>()?;
    let wanted = chains.iter().fold(0.0, |most, chain| chain.1.max(most));
    if wanted > 3.0 * MOST_THINNING {
        monitor.warn(&format!(
            "the {count} draws of this density are worth only about {:.0} independent ones; \
             narrower `bounds` or a lower `alpha` would help",
            count as f64 * MOST_THINNING / wanted
        ));
    }
    Ok(chains.into_iter().flat_map(|chain| chain.0).collect())
}
