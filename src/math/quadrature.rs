//! Integrals over finite intervals: Gauss-Legendre rules and adaptive Gauss-Kronrod quadrature.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::f64::consts::PI;

/// The non-negative half of the 21-point Kronrod rule: each node, its weight, and its weight in
/// the embedded 10-point Gauss rule.
pub(super) const KRONROD: [(f64, f64, f64); 11] = [
    (0.0, 0.1494455540029169, 0.0),
    (0.14887433898163122, 0.14773910490133849, 0.29552422471475287),
    (0.2943928627014602, 0.14277593857706009, 0.0),
    (0.4333953941292472, 0.13470921731147334, 0.26926671930999635),
    (0.5627571346686047, 0.12349197626206584, 0.0),
    (0.6794095682990244, 0.10938715880229764, 0.21908636251598204),
    (0.7808177265864169, 0.0931254545836976, 0.0),
    (0.8650633666889845, 0.07503967481091996, 0.1494513491505806),
    (0.9301574913557082, 0.054755896574351995, 0.0),
    (0.9739065285171717, 0.032558162307964725, 0.06667134430868814),
    (0.9956571630258081, 0.011694638867371874, 0.0),
];

/// The relative error that rounding alone may leave in a panel.
const ROUNDING: f64 = 20.0 * f64::EPSILON;
/// Arbitrary, but enough to corner dozens of jumps or singularities.
const MOST_BISECTIONS: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Integral {
    pub value: f64,
    /// An estimate of the absolute error, usually far too large for a smooth integrand.
    pub error: f64,
    /// Whether the value is finite and the error met the tolerance.
    pub converged: bool,
}

/// The ascending nodes and the weights of the `n`-point rule on [−1, 1]. Takes O(n²) time.
pub fn gauss_legendre(n: usize) -> (Vec<f64>, Vec<f64>) {
    let (mut nodes, mut weights) = (vec![0.0; n], vec![0.0; n]);
    for index in 0..n.div_ceil(2) {
        // Newton's method from the asymptotic place of the zero.
        let mut x = (PI * ((n - 1) as f64 / 2.0 - index as f64) / (n as f64 + 0.5)).sin();
        for _ in 0..10 {
            let (value, slope) = legendre(n, x);
            x -= value / slope;
            if (value / slope).abs() <= f64::EPSILON {
                break;
            }
        }
        let weight = 2.0 / ((1.0 - x) * (1.0 + x) * legendre(n, x).1.powi(2));
        (nodes[index], weights[index]) = (-x, weight);
        (nodes[n - 1 - index], weights[n - 1 - index]) = (x, weight);
    }
    (nodes, weights)
}

/// Pₙ(x) and its derivative, for |x| < 1.
fn legendre(n: usize, x: f64) -> (f64, f64) {
    let (mut previous, mut value) = (0.0, 1.0);
    for k in (0..n).map(|k| k as f64) {
        (previous, value) = (value, ((2.0 * k + 1.0) * x * value - k * previous) / (k + 1.0));
    }
    (value, n as f64 * (previous - x * value) / ((1.0 - x) * (1.0 + x)))
}

/// Integrates from the first of `breaks` to the last, bisecting the worst panel until the error is
/// below `tolerance` (at least 1e-14) times the integral of |f|.
///
/// A feature that falls between the 21 nodes of a panel is never seen, so put breaks at jumps and
/// around narrow peaks. The breaks themselves are not nodes, so `f` may be singular there.
pub fn integrate(mut f: impl FnMut(f64) -> f64, breaks: &[f64], tolerance: f64) -> Integral {
    if !breaks.iter().all(|edge| edge.is_finite()) {
        return Integral { value: f64::NAN, error: f64::INFINITY, converged: false };
    }
    let tolerance = tolerance.max(1e-14);
    let spans = breaks.windows(2).filter(|span| span[0] != span[1]);
    let mut panels: BinaryHeap<_> =
        spans.map(|span| Panel::new(&mut f, span[0], span[1])).collect();
    let (mut error, mut size) = error_and_size(&panels);
    for _ in 0..MOST_BISECTIONS {
        if error <= tolerance * size {
            // The running totals still carry the rounding of large errors since removed.
            (error, size) = error_and_size(&panels);
        }
        let improvable = panels.peek().is_some_and(Panel::is_divisible);
        if error <= tolerance * size || !size.is_finite() || !improvable {
            break;
        }
        let Some(worst) = panels.pop() else { break };
        let middle = worst.from.midpoint(worst.to);
        let halves = [Panel::new(&mut f, worst.from, middle), Panel::new(&mut f, middle, worst.to)];
        error += halves[0].error + halves[1].error - worst.error;
        size += halves[0].size + halves[1].size - worst.size;
        panels.extend(halves);
    }
    let (error, size) = error_and_size(&panels);
    let value = panels.iter().fold(0.0, |sum, panel| sum + panel.value);
    Integral { value, error, converged: size.is_finite() && error <= tolerance * size }
}

