use crate::families::toolkit::*;
use crate::random::gamma::with_gamma;
use crate::simd::{BLOCK, Native, map_lanes};
use crate::special::incomplete::{gamma_guess, gamma_tail};
use crate::special::ordinary_gamma;
use crate::special::polygamma::digamma_excess;
use crate::special::velocity::gamma_velocity;

family! {
    /// The gamma distribution. With a whole `concentration` it is Erlang's.
    ///
    /// Density: `rate^a x^(a-1) exp(-rate x) / Γ(a)`, for `x ≥ 0`, with `a = concentration`.
    ///
    /// The concentration is SciPy's `a`, R's `shape` and ZhuSuan's `alpha`; ZhuSuan's `beta` is the
    /// rate.
    ///
    #[cfg_attr(doc, doc = plot!("gamma"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let waits = Gamma::new([2.0, 3.5], 1.0)?.sample(&mut Stream::new(1), [5])?;
    /// assert!(waits.iter().all(|&wait| wait > 0.0));
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Draws use Marsaglia and Tsang's method (2000), in log space below concentration 1.
    #[doc(alias("Erlang", "dgamma"))]
    continuous Gamma "gamma" {
        /// From the concentration and the rate.
        new(concentration: Positive, rate: Positive as Rate) = By<true>;
        /// From the concentration and the scale, which is `1/rate`.
        from_scale(concentration: Positive, scale: Positive as Scale) = By<false>;
    }
}

pub(crate) struct By<const RATE: bool>;

impl<const RATE: bool> By<RATE> {
    /// `x` in units of the scale.
    fn point(unit: f64, x: f64) -> Point {
        if RATE { Point::product(x, unit) } else { Point::quotient(x, unit) }
    }

    fn quantiles<T: Native>(columns: &[&[T]], side: T, out: &mut [T]) -> bool {
        let standard = &mut [T::default(); BLOCK][..out.len()];
        ordinary_gamma::quantiles(columns[0], columns[2], side, standard);
        map_lanes(
            &[standard, columns[1]],
            out,
            #[inline(always)]
            |[y, unit]: [Lane<T>; 2], [], []| if RATE { y / unit } else { y * unit },
        )
    }

    fn ln_rate(unit: f64) -> f64 {
        if RATE { ln(unit) } else { -ln(unit) }
    }
}

impl<const RATE: bool> Family<2, 2> for By<RATE> {
    const SUPPORT: Support = Support::NON_NEGATIVE;
    const FUSED: bool = RATE;

    #[inline(always)]
    fn prepare<R: Real>([a, unit]: [R; 2]) -> [R; 2] {
        gamma_terms(a, if RATE { unit } else { unit.recip() })
    }

    #[inline(always)]
    fn log_prob<R: Real>([a, unit]: [R; 2], terms: [R; 2], x: R) -> Sum<R> {
        gamma_density(a, terms, if RATE { x * unit } else { x / unit })
    }

    fn repair([a, unit]: [f64; 2], x: f64) -> Option<f64> {
        Some(ln_gamma_density(a, Self::point(unit, x)) + Self::ln_rate(unit))
    }

    fn sample<D: Draws>(draws: &mut D, [a, unit]: [D::Column; 2]) -> D::Column {
        with_gamma(
            draws,
            a,
            |draws, g| lanes!(draws, |g, unit| if RATE { g / unit } else { g * unit }),
            |draws, ln_g| {
                let shift = lanes!(draws, |unit| if RATE { -unit.ln() } else { unit.ln() });
                lanes!(draws, |ln_g, shift| (ln_g + shift).exp())
            },
        )
    }
}

impl<const RATE: bool> Law<2, 2> for By<RATE> {
    const CLOSED: Closed = Closed::Tail;
    const SHORTCUTS: Shortcuts = Shortcuts {
        single: [Some(shortcut::narrow::<Self, _, 2, 2, false>), Some(Self::quantiles)],
        double: [None, Some(Self::quantiles)],
    };

    #[inline(always)]
    fn tail<R: Real>([a, unit]: [R; 2], x: R) -> Tail<R> {
        ordinary_gamma::tail(a, if RATE { x * unit } else { x / unit })
    }

    fn exact_tail([a, unit]: [f64; 2], x: f64) -> Tail {
        gamma_tail(a, Self::point(unit, x))
    }

    fn guess([a, unit]: [f64; 2], level: Level) -> Option<f64> {
        Some(if RATE { gamma_guess(a, level) / unit } else { gamma_guess(a, level) * unit })
    }

    fn link([a, unit]: [Dual; 2]) -> Option<Link> {
        Link::new(
            Coordinate::LOG,
            Latent::LogGamma(a),
            if RATE { -unit.ln() } else { unit.ln() },
            1.0,
        )
    }

    fn summary([a, unit]: [f64; 2], moment: Summary) -> Option<f64> {
        let scaled = |y: f64| if RATE { y / unit } else { y * unit };
        Some(match moment {
            Mean => scaled(a),
            Variance => scaled(scaled(a)),
            StdDev => scaled(a.sqrt()),
            Skewness => 2.0 / a.sqrt(),
            Kurtosis => 6.0 / a,
            Median => return None,
            Mode => scaled((a - 1.0).max(0.0)),
            Entropy => gamma_entropy(a, 1.0) - Self::ln_rate(unit),
        })
    }
}

/// `a + ln(gamma(a)) + (power - a) digamma(a)`, less the terms that cancel. With `power` 1 it is
/// the entropy at rate 1; a power of the variable shifts `power`.
pub(crate) fn gamma_entropy(a: f64, power: f64) -> f64 {
    HALF_LN_TAU + (power - 0.5) * ln(a) + remainder(a) + (power - a) * digamma_excess(a)
}

impl<const RATE: bool> Smooth<2, 2> for By<RATE> {
    const SLOPES: bool = true;

    #[inline(always)]
    fn slopes<R: Real>([a, unit]: [R; 2]) -> [R; 2] {
        [digamma_lift(a), if RATE { a / unit } else { unit.recip() }]
    }

    #[inline(always)]
    fn gradient<R: Real>(
        [a, unit]: [R; 2],
        [inverse, _]: [R; 2],
        [lift, factor]: [R; 2],
        x: R,
    ) -> (R, [R; 2]) {
        let (y, rate) = if RATE { (x * unit, unit) } else { (x / unit, factor) };
        let ln_mean = if R::FAST { (y * inverse).ln() } else { ln_product(x, rate * inverse) };
        (
            over(a - 1.0, x) - rate,
            [ln_mean - lift, if RATE { factor - x } else { (y - a) * factor }],
        )
    }

    fn velocity([a, unit]: [f64; 2], x: f64) -> [f64; 2] {
        [x * gamma_velocity(a, Self::point(unit, x)), if RATE { -x } else { x } / unit]
    }
}
