//! Families on whole numbers.

use rand::RngExt;

use super::tails::Standard;
use super::{Family, fill, sampled};
use crate::distribution::law::Domain::{Count, NonNegative, Positive, Probability, Whole};
use crate::distribution::law::{Kind, choose};
use crate::graph::Expr;
use crate::math::random::Stream;

/// ln(mean^k e^−mean / k!) for any real k ≥ 0.
///
/// It is taken about its peak at mean = k, so nothing large cancels when both are large (Loader
/// 2000). The binomial and its relatives are ratios of these.
pub fn poisson_kernel<'g>(k: Expr<'g>, mean: Expr<'g>) -> Expr<'g> {
    let unit = k.equal(0.0).select(1.0, k);
    let ratio = mean / unit;
    k.times_ln(ratio) - unit * (ratio - k / unit) - k.stirling_excess()
}

fn poisson_draws(rate: f64, rng: &mut Stream, out: &mut [f64]) -> Option<()> {
    if rate == 0.0 {
        fill(out, || 0.0)
    } else {
        sampled(rand_distr::Poisson::new(rate), rng, out, |k| k)
    }
}

pub const POISSON: Family<1> = Family {
    name: "poisson",
    kind: Kind::Discrete,
    arguments: [("rate", NonNegative)],
    ln_density: |[rate], k| poisson_kernel(k, rate),
    ln_tail: |[rate], k, side| Standard::Gamma.ln_tail(&[k + 1.0, rate], side.other()),
    mean: Some(|[rate]| rate),
    sd: Some(|[rate]| rate.sqrt()),
    mode: Some(|[rate]| rate.floor()),
    draw: |[rate], rng, out| poisson_draws(rate, rng, out),
    ..Family::POSITIVE
};

pub const BINOMIAL: Family<2> = Family {
    name: "binomial",
    kind: Kind::Discrete,
    arguments: [("n", Count), ("p", Probability)],
    support: |[n, _]| [0.0.into(), n],
    ln_density: |[n, p], k| {
        poisson_kernel(k, n * p) + poisson_kernel(n - k, n * (1.0 - p)) + n.stirling_excess()
    },
    ln_tail: |[n, p], k, side| Standard::Beta.ln_tail(&[k + 1.0, n - k, p], side.other()),
    mean: Some(|[n, p]| n * p),
    sd: Some(|[n, p]| (n * p * (1.0 - p)).sqrt()),
    mode: Some(|[n, p]| ((n + 1.0) * p).floor().min(n)),
    draw: |[n, p], rng, out| {
        let trials = (n < 1e15).then_some(n as u64)?;
        sampled(rand_distr::Binomial::new(trials, p), rng, out, |k| k as f64)
    },
    ..Family::PLAIN
};

pub const BERNOULLI: Family<1> = Family {
    name: "bernoulli",
    kind: Kind::Discrete,
    arguments: [("p", Probability)],
    support: |_| [0.0.into(), 1.0.into()],
    ln_density: |[p], k| k.select(p.ln(), (-p).ln_1p()),
    ln_tail: |[p], _, side| side.pick((-p).ln_1p(), p.ln()),
    tail: Some(|[p], _, side| side.pick(1.0 - p, p)),
    quantile: Some(|[p], below, above| below.greater(1.0 - p) | above.less(p) & above.less(1e-15)),
    mean: Some(|[p]| p),
    sd: Some(|[p]| (p * (1.0 - p)).sqrt()),
    mode: Some(|[p]| p.greater(0.5)),
    entropy: Some(|[p]| -p.times_ln(p) - (1.0 - p).zero_mul((-p).ln_1p())),
    ..Family::PLAIN
};

/// A Poisson count whose rate is gamma distributed. Its variance is mean + mean² / dispersion.
pub const NEGATIVE_BINOMIAL: Family<2> = Family {
    name: "negative_binomial",
    kind: Kind::Discrete,
    arguments: [("mean", NonNegative), ("dispersion", Positive)],
    // A ratio of Poisson kernels. That of `size` is taken from the small difference k − mean, since
    // the dispersion grows without bound when the counts are nearly Poisson.
    ln_density: |[mean, size], k| {
        let (ratio, excess) = ((k + size) / (mean + size), (k - mean) / (mean + size));
        let ln_ratio = choose(excess.greater(-0.5), || excess.ln_1p(), || ratio.ln());
        poisson_kernel(k, mean * ratio)
            + size * (ln_ratio - excess)
            + ((k + size).stirling_excess() - size.stirling_excess())
            - (k / size).ln_1p()
    },
    // Through whichever of the two chances is the smaller, and so the more accurate.
    ln_tail: |[mean, size], k, side| {
        choose(
            mean.less(size),
            || Standard::Beta.ln_tail(&[k + 1.0, size, mean / (mean + size)], side.other()),
            || Standard::Beta.ln_tail(&[size, k + 1.0, size / (mean + size)], side),
        )
    },
    mean: Some(|[mean, _]| mean),
    sd: Some(|[mean, size]| (mean * (1.0 + mean / size)).sqrt()),
    mode: Some(|[mean, size]| (mean * (size - 1.0) / size).floor().max(0.0)),
    draw: |[mean, size], rng, out| {
        let rates = rand_distr::Gamma::new(size, 1.0).ok()?;
        out.chunks_mut(1)
            .try_for_each(|one| poisson_draws(rng.sample(rates) * mean / size, rng, one))
    },
    ..Family::POSITIVE
};

/// Each whole number from a to b, both included.
pub const DISCRETE_UNIFORM: Family<2> = Family {
    name: "discrete_uniform",
    kind: Kind::Discrete,
    arguments: [("a", Whole), ("b", Whole)],
    condition: Some((|[a, b]| a.less_equal(b), "a <= b")),
    support: |[a, b]| [a, b],
    ln_density: |[a, b], _| -(b - a).ln_1p(),
    ln_tail: |p, k, side| DISCRETE_UNIFORM.ln_beyond(p, k, side),
    tail: Some(|[a, b], k, side| side.pick(k - a + 1.0, b - k) / (b - a + 1.0)),
    quantile: Some(|[a, b], below, _| a - 1.0 + (below * (b - a + 1.0) * (1.0 - 1e-15)).ceil()),
    mean: Some(|[a, b]| 0.5 * (a + b)),
    sd: Some(|[a, b]| ((b - a) * (b - a + 2.0) / 12.0).sqrt()),
    mode: Some(|[a, _]| a),
    entropy: Some(|[a, b]| (b - a).ln_1p()),
    ..Family::PLAIN
};
