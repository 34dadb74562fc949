use super::generalized_pareto::pareto_moment;
use crate::families::toolkit::*;

family! {
    /// The Pareto distribution: a power law above `scale`.
    ///
    /// Cdf: `1 - (scale/x)^concentration`, for `x ≥ scale`.
    ///
    /// Density: `concentration scale^concentration/x^(concentration+1)`.
    ///
    /// The concentration is SciPy's `b` and PyTorch's `alpha`, which it takes second.
    ///
    #[cfg_attr(doc, doc = plot!("pareto"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let wealth = Pareto::new(2.0f64, 1.0)?;
    /// assert!((wealth.sf_one(10.0)? - 0.01).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is `scale exp(E/concentration)` for a standard exponential `E`.
    pub continuous Pareto "pareto" {
        /// From the concentration and the scale.
        new(concentration: Positive, scale: Positive as Scale) = Formulas;
    }
}

pub struct Formulas;

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::Interval(Bound::Parameter("scale"), Bound::INFINITY);

    fn bounds<R: Real>([_, scale]: [R; 2]) -> (R, R) {
        (scale, f64::INFINITY.into())
    }

    fn log_prob<R: Real>([k, scale]: [R; 2], x: R) -> Sum<R> {
        let constant = ln_quotient(k, scale);
        Sum::of(constant) - (k + 1.0) * ln_quotient(x, scale)
    }

    fn sample<D: Draws>(draws: &mut D, [k, scale]: [D::Column; 2]) -> D::Column {
        let e = draws.noise(Noise::Exponential);
        lanes!(draws, |k, scale, e| times_exp(scale, e / k))
    }

    fn tail<R: Real>([k, scale]: [R; 2], x: R) -> Tail<R> {
        Tail::of_hazard(k * ln_quotient(x, scale), f64::NAN.into())
    }

    /// Where the hazard underflows.
    fn exact_tail([k, scale]: [f64; 2], x: f64) -> Tail {
        Tail::lower(ln_ratio(x, scale), ln(k))
    }

    fn quantile<R: Real>([k, scale]: [R; 2], level: TailMass<R>) -> R {
        times_exp(scale, level.hazard() / k)
    }

    fn link([k, scale]: [Dual; 2]) -> Option<Link> {
        Link::new(Coordinate::LOG, Latent::Exponential, scale.ln(), k.recip())
    }

    fn moment([k, scale]: [f64; 2], moment: Summary) -> Option<f64> {
        Some(match moment {
            Median => return None,
            Mode => scale,
            Entropy => ln_ratio(scale, k) + 1.0 / k + 1.0,
            _ => diverging(moment, k).unwrap_or_else(|| {
                pareto_moment(
                    moment,
                    [scale, scale / k],
                    [1.0, 2.0, 3.0, 4.0].map(|n| (k - n) / k),
                    1.0 / k,
                )
            }),
        })
    }

    fn gradient<R: Real>([k, scale]: [R; 2], x: R) -> (R, [R; 2]) {
        (-(k + 1.0) / x, [k.recip() - ln_quotient(x, scale), k / scale])
    }

    fn quantile_gradient(params: [f64; 2], x: f64) -> [f64; 2] {
        power_velocity(params, x)
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let low = sample.ends().0;
        vec![[1.0 / (sample.moments_of(ln).0 - ln(sample.fixed(1).unwrap_or(low))), low]]
    }

    fn divergence([from, own]: [f64; 2], [to, other]: [f64; 2]) -> Option<f64> {
        Some(if own < other {
            f64::INFINITY
        } else {
            exp_gap(Pair::new(from, to).ln_ratio()) + to * ln_ratio(own, other)
        })
    }
}
