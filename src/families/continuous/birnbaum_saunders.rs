use crate::families::gaussian_means::normal_mean;
use crate::families::toolkit::*;
use crate::special::gaussian::{normal_quantile, normal_quantile_at, normal_tail};
use crate::special::hyperbolic::{asinh, hypot_1, ln_cosh, ln_hypot_1};
use crate::special::solve::solve;

family! {
    /// The Birnbaum-Saunders distribution of the time until a crack has grown to failure. With `z = x/scale`,
    /// `n = (√z - 1/√z)/spread` is a standard normal.
    ///
    /// Density: `φ(n) (√z + 1/√z) / (2 spread x)`, for `x ≥ 0`.
    ///
    /// The spread is the `c` of SciPy's `fatiguelife`, and `alpha` in extraDistr's `dfatigue`.
    ///
    #[cfg_attr(doc, doc = plot!("birnbaum_saunders"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let cycles = BirnbaumSaunders::new(0.5f64, 1000.0)?;
    /// assert_eq!((cycles.median_one()?, cycles.mean_one()?), (1000.0, 1125.0));
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is that function of a normal. The entropy comes from quadrature.
    #[doc(alias("fatiguelife", "FatigueLife"))]
    pub continuous BirnbaumSaunders "birnbaum_saunders" {
        /// From the spread and the median.
        new(spread: Positive, scale: Positive as Scale) = Formulas;
    }
}

pub struct Formulas;

fn deviate<R: Real>([spread, scale]: [R; 2], x: R) -> R {
    (x - scale) / x.max(scale).sqrt() / spread / x.min(scale).sqrt()
}

/// Half of `spread deviate`, and the log of its size, which survives an overflow.
fn sine<R: Real>(spread: R, deviate: R) -> (R, R) {
    (spread * (deviate * 0.5), spread.ln() + (deviate.abs() * 0.5).ln())
}

/// As an exponential, since the textbook's sum with a root cancels in the lower tail.
fn at_deviate<R: Real>([spread, scale]: [R; 2], deviate: R) -> R {
    let (sine, ln_size) = sine(spread, deviate);
    times_exp(scale, asinh(sine, ln_size) * 2.0)
}

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    fn log_prob<R: Real>(params @ [spread, scale]: [R; 2], x: R) -> Sum<R> {
        let own = deviate(params, x);
        let sum = Sum::of(own * -0.5 * own).widened(own * own) - HALF_LN_TAU.into();
        sum + ln_cosh(ln_quotient(x, scale) * 0.5) - ln_product(x, spread)
    }

    fn exact_log_prob(_: [f64; 2], x: f64) -> Option<f64> {
        (x == 0.0).then_some(f64::NEG_INFINITY)
    }

    fn sample<D: Draws>(draws: &mut D, [spread, scale]: [D::Column; 2]) -> D::Column {
        let z = draws.noise(Noise::Normal);
        lanes!(draws, |spread, scale, z| at_deviate([spread, scale], z))
    }

    fn tail<R: Real>(params: [R; 2], x: R) -> Tail<R> {
        normal_tail(deviate(params, x))
    }

    fn quantile<R: Real>(params: [R; 2], level: TailMass<R>) -> R {
        at_deviate(params, normal_quantile(level))
    }

    fn guess(params: [f64; 2], level: TailMass) -> Option<f64> {
        Some(at_deviate(params.map(Number::<f64>), Number(normal_quantile_at(level))).0)
    }

    fn moment([spread, scale]: [f64; 2], moment: Summary) -> Option<f64> {
        // The root of `1 + 5 spread²/4`, and the spread over that.
        let root = hypot_1(Number::<f64>(0.5 * 5f64.sqrt() * spread.min(1e308))).0;
        let (share, rest) = (spread.min(1e308) / root, 1.0 / root / root);
        Some(match moment {
            Mean => (0.5 * spread * scale).fma(spread, scale),
            Variance | StdDev => dispersion(moment, scale * spread * root, 1.0),
            Skewness => share * (5.5 * share * share + 3.0 * rest),
            Kurtosis => share * share * (34.875 * share * share + 15.0 * rest),
            Median => scale,
            Mode if spread > 1e9 => scale / spread / spread / 3.0,
            Mode => {
                let slope = &mut |z: f64| {
                    (spread * spread * z * (z + 3.0) - (1.0 - z) * (1.0 + z) * (1.0 + z), f64::NAN)
                };
                scale * solve((0.0, 1.0), 1.0 / (1.0 + spread * spread), slope)
            }
            Entropy => {
                let bend = |z: f64| {
                    let (sine, ln_size) = sine(Number::<f64>(spread), Number(z));
                    ln_hypot_1(sine, ln_size).0
                };
                NORMAL_ENTROPY + ln(spread) + ln(scale) - normal_mean(&bend, 0.0, 2.0 / spread)
            }
        })
    }

    fn gradient<R: Real>(params @ [spread, scale]: [R; 2], x: R) -> (R, [R; 2]) {
        let (own, lean) = (deviate(params, x), tanh(ln_quotient(x, scale) * 0.5));
        let by_log = (lean - div_or_zero(own, lean) * own) * 0.5;
        ((by_log - 1.0) / x, [own.mul_add(own, -1.0) / spread, -by_log / scale])
    }

    fn quantile_gradient([spread, scale]: [f64; 2], x: f64) -> [f64; 2] {
        [x * (2.0 * of::tanh(0.5 * ln_ratio(x, scale)) / spread), x / scale]
    }

    /// The modified moment estimates of Ng, Kundu and Balakrishnan (2003).
    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let scale = sample.moments().0.sqrt() / sample.mean_of(f64::recip).sqrt();
        let square = sample.mean_of(|x| (x - scale) / x * ((x - scale) / scale));
        vec![[square.sqrt(), scale]]
    }
}
