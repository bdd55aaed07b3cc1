//! A tier as the distribution of a series, for use in a model.

use std::fmt;
use std::sync::Arc;

use super::exact::{Solver, Wanted};
use super::fourier::product;
use super::projected::Projected;
use super::{Route, Series, Tier, keep};
use crate::Result;
use crate::distribution::{Distribution, Joint, Law, Space, Statistic, families};
use crate::error::invalid;
use crate::fisher::sandwich::mean;
use crate::graph::{Expr, Graph, Native, Value};
use crate::math::dense::{self, Matrix};
use crate::math::{Array, Shape, View};
use crate::monitor::Monitor;

/// Its arguments are the signals, and the log₁₀ power of each noise component.
#[derive(Clone)]
struct Likelihood {
    series: Series,
    tier: Tier,
    solver: Arc<dyn Solver>,
    /// Whether one power serves all components.
    common: bool,
    /// The part of ln L that the solver leaves out.
    offset: f64,
    monitor: Monitor,
}

impl fmt::Debug for Likelihood {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} likelihood", self.tier.name())
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Job {
    Density,
    /// The gradient in the signals, followed by that in the powers if they vary.
    Slopes {
        powers: bool,
    },
    /// From white noise to this noise.
    Colour,
}

/// Takes series, a channel after another, and then the powers.
#[derive(Debug)]
struct Operation(Likelihood, Job);

impl Likelihood {
    fn size(&self) -> usize {
        self.series.channels * self.series.grid.n
    }

    fn node<'g>(&self, graph: &'g Graph, job: Job, args: &[Expr<'g>]) -> Expr<'g> {
        let shape = match job {
            Job::Density => Shape::Scalar,
            Job::Slopes { .. } => Shape::Vector(self.size() + self.series.names.len()),
            Job::Colour => Shape::Vector(self.size()),
        };
        graph.native(Arc::new(Operation(self.clone(), job)), args, shape)
    }
}

impl Native for Operation {
    fn name(&self) -> &str {
        "gapped series"
    }

    fn evaluate(&self, args: &[View], out: &mut [f64]) {
        let (Self(likelihood, job), series, powers) = (self, args[0].data, args[1].data);
        let wanted = match job {
            Job::Colour => return out.copy_from_slice(&likelihood.series.colour(powers, series)),
            Job::Density => Wanted::Value,
            Job::Slopes { powers: false } => Wanted::Pull,
            Job::Slopes { powers: true } => Wanted::Tilt,
        };
        match likelihood.solver.score(powers, &likelihood.series.cleared(series), wanted) {
            Ok(score) if wanted == Wanted::Value => out[0] = score.value + likelihood.offset,
            Ok(score) => out.copy_from_slice(&[score.pull, score.tilt].concat()),
            Err(error)
                if wanted == Wanted::Value
                    && (error.is_domain() || likelihood.monitor.is_cancelled()) =>
            {
                out[0] = f64::NEG_INFINITY
            }
            Err(_) => out.fill(f64::NAN),
        }
    }

    fn adjoints<'g>(
        &self,
        graph: &'g Graph,
        args: &[Expr<'g>],
        _: Expr<'g>,
        adjoint: Expr<'g>,
    ) -> Vec<Option<Expr<'g>>> {
        if self.1 != Job::Density {
            return args.iter().map(|arg| Some(graph.fill(f64::NAN, arg.shape()))).collect();
        }
        let slopes = self.0.node(graph, Job::Slopes { powers: args[1].constant().is_none() }, args);
        vec![
            Some(slopes.slice(0, args[0].shape()) * -adjoint),
            Some(slopes.slice(self.0.size(), args[1].shape()) * adjoint),
        ]
    }

    fn cost(&self, args: &[Shape]) -> f64 {
        args[0].size() as f64
            * if matches!(self.0.tier, Tier::Exact | Tier::Full) { 300.0 } else { 8.0 }
    }
}

impl Joint for Likelihood {
    fn name(&self) -> &str {
        "a gapped series"
    }

    fn written(&self, args: &[String]) -> String {
        format!("series.likelihood(\"{}\", {})", self.tier.name(), args.join(", "))
    }

    fn space(&self) -> Space {
        Space::Free
    }

