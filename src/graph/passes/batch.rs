//! Collects independent exponentials and logarithms of scalar code into one SIMD call.
//!
//! In a recursion, those that feed the steps can all come first and those that only read the steps
//! can all come last, which leaves the loop itself a chain of cheap instructions.

use std::collections::BTreeMap;

use crate::graph::function::{ancestors, copy};
use crate::graph::{Expr, Function, Id, Node, Op, Ref};
use crate::math::elementwise::Unary;
use crate::math::simd::gains_from_batching;

/// Fewer calls than this are cheaper one at a time.
const SMALLEST_BATCH: usize = 8;

fn costly(node: &Node) -> Option<Unary> {
    match node.op {
        Op::Unary(op) if node.shape.is_scalar() && gains_from_batching(op) => Some(op),
        _ => None,
    }
}

pub fn costly_scalars(function: Function) -> Function {
    let nodes = &function.nodes;
    let feeds_costly =
        ancestors(nodes, nodes.iter().filter(|n| costly(n).is_some()).flat_map(Node::sources));
    // No two costly nodes of one level depend on each other.
    let mut levels: Vec<usize> = Vec::with_capacity(nodes.len());
    let mut batches: BTreeMap<(usize, Unary), Vec<Id>> = BTreeMap::new();
    for (id, node) in nodes.iter().enumerate() {
        let mut level = node.sources().map(|source| levels[source]).max().unwrap_or(0);
        if let Some(op) = costly(node) {
            level = if feeds_costly[id] { level + 1 } else { usize::MAX };
            batches.entry((level, op)).or_default().push(id);
        }
        levels.push(level);
    }
    batches.retain(|_, batch| batch.len() >= SMALLEST_BATCH);
    if batches.is_empty() {
        return function;
    }

    Function::built(nodes.len(), |graph| {
        let mut copies: Vec<Option<Expr>> = vec![None; nodes.len()];
        let mut order: Vec<Id> = (0..nodes.len()).collect();
        order.sort_by_key(|&id| levels[id]);
        for id in order {
            let node = &nodes[id];
            if let Some(op) = costly(node)
                && let Some(batch) = batches.remove(&(levels[id], op))
            {
                let args: Vec<Expr> =
                    batch.iter().map(|&id| copied(&copies, nodes[id].args[0])).collect();
                let results = graph.vector(&args).unary(op).elements();
                batch.iter().zip(results).for_each(|(&id, result)| copies[id] = Some(result));
            } else if copies[id].is_none() {
                let args: Vec<Expr> = node.args.iter().map(|&arg| copied(&copies, arg)).collect();
                copies[id] = Some(copy(graph, node, &args));
            }
        }
        function.outputs.iter().map(|&output| copied(&copies, output)).collect()
    })
}

fn copied<'g>(copies: &[Option<Expr<'g>>], reference: Ref) -> Expr<'g> {
    match reference {
        Ref::Number(x) => x.into(),
        Ref::Node(id) => copies[id].expect("arguments are at no higher a level"),
    }
}
