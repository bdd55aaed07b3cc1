//! The moments of the score of any law of one number, by sums and quadrature.

use std::f64::consts::PI;
use std::sync::Arc;

use rayon::prelude::*;

use super::expectation::{Moments, Term, arguments};
use crate::Result;
use crate::distribution::{Distribution, Fixed, Form, Kind, Law, Side};
use crate::error::invalid;
use crate::graph::{Backend, Evaluator, Expr, Graph, Program};
use crate::math::dense::{self, Matrix, Vector};
use crate::math::{Array, Shape};
use crate::monitor::Monitor;

/// The number of points at which the score is evaluated at once.
const BATCH: usize = 32;
/// The probability left out of each tail of a count.
const TAIL: f64 = 1e-15;
const MOST_COUNTS: f64 = 1e7;

/// The score of a law in some of its arguments.
pub struct Scorer {
    law: Arc<dyn Law>,
    moving: usize,
    /// From the arguments and a batch of x to the log density, and then each derivative.
    program: Arc<Program>,
}

impl std::fmt::Debug for Scorer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "score of {}", self.law.name())
    }
}

impl Scorer {
    /// For the arguments in `moving`, of the `count` that `law` takes.
    pub fn new(law: &Arc<dyn Law>, count: usize, moving: &[usize]) -> Self {
        let (graph, shape) = (Graph::default(), Shape::Vector(BATCH));
        let args = Vec::from_iter((0..count).map(|_| graph.input(shape)));
        let density = graph.fill(law.ln_pdf(&args, graph.input(shape)), shape);
        let chosen = Vec::from_iter(moving.iter().map(|&k| args[k]));
        let outputs = [vec![density], graph.pull_back(density.sum(), 1.0.into(), &chosen)].concat();
        let program = Program::new(&graph.finish(&outputs), Backend::tape());
        Self { law: law.clone(), moving: moving.len(), program }
    }

    /// The moments of the score at `args`, for data from `truth`. The spread is about zero.
    fn moments(
        &self,
        evaluator: &mut Evaluator,
        args: Vec<f64>,
        truth: (&Arc<dyn Law>, Vec<f64>),
    ) -> Option<Moments> {
        let is_discrete = truth.0.kind() == Kind::Discrete;
        let mut element =
            Element { evaluator, assumed: (&self.law, args), truth, moving: self.moving };
        if is_discrete { element.counts() } else { element.integral() }
    }

    /// The expected information of one datum, if `args` are valid and it is finite.
    pub fn information(&self, args: &[f64]) -> Option<Matrix> {
        Distribution::new(self.law.clone(), args.iter().map(|&arg| arg.into()).collect()).ok()?;
        let own = (&self.law, args.to_vec());
        Some(self.moments(&mut self.program.evaluator(), args.to_vec(), own)?.spread)
    }
}

/// One element: the law that is assumed and the one that holds, each with its arguments.
struct Element<'a> {
    evaluator: &'a mut Evaluator,
    assumed: (&'a Arc<dyn Law>, Vec<f64>),
    truth: (&'a Arc<dyn Law>, Vec<f64>),
    moving: usize,
}

impl Element<'_> {
    /// Adds up the cost, the score and its square over points with weights.
    fn add(&mut self, nodes: &[(f64, f64)], sums: &mut Moments) {
        let mut input = Vec::from_iter(self.assumed.1.iter().flat_map(|&arg| [arg; BATCH]));
        let start = input.len();
        for batch in nodes.chunks(BATCH) {
            input.truncate(start);
            input.extend(batch.iter().cycle().take(BATCH).map(|node| node.0));
            let results = self.evaluator.call(&input);
            for (i, &(_, weight)) in batch.iter().enumerate() {
                let score = |k: usize| results[(k + 1) * BATCH + i];
                // Far in a tail, x may round onto the edge of the support.
                if weight < 1e-12
                    && !(results[i].is_finite() && (0..self.moving).all(|k| score(k).is_finite()))
                {
                    continue;
                }
                sums.cost -= weight * results[i];
                for a in 0..self.moving {
                    sums.score[a] += weight * score(a);
                    (0..self.moving)
                        .for_each(|b| sums.spread[(a, b)] += weight * score(a) * score(b));
                }
            }
        }
    }

    fn counts(&mut self) -> Option<Moments> {
        let (law, args) = (self.truth.0, self.truth.1.clone());
        let [low, high] =
            [Side::Below, Side::Above].map(|side| Fixed::new(&**law, &args).quantile(side, TAIL));
        let args = Vec::from_iter(args.iter().map(|&x| Expr::from(x)));
        // A wide bell is as well summed at every so many counts, and its total shows whether it was.
        for stride in [((high - low) / 100.0).floor().max(1.0), 1.0] {
            let count = Some((high - low) / stride).filter(|count| *count < MOST_COUNTS)? as usize;
            let node = |x: f64| (x, stride * law.ln_pdf(&args, x.into()).value().exp());
            let nodes = Vec::from_iter((0..=count).map(|i| node(low + i as f64 * stride)));
            if stride == 1.0 || (nodes.iter().map(|node| node.1).sum::<f64>() - 1.0).abs() < 1e-9 {
                let mut sums = Moments::zero(self.moving);
                self.add(&nodes, &mut sums);
                return Some(sums);
            }
        }
        None
    }

    /// The tanh-sinh rule in the true probability, cut where either density may have a kink.
    fn integral(&mut self) -> Option<Moments> {
        const REACH: f64 = 3.5;
        let (law, args) = (self.truth.0, self.truth.1.clone());
        let (fixed, numbers) =
            (Fixed::new(&**law, &args), Vec::from_iter(args.iter().map(|&x| Expr::from(x))));
        let mut peaks = [self.assumed.0.peaks(&self.assumed.1), law.peaks(&args)].concat();
        peaks.sort_by(f64::total_cmp);
        peaks.dedup();
        // Between two far peaks the quantile leaps.
        peaks.extend(Vec::from_iter(peaks.windows(2).map(|pair| pair[0].midpoint(pair[1]))));
        let mut cuts = Vec::from_iter(
            peaks
                .iter()
                .take(64)
                .map(|&x| law.ln_mass(&numbers, x.into(), Side::Below).value().exp()),
        );
        cuts.retain(|cut| (1e-9..1.0 - 1e-9).contains(cut));
        cuts.extend([0.0, 1.0]);
        cuts.sort_by(f64::total_cmp);
        cuts.dedup();
        let (mut sums, mut last) = (Moments::zero(self.moving), None::<Moments>);
        for level in 1..=11 {
            let (step, mut nodes) = (0.5_f64.powi(level), Vec::new());
            let reach = (REACH / step) as i32;
            for t in
                (-reach..=reach).filter(|k| level == 1 || k % 2 != 0).map(|k| f64::from(k) * step)
            {
                let [left, right] = [-PI, PI].map(|sign| 1.0 / (1.0 + (sign * t.sinh()).exp()));
                for pair in cuts.windows(2) {
                    let mass = pair[1] - pair[0];
                    let (below, above) = (pair[0] + mass * left, 1.0 - pair[1] + mass * right);
                    let x = if below < above {
                        fixed.quantile(Side::Below, below)
                    } else {
                        fixed.quantile(Side::Above, above)
                    };
                    nodes.push((x, mass * PI * t.cosh() * left * right));
                }
            }
            self.add(&nodes, &mut sums);
            let now = Moments {
                cost: step * sums.cost,
                score: step * &sums.score,
                spread: step * &sums.spread,
            };
            let tolerance = if level < 8 { 1e-8 } else { 1e-5 };
            let settled = |last: &Moments| {
                (0..self.moving).all(|k| {
                    (now.spread[(k, k)] - last.spread[(k, k)]).abs()
                        <= tolerance * now.spread[(k, k)]
                })
            };
            if !now.cost.is_finite() || last.as_ref().is_some_and(settled) {
                return Some(now);
            }
            last = Some(now);
        }
        None
    }
}

