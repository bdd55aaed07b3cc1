//! A function made ready to run many times: a list of steps over one flat memory.
//!
//! Scalar steps run on a tape or as machine code. Operations on long arrays are fused into loops over
//! cache-sized blocks. Whatever needs a whole array at once goes to the plain evaluator.

mod block;
mod jit;
mod layout;
mod schedule;

use std::sync::Arc;

use smallvec::SmallVec;

use super::{Function, Op};
use crate::math::simd::Isa;
use crate::math::{Array, Shape, View};

/// How a program runs.
#[derive(Clone, Copy, Debug)]
pub struct Backend {
    pub isa: Isa,
    /// Whether scalar code is compiled, which repays itself after some thousand calls.
    pub machine_code: bool,
}

impl Backend {
    /// For a sampler's many calls.
    pub fn fastest() -> Self {
        Self { isa: Isa::best(), machine_code: true }
    }

    /// For a few calls.
    pub fn tape() -> Self {
        Self { isa: Isa::best(), machine_code: false }
    }
}

/// Where an operand is.
#[derive(Clone, Debug)]
enum Place {
    Memory(usize),
    /// Shared between threads, from this position on.
    Constant(Array, usize),
}

impl Place {
    #[inline]
    fn read<'a>(&'a self, memory: &'a [f64]) -> &'a [f64] {
        match self {
            Self::Memory(start) => &memory[*start..],
            Self::Constant(values, start) => &values[*start..],
        }
    }
}

/// One operation on single numbers in memory.
struct Instruction {
    op: Op,
    /// Unused ones repeat the first.
    args: [usize; 3],
    out: usize,
    /// Whether anything outside its step reads the result.
    escapes: bool,
}

enum Step {
    Scalars(Vec<Instruction>, Option<jit::Entry>),
    Loop(block::Loop),
    /// Runs of a concatenation that were not computed in place: from, to and length.
    Copy(Vec<[usize; 3]>),
    /// `out` lies above every argument.
    Whole {
        op: Op,
        args: Vec<(Place, Shape)>,
        out: std::ops::Range<usize>,
    },
}

pub struct Program {
    isa: Isa,
    steps: Vec<Step>,
    /// The memory before the first call: zeros and literals. The inputs come first.
    memory: Vec<f64>,
    inputs: usize,
    output: (Place, usize),
    registers: usize,
    cost: f64,
    /// Owns the memory that the steps' entry points lie in.
    code: Option<jit::Code>,
}

impl Program {
    /// Compiles `function`, whose inputs and outputs are each laid end to end.
    pub fn new(function: &Function, backend: Backend) -> Arc<Self> {
        let graph = super::Graph::default();
        let outputs = function.copy_into(&graph, |_, _, _| None).all(&function.outputs);
        let joined = graph.finish(&[graph.vector(&outputs)]).tuned(backend.isa.has_fma());
        let mut program = layout::lay_out(&joined, backend.isa);
        if backend.machine_code {
            program.code = jit::compile(&mut program.steps);
        }
        Arc::new(program)
    }

    /// Roughly the nanoseconds that a call takes. It does not depend on the machine, so choices
    /// made from it repeat.
    pub fn cost(&self) -> f64 {
        self.cost
    }

    pub fn has_machine_code(&self) -> bool {
        self.code.is_some()
    }

    pub fn evaluator(self: &Arc<Self>) -> Evaluator {
        let registers = block::Registers::new(self.registers);
        Evaluator { program: self.clone(), memory: self.memory.clone(), registers }
    }
}

/// One thread's working memory for a program.
pub struct Evaluator {
    program: Arc<Program>,
    /// Never resized: machine code relies on its length.
    memory: Vec<f64>,
    registers: block::Registers,
}

impl Evaluator {
    /// # Panics
    /// If `input` has the wrong length.
    pub fn call(&mut self, input: &[f64]) -> &[f64] {
        self.input().copy_from_slice(input);
        self.run()
    }

    /// The input of the next [`Self::run`], which keeps its values from one run to the next.
    #[inline]
    pub fn input(&mut self) -> &mut [f64] {
        &mut self.memory[..self.program.inputs]
    }

    pub fn run(&mut self) -> &[f64] {
        let (program, memory) = (&*self.program, &mut self.memory[..]);
        for step in &program.steps {
            match step {
                Step::Scalars(_, Some(entry)) => entry.run(memory),
                Step::Scalars(tape, None) => {
                    for Instruction { op, args, out, .. } in tape {
                        memory[*out] = op.apply(args.map(|arg| memory[arg]));
                    }
                }
                Step::Loop(body) => body.run(program.isa, memory, &mut self.registers),
                Step::Copy(runs) => {
                    for &[from, to, len] in runs {
                        match len {
                            1 => memory[to] = memory[from],
                            _ => memory.copy_within(from..from + len, to),
                        }
                    }
                }
                Step::Whole { op, args, out } => {
                    let (below, above) = memory.split_at_mut(out.start);
                    let args: SmallVec<[View; 4]> = (args.iter())
                        .map(|&(ref place, shape)| View {
                            shape,
                            data: &place.read(below)[..shape.size()],
                        })
                        .collect();
                    op.evaluate(program.isa, &args, &mut above[..out.len()]);
                }
            }
        }
        &program.output.0.read(memory)[..program.output.1]
    }
}
