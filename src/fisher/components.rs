//! Covariances given as dense matrices: Σ(λ) = Σₖ 10^λₖ Cₖ, on the subspace that Σ(0) keeps.

use std::f64::consts::LN_10;

use super::sandwich::{self, Components, Curvature, Landscape, Reference};
use super::{Calibration, Jacobian, Parameters};
use crate::error::invalid;
use crate::math::dense::{self, Cholesky, Matrix, Vector};
use crate::math::{Array, MAX_LEN, Shape, linalg};
use crate::monitor::Monitor;
use crate::{Error, Result};

/// The side of the largest dense covariance.
const LARGEST: usize = 4096;

/// Refuses more dense components of a covariance than can be held.
pub fn check_room(components: usize, side: usize) -> Result<()> {
    let most = (MAX_LEN / (side * side).max(1)).min(100);
    if components > most {
        invalid!("a dense covariance of side {side} can have {most} components, not {components}");
    }
    Ok(())
}

/// A map T with T Σ(0) Tᵀ = 1, and the components after it.
pub struct Whitened {
    pub map: Matrix,
    pub parts: Vec<Matrix>,
    /// Of Σ(0) on the kept subspace.
    pub ln_determinant: f64,
}

fn eigenvalue_bound(matrix: &Matrix) -> f64 {
    matrix.column_iter().map(|column| column.lp_norm(1)).fold(0.0, f64::max)
}

/// True only if every eigenvalue exceeds `cut` times the largest.
fn keeps_all(matrix: &Matrix, cut: f64) -> bool {
    let side = matrix.nrows();
    Cholesky::new(matrix - Matrix::identity(side, side) * (cut * eigenvalue_bound(matrix)))
        .is_some()
}

impl Whitened {
    /// Cuts nothing if the correlations are regular, since then small eigenvalues are only units.
    fn in_any_units(parts: &[Matrix], cut: f64, monitor: &Monitor) -> Result<Self> {
        let total: Matrix = parts.iter().sum();
        let sd = total.diagonal().map(f64::sqrt);
        let correlation = total.map_with_location(|i, j, x| x / sd[i] / sd[j]);
        let is_regular = sd.iter().all(|&sd| sd > 0.0) && keeps_all(&correlation, cut);
        Self::new(parts, if is_regular { 0.0 } else { cut }, monitor)
    }

    /// Keeps the eigenvectors whose eigenvalues exceed `cut` times the largest.
    pub fn new(parts: &[Matrix], cut: f64, monitor: &Monitor) -> Result<Self> {
        let total: Matrix = parts.iter().sum();
        let side = total.nrows();
        // If nothing is cut, no eigenvectors are needed.
        let factor = keeps_all(&total, cut).then(|| Cholesky::new(total.clone())).flatten();
        let (map, ln_determinant) = match factor {
            Some(factor) => (factor.whitener(), factor.ln_determinant()),
            None if total.amax() == 0.0 => invalid!("the covariance is zero"),
            None => {
                let (values, vectors) = linalg::eigen(linalg::from_nalgebra(&total).view())?;
                let kept =
                    Vec::from_iter((0..side).filter(|&k| values[k] > cut * values[side - 1]));
                let entry =
                    |k: usize, i: usize| vectors[i * side + kept[k]] / values[kept[k]].sqrt();
                let map = Matrix::from_fn(kept.len(), side, entry);
                (map, kept.iter().map(|&k| values[k].ln()).sum())
            }
        };
        let mut made = Self { map, parts: Vec::new(), ln_determinant };
        for part in parts {
            monitor.check()?;
            made.parts.push(made.project(part));
        }
        Ok(made)
    }

    fn project(&self, covariance: &Matrix) -> Matrix {
        &self.map * (&self.map * covariance).transpose()
    }

    /// The information in one channel at λ = 0, on the signal and on the noise.
    pub fn information(&self, jacobian: &Matrix) -> [Matrix; 2] {
        let white = &self.map * jacobian;
        [
            dense::inner(&white, &white),
            0.5 * LN_10 * LN_10 * dense::traces(&self.parts, &self.parts),
        ]
    }
}

/// Σ(λ) for whitened components.
pub struct Weighted {
    pub factor: Cholesky,
    /// ∂Σ/∂λₖ
    pub slopes: Vec<Matrix>,
}

impl Weighted {
    pub fn new(parts: &[Matrix], powers: &[f64]) -> Result<Self> {
        let slopes = Vec::from_iter(
            parts.iter().zip(powers).map(|(part, &power)| part * (LN_10 * 10_f64.powf(power))),
        );
        let factor = Cholesky::new(slopes.iter().sum::<Matrix>() / LN_10);
        Ok(Self {
            factor: factor.ok_or_else(|| {
                Error::Domain("the covariance is singular at these noise powers".into())
            })?,
            slopes,
        })
    }

    /// Σ⁻¹, and each Xₖ = Σ⁻¹ ∂Σ/∂λₖ.
    pub fn relative(&self) -> (Matrix, Vec<Matrix>) {
        let inverse = self.factor.inverse();
        let x = self.slopes.iter().map(|slope| &inverse * slope).collect();
        (inverse, x)
    }
}

