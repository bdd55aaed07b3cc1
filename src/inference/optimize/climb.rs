//! Climbing to a top, in a way that no choice of units or bounds can mislead.
//!
//! The search keeps a set of axes, each one standard error long. It measures their lengths from
//! the height alone, takes quasi-Newton steps along them, turns them to the principal axes of the
//! curvature, and repeats until all three change nothing. Each round works on what the last left
//! over, so even a condition number of 1e16 is resolved.

use nalgebra::{DMatrix, DVector};

use super::surface::Surface;
use crate::Result;
use crate::monitor::Monitor;

/// A direction with less curvature than this, in units of its measured length, is not a parabola.
const LEAST_CURVATURE: f64 = 0.01;

#[derive(Clone)]
pub struct Summit {
    pub position: Vec<f64>,
    pub height: f64,
    /// Columns along which the height falls as a unit normal's log density does.
    pub axes: DMatrix<f64>,
    /// The axes along which it does not, on one side at least.
    pub open: Vec<bool>,
    /// The axes along which it falls on one side only, or ends.
    pub walled: Vec<bool>,
    /// The distance along the axes within which that holds. It is short close to a bound.
    pub trust: f64,
    pub converged: bool,
}

pub fn along(x: &[f64], axes: &DMatrix<f64>, j: usize, distance: f64) -> Vec<f64> {
    x.iter().zip(axes.column(j).iter()).map(|(x, axis)| x + distance * axis).collect()
}

/// `axes` are those of a summit near by, if there is one.
pub fn climb(
    surface: &mut Surface,
    from: Vec<f64>,
    axes: Option<DMatrix<f64>>,
    monitor: &Monitor,
) -> Result<Summit> {
    let count = from.len();
    let axes = axes.unwrap_or_else(|| {
        DMatrix::from_diagonal(&DVector::from_iterator(
            count,
            from.iter().map(|x| 0.1 * x.abs() + f64::from(*x == 0.0)),
        ))
    });
    let (open, walled) = (vec![false; count], vec![false; count]);
    let mut summit = Summit {
        height: surface.value(&from)?,
        position: from,
        axes,
        open,
        walled,
        trust: 1.0,
        converged: false,
    };
    // A long, bent valley takes hundreds of rounds, which only a cheap model can afford.
    let rounds = (1e7 / (surface.cost() * (count * count) as f64)).clamp(60.0, 1000.0) as usize;
    for round in 0..rounds {
        let before = summit.height;
        summit.trust = 1.0;
        for j in 0..count {
            monitor.check()?;
            summit.measure(surface, j)?;
        }
        surface.gauge(&summit.position, &summit.closed().0, summit.trust)?;
        summit.ascend(surface, monitor)?;
        let (settled, left) = summit.turn(surface, monitor)?;
        // Rounding blurs a height by some parts in 1e16 of its size, and by more as terms cancel.
        let blur = 1e-9 + 1e-14 * summit.height.abs();
        if settled && summit.height - before < 1e-4 + blur {
            summit.converged =
                left < 1e-6 + 100.0 * blur || summit.height - before <= blur && left < 1e-3;
            if summit.converged {
                break;
            }
        }
        if round >= 60 && summit.height - before <= blur {
            break;
        }
    }
    Ok(summit)
}

/// A distance along an axis, and whether the height falls off a cliff there.
type Reach = Option<(f64, bool)>;

fn smooth(side: Reach) -> Option<f64> {
    side.filter(|(_, cliff)| !cliff).map(|(distance, _)| distance)
}

/// The mean of two smooth reaches that differ by less than `factor`.
fn balanced(back: Reach, forth: Reach, factor: f64) -> Option<f64> {
    let (a, b) = smooth(back).zip(smooth(forth))?;
    (a.max(b) < factor * a.min(b)).then_some(2.0 * a * b / (a + b))
}

impl Summit {
    /// How far the height has fallen at `distance` along axis `j`. The best point seen is noted.
    fn fall(
        &self,
        surface: &mut Surface,
        j: usize,
        distance: f64,
        best: &mut (f64, f64),
    ) -> Result<f64> {
        let height = surface.value(&along(&self.position, &self.axes, j, distance))?;
        if height > best.0 {
            *best = (height, distance);
        }
        Ok(self.height - height)
    }

