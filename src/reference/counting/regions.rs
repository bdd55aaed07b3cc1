//! One signal strength λ over several regions, each with signal λ eₖ.
//!
//! Each background keeps its gamma distribution, and a Gaussian copula correlates them. Without
//! correlation the likelihood and the reference prior are exact. With it the likelihood is found
//! by importance sampling, and the prior from the covariance of the counts.

use std::sync::{Arc, OnceLock};

use nalgebra::{DMatrix, DVector};
use rand::seq::SliceRandom;
use rayon::prelude::*;

use super::cls::{EXACT_CLS, too_few};
use super::nuisance::{loadings, profile};
use super::{Count, Expected, Limit, Search, SignalPrior, check_level};
use crate::Result;
use crate::distribution::{Distribution, Side};
use crate::error::invalid;
use crate::math::special::{deviance, ln_normal_cdf, ln_sum_exp, normal_quantile};
use crate::math::statistics::Sample;
use crate::math::{Array, random, text};
use crate::monitor::Monitor;
use crate::reference::density::{Density, Outline};
use crate::reference::polynomial::Patchwork;
use crate::reference::{family, law, roots};

/// Importance draws, shared by all strengths so that the likelihood is smooth.
const DRAWS: usize = 4096;
/// Backgrounds are tabulated out to this many standard deviations.
const REACH: f64 = 36.0;

/// Cheap to clone.
#[derive(Clone)]
pub struct Regions(Arc<Inner>);

#[derive(Clone)]
struct Inner {
    searches: Vec<Search>,
    signals: Vec<f64>,
    loadings: DMatrix<f64>,
    is_correlated: bool,
    /// ln μ against z, for each region.
    quantiles: Arc<[Patchwork]>,
    draws: usize,
    /// Standard normal numbers, a column for each draw.
    normals: OnceLock<DMatrix<f64>>,
    posteriors: [OnceLock<Arc<Density>>; 2],
}

impl Regions {
    pub const MOST: usize = 100;

    pub fn new(
        searches: Vec<Search>,
        signals: &[f64],
        correlation: Option<&Array>,
    ) -> Result<Self> {
        let len = searches.len();
        if !(1..=Self::MOST).contains(&len) || signals.len() != len {
            invalid!(
                "there must be 1 to {} searches and a signal for each, but there are {len} and {}",
                Self::MOST,
                signals.len()
            );
        } else if let Some(k) =
            signals.iter().position(|&e| e != 0.0 && !(1e-100..1e100).contains(&e))
        {
            invalid!(
                "a region's signal must be 0, or from 1e-100 to 1e100, but [{k}] is {}",
                text::plain(signals[k])
            );
        } else if signals.iter().all(|&e| e == 0.0) {
            invalid!("the signal is 0 in all {len} regions, so they say nothing of its strength");
        } else if let Some(k) = searches.iter().position(|s| s.count.background.mean == 0.0) {
            invalid!(
                "region {k} has a background of exactly 0\nGive it its estimate, however small."
            );
        }
        let loadings = correlation.map(|matrix| loadings(matrix, len)).transpose()?;
        let is_off = |(i, entry): (usize, &f64)| i % (len + 1) != 0 && *entry != 0.0;
        let is_correlated = correlation.is_some_and(|matrix| matrix.iter().enumerate().any(is_off));
        Ok(Self::assemble(searches, signals, loadings.filter(|_| is_correlated)))
    }

    pub(super) fn single(search: &Search) -> Self {
        Self::assemble(vec![search.clone()], &[1.0], None)
    }

    fn assemble(searches: Vec<Search>, signals: &[f64], loadings: Option<DMatrix<f64>>) -> Self {
        let len = searches.len();
        Self(Arc::new(Inner {
            searches,
            signals: signals.to_vec(),
            is_correlated: loadings.is_some(),
            loadings: loadings.unwrap_or_else(|| DMatrix::identity(len, len)),
            quantiles: (0..len).map(|_| Patchwork::new(REACH as usize)).collect(),
            draws: DRAWS,
            normals: OnceLock::new(),
            posteriors: Default::default(),
        }))
    }

    /// Each region's count, and its signal at unit strength.
    pub fn counts(&self) -> impl Iterator<Item = (&Count, f64)> {
        self.0.searches.iter().map(Search::count).zip(self.0.signals.iter().copied())
    }

    /// The one that interrupts the work of printing.
    pub(super) fn monitor(&self) -> &Monitor {
        &self.0.searches[0].monitor
    }

    pub fn is_correlated(&self) -> bool {
        self.0.is_correlated
    }

    pub(super) fn loadings(&self) -> &DMatrix<f64> {
        &self.0.loadings
    }

