//! Traced numbers.

use std::fmt;
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::infinite::Infinite;
use super::logic::{Bit, Verdict};
use super::text::{Name, name};
use crate::simd::opaque::Opaque;
use crate::simd::{Mask, Real, Sealed};

/// Every result stays below this size.
const LIMIT: f64 = (1u128 << 126) as f64;
/// A factor or divisor within this size, and its reciprocal, is always safe.
const FACTOR: f64 = (1u64 << 62) as f64;

#[derive(Clone, Copy)]
enum Number {
    Constant(f32),
    Named(Name),
}

/// An f32 of a shader. See [`Real::FAST`] for `FAST`.
#[derive(Clone, Copy)]
pub(crate) struct Traced<const FAST: bool> {
    number: Number,
    doubt: Bit,
    /// Where it is surely the NaN by which a sampler rejects. It is in doubt there too.
    rejected: Bit,
    infinite: Infinite,
    /// On its size, wherever it is not in doubt.
    bound: f64,
    /// Whether it is the result of a rounding, which a compiler might undo.
    is_rounded: bool,
}

impl<const FAST: bool> fmt::Display for Traced<FAST> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.number {
            Number::Constant(value) if value.is_finite() => write!(f, "({value:e}f)"),
            Number::Constant(_) => f.write_str("1f"),
            Number::Named(name) => name.fmt(f),
        }
    }
}

impl<const FAST: bool> From<f64> for Traced<FAST> {
    fn from(value: f64) -> Self {
        let narrow = value as f32;
        Self {
            number: Number::Constant(narrow),
            doubt: Bit::Known(!narrow.is_finite()),
            rejected: Bit::Known(narrow.is_nan()),
            infinite: Infinite::of_constant(narrow),
            bound: if narrow.is_finite() { value.abs() } else { 0.0 },
            is_rounded: false,
        }
    }
}

impl<const FAST: bool> Traced<FAST> {
    /// The number in a `Lane` of the shader.
    pub(crate) fn of_lane(lane: &str, may_be_infinite: bool) -> Self {
        let field = |name| Bit::of(format!("{lane}.{name}"));
        let number = Self::exact(format!("{lane}.value"), field("doubt"), f32::MAX.into());
        match may_be_infinite {
            true => Self {
                infinite: Infinite { above: field("above"), below: field("below") },
                ..number
            },
            false => number,
        }
    }

    pub(super) fn to_lane(self) -> String {
        let Infinite { above, below } = self.infinite;
        format!("Lane({self}, {}, {}, {above}, {below})", self.doubt, self.rejected)
    }

    /// A product or quotient with `other`, where its size `is_infinite`.
    fn signed(self, other: Self, is_infinite: Bit) -> Infinite {
        if is_infinite == Bit::NO {
            return Infinite::NEVER;
        }
        let sure = |verdict: Verdict| verdict.holds & !verdict.doubt;
        let [[up, down], [rises, falls]] =
            [self, other].map(|side| [side.gt(0.0), side.lt(0.0)].map(sure));
        Infinite {
            above: is_infinite & (up & rises | down & falls),
            below: is_infinite & (up & falls | down & rises),
        }
    }

    /// `self a + b`, by this function of the shader.
    fn product_plus(self, function: &str, a: Self, b: Self) -> Self {
        if let Some(product) = self.fold(a, f32::mul) {
            return product + b;
        }
        let ((x, y), z) = (self.factors(a), b.within(LIMIT / 2.0));
        let (doubt, bound) = (x.doubt | y.doubt | z.doubt, x.bound * y.bound + z.bound);
        let product = self.signed(a, self.infinite.either() | a.infinite.either());
        let infinite = Infinite::sum([(product, x.doubt | y.doubt), (b.infinite, b.doubt)]);
        Self { infinite, ..Self::rounded(format!("{function}({x}, {y}, {z})"), doubt, bound) }
    }

    fn exact(expression: String, doubt: Bit, bound: f64) -> Self {
        let number = Number::Named(name(expression));
        Self {
            number,
            doubt,
            rejected: Bit::NO,
            infinite: Infinite::NEVER,
            bound,
            is_rounded: false,
        }
    }

    fn rounded(expression: String, doubt: Bit, bound: f64) -> Self {
        Self { is_rounded: true, ..Self::exact(expression, doubt, bound) }
    }

    fn constant(self) -> Option<f32> {
        if let Number::Constant(value) = self.number { Some(value) } else { None }
    }

