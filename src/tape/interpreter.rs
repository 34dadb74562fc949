//! Runs a program on columns: each step is one vectorised loop.

use super::program::{Instruction, Operand, Program};
use super::steps::{Op, Order, with_arithmetic};
use crate::simd::{BLOCK, Column, Lane, Mask, Native, Real, vectorized};
use crate::tensor::walk::{Few, with_columns};

/// The bytes of a column that a loop takes in one turn: several vectors, whose operations overlap.
const GROUP_BYTES: usize = 128;

/// A column, and a mask for positions in it, which is 0 where its first group stands for all.
type Source<'a, T> = (&'a [T], usize);

#[inline(always)]
pub(super) const fn group<T>() -> usize {
    GROUP_BYTES / size_of::<T>()
}

#[inline(always)]
fn group_at<T>((column, mask): Source<'_, T>, start: usize) -> &[T] {
    &column[start & mask..][..group::<T>()]
}

/// Horner's rule as [`Real::polynomial`] has it, with the loop over lanes inside.
#[inline(always)]
fn polynomial<T: Native>(coefficients: &[T], x: Source<'_, T>, out: &mut [T]) {
    for (out, start) in out.chunks_exact_mut(group::<T>()).zip((0..).step_by(group::<T>())) {
        let x = group_at(x, start);
        let (mut power, step) = ([T::default(); 32], if coefficients.len() > 6 { 2 } else { 1 });
        for j in 0..group::<T>() {
            power[j] = if step == 2 { x[j] * x[j] } else { x[j] };
        }
        for chain in (0..step).rev() {
            let mut term = chain + (coefficients.len() - 1 - chain) / step * step;
            let mut sums = [coefficients[term]; 32];
            while term >= step {
                term -= step;
                for j in 0..group::<T>() {
                    sums[j] = sums[j].fma_at_level(power[j], coefficients[term]);
                }
            }
            for j in 0..group::<T>() {
                out[j] =
                    if chain + 1 < step { out[j].fma_at_level(x[j], sums[j]) } else { sums[j] };
            }
        }
    }
}

