//! A step for stiff systems: the linearly implicit Euler method, extrapolated to order 7.
//!
//! Hairer and Wanner, Solving Ordinary Differential Equations II, section IV.9. The order does not
//! depend on the Jacobian being exact, so differences serve.

use nalgebra::{DMatrix, DVector};

use super::{Derivative, State, Trial};
use crate::Result;

const SUBSTEPS: [usize; 7] = [2, 3, 4, 5, 6, 7, 8];
pub const ORDER: f64 = SUBSTEPS.len() as f64;
/// Factoring a dense Jacobian larger than this costs more than it saves.
pub const MOST_EQUATIONS: usize = 300;

pub fn step(f: &mut impl Derivative, state: &State, h: f64, trial: &mut Trial) -> Result<()> {
    let len = state.y.len();
    // Each component is measured in units of its own size, so that pivots compare like with like.
    let unit = |i: usize| match state.y[i].abs().max(1e-6 * state.peak[i]) {
        0.0 => (h * state.slope[i]).abs().max(1e-100),
        size => size.max(1e-290),
    };
    let units = Vec::from_iter((0..len).map(unit));
    let (mut point, mut slope) = (state.y.clone(), vec![0.0; len]);
    let mut jacobian = DMatrix::zeros(len, len);
    for j in 0..len {
        const NUDGE: f64 = 1e-8;
        point[j] += NUDGE * units[j];
        f(state.time_after(0.0), &point, &mut slope)?;
        point[j] = state.y[j];
        (0..len).for_each(|i| jacobian[(i, j)] = (slope[i] - state.slope[i]) / (NUDGE * units[i]));
    }

    // The latest row of the Aitken-Neville table, highest order first.
    let mut table: Vec<DVector<f64>> = Vec::with_capacity(SUBSTEPS.len());
    let mut change = DVector::zeros(len);
    for (row, &count) in SUBSTEPS.iter().enumerate() {
        let substep = h / count as f64;
        let factors = (DMatrix::identity(len, len) - &jacobian * substep).lu();
        let mut total = DVector::<f64>::zeros(len);
        for done in 1..=count {
            (0..len).for_each(|i| point[i] = state.y[i] + total[i] * units[i]);
            f(state.time_after(done as f64 * substep), &point, &mut slope)?;
            (0..len).for_each(|i| change[i] = substep * slope[i] / units[i]);
            if !factors.solve_mut(&mut change) {
                change.fill(f64::NAN);
            }
            total += &change;
        }
        table.push(total);
        for k in (0..row).rev() {
            let ratio = count as f64 / SUBSTEPS[k] as f64 - 1.0;
            let (lower, higher) = table.split_at_mut(k + 1);
            lower[k].zip_apply(&higher[0], |old, new| *old = new + (new - *old) / ratio);
        }
    }
    for i in 0..len {
        trial.y[i] = state.y[i] + table[0][i] * units[i];
        trial.error[i] = (table[0][i] - table[1][i]).abs() * units[i];
    }
    Ok(())
}
