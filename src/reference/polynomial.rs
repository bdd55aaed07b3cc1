//! Smooth functions as polynomials through 16 Gauss-Legendre nodes, so that one set of
//! evaluations serves both to interpolate and to integrate.

use std::array::from_fn;
use std::sync::{LazyLock, OnceLock};

use nalgebra::SMatrix;

use crate::math::quadrature::gauss_legendre;

pub const ORDER: usize = 16;

/// One number for each node.
pub type Nodes = [f64; ORDER];

struct Rule {
    nodes: Nodes,
    weights: Nodes,
    /// From values at the nodes to Chebyshev coefficients.
    to_series: SMatrix<f64, ORDER, ORDER>,
}

static RULE: LazyLock<Rule> = LazyLock::new(|| {
    let (nodes, weights) = gauss_legendre(ORDER);
    let basis = SMatrix::<f64, ORDER, ORDER>::from_fn(|i, k| (k as f64 * nodes[i].acos()).cos());
    Rule {
        nodes: from_fn(|i| nodes[i]),
        weights: from_fn(|i| weights[i]),
        to_series: basis.try_inverse().expect("the nodes are distinct"),
    }
});

pub fn nodes(from: f64, to: f64) -> Nodes {
    RULE.nodes.map(|x| from + 0.5 * (to - from) * (1.0 + x))
}

pub fn weights(from: f64, to: f64) -> Nodes {
    RULE.weights.map(|w| 0.5 * (to - from) * w)
}

/// A Chebyshev series on an interval.
#[derive(Clone, Debug)]
pub struct Polynomial {
    pub from: f64,
    pub to: f64,
    pub coefficients: Nodes,
}

impl Polynomial {
    /// `values` are taken at [`nodes`].
    pub fn fit(from: f64, to: f64, values: Nodes) -> Self {
        // Without the offset, a large constant would leave its rounding in every coefficient.
        let offset = values[ORDER / 2];
        let varying = SMatrix::<f64, ORDER, 1>::from(values.map(|value| value - offset));
        let mut coefficients: Nodes = (RULE.to_series * varying).into();
        coefficients[0] += offset;
        Self { from, to, coefficients }
    }

    /// The size of the last terms, which bounds the error once the series has converged.
    pub fn remainder(&self) -> f64 {
        self.coefficients[ORDER - 1].abs() + self.coefficients[ORDER - 2].abs()
    }

    fn reduced(&self, x: f64) -> f64 {
        2.0 * (x - self.from) / (self.to - self.from) - 1.0
    }

    /// Clenshaw's recurrence, for several points side by side.
    pub fn values<const N: usize>(&self, x: [f64; N]) -> [f64; N] {
        let x = x.map(|x| self.reduced(x));
        let (mut last, mut before) = ([0.0; N], [0.0; N]);
        for c in self.coefficients[1..].iter().rev() {
            (last, before) = (from_fn(|i| (c - before[i]) + 2.0 * x[i] * last[i]), last);
        }
        from_fn(|i| self.coefficients[0] + (x[i] * last[i] - before[i]))
    }

    pub fn value(&self, x: f64) -> f64 {
        self.values([x])[0]
    }

    /// From Tₖ′ = k Uₖ₋₁.
    pub fn slope(&self, x: f64) -> f64 {
        let x = self.reduced(x);
        let (mut last, mut before) = (0.0, 0.0);
        for (k, c) in self.coefficients.iter().enumerate().skip(1).rev() {
            (last, before) = (k as f64 * c - before + 2.0 * x * last, last);
        }
        2.0 * last / (self.to - self.from)
    }
}

/// A costly function on 0 ≤ x ≤ `len`, fitted on each unit interval when that is first needed.
#[derive(Debug)]
pub struct Patchwork(Vec<OnceLock<Polynomial>>);

impl Patchwork {
    pub fn new(len: usize) -> Self {
        Self(vec![OnceLock::new(); len])
    }

    /// The series that holds `x`. Every call must pass the same `function`.
    pub fn patch(&self, x: f64, function: impl FnOnce(Nodes) -> Nodes) -> &Polynomial {
        let index = (x as usize).min(self.0.len() - 1);
        let (from, to) = (index as f64, index as f64 + 1.0);
        self.0[index].get_or_init(|| Polynomial::fit(from, to, function(nodes(from, to))))
    }
}