/// With no `truth` the data follow the term's own law.
pub fn moments(term: &Term, truth: Option<&Distribution>, monitor: &Monitor) -> Result<Moments> {
    let source = truth.unwrap_or(&term.law);
    let (Form::Elements(law), Form::Elements(true_law)) = (term.law.form(), source.form()) else {
        invalid!("`{}` does not have independent elements", term.name);
    };
    if true_law.kind() == Kind::Improper
        || law.kind() == Kind::Discrete && true_law.kind() != Kind::Discrete
    {
        invalid!(
            "{} cannot describe `{}` when it is drawn from {}",
            law.name(),
            term.name,
            true_law.name()
        );
    }
    let (args, true_args) = (arguments(&term.law)?, arguments(source)?);
    let moving =
        Vec::from_iter((0..args.len()).filter(|&k| term.slopes[k].iter().any(|&x| x != 0.0)));
    let distinct =
        args.iter().chain(&true_args).map(|arg| arg.len()).max().unwrap_or(1).min(term.size);
    let scorer = Scorer::new(law, args.len(), &moving);
    let one = |evaluator: &mut Evaluator, i: usize| {
        monitor.check()?;
        let row = |args: &[Array]| Vec::from_iter(args.iter().map(|arg| arg[i % arg.len()]));
        let found = scorer.moments(evaluator, row(&args), (true_law, row(&true_args)));
        let Some(mut found) = found else {
            invalid!(
                "the score of `{}` has no finite variance that can be found, for {} on data from \
                 {}",
                term.name,
                law.name(),
                true_law.name()
            );
        };
        found.spread -= &found.score * found.score.transpose();
        Ok(found)
    };
    let each: Vec<Result<Moments>> =
        (0..distinct).into_par_iter().map_init(|| scorer.program.evaluator(), one).collect();
    let each: Vec<Moments> = each.into_iter().collect::<Result<_>>()?;
    let slopes = Vec::from_iter(moving.iter().map(|&k| term.rows(k, 0, distinct)));
    // Under its own law a score has mean zero. An argument's alone need not, if weights sum to one.
    let off_centre = |(i, one): (usize, &Moments)| {
        let moves =
            |j: &usize| one.score.iter().zip(&slopes).any(|(x, all)| x * all[(i, *j)] != 0.0);
        (0..term.count()).filter(moves).any(|j| {
            let slope = Vector::from_fn(slopes.len(), |a, _| slopes[a][(i, j)]);
            let width = (&one.spread * &slope).dot(&slope).abs().sqrt();
            slope.dot(&one.score).abs() > 1e-4 * (width + slope.abs().dot(&one.score.abs()))
        })
    };
    if truth.is_none() && each.iter().enumerate().any(off_centre) {
        invalid!(
            "`{}` has no Fisher information, since a parameter moves the edge of its {} law",
            term.name,
            law.name()
        );
    }
    let mut sum =
        Moments { cost: each.iter().map(|one| one.cost).sum(), ..Moments::zero(term.count()) };
    for (a, left) in slopes.iter().enumerate() {
        sum.score += left.tr_mul(&Vector::from_fn(distinct, |i, _| each[i].score[a]));
        for (b, right) in slopes.iter().enumerate() {
            let weighted: Matrix = right.map_with_location(|i, _, x| x * each[i].spread[(a, b)]);
            sum.spread += dense::inner(left, &weighted);
        }
    }
    let mut all = Moments::zero(term.count());
    all.add(&sum, term.size / distinct.max(1));
    Ok(all)
}
