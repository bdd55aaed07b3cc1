//! An ensemble of walkers that propose moves for each other, so that no scale has to be tuned.
//!
//! The moves are the stretch (Goodman and Weare 2010, Eqs. 7 and 9) and differential evolution
//! (ter Braak 2006, Eq. 2). Walkers of one ensemble depend on each other, so each chain of a run is
//! an ensemble of its own.

use rand::RngExt;

use super::chains::{Chain, Trail};
use super::{SampleOptions, start};
use crate::Result;
use crate::draws::Origin;
use crate::error::invalid;
use crate::math::random::{self, Stream};
use crate::math::statistics::Sample;
use crate::model::{Evaluator, Plan};
use crate::monitor::{Monitor, Task};
use crate::store::{resume, stored};

/// The correlation of one walker's draws that the spacing aims at, and the most that it accepts.
const CORRELATION: (f64, f64) = (0.3, 0.5);

pub const ALONE: &str = "The walkers of one ensemble cannot check each other. Use `chains: 4`.";

/// A log posterior that counts its calls, and rejects what is not finite.
pub struct Height {
    pub density: Evaluator,
    pub calls: u64,
    /// Whether the walkers have reached the posterior. A NaN met before then says nothing about that.
    pub arrived: bool,
}

resume!(Height { calls, arrived; density });

impl Height {
    pub fn new(plan: &Plan) -> Self {
        Self { density: plan.evaluator(), calls: 0, arrived: false }
    }

    /// At `proposal`, which was made from `current`.
    #[inline]
    pub fn at(&mut self, proposal: &[f64], current: &[f64]) -> Result<f64> {
        let height = match self.density.call(proposal)?[0] {
            value if value < f64::INFINITY => value,
            _ if !self.arrived => f64::NEG_INFINITY,
            _ => start::meets_edge(&mut self.density, current, proposal)
                .map(|_| f64::NEG_INFINITY)?,
        };
        self.calls += 1;
        Ok(height)
    }
}

/// The Metropolis rule, for the log of the ratio.
#[inline]
pub fn accepts(ln_ratio: f64, rng: &mut Stream) -> bool {
    ln_ratio >= 0.0 || rng.sample::<f64, _>(rand_distr::Exp1) > -ln_ratio
}

pub struct Ensemble {
    pub(super) height: Height,
    pub(super) rng: Stream,
    pub(super) walkers: Vec<Vec<f64>>,
    heights: Vec<f64>,
    proposal: Vec<f64>,
    /// The sweeps between one draw of a walker and its next.
    spacing: usize,
    /// The worst correlation of those draws that warm-up measured.
    correlation: f64,
    /// The walker whose draw is next.
    turn: usize,
    /// The moves made so far of the sweeps in hand.
    moves: usize,
    warming: Warming,
    options: SampleOptions,
    /// For the steps that would have to begin again after a pause.
    patient: Monitor,
}

/// How far the warm-up has come.
struct Warming {
    /// The coordinates that have been given a spread.
    spread: usize,
    /// The rounds of the approach, the best median height in them, and how many were calm at the end.
    rounds: usize,
    best: f64,
    calm: usize,
    /// The walkers at each look, while the spacing is being found.
    history: Vec<Vec<f64>>,
    is_spaced: bool,
    is_done: bool,
}

stored!(Warming { spread, rounds, best, calm, history, is_spaced, is_done });
resume!(Ensemble {
    height, rng, walkers, heights, spacing, correlation, turn, moves, warming;
    proposal, options, patient
});

impl Ensemble {
    pub fn new(plan: &Plan, options: &SampleOptions, rng: Stream, monitor: &Monitor) -> Self {
        let (best, history) = (f64::NEG_INFINITY, Vec::new());
        Self {
            height: Height::new(plan),
            rng,
            walkers: Vec::new(),
            heights: Vec::new(),
            proposal: vec![0.0; plan.dimension()],
            spacing: 2 + plan.dimension(),
            correlation: 0.0,
            turn: 0,
            moves: 0,
            warming: Warming {
                spread: 0,
                rounds: 0,
                best,
                calm: 0,
                history,
                is_spaced: false,
                is_done: false,
            },
            options: options.clone(),
            patient: monitor.clone(),
        }
    }

