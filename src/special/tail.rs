//! Tail probabilities, held so that all four of cdf, sf and their logs keep their digits.

use std::f64::consts::LN_2;

use super::Chance;
use super::logs::of::times_exp as times_exp_at;
use super::logs::times_exp;
use crate::simd::{Lane, Mask, Number, Real, with_fma};

/// Below this a probability is close to underflow, and is held as its logarithm.
const FAINT: f64 = 1e-290;

/// Whether the sign bit is set, which it can be on 0.
#[inline(always)]
pub(crate) fn is_negative<R: Real>(x: R) -> R::Mask {
    R::from(1.0).copysign(x).lt(0.0)
}

/// The two tails at a point, held as one of them in the form `factor exp(exponent)`, which cannot underflow.
///
/// That one is the smaller, or at least is not near 1, since the other is found as 1 less it.
#[derive(Clone, Copy, Debug)]
pub struct Tail<R = f64> {
    /// Negative for the upper tail.
    pub(crate) factor: R,
    pub(crate) exponent: R,
    /// The other tail, where that is known to the last bit; else NaN.
    pub(crate) rest: R,
}

impl<R: From<f64> + std::ops::Neg<Output = R>> Tail<R> {
    /// From the cdf, which is `factor exp(exponent)`.
    #[inline(always)]
    pub fn lower(factor: impl Into<R>, exponent: impl Into<R>) -> Self {
        Self { factor: factor.into(), exponent: exponent.into(), rest: f64::NAN.into() }
    }

    /// From the sf, which is `factor exp(exponent)`.
    #[inline(always)]
    pub fn upper(factor: impl Into<R>, exponent: impl Into<R>) -> Self {
        Self::lower(factor, exponent).flipped()
    }

    /// For another method to compute.
    #[inline(always)]
    pub fn unknown() -> Self {
        Self::lower(f64::NAN, 0.0)
    }

    /// The same probability on the other side.
    #[inline(always)]
    pub fn flipped(self) -> Self {
        Self { factor: -self.factor, ..self }
    }
}

impl<R: Real> Tail<R> {
    /// The tail of a symmetric distribution that lies beyond `z`.
    #[inline(always)]
    pub(crate) fn beyond(z: R, factor: impl Into<R>, exponent: impl Into<R>) -> Self {
        Self::lower(factor.into().copysign(-z), exponent)
    }

    /// From the cdf `p` and the sf `q`. A log is read only where its number has underflowed.
    #[inline(always)]
    pub(crate) fn of(Chance { p, q, ln_p, ln_q, .. }: Chance<R>) -> Self {
        let (lower, small) = (p.le(q), p.min(q).abs());
        let factor = small.lt(FAINT).pick(1.0, small);
        let exponent = small.lt(FAINT).pick(lower.pick(ln_p, ln_q), 0.0);
        Self { factor: lower.pick(factor, -factor), exponent, rest: lower.pick(q, p) }
    }

    /// From the cumulative hazard, `-ln(sf)`, and its log, which is read only where the hazard has underflowed.
    #[inline(always)]
    pub fn of_hazard(hazard: R, ln_hazard: R) -> Self {
        Self::lower(-(-hazard).exp_m1(), 0.0)
            .unless(hazard.lt(FAINT), Self::lower(1.0, ln_hazard))
            .unless(hazard.gt(LN_2), Self::upper(1.0, -hazard))
    }

    /// From `ln(cdf/sf)`.
    #[inline(always)]
    pub fn of_logit(z: R) -> Self {
        Self::beyond(z, ((-z.abs()).exp() + 1.0).recip(), -z.abs())
    }

    /// `other` where `mask` holds.
    #[inline(always)]
    pub fn unless(self, mask: R::Mask, other: Self) -> Self {
        let (factor, exponent) =
            (mask.pick(other.factor, self.factor), mask.pick(other.exponent, self.exponent));
        Self { factor, exponent, rest: mask.pick(other.rest, self.rest) }
    }

    /// In f32 the rounding of a large exponent takes the tail past its error bound.
    #[inline(always)]
    pub(crate) fn is_accurate(self) -> R::Mask {
        self.exponent.ge(if R::IS_F32 { -12.0 } else { f64::NEG_INFINITY })
    }

    #[inline(always)]
    fn own(self) -> R {
        times_exp(self.factor.abs(), self.exponent)
    }

