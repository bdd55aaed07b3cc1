//! A density that is known only as numbers, made into formulas that trace and differentiate.

use std::fmt::Debug;

use super::law::Side;
use crate::graph::Expr;
use crate::graph::natives::{Pointwise, pointwise};

#[derive(Clone, Copy, Debug)]
pub enum Query {
    LnDensity,
    /// The derivative of that.
    Slope,
    LnTail(Side),
    /// Takes the masses below and above.
    Quantile,
}

/// A density of one number that has no arguments. It is asked only about finite values.
pub trait Curve: Clone + Debug + Send + Sync + 'static {
    const NAME: &str;

    fn ln_density_at(&self, x: f64) -> f64;

    /// The derivative of the log density.
    fn slope_at(&self, x: f64) -> f64;

    fn ln_tail_at(&self, x: f64, side: Side) -> f64;

    /// The point with `mass` on the given side of it.
    fn quantile_of(&self, mass: f64, side: Side) -> f64;

    /// The distance over which the slope changes near `x`, for its differences.
    fn scale_at(&self, x: f64) -> f64;

    /// Roughly the nanoseconds that an answer takes.
    fn cost(_query: Query) -> f64 {
        30.0
    }

    fn formula<'g>(&self, query: Query, args: &[Expr<'g>]) -> Expr<'g> {
        pointwise(Lookup(self.clone(), query), args)
    }
}

#[derive(Debug)]
struct Lookup<C>(C, Query);

impl<C: Curve> Pointwise for Lookup<C> {
    fn name(&self) -> &str {
        C::NAME
    }

    fn value(&self, args: &[f64]) -> f64 {
        let (curve, x) = (&self.0, args[0]);
        match self.1 {
            _ if !x.is_finite() => f64::NAN,
            Query::LnDensity => curve.ln_density_at(x),
            Query::Slope => curve.slope_at(x),
            Query::LnTail(side) => curve.ln_tail_at(x, side),
            Query::Quantile => {
                let (side, mass) = Side::smaller(x, args[1]);
                curve.quantile_of(mass, side)
            }
        }
    }

    fn partial<'g>(&self, side: usize, args: &[Expr<'g>], value: Expr<'g>) -> Option<Expr<'g>> {
        let ln_density = |x| self.0.formula(Query::LnDensity, &[x]);
        match self.1 {
            Query::LnDensity => Some(self.0.formula(Query::Slope, args)),
            Query::Slope => None,
            Query::LnTail(tail) => Some(tail.pick(1.0, -1.0) * (ln_density(args[0]) - value).exp()),
            Query::Quantile if side == 0 => Some((-ln_density(value)).exp()),
            Query::Quantile => Some(0.0.into()),
        }
    }

    fn scale(&self, _: usize, args: &[f64]) -> f64 {
        self.0.scale_at(args[0])
    }

    fn cost(&self) -> f64 {
        C::cost(self.1)
    }
}