    /// Brings the walkers to the bulk of the posterior.
    pub(super) fn settle(&mut self, monitor: &Monitor) -> Result<()> {
        const MOST_NUMBERS: usize = 10_000_000;
        let dimension = self.proposal.len();
        let count = self.options.walkers.unwrap_or(3 * dimension + 8);
        if (2 * dimension + 2) * dimension > MOST_NUMBERS {
            invalid!("{dimension} dimensions are too many for an ensemble of walkers");
        } else if count < 2 * dimension + 2 || count.saturating_mul(dimension) > MOST_NUMBERS {
            invalid!(
                "an ensemble in {dimension} dimensions takes from {} to {} walkers, not {count}",
                2 * dimension + 2,
                MOST_NUMBERS / dimension
            );
        }
        while self.walkers.len() < count {
            monitor.check()?;
            let (density, mut rng) = (&mut self.height.density, self.rng.clone());
            match &self.options.start {
                None => self.walkers.push(start::find(density, 1, &mut rng, &self.patient)?),
                given => {
                    self.walkers =
                        vec![start::first(density, given.as_ref(), &mut rng, &self.patient)?; count]
                }
            }
            self.rng = rng;
        }
        while let Some(walker) = self.walkers.get(self.heights.len()) {
            monitor.check()?;
            self.heights.push(self.height.at(walker, walker)?);
        }
        while self.warming.spread < dimension {
            monitor.check()?;
            self.spread_out(self.warming.spread)?;
            self.warming.spread += 1;
        }
        self.approach(monitor).map(|()| self.height.arrived = true)
    }

    fn other(&mut self, taken: &[usize]) -> usize {
        loop {
            let pick = self.rng.random_range(0..self.walkers.len());
            if !taken.contains(&pick) {
                return pick;
            }
        }
    }

    /// Moves walker `i` to the proposal, if the Metropolis rule says so.
    fn offer(&mut self, i: usize, ln_factor: f64) -> Result<bool> {
        let height = self.height.at(&self.proposal, &self.walkers[i])?;
        let accepted = accepts(height - self.heights[i] + ln_factor, &mut self.rng);
        if accepted {
            std::mem::swap(&mut self.walkers[i], &mut self.proposal);
            self.heights[i] = height;
        }
        Ok(accepted)
    }

    /// Offers each walker `count` moves, less those of an earlier call that was interrupted.
    fn sweep(&mut self, count: usize, monitor: &Monitor) -> Result<()> {
        let walkers = self.walkers.len();
        for i in (0..walkers).cycle().skip(self.moves % walkers).take(count * walkers - self.moves)
        {
            monitor.check()?;
            let before = self.rng.clone();
            self.propose(i).inspect_err(|_| self.rng = before)?;
            self.moves += 1;
        }
        self.moves = 0;
        Ok(())
    }

    #[inline]
    fn propose(&mut self, i: usize) -> Result<bool> {
        let dimension = self.proposal.len() as f64;
        let (kind, u): (f64, f64) = self.rng.random();
        let a = self.other(&[i]);
        let (b, factor, ln_factor) = if kind < 0.15 {
            let z = (1.0 + u).powi(2) / 2.0;
            (i, 1.0 - z, (dimension - 1.0) * z.ln())
        } else {
            // A whole difference jumps between modes, and a short one follows a curved ridge.
            let usual = 2.38 / (2.0 * dimension).sqrt();
            let factor = match kind {
                ..0.2 => 1.0,
                ..0.3 => usual * (0.05 + 0.45 * u),
                _ => usual * (0.8 + 0.4 * u),
            };
            (self.other(&[i, a]), factor, 0.0)
        };
        let (own, a, b) = (&self.walkers[i], &self.walkers[a], &self.walkers[b]);
        for (((new, own), a), b) in self.proposal.iter_mut().zip(own).zip(a).zip(b) {
            *new = own + factor * (a - b);
        }
        self.offer(i, ln_factor)
    }

    /// Gives coordinate `k` a spread if it has none, since no move could.
    fn spread_out(&mut self, k: usize) -> Result<()> {
        if self.walkers.iter().any(|walker| walker[k] != self.walkers[0][k]) {
            return Ok(());
        }
        let before =
            (self.walkers.clone(), self.heights.clone(), self.rng.clone(), self.height.calls);
        self.scatter(k)
            .inspect_err(|_| (self.walkers, self.heights, self.rng, self.height.calls) = before)
    }

    /// The step is the largest that the posterior accepts, whatever the units.
    fn scatter(&mut self, k: usize) -> Result<()> {
        let first = self.walkers[0][k];
        let mut step = if first == 0.0 { 1.0 } else { 0.1 * first.abs() };
        for i in 0..self.walkers.len() {
            for _ in 0..200 {
                self.patient.check()?;
                self.proposal.copy_from_slice(&self.walkers[i]);
                self.proposal[k] += step * random::normal(&mut self.rng);
                if self.offer(i, 0.0)? {
                    step *= 2.0;
                    break;
                }
                step /= 2.0;
            }
        }
        Ok(())
    }

