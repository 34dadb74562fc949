use crate::families::lattice::count_entropy;
use crate::families::toolkit::*;
use crate::random::counts::{F32_MEAN_LIMIT, poisson};
use crate::special::incomplete::gamma_tail;

family! {
    /// The Poisson distribution: the number of independent events that come at a mean `rate`.
    ///
    /// Mass: `rate^k exp(-rate) / k!`.
    ///
    /// The rate is SciPy's `mu` and R's `lambda`.
    ///
    #[cfg_attr(doc, doc = plot!("poisson"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let counts = Poisson::new([[2.0f32, 3.0], [4.0, 5.0]])?.with_dtype::<i16>();
    /// assert_eq!(counts.sample(&mut Stream::new(1), [3])?.shape(), [3, 2, 2]);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A single distribution with at most 2,048 likely counts is drawn from a table; others by
    /// inversion, or by Hörmann's PTRS (1993) above rate 32.
    #[doc(alias = "dpois")]
    pub discrete Poisson "poisson" {
        /// From the mean.
        new(rate: NonNegative as Rate) = Formulas<false>;
        /// From the log of the mean.
        from_log_rate(log_rate: LogWeight as LogRate) = Formulas<true>;
    }
}

pub struct Formulas<const LOG: bool>;

impl<const LOG: bool> Formulas<LOG> {
    fn rate(parameter: f64) -> ExtendedFloat {
        if LOG {
            ExtendedFloat::new(exp(parameter), 0.0, || parameter)
        } else {
            ExtendedFloat::exact(parameter)
        }
    }
}

impl<const LOG: bool> Family<1> for Formulas<LOG> {
    const SUPPORT: Support = Support::COUNTS;

    fn ends([parameter]: [f64; 1]) -> (f64, f64) {
        (0.0, if Self::rate(parameter).ln() == f64::NEG_INFINITY { 0.0 } else { f64::INFINITY })
    }

    #[inline(always)]
    fn log_prob<R: Real>([parameter]: [R; 1], k: R) -> Sum<R> {
        let rate = if LOG { parameter.exp() } else { parameter };
        poisson_mass(k, rate).unless(k.eq(0.0), Sum::exact(-rate))
    }

    fn exact_log_prob([parameter]: [f64; 1], k: f64) -> Option<f64> {
        Some(ln_poisson(k, Self::rate(parameter)))
    }

    fn mass_ratio([parameter]: [f64; 1], k: f64) -> Option<f64> {
        Some(Self::rate(parameter).value / (k + 1.0))
    }

    fn sample<D: Draws>(draws: &mut D, [parameter]: [D::Column; 1]) -> D::Column {
        match LOG {
            true => {
                let rate = lanes!(draws, |parameter| parameter.exp());
                unbounded_poisson(draws, rate)
            }
            false => poisson(draws, parameter),
        }
    }

    fn samples_in_f64([parameter]: [Extent; 1]) -> bool {
        Self::rate(parameter.high).value > F32_MEAN_LIMIT
    }

    fn likely_counts([parameter]: [f64; 1]) -> Option<(f64, f64)> {
        let rate = Self::rate(parameter).value.min(f64::MAX);
        poisson_span(rate, rate, f64::INFINITY)
    }

    fn exact_tail([parameter]: [f64; 1], k: f64) -> Tail {
        gamma_tail(k + 1.0, Self::rate(parameter)).flipped()
    }

    fn moment([parameter]: [f64; 1], moment: Summary) -> Option<f64> {
        let point = Self::rate(parameter);
        let (rate, root) = (point.value, if LOG { exp(0.5 * parameter) } else { parameter.sqrt() });
        let mode = (rate.ceil() - 1.0).max(0.0);
        Some(match moment {
            Mean | Variance => rate,
            StdDev => root,
            Skewness => 1.0 / root,
            Kurtosis => 1.0 / rate,
            Median => return None,
            Mode => mode,
            Entropy if rate > 1e17 => 0.5 * point.ln() + NORMAL_ENTROPY,
            Entropy => count_entropy(
                &|offset| ln_poisson(mode + offset, point),
                [mode, f64::INFINITY],
                [root, 1.0 / root, 1.0 / rate],
            ),
        })
    }

    #[inline(always)]
    fn gradient<R: Real>([parameter]: [R; 1], k: R) -> (R, [R; 1]) {
        let rate = if LOG { parameter.exp() } else { parameter };
        (0.0.into(), [if LOG { k - rate } else { k.eq(0.0).pick(-1.0, (k - rate) / rate) }])
    }

    fn quantile_gradient([parameter]: [f64; 1], _: f64) -> [f64; 1] {
        [if LOG { exp(parameter) } else { 1.0 }]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 1]> {
        let mean = sample.moments().0;
        vec![[if LOG { ln(mean) } else { mean }]]
    }

    fn divergence_across_forms(p: &Member<'_>, q: &Member<'_>) -> Option<Result<f64>> {
        Some(Ok(mass_gap(p.ln_last(), q.ln_last(), q.ln_quotient(p))))
    }
}

/// A Poisson draw, which is infinite where the rate has overflowed.
#[inline(never)]
pub(crate) fn unbounded_poisson<D: Draws>(draws: &mut D, rate: D::Column) -> D::Column {
    let finite = lanes!(draws, |rate| rate.is_finite().pick(rate, 0.0));
    let count = poisson(draws, finite);
    lanes!(draws, |rate, count| rate.is_finite().pick(count, rate))
}
