//! The gamma distribution's tail and quantile on lanes, for shapes from 1/2 to 20.

use super::gaussian::normal_quantile;
use super::saddle::poisson_mass;
use super::{Tail, TailMass};
use crate::simd::{BLOCK, Lane, Mask, Native, Real, map_lanes, map_lanes_to, unroll};
use crate::tensor::walk::{redo_nans, with_columns};

/// The power series or Legendre's fraction, with a fixed number of terms. Other shapes are unknown.
#[inline(always)]
pub(crate) fn tail<R: Real>(a: R, y: R) -> Tail<R> {
    // Both are kept as a numerator and a denominator, from the last term back, to divide once.
    let (mut top, mut bottom, square) = (R::from(1.0), R::from(1.0), y * y);
    let excess = y - a;
    let (mut near, mut far) = (excess + if R::IS_F32 { 25.0 } else { 53.0 }, R::from(1.0));
    unroll!(step in [26 25 24 23 22 21 20 19 18 17 16 15 14 13 12 11 10 9 8 7 6 5 4 3 2 1] {
        if const { step <= 12 || !R::IS_F32 } {
            let n = step as f64;
            (near, far) = ((excess + (2.0 * n - 1.0)).mul_add(near, (a - n) * n * far), near);
            let wider = (a + 2.0 * n) * bottom;
            bottom = (a + (2.0 * n - 1.0)) * wider;
            top = square.mul_add(top, y.mul_add(wider, bottom));
        }
    });
    // Where the two truncation errors meet: 5e-7 in f32.
    let lower = if R::IS_F32 { y.lt(a.mul_add(0.88, 1.0)) } else { excess.lt(3.0) };
    let factor = lower.pick(top, -a * far) / lower.pick(bottom, near);
    let (least, most) = if R::IS_F32 { (1e-30, 200.0) } else { (1e-290, 1e6) };
    let is_ordinary = a.ge(0.5) & a.le(20.0) & y.lt(most) & y.gt(least);
    Tail::lower(is_ordinary.pick(factor, f64::NAN), poisson_mass(a, y).value)
}

/// Wilson and Hilferty's cube, or near 0 the first terms of the series, inverted.
#[inline(always)]
fn guess<R: Real>(a: R, mass: R) -> R {
    let (level, ninth) = (TailMass { mass, ln_mass: mass }, (a * 9.0).recip());
    let base = normal_quantile(level).mul_add(ninth.sqrt(), -ninth + 1.0);
    let ln_lower = level.in_upper().pick(mass + 1.0, mass).ln();
    let first = ((ln_lower + (a + 1.0).ln_gamma()) / a).exp();
    let ratio = first / (a + 1.0);
    ratio.lt(0.25).pick(first * ratio.polynomial(&[1.0, 1.0, 1.4]), a * base * base * base)
}

/// From `y` towards the quantile of a signed `mass`, by five terms of the series of `ln(y)` in the
/// tail. Gives the quantile, or NaN if the sixth term might count; and the new point.
#[inline(always)]
fn step<R: Real>(a: R, mass: R, y: R) -> [R; 2] {
    let at = tail(a, y);
    let (side, peak) = (R::from(1.0).copysign(mass), at.exponent.exp_times(a));
    // Newton's step, and the derivative of the log of the density of `ln(y)`.
    let (d, g) = ((mass - at.plain(side) * side) / peak, a - y);
    let (s, t) = (g * d, y * d * d);
    let fourth = s * (s * s).mul_add(6.0, t * 7.0) - t * d;
    let fifth =
        (s * s).mul_add((s * s).mul_add(24.0, t * 46.0), t * (t * 7.0 + d * (d - s * 11.0)));
    let third = s.mul_add(s * 2.0, t) * (1.0 / 6.0);
    let rest = fifth.mul_add(1.0 / 120.0, fourth.mul_add(-1.0 / 24.0, third));
    let next = (d * (s.mul_add(-0.5, rest) + 1.0)).exp_times(y);
    let reach: f64 = if R::IS_F32 { 0.08 } else { 0.002 };
    let is_settled = s.mul_add(s, t + d * d).lt(reach * reach) & at.is_accurate();
    [is_settled.pick(next, f64::NAN), next]
}

/// Takes up to `steps` from the columns `[a, mass, y]`.
fn settle<T: Native>(columns: &[&[T]], steps: usize, out: &mut [T]) {
    with_columns::<T, _>(2, |made| {
        let len = out.len();
        map_lanes_to::<T, true, 3, 0, 2>(
            columns,
            len,
            made,
            #[inline(always)]
            |[a, mass, y], []| step(a, mass, y),
        );
        out.copy_from_slice(&made[0].0[..len]);
        if steps > 1 {
            let moved = [columns[0], columns[1], &made[1].0[..len]];
            redo_nans(&moved, out, &|columns, out| settle::<T>(columns, steps - 1, out));
        }
    });
}

/// The quantiles at rate 1 of the levels `p`, which are upper tails if `side` is negative. Those of
/// other shapes, and beyond about 1e-5 in either tail, are NaN.
#[inline(never)]
pub(crate) fn quantiles<T: Native>(a: &[T], p: &[T], side: T, out: &mut [T]) {
    let (len, mut mass, mut narrow) = (out.len(), [T::default(); BLOCK], [[0.0f32; BLOCK]; 4]);
    let mass = &mut mass[..len];
    map_lanes(
        &[p],
        mass,
        #[inline(always)]
        |[p]: [Lane<T>; 1], [], []| TailMass::of_plain(p, Lane(side)).mass,
    );
    // In f64 too the search starts in f32, which leaves one step.
    let [shapes, masses, guesses, found] = narrow.each_mut().map(|column| &mut column[..len]);
    shapes.iter_mut().zip(a).for_each(|(slot, a)| *slot = a.to_f64() as f32);
    masses.iter_mut().zip(&*mass).for_each(|(slot, mass)| *slot = mass.to_f64() as f32);
    map_lanes(
        &[shapes, masses],
        guesses,
        #[inline(always)]
        |[a, mass]: [Lane<f32, true>; 2], [], []| guess(a, mass),
    );
    settle(&[shapes, masses, guesses], 3, found);
    out.iter_mut().zip(&*found).for_each(|(slot, &y)| *slot = T::from_f32(y));
    if !T::IS_F32 {
        let mut start = [T::default(); BLOCK];
        start[..len].copy_from_slice(out);
        settle(&[a, mass, &start[..len]], 1, out);
    }
}
