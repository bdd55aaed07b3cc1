//! The law of correlation matrices of Lewandowski, Kurowicka and Joe (2009).

use std::f64::consts::LN_2;
use std::sync::Arc;

use super::{Joint, Space};
use crate::Result;
use crate::distribution::families::BETA;
use crate::distribution::law::{Kind, Law, Side, Statistic};
use crate::distribution::numeric::quantile;
use crate::graph::{Expr, Graph, Value};
use crate::math::{Shape, linalg};

/// Holds the side of the matrix. Takes eta.
#[derive(Debug)]
pub struct Lkj(pub usize);

impl Graph {
    /// The correlation matrix with the partial correlations `partial(row, column)` of a C-vine. Each
    /// comes with the square root of one minus its square.
    pub fn correlation_matrix<'g>(
        &'g self,
        side: usize,
        mut partial: impl FnMut(usize, usize) -> [Expr<'g>; 2],
    ) -> Expr<'g> {
        let mut lower = vec![Expr::from(0.0); side * side];
        for i in 0..side {
            let mut length = Expr::from(1.0);
            for j in 0..i {
                let [along, across] = partial(i, j);
                lower[i * side + j] = along * length;
                length = length * across;
            }
            lower[i * side + i] = length;
        }
        let entry = |at: usize| match (at / side, at % side) {
            (i, j) if i == j => 1.0.into(),
            (i, j) => (0..=i.min(j))
                .map(|k| lower[i.max(j) * side + k] * lower[i.min(j) * side + k])
                .sum(),
        };
        self.concat(&Vec::from_iter((0..side * side).map(entry)), Shape::Matrix(side, side))
    }
}

impl Lkj {
    /// The partial correlations of `column` are Beta(b, b) on (−1, 1), with this b.
    fn shape_of<'g>(&self, eta: Expr<'g>, column: usize) -> Expr<'g> {
        eta + 0.5 * (self.0 - 2 - column) as f64
    }

    /// A sum over all partial correlations of a term in their shape.
    fn total<'g>(&self, eta: Expr<'g>, term: impl Fn(Expr<'g>) -> Expr<'g>) -> Expr<'g> {
        (0..self.0 - 1)
            .map(|column| (self.0 - 1 - column) as f64 * term(self.shape_of(eta, column)))
            .sum()
    }

    /// Their Eq. 16.
    fn ln_normaliser<'g>(&self, eta: Expr<'g>) -> Expr<'g> {
        self.total(eta, |b| (2.0 * b - 1.0) * LN_2 + b.ln_beta(b))
    }

    fn ln_determinant<'g>(&self, graph: &'g Graph, x: Expr<'g>) -> Expr<'g> {
        2.0 * graph.cholesky(x.slice(0, Shape::Matrix(self.0, self.0))).diagonal().ln().sum()
    }
}

impl Joint for Lkj {
    fn name(&self) -> &str {
        "lkj"
    }

    fn written(&self, args: &[String]) -> String {
        format!("lkj({}, {})", self.0, args[0])
    }

    fn space(&self) -> Space {
        Space::Correlation
    }

    fn contains<'g>(&self, graph: &'g Graph, _: &[Expr<'g>], x: Expr<'g>) -> Expr<'g> {
        let matrix = x.slice(0, Shape::Matrix(self.0, self.0));
        let unit = (matrix.diagonal() - 1.0).abs().less(1e-8).all();
        let symmetric = (matrix - matrix.transpose()).abs().less(1e-8).all();
        unit & symmetric & self.ln_determinant(graph, x).is_finite()
    }

    fn ln_density<'g>(&self, graph: &'g Graph, p: &[Expr<'g>], x: Expr<'g>) -> Expr<'g> {
        graph.vector(&[
            (p[0] - 1.0).zero_mul(self.ln_determinant(graph, x)) - self.ln_normaliser(p[0])
        ])
    }

    fn cube_len(&self) -> usize {
        self.0 * (self.0 - 1) / 2
    }

    fn transform<'g>(&self, graph: &'g Graph, p: &[Expr<'g>], uniform: Expr<'g>) -> Expr<'g> {
        let beta: Arc<dyn Law> = Arc::new(BETA);
        graph.correlation_matrix(self.0, |i, j| {
            let (b, u) = (self.shape_of(p[0], j), uniform.element(i * (i - 1) / 2 + j));
            let share = quantile(&beta, &[b, b], u, 1.0 - u);
            [2.0 * share - 1.0, 2.0 * (share * (1.0 - share)).sqrt()]
        })
    }

    fn marginals(&self, p: &[Value]) -> Result<(Arc<dyn Law>, Vec<Value>)> {
        let shape = Value::compute(&[&p[0]], |_, eta| self.shape_of(eta[0], 0))?;
        Ok((Arc::new(Entry), vec![shape, linalg::identity(self.0).into()]))
    }

    fn statistic(&self, p: &[Value], which: Statistic) -> Result<Value> {
        if which == Statistic::Mode {
            let peaked = Value::compute(&[&p[0]], |_, eta| eta[0].greater_equal(1.0))?;
            peaked.require(|| "lkj has no mode when eta is below 1".into())?;
            return Ok(linalg::identity(self.0).into());
        }
        Value::compute(&[&p[0]], |_, eta| {
            let mean_ln_determinant = self.total(eta[0], |b| b.digamma() - (b + 0.5).digamma());
            self.ln_normaliser(eta[0]) - (eta[0] - 1.0) * mean_ln_determinant
        })
    }
}

/// One entry of such a matrix. Takes b, and whether the entry is on the diagonal and so is 1.
#[derive(Debug)]
struct Entry;

impl Law for Entry {
    fn name(&self) -> &str {
        "lkj entry"
    }

    fn kind(&self) -> Kind {
        Kind::Continuous
    }

    fn support<'g>(&self, p: &[Expr<'g>]) -> [Expr<'g>; 2] {
        [2.0 * p[1] - 1.0, 1.0.into()]
    }

    fn ln_density<'g>(&self, p: &[Expr<'g>], x: Expr<'g>) -> Expr<'g> {
        p[1].select(f64::INFINITY, BETA.ln_density(&[p[0], p[0]], 0.5 * (1.0 + x)) - LN_2)
    }

    fn ln_tail<'g>(&self, p: &[Expr<'g>], x: Expr<'g>, side: Side) -> Expr<'g> {
        BETA.ln_tail(&[p[0], p[0]], 0.5 * (1.0 + side.pick(x, -x)), Side::Below)
    }

    fn closed_statistic<'g>(&self, p: &[Expr<'g>], which: Statistic) -> Option<Expr<'g>> {
        match which {
            Statistic::Mean => Some(p[1]),
            Statistic::Sd => Some(!p[1] / (2.0 * p[0] + 1.0).sqrt()),
            _ => None,
        }
    }
}
