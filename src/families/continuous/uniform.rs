use std::f64::consts::LN_2;

use crate::families::toolkit::*;

family! {
    /// The uniform distribution between `low` and `high`.
    ///
    /// Density: `1/(high - low)`, at both ends too. Draws stay below `high`, after rounding as well.
    ///
    /// SciPy's `loc` is `low` and its `scale` is `high - low`. R has `min` and `max`, ZhuSuan
    /// `minval` and `maxval`.
    ///
    /// ```
    /// # use variate::prelude::*;
    /// assert_eq!(Uniform::new(-1.0, 3.0)?.prob_one(0.0)?, 0.25);
    /// # Ok::<(), variate::Error>(())
    /// ```
    #[doc(alias("unif", "dunif"))]
    continuous Uniform "uniform" {
        /// From the two ends, with `low < high`.
        new(low: Finite, high: Finite) = Formulas;
    }
}

struct Formulas;

impl Family<2, 1> for Formulas {
    const SUPPORT: Support = Support::Interval(Bound::Parameter("low"), Bound::Parameter("high"));
    const RELATIONS: &'static [Relation] = &[Relation::Below(0, 1)];

    #[inline(always)]
    fn bounds<R: Real>([low, high]: [R; 2]) -> (R, R) {
        (low, high)
    }

    #[inline(always)]
    fn prepare<R: Real>([low, high]: [R; 2]) -> [R; 1] {
        [-(high - low).ln()]
    }

    #[inline(always)]
    fn log_prob<R: Real>(_: [R; 2], [constant]: [R; 1], x: R) -> Sum<R> {
        // Adding `x * 0` passes on a NaN.
        Sum::exact(x.mul_add(0.0, constant))
    }

    fn repair([low, high]: [f64; 2], _: f64) -> Option<f64> {
        Some(-ln(0.5 * high - 0.5 * low) - LN_2)
    }

    fn sample<D: Draws>(draws: &mut D, [low, high]: [D::Column; 2]) -> D::Column {
        let (u, dtype) = (draws.noise(Noise::Uniform), draws.dtype());
        let top = lanes!(draws, |high| high.below_in(dtype));
        // Measured from the nearer end, which keeps the digits there.
        lanes!(draws, |low, high, top, u| {
            (u * 2.0).mul_add(high * 0.5 - low * 0.5, u.gt(0.0).pick(low, high)).min(top)
        })
    }
}
