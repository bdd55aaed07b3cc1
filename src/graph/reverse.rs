//! Reverse-mode differentiation. The gradient is more graph, so every back end can run it.

use super::node::{Node, Op};
use super::{Expr, Function, Graph, partials};
use crate::math::Shape;
use crate::math::elementwise::{Binary, Reduction, Unary};

/// The derivative of the output with respect to a node: `scale` × `spread`.
#[derive(Clone, Copy)]
struct Adjoint<'g> {
    /// One number, kept apart so that it is applied after a sum and not inside it.
    scale: Expr<'g>,
    /// An array of the node's shape, or the number 1 for every element.
    spread: Expr<'g>,
    /// Whether a zero here may mean "unused", and so must beat a NaN further down.
    masked: bool,
    /// Whether it may be infinite, as the slope of √(a x) is at x = 0. A zero further down beats that.
    steep: bool,
}

impl<'g> Adjoint<'g> {
    fn new(value: Expr<'g>, masked: bool) -> Self {
        Self { scale: 1.0.into(), spread: 1.0.into(), masked, steep: false }.times(value)
    }

    fn multiply(self, a: Expr<'g>, b: Expr<'g>) -> Expr<'g> {
        if self.masked || self.steep { a.zero_mul(b) } else { a * b }
    }

    fn times(mut self, factor: Expr<'g>) -> Self {
        if factor.shape().is_scalar() {
            self.scale = self.multiply(self.scale, factor);
        } else {
            self.spread = self.multiply(self.spread, factor);
        }
        self
    }

    fn masking(self, mask: bool) -> Self {
        Self { masked: self.masked || mask, ..self }
    }

    fn steepened(self, steep: bool) -> Self {
        Self { steep: self.steep || steep, ..self }
    }

    fn value(self) -> Expr<'g> {
        self.multiply(self.scale, self.spread)
    }

    /// The adjoint of one number that was repeated over `shape`.
    fn summed(self, shape: Shape) -> Self {
        let repeats = if self.spread.shape().is_scalar() { shape.size() as f64 } else { 1.0 };
        Self { spread: 1.0.into(), ..self }.times(self.spread.sum() * repeats)
    }

    fn plus(self, other: Self) -> Self {
        Self::new(self.value() + other.value(), self.masked && other.masked)
            .steepened(self.steep || other.steep)
    }
}

/// What has flowed into a node so far.
#[derive(Clone, Default)]
struct Inflow<'g> {
    whole: Option<Adjoint<'g>>,
    /// From slices: the start and shape of each. Padding each alone would take quadratic time.
    pieces: Vec<(usize, Shape, Adjoint<'g>)>,
}

impl<'g> Inflow<'g> {
    fn add(&mut self, adjoint: Adjoint<'g>) {
        self.whole = Some(self.whole.map_or(adjoint, |whole| whole.plus(adjoint)));
    }

    fn total(mut self, graph: &'g Graph, shape: Shape) -> Option<Adjoint<'g>> {
        /// Pieces that do not overlap, with the gaps between them filled.
        struct Layer<'g> {
            parts: Vec<Expr<'g>>,
            end: usize,
            masked: bool,
        }
        let pad = |layer: &mut Layer<'g>, start: usize| {
            if layer.end < start {
                layer.parts.push(graph.fill(0.0, Shape::Vector(start - layer.end)));
                layer.masked = true;
            }
        };
        let mut layers: Vec<Layer> = Vec::new();
        self.pieces.sort_by_key(|&(start, ..)| start);
        for (start, shape, adjoint) in std::mem::take(&mut self.pieces) {
            let free = layers.iter().position(|layer| layer.end <= start).unwrap_or_else(|| {
                layers.push(Layer { parts: Vec::new(), end: 0, masked: false });
                layers.len() - 1
            });
            let layer = &mut layers[free];
            pad(layer, start);
            layer.parts.push(graph.fill(adjoint.value(), shape));
            layer.masked |= adjoint.masked;
            layer.end = start + shape.size();
        }
        for mut layer in layers {
            pad(&mut layer, shape.size());
            self.add(Adjoint::new(graph.concat(&layer.parts, shape), layer.masked));
        }
        self.whole
    }
}

impl Function {
    /// The same outputs, followed by the gradient of the first with respect to each input.
    pub fn with_gradient(&self) -> Self {
        Self::built(3 * self.nodes.len(), |graph| {
            let copied = self.copy_into(graph, |_, _, _| None);
            let mut outputs = copied.all(&self.outputs);
            let is_input = |id: &usize| matches!(self.nodes[*id].op, Op::Input(_));
            let inputs: Vec<Expr> =
                (0..self.nodes.len()).filter(is_input).map(|id| copied.0[id]).collect();
            outputs.extend(graph.pull_back(outputs[0], 1.0.into(), &inputs));
            outputs
        })
    }
}

