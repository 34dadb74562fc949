//! The moments of a mixture, from those of its components.

use super::{Blend, List};
use crate::compose::toolkit::*;

impl Blend {
    /// Any moment but the median, the mode and the entropy; and whether the rounding of the components' means may
    /// show in it.
    pub(super) fn pooled_moment(&self, parts: List<'_>, moment: Moment) -> Result<(Dense, bool)> {
        let Blend { batch, event, .. } = self;
        let (size, count, shape) =
            (event.iter().product::<usize>(), self.count(), join(batch, event));
        let ln_weights = self.ln_weights.spread(&join(batch, &[count]))?;
        let ln_weights = &ln_weights;
        let of_each = |moment| self.stacked(parts, event, &|part| part.summary(moment));
        // For element `i` of batch + event: the log of each possible component's weight, and its place.
        let members = |i: usize| {
            (i / size * count..(i / size + 1) * count)
                .map(move |k| (ln_weights[k], k * size + i % size))
                .filter(|member| member.0 > f64::NEG_INFINITY)
        };
        let average = |i: usize, term: &dyn Fn(usize) -> f64| {
            members(i)
                .map(|(ln_weight, k)| Wide::from_log(1.0, ln_weight).times(Wide::of(term(k))).value)
                .sum::<f64>()
        };

        let means = of_each(Moment::Mean)?;
        if moment == Moment::Mean {
            return Ok((Dense::from_fn(&shape, |i| average(i, &|k| means[k]))?, false));
        }
        // From the heaviest component's mean, so that no gap is lost in the rounding of a large mean.
        let mut gaps = Dense::zeros(means.shape())?;
        for i in 0..shape.iter().product() {
            let origin =
                members(i).max_by(|a, b| a.0.total_cmp(&b.0)).map_or(0.0, |member| means[member.1]);
            let shift = average(i, &|k| means[k] - origin);
            members(i).for_each(|(_, k)| gaps[k] = means[k] - origin - shift);
        }
        if moment == Moment::Covariance {
            let own = self.stacked(parts, &join(event, event), &|part| part.summary(moment))?;
            let covariance = Dense::from_fn(&join(&shape, event), |pair| {
                average(pair / size, &|k| {
                    own[k * size + pair % size] + gaps[k] * gaps[k - k % size + pair % size]
                })
            })?;
            return Ok((covariance, false));
        }
        let deviations = of_each(Moment::StdDev)?;
        let skewness = matches!(moment, Moment::Skewness | Moment::Kurtosis)
            .then(|| of_each(Moment::Skewness))
            .transpose()?;
        let kurtosis =
            (moment == Moment::Kurtosis).then(|| of_each(Moment::Kurtosis)).transpose()?;
        let mut is_blurred = false;
        let results = Dense::from_fn(&shape, |i| {
            // In units that keep the fourth powers in range.
            let unit = members(i)
                .fold(f64::MIN_POSITIVE, |unit, (_, k)| unit.max(deviations[k]).max(gaps[k].abs()));
            let scaled = |k: usize| (deviations[k] / unit, gaps[k] / unit);
            // A component of one point has no shape, and needs none.
            let shape = |table: &Option<Dense>, k: usize| {
                table.as_ref().filter(|_| deviations[k] > 0.0).map_or(0.0, |table| table[k])
            };
            let variance = average(i, &|k| scaled(k).0 * scaled(k).0 + scaled(k).1 * scaled(k).1);
            is_blurred |=
                members(i).count() > 1 && members(i).any(|(_, k)| unit < 1e-4 * means[k].abs());
            let third = |k: usize| {
                let (s, g) = scaled(k);
                shape(&skewness, k) * s * s * s + g * (3.0 * s * s + g * g)
            };
            let fourth = |k: usize| {
                let (s, g) = scaled(k);
                let own = (shape(&kurtosis, k) + 3.0) * s * s * s * s;
                if own.is_infinite() {
                    own
                } else {
                    own + g * (4.0 * shape(&skewness, k) * s * s * s + g * (6.0 * s * s + g * g))
                }
            };
            match moment {
                Moment::Skewness => average(i, &third) / variance / variance.sqrt(),
                Moment::Kurtosis => average(i, &fourth) / variance / variance - 3.0,
                _ if unit.is_infinite() => average(i, &|k| deviations[k]) + f64::INFINITY,
                Moment::StdDev => variance.sqrt() * unit,
                _ => variance * unit * unit,
            }
        })?;
        Ok((results, is_blurred))
    }
}