    /// Constants are folded here: one that overflows in a shader fails its compilation.
    fn fold(self, other: Self, operation: fn(f32, f32) -> f32) -> Option<Self> {
        Some(f64::from(operation(self.constant()?, other.constant()?)).into())
    }

    fn unary(self, function: &str, operation: fn(f32) -> f32, bound: f64) -> Self {
        match self.constant() {
            Some(value) => f64::from(operation(value)).into(),
            None => Self::exact(format!("{function}({self})"), self.doubt, bound),
        }
    }

    /// In doubt where its size is `beyond` a limit. Bits are compared, which is defined for any.
    fn doubted(self, beyond: char, limit: f64) -> Self {
        let limit = limit as f32;
        let is_beyond = match self.constant() {
            Some(value) => {
                Bit::Known(if beyond == '>' { value.abs() > limit } else { value.abs() < limit })
            }
            None => Bit::of(format!("size_bits({self}) {beyond} {}u", limit.to_bits())),
        };
        Self { doubt: self.doubt | is_beyond, ..self }
    }

    fn within(self, limit: f64) -> Self {
        if self.bound <= limit { self } else { Self { bound: limit, ..self.doubted('>', limit) } }
    }

    /// Two factors whose product is at most half the limit.
    fn factors(self, other: Self) -> (Self, Self) {
        let room = |other: Self| (LIMIT / 2.0 / other.bound).max(FACTOR);
        let first = self.within(room(other));
        (first, other.within(room(first)))
    }

    /// As a term of a sum. Compensated sums need each rounding to be made as written.
    fn term(self) -> Self {
        let term = self.within(LIMIT / 2.0);
        if self.is_rounded {
            Self::exact(format!("settled({term})"), term.doubt, term.bound)
        } else {
            term
        }
    }

    fn compare(self, operator: &str, other: Self, operation: fn(&f32, &f32) -> bool) -> Verdict {
        let is_extreme = |side: Self| side.constant().is_some_and(|value| !value.is_finite());
        let doubt = |side: Self| if is_extreme(side) { Bit::NO } else { side.doubt };
        // Any finite number stands for the other side of a comparison with infinity or NaN.
        let is_known = is_extreme(self)
            || is_extreme(other)
            || self.constant().and(other.constant()).is_some();
        let holds = match is_known {
            true => Bit::Known(operation(
                &self.constant().unwrap_or(0.0),
                &other.constant().unwrap_or(0.0),
            )),
            false => Bit::of(format!("{self} {operator} {other}")),
        };
        let finite = Verdict { holds, doubt: doubt(self) | doubt(other) };
        if [self, other].iter().any(|side| side.constant().is_some_and(f32::is_nan)) {
            return finite;
        }
        let sides = [self, other].map(|side| (side.infinite, side.doubt));
        Infinite::compare(sides, operation, finite)
    }
}

impl<const FAST: bool> Neg for Traced<FAST> {
    type Output = Self;

    fn neg(self) -> Self {
        Self {
            is_rounded: self.is_rounded,
            infinite: -self.infinite,
            ..self.unary("-", f32::neg, self.bound)
        }
    }
}

impl<const FAST: bool> Add for Traced<FAST> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        self.fold(other, f32::add).unwrap_or_else(|| {
            let (a, b) = (self.term(), other.term());
            let sum = Self::rounded(format!("{a} + {b}"), a.doubt | b.doubt, a.bound + b.bound);
            Self {
                infinite: Infinite::sum([self, other].map(|term| (term.infinite, term.doubt))),
                ..sum
            }
        })
    }
}

impl<const FAST: bool> Sub for Traced<FAST> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl<const FAST: bool> Mul for Traced<FAST> {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        self.fold(other, f32::mul).unwrap_or_else(|| {
            let (a, b) = self.factors(other);
            let product = Self::rounded(format!("{a} * {b}"), a.doubt | b.doubt, a.bound * b.bound);
            Self {
                infinite: self.signed(other, self.infinite.either() | other.infinite.either()),
                ..product
            }
        })
    }
}

impl<const FAST: bool> Div for Traced<FAST> {
    type Output = Self;

    fn div(self, other: Self) -> Self {
        self.fold(other, f32::div).unwrap_or_else(|| {
            let least =
                other.constant().map_or(0.0, |value| f64::from(value.abs())).max(1.0 / FACTOR);
            let (a, b) = (self.within(LIMIT * least), other.within(LIMIT).doubted('<', least));
            let quotient = Self::rounded(format!("{a} / {b}"), a.doubt | b.doubt, a.bound / least);
            let infinite = self.signed(other, self.infinite.either() & !other.doubt);
            let vanishes = Verdict { holds: other.infinite.either() & !self.doubt, doubt: Bit::NO };
            vanishes.pick(0.0, Self { infinite, ..quotient })
        })
    }
}

