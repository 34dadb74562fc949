//! The normal probability of a box, by Genz's (1992) separation of variables: each element is drawn within its range,
//! given those before it, and the result is the mean of the product of the masses of those ranges.

use std::f64::consts::{FRAC_PI_2, PI};

use super::sobol::Sobol;
use crate::error::error;
use crate::linalg::{Lower, add_row_product, dot, length};
use crate::prelude::*;
use crate::simd::scalar::exp;
use crate::special::gaussian::normal_tail_at;
use crate::special::logs::of::sigmoid;
use crate::tensor::{Dense, TryVec, reduce};
use crate::{Result, Source};

const MAX_ORDER: usize = 1000;
const SCRAMBLES: usize = 16;
/// The points that are worked on together.
const RUN: usize = 256;

/// A box about the mean, with its elements in the order in which they are drawn.
struct Sorted {
    factor: Dense,
    ends: Vec<[f64; 2]>,
    standard: Normal,
}

/// The mass of a range of a standard normal, and a point among it.
fn mass_and_centre([low, high]: [f64; 2]) -> (f64, f64) {
    let (sign, low, high) = if low + high > 0.0 { (-1.0, -high, -low) } else { (1.0, low, high) };
    let cdf =
        |z: f64| if z.is_finite() { exp(normal_tail_at(z).ln(false)) } else { f64::from(z > 0.0) };
    let (mass, density) = (cdf(high) - cdf(low), |z: f64| exp(-0.5 * z * z) / (2.0 * PI).sqrt());
    (
        mass,
        sign * if mass > 1e-290 {
            (density(low) - density(high)) / mass
        } else {
            high.clamp(-40.0, 40.0)
        },
    )
}

impl Sorted {
    /// Takes the least likely element first at each step, which lowers the variance (Genz and Bretz, 2009). The rows of
    /// the factor are made triangular again by the process of Gram and Schmidt.
    fn new(given: Lower<'_>, [low, high]: [&[f64]; 2]) -> Result<Self> {
        let d = given.1;
        let (mut rests, mut factor) =
            (Dense::from_fn(&[d, d], |k| given.0[k])?, Dense::zeros(&[d, d])?);
        let (mut ends, mut centres) =
            ((0..d).map(|i| [low[i], high[i]]).try_vec()?, Dense::zeros(&[d])?);
        for i in 0..d {
            let own = |j: usize| {
                let (shift, spread) =
                    (dot(&centres[..i], &factor[j * d..]), length(&rests[j * d..][..d]));
                (j, spread, mass_and_centre(ends[j].map(|end| (end - shift) / spread)))
            };
            let least = (i + 1..d)
                .map(own)
                .fold(own(i), |best, own| if own.2.0 < best.2.0 { own } else { best });
            let (next, spread, (_, centre)) = least;
            for k in 0..d {
                rests.swap(i * d + k, next * d + k);
                factor.swap(i * d + k, next * d + k);
            }
            ends.swap(i, next);
            (factor[i * d + i], centres[i]) = (spread, centre);
            let (pivot, later) = rests[i * d..].split_at_mut(d);
            pivot.iter_mut().for_each(|x| *x /= spread);
            for (j, rest) in (i + 1..).zip(later.chunks_mut(d)) {
                factor[j * d + i] = dot(pivot, rest);
                add_row_product(&[-factor[j * d + i]], pivot, d, rest);
            }
        }
        Ok(Self { factor, ends, standard: Normal::new(0.0, 1.0)? })
    }

    /// The product of the masses at each point. `levels` has a row for each element but the last, which it spoils.
    fn products(&self, levels: &mut [f64], len: usize) -> Result<Dense> {
        let d = self.ends.len();
        let (mut products, mut sides) = (Dense::from_fn(&[len], |_| 1.0)?, [[0.0; RUN]; 2]);
        for (i, &[low, high]) in self.ends.iter().enumerate() {
            let (row, mut shifts, mut signs, mut tails) =
                (&self.factor[i * d..], [0.0; RUN], [0.0; RUN], [[0.0; RUN]; 2]);
            add_row_product(&row[..i], levels, len, &mut shifts[..len]);
            // A range in the upper tail is mirrored, since the cdf keeps its digits in the lower.
            for k in 0..len {
                let (from, to) = ((low - shifts[k]) / row[i], (high - shifts[k]) / row[i]);
                (signs[k], sides[0][k], sides[1][k]) =
                    if from + to > 0.0 { (-1.0, -to, -from) } else { (1.0, from, to) };
            }
            for side in usize::from(low.is_infinite() || high.is_infinite())..2 {
                self.standard.cdf_into(&sides[side][..len], &mut tails[side][..len])?;
            }
            products = products.mapped(|k, product| product * (tails[1][k] - tails[0][k]));
            if i + 1 < d {
                let own = &mut levels[i * len..][..len];
                for k in 0..len {
                    let signed = own[k] * signs[k];
                    let from = if signed > 0.0 { tails[0][k] } else { tails[1][k] };
                    shifts[k] = (from + signed * (tails[1][k] - tails[0][k]))
                        .clamp(1e-320, 1.0 - f64::EPSILON);
                }
                self.standard.quantile_into(&shifts[..len], &mut *own)?;
                own.iter_mut().zip(signs).for_each(|(z, sign)| *z *= sign);
            }
        }
        Ok(products)
    }

