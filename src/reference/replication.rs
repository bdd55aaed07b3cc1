//! The reference prior of any model of one parameter, from its definition (Appendix B, Eq. 32).
//!
//! ln π(θ) is the mean, over samples of k replications drawn at θ, of the log posterior at θ under
//! a flat prior. Every θ uses the same random numbers, so much of the noise cancels in a ratio.

use std::sync::Arc;

use nalgebra::{DMatrix, DVector};
use rayon::prelude::*;

use crate::distribution::{Distribution, Kind};
use crate::error::invalid;
use crate::graph::{Backend, Evaluator, Program, Trace, Value};
use crate::math::quadrature::integrate;
use crate::math::statistics::Sample;
use crate::math::table::Table;
use crate::math::{random, text};
use crate::model::{Coordinates, Model, Observation, Observer, Statement, Usage};
use crate::monitor::Monitor;
use crate::{Error, Result};

const PURPOSE: &str = "the reference prior";
/// Samples that share a thread's working memory, and the fewest and most for one θ.
const BATCH: usize = 32;
const FEWEST_SAMPLES: usize = 4 * BATCH;
const MOST_SAMPLES: usize = 1 << 16;
const MOST_VALUES: usize = 10_000;
const MOST_NUMBERS: usize = 1_000_000;
/// The likelihood is integrated out to this far below its peak.
const DEPTH: f64 = 14.0;
/// Where likelihood ratios serve as control variates, in widths of the likelihood.
const PROBES: [f64; 4] = [-0.1, -0.05, 0.05, 0.1];

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// k. By default 500, or fewer if one replication is many numbers.
    pub replications: Option<usize>,
    /// The standard error at which a ratio is good enough, relative to it.
    pub precision: f64,
    pub seed: u64,
}

/// k replications of all of a model's observations.
struct Experiment<'a> {
    model: &'a Model,
    replications: usize,
    bounds: [f64; 2],
    /// From each observation's arguments and data to the log likelihood.
    program: Arc<Program>,
    seed: u64,
    monitor: &'a Monitor,
}

fn replicated(one: &Observation, distribution: &Distribution, k: usize) -> Result<Distribution> {
    let copies =
        one.data.as_ref().map_or(1, |data| data.len() / distribution.shape().size().max(1));
    distribution.iid(k * copies)
}

/// A table `theta prior error`, where `prior` is π(θ)/π(`origin`).
pub fn reference_prior(
    model: &Model,
    thetas: &[f64],
    origin: f64,
    settings: Settings,
    monitor: &Monitor,
) -> Result<Table> {
    if !(1e-4..).contains(&settings.precision) {
        invalid!(
            "`precision` must be at least 1e-4, but it is {}",
            text::plain(settings.precision)
        );
    }
    if thetas.len() > MOST_VALUES {
        invalid!("{PURPOSE} is found at up to {MOST_VALUES} values, not {}", thetas.len());
    }
    let bounds = bounds(model)?;
    if let Some(theta) =
        thetas.iter().chain([&origin]).find(|&&x| !(bounds[0] < x && x < bounds[1]))
    {
        let [theta, low, high] = [*theta, bounds[0], bounds[1]].map(text::plain);
        invalid!(
            "{PURPOSE} is found strictly inside the parameter's range, {low} to {high}, and not \
             at {theta}"
        );
    }
    let experiment = Experiment::new(model, bounds, origin, settings, monitor)?;
    let task = monitor.task("reference prior", thetas.len() as u64);
    let mut base = Samples::new(&experiment, origin)?;
    let (mut ratios, mut errors) = (Vec::new(), Vec::new());
    for &theta in thetas {
        let (mut samples, mut count) = (Samples::new(&experiment, theta)?, FEWEST_SAMPLES);
        let (mean, error) = loop {
            let pairs = samples.ln_posteriors(count)?.into_iter().zip(base.ln_posteriors(count)?);
            let differences = Vec::from_iter(pairs.map(|(here, there)| here - there));
            let differences = Sample::unweighted(&differences);
            let error = differences.sd() / (count as f64).sqrt();
            if error <= settings.precision || count == MOST_SAMPLES {
                break (differences.mean(), error);
            }
            let needed = 1.2 * count as f64 * (error / settings.precision).powi(2);
            count = (needed as usize).clamp(count + BATCH, MOST_SAMPLES).next_multiple_of(BATCH);
        };
        ratios.push(mean.exp());
        errors.push(mean.exp() * error);
        task.advance(1);
    }
    Table::new([
        ("theta", thetas.to_vec().into()),
        ("prior", ratios.into()),
        ("error", errors.into()),
    ])
}

