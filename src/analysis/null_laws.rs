//! The p-values of the statistics that have no family of their own.

use std::f64::consts::PI;

use crate::error::{Result, error};
use crate::simd::Real;
use crate::simd::scalar::{exp, sin_cos};
use crate::simd::{Number, vectorized};
use crate::special::quadrature::integrate;
use crate::tensor::{Dense, TryVec};

/// The upper tail of the limit of the Anderson-Darling statistic, a sum of `Z²/(j (j + 1))`, by Smirnov's (1937)
/// alternating integrals between the reciprocals of those weights.
fn limiting_tail(statistic: f64) -> f64 {
    if let ..0.025 | 800.0.. = statistic {
        return f64::from(statistic < 1.0);
    }
    let term = |k: u32| {
        // The angle takes away the poles at both ends.
        let integrand = |angle: f64| {
            let (sin, cos) = sin_cos(angle);
            let j = f64::from(2 * k - 1) + sin * sin;
            let (rate, root) = (j * (j + 1.0), sin_cos(PI * (sin * sin).min(cos * cos)).0);
            exp(-0.5 * statistic * rate) * (2.0 * j + 1.0) * 2.0 * sin * cos
                / (PI * rate * root).sqrt()
        };
        integrate(&integrand, [(0.0, 0.25 * PI), (0.25 * PI, 0.5 * PI)])
            * if k % 2 == 1 { 1.0 } else { -1.0 }
    };
    (1..)
        .take_while(|&k| statistic * f64::from(k * (2 * k - 1) - 1) < 42.0)
        .map(term)
        .sum::<f64>()
        .min(1.0)
}

/// The p-value of the Anderson-Darling statistic of `n` rows, with the correction of Marsaglia and Marsaglia (2004).
pub(super) fn anderson_darling(statistic: f64, n: f64) -> f64 {
    if n == 1.0 {
        let product = 4.0 * exp(-1.0 - statistic);
        return (product / (1.0 + (1.0 - product).max(0.0).sqrt())).min(1.0);
    }
    let (tail, knee) = (limiting_tail(statistic), 0.01265 + 0.1757 / n);
    let correction = |cdf: f64| match cdf {
        0.8.. => {
            Number::<f64>(cdf)
                .polynomial(&[-130.2137, 745.2337, -1705.091, 1950.646, -1116.360, 255.7844])
                .0
        }
        _ if cdf < knee => {
            let t = cdf / knee;
            t.sqrt() * (1.0 - t) * (49.0 * t - 102.0) * (0.0037 / (n * n) + 0.00078 / n + 0.00006)
        }
        _ => {
            let shape = [-0.00022633, 6.54034, -14.6538, 14.458, -8.259, 1.91864];
            Number::<f64>((cdf - knee) / (0.8 - knee)).polynomial(&shape).0
                * (0.04213 + 0.01365 / n)
        }
    };
    // Their polynomial does not vanish at 1, so further out the correction keeps its proportion.
    let near = tail.max(1e-3);
    (tail * (1.0 - correction(1.0 - near) / n / near)).clamp(0.0, 1.0)
}

/// The most points of the lattice that are visited.
const MAX_POINTS: f64 = 2e10;