struct Dense {
    parts: Vec<Matrix>,
    truth: Matrix,
    jacobian: Matrix,
}

impl Dense {
    /// The cost, each Xₖ and each XₖY, where Y = Σ⁻¹Ω.
    fn products(&self, powers: &Vector) -> Result<(f64, Vec<Matrix>, Vec<Matrix>)> {
        let weighted = Weighted::new(&self.parts, powers.as_slice())?;
        let (inverse, x) = weighted.relative();
        let y = inverse * &self.truth;
        let xy = x.iter().map(|x| x * &y).collect();
        Ok((0.5 * (weighted.factor.ln_determinant() + y.trace()), x, xy))
    }
}

impl Landscape for Dense {
    fn cost(&mut self, powers: &Vector) -> Result<f64> {
        let factor = Weighted::new(&self.parts, powers.as_slice())?.factor;
        Ok(0.5 * (factor.ln_determinant() + factor.inverse().dot(&self.truth)))
    }

    fn curvature(&mut self, powers: &Vector) -> Result<Curvature> {
        let (cost, x, xy) = self.products(powers)?;
        let score = Vector::from_fn(x.len(), |a, _| 0.5 * (xy[a].trace() - x[a].trace()));
        let believed = 0.5 * dense::traces(&x, &x);
        let hessian = dense::traces(&x, &xy) - &believed - LN_10 * Matrix::from_diagonal(&score);
        Ok(Curvature { cost, score, believed, hessian })
    }
}

impl Components for Dense {
    fn signal(&self, powers: &Vector) -> Result<[Matrix; 2]> {
        let response =
            Weighted::new(&self.parts, powers.as_slice())?.factor.inverse() * &self.jacobian;
        Ok([
            dense::inner(&self.jacobian, &response),
            dense::inner(&response, &(&self.truth * &response)),
        ])
    }

    fn spreads(&self, powers: [&Vector; 2]) -> Result<[Vec<Matrix>; 2]> {
        let spread =
            |powers| self.products(powers).map(|(_, _, xy)| vec![0.5 * dense::traces(&xy, &xy)]);
        Ok([spread(powers[0])?, spread(powers[1])?])
    }
}

/// Checks the components of a covariance. A vector stands for a diagonal matrix.
fn checked(parts: &[Array], side: usize, what: &str) -> Result<Vec<Matrix>> {
    if parts.is_empty() {
        invalid!("`{what}` needs at least one covariance");
    }
    check_room(parts.len(), side)?;
    let check = |(k, part): (usize, &Array)| {
        let what = format!("the covariance `{what}[{k}]`");
        let matrix = match part.shape() {
            Shape::Vector(len) if len == side => {
                Matrix::from_diagonal(&Vector::from_column_slice(part))
            }
            Shape::Matrix(rows, _) if rows == side => linalg::symmetric(part.view(), &what)?,
            shape => invalid!("the Jacobian has {side} rows, but {what} is {shape}"),
        };
        let slack = 1e-10 * matrix.diagonal().abs().sum() + f64::MIN_POSITIVE;
        if Cholesky::new(&matrix + Matrix::identity(side, side) * slack).is_none() {
            invalid!("{what} is not positive semi-definite");
        }
        Ok(matrix)
    };
    parts.iter().enumerate().map(check).collect()
}

/// Υ and Ξ of an analysis that takes the covariance to be the sum of `model`, when it is that of `truth`.
pub fn calibrate(
    jacobian: &Jacobian,
    [model, truth]: [&[Array]; 2],
    names: Option<Vec<String>>,
    cut: f64,
    monitor: &Monitor,
) -> Result<Calibration> {
    let side = jacobian.matrix.nrows();
    if side > LARGEST {
        invalid!(
            "dense covariances can have at most {LARGEST} rows, not {side}\n\
             For a long series use `gapped`."
        );
    } else if !(0.0..1.0).contains(&cut) {
        invalid!("`rcond` must be from 0 up to 1, not {cut}");
    }
    let (model, truth) = (checked(model, side, "model")?, checked(truth, side, "truth")?);
    let names = Parameters::named(names, "noise", model.len())?.names;
    let (assumed, exact) = (
        Whitened::in_any_units(&model, cut, monitor)?,
        Whitened::in_any_units(&truth, cut, monitor)?,
    );
    let mut notes = Vec::new();
    for (what, rank) in [("model", assumed.map.nrows()), ("truth", exact.map.nrows())]
        .into_iter()
        .filter(|&(_, rank)| rank < side)
    {
        notes.push(format!(
            "The {what}'s covariance has rank {rank} of {side}: eigenvalues under `rcond` = \
             {cut:e} of the largest are left out."
        ));
    }
    if model.len() != truth.len() {
        notes.push(
            "The model and the truth have different numbers of components, so the noise has no Ξ."
                .into(),
        );
    }
    let [signal, noise] = exact.information(&jacobian.matrix);
    let mut analysis = Dense {
        truth: assumed.project(&truth.iter().sum()),
        jacobian: &assumed.map * &*jacobian.matrix,
        parts: assumed.parts,
    };
    sandwich::calibrate(
        &mut analysis,
        &Reference { signal, noise: vec![noise] },
        [&jacobian.parameters.names, &names],
        notes,
        monitor,
    )
}