    /// A count's tail that is, within its own error, a short binary or decimal fraction becomes that
    /// fraction. So an exact tie, such as 1/2 at a median, gives the textbook's quantile.
    #[inline(always)]
    pub(crate) fn settled(self) -> Self {
        let own = self.own();
        let (millionths, [(decimal, is_decimal), (binary, is_binary)]) = short_fractions(own);
        let of_decimal = Self {
            rest: (-millionths + MILLION) / MILLION,
            ..Self::lower(decimal.copysign(self.factor), 0.0)
        };
        self.unless(is_decimal, of_decimal)
            .unless(is_binary, Self::lower(binary.copysign(self.factor), 0.0))
    }

    /// The lower tail, or with a negative `side` the upper.
    #[inline(always)]
    pub(crate) fn plain(self, side: R) -> R {
        let own = self.own();
        is_negative(self.factor * side).pick(self.rest.ge(0.0).pick(self.rest, -own + 1.0), own)
    }

    /// Its logarithm.
    #[inline(always)]
    pub(crate) fn log(self, side: R) -> R {
        let (other, own) = (is_negative(self.factor * side), self.own());
        let rest = -own + 1.0;
        other.pick(rest, self.factor.abs()).ln()
            + other.pick((-rest + 1.0 - own) / rest, self.exponent)
    }
}

impl Tail<Number> {
    #[inline]
    pub(crate) fn values(self) -> Tail {
        Tail { factor: self.factor.0, exponent: self.exponent.0, rest: self.rest.0 }
    }
}

impl Tail {
    pub(crate) fn is_upper(self) -> bool {
        self.factor.is_sign_negative()
    }

    pub(crate) fn is_unknown(self) -> bool {
        self.factor.is_nan() || self.exponent.is_nan()
    }

    /// Runs a formula on lanes for one value.
    #[inline(always)]
    pub(crate) fn scalar(formula: impl FnOnce() -> Tail<Lane<f64>>) -> Self {
        let Tail { factor, exponent, rest } = with_fma(formula);
        Self { factor: factor.0, exponent: exponent.0, rest: rest.0 }
    }

    #[inline(always)]
    fn lanes(self) -> Tail<Lane<f64>> {
        Tail { factor: Lane(self.factor), exponent: Lane(self.exponent), rest: Lane(self.rest) }
    }

    /// See [`Tail::settled`].
    pub(crate) fn with_ties_settled(self) -> Self {
        Self::scalar(
            #[inline(always)]
            || self.lanes().settled(),
        )
    }

    pub(crate) fn flipped_if(self, flip: bool) -> Self {
        if flip { self.flipped() } else { self }
    }

    /// The probability of one side, held as a lower tail.
    pub(crate) fn side(self, upper: bool) -> Self {
        match self.is_upper() == upper {
            true => Self::lower(self.factor.abs(), self.exponent),
            false => Self::lower(self.value(upper), 0.0),
        }
    }

    /// The sum of two probabilities that are held as lower tails.
    pub(crate) fn plus(self, other: Self) -> Self {
        let (low, high) =
            if self.exponent < other.exponent { (self, other) } else { (other, self) };
        match low.exponent - high.exponent {
            _ if high.factor == 0.0 => low,
            gap if gap.is_nan() => high,
            gap => Self::lower(high.factor + times_exp_at(low.factor, gap), high.exponent),
        }
    }

    /// From the probability of either [`side`](Self::side): first the one that is thought the smaller, and
    /// the other only if that is near 1.
    pub(crate) fn smaller(upper: bool, side: &dyn Fn(bool) -> Self) -> Self {
        match side(upper) {
            own if own.value(false) <= 0.8 => own.flipped_if(upper),
            _ => side(!upper).flipped_if(!upper),
        }
    }

    /// The cdf or the sf, with the bits of the vector form.
    pub(crate) fn value(self, upper: bool) -> f64 {
        with_fma(
            #[inline(always)]
            || self.lanes().plain(Lane(if upper { -1.0 } else { 1.0 })).0,
        )
    }

    pub(crate) fn ln(self, upper: bool) -> f64 {
        with_fma(
            #[inline(always)]
            || self.lanes().log(Lane(if upper { -1.0 } else { 1.0 })).0,
        )
    }
}

const MILLION: f64 = 1e6;

