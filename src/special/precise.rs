//! Numbers that an f64 would round away: those beyond its range, and those close beside another.

use std::ops::Neg;

use super::logs::of::{ln_1m_exp, ln_add_exp};
use crate::simd::Fma;
use crate::simd::scalar::{exp, exp_m1, ln, ln_1p};

/// A number whose sign and logarithm survive where it underflows or overflows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Wide {
    pub value: f64,
    /// The log of its size. It is read only where `value` is not a normal float.
    log: f64,
}

impl Wide {
    pub(crate) const ZERO: Self = Self { value: 0.0, log: f64::NEG_INFINITY };
    pub(crate) const ONE: Self = Self { value: 1.0, log: 0.0 };
    pub(crate) const NAN: Self = Self { value: f64::NAN, log: f64::NAN };

    pub(crate) fn of(value: f64) -> Self {
        match value {
            0.0 => Self::ZERO,
            _ => Self { value, log: if value.is_normal() { 0.0 } else { ln(value.abs()) } },
        }
    }

    pub(crate) fn from_log(sign: f64, log: f64) -> Self {
        Self { value: exp(log).copysign(sign), log }
    }

    /// `value` where that is a normal float, and otherwise the number of its sign with this log.
    pub(crate) fn or_log(value: f64, log: impl FnOnce() -> f64) -> Self {
        if value.is_normal() { Self::of(value) } else { Self::from_log(value, log()) }
    }

    /// A number of this sign that is nearer to 0 than any other.
    pub(crate) fn infinitesimal(sign: f64) -> Self {
        Self { value: 0f64.copysign(sign), log: f64::MIN }
    }

    /// The log of its size.
    pub(crate) fn ln(self) -> f64 {
        if self.value.is_normal() { ln(self.value.abs()) } else { self.log }
    }

    /// 1, -1, or for zero and NaN, 0.
    pub(crate) fn sign(self) -> f64 {
        if self.is_zero() || self.value.is_nan() { 0.0 } else { 1f64.copysign(self.value) }
    }

    pub(crate) fn is_zero(self) -> bool {
        self.value == 0.0 && self.log == f64::NEG_INFINITY
    }

    /// Whether it is finite and not 0, but has underflowed or overflowed.
    pub(crate) fn is_out_of_range(self) -> bool {
        !self.value.is_normal() && self.log.is_finite()
    }

    pub(crate) fn abs(self) -> Self {
        Self { value: self.value.abs(), ..self }
    }

    /// Of a number that is not negative.
    pub(crate) fn sqrt(self) -> Self {
        if self.value.is_normal() {
            Self::of(self.value.sqrt())
        } else {
            Self::from_log(1.0, 0.5 * self.log)
        }
    }

    /// A function of a small number that is the identity to first order.
    fn through(self, whole: fn(f64) -> f64) -> Self {
        if self.value.is_normal() { Self::of(whole(self.value)) } else { self }
    }

    pub(crate) fn times(self, other: Self) -> Self {
        match self.value * other.value {
            _ if self.is_zero() || other.is_zero() => Self::ZERO,
            product if [product, self.value, other.value].map(f64::is_normal) == [true; 3] => {
                Self::of(product)
            }
            _ => Self::from_log(self.sign() * other.sign(), self.ln() + other.ln()),
        }
    }

    pub(crate) fn divided_by(self, other: Self) -> Self {
        match self.value / other.value {
            ratio if [ratio, self.value, other.value].map(f64::is_normal) == [true; 3] => {
                Self::of(ratio)
            }
            _ => Self::from_log(self.sign() * other.sign(), self.ln() - other.ln()),
        }
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        let sum = self.value + other.value;
        if self.is_zero() || other.is_zero() {
            return if self.is_zero() { other } else { self };
        } else if sum.is_normal() || sum.is_finite() && self.value.is_normal() {
            return Self::of(sum);
        }
        let (a, b) = (self.ln(), other.ln());
        let sign = if a > b { self.value } else { other.value };
        match self.sign() * other.sign() {
            0.0 => Self::NAN,
            1.0 => Self::from_log(sign, ln_add_exp(a, b)),
            _ => Self::from_log(sign, a.max(b) + ln_1m_exp(-(a - b).abs())),
        }
    }
}

