//! The summaries of a vector, against its draws.

use crate::dtype::Scalar::Float;
use crate::tensor::shape::unravel;
use crate::tensor::{Dense, TryVec};
use crate::testing::law::Law;
use crate::testing::member::Member;
use crate::testing::report::{claimed, fail, require, skip_unless, worst};
use crate::testing::subject::Subject;
use crate::{DType, Moment, Result, TensorRef};

fn index(law: &Law<'_>, element: usize) -> String {
    format!("{:?}", unravel(element, law.raw.event_shape()))
}

/// How far the rounding of a draw, and the error of a stated mean, may move their difference.
fn rounding(law: &Law<'_>, mean: f64, deviation: f64) -> f64 {
    let epsilon = if law.dtype.is_floating() { law.dtype.epsilon() } else { 0.0 };

    (epsilon + 16.0 * law.precision.epsilon()) * (mean.abs() + deviation)
        + law.tolerance * deviation
        + law.least_draw()
}

fn deviations(law: &Law<'_>) -> Result<Vec<f64>> {
    match claimed(law.moment(Moment::StdDev))? {
        Some(deviations) => Ok(deviations),
        None => Ok(law.moment(Moment::Variance)?.into_iter().map(f64::sqrt).collect()),
    }
}

/// Whether the draws of an element cannot have overflowed, which no rounding allows for.
fn is_in_range(law: &Law<'_>, mean: f64, deviation: f64) -> bool {
    law.dtype.round(mean.abs() + 1e3 * deviation).is_finite()
}

/// By Chebyshev's bound, the mean of a group of draws seldom strays by several standard errors.
pub(in crate::testing) fn mean(member: &Member<'_>) -> Result<()> {
    const REACH: f64 = 4.0;
    let law = &member.law;
    let (means, deviations) = (law.moment(Moment::Mean)?, deviations(law)?);
    let (groups, odds) = (64.min(member.rows()), law.odds.shared(means.len()));
    let size = member.rows() / groups;
    let elements = means.iter().zip(deviations).enumerate().map(|(j, (&mean, deviation))| {
        skip_unless!(
            is_in_range(law, mean, deviation),
            "the variance at {} is not finite",
            index(law, j)
        );
        let miss = |group| {
            (0..size).map(|row| member.event(group * size + row)[j] - mean).sum::<f64>()
                / size as f64
        };
        let misses: Vec<f64> = (0..groups).map(miss).collect();
        let reach = REACH * deviation / (size as f64).sqrt() + rounding(law, mean, deviation);
        let strays = misses.iter().filter(|miss| miss.abs() > reach).count();
        require!(
            !odds.rejects(strays as f64, groups as f64, [0.0, 1.0 / (REACH * REACH)]),
            "`mean` is {} at {}, but that of the draws is {}",
            Float(mean),
            index(law, j),
            Float(mean + misses.iter().sum::<f64>() / groups as f64)
        );
        Ok(())
    });
    worst(elements)
}

/// Squares are capped here, so that their mean has exact confidence limits.
const CAP: f64 = 16.0;

/// The stated moments of each element, by which its draws are standardised.
struct Standard<'a> {
    member: &'a Member<'a>,
    means: Vec<f64>,
    deviations: Vec<f64>,
    kurtoses: Option<Vec<f64>>,
}

impl<'a> Standard<'a> {
    fn new(member: &'a Member<'a>, variances: &[f64]) -> Result<Self> {
        let (law, deviations) = (&member.law, variances.iter().map(|v| v.sqrt()).collect());
        let (means, kurtoses) = (law.moment(Moment::Mean)?, claimed(law.moment(Moment::Kurtosis))?);
        Ok(Self { member, means, deviations, kurtoses })
    }

    fn is_constant(&self, j: usize) -> bool {
        self.member.events().all(|event| event[j] == self.member.law.dtype.round(self.means[j]))
    }

