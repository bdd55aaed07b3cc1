//! The look-alike prior p(θ) = p̃(f(θ)) / A(f(θ)) (Eq. 22), which gives the signal s = f(θ) its
//! posterior p̃ and is level wherever f is.
//!
//! Sampling p̃(f(θ)) alone does not supply the area A, though the paper says that it does. So the
//! box is surveyed with points of known volume, which give both A and weighted draws.

mod area;
mod cells;
mod importance;
mod prior;
mod ranking;
mod refinement;
mod scan;
mod signal;
mod space;
mod splitting;

use std::sync::Arc;

pub use cells::Lost;
pub use importance::sample;
pub use prior::is_included;
pub use ranking::rank;
pub use scan::from_table;

use self::area::Area;
use self::cells::{Weights, atoms, effective_size, ties};
use self::refinement::CELL;
use self::signal::{Signal, percent};
use self::space::Space;
use self::splitting::{Explorer, Site};
use crate::Result;
use crate::distribution::Distribution;
use crate::error::invalid;
use crate::math::rounding::significant;
use crate::math::{random, text};
use crate::model::Model;
use crate::monitor::Monitor;

/// With less of the posterior than this, the signal is taken not to reach it.
const LEAST_COVERED: f64 = 1e-6;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// From 0 for the look-alike prior to 1 for a flat one.
    pub r: f64,
    /// Points on each side of the splitting. A volume of e⁻ᵈ is known to about √(d / `live`).
    pub live: usize,
    /// The least number of effective draws.
    pub ess: usize,
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self { r: 0.0, live: 4000, ess: 20_000, seed: 0 }
    }
}

fn check_r(r: f64) -> Result<()> {
    if !(0.0..=1.0).contains(&r) {
        invalid!(
            "`r` runs from 0, the look-alike prior, to 1, a flat one, but it is {}",
            text::plain(r)
        );
    }
    Ok(())
}

/// What is known of the signal over the box. It serves every r.
struct Survey {
    space: Space,
    signal: Signal,
    settings: Settings,
    /// In order of signal.
    sites: Vec<Site>,
    /// ln(p̃/A) at each site, on the unit cube.
    ln_densities: Vec<f64>,
    area: Arc<Area>,
    /// The signals of the plateaus that get no mass.
    atoms: Vec<f64>,
    /// The share of the box in which the signal is level.
    level_share: f64,
    lost: Lost,
    ln_covered: f64,
    reach: [f64; 2],
    drift: f64,
    calls: u64,
    doubts: Vec<String>,
}

impl Survey {
    fn new(space: Space, signal: Signal, settings: Settings, monitor: &Monitor) -> Result<Self> {
        let Settings { r, live, ess, seed } = settings;
        check_r(r)?;
        if !(100..=1_000_000).contains(&live) || ess > 10_000_000 {
            invalid!(
                "`live` must be from 100 to a million and `ess` at most 1e7, but they are {live} \
                 and {ess}"
            );
        }
        let task = monitor.task("look-alike prior", 2);
        let mut explorer = Explorer {
            space: &space,
            signal: &signal,
            monitor,
            live,
            rng: random::stream(seed, 0),
            sites: Vec::new(),
            calls: 0,
            doubts: Vec::new(),
            reach: [0.0; 2],
            drift: 0.0,
        };
        explorer.split()?;
        task.advance(1);
        let sites = &mut explorer.sites;
        sites.sort_by(|a, b| a.value.total_cmp(&b.value));
        let values: Vec<f64> = sites.iter().map(|site| site.value).collect();
        let level = ties(&values).filter(|run| run.len() >= CELL).flat_map(|run| &sites[run]);
        let level_share = level.fold(0.0, |sum, site| sum + site.volume);
        let atoms = Vec::from_iter(atoms(&values, CELL).into_iter().map(|run| values[run.start]));
        let plateaus: Vec<Site> =
            sites.extract_if(.., |site| atoms.contains(&site.value)).collect();

        let cells = explorer.refine(&atoms, r, ess as f64)?;
        if cells.ln_covered <= LEAST_COVERED.ln() {
            invalid!(
                "the signal never reaches its posterior: {} {}.\n\
                 Widen the box, or check the signal's units. A signal that rises in steps must \
                 have finer ones than the posterior.",
                cells.lost.describe(&space.name),
                signal.bulk()?
            );
        }
        let Explorer { mut sites, calls, mut doubts, reach, drift, .. } = explorer;
        doubts.dedup();
        let mut ln_densities = cells.ln_densities();
        for plateau in plateaus.chunk_by(|a, b| a.value == b.value) {
            let row = sites.partition_point(|site| site.value < plateau[0].value);
            sites.splice(row..row, plateau.iter().cloned());
            ln_densities.splice(row..row, plateau.iter().map(|_| f64::NEG_INFINITY));
        }
        let (area, lost, ln_covered) =
            (Arc::new(Area::new(&cells.cells)), cells.lost, cells.ln_covered);
        Ok(Self {
            space,
            signal,
            settings,
            sites,
            ln_densities,
            area,
            atoms,
            level_share,
            lost,
            ln_covered,
            reach,
            drift,
            calls,
            doubts,
        })
    }

