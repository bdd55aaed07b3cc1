//! A function made ready to run many times: a list of steps over one flat memory.
//!
//! Scalar steps run on a tape or as machine code. Operations on long arrays are fused into loops over
//! cache-sized blocks, whose cheap parts are machine code too. Whatever needs a whole array at once goes to the plain evaluator.

mod block;
mod jit;
mod layout;
mod schedule;

use std::sync::{Arc, OnceLock};

use smallvec::SmallVec;

use super::{Function, Op, passes};
use crate::math::simd::Isa;
use crate::math::{Array, Shape, View};

/// How a program runs.
#[derive(Clone, Copy, Debug)]
pub struct Backend {
    pub isa: Isa,
    /// Whether to compile, which repays itself after some thousand calls.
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
    Scalars(Vec<Instruction>, Vec<jit::Entry>),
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

/// The form of a function that settles a NaN, compiled when the first one appears.
struct Careful {
    function: Function,
    backend: Backend,
    program: OnceLock<Arc<Program>>,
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
    careful: Option<Careful>,
}

impl Program {
    /// Compiles `function`, whose inputs and outputs are each laid end to end.
    pub fn new(function: &Function, backend: Backend) -> Arc<Self> {
        let function = Function::built(function.nodes.len(), |graph| {
            vec![graph.vector(&function.copy_into(graph, |_, _, _| None).all(&function.outputs))]
        });
        let Some(plain) = backend.machine_code.then(|| passes::plain_products(&function)).flatten()
        else {
            return Arc::new(Self::compile(&function, backend));
        };
        let careful = Some(Careful { function, backend, program: OnceLock::new() });
        Arc::new(Self { careful, ..Self::compile(&plain, backend) })
    }

    fn compile(function: &Function, backend: Backend) -> Self {
        let mut program = layout::lay_out(&function.tuned(backend.isa.has_fma()), backend.isa);
        if backend.machine_code {
            program.code = jit::compile(&mut program);
        }
        program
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
        Evaluator { program: self.clone(), memory: self.memory.clone(), registers, careful: None }
    }
}

/// One thread's working memory for a program.
pub struct Evaluator {
    program: Arc<Program>,
    /// Never resized: machine code relies on its length.
    memory: Vec<f64>,
    registers: block::Registers,
    careful: Option<Box<Evaluator>>,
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
                Step::Scalars(_, entries) if !entries.is_empty() => {
                    entries.iter().for_each(|entry| entry.run(memory))
                }
                Step::Scalars(tape, _) => {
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
        let results = &program.output.0.read(memory)[..program.output.1];
        match &program.careful {
            Some(Careful { function, backend, program: own })
                if results.iter().fold(false, |any, x| any | x.is_nan()) =>
            {
                let compiled =
                    || own.get_or_init(|| Arc::new(Program::compile(function, *backend)));
                let evaluator =
                    self.careful.get_or_insert_with(|| Box::new(compiled().evaluator()));
                evaluator.call(&memory[..program.inputs])
            }
            _ => results,
        }
    }
}
