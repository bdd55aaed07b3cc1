//! A finished graph: immutable, shareable between threads, and the unit that passes rewrite.

use super::node::{Id, Node, Op, Ref};
use super::{Expr, Graph};
use crate::math::{Array, Shape};

#[derive(Clone, Debug)]
pub struct Function {
    pub nodes: Vec<Node>,
    pub outputs: Vec<Ref>,
}

impl Function {
    /// The function whose inputs and outputs `build` makes. It has about `size` nodes.
    pub fn built(size: usize, build: impl for<'g> FnOnce(&'g Graph) -> Vec<Expr<'g>>) -> Self {
        let graph = Graph::with_capacity(size + size / 4);
        let outputs = Vec::from_iter(build(&graph).into_iter().map(Expr::reference));
        Self::pruned(graph.into_nodes(), &outputs)
    }

    /// Keeps the inputs and whatever `outputs` depend on.
    pub(super) fn pruned(mut nodes: Vec<Node>, outputs: &[Ref]) -> Self {
        let needed = ancestors(&nodes, outputs.iter().filter_map(|output| output.id()));
        let (mut moved, mut count) = (Vec::with_capacity(nodes.len()), 0);
        let follow = |arg: Ref, moved: &[Id]| arg.id().map_or(arg, |id| Ref::Node(moved[id]));
        nodes.retain_mut(|node| {
            let is_kept = needed[moved.len()] || matches!(node.op, Op::Input(_));
            node.args.iter_mut().for_each(|arg| *arg = follow(*arg, &moved));
            moved.push(count);
            count += usize::from(is_kept);
            is_kept
        });
        Self { nodes, outputs: outputs.iter().map(|&output| follow(output, &moved)).collect() }
    }

    pub fn inputs(&self) -> impl Iterator<Item = Shape> + '_ {
        self.nodes.iter().filter(|node| matches!(node.op, Op::Input(_))).map(|node| node.shape)
    }

    pub fn shape(&self, reference: Ref) -> Shape {
        reference.id().map_or(Shape::Scalar, |id| self.nodes[id].shape)
    }

    /// How many times each node is used, outputs included.
    pub fn uses(&self) -> Vec<usize> {
        let mut uses = vec![0; self.nodes.len()];
        let outputs = self.outputs.iter().filter_map(|output| output.id());
        self.nodes.iter().flat_map(Node::sources).chain(outputs).for_each(|id| uses[id] += 1);
        uses
    }

    /// Copies the nodes into `graph`. `rule` may replace a node, given its copied arguments.
    pub fn copy_into<'g>(
        &self,
        graph: &'g Graph,
        mut rule: impl FnMut(Id, &Node, &[Expr<'g>]) -> Option<Expr<'g>>,
    ) -> Copied<'g> {
        let mut copied = Copied(Vec::with_capacity(self.nodes.len()));
        let mut args = Vec::new();
        for (id, node) in self.nodes.iter().enumerate() {
            args.clear();
            args.extend(node.args.iter().map(|&arg| copied.get(arg)));
            let result = rule(id, node, &args).unwrap_or_else(|| copy(graph, node, &args));
            copied.0.push(graph.fill(result, node.shape));
        }
        copied
    }

    /// The same function with some nodes replaced.
    pub fn rewritten(
        &self,
        mut rule: impl for<'g> FnMut(&'g Graph, Id, &Node, &[Expr<'g>]) -> Option<Expr<'g>>,
    ) -> Self {
        Self::built(self.nodes.len(), |graph| {
            self.copy_into(graph, |id, node, args| rule(graph, id, node, args)).all(&self.outputs)
        })
    }

    /// The value of every node when the inputs are `inputs`.
    pub fn substitute<'g>(&self, graph: &'g Graph, inputs: &[Expr<'g>]) -> Copied<'g> {
        self.copy_into(graph, |_, node, _| match node.op {
            Op::Input(index) => Some(inputs[index]),
            _ => None,
        })
    }

    /// The plain evaluator: one operation at a time, on whole arrays, with no rewriting.
    pub fn evaluate(&self, inputs: &[Array]) -> Vec<Array> {
        let graph = Graph::default();
        let inputs: Vec<Expr> = inputs.iter().map(|input| graph.constant(input.clone())).collect();
        let outputs = self.substitute(&graph, &inputs).all(&self.outputs);
        let array = |x: &Expr| x.constant().unwrap_or_else(|| Array::filled(x.shape(), x.value()));
        outputs.iter().map(array).collect()
    }
}

pub(super) fn copy<'g>(graph: &'g Graph, node: &Node, args: &[Expr<'g>]) -> Expr<'g> {
    match node.op {
        Op::Input(_) => graph.input(node.shape),
        _ => graph.push(node.op.clone(), args, node.shape),
    }
}

/// What each node of a function became in another graph.
pub struct Copied<'g>(pub Vec<Expr<'g>>);

impl<'g> Copied<'g> {
    pub fn get(&self, reference: Ref) -> Expr<'g> {
        match reference {
            Ref::Number(x) => x.into(),
            Ref::Node(id) => self.0[id],
        }
    }

    pub fn all(&self, references: &[Ref]) -> Vec<Expr<'g>> {
        references.iter().map(|&reference| self.get(reference)).collect()
    }
}

/// Marks `roots` and everything that they depend on.
pub(super) fn ancestors(nodes: &[Node], roots: impl IntoIterator<Item = Id>) -> Vec<bool> {
    let mut marked = vec![false; nodes.len()];
    roots.into_iter().for_each(|id| marked[id] = true);
    for id in (0..nodes.len()).rev() {
        if marked[id] {
            nodes[id].sources().for_each(|source| marked[source] = true);
        }
    }
    marked
}
