use crate::families::toolkit::*;
use crate::random::simulation::{Simulation, simulate};
use crate::special::complex::{self, Complex, inverted_tail};
use crate::special::falling::entropy;
use crate::special::hump::even_integrals;
use crate::special::incomplete::gamma_guess;
use crate::special::quadrature::sum_outward;
use crate::special::solve::{invert, solve};

family! {
    /// The Pólya-Gamma distribution of Polson, Scott and Windle (2013), whose draws turn a logistic likelihood into
    /// a normal one.
    ///
    /// Density: that of `Σ g / (2π² (k - 1/2)² + tilt²/2)` over `k ≥ 1`, for independent gammas `g` of this
    /// concentration.
    ///
    /// The parameters are the `h` and `z` of PyMC's `PolyaGamma` and of R's `rpg`. Only the size of the tilt
    /// counts.
    ///
    #[cfg_attr(doc, doc = plot!("polya_gamma"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let weights = PolyaGamma::new(1.0f64, [0.0, 2.0])?;
    /// assert!((weights.mean()?[1] - 1f64.tanh() / 4.0).abs() < 1e-15);
    /// assert_eq!(weights.sample(&mut Stream::new(1), ())?.len(), 2);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a sum of parts, each an inverse Gaussian kept by the ratio of the densities, which half or more
    /// are. Where that would take over 64 parts, it is a quantile. The density and the tails invert the Laplace
    /// transform along a parabola, with an error below 1e-9, and near 1e-13 for ordinary parameters.
    #[doc(alias("PG", "rpg", "polyagamma"))]
    pub continuous PolyaGamma "polya_gamma" {
        /// From a concentration from 1e-4 to 1e6, and a tilt within ±1e6.
        new(concentration: Positive, tilt: Finite) = Formulas;
    }
}

pub struct Formulas;

/// The formulas are those of four times the variable, whose transform at `s` is `(cosh(z)/cosh(w))^b`, with `z` half the
/// tilt and `w² = z² + 2s`. Its first singularity is at `w² = -FIRST`.
const FIRST: f64 = 0.25 * PI * PI;

/// The mean and the variance for each unit of concentration, where `w² + FIRST = a²`.
fn tilted(a: f64) -> (f64, f64) {
    let square = (a - 0.5 * PI) * (a + 0.5 * PI);
    let w = square.abs().sqrt();
    let mean = match square {
        -1e-8..1e-8 => 1.0,
        0.0.. => of::tanh(w) / w,
        _ => Some(sin_cos(a * a / (0.5 * PI + w))).map_or(0.0, |(sin, cos)| cos / sin / w),
    };
    let bend = if square > 400.0 { mean } else { mean - 1.0 + square * mean * mean };
    (mean, if square.abs() < 1e-5 { 2.0 / 3.0 } else { bend / square })
}

struct Inverse {
    ln_density: f64,
    tail: Tail,
    /// The derivatives of the log density in the value and in the concentration.
    of_density: [f64; 2],
    /// Those of the log of the tail that is held, in the concentration and in `z`.
    of_tail: [f64; 2],
}

