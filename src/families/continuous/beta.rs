use std::f64::consts::TAU;

use crate::families::toolkit::*;
use crate::random::gamma::beta;

family! {
    /// The beta distribution, on 0 to 1.
    ///
    /// Density: `x^(alpha-1) (1-x)^(beta-1) / B(alpha, beta)`.
    ///
    /// The parameters are SciPy's `a` and `b`, R's `shape1` and `shape2`, and PyTorch's
    /// `concentration1` and `concentration0`. A draw is the share of one of two gamma draws.
    ///
    /// ```
    /// # use variate::prelude::*;
    /// assert!((Beta::new(2.0f64, 2.0)?.prob_one(0.5)? - 1.5).abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    #[doc(alias = "dbeta")]
    continuous Beta "beta" {
        /// From the two concentrations.
        new(alpha: Positive, beta: Positive) = Formulas;
    }
}

pub(crate) struct Formulas;

impl Family<2, 3> for Formulas {
    const SUPPORT: Support = Support::UNIT_INTERVAL;

    /// Stirling's formula on `B(a + 1, b + 1)`, whose arguments are at least 1.
    #[inline(always)]
    fn prepare<R: Real>([a, b]: [R; 2]) -> [R; 3] {
        let total = (a + 1.0) + (b + 1.0);
        let (u, v) = (total * (a + 1.0).recip(), total * (b + 1.0).recip());
        let shift = (a / (a + b) * u) * (b / (a + b + 1.0) * v);
        let factor = shift * (u * v * total * (1.0 / TAU)).sqrt();
        [u, v, ln_if_normal(factor) + beta_remainder(a + 1.0, b + 1.0)]
    }

    #[inline(always)]
    fn log_prob<R: Real>([a, b]: [R; 2], [u, v, constant]: [R; 3], x: R) -> Sum<R> {
        power_term(a - 1.0, a + 1.0, x * u) + power_term(b - 1.0, b + 1.0, (-x + 1.0) * v) + constant
    }

    fn repair([a, b]: [f64; 2], x: f64) -> Option<f64> {
        Some(ln_beta_density(a, b, Chance::from_prob(x)))
    }

    fn sample<D: Draws>(draws: &mut D, params: [D::Column; 2]) -> D::Column {
        beta(draws, params)
    }
}
