//! Inversion by sequential search, for counts with `P(k) = P(k - 1) (a/k + b)` and a small mean.

use super::Uniform;
use crate::simd::{Lane, Mask, Native, Real, vectorized};

/// Within this of 1 a running sum has too few digits, so the upper tail is summed from its end.
const UPPER_TAIL: f64 = 1.0 / 2048.0;
/// At a mean of 32, the mass past this count is below 1e-90.
const MAX_COUNT: usize = 200;
const GROUP: usize = 64;
const STEPS: usize = 4;

#[inline(always)]
fn in_upper_tail<R: Real>(u: R) -> R::Mask {
    u.lt(0.0) & u.gt(-UPPER_TAIL)
}

#[inline(always)]
fn reciprocal<T: Native>(k: usize) -> Lane<T> {
    Lane(T::from_i32(k as i32)).recip()
}

#[cold]
fn from_the_top<T: Native>([first, a, b, u]: [Lane<T>; 4]) -> T {
    let mut masses = [first; MAX_COUNT];
    let mut k = 0;
    while k + 1 < MAX_COUNT && (k < 32 || masses[k].gt(u * -1e-17).0) {
        masses[k + 1] = masses[k] * (a * reciprocal(k + 1) + b).max(0.0);
        k += 1;
    }
    let mut above = masses[k];
    while k > 0 && above.le(-u).0 {
        k -= 1;
        above = above + masses[k];
    }
    T::from_i32(k as i32)
}

/// The draw of one element: `[first, a, b, u]`.
#[inline(always)]
pub(super) fn invert_one(element: [Lane<f64>; 4]) -> f64 {
    let [mut mass, a, b, u] = element;
    if in_upper_tail(u).0 {
        return from_the_top(element);
    }
    let (mut left, mut k) = (Uniform(u).value() - mass, 0);
    while left.0 > 0.0 && k < MAX_COUNT {
        k += 1;
        mass = mass * a.mul_add(reciprocal(k), b);
        left = left - mass;
    }
    k as f64
}

/// The draws of the columns `[first, a, b, u]`. A group steps together until its last is done.
pub(super) fn invert_block<T: Native>(columns: &[&[T]], out: &mut [T]) {
    for (out, start) in out.chunks_mut(GROUP).zip((0..).step_by(GROUP)) {
        let [first, a, b, u] = std::array::from_fn(|j| &columns[j][start..start + out.len()]);
        let extremes = vectorized(
            out,
            #[inline(always)]
            |out| {
                let len = out.len().min(GROUP);
                let (first, a, b, u) = (&first[..len], &a[..len], &b[..len], &u[..len]);
                let (mut masses, mut lefts) = ([T::default(); GROUP], [T::default(); GROUP]);
                let mut extremes = 0;
                for i in 0..len {
                    let u = Lane::<T>(u[i]);
                    (masses[i], out[i]) = (first[i], T::default());
                    lefts[i] = in_upper_tail(u).pick(0.0, Uniform(u).value() - Lane(first[i])).0;
                    extremes |= u32::from(in_upper_tail(u).0);
                }
                for k in (1..MAX_COUNT).step_by(STEPS) {
                    let reciprocals: [Lane<T>; STEPS] = std::array::from_fn(|j| reciprocal(k + j));
                    let mut unfinished = 0;
                    for i in 0..len {
                        let [mut count, mut left] = [out[i], lefts[i]].map(Lane::<T>);
                        // A finished lane would shrink into the slow subnormal numbers.
                        let mut mass = left.gt(0.0).pick(Lane(masses[i]), 0.0);
                        for reciprocal in reciprocals {
                            count = count + left.gt(0.0).pick(1.0, 0.0);
                            mass = mass * Lane(a[i]).mul_add(reciprocal, Lane(b[i])).max(0.0);
                            left = left - mass;
                        }
                        (out[i], lefts[i], masses[i]) = (count.0, left.0, mass.0);
                        unfinished |= u32::from(left.gt(0.0).0);
                    }
                    if unfinished == 0 {
                        break;
                    }
                }
                extremes != 0
            },
        );
        for i in
            (0..out.len()).take_while(|_| extremes).filter(|&i| in_upper_tail(Lane::<T>(u[i])).0)
        {
            out[i] = from_the_top([first[i], a[i], b[i], u[i]].map(Lane));
        }
    }
}