macro_rules! with_constants {
    ($($trait:ident $method:ident),*) => {$(
        impl<const FAST: bool> $trait<f64> for Traced<FAST> {
            type Output = Self;
            fn $method(self, other: f64) -> Self { self.$method(Self::from(other)) }
        }
    )*};
}

with_constants!(Add add, Sub sub, Mul mul, Div div);

impl<const FAST: bool> Mask<Traced<FAST>> for Verdict {
    fn pick(self, yes: impl Into<Traced<FAST>>, no: impl Into<Traced<FAST>>) -> Traced<FAST> {
        let (Self { holds, doubt }, yes, no) = (self, yes.into(), no.into());
        let chosen = match holds {
            Bit::Known(true) => yes,
            Bit::Known(false) => no,
            _ if no.doubt == Bit::YES => yes,
            _ if yes.doubt == Bit::YES => no,
            _ => Traced::exact(
                format!("select({no}, {yes}, {holds})"),
                Bit::NO,
                yes.bound.max(no.bound),
            ),
        };
        let doubted = doubt | holds.pick(yes.doubt, no.doubt);
        // A constant that is in doubt only sometimes is not to be folded.
        let number = match chosen.number {
            Number::Constant(_) if doubted != chosen.doubt => {
                Number::Named(name(chosen.to_string()))
            }
            number => number,
        };
        let rejected = !doubt & holds.pick(yes.rejected, no.rejected);
        Traced {
            number,
            doubt: doubted,
            rejected,
            infinite: Infinite::pick(self, yes.infinite, no.infinite),
            is_rounded: yes.is_rounded | no.is_rounded,
            ..chosen
        }
    }
}

impl<const FAST: bool> Sealed for Traced<FAST> {}

impl<const FAST: bool> Real for Traced<FAST> {
    type Mask = Verdict;
    const IS_F32: bool = true;
    const FAST: bool = FAST;

    fn mul_add(self, a: impl Into<Self>, b: impl Into<Self>) -> Self {
        self.product_plus("fused", a.into(), b.into())
    }

    /// Horner's rule keeps its accuracy whether or not its steps are fused.
    fn horner_step(self, x: Self, term: Self) -> Self {
        self.product_plus("fma", x, term)
    }

    fn sqrt(self) -> Self {
        let root = self.unary("root", f32::sqrt, self.bound.sqrt());
        self.lt(0.0).pick(f64::NAN, Self { infinite: self.infinite, ..root })
    }

    fn abs(self) -> Self {
        Self { infinite: self.infinite.abs(), ..self.unary("abs", f32::abs, self.bound) }
    }

    fn floor(self) -> Self {
        Self { infinite: self.infinite, ..self.unary("floor", f32::floor, self.bound.ceil()) }
    }

    fn round(self) -> Self {
        self.unary("round", f32::round_ties_even, self.bound.ceil())
    }

    fn copysign(self, sign: Self) -> Self {
        let surely = |holds| Verdict { holds, doubt: Bit::NO };
        let sign =
            surely(sign.infinite.above).pick(1.0, surely(sign.infinite.below).pick(-1.0, sign));
        Self::exact(format!("with_sign({self}, {sign})"), self.doubt | sign.doubt, self.bound)
    }

    fn lt(self, other: impl Into<Self>) -> Verdict {
        self.compare("<", other.into(), f32::lt)
    }

    fn le(self, other: impl Into<Self>) -> Verdict {
        self.compare("<=", other.into(), f32::le)
    }

    fn eq(self, other: impl Into<Self>) -> Verdict {
        self.compare("==", other.into(), f32::eq)
    }

    fn decompose(self) -> (Self, Self) {
        let part = |function, bound| Self::exact(format!("{function}({self})"), self.doubt, bound);
        (part("mantissa_of", 1.5), part("exponent_of", 384.0))
    }

    crate::simd::elementary::methods!();

    fn or_opaque<const N: usize>(self, _: [Self; N], _: Opaque<N>) -> Self {
        self
    }

    fn power_of_two(self) -> Self {
        Self::exact(format!("power_of_two({self})"), self.doubt, f32::MAX.into())
    }
}
