//! Recording operations on values, and playing a recording back on other values.

use std::cell::RefCell;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use indexmap::IndexMap;

use super::node::{Id, Node, Op, Ref};
use super::{Expr, Function, Graph, Value};
use crate::error::invalid;
use crate::math::Shape;
use crate::{Error, Result};

/// About 2 GB of graph. A loop that records more is better interpreted.
const MOST_NODES: usize = 10_000_000;

/// A shared handle to a graph that is being recorded.
#[derive(Clone, Default)]
pub struct Trace {
    recording: Arc<Mutex<Recording>>,
    /// Zero for a model. The trace of a closure outranks every trace that began before it.
    rank: u64,
}

#[derive(Default)]
struct Recording {
    graph: Graph,
    requirements: Vec<(Id, String)>,
    /// Symbols of enclosing traces, by trace and node, and the inputs that stand for them here.
    captured: RefCell<IndexMap<(usize, Id), (Symbol, Ref)>>,
}

/// A node of a trace.
#[derive(Clone)]
pub struct Symbol {
    pub(super) trace: Trace,
    pub(super) id: Id,
    pub(super) shape: Shape,
}

impl Trace {
    /// A trace that may use the symbols of others. Each becomes one more input when it first
    /// meets a symbol of this one; until then, work on it is recorded where it came from.
    pub(super) fn nested() -> Self {
        static RANKS: AtomicU64 = AtomicU64::new(1);
        Self { rank: RANKS.fetch_add(1, Ordering::Relaxed), ..Self::default() }
    }

    /// All that has been recorded, with no outputs.
    pub(super) fn unfinished(&self) -> Function {
        Function { nodes: self.lock().graph.nodes().clone(), outputs: Vec::new() }
    }

    /// The symbols of other traces that have become inputs, in order.
    pub(super) fn captured(&self) -> Vec<Value> {
        let recording = self.lock();
        recording.captured.borrow().values().map(|(x, _)| Value::Symbol(x.clone())).collect()
    }

    fn lock(&self) -> MutexGuard<'_, Recording> {
        self.recording.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn input(&self, shape: Shape) -> Value {
        lower(Some(self), self.lock().graph.input(shape))
    }

    /// Notes that the calculation is valid only where `condition` holds.
    pub(super) fn require(&self, condition: Id, wording: String) {
        self.lock().requirements.push((condition, wording));
    }

    /// The conditions noted since the last call, each with its wording.
    pub fn take_requirements(&self) -> Vec<(Value, String)> {
        let noted = std::mem::take(&mut self.lock().requirements);
        let symbol = |id| Symbol { trace: self.clone(), id, shape: Shape::Scalar };
        noted.into_iter().map(|(id, wording)| (Value::Symbol(symbol(id)), wording)).collect()
    }

    /// The function from the trace's inputs to `outputs`.
    pub fn finish(&self, outputs: &[&Value]) -> Result<Function> {
        let recording = self.lock();
        let graph = &recording.graph;
        let outputs: Result<Vec<Expr>> =
            outputs.iter().map(|x| lift(Some((self, &recording)), graph, x)).collect();
        Ok(graph.finish(&outputs?))
    }
}

/// Runs `formula` on `args`: at once if they are all known, and otherwise in their trace.
pub(super) fn compute(
    args: &[&Value],
    formula: impl for<'g> FnOnce(&'g Graph, &[Expr<'g>]) -> Vec<Expr<'g>>,
) -> Result<Vec<Value>> {
    let trace = innermost(args.iter().copied());
    let (scratch, recording) = (Graph::default(), trace.map(Trace::lock));
    let graph = recording.as_ref().map_or(&scratch, |recording| &recording.graph);
    if graph.nodes().len() > MOST_NODES {
        return Err(Error::Untraceable(format!("it takes over {MOST_NODES} operations")));
    }
    let open = trace.zip(recording.as_deref());
    let args: Result<Vec<Expr>> = args.iter().map(|arg| lift(open, graph, arg)).collect();
    Ok(formula(graph, &args?).into_iter().map(|result| lower(trace, result)).collect())
}

fn innermost<'v>(values: impl Iterator<Item = &'v Value>) -> Option<&'v Trace> {
    let traces = values.filter_map(|value| match value {
        Value::Elements(_, elements) => {
            elements.iter().filter_map(Value::trace).max_by_key(|x| x.rank)
        }
        value => value.trace(),
    });
    traces.max_by_key(|trace| trace.rank)
}

