//! The operator whose kernel is a constant and some given functions (Eqs. 22 to 26).
//!
//! Row i of D annihilates them on bins i to i + m, and the product of its two ends has size one.
//! Polynomials give back the plain difference. The row is found in terms of differences, which is
//! the form that the sweep takes and which loses nothing to cancellation.

use std::sync::Arc;

use nalgebra::DMatrix;

use super::sweep::Bend;
use crate::Result;
use crate::error::invalid;

/// The largest share of a determinant that may be due to the rounding of the functions.
const MOST_ROUNDING: f64 = 1e-2;

/// One for each bin. `functions` holds the values of M − 1 functions on the grid.
pub fn bends<const M: usize>(functions: &[Vec<f64>]) -> Result<Arc<[Bend<M>]>> {
    let (bins, count) = (functions[0].len(), M - 1);
    // differences[j][k][i] is Δᵏ fⱼ at bin i, with each function scaled to at most one.
    let differences: Vec<Vec<Vec<f64>>> = (functions.iter())
        .map(|values| {
            let size = values.iter().fold(f64::MIN_POSITIVE, |most, x| x.abs().max(most));
            let unit = size.log2().ceil().exp2();
            let first: Vec<f64> = values.iter().map(|x| x / unit).collect();
            let next =
                |row: &Vec<f64>| Some(row.windows(2).map(|pair| pair[1] - pair[0]).collect());
            std::iter::successors(Some(first), next).take(M + 1).collect()
        })
        .collect();

    let mut bends = vec![Bend { pull: [0.0; M], scale: 1.0 }; bins];
    let mut previous = f64::NAN;
    for i in 0..=bins - M {
        let wronskian = DMatrix::from_fn(count, count, |j, k| differences[j][k + 1][i]).lu();
        let determinant = wronskian.determinant();
        let rounding = |inverse: &DMatrix<f64>| -> f64 {
            let entry = |j: usize, k: usize| {
                (inverse[(k, j)] * differences[j][0][i]).abs() * f64::from(1 << k)
            };
            (0..count * count).map(|at| f64::EPSILON * entry(at / count, at % count)).sum()
        };
        let inverse = wronskian.try_inverse().filter(|inverse| rounding(inverse) < MOST_ROUNDING);
        let Some(inverse) = inverse.filter(|_| i == 0 || determinant / previous > 0.0) else {
            invalid!(
                "the `moments` and a constant are not independent on bins {i} to {} of {bins}\n\
                 They must be on every {M} neighbouring bins: x² alone fails around 0, and needs \
                 x beside it. If rounding is the cause, use fewer bins or subtract a typical \
                 value from x.",
                i + count
            );
        };
        if i > 0 {
            bends[i - 1].scale = (determinant / previous).sqrt();
        }
        if i + M < bins {
            for k in 0..count {
                bends[i].pull[k + 1] =
                    (0..count).map(|j| inverse[(k, j)] * differences[j][M][i]).sum();
            }
        }
        previous = determinant;
    }
    Ok(bends.into())
}