    /// Tests that a sum of standardised elements with these signs has a variance. If it has not, this
    /// gives the mean square of the draws.
    fn misfit(&self, terms: &[(usize, f64)], variance: f64, tests: usize) -> Result<Option<f64>> {
        let (law, n) = (&self.member.law, self.member.rows() as f64);
        if terms.iter().any(|&(j, _)| self.deviations[j] == 0.0 && self.is_constant(j)) {
            return Ok(None);
        }
        let (mut noise, mut reach, mut fourth) = (0.0, 0.0, 0.0);
        let (least, most) = law.raw.support().fixed_ends();
        for &(j, _) in terms {
            let (mean, deviation) = (self.means[j], self.deviations[j]);
            skip_unless!(
                is_in_range(law, mean, deviation),
                "the variance at {} is not finite",
                index(law, j)
            );
            // A variance of 0 may have underflowed.
            let is_far =
                |event: &[f64]| (event[j] - mean).abs() > rounding(law, mean, 0.0) + 1e-150;
            require!(
                deviation > 0.0 || !self.member.events().any(is_far),
                "the variance at {} is 0, but the draws vary",
                index(law, j)
            );
            noise += rounding(law, mean, deviation) / deviation;
            reach += (most - mean).max(mean - least) / deviation;
            fourth += self.kurtoses.as_ref().map_or(f64::NAN, |all| (all[j] + 3.0).sqrt().sqrt());
        }
        skip_unless!(noise < 0.1, "the draws are rounded by more than they vary");
        // The root mean square lies in this range, by Minkowski's inequality.
        let [low, high] = [-noise, noise]
            .map(|by| (variance.max(0.0).sqrt() + by).max(0.0))
            .map(|root| root * root);
        let (mut capped, mut squares, mut fourths) = (0.0, 0.0, 0.0);
        for event in self.member.events() {
            let z: f64 = terms
                .iter()
                .map(|&(j, sign)| sign * (event[j] - self.means[j]) / self.deviations[j])
                .sum();
            capped += (z * z / (CAP * high)).min(1.0);
            (squares, fourths) = (squares + z * z, fourths + z * z * z * z);
        }
        // The cap takes off at most a quarter of the fourth moment over the cap. Without a bound on
        // that moment, light tails are taken to be what they seem.
        let is_spread =
            |&(j, _): &(usize, f64)| squares / n * self.deviations[j] * self.deviations[j] > 0.25;
        let seems_light = (!law.is_discrete() || terms.iter().all(is_spread))
            && fourths * n < 10.0 * squares * squares;
        let fourth = match (fourth + noise) * (fourth + noise) {
            root if self.kurtoses.is_some() => root * root,
            _ if seems_light && reach == f64::INFINITY => 2.0 * fourths / n,
            _ => f64::INFINITY,
        };
        let lost = fourth.min(reach * reach * high) / (4.0 * CAP * high);
        let chance = [(low - lost).max(0.0) / (CAP * high), 1.0 / CAP];
        let is_wrong = law.odds.shared(tests).rejects(capped, n, chance);
        // Of two elements, one of the sum and the difference would be too large.
        skip_unless!(
            is_wrong || lost < 0.75 * low || terms.iter().any(|term| term.0 != terms[0].0),
            "the variance at {} is not too small, but the tails are too heavy to tell if it is too large",
            index(law, terms[0].0)
        );
        Ok(is_wrong.then_some(squares / n))
    }
}

pub(in crate::testing) fn variance(member: &Member<'_>) -> Result<()> {
    let law = &member.law;
    let variances = law.moment(Moment::Variance)?;
    let standard = Standard::new(member, &variances)?;
    let elements =
        variances.iter().zip(deviations(law)?).enumerate().map(|(j, (&variance, deviation))| {
            let (root, at) = (variance.sqrt(), index(law, j));
            require!(variance >= 0.0 || variance.is_nan(), "`variance` is {variance} at {at}");
            require!(
                !variance.is_normal() || (deviation - root).abs() <= law.tolerance * root,
                "`std_dev` is {deviation} at {at}, but the root of `variance` is {root}"
            );
            let seen = standard
                .misfit(&[(j, 1.0)], 1.0, variances.len())?
                .map(|ratio| Float(ratio * variance));
            seen.map_or(Ok(()), |seen| {
                Err(crate::error::error!(
                    Check,
                    "`variance` is {} at {at}, but the draws give {seen}",
                    Float(variance)
                ))
            })
        });
    worst(elements)
}

