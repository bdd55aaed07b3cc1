//! Families on the numbers from zero up.

use std::f64::consts::{FRAC_2_PI, FRAC_PI_2, LN_2, PI, SQRT_2};

use rand::RngExt;
use rand_distr::Gamma;

use super::line::{CAUCHY, NORMAL};
use super::tails::Standard;
use super::{EULER, Family, INF, LN_SQRT_TAU, cumulative_hazard, fill, sampled};

use crate::distribution::law::Domain::{Positive, Real};
use crate::distribution::law::{Side, choose, from_smaller};
use crate::graph::Expr;
use crate::math::elementwise::Unary;
use crate::math::random;

pub const HALF_NORMAL: Family<1> = Family {
    name: "half_normal",
    arguments: [("sd", Positive)],
    ln_density: |[sd], x| (NORMAL.ln_density)([0.0.into(), sd], x) + LN_2,
    ln_tail: |[sd], x, side| {
        from_smaller(side, |side| {
            side.pick((x / sd / SQRT_2).erf().ln(), (-x / sd).ln_normal_cdf() + LN_2)
        })
    },
    tail: Some(|[sd], x, side| (x / (SQRT_2 * sd)).unary(side.pick(Unary::Erf, Unary::Erfc))),
    quantile: Some(|[sd], below, above| {
        sd * choose(
            below.less(above),
            || SQRT_2 * below.unary(Unary::ErfInv),
            || -(0.5 * above).normal_quantile(),
        )
    }),
    mean: Some(|[sd]| FRAC_2_PI.sqrt() * sd),
    sd: Some(|[sd]| (1.0 - FRAC_2_PI).sqrt() * sd),
    mode: Some(|_| 0.0.into()),
    entropy: Some(|[sd]| sd.ln() + LN_SQRT_TAU + 0.5 - LN_2),
    draw: |[sd], rng, out| fill(out, || sd * random::normal(rng).abs()),
    ..Family::POSITIVE
};

pub const HALF_CAUCHY: Family<1> = Family {
    name: "half_cauchy",
    arguments: [("scale", Positive)],
    ln_density: |[scale], x| (CAUCHY.ln_density)([0.0.into(), scale], x) + LN_2,
    ln_tail: |p, x, side| HALF_CAUCHY.ln_beyond(p, x, side),
    tail: Some(|[scale], x, side| side.pick(x, scale).atan2(side.pick(scale, x)) / FRAC_PI_2),
    quantile: Some(|[scale], below, above| {
        scale * (FRAC_PI_2 * below).sin() / (FRAC_PI_2 * above).sin()
    }),
    mean: Some(|_| INF.into()),
    sd: Some(|_| INF.into()),
    mode: Some(|_| 0.0.into()),
    entropy: Some(|[scale]| (2.0 * PI * scale).ln()),
    tail_orders: |_| [INF, 1.0],
    ..Family::POSITIVE
};

pub const LOGNORMAL: Family<2> = Family {
    name: "lognormal",
    arguments: [("mu", Real), ("sd", Positive)],
    ln_density: |p, x| x.greater(0.0).guard((NORMAL.ln_density)(p, x.ln()) - x.ln()),
    ln_tail: |p, x, side| (NORMAL.ln_tail)(p, x.ln(), side),
    tail: Some(|p, x, side| NORMAL.beyond(p, x.ln(), side)),
    quantile: Some(|p, below, above| NORMAL.at_mass(p, below, above).exp()),
    mean: Some(|[mu, sd]| (mu + 0.5 * sd.square()).exp()),
    sd: Some(|[mu, sd]| (mu + sd.square()).exp() * (-(-sd.square()).exp_m1()).sqrt()),
    mode: Some(|[mu, sd]| (mu - sd.square()).exp()),
    entropy: Some(|[mu, sd]| mu + sd.ln() + LN_SQRT_TAU + 0.5),
    draw: |[mu, sd], rng, out| fill(out, || (mu + sd * random::normal(rng)).exp()),
    ..Family::POSITIVE
};

/// A tail of a law whose upper tail is e^−`hazard`.
fn from_hazard(hazard: Expr, side: Side) -> Expr {
    side.pick((-hazard).ln_1m_exp(), -hazard)
}

pub const EXPONENTIAL: Family<1> = Family {
    name: "exponential",
    arguments: [("rate", Positive)],
    ln_density: |[rate], x| rate.ln() - rate * x,
    ln_tail: |[rate], x, side| from_hazard(rate * x, side),
    quantile: Some(|[rate], below, above| cumulative_hazard(below, above) / rate),
    mean: Some(|[rate]| 1.0 / rate),
    sd: Some(|[rate]| 1.0 / rate),
    mode: Some(|_| 0.0.into()),
    entropy: Some(|[rate]| 1.0 - rate.ln()),
    draw: |[rate], rng, out| fill(out, || rng.sample::<f64, _>(rand_distr::Exp1) / rate),
    ..Family::POSITIVE
};