    fn contains<'g>(&self, _: &'g Graph, _: &[Expr<'g>], _: Expr<'g>) -> Expr<'g> {
        1.0.into()
    }

    fn mask(&self) -> Option<&[f64]> {
        Some(&self.series.mask)
    }

    fn ln_density<'g>(&self, graph: &'g Graph, p: &[Expr<'g>], x: Expr<'g>) -> Expr<'g> {
        let flat = Shape::Vector(self.size());
        let one = |row: usize| {
            self.node(
                graph,
                Job::Density,
                &[x.slice(row * self.size(), flat) - p[0].slice(0, flat), p[1]],
            )
        };
        graph.vector(&Vec::from_iter((0..x.shape().size() / self.size()).map(one)))
    }

    fn cube_len(&self) -> usize {
        self.size()
    }

    /// Whatever the tier, a draw is the true series, with zeros in its gaps.
    fn transform<'g>(&self, graph: &'g Graph, p: &[Expr<'g>], uniform: Expr<'g>) -> Expr<'g> {
        let noise = self.node(graph, Job::Colour, &[uniform.normal_quantile(), p[1]]);
        (p[0].slice(0, noise.shape()) + noise)
            * graph.constant(self.series.mask.repeat(self.series.channels).into())
    }

    fn marginals(&self, p: &[Value]) -> Result<(Arc<dyn Law>, Vec<Value>)> {
        let share = |part: &Vec<f64>| {
            self.series.fourier.total(part.iter().copied()) / self.series.grid.n as f64
        };
        let variances = Value::from(Vec::from_iter(self.series.eigenvalues().iter().map(share)));
        let mask =
            Value::from(Array::new(p[0].shape(), self.series.mask.repeat(self.series.channels)));
        let args = Value::compute_all(&[&p[0], &p[1], &variances, &mask], |_, x| {
            vec![x[0] * x[3], ((x[1] * std::f64::consts::LN_10).exp() * x[2]).sum().sqrt() * x[3]]
        })?;
        let normal = families::all().into_iter().find(|law| law.name() == "normal");
        Ok((normal.expect("it is among the families"), args))
    }

    fn statistic(&self, _: &[Value], _: Statistic) -> Result<Value> {
        invalid!("a gapped series has no formula for its mode or entropy")
    }

    /// The information that the tier believes it has.
    fn information(&self, p: &[Array], slopes: &[Matrix]) -> Option<Result<Matrix>> {
        let (n, monitor) = (self.series.grid.n, &self.monitor);
        let signal = |channel: usize| {
            self.solver.signal_information(&p[1], &slopes[0].rows(channel * n, n).into(), monitor)
        };
        let all = || {
            let signal = (0..self.series.channels).map(signal).sum::<Result<Matrix>>()?;
            let noise = if slopes[1].iter().all(|&x| x == 0.0) {
                return Ok(signal);
            } else if self.common
                && self.tier == Tier::Exact
                && self.series.route()? == Route::Iterative
            {
                // A common scale needs no estimate: each sample tells as much of it.
                let one = 0.5 * std::f64::consts::LN_10.powi(2) * self.series.observed() as f64;
                Matrix::from_fn(p[1].len(), p[1].len(), |a, b| if a + b == 0 { one } else { 0.0 })
            } else {
                mean(&self.solver.noise_information(&p[1], monitor)?)
            };
            Ok(signal
                + self.series.channels as f64 * dense::inner(&slopes[1], &(noise * &slopes[1])))
        };
        Some(all())
    }
}

impl Series {
    /// The signals as one value, and a power for each component.
    fn arguments(&self, signals: &Value, powers: &Value) -> Result<[Value; 2]> {
        let (n, channels, count) = (self.grid.n, self.channels, self.names.len());
        let signals = match signals.shape() {
            Shape::Scalar => signals.part(
                0,
                if channels == 1 { Shape::Vector(n) } else { Shape::Matrix(channels, n) },
            )?,
            shape
                if shape == Shape::Matrix(channels, n)
                    || channels == 1 && shape == Shape::Vector(n) =>
            {
                signals.clone()
            }
            shape => invalid!(
                "the signals must be a list with a vector of {n} samples for each of the \
                 {channels} channels, not {shape}"
            ),
        };
        if ![Shape::Scalar, Shape::Vector(count)].contains(&powers.shape()) {
            invalid!(
                "the powers must be one number, or a list with one for each of the {count} noise \
                 components, not {}",
                powers.shape()
            );
        }
        Value::compute(&[powers], |_, x| x[0].abs().less_equal(100.0).all())?
            .require(|| "each log₁₀ power must be from -100 to 100".into())?;
        if signals.known().is_ok_and(|known| !known.iter().all(|x| x.is_finite())) {
            return Err(crate::Error::Domain("the signals must be finite".into()));
        }
        Ok([signals, powers.part(0, Shape::Vector(count))?])
    }

    /// The distribution of the data under `tier`. One number for `powers` scales all the noise.
    pub fn likelihood(
        &self,
        tier: Tier,
        signals: &Value,
        powers: &Value,
        monitor: &Monitor,
    ) -> Result<Distribution> {
        let (common, args) = (powers.shape().size() == 1, self.arguments(signals, powers)?);
        let mut offset = 0.0;
        let solver: Arc<dyn Solver> = match tier {
            Tier::Exact => {
                if !common {
                    self.require_factor()?;
                }
                if self.route()? == Route::Iterative && self.normalized {
                    let constant = self.observed() as f64 * std::f64::consts::TAU.ln();
                    offset =
                        -0.5 * self.channels as f64 * (self.ln_determinant(monitor)? + constant);
                }
                self.exact(monitor)?.clone()
            }
            Tier::Full => keep(&self.kept.full[usize::from(common)], || {
                Ok(Arc::new(Projected::full(self, common, monitor)?))
            })?
            .clone(),
            _ => Arc::new(Projected::diagonal(self, tier, monitor)?),
        };
        let likelihood = Likelihood {
            series: self.clone(),
            tier,
            solver,
            common,
            offset,
            monitor: monitor.silent(),
        };
        Distribution::joint(likelihood, args[0].shape(), args.into())
    }

    /// The signals plus noise, with zeros in the gaps: a vector for each channel.
    pub fn simulate(
        &self,
        signals: &Value,
        powers: &Value,
        rng: &mut crate::math::random::Stream,
    ) -> Result<Vec<Array>> {
        let [signals, powers] = self.arguments(signals, powers)?;
        let white =
            Vec::from_iter((0..signals.shape().size()).map(|_| crate::math::random::normal(rng)));
        let mut all = self.colour(&powers.known()?, &white);
        all.iter_mut().zip(signals.known()?.iter()).for_each(|(x, signal)| *x += signal);
        Ok(all.chunks(self.grid.n).map(|one| product(one, &self.mask).into()).collect())
    }
}
