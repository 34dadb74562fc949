use super::categorical::tally;
use crate::drivers::tabulated::driver::{Listing, Tabulated, Terms};
use crate::drivers::tabulated::rows::{Rows, table};
use crate::families::toolkit::*;
use crate::tensor::TensorRef;

family! {
    /// The Poisson-binomial distribution: the successes in independent trials that each have a chance of their own.
    ///
    /// Mass: the coefficient of `z^k` in the product of `1 - p + p z` over the trials' chances `p`.
    ///
    /// It is SciPy's `poisson_binom` and Stan's `poisson_binomial`. A fit takes as many trials as the greatest
    /// count.
    ///
    #[cfg_attr(doc, doc = plot!("poisson_binomial"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let seats = PoissonBinomial::new([0.5f64, 0.2, 0.9])?;
    /// assert!((seats.prob_one(3)? - 0.09).abs() < 1e-15);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A table of the masses is built on first use, from their ratios, in a time that is quadratic in the number of
    /// trials. So the far tails keep their digits.
    #[doc(alias("poisson_binom", "dpoibin"))]
    pub discrete PoissonBinomial "poisson_binomial" {
        /// From the chances of at most 20,000 trials, along the last axis.
        new(probs[1]: Probability as Chance) => &driver::<Probs>();
        /// From their log odds.
        from_logits(logits[1]: Extended as LogOdds) => &driver::<Logits>();
    }
}

const MAX_TRIALS: usize = 20_000;

const fn driver<O: Odds>() -> Tabulated {
    Tabulated {
        listing: Listing::Trials,
        check: |given, _| match given.axes(0).1[0] {
            ..=MAX_TRIALS => Ok(()),
            trials => Err(error!(
                Parameter,
                "`{}` must have at most {MAX_TRIALS} trials, but has {trials}",
                given.name(0)
            )),
        },
        rows: rows::<O>,
        gradient: gradient::<O>,
        divergence: |_, _| None,
        estimator: estimator::<O>,
    }
}

/// The log of each mass over the one before, for trials of these finite log odds.
///
/// A trial of odds `w` turns each ratio `r` into `s (r + w)/(s + w)`, where `s` is the one before. Nothing is subtracted.
fn ln_ratios(logits: &[f64]) -> Result<Dense> {
    let is_moderate = logits.iter().all(|logit| logit.abs() < 300.0);
    let (mut old, mut new) = (Dense::zeros(&[logits.len()])?, Dense::zeros(&[logits.len()])?);
    for (n, &logit) in logits.iter().enumerate() {
        old[n] = if is_moderate { 0.0 } else { f64::NEG_INFINITY };
        let (odds, pairs) = (exp(logit), new[1..=n].iter_mut().zip(&old[..n]).zip(&old[1..]));
        if is_moderate {
            pairs.for_each(|((slot, before), own)| {
                *slot = before * ((own + odds) / (before + odds))
            });
        } else {
            pairs.for_each(|((slot, &before), &own)| {
                *slot = of::ln_add_exp(own, logit) - of::softplus(logit - before)
            });
        }
        new[0] = if is_moderate { old[0] + odds } else { of::ln_add_exp(old[0], logit) };
        std::mem::swap(&mut old, &mut new);
    }
    Ok(if is_moderate { old.mapped(|_, ratio| ln(ratio)) } else { old })
}

fn rows<O: Odds>(values: &[TensorRef<'_>], batch: &[usize]) -> Result<Rows> {
    let (trials, given) = (values[0].shape()[batch.len()], values[0].to_row_major::<f64>()?);
    let (count, width) = (batch.iter().product(), trials + 1);
    let mut logs = table(count, width)?;
    for (row, logs) in logs.chunks_mut(width).enumerate() {
        let logits = given[row * trials..][..trials]
            .iter()
            .map(|&own| O::chance(own))
            .map(|own| own.ln_p - own.ln_q);
        let certain = logits.clone().filter(|&logit| logit == f64::INFINITY).count();
        let ratios = ln_ratios(&logits.filter(|logit| logit.is_finite()).try_vec()?)?;
        logs.fill(f64::NEG_INFINITY);
        let (own, mode) = (
            &mut logs[certain..=certain + ratios.len()],
            ratios.partition_point(|&log| log > 1e-15),
        );
        own[mode] = 0.0;
        (mode..ratios.len()).for_each(|k| own[k + 1] = own[k] + ratios[k]);
        (0..mode).rev().for_each(|k| own[k] = own[k + 1] - ratios[k]);
        let ln_total = ln_1p(own[..mode].iter().chain(&own[mode + 1..]).map(|&log| exp(log)).sum());
        own.iter_mut().for_each(|log| *log -= ln_total);
    }
    Rows::new(batch, width, [logs.iter().map(|&log| exp(log)).try_vec()?, logs], None)
}

/// Writes the log masses without one trial. The recurrence runs from each end as far as it takes off at most half.
fn without(logs: &[f64], Chance { ln_p, ln_q, .. }: Chance, rest: &mut [f64]) {
    let less = |whole: f64, part: f64| {
        if whole == f64::NEG_INFINITY {
            whole
        } else {
            whole + of::ln_1m_exp((part - whole).min(0.0))
        }
    };
    let (mut done, mut before) = (0, f64::NEG_INFINITY);
    while done < rest.len() && ln_q > f64::NEG_INFINITY && ln_p + before <= logs[done] - LN_2 {
        before = less(logs[done], ln_p + before) - ln_q;
        (rest[done], done) = (before, done + 1);
    }
    let mut after = f64::NEG_INFINITY;
    for k in (done..rest.len()).rev() {
        after = less(logs[k + 1], ln_q + after) - ln_p;
        rest[k] = after;
    }
}

/// A range gains by a trial's success what the others have just below it, and loses what they have at its end.
fn gradient<O: Odds>(
    Terms { params, ln_masses, ranges }: &Terms<'_>,
    out: &mut [&mut [f64]],
) -> Result<()> {
    let mut terms = ranges.iter().filter(|term| term.1 > f64::NEG_INFINITY).cloned().try_vec()?;
    terms.sort_by_key(|term| (term.0.start, term.0.end));
    terms.dedup_by(|later, first| (later.0 == first.0).then(|| first.2 += later.2).is_some());
    let mut rest = Dense::zeros(&[params[0].len()])?;
    for (slot, &own) in out[0].iter_mut().zip(params[0]) {
        let chance = O::chance(own);
        without(ln_masses, chance, &mut rest);
        let below = |k: usize| rest.get(k.wrapping_sub(1)).copied().unwrap_or(f64::NEG_INFINITY);
        let ln_unit = if O::IS_LOG { chance.ln_p + chance.ln_q } else { 0.0 };
        for (range, ln_mass, weight) in &terms {
            let [gain, loss] = [range.start, range.end].map(|k| exp(below(k) + ln_unit - ln_mass));
            *slot += weight * (gain - loss);
        }
    }
    Ok(())
}

/// Starts from chances whose logits are evenly spread about that of the mean share, since equal ones would stay equal.
fn estimator<O: Odds>(task: &Task<'_>) -> Result<Option<Solution>> {
    let counts = tally(task)?;
    let trials = counts.len() - 1;
    let mean =
        (0..counts.len()).map(|k| k as f64 * counts[k]).sum::<f64>() / counts.iter().sum::<f64>();
    let centre = of::logit((mean / trials as f64).clamp(0.01, 0.99));
    let spread =
        |i: usize| O::parameter(of::sigmoid(centre + (2 * i + 1) as f64 / trials as f64 - 1.0));
    task.start(vec![Dense::from_fn(&[trials], spread)?])
}