    /// The distance on one side of axis `j` at which the height has fallen by about `unit`.
    /// `None` if it never does.
    fn reach(
        &self,
        surface: &mut Surface,
        j: usize,
        side: f64,
        unit: f64,
        best: &mut (f64, f64),
    ) -> Result<Reach> {
        /// A direction this many times longer than it first seemed is flat. Rounding alone would end it.
        const LONGEST: f64 = 1e11;

        let (mut near, mut far, mut distance) = (0.0, f64::INFINITY, 1.0);
        for _ in 0..80 {
            let fall = self.fall(surface, j, side * distance, best)? / unit;
            if (0.5..=2.0).contains(&fall) {
                return Ok(Some((distance, false)));
            }
            *(if fall < 0.5 { &mut near } else { &mut far }) = distance;
            distance = match (near, far) {
                (0.0, _) => far / fall.sqrt().clamp(2.0, 1e4),
                (_, f64::INFINITY) if near >= LONGEST => return Ok(None),
                (_, f64::INFINITY) => {
                    near * if fall > 1e-8 { (1.0 / fall.sqrt()).clamp(2.0, 30.0) } else { 30.0 }
                }
                _ if far < 1.0001 * near => break,
                _ => (near * far).sqrt(),
            };
        }
        Ok(Some((near, true)))
    }

    /// Sets the length of axis `j`, and moves to any higher point that turns up on the way.
    fn measure(&mut self, surface: &mut Surface, j: usize) -> Result<()> {
        /// The points looked at along a level stretch.
        const SCAN: usize = 24;
        let mut best = (self.height + 1e-12 * self.height.abs(), 0.0);
        // Far from the top, rounding hides a fall of a half.
        let unit = 0.5_f64.max(1e-9 * self.height.abs());
        let back = self.reach(surface, j, -1.0, unit, &mut best)?;
        let forth = self.reach(surface, j, 1.0, unit, &mut best)?;
        if balanced(back, forth, 3.0).is_none()
            && let Some(length) = self.measure_closely(surface, j, &mut best)?
        {
            (self.open[j], self.walled[j]) = (false, false);
            self.axes.column_mut(j).scale_mut(length);
            return Ok(());
        }
        if let Some(((back, _), (forth, _))) = back.zip(forth).filter(|_| unit > 0.5) {
            // So far down only this finds the top: midway between two points at one height.
            self.fall(surface, j, (forth - back) / 2.0, &mut best)?;
        }
        self.open[j] = back.is_none() || forth.is_none();
        self.walled[j] = back.is_some() != forth.is_some();
        if let (true, Some((end, side))) =
            (self.walled[j], back.map(|(end, _)| (end, -1.0)).or(forth.map(|(end, _)| (end, 1.0))))
        {
            // A bound squeezes its side level, and a top may hide in the last of that stretch.
            for k in 1..=SCAN {
                self.fall(surface, j, side * end * (1.0 - 0.7_f64.powi(k as i32)), &mut best)?;
            }
        }
        let length = match (smooth(back), smooth(forth)) {
            (Some(back), Some(forth)) => 2.0 * back * forth / (back + forth),
            (back_smooth, forth_smooth) => back_smooth
                .or(forth_smooth)
                .or(back.zip(forth).map(|(a, b)| a.0.max(b.0)))
                .filter(|&length| length > 0.0)
                .unwrap_or(1.0),
        };
        // Along a level stretch the gain is worth having, but not at the price of leaving all scales.
        if best.1 != 0.0 && (best.0 > self.height + 1e-9 || !self.open[j]) {
            (self.position, self.height) = (along(&self.position, &self.axes, j, best.1), best.0);
        }
        self.axes.column_mut(j).scale_mut(length);
        Ok(())
    }

    /// The length of axis `j`, if the top is a parabola on a finer scale. One that lies within an
    /// error of a bound is, though the height never falls by a half on that side.
    fn measure_closely(
        &mut self,
        surface: &mut Surface,
        j: usize,
        best: &mut (f64, f64),
    ) -> Result<Option<f64>> {
        let mut unit = 0.5 / 16.0;
        while unit > 1e-7_f64.max(1e-10 * self.height.abs()) && best.0 - self.height < 0.1 * unit {
            let back = self.reach(surface, j, -1.0, unit, best)?;
            let forth = self.reach(surface, j, 1.0, unit, best)?;
            if let Some(distance) = balanced(back, forth, 2.5) {
                let trust = (2.0 * unit).sqrt();
                self.trust = self.trust.min(trust);
                return Ok(Some(distance / trust));
            }
            unit /= 16.0;
        }
        Ok(None)
    }

    /// The axes that are not open, and their indices.
    pub fn closed(&self) -> (DMatrix<f64>, Vec<usize>) {
        let indices = Vec::from_iter((0..self.open.len()).filter(|&j| !self.open[j]));
        (self.axes.select_columns(&indices), indices)
    }

