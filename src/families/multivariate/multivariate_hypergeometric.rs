use crate::families::discrete::hypergeometric::Formulas as OneKind;
use crate::families::toolkit::*;
use crate::families::weights::are_counts;
use crate::random::Single;
use crate::tensor::reduce::sum;

family! {
    /// The numbers of each kind among `draws` items taken without replacement, where there are `counts` of each.
    ///
    /// Mass: `Π C(counts, k) / C(Σ counts, draws)`.
    ///
    /// The parameters are the `m` and `n` of SciPy's `multivariate_hypergeom`. The entropy has no closed form.
    ///
    #[cfg_attr(doc, doc = plot!("multivariate_hypergeometric"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let hand = MultivariateHypergeometric::new([2, 2, 2], 3)?;
    /// assert!((hand.prob([1, 1, 1])?[[]] - 0.4).abs() < 1e-15);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a chain of hypergeometric draws, each of one kind against those after it.
    #[doc(alias("multivariate_hypergeom"))]
    pub vector integral MultivariateHypergeometric "multivariate_hypergeometric" {
        /// From the counts along the last axis, which add up to at most 2^53, and the number of items taken.
        new([counts[1]: Count, draws: Count]) => &Formulas;
    }
}

impl<P: crate::Float, S: crate::Element> crate::Moments<P, S> for MultivariateHypergeometric<P, S> {}

/// The tables are the counts, and the population with the draws.
struct Formulas;

impl Joint for Formulas {
    fn support(&self) -> Support {
        Support::Partitions(Bound::Parameter("draws"))
    }

    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)> {
        let (event, counts) = (given.event(0)?, given.table(0)?);
        let totals = tabulate([&counts, &given.table(1)?], 2, |[counts, draws], out| match counts
            .iter()
            .map(|&count| count as u128)
            .sum::<u128>()
        {
            all if all > 1 << 53 => {
                Err(error!(Parameter, "`counts` must add up to at most 2^53, but add up to {all}"))
            }
            all if draws[0] > all as f64 => Err(error!(
                Parameter,
                "`draws` must be at most the sum of `counts`, but is {} of {all}", draws[0]
            )),
            all => {
                out.copy_from_slice(&[all as f64, draws[0]]);
                Ok(())
            }
        })?;
        Ok((event, [counts, totals].into_iter().collect()))
    }

    /// Each kind against those after it is a hypergeometric, and these logs have one sign.
    fn log_prob(&self, at: &At<'_>, events: &mut [f64], out: &mut [f64]) -> Result<()> {
        for (event, slot) in events.chunks(at.width()).zip(out) {
            let (mut all, mut drawn) = (at.rows[1][0], at.rows[1][1]);
            let is_inside = are_counts(event)
                && sum(event) == drawn
                && event.iter().zip(at.rows[0]).all(|(k, count)| k <= count);
            *slot = if is_inside { 0.0 } else { f64::NEG_INFINITY };
            for (&k, &count) in event.iter().zip(at.rows[0]).filter(|_| is_inside) {
                *slot += OneKind::exact_log_prob([all, count, drawn], k).unwrap_or(f64::NAN);
                (all, drawn) = (all - count, drawn - k);
            }
        }
        Ok(())
    }

    fn gradient(
        &self,
        _: &At<'_>,
        events: &mut [f64],
        _: &[f64],
        _: &mut [&mut [f64]],
    ) -> Result<()> {
        events.fill(0.0);
        Ok(())
    }

    fn sample(&self, frame: &Frame<'_>, source: Source) -> Result<Dense> {
        frame.simulate(source, &|at, rng, event| {
            let (mut all, mut drawn, mut draws) =
                (at.rows[1][0], at.rows[1][1], Single { rng, dtype: crate::DType::F64 });
            for (slot, &count) in event.iter_mut().zip(at.rows[0]) {
                *slot = if count == all {
                    drawn
                } else {
                    OneKind::sample(&mut draws, [all, count, drawn].map(Number)).0
                };
                (all, drawn) = (all - count, drawn - *slot);
            }
        })
    }

    fn summary(&self, at: &At<'_>, summary: Summary, i: usize) -> Option<f64> {
        match summary {
            Mode | Entropy => None,
            _ => <crate::Hypergeometric>::forms()[0]
                .summary(&[at.rows[1][0], at.rows[0][i], at.rows[1][1]], summary),
        }
    }

    fn covariance(&self, at: &At<'_>, i: usize, j: usize) -> Option<f64> {
        let (counts, all, drawn) = (at.rows[0], at.rows[1][0], at.rows[1][1]);
        Some(if drawn == all || drawn == 0.0 {
            0.0
        } else {
            0.0 - drawn * (counts[i] / all) * (counts[j] / all) * ((all - drawn) / (all - 1.0))
        })
    }
}
