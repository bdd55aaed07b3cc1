//! A smooth density in one dimension.

use super::sample::Sample;
use super::scale::Scale;

const BINS: i32 = 300;

/// Points across `view` and the density there, per width of the view.
///
/// This is a binned Gaussian kernel estimate. At a bound it fits a line rather than a constant, in
/// the form of Jones and Foster (1996) that cannot go negative.
pub fn density(sample: &Sample, bounds: (f64, f64), view: (f64, f64)) -> (Vec<f64>, Vec<f64>) {
    let scale = Scale::linear(view);
    let bins = f64::from(BINS);
    let spread = sample.spread() / 2.0 / (view.1 / 2.0 - view.0 / 2.0);
    let bandwidth = (1.2 * spread * sample.effective_size.powf(-0.2) * bins).clamp(1.0, bins / 4.0);
    let reach = (4.0 * bandwidth).ceil() as i32;
    let edge = |index: i32| scale.value(f64::from(index) / bins);
    let below = |index| {
        sample.mass_below(if edge(index) >= bounds.1 { f64::INFINITY } else { edge(index) })
    };
    let allowed = scale.fraction(bounds.0) * bins..scale.fraction(bounds.1) * bins;
    // Bins go on past the view, so that its edges are not mistaken for bounds.
    let masses: Vec<Option<f64>> = (-reach..BINS + reach)
        .map(|bin| allowed.contains(&(f64::from(bin) + 0.5)).then(|| below(bin + 1) - below(bin)))
        .collect();
    let offsets = (-reach..reach).map(|bin| (f64::from(bin) + 0.5) / bandwidth);
    let kernel: Vec<(f64, f64)> =
        offsets.map(|offset| (offset, (-offset * offset / 2.0).exp())).collect();

    let estimate = |window: &[Option<f64>]| {
        let (mut moments, mut sums) = ([0.0; 3], [0.0; 2]);
        for (mass, &(offset, weight)) in window.iter().zip(&kernel) {
            let Some(mass) = mass else { continue };
            moments = [
                moments[0] + weight,
                moments[1] + weight * offset,
                moments[2] + weight * offset * offset,
            ];
            sums = [sums[0] + weight * mass, sums[1] + weight * offset * mass];
        }
        let level = sums[0] / moments[0];
        let sloped = (moments[2] * sums[0] - moments[1] * sums[1])
            / (moments[0] * moments[2] - moments[1].powi(2));
        if level > 0.0 { bins * level * (sloped / level - 1.0).min(2.0).exp() } else { 0.0 }
    };
    ((0..=BINS).map(edge).collect(), masses.windows(kernel.len()).map(estimate).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn evenly(count: u32) -> impl Iterator<Item = f64> {
        (0..count).map(move |index| (f64::from(index) + 0.5) / f64::from(count))
    }

    #[test]
    fn an_exponential_keeps_its_peak_at_the_bound() {
        let values: Vec<f64> = evenly(20_000).map(|uniform| -uniform.ln()).collect();
        let (x, y) =
            density(&Sample::new(&values, None).unwrap(), (0.0, f64::INFINITY), (0.0, 4.0));
        for (x, y) in x.iter().zip(y) {
            assert!((y / 4.0 / (-x).exp() - 1.0).abs() < 0.02, "{y} at {x}");
        }
    }

    #[test]
    fn weights_turn_a_uniform_into_a_ramp() {
        let values: Vec<f64> = evenly(20_000).collect();
        let (x, y) = density(&Sample::new(&values, Some(&values)).unwrap(), (0.0, 1.0), (0.0, 1.0));
        assert!(x.iter().zip(y).all(|(x, y)| (y - 2.0 * x).abs() < 0.03));
    }
}
