//! Interval arithmetic: numbers that are known only to lie in a range.

use std::fmt;
use std::ops::{Add, Div, Mul, Sub};

use super::wide::Wide;

#[derive(Clone, Copy)]
pub(super) struct Bracket {
    pub low: Wide,
    pub high: Wide,
}

impl Bracket {
    pub(super) const ZERO: Self = Self { low: Wide::ZERO, high: Wide::ZERO };

    pub(super) fn new(low: impl Into<Wide>, high: impl Into<Wide>) -> Self {
        Self { low: low.into(), high: high.into() }
    }

    pub(super) fn exactly(x: impl Into<Wide>) -> Self {
        let x = x.into();
        Self { low: x, high: x }
    }

    pub(super) fn widened(self, margin: impl Into<Wide>) -> Self {
        let margin = margin.into();
        self + Self { low: -margin, high: margin }
    }

    /// Without its negative part.
    pub(super) fn positive(self) -> Self {
        Self { low: self.low.max(Wide::ZERO), high: self.high.max(Wide::ZERO) }
    }

    pub(super) fn width(self) -> Wide {
        self.high - self.low
    }

    pub(super) fn meets(self, other: Self) -> bool {
        self.low <= other.high && other.low <= self.high
    }

    pub(super) fn power(self, order: usize) -> Self {
        let product = (0..order).fold(Self::exactly(1.0), |product, _| product * self);
        if order.is_multiple_of(2) { product.positive() } else { product }
    }

    pub(super) fn sqrt(self) -> Self {
        let Self { low, high } = self.positive();
        Self { low: low.sqrt(), high: high.sqrt() }
    }

    pub(super) fn to_f64(self) -> [f64; 2] {
        [self.low.to_f64(), self.high.to_f64()]
    }
}

impl Add for Bracket {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        // Opposite infinities give NaN, which `max` and `min` pass over.
        let (low, high) = (self.low + other.low, self.high + other.high);
        Self { low: (-Wide::INFINITY).max(low), high: Wide::INFINITY.min(high) }
    }
}

impl Sub for Bracket {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + Self { low: -other.high, high: -other.low }
    }
}

impl Mul for Bracket {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        let [a, b, c, d] = [
            self.low * other.low,
            self.low * other.high,
            self.high * other.low,
            self.high * other.high,
        ];
        Self { low: a.min(b).min(c).min(d), high: a.max(b).max(c).max(d) }
    }
}

impl Mul<f64> for Bracket {
    type Output = Self;

    fn mul(self, factor: f64) -> Self {
        self * Self::exactly(factor)
    }
}

impl Div for Bracket {
    type Output = Self;

    /// A divisor that may be 0 leaves the quotient unbounded.
    fn div(self, other: Self) -> Self {
        if other.meets(Self::ZERO) {
            return Self::ZERO.widened(Wide::INFINITY);
        }
        let one = Wide::from(1.0);
        self * Self { low: one / other.high, high: one / other.low }
    }
}

/// The middle, if the range is narrow.
impl fmt::Display for Bracket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.width() <= self.low.abs().min(self.high.abs()) * 1e-5 {
            _ if self.low == self.high => self.low.fmt(f),
            true => ((self.low + self.high) * 0.5).fmt(f),
            false => write!(f, "between {} and {}", self.low, self.high),
        }
    }
}

/// The probabilities of `X <= x` and of `X > x`, at one point.
#[derive(Clone, Copy)]
pub(super) struct Tails {
    pub lower: Bracket,
    pub upper: Bracket,
}

impl Tails {
    pub(super) fn side(self, is_upper: bool) -> Bracket {
        if is_upper { self.upper } else { self.lower }
    }

    pub(super) fn upper_is_smaller(self) -> bool {
        self.upper.high < self.lower.high
    }

    /// The probability from this point to a later one, from the tails that lose fewer digits.
    pub(super) fn until(self, later: Self) -> Bracket {
        match later.lower.high <= self.upper.high {
            true => (later.lower - self.lower).positive(),
            false => (self.upper - later.upper).positive(),
        }
    }
}
