//! First guesses at a scalar family's parameters, from moments and quantiles.

use std::f64::consts::{LN_2, PI};

use super::columns::Task;
use crate::error::Result;
use crate::linalg::length;
use crate::simd::scalar::{atan, exp, ln, ln_1p, sin_cos};
use crate::special::EULER;
use crate::special::logs::of::logit;
use crate::tensor::TryVec;

/// Numbers that stand for the rows, with their weights.
pub(super) struct Sample {
    /// Rising.
    points: Vec<(f64, f64)>,
    total: f64,
}

impl Sample {
    pub(super) fn of(task: &Task<'_>) -> Result<Self> {
        let (data, support) = (&task.data, task.form.support(None));
        let mut points =
            data.rows().map(|row| (data.stand_in(row, support), data.weight(row))).try_vec()?;
        points.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        Ok(Self { total: points.iter().map(|point| point.1).sum(), points })
    }

    pub(super) fn ends(&self) -> (f64, f64) {
        (self.points[0].0, self.points[self.points.len() - 1].0)
    }

    fn mean(&self, f: impl Fn(f64) -> f64) -> f64 {
        self.points.iter().map(|&(x, weight)| weight * f(x)).sum::<f64>() / self.total
    }

    /// The mean and the standard deviation of a function.
    pub(super) fn moments(&self, f: fn(f64) -> f64) -> (f64, f64) {
        let (mean, (low, high)) = (self.mean(f), self.ends());
        let unit = (f(high) - f(low)).abs().max(f64::MIN_POSITIVE);
        (mean, unit * self.mean(|x| ((f(x) - mean) / unit) * ((f(x) - mean) / unit)).sqrt())
    }

    /// At a level that falls between two points, their middle.
    fn quantile(&self, level: f64) -> f64 {
        let mut sums = self
            .points
            .iter()
            .scan(0.0, |sum, point| {
                *sum += point.1;
                Some(*sum)
            })
            .enumerate();
        match sums.find(|pair| pair.1 >= level * self.total) {
            Some((i, sum)) if sum == level * self.total && i + 1 < self.points.len() => {
                self.points[i].0.midpoint(self.points[i + 1].0)
            }
            found => self.points[found.map_or(self.points.len() - 1, |pair| pair.0)].0,
        }
    }
}

/// The direction of the mean of some angles, and a concentration from its length.
fn direction(sample: &Sample) -> [f64; 2] {
    let (sin, cos) = (sample.mean(|x| sin_cos(x).0), sample.mean(|x| sin_cos(x).1));
    let (length, angle) = (
        (sin * sin + cos * cos).sqrt(),
        atan(sin / cos) + if cos < 0.0 { PI.copysign(sin) } else { 0.0 },
    );
    let turns = ((sample.quantile(0.5) - angle) / (2.0 * PI)).round();
    // One less the length, without the cancellation.
    let lack = sample.mean(|x| sin_cos(x.midpoint(-angle)).0 * sin_cos(x.midpoint(-angle)).0 * 2.0);
    [
        angle + 2.0 * PI * turns,
        if length < 1e-15 { 0.0 } else { length * (2.0 - length * length) / (lack * (2.0 - lack)) },
    ]
}

