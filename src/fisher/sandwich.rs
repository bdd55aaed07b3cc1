//! The pseudo-true point of an analysis, and the calibration of a Gaussian one whose covariance is
//! Σ(λ) = Σₖ 10^λₖ Cₖ.

use super::Inverse;
use super::calibration::{Calibration, Estimates, Sector, estimate_note, standard_error};
use crate::error::invalid;
use crate::math::dense::{Matrix, Vector};
use crate::monitor::Monitor;
use crate::{Error, Result};

/// Expectations over the true data.
pub struct Curvature {
    /// −ln L, up to a constant.
    pub cost: f64,
    pub score: Vector,
    /// F′, the information that the analysis believes it has.
    pub believed: Matrix,
    pub hessian: Matrix,
}

/// The expected −ln L, as a function of the shift from the true values.
pub trait Landscape {
    fn curvature(&mut self, shift: &Vector) -> Result<Curvature>;

    fn cost(&mut self, shift: &Vector) -> Result<f64> {
        Ok(self.curvature(shift)?.cost)
    }

    /// The least step that parameter `j` can take.
    fn resolution(&self, _j: usize) -> f64 {
        0.0
    }
}

pub(super) struct Rest {
    pub point: Vector,
    /// With no row or column for a parameter that ran away.
    pub hessian: Matrix,
    lost: Vec<bool>,
}

impl Rest {
    pub fn shift(&self) -> Vec<f64> {
        self.point
            .iter()
            .zip(&self.lost)
            .map(|(&x, &lost)| if lost { x * f64::INFINITY } else { x })
            .collect()
    }
}

/// Newton's method from zero, in steps of at most `stride`.
pub(super) fn pseudo_true(
    landscape: &mut dyn Landscape,
    count: usize,
    stride: f64,
    monitor: &Monitor,
) -> Result<Rest> {
    /// A parameter has run away once this share of its information is left.
    const FADED: f64 = 1e-18;
    let (mut point, mut lost, mut most) =
        (Vector::zeros(count), vec![false; count], Vector::zeros(count));
    for _ in 0..1000 {
        monitor.check()?;
        let Curvature { cost, score, mut believed, mut hessian } = landscape.curvature(&point)?;
        if !(cost.is_finite() && score.iter().chain(&hessian).all(|x| x.is_finite())) {
            break;
        }
        most = most.sup(&believed.diagonal());
        for j in 0..count {
            lost[j] |= believed[(j, j)] < FADED * most[j].min(1.0) && stride.is_finite();
            for matrix in [&mut believed, &mut hessian].into_iter().filter(|_| lost[j]) {
                matrix.row_mut(j).fill(0.0);
                matrix.column_mut(j).fill(0.0);
            }
        }
        let (newton, scoring) = (Inverse::new(&hessian), Inverse::new(&believed));
        let convex = newton.directions.len() == scoring.directions.len();
        let inverse = if convex { newton } else { scoring };
        let mut step = &inverse.general * &score;
        let small = |j: usize| {
            step[j].abs()
                <= (1e-7 * inverse.general[(j, j)].sqrt())
                    .min(1e-7 * stride)
                    .max(landscape.resolution(j))
        };
        if (0..count).all(|j| lost[j] || small(j)) {
            return Ok(Rest { point, hessian, lost });
        }
        // A component that is fading must not hold the others back.
        let clipped = step.map(|x| x.clamp(-stride, stride));
        step = if clipped.dot(&score) > 0.0 {
            clipped
        } else {
            &step * (stride / step.amax()).min(1.0)
        };
        let allowed = cost + 1e-11 * cost.abs() + 1e-9;
        for halvings in 0.. {
            match landscape.cost(&(&point + &step)) {
                Ok(new) if new <= allowed => break,
                Err(Error::Interrupted) => return Err(Error::Interrupted),
                _ if halvings == 40 => invalid!("the search for it met the edge of the model"),
                _ => step /= 2.0,
            }
        }
        point += step;
    }
    invalid!("the search for the pseudo-true point did not converge")
}

/// A Gaussian analysis, together with the true covariance and the Jacobian of the signal.
pub trait Components: Landscape {
    /// F′ and M of the signal at these log₁₀ powers.
    fn signal(&self, powers: &Vector) -> Result<[Matrix; 2]>;

