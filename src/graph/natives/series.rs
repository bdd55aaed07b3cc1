//! Linear operations along a vector: running sums and Fourier transforms.

use std::sync::Arc;

use crate::Result;
use crate::error::invalid;
use crate::graph::{Complex, Expr, Graph, Native, Value};
use crate::math::{Array, Shape, View, fft};

#[derive(Debug)]
struct RunningSum<const BACKWARDS: bool>;

impl<const BACKWARDS: bool> Native for RunningSum<BACKWARDS> {
    fn name(&self) -> &str {
        if BACKWARDS { "backward cumsum" } else { "cumsum" }
    }

    fn evaluate(&self, args: &[View], out: &mut [f64]) {
        let mut total = 0.0;
        for step in 0..out.len() {
            let i = if BACKWARDS { out.len() - 1 - step } else { step };
            total += args[0].data[i];
            out[i] = total;
        }
    }

    fn adjoints<'g>(
        &self,
        graph: &'g Graph,
        _: &[Expr<'g>],
        _: Expr<'g>,
        adjoint: Expr<'g>,
    ) -> Vec<Option<Expr<'g>>> {
        vec![Some(graph.running_sum(adjoint, !BACKWARDS))]
    }

    fn unrolled<'g>(&self, args: &[Expr<'g>]) -> Option<Vec<Expr<'g>>> {
        let add = |total: &mut Expr<'g>, x| {
            *total = *total + x;
            Some(*total)
        };
        (!BACKWARDS && args[0].shape().size() <= 16)
            .then(|| args[0].elements().into_iter().scan(0.0.into(), add).collect())
    }

    fn cost(&self, args: &[Shape]) -> f64 {
        args[0].size() as f64
    }
}

/// [`fft::forward`] or [`fft::backward`]. Each is the other's transpose, but for the bins' weights.
#[derive(Debug)]
struct Fourier<const BACKWARDS: bool>;

impl<const BACKWARDS: bool> Native for Fourier<BACKWARDS> {
    fn name(&self) -> &str {
        if BACKWARDS { "irfft" } else { "rfft" }
    }

    fn evaluate(&self, args: &[View], out: &mut [f64]) {
        if BACKWARDS { fft::backward(args[0].data, out) } else { fft::forward(args[0].data, out) }
    }

    fn adjoints<'g>(
        &self,
        graph: &'g Graph,
        args: &[Expr<'g>],
        _: Expr<'g>,
        adjoint: Expr<'g>,
    ) -> Vec<Option<Expr<'g>>> {
        let len = if BACKWARDS { adjoint } else { args[0] }.shape().size();
        let twins = (0..fft::bins(len)).map(|k| if fft::is_real_bin(k, len) { 1.0 } else { 2.0 });
        let twins = graph.constant(twins.clone().chain(twins).collect::<Array>());
        vec![Some(if BACKWARDS {
            graph.native(Arc::new(Fourier::<false>), &[adjoint], args[0].shape()) * twins
        } else {
            graph.native(Arc::new(Fourier::<true>), &[adjoint / twins], args[0].shape())
        })]
    }

    fn cost(&self, args: &[Shape]) -> f64 {
        200.0 + 4.0 * args[0].size() as f64
    }
}

impl Graph {
    pub fn running_sum<'g>(&'g self, x: Expr<'g>, backwards: bool) -> Expr<'g> {
        let op: Arc<dyn Native> =
            if backwards { Arc::new(RunningSum::<true>) } else { Arc::new(RunningSum::<false>) };
        self.native(op, &[x], x.shape())
    }
}

impl Value {
    /// The length of a vector. `what` names the operation that needs one.
    pub fn vector_len(&self, what: &str) -> Result<usize> {
        match self.shape() {
            Shape::Vector(len) => Ok(len),
            shape => invalid!("{what} needs a vector, not {shape}"),
        }
    }

    pub fn cumsum(&self) -> Result<Self> {
        self.vector_len("cumsum")?;
        Self::compute(&[self], |graph, x| graph.running_sum(x[0], false))
    }

    pub fn rfft(&self) -> Result<Complex> {
        let len = self.vector_len("rfft")?;
        if len == 0 {
            invalid!("rfft needs at least one sample");
        }
        let (part, both) = (Shape::Vector(fft::bins(len)), Shape::Vector(2 * fft::bins(len)));
        let spectrum =
            Self::compute(&[self], |graph, x| graph.native(Arc::new(Fourier::<false>), x, both))?;
        Ok(Complex { re: spectrum.part(0, part)?, im: spectrum.part(part.size(), part)? })
    }
}

impl Complex {
    /// The real series of `len` samples whose `rfft` this is.
    pub fn irfft(&self, len: usize) -> Result<Value> {
        let bins = self.re.vector_len("irfft")?;
        if len == 0 || bins != fft::bins(len) {
            invalid!("a series of {len} samples has {} frequencies, not {bins}", fft::bins(len));
        }
        Value::compute(&[&self.re, &self.im], |graph, parts| {
            graph.native(Arc::new(Fourier::<true>), &[graph.vector(parts)], Shape::Vector(len))
                / len as f64
        })
    }
}
