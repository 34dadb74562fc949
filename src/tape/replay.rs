//! Runs a tape on another kind of number, such as those that write a shader.

use super::steps::{Op, Order, Tape, with_arithmetic};
use crate::simd::{Mask, Real};

impl Tape {
    /// Its output at `place`. What a called function would give is NaN.
    pub(crate) fn replay<R: Real>(&self, inputs: &[R], place: usize) -> R {
        let (unused, needed) = (R::from(f64::NAN), self.needed(&[], &[self.outputs[place]]));
        let (mut numbers, mut masks) =
            (vec![unused; needed.len()], vec![unused.eq(unused); needed.len()]);
        let compare = |order, a: R, b: R| match order {
            Order::Less => a.lt(b),
            Order::AtMost => a.le(b),
            Order::Equal => a.eq(b),
        };
        for (index, step) in self.steps.iter().enumerate().filter(|pair| needed[pair.0]) {
            let at: [usize; 4] = std::array::from_fn(|i| step.args.get(i).copied().unwrap_or(0));
            let (args, [first, second, ..]) =
                (at.map(|arg| numbers[arg]), at.map(|arg| masks[arg]));
            macro_rules! all {
                ($($($op:ident |$($name:ident),+| $formula:expr),+);+) => {
                    match step.op {
                        $($(Op::$op => numbers[index] = { let [$($name,)+ ..] = args; $formula },)+)+
                        Op::Input(input) => numbers[index] = inputs[input],
                        Op::Constant(bits) => numbers[index] = f64::from_bits(bits).into(),
                        Op::Compare(order) => masks[index] = compare(order, args[0], args[1]),
                        Op::And => masks[index] = first & second,
                        Op::Or => masks[index] = first | second,
                        Op::Not => masks[index] = !first,
                        Op::Select => numbers[index] = first.pick(args[1], args[2]),
                        Op::SelectIf(order) => numbers[index] = compare(order, args[0], args[1]).pick(args[2], args[3]),
                        Op::Polynomial(own) => numbers[index] = polynomial(&self.polynomials[own], args[0]),
                        Op::Call(_) => numbers[index] = args[0],
                    }
                };
            }
            with_arithmetic!(all);
        }
        numbers[self.outputs[place]]
    }
}

/// Horner's rule as [`Real::polynomial`] has it.
fn polynomial<R: Real>(coefficients: &[f64], x: R) -> R {
    let chain = |first: usize, step: usize, x: R| {
        let terms = coefficients[first..].iter().step_by(step).rev().map(|&term| R::from(term));
        terms.reduce(|sum, term| sum.mul_add(x, term)).unwrap_or(R::from(0.0))
    };
    if coefficients.len() > 6 {
        chain(1, 2, x * x).mul_add(x, chain(0, 2, x * x))
    } else {
        chain(0, 1, x)
    }
}
