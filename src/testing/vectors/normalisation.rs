//! The integral of a joint density, by bridge sampling (Meng and Wong, 1996).

use rand::RngExt;

use super::chart::{Chart, medians, pilot_and_rest};
use crate::linalg::dot;
use crate::simd::scalar::ln;
use crate::special::logs::of::{ln_1m_exp, ln_logistic, logit, sigmoid, softplus};
use crate::testing::member::Member;
use crate::testing::report::{require, skip_unless};
use crate::testing::subject::Subject;
use crate::{Result, Stream};

const MAX_DIMENSION: usize = 64;

/// A distribution whose integral is known to be 1: each coordinate is logistic about a regression on
/// those before, and rounded if it is a count.
struct Reference {
    is_discrete: bool,
    /// For each coordinate: the mean, the slopes on the earlier residuals, and the scale.
    steps: Vec<(f64, Vec<f64>, f64)>,
}

impl Reference {
    fn fitted(pilot: &[f64], d: usize, is_discrete: bool) -> Self {
        // Outliers would set the scales, so the fit leaves out the points far from the medians.
        let centre = medians(pilot, d);
        let distances: Vec<f64> =
            pilot.iter().zip(centre.iter().cycle()).map(|(x, c)| (x - c).abs()).collect();
        let typical = medians(&distances, d);
        let is_near = |row: &[f64]| {
            row.iter()
                .zip(&typical)
                .all(|(own, usual)| *own <= 12.0 * usual + f64::from(is_discrete))
        };
        let near = pilot.chunks(d).zip(distances.chunks(d)).filter(|pair| is_near(pair.1));
        let points: Vec<&[f64]> = near.map(|pair| pair.0).collect();

        let (n, mut residuals, mut steps) =
            (points.len() as f64, Vec::<Vec<f64>>::new(), Vec::new());
        for j in 0..d {
            let mean = points.iter().map(|point| point[j]).sum::<f64>() / n;
            let mut column: Vec<f64> = points.iter().map(|point| point[j] - mean).collect();
            let mut slopes = Vec::new();
            for earlier in &residuals {
                let slope = dot(&column, earlier) / dot(earlier, earlier).max(f64::MIN_POSITIVE);
                column.iter_mut().zip(earlier).for_each(|(x, e)| *x -= slope * e);
                slopes.push(slope);
            }
            let deviation = (dot(&column, &column) / n).sqrt().max(0.25 * f64::from(is_discrete));
            steps.push((mean, slopes, 0.6 * deviation));
            residuals.push(column);
        }
        Self { is_discrete, steps }
    }

    /// The log density of a point, which is first drawn if there is a stream.
    fn score(&self, point: &mut [f64], mut stream: Option<&mut Stream>) -> f64 {
        let (mut residuals, mut score) = ([0.0; MAX_DIMENSION], 0.0);
        for (j, (mean, slopes, scale)) in self.steps.iter().enumerate() {
            let centre = mean + dot(slopes, &residuals[..j]);
            if let Some(stream) = &mut stream {
                let x = centre + scale * logit(stream.random_range(f64::MIN_POSITIVE..1.0));
                point[j] = if self.is_discrete { x.round() } else { x };
            }
            residuals[j] = point[j] - centre;
            let (z, half) = (residuals[j] / scale, 0.5 / scale);
            score += match self.is_discrete {
                true => ln_1m_exp(-2.0 * half) - softplus(z - half) - softplus(-z - half),
                false => ln_logistic(z) - ln(*scale),
            };
        }
        score
    }
}

/// If the draws follow `p / Z`, then the mean of `p / (p + q)` under `q` is `Z` times that of
/// `q / (p + q)` under the draws. Both are bounded, so both have exact confidence limits.
pub(in crate::testing) fn normalisation(subject: &Subject<'_>, member: &Member<'_>) -> Result<()> {
    let (chart, mut stream) = (Chart::for_moves(member)?, subject.stream(8));
    let (d, [pilot, rest]) = (chart.dimension(), pilot_and_rest(member));
    skip_unless!(d <= MAX_DIMENSION, "it has more than {MAX_DIMENSION} free coordinates");
    let reference = Reference::fitted(&chart.points(member, pilot)?, d, member.law.is_discrete());
    let mut points = chart.points(member, rest)?;
    let mut mean = |mut stream: Option<&mut Stream>| {
        let sign = if stream.is_some() { 1.0 } else { -1.0 };
        let logs: Vec<f64> = points
            .chunks_mut(d)
            .map(|point| reference.score(point, stream.as_deref_mut()))
            .collect();
        let shares = chart
            .steady_scores(&points)?
            .into_iter()
            .zip(&logs)
            .map(|(p, q)| sigmoid(sign * (p - q)));
        let sum = shares.filter(|share| !share.is_nan()).sum();
        Ok::<_, crate::Error>(member.law.odds.shared(2).chances(sum, logs.len() as f64))
    };
    let (drawn, known) = (mean(None)?, mean(Some(&mut stream))?);
    let margin = 1.0 + 10.0 * chart.slack();
    let (low, high) = (known[0] / drawn[1] / margin, known[1] / drawn[0] * margin);
    require!(
        low <= 1.0 && 1.0 <= high,
        "if the draws follow `prob`, it adds up to between {low:.4} and {high:.4}, not 1"
    );
    skip_unless!(
        high < 2.0 * low,
        "the draws tell only that `prob` adds up to between {low:.4} and {high:.4}"
    );
    Ok(())
}
