//! Rewrites that make a function cheaper and change its values by no more than rounding.

mod affine;
mod batch;
mod fuse;
mod share;
mod simplify;
mod unroll;

use super::function::ancestors;
use super::{Function, Op};
use crate::math::elementwise::{Binary, Unary};

impl Function {
    /// The form to differentiate: simplified, with short arrays turned into scalars.
    pub fn simplified(&self) -> Self {
        unroll::short_arrays(&simplify::algebra(self))
    }

    /// The form to run.
    pub(super) fn tuned(&self, has_fma: bool) -> Self {
        fuse::products(&batch::costly_scalars(&share::exponentials(self)), has_fma)
    }
}

/// Marks the nodes that feed a step function, where one rounding error can change the answer.
fn delicate(function: &Function) -> Vec<bool> {
    let steps = function.nodes.iter().enumerate().filter(|(_, node)| match node.op {
        Op::Unary(op) => matches!(op, Unary::Sign | Unary::Floor | Unary::Ceil | Unary::Round),
        Op::Binary(op) => {
            matches!(op, Binary::Less | Binary::LessEqual | Binary::Equal | Binary::Mod)
        }
        _ => false,
    });
    ancestors(&function.nodes, steps.map(|(id, _)| id))
}