    /// BFGS steps (Nocedal and Wright 2006, Eq. 6.17), starting from the curvature that the axes imply.
    pub fn ascend(&mut self, surface: &mut Surface, monitor: &Monitor) -> Result<()> {
        let axes = self.closed().0;
        let count = axes.ncols();
        let mut inverse = DMatrix::<f64>::identity(count, count);
        let mut slopes = surface.slopes(&self.position, &axes)?;
        for _ in 0..20 + 4 * count {
            monitor.check()?;
            let direction = &inverse * &slopes;
            let (promise, heading) = (direction.dot(&slopes), &axes * &direction);
            if promise.is_nan() || promise < 1e-20 {
                break;
            }
            // Backs off until the height gains a share of what the slope promised.
            let mut lengths = (0..30).map(|k| 0.3_f64.powi(k));
            let found = loop {
                let Some(length) = lengths.next() else { break None };
                let moved = Vec::from_iter(
                    self.position.iter().zip(&heading).map(|(x, along)| x + length * along),
                );
                let height = surface.value(&moved)?;
                // So close to the top, the slope is more precise than the height.
                let blurred = promise < 1e-8 && height >= self.height - 1e-9;
                if height >= self.height + 1e-4 * length * promise || blurred {
                    break Some((length, moved, height));
                }
            };
            let Some((length, moved, height)) =
                found.filter(|(_, moved, _)| *moved != self.position)
            else {
                break;
            };
            let new_slopes = surface.slopes(&moved, &axes)?;
            let (s, y) = (direction * length, &slopes - &new_slopes);
            (self.position, self.height, slopes) = (moved, height, new_slopes);
            if promise < 1e-12 {
                break;
            } else if s.dot(&y) > 1e-10 * s.norm() * y.norm() {
                let (rho, bent) = (1.0 / s.dot(&y), &inverse * &y);
                inverse.ger(rho * (1.0 + rho * y.dot(&bent)), &s, &s, 1.0);
                inverse.ger(-rho, &bent, &s, 1.0);
                inverse.ger(-rho, &s, &bent, 1.0);
            }
        }
        Ok(())
    }

    /// Turns the axes to those of the curvature. Says whether they were near that already, and how
    /// much height a Newton step would still gain.
    fn turn(&mut self, surface: &mut Surface, monitor: &Monitor) -> Result<(bool, f64)> {
        let step = surface.step(0.01);
        let (axes, indices) = self.closed();
        let count = indices.len();
        let mut curvature = DMatrix::zeros(count, count);
        for j in 0..count {
            monitor.check()?;
            let [back, forth] =
                [-step, step].map(|distance| along(&self.position, &axes, j, distance));
            curvature.set_column(
                j,
                &((surface.slopes(&back, &axes)? - surface.slopes(&forth, &axes)?) / (2.0 * step)),
            );
        }
        let symmetric = (&curvature + curvature.transpose()) / 2.0;
        let Some(principal) = (count > 0)
            .then(|| symmetric.try_symmetric_eigen(f64::EPSILON, 1000 * count))
            .flatten()
        else {
            return Ok((count == 0, 0.0));
        };
        let slopes = principal.eigenvectors.tr_mul(&surface.slopes(&self.position, &axes)?);
        // Axes that are already principal stay, since turning would mix a bent one into the rest.
        let diagonal = curvature.diagonal();
        let apart = (0..count).all(|j| {
            (0..j).all(|k| {
                curvature[(j, k)].powi(2)
                    <= 1e-8
                        * diagonal[j].abs().max(LEAST_CURVATURE)
                        * diagonal[k].abs().max(LEAST_CURVATURE)
            })
        });
        let turned = if apart { axes } else { axes * &principal.eigenvectors };
        let values = if apart { diagonal } else { principal.eigenvalues.clone() };
        let mut round = true;
        for (k, &j) in indices.iter().enumerate() {
            let flat = values[k].abs() < LEAST_CURVATURE;
            // One that was measured on its own and has no curvature is a ridge that bends away.
            self.open[j] = flat && apart;
            round &= self.open[j]
                || (LEAST_CURVATURE..100.0).contains(&values[k])
                    && (apart || (0.2..5.0).contains(&values[k]));
            let stretch = if self.open[j] { 1.0 } else { values[k].abs().max(1e-8).sqrt().recip() };
            self.axes.set_column(j, &(turned.column(k) * stretch));
        }
        let gains = slopes
            .iter()
            .zip(&principal.eigenvalues)
            .map(|(slope, value)| slope * slope / value.abs().max(LEAST_CURVATURE));
        Ok((round, 0.5 * gains.sum::<f64>()))
    }
}
