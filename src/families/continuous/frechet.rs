use crate::distribution::family;

family! {
    /// The Fréchet distribution, of heavy-tailed maxima: the reciprocal of a Weibull variable.
    ///
    /// Cdf: `exp(-(x/scale)^-concentration)`, for `x ≥ 0`.
    ///
    /// The concentration is the `c` of SciPy's `invweibull`. A draw is a power of an exponential.
    #[doc(alias("invweibull"))]
    continuous Frechet "frechet" {
        /// From the concentration and the scale.
        new(concentration: Positive, scale: Positive) = super::weibull::Power<true>;
    }
}
