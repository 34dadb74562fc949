//! The derivatives of a mixture: those of its components, weighted by their responsibilities.

use super::{Blend, List};
use crate::api::inversion::pull_draws;
use crate::compose::toolkit::*;
use crate::special::ln_sum_exp;
use crate::tensor::logs::exponentials;

impl Blend {
    /// The place of the weights among the sums: the first if they have an axis, else the last.
    fn place_of_weights(&self, sums: &Sums<'_>) -> usize {
        if self.chooser.form.params[0].rank > 0 { 0 } else { sums.params.len() - 1 }
    }

    /// Runs `pull` on each part, with its sums, how many of its batch axes they absorb, the values in its
    /// shape, and its columns of some tables that have one for each component.
    fn for_each_part<const M: usize, const N: usize>(
        &self,
        parts: List<'_>,
        values: [&Dense; M],
        tables: [&Dense; N],
        sums: &mut Sums<'_>,
        mut pull: impl FnMut(
            &dyn RawDistribution,
            Sums<'_>,
            usize,
            [&Dense; M],
            [&Dense; N],
        ) -> Result<()>,
    ) -> Result<()> {
        let (lead, mut first) =
            (self.lead(values[0]), usize::from(self.chooser.form.params[0].rank > 0));
        for (k, &part) in parts.iter().enumerate() {
            let places = first..first + part.float_count();
            first = places.end;
            if self.batched {
                let shape = |count: usize| join(&join(lead, &[count]), &self.event);
                let spread = |own: &&Dense| {
                    Dense::broadcast(&own.tensor_as(&shape(1)), &shape(self.count()))
                };
                let values = values.iter().map(spread).try_vec_ok()?;
                pull(part, sums.of(places), 1, std::array::from_fn(|j| &values[j]), tables)?;
            } else {
                let columns = tables
                    .iter()
                    .map(|table| Dense::from_fn(lead, |i| table[i * self.count() + k]))
                    .try_vec_ok()?;
                pull(part, sums.of(places), 0, values, std::array::from_fn(|j| &columns[j]))?;
            }
        }
        Ok(())
    }

    /// The weights times each component's share in a quantity, from the logs of its ratio to the mixture's and of
    /// its weight.
    fn shares(&self, weights: &Dense, ratios: &Dense, logs: &Dense) -> Result<Dense> {
        let mut shares = exponentials(&ratios.map(|i, ratio| {
            if logs[i] == f64::NEG_INFINITY { logs[i] } else { logs[i] + ratio }
        })?)?;
        for (row, &weight) in shares.chunks_mut(self.count()).zip(&**weights) {
            row.iter_mut().for_each(|share| *share = weighted(weight, *share));
        }
        Ok(shares)
    }

    /// See [`Core::pull_intervals`].
    pub(in crate::compose) fn pull_intervals(
        &self,
        parts: List<'_>,
        at: Between<'_>,
        mut sums: Sums<'_>,
    ) -> Result<Option<[Dense; 2]>> {
        let count = self.count();
        let masses =
            self.table(parts, &at.ends, &|part, ends| part.inner_intervals(&ends[0], &ends[1]))?;
        // The derivatives of a mass of 0 are not those of its log.
        let may_gain = |k: usize| {
            let part = parts[k % count % parts.len()];
            masses[k] == f64::NEG_INFINITY
                && at.weights[k / count] != 0.0
                && part.may_gain_tails()
                && part.float_count() > 0
        };
        if (0..masses.len()).any(may_gain) {
            return Ok(None);
        }
        let terms = self.ln_terms(0, masses.try_clone()?)?;
        let totals = terms.chunks(count).map(ln_sum_exp).try_vec()?;
        let ratios = masses.mapped(|k, log| log - totals[k / count]);
        let logs = self.ln_weights.spread(ratios.shape())?;
        sums.add(self.place_of_weights(&sums), || self.by_weights(at.weights, &ratios, &logs))?;
        let shape = join(at.weights.shape(), &[1][..usize::from(self.batched)]);
        let mut by_ends = [Dense::zeros(&shape)?, Dense::zeros(&shape)?];
        self.for_each_part(
            parts,
            at.ends,
            [&self.shares(at.weights, &ratios, &logs)?],
            &mut sums,
            |part, mut sums, absorbed, ends, [weights]| {
                let own = sums.of_part(part, absorbed, |sums| {
                    pull_inner(part, sums, Between { ends, weights })
                })?;
                by_ends.iter_mut().zip(&own).for_each(|(sum, own)| sum.absorb(own));
                Ok(())
            },
        )?;
        Ok(Some(by_ends.map(|sum| sum.reshaped(at.weights.shape()))))
    }