    /// Roughly the standard error of the strength.
    pub(super) fn resolution(&self) -> f64 {
        let precision = |(count, e): (&Count, f64)| e * e / count.background.variance(1.0);
        self.counts().map(precision).sum::<f64>().powf(-0.5)
    }

    pub fn posterior(&self, prior: SignalPrior, monitor: &Monitor) -> Result<Distribution> {
        let kept = &self.0.posteriors[usize::from(prior == SignalPrior::Flat)];
        let density = match kept.get() {
            Some(density) => density.clone(),
            None => self.tabulate(prior, monitor)?,
        };
        let name = if prior == SignalPrior::Flat { "flat-prior" } else { "reference" };
        let written =
            format!("{name} posterior of the strength in {} regions", self.0.signals.len());
        law::distribution(kept.get_or_init(|| density).clone(), written)
    }

    pub fn limit(&self, method: Limit, level: f64, monitor: &Monitor) -> Result<f64> {
        check_level(level)?;
        match method {
            Limit::Credible(prior) => {
                self.posterior(prior, monitor)?.quantile(&level.into())?.number()
            }
            Limit::Cls if self.has_few() => match &self.0.searches[..] {
                [only] => Ok(only.limit(EXACT_CLS, level, monitor)? / self.0.signals[0]),
                _ => too_few(),
            },
            _ => self.cls_limit(level, monitor),
        }
    }

    /// The bands of a credible limit, from `toys` experiments with no signal.
    pub fn simulated(
        &self,
        prior: SignalPrior,
        level: f64,
        (toys, seed): (usize, u64),
        monitor: &Monitor,
    ) -> Result<Expected> {
        if !(100..=1_000_000).contains(&toys) {
            invalid!("the bands need 100 to a million `toys`, not {toys}");
        }
        let task = monitor.task("expected limits", toys as u64);
        let limit = |toy: usize| {
            let rng = &mut random::stream(seed, toy as u64);
            let u = DVector::from_fn(self.loadings().ncols(), |_, _| random::normal(rng));
            let z = self.loadings() * u;
            let searches = self.0.searches.iter().enumerate().map(|(k, search)| {
                let count = family("poisson", &[self.background(k, z[k])])?.draw(rng)?;
                Ok(search.observing(count.number()?))
            });
            // The scatter between toys hides the error of far fewer importance draws.
            let toy = self.with(searches.collect::<Result<_>>()?, DRAWS / 32);
            task.advance(1);
            toy.limit(Limit::Credible(prior), level, monitor)
        };
        let limits: Vec<f64> = (0..toys).into_par_iter().map(limit).collect::<Result<_>>()?;
        let bands = Sample::unweighted(&limits).quantiles(&Expected::probabilities());
        Expected::from_fn(|band| Ok(bands[band]))
    }

    /// The same backgrounds and signals with other counts, and with no posterior yet.
    fn with(&self, searches: Vec<Search>, draws: usize) -> Self {
        let (normals, posteriors) = Default::default();
        Self(Arc::new(Inner { searches, draws, normals, posteriors, ..(*self.0).clone() }))
    }

    fn tabulate(&self, prior: SignalPrior, monitor: &Monitor) -> Result<Arc<Density>> {
        let Inner { searches, is_correlated, draws, .. } = &*self.0;
        // A copy, since a density that held its owner would never be freed.
        let copy = self.with(searches.clone(), *draws);
        let width = self.resolution();
        let falls = |x: f64| {
            monitor.check()?;
            Ok(roots::snapped(
                copy.ln_likelihood(x).0 - copy.ln_likelihood(x + 0.1 * width).0,
                1e-3,
            ))
        };
        let centre = roots::above(falls, 0.0, width)?;
        let effective = copy.ln_likelihood(centre).1;
        if effective < 0.02 * *draws as f64 {
            invalid!(
                "the correlated backgrounds are too far from normal to integrate: {draws} draws \
                 count as {effective:.0}\n\
                 Use `method: \"cls\"`, or write the regions as a model and sample it."
            );
        }
        let poles = self.counts().map(|(count, e)| count.background.pole() / e);
        let outline = Outline {
            centre,
            width,
            pole: poles.fold(f64::INFINITY, f64::min),
            tolerance: if *is_correlated { 1e-3 } else { 1e-9 },
        };
        let ln_density = move |strength| {
            let ln_prior = if prior == SignalPrior::Flat { 0.0 } else { copy.ln_prior(strength) };
            copy.ln_likelihood(strength).0 + ln_prior
        };
        Density::new(Arc::new(ln_density), &outline, monitor).map(Arc::new)
    }

