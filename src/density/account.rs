//! An estimate in words: what went in, what the evidence says, and any reason for doubt.

use std::fmt;

use super::axis::Axis;
use super::estimate::{Estimate, Role};
use super::field::Roughness;
use super::study::Study;
use crate::math::rounding::{significant, without_trailing_zeros};
use crate::math::text::readable;

fn short(x: f64) -> String {
    without_trailing_zeros(significant(x, 3))
}

fn interval(axis: &Axis) -> String {
    let (low, high) = axis.bounds;
    let number = readable(&[low, high]);
    format!("[{}, {}]", number(low), number(high))
}

fn across(axes: &[Axis], each: impl Fn(&Axis) -> String) -> String {
    Vec::from_iter(axes.iter().map(each)).join(" × ")
}

impl Study {
    /// The densities that ℓ = ∞ allows.
    fn family(&self) -> String {
        let shape = match (&self.problem.roughness, self.problem.roughness.order()) {
            (Roughness::Moments(_), _) => "the exponential family of the given moments".into(),
            (Roughness::Ring(_), _) | (_, 1) => "a uniform density".into(),
            (_, 2) => "an exponential density cut to the box".into(),
            (_, 3) => "a normal density cut to the box".into(),
            (_, alpha) => {
                format!("a density whose logarithm is a polynomial of degree {}", alpha - 1)
            }
        };
        if self.axes.iter().any(Axis::is_stretched) {
            format!("on the stretched axis, {shape}")
        } else {
            shape
        }
    }

    /// How thin the data are in their thinnest direction, as a standard deviation in bins.
    fn thinness(&self) -> f64 {
        let (width, problem) = (self.axes[0].bins, &self.problem);
        let mean = |f: &dyn Fn(f64, f64) -> f64| {
            let terms = problem
                .counts
                .iter()
                .enumerate()
                .map(|(i, n)| n * f((i % width) as f64, (i / width) as f64));
            terms.sum::<f64>() / problem.total
        };
        let (x0, y0) = (mean(&|x, _| x), mean(&|_, y| y));
        let (a, b) = (mean(&|x, _| (x - x0).powi(2)), mean(&|_, y| (y - y0).powi(2)));
        ((a + b) / 2.0 - ((a - b) / 2.0).hypot(mean(&|x, y| (x - x0) * (y - y0)))).sqrt()
    }

    /// Sentences that the user should see even without printing the estimate.
    pub(super) fn doubts(&self) -> Vec<String> {
        let (tally, mut doubts) = (self.tally, Vec::new());
        let all = tally.used + tally.missing + tally.outside;
        if tally.missing > 0 {
            doubts.push(format!(
                "{} of the {all} values are missing or infinite, and were left out",
                tally.missing
            ));
        }
        // Importance weights can be as good as zero.
        if tally.outside > 0 && tally.lost * tally.size > 1e-3 {
            let bounds = across(self.upright(), interval);
            doubts.push(format!(
                "{} of the {all} values lie outside the bounds {bounds}, and were left out",
                tally.outside
            ));
        }
        for axis in &self.axes {
            if let Some(stretch) = axis.stretch {
                doubts.push(format!(
                    "the bulk is narrow beside the range, so the bins are even in asinh((x − \
                     c)/{}), c = {}; the length scale and the MaxEnt test refer to that axis",
                    short(stretch.scale),
                    readable(&[stretch.centre, stretch.centre + stretch.scale])(stretch.centre)
                ));
            } else if let Some(rounding) = axis.rounding.filter(|_| axis.dithered) {
                doubts.push(format!(
                    "the values are rounded to {}, which bins of {} do not fit, so each was \
                     spread over its own step; without `grid` the bins follow the rounding",
                    short(rounding),
                    short(axis.step)
                ));
            }
        }
        let fullest = self.problem.counts.iter().copied().fold(0.0, f64::max) / self.problem.total;
        let coarse = !self.axes.iter().all(Axis::is_finest);
        if let Some((value, share)) = self.atom {
            doubts.push(format!(
                "{:.0}% of the values equal {}, which a density can only show as a narrow peak; \
                 consider treating them apart",
                100.0 * share,
                readable(&[value])(value)
            ));
        } else if coarse && fullest > 0.3 && fullest * tally.size > 10.0 {
            doubts.push(format!(
                "one bin holds {:.0}% of the data, so the grid does not resolve them; narrow \
                 `bounds` or raise `grid`",
                100.0 * fullest
            ));
        } else if coarse && self.problem.length(self.scan.beads[self.scan.best].q) < 2.0 {
            doubts.push(
                "the length scale is under two bins, so the grid limits the detail; raise \
                 `grid`, or look for tied values"
                    .into(),
            );
        } else if coarse && self.axes.len() > 1 && self.thinness() < 1.0 {
            doubts.push(
                "the data are thinner than a bin in one direction, so the estimate is too wide \
                 there; raise `grid`, or leave out `grid` or `bounds` so that the bins can \
                 follow them"
                    .into(),
            );
        }
        doubts
    }
}

