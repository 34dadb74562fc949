//! The steps of a tape, and what each means.

use std::sync::Arc;

use smallvec::SmallVec;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Order {
    Less,
    AtMost,
    Equal,
}

/// An operation. Most are the methods of [`Real`](crate::simd::Real) of the same names.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Op {
    Input(usize),
    /// The bits of an f64, which is rounded where the tape is run.
    Constant(u64),
    Add,
    Sub,
    Mul,
    Div,
    Neg,
    Abs,
    /// `a + |b|`, which is how a sum tracks the size of its terms.
    AddAbs,
    Sqrt,
    Floor,
    Round,
    CopySign,
    MulAdd,
    Min,
    Max,
    Mantissa,
    Exponent,
    PowerOfTwo,
    Ln,
    LnNormal,
    Ln1p,
    Ln1pMinus,
    Exp,
    ExpTimes,
    ExpM1,
    StirlingRemainder,
    UnlessCancelled,
    Compare(Order),
    And,
    Or,
    Not,
    /// Of a mask and two numbers.
    Select,
    /// A comparison of the first two arguments, and a choice between the others.
    SelectIf(Order),
    /// With the coefficients at this index of the tape's list.
    Polynomial(usize),
    /// The first argument unless it is NaN, else the function at this index of the tape's list, of the others.
    Call(usize),
}

/// Hands the operations on numbers to another macro, each with its meaning. Those of the second list depend on
/// whether the tape leaves extreme arguments as NaN.
macro_rules! with_arithmetic {
    ($then:ident) => {
        $then! {
            Add |a, b| a + b,
            Sub |a, b| a - b,
            Mul |a, b| a * b,
            Div |a, b| a / b,
            Neg |a| -a,
            Abs |a| a.abs(),
            AddAbs |a, b| a + b.abs(),
            Sqrt |a| a.sqrt(),
            Floor |a| a.floor(),
            Round |a| a.round(),
            CopySign |a, b| a.copysign(b),
            MulAdd |a, b, c| a.mul_add(b, c),
            Min |a, b| a.min(b),
            Max |a, b| a.max(b),
            Mantissa |a| a.decompose().0,
            Exponent |a| a.decompose().1,
            PowerOfTwo |a| a.power_of_two(),
            LnNormal |a| a.ln_normal(),
            Exp |a| a.exp(),
            ExpM1 |a| a.exp_m1(),
            StirlingRemainder |a| a.stirling_remainder(),
            UnlessCancelled |a, b| a.unless_cancelled(b);
            Ln |a| a.ln(),
            Ln1p |a| a.ln_1p(),
            Ln1pMinus |a| a.ln_1p_minus(),
            ExpTimes |a, b| a.exp_times(b)
        }
    };
}
pub(super) use with_arithmetic;

/// An operation on the results of earlier steps, by their indices.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Step {
    pub op: Op,
    pub args: SmallVec<[usize; 4]>,
}

impl Step {
    pub(super) fn is_void(&self) -> bool {
        matches!(self.op, Op::Constant(bits) if f64::from_bits(bits).is_nan())
    }
}

pub(super) type Function = Arc<dyn Fn(&[f64]) -> f64 + Send + Sync>;

/// A recorded formula. Its first steps are its inputs.
#[derive(Default)]
pub(crate) struct Tape {
    pub(super) steps: Vec<Step>,
    pub(super) inputs: usize,
    pub(super) outputs: Vec<usize>,
    pub(super) polynomials: Vec<Vec<f64>>,
    pub(super) functions: Vec<Function>,
    /// The [`Real::FAST`](crate::simd::Real::FAST) of its recording.
    pub(super) is_fast: bool,
}

impl Tape {
    pub(crate) fn has_outputs(&self) -> bool {
        !self.outputs.is_empty()
    }

    /// Whether it calls a function that only the CPU can run.
    #[cfg(feature = "gpu")]
    pub(crate) fn has_calls(&self) -> bool {
        !self.functions.is_empty()
    }

    /// Whether its first result is NaN whatever the inputs, as that of a formula which a family lacks.
    pub(crate) fn is_void(&self) -> bool {
        self.steps[self.outputs[0]].is_void()
    }

    /// For each step, whether one of `outputs` needs it to be computed, where those of `given` are known.
    pub(super) fn needed(&self, given: &[usize], outputs: &[usize]) -> Vec<bool> {
        let mut needed = vec![false; self.steps.len()];
        outputs.iter().for_each(|&output| needed[output] = true);
        for (index, step) in self.steps.iter().enumerate().rev() {
            needed[index] &= !given.contains(&index);
            if needed[index] {
                step.args.iter().for_each(|&arg| needed[arg] = true);
            }
        }
        needed
    }

    /// The steps that depend only on the inputs whose bits are set in `slow`, and that the other steps read.
    pub(super) fn hoistable(&self, slow: usize) -> Vec<usize> {
        let mut is_slow = Vec::new();
        for step in &self.steps {
            is_slow.push(match step.op {
                Op::Input(input) => slow >> input & 1 == 1,
                _ => step.args.iter().all(|&arg| is_slow[arg]),
            });
        }
        let needed = self.needed(&[], &self.outputs);
        let readers = (0..self.steps.len()).filter(|&index| needed[index] && !is_slow[index]);
        let mut terms = self.outputs.clone();
        readers.for_each(|index| terms.extend(&self.steps[index].args));
        terms.retain(|&index| is_slow[index] && !self.steps[index].args.is_empty());
        terms.sort_unstable();
        terms.dedup();
        terms
    }
}
