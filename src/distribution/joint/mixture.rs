//! A weighted choice between joint laws of one kind.

use std::sync::Arc;

use super::{Joint, Space};
use crate::Result;
use crate::distribution::law::{Law, Statistic};
use crate::distribution::mixture::Mixture;
use crate::error::invalid;
use crate::graph::{Expr, Graph, Value};
use crate::math::{Array, Shape, special};

impl Joint for Mixture<dyn Joint> {
    fn name(&self) -> &str {
        "mixture"
    }

    fn written(&self, args: &[String]) -> String {
        self.write(args, |part, own| part.written(own))
    }

    fn space(&self) -> Space {
        self.0[0].0.space()
    }

    fn contains<'g>(&self, graph: &'g Graph, p: &[Expr<'g>], x: Expr<'g>) -> Expr<'g> {
        self.parts(p)
            .fold(0.0.into(), |any: Expr<'g>, (part, _, own)| any | part.contains(graph, own, x))
    }

    fn ln_density<'g>(&self, graph: &'g Graph, p: &[Expr<'g>], x: Expr<'g>) -> Expr<'g> {
        self.ln_average(p, |part, own| {
            part.contains(graph, own, x).select(part.ln_density(graph, own, x), f64::NEG_INFINITY)
        })
    }

    /// One more than a part takes, to choose the part.
    fn cube_len(&self) -> usize {
        1 + self.0.iter().map(|(part, _)| part.cube_len()).max().unwrap_or(0)
    }

    fn transform<'g>(&self, graph: &'g Graph, p: &[Expr<'g>], uniform: Expr<'g>) -> Expr<'g> {
        let (mut draw, mut passed) = (Expr::from(0.0), Expr::from(0.0));
        for (part, weight, own) in self.parts(p) {
            let candidate =
                part.transform(graph, own, uniform.slice(1, Shape::Vector(part.cube_len())));
            draw = uniform.element(0).greater(passed).select(candidate, draw);
            passed = passed + *weight;
        }
        draw
    }

    fn marginals(&self, p: &[Value]) -> Result<(Arc<dyn Law>, Vec<Value>)> {
        let (mut laws, mut args) = (Vec::new(), p[..self.0.len()].to_vec());
        for (part, _, own) in self.parts(p) {
            let (law, own) = part.marginals(own)?;
            laws.push((law, own.len()));
            args.extend(own);
        }
        Ok((Arc::new(Mixture::<dyn Law>(laws)), args))
    }

    fn statistic(&self, _: &[Value], _: Statistic) -> Result<Value> {
        invalid!(
            "a mixture of joint laws has no formula for its mode or entropy; estimate them from `draw(n)`"
        )
    }

    fn cdf_estimate(&self, p: &[Array], x: &[f64], uniform: &[f64]) -> Option<f64> {
        let terms = self
            .parts(p)
            .map(|(part, weight, own)| Some(weight[0].ln() + part.cdf_estimate(own, x, uniform)?));
        Some(special::ln_sum_exp(&terms.collect::<Option<Vec<f64>>>()?))
    }
}