/// Bromwich's integral along `w² + FIRST = (a + iu)²`, through the saddle, or a width from the singularities.
fn inverse(b: f64, z: f64, x: f64) -> Inverse {
    let pole = of::hypot(z, 0.5 * PI);
    let fall = if x < 1.0 { 0.5 * (b - z * x) * (b - z * x) / x } else { 0.5 * pole * pole * x };
    if !(1e-30..1e30).contains(&x) || x < 1e-9 && fall > 1e12 {
        let slope = if x < 1.0 { 0.5 * (b / x - z) * (b / x + z) } else { -0.5 * pole * pole };
        let by_params = [z - b / x, b - z * x];
        let tail = Tail::lower(1.0, -fall).flipped_if(slope < 0.0);
        return Inverse {
            ln_density: -fall,
            tail,
            of_density: [slope, by_params[0]],
            of_tail: by_params,
        };
    }
    let saddle = solve((0.0, f64::INFINITY), (b / x).max((2.0 * b / x).sqrt()), &mut |a| {
        let (mean, variance) = tilted(a);
        (ln_ratio(x, b * mean), a * variance / mean)
    });
    let a = saddle.max(1.0 / x.sqrt());
    let curvature = (x - b * tilted(a).0).max(0.0) + b * tilted(a).1 * a * a;
    let (step, far, lean) = ((0.5 / curvature.sqrt()).min(a / 9.0), exp(-2.0 * z), of::tanh(z));
    // The exponent, `s`, the log of the transform for each unit of concentration, and `tanh(w)/w`.
    let at = |u: f64| {
        let (v, gap) = (Complex::new(a, u), Complex::new(a - pole, u));
        let (s, w) = (gap * (v + pole) * 0.5, complex::sqrt((v - 0.5 * PI) * (v + 0.5 * PI)));
        let (rise, turn) = (s * 2.0 / (w + z), v * v / (w + Complex::new(0.0, 0.5 * PI)));
        let sum =
            if w.re > 1.0 { complex::exp(w * -2.0) + 1.0 } else { -complex::exp_m1(turn * -2.0) };
        let rest = complex::ln(sum / (1.0 + far));
        (
            rise * (rise * (0.5 * x) + x.fma(z, -b)) - rest * b,
            s,
            -rise - rest,
            (Complex::from(2.0) / sum - 1.0) / w,
        )
    };
    let top = at(0.5 * step).0.re;
    let [_, density, by_value, by_b, mass, mass_by_b, mass_by_z] = even_integrals(step, &|u| {
        let (exponent, s, log, mean) = at(u);
        let own = if top < -1e13 {
            Complex::from(f64::from(u < step))
        } else {
            complex::exp(exponent - top)
        };
        let term = own * Complex::new(a, u);
        let share = term / s;
        let by_z = share * (-mean * z + lean) * b;
        [
            own.l1_norm(),
            term.re,
            (term * s).re,
            (term * log).re,
            share.re,
            (share * log).re,
            by_z.re,
        ]
    });
    let tail = inverted_tail(mass, top, (a - pole) / step);
    let unit = exp(top - tail.exponent) / (TAU * tail.factor);
    Inverse {
        ln_density: top + ln(density.abs() / TAU),
        tail,
        of_density: [by_value / density, by_b / density],
        of_tail: [mass_by_b * unit, mass_by_z * unit],
    }
}

fn at([b, tilt]: [f64; 2], x: f64) -> Inverse {
    inverse(b, 0.5 * tilt.abs(), 4.0 * x)
}

/// The density at tilt 0 over that of the first passage to `b`, for each factor 2^b.
fn series(b: f64, x: f64) -> f64 {
    let (mut sum, mut ways) = (1.0, 1.0);
    for n in (1..200).map(f64::from) {
        ways *= -(n - 1.0 + b) / n;
        let term = ways * (2.0 * n + b) / b * exp(-2.0 * n * (n + b) / x);
        sum += term;
        if term.abs() < 1e-17 {
            break;
        }
    }
    sum
}

