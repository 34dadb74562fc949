use crate::families::toolkit::*;
use crate::special::quadrature::{Integrand, integrate_outward};

family! {
    /// The log-uniform, or reciprocal, distribution: each factor of ten between its ends is as likely as any other.
    ///
    /// Density: `1 / (x ln(high/low))`, from `low` to `high`.
    ///
    /// The ends are the `a` and `b` of SciPy's `loguniform`.
    ///
    #[cfg_attr(doc, doc = plot!("log_uniform"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let learning_rate = LogUniform::new(1e-5f64, 1e-1)?;
    /// assert!((learning_rate.cdf_one(1e-4)? - 0.25).abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw inverts the cdf from the nearer end, and stays within the ends after rounding.
    #[doc(alias("loguniform", "Reciprocal"))]
    pub continuous LogUniform "log_uniform" {
        /// From the two ends, with `0 < low < high`.
        new(low: Positive, high: Positive) = Formulas;
    }
}

pub struct Formulas;

/// `ln(high/low)`, in f32 too where the ratio overflows.
fn span<R: Real>(low: R, high: R) -> R {
    let own = ln_quotient(high, low);
    own.is_finite().pick(own, high.ln() - low.ln())
}

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::Interval(Bound::Parameter("low"), Bound::Parameter("high"));

    const RELATIONS: &'static [Relation] = &[Relation::Below(0, 1)];

    fn bounds<R: Real>([low, high]: [R; 2]) -> (R, R) {
        (low, high)
    }

    fn log_prob<R: Real>([low, high]: [R; 2], x: R) -> Sum<R> {
        Sum::of(-x.ln()) - ln_quotient(high, low).ln()
    }

    fn sample<D: Draws>(draws: &mut D, [low, high]: [D::Column; 2]) -> D::Column {
        let (span, u) = (lanes!(draws, |low, high| span(low, high)), draws.noise(Noise::Uniform));
        lanes!(draws, |low, high, span, u| times_exp(u.lt(0.0).pick(high, low), u * span)
            .max(low)
            .min(high))
    }

    fn tail<R: Real>([low, high]: [R; 2], x: R) -> Tail<R> {
        let [p, q] = [ln_quotient(x, low), ln_quotient(high, x)].map(|part| part / span(low, high));
        // Neither share can underflow, so their logs are not read.
        Tail::of(Chance::new([p, q], [p, q]))
    }

    fn quantile<R: Real>([low, high]: [R; 2], level: TailMass<R>) -> R {
        times_exp(level.in_upper().pick(high, low), level.mass * span(low, high))
    }

    fn guess([low, high]: [f64; 2], level: TailMass) -> Option<f64> {
        Some(if level.is_upper() { high } else { low })
    }

    fn moment([low, high]: [f64; 2], moment: Summary) -> Option<f64> {
        let span = ln_ratio(high, low);
        // The distance below the upper end, in units that leave a narrow law its digits.
        let unit = span.min(1.0);
        let integral = |g: Integrand<'_>| {
            integrate_outward(&|t| g(exp_m1(-t * unit) / unit), 1.0, span / unit)
        };
        Some(match moment {
            Mean => (high - low) / span,
            Median => low.sqrt() * high.sqrt(),
            Mode => low,
            Entropy => ln(low).midpoint(ln(high)) + ln(span),
            _ => integrated_moment(moment, high, high * unit, &integral),
        })
    }

    fn gradient<R: Real>([low, high]: [R; 2], x: R) -> (R, [R; 2]) {
        let height = ln_quotient(high, low).recip();
        (-x.recip(), [height / low, -height / high])
    }

    fn quantile_gradient([low, high]: [f64; 2], x: f64) -> [f64; 2] {
        let span = ln_ratio(high, low);
        [times_log(ln_ratio(high, x) / span, x / low), ln_ratio(x, low) / span * (x / high)]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        vec![sample.ends().into()]
    }
}
