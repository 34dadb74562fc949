use crate::families::toolkit::*;
use crate::special::quadrature::{Integrand, integrate_outward};

family! {
    /// The continuous Bernoulli distribution (Loaiza-Ganem and Cunningham, 2019): an exponential
    /// density on 0 to 1.
    ///
    /// Density: in proportion to `probs^x (1 - probs)^(1-x)`, and so to `exp(logits x)`. A
    /// probability of 0 or 1 puts all the mass at that end.
    ///
    /// The parameters are PyTorch's.
    ///
    #[cfg_attr(doc, doc = plot!("continuous_bernoulli"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let flat = ContinuousBernoulli::new(0.5f64)?;
    /// assert!((flat.prob_one(0.3)? - 1.0).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Draws invert the cdf.
    pub continuous ContinuousBernoulli "continuous_bernoulli" {
        /// From the probability.
        new(probs: Probability as Chance) = Formulas<false>;
        /// From the log odds.
        from_logits(logits: Extended as LogOdds) = Formulas<true>;
    }
}

pub struct Formulas<const LOGITS: bool>;

impl<const LOGITS: bool> Formulas<LOGITS> {
    /// The slope of the log density.
    fn slope<R: Real>(parameter: R) -> R {
        if LOGITS { parameter } else { logit(parameter) }
    }

    fn slope_of(parameter: f64) -> f64 {
        Self::slope(Number::<f64>(parameter)).0
    }
}

/// The distances of `x` from the heavier end and from the lighter.
fn distances<R: Real>(slope: R, x: R) -> (R, R) {
    (slope.gt(0.0).pick(-x + 1.0, x), slope.gt(0.0).pick(x, -x + 1.0))
}

impl<const LOGITS: bool> Formulas<LOGITS> {
    /// What the log density and its gradient need of the parameters.
    fn terms<R: Real>([parameter]: [R; 1]) -> [R; 2] {
        let slope = Self::slope(parameter);
        [slope, exp_relative(-slope.abs()).ln()]
    }
}

impl<const LOGITS: bool> Family<1> for Formulas<LOGITS> {
    const SUPPORT: Support = Support::UNIT_INTERVAL;
    // They cancel near the uniform.
    const HAS_TAIL_SLOPES: bool = false;

    fn bounds<R: Real>([parameter]: [R; 1]) -> (R, R) {
        if LOGITS {
            unit_bounds(parameter)
        } else {
            (parameter.floor().abs(), -(-parameter).floor())
        }
    }

    fn log_prob<R: Real>(params: [R; 1], x: R) -> Sum<R> {
        let [slope, constant] = Self::terms(params);
        Sum::of(-slope.abs() * distances(slope, x).0) - constant
    }

    fn exact_log_prob([parameter]: [f64; 1], _: f64) -> Option<f64> {
        Self::slope_of(parameter).is_infinite().then_some(f64::INFINITY)
    }

    fn sample<D: Draws>(draws: &mut D, [parameter]: [D::Column; 1]) -> D::Column {
        let (slope, u) =
            (lanes!(draws, |parameter| Self::slope(parameter)), draws.noise(Noise::Uniform));
        lanes!(draws, |slope, u| Formulas::<true>::quantile([slope], TailMass::of_uniform(u))
            .max(0.0)
            .min(1.0))
    }

    fn tail<R: Real>([parameter]: [R; 1], x: R) -> Tail<R> {
        let slope = Self::slope(parameter);
        let ((near, far), rate, side) =
            (distances(slope, x), slope.abs(), slope.gt(0.0).pick(-1.0, 1.0));
        let total = exp_relative(-rate);
        let (heavy, light) =
            (near * exp_relative(-rate * near) / total, far * exp_relative(-rate * far) / total);
        Tail::lower(-side * light, -rate * near)
            .unless(heavy.lt(0.5), Tail::lower(side * heavy, 0.0))
    }

    fn quantile<R: Real>([parameter]: [R; 1], level: TailMass<R>) -> R {
        let (slope, Chance { p, q, .. }) = (Self::slope(parameter), level.chance());
        let (rising, growth) = (slope.gt(0.0), p * slope.exp_m1());
        // ln(1 + growth)/slope; where that cancels or overflows, from the heavier end.
        let direct = p * exp_relative(slope) * ln_relative(growth);
        let sum = rising.pick(q, p).mul_add((-slope.abs()).exp(), rising.pick(p, q));
        let is_direct =
            growth.gt(-0.5) & slope.lt(if R::IS_F32 { 80.0 } else { 709.0 }) & slope.is_finite();
        is_direct.pick(direct, sum.ln() / slope + rising.pick(1.0, 0.0))
    }

    fn guess(_: [f64; 1], _: TailMass) -> Option<f64> {
        Some(0.5)
    }

    fn moment([parameter]: [f64; 1], moment: Summary) -> Option<f64> {
        let slope = Self::slope_of(parameter);
        let (heavy_end, unit) = (f64::from(slope > 0.0), 1.0 / (1.0 + slope.abs()));
        let rate = slope.abs() * unit;
        let integral =
            |g: Integrand<'_>| integrate_outward(&|t| g(t) * exp(-rate * t), 1.0, 1.0 / unit);
        Some(match moment {
            Median => return None,
            Mean | Mode if slope == 0.0 => 0.5,
            Mode => heavy_end,
            // The series, where the integrals are all but symmetric.
            Skewness if slope.abs() < 1e-4 => -0.2 * 3.0f64.sqrt() * slope,
            Entropy if slope.abs() < 1e-3 => slope * slope * (slope * slope / 960.0 - 1.0 / 24.0),
            Entropy => {
                ln(of::exp_relative(-slope.abs())) + rate * integral(&|t| t) / integral(&|_| 1.0)
            }
            _ => integrated_moment(moment, heavy_end, unit * (1.0 - 2.0 * heavy_end), &integral),
        })
    }

    fn gradient<R: Real>(params @ [parameter]: [R; 1], x: R) -> (R, [R; 1]) {
        let [slope, _] = Self::terms(params);
        // The mean distance from the heavier end.
        let rate = Self::slope(parameter).abs();
        let series = [-1.0 / 12.0, 1.0 / 720.0, -1.0 / 30240.0, 1.0 / 1209600.0, -1.0 / 47900160.0];
        let near = rate.mul_add(rate.square().polynomial(&series), 0.5);
        let mean = rate
            .lt(if R::IS_F32 { 1.0 } else { 0.25 })
            .pick(near, rate.recip() - rate.exp_m1().recip());
        let gap = slope.gt(0.0).pick(mean - (-x + 1.0), x - mean);
        (
            slope,
            [if LOGITS { gap } else { div_or_zero(gap, parameter.mul_add(-parameter, parameter)) }],
        )
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 1]> {
        let probs = sample.moments().0.clamp(0.01, 0.99);
        vec![[if LOGITS { of::logit(probs) } else { probs }]]
    }
}
