//! The exact law of the two-sided Kolmogorov-Smirnov statistic of `n` values, at a cost that does not grow with `n`.
//!
//! The cdf is the chance that a Poisson process keeps within `d = n x` of its mean and ends on it, over the chance that
//! it ends there. In a narrow band that is a power of Durbin's matrix. In a wide one it is a sum over the eigenvalues of
//! the killed process, from its scale function.

use std::f64::consts::{LN_2, PI};

use super::coefficients::BERNOULLI;
use super::saddle::remainder;
use super::smirnov::{Order, from_ln_cdf, upper_sum};
use super::{HALF_LN_TAU, Tail};
use crate::simd::scalar::ln;
use crate::simd::{Fma, Mask, Number, Real};

/// From this `d` on, two exponentials are the scale function, but for `exp(-2.09 d)`.
const WIDE: f64 = 13.0;

/// From this `n x²` on, both sides are crossed with a relative chance below `exp(-6 n x²)`.
const FAR: f64 = 4.5;

/// The log of the element of a power of Durbin's matrix, scaled by `exp(-n)` (Marsaglia, Tsang and Wang, 2003).
fn by_matrix<R: Real>(n: f64, k: usize, d: R) -> R {
    let (m, h) = (2 * k - 1, -d + k as f64);
    let (mut weights, mut powers) = (vec![1.0 / std::f64::consts::E], vec![R::from(1.0)]);
    let mut corner = R::from(1.0);
    for i in 0..m {
        weights.push(weights[i] / (i + 1) as f64);
        powers.push(powers[i] * h);
        corner = corner * (h * 2.0 - 1.0).max(0.0);
    }
    let element = |place: usize| match (place / m, place % m) {
        (i, j) if j > i + 1 => R::from(0.0),
        (i, 0) if i == m - 1 => (corner - powers[m] * 2.0 + 1.0) * weights[m],
        (i, j) if j == 0 || i == m - 1 => (-powers[i + 1 - j] + 1.0) * weights[i + 1 - j],
        (i, j) => R::from(weights[i + 1 - j]),
    };
    let mut matrix: Vec<R> = (0..m * m).map(element).collect();
    let times = |matrix: &[R], vector: &[R], out: &mut Vec<R>| {
        out.clear();
        out.resize(m, R::from(0.0));
        for (row, &own) in matrix.chunks(m).zip(vector) {
            out.iter_mut().zip(row).for_each(|(sum, &x)| *sum = *sum + own * x);
        }
    };
    let mut vector: Vec<R> = (0..m).map(|i| R::from(f64::from(i == k - 1))).collect();
    let (mut steps, mut next, mut ln_matrix, mut ln_vector) =
        (n as u64, Vec::new(), R::from(0.0), R::from(0.0));
    // A square costs as much as `m` steps, and halves those that are left.
    while steps > 0 {
        if steps % 2 == 1 || steps <= 2 * m as u64 {
            times(&matrix, &vector, &mut next);
            std::mem::swap(&mut vector, &mut next);
            (steps, ln_vector) = (steps - 1, ln_vector + ln_matrix);
            continue;
        }
        let (unit, mut square) = (matrix[m * m / 2], Vec::with_capacity(m * m));
        matrix.iter_mut().for_each(|x| *x = *x * unit.recip());
        for row in matrix.chunks(m) {
            times(&matrix, row, &mut next);
            square.extend(&next);
        }
        (matrix, steps, ln_matrix) = (square, steps / 2, (ln_matrix + unit.ln()) * 2.0);
    }
    vector[k - 1].ln() + ln_vector
}