    /// In two dimensions, by the rule of Takahasi and Mori (1974), whose step is halved until it settles.
    fn by_quadrature(&self) -> Result<[f64; 2]> {
        let (mut sum, mut before, mut error) = (0.0, f64::NAN, f64::NAN);
        for halvings in 3..18 {
            let (step, is_first) = (1.0 / f64::from(1 << halvings), halvings == 3);
            let places = (-(4 << halvings)..=4 << halvings).filter(|k| is_first || k % 2 != 0);
            for run in places.map(|k: i32| exp(f64::from(k) * step)).try_vec()?.chunks(RUN) {
                let logit = |k: usize| FRAC_PI_2 * (run[k] - 1.0 / run[k]);
                let mut levels =
                    Dense::from_fn(&[run.len()], |k| -sigmoid(-logit(k).abs()).copysign(logit(k)))?;
                let weights = levels
                    .map(|k, u| FRAC_PI_2 * (run[k] + 1.0 / run[k]) * u.abs() * (1.0 - u.abs()))?;
                sum += dot(&weights, &self.products(&mut levels, run.len())?);
            }
            (error, before) = ((sum * step - before).abs(), sum * step);
            if error <= 1e-13 * before {
                break;
            }
        }
        Ok([before, error])
    }

    fn by_points(&self, source: Source, tolerance: f64) -> Result<[f64; 2]> {
        let (width, mut sums, mut done) = (self.ends.len() - 1, [0.0; SCRAMBLES], 0);
        let most = ((1 << 28) / (width * (width + 200) / 4 * SCRAMBLES / 4).max(256)).max(RUN);
        let scrambles = (0..SCRAMBLES)
            .map(|k| Sobol::new(source.split(k as u64), 0, width, 2 * most))
            .try_vec_ok()?;
        let mut levels = Dense::zeros(&[width, RUN])?;
        loop {
            let end = (2 * done).max(RUN);
            for (sum, sobol) in sums.iter_mut().zip(&scrambles) {
                for start in (done..end).step_by(RUN) {
                    levels
                        .chunks_mut(RUN)
                        .enumerate()
                        .for_each(|(i, row)| sobol.fill(i, start, row.iter_mut()));
                    *sum += reduce::sum(&self.products(&mut levels, RUN)?);
                }
            }
            let mean = reduce::sum(&sums) / SCRAMBLES as f64;
            let error =
                length(&sums.map(|sum| sum - mean)) / ((SCRAMBLES * (SCRAMBLES - 1)) as f64).sqrt();
            if error <= tolerance * mean || end >= most {
                return Ok([mean, error].map(|total| total / end as f64));
            }
            done = end;
        }
    }
}

/// The probability of a box about the mean, and its error.
pub(super) fn probability(
    factor: Lower<'_>,
    ends: [&[f64]; 2],
    source: Source,
    tolerance: f64,
) -> Result<[f64; 2]> {
    match factor.1 {
        d if d > MAX_ORDER => {
            Err(error!(Shape, "a box has at most {MAX_ORDER} dimensions, not {d}"))
        }
        _ if ends.iter().any(|end| end.iter().any(|x| x.is_nan())) => Ok([f64::NAN; 2]),
        _ if ends[0].iter().zip(ends[1]).any(|(low, high)| low == high) => Ok([0.0; 2]),
        1 => Ok([exp(Normal::new(0.0, factor.0[0])?.log_prob_between(ends[0], ends[1])?[0]), 0.0]),
        2 => Sorted::new(factor, ends)?.by_quadrature(),
        _ => Sorted::new(factor, ends)?.by_points(source, tolerance),
    }
}