/// The float parameters of a family's first form; where the maximum has a closed form, that. A guess
/// may be NaN or out of range. Where the likelihood has several peaks, further guesses follow the first.
fn guess(task: &Task<'_>, sample: &Sample) -> Vec<f64> {
    let ((mean, deviation), (low, high), median) =
        (sample.moments(|x| x), sample.ends(), sample.quantile(0.5));
    let known = |name: &str, otherwise: f64| task.known(name).map_or(otherwise, |value| value[0]);
    let (logs, half_range) =
        (|| sample.moments(ln), 0.5 * (sample.quantile(0.75) - sample.quantile(0.25)));
    let (ratio, trials, gumbel) = (mean / deviation, known("total_count", 1.0), 6f64.sqrt() / PI);
    let root_mean_square = length(&[mean, deviation]);
    let shares =
        |share: f64, count: f64| vec![share * count.max(0.1), (1.0 - share) * count.max(0.1)];
    match task.form.name {
        "normal" | "folded_normal" => vec![mean, deviation],
        "truncated_normal" => vec![mean, deviation, low, high],
        "log_normal" => vec![logs().0, logs().1],
        "logit_normal" => <[f64; 2]>::from(sample.moments(logit)).into(),
        "skew_normal" => {
            let side = 1f64.copysign(
                sample.mean(|x| ((x - mean) / deviation) * ((x - mean) / deviation) * (x - mean)),
            );
            // The likelihood is stationary at a skew of 0, so no climb crosses it.
            [side, -side]
                .into_iter()
                .flat_map(|side| [mean - 0.9 * side * deviation, 1.35 * deviation, 1.5 * side])
                .collect()
        }
        "half_normal" => vec![root_mean_square],
        "rayleigh" => vec![root_mean_square / 2f64.sqrt()],
        "half_cauchy" => vec![median],
        "cauchy" | "logistic" => vec![median, half_range],
        "laplace" => vec![median, sample.mean(|x| (x - median).abs())],
        "student_t" => vec![4.0, median, 1.3 * half_range],
        "gumbel" => vec![mean - EULER * gumbel * deviation, gumbel * deviation],
        "generalized_extreme_value" => {
            vec![median - 0.47 * half_range, (1.3 * half_range).max((median - low) / 4.0), 0.01]
        }
        "generalized_pareto" => vec![low, (median - known("loc", low)) / LN_2, 0.1],
        "levy" => vec![low - 0.1 * (median - low), 0.5 * (median - known("loc", low))],
        "uniform" => vec![low, high],
        "triangular" => vec![
            low - 0.1 * deviation,
            median.clamp(known("low", low).min(median), known("high", high).max(median)),
            high + 0.1 * deviation,
        ],
        "exponential" => vec![1.0 / mean],
        "gamma" => vec![ratio * ratio, known("concentration", ratio * ratio) / mean],
        "inverse_gamma" => vec![
            1.0 / logs().1 + 1.0 / (logs().1 * logs().1),
            exp(logs().0) / (logs().1 * logs().1),
        ],
        "chi_squared" => vec![mean],
        "chi" => vec![root_mean_square * root_mean_square],
        "fisher_f" => vec![4.0 / logs().1 / logs().1; 2],
        "beta" => shares(mean, ratio * (1.0 - mean) / deviation - 1.0),
        "kumaraswamy" => {
            let power = 1.2 / logs().1;
            vec![power, -1.0 / sample.mean(|x| ln_1p(-exp(power * ln(x))))]
        }
        "weibull" => vec![1.0 / (gumbel * logs().1), exp(logs().0 + EULER * gumbel * logs().1)],
        "frechet" => vec![1.0 / (gumbel * logs().1), exp(logs().0 - EULER * gumbel * logs().1)],
        "log_logistic" => vec![1.8 / logs().1, median],
        "pareto" => vec![1.0 / (logs().0 - ln(known("scale", low))), low],
        "inverse_gaussian" => {
            vec![mean, mean / sample.mean(|x| (mean - x) / x * ((mean - x) / mean))]
        }
        // A censored row must lie within the one turn about the location.
        "von_mises" if task.data.censored.is_some() => {
            [direction(sample), [low.midpoint(high), 0.5]].concat()
        }
        "von_mises" => direction(sample).into(),
        "continuous_bernoulli" => vec![mean.clamp(0.01, 0.99)],
        "bin_concrete" => vec![
            1.8 / sample.moments(logit).1,
            1.8 * sample.moments(logit).0 / sample.moments(logit).1,
        ],
        "bernoulli" | "binomial" => vec![mean / trials],
        "poisson" => vec![mean],
        "geometric" => vec![1.0 / (1.0 + mean)],
        "negative_binomial" => {
            let successes = known("successes", mean / (deviation / ratio - 1.0).max(0.01));
            vec![successes, successes / (successes + mean)]
        }
        "beta_binomial" => shares(mean / trials, 5.0),
        _ => vec![1.0],
    }
}

/// The same, for the parameterisation of the task.
pub(super) fn start(task: &Task<'_>, sample: &Sample) -> Vec<f64> {
    let mut values = guess(task, sample);
    let (first, last) = (values[0], values.len() - 1);
    let own = values[last];
    values[last] = match (task.form.name, task.form.params[task.form.params.len() - 1].name) {
        ("gamma", "scale") => 1.0 / own,
        (_, "log_scale" | "log_rate") => ln(own),
        ("bin_concrete", _) => own,
        (_, "logits") => logit(own),
        ("negative_binomial", "mean") => first * (1.0 - own) / own,
        (_, "log_mean") => ln(first * (1.0 - own) / own),
        _ => own,
    };
    values
}
