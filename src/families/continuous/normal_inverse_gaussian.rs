use crate::families::toolkit::*;
use crate::special::bessel::{k_ratio, k1_growth, k1_growth_at, scaled_k1, scaled_k1_at};
use crate::special::gaussian::normal_quantile_at;
use crate::special::quadrature::integrate_outward_noisy;
use crate::special::solve::solve;

family! {
    /// The normal-inverse Gaussian distribution: a normal whose variance is an inverse Gaussian, and whose
    /// mean moves with that variance. Its tails are exponential, each at its own rate.
    ///
    /// Density: `a K1(a r) exp(√(a² - b²) + b z) / (π r scale)`, with `a = steepness`, `b = skew`,
    /// `z = (x - loc)/scale`, `r = √(1 + z²)` and the modified Bessel function `K1`.
    ///
    /// The steepness and the skew are the `a` and `b` of SciPy's `norminvgauss`. They are the textbook's α
    /// and β times its δ, which is the scale.
    ///
    #[cfg_attr(doc, doc = plot!("normal_inverse_gaussian"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let returns = NormalInverseGaussian::new(0.0f64, 0.01, 1.25, -0.75)?;
    /// assert!((returns.mean_one()? + 0.0075).abs() < 1e-15);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is such a normal, with a variance by the method of Michael, Schucany and Haas (1976). A tail is
    /// an integral of the density in `asinh(z)`.
    #[doc(alias("norminvgauss", "NIG", "dnig"))]
    pub continuous NormalInverseGaussian "normal_inverse_gaussian" {
        /// From the location, the scale, the steepness, and the skew, which is less in size than that.
        new(loc: Finite as Location, scale: Positive as Scale, steepness: Positive, skew: Finite) = Formulas;
    }
}

pub struct Formulas;

/// Beyond this `z`, the density is a power times an exponential, and the law can be rescaled.
pub(super) const FAR: f64 = 1e150;

/// The roots of `a - b` and of `a + b`, even where one of those overflows.
pub(super) fn roots<R: Real>(a: R, b: R) -> [R; 2] {
    let unit = a.gt(1.0).pick(0.5, 1.0);
    [-b, b].map(|b| (a * unit * unit + b * unit * unit).sqrt() / unit)
}

/// A standardised value. With `t = asinh(z)` the exponent is `-(p - q)²/2`, where `p² = (a - b) exp(t)` and
/// `q² = (a + b) exp(-t)`.
#[derive(Clone, Copy)]
pub(super) struct Place<R> {
    a: R,
    z: R,
    pub r: R,
    /// `exp(|t|)`.
    w: R,
    /// `p - q`, which does not cancel where the skew is small, and `p + q`.
    pub gap: R,
    pub sum: R,
}

impl<R: Real> Place<R> {
    pub(super) fn new(a: R, b: R, z: R) -> Self {
        // Mirrored to a positive `z`.
        let (side, r) = (R::from(1.0).copysign(z), z.mul_add(z, 1.0).sqrt());
        let ([low, high], rise) = (roots(a, b * side), z.abs() + z * z / (r + 1.0));
        let (w, lean) = (rise + 1.0, b * side / (low + high) * 2.0);
        let gap = low.mul_add(rise, -lean) / w.sqrt() * side;
        Self { a, z, r, w, gap, sum: low.mul_add(w, high) / w.sqrt() }
    }

    /// The argument of the Bessel function, kept where its scaled form goes as a root.
    fn argument(self) -> R {
        (self.a * self.r).min(if R::IS_F32 { 1e30 } else { 1e200 })
    }

    /// The derivative of the log density of `t`.
    fn slope(self) -> R {
        (k1_growth(self.argument()) - 1.0) * self.z / self.r - self.gap * 0.5 * self.sum
    }
}

/// A place on f64, in a law whose scale is wider by `exp(ln_stretch)` where `z` would be too large.
#[derive(Clone, Copy)]
struct Exact {
    at: Place<Number>,
    b: f64,
    ln_stretch: f64,
}

