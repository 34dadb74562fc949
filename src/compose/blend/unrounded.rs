//! A mixture on unrounded points.

use super::{Blend, List};
use crate::compose::expectation;
use crate::compose::toolkit::*;
use crate::special::ln_sum_exp;
use crate::special::logs::of::ln_1m_exp;
use crate::tensor::Slabs;

/// A component's results at some points, and their ranks if those may differ.
type Ranked<'a> = &'a dyn Fn(&dyn RawDistribution, &Points) -> Result<(Dense, Option<Dense>)>;

impl Blend {
    /// The log of the weighted mean of the exponentials of the components' results, of which only those
    /// with the highest rank count.
    fn precise_ln_mean(&self, parts: List<'_>, x: &Points, operation: Ranked<'_>) -> Result<Dense> {
        let (lead, size) = (
            &x.shape()[..x.shape().len() - self.event.len()],
            self.event.iter().product::<usize>(),
        );
        let (width, mut results) = (
            if self.batched { self.count() } else { 1 },
            Dense::from_fn(lead, |_| f64::NEG_INFINITY)?,
        );
        for slab in Slabs::new(lead, &self.batch, size * width).all() {
            let (results, mut highest) =
                (&mut results[slab.start..][..slab.len()], Dense::zeros(&slab.shape)?);
            let shape =
                join(&join(&slab.shape, &[width][..usize::from(self.batched)]), &self.event);
            let x =
                Points::from_fn(&shape, |k| x[(slab.start + k / size / width) * size + k % size])?;
            for (first, &part) in parts.iter().enumerate() {
                let (logs, ranks) = operation(part, &x)?;
                let mut terms =
                    self.ln_terms(first, logs.reshaped(&join(&slab.shape, &[width])))?;
                for (i, row) in terms.chunks_mut(width).enumerate() {
                    if let Some(ranks) = ranks.as_ref().map(|ranks| &ranks[i * width..][..width]) {
                        let top = (0..width)
                            .filter(|&k| row[k] > f64::NEG_INFINITY)
                            .fold(highest[i], |top, k| top.max(ranks[k]));
                        if top > highest[i] {
                            (highest[i], results[i]) = (top, f64::NEG_INFINITY);
                        }
                        (0..width)
                            .filter(|&k| ranks[k] < top)
                            .for_each(|k| row[k] = f64::NEG_INFINITY);
                    }
                    let own = if width == 1 { row[0] } else { ln_sum_exp(row) };
                    results[i] = if own.is_nan() { own } else { ln_add_exp(results[i], own) };
                }
            }
        }
        Ok(results)
    }

    pub(in crate::compose) fn precise_scores(&self, parts: List<'_>, x: &Points) -> Result<Dense> {
        self.precise_ln_mean(parts, x, &|part, x| {
            let masses = || {
                let masses = part.masses(&x.values()?.tensor())?;
                masses
                    .mapped(|k, own| if x[k].is_exact() { own } else { 0.0 })
                    .summed(self.event.len())
            };
            Ok((
                part.precise_scores(x)?,
                matches!(self.support, Support::Mixed(..)).then(masses).transpose()?,
            ))
        })
    }

    pub(in crate::compose) fn precise_tails(
        &self,
        parts: List<'_>,
        upper: bool,
        x: &Points,
    ) -> Result<Dense> {
        let side = |upper| {
            self.precise_ln_mean(parts, x, &|part, x| Ok((part.precise_tails(upper, x)?, None)))
        };
        let own = side(upper)?;
        // The log of a sum near 1 has lost its digits, which the other tail has kept.
        let is_near_one = |log: f64| log > -0.1;
        if !own.iter().any(|&log| is_near_one(log)) {
            return Ok(own);
        }
        let other = side(!upper)?;
        Ok(own.mapped(|i, log| if is_near_one(log) { ln_1m_exp(other[i]) } else { log }))
    }

    pub(in crate::compose) fn precise_draws(
        &self,
        parts: List<'_>,
        source: Source,
        shape: &[usize],
    ) -> Result<Points> {
        let (mut draws, size) =
            (Points::from_fn(shape, |_| Precise::NAN)?, self.event.iter().product::<usize>());
        for slab in Slabs::new(
            &shape[..shape.len() - self.event.len()],
            &self.batch,
            self.scratch_of_draws(parts),
        )
        .all()
        {
            let own: Points = self.draws(parts, source, &slab)?;
            draws[slab.start * size..][..own.len()].copy_from_slice(&own);
        }
        Ok(draws)
    }

    pub(in crate::compose) fn landmarks(
        &self,
        parts: List<'_>,
        with_centres: bool,
    ) -> Result<Vec<Landmarks>> {
        let mut all = Vec::new();
        for part in parts {
            for mut group in part.landmarks(with_centres)? {
                if self.batched {
                    group = group.gathered(
                        &part.batch_shape()[..part.batch_shape().len() - 1],
                        self.count(),
                    );
                }
                try_push(&mut all, group)?;
            }
        }
        Ok(all)
    }

    pub(in crate::compose) fn integrals(
        &self,
        whole: &dyn RawDistribution,
        parts: List<'_>,
        query: &Query<'_>,
    ) -> Result<Vec<Total>> {
        if query.is_entropy {
            return self.entropy(whole, parts, query);
        }
        let (width, column) =
            (if self.batched { self.count() } else { 1 }, join(query.shape(), &[1]));
        let (shape, mut totals) =
            (join(query.shape(), &[width]), query.range[0].iter().map(|_| Total::ZERO).try_vec()?);
        for (first, &part) in parts.iter().enumerate() {
            let own = if self.batched {
                let range = [
                    &query.range[0].spread_as(&column, &shape)?,
                    &query.range[1].spread_as(&column, &shape)?,
                ];
                expectation::integrals(
                    part,
                    &Query {
                        range,
                        integrand: &|x| x.with_last_axis_first(query.integrand),
                        ..*query
                    },
                )?
            } else {
                expectation::integrals(part, query)?
            };
            let ln_weights = Self::columns(&self.ln_weights, first, &shape)?;
            own.into_iter().enumerate().for_each(|(k, own)| {
                totals[k / width] = totals[k / width].plus(own.weighted(ln_weights[k]))
            });
        }
        Ok(totals)
    }
}