pub const GAMMA: Family<2> = Family {
    name: "gamma",
    arguments: [("shape", Positive), ("rate", Positive)],
    // In units of the mean, so that nothing large cancels when the shape is large.
    ln_density: |[shape, rate], x| {
        let ratio = x * (rate / shape);
        (shape - 1.0).times_ln(ratio) - shape * (ratio - 1.0)
            + (rate.ln() - shape.stirling_excess())
    },
    ln_tail: |[shape, rate], x, side| Standard::Gamma.ln_tail(&[shape, rate * x], side),
    mean: Some(|[shape, rate]| shape / rate),
    sd: Some(|[shape, rate]| shape.sqrt() / rate),
    mode: Some(|[shape, rate]| (shape - 1.0).max(0.0) / rate),
    entropy: Some(|[shape, rate]| gamma_entropy(shape) - rate.ln()),
    draw: |[shape, rate], rng, out| sampled(Gamma::new(shape, 1.0), rng, out, |x| x / rate),
    ..Family::POSITIVE
};

/// a + ln Γ(a) + (1 − a) ψ(a), arranged so that nothing large cancels.
fn gamma_entropy(shape: Expr) -> Expr {
    shape.stirling_excess() + (1.0 - shape) * (shape.unary(Unary::StirlingSlope) - 1.0 / shape)
}

pub const CHI_SQUARED: Family<1> = Family {
    name: "chi_squared",
    arguments: [("dof", Positive)],
    ln_density: |[dof], x| (GAMMA.ln_density)([0.5 * dof, 0.5.into()], x),
    ln_tail: |[dof], x, side| Standard::Gamma.ln_tail(&[0.5 * dof, 0.5 * x], side),
    mean: Some(|[dof]| dof),
    sd: Some(|[dof]| (2.0 * dof).sqrt()),
    mode: Some(|[dof]| (dof - 2.0).max(0.0)),
    entropy: Some(|[dof]| gamma_entropy(0.5 * dof) + LN_2),
    draw: |[dof], rng, out| sampled(Gamma::new(0.5 * dof, 1.0), rng, out, |x| 2.0 * x),
    ..Family::POSITIVE
};

pub const INVERSE_GAMMA: Family<2> = Family {
    name: "inverse_gamma",
    arguments: [("shape", Positive), ("scale", Positive)],
    ln_density: |[shape, scale], x| {
        let ratio = scale / shape / x;
        let normaliser = 2.0 * shape.ln() - scale.ln() - shape.stirling_excess();
        x.greater(0.0).guard((shape + 1.0) * ratio.ln() - shape * (ratio - 1.0) + normaliser)
    },
    ln_tail: |[shape, scale], x, side| Standard::Gamma.ln_tail(&[shape, scale / x], side.other()),
    mean: Some(|[shape, scale]| shape.greater(1.0).select(scale / (shape - 1.0), INF)),
    sd: Some(|[shape, scale]| {
        shape.greater(2.0).select(scale / (shape - 1.0) / (shape - 2.0).sqrt(), INF)
    }),
    mode: Some(|[shape, scale]| scale / (shape + 1.0)),
    entropy: Some(|[shape, scale]| gamma_entropy(shape) + scale.ln() - 2.0 * shape.digamma()),
    draw: |[shape, scale], rng, out| sampled(Gamma::new(shape, 1.0), rng, out, |x| scale / x),
    tail_orders: |[shape, _]| [INF, shape],
    ..Family::POSITIVE
};

pub const WEIBULL: Family<2> = Family {
    name: "weibull",
    arguments: [("shape", Positive), ("scale", Positive)],
    ln_density: |[shape, scale], x| {
        (shape - 1.0).times_ln(x / scale) - (x / scale).pow(shape) + (shape / scale).ln()
    },
    ln_tail: |[shape, scale], x, side| {
        // The power can underflow while its logarithm is ordinary.
        let ln_hazard = shape * (x / scale).ln();
        let usual = from_hazard((x / scale).pow(shape), side);
        side.pick(ln_hazard.less(-100.0).select(ln_hazard, usual), usual)
    },
    quantile: Some(|[shape, scale], below, above| {
        scale * cumulative_hazard(below, above).pow(1.0 / shape)
    }),
    mean: Some(|[shape, scale]| scale * (1.0 + 1.0 / shape).unary(Unary::Gamma)),
    mode: Some(|[shape, scale]| scale * (1.0 - 1.0 / shape).max(0.0).pow(1.0 / shape)),
    entropy: Some(|[shape, scale]| EULER * (1.0 - 1.0 / shape) + (scale / shape).ln() + 1.0),
    ..Family::POSITIVE
};

pub const RAYLEIGH: Family<1> = Family {
    name: "rayleigh",
    arguments: [("scale", Positive)],
    ln_density: |[scale], x| (WEIBULL.ln_density)([2.0.into(), SQRT_2 * scale], x),
    ln_tail: |[scale], x, side| (WEIBULL.ln_tail)([2.0.into(), SQRT_2 * scale], x, side),
    quantile: Some(|[scale], below, above| scale * (2.0 * cumulative_hazard(below, above)).sqrt()),
    mean: Some(|[scale]| FRAC_PI_2.sqrt() * scale),
    sd: Some(|[scale]| (2.0 - FRAC_PI_2).sqrt() * scale),
    mode: Some(|[scale]| scale),
    entropy: Some(|[scale]| (scale / SQRT_2).ln() + 1.0 + 0.5 * EULER),
    ..Family::POSITIVE
};
