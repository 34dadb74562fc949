use crate::families::toolkit::*;

family! {
    /// The chi-squared distribution: a sum of `df` squared standard normals.
    ///
    /// Density: the gamma's, with concentration `df/2` and rate 1/2.
    ///
    /// The parameter is SciPy's, R's and PyTorch's.
    ///
    #[cfg_attr(doc, doc = plot!("chi_squared"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let p_value = ChiSquared::new(2.0f64)?.sf_one(6.0)?;
    /// assert!((p_value - (-3f64).exp()).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a gamma draw.
    #[doc(alias("chi2", "Chi2", "dchisq"))]
    continuous ChiSquared "chi_squared" {
        /// From the degrees of freedom, which need not be whole.
        new(df: Positive) = Formulas;
    }
}

struct Formulas;

type Gamma = super::gamma::By<true>;

#[inline(always)]
fn gamma<R: Real>([df]: [R; 1]) -> [R; 2] {
    [half(df), R::from(0.5)]
}

impl Family<1, 2> for Formulas {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    #[inline(always)]
    fn prepare<R: Real>(params: [R; 1]) -> [R; 2] {
        Gamma::prepare(gamma(params))
    }

    #[inline(always)]
    fn log_prob<R: Real>(params: [R; 1], terms: [R; 2], x: R) -> Sum<R> {
        Gamma::log_prob(gamma(params), terms, x)
    }

    fn repair([df]: [f64; 1], x: f64) -> Option<f64> {
        Gamma::repair([half_of(df), 0.5], x)
    }

    fn sample<D: Draws>(draws: &mut D, [df]: [D::Column; 1]) -> D::Column {
        let params = [lanes!(draws, |df| gamma([df])[0]), lanes!(draws, |df| gamma([df])[1])];
        Gamma::sample(draws, params)
    }
}

impl Law<1, 2> for Formulas {
    const CLOSED: Closed = Closed::Tail;

    #[inline(always)]
    fn tail<R: Real>(params: [R; 1], x: R) -> Tail<R> {
        Gamma::tail(gamma(params), x)
    }

    fn exact_tail([df]: [f64; 1], x: f64) -> Tail {
        Gamma::exact_tail([half_of(df), 0.5], x)
    }

    fn guess([df]: [f64; 1], level: Level) -> Option<f64> {
        Gamma::guess([half_of(df), 0.5], level)
    }

    fn link([df]: [Dual; 1]) -> Option<Link> {
        Link::new(Coordinate::LOG, Latent::LogGamma(df * 0.5), LN_2, 1.0)
    }

    fn summary([df]: [f64; 1], moment: Summary) -> Option<f64> {
        Gamma::summary([half_of(df), 0.5], moment)
    }
}

impl Smooth<1, 2> for Formulas {
    const SLOPES: bool = true;

    #[inline(always)]
    fn slopes<R: Real>(params: [R; 1]) -> [R; 1] {
        [Gamma::slopes(gamma(params))[0]]
    }

    #[inline(always)]
    fn gradient<R: Real>(params: [R; 1], terms: [R; 2], [lift]: [R; 1], x: R) -> (R, [R; 1]) {
        let (by_value, [by_shape, _]) = Gamma::gradient(gamma(params), terms, [lift; 2], x);
        (by_value, [by_shape * 0.5])
    }

    fn velocity([df]: [f64; 1], x: f64) -> [f64; 1] {
        [0.5 * Gamma::velocity([half_of(df), 0.5], x)[0]]
    }
}