    /// How many draws with these weights are worth one independent draw.
    fn redundancy(&self, weights: &[f64]) -> f64 {
        1.0 + self.drift * effective_size(weights)
    }

    fn weights(&self, r: f64) -> Weights {
        let volumes: Vec<f64> = self.sites.iter().map(|site| site.volume).collect();
        Weights::new(&self.ln_densities, &volumes, r)
    }
}

/// One member of the family in r. Cheap to clone.
#[derive(Clone)]
pub struct Lookalike {
    survey: Arc<Survey>,
    r: f64,
    /// ln Z_r, on the unit cube.
    ln_norm: f64,
}

impl Lookalike {
    /// The prior on the parameters of `space` under which its value `name` follows `signal`.
    pub fn new(
        space: &Model,
        name: &str,
        signal: Distribution,
        settings: Settings,
        monitor: &Monitor,
    ) -> Result<Self> {
        let survey =
            Survey::new(Space::new(space, name)?, Signal::new(signal)?, settings, monitor)?;
        let made = Self::member(Arc::new(survey), settings.r);
        let survey = &made.survey;
        let lost = survey.lost.is_notable().then(|| survey.lost.describe(name));
        let plateau = made.plateau_note().filter(|_| survey.level_share > 0.01);
        lost.iter().chain(&plateau).chain(&survey.doubts).for_each(|remark| monitor.warn(remark));
        Ok(made)
    }

    fn member(survey: Arc<Survey>, r: f64) -> Self {
        Self { ln_norm: survey.weights(r).ln_norm, survey, r }
    }

    /// Another member of the family, with no new calls of the signal.
    pub fn with_r(&self, r: f64) -> Result<Self> {
        check_r(r)?;
        Ok(Self::member(self.survey.clone(), r))
    }

    /// The same prior from a new survey, if this one has another seed or too few draws.
    fn renewed(&self, seed: Option<u64>, ess: Option<usize>, monitor: &Monitor) -> Result<Self> {
        let Survey { space, signal, settings: old, .. } = &*self.survey;
        let (seed, ess) = (seed.unwrap_or(old.seed), ess.unwrap_or(0));
        if seed == old.seed && effective_size(&self.survey.weights(self.r).values()) >= ess as f64 {
            return Ok(self.clone());
        }
        let settings = Settings { r: self.r, seed, ess: ess.max(old.ess), ..*old };
        let survey = Survey::new(space.clone(), signal.clone(), settings, monitor)?;
        Ok(Self::member(Arc::new(survey), self.r))
    }

    pub fn r(&self) -> f64 {
        self.r
    }

    pub fn lost(&self) -> Lost {
        self.survey.lost
    }

    /// The volume in which the signal is level, in the parameters' units.
    pub fn plateau_volume(&self) -> f64 {
        (self.survey.level_share.ln() + self.survey.space.ln_volume()).exp()
    }

    /// Z_r = ∫ (p̃/A)^(1 − r) dθ.
    pub fn norm(&self) -> f64 {
        (self.ln_norm + self.r * self.survey.space.ln_volume()).exp()
    }

    /// A(s), in the parameters' units. NaN just beyond the signals that were seen, where the survey
    /// stopped for want of posterior mass and not of volume.
    pub fn area(&self, s: f64) -> f64 {
        let Survey { area, reach, lost, space, .. } = &*self.survey;
        let within = |[low, high]: [f64; 2]| (low..=high).contains(&s);
        match s {
            _ if area.has_volume_at(s) => (area.at(s).0 + space.ln_volume()).exp(),
            _ if s.is_nan() || within(*reach) && !within(lost.range) => f64::NAN,
            _ => 0.0,
        }
    }

    fn plateau_note(&self) -> Option<String> {
        let Survey { space, atoms, level_share, .. } = &*self.survey;
        let fate = match atoms.first() {
            Some(s) if self.r < 1.0 => {
                format!("The plateau at {} gets no prior mass.", text::plain(*s))
            }
            _ => "Each step gets the mass of the signals nearest to it.".into(),
        };
        (*level_share > 1e-9 && self.r < 1.0).then(|| {
            let (share, volume) = (percent(*level_share), significant(self.plateau_volume(), 3));
            format!("`{}` is level in {share} of the box, a volume of {volume}. {fate}", space.name)
        })
    }

    /// What a reader of its results should know.
    fn notes(&self) -> Vec<String> {
        let lost = self.survey.lost.describe(&self.survey.space.name);
        std::iter::once(lost).chain(self.plateau_note()).collect()
    }
}