/// The same log from the eigenvalues `-ln(t/sin(t)) - 1 + t cot(t)`, where `2 d t + atan(1/t - cot(t))` is a multiple of pi.
fn by_spectrum<R: Real>(n: f64, rough: f64, d: R) -> R {
    // `1/t - cot(t)`, its derivative, and the eigenvalue, by Bernoulli's series near 0.
    let parts = |t: R| {
        let (mut power, mut near) = (R::from(2.0), [R::from(0.0); 3]);
        for (bernoulli, k) in BERNOULLI.iter().zip((2..).step_by(2).map(f64::from)) {
            let term = power * bernoulli.abs();
            near = [
                near[0] + term * t,
                near[1] + term * (k - 1.0),
                near[2] - term * t * t * (1.0 + 1.0 / k),
            ];
            power = power * t * t * (4.0 / ((k + 1.0) * (k + 2.0)));
        }
        let (sin, cos) = t.sin_cos();
        let lean = t.recip() - cos / sin;
        let far = [lean, sin.square().recip() - t.square().recip(), (sin / t).ln() - t * lean];
        [0, 1, 2].map(|i| t.lt(0.3).pick(near[i], far[i]))
    };
    let terms = (1.5 + 5.8 * rough / n.sqrt()) as u32;
    let (mut sum, mut first) = (R::from(0.0), R::from(0.0));
    for j in 1..=terms {
        let mut t = (d * 2.0 + 1.0 / 3.0).recip() * (PI * f64::from(j));
        let mut own = parts(t);
        let rate = |[lean, slope, _]: [R; 3]| d * 2.0 + slope / lean.mul_add(lean, 1.0);
        for _ in 0..2 {
            t = t - (d * t * 2.0 + own[0].atan() - PI * f64::from(j)) / rate(own);
            own = parts(t);
        }
        first = if j == 1 { own[2] } else { first };
        let (square, secant) = (own[0].square(), own[0].mul_add(own[0], 1.0).sqrt());
        let weight = if j % 2 == 1 { secant + 1.0 } else { -square / (secant + 1.0) };
        sum = sum + ((own[2] - first) * n).exp() * weight / rate(own);
    }
    sum.ln() + first * n
}

/// For `1/n < x`.
fn ln_cdf<R: Real>(n: f64, rough: f64, x: R) -> R {
    let kept = match n * rough {
        d @ WIDE.. => by_spectrum(n, d, x * n),
        d => by_matrix(n, d.ceil() as usize, x * n),
    };
    kept + (HALF_LN_TAU + 0.5 * ln(n) + remainder(n))
}

fn is_far(n: f64, x: f64) -> bool {
    x >= 0.5 && n > 1.0 && n * x > 1.0 || n * x * x >= FAR
}

/// The log of `n!/n^n`, and the base of which the cdf is that times a power, for `x <= 1/n`.
fn first_piece(n: f64, x: f64) -> (f64, f64) {
    let ln_factor = if n == 1.0 { 0.0 } else { HALF_LN_TAU + 0.5 * ln(n) + remainder(n) - n };
    (ln_factor, if x == 0.5 / n { 0.0 } else { (2.0 * n).fma(x, -1.0).max(0.0) })
}

/// For `1/(2n) < x < 1`.
pub(crate) fn tail(n: f64, x: f64) -> Tail {
    let (ln_factor, base) = first_piece(n, x);
    match x {
        _ if n == 1.0 => Tail::lower(base, 0.0),
        _ if n * x <= 1.0 => Tail::lower(1.0, ln_factor + n * ln(base)),
        _ if is_far(n, x) => Tail::upper(2.0, upper_sum(Order::Tail, n, x)),
        _ => Tail::lower(1.0, ln_cdf(n, x, Number::<f64>(x)).0),
    }
}

/// The log density or its slope, in the support. At the jump they are the limits from below.
pub(crate) fn density(order: Order, n: f64, x: f64) -> f64 {
    let ((ln_factor, base), is_log) = (first_piece(n, x), order == Order::Density);
    match x {
        _ if n == 1.0 => LN_2 * f64::from(is_log),
        _ if n * x <= 1.0 && is_log => ln_factor + ln(2.0 * n * n) + (n - 1.0) * ln(base),
        _ if n * x <= 1.0 => 2.0 * n * (n - 1.0) / base,
        1.0 => f64::NEG_INFINITY,
        _ if is_far(n, x) => upper_sum(order, n, x) + LN_2 * f64::from(is_log),
        _ => from_ln_cdf(order, x, |own| ln_cdf(n, x, own), |own| ln_cdf(n, x, own)),
    }
}
