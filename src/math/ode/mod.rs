//! Initial value problems, with steps that adapt and a method that changes if the system is stiff.
//!
//! Each component's error is held to a share of its own size, so units do not matter. There is no
//! absolute tolerance: a component near zero is excused only the rounding noise measured in its slope.

mod explicit;
mod implicit;

use crate::Result;
use crate::error::domain;
use explicit::Explicit;

/// After this many explicit steps, the implicit method is given a try.
const PATIENCE: usize = 200;
/// About how many explicit steps one implicit step costs.
const IMPLICIT_COST: f64 = 10.0;

/// Writes dy/dt, given t and y.
pub trait Derivative: FnMut(f64, &[f64], &mut [f64]) -> Result<()> {}
impl<F: FnMut(f64, &[f64], &mut [f64]) -> Result<()>> Derivative for F {}

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The relative error allowed in one step.
    pub tolerance: f64,
    /// The limit on steps, apart from those that end at a requested time.
    pub steps: usize,
}

struct State {
    start: f64,
    /// Counted from the start, so that an epoch costs no digits.
    elapsed: f64,
    /// The times between which the system has no known jump.
    smooth: [f64; 2],
    y: Vec<f64>,
    slope: Vec<f64>,
    /// The greatest size of each component so far.
    peak: Vec<f64>,
}

impl State {
    #[inline]
    fn time_after(&self, step: f64) -> f64 {
        (self.start + (self.elapsed + step)).max(self.smooth[0]).min(self.smooth[1])
    }
}

/// The end of a step that may yet be refused.
struct Trial {
    y: Vec<f64>,
    error: Vec<f64>,
}

struct Solver<F> {
    f: F,
    settings: Settings,
    floors: Vec<(usize, f64)>,
    state: State,
    trial: Trial,
    explicit: Explicit,
    /// The size of the next step.
    step: f64,
    /// While the implicit method is in use, the step that the explicit one last managed.
    stiff: Option<f64>,
    steps: usize,
    /// Whether the last step passed only by allowing for noise.
    noisy: bool,
}

/// Fills a row of `out` for each of `times`, which lead away from `start` in order. No step
/// crosses any of `landmarks`, where `f` may jump.
///
/// `floors` is empty, or gives each component another and a share: its size is taken to be at
/// least that share of the other's.
pub fn solve(
    f: impl Derivative,
    (start, y0): (f64, &[f64]),
    times: &[f64],
    landmarks: &[f64],
    floors: Vec<(usize, f64)>,
    settings: Settings,
    out: &mut [f64],
) -> Result<()> {
    let Some(&end) = times.last() else { return Ok(()) };
    let sign = if end < start { -1.0 } else { 1.0 };
    let mut before = start;
    for &time in times {
        if !(time - before).is_finite() || sign * time < sign * before {
            domain!(
                "the times must be finite and lead away from the start in order, but {time:?} follows {before:?}"
            );
        }
        before = time;
    }
    if let Some(y) = y0.iter().find(|y| !y.is_finite()) {
        domain!("the initial state holds {y}");
    }
    let between = |t: &f64| sign * start < sign * t && sign * t < sign * end;
    let mut stops: Vec<f64> = landmarks.iter().copied().filter(between).chain([end]).collect();
    stops.sort_by(|a, b| (sign * a).total_cmp(&(sign * b)));
    stops.dedup();

    let (len, zeros) = (y0.len(), vec![0.0; y0.len()]);
    let peak = y0.iter().map(|y| y.abs()).collect();
    let mut solver = Solver {
        f,
        settings,
        floors,
        state: State {
            start,
            elapsed: 0.0,
            smooth: [start; 2],
            y: y0.into(),
            slope: zeros.clone(),
            peak,
        },
        trial: Trial { y: zeros.clone(), error: zeros },
        explicit: Explicit::new(len),
        step: 0.0,
        stiff: None,
        steps: 0,
        noisy: false,
    };
    let mut rows = times.iter().zip(out.chunks_mut(len)).peekable();
    let mut from = start;
    for stop in stops {
        solver.enter(
            from,
            stop,
            [from != start || landmarks.contains(&start), stop != end || landmarks.contains(&end)],
        )?;
        while let Some((&time, row)) = rows.next_if(|(time, _)| sign * **time <= sign * stop) {
            solver.advance(time - start)?;
            row.copy_from_slice(&solver.state.y);
        }
        solver.advance(stop - start)?;
        from = stop;
    }
    Ok(())
}

impl<F: Derivative> Solver<F> {
    /// Starts a stretch of time with no landmark inside it, though either end may be one.
    fn enter(&mut self, from: f64, to: f64, jumps: [bool; 2]) -> Result<()> {
        let (low, high, state) = (from.min(to), from.max(to), &mut self.state);
        let inside = |end: f64, next: f64| if jumps[usize::from(end == to)] { next } else { end };
        state.smooth = [inside(low, low.next_up()), inside(high, high.next_down())];
        (self.f)(state.time_after(0.0), &state.y, &mut state.slope)?;
        if let Some(slope) = state.slope.iter().find(|slope| !slope.is_finite()) {
            domain!("the derivative is {slope} at t = {from:?}");
        }
        let spans = state.y.iter().zip(&state.slope).map(|(y, slope)| (y / slope).abs());
        let span = spans.filter(|&span| span > 0.0).fold(0.1 * (high - low), f64::min);
        if self.step == 0.0 {
            self.step = (0.1 * span).max(1e-9 * (high - low));
        }
        Ok(())
    }