    /// Sweeps until the walkers stop climbing. One that lags far below the rest starts again from
    /// another, since it could take for ever to find them.
    fn approach(&mut self, monitor: &Monitor) -> Result<()> {
        const MOST_ROUNDS: usize = 1000;
        let (dimension, count) = (self.proposal.len() as f64, self.walkers.len());
        // The log density of a normal posterior scatters by √(d/2).
        let scatter = (dimension / 2.0).sqrt();
        while self.warming.rounds < MOST_ROUNDS && self.warming.calm < 3 {
            self.sweep(self.spacing + 4, monitor)?;
            let level = Sample::unweighted(&self.heights).quantiles(&[0.25, 0.5, 0.75]);
            // While the upper half differs widely all are still climbing, and few are lost.
            let floor = level[2] - 12.0 - 4.0 * scatter - 3.0 * (level[2] - level[1]);
            let mut moved = false;
            for i in 0..count {
                let source = self.other(&[i]);
                if self.heights[i] < floor && self.heights[source] >= floor {
                    (self.walkers[i], self.heights[i]) =
                        (self.walkers[source].clone(), self.heights[source]);
                    moved = true;
                }
            }
            let gathered = level[2] - level[0] < 5.0 * scatter + 5.0;
            let Warming { rounds, best, calm, .. } = &mut self.warming;
            let rising = level[1] > *best + 1.5 * scatter / (count as f64).sqrt() + 0.3;
            *calm = if rising || moved || !gathered { 0 } else { *calm + 1 };
            (*rounds, *best) = (*rounds + 1, best.max(level[1]));
        }
        Ok(())
    }

    /// Widens the spacing until a walker's draws are nearly independent. That also ends burn-in.
    fn find_spacing(&mut self, monitor: &Monitor) -> Result<()> {
        const SNAPSHOTS: usize = 6;
        let widest = 25 * (2 + self.proposal.len());
        while !self.warming.is_spaced {
            while self.warming.history.len() <= SNAPSHOTS * self.walkers.len() {
                if !self.warming.history.is_empty() {
                    self.sweep(self.spacing, monitor)?;
                }
                self.warming.history.extend_from_slice(&self.walkers);
            }
            let history = std::mem::take(&mut self.warming.history);
            let correlation = |k: usize| {
                let values = Vec::from_iter(history.iter().map(|walker| walker[k]));
                let (sd, later) = (Sample::unweighted(&values).sd(), &values[self.walkers.len()..]);
                let jumps: f64 =
                    later.iter().zip(&values).map(|(b, a)| ((b - a) / sd).powi(2)).sum();
                1.0 - jumps / (2 * later.len()) as f64
            };
            self.correlation = (0..self.proposal.len()).map(correlation).fold(0.0, f64::max);
            self.warming.is_spaced = self.correlation <= CORRELATION.1 || self.spacing == widest;
            if !self.warming.is_spaced {
                let factor = (CORRELATION.0.ln() / self.correlation.ln()).clamp(1.5, 4.0);
                self.spacing = ((self.spacing as f64 * factor) as usize).min(widest);
            }
        }
        Ok(())
    }
}

impl Chain for Ensemble {
    fn warm_up(&mut self, monitor: &Monitor) -> Result<()> {
        if !self.warming.is_done {
            self.settle(monitor)?;
            self.find_spacing(monitor)?;
            self.sweep(self.options.warmup.unwrap_or(0), monitor)?;
            self.warming.is_done = true;
        }
        Ok(())
    }

    fn advance(
        &mut self,
        count: usize,
        trail: &mut Trail,
        monitor: &Monitor,
        task: &Task,
    ) -> Result<()> {
        for _ in 0..count {
            if self.turn == 0 {
                self.sweep(self.spacing, monitor)?;
            }
            trail.push(&self.walkers[self.turn], false);
            self.turn = (self.turn + 1) % self.walkers.len();
            task.advance(1);
        }
        Ok(())
    }

    fn whereabouts(&self) -> Vec<&[f64]> {
        self.walkers.iter().map(Vec::as_slice).collect()
    }

    fn strands(&self) -> usize {
        self.walkers.len()
    }

    fn report(chains: &[&Self], origin: &mut Origin) {
        origin.calls = chains.iter().map(|chain| chain.height.calls).sum();
        if chains.len() == 1 {
            origin.faults.push(ALONE.into());
        }
        // Many walkers that hardly move would pass for many independent draws.
        if chains.iter().any(|chain| chain.correlation > 0.9) {
            origin.faults.push(
                "The walkers hardly move, as between separate modes or along a curved ridge. Try \
                 `method: \"nested\"`."
                    .into(),
            );
        }
    }
}