impl Neg for Wide {
    type Output = Self;

    fn neg(self) -> Self {
        Self { value: -self.value, ..self }
    }
}

/// The rounded sum, and what the rounding took from it (Knuth).
pub(crate) fn two_sum(a: f64, b: f64) -> (f64, f64) {
    let sum = a + b;
    let from_b = sum - a;
    (sum, if sum.is_finite() { (a - (sum - from_b)) + (b - from_b) } else { 0.0 })
}

/// A step from `x` as a share of it, if that is small.
fn relative(x: f64, step: Wide) -> Option<Wide> {
    let share = if step.is_zero() { step } else { step.divided_by(Wide::of(x)) };
    (x.is_normal() && share.value.abs() < 0.5).then_some(share)
}

/// The unrounded sum `anchor + shift + offset`.
///
/// The first two make its *origin*: a point such as an end of a support, or a median. The offset from
/// there keeps its digits however small it is. The origins of a narrow distribution share one anchor, so
/// that the rounding of the anchor's image under a transform moves them all alike.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Precise {
    pub anchor: f64,
    pub shift: f64,
    pub offset: Wide,
}

impl Precise {
    pub(crate) const NAN: Self = Self { anchor: f64::NAN, shift: 0.0, offset: Wide::ZERO };

    /// A float itself. Only such a point can have a mass.
    pub(crate) const fn exact(x: f64) -> Self {
        Self::beside(x, Wide::ZERO)
    }

    pub(crate) const fn beside(anchor: f64, offset: Wide) -> Self {
        Self { anchor, shift: 0.0, offset }
    }

    /// A draw from a density, which meets a point mass only by rounding.
    pub(crate) fn drawn(x: f64) -> Self {
        Self::beside(0.0, if x == 0.0 { Wide::infinitesimal(x) } else { Wide::of(x) })
    }

    pub(crate) fn is_exact(self) -> bool {
        self.offset.is_zero()
    }

    pub(crate) fn with_offset(self, offset: Wide) -> Self {
        Self { offset, ..self }
    }

    pub(crate) fn origin(self) -> f64 {
        self.anchor + self.shift
    }

    /// The nearest f64.
    pub(crate) fn value(self) -> f64 {
        let (origin, lost) = two_sum(self.anchor, self.shift);
        origin + (lost + self.offset.value)
    }

    /// What [`value`](Self::value) leaves out.
    pub(crate) fn rest(self) -> f64 {
        let (origin, lost) = two_sum(self.anchor, self.shift);
        (origin - self.value()) + self.offset.value + lost
    }

    /// Origins that differ by no more than the rounding of a shift count as the same.
    pub(crate) fn minus(self, other: Self) -> Wide {
        let offsets = self.offset.plus(-other.offset);
        let anchors = if self.anchor == other.anchor { 0.0 } else { self.anchor - other.anchor };
        let origins = anchors + (self.shift - other.shift);
        if origins.abs() <= 4.0 * f64::EPSILON * self.shift.abs().max(other.shift.abs()) {
            offsets
        } else if origins.is_finite() {
            Wide::of(origins).plus(offsets)
        } else {
            Wide::of(self.origin()).plus(Wide::of(-other.origin())).plus(offsets)
        }
    }

    pub(crate) fn gap_from(self, x: f64) -> Wide {
        self.minus(Self::exact(x))
    }

    pub(crate) fn shifted(self, by: f64) -> Self {
        match two_sum(self.anchor, by) {
            (anchor, _) if anchor.is_infinite() && self.anchor.is_finite() => {
                Self::beside(by, self.gap_from(0.0))
            }
            (anchor, lost) => Self { anchor, shift: self.shift + lost, ..self },
        }
    }