fn draw(params @ [b, tilt]: [f64; 2], noise: &mut Simulation) -> f64 {
    let z = 0.5 * tilt.abs();
    let parts = (b * ln_1p(exp(-2.0 * z)) / 0.7).ceil().max(1.0);
    if parts > 64.0 {
        let u = noise.noise(Noise::Uniform);
        let (level, log) =
            (TailMass::new(u.abs(), u < 0.0), |x| at(params, x).ln_density + 2.0 * LN_2);
        return invert(
            level,
            (0.0, f64::INFINITY),
            Formulas::guess(params, level).unwrap_or(b),
            &|x| at(params, x).tail,
            &log,
        );
    }
    let mut attempt = || {
        let x = noise.passage(b / parts, z);
        // Beyond this the ratio is below 1e-20, and its series would cancel.
        (x < 50.0 + 4.0 * b / parts && noise.uniform() <= series(b / parts, x)).then_some(0.25 * x)
    };
    (0..parts as u32).map(|_| (0..1000).find_map(|_| attempt()).unwrap_or(f64::NAN)).sum()
}

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::NON_NEGATIVE;
    const RELATIONS: &'static [Relation] =
        &[Relation::Within(0, 1e-4, 1e6), Relation::Within(1, -1e6, 1e6)];

    fn log_prob<R: Real>(_: [R; 2], _: R) -> Sum<R> {
        Sum::exact(f64::NAN.into())
    }

    fn gradient<R: Real>(_: [R; 2], _: R) -> (R, [R; 2]) {
        no_gradient()
    }

    fn exact_log_prob(params @ [b, tilt]: [f64; 2], x: f64) -> Option<f64> {
        let (z, y) = (0.5 * tilt.abs(), 4.0 * x);
        if x == 0.0 {
            return Some(f64::NEG_INFINITY);
        } else if y > 2.0 || b * exp(-2.0 * b / y) > 1.0 || y > 0.3 && b < 0.1 {
            return Some(at(params, x).ln_density + 2.0 * LN_2);
        }
        // Here the series does not cancel.
        let lead = y.fma(z, -b);
        Some(
            b * ln_1p(exp(-2.0 * z)) + ln(4.0 * b * series(b, y))
                - HALF_LN_TAU
                - 1.5 * ln(y)
                - 0.5 * lead * lead / y,
        )
    }

    fn sample<D: Draws>(draws: &mut D, [b, tilt]: [D::Column; 2]) -> D::Column {
        simulate!(draws, draw, b, tilt)
    }

    fn samples_in_f64(_: [Extent; 2]) -> bool {
        true
    }

    fn exact_tail(params: [f64; 2], x: f64) -> Tail {
        at(params, x).tail
    }

    /// From the gamma with the same mean and variance, but no earlier than a first passage.
    fn guess([b, tilt]: [f64; 2], level: TailMass) -> Option<f64> {
        let (mean, variance) = tilted(of::hypot(0.5 * tilt, 0.5 * PI));
        let least = b * b / (2.0 * (b * (0.5 * tilt.abs() + 1.0) - level.ln_lower()) + 1.0);
        Some(
            0.25 * (gamma_guess(b * mean * mean / variance, level) * variance / mean)
                .max(0.5 * least),
        )
    }

    fn moment(params @ [b, tilt]: [f64; 2], moment: Summary) -> Option<f64> {
        let z = 0.5 * tilt.abs();
        let mean = 0.25 * b * if z < 1e-8 { 1.0 } else { of::tanh(z) / z };
        // The sum of the powers of the gammas' scales, each over the first.
        let first = FIRST + z * z;
        let powers = |order: u32| {
            sum_outward(
                &|k| (0..order).fold(1.0, |own, _| own / (1.0 + PI * PI * k * (k + 1.0) / first)),
                f64::INFINITY,
            )
        };
        let deviation = || (b * powers(2)).sqrt() * 0.5 / first;
        Some(match moment {
            Mean => mean,
            Variance | StdDev => dispersion(moment, deviation(), 1.0),
            Skewness => 2.0 * powers(3) / powers(2) / (b * powers(2)).sqrt(),
            Kurtosis => 6.0 * powers(4) / (b * powers(2) * powers(2)),
            Median => return None,
            Mode => solve((0.0, mean), 0.5 * mean, &mut |x| {
                (-at(params, x).of_density[0] * x, f64::NAN)
            }),
            Entropy => {
                let middle = mean.min(0.25 * b * b);
                let log = |t: f64| {
                    Self::exact_log_prob(params, middle * exp(t.min(200.0))).unwrap_or(f64::NAN)
                        + ln(middle)
                        + t.min(200.0)
                };
                entropy(&log, &|t| ln(middle) + t, (2.0 * deviation() / mean).min(2.0))
            }
        })
    }

    fn exact_gradient(params @ [b, tilt]: [f64; 2], x: f64) -> Option<(f64, [f64; 2])> {
        let [by_value, by_b] = at(params, x).of_density;
        Some((4.0 * by_value, [by_b, 0.5 * b * of::tanh(0.5 * tilt) - tilt * x]))
    }

    fn tail_gradient(params @ [_, tilt]: [f64; 2], x: f64) -> Option<(bool, [f64; 2])> {
        let Inverse { tail, of_tail: [by_b, by_z], .. } = at(params, x);
        Some((tail.is_upper(), [by_b, if tilt == 0.0 { 0.0 } else { 0.5 * by_z * tilt.signum() }]))
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let (mean, deviation) = sample.moments();
        // The variance over the mean falls as `1/tilt²`.
        let tilt = (mean.sqrt() / deviation).clamp(1.0, 1e5);
        vec![[(2.0 * tilt * mean / of::tanh(0.5 * tilt)).clamp(1e-3, 1e5), tilt]]
    }
}
