//! Some steps of a tape, with a register for each result.

use smallvec::SmallVec;

use super::steps::{Function, Op, Tape};
use crate::simd::Native;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Operand {
    Input(usize),
    Constant(usize),
    Register(usize),
}

pub(super) struct Instruction {
    pub op: Op,
    pub args: SmallVec<[Operand; 4]>,
    /// It is none of the arguments.
    pub register: usize,
}

/// A constant, repeated for all the lanes that the interpreter takes at a time.
#[repr(align(64))]
pub(super) struct Repeated<T>(pub [T; 32]);

pub(crate) struct Program<T> {
    pub(super) instructions: Vec<Instruction>,
    pub(super) registers: usize,
    pub(super) outputs: Vec<Operand>,
    pub(super) constants: Vec<Repeated<T>>,
    pub(super) polynomials: Vec<Vec<T>>,
    pub(super) functions: Vec<Function>,
    pub(super) is_fast: bool,
}

impl<T: Native> Program<T> {
    /// The whole of a tape.
    pub(crate) fn of(tape: &Tape) -> Self {
        Self::new(tape, &Vec::from_iter(0..tape.inputs), &tape.outputs)
    }

    /// From the results of the steps `inputs` to those of the steps `outputs`.
    pub(super) fn new(tape: &Tape, inputs: &[usize], outputs: &[usize]) -> Self {
        let (needed, count) = (tape.needed(inputs, outputs), tape.steps.len());
        let steps = || tape.steps.iter().enumerate().filter(|pair| needed[pair.0]);
        let (mut places, mut last_reads) = (vec![Operand::Input(0); count], vec![0; count]);
        inputs.iter().enumerate().for_each(|(input, &index)| places[index] = Operand::Input(input));
        steps().for_each(|(index, step)| step.args.iter().for_each(|&arg| last_reads[arg] = index));
        outputs.iter().for_each(|&output| last_reads[output] = count);

        let (mut instructions, mut constants, mut free, mut registers) =
            (Vec::new(), Vec::new(), Vec::new(), 0);
        for (index, step) in steps() {
            if let Op::Constant(bits) = step.op {
                places[index] = Operand::Constant(constants.len());
                constants.push(Repeated([T::from_f64(f64::from_bits(bits)); 32]));
                continue;
            }
            // The register that was freed last is the likeliest to be in the cache.
            let register = free.pop().unwrap_or(registers);
            (registers, places[index]) = (registers.max(register + 1), Operand::Register(register));
            let args = step.args.iter().map(|&arg| places[arg]).collect();
            instructions.push(Instruction { op: step.op, args, register });
            for &arg in step.args.iter().filter(|&&arg| last_reads[arg] == index) {
                if let Operand::Register(dead) = places[arg]
                    && !free.contains(&dead)
                {
                    free.push(dead);
                }
            }
        }
        let rounded =
            |coefficients: &Vec<f64>| coefficients.iter().copied().map(T::from_f64).collect();
        Self {
            instructions,
            registers,
            outputs: outputs.iter().map(|&output| places[output]).collect(),
            constants,
            polynomials: tape.polynomials.iter().map(rounded).collect(),
            functions: tape.functions.clone(),
            is_fast: tape.is_fast,
        }
    }
}
