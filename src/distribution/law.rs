//! What a distribution of one number must say about itself, and what follows from that.

use std::any::Any;
use std::fmt::Debug;

use crate::graph::Expr;
use crate::math::random::Stream;

/// The values that an argument may take. All but `Bound` must be finite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Domain {
    Real,
    Positive,
    NonNegative,
    Probability,
    Count,
    Whole,
    /// May be infinite.
    Bound,
}

impl Domain {
    pub(super) fn contains(self, x: f64) -> bool {
        let usable = x.is_finite() || self == Self::Bound && !x.is_nan();
        usable && self.allows(x.into()).value() != 0.0
    }

    /// The test short of finiteness. A model finds that out from the density, at no cost.
    pub(super) fn allows(self, x: Expr) -> Expr {
        match self {
            Self::Real | Self::Bound => 1.0.into(),
            Self::Positive => x.greater(0.0),
            Self::NonNegative => x.greater_equal(0.0),
            Self::Probability => x.greater_equal(0.0) & x.less_equal(1.0),
            Self::Count => x.greater_equal(0.0) & x.floor().equal(x),
            Self::Whole => x.floor().equal(x),
        }
    }

    pub(super) fn description(self) -> &'static str {
        match self {
            Self::Real => "a finite number",
            Self::Positive => "positive and finite",
            Self::NonNegative => "finite and not negative",
            Self::Probability => "between 0 and 1",
            Self::Count => "a whole number that is not negative",
            Self::Whole => "a whole number",
            Self::Bound => "a number",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Continuous,
    /// Lives on whole numbers.
    Discrete,
    /// An angle. Its density repeats outside the support.
    Circular,
    /// Has no finite mass, so it cannot be drawn from.
    Improper,
}

/// P(X ≤ x) or P(X > x).
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Side {
    Below,
    Above,
}

impl Side {
    pub fn pick<T>(self, below: T, above: T) -> T {
        if self == Self::Below { below } else { above }
    }

    /// The tail with less mass, whose mass has the more digits, and that mass.
    pub fn smaller(below: f64, above: f64) -> (Self, f64) {
        if below <= above { (Self::Below, below) } else { (Self::Above, above) }
    }

    pub fn other(self) -> Self {
        self.pick(Self::Above, Self::Below)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Statistic {
    Mean,
    Sd,
    Mode,
    Entropy,
}

/// A distribution of one number, given its arguments `p`. The formulas work element by element.
pub trait Law: Any + Debug + Send + Sync {
    fn name(&self) -> &str;

    fn kind(&self) -> Kind;

    /// How it is written in a script, given how its arguments are.
    fn written(&self, args: &[String]) -> String {
        format!("{}({})", self.name(), args.join(", "))
    }

    /// What it says when printed on its own, if more than how it is written.
    fn account(&self) -> Option<String> {
        None
    }

    /// The length of one turn, for a circular law.
    fn period(&self) -> f64 {
        std::f64::consts::TAU
    }

    /// The name and domain of each argument that is to be checked.
    fn arguments(&self) -> &[(&'static str, Domain)] {
        &[]
    }

    /// A further condition on the arguments together, and its wording.
    fn condition<'g>(&self, _p: &[Expr<'g>]) -> Option<(Expr<'g>, &'static str)> {
        None
    }

    /// The least and greatest values, which belong to the support if they are finite.
    fn support<'g>(&self, p: &[Expr<'g>]) -> [Expr<'g>; 2];

    /// For `x` in the support.
    fn ln_density<'g>(&self, p: &[Expr<'g>], x: Expr<'g>) -> Expr<'g>;

    /// For `x` in the support, short of its top. Accurate however close to zero or one the tail is.
    fn ln_tail<'g>(&self, p: &[Expr<'g>], x: Expr<'g>, side: Side) -> Expr<'g>;

    /// The tail itself, if that is simpler than its logarithm.
    fn closed_tail<'g>(&self, _p: &[Expr<'g>], _x: Expr<'g>, _side: Side) -> Option<Expr<'g>> {
        None
    }

    /// The point with mass `below` below it and `above` above, if there is a closed form.
    /// The two sum to one, and the smaller is the accurate one.
    fn closed_quantile<'g>(
        &self,
        _p: &[Expr<'g>],
        _below: Expr<'g>,
        _above: Expr<'g>,
    ) -> Option<Expr<'g>> {
        None
    }

    fn closed_statistic<'g>(&self, _p: &[Expr<'g>], _which: Statistic) -> Option<Expr<'g>> {
        None
    }

    /// Fills `out` with draws, if there is a faster way than inverting the CDF.
    fn direct_draws(&self, _p: &[f64], _rng: &mut Stream, _out: &mut [f64]) -> Option<()> {
        None
    }

    /// Whether the density is analytic, but for a kink or two.
    fn is_smooth(&self) -> bool {
        false
    }

    /// The orders below which moments exist, for the lower and the upper tail.
    fn tail_orders(&self, _p: &[f64]) -> [f64; 2] {
        [f64::INFINITY; 2]
    }

    /// Places near which the density may peak, however narrowly.
    fn peaks(&self, p: &[f64]) -> Vec<f64> {
        self.closed_statistic(&numbers(p), Statistic::Mode).map(Expr::value).into_iter().collect()
    }
}

