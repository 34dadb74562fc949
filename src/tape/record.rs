//! A [`Real`] that writes its operations to this thread's tape.

use std::cell::RefCell;
use std::collections::HashMap;
use std::marker::PhantomData;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};
use std::sync::Arc;

use super::steps::{Function, Op, Order, Step, Tape};
use crate::simd::opaque::{self, Opaque};
use crate::simd::{Mask, Native, Real, Sealed};

#[derive(Default)]
struct Recording {
    tape: Tape,
    /// The index of each step, so that one which comes again is not repeated.
    indices: HashMap<Step, usize>,
    /// The address of each called function, and the place of its derivative.
    called: Vec<(usize, Option<usize>)>,
}

thread_local! {
    static RECORDING: RefCell<Recording> = RefCell::default();
}

impl Recording {
    /// A step that gives the same bits with less work, given those that its arguments are.
    fn simplified(&mut self, op: Op, args: &[usize]) -> Option<usize> {
        let steps: Vec<Step> = args.iter().map(|&arg| self.tape.steps[arg].clone()).collect();
        let of = |place: usize| (steps[place].op, &steps[place].args[..]);
        let is = |place: usize, value: f64| of(place).0 == Op::Constant(value.to_bits());
        Some(match (op, args) {
            (Op::Abs, _) if matches!(of(0).0, Op::Neg | Op::Abs) => self.push(Op::Abs, of(0).1),
            (Op::Mul | Op::Div, &[a, _]) if is(1, 1.0) => a,
            (Op::Add, &[a, b]) => match (of(0), of(1)) {
                (_, (Op::Neg, &[b])) => self.push(Op::Sub, &[a, b]),
                ((Op::Neg, &[a]), _) => self.push(Op::Sub, &[b, a]),
                (_, (Op::Abs, &[b])) => self.push(Op::AddAbs, &[a, b]),
                ((Op::Abs, &[a]), _) => self.push(Op::AddAbs, &[b, a]),
                _ => return None,
            },
            (Op::Sub, &[a, _]) => match (of(0), of(1)) {
                _ if is(1, 0.0) => a,
                (_, (Op::Neg, &[b])) => self.push(Op::Add, &[a, b]),
                ((Op::Neg, &[a]), (Op::Constant(bits), _)) => {
                    let negated = self.push(Op::Constant(bits ^ 1 << 63), &[]);
                    self.push(Op::Sub, &[negated, a])
                }
                _ => return None,
            },
            (Op::Select, &[_, yes, no]) => match of(0) {
                // Nothing is beyond an infinite end of a support.
                (Op::Compare(Order::Less), &[a, _])
                    if self.tape.steps[a].op == Op::Constant(f64::INFINITY.to_bits()) =>
                {
                    no
                }
                (Op::Compare(order), &[a, b]) => self.push(Op::SelectIf(order), &[a, b, yes, no]),
                (Op::Not, &[mask]) => self.push(Op::Select, &[mask, no, yes]),
                (Op::Or, &[first, second]) => {
                    let otherwise = self.push(Op::Select, &[second, yes, no]);
                    self.push(Op::Select, &[first, yes, otherwise])
                }
                _ => return None,
            },
            _ => return None,
        })
    }

    fn push(&mut self, op: Op, args: &[usize]) -> usize {
        if let Some(simpler) = self.simplified(op, args) {
            return simpler;
        }
        *self.indices.entry(Step { op, args: args.into() }).or_insert_with_key(|step| {
            self.tape.steps.push(step.clone());
            self.tape.steps.len() - 1
        })
    }
}

#[inline(never)]
fn push(op: Op, args: &[usize]) -> usize {
    RECORDING.with_borrow_mut(|recording| recording.push(op, args))
}

#[inline(never)]
fn constant(value: f64) -> usize {
    push(Op::Constant(value.to_bits()), &[])
}

#[inline(never)]
fn polynomial(x: usize, coefficients: &[f64]) -> usize {
    let index = RECORDING.with_borrow_mut(|Recording { tape, .. }| {
        tape.polynomials.iter().position(|known| known == coefficients).unwrap_or_else(|| {
            tape.polynomials.push(coefficients.to_vec());
            tape.polynomials.len() - 1
        })
    });
    push(Op::Polynomial(index), &[x])
}

fn call(key: (usize, Option<usize>), function: Function, args: &[usize]) -> usize {
    let index = RECORDING.with_borrow_mut(|Recording { tape, called, .. }| {
        called.iter().position(|&known| known == key).unwrap_or_else(|| {
            called.push(key);
            tape.functions.push(function);
            called.len() - 1
        })
    });
    push(Op::Call(index), args)
}

#[inline(never)]
fn record_steps(inputs: usize, is_fast: bool, formula: &dyn Fn(&mut Results)) -> Tape {
    // A formula may use a distribution that has yet to record its own.
    let outer = RECORDING.take();
    (0..inputs).for_each(|input| _ = push(Op::Input(input), &[]));
    let mut results = Results(Vec::new());
    formula(&mut results);
    Tape { inputs, outputs: results.0, is_fast, ..RECORDING.replace(outer).tape }
}

/// The steps that give a formula's results.
pub(crate) struct Results(Vec<usize>);

impl Results {
    #[inline(never)]
    pub(crate) fn push<T, const FAST: bool>(&mut self, result: Recorded<T, FAST>) {
        self.0.push(result.0);
    }

