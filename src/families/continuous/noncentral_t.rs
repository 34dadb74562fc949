use crate::families::products::InverseChi;
use crate::families::toolkit::*;
use crate::random::gamma::with_gamma;
use crate::special::gaussian::{mills_at, normal_quantile_at, normal_tail_at};
use crate::special::hump;
use crate::special::incomplete::gamma_tail;
use crate::special::noncentral::{Mixture, Point};
use crate::special::polygamma::digamma_excess;
use crate::special::quadrature::integrate_outward_noisy;
use crate::special::solve::solve;
use crate::special::velocity::chi_velocity;

family! {
    /// The noncentral t distribution: a normal of mean `noncentrality` and variance 1, over the root of
    /// a chi-squared over its degrees of freedom. It gives the power of a t test.
    ///
    /// Density: the mean of `s φ(s x - noncentrality)` over that root `s`.
    ///
    /// The noncentrality is SciPy's `nc` and R's `ncp`.
    ///
    #[cfg_attr(doc, doc = plot!("noncentral_t"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// // Two groups of 64, whose means differ by half a deviation.
    /// let critical = StudentT::new(126.0f64, 0.0, 1.0)?.isf_one(0.025)?;
    /// let power = NoncentralT::new(126.0f64, 0.5 * 32f64.sqrt())?.sf_one(critical)?;
    /// assert!((power - 0.8015).abs() < 1e-4);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a normal over the root of a gamma draw. On the side of the noncentrality a tail is two
    /// Poisson mixtures of beta tails. On the other side those cancel, and it is an integral.
    #[doc(alias("nct"))]
    pub continuous NoncentralT "noncentral_t" {
        /// From the degrees of freedom, which need not be whole, and the mean of the numerator.
        new(df: Positive, noncentrality: Finite) = Formulas;
    }
}

pub struct Formulas;

/// The step of the trapezoid rule in `ln(s)`, where the integrand is flat.
const STEP: f64 = 0.125;

/// The peak of the mean of `s^power φ(s x - noncentrality)` over the denominator `s`, in `ln(s)`.
///
/// With `r = s hypot(√df, x)` and `u = exp(t) - 1`, the exponent falls from there by
/// `order (u - t) + (r u)²/2`, in which nothing cancels.
struct Peak {
    df: f64,
    /// `df + power`.
    order: f64,
    r: f64,
    /// `x` over that hypotenuse.
    sine: f64,
    hypotenuse: f64,
    /// `s x - noncentrality`.
    z: f64,
    /// `df (s² - 1)`.
    excess: f64,
    /// `df (s² - 1 - ln(s²))/2`.
    deviance: f64,
}

impl Peak {
    fn new([df, delta]: [f64; 2], x: f64, power: f64) -> Self {
        let (order, hypotenuse) = (df + power, of::hypot(df.sqrt(), x).min(f64::MAX));
        let (sine, cosine) = (x / hypotenuse, df.sqrt() / hypotenuse);
        let (pull, root) = (0.5 * delta * sine, of::hypot(0.5 * delta * sine, order.sqrt()));
        let r = if pull > 0.0 { (root + pull).min(f64::MAX) } else { order / (root - pull) };
        let z = sine * (order / r).min(f64::MAX) - delta * cosine * cosine;
        let excess = power - sine * r * z;
        let deviance = match excess / df {
            rise @ -0.5..1.0 => -0.5 * df * ln_1p_minus(rise),
            _ => 0.5 * ((cosine * r) * (cosine * r) - df) - df * ln_ratio(r, hypotenuse),
        };
        let deviance = if deviance.is_nan() { f64::INFINITY } else { deviance };
        Self { df, order, r, sine, hypotenuse, z, excess, deviance }
    }

    /// The log of the integrand at the peak, less that of `s^power √(df/2)`.
    fn ln_height(&self) -> f64 {
        -0.5 * self.z * self.z - self.deviance - remainder(half_of(self.df)) - ln(PI)
    }

    /// The root of the curvature.
    fn stiffness(&self) -> f64 {
        of::hypot(self.order.sqrt(), self.r).min(f64::MAX)
    }

    /// The integral of the hump, and the means under it of some functions of `t` and `u`.
    fn means(&self, f: &dyn Fn(f64, f64) -> [f64; 3]) -> (f64, [f64; 3]) {
        let [total, sums @ ..] = hump::integrals(hump::step(self.stiffness(), STEP), &|t| {
            let u = exp_m1(t);
            let gap = if t.abs() < 0.1 { ln_1p_minus(u) } else { t - u };
            let weight = exp(self.order * gap - 0.5 * (self.r * u) * (self.r * u));
            let [a, b, c] = f(t, u).map(|own| own * weight);
            [weight, a, b, c]
        });
        (total, sums.map(|sum| sum / total))
    }

