//! Whether a run can be trusted and, if not, which parameter is at fault and what to try.
//!
//! The limits on R-hat and the effective sample size are those of Vehtari et al. (2021).

use super::{Design, Draws, Origin, Row};
use crate::math::statistics::Sample;

pub const HIGHEST_RHAT: f64 = 1.01;
const FEWEST_EFFECTIVE: f64 = 400.0;
/// Weights carry no autocorrelation to estimate, so fewer suffice.
const FEWEST_WEIGHTED: f64 = 100.0;
/// A larger share of divergent trajectories than this can bias the tails.
const MOST_DIVERGENT: f64 = 0.0025;

impl Origin {
    /// Whether the draws have seen no data, so that their evidence is exactly one.
    pub(super) fn is_prior(&self) -> bool {
        self.evidence.is_some_and(|evidence| evidence.ln == 0.0 && evidence.error == 0.0)
    }

    /// Whether `divergent` trajectories of `all` can bias the result.
    pub fn too_many(&self, divergent: usize, all: usize) -> bool {
        divergent as f64 > if self.wary { 0.0 } else { MOST_DIVERGENT * all as f64 }
    }
}

impl Draws {
    pub fn converged(&self) -> bool {
        self.faults().is_empty()
    }

    /// The row with the greatest value of `badness`, where that is defined.
    fn worst(&self, badness: impl Fn(&Row) -> f64) -> Option<&Row> {
        let judged = self.rows().iter().filter(|row| !badness(row).is_nan());
        judged.max_by(|a, b| badness(a).total_cmp(&badness(b)))
    }

    /// The lowest bulk or tail ESS of any number that varies.
    pub fn least_ess(&self) -> f64 {
        self.worst(|row| -ess(row)).map_or(0.0, ess)
    }

    /// The number of independent draws that would give every number as well as these do.
    pub fn worth(&self) -> f64 {
        let for_means = self.rows().iter().map(|row| (row.sd / row.mcse).powi(2));
        for_means.filter(|_| self.origin().alive.is_some()).fold(self.least_ess(), f64::min)
    }

    /// The greatest R-hat of any number, or NaN if there is none.
    pub fn worst_rhat(&self) -> f64 {
        self.worst(|row| row.rhat).map_or(f64::NAN, |row| row.rhat)
    }

    /// Each reason not to trust the draws, with advice.
    pub fn faults(&self) -> Vec<String> {
        let mut faults = self.origin().faults.clone();
        let Design::Chains(chains) = *self.design() else {
            if self.least_ess() < FEWEST_WEIGHTED.min(self.count() as f64 / 2.0) {
                let size = self.least_ess();
                faults.push(format!(
                    "The weight rests on only {size:.0} effective draws. Make more draws or, if \
                     these were reweighted, sample the new model itself."
                ));
            }
            return faults;
        };
        let each = self.count() / chains;
        let level = |row: &Row| {
            self.column(&row.name)
                .is_ok_and(|column| column.elements()[0].iter().all(|x| x.fract() == 0.0))
        };
        // A constant is no fault in a derived or discrete value, or on the diagonal of a correlation.
        let stuck = self
            .rows()
            .iter()
            .find(|row| !row.derived && row.rhat.is_nan() && !(row.sd == 0.0 && level(row)));
        if let Some(row) = stuck.or(self.rows().first().filter(|_| self.least_ess() == 0.0)) {
            faults.push(match each {
                ..10 => format!("{each} draws a chain are too few to judge. Use `draws: 1000`."),
                _ => format!(
                    "`{}` did not move, or is not finite. Check its prior and give it a `start`.",
                    row.name
                ),
            });
        }
        let least = self.least_ess();
        let needed =
            ((each as f64 * (1.5 * FEWEST_EFFECTIVE / least).max(2.0)) / 1000.0).ceil() * 1000.0;
        if let Some(row) = self.worst(|row| row.rhat).filter(|row| row.rhat > HIGHEST_RHAT) {
            let advice = match row.rhat {
                ..1.2 => format!("Try `draws: {needed}`."),
                _ => "They may sit in separate modes: look at `trace()`, and try `method: \
                      \"nested\"` or narrower priors."
                    .into(),
            };
            faults.push(format!(
                "The chains disagree about `{}`: R-hat is {:.3}, above {HIGHEST_RHAT}. {advice}",
                row.name, row.rhat
            ));
        } else if let Some(row) = self.worst(|row| -ess(row)).filter(|_| least < FEWEST_EFFECTIVE) {
            faults.push(format!(
                "`{}` has only {least:.0} effective draws, below {FEWEST_EFFECTIVE}. Try `draws: \
                 {needed}`.",
                row.name
            ));
        }
        if self.origin().too_many(self.origin().divergent.len(), self.count()) {
            faults.push(format!(
                "{}, so part of the posterior may be missing. Write a hierarchy as `mu + tau * \
                 z`, or try `method: \"nested\"`.",
                self.divergences()
            ));
        }
        faults
    }

    /// How many trajectories diverged, and the parameter that sets them apart the most.
    fn divergences(&self) -> String {
        let divergent = &self.origin().divergent;
        let shifts = self.elements().filter(|(variable, ..)| !variable.derived).map(
            |(variable, i, column)| {
                let values = &column.elements()[0];
                let median =
                    Sample::unweighted(&Vec::from_iter(divergent.iter().map(|&at| values[at])))
                        .quantiles(&[0.5])[0];
                let rank = Sample::unweighted(values)
                    .average(|x| if x == median { 0.5 } else { f64::from(x < median) });
                (variable.shape.element_name(&variable.name, i), rank - 0.5)
            },
        );
        let place = match shifts.max_by(|a, b| a.1.abs().total_cmp(&b.1.abs())) {
            Some((name, shift)) if shift.abs() > 0.25 && divergent.len() >= 5 => {
                format!(", mostly at {} `{name}`", if shift < 0.0 { "low" } else { "high" })
            }
            _ => String::new(),
        };
        format!("{} of {} trajectories diverged{place}", divergent.len(), self.count())
    }

    pub fn verdict(&self) -> String {
        let (faults, least) = (self.faults(), self.least_ess());
        let mut lines = match self.worst(|row| row.rhat) {
            _ if !faults.is_empty() => ["Not converged.".to_owned()]
                .into_iter()
                .chain(faults.iter().map(|fault| format!("- {fault}")))
                .collect(),
            Some(row) => vec![format!(
                "Converged: R-hat is at most {:.3}, with at least {least:.0} effective draws.",
                row.rhat
            )],
            None if self.origin().is_prior() => {
                vec![format!("A prior, with {least:.0} effective draws.")]
            }
            None => vec![format!("Converged, with {least:.0} effective draws.")],
        };
        if faults.is_empty() && !self.origin().divergent.is_empty() {
            lines.push(format!("{}, which is too few to matter.", self.divergences()));
        }
        lines.extend(self.origin().notes.iter().cloned());
        for (variable, i, column) in self.elements().filter(|(variable, ..)| variable.periodic) {
            if column.across_seam(0).is_some() {
                let name = variable.shape.element_name(&variable.name, i);
                lines.push(format!(
                    "`{name}` lies across its seam, which splits its draws. For their mean and \
                     spread in one piece, use `fit[\"{name}\"].unwrapped()`."
                ));
            }
        }
        lines.join("\n")
    }
}

fn ess(row: &Row) -> f64 {
    row.ess_bulk.min(row.ess_tail)
}