    /// J at each of two sets of powers: one matrix, or several independent estimates.
    fn spreads(&self, powers: [&Vector; 2]) -> Result<[Vec<Matrix>; 2]>;
}

/// The information of the analysis that Ξ is measured against.
#[derive(Clone)]
pub struct Reference {
    pub signal: Matrix,
    /// One matrix, or several independent estimates.
    pub noise: Vec<Matrix>,
}

pub fn mean(estimates: &[Matrix]) -> Matrix {
    estimates.iter().sum::<Matrix>() / estimates.len() as f64
}

/// The mean of `estimates` and then, if there are several, the mean without each in turn.
pub(super) fn jackknife(estimates: &[Matrix]) -> Vec<Matrix> {
    let (all, count) = (mean(estimates), estimates.len() as f64);
    let without =
        estimates.iter().filter(|_| count > 1.0).map(|one| (count * &all - one) / (count - 1.0));
    std::iter::once(all.clone()).chain(without).collect()
}

/// A note on the error of widths that come from the mean of these `estimates`.
pub fn precision(estimates: &[Matrix]) -> String {
    let widths = Vec::from_iter(jackknife(estimates).iter().map(|one| Inverse::new(one).errors()));
    let worst =
        (0..widths[0].len()).map(|i| standard_error(&widths, i) / widths[0][i]).fold(0.0, f64::max);
    estimate_note("width", worst)
}

/// An analysis whose mean score is zero at the truth, so that the pseudo-true point is the truth.
pub struct Unbiased {
    pub signal: [Matrix; 2],
    pub believed: Matrix,
    pub spread: Matrix,
}

impl Landscape for Unbiased {
    fn curvature(&mut self, shift: &Vector) -> Result<Curvature> {
        Ok(Curvature {
            cost: 0.0,
            score: 0.0 * shift,
            believed: self.believed.clone(),
            hessian: self.believed.clone(),
        })
    }
}

impl Components for Unbiased {
    fn signal(&self, _: &Vector) -> Result<[Matrix; 2]> {
        Ok(self.signal.clone())
    }

    fn spreads(&self, _: [&Vector; 2]) -> Result<[Vec<Matrix>; 2]> {
        Ok([vec![self.spread.clone()], vec![self.spread.clone()]])
    }
}

/// `names` are those of the signal parameters and of the noise components.
pub fn calibrate(
    analysis: &mut dyn Components,
    reference: &Reference,
    names: [&[String]; 2],
    notes: Vec<String>,
    monitor: &Monitor,
) -> Result<Calibration> {
    /// In dex. Over such a width 10^λ is a quarter away from its tangent.
    const LINEAR: f64 = 0.25;
    let (signals, count) = (names[0].len(), names[1].len());
    let zero = Vector::zeros(count);
    let (first, rest) = (analysis.curvature(&zero)?, pseudo_true(analysis, count, 0.5, monitor)?);
    let unbiased = |[curvature, spread]: [Matrix; 2]| Estimates {
        curvature,
        spreads: vec![spread],
        shift: vec![0.0; signals],
    };
    let linear = unbiased(analysis.signal(&zero)?);
    let signal = Sector {
        names: names[0].to_vec(),
        is_signal: vec![true; signals],
        bent: vec![false; signals],
        exact: vec![Inverse::new(&reference.signal).errors()],
        settled: Some(if rest.point == zero {
            linear.clone()
        } else {
            unbiased(analysis.signal(&rest.point)?)
        }),
        linear,
    };
    let ([near, far], quoted) =
        (analysis.spreads([&zero, &rest.point])?, Inverse::new(&first.believed));
    let exact = |information: &Matrix| match information.nrows() == count {
        true => Inverse::new(information).errors(),
        false => vec![f64::NAN; count],
    };
    let noise = Sector {
        names: names[1].to_vec(),
        is_signal: vec![false; count],
        bent: quoted.errors().iter().map(|&width| width > LINEAR && width.is_finite()).collect(),
        exact: jackknife(&reference.noise).iter().map(exact).collect(),
        linear: Estimates {
            shift: quoted.shift(&first.score),
            curvature: first.believed,
            spreads: jackknife(&near),
        },
        settled: Some(Estimates {
            shift: rest.shift(),
            curvature: rest.hessian,
            spreads: jackknife(&far),
        }),
    };
    Ok(Calibration::new(&[signal, noise], notes))
}