    /// Steps until `goal` has elapsed.
    fn advance(&mut self, goal: f64) -> Result<()> {
        while self.state.elapsed != goal {
            let left = goal - self.state.elapsed;
            let least = (8.0 * f64::EPSILON * self.state.elapsed.abs()).max(1e-60 * goal.abs());
            self.step = self.step.max(least);
            let size = left.abs() / (left.abs() / self.step - 0.01).ceil().max(1.0);
            let (arrives, h) = (size == left.abs(), size.copysign(left));
            let excess = self.attempt(h)?;
            let order = if self.stiff.is_some() { implicit::ORDER } else { Explicit::ORDER };
            let factor = (0.85 * excess.powf(-1.0 / order)).clamp(0.1, 4.0);
            let passes = excess <= 1.0 || self.step <= least && self.is_harmless_jump();
            let time = self.state.time_after(0.0);
            if passes {
                self.accept(if arrives { goal } else { self.state.elapsed + h })?;
            } else if self.step <= least {
                domain!(
                    "the solution cannot be continued past t = {time:?}: it is singular there, or its derivative is not finite"
                );
            }
            // A step that was cut short says little about how long the next may be.
            let cut_short = passes && arrives && factor > 1.0;
            self.step = if cut_short { self.step.max(size * factor) } else { size * factor };
            if !(passes && arrives) {
                self.steps += 1;
                if self.steps > self.settings.steps {
                    domain!(
                        "the solution reached only t = {time:?} in {} steps\n\
                         If it is smooth and merely long, raise the option `steps`.",
                        self.settings.steps
                    );
                }
                self.choose_method(goal)?;
            }
        }
        Ok(())
    }

    /// Tries a step, and gives its error as a multiple of what is allowed.
    fn attempt(&mut self, h: f64) -> Result<f64> {
        match self.stiff {
            None => self.explicit.step(&mut self.f, &self.state, h, &mut self.trial)?,
            Some(_) => implicit::step(&mut self.f, &self.state, h, &mut self.trial)?,
        }
        let strict = self.excess(|_| 0.0);
        if strict == f64::INFINITY || strict <= 1.0 && !self.noisy {
            return Ok(strict);
        }
        let noise = self.noise()?;
        let excess = self.excess(|i| match self.stiff {
            None => h.abs() * noise[i],
            // A stiff component forgets its noise long before the step ends.
            Some(_) => (h.abs() * noise[i]).min(1e-13 * self.state.peak[i]),
        });
        self.noisy = excess < 0.5 * strict;
        Ok(excess)
    }

    fn excess(&self, excused: impl Fn(usize) -> f64) -> f64 {
        let mut worst: f64 = 0.0;
        for (i, (new, error)) in self.trial.y.iter().zip(&self.trial.error).enumerate() {
            if !(new + error).is_finite() {
                return f64::INFINITY;
            }
            let floor =
                self.floors.get(i).map_or(0.0, |&(other, share)| share * self.state.y[other].abs());
            let allowed = self.settings.tolerance * new.abs().max(self.state.y[i].abs()).max(floor);
            worst = worst.max(error / (allowed + excused(i) + 1e-300));
        }
        worst
    }

    /// How much each slope changes when the state is moved by a few roundings.
    fn noise(&mut self) -> Result<Vec<f64>> {
        let state = &self.state;
        let mut noise = vec![f64::INFINITY; state.y.len()];
        let (mut moved, mut slope) = (state.y.clone(), state.slope.clone());
        // The lesser of two sides, so that a jump is not taken for noise.
        for side in [32.0 * f64::EPSILON, -32.0 * f64::EPSILON] {
            // Uneven, so that the moves do not cancel in a difference.
            let share = |i: usize| 2.0 * (0.618 * (i + 1) as f64 + 0.3).fract() - 1.0;
            (0..moved.len()).for_each(|i| moved[i] = state.y[i] * (1.0 + side * share(i)));
            (self.f)(state.time_after(0.0), &moved, &mut slope)?;
            (0..noise.len())
                .for_each(|i| noise[i] = noise[i].min((slope[i] - state.slope[i]).abs()));
        }
        Ok(noise.into_iter().map(|x| if x.is_finite() { x } else { 0.0 }).collect())
    }

    /// Whether the shortest possible step fails only in components that are leaving zero.
    fn is_harmless_jump(&self) -> bool {
        let peak = &self.state.peak;
        self.excess(
            |i| if peak[i] == 0.0 { f64::INFINITY } else { self.settings.tolerance * peak[i] },
        ) <= 1.0
    }

    fn accept(&mut self, elapsed: f64) -> Result<()> {
        let state = &mut self.state;
        state.elapsed = elapsed;
        std::mem::swap(&mut state.y, &mut self.trial.y);
        state.peak.iter_mut().zip(&state.y).for_each(|(peak, y)| *peak = peak.max(y.abs()));
        (self.f)(state.time_after(0.0), &state.y, &mut state.slope)
    }

    /// Stiffness is what makes the implicit method the cheaper, so the two are simply raced.
    fn choose_method(&mut self, goal: f64) -> Result<()> {
        let left = goal - self.state.elapsed;
        if let Some(explicit) = self.stiff {
            self.stiff = self.stiff.filter(|_| self.step > explicit);
        } else if self.steps.is_multiple_of(PATIENCE)
            && self.state.y.len() <= implicit::MOST_EQUATIONS
        {
            let size = IMPLICIT_COST * self.step;
            self.stiff = Some(self.step);
            if self.attempt(size.copysign(left))? <= 1.0 {
                self.step = size;
            } else {
                self.stiff = None;
            }
        }
        Ok(())
    }
}