    /// `r` times the mean of `u`, which by parts is a mean of squares.
    fn drift(&self, mean_square: f64) -> f64 {
        -mean_square * (self.r / self.stiffness()) / self.stiffness()
    }
}

/// The central density times the power series of the mean of `exp(pull r)`, for a chi variable `r`.
fn by_series([df, delta]: [f64; 2], x: f64) -> Option<f64> {
    let (a, order, pull) = (half_of(df), df + 1.0, delta * x / (df + x * x).sqrt());
    let reach = pull * order.sqrt();
    if delta.abs() > 7.0 || !(-1.0..60.0).contains(&reach) || x.abs() > 1e100 || df < 1e-3 {
        return None;
    }
    // The mean of `r` is a ratio of gammas, whose reciprocal is in the central density.
    let ratio = ln_rising_excess(a, 0.5);
    let (mut terms, mut sum, mut k) = ([1.0, pull * df.sqrt() * exp(-ratio)], 0.0, 0.0);
    while terms[0] + terms[1].abs() > 1e-17 * sum {
        sum += terms[0] + terms[1];
        let growth = |k: f64| pull * pull * (order + k) / ((k + 1.0) * (k + 2.0));
        (terms, k) = ([terms[0] * growth(k), terms[1] * growth(k + 1.0)], k + 2.0);
    }
    Some(ratio - HALF_LN_TAU - 0.5 * (order * ln_1p(x * x / df) + delta * delta) + ln(sum))
}

fn ln_density(params @ [df, _]: [f64; 2], x: f64) -> f64 {
    by_series(params, x).unwrap_or_else(|| {
        let peak = Peak::new(params, x, 1.0);
        let integral = peak.means(&|_, _| [0.0; 3]).0;
        let factor = ln_product(Number::<f64>(integral), Number(half_of(df).sqrt())).0;
        peak.ln_height() + (ln_ratio(peak.r, peak.hypotenuse) + factor)
    })
}

/// The mass above `x > 0` where the noncentrality is `-distance`: the mean of `Φ(-distance - s x)`.
fn opposite_tail(df: f64, distance: f64, x: f64) -> Tail {
    if df >= 1.0 {
        let peak = Peak::new([df, -distance], x, 0.0);
        let ratio = |_, u: f64| [mills_at((peak.z + peak.sine * peak.r * u).max(0.0)), 0.0, 0.0];
        let (integral, [mills, ..]) = peak.means(&ratio);
        return Tail::lower(integral * half_of(df).sqrt() * mills, peak.ln_height());
    }
    // The hump has a long side then, so the integral is over the size `w` of the numerator.
    let (a, unit) = (half_of(df), 1.0 / (1.0 + distance));
    let below = |t: f64| {
        let ratio = unit * exp(t) / x;
        let ln_y = || ln(a) + 2.0 * (t + ln_ratio(unit, x));
        gamma_tail(a, ExtendedFloat::new(a * ratio * ratio, 0.0, ln_y)).ln(false)
    };
    let top = below(0.0);
    let [integral] = hump::integrals(STEP, &|t| {
        let w = unit * exp(t);
        [exp(t - w * (distance + 0.5 * w) + (below(t) - top))]
    });
    Tail::lower(integral * unit, top - 0.5 * distance * distance - HALF_LN_TAU)
}

