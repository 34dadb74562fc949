//! Poisson and binomial draws: inversion for small means, and transformed rejection above
//! (Hörmann, 1993: PTRS and BTRS).

use std::f64::consts::TAU;

use super::{Draws, Noise, Uniform, lanes};
use crate::simd::{Mask, Real};

const INVERSION_LIMIT: f64 = 32.0;
/// Above this mean, 24 bits of a uniform would share out unevenly among the counts.
pub(crate) const F32_MEAN_LIMIT: f64 = 4096.0;

/// `ln(P(k) mean sqrt(2 pi/(k + 1)))` for a Poisson, from `k` and its exact `offset` from the mean.
#[inline(always)]
fn ln_weight<R: Real>(k: R, offset: R) -> R {
    let next = k + 1.0;
    next.mul_add((-(offset + 1.0) / next).ln_1p_minus(), -next.stirling_remainder())
}

/// One point under Hörmann's hat.
struct Proposal<R> {
    count: R,
    /// `count - mean`, which stays exact when the count is past the integers of the float.
    offset: R,
    /// The uniform's distance from its nearer end.
    edge: R,
    /// The reciprocal of the hat's height.
    slope: R,
}

#[inline(always)]
fn propose<R: Real>(mean: R, shift: f64, a: R, b: R, u: R) -> Proposal<R> {
    let (edge, whole) = (u.abs(), mean.floor());
    let (pole, centred) = (a / edge, (-edge + 0.5).copysign(u));
    let steps = pole.mul_add(2.0, b).mul_add(centred, mean - whole + shift).floor();
    Proposal { count: whole + steps, offset: steps - (mean - whole), edge, slope: pole / edge + b }
}

#[inline(always)]
fn poisson_hat<R: Real>(rate: R, u: R) -> (R, Proposal<R>) {
    let b = rate.sqrt().mul_add(2.53, 0.931);
    (b, propose(rate, 0.43, b.mul_add(0.02483, -0.059), b, u))
}

/// A Poisson draw, for a finite rate.
#[inline(never)]
pub(crate) fn poisson<D: Draws>(draws: &mut D, rate: D::Column) -> D::Column {
    let large = lanes!(draws, |rate| rate - INVERSION_LIMIT);
    draws.either(
        large,
        |draws| {
            let rate = lanes!(draws, |rate| rate.max(INVERSION_LIMIT));
            draws.reject(
                [rate],
                [Noise::Uniform, Noise::Coarse],
                #[inline(always)]
                |[rate], [u, v]| {
                    let (b, point) = poisson_hat(rate, u);
                    let under = ((-Uniform(v).value() + 0.9277) * (b - 2.0)).ge(3.6224);
                    (point.edge.ge(0.07) & under).pick(point.count, f64::NAN)
                },
                #[inline(always)]
                |[rate], [u, v]| {
                    let (b, Proposal { count, offset, slope, .. }) = poisson_hat(rate, u);
                    let mass = ln_weight(count, offset).exp() * ((count + 1.0) / TAU).sqrt() / rate;
                    let height = Uniform(v).value() * ((b - 3.4).recip() * 1.1328 + 1.1239);
                    (count.ge(0.0) & height.le(mass * slope)).pick(count, f64::NAN)
                },
            )
        },
        |draws| {
            let rate = lanes!(draws, |rate| rate.gt(INVERSION_LIMIT).pick(0.0, rate));
            let (first, zero) =
                (lanes!(draws, |rate| (-rate).exp()), lanes!(draws, |rate| rate * 0.0));
            draws.invert(first, rate, zero)
        },
    )
}

/// A concentration raised by a Poisson draw, which stays finite.
#[inline(never)]
pub(crate) fn poisson_shifted<D: Draws>(draws: &mut D, a: D::Column, mean: D::Column) -> D::Column {
    let (count, most) =
        (poisson(draws, mean), if D::Real::IS_F32 { f32::MAX.into() } else { f64::MAX });
    lanes!(draws, |a, count| (a + count).min(most))
}

#[inline(always)]
fn binomial_hat<R: Real>(n: R, p: R, u: R) -> (R, R, Proposal<R>) {
    let spread = (n * p * (-p + 1.0)).sqrt();
    let b = spread.mul_add(2.53, 1.15);
    (spread, b, propose(n * p, 0.5, p.mul_add(0.01, b.mul_add(0.0248, -0.0873)), b, u))
}

/// A binomial draw, for `p <= 1/2`.
#[inline(never)]
pub(crate) fn binomial<D: Draws>(draws: &mut D, n: D::Column, p: D::Column) -> D::Column {
    let large = lanes!(draws, |n, p| n * p - INVERSION_LIMIT);
    draws.either(
        large,
        |draws| {
            let n = lanes!(draws, |n, large| large.gt(0.0).pick(n, 1e4));
            let p = lanes!(draws, |p, large| large.gt(0.0).pick(p, 0.5));
            draws.reject(
                [n, p],
                [Noise::Uniform, Noise::Coarse],
                #[inline(always)]
                |[n, p], [u, v]| {
                    let (_, b, point) = binomial_hat(n, p, u);
                    let under = ((-Uniform(v).value() + 0.92) * b).ge(4.2);
                    (point.edge.ge(0.07) & under).pick(point.count, f64::NAN)
                },
                #[inline(always)]
                |[n, p], [u, v]| {
                    // The mass is proportional to that of two Poissons, of successes and failures.
                    let (spread, b, Proposal { count, offset, slope, .. }) = binomial_hat(n, p, u);
                    let mode = n.mul_add(p, p).floor();
                    let peak = ln_weight(mode, mode - n * p) + ln_weight(n - mode, n * p - mode);
                    let exponent = ln_weight(count, offset) + ln_weight(n - count, -offset) - peak;
                    let roots =
                        (count + 1.0) / (mode + 1.0) * ((n - count + 1.0) / (n - mode + 1.0));
                    let height = Uniform(v).value() * (b.recip() * 5.1 + 2.83) * spread;
                    let inside = count.ge(0.0) & count.le(n);
                    (inside & height.le(exponent.exp() * roots.sqrt() * slope))
                        .pick(count, f64::NAN)
                },
            )
        },
        |draws| {
            let p = lanes!(draws, |p, large| large.gt(0.0).pick(0.0, p));
            let first = lanes!(draws, |n, p| (n * (-p).ln_1p()).exp());
            let b = lanes!(draws, |p| p / (p - 1.0));
            let a = lanes!(draws, |n, b| -b.mul_add(n, b));
            let count = draws.invert(first, a, b);
            // Rounding can leave a trace of mass just past `n`.
            lanes!(draws, |count, n| count.min(n))
        },
    )
}