impl<T: Native> Program<T> {
    /// A mask is held as 1 or 0.
    #[inline(always)]
    fn step(&self, op: Op, sources: &[Source<'_, T>; 4], out: &mut [T]) {
        macro_rules! each {
            // A function for each loop: in one for all, the compiler loses sight of what `out` may overlap.
            ($fast:literal |$($name:ident),+| $formula:expr) => {
                vectorized(out, #[inline(always)] move |out| {
                    let [$($name,)+ ..] = *sources;
                    let mut start = 0;
                    for out in out.chunks_exact_mut(group::<T>()) {
                        $(let $name = group_at($name, start);)+
                        for j in 0..group::<T>() {
                            $(let $name = Lane::<T, $fast>($name[j]);)+
                            out[j] = $formula.0;
                        }
                        start += group::<T>();
                    }
                })
            };
        }
        macro_rules! all {
            ($($op:ident |$($name:ident),+| $formula:expr),+; $($edged:ident |$($own:ident),+| $function:expr),+) => {
                match op {
                    $(Op::$op => each!(false |$($name),+| $formula),)+
                    $(Op::$edged if self.is_fast => each!(true |$($own),+| $function),
                    Op::$edged => each!(false |$($own),+| $function),)+
                    Op::Compare(Order::Less) => each!(false |a, b| a.lt(b).pick(1.0, 0.0)),
                    Op::Compare(Order::AtMost) => each!(false |a, b| a.le(b).pick(1.0, 0.0)),
                    Op::Compare(Order::Equal) => each!(false |a, b| a.eq(b).pick(1.0, 0.0)),
                    Op::And => each!(false |a, b| a * b),
                    Op::Or => each!(false |a, b| a.max(b)),
                    Op::Not => each!(false |a| -a + 1.0),
                    Op::Select => each!(false |mask, yes, no| mask.gt(0.0).pick(yes, no)),
                    Op::SelectIf(Order::Less) => each!(false |a, b, yes, no| a.lt(b).pick(yes, no)),
                    Op::SelectIf(Order::AtMost) => each!(false |a, b, yes, no| a.le(b).pick(yes, no)),
                    Op::SelectIf(Order::Equal) => each!(false |a, b, yes, no| a.eq(b).pick(yes, no)),
                    Op::Polynomial(index) => vectorized(out, #[inline(always)] |out| polynomial(&self.polynomials[index], sources[0], out)),
                    Op::Input(_) | Op::Constant(_) | Op::Call(_) => unreachable!("not a loop over lanes"),
                }
            };
        }
        with_arithmetic!(all);
    }

    /// Runs all the steps on `len` rows. The inputs are padded to whole groups.
    fn run_steps(&self, inputs: &[Source<'_, T>], len: usize, registers: &mut [Column<T>]) {
        for &Instruction { op, ref args, register } in &self.instructions {
            let (before, rest) = registers.split_at_mut(register);
            let (out, after) = rest.split_at_mut(1);
            let source = |operand: Operand| match operand {
                Operand::Input(input) => inputs[input],
                Operand::Constant(index) => (&self.constants[index].0[..], 0),
                Operand::Register(own) if own < register => (&before[own].0[..], usize::MAX),
                Operand::Register(own) => (&after[own - register - 1].0[..], usize::MAX),
            };
            if let Op::Call(index) = op {
                let sources: Few<_> = args.iter().copied().map(source).collect();
                for (i, out) in out[0].0[..len].iter_mut().enumerate() {
                    let row: Few<_> =
                        sources.iter().map(|(column, mask)| column[i & mask].to_f64()).collect();
                    // A NaN may stand for an integer that f32 cannot hold, and is repaired later.
                    let is_called = row[0].is_nan() && !row[1..].iter().any(|x| x.is_nan());
                    *out = T::from_f64(if is_called {
                        self.functions[index](&row[1..])
                    } else {
                        row[0]
                    });
                }
                continue;
            }
            let mut sources = [(&[][..], 0); 4];
            for (slot, &operand) in sources.iter_mut().zip(args) {
                *slot = source(operand);
            }
            let out = &mut out[0].0[..len.next_multiple_of(group::<T>())];
            self.step(op, &sources, out);
        }
    }

    /// Fills the outputs from as many rows of the inputs, and says whether the first output has a NaN.
    /// `uniform` has the bit of each input that is known to repeat one value. So does an input that is shorter than
    /// the outputs, which must fill a group.
    pub(crate) fn run(&self, inputs: &[&[T]], uniform: u64, outputs: &mut [&mut [T]]) -> bool {
        let whole = outputs[0].len();
        with_columns(inputs.len() + self.registers, |columns| {
            let ((padding, registers), mut has_nan) = (columns.split_at_mut(inputs.len()), false);
            for start in (0..whole).step_by(BLOCK) {
                let len = BLOCK.min(whole - start);
                let mut sources = Few::new();
                for (place, (input, padded)) in inputs.iter().zip(&mut *padding).enumerate() {
                    if input.len() < whole {
                        sources.push((*input, 0));
                        continue;
                    }
                    let own = &input[start..start + len];
                    let mask = if place < 64 && uniform >> place & 1 == 1 { 0 } else { usize::MAX };
                    if len.is_multiple_of(group::<T>()) {
                        sources.push((own, mask));
                    } else {
                        padded.0[..len].copy_from_slice(own);
                        padded.0[len..len.next_multiple_of(group::<T>())].fill(own[0]);
                        sources.push((&padded.0[..], mask));
                    }
                }
                self.run_steps(&sources, len, registers);
                for (place, (&operand, out)) in self.outputs.iter().zip(&mut *outputs).enumerate() {
                    let (out, results) = match operand {
                        Operand::Input(input) if inputs[input].len() >= whole => {
                            (&mut out[start..], &inputs[input][start..])
                        }
                        Operand::Register(register) => {
                            (&mut out[start..], &registers[register].0[..])
                        }
                        Operand::Input(index) | Operand::Constant(index) => {
                            let is_input = operand == Operand::Input(index);
                            let value = if is_input {
                                inputs[index][0]
                            } else {
                                self.constants[index].0[0]
                            };
                            out[start..start + len].fill(value);
                            has_nan |= place == 0 && out[start].is_nan();
                            continue;
                        }
                    };
                    has_nan |= copy(&results[..len], &mut out[..len]) && place == 0;
                }
            }
            has_nan
        })
    }
}

/// Says whether there is a NaN.
fn copy<T: Native>(results: &[T], out: &mut [T]) -> bool {
    crate::simd::map_lanes(
        &[results],
        out,
        #[inline(always)]
        |[x]: [Lane<T>; 1], [], []| x,
    )
}