/// For `x > 0`.
fn positive_tail([df, delta]: [f64; 2], x: f64) -> Tail {
    let ratio = ExtendedFloat::quotient(x, df);
    let odds = ExtendedFloat::product(if ratio.value.is_normal() { ratio.value } else { 0.0 }, x);
    let odds =
        ExtendedFloat::new(odds.value, ratio.rest.fma(x, odds.rest), || 2.0 * ln(x) - ln(df));
    let at = Point::Beta(half_of(df), Chance::from_odds(odds));
    let squares = Mixture { shape: 0.5, mean: 0.5 * delta * delta, at };
    // The even and the odd powers of the noncentrality.
    let halves = |upper: bool| {
        [0.0, 0.5].map(|first| {
            let own = squares.side(upper, first);
            Tail::lower(0.5 * own.factor, own.exponent)
        })
    };
    if delta >= 0.0 {
        return Tail::smaller(x > delta, &|upper| {
            let [even, odd] = halves(upper);
            let both = even.plus(odd);
            if upper { both } else { both.plus(normal_tail_at(-delta).side(false)) }
        });
    } else if delta > -1.2 {
        let [even, odd] = halves(true);
        let lost = odd.factor * exp(odd.exponent - even.exponent);
        if lost < 0.85 * even.factor && even.exponent > -30.0 {
            return Tail::upper(even.factor - lost, even.exponent);
        }
    }
    opposite_tail(df, -delta, x).flipped()
}

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::REAL;

    fn log_prob<R: Real>(_: [R; 2], _: R) -> Sum<R> {
        Sum::exact(f64::NAN.into())
    }

    fn exact_log_prob(params: [f64; 2], x: f64) -> Option<f64> {
        Some(ln_density(params, x))
    }

    fn sample<D: Draws>(draws: &mut D, [df, delta]: [D::Column; 2]) -> D::Column {
        let (a, z) = (lanes!(draws, |df| half(df)), draws.noise(Noise::Normal));
        let top = lanes!(draws, |delta, z| delta + z);
        with_gamma(
            draws,
            a,
            |draws, g| lanes!(draws, |a, top, g| top * (a / g).sqrt()),
            |draws, ln_g| {
                lanes!(draws, |a, top, ln_g| top.times_log(((a.ln() - ln_g) * 0.5).exp()))
            },
        )
    }

    fn exact_tail([df, delta]: [f64; 2], x: f64) -> Tail {
        if x == 0.0 {
            return normal_tail_at(-delta);
        }
        // The numerator is a constant long before its square overflows, and then only a ratio counts.
        let shrink = if delta * x > 0.0 && delta.abs() > 1e150 { 1e150 / delta.abs() } else { 1.0 };
        let size = (x.abs() * shrink).max(f64::from_bits(1));
        positive_tail([df, delta * shrink * x.signum()], size).flipped_if(x < 0.0)
    }

    /// Where the numerator less `x` times the denominator, taken for a normal, has the mass below 0.
    fn guess([df, delta]: [f64; 2], level: TailMass) -> Option<f64> {
        let (z, mean) = (normal_quantile_at(level), 1.0 - 1.0 / (4.0 * df + 1.0));
        let variance = 1.0 - mean * mean;
        let room = (mean * mean - z * z * variance).max(0.1 * mean * mean);
        Some((delta * mean + z * of::hypot(room.sqrt(), delta * variance.sqrt())) / room)
    }

    fn moment(params @ [df, delta]: [f64; 2], moment: Summary) -> Option<f64> {
        match moment {
            Median => median_near_zero(params),
            Mode if delta.abs() < 1e-20 => Some(delta * mode_near_zero(df)),
            Mode => {
                let size = delta.abs();
                let fall = &mut |x| (-slopes([df, size], x).0, f64::NAN);
                let guess = size * (df / (df + 1.0)).sqrt();
                Some(solve((0.0, size), guess, fall).copysign(delta))
            }
            Entropy => Some(entropy(params)),
            Mean | Variance | StdDev if df <= 1.0 => Some(f64::NAN),
            Skewness if df <= 3.0 => Some(f64::NAN),
            _ => diverging(moment, df).or_else(|| Some(plain_moment(params, moment))),
        }
    }

    fn gradient<R: Real>(_: [R; 2], _: R) -> (R, [R; 2]) {
        no_gradient()
    }

    fn exact_gradient(params: [f64; 2], x: f64) -> Option<(f64, [f64; 2])> {
        Some(slopes(params, x))
    }

    fn quantile_gradient(params @ [df, _]: [f64; 2], x: f64) -> [f64; 2] {
        let peak @ Peak { order, r, hypotenuse, .. } = Peak::new(params, x, 1.0);
        let ln_s = match peak.excess / df {
            rise @ -0.5..1.0 => 0.5 * ln_1p(rise),
            _ => ln_ratio(r, hypotenuse),
        };
        let (total, [square, velocity, _]) =
            peak.means(&|t, u| [(r * u) * (r * u), chi_velocity(df, ln_s + t), 0.0]);
        // The mean of `1/r`: by parts, unless that cancels. Then its slow power at 0 is taken out of the integral.
        let inverse = if df > 0.1 {
            (order / r + peak.drift(square)) / df
        } else {
            let floor = exp(order - 0.5 * r * r);
            let hump = |u: f64| exp(-order * u - 0.5 * (r * u) * (r * u));
            let side = |f: &dyn Fn(f64) -> f64| {
                integrate_outward_noisy(f, 1.0 / peak.stiffness(), 750.0, 1e-13)
            };
            let below = side(&|t| exp(-df * t) * (hump(exp_m1(-t)) - floor));
            (side(&|t| exp(df * t) * hump(exp_m1(t.min(700.0)))) + below + floor / df) / total / r
        };
        [times_log(x, -velocity), hypotenuse * inverse]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        vec![[5.0, sample.median()]]
    }
}

/// A search would leave a small median only absolute digits, so it is two terms of its series.
fn median_near_zero([df, delta]: [f64; 2]) -> Option<f64> {
    let mean = exp(ln_rising_excess(half_of(df), 0.5));
    let small = delta / mean / mean;
    let lean = delta * delta * 2.0 + (small * mean) * (small * mean) * (1.0 / df.max(1e-300) - 2.0);
    (small.abs() < 1e-3).then(|| small * mean * (1.0 + lean / 6.0))
}