    /// ½ ln I, where I = eᵀV⁻¹e for the covariance V of the counts. Each eₖ is scaled so that a
    /// region on its own has its exact information.
    fn ln_prior(&self, strength: f64) -> f64 {
        let Inner { searches, signals, loadings, .. } = &*self.0;
        let each = |f: &dyn Fn(&Search, f64) -> f64| {
            DVector::from_fn(signals.len(), |k, _| f(&searches[k], signals[k]))
        };
        let slopes = each(&|search, e| e * (0.5 * search.prior.excess(strength * e)).exp());
        let poisson = each(&|search, e| strength * e + search.count.background.mean);
        let errors = each(&|search, _| search.count.background.error());
        let information = if self.0.is_correlated {
            let shifts = DMatrix::from_diagonal(&errors) * loadings;
            let covariance = &shifts * shifts.transpose() + DMatrix::from_diagonal(&poisson);
            covariance.cholesky().map_or(f64::NAN, |factor| factor.solve(&slopes).dot(&slopes))
        } else {
            slopes.component_div(&(poisson + errors.component_mul(&errors))).dot(&slopes)
        };
        0.5 * information.ln()
    }

    /// The marginal log likelihood up to a constant, and the effective number of draws behind it.
    fn ln_likelihood(&self, strength: f64) -> (f64, f64) {
        let Inner { searches, signals, loadings, .. } = &*self.0;
        if !self.0.is_correlated {
            let terms = self.counts().map(|(count, e)| count.ln_likelihood(strength * e));
            return (terms.sum(), f64::INFINITY);
        }
        let misfit = |k: usize, z: f64| {
            deviance(searches[k].count.observed, strength * signals[k] + self.background(k, z))
        };
        let best = profile(loadings, misfit);
        let Some(factor) = best.curvature.cholesky() else { return (f64::NAN, 0.0) };
        let normals =
            self.0.normals.get_or_init(|| stratified_normals(loadings.ncols(), self.0.draws));
        let spread =
            factor.l().tr_solve_lower_triangular(&DMatrix::identity(best.u.len(), best.u.len()));
        let Some(mut u) = spread.map(|spread| spread * normals) else { return (f64::NAN, 0.0) };
        u.column_iter_mut().for_each(|mut column| column += &best.u);
        let z = loadings * &u;
        let ln_weight = |draw: usize| {
            let misfits: f64 = z.column(draw).iter().enumerate().map(|(k, &z)| misfit(k, z)).sum();
            0.5 * (normals.column(draw).norm_squared() - u.column(draw).norm_squared()) - misfits
        };
        let ln_weights: Vec<f64> = (0..self.0.draws).map(ln_weight).collect();
        let ln_total = ln_sum_exp(&ln_weights);
        let squares: f64 = ln_weights.iter().map(|w| (2.0 * (w - ln_total)).exp()).sum();
        (ln_total - 0.5 * factor.ln_determinant(), 1.0 / squares)
    }

    /// The background of region `k` that lies at the normal quantile `z`.
    fn background(&self, k: usize, z: f64) -> f64 {
        let background = &self.0.searches[k].count.background;
        if background.is_known() {
            return background.mean;
        }
        let ln_quantile = |x: f64| {
            let z = 2.0 * x - REACH;
            let side = if z < 0.0 { Side::Below } else { Side::Above };
            let tail = ln_normal_cdf(-z.abs()).exp().into();
            let mu =
                background.prior().and_then(|prior| prior.tail_quantile(&tail, side)?.number());
            mu.map_or(f64::NAN, |mu| mu.max(1e-100).ln())
        };
        let x = 0.5 * (z + REACH);
        let near = x.clamp(0.0, REACH);
        let series = self.0.quantiles[k].patch(near, |x| x.map(ln_quantile));
        let beyond = if x == near { 0.0 } else { (x - near) * series.slope(near) };
        (series.value(near) + beyond).exp()
    }
}

/// A Latin hypercube of normal numbers in mirrored pairs. Its seed is fixed, so a limit repeats.
fn stratified_normals(dimension: usize, draws: usize) -> DMatrix<f64> {
    let rng = &mut random::stream(0, 0);
    let half = draws / 2;
    let mut strata: Vec<f64> =
        (0..half).map(|i| normal_quantile((i as f64 + 0.5) / half as f64)).collect();
    let mut normals = DMatrix::zeros(dimension, draws);
    for mut row in normals.row_iter_mut() {
        strata.shuffle(rng);
        for (i, &z) in strata.iter().enumerate() {
            (row[i], row[half + i]) = (z, -z);
        }
    }
    normals
}