    pub(in crate::compose) fn gradient(
        &self,
        whole: &dyn RawDistribution,
        parts: List<'_>,
        slab: &Slab<'_>,
        at: Pulled<'_>,
        mut sums: Sums<'_>,
    ) -> Result<Dense> {
        if at.of == Quantity::Draw {
            return pull_draws(whole, at, &mut |at| {
                self.gradient(whole, parts, slab, at, sums.of(0..sums.params.len()))
            });
        } else if at.of == Quantity::LogProb
            && slab.period == 1
            && self.has_few_densities()
            && let Some(by_value) = self.gradient_of_few(parts, at, &mut sums)?
        {
            return Ok(by_value);
        }
        let (count, totals) = (self.count(), whole.quantities(at.of, at.values)?);
        let own = self.quantities(parts, at.of, at.values)?;
        let mut ratios = own.map(|i, log| log - totals[i / count])?;
        let logs = self.ln_weights.spread(ratios.shape())?;
        // The rounding of a large log leaves shares that do not add up to 1.
        for ((row, logs), total) in ratios.chunks_mut(count).zip(logs.chunks(count)).zip(&*totals) {
            if total.is_finite() && *total < -1e3 {
                let terms = row.iter().zip(logs).map(|(ratio, log)| ratio + log).try_vec()?;
                let excess = Some(ln_sum_exp(&terms)).filter(|own| own.is_finite()).unwrap_or(0.0);
                row.iter_mut().for_each(|ratio| *ratio -= excess);
            }
        }
        let shares = match at.of == Quantity::LogProb && self.has_few_densities() {
            true => self.shares_of_few(&own, at.weights)?,
            false => self.shares(at.weights, &ratios, &logs)?,
        };
        sums.add(self.place_of_weights(&sums), || self.by_weights(at.weights, &ratios, &logs))?;
        let mut by_value = Dense::zeros(&join(
            &join(totals.shape(), &[1][..usize::from(self.batched)]),
            &self.event,
        ))?;
        self.for_each_part(
            parts,
            [at.values],
            [&shares],
            &mut sums,
            |part, mut sums, absorbed, [values], [weights]| {
                sums.pull(part, absorbed, Pulled { values, weights, ..at })
                    .map(|own| by_value.absorb(&own))
            },
        )?;

        // A component that gives a value no probability has no share in it, but may gain one.
        let is_zero = |k: usize| {
            ratios[k] == f64::NEG_INFINITY
                && logs[k] > f64::NEG_INFINITY
                && at.weights[k / count] != 0.0
        };
        if sums.params.iter().any(Option::is_some) && (0..ratios.len()).any(is_zero) {
            let is_mixed = at.of == Quantity::LogProb && matches!(self.support, Support::Mixed(..));
            let masses = is_mixed
                .then(|| self.masses(parts, at.values)?.summed(self.event.len()))
                .transpose()?;
            let has_density = |i: usize| {
                masses.as_ref().map_or(!self.support.is_atomic(), |masses| masses[i] == 0.0)
            };
            let ln_factors = &logs.map(|k, log| log - totals[k / count])?;
            for is_density in [false, true] {
                let is_live = |k: usize| is_zero(k) && has_density(k / count) == is_density;
                if (0..ratios.len()).any(is_live) {
                    let weights =
                        &ratios.map(|k, _| if is_live(k) { at.weights[k / count] } else { 0.0 })?;
                    self.pull_vanishing(
                        parts,
                        at.of,
                        Vanishing { values: at.values, weights, ln_factors, is_density },
                        &mut sums,
                    )?;
                }
            }
        }
        Ok(by_value)
    }