    /// Times `factor`, or divided by it.
    pub(crate) fn scaled(self, factor: f64, divide: bool) -> Self {
        let wide = |x: Wide| {
            if divide { x.divided_by(Wide::of(factor)) } else { x.times(Wide::of(factor)) }
        };
        let (anchor, shift) = (wide(Wide::of(self.anchor)), wide(Wide::of(self.shift)));
        if anchor.is_out_of_range() || shift.is_out_of_range() {
            return Self::beside(0.0, wide(self.gap_from(0.0)));
        }
        let lost = match divide {
            _ if !anchor.value.is_finite() => 0.0,
            true => (-anchor.value).fma(factor, self.anchor) / factor,
            false => self.anchor.fma(factor, -anchor.value),
        };
        Self { anchor: anchor.value, shift: shift.value + lost, offset: wide(self.offset) }
    }

    /// The image under a smooth function.
    ///
    /// `at` gives that of a float, as a sum of two. `rise` gives the change over a step from a float, if the
    /// step is short. `far` gives the image of a point that is beyond such a step from its origin.
    fn through(
        self,
        at: fn(f64) -> (f64, f64),
        rise: fn(f64, Wide) -> Option<Wide>,
        far: fn(Self) -> Wide,
    ) -> Self {
        let (origin, lost) = two_sum(self.anchor, self.shift);
        let from = |anchor: f64, shift: f64| {
            let ((image, lost), rise) = (at(anchor), rise(anchor, Wide::of(shift))?);
            let is_in_range = image.is_normal() || image == 0.0 && anchor == 1.0;
            is_in_range.then_some((image, lost + rise.value))
        };
        match (
            from(self.anchor, self.shift).or_else(|| from(origin, lost)),
            rise(origin, self.offset),
        ) {
            (Some((anchor, shift)), Some(offset)) => Self { anchor, shift, offset },
            _ => match far(self) {
                image if self.is_exact() && !image.is_out_of_range() => Self::exact(image.value),
                image if image.is_zero() => Self::drawn(image.value),
                image => Self::beside(0.0, image),
            },
        }
    }

    pub(crate) fn exp(self) -> Self {
        self.through(
            |x| if x.abs() < 0.5 { two_sum(1.0, exp_m1(x)) } else { (exp(x), 0.0) },
            |x, step| {
                (step.value.abs() < 0.5).then(|| Wide::from_log(1.0, x).times(step.through(exp_m1)))
            },
            |x| match x.value() {
                f64::NEG_INFINITY if x.offset.is_out_of_range() => Wide::infinitesimal(1.0),
                value @ -700.0..700.0 => Wide::of(exp(value) * exp(x.rest())),
                value => Wide::from_log(1.0, value),
            },
        )
    }

    pub(crate) fn ln(self) -> Self {
        self.through(
            |x| (ln(x), 0.0),
            |x, step| relative(x, step).map(|share| share.through(ln_1p)),
            |x| match x.gap_from(0.0) {
                x if x.sign() < 0.0 => Wide::NAN,
                x => Wide::of(x.ln()),
            },
        )
    }

    pub(crate) fn recip(self) -> Self {
        self.through(
            |x| (1.0 / x, (-1.0 / x).fma(x, 1.0) / x),
            |x, step| {
                relative(x, step)
                    .map(|share| -share.through(|r| r / (1.0 + r)).divided_by(Wide::of(x)))
            },
            |x| {
                let x = x.gap_from(0.0);
                if x.is_zero() { Wide::of(f64::INFINITY) } else { Wide::ONE.divided_by(x) }
            },
        )
    }

    /// The same point as an origin, unless its offset is out of the range of floats.
    pub(crate) fn as_origin(self) -> Option<Self> {
        let (origin, lost) = two_sum(self.anchor, self.shift);
        let shift = lost + self.offset.value;
        match self.offset {
            offset if offset.is_zero() => Some(self),
            offset if offset.is_out_of_range() => None,
            _ if shift.abs() < 0.25 * origin.abs() => {
                Some(Self { anchor: origin, shift, offset: Wide::ZERO })
            }
            _ => Some(Self::exact(self.value())),
        }
    }
}

impl Neg for Precise {
    type Output = Self;

    fn neg(self) -> Self {
        Self { anchor: -self.anchor, shift: -self.shift, offset: -self.offset }
    }
}
