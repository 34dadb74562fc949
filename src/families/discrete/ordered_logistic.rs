use crate::families::ordered::{Response, driver};
use crate::families::toolkit::*;

family! {
    /// The ordered logistic distribution: the number of `cutpoints` that a logistic variable around
    /// `loc` exceeds.
    ///
    /// Cdf: `sigmoid(cutpoints[k] - loc)`, for the classes from 0.
    ///
    /// Mass: the step of the cdf at each class.
    ///
    /// It is Stan's `ordered_logistic`, which counts from 1, and Pyro's, whose `predictor` is
    /// `loc`.
    ///
    #[cfg_attr(doc, doc = plot!("ordered_logistic"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let rating = OrderedLogistic::new(0.0f64, [-1.0, 0.0, 2.0])?;
    /// assert!((rating.cdf_one(1)? - 0.5).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A single distribution is drawn from an alias table, a batch by binary search. Tables of the
    /// size of the batch times the classes are built on first use.
    pub discrete OrderedLogistic "ordered_logistic" {
        /// From the location and the cutpoints, which rise along the last axis.
        new(loc: Finite, cutpoints[1]: Finite) => &driver::<Logit>();
    }
}

struct Logit;

impl Response for Logit {
    /// The difference of two sigmoids, as a product.
    #[inline(always)]
    fn ln_mass<R: Real>(loc: R, low: R, high: R) -> R {
        ln_1m_exp(low - high) - softplus(loc - high) - softplus(low - loc)
    }

    fn slopes(loc: f64, low: f64, high: f64) -> [f64; 3] {
        let (below, above, squeeze) =
            (of::sigmoid(low - loc), of::sigmoid(loc - high), 1.0 / exp_m1(high - low));
        [below - above, -(squeeze + below), squeeze + above]
    }

    fn quantile(p: f64) -> (f64, f64) {
        (ln_ratio(p, 1.0 - p), p * (1.0 - p))
    }
}
