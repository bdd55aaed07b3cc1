//! Families on the whole real line.

use std::f64::consts::{FRAC_2_PI, LN_2, PI, SQRT_2};

use super::tails::Standard;
use super::{Family, INF, LN_SQRT_TAU, fill, ln_1p_square, mirrored, sampled};

use crate::distribution::law::Domain::{Positive, Real};
use crate::distribution::law::{Kind, Side, choose, from_smaller};
use crate::graph::Expr;
use crate::math::elementwise::Unary;
use crate::math::random;

pub const NORMAL: Family<2> = Family {
    name: "normal",
    arguments: [("mu", Real), ("sd", Positive)],
    ln_density: |[mu, sd], x| -0.5 * ((x - mu) / sd).square() - (sd.ln() + LN_SQRT_TAU),
    ln_tail: |[mu, sd], x, side| (side.pick(1.0, -1.0) * (x - mu) / sd).ln_normal_cdf(),
    tail: Some(|[mu, sd], x, side| {
        0.5 * (side.pick(mu - x, x - mu) / (SQRT_2 * sd)).unary(Unary::Erfc)
    }),
    quantile: Some(|[mu, sd], below, above| {
        mu + sd * mirrored(below, above, Expr::normal_quantile)
    }),
    mean: Some(|[mu, _]| mu),
    sd: Some(|[_, sd]| sd),
    mode: Some(|[mu, _]| mu),
    entropy: Some(|[_, sd]| sd.ln() + LN_SQRT_TAU + 0.5),
    draw: |[mu, sd], rng, out| fill(out, || mu + sd * random::normal(rng)),
    ..Family::PLAIN
};

pub const STUDENT_T: Family<3> = Family {
    name: "student_t",
    arguments: [("nu", Positive), ("mu", Real), ("scale", Positive)],
    ln_density: |[nu, mu, scale], x| {
        let width = scale * nu.sqrt();
        -0.5 * (nu + 1.0) * ln_1p_square((x - mu) / width) - (width.ln() + (0.5 * nu).ln_beta(0.5))
    },
    ln_tail: |[nu, mu, scale], x, side| Standard::StudentT.ln_tail(&[nu, (x - mu) / scale], side),
    mean: Some(|[nu, mu, _]| nu.greater(1.0).select(mu, f64::NAN)),
    sd: Some(|[nu, _, scale]| {
        nu.greater(2.0)
            .select(scale * (nu / (nu - 2.0)).sqrt(), nu.greater(1.0).select(INF, f64::NAN))
    }),
    mode: Some(|[_, mu, _]| mu),
    entropy: Some(|[nu, _, scale]| {
        let (half, more) = (0.5 * nu, 0.5 * (nu + 1.0));
        // The difference of digammas cancels for large ν, where its series is exact enough.
        let gap =
            nu.greater(1e4).select(1.0 / nu + 0.5 / nu.square(), more.digamma() - half.digamma());
        more * gap + (scale * nu.sqrt()).ln() + half.ln_beta(0.5)
    }),
    draw: |[nu, mu, scale], rng, out| {
        sampled(rand_distr::StudentT::new(nu), rng, out, |t| mu + scale * t)
    },
    tail_orders: |[nu, ..]| [nu; 2],
    ..Family::PLAIN
};

pub const CAUCHY: Family<2> = Family {
    name: "cauchy",
    arguments: [("mu", Real), ("scale", Positive)],
    ln_density: |[mu, scale], x| -ln_1p_square((x - mu) / scale) - (PI * scale).ln(),
    ln_tail: |p, x, side| CAUCHY.ln_beyond(p, x, side),
    tail: Some(|[mu, scale], x, side| scale.atan2(side.pick(mu - x, x - mu)) / PI),
    quantile: Some(|[mu, scale], below, above| {
        mu + scale
            * mirrored(below, above, |p| {
                let is_far = p.less(0.25);
                let slope = (PI * is_far.select(p, p - 0.5)).tan();
                is_far.select(-1.0 / slope, slope)
            })
    }),
    mean: Some(|_| f64::NAN.into()),
    sd: Some(|_| f64::NAN.into()),
    mode: Some(|[mu, _]| mu),
    entropy: Some(|[_, scale]| (4.0 * PI * scale).ln()),
    tail_orders: |_| [1.0; 2],
    ..Family::PLAIN
};

/// The non-relativistic resonance: a Cauchy law given by its full width at half maximum.
pub const BREIT_WIGNER: Family<2> = Family {
    name: "breit_wigner",
    arguments: [("mass", Real), ("width", Positive)],
    ln_density: |[mass, width], x| (CAUCHY.ln_density)([mass, 0.5 * width], x),
    ln_tail: |[mass, width], x, side| (CAUCHY.ln_tail)([mass, 0.5 * width], x, side),
    tail: Some(|[mass, width], x, side| CAUCHY.beyond([mass, 0.5 * width], x, side)),
    quantile: Some(|[mass, width], below, above| CAUCHY.at_mass([mass, 0.5 * width], below, above)),
    entropy: Some(|[_, width]| (2.0 * PI * width).ln()),
    ..CAUCHY
};

pub const LAPLACE: Family<2> = Family {
    name: "laplace",
    arguments: [("mu", Real), ("scale", Positive)],
    ln_density: |[mu, scale], x| -((x - mu) / scale).abs() - (2.0 * scale).ln(),
    ln_tail: |[mu, scale], x, side| {
        let z = side.pick(1.0, -1.0) * (x - mu) / scale;
        z.less(0.0).select(z - LN_2, (-z - LN_2).ln_1m_exp())
    },
    quantile: Some(|[mu, scale], below, above| {
        mu + scale * mirrored(below, above, |p| (2.0 * p).ln())
    }),
    mean: Some(|[mu, _]| mu),
    sd: Some(|[_, scale]| SQRT_2 * scale),
    mode: Some(|[mu, _]| mu),
    entropy: Some(|[_, scale]| (2.0 * scale).ln() + 1.0),
    ..Family::PLAIN
};

