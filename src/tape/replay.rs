//! Runs a tape on another kind of number, such as those that write a shader.

use super::steps::{Op, Order, Tape, with_arithmetic};
use crate::simd::{Mask, Real};

impl Tape {
    pub(crate) fn len(&self) -> usize {
        self.steps.len()
    }

    /// Its outputs. What a called function would give is NaN.
    pub(crate) fn replay<R: Real>(&self, inputs: &[R]) -> Vec<R> {
        self.results(inputs, (&[], &[]), &self.outputs)
    }

    /// The results of the `wanted` steps, where those of some steps are given. A mask counts as 0 or 1.
    pub(super) fn results<R: Real>(
        &self,
        inputs: &[R],
        (given, values): (&[usize], &[R]),
        wanted: &[usize],
    ) -> Vec<R> {
        let (unused, needed) = (R::from(f64::NAN), self.needed(given, wanted));
        let (mut numbers, mut masks) =
            (vec![unused; needed.len()], vec![unused.eq(unused); needed.len()]);
        let is_mask = |step: usize| {
            matches!(self.steps[step].op, Op::Compare(_) | Op::And | Op::Or | Op::Not)
        };
        for (&step, &value) in given.iter().zip(values) {
            match is_mask(step) {
                true => masks[step] = value.gt(0.0),
                false => numbers[step] = value,
            }
        }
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
        wanted
            .iter()
            .map(|&step| if is_mask(step) { masks[step].pick(1.0, 0.0) } else { numbers[step] })
            .collect()
    }
}

/// Horner's rule as [`Real::polynomial`] has it.
fn polynomial<R: Real>(coefficients: &[f64], x: R) -> R {
    let chain = |first: usize, step: usize, x: R| {
        let terms = coefficients[first..].iter().step_by(step).rev().map(|&term| R::from(term));
        terms.reduce(|sum, term| sum.horner_step(x, term)).unwrap_or(R::from(0.0))
    };
    if coefficients.len() > 6 {
        chain(1, 2, x * x).horner_step(x, chain(0, 2, x * x))
    } else {
        chain(0, 1, x)
    }
}
