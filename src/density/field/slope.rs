//! The slope of ln E in q at MaxEnt, which gives the K coefficient (Eq. 29).

use std::f64::consts::PI;

use super::{Problem, Roughness, Scan};
use crate::Result;
use crate::math::simd::Isa;
use crate::monitor::Monitor;

pub fn at_maxent(problem: &Problem, scan: &Scan, monitor: &Monitor) -> Result<f64> {
    match problem.roughness {
        Roughness::Line(alpha) => {
            return Ok(by_sums(&problem.counts, &problem.weights(scan.beads[0].phi()), alpha));
        }
        Roughness::Ring(alpha) => return Ok(around(&problem.counts, alpha)),
        _ => {}
    }
    // The cubic through ln E / q at four small q, taken to zero.
    let mut slope = 0.0;
    let unit = if problem.hessian.rounding() < 1e-6 { 10.0 * scan.linear } else { scan.linear };
    for (multiple, weight) in [(1.0, 4.0), (2.0, -6.0), (3.0, 4.0), (4.0, -1.0)] {
        let q = multiple * unit;
        slope += weight * scan.ln_evidence(&scan.at(problem, q, monitor)?) / q;
    }
    Ok(slope)
}

fn running_sums<'a>(values: impl Iterator<Item = &'a f64>, times: usize) -> Vec<f64> {
    let mut sums: Vec<f64> = values.copied().collect();
    for _ in 0..times {
        (1..sums.len()).for_each(|i| sums[i] += sums[i - 1]);
    }
    sums
}

/// Eq. 29 on a circle, where MaxEnt is uniform and the eigenvectors are waves.
fn around(counts: &[f64], alpha: usize) -> f64 {
    let bins = counts.len() as f64;
    let mean = |values: &[f64]| values.iter().sum::<f64>() / bins;
    let centred = |values: &[f64]| {
        let mean = mean(values);
        Vec::from_iter(values.iter().map(|value| value - mean))
    };
    let y = (0..alpha).fold(centred(counts), |y, _| centred(&running_sums(y.iter(), 1)));
    let inverse_eigenvalue =
        |k: usize| (2.0 * (PI * k as f64 / bins).sin()).powi(-2 * alpha as i32);
    let trace = mean(counts) * (1..counts.len()).map(inverse_eigenvalue).sum::<f64>();
    (Isa::best().dot(&y, &y) - trace) / 2.0
}

/// Eq. 29 without eigenvectors. A right inverse A of D is α running sums, which go outwards from
/// the median bin so that nothing cancels. Rows of D are listed outwards too, by side.
fn by_sums(counts: &[f64], w: &[f64], alpha: usize) -> f64 {
    let (isa, bins) = (Isa::best(), w.len());
    let below = running_sums(w.iter(), 1);
    let middle = below.partition_point(|&sum| sum < below[bins - 1] / 2.0).min(bins - alpha);
    let times_w = |f: &[f64]| -> Vec<f64> { f.iter().zip(w).map(|(f, w)| f * w).collect() };
    let transposed = |f: &[f64]| {
        let sides = [
            running_sums(f[..middle].iter(), alpha),
            running_sums(f[middle + alpha..].iter().rev(), alpha),
        ];
        sides.map(|side| Vec::from_iter(side.into_iter().rev()))
    };
    let spread = |[left, right]: [&[f64]; 2], times: usize| -> Vec<f64> {
        let left = running_sums(left.iter(), times).into_iter().rev();
        left.chain(vec![0.0; alpha]).chain(running_sums(right.iter(), times)).collect()
    };
    let square = |sides: &[Vec<f64>; 2]| sides.iter().map(|side| isa.dot(side, side)).sum::<f64>();

    // Polynomials that are orthonormal under w.
    let mut basis: Vec<Vec<f64>> = Vec::new();
    let project_out = |f: &mut Vec<f64>, basis: &[Vec<f64>]| {
        for p in basis.iter().chain(basis) {
            isa.axpy(-isa.dot(&times_w(p), f), p, f);
        }
    };
    for _ in 0..alpha {
        let raised = |i: usize| basis.last().map_or(1.0, |p| (i as f64 - middle as f64) * p[i]);
        let mut p: Vec<f64> = (0..bins).map(raised).collect();
        project_out(&mut p, &basis);
        let norm = isa.dot(&times_w(&p), &p).sqrt();
        basis.push(p.into_iter().map(|value| value / norm).collect());
    }

    let y = transposed(&Vec::from_iter(w.iter().zip(counts).map(|(w, n)| w - n)));
    let mut f = spread([&y[0], &y[1]], alpha);
    project_out(&mut f, &basis);
    let impulse = running_sums(vec![1.0; bins].iter(), alpha - 1);
    let squares: Vec<f64> = impulse.iter().map(|x| x * x).collect();
    let mut trace = isa.dot(w, &spread([&squares[..middle], &squares[..bins - alpha - middle]], 1));
    let mut skew = 0.0;
    for p in &basis {
        let weighted = times_w(p);
        trace -= square(&transposed(&weighted));
        skew += (0..bins).map(|i| weighted[i] * p[i] * f[i]).sum::<f64>();
    }
    (square(&y) - trace + skew) / 2.0
}