    #[inline(never)]
    pub(crate) fn extend<T, const FAST: bool>(&mut self, results: &[Recorded<T, FAST>]) {
        self.0.extend(results.iter().map(|result| result.0));
    }
}

type Formula<'a, R, const N: usize, const M: usize> = &'a dyn Fn([R; N], [R; M], &mut Results);

/// The tape of a formula, whose inputs come in groups of `N` and `M`.
#[inline(never)]
pub(crate) fn record<T: Native, const FAST: bool, const N: usize, const M: usize>(
    formula: Formula<'_, Recorded<T, FAST>, N, M>,
) -> Tape {
    record_steps(N + M, FAST, &|results| formula(Recorded::inputs(0), Recorded::inputs(N), results))
}

/// The result of a step: a number of type `T`, or a mask for such numbers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Recorded<T, const FAST: bool = false>(usize, PhantomData<T>);

impl<T, const FAST: bool> Recorded<T, FAST> {
    #[inline(never)]
    fn inputs<const N: usize>(first: usize) -> [Self; N] {
        std::array::from_fn(|i| Self(first + i, PhantomData))
    }

    /// Whether it is the constant NaN.
    #[inline(never)]
    pub(crate) fn is_void(&self) -> bool {
        RECORDING.with_borrow(|recording| recording.tape.steps[self.0].is_void())
    }

    #[inline(never)]
    fn unary(self, op: Op) -> Self {
        Self(push(op, &[self.0]), PhantomData)
    }

    #[inline(never)]
    fn binary(self, op: Op, other: Self) -> Self {
        Self(push(op, &[self.0, other.0]), PhantomData)
    }

    #[inline(never)]
    fn ternary(self, op: Op, a: Self, b: Self) -> Self {
        Self(push(op, &[self.0, a.0, b.0]), PhantomData)
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident),*; $($unary:ident $apply:ident),*; $($scalar:ident $by:ident),*) => {
        $(impl<T, const FAST: bool> $trait for Recorded<T, FAST> {
            type Output = Self;
            fn $method(self, other: Self) -> Self { self.binary(Op::$op, other) }
        })*
        $(impl<T, const FAST: bool> $unary for Recorded<T, FAST> {
            type Output = Self;
            fn $apply(self) -> Self { self.unary(Op::$unary) }
        })*
        $(impl<T, const FAST: bool> $scalar<f64> for Recorded<T, FAST> {
            type Output = Self;
            fn $by(self, other: f64) -> Self { self.binary(Op::$scalar, other.into()) }
        })*
    };
}

operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, BitAnd bitand And, BitOr bitor Or;
    Neg neg, Not not; Add add, Sub sub, Mul mul, Div div);

impl<T, const FAST: bool> From<f64> for Recorded<T, FAST> {
    fn from(value: f64) -> Self {
        Self(constant(value), PhantomData)
    }
}

impl<T: Native, const FAST: bool> Mask<Self> for Recorded<T, FAST> {
    fn pick(self, yes: impl Into<Self>, no: impl Into<Self>) -> Self {
        self.ternary(Op::Select, yes.into(), no.into())
    }
}

macro_rules! steps {
    ($($unary:ident $op:ident),*; $($binary:ident $of:ident),*; $($loose:ident $pair:expr),*) => {
        $(fn $unary(self) -> Self { self.unary(Op::$op) })*
        $(fn $binary(self, other: Self) -> Self { self.binary(Op::$of, other) })*
        $(fn $loose(self, other: impl Into<Self>) -> Self { self.binary($pair, other.into()) })*
    };
}

impl<T, const FAST: bool> Sealed for Recorded<T, FAST> {}

impl<T: Native, const FAST: bool> Real for Recorded<T, FAST> {
    type Mask = Self;
    const IS_F32: bool = T::IS_F32;
    const FAST: bool = FAST;

    steps!(sqrt Sqrt, abs Abs, floor Floor, round Round, power_of_two PowerOfTwo, ln Ln, ln_normal LnNormal,
        ln_1p Ln1p, ln_1p_minus Ln1pMinus, exp Exp, exp_m1 ExpM1, stirling_remainder StirlingRemainder;
        copysign CopySign, exp_times ExpTimes, unless_cancelled UnlessCancelled;
        min Op::Min, max Op::Max, lt Op::Compare(Order::Less), le Op::Compare(Order::AtMost),
        eq Op::Compare(Order::Equal));

    fn mul_add(self, a: impl Into<Self>, b: impl Into<Self>) -> Self {
        self.ternary(Op::MulAdd, a.into(), b.into())
    }

    fn decompose(self) -> (Self, Self) {
        (self.unary(Op::Mantissa), self.unary(Op::Exponent))
    }

    fn polynomial<const N: usize>(self, coefficients: &[f64; N]) -> Self {
        Self(polynomial(self.0, coefficients), PhantomData)
    }

    crate::simd::elementary::methods!(sin_cos -> (Self, Self), sin_cos_pi -> (Self, Self), atan -> Self, ln_gamma -> Self);

    fn or_opaque<const N: usize>(self, args: [Self; N], function: Opaque<N>) -> Self {
        let key = (function.function as usize, function.derivative);
        let function = Arc::new(move |row: &[f64]| {
            opaque::evaluate(function, std::array::from_fn(|i| row[i]))
        });
        Self(call(key, function, &[&[self.0], &args.map(|arg| arg.0)[..]].concat()), PhantomData)
    }
}