fn error_and_size(panels: &BinaryHeap<Panel>) -> (f64, f64) {
    panels.iter().fold((0.0, 0.0), |(error, size), panel| (error + panel.error, size + panel.size))
}

/// Panels are ordered by their error.
struct Panel {
    from: f64,
    to: f64,
    value: f64,
    error: f64,
    /// The integral of |f|.
    size: f64,
}

impl Panel {
    fn new(f: &mut impl FnMut(f64) -> f64, from: f64, to: f64) -> Self {
        let (centre, radius) = (from.midpoint(to), 0.5 * to - 0.5 * from);
        let samples: [_; 21] = std::array::from_fn(|index| {
            let (node, kronrod, gauss) = KRONROD[index.abs_diff(10)];
            let offset = if index < 10 { -node } else { node };
            (f(centre + radius * offset), kronrod, gauss)
        });
        let weighted = |g: &dyn Fn(f64) -> f64| {
            samples.iter().map(|&(y, weight, _)| weight * g(y)).sum::<f64>()
        };
        let (sum, size) = (weighted(&|y| y), weighted(&f64::abs));
        let spread = weighted(&|y| (y - 0.5 * sum).abs());
        let difference =
            (sum - samples.iter().map(|&(y, _, weight)| weight * y).sum::<f64>()).abs();
        // QUADPACK's estimate (Piessens et al. 1983), which distrusts a merely fair agreement.
        let estimate = spread * (200.0 * difference / spread).powf(1.5).min(1.0);
        let error = if size.is_finite() { estimate.max(ROUNDING * size) } else { f64::INFINITY };
        Self {
            from,
            to,
            value: sum * radius,
            error: error * radius.abs(),
            size: size * radius.abs(),
        }
    }

    /// Whether the outer nodes of each half would still differ from its ends.
    fn is_divisible(&self) -> bool {
        let spacing = f64::EPSILON * self.from.abs().max(self.to.abs());
        (self.to - self.from).abs() > 1000.0 * spacing.max(f64::MIN_POSITIVE)
    }
}

impl Ord for Panel {
    fn cmp(&self, other: &Self) -> Ordering {
        self.error.total_cmp(&other.error)
    }
}

impl PartialOrd for Panel {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Panel {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Panel {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn gauss_rules_are_exact_to_their_degree() {
        assert_eq!(gauss_legendre(0), (vec![], vec![]));
        for n in [1, 2, 5, 16, 101, 1000] {
            let (nodes, weights) = gauss_legendre(n);
            assert!(nodes.is_sorted());
            for power in [0, 2 * n as i32 - 2] {
                let sum: f64 = nodes.iter().zip(&weights).map(|(x, w)| w * x.powi(power)).sum();
                assert!((sum * f64::from(power + 1) - 2.0).abs() < 1e-12, "{n} {power}: {sum}");
            }
        }
    }

    #[test]
    fn the_kronrod_rule_is_exact_to_degree_31() {
        let panel = Panel::new(&mut |x| x.powi(31) + x.powi(30), -1.0, 1.0);
        assert!((panel.value - 2.0 / 31.0).abs() < 1e-15);
    }

    #[test]
    fn hard_integrals_lie_within_their_error() {
        let check = |f: fn(f64) -> f64, breaks: &[f64], expected: f64| {
            let result = integrate(f, breaks, 1e-10);
            assert!(
                result.converged && (result.value - expected).abs() <= result.error,
                "{result:?}"
            );
        };
        check(f64::exp, &[1.0, 0.0], -1f64.exp_m1());
        check(f64::sin, &[-20.0, 20.0], 0.0);
        check(f64::ln, &[0.0, 0.0, 1.0], -1.0);
        check(|x| x.powf(-0.9), &[0.0, 1.0], 10.0);
        check(|x| f64::from(x < 0.3), &[0.0, 1.0], 0.3);
        check(|x| (100.0 * x).cos(), &[0.0, 10.0], 1000f64.sin() / 100.0);
        check(|x| (-(x * 1e21).powi(2)).exp(), &[-1.0, -1e-20, 1e-20, 1.0], PI.sqrt() * 1e-21);
        check(|_| 0.0, &[0.0, 1.0], 0.0);
        check(|_| 1.0, &[], 0.0);
    }

    #[test]
    fn hopeless_integrals_say_so_after_bounded_work() {
        let integrands: [fn(f64) -> f64; 5] = [
            f64::recip,
            |x| (1.0 - x).recip(),
            |x| (x - 0.5).ln(),
            |_| f64::INFINITY,
            |x| (1e9 * x).sin(),
        ];
        for f in integrands {
            let mut calls = 0;
            let counted = |x| {
                calls += 1;
                f(x)
            };
            assert!(!integrate(counted, &[0.0, 1.0], 1e-8).converged);
            assert!(calls < 100_000);
        }
        assert!(!integrate(|x| (-x).exp(), &[0.0, f64::INFINITY], 1e-8).converged);
    }
}
