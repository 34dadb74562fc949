use crate::families::lattice::count_entropy;
use crate::families::toolkit::*;
use crate::random::counts::{F32_MEAN_LIMIT, poisson};
use crate::special::bessel_orders::ln_bessel_mass;
use crate::special::gaussian::normal_quantile_at;
use crate::special::noncentral::{Mixture, Point};

family! {
    /// The Skellam distribution: the difference of two independent Poisson counts.
    ///
    /// Mass: `(rate1/rate2)^(k/2) exp(-rate1 - rate2) I(|k|, 2 √(rate1 rate2))`, for any integer `k`, with
    /// the modified Bessel function `I`.
    ///
    /// The rates are SciPy's `mu1` and `mu2`. A negative draw needs a signed dtype.
    ///
    #[cfg_attr(doc, doc = plot!("skellam"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let lead = Skellam::new(1.6f64, 1.1)?;
    /// let (win, draw, loss) = (lead.sf_one(0)?, lead.prob_one(0)?, lead.cdf_one(-1)?);
    /// assert!(win > loss && (win + draw + loss - 1.0).abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A single distribution with at most 2,048 likely counts is drawn from a table; others as a
    /// difference of Poisson draws. Where the rates add up to over 1e15, those draws would round, and the
    /// Cornish-Fisher expansion is exact.
    #[doc(alias("dskellam", "PoissonDifference"))]
    pub discrete Skellam "skellam" {
        /// From the means of the count that is added and of the one that is subtracted. Either may be 0.
        new(rate1: NonNegative, rate2: NonNegative) = Formulas;
    }
}

pub struct Formulas;

/// The greatest sum of the rates at which Poisson draws are exact.
const EXACT: f64 = 1e15;

/// The mass at `k` is a noncentral gamma density at the rate of the count that leads.
fn ln_mass([rate1, rate2]: [f64; 2], k: f64) -> f64 {
    let (own, other) = if k < 0.0 { (rate2, rate1) } else { (rate1, rate2) };
    ln_bessel_mass(k.abs() + 1.0, other, ExtendedFloat::exact(own))
}

/// The chance that the count of rate `own` leads by `lead` or more is its lower tail.
fn mixture(lead: f64, own: f64, other: f64) -> Mixture {
    Mixture { shape: lead, mean: other, at: Point::Gamma(ExtendedFloat::exact(own)) }
}

/// The masses at `k - 1` and at `k + 1` over that at `k`, each less 1.
fn rises([rate1, rate2]: [f64; 2], k: f64) -> [f64; 2] {
    let (own, other) = if k < 0.0 { (rate2, rate1) } else { (rate1, rate2) };
    let (count, outward) = mixture(k.abs() + 1.0, own, other).count_slopes();
    let inward = match own * other {
        ..1e-100 if k == 0.0 => other - 1.0,
        _ => (k.abs() - own + count) / own,
    };
    if k < 0.0 { [outward, inward] } else { [inward, outward] }
}

/// The mean, the deviation, and the third cumulant over the second.
fn summaries([rate1, rate2]: [f64; 2]) -> [f64; 3] {
    let lean = share(rate1, rate2) * 2.0 - 1.0;
    let lean = if lean.abs() < 0.5 { 0.5 * (rate1 - rate2) / rate1.midpoint(rate2) } else { lean };
    [rate1 - rate2, of::hypot(rate1.sqrt(), rate2.sqrt()), lean]
}