impl Graph {
    /// The gradient of Σ `weights` × `output` with respect to each of `inputs`.
    pub fn pull_back<'g>(
        &'g self,
        output: Expr<'g>,
        weights: Expr<'g>,
        inputs: &[Expr<'g>],
    ) -> Vec<Expr<'g>> {
        let count = self.nodes().len();
        let mut flows = vec![Inflow::default(); count];
        if let Some(id) = output.reference().id() {
            flows[id].add(Adjoint::new(weights, weights.number().is_none()));
        }
        for id in (0..count).rev() {
            if flows[id].whole.is_none() && flows[id].pieces.is_empty() {
                continue;
            }
            let node = self.with_node(id, Node::clone);
            if !node.args.is_empty()
                && let Some(adjoint) = std::mem::take(&mut flows[id]).total(self, node.shape)
            {
                self.propagate(&node, Expr::Node(self, id), adjoint, &mut flows);
            }
        }
        let gradient = |input: &Expr<'g>| {
            let flow = input.reference().id().map(|id| std::mem::take(&mut flows[id]));
            let total = flow.and_then(|flow| flow.total(self, input.shape()));
            self.fill(total.map_or(0.0.into(), Adjoint::value), input.shape())
        };
        inputs.iter().map(gradient).collect()
    }

    /// Passes the adjoint of `node`, whose value is `value`, on to its arguments.
    fn propagate<'g>(
        &'g self,
        node: &Node,
        value: Expr<'g>,
        adjoint: Adjoint<'g>,
        flows: &mut [Inflow<'g>],
    ) {
        let args: Vec<Expr> = node.args.iter().map(|&arg| self.expr(arg)).collect();
        let dense = || self.fill(adjoint.value(), node.shape);
        let chain = |adjoint: Adjoint<'g>, factors: partials::Factors<'g>| {
            factors.into_iter().fold(adjoint, Adjoint::times)
        };
        let native = match &node.op {
            Op::Native(native) => native.adjoints(self, &args, value, dense()),
            _ => Vec::new(),
        };
        let mut end = 0;
        for (side, &arg) in args.iter().enumerate() {
            let shape = arg.shape();
            end += shape.size();
            let Some(id) = arg.reference().id().filter(|_| arg.constant().is_none()) else {
                continue;
            };
            let flow = match &node.op {
                Op::Unary(op) => partials::unary(*op, arg, value).map(|f| chain(adjoint, f)),
                Op::Binary(op) => partials::binary(*op, side, [args[0], args[1]], value)
                    .map(|f| chain(adjoint, f).masking(partials::may_ignore_argument(*op))),
                Op::Select if side == 0 => None,
                Op::Select => {
                    let used = if side == 1 { args[0].truth() } else { !args[0] };
                    Some(adjoint.masking(true).times(used))
                }
                Op::Fill | Op::Reduce(Reduction::Sum) => Some(adjoint),
                Op::Reduce(_) => {
                    let ties = arg.equal(value);
                    Some(adjoint.masking(true).times(ties).times(1.0 / ties.sum()))
                }
                Op::Slice(start) => {
                    flows[id].pieces.push((*start, node.shape, adjoint));
                    None
                }
                Op::Gather(positions) => {
                    let spread = self.fill(adjoint.spread, node.shape);
                    let spread = self.push(Op::Scatter(positions.clone()), &[spread], shape);
                    Some(Adjoint::new(spread, true).times(adjoint.scale))
                }
                Op::Scatter(positions) => {
                    let spread = self.push(Op::Gather(positions.clone()), &[dense()], shape);
                    Some(Adjoint::new(spread, adjoint.masked))
                }
                Op::Concat => {
                    let part = adjoint.spread.slice(end - shape.size(), shape);
                    Some(Adjoint { spread: 1.0.into(), ..adjoint }.times(part))
                }
                Op::MatMul(_) => {
                    let spread = self.fill(adjoint.spread, node.shape);
                    let spread = product_adjoint(side, args[1 - side], spread, adjoint.masked);
                    Some(Adjoint::new(spread, adjoint.masked).times(adjoint.scale))
                }
                Op::Native(_) => native[side].map(|flow| match adjoint.masked {
                    // An operation that failed must pass nothing on if none of it is used.
                    true => Adjoint::new(dense().abs().sum().select(flow, 0.0), true),
                    false => Adjoint::new(flow, false),
                }),
                Op::MulAdd if side == 2 => Some(adjoint),
                Op::MulAdd | Op::Dot => Some(adjoint.times(args[1 - side])),
                Op::LnProduct(op) => partials::unary(*op, arg, value).map(|f| chain(adjoint, f)),
                Op::Input(_) | Op::Constant(_) => None,
            };
            let repeated = node.op.is_elementwise() && shape != node.shape;
            if let Some(flow) = flow {
                let flow = flow.steepened(adjoint.steep || side == 0 && is_steep(&node.op, &args));
                flows[id].add(if repeated { flow.summed(node.shape) } else { flow });
            }
        }
    }
}

/// Whether `op` may have an infinite slope where its value is finite.
fn is_steep(op: &Op, args: &[Expr]) -> bool {
    match op {
        Op::Unary(Unary::Sqrt | Unary::Cbrt) => true,
        Op::Binary(Binary::Pow) => args[1].number().is_none_or(|power| power < 1.0 && power > 0.0),
        _ => false,
    }
}

/// The adjoint of one side of a matrix product, given the `other` side.
fn product_adjoint<'g>(side: usize, other: Expr<'g>, adjoint: Expr<'g>, masked: bool) -> Expr<'g> {
    // Rows that `where` leaves out may hold missing values.
    let other = if masked { other.is_finite().select(other, 0.0) } else { other };
    match (side, other.shape(), adjoint.shape()) {
        (0, Shape::Matrix(..), Shape::Vector(_)) => other.matmul(adjoint),
        (0, ..) => adjoint.outer(other),
        (_, Shape::Matrix(..), Shape::Vector(_)) => adjoint.matmul(other),
        (_, Shape::Vector(_), _) => other.outer(adjoint),
        _ => other.transpose().matmul(adjoint),
    }
}
