//! A fused loop: every operation runs on one block of elements before the next block starts, so
//! intermediate values never leave the cache.

use smallvec::SmallVec;

use super::Place;
use crate::graph::Op;
use crate::math::elementwise::Reduction;
use crate::math::simd::{Isa, Lanes};

/// Long enough to hide the dispatch, and short enough that a dozen blocks fit the first cache.
const BLOCK: usize = 256;

/// Aligned, since a wide load that straddles two cache lines costs double.
#[repr(align(64))]
struct Block([f64; BLOCK]);

/// Boxed so that the one being written can be swapped out while the others are read.
pub struct Registers {
    #[allow(clippy::vec_box)]
    blocks: Vec<Box<Block>>,
    spare: Box<Block>,
}

impl Registers {
    pub fn new(count: usize) -> Self {
        let block = || Box::new(Block([0.0; BLOCK]));
        Self { blocks: (0..count).map(|_| block()).collect(), spare: block() }
    }
}

pub enum Operand {
    Scalar(usize),
    Array(Place),
    Register(usize),
}

pub enum Target {
    /// A register, and where in memory the whole array goes if a later step reads it.
    Register(usize, Option<usize>),
    /// The slot of a reduction.
    Total(usize),
}

pub struct Operation {
    pub op: Op,
    pub args: SmallVec<[Operand; 3]>,
    pub target: Target,
}

pub struct Loop {
    pub len: usize,
    pub operations: Vec<Operation>,
}

impl Loop {
    pub fn run(&self, isa: Isa, memory: &mut [f64], registers: &mut Registers) {
        let Registers { blocks, spare } = registers;
        // An empty array still has a sum.
        for start in (0..self.len.max(1)).step_by(BLOCK) {
            let len = BLOCK.min(self.len - start);
            for Operation { op, args, target } in &self.operations {
                let slice = |i: usize| match &args[i] {
                    Operand::Scalar(slot) => &memory[*slot..][..1],
                    Operand::Array(place) => &place.read(memory)[start..start + len],
                    Operand::Register(register) => &blocks[*register].0[..len],
                };
                let lanes = |i: usize| match args[i] {
                    Operand::Scalar(slot) => Lanes::One(memory[slot]),
                    _ => Lanes::Many(slice(i)),
                };
                match *target {
                    Target::Total(slot) => {
                        let (reduction, value) = match *op {
                            Op::Reduce(op) => (op, isa.reduce_block(op, slice(0))),
                            _ => (Reduction::Sum, isa.dot(slice(0), slice(1))),
                        };
                        memory[slot] = if start == 0 {
                            value
                        } else {
                            reduction.step().apply(memory[slot], value)
                        };
                    }
                    Target::Register(register, home) => {
                        let out = &mut spare.0[..len];
                        match *op {
                            Op::Unary(op) => isa.unary(op, slice(0), out),
                            Op::Binary(op) => isa.binary(op, lanes(0), lanes(1), out),
                            Op::Select => isa.select(lanes(0), lanes(1), lanes(2), out),
                            Op::MulAdd => isa.mul_add(lanes(0), lanes(1), lanes(2), out),
                            _ => out.fill(slice(0)[0]),
                        }
                        if let Some(home) = home {
                            memory[home + start..][..len].copy_from_slice(out);
                        }
                        std::mem::swap(&mut blocks[register], spare);
                    }
                }
            }
        }
    }
}
