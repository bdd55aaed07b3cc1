//! Families between two bounds, angles among them.

use std::f64::consts::{FRAC_PI_2, LN_2, PI, TAU};

use super::tails::Standard;
use super::{Family, INF, fill, mirrored, sampled};

use crate::distribution::law::Domain::{Bound, NonNegative, Positive, Real};
use crate::distribution::law::{Kind, choose, from_smaller};
use crate::graph::Expr;
use crate::math::elementwise::Unary;

pub const UNIFORM: Family<2> = Family {
    name: "uniform",
    arguments: [("a", Real), ("b", Real)],
    condition: Some((|[a, b]| a.less(b) & (b - a).is_finite(), "a < b")),
    support: |[a, b]| [a, b],
    ln_density: |[a, b], _| -(b - a).ln(),
    ln_tail: |p, x, side| UNIFORM.ln_beyond(p, x, side),
    tail: Some(|[a, b], x, side| side.pick(x - a, b - x) / (b - a)),
    quantile: Some(|[a, b], below, above| a * above + b * below),
    mean: Some(|[a, b]| 0.5 * a + 0.5 * b),
    sd: Some(|[a, b]| (b - a) / 12f64.sqrt()),
    mode: Some(|[a, b]| 0.5 * a + 0.5 * b),
    entropy: Some(|[a, b]| (b - a).ln()),
    draw: |[a, b], rng, out| {
        let at = |u: f64| (a * (1.0 - u) + b * u).max(a).min(b);
        fill(out, || at(crate::math::random::uniform(rng)))
    },
    ..Family::PLAIN
};

/// ln(b / a) for 0 ≤ a ≤ b, accurate whether they are close or far apart. It is kept finite, so
/// that a derivative which vanishes with e^−ln(b/a) is zero and not NaN.
fn ln_ratio<'g>(a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    choose(b.less(2.0 * a), || ((b - a) / a).ln_1p(), || (b.ln() - a.ln()).min(1e150))
}

pub const LOG_UNIFORM: Family<2> = Family {
    name: "log_uniform",
    arguments: [("a", Positive), ("b", Positive)],
    ln_density: |[a, b], x| -x.ln() - ln_ratio(a, b).ln(),
    ln_tail: |p, x, side| LOG_UNIFORM.ln_beyond(p, x, side),
    tail: Some(|[a, b], x, side| {
        (ln_ratio(side.pick(a, x), side.pick(x, b)) / ln_ratio(a, b)).min(1.0)
    }),
    quantile: Some(|[a, b], below, _| {
        let root = (0.5 * below * ln_ratio(a, b)).exp();
        a * root * root
    }),
    mean: Some(|[a, b]| (b - a) / ln_ratio(a, b)),
    sd: None,
    mode: Some(|[a, _]| a),
    entropy: Some(|[a, b]| 0.5 * (a.ln() + b.ln()) + ln_ratio(a, b).ln()),
    draw: |_, _, _| None,
    ..UNIFORM
};

/// ln ∫ x^(power − 1) dx from a to b, smooth through a power of zero.
fn ln_power_integral<'g>(power: Expr<'g>, a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
    let (rising, span) = (power.greater(0.0), ln_ratio(a, b));
    let steepness = rising.select(power, -power);
    let drop = steepness * span;
    let series = || span.ln() - drop / 2.0 + drop.square() / 24.0;
    let rest = choose(drop.less(1e-4), series, || (-drop).ln_1m_exp() - steepness.ln());
    power * rising.select(b, a).ln() + rest
}

pub const POWER_LAW: Family<3> = Family {
    name: "power_law",
    arguments: [("index", Real), ("a", NonNegative), ("b", Bound)],
    condition: Some((
        |[index, a, b]| {
            a.less(b) & (a.greater(0.0) | index.greater(-1.0)) & (b.is_finite() | index.less(-1.0))
        },
        "a < b and a finite mass: index > -1 to start at 0, and index < -1 to reach INF",
    )),
    support: |[_, a, b]| [a, b],
    ln_density: |[index, a, b], x| index.times_ln(x) - ln_power_integral(index + 1.0, a, b),
    ln_tail: |[index, a, b], x, side| {
        let mass = |a, b| ln_power_integral(index + 1.0, a, b);
        from_smaller(side, |side| side.pick(mass(a, x), mass(x, b)) - mass(a, b))
    },
    // Measured from the end that holds the mass, which is never 0 or infinity.
    quantile: Some(|[index, a, b], below, above| {
        let (power, rising) = (index + 1.0, index.greater(-1.0));
        let (near, far) = (rising.select(above, below), rising.select(below, above));
        let drop = -power.abs() * ln_ratio(a, b);
        let loss = near * drop.exp_m1();
        let level = choose(loss.greater(-0.5), || loss.ln_1p(), || (far + near * drop.exp()).ln());
        // Smooth through a power of zero.
        let series = || {
            let tilt = power * ln_ratio(a, b);
            let bend = below * above * tilt * (0.5 + (above - below) * tilt / 6.0);
            (rising.select(-above, below) + bend) * ln_ratio(a, b)
        };
        let ln_step = choose(drop.greater(-1e-4), series, || level / power);
        rising.select(b, a) * ln_step.exp()
    }),
    mean: Some(|[index, a, b]| {
        let mean =
            (ln_power_integral(index + 2.0, a, b) - ln_power_integral(index + 1.0, a, b)).exp();
        (b.is_finite() | index.less(-2.0)).select(mean, INF)
    }),
    mode: Some(|[index, a, b]| index.greater(0.0).select(b, a)),
    tail_orders: |[index, _, b]| [INF, if b.is_finite() { INF } else { -index - 1.0 }],
    ..Family::PLAIN
};

