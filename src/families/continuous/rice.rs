use crate::families::noncentral::matched;
use crate::families::toolkit::*;
use crate::special::bessel::{i0e, i0e_at, i1e, mean_cosine, ratio_shortfall, shortfall};
use crate::special::gaussian::{normal_quantile_at, normal_tail_at};
use crate::special::incomplete::gamma_guess;
use crate::special::noncentral::{Mixture, Point};
use crate::special::quadrature::{Integrand, integrate};
use crate::special::solve::solve;

family! {
    /// The Rice distribution: the length of a normal vector in the plane, whose centre is at a `distance`
    /// from the origin.
    ///
    /// Density: `x exp(-(x² + distance²)/(2 scale²)) I0(x distance/scale²) / scale²`, for `x ≥ 0`.
    ///
    /// SciPy's `b` is `distance/scale`. The K factor of a fading channel is `distance²/(2 scale²)`.
    ///
    #[cfg_attr(doc, doc = plot!("rice"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let (centred, rayleigh) = (Rice::new(0.0f64, 2.0)?, Rayleigh::new(2.0f64)?);
    /// assert!((centred.sf_one(3.0)? - rayleigh.sf_one(3.0)?).abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is the length of two normal draws. The upper tail is Marcum's Q of order 1.
    #[doc(alias("Rician", "drice"))]
    pub continuous Rice "rice" {
        /// From the distance of the centre, which may be 0, and the deviation of each coordinate.
        new(distance: NonNegative, scale: Positive as Scale) = Formulas;
    }
}

pub struct Formulas;

/// From this many scales away, the law is normal to within the rounding of the value.
const FAR: f64 = 1e9;

fn half_square(x: f64, scale: f64) -> ExtendedFloat {
    let root = ExtendedFloat::quotient(x, scale);
    let own = ExtendedFloat::product(0.5 * root.value, root.value);
    ExtendedFloat::new(own.value, root.rest.fma(root.value, own.rest), || 2.0 * root.ln() - LN_2)
}

/// The value and the distance in scales, and the argument of the Bessel function.
fn units<R: Real>([distance, scale]: [R; 2], x: R) -> [R; 3] {
    let (u, c) = (x / scale, distance / scale);
    [u, c, u.min(f64::MAX) * c.min(f64::MAX)]
}

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    fn log_prob<R: Real>(params @ [distance, scale]: [R; 2], x: R) -> Sum<R> {
        let ([u, _, t], gap) = (units(params, x), (x - distance) / scale);
        let factor = u * i0e(t);
        Sum::of(gap * -0.5 * gap) + factor.ge(R::MIN_POSITIVE).pick(factor.ln(), f64::NAN)
            - scale.ln()
    }

    fn exact_log_prob(params @ [distance, scale]: [f64; 2], x: f64) -> Option<f64> {
        let (t, gap) = (units(params.map(Number::<f64>), Number(x))[2].0, (x - distance) / scale);
        let factor = match t {
            ..1e17 => ln_ratio(x, scale) + ln(i0e_at(t)),
            _ => 0.5 * ln_ratio(x, distance) - HALF_LN_TAU,
        };
        Some(factor - ln(scale) - 0.5 * gap * gap)
    }

    fn sample<D: Draws>(draws: &mut D, [distance, scale]: [D::Column; 2]) -> D::Column {
        let (y, z) = (draws.noise(Noise::Normal), draws.noise(Noise::Normal));
        let unit = lanes!(draws, |distance, scale| distance.max(scale));
        lanes!(draws, |distance, scale, unit, y, z| {
            let (along, across) = ((scale / unit).mul_add(y, distance / unit), scale / unit * z);
            along.mul_add(along, across * across).sqrt() * unit
        })
    }

    fn exact_tail([distance, scale]: [f64; 2], x: f64) -> Tail {
        if distance / scale > FAR {
            return normal_tail_at((x - distance) / scale);
        }
        let (mean, at) = (half_square(distance, scale).value, Point::Gamma(half_square(x, scale)));
        Mixture { shape: 1.0, mean, at }.tail()
    }

    fn guess([distance, scale]: [f64; 2], level: TailMass) -> Option<f64> {
        let (c, z) = (distance / scale, normal_quantile_at(level));
        let (a, unit) = matched(1.0, 0.5 * c * c);
        Some(match c + z {
            root @ 2.0.. if c > 1.0 => distance + scale * (z + 1.0 / (root + c)),
            _ => scale * (2.0 * unit * gamma_guess(a.min(f64::MAX), level)).sqrt(),
        })
    }

    fn moment([distance, scale]: [f64; 2], moment: Summary) -> Option<f64> {
        // As offsets from the distance, so that the variance does not cancel.
        let c = (distance / scale).min(1e20);
        let log = |z: f64| ln((c + z) * i0e_at(c * (c + z))) - 0.5 * z * z;
        let integral = |g: Integrand<'_>| {
            let low = (-c).max(-12.0);
            let edge = |i: u32| low + (12.0 - low) * f64::from(i) / 8.0;
            integrate(&|z| g(z) * exp(log(z)), (0..8).map(|i| (edge(i), edge(i + 1))))
        };
        Some(match moment {
            Median => return None,
            Mode if c > FAR => distance,
            Mode => {
                let fall = &mut |u: f64| (u - 1.0 / u - c * mean_cosine(u * c), f64::NAN);
                scale * solve((0.5, c + 2.0), c + 0.5, fall)
            }
            Entropy => ln(scale) - integral(&log),
            _ => integrated_moment(moment, distance, scale, &integral),
        })
    }

    fn gradient<R: Real>(params @ [distance, scale]: [R; 2], x: R) -> (R, [R; 2]) {
        let ([u, c, t], gap) = (units(params, x), (x - distance) / scale);
        let t = t.min(if R::IS_F32 { 1e30 } else { 1e300 });
        let (cosine, lack) = (i1e(t) / i0e(t), shortfall(t));
        let [along, by_distance, by_scale] = per(
            scale,
            [
                t.lt(1.0).pick((-c).mul_add(cosine, u), gap + lack / u),
                t.lt(1.0).pick(u.mul_add(cosine, -c), gap - lack / c),
                gap.mul_add(gap, (lack - 1.0) * 2.0),
            ],
        );
        (x.recip() - along, [by_distance, by_scale])
    }

    fn quantile_gradient(params @ [distance, scale]: [f64; 2], x: f64) -> [f64; 2] {
        let [u, c, t] = units(params.map(Number::<f64>), Number(x)).map(|own| own.0.min(1e300));
        let by_scale = match t {
            ..1.0 => u - c * mean_cosine(t),
            _ => (x - distance) / scale + ratio_shortfall(t) / u,
        };
        [mean_cosine(t), by_scale]
    }

    /// From the second and the fourth moments.
    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let root = length(&<[f64; 2]>::from(sample.moments()));
        let spread =
            sample.mean_of(|x| ((x / root) * (x / root) - 1.0) * ((x / root) * (x / root) - 1.0));
        let signal = (1.0 - spread).max(0.1).sqrt();
        vec![[root * signal.sqrt(), root * (0.5 * spread.min(0.9) / (1.0 + signal)).sqrt()]]
    }
}