impl Exact {
    fn new([loc, mut scale, mut a, mut b]: [f64; 4], x: f64) -> Self {
        // A power of 2, so that nothing is rounded.
        const STEP: f64 = (1u64 << 32) as f64;
        let mut steps = 0.0;
        while standardize_one(x, loc, scale).abs() > FAR && a < 1e290 && x.is_finite() {
            (scale, a, b, steps) = (scale * STEP, a * STEP, b * STEP, steps + 1.0);
        }
        let z = standardize_one(x, loc, scale).clamp(-FAR, FAR);
        Self { at: Place::new(Number(a), Number(b), Number(z)), b, ln_stretch: steps * 32.0 * LN_2 }
    }

    fn standard(a: f64, b: f64, z: f64) -> Self {
        Self::new([0.0, 1.0, a, b], z)
    }

    /// The log density of `t`.
    fn ln_power(self) -> f64 {
        let Place { a: Number(a), r: Number(r), gap: Number(gap), .. } = self.at;
        let bessel = match a * r {
            own @ ..1e200 => ln(scaled_k1_at(own) / (PI * r)),
            _ => 0.5 * ln(a / r) - HALF_LN_TAU,
        };
        bessel - 0.5 * gap * gap - self.ln_stretch
    }

    /// The side on which the density of `t` falls, and the integral over it of a weight times that density,
    /// over its value here. The weight takes the rise of `z`, and `r` there.
    fn integral(self, weight: &dyn Fn(f64, f64) -> f64) -> (f64, f64) {
        let Place {
            z: Number(z),
            r: Number(r),
            w: Number(w),
            gap: Number(gap),
            sum: Number(sum),
            ..
        } = self.at;
        let (slope, argument) = (self.at.slope().0, self.at.argument().0);
        let side = -1f64.copysign(slope);
        // In units of the width, in which no term of the exponent overflows.
        let width = (1.0 / (slope.abs() + 0.5 * sum + 0.5)).max(1e-308);
        let (pull, bend) = (side * gap * (0.5 * sum * width), (0.5 * of::hypot(gap, sum)));
        let outward = 0.5 * if z * side >= 0.0 { w } else { 1.0 / w };
        let here = scaled_k1_at(argument);
        let integrand = |u: f64| {
            let rise = exp_m1(u * width);
            let (fall, shrink) = (rise / (1.0 + rise), 1.0 / (1.0 + rise));
            let there = outward * (1.0 + rise) + 0.25 / outward * shrink;
            let exponent =
                pull * (0.5 * (rise + fall) / width) + 0.5 * (bend * rise) * (bend * fall);
            let ratio = scaled_k1_at(argument * (there / r)) / here * (r / there);
            weight(side * (outward * rise + 0.25 / outward * fall), there) * ratio * exp(-exponent)
        };
        // The integrand is analytic, so the halves of a panel are far better than its estimate of their error.
        (side, width * integrate_outward_noisy(&integrand, 3.0, 90.0 / width, 2e-12))
    }
}

/// The mean of `z`, and `γ = √(a² - b²)` as its root.
fn centre(a: f64, b: f64) -> (f64, f64) {
    let [low, high] = roots(Number::<f64>(a), Number(b)).map(|root| root.0);
    (b / low / high, low.sqrt() * high.sqrt())
}

/// The mode of `z`, which lies between 0 and the mean.
fn mode(a: f64, b: f64) -> f64 {
    let fall = &mut |z: f64| {
        let at = Exact::standard(a, b.abs(), z).at;
        (z / at.r.0 - at.slope().0, f64::NAN)
    };
    if b == 0.0 {
        0.0
    } else {
        solve((0.0, centre(a, b.abs()).0), b.abs().min(1.0), fall).copysign(b)
    }
}

impl Family<4> for Formulas {
    const SUPPORT: Support = Support::REAL;
    const RELATIONS: &'static [Relation] = &[Relation::SizeBelow(3, 2)];

