use crate::families::toolkit::*;
use crate::families::weights::{add_class_slopes, are_counts, masses, take_counts};

family! {
    /// The score of a bag of categorical draws: a multinomial without its coefficient, and of any
    /// total. It has no count, so `sample` is an error of kind `Unsupported`.
    ///
    /// Mass: `Π p^k`, with `p` the softmax of the logits.
    ///
    /// It is ZhuSuan's `UnnormalizedMultinomial`, the likelihood of a bag of words.
    ///
    #[cfg_attr(doc, doc = plot!("unnormalized_multinomial"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let words = UnnormalizedMultinomial::new([0.0f64, 0.0])?;
    /// assert!((words.prob([2, 1])?[[]] - 0.125).abs() < 1e-15);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A score is the sum of the counts times the log-softmax.
    #[doc(alias("BagofCategoricals"))]
    pub vector discrete UnnormalizedMultinomial "unnormalized_multinomial" {
        /// From the logs of the weights. Minus infinity rules a class out.
        new(logits[1]: LogWeight as LogWeights) => &Formulas;
    }
}

struct Formulas;

impl Joint for Formulas {
    fn support(&self) -> Support {
        Support::COUNTS
    }

    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)> {
        masses::<true>(given)
    }

    fn log_prob(&self, at: &At<'_>, events: &mut [f64], out: &mut [f64]) -> Result<()> {
        for (event, slot) in events.chunks(at.width()).zip(out) {
            let terms = event.iter().zip(at.rows[1]).map(|(&k, &log)| times_log(k, log));
            *slot = if are_counts(event) { terms.sum() } else { f64::NEG_INFINITY };
        }
        Ok(())
    }

    fn gradient(
        &self,
        at: &At<'_>,
        events: &mut [f64],
        weights: &[f64],
        out: &mut [&mut [f64]],
    ) -> Result<()> {
        add_class_slopes(&take_counts(events, weights, at.width())?, at.rows[1], None, out[0]);
        Ok(())
    }

    fn sample(&self, _: &Frame<'_>, _: Source) -> Result<Dense> {
        Err(error!(Unsupported, "without a count there is nothing to draw; use `multinomial`"))
    }
}
