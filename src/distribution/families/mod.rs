//! The named families of one number. Each is a table of formulas.

mod bounded;
mod counts;
mod line;
mod positive;
mod tails;

use std::sync::Arc;

pub(super) use {bounded::BETA, counts::BINOMIAL, counts::poisson_kernel, line::NORMAL};

use super::law::{Domain, Kind, Law, Side, Statistic, fill, from_smaller};
use crate::graph::Expr;
use crate::math::random::Stream;
use crate::math::special::LN_SQRT_TAU;

/// Every family that takes only numbers.
pub fn all() -> Vec<Arc<dyn Law>> {
    macro_rules! laws {
        ($($module:ident: $($family:ident)*;)*) => { vec![$($(Arc::new($module::$family),)*)*] };
    }
    laws! {
        line: NORMAL STUDENT_T CAUCHY BREIT_WIGNER LAPLACE LOGISTIC SPLIT_NORMAL CRYSTAL_BALL FLAT;
        positive: HALF_NORMAL HALF_CAUCHY LOGNORMAL EXPONENTIAL GAMMA CHI_SQUARED INVERSE_GAMMA WEIBULL RAYLEIGH;
        bounded: UNIFORM LOG_UNIFORM POWER_LAW BETA SINE COSINE VON_MISES;
        counts: POISSON BINOMIAL BERNOULLI NEGATIVE_BINOMIAL DISCRETE_UNIFORM;
    }
}

/// The family of that name with these arguments.
pub fn named(name: &str, args: Vec<crate::graph::Value>) -> crate::Result<super::Distribution> {
    let laws = all();
    match laws.iter().find(|law| law.name() == name) {
        Some(law) => super::Distribution::new(law.clone(), args),
        None => Err(crate::error::unknown("distribution", name, laws.iter().map(|law| law.name()))),
    }
}

const INF: f64 = f64::INFINITY;
const EULER: f64 = std::f64::consts::EULER_GAMMA;

type Args<'g, const N: usize> = [Expr<'g>; N];
type Formula<const N: usize> = Option<for<'g> fn(Args<'g, N>) -> Expr<'g>>;
type Condition<const N: usize> = (for<'g> fn(Args<'g, N>) -> Expr<'g>, &'static str);
type Tail<const N: usize> = for<'g> fn(Args<'g, N>, Expr<'g>, Side) -> Expr<'g>;
type Quantile<const N: usize> = for<'g> fn(Args<'g, N>, Expr<'g>, Expr<'g>) -> Expr<'g>;
type Draw<const N: usize> = fn([f64; N], &mut Stream, &mut [f64]) -> Option<()>;

/// The fields are the methods of [`Law`]. What is `None` is found numerically.
pub(super) struct Family<const N: usize> {
    name: &'static str,
    kind: Kind,
    arguments: [(&'static str, Domain); N],
    condition: Option<Condition<N>>,
    support: for<'g> fn(Args<'g, N>) -> [Expr<'g>; 2],
    ln_density: for<'g> fn(Args<'g, N>, Expr<'g>) -> Expr<'g>,
    ln_tail: Tail<N>,
    tail: Option<Tail<N>>,
    quantile: Option<Quantile<N>>,
    mean: Formula<N>,
    sd: Formula<N>,
    mode: Formula<N>,
    entropy: Formula<N>,
    draw: Draw<N>,
    tail_orders: fn([f64; N]) -> [f64; 2],
}

impl<const N: usize> Family<N> {
    /// Continuous on the whole line, with light tails and no closed forms.
    const PLAIN: Self = Self {
        name: "",
        kind: Kind::Continuous,
        arguments: [("", Domain::Real); N],
        condition: None,
        support: |_| [(-INF).into(), INF.into()],
        ln_density: |_, _| 0.0.into(),
        ln_tail: |_, _, _| f64::NAN.into(),
        tail: None,
        quantile: None,
        mean: None,
        sd: None,
        mode: None,
        entropy: None,
        draw: |_, _, _| None,
        tail_orders: |_| [INF; 2],
    };

    /// The same from zero up.
    const POSITIVE: Self = Self { support: |_| [0.0.into(), INF.into()], ..Self::PLAIN };

    /// The closed tail, for families that are this one in other arguments.
    fn beyond<'g>(&self, p: Args<'g, N>, x: Expr<'g>, side: Side) -> Expr<'g> {
        self.closed_tail(&p, x, side).unwrap_or(f64::NAN.into())
    }

    /// Its logarithm, for a tail that cannot underflow.
    fn ln_beyond<'g>(&self, p: Args<'g, N>, x: Expr<'g>, side: Side) -> Expr<'g> {
        from_smaller(side, |side| self.beyond(p, x, side).ln())
    }

    /// The closed quantile, likewise.
    fn at_mass<'g>(&self, p: Args<'g, N>, below: Expr<'g>, above: Expr<'g>) -> Expr<'g> {
        self.closed_quantile(&p, below, above).unwrap_or(f64::NAN.into())
    }
}