/// The greatest gap between the cdfs of two sorted samples, and the share of all ways to deal their values out that
/// give as great a gap.
pub(super) fn two_samples(first: &[f64], second: &[f64]) -> Result<[f64; 2]> {
    let (short, long) = if first.len() <= second.len() { (first, second) } else { (second, first) };
    let (n, m) = (short.len(), long.len());
    // The cdfs are compared only where a run of equal values ends.
    let mut is_compared = std::iter::repeat_n(false, n + m + 1).try_vec()?;
    let (mut i, mut j, mut gap) = (0, 0, 0);
    while i + j < n + m {
        let next =
            [short.get(i), long.get(j)].into_iter().flatten().fold(f64::INFINITY, |a, &b| a.min(b));
        i += short[i..].iter().take_while(|&&x| x == next).count();
        j += long[j..].iter().take_while(|&&x| x == next).count();
        (is_compared[i + j], gap) =
            (true, gap.max((i as u128 * m as u128).abs_diff(j as u128 * n as u128)));
    }
    let (statistic, [rows, others]) = (gap as f64 / n as f64 / m as f64, [n as f64, m as f64]);
    let size = rows * others / (rows + others);
    let has_ties = is_compared[1..].contains(&false);
    let band = size * 2.0 * statistic + if has_ties { 40.0 * size.sqrt() } else { 0.0 };
    let p_value = match gap {
        0 => 1.0,
        // By Serfling's (1974) bound it is below the least float.
        _ if size * statistic * statistic > 420.0 => 0.0,
        _ if n == m && !has_ties => reflected(n, (gap / n as u128) as usize),
        _ if band * (rows + others) > MAX_POINTS => {
            return Err(error!(
                Unsupported,
                "samples of {n} and {m} rows are too large for the exact test"
            ));
        }
        _ => absorbed([n, m], gap, &is_compared)?,
    };
    Ok([statistic, p_value.min(1.0)])
}

/// For two samples of one size, whose counts differ by up to `lead`, by reflection (Gnedenko and Korolyuk, 1951).
fn reflected(n: usize, lead: usize) -> f64 {
    let (mut ratio, mut sum, mut sign) = (1.0, 0.0, 2.0);
    for shift in 1..=n {
        ratio *= (n + 1 - shift) as f64 / (n + shift) as f64;
        if shift % lead == 0 {
            (sum, sign) = (sum + sign * ratio, -sign);
        }
        if ratio <= 1e-18 * sum {
            break;
        }
    }
    sum
}

/// Deals the pooled values out one by one, and adds up the chances of the deals as they reach the gap.
fn absorbed([n, m]: [usize; 2], gap: u128, is_compared: &[bool]) -> Result<f64> {
    // At `i + 1`, the chance that the first sample has `i` of the values so far. The unit keeps them from underflow.
    const UNIT: f64 = 1e30;
    let (mut chances, mut next) = (Dense::zeros(&[n + 3])?, Dense::zeros(&[n + 3])?);
    let (counts, mut live, mut total) = (Dense::from_fn(&[n + 2], |i| i as f64)?, 0..1usize, 0.0);
    chances[1] = UNIT;
    for (dealt, &is_compared) in is_compared.iter().enumerate().take(n + m + 1).skip(1) {
        (chances[live.start], chances[live.end + 1]) = (0.0, 0.0);
        live.end = (live.end + 1).min(n + 1);
        let (share, lacking) =
            (1.0 / (n + m + 1 - dealt) as f64, [n as f64 + 1.0, (m + 1) as f64 - dealt as f64]);
        let (fewer, same, counts) =
            (&chances[live.clone()], &chances[live.start + 1..], &counts[live.clone()]);
        vectorized(
            &mut next[live.start + 1..][..live.len()],
            #[inline(always)]
            |next| {
                for (((slot, fewer), same), i) in next.iter_mut().zip(fewer).zip(same).zip(counts) {
                    *slot = (fewer * (lacking[0] - i) + same * (lacking[1] + i)) * share;
                }
            },
        );
        std::mem::swap(&mut chances, &mut next);
        let is_out = |i: usize| {
            is_compared && (i as u128 * (n + m) as u128).abs_diff(dealt as u128 * n as u128) >= gap
        };
        let mut leaves = |i: usize| {
            total += if is_out(i) { chances[i + 1] } else { 0.0 };
            is_out(i) || chances[i + 1] < 1e-300
        };
        while !live.is_empty() && leaves(live.start) {
            live.start += 1;
        }
        while !live.is_empty() && leaves(live.end - 1) {
            live.end -= 1;
        }
        if live.is_empty() {
            break;
        }
    }
    Ok(total / UNIT)
}