pub const BETA: Family<2> = Family {
    name: "beta",
    arguments: [("a", Positive), ("b", Positive)],
    support: |_| [0.0.into(), 1.0.into()],
    // In units of the means of x and 1 − x, so that nothing large cancels when a or b is large.
    ln_density: |[a, b], x| {
        let total = a + b;
        let side = |shape, x| {
            let (shape, ratio): (Expr, Expr) = (shape, total / shape * x);
            (shape - 1.0).times_ln(ratio) - shape * (ratio - 1.0) - shape.stirling_excess()
        };
        side(a, x) + side(b, 1.0 - x) + (total.stirling_excess() + total.ln())
    },
    ln_tail: |[a, b], x, side| Standard::Beta.ln_tail(&[a, b, x], side),
    mean: Some(|[a, b]| a / (a + b)),
    sd: Some(|[a, b]| (a / (a + b) * (b / (a + b)) / (a + b + 1.0)).sqrt()),
    mode: Some(|[a, b]| {
        let level = a.equal(1.0) & b.equal(1.0);
        (a.greater(1.0) & b.greater(1.0))
            .select((a - 1.0) / (a + b - 2.0), level.select(0.5, b.less(a)))
    }),
    entropy: Some(|[a, b]| {
        let part = |x| {
            let x: Expr = x;
            x.stirling_excess() - (x - 1.0) * (x.unary(Unary::StirlingSlope) - 1.0 / x)
        };
        part(a) + part(b) - part(a + b) - (a + b).digamma()
    }),
    draw: |[a, b], rng, out| sampled(rand_distr::Beta::new(a, b), rng, out, |x| x),
    ..Family::PLAIN
};

/// The polar angle of a direction that is uniform on the sphere.
pub const SINE: Family<0> = Family {
    name: "sine",
    support: |_| [0.0.into(), PI.into()],
    ln_density: |_, x| x.sin().ln() - LN_2,
    ln_tail: |_, x, side| {
        from_smaller(side, |side| 2.0 * side.pick((0.5 * x).sin(), (0.5 * x).cos()).ln())
    },
    quantile: Some(|_, below, above| 2.0 * below.sqrt().atan2(above.sqrt())),
    mean: Some(|_| FRAC_PI_2.into()),
    sd: Some(|_| (PI * PI / 4.0 - 2.0).sqrt().into()),
    mode: Some(|_| FRAC_PI_2.into()),
    entropy: Some(|_| 1.0.into()),
    ..Family::PLAIN
};

/// The latitude of the same.
pub const COSINE: Family<0> = Family {
    name: "cosine",
    support: |_| [(-FRAC_PI_2).into(), FRAC_PI_2.into()],
    ln_density: |_, x| x.cos().ln() - LN_2,
    ln_tail: |_, x, side| {
        from_smaller(side, |side| 2.0 * (0.5 * (FRAC_PI_2 + side.pick(x, -x))).sin().ln())
    },
    quantile: Some(|_, below, above| {
        mirrored(below, above, |p| SINE.at_mass([], p, 1.0 - p) - FRAC_PI_2)
    }),
    mean: Some(|_| 0.0.into()),
    mode: Some(|_| 0.0.into()),
    ..SINE
};

pub const VON_MISES: Family<2> = Family {
    name: "von_mises",
    kind: Kind::Circular,
    arguments: [("mu", Real), ("kappa", NonNegative)],
    support: |[mu, _]| [mu - PI, mu + PI],
    ln_density: |[mu, kappa], x| {
        -2.0 * kappa * (0.5 * (x - mu)).sin().square()
            - (kappa.unary(Unary::LnBesselI0Scaled) + TAU.ln())
    },
    ln_tail: |[mu, kappa], x, side| Standard::VonMises.ln_tail(&[kappa, x - mu], side),
    mean: Some(|[mu, _]| mu),
    mode: Some(|[mu, _]| mu),
    entropy: Some(|[_, kappa]| {
        let spread = kappa
            .greater(1e5)
            .select(0.5 + 0.125 / kappa, kappa * (1.0 - kappa.unary(Unary::BesselRatio)));
        spread + kappa.unary(Unary::LnBesselI0Scaled) + TAU.ln()
    }),
    ..Family::PLAIN
};