impl Estimate {
    /// How it is written inside another distribution.
    pub(super) fn brief(&self) -> String {
        format!("density({} values on {})", self.tally().used, across(self.axes(), interval))
    }

    fn verdict(&self) -> String {
        let (ln_e, family) = (self.ln_evidence_ratio(), self.0.study.family());
        if self.bead().q == 0.0 {
            return format!(
                "The data are consistent with MaxEnt ({family}): no finite length scale has more \
                 evidence."
            );
        }
        let odds = if ln_e < 13.0 {
            short(ln_e.exp())
        } else {
            format!("10^{:.0}", ln_e / std::f64::consts::LN_10)
        };
        // Normal samples pass 1 about one time in 25, and 3 about one time in 1000.
        let (finding, remark) = match ln_e {
            ..1.0 => ("The data are consistent with", ", as often happens by chance"),
            ..3.0 => ("There is weak evidence that the data depart from", ""),
            ..5.0 => ("There is strong evidence that the data depart from", ""),
            _ => ("The data clearly depart from", ""),
        };
        format!(
            "{finding} MaxEnt ({family}): this length scale is favoured by {odds} to 1{remark}."
        )
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (study, tally, axes) = (&*self.0.study, self.tally(), self.axes());
        write!(f, "Density of {} {}", tally.used, study.weighting)?;
        if (tally.size - tally.used as f64).abs() >= 0.5 {
            write!(f, ", worth {:.0} observations,", tally.size)?;
        }
        let periodic = if axes[0].periodic { ", periodic" } else { "" };
        writeln!(f, " on {}{periodic}", across(axes, interval))?;
        write!(f, "{} bins", across(&study.axes, |axis| axis.bins.to_string()))?;
        if let Some(rounding) = axes[0].rounding.filter(|_| axes.len() == 1 && !axes[0].dithered) {
            write!(f, " on a lattice of step {}", short(rounding))?;
        }
        if let Some(shear) = &study.shear {
            write!(f, " that lean along a slope of {}", short(shear.slope))?;
        }
        let lengths = self
            .length_scales()
            .into_iter()
            .map(|x| if x.is_finite() { short(x) } else { "∞".into() });
        writeln!(
            f,
            ", alpha {}, length scale {}, log evidence ratio {:.2}, entropy {:.3}",
            self.alpha(),
            Vec::from_iter(lengths).join(" × "),
            self.ln_evidence_ratio(),
            self.entropy()
        )?;
        match self.0.role {
            Role::Best => f.write_str(&self.verdict())?,
            Role::Fixed(_) if self.bead().q == 0.0 => {
                write!(f, "This is MaxEnt ({}).", study.family())?
            }
            Role::Fixed(_) => {
                f.write_str("This length scale was given, not chosen by the evidence.")?
            }
            Role::Draw(..) => f.write_str("This is one draw from the posterior.")?,
        }
        if tally.outside > 0 && tally.lost * tally.size <= 1e-3 {
            write!(
                f,
                "\nNote: {} values of negligible weight lie outside the box.",
                tally.outside
            )?;
        }
        study.doubts().iter().try_for_each(|doubt| write!(f, "\nNote: {doubt}."))
    }
}
