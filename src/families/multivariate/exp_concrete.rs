use super::concrete::Relaxed;
use crate::family;

family! {
    /// The log of a [`Concrete`](crate::Concrete) variable, which does not underflow at a low
    /// temperature.
    ///
    /// Density: `(K-1)! t^(K-1) Π softmax(logits - t y)`, for `K` classes and `t = temperature`.
    ///
    /// It is ZhuSuan's `ExpConcrete` and PyTorch's `ExpRelaxedCategorical`.
    ///
    #[cfg_attr(doc, doc = plot!("exp_concrete"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let d = ExpConcrete::new(0.001f32, [0.0, 1.0, 2.0])?;
    /// assert!(d.log_prob_sum(d.sample(&mut Stream::new(1), 100)?)?.is_finite());
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is the log-softmax of `(logits + G)/temperature` for standard Gumbels `G`.
    #[doc(alias("ExpGumbelSoftmax", "ExpRelaxedCategorical"))]
    pub vector continuous ExpConcrete "exp_concrete" {
        /// From the temperature and the logits. Minus infinity rules a class out.
        new(temperature: Positive, logits[1]: LogWeight as LogWeights) => &Relaxed::<true>;
    }
}