/// The nearest number of millionths; and the nearest decimal and binary fraction, each with whether it is
/// within the error of a tail.
#[inline(always)]
fn short_fractions<R: Real>(own: R) -> (R, [(R, R::Mask); 2]) {
    // Veltkamp's split, which keeps 32 bits.
    let (spread, millionths) = (own * ((1 << 21) + 1) as f64, (own * MILLION).round());
    let (binary, decimal) = (spread - (spread - own), millionths / MILLION);
    let window = own.gt(FAINT).pick(own * 5e-14, -1.0);
    (
        millionths,
        [(decimal, (decimal - own).abs().le(window)), (binary, (binary - own).abs().le(window))],
    )
}

/// One plain probability, as [`Tail::settled`] would give it.
pub(crate) fn settled(own: f64) -> f64 {
    let [(decimal, is_decimal), (binary, is_binary)] = short_fractions(Lane::<f64>(own)).1;
    is_binary.pick(binary, is_decimal.pick(decimal, own)).0
}

/// The argument of a quantile, held as the smaller of its two tails.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TailMass<R = f64> {
    /// The mass of that tail: negative if it is the upper one.
    pub mass: R,
    /// The log of its size, which survives where the mass underflows.
    pub ln_mass: R,
}

impl<R: std::ops::Neg<Output = R>> TailMass<R> {
    /// The same mass on the other side.
    #[inline(always)]
    pub fn flipped(self) -> Self {
        Self { mass: -self.mass, ..self }
    }
}

impl<R: Real> TailMass<R> {
    /// From the lower tail, or with a negative `side` the upper.
    #[inline(always)]
    pub(crate) fn of_plain(p: R, side: R) -> Self {
        let mass = p.gt(0.5).pick(-(-p + 1.0), p.abs());
        Self { mass: mass * side, ln_mass: mass.abs().ln() }
    }

    #[inline(always)]
    pub(crate) fn of_log(ln_p: R, side: R) -> Self {
        let (large, rest) = (ln_p.gt(-LN_2), ln_p.exp_m1().abs());
        Self { mass: large.pick(-rest, ln_p.exp()) * side, ln_mass: large.pick(rest.ln(), ln_p) }
    }

    /// From [`Noise::Uniform`](crate::define::Noise::Uniform), for a draw by inversion.
    #[inline(always)]
    pub fn of_uniform(u: R) -> Self {
        Self { mass: u, ln_mass: u.abs().ln_normal() }
    }

    /// Whether the smaller tail is the upper one.
    #[inline(always)]
    pub fn in_upper(self) -> R::Mask {
        is_negative(self.mass)
    }

    /// `size`, with the sign of this side of a symmetric distribution.
    #[inline(always)]
    pub(crate) fn signed(self, size: R) -> R {
        size.copysign(-self.mass) + 0.0
    }

    /// The cdf and sf at the quantile.
    #[inline(always)]
    pub(crate) fn chance(self) -> Chance<R> {
        let (upper, small) = (self.in_upper(), self.mass.abs());
        let (large, ln_large) = (-small + 1.0, (-small).ln_1p());
        let (ln_p, ln_q) = (upper.pick(ln_large, self.ln_mass), upper.pick(self.ln_mass, ln_large));
        Chance::new([upper.pick(large, small), upper.pick(small, large)], [ln_p, ln_q])
    }

    /// `-ln(sf)` at the quantile.
    #[inline(always)]
    pub fn hazard(self) -> R {
        -self.chance().ln_q
    }

    /// `ln(cdf/sf)` at the quantile.
    #[inline(always)]
    pub fn logit(self) -> R {
        self.signed((-self.mass.abs()).ln_1p() - self.ln_mass)
    }
}

impl TailMass {
    /// From the lower or the upper tail.
    pub(crate) fn new(p: f64, upper: bool) -> Self {
        let mass = if p > 0.5 { -(1.0 - p) } else { p.abs() };
        Self {
            mass: if upper { -mass } else { mass },
            ln_mass: crate::simd::scalar::ln(mass.abs()),
        }
    }

    /// From the log of the lower or the upper tail.
    pub(crate) fn from_log(ln_p: f64, upper: bool) -> Self {
        let TailMass { mass, ln_mass } = with_fma(
            #[inline(always)]
            || TailMass::of_log(Lane::<f64>(ln_p), Lane(if upper { -1.0 } else { 1.0 })),
        );
        Self { mass: mass.0, ln_mass: ln_mass.0 }
    }

    pub(crate) fn is_upper(self) -> bool {
        self.mass.is_sign_negative()
    }

    /// The log of the cdf at the quantile.
    pub(crate) fn ln_lower(self) -> f64 {
        if self.is_upper() { crate::simd::scalar::ln_1p(self.mass) } else { self.ln_mass }
    }
}
