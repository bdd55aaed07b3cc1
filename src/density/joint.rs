//! An estimate in two dimensions as a distribution, which models can trace and differentiate.

use std::sync::Arc;

use super::estimate::Estimate;
use crate::Result;
use crate::distribution::{Distribution, Form, Joint, Law, Space, Statistic};
use crate::error::invalid;
use crate::graph::natives::{Pointwise, pointwise};
use crate::graph::{Expr, Graph, Value};
use crate::math::{Array, Shape};

#[derive(Clone, Copy, Debug)]
enum Query {
    /// Takes x and y.
    LnDensity,
    /// The derivative of that along an axis.
    Slope(usize),
    /// The x of a draw, from a uniform number.
    First,
    /// Its y, from x and another uniform number.
    Second,
}

#[derive(Debug)]
struct Lookup(Estimate, Query);

impl Estimate {
    fn lookup<'g>(&self, query: Query, args: &[Expr<'g>]) -> Expr<'g> {
        pointwise(Lookup(self.clone(), query), args)
    }
}

impl Pointwise for Lookup {
    fn name(&self) -> &str {
        "density"
    }

    fn value(&self, args: &[f64]) -> f64 {
        let surface = self.0.surface();
        match self.1 {
            _ if args.iter().any(|arg| arg.is_nan()) => f64::NAN,
            Query::LnDensity => surface.ln_density([args[0], args[1]]),
            Query::Slope(side) => surface.slope([args[0], args[1]], side),
            Query::First => surface.x_quantile(args[0]),
            Query::Second => surface.y_quantile(args[0], args[1]),
        }
    }

    fn partial<'g>(&self, side: usize, args: &[Expr<'g>], _: Expr<'g>) -> Option<Expr<'g>> {
        matches!(self.1, Query::LnDensity).then(|| self.0.lookup(Query::Slope(side), args))
    }

    fn scale(&self, side: usize, args: &[f64]) -> f64 {
        let study = &self.0.0.study;
        let across = || study.axes[0].scale_at(args[0]);
        let up = || study.axes[1].scale_at(args[1] - study.rise(args[0]));
        let slope = study.shear.as_ref().map_or(0.0, |shear| shear.slope.abs());
        match (self.1, side) {
            (Query::Slope(_), 0) => across().min(up() / slope),
            (Query::Slope(_), _) => up(),
            (Query::Second, 0) => across() / 512.0,
            _ => args[side].min(1.0 - args[side]),
        }
    }

    fn cost(&self) -> f64 {
        60.0
    }
}

/// One coordinate of each row of `points`.
fn coordinate(points: Expr, side: usize) -> Expr {
    let rows = points.shape().size() / 2;
    points.gather((0..rows).map(|row| 2 * row + side), Shape::Vector(rows))
}

impl Joint for Estimate {
    fn name(&self) -> &str {
        "density"
    }

    fn written(&self, _: &[String]) -> String {
        self.brief()
    }

    fn account(&self) -> Option<String> {
        Some(self.to_string())
    }

    fn space(&self) -> Space {
        Space::Free
    }

    fn contains<'g>(&self, _: &'g Graph, _: &[Expr<'g>], x: Expr<'g>) -> Expr<'g> {
        let within = |values: Expr<'g>, (low, high): (f64, f64)| {
            values.greater_equal(low) & values.less_equal(high)
        };
        let (study, [x, y]) = (&self.0.study, [0, 1].map(|side| coordinate(x, side)));
        let inside = within(x, self.axes()[0].bounds) & within(y, self.axes()[1].bounds);
        let Some(shear) = &study.shear else { return inside };
        inside & within(y - shear.slope * (x - shear.origin), study.axes[1].bounds)
    }

    /// A chain moves freely in the plane, so only this keeps it in the box.
    fn ln_density<'g>(&self, graph: &'g Graph, p: &[Expr<'g>], x: Expr<'g>) -> Expr<'g> {
        let within = self.lookup(Query::LnDensity, &[coordinate(x, 0), coordinate(x, 1)]);
        self.contains(graph, p, x).guard(within)
    }

    fn cube_len(&self) -> usize {
        2
    }

    fn transform<'g>(&self, graph: &'g Graph, _: &[Expr<'g>], uniform: Expr<'g>) -> Expr<'g> {
        let x = self.lookup(Query::First, &[uniform.slice(0, Shape::Scalar)]);
        graph.vector(&[x, self.lookup(Query::Second, &[x, uniform.slice(1, Shape::Scalar)])])
    }

    fn marginals(&self, _: &[Value]) -> Result<(Arc<dyn Law>, Vec<Value>)> {
        let part = |side: usize| {
            let [knots, densities] = self.surface().marginal(side);
            Distribution::tabulated(&knots, &densities)
        };
        // Each element gives all its weight to its own part.
        let both = Distribution::mixture(
            vec![vec![1.0, 0.0].into(), vec![0.0, 1.0].into()],
            &[part(0)?, part(1)?],
        )?;
        let Form::Elements(law) = both.form() else { invalid!("this density has no marginals") };
        Ok((law.clone(), both.args().to_vec()))
    }

    fn statistic(&self, _: &[Value], which: Statistic) -> Result<Value> {
        Ok(match which {
            Statistic::Entropy => self.entropy().into(),
            _ => self.surface().mode().to_vec().into(),
        })
    }

    fn closed_ln_cdf(&self, _: &[Array], x: &[f64]) -> Option<f64> {
        Some(self.surface().cdf([x[0], x[1]]).ln())
    }
}