    /// Adds the derivatives of the components' probabilities that are 0. The weights and the factors have a
    /// last axis of components.
    fn pull_vanishing(
        &self,
        parts: List<'_>,
        of: Quantity,
        at: Vanishing<'_>,
        sums: &mut Sums<'_>,
    ) -> Result<()> {
        self.for_each_part(
            parts,
            [at.values],
            [at.weights, at.ln_factors],
            sums,
            |part, mut sums, absorbed, [values], [weights, ln_factors]| {
                let at = Vanishing { values, weights, ln_factors, ..at };
                sums.of_part(part, absorbed, |mut sums| match of {
                    Quantity::LogProb => part.vanishing_gradient(at, sums),
                    _ if part.may_gain_tails() => {
                        at.pull_tail(part, of == Quantity::LogSf, &mut sums)
                    }
                    _ => Ok(()),
                })
            },
        )
    }

    /// The mixture's own probability is 0 where each component has that, or has weight 0.
    pub(in crate::compose) fn vanishing_gradient(
        &self,
        parts: List<'_>,
        at: Vanishing<'_>,
        mut sums: Sums<'_>,
    ) -> Result<()> {
        let (count, mut scores) =
            (self.count(), self.table(parts, &[at.values], &|part, x| part.scores(&x[0]))?);
        if matches!(self.support, Support::Mixed(..)) {
            let masses = self.table(parts, &[at.values], &|part, x| {
                part.masses(&x[0])?.summed(self.event.len())
            })?;
            scores = scores.mapped(|k, score| {
                if (masses[k] == 0.0) == at.is_density { score } else { f64::NEG_INFINITY }
            });
        }
        let logs = self.ln_weights.spread(scores.shape())?;
        let is_zero = |k: usize| scores[k] == f64::NEG_INFINITY && logs[k] > f64::NEG_INFINITY;
        let weights = logs.map(|k, _| if is_zero(k) { at.weights[k / count] } else { 0.0 })?;
        let ln_factors = logs.map(|k, log| log + at.ln_factors[k / count])?;
        self.pull_vanishing(
            parts,
            Quantity::LogProb,
            Vanishing { weights: &weights, ln_factors: &ln_factors, ..at },
            &mut sums,
        )?;
        let term = |k: usize| at.term(k / count, scores[k]);
        match self.chooser.form.params[0].role {
            Role::Chance => sums.add(self.place_of_weights(&sums), || {
                at.weights.map(|i, _| term(2 * i + 1) - term(2 * i))
            }),
            Role::Weights => {
                let totals = self.totals_of_weights(at.weights.shape())?;
                sums.add(0, || scores.map(|k, _| term(k) / totals[k / count]))
            }
            _ => Ok(()),
        }
    }

    /// The sums of the weights as they were given.
    fn totals_of_weights(&self, shape: &[usize]) -> Result<Dense> {
        Dense::of(&self.chooser.tensors()[0])?.summed(1)?.spread(shape)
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
        let mut rises = ratios.map(|_, ratio| exp_m1(ratio))?;
        // The gains add up to 0, and the others have the digits that a dominant component's lacks.
        for i in (0..gains.len()).filter(|&i| logs[i] > -0.1 && logs[i] + ratios[i] > -0.1) {
            gains[i] = -(i / count * count..)
                .take(count)
                .filter(|&k| k != i)
                .map(|k| gains[k])
                .sum::<f64>();
            rises[i] = gains[i] / exp(logs[i]);
        }
        match param.role {
            Role::Chance => Dense::from_fn(weights.shape(), |i| {
                weighted(weights[i], rises[2 * i + 1] - rises[2 * i])
            }),
            Role::LogOdds => {
                Dense::from_fn(weights.shape(), |i| weighted(weights[i], gains[2 * i + 1]))
            }
            Role::Weights => {
                let totals = self.totals_of_weights(weights.shape())?;
                Dense::from_fn(ratios.shape(), |i| {
                    weighted(weights[i / count], rises[i] / totals[i / count])
                })
            }
            _ => Dense::from_fn(ratios.shape(), |i| weighted(weights[i / count], gains[i])),
        }
    }
}
