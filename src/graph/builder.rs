//! A graph under construction. It folds constants and merges equal nodes as they arrive.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::index::Index;
use super::node::{Id, Native, Node, Op, Ref};
use super::{Expr, Function};
use crate::math::elementwise::{Binary, Unary};
use crate::math::simd::Isa;
use crate::math::{Array, Shape, View};

#[derive(Default)]
pub struct Graph {
    nodes: RefCell<Vec<Node>>,
    index: RefCell<Index>,
    /// Operations on arrays that came to something simpler, which is costly to work out again.
    known: RefCell<FxHashMap<Node, Ref>>,
    inputs: Cell<usize>,
}

impl Graph {
    pub(super) fn with_capacity(count: usize) -> Self {
        Self { nodes: Vec::with_capacity(count).into(), ..Self::default() }
    }

    pub(super) fn into_nodes(self) -> Vec<Node> {
        self.nodes.into_inner()
    }

    pub fn input(&self, shape: Shape) -> Expr<'_> {
        let index = self.inputs.replace(self.inputs.get() + 1);
        self.expr(self.append(Node { op: Op::Input(index), args: SmallVec::new(), shape }))
    }

    pub fn constant(&self, values: Array) -> Expr<'_> {
        match values.shape() {
            Shape::Scalar => values[0].into(),
            shape => self.push(Op::Constant(values), &[], shape),
        }
    }

    pub fn fill<'g>(&'g self, value: impl Into<Expr<'g>>, shape: Shape) -> Expr<'g> {
        let value = value.into();
        if value.shape() == shape { value } else { self.push(Op::Fill, &[value], shape) }
    }

    /// The elements of `parts`, one after another, in the given shape.
    pub fn concat<'g>(&'g self, parts: &[Expr<'g>], shape: Shape) -> Expr<'g> {
        let parts: Vec<Expr> = parts.iter().copied().filter(|x| x.shape().size() > 0).collect();
        match parts[..] {
            [only] if !only.shape().is_scalar() || shape.is_scalar() => only.slice(0, shape),
            _ => self.push(Op::Concat, &parts, shape),
        }
    }

    pub fn vector<'g>(&'g self, parts: &[Expr<'g>]) -> Expr<'g> {
        self.concat(parts, Shape::Vector(parts.iter().map(|part| part.shape().size()).sum()))
    }

    pub fn native<'g>(&'g self, op: Arc<dyn Native>, args: &[Expr<'g>], shape: Shape) -> Expr<'g> {
        self.push(Op::Native(op), args, shape)
    }

    /// The result of `op`. The caller has checked that the shapes fit.
    pub fn push<'g>(&'g self, op: Op, args: &[Expr<'g>], shape: Shape) -> Expr<'g> {
        let node = Node { op, args: args.iter().map(|arg| arg.reference()).collect(), shape };
        // With no input there is no graph to keep small, only arithmetic to do.
        if self.inputs.get() == 0 && !node.args.is_empty() {
            let result = self.shortcut(&node.op, args, shape);
            return result.or_else(|| self.fold(&node)).unwrap_or(f64::NAN.into());
        }
        if let Some(id) = self.index.borrow().find(&self.nodes.borrow(), &node) {
            return Expr::Node(self, id);
        }
        let is_costly = !shape.is_scalar() || !node.op.is_elementwise();
        if is_costly && let Some(&known) = self.known.borrow().get(&node) {
            return self.expr(known);
        } else if let Some(result) =
            self.shortcut(&node.op, args, shape).or_else(|| self.fold(&node))
        {
            if is_costly {
                self.known.borrow_mut().insert(node, result.reference());
            }
            return result;
        }
        self.index.borrow_mut().insert(&node);
        self.expr(self.append(node))
    }

    fn append(&self, node: Node) -> Ref {
        let mut nodes = self.nodes.borrow_mut();
        nodes.push(node);
        self.index.borrow_mut().grow();
        Ref::Node(nodes.len() - 1)
    }

    /// The value of a node whose arguments are all known.
    fn fold(&self, node: &Node) -> Option<Expr<'_>> {
        if matches!(node.op, Op::Constant(_)) {
            return None;
        }
        let values = {
            let nodes = self.nodes.borrow();
            let known = node.args.iter().map(|arg| match arg {
                Ref::Number(x) => {
                    Some(View { shape: Shape::Scalar, data: std::slice::from_ref(x) })
                }
                Ref::Node(id) => match &nodes[*id].op {
                    Op::Constant(values) => Some(values.view()),
                    _ => None,
                },
            });
            let args: SmallVec<[View; 3]> = known.collect::<Option<_>>()?;
            if node.shape.is_scalar() {
                let mut value = [0.0];
                if node.op.is_elementwise() {
                    value[0] =
                        node.op.apply([0, 1, 2].map(|i| args.get(i).map_or(0.0, |x| x.at(0))));
                } else {
                    node.op.evaluate(Isa::best(), &args, &mut value);
                }
                return Some(value[0].into());
            }
            let mut values = vec![0.0; node.shape.size()];
            node.op.evaluate(Isa::best(), &args, &mut values);
            Array::new(node.shape, values)
        };
        let constant = Node { op: Op::Constant(values), args: SmallVec::new(), shape: node.shape };
        Some(self.expr(self.append(constant)))
    }

    /// Identities that hold for every input, NaN and infinity included, to within rounding.
    fn shortcut<'g>(&'g self, op: &Op, args: &[Expr<'g>], shape: Shape) -> Option<Expr<'g>> {
        use Binary::*;
        let result = match (op, args) {
            (Op::Unary(Unary::Neg), [x]) => x.inside(Unary::Neg)?,
            (Op::Binary(op), &[a, b]) => match (op, a.number(), b.number()) {
                (_, Some(_), Some(_)) => return None,
                (Add | Sub, _, Some(0.0)) | (Mul | ZeroMul | Div | Pow, _, Some(1.0)) => a,
                (Add, Some(0.0), _) | (Mul | ZeroMul | Guard, Some(1.0), _) => b,
                (Mul | ZeroMul, _, Some(-1.0)) => -a,
                (Mul | ZeroMul, Some(-1.0), _) => -b,
                (ZeroMul | And, Some(0.0), _) | (ZeroMul | And, _, Some(0.0)) => 0.0.into(),
                (ZeroMul, Some(x), _) | (ZeroMul, _, Some(x)) if x.is_finite() => a * b,
                (And, Some(1.0), _) | (Or, Some(0.0), _) => b.truth(),
                (And, _, Some(1.0)) | (Or, _, Some(0.0)) => a.truth(),
                // Written out, its logarithms would lose their digits in the tails.
                (Div, Some(1.0), _) => {
                    let (Op::Binary(Add), sides) = b.parts()? else { return None };
                    let one = sides.iter().position(|side| side.number() == Some(1.0))?;
                    (-sides[1 - one].inside(Unary::Exp)?).sigmoid()
                }
                (Mul, ..) if a.reference() == b.reference() => a.square(),
                (Pow, _, Some(2.0)) => a.square(),
                (Pow, _, Some(3.0)) => a.square() * a,
                (Pow, _, Some(4.0)) => a.square().square(),
                (Pow, _, Some(5.0)) => a.square().square() * a,
                (Pow, _, Some(6.0)) => (a.square() * a).square(),
                (Pow, _, Some(0.5)) => a.sqrt(),
                (Pow, _, Some(-1.0)) => 1.0 / a,
                (Pow, _, Some(-2.0)) => (1.0 / a).square(),
                _ => return None,
            },
            (Op::Select, &[mask, a, b]) => match mask.uniform_value()? {
                0.0 => b,
                _ => a,
            },
            (Op::Slice(start), &[source]) => self.part_of(source, *start, shape)?,
            _ => return None,
        };
        Some(self.fill(result, shape))
    }

    /// A slice taken from where its elements were made, so that the array between may vanish.
    fn part_of<'g>(&'g self, source: Expr<'g>, start: usize, shape: Shape) -> Option<Expr<'g>> {
        if source.shape() == shape {
            return Some(source);
        }
        let (origin, offset) = {
            let nodes = self.nodes.borrow();
            let node = &nodes[source.reference().id()?];
            let size = |part: &Ref| part.id().map_or(1, |id| nodes[id].shape.size());
            match &node.op {
                Op::Slice(first) => (node.args[0], first + start),
                Op::Fill if shape.is_scalar() => (node.args[0], 0),
                Op::Concat if shape.is_scalar() && node.args.len() == node.shape.size() => {
                    // No part is empty, so each is one element.
                    (node.args[start], 0)
                }
                Op::Concat => {
                    let mut parts = node.args.iter().scan(0, |end, part| {
                        *end += size(part);
                        Some((*part, *end - size(part), *end))
                    });
                    let (part, first, end) = parts.find(|&(_, _, end)| end > start)?;
                    (start + shape.size() <= end).then_some((part, start - first))?
                }
                _ => return None,
            }
        };
        let origin = self.expr(origin);
        Some(if origin.shape().is_scalar() { origin } else { origin.slice(offset, shape) })
    }

    pub fn expr(&self, reference: Ref) -> Expr<'_> {
        match reference {
            Ref::Number(x) => Expr::Number(x),
            Ref::Node(id) => Expr::Node(self, id),
        }
    }

    /// Reads a node. `read` must not add to the graph.
    pub fn with_node<T>(&self, id: Id, read: impl FnOnce(&Node) -> T) -> T {
        read(&self.nodes.borrow()[id])
    }

    pub fn nodes(&self) -> std::cell::Ref<'_, Vec<Node>> {
        self.nodes.borrow()
    }

    /// The function from all inputs to `outputs`, without the nodes that it does not need.
    pub fn finish(&self, outputs: &[Expr]) -> Function {
        let outputs: Vec<Ref> = outputs.iter().map(|output| output.reference()).collect();
        Function::pruned(self.nodes.borrow().clone(), &outputs)
    }
}
