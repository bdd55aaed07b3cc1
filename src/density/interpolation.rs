//! A field known at the centres of bins, carried to the points between them.

use super::axis::Axis;

/// Rising positions from one bound to the other, `each` to a bin, among them every centre and edge.
pub fn positions(axis: &Axis, each: usize) -> Vec<f64> {
    let ((low, high), each) = (axis.span(), each.next_multiple_of(2) as f64);
    let inner = ((low * each + 0.01).ceil() as i64..=(high * each - 0.01).floor() as i64)
        .map(|i| i as f64 / each);
    [low].into_iter().chain(inner).chain([high]).collect()
}

/// The log of the mean of eˣ along a straight line from `a` to `b`.
pub fn ln_mean_exp(a: f64, b: f64) -> f64 {
    let gap = (a - b).abs();
    if gap < 1e-2 {
        (a + b) / 2.0 + gap * gap / 24.0
    } else {
        a.max(b) + (-(-gap).exp_m1() / gap).ln()
    }
}

/// Cubics through the values, which reproduce a parabola but cannot overshoot beside a cliff.
fn cubic(values: &[f64], periodic: bool, positions: &[f64]) -> Vec<f64> {
    let bins = values.len() as isize;
    let at = |i: isize| {
        values[if periodic { i.rem_euclid(bins) } else { i.clamp(0, bins - 1) } as usize]
    };
    let slope = |i: isize| {
        let (mut before, mut after) = (at(i) - at(i - 1), at(i + 1) - at(i));
        if !periodic && i == 0 {
            before = if bins > 2 { 2.0 * after - (at(2) - at(1)) } else { after };
        } else if !periodic && i == bins - 1 {
            after = if bins > 2 { 2.0 * before - (at(i - 1) - at(i - 2)) } else { before };
        }
        let inner = match i {
            0 if !periodic => after.abs(),
            _ if !periodic && i == bins - 1 => before.abs(),
            _ => before.abs().min(after.abs()),
        };
        ((before + after) / 2.0).clamp(-2.0 * inner - 0.5, 2.0 * inner + 0.5)
    };
    let slopes: Vec<f64> = (0..bins).map(slope).collect();
    let value = |&position: &f64| {
        let (i, t) = ((position - 0.5).floor() as isize, (position - 0.5).rem_euclid(1.0));
        if !periodic && (i < 0 || i >= bins - 1) {
            let end = i.clamp(0, bins - 1);
            return at(end) + slopes[end as usize] * (position - 0.5 - end as f64);
        }
        let ([a, b], rise) =
            ([i, i + 1].map(|i| slopes[i.rem_euclid(bins) as usize]), at(i + 1) - at(i));
        at(i) + t * (a + t * (3.0 * rise - 2.0 * a - b + t * (a + b - 2.0 * rise)))
    };
    positions.iter().map(value).collect()
}

/// −φ at `positions`. Where the field is too rough for a curve through the centres to give each bin
/// its mass, the curve is moved until it nearly does.
pub fn ln_heights(axis: &Axis, phi: &[f64], positions: &[f64]) -> Vec<f64> {
    const ALLOWED: f64 = 0.04;
    let target: Vec<f64> = phi.iter().map(|phi| -phi).collect();
    let top = target.iter().copied().fold(f64::MIN, f64::max);
    let (mut nodes, exposures) = (target.clone(), axis.exposures());
    for _ in 0..20 {
        let heights = cubic(&nodes, axis.periodic, positions);
        let mut masses = vec![0.0; phi.len()];
        for (ends, heights) in positions.windows(2).zip(heights.windows(2)) {
            let bin = (((ends[0] + ends[1]) / 2.0).floor() as isize).rem_euclid(phi.len() as isize)
                as usize;
            masses[bin] +=
                (ends[1] - ends[0]) * (ln_mean_exp(heights[0], heights[1]) - top).min(50.0).exp();
        }
        let mut settled = true;
        for (i, mass) in masses.into_iter().enumerate() {
            let ln_mass = (mass / exposures[i]).max(1e-300).ln() + top;
            // A bin with little mass may be further out.
            let allowed = ALLOWED * ((top - ln_mass.max(target[i])) / 2.0).min(50.0).exp().max(1.0);
            let excess = ln_mass - target[i] - (ln_mass - target[i]).clamp(-allowed, allowed);
            settled &= excess.abs() < ALLOWED / 4.0;
            nodes[i] -= excess.clamp(-5.0, 5.0);
        }
        if settled {
            return heights;
        }
    }
    cubic(&nodes, axis.periodic, positions)
}
