use half::{bf16, f16};

use crate::dtype::DType;
use crate::families::toolkit::*;

family! {
    /// The uniform distribution between `low` and `high`.
    ///
    /// Density: `1/(high - low)`, at both ends too. Draws stay below `high`, after rounding as
    /// well.
    ///
    /// SciPy's `loc` is `low` and its `scale` is `high - low`. R has `min` and `max`, ZhuSuan
    /// `minval` and `maxval`.
    ///
    #[cfg_attr(doc, doc = plot!("uniform"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// assert_eq!(Uniform::new(-1.0, 3.0)?.prob_one(0.0)?, 0.25);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is measured from the nearer end, which keeps its digits there.
    #[doc(alias("unif", "dunif"))]
    pub continuous Uniform "uniform" {
        /// From the two ends, with `low < high`.
        new(low: Finite, high: Finite) = Formulas;
    }
}

pub struct Formulas;

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::Interval(Bound::Parameter("low"), Bound::Parameter("high"));

    const RELATIONS: &'static [Relation] = &[Relation::Below(0, 1)];

    #[inline(always)]
    fn bounds<R: Real>([low, high]: [R; 2]) -> (R, R) {
        (low, high)
    }

    #[inline(always)]
    fn log_prob<R: Real>([low, high]: [R; 2], x: R) -> Sum<R> {
        let constant = -(high - low).ln();
        // Adding `x * 0` passes on a NaN.
        Sum::exact(x.mul_add(0.0, constant))
    }

    fn exact_log_prob([low, high]: [f64; 2], _: f64) -> Option<f64> {
        Some(-ln_distance(low, high))
    }

    #[inline]
    fn sample<D: Draws>(draws: &mut D, [low, high]: [D::Column; 2]) -> D::Column {
        let (epsilon, least) = match draws.dtype() {
            DType::F16 => (f16::EPSILON.into(), f16::MIN_POSITIVE_SUBNORMAL.into()),
            DType::BF16 => (bf16::EPSILON.into(), bf16::MIN_POSITIVE_SUBNORMAL.into()),
            DType::F64 if !D::Real::IS_F32 => (f64::EPSILON, f64::from_bits(1)),
            _ => (f32::EPSILON.into(), f32::from_bits(1).into()),
        };
        // Just over half an ulp down, which rounds to the value before `high`.
        let top = lanes!(draws, |high| high
            .abs()
            .mul_add(-0.5 * epsilon * (1.0 + epsilon), high)
            .min(high - least));
        let u = draws.noise(Noise::Uniform);
        lanes!(draws, |low, high, top, u| Self::quantile([low, high], TailMass::of_uniform(u))
            .min(top))
    }

    #[inline(always)]
    fn tail<R: Real>([low, high]: [R; 2], x: R) -> Tail<R> {
        let [low, high, x] = within_range(high - low, [low, high, x]);
        let ln_small = ln_quotient((x - low).min(high - x), high - low);
        Tail::of(Chance::new(
            [(x - low) / (high - low), (high - x) / (high - low)],
            [ln_small, ln_small],
        ))
    }

    /// Measured from the nearer end, which keeps the digits there.
    #[inline(always)]
    fn quantile<R: Real>([low, high]: [R; 2], level: TailMass<R>) -> R {
        (level.mass * 2.0).mul_add(high * 0.5 - low * 0.5, level.in_upper().pick(high, low))
    }

    fn moment([low, high]: [f64; 2], moment: Summary) -> Option<f64> {
        Some(match moment {
            Mean | Median | Mode => low.midpoint(high),
            Variance | StdDev => dispersion(moment, high.midpoint(-low), 1.0 / 3.0),
            Skewness => 0.0,
            Kurtosis => -1.2,
            Entropy => ln_distance(low, high),
        })
    }

    fn gradient<R: Real>([low, high]: [R; 2], _: R) -> (R, [R; 2]) {
        let height = (high * 0.5 - low * 0.5).recip() * 0.5;
        (0.0.into(), [height, -height])
    }

    fn quantile_gradient([low, high]: [f64; 2], x: f64) -> [f64; 2] {
        [high.midpoint(-x), x.midpoint(-low)].map(|distance| distance / high.midpoint(-low))
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        vec![sample.ends().into()]
    }

    fn divergence(p: [f64; 2], q: [f64; 2]) -> Option<f64> {
        Some(between_uniforms(p, q, 0.0))
    }
}
