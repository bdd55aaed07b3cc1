//! The whole MAP curve, from MaxEnt to the histogram, in steps of even geodesic length (Eq. 59).

use super::newton::{EXACT, Solver};
use super::{Problem, Scan};
use crate::Result;
use crate::monitor::Monitor;

/// The paper's ε: the longest step, and how near the curve ends to the histogram.
const SPACING: f64 = 0.01;

pub struct Station {
    pub q: f64,
    pub ln_evidence: f64,
    pub entropy: f64,
    /// Along the curve from MaxEnt.
    pub distance: f64,
}

/// Eq. 59 for the masses of two densities, through the chord, which is accurate when it is short.
pub(super) fn geodesic(a: &[f64], b: &[f64]) -> f64 {
    let chord: f64 = a.iter().zip(b).map(|(a, b)| (a.sqrt() - b.sqrt()).powi(2)).sum();
    4.0 * (chord.sqrt() / 2.0).asin()
}

/// The stations, the best length scale among them. `entropy` takes the masses of the bins.
pub fn trace(
    problem: &Problem,
    scan: &Scan,
    entropy: impl Fn(&[f64]) -> f64,
    monitor: &Monitor,
) -> Result<Vec<Station>> {
    let histogram: Vec<f64> = problem.counts.iter().map(|n| n / problem.total).collect();
    let (best, mut last) = (&scan.beads[scan.best], scan.beads[0].clone());
    let mut masses = problem.masses(last.phi());
    let mut stations =
        vec![Station { q: 0.0, ln_evidence: 0.0, entropy: entropy(&masses), distance: 0.0 }];
    let mut solver = Solver::new(problem, Some(&last), monitor);
    let tolerance = EXACT.max(problem.hessian.rounding().powi(2) * 1e2);
    // In ln q. Where the density barely moves, this limit still shows the shape of the evidence.
    let (mut stride, mut distance) = (1.0_f64, 0.0);
    while last.q < best.q || geodesic(&masses, &histogram) >= SPACING {
        let q = last.q.max(scan.linear) * stride.exp();
        let arrives = last.q < best.q && best.q <= q;
        solver.go(if arrives { best.q } else { q }, tolerance)?;
        let bead = if arrives { best } else { &solver.bead };
        let next = problem.masses(bead.phi());
        let step = geodesic(&masses, &next);
        let taken = (bead.q / last.q.max(scan.linear)).ln();
        if step <= SPACING || stride < 1e-6 {
            distance += step;
            stations.push(Station {
                q: bead.q,
                ln_evidence: scan.ln_evidence(bead),
                entropy: entropy(&next),
                distance,
            });
            (last, masses) = (bead.clone(), next);
            if arrives {
                continue;
            }
        }
        stride = (taken * (0.9 * SPACING / step).min(2.0)).clamp(1e-7, 1.0);
    }
    Ok(stations)
}