/// The mode over a vanishing noncentrality.
fn mode_near_zero(df: f64) -> f64 {
    exp(-ln_rising_excess(half_of(df), 0.5)) * share(df, 1.0)
}

fn slopes(params @ [df, _]: [f64; 2], x: f64) -> (f64, [f64; 2]) {
    let peak @ Peak { order, r, sine, z, .. } = Peak::new(params, x, 1.0);
    let (stiffness, is_many) = (peak.stiffness(), df > 1e3);
    let [square, cube, bend] = peak
        .means(&|t, u| {
            // `2 (t - u) + u²`, which is of the third order.
            let series = || (3..=14).rev().fold(0.0, |sum, k| 1.0 / f64::from(k) - u * sum);
            let bend =
                if u.abs() < 0.05 { 2.0 * u * u * u * series() } else { 2.0 * (t - u) + u * u };
            [(stiffness * u) * (stiffness * u), (r * u) * (r * u) * u, bend]
        })
        .1;
    let (share, s) = ((r / stiffness) * (r / stiffness), r / peak.hypotenuse);
    let (drift, mean) = (peak.drift(square * share), -square * share / stiffness / stiffness);
    let curve = square * (order / stiffness / stiffness) * (r / stiffness) / stiffness;
    // With many degrees of freedom the terms in `1/df` cancel, and are taken out by hand.
    let rest = match is_many {
        true => {
            let lean =
                (sine * r / stiffness) * (sine * r / stiffness) + 1.0 / stiffness / stiffness;
            (lean + (1.0 - 0.4 / df / df) / (3.0 * df)) / df
                - (mean - cube) * (1.0 + s * s) / stiffness / stiffness
        }
        false => -digamma_excess(half_of(df)) - (1.0 + s * s) * square / stiffness / stiffness,
    };
    let by_df = 0.5 * (bend + rest) - (peak.deviance + times_log(mean, peak.excess)) / df;
    // The pole of the digamma outweighs any other term that has overflowed.
    let by_df = if by_df.is_nan() { f64::INFINITY.copysign(1.0 - df) } else { by_df };
    (-times_log(z * (1.0 + mean) + sine * curve, s), [by_df, z + sine * drift])
}

/// The first four moments, from those of the inverse of the denominator, without a difference.
fn plain_moment([df, delta]: [f64; 2], moment: Summary) -> f64 {
    let InverseChi { mean, spread, skewness, kurtosis: k } = InverseChi::new(df, moment);
    let (v, deviation) =
        (spread * spread, of::hypot((1.0 + spread * spread).sqrt(), delta * spread));
    let (d, inverse) = (delta * spread / deviation, 1.0 / deviation / deviation);
    match moment {
        Mean => delta * mean,
        Skewness => d * d * d * skewness + d * (6.0 * spread + 3.0 * v * skewness) * inverse,
        Kurtosis => {
            let third = 12.0 * spread * skewness;
            let last = v * (12.0 + third + v * (3.0 * k + 6.0));
            d * d * (d * d * k + (third + v * (6.0 * k + 12.0)) * inverse)
                + last * inverse * inverse
        }
        _ => dispersion(moment, mean * deviation, 1.0),
    }
}

/// An integral in the log of the size on either side of 0, and beyond 1e150 that of the power tails.
fn entropy(params @ [df, delta]: [f64; 2]) -> f64 {
    const FAR: f64 = 1e150;
    if df > 1e8 {
        let [deviation, skewness] = [StdDev, Skewness].map(|own| plain_moment(params, own));
        return NORMAL_ENTROPY + ln(deviation) - skewness * skewness / 12.0;
    }
    // A greater noncentrality only scales the law.
    let size = delta.abs().min(1e20);
    let centre = size.max(1.0) * df.sqrt().clamp(1e-100, 1.0);
    let width = of::hypot(1.0 / size, 1.0 / df.sqrt()).min(1.0);
    let side = |sign: f64| {
        let log = |x: f64| ln_density([df, size], sign * x).max(-2000.0);
        let integrand = |t: f64| {
            let x = centre * exp(t);
            let own = log(x);
            -own * of::times_exp(x, own)
        };
        let integral = |sign: f64, length: f64| {
            integrate_outward_noisy(&|t| integrand(sign * t), width, length, 1e-15 / width)
        };
        let mass = exp(log(FAR) + ln_ratio(FAR, df));
        integral(1.0, ln_ratio(FAR, centre))
            + integral(-1.0, 60.0)
            + times_log(mass, 1.0 + 1.0 / df - log(FAR))
    };
    side(1.0) + side(-1.0) + ln(delta.abs().max(1e20) / 1e20)
}
