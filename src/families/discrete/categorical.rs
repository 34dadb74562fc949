use crate::drivers::tabulated::driver::{Listing, Tabulated, Terms};
use crate::drivers::tabulated::rows::{Rows, table};
use crate::families::toolkit::*;
use crate::families::weights::{
    add_class_slopes, between_classes, expect_weight, normalize, unit_slope,
};
use crate::tensor::TensorRef;

family! {
    /// The categorical distribution: one of the classes `0..K`, by the weights on the last axis.
    ///
    /// Mass: `probs[k] / sum(probs)`, or the softmax of the logits.
    ///
    /// The parameters are PyTorch's; ZhuSuan takes the logits.
    ///
    #[cfg_attr(doc, doc = plot!("categorical"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let classes = Categorical::new([[1.0, 0.0, 3.0], [0.0, 1.0, 0.0]])?;
    /// assert_eq!(classes.batch_shape(), [2]);
    /// assert_eq!(classes.sample(&mut Stream::new(1), ())?[1], 1);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A single distribution is drawn in constant time from an alias table (Walker, 1977), a batch
    /// by binary search: in long rows first for a chunk, which takes one pass over them. Other
    /// tables are the size of the parameters. All are built on first use.
    #[doc(alias("Discrete", "WeightedIndex"))]
    pub discrete Categorical "categorical" {
        /// From weights, which need not add up to 1.
        new(probs[1]: NonNegative as Weights) => &driver::<false>();
        /// From the logs of the weights. Minus infinity rules a class out.
        from_logits(logits[1]: LogWeight as LogWeights) => &driver::<true>();
    }
}

const fn driver<const LOG: bool>() -> Tabulated {
    Tabulated {
        listing: if LOG { Listing::LogWeights } else { Listing::Weights },
        check: expect_weight::<LOG>,
        rows: rows::<LOG>,
        gradient: gradient::<LOG>,
        divergence: |p, q| Some(between_classes(p, q)),
        estimator: estimator::<LOG>,
    }
}

fn rows<const LOG: bool>(values: &[TensorRef<'_>], batch: &[usize]) -> Result<Rows> {
    let (width, given) = (values[0].shape()[batch.len()], values[0].to_row_major::<f64>()?);
    let count = given.len() / width;
    let (mut weights, mut logs) = (table(count, width)?, table(count, width)?);
    for ((given, weights), logs) in
        given.chunks(width).zip(weights.chunks_mut(width)).zip(logs.chunks_mut(width))
    {
        normalize::<LOG>(given, weights, logs);
    }
    Rows::new(batch, width, [weights, logs], None)
}

fn gradient<const LOG: bool>(
    Terms { params, ln_masses, ranges }: &Terms<'_>,
    out: &mut [&mut [f64]],
) -> Result<()> {
    let (singles, mut counts) =
        (ranges.iter().filter(|term| term.0.len() == 1), Dense::zeros(&[ln_masses.len()])?);
    singles.for_each(|(range, _, weight)| counts[range.start] += weight);
    let unit = (!LOG).then(|| unit_slope(params[0], ln_masses));
    add_class_slopes(&counts, ln_masses, unit, out[0]);
    for (range, ln_mass, weight) in ranges.iter().filter(|term| term.0.len() != 1) {
        for (k, (slot, &log)) in out[0].iter_mut().zip(*ln_masses).enumerate() {
            // A class in the range gains the odds against the range, and any other loses 1.
            let (sign, ln_size) = if range.contains(&k) {
                (1.0, of::ln_1m_exp(*ln_mass) - ln_mass)
            } else {
                (-1.0, 0.0)
            };
            *slot += of::times_exp(
                weight * sign * unit.unwrap_or(1.0),
                ln_size + if LOG { log } else { 0.0 },
            );
        }
    }
    Ok(())
}

const MAX_CLASSES: f64 = (1 << 24) as f64;

/// The weight of each class.
pub(in crate::families) fn tally(task: &Task<'_>) -> Result<Dense> {
    task.check()?;
    let (support, greatest) = (task.form.support(), (task.greatest)());
    if greatest >= MAX_CLASSES {
        return Err(error!(Value, "class {greatest} is beyond the 2^24 that can be fitted"));
    }
    let mut counts = Dense::zeros(&[greatest as usize + 1])?;
    task.data.rows().for_each(|row| {
        counts[task.data.stand_in(row, support).min(greatest) as usize] += task.data.weight(row)
    });
    // Censored rows may belong to any class, so the search starts with some weight in each.
    let prior = if task.data.censored.is_some() {
        0.1 * task.data.total() / counts.len() as f64
    } else {
        0.0
    };
    Ok(counts.mapped(|_, count| count + prior))
}

fn estimator<const LOG: bool>(task: &Task<'_>) -> Result<Option<Solution>> {
    let counts = tally(task)?;
    let (total, free) = (counts.iter().sum::<f64>(), task.free() * (counts.len() - 1));
    let (shares, spread) =
        (counts.mapped(|_, count| count / total), |p: f64| (p * (1.0 - p) / total).sqrt());
    let errors = shares.map(|_, p| if LOG { spread(p) / p } else { spread(p) })?;
    let estimate =
        task.conclude(vec![shares.mapped(|_, p| if LOG { ln(p) } else { p })], vec![errors], free)?;
    Ok(Some(if task.data.censored.is_some() && free > 0 {
        Solution::Climb(estimate.values, 0)
    } else {
        Solution::Found(estimate)
    }))
}
