use crate::families::gaussian_means::normal_mean;
use crate::families::standard::Unit;
use crate::families::toolkit::*;
use crate::special::gaussian::{normal_quantile, normal_quantile_at, normal_tail};
use crate::special::hyperbolic::*;
use crate::special::solve::solve;

family! {
    /// Johnson's unbounded distribution, S_U: `shift + concentration asinh(z)` is a standard normal, with
    /// `z = (x - loc)/scale`. It takes any skewness with tails heavier than a log-normal's, and a positive shift
    /// skews it to the left.
    ///
    /// Density: `concentration φ(shift + concentration asinh(z)) / (scale √(1 + z²))`.
    ///
    /// The shift and the concentration are the `a` and `b` of SciPy's `johnsonsu`, and Johnson's γ and δ.
    ///
    #[cfg_attr(doc, doc = plot!("johnson_su"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let returns = JohnsonSu::new(0.0f64, 1.0, 0.5, 2.0)?;
    /// assert!((returns.median_one()? - (-0.25f64).sinh()).abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is that function of a normal. The entropy comes from quadrature.
    #[doc(alias("johnsonsu", "JohnsonSU"))]
    pub continuous JohnsonSu "johnson_su" {
        /// From the location, the scale, and the normal's shift and concentration.
        new(loc: Finite as Location, scale: Positive as Scale, shift: Finite, concentration: Positive) = Formulas;
    }
}

pub struct Formulas;

/// The standardised value and its asinh.
fn angle<R: Real>(loc: R, scale: R, x: R) -> (Unit<R>, R) {
    let at = Unit::new(x, loc, scale);
    (at, asinh(at.z, at.ln_z))
}

fn at_deviate<R: Real>([loc, scale, shift, c]: [R; 4], deviate: R) -> R {
    times_sinh(scale, (deviate - shift) / c) + loc
}

/// The first four moments of `sinh(W)` for a normal `W`, in ratios that stay bounded however wide that is.
fn sinh_moment(moment: Summary, scale: f64, mean: f64, deviation: f64) -> f64 {
    let square = deviation * deviation;
    let (w, lean) = (exp(square), of::tanh(mean));
    let ln_cosh = ln_cosh(Number::<f64>(2.0 * mean)).0;
    let (flat, rest) = (exp(-ln_cosh), exp(-square - ln_cosh));
    // The root of `1 - 1/w`, which the square's underflow must not spoil.
    let root = if deviation < 1.0 {
        deviation * of::exp_relative(-square).sqrt()
    } else {
        (-exp_m1(-square)).sqrt()
    };
    match moment {
        Mean | Skewness if mean == 0.0 => 0.0,
        Mean => of::times_exp(-0.5 * exp_m1(-2.0 * mean.abs()) * scale, 0.5 * square + mean.abs())
            .copysign(mean),
        Skewness => {
            let size =
                ((w + 2.0) * (2.0 + flat) + 3.0 * rest) / ((1.0 + rest) * (1.0 + rest).sqrt());
            of::times_exp(root, 0.5 * square) * size * (lean / (2.0 + 2.0 * lean * lean).sqrt())
        }
        Kurtosis if w > 1e100 => f64::INFINITY,
        Kurtosis => {
            let top = (w * w * (3.0 + w * (2.0 + w)) - 3.0) * (2.0 - flat * flat)
                + rest * (4.0 * w * (w + 2.0) + 3.0 * (2.0 * w + 1.0) * rest);
            0.5 * top / ((1.0 + rest) * (1.0 + rest)) - 3.0
        }
        _ => {
            let exponent = square + 0.5 * ln_cosh + 0.5 * ln(0.5 + 0.5 * rest);
            let own = root * scale;
            let size = if own.is_normal() {
                of::times_exp(own, exponent)
            } else {
                of::times_exp(scale, ln(root) + exponent)
            };
            dispersion(moment, size, 1.0)
        }
    }
}

impl Family<4> for Formulas {
    const SUPPORT: Support = Support::REAL;

    fn log_prob<R: Real>([loc, scale, shift, c]: [R; 4], x: R) -> Sum<R> {
        let (at, angle) = angle(loc, scale, x);
        let deviate = c.mul_add(angle, shift);
        let sum = Sum::of(deviate * -0.5 * deviate) + (ln_quotient(c, scale) - HALF_LN_TAU);
        (sum - ln_hypot_1(at.z, at.ln_z)).widened(deviate * c * angle)
    }

    fn sample<D: Draws>(draws: &mut D, [loc, scale, shift, c]: [D::Column; 4]) -> D::Column {
        let z = draws.noise(Noise::Normal);
        lanes!(draws, |loc, scale, shift, c, z| at_deviate([loc, scale, shift, c], z))
    }

    fn tail<R: Real>([loc, scale, shift, c]: [R; 4], x: R) -> Tail<R> {
        normal_tail(c.mul_add(angle(loc, scale, x).1, shift))
    }

    fn quantile<R: Real>(params: [R; 4], level: TailMass<R>) -> R {
        at_deviate(params, normal_quantile(level))
    }

    fn guess(params: [f64; 4], level: TailMass) -> Option<f64> {
        Some(at_deviate(params.map(Number::<f64>), Number(normal_quantile_at(level))).0)
    }

    fn moment(params @ [loc, scale, shift, c]: [f64; 4], moment: Summary) -> Option<f64> {
        let centre = -shift / c;
        Some(match moment {
            Median => at_deviate(params.map(Number::<f64>), 0.0.into()).0,
            Mode if shift == 0.0 => loc,
            Mode => {
                let slope = &mut |w: f64| (c.fma(w, -shift.abs()) + of::tanh(w) / c, f64::NAN);
                let peak = solve((0.0, f64::INFINITY), shift.abs() / (c + 1.0 / c), slope);
                times_sinh(Number::<f64>(scale), Number(peak.copysign(centre))).0 + loc
            }
            Entropy if !(1e-300..).contains(&c) || centre.is_infinite() => f64::INFINITY,
            Entropy => {
                let stretch = normal_mean(&|z| ln_cosh(Number::<f64>(centre + z / c)).0, shift, c);
                ln_ratio(scale, c) + NORMAL_ENTROPY + stretch
            }
            Mean => sinh_moment(moment, scale, centre, 1.0 / c) + loc,
            _ => sinh_moment(moment, scale, centre, 1.0 / c),
        })
    }

    fn gradient<R: Real>([loc, scale, shift, c]: [R; 4], x: R) -> (R, [R; 4]) {
        let (Unit { z, .. }, angle) = angle(loc, scale, x);
        let (deviate, height) = (c.mul_add(angle, shift), hypot_1(z).recip());
        let lean = z.is_finite().pick(z * height, R::from(1.0).copysign(z));
        let fall = deviate.mul_add(c, lean);
        let by_scale = lean.times_log(deviate * c) - height.square();
        let [by_loc, by_scale] = per(scale, [height.times_log(fall), by_scale]);
        (-by_loc, [by_loc, by_scale, -deviate, c.recip() - angle.times_log(deviate)])
    }

    fn quantile_gradient([loc, scale, _, c]: [f64; 4], x: f64) -> [f64; 4] {
        let (at, Number(angle)) = angle::<Number<f64>>(Number(loc), Number(scale), Number(x));
        let by_shift = -of::hypot(scale, x - loc) / c;
        [1.0, at.z.0, by_shift, times_log(angle, by_shift)]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 4]> {
        vec![[sample.median(), 2.0 * sample.half_range(), 0.0, 1.4]]
    }
}