    fn log_prob<R: Real>([loc, scale, a, b]: [R; 4], x: R) -> Sum<R> {
        let at = Place::new(a, b, standardize(x, loc, scale));
        let factor = scaled_k1(a * at.r) / (at.r * at.r * PI);
        let log = factor.ge(R::MIN_POSITIVE).pick(factor.ln(), f64::NAN);
        // The gap is a difference near the mean, whose terms are about the size of the skew's.
        (Sum::of(at.gap * -0.5 * at.gap) + log - scale.ln()).widened(at.gap * b.abs().sqrt())
    }

    fn exact_log_prob(params @ [_, scale, ..]: [f64; 4], x: f64) -> Option<f64> {
        let own = Exact::new(params, x);
        Some(own.ln_power() - ln(own.at.r.0) - own.ln_stretch - ln(scale))
    }

    fn sample<D: Draws>(draws: &mut D, [loc, scale, a, b]: [D::Column; 4]) -> D::Column {
        let gamma = lanes!(draws, |a, b| (roots(a, b)[0] * roots(a, b)[1]).min(a));
        let (y, u) = (draws.noise(Noise::Normal), draws.noise(Noise::Coarse));
        let deviation = lanes!(draws, |gamma, y, u| {
            // The two roots of the quadratic, for the reciprocal of the deviation.
            let half = y.abs() * 0.5;
            let large = half + half.mul_add(half, gamma).sqrt();
            let small = gamma / large;
            (u.gt(0.0) & u.mul_add(large / small, u).le(1.0)).pick(small, large).recip()
        });
        let z = draws.noise(Noise::Normal);
        lanes!(draws, |loc, scale, b, deviation, z| scale
            .mul_add(deviation * b.mul_add(deviation, z), loc))
    }

    fn exact_tail(params: [f64; 4], x: f64) -> Tail {
        let own = Exact::new(params, x);
        match own.ln_power() {
            f64::NEG_INFINITY => Tail::lower(0.0, 0.0).flipped_if(own.at.gap.0 > 0.0),
            _ if own.at.z.0 == 0.0 && own.b == 0.0 => Tail::lower(0.5, 0.0),
            exponent => {
                let (side, integral) = own.integral(&|_, _| 1.0);
                Tail::lower(integral, exponent).flipped_if(side > 0.0)
            }
        }
    }

    /// As if `p - q` were normal, or where the law is all but Cauchy's, as if it were that.
    fn guess([loc, scale, a, b]: [f64; 4], level: TailMass) -> Option<f64> {
        let ((mean, root), z) = (centre(a, b), normal_quantile_at(level));
        let half = 0.5 * z / of::hypot(root, 0.6);
        let (sinh, cosh) = (2.0 * half * of::hypot(half, 1.0), 1.0 + 2.0 * half * half);
        let mean = mean * share(root * root, 0.7);
        Some(scale.fma(mean * cosh + of::hypot(mean, 1.0) * sinh, loc))
    }

    fn moment([loc, scale, a, b]: [f64; 4], moment: Summary) -> Option<f64> {
        let ((mean, root), lean) = (centre(a, b), b / a);
        let deviation = of::hypot(mean, 1.0) / root;
        Some(match moment {
            Mean => scale.fma(mean, loc),
            Variance | StdDev => dispersion(moment, scale * deviation, 1.0),
            Skewness => 3.0 * lean / root,
            Kurtosis => 3.0 * (1.0 + 4.0 * lean * lean) / root / root,
            // A search would leave so small a median only absolute digits. This is its first order in the skew.
            Median if lean.abs() < 2e-6 => scale.fma(lean * k_ratio(a), loc),
            Median => return None,
            Mode => scale.fma(mode(a, b), loc),
            // Edgeworth's expansion.
            Entropy if root > 3e3 => {
                NORMAL_ENTROPY + ln(scale) + ln(deviation) - 0.75 * (lean / root) * (lean / root)
            }
            Entropy => {
                let peak = mode(a, b);
                let integrand = |t: f64| {
                    let (rise, fall) = (exp_m1(t), exp_m1(-t));
                    let z =
                        peak + 0.5 * (peak * (rise + fall) + of::hypot(peak, 1.0) * (rise - fall));
                    let own = Exact::standard(a, b, z);
                    let log = own.ln_power().max(-800.0);
                    (ln(own.at.r.0) - log) * exp(log)
                };
                let side = |sign: f64| {
                    integrate_outward_noisy(
                        &|t| integrand(sign * t),
                        1.0 / (1.0 + root),
                        90.0,
                        1e-15 * root,
                    )
                };
                ln(scale) + side(1.0) + side(-1.0)
            }
        })
    }

