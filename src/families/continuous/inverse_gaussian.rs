use crate::families::toolkit::*;
use crate::special::gaussian::{mills_at, mills_fall, mills_gap, normal_quantile_at};
use crate::special::incomplete::{gamma_tail, legendre_fraction};

family! {
    /// The inverse Gaussian (Wald) distribution: the time that a drifting Brownian motion takes to
    /// reach a level.
    ///
    /// Density: `√(λ/(2π x³)) exp(-λ (x - mean)²/(2 mean² x))`, for `x ≥ 0`, with
    /// `λ = concentration`.
    ///
    /// SciPy's `invgauss` has `mu = mean/λ` and `scale = λ`.
    ///
    #[cfg_attr(doc, doc = plot!("inverse_gaussian"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let passage = InverseGaussian::new(2.0f64, 4.0)?;
    /// assert!((passage.variance()?[[]] - 2.0).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Draws use the method of Michael, Schucany and Haas (1976).
    #[doc(alias("invgauss", "Wald"))]
    pub continuous InverseGaussian "inverse_gaussian" {
        /// From the mean and the concentration.
        new(mean: Positive, concentration: Positive) = Formulas;
    }
}

pub struct Formulas;

/// The normal deviate of `x`.
fn deviate<R: Real>([mean, concentration]: [R; 2], x: R) -> R {
    let gap = (x - mean) / mean;
    let root = concentration.sqrt();
    if R::FAST {
        gap * root / x.sqrt()
    } else {
        gap.is_finite().pick(gap * root / x.sqrt(), root * x.sqrt() / mean)
    }
}

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    fn log_prob<R: Real>(params @ [_, concentration]: [R; 2], x: R) -> Sum<R> {
        let constant = concentration.ln().mul_add(0.5, -HALF_LN_TAU);
        let z = deviate(params, x);
        Sum::of(z * -0.5 * z) + constant - x.ln() * 1.5
    }

    fn exact_log_prob(_: [f64; 2], x: f64) -> Option<f64> {
        (x == 0.0).then_some(f64::NEG_INFINITY)
    }

    fn sample<D: Draws>(draws: &mut D, [mean, concentration]: [D::Column; 2]) -> D::Column {
        let (z, u) = (draws.noise(Noise::Normal), draws.noise(Noise::Coarse));
        lanes!(draws, |mean, concentration, z, u| {
            // The smaller root of the quadratic, with no difference in it.
            let (v, rate) = (z * z * 0.5 / concentration, mean.recip());
            let small = (rate + v + v.sqrt() * rate.mul_add(2.0, v).sqrt()).recip();
            let ratio = mean / small;
            (u.gt(0.0) & u.mul_add(ratio, u).le(1.0)).pick(mean * ratio, small)
        })
    }

    /// The textbook's two normal tails, over their common density.
    fn exact_tail(params @ [_, concentration]: [f64; 2], x: f64) -> Tail {
        let (z, width) = (
            deviate(params.map(Number::<f64>), Number(x)).0,
            2.0 * concentration.sqrt() / x.sqrt(),
        );
        let exponent = -0.5 * z * z - HALF_LN_TAU;
        match z {
            _ if exponent == f64::NEG_INFINITY => Tail::lower(0.0, 0.0).flipped_if(z > 0.0),
            ..-0.7 => Tail::lower(mills_at(-z) + mills_at(z + width), exponent),
            _ => Tail::upper(mills_gap(z, width), exponent),
        }
    }

    /// Where the first of those tails alone has the mass.
    fn guess([mean, concentration]: [f64; 2], level: TailMass) -> Option<f64> {
        let t = 0.5 * normal_quantile_at(level) * (mean / concentration).sqrt();
        let root = t.abs() + (1.0 + t * t).sqrt();
        Some(if t < 0.0 { mean / root / root } else { mean * root * root })
    }

    fn moment([mean, concentration]: [f64; 2], moment: Summary) -> Option<f64> {
        let (ratio, root) = (mean / concentration, mean.sqrt() / concentration.sqrt());
        // exp(y) E1(y); a gamma tail with a vanishing shape is that shape times E1.
        let scaled_integral = |y: ExtendedFloat| match y.value {
            ..2.0 => gamma_tail(1e-30, y).value(true) * 1e30 * exp(y.value),
            y => 1.0 / legendre_fraction(0.0, y.min(1e300)),
        };
        Some(match moment {
            Mean => mean,
            Variance | StdDev => dispersion(moment, mean * root, 1.0),
            Skewness => 3.0 * root,
            Kurtosis => 15.0 * ratio,
            Median => return None,
            Mode if ratio > 1e20 => concentration / 3.0,
            Mode => mean / ((1.0 + 2.25 * ratio * ratio).sqrt() + 1.5 * ratio),
            Entropy => {
                NORMAL_ENTROPY + ln(mean) + ln(root)
                    - 1.5 * scaled_integral(ExtendedFloat::quotient(concentration, 0.5 * mean))
            }
        })
    }

    fn gradient<R: Real>(params @ [mean, concentration]: [R; 2], x: R) -> (R, [R; 2]) {
        let (z, pull) = (deviate(params, x), concentration / mean * ((x - mean) / mean));
        (
            (pull * (mean / x + 1.0)).mul_add(-0.5, -1.5) / x,
            [pull / mean, z.mul_add(-z, 1.0) * 0.5 / concentration],
        )
    }

    fn quantile_gradient(params @ [mean, concentration]: [f64; 2], x: f64) -> [f64; 2] {
        let (z, root) =
            (deviate(params.map(Number::<f64>), Number(x)).0, concentration.sqrt() / x.sqrt());
        let (ratio, far) = (x / mean, root * (x / mean + 1.0));
        [
            2.0 * root * ratio * mills_at(far) * ratio,
            x / concentration * (mills_fall(far) - z * mills_at(far)),
        ]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let mean = sample.moments().0;
        vec![[mean, mean / sample.mean_of(|x| (mean - x) / x * ((mean - x) / mean))]]
    }

    fn divergence([from, own]: [f64; 2], [to, other]: [f64; 2]) -> Option<f64> {
        let distance = (to - from) / to * (other.sqrt() / from.sqrt());
        Some(0.5 * exp_gap(ln_ratio(other, own)) + 0.5 * distance * distance)
    }
}
