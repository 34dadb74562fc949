//! The derivatives of a mixture: those of its components, weighted by their responsibilities.

use super::blend::{Blend, List};
use super::inversion::pull_draws;
use super::toolkit::*;

impl Blend {
    /// The weights are the first of the sums if they have an axis, else the last.
    pub(super) fn gradient(
        &self,
        whole: &dyn RawDistribution,
        parts: List<'_>,
        at: Pulled<'_>,
        mut sums: Sums<'_>,
    ) -> Result<Dense> {
        if at.of == Quantity::Draw {
            return pull_draws(whole, at, &mut |at| {
                self.gradient(whole, parts, at, sums.of(0..sums.params.len()))
            });
        }
        let (count, totals, has_axis) = (
            self.count(),
            whole.quantities(at.of, at.values)?,
            self.chooser.form.params[0].rank > 0,
        );
        let ratios =
            self.quantities(parts, at.of, at.values)?.mapped(|i, log| log - totals[i / count]);
        let logs = self.ln_weights.spread(ratios.shape())?;
        let shares = Dense::from_fn(ratios.shape(), |i| {
            if logs[i] == f64::NEG_INFINITY {
                0.0
            } else {
                weighted(at.weights[i / count], exp(logs[i] + ratios[i]))
            }
        })?;
        sums.add(if has_axis { 0 } else { sums.params.len() - 1 }, || {
            self.by_weights(at.weights, &ratios, &logs)
        })?;

        let (mut first, mut by_value) = (usize::from(has_axis), Dense::zeros(at.values.shape())?);
        for (k, part) in parts.iter().enumerate() {
            let mut own = sums.of(first..first + part.float_count());
            first += part.float_count();
            if self.batched {
                let (apart, together) = (
                    join(&join(totals.shape(), &[1]), &self.event),
                    join(ratios.shape(), &self.event),
                );
                let values = &Dense::broadcast(&at.values.tensor_as(&apart), &together)?;
                by_value = by_value.reshaped(&apart);
                by_value.absorb(&own.pull(*part, 1, Pulled { values, weights: &shares, ..at })?);
            } else {
                by_value.absorb(&own.pull(
                    *part,
                    0,
                    Pulled {
                        weights: &Dense::from_fn(totals.shape(), |i| shares[i * count + k])?,
                        ..at
                    },
                )?);
            }
        }
        Ok(by_value)
    }

    /// From the logs of each component's quantity over the mixture's, and of its weight. A component
    /// of weight 0 has a derivative too, so these do not go by the responsibilities.
    fn by_weights(&self, weights: &Dense, ratios: &Dense, logs: &Dense) -> Result<Dense> {
        let (param, count) = (self.chooser.form.params[0], self.count());
        let mut gains = Dense::from_fn(ratios.shape(), |i| {
            if ratios[i] < 1.0 {
                exp(logs[i]) * exp_m1(ratios[i])
            } else {
                exp(logs[i] + ratios[i]) - exp(logs[i])
            }
        })?;
        let mut rises = ratios.clone().mapped(|_, ratio| exp_m1(ratio));
        // The gains add up to 0, and the others have the digits that a dominant component's lacks.
        for i in (0..gains.len()).filter(|&i| logs[i] > -0.1 && logs[i] + ratios[i] > -0.1) {
            gains[i] = -(i / count * count..)
                .take(count)
                .filter(|&k| k != i)
                .map(|k| gains[k])
                .sum::<f64>();
            rises[i] = gains[i] / exp(logs[i]);
        }
        match (param.rank, param.name) {
            (0, "probs") => Dense::from_fn(weights.shape(), |i| {
                weighted(weights[i], rises[2 * i + 1] - rises[2 * i])
            }),
            (0, _) => Dense::from_fn(weights.shape(), |i| weighted(weights[i], gains[2 * i + 1])),
            (_, "probs") => {
                let totals =
                    Dense::of(&self.chooser.tensors()[0])?.summed(1)?.spread(weights.shape())?;
                Dense::from_fn(ratios.shape(), |i| {
                    weighted(weights[i / count], rises[i] / totals[i / count])
                })
            }
            _ => Dense::from_fn(ratios.shape(), |i| weighted(weights[i / count], gains[i])),
        }
    }
}