/// The range of the model's one parameter.
fn bounds(model: &Model) -> Result<[f64; 2]> {
    let size = model.dimension(Coordinates::Declared);
    let prior = model.outline().iter().find_map(|statement| match statement {
        Statement::Parameter { prior, .. } if size == 1 && prior.kind() != Kind::Discrete => {
            Some(prior)
        }
        _ => None,
    });
    let Some(prior) = prior else {
        invalid!(
            "{PURPOSE} needs a model of one continuous parameter, and this one has {size} \
             numbers\n\
             For several use `jeffreys`."
        );
    };
    let [low, high] = prior.support()?;
    Ok([low.known()?[0], high.known()?[0]])
}

impl<'a> Experiment<'a> {
    fn new(
        model: &'a Model,
        bounds: [f64; 2],
        theta: f64,
        settings: Settings,
        monitor: &'a Monitor,
    ) -> Result<Self> {
        let mut observer = model.observer(PURPOSE, Usage::VALUES)?;
        let observations = observer.at(&[theta])?;
        let size = |one: &Observation| {
            one.data.as_ref().map_or(one.distribution.shape().size(), |data| data.len())
        };
        let numbers = observations.iter().map(size).sum::<usize>().max(1);
        let replications = settings.replications.unwrap_or((5000 / numbers).clamp(2, 500));
        if replications < 2 || replications.saturating_mul(numbers) > MOST_NUMBERS {
            invalid!(
                "`k` must be at least 2, and give at most {MOST_NUMBERS} numbers, but it is \
                 {replications} times {numbers}"
            );
        }
        let (trace, mut total) = (Trace::default(), Value::from(0.0));
        for one in observations {
            let mut symbolic = one.distribution.clone();
            symbolic.args_mut().iter_mut().for_each(|arg| *arg = trace.input(arg.shape()));
            let many = replicated(one, &symbolic, replications)?;
            let [inside, term] = many.score(&trace.input(many.shape()))?;
            total = Value::compute(&[&total, &inside, &term], |_, x| x[1].guard(x[0] + x[2]))?;
        }
        let program = Program::new(&trace.finish(&[&total])?.simplified(), Backend::fastest());
        Ok(Self { model, replications, bounds, program, seed: settings.seed, monitor })
    }

    fn trial(&self) -> Result<Trial<'_>> {
        let (observer, evaluator) =
            (self.model.observer(PURPOSE, Usage::VALUES)?, self.program.evaluator());
        Ok(Trial { experiment: self, observer, evaluator, inputs: Vec::new(), lens: Vec::new() })
    }
}

/// One sample, and its likelihood.
struct Trial<'a> {
    experiment: &'a Experiment<'a>,
    observer: Observer,
    evaluator: Evaluator,
    inputs: Vec<f64>,
    /// The length of each observation's data.
    lens: Vec<usize>,
}