/// The variances of the sum and the difference of two standardised elements are 2 ± twice their correlation.
pub(in crate::testing) fn covariance(member: &Member<'_>) -> Result<()> {
    let (law, d) = (&member.law, member.law.raw.event_size());
    let matrix = law.moment(Moment::Covariance)?;
    let diagonal: Vec<f64> = matrix.iter().step_by(d + 1).copied().collect();
    let is_near =
        |a: f64, b: f64, size: f64| !size.is_normal() || (a - b).abs() <= law.tolerance * size;
    for (j, (&own, variance)) in
        diagonal.iter().zip(claimed(law.moment(Moment::Variance))?.unwrap_or_default()).enumerate()
    {
        require!(
            is_near(own, variance, variance),
            "`covariance` has {own} for {}, but `variance` {variance}",
            index(law, j)
        );
    }
    let standard = Standard::new(member, &diagonal)?;
    // Each element is paired with the eight after it, and with the last.
    let pairs =
        (0..d).flat_map(|j| (j..d).filter(move |k| k - j <= 8 || k + 1 == d).map(move |k| (j, k)));
    let pairs: Vec<_> = pairs.collect();
    let results = pairs.iter().map(|&(j, k)| {
        let (stated, scale) = (matrix[j * d + k], standard.deviations[j] * standard.deviations[k]);
        let between = format!("between {} and {}", index(law, j), index(law, k));
        require!(
            is_near(stated, matrix[k * d + j], scale),
            "`covariance` is not symmetric {between}"
        );
        for sign in [1.0, -1.0].into_iter().filter(|sign| j != k || *sign > 0.0) {
            let variance = 2.0 + 2.0 * sign * stated / scale;
            if standard.misfit(&[(j, 1.0), (k, sign)], variance, 2 * pairs.len())?.is_some() {
                let products = member
                    .events()
                    .map(|x| (x[j] - standard.means[j]) * (x[k] - standard.means[k]));
                let seen = Float(products.sum::<f64>() / member.rows() as f64);
                fail!("`covariance` is {} {between}, but the draws give {seen}", Float(stated));
            }
        }
        Ok(())
    });
    worst(results)
}

/// No more than half of the draws of an element lie on either side of its median.
pub(in crate::testing) fn median(member: &Member<'_>) -> Result<()> {
    let (law, n) = (&member.law, member.rows() as f64);
    let medians = law.moment(Moment::Median)?;
    for (j, &median) in medians.iter().enumerate() {
        let [low, high] = law.rounded_from(law.dtype.round(median));
        let count =
            |holds: &dyn Fn(f64) -> bool| member.events().filter(|event| holds(event[j])).count();
        for (count, side) in [(count(&|x| x <= low), "below"), (count(&|x| x > high), "above")] {
            require!(
                !median.is_nan()
                    && !law.odds.shared(2 * medians.len()).rejects(
                        count as f64,
                        n,
                        [0.0, 0.5 + law.tolerance]
                    ),
                "`median` is {} at {}, but {count} of {n} draws are {side} it",
                Float(median),
                index(law, j)
            );
        }
    }
    Ok(())
}

/// No draw has a greater density than the mode.
pub(in crate::testing) fn mode(member: &Member<'_>) -> Result<()> {
    let law = &member.law;
    let mode = law.moment(Moment::Mode)?;
    skip_unless!(mode.iter().all(|x| x.is_finite()), "`mode` is not finite");
    let own = law.scores(&mode)?[0];
    let draws = member.events().take(1 << 16).flatten().copied().try_vec()?;
    let best = law
        .scores(&draws)?
        .into_iter()
        .filter(|score| score.is_finite())
        .fold(f64::NEG_INFINITY, f64::max);
    // A draw that was rounded may lie off the support, where the formula of the density rises on.
    let tolerance =
        law.tolerance.max(if law.dtype.is_floating() { 64.0 * law.dtype.epsilon() } else { 0.0 });
    require!(
        best <= own + tolerance * (1.0 + best.abs()),
        "`mode` is {}, whose `log_prob` is {own}, but that of a draw is {best}",
        TensorRef::flat(&mode, law.raw.event_shape())
    );
    Ok(())
}

/// The entropy is the mean of minus the scores of the draws, within the empirical Bernstein bound.
pub(in crate::testing) fn entropy(subject: &Subject<'_>, member: &Member<'_>) -> Result<()> {
    let (law, raw) = (&member.law, subject.raw);
    let stated = law.moment(Moment::Entropy)?[0];
    let rows = member.rows().div_ceil(2);
    let shape = [&[rows], raw.batch_shape(), raw.event_shape()].concat();
    // These scores are of draws that have not been rounded.
    let [_, scores] = raw.sample_and_score(subject.source(9), &shape, DType::F64)?;
    let scores = Dense::of(&scores.as_tensor()?)?;
    let own = || scores[law.element..].iter().step_by(scores.len() / rows).map(|score| -score);
    let (n, limit) = (rows as f64, law.odds.shared(4).0);
    let mean = own().sum::<f64>() / n;
    skip_unless!(mean.is_finite(), "a draw was rounded to where its score is not finite");
    let variance = own().map(|x| (x - mean) * (x - mean)).sum::<f64>() / n;
    // Events too rare to have been drawn may score far below those that were.
    let range = 60.0 + 2.0 * own().fold(0.0, |most, x| (x - mean).abs().max(most));
    let margin =
        (2.0 * variance * limit / n).sqrt() + 3.0 * range * limit / n + law.tolerance * mean.abs();
    require!(
        (stated - mean).abs() <= margin,
        "`entropy` is {stated}, but the draws give {mean:.6} ± {margin:.6}"
    );
    Ok(())
}
