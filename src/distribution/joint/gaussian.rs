//! The multivariate normal law.

use std::f64::consts::TAU;
use std::sync::Arc;

use super::{Joint, Space, repeated, row_sums, rows};
use crate::Result;
use crate::distribution::families::NORMAL;
use crate::distribution::law::{Law, Statistic};
use crate::graph::{Expr, Graph, Value};
use crate::math::{Array, Shape, special};

/// Holds its dimension. Takes the mean and the lower Cholesky factor of the covariance.
#[derive(Debug)]
pub struct MvNormal(pub usize);

impl MvNormal {
    fn ln_normaliser<'g>(&self, lower: Expr<'g>) -> Expr<'g> {
        lower.diagonal().ln().sum() + 0.5 * self.0 as f64 * TAU.ln()
    }
}

impl Joint for MvNormal {
    fn name(&self) -> &str {
        "mvnormal"
    }

    fn space(&self) -> Space {
        Space::Free
    }

    fn contains<'g>(&self, _: &'g Graph, _: &[Expr<'g>], _: Expr<'g>) -> Expr<'g> {
        1.0.into()
    }

    fn ln_density<'g>(&self, graph: &'g Graph, p: &[Expr<'g>], x: Expr<'g>) -> Expr<'g> {
        let squares = if rows(x).0 == 1 {
            let offset = x.slice(0, Shape::Vector(self.0)) - p[0];
            graph.vector(&[graph.solve_lower(p[1], offset, false).square().sum()])
        } else {
            let offsets = (x - repeated(p[0], x)).transpose();
            row_sums(graph, graph.solve_lower(p[1], offsets, false).square().transpose())
        };
        -0.5 * squares - self.ln_normaliser(p[1])
    }

    fn cube_len(&self) -> usize {
        self.0
    }

    fn transform<'g>(&self, _: &'g Graph, p: &[Expr<'g>], uniform: Expr<'g>) -> Expr<'g> {
        p[0] + p[1].matmul(uniform.normal_quantile())
    }

    fn marginals(&self, p: &[Value]) -> Result<(Arc<dyn Law>, Vec<Value>)> {
        let sd =
            Value::compute(&[&p[1]], |graph, lower| row_sums(graph, lower[0].square()).sqrt())?;
        Ok((Arc::new(NORMAL), vec![p[0].clone(), sd]))
    }

    fn statistic(&self, p: &[Value], which: Statistic) -> Result<Value> {
        Value::compute(&[&p[0], &p[1]], |_, p| match which {
            Statistic::Entropy => self.ln_normaliser(p[1]) + 0.5 * self.0 as f64,
            _ => p[0],
        })
    }

    fn cdf_estimate(&self, p: &[Array], x: &[f64], uniform: &[f64]) -> Option<f64> {
        let (mut ln_mass, mut drawn) = (0.0, Vec::with_capacity(self.0));
        for (i, row) in p[1].chunks(self.0).enumerate() {
            let shift: f64 = row.iter().zip(&drawn).map(|(entry, z)| entry * z).sum();
            let ln_below = special::ln_normal_cdf((x[i] - p[0][i] - shift) / row[i]);
            ln_mass += ln_below;
            if ln_mass == f64::NEG_INFINITY {
                break;
            }
            drawn.push(special::normal_quantile_of_ln(ln_below + uniform[i].ln()));
        }
        Some(ln_mass)
    }
}