fn fixed<T: Copy, const N: usize>(p: &[T]) -> [T; N] {
    std::array::from_fn(|i| p[i])
}

impl<const N: usize> std::fmt::Debug for Family<N> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name)
    }
}

impl<const N: usize> Law for Family<N> {
    fn name(&self) -> &str {
        self.name
    }

    fn kind(&self) -> Kind {
        self.kind
    }

    fn arguments(&self) -> &[(&'static str, Domain)] {
        &self.arguments
    }

    fn condition<'g>(&self, p: &[Expr<'g>]) -> Option<(Expr<'g>, &'static str)> {
        self.condition.map(|(holds, wording)| (holds(fixed(p)), wording))
    }

    fn support<'g>(&self, p: &[Expr<'g>]) -> [Expr<'g>; 2] {
        (self.support)(fixed(p))
    }

    fn ln_density<'g>(&self, p: &[Expr<'g>], x: Expr<'g>) -> Expr<'g> {
        (self.ln_density)(fixed(p), x)
    }

    fn ln_tail<'g>(&self, p: &[Expr<'g>], x: Expr<'g>, side: Side) -> Expr<'g> {
        (self.ln_tail)(fixed(p), x, side)
    }

    fn closed_tail<'g>(&self, p: &[Expr<'g>], x: Expr<'g>, side: Side) -> Option<Expr<'g>> {
        self.tail.map(|tail| tail(fixed(p), x, side))
    }

    fn closed_quantile<'g>(
        &self,
        p: &[Expr<'g>],
        below: Expr<'g>,
        above: Expr<'g>,
    ) -> Option<Expr<'g>> {
        self.quantile.map(|quantile| quantile(fixed(p), below, above))
    }

    fn closed_statistic<'g>(&self, p: &[Expr<'g>], which: Statistic) -> Option<Expr<'g>> {
        let formula = match which {
            Statistic::Mean => self.mean,
            Statistic::Sd => self.sd,
            Statistic::Mode => self.mode,
            Statistic::Entropy => self.entropy,
        };
        formula.map(|formula| formula(fixed(p)))
    }

    fn direct_draws(&self, p: &[f64], rng: &mut Stream, out: &mut [f64]) -> Option<()> {
        (self.draw)(fixed(p), rng, out)
    }

    fn is_smooth(&self) -> bool {
        true
    }

    fn tail_orders(&self, p: &[f64]) -> [f64; 2] {
        (self.tail_orders)(fixed(p))
    }
}

/// Fills `out` with `then` of the draws of `sampler`, if that could be made.
fn sampled<T, E>(
    sampler: Result<impl rand_distr::Distribution<T>, E>,
    rng: &mut Stream,
    out: &mut [f64],
    then: impl Fn(T) -> f64,
) -> Option<()> {
    let sampler = sampler.ok()?;
    fill(out, || then(sampler.sample(rng)))
}

/// The quantile of a law symmetric about zero, from that of its lower half.
fn mirrored<'g>(
    below: Expr<'g>,
    above: Expr<'g>,
    lower: impl Fn(Expr<'g>) -> Expr<'g>,
) -> Expr<'g> {
    let is_lower = below.less(above);
    lower(is_lower.select(below, above)) * is_lower.select(1.0, -1.0)
}

/// −ln(`above`), accurate at both ends.
fn cumulative_hazard<'g>(below: Expr<'g>, above: Expr<'g>) -> Expr<'g> {
    -below.less(above).select((-below).ln_1p(), above.ln())
}

/// ln(1 + z²), without overflow.
fn ln_1p_square(z: Expr) -> Expr {
    let huge = z.abs().greater(1e100);
    huge.select(z.abs(), z.square()).ln_1p() * huge.select(2.0, 1.0)
}
