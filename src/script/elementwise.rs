//! Recognising a closure that is a plain formula, which may be given a whole vector at once.
//!
//! A trace cannot tell: it would not see that the closure prints, counts or draws. So this reads
//! the closure's text, and accepts only `let`, operators and elementwise functions.

use rhai::{ASTNode, Expr, FnCallExpr, FnPtr, ScriptFuncPayload, Stmt};

use super::convert::Call;
use crate::math::elementwise::{Binary, Unary};

pub fn is_formula(function: &FnPtr, call: &Call) -> bool {
    let defined = |name: &str, count| {
        call.rhai.iter_namespaces().find_map(|module| module.get_script_fn(name, count))
    };
    let Some(definition) = defined(function.fn_name(), function.curry().len() + 1) else {
        return false;
    };
    let is_plain = |called: &FnCallExpr| {
        let (name, count) = (called.name.as_str(), called.args.len());
        !called.is_qualified() && is_elementwise(name, count) && defined(name, count).is_none()
    };
    let mut accepts = |path: &[ASTNode]| match path.last() {
        Some(ASTNode::Stmt(Stmt::FnCall(called, _)) | ASTNode::Expr(Expr::FnCall(called, _))) => {
            is_plain(called)
        }
        Some(ASTNode::Stmt(statement)) => {
            matches!(statement, Stmt::Expr(_) | Stmt::Var(..) | Stmt::Block(_))
        }
        Some(ASTNode::Expr(expression)) => {
            matches!(
                expression,
                Expr::FloatConstant(..)
                    | Expr::IntegerConstant(..)
                    | Expr::Variable(..)
                    | Expr::Stmt(_)
            )
        }
        _ => false,
    };
    let ScriptFuncPayload::Statements(body) = &definition.body;
    body.iter().all(|statement| statement.walk(&mut Vec::new(), &mut accepts))
}

fn is_elementwise(name: &str, count: usize) -> bool {
    match (name, count) {
        // On a single number these give an integer, whose arithmetic differs.
        ("floor" | "ceil" | "round", _) => false,
        ("log" | "logit", 1) | ("**" | ">" | ">=", 2) | ("where" | "clamp", 3) => true,
        (_, 1) => Unary::ALL.iter().any(|op| op.name() == name),
        // Between lists, this one compares the whole.
        ("==", 2) => false,
        (_, 2) => Binary::ALL.iter().any(|op| op.name() == name),
        _ => false,
    }
}