fn lift<'g>(
    open: Option<(&Trace, &Recording)>,
    graph: &'g Graph,
    value: &Value,
) -> Result<Expr<'g>> {
    Ok(match value {
        Value::Number(x) => Expr::Number(*x),
        Value::Array(values) => graph.constant(values.clone()),
        Value::Symbol(symbol) => match open {
            Some((trace, _)) if Arc::ptr_eq(&trace.recording, &symbol.trace.recording) => {
                Expr::Node(graph, symbol.id)
            }
            Some((trace, recording)) if trace.rank > symbol.trace.rank => {
                let key = (Arc::as_ptr(&symbol.trace.recording).addr(), symbol.id);
                let input = || (symbol.clone(), graph.input(symbol.shape).reference());
                graph.expr(recording.captured.borrow_mut().entry(key).or_insert_with(input).1)
            }
            _ => invalid!("this uses a parameter of another model; join models with `m.include`"),
        },
        Value::Elements(shape, elements) => {
            let parts: Result<Vec<Expr>> = elements.iter().map(|x| lift(open, graph, x)).collect();
            graph.concat(&parts?, *shape)
        }
    })
}

fn lower(trace: Option<&Trace>, result: Expr) -> Value {
    match (result, result.constant(), trace) {
        (_, Some(values), _) => Value::Array(values),
        (Expr::Node(_, id), None, Some(trace)) => {
            Value::Symbol(Symbol { trace: trace.clone(), id, shape: result.shape() })
        }
        _ => Value::Number(result.value()),
    }
}

/// Evaluates a function piece by piece, so that later inputs may depend on earlier outputs.
/// The inputs can be known values or symbols of another trace.
pub struct Replay<'f> {
    function: &'f Function,
    values: Vec<Option<Value>>,
    /// The inputs still to be given, last first.
    waiting: Vec<Id>,
}

impl<'f> Replay<'f> {
    pub fn new(function: &'f Function) -> Self {
        let is_input = |id: &Id| matches!(function.nodes[*id].op, Op::Input(_));
        let waiting = (0..function.nodes.len()).rev().filter(is_input).collect();
        Self { function, values: vec![None; function.nodes.len()], waiting }
    }

    pub fn give_next_input(&mut self, value: Value) {
        if let Some(id) = self.waiting.pop() {
            self.values[id] = Some(value);
        }
    }

    /// Output number `index`, all of whose inputs have been given.
    pub fn output(&mut self, index: usize) -> Result<Value> {
        let output = self.function.outputs[index];
        // In their recorded order, which keeps related operations together.
        let mut missing = Vec::new();
        let mut stack: Vec<Id> = output.id().into_iter().collect();
        while let Some(id) = stack.pop() {
            if self.values[id].is_none() {
                self.values[id] = Some(Value::Number(f64::NAN));
                missing.push(id);
                stack.extend(self.function.nodes[id].sources());
            }
        }
        missing.sort_unstable();
        for id in missing {
            self.values[id] = Some(self.evaluate(&self.function.nodes[id])?);
        }
        Ok(self.get(output))
    }

    fn get(&self, reference: Ref) -> Value {
        match reference {
            Ref::Number(x) => x.into(),
            Ref::Node(id) => self.values[id].clone().unwrap_or(f64::NAN.into()),
        }
    }

    fn evaluate(&self, node: &Node) -> Result<Value> {
        if let Op::Constant(values) = &node.op {
            return Ok(values.clone().into());
        }
        let args: Vec<Value> = node.args.iter().map(|&arg| self.get(arg)).collect();
        let args: Vec<&Value> = args.iter().collect();
        Value::compute(&args, |graph, args| graph.push(node.op.clone(), args, node.shape))
    }
}