pub const LOGISTIC: Family<2> = Family {
    name: "logistic",
    ln_density: |[mu, scale], x| {
        let distance = ((x - mu) / scale).abs();
        -distance - 2.0 * (-distance).softplus() - scale.ln()
    },
    ln_tail: |[mu, scale], x, side| -(side.pick(-1.0, 1.0) * (x - mu) / scale).softplus(),
    quantile: Some(|[mu, scale], below, above| mu + scale * (below / above).ln()),
    sd: Some(|[_, scale]| PI / 3f64.sqrt() * scale),
    entropy: Some(|[_, scale]| scale.ln() + 2.0),
    ..LAPLACE
};

/// Two half normals that meet at the mode: a measurement with asymmetric errors.
pub const SPLIT_NORMAL: Family<3> = Family {
    name: "split_normal",
    arguments: [("mode", Real), ("lower", Positive), ("upper", Positive)],
    ln_density: |[mode, lower, upper], x| {
        let z = (x - mode) / x.less(mode).select(lower, upper);
        -0.5 * z.square() - ((0.5 * (lower + upper)).ln() + LN_SQRT_TAU)
    },
    ln_tail: |[mode, lower, upper], x, side| {
        let (offset, near, far) = side.pick((x - mode, lower, upper), (mode - x, upper, lower));
        let beyond = |z, sd| Expr::ln_normal_cdf(z) + Expr::ln(2.0 / (lower + upper) * sd);
        choose(
            offset.less(0.0),
            || beyond(offset / near, near),
            || beyond(-offset / far, far).ln_1m_exp(),
        )
    },
    quantile: Some(|[mode, lower, upper], below, above| {
        let (left, right) = (below * (lower + upper) / lower, above * (lower + upper) / upper);
        let is_left = left.less(right);
        mode + is_left.select(lower, -upper) * (0.5 * is_left.select(left, right)).normal_quantile()
    }),
    mean: Some(|[mode, lower, upper]| mode + FRAC_2_PI.sqrt() * (upper - lower)),
    sd: Some(|[_, lower, upper]| {
        ((1.0 - FRAC_2_PI).sqrt() * (upper - lower)).hypot(lower.sqrt() * upper.sqrt())
    }),
    mode: Some(|[mode, ..]| mode),
    entropy: Some(|[_, lower, upper]| (0.5 * (lower + upper)).ln() + LN_SQRT_TAU + 0.5),
    ..Family::PLAIN
};

/// A normal core that turns into a power law of index −n below `alpha` widths under the mode.
pub const CRYSTAL_BALL: Family<4> = Family {
    name: "crystal_ball",
    arguments: [("mu", Real), ("sd", Positive), ("alpha", Positive), ("n", Positive)],
    condition: Some((|[.., n]| n.greater(1.0), "n > 1")),
    ln_density: |[mu, sd, alpha, n], x| {
        let z = (x - mu) / sd;
        let power = || -0.5 * alpha.square() - n * crystal_depth(alpha, n, z);
        choose(z.less_equal(-alpha), power, || -0.5 * z.square())
            - (sd.ln() + crystal_masses(alpha, n)[1])
    },
    ln_tail: |[mu, sd, alpha, n], x, side| {
        let (z, [power, total]) = ((x - mu) / sd, crystal_masses(alpha, n));
        let outside = || power - (n - 1.0) * crystal_depth(alpha, n, z) - total;
        from_smaller(side, |side| match side {
            Side::Below => choose(z.less_equal(-alpha), outside, || {
                let core = z.ln_normal_cdf()
                    + ((-alpha).ln_normal_cdf() - z.ln_normal_cdf()).min(0.0).ln_1m_exp();
                power.ln_add_exp(core + LN_SQRT_TAU) - total
            }),
            Side::Above => choose(
                z.less_equal(-alpha),
                || outside().ln_1m_exp(),
                || (-z).ln_normal_cdf() + LN_SQRT_TAU - total,
            ),
        })
    },
    quantile: Some(|[mu, sd, alpha, n], below, above| {
        let [power, total] = crystal_masses(alpha, n);
        let depth = (power - total - below.ln()) / (n - 1.0);
        let core = || {
            // The masses of a whole unit normal on each side of the point.
            let unit = (total - LN_SQRT_TAU).exp();
            let lower = unit * (below - (power - total).exp()) + (-alpha).ln_normal_cdf().exp();
            mirrored(lower, unit * above, Expr::normal_quantile)
        };
        mu + sd * choose(depth.greater(0.0), || -alpha - n / alpha * depth.exp_m1(), core)
    }),
    mode: Some(|[mu, ..]| mu),
    tail_orders: |[.., n]| [n - 1.0, INF],
    ..Family::PLAIN
};

/// The log of the base of the power law, which is zero where it meets the core.
fn crystal_depth<'g>(alpha: Expr<'g>, n: Expr<'g>, z: Expr<'g>) -> Expr<'g> {
    (alpha / n * (-alpha - z)).ln_1p()
}

/// The logs of the power law's mass and of the whole, before normalising.
fn crystal_masses<'g>(alpha: Expr<'g>, n: Expr<'g>) -> [Expr<'g>; 2] {
    let power = (n / (alpha * (n - 1.0))).ln() - 0.5 * alpha.square();
    [power, power.ln_add_exp(alpha.ln_normal_cdf() + LN_SQRT_TAU)]
}

pub const FLAT: Family<0> = Family { name: "flat", kind: Kind::Improper, ..Family::PLAIN };