pub(super) fn numbers(values: &[f64]) -> smallvec::SmallVec<[Expr<'static>; 8]> {
    values.iter().map(|&x| x.into()).collect()
}

/// For [`Law::direct_draws`].
pub(super) fn fill(out: &mut [f64], draw: impl FnMut() -> f64) -> Option<()> {
    out.fill_with(draw);
    Some(())
}

pub(super) fn is_infinite(bound: Expr) -> bool {
    bound.uniform_value().is_some_and(f64::is_infinite)
}

impl dyn Law {
    /// Whether `x` is in the support.
    pub fn contains<'g>(&self, p: &[Expr<'g>], x: Expr<'g>) -> Expr<'g> {
        let [low, high] = self.support(p);
        let mut inside = Expr::from(1.0);
        if self.kind() != Kind::Circular && !is_infinite(low) {
            inside = inside & low.less_equal(x);
        }
        if self.kind() != Kind::Circular && !is_infinite(high) {
            inside = inside & x.less_equal(high);
        }
        if self.kind() == Kind::Discrete { inside & x.floor().equal(x) } else { inside }
    }

    /// The log density or mass at any finite `x`.
    pub fn ln_pdf<'g>(&self, p: &[Expr<'g>], x: Expr<'g>) -> Expr<'g> {
        choose(self.contains(p, x), || self.ln_density(p, x), || f64::NEG_INFINITY.into())
    }

    /// The log of the mass on one side of any `x`.
    pub fn ln_mass<'g>(&self, p: &[Expr<'g>], x: Expr<'g>, side: Side) -> Expr<'g> {
        let ends = side.pick([f64::NEG_INFINITY, 0.0], [0.0, f64::NEG_INFINITY]);
        self.extended(p, x, ends, |x| self.ln_tail(p, x, side))
    }

    /// The mass on one side of any `x`.
    pub fn mass<'g>(&self, p: &[Expr<'g>], x: Expr<'g>, side: Side) -> Expr<'g> {
        self.extended(p, x, side.pick([0.0, 1.0], [1.0, 0.0]), |x| {
            self.closed_tail(p, x, side).unwrap_or_else(|| self.ln_tail(p, x, side).exp())
        })
    }

    /// A formula for a tail, with these `ends` below and above the support.
    fn extended<'g>(
        &self,
        p: &[Expr<'g>],
        x: Expr<'g>,
        ends: [f64; 2],
        tail: impl FnOnce(Expr<'g>) -> Expr<'g>,
    ) -> Expr<'g> {
        let [low, high] = self.support(p);
        let (x, under) = match self.kind() {
            Kind::Discrete => (x.floor(), x.less(low) | x.equal(f64::NEG_INFINITY)),
            _ => (x, x.less_equal(low)),
        };
        // The top comes first, for a law whose support is one point.
        let rest = || choose(under, || ends[0].into(), || tail(x));
        choose(x.greater_equal(high), || ends[1].into(), rest)
    }
}

/// `select` that does not compute a side known to be unused.
pub(super) fn choose<'g>(
    mask: Expr<'g>,
    yes: impl FnOnce() -> Expr<'g>,
    no: impl FnOnce() -> Expr<'g>,
) -> Expr<'g> {
    match mask.uniform_value() {
        Some(0.0) => no(),
        Some(_) => yes(),
        None => mask.select(yes(), no()),
    }
}

/// One tail from a formula for each that is accurate only while that tail is the smaller.
pub(super) fn from_smaller<'g>(side: Side, tail: impl Fn(Side) -> Expr<'g>) -> Expr<'g> {
    let direct = tail(side);
    choose(direct.less(-0.5), || direct, || tail(side.other()).ln_1m_exp())
}
