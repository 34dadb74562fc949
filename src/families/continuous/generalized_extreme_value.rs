use super::generalized_pareto::{
    bend, bent_gradient, bent_velocity, far_end, magnification, straighten,
};
use crate::families::toolkit::*;
use crate::special::growth::Growth;

family! {
    /// The generalised extreme value distribution, of block maxima.
    ///
    /// Cdf: `exp(-(1 + tail z)^(-1/tail))`, with `z = (x - loc)/scale`. It is smooth through
    /// `tail = 0`, the Gumbel, and has an upper end when `tail < 0`.
    ///
    /// Density: `u^(1 + tail) exp(-u)/scale`, with `u = (1 + tail z)^(-1/tail)`.
    ///
    /// The tail is Coles's ξ; SciPy's `c` is `-tail`.
    ///
    #[cfg_attr(doc, doc = plot!("generalized_extreme_value"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let floods = GeneralizedExtremeValue::new(10.0, 2.0, -0.25)?;
    /// let century = floods.isf_one(0.01)?;
    /// assert!(10.0 < century && century < floods.quantile_one(1.0)?);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw transforms an exponential.
    #[doc(alias("genextreme", "GEV"))]
    pub continuous GeneralizedExtremeValue "generalized_extreme_value" {
        /// From the location, the scale and the tail index, which may be 0.
        new(loc: Finite as Location, scale: Positive as Scale, tail: Finite as TailIndex) = Formulas;
    }
}

pub struct Formulas;

impl Family<3> for Formulas {
    const SUPPORT: Support = Support::Interval(
        Bound::Derived("loc - scale/tail if tail > 0, else -inf"),
        Bound::Derived("loc - scale/tail if tail < 0, else inf"),
    );
    // They cancel near a tail of 0.
    const HAS_TAIL_SLOPES: bool = false;

    /// The formula finds the ends itself, which would be rounded here.
    fn bounds<R: Real>(_: [R; 3]) -> (R, R) {
        (f64::NEG_INFINITY.into(), f64::INFINITY.into())
    }

    fn ends(params @ [.., tail]: [f64; 3]) -> (f64, f64) {
        (
            if tail > 0.0 { far_end(params) } else { f64::NEG_INFINITY },
            if tail < 0.0 { far_end(params) } else { f64::INFINITY },
        )
    }

    fn log_prob<R: Real>(params @ [_, scale, tail]: [R; 3], x: R) -> Sum<R> {
        let ln_scale = scale.ln();
        let y = straighten(params, x, false);
        let sum = Sum::minus_exp(-y) - (tail + 1.0).times_log(y) - ln_scale;
        sum.widened(magnification(params, x) * ((-y).exp() + tail.abs() + 1.0))
    }

    /// At the lower end of the support, and past either.
    fn exact_log_prob(params: [f64; 3], x: f64) -> Option<f64> {
        let y = straighten(params.map(Number::<f64>), Number(x), false).0;
        (y.is_nan() || y < -710.0).then_some(f64::NEG_INFINITY)
    }

    fn sample<D: Draws>(draws: &mut D, [loc, scale, tail]: [D::Column; 3]) -> D::Column {
        let e = draws.noise(Noise::Exponential);
        lanes!(draws, |loc, scale, tail, e| bend([loc, scale, tail], -e.ln_normal()))
    }

    fn tail<R: Real>(params: [R; 3], x: R) -> Tail<R> {
        let y = straighten(params, x, true);
        Tail::of_hazard((-y).exp(), -y).flipped()
    }

    fn quantile<R: Real>(params: [R; 3], level: TailMass<R>) -> R {
        bend(params, -level.flipped().hazard().ln())
    }

    fn guess([loc, ..]: [f64; 3], _: TailMass) -> Option<f64> {
        Some(loc)
    }

    fn link(params @ [.., tail]: [Dual; 3]) -> Option<Link> {
        super::generalized_pareto::bent_link(params, Latent::LogExponential, -tail)
    }

    fn moment(params @ [loc, scale, tail]: [f64; 3], moment: Summary) -> Option<f64> {
        // The variable is loc - scale (E^step - 1)/step, for a standard exponential E.
        let growth = Growth::exponential(-tail);
        Some(match moment {
            Mean if tail >= 1.0 => f64::INFINITY,
            Mean if tail < -100.0 => loc - of::times_exp(scale, growth.ln_mean() - ln(-tail)),
            Mean => scale.fma(-growth.difference(1) * of::exp_relative(growth.ln_mean()), loc),
            Variance | StdDev => {
                let (factor, exponent) = growth.deviation();
                dispersion(moment, of::times_exp(factor * scale, exponent), 1.0)
            }
            Skewness => -growth.shape(3),
            Kurtosis => growth.shape(4),
            Median => return None,
            Mode if tail <= -1.0 => far_end(params),
            Mode => bend(params.map(Number::<f64>), Number(-ln_1p(tail))).0,
            Entropy => ln(scale) + EULER * (1.0 + tail) + 1.0,
        })
    }

    fn gradient<R: Real>(params: [R; 3], x: R) -> (R, [R; 3]) {
        let y = straighten(params, x, false);
        bent_gradient(params, x, y, (-y).exp_m1())
    }

    fn quantile_gradient(params: [f64; 3], x: f64) -> [f64; 3] {
        bent_velocity(params, x)
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 3]> {
        let (median, half_range) = (sample.median(), sample.half_range());
        vec![[
            median - 0.47 * half_range,
            (1.3 * half_range).max((median - sample.ends().0) / 4.0),
            0.01,
        ]]
    }
}
