//! Compiles scalar steps to machine code with Cranelift.
#![allow(unsafe_code)]

use std::sync::Mutex;

use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::{self, AbiParam, InstBuilder, MemFlagsData, types};
use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};
use rustc_hash::FxHashMap;

use super::{Instruction, Step};
use crate::graph::Op;
use crate::math::elementwise::{Binary, Unary};

/// Shorter steps run as fast on the tape.
const SHORTEST: usize = 4;
/// More than this takes seconds to compile and overflows the instruction cache anyway.
const MOST_INSTRUCTIONS: usize = 2_000_000;

/// Executable memory, freed on drop. The lock only makes it shareable.
pub struct Code(Mutex<Option<JITModule>>);

impl Drop for Code {
    fn drop(&mut self) {
        if let Some(module) = self.0.get_mut().ok().and_then(Option::take) {
            // SAFETY: every `Entry` is in the steps of the program that is being dropped.
            unsafe { module.free_memory() }
        }
    }
}

pub struct Entry {
    function: unsafe extern "C" fn(*mut f64),
    /// The code touches no slot from this one on.
    slots: usize,
}

impl Entry {
    #[inline]
    pub fn run(&self, memory: &mut [f64]) {
        assert!(self.slots <= memory.len());
        // SAFETY: the code reads and writes only slots below `slots`, and its program keeps it mapped.
        unsafe { (self.function)(memory.as_mut_ptr()) }
    }
}

/// Gives scalar steps their entry points. Where there is no compiler for this processor, or
/// executable memory is forbidden, it gives none and the tape runs.
pub fn compile(steps: &mut [Step]) -> Option<Code> {
    let mut tapes: Vec<_> = (steps.iter_mut())
        .filter_map(|step| match step {
            Step::Scalars(tape, entry) if tape.len() >= SHORTEST => Some((&*tape, entry)),
            _ => None,
        })
        .collect();
    let total: usize = tapes.iter().map(|(tape, _)| tape.len()).sum();
    if total == 0 || total > MOST_INSTRUCTIONS {
        return None;
    }

    let mut flags = settings::builder();
    // The graph is already optimised, and Cranelift's optimiser made this code slower.
    let chosen = [("opt_level", "none"), ("enable_verifier", "false"), ("unwind_info", "false")];
    chosen.iter().try_for_each(|(name, value)| flags.set(name, value)).ok()?;
    let isa = cranelift_native::builder().ok()?.finish(settings::Flags::new(flags)).ok()?;
    let mut module = JITModule::new(JITBuilder::with_isa(isa, default_libcall_names()));
    let pointer = module.target_config().pointer_type();
    let mut context = module.make_context();
    let mut compiled = Vec::new();
    for (tape, _) in &tapes {
        let slots = 1 + tape.iter().flat_map(|i| i.args.into_iter().chain([i.out])).max()?;
        i32::try_from(slots * size_of::<f64>()).ok()?;
        context.func.signature.params.push(AbiParam::new(pointer));
        Emitter::new(&mut context.func, pointer).emit(tape);
        let id = module.declare_anonymous_function(&context.func.signature).ok()?;
        module.define_function(id, &mut context).ok()?;
        module.clear_context(&mut context);
        compiled.push((id, slots));
    }
    module.finalize_definitions().ok()?;
    for ((_, entry), (id, slots)) in tapes.iter_mut().zip(compiled) {
        let address = module.get_finalized_function(id);
        // SAFETY: the function was declared with one pointer argument in the host's convention.
        let function =
            unsafe { std::mem::transmute::<*const u8, unsafe extern "C" fn(*mut f64)>(address) };
        **entry = Some(Entry { function, slots });
    }
    Some(Code(Mutex::new(Some(module))))
}

struct Emitter<'f> {
    at: FuncCursor<'f>,
    pointer: ir::Type,
    memory: ir::Value,
    /// The values computed so far, by slot. A truth value stays an integer until a number is needed.
    values: FxHashMap<usize, ir::Value>,
    /// The signatures of library functions, by their number of arguments.
    signatures: FxHashMap<usize, ir::SigRef>,
}

impl<'f> Emitter<'f> {
    fn new(function: &'f mut ir::Function, pointer: ir::Type) -> Self {
        let block = function.dfg.make_block();
        let memory = function.dfg.append_block_param(block, pointer);
        let mut at = FuncCursor::new(function);
        at.insert_block(block);
        Self { at, pointer, memory, values: FxHashMap::default(), signatures: FxHashMap::default() }
    }

    fn emit(mut self, tape: &[Instruction]) {
        for instruction in tape {
            let value = self.compute(instruction);
            self.values.insert(instruction.out, value);
            if instruction.escapes {
                let value = self.number(instruction.out);
                self.at.ins().store(
                    MemFlagsData::trusted(),
                    value,
                    self.memory,
                    offset(instruction.out),
                );
            }
        }
        self.at.ins().return_(&[]);
    }

