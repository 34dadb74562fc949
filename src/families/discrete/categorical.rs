use crate::distribution::finite::{Finite, Listing, Terms};
use crate::distribution::rows::{Rows, table};
use crate::families::toolkit::*;
use crate::families::weights::{add_class_slopes, expect_weight, normalize, unit_slope};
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
    discrete Categorical "categorical" {
        /// From weights, which need not add up to 1.
        new(probs[1]: NonNegative as Weights) => &Finite { listing: Listing::Weights, check: expect_weight::<false>, rows: rows::<false>, gradient: gradient::<false> };
        /// From the logs of the weights. Minus infinity rules a class out.
        from_logits(logits[1]: LogWeight as LogWeights) => &Finite { listing: Listing::LogWeights, check: expect_weight::<true>, rows: rows::<true>, gradient: gradient::<true> };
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
