use super::multinomial::Formulas;
use crate::family;

family! {
    /// A categorical draw as a vector: 1 at its class and 0 elsewhere.
    ///
    /// Mass: the normalised weight of that class.
    ///
    /// It is PyTorch's `OneHotCategorical` and ZhuSuan's `OnehotCategorical`: a multinomial with
    /// one trial.
    ///
    #[cfg_attr(doc, doc = plot!("one_hot_categorical"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// assert_eq!(OneHotCategorical::new([1.0, 1.0])?.prob([0, 1])?[[]], 0.5);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is that multinomial's.
    #[doc(alias("OnehotDiscrete"))]
    pub vector discrete OneHotCategorical "one_hot_categorical" {
        /// From weights, which need not add up to 1.
        new(probs[1]: NonNegative as Weights) => &Formulas::<false, true>;
        /// From the logs of the weights. Minus infinity rules a class out.
        from_logits(logits[1]: LogWeight as LogWeights) => &Formulas::<true, true>;
    }
}

impl<P: crate::Float, S: crate::Element> crate::Moments<P, S> for OneHotCategorical<P, S> {}