impl Trial<'_> {
    fn draw(&mut self, theta: f64, index: usize) -> Result<()> {
        let rng = &mut random::stream(self.experiment.seed, index as u64);
        (self.inputs, self.lens) = Default::default();
        for one in self.observer.at(&[theta])? {
            for arg in one.distribution.args() {
                self.inputs.extend_from_slice(&arg.known()?);
            }
            let data = replicated(one, &one.distribution, self.experiment.replications)?
                .draw(rng)?
                .known()?;
            self.inputs.extend_from_slice(&data);
            self.lens.push(data.len());
        }
        Ok(())
    }

    /// −∞ where the parameter or the model is not valid.
    fn ln_likelihood(&mut self, theta: f64) -> Result<f64> {
        self.experiment.monitor.check()?;
        let [low, high] = self.experiment.bounds;
        let observations = match (low..=high).contains(&theta).then(|| self.observer.at(&[theta])) {
            Some(Ok(observations)) => observations,
            Some(Err(Error::Interrupted)) => return Err(Error::Interrupted),
            _ => return Ok(f64::NEG_INFINITY),
        };
        let mut start = 0;
        for (one, len) in observations.iter().zip(&self.lens) {
            for arg in one.distribution.args() {
                let arg = arg.known()?;
                self.inputs[start..start + arg.len()].copy_from_slice(&arg);
                start += arg.len();
            }
            start += len;
        }
        Ok(self.evaluator.call(&self.inputs)[0].max(f64::NEG_INFINITY))
    }

    /// The least distance, to a factor of two, at which the likelihood is down by two on both sides.
    fn width(&mut self, theta: f64) -> Result<f64> {
        let peak = self.ln_likelihood(theta)?;
        let mut width = (1e-14 * theta.abs()).max(1e-100);
        while self.ln_likelihood(theta - width)?.max(self.ln_likelihood(theta + width)?)
            > peak - 2.0
        {
            width *= 2.0;
            if width > 1e100 {
                return improper(theta);
            }
        }
        Ok(width)
    }

    /// Where the likelihood ends or becomes negligible, going from θ in steps that double.
    fn end(&mut self, theta: f64, mut step: f64, mut peak: f64) -> Result<f64> {
        let (mut inner, mut outer) = (theta, theta + step);
        loop {
            match self.ln_likelihood(outer)? {
                f64::NEG_INFINITY => break,
                value if value < peak - DEPTH => return Ok(outer),
                _ if step.abs() > 1e100 => return improper(theta),
                value => peak = peak.max(value),
            }
            (inner, outer, step) = (outer, outer + step, 2.0 * step);
        }
        // A sample from a non-regular model allows only an interval of θ.
        for _ in 0..16 {
            let middle = inner.midpoint(outer);
            *(if self.ln_likelihood(middle)? > f64::NEG_INFINITY {
                &mut inner
            } else {
                &mut outer
            }) = middle;
        }
        Ok(inner)
    }

    /// The log posterior at θ under a flat prior, and then the likelihood ratios at the probes less one.
    fn score(&mut self, theta: f64, width: f64) -> Result<[f64; 5]> {
        let here = self.ln_likelihood(theta)?;
        let ends = [self.end(theta, -width, here)?, self.end(theta, width, here)?];
        let ratio = |x: f64| self.ln_likelihood(x).map_or(f64::NAN, |value| (value - here).exp());
        // The rule's estimate of its error is far above the error itself.
        let mut scores =
            [-integrate(ratio, &[ends[0], ends[0].midpoint(ends[1]), ends[1]], 1e-3).value.ln(); 5];
        for (score, probe) in scores[1..].iter_mut().zip(PROBES) {
            *score = (self.ln_likelihood(theta + probe * width)? - here).exp_m1();
        }
        if !scores[0].is_finite() {
            invalid!("the likelihood of a sample drawn at {theta} cannot be integrated");
        }
        Ok(scores)
    }

    /// The range of each observation at θ, if the model is valid there.
    fn supports(&mut self, theta: f64) -> Option<Vec<f64>> {
        let [low, high] = self.experiment.bounds;
        let observations =
            self.observer.at(&[theta]).ok().filter(|_| low < theta && theta < high)?;
        let ends = observations.iter().flat_map(|one| one.distribution.support()).flatten();
        Some(ends.flat_map(|end| end.known()).flat_map(|end| end.to_vec()).collect())
    }
}

fn improper<T>(theta: f64) -> Result<T> {
    invalid!(
        "the likelihood of a sample drawn at {theta} does not fall off\n\
         Check that the data depend on the parameter, or raise `k`."
    )
}

/// The samples drawn so far at one θ.
struct Samples<'a> {
    experiment: &'a Experiment<'a>,
    theta: f64,
    width: f64,
    /// Whether the data have the same range at the probes. A likelihood ratio then has mean one.
    is_regular: bool,
    scores: Vec<[f64; 5]>,
}

impl<'a> Samples<'a> {
    fn new(experiment: &'a Experiment<'a>, theta: f64) -> Result<Self> {
        let (mut trial, mut widths) = (experiment.trial()?, [0.0; 5]);
        for (index, width) in widths.iter_mut().enumerate() {
            trial.draw(theta, MOST_SAMPLES + index)?;
            *width = trial.width(theta)?;
        }
        widths.sort_by(f64::total_cmp);
        let (width, own) = (widths[2], trial.supports(theta));
        let is_regular = PROBES.iter().all(|probe| trial.supports(theta + probe * width) == own);
        Ok(Self { experiment, theta, width, is_regular, scores: Vec::new() })
    }

    /// The first `count` log posteriors, less the noise that the likelihood ratios explain.
    fn ln_posteriors(&mut self, count: usize) -> Result<Vec<f64>> {
        let batches = (self.scores.len() / BATCH..count / BATCH).into_par_iter().map(|batch| {
            let mut trial = self.experiment.trial()?;
            let each = (batch * BATCH..(batch + 1) * BATCH).map(|index| {
                trial.draw(self.theta, index)?;
                trial.score(self.theta, self.width)
            });
            each.collect::<Result<Vec<_>>>()
        });
        for batch in batches.collect::<Vec<_>>() {
            self.scores.extend(batch?);
        }
        let mut values = DVector::from_fn(count, |i, _| self.scores[i][0]);
        if self.is_regular {
            // The first column takes the mean, which is all that the controls must leave.
            let controls =
                DMatrix::from_fn(count, 5, |i, j| if j == 0 { 1.0 } else { self.scores[i][j] });
            if let Ok(mut effects) = controls.clone().svd(true, true).solve(&values, 1e-7) {
                effects[0] = 0.0;
                values -= controls * effects;
            }
        }
        Ok(values.data.into())
    }
}
