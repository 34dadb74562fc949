use crate::distribution::Form;
use crate::distribution::finite::{Finite, Listing};
use crate::distribution::rows::{Rows, table};
use crate::error::{Result, error};
use crate::families::toolkit::*;
use crate::simd::{Native, exponentiate, map_lanes};
use crate::tensor::shape::{indexed, unravel};
use crate::tensor::{TensorRef, reduce};

family! {
    /// The categorical distribution: one of the classes `0..K`, by the weights on the last axis.
    ///
    /// Mass: `probs[k] / sum(probs)`, or the softmax of the logits.
    ///
    /// The parameters are PyTorch's; ZhuSuan takes the logits. A single distribution is drawn in
    /// constant time from an alias table (Walker, 1977), a batch by binary search. The tables are
    /// built on first use, and are the size of the parameters.
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let classes = Categorical::new([[1.0, 0.0, 3.0], [0.0, 1.0, 0.0]])?;
    /// assert_eq!(classes.batch_shape(), [2]);
    /// assert_eq!(classes.sample(&mut Stream::new(1), ())?[1], 1);
    /// # Ok::<(), variate::Error>(())
    /// ```
    #[doc(alias("Discrete", "WeightedIndex"))]
    discrete Categorical "categorical" {
        /// From weights, which need not add up to 1.
        new(probs[1]: NonNegative) => &Finite { listing: Listing::Classes, check: check::<false>, rows: rows::<false> };
        /// From the logs of the weights. Minus infinity rules a class out.
        from_logits(logits[1]: LogWeight) => &Finite { listing: Listing::Classes, check: check::<true>, rows: rows::<true> };
    }
}

fn check<const LOG: bool>(form: &Form, values: &[TensorRef<'_>], extents: &[Extent]) -> Result<()> {
    let (weights, nothing) = (&values[0], if LOG { f64::NEG_INFINITY } else { 0.0 });
    let (batch, width) = weights.shape().split_at(weights.shape().len() - 1);
    let is_empty = |row: usize| (0..width[0]).all(|k| weights.at(row * width[0] + k).to_f64() == nothing);
    let suspects = if extents[0].low > nothing { 0 } else { batch.iter().product() };
    match (0..suspects).find(|&row| is_empty(row)) {
        None => Ok(()),
        Some(row) => {
            let name = form.params[0].name;
            let place = indexed(name, &unravel(row, batch));
            Err(error!(Parameter, "`{name}` must give some class a weight, but all of {place} is {nothing}"))
        }
    }
}

fn rows<const LOG: bool>(values: &[TensorRef<'_>], batch: &[usize]) -> Result<Rows> {
    let (width, given) = (values[0].shape()[batch.len()], values[0].to_row_major::<f64>()?);
    let count = given.len() / width;
    let (mut weights, mut logs) = (table(count, width)?, table(count, width)?);
    for ((given, weights), logs) in given.chunks(width).zip(weights.chunks_mut(width)).zip(logs.chunks_mut(width)) {
        let top = <f64 as Native>::extremes(given).1;
        // Relative to the heaviest class. Given weights are scaled exactly, so that ties stay ties.
        let unit = if LOG { 1.0 } else { Lane::<f64>(top.max(f64::MIN_POSITIVE)).decompose().1.min(1022.0).power_of_two().0 };
        map_lanes(&[given], logs, #[inline(always)] |[x]: [Lane<f64>; 1], [], []| if LOG { x - top } else { ln_quotient(x, Lane(top)) });
        match LOG {
            true => exponentiate(logs, weights),
            false => weights.iter_mut().zip(given).for_each(|(weight, given)| *weight = given / unit),
        }
        // Without that class, so that a log mass near 0 keeps its digits.
        let heaviest = given.iter().position(|&x| x == top).unwrap_or(0);
        let others = weights[..heaviest].chunks(1024).chain(weights[heaviest + 1..].chunks(1024));
        let ln_total = ln_1p(others.map(reduce::sum).sum::<f64>() / weights[heaviest]);
        logs.iter_mut().for_each(|log| *log -= ln_total);
    }
    Rows::new(batch, width, [weights, logs], None)
}