/// The least of the likeliest counts, which is within 1 of the mean.
fn mode(params: [f64; 2]) -> f64 {
    let [mean, deviation, lean] = summaries(params);
    if deviation > 1e5 {
        return (mean - 0.5 * lean - 0.5).ceil();
    }
    let is_peak = |k: &f64| ln_mass(params, *k) > f64::NEG_INFINITY && rises(params, *k)[1] <= 0.0;
    [-1.0, 0.0]
        .map(|step| mean.floor() + step)
        .into_iter()
        .find(is_peak)
        .unwrap_or(mean.floor() + 1.0)
}

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::Integers(Bound::Fixed(f64::NEG_INFINITY), Bound::INFINITY);

    fn ends([rate1, rate2]: [f64; 2]) -> (f64, f64) {
        (times_log(rate2, f64::NEG_INFINITY), times_log(rate1, f64::INFINITY))
    }

    fn log_prob<R: Real>(_: [R; 2], _: R) -> Sum<R> {
        Sum::exact(f64::NAN.into())
    }

    fn exact_log_prob(params: [f64; 2], k: f64) -> Option<f64> {
        Some(ln_mass(params, k))
    }

    fn mass_ratio([rate1, rate2]: [f64; 2], k: f64) -> Option<f64> {
        // From the mean of the count that trails, since a ratio less 1 may have lost its digits.
        Some(match k < 0.0 {
            true => (mixture(1.0 - k, rate2, rate1).mean_count() - k) / rate2,
            false => rate1 / (k + 1.0 + mixture(k + 2.0, rate1, rate2).mean_count()),
        })
    }

    fn sample<D: Draws>(draws: &mut D, [rate1, rate2]: [D::Column; 2]) -> D::Column {
        let is_huge = lanes!(draws, |rate1, rate2| rate1 + rate2 - EXACT);
        draws.either(
            is_huge,
            |draws| {
                let z = draws.noise(Noise::Normal);
                lanes!(draws, |rate1, rate2, z| {
                    let (mean, half) = (rate1 - rate2, rate1.mul_add(0.5, rate2 * 0.5).max(1.0));
                    let skew = mean / half * z.mul_add(z, -1.0) * (1.0 / 12.0);
                    let offset = (half.sqrt() * SQRT_2).mul_add(z, skew);
                    mean.floor() + (mean - mean.floor() + offset).round()
                })
            },
            |draws| {
                let (first, second) = (poisson(draws, rate1), poisson(draws, rate2));
                lanes!(draws, |first, second| first - second)
            },
        )
    }

    fn samples_in_f64([rate1, rate2]: [Extent; 2]) -> bool {
        rate1.high.max(rate2.high) > F32_MEAN_LIMIT
    }

    fn likely_counts([rate1, rate2]: [f64; 2]) -> Option<(f64, f64)> {
        let reach = poisson_span(0.0, rate1 + rate2, f64::INFINITY)?.1;
        Some(((rate1 - rate2 - reach).floor(), (rate1 - rate2 + reach).ceil()))
    }

    fn exact_tail([rate1, rate2]: [f64; 2], k: f64) -> Tail {
        match k < 0.0 {
            true => mixture(-k, rate2, rate1).tail(),
            false => mixture(k + 1.0, rate1, rate2).tail().flipped(),
        }
    }

    fn guess(params: [f64; 2], level: TailMass) -> Option<f64> {
        let ([mean, deviation, lean], z) = (summaries(params), normal_quantile_at(level));
        let skew = if z.abs() < deviation { lean * (z * z - 1.0) / 6.0 } else { 0.0 };
        Some((mean + deviation * z + skew + 0.5).max(f64::MIN))
    }

    fn moment(params @ [rate1, rate2]: [f64; 2], moment: Summary) -> Option<f64> {
        let [mean, deviation, lean] = summaries(params);
        let shape = [deviation, lean / deviation, 1.0 / deviation / deviation];
        Some(match moment {
            Mean => mean,
            Variance => rate1 + rate2,
            StdDev => deviation,
            Skewness => shape[1],
            Kurtosis => shape[2],
            Median => return None,
            Mode => mode(params),
            Entropy => {
                let peak = mode(params);
                count_entropy(&|offset| ln_mass(params, peak + offset), [f64::INFINITY; 2], shape)
            }
        })
    }

    fn gradient<R: Real>(_: [R; 2], _: R) -> (R, [R; 2]) {
        no_gradient()
    }

    fn exact_gradient(params: [f64; 2], k: f64) -> Option<(f64, [f64; 2])> {
        Some((0.0, rises(params, k)))
    }

    fn quantile_gradient(params: [f64; 2], k: f64) -> [f64; 2] {
        [1.0, Self::mass_ratio(params, k).map_or(f64::NAN, |ratio| -ratio)]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let (mean, deviation) = sample.moments();
        let total = (deviation * deviation).max(1.1 * mean.abs()).max(0.01);
        vec![[0.5 * (total + mean), 0.5 * (total - mean)]]
    }
}