    fn gradient<R: Real>([loc, scale, a, b]: [R; 4], x: R) -> (R, [R; 4]) {
        let (at, [low, high]) = (Place::new(a, b, standardize(x, loc, scale)), roots(a, b));
        let slope = (at.slope() - at.z / at.r) / at.r;
        let [by_value, stretch] = per(scale, [slope, at.z.mul_add(slope, 1.0)]);
        // `r - a/γ` is a difference of two hyperbolic cosines, which that of their sines gives.
        let (mean, growth) = (b / low / high, k1_growth(at.argument()));
        let by_skew = at.z - mean;
        let by_steepness = growth / a - by_skew * ((at.z + mean) / (at.r + a / low / high));
        (by_value, [-by_value, -stretch, by_steepness, by_skew])
    }

    /// Where the square of `z` overflows.
    fn exact_gradient([loc, scale, a, b]: [f64; 4], x: f64) -> Option<(f64, [f64; 4])> {
        let (z, side) = (standardize_one(x, loc, scale), (x - loc).signum());
        let (rate, growth) = (a - side * b, k1_growth_at((a * z.abs()).min(1e200)));
        let by_value = (growth - 2.0) / (x - loc) - side * rate / scale;
        let by_steepness = growth / a.max(1e-300) - z.abs();
        Some((by_value, [-by_value, (1.0 - growth + rate * z.abs()) / scale, by_steepness, z]))
    }

    fn quantile_gradient(params @ [loc, scale, ..]: [f64; 4], x: f64) -> [f64; 4] {
        let own = Exact::new(params, x);
        let Place { a, z: Number(z), r: Number(r), .. } = own.at;
        let mean = centre(a.0, own.b).0;
        let [by_steepness, by_skew] = [true, false].map(|is_steepness| {
            let score = |rise: f64, there: f64| {
                let offset = z - mean + rise;
                if !is_steepness {
                    return offset;
                }
                let growth = (k1_growth_at((a.0 * there).min(1e200)) / a.0).min(there);
                growth - offset * ((z + rise + mean) / (there + of::hypot(mean, 1.0)))
            };
            let (side, integral) = own.integral(&score);
            of::times_exp(side * integral, ln(r) + ln(scale) + 2.0 * own.ln_stretch)
        });
        [1.0, standardize_one(x, loc, scale), by_steepness, by_skew]
    }

    /// From the first four moments, moved inside those that the family can have.
    fn first_guesses(sample: &Sample) -> Vec<[f64; 4]> {
        let (mean, deviation) = sample.moments();
        let moment = |order: u32| {
            sample.mean_of(|x| (0..order).fold(1.0, |power, _| power * (x - mean) / deviation))
        };
        let skewness = moment(3);
        let gamma =
            3.0 / (moment(4) - 3.0 - skewness * skewness / 0.75).max(0.5).max(skewness * skewness);
        let lean = skewness * gamma.sqrt() / 3.0;
        let (a, scale) =
            (gamma / (1.0 - lean * lean).sqrt(), deviation * (gamma * (1.0 - lean * lean)).sqrt());
        vec![[mean - scale * lean * a / gamma, scale, a, lean * a]]
    }
}