    fn is_truth(&self, value: ir::Value) -> bool {
        self.at.func.dfg.value_type(value) != types::F64
    }

    fn number(&mut self, slot: usize) -> ir::Value {
        match self.values.get(&slot).copied() {
            Some(truth) if self.is_truth(truth) => {
                let wide = self.at.ins().uextend(types::I32, truth);
                self.at.ins().fcvt_from_sint(types::F64, wide)
            }
            Some(value) => value,
            // Loaded again at each use, which is cheaper than holding a register.
            None => {
                self.at.ins().load(types::F64, MemFlagsData::trusted(), self.memory, offset(slot))
            }
        }
    }

    fn truth(&mut self, slot: usize) -> ir::Value {
        match self.values.get(&slot).copied() {
            Some(truth) if self.is_truth(truth) => truth,
            _ => {
                let (value, zero) = (self.number(slot), self.at.ins().f64const(0.0));
                self.at.ins().fcmp(FloatCC::NotEqual, value, zero)
            }
        }
    }

    fn call(&mut self, address: usize, args: &[ir::Value]) -> ir::Value {
        let function = &mut *self.at.func;
        let signature = *self.signatures.entry(args.len()).or_insert_with(|| {
            let mut signature = ir::Signature::new(function.signature.call_conv);
            signature.params = vec![AbiParam::new(types::F64); args.len()];
            signature.returns.push(AbiParam::new(types::F64));
            function.import_signature(signature)
        });
        let callee = self.at.ins().iconst(self.pointer, address as i64);
        let call = self.at.ins().call_indirect(signature, callee, args);
        self.at.func.dfg.first_result(call)
    }

    fn compute(&mut self, instruction: &Instruction) -> ir::Value {
        let [a, b, c] = instruction.args;
        match instruction.op {
            Op::Unary(Unary::Not) => {
                let (truth, one) = (self.truth(a), self.at.ins().iconst(types::I8, 1));
                self.at.ins().bxor(truth, one)
            }
            Op::Binary(op @ (Binary::And | Binary::Or)) => {
                let (a, b) = (self.truth(a), self.truth(b));
                if op == Binary::And { self.at.ins().band(a, b) } else { self.at.ins().bor(a, b) }
            }
            Op::Binary(Binary::Guard) => {
                let (holds, value) = (self.truth(a), self.number(b));
                let impossible = self.at.ins().f64const(f64::NEG_INFINITY);
                self.at.ins().select(holds, value, impossible)
            }
            Op::Select => {
                let (mask, yes, no) = (self.truth(a), self.number(b), self.number(c));
                self.at.ins().select(mask, yes, no)
            }
            Op::MulAdd => {
                let (a, b, c) = (self.number(a), self.number(b), self.number(c));
                self.at.ins().fma(a, b, c)
            }
            Op::Unary(op) => {
                let x = self.number(a);
                self.unary(op, x)
            }
            Op::Binary(op) => {
                let (a, b) = (self.number(a), self.number(b));
                self.binary(op, a, b)
            }
            _ => self.number(a),
        }
    }

    fn unary(&mut self, op: Unary, x: ir::Value) -> ir::Value {
        match op {
            Unary::Neg => self.at.ins().fneg(x),
            Unary::Abs => self.at.ins().fabs(x),
            Unary::Square => self.at.ins().fmul(x, x),
            Unary::Sqrt => self.at.ins().sqrt(x),
            Unary::IsFinite => {
                let zero_or_nan = self.at.ins().fsub(x, x);
                self.at.ins().fcmp(FloatCC::Ordered, zero_or_nan, zero_or_nan)
            }
            _ => self.call(op.function() as usize, &[x]),
        }
    }

    fn binary(&mut self, op: Binary, a: ir::Value, b: ir::Value) -> ir::Value {
        match op {
            Binary::Add => self.at.ins().fadd(a, b),
            Binary::Sub => self.at.ins().fsub(a, b),
            Binary::Mul => self.at.ins().fmul(a, b),
            Binary::Div => self.at.ins().fdiv(a, b),
            Binary::Min => self.at.ins().fmin(a, b),
            Binary::Max => self.at.ins().fmax(a, b),
            Binary::Less => self.at.ins().fcmp(FloatCC::LessThan, a, b),
            Binary::LessEqual => self.at.ins().fcmp(FloatCC::LessThanOrEqual, a, b),
            Binary::Equal => self.at.ins().fcmp(FloatCC::Equal, a, b),
            Binary::ZeroMul => {
                let (mut product, zero) = (self.at.ins().fmul(a, b), self.at.ins().f64const(0.0));
                for factor in [a, b] {
                    let vanishes = self.at.ins().fcmp(FloatCC::Equal, factor, zero);
                    product = self.at.ins().select(vanishes, zero, product);
                }
                product
            }
            _ => self.call(op.function() as usize, &[a, b]),
        }
    }
}

fn offset(slot: usize) -> i32 {
    (slot * size_of::<f64>()) as i32
}
