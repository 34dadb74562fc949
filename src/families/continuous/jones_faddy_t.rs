use super::beta::logit_beta_entropy;
use crate::families::standard::Unit;
use crate::families::toolkit::*;
use crate::random::gamma::with_gamma_pair;
use crate::special::hyperbolic::{asinh, hypot_1, times_sinh};
use crate::special::incomplete::{beta_guess, beta_tail};
use crate::special::ordinary_beta;
use crate::special::polygamma::polygamma_gap;
use crate::special::quadrature::{Integrand, integrate_outward};
use crate::special::velocity::beta_velocity;

family! {
    /// The skew t of Jones and Faddy (2003), with a power for each tail: the left falls as `|x|^(-2 alpha)`, and the
    /// right as `x^(-2 beta)`. Equal ones give Student's t with `2 alpha` degrees of freedom.
    ///
    /// Density: `4 p^(alpha+1/2) (1 - p)^(beta+1/2) / (scale √n B(alpha, beta))`, with `n = alpha + beta`,
    /// `z = (x - loc)/scale` and `p = (1 + z/√(n + z²))/2`, which is a beta variable.
    ///
    /// The first two parameters are the `a` and `b` of SciPy's `jf_skew_t`, and of PyMC's `SkewStudentT`.
    ///
    #[cfg_attr(doc, doc = plot!("jones_faddy_t"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let (even, t) = (JonesFaddyT::new(2.0f64, 2.0, 0.0, 1.0)?, StudentT::new(4.0f64, 0.0, 1.0)?);
    /// assert!((even.sf_one(2.0)? - t.sf_one(2.0)?).abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a function of the log ratio of two gamma draws.
    #[doc(alias("jf_skew_t"))]
    pub continuous JonesFaddyT "jones_faddy_t" {
        /// From half the powers of the left and the right tail, the location and the scale.
        new(alpha: Positive, beta: Positive, loc: Finite as Location, scale: Positive as Scale) = Formulas;
    }
}

pub struct Formulas;

/// `√(a + b)`, also where the sum overflows.
fn root<R: Real>(a: R, b: R) -> R {
    (a + b).is_finite().pick((a + b).sqrt(), (a * 0.25 + b * 0.25).sqrt() * 2.0)
}

/// The sinh of half the beta variable's logit, and that logit.
fn angle<R: Real>([a, b, loc, scale]: [R; 4], x: R) -> (R, R) {
    let Unit { z, ln_z } = Unit::new(x, loc, scale);
    let sine = z / root(a, b);
    (sine, asinh(sine, ln_z - root(a, b).ln()) * 2.0)
}

/// The beta variable and its complement.
fn chances<R: Real>(sine: R) -> [R; 2] {
    let small = (hypot_1(sine) * (hypot_1(sine) + sine.abs()) * 2.0).recip();
    [sine.lt(0.0).pick(small, -small + 1.0), sine.lt(0.0).pick(-small + 1.0, small)]
}

fn chance(params: [f64; 4], x: f64) -> Chance {
    Chance::from_logit(angle(params.map(Number::<f64>), Number(x)).1.0)
}

fn at_logit<R: Real>([a, b, loc, scale]: [R; 4], logit: R) -> R {
    let (plain, ln_root) = (times_sinh(root(a, b), logit * 0.5) * scale, root(a, b).ln());
    plain.is_finite().pick(plain, times_sinh(scale, logit * 0.5 + ln_root.copysign(logit))) + loc
}

/// The log of the mean of the beta variable's odds to a power, where the odds are over `a/b`.
fn ln_odds_moment([a, b]: [f64; 2], power: f64) -> f64 {
    let [up, down] = if power < 0.0 { [b, a] } else { [a, b] };
    ln_rising_excess(up, power.abs()) + ln_falling_excess(down, power.abs())
}

/// The variance, deviation, skewness or kurtosis, where it is finite. The unit is `scale √n cosh(ln(a/b)/2)`.
fn central_moment(moment: Summary, [a, b]: [f64; 2], unit: f64) -> f64 {
    let (p, q) = (share(a, b), share(b, a));
    if a.min(b) < 5.0 {
        // So wide a law has raw moments that do not cancel. In this unit it is `p exp(t/2) - q exp(-t/2)`.
        let raw = |order: i32| {
            let term = |(sum, ways): (f64, f64), j: i32| {
                let weight = (0..order).fold(ways, |weight, i| weight * if i < j { -q } else { p });
                let own = exp(ln_odds_moment([a, b], 0.5 * f64::from(order - 2 * j)));
                (sum + weight * own, ways * f64::from(order - j) / f64::from(j + 1))
            };
            (0..=order).fold((0.0, 1.0), term).0
        };
        let (mean, variance) = (raw(1), raw(2) - raw(1) * raw(1));
        let third = || raw(3) - mean * (3.0 * variance + mean * mean);
        return match moment {
            Skewness => third() / (variance * variance.sqrt()),
            Kurtosis => {
                (raw(4) - mean * (4.0 * third() + mean * (6.0 * variance + mean * mean)))
                    / (variance * variance)
                    - 3.0
            }
            _ => dispersion(moment, unit, variance),
        };
    }
    let width = (1.0 / a + 1.0 / b).sqrt();
    let term = |g: Integrand<'_>, t: f64| {
        let (down, up, sine) =
            (q * exp_m1(-t), p * exp_m1(t), times_sinh(Number::<f64>(2.0), Number(0.25 * t)).0);
        // Near the peak, the terms of the first order cancel exactly.
        let log = match t.abs() < 1.0 {
            true => -a * ln_1p_minus(down) - b * ln_1p_minus(up) + a * down * exp_m1(t),
            false => -a * ln_1p(down) - b * ln_1p(up),
        };
        weighted(exp(log), g(sine * (p * exp(0.25 * t) + q * exp(-0.25 * t)) / width))
    };
    let side =
        |g: Integrand<'_>, sign: f64| integrate_outward(&|t| term(g, sign * t * width), 1.0, 100.0);
    integrated_moment(moment, 0.0, unit * width, &|g| side(g, 1.0) + side(g, -1.0))
}

impl Family<4> for Formulas {
    const SUPPORT: Support = Support::REAL;

    fn log_prob<R: Real>([a, b, loc, scale]: [R; 4], x: R) -> Sum<R> {
        let ([u, v, constant], [p, q]) =
            (beta_terms(a, b), chances(standardize(x, loc, scale) / root(a, b)));
        let stretch = ln_product(scale, u * v * (u * v).sqrt() * root(a, b) * 0.25);
        let powers = power_term(a + 0.5, a + 1.0, p * u) + power_term(b + 0.5, b + 1.0, q * v);
        (powers + constant - stretch).widened((a * q - b * p) * 4.0)
    }

    fn exact_log_prob(params @ [a, b, _, scale]: [f64; 4], x: f64) -> Option<f64> {
        let (at, root) = (chance(params, x), root(Number::<f64>(a), Number(b)).0);
        Some(ln_beta_power(a, b, at) + 0.5 * (at.ln_p + at.ln_q) + ln_ratio(4.0 / root, scale))
    }

    fn sample<D: Draws>(draws: &mut D, [a, b, loc, scale]: [D::Column; 4]) -> D::Column {
        let logit = with_gamma_pair(
            draws,
            [a, b],
            |draws, g, h| lanes!(draws, |g, h| ln_quotient(g, h)),
            |_, logit| logit,
        );
        lanes!(draws, |a, b, loc, scale, logit| at_logit([a, b, loc, scale], logit))
    }

    fn tail<R: Real>([a, b, loc, scale]: [R; 4], x: R) -> Tail<R> {
        ordinary_beta::tail([a, b], chances(standardize(x, loc, scale) / root(a, b)))
    }

    fn exact_tail(params @ [a, b, ..]: [f64; 4], x: f64) -> Tail {
        beta_tail(a, b, chance(params, x))
    }

    fn guess(params @ [a, b, ..]: [f64; 4], level: TailMass) -> Option<f64> {
        Some(at_logit(params.map(Number::<f64>), Number(beta_guess(a, b, level))).0)
    }

    fn moment([a, b, loc, scale]: [f64; 4], moment: Summary) -> Option<f64> {
        let root = root(Number::<f64>(a), Number(b)).0;
        // A moment of an odd order diverges towards the one tail that is too heavy for it.
        let towards = |order: f64| match (2.0 * a <= order, 2.0 * b <= order) {
            (false, false) => None,
            (true, true) => Some(f64::NAN),
            _ => Some((a - b) * f64::INFINITY),
        };
        let lean = |a: f64, b: f64| 0.5 * ((a - b) / a.sqrt() / b.sqrt());
        Some(match moment {
            Median if a == b => loc,
            Median => return None,
            Mode => scale.fma(root * lean(a + 0.5, b + 0.5), loc),
            Entropy => {
                let stretch = 0.5 * (polygamma_gap(0, a, b) + polygamma_gap(0, b, a));
                logit_beta_entropy(a, b) + stretch + ln(0.25 * root) + ln(scale)
            }
            Mean => towards(1.0).unwrap_or_else(|| {
                let excess = ln_falling_excess(a, 0.5) + ln_falling_excess(b, 0.5);
                scale.fma(root * lean(a, b) * exp(excess), loc)
            }),
            Variance | StdDev if a.max(b) <= 0.5 => f64::NAN,
            Skewness if a.min(b) > 1.0 && towards(3.0).is_some() => towards(3.0)?,
            Skewness if a.min(b) > 1.0 && a == b => 0.0,
            _ => diverging(moment, 2.0 * a.min(b)).unwrap_or_else(|| {
                central_moment(
                    moment,
                    [a, b],
                    scale * root * (0.5 * (root / a.sqrt()) * (root / b.sqrt())),
                )
            }),
        })
    }

    fn gradient<R: Real>(params @ [a, b, _, scale]: [R; 4], x: R) -> (R, [R; 4]) {
        let ((sine, logit), root) = (angle(params, x), root(a, b));
        let ([p, q], lean) = (chances(sine), tanh(logit * 0.5));
        let central = (a - b) * 0.5 - (a * 0.5 + b * 0.5 + 0.5) * lean;
        let by_logit = lean.abs().lt(0.5).pick(central, (a + 0.5) * q - (b + 0.5) * p);
        let by_total = -(by_logit * lean + 0.5) / root / root;
        let by_shapes = [digamma_gap(a, b) - softplus(-logit), digamma_gap(b, a) - softplus(logit)];
        let [by_value, stretch] = per(
            scale,
            [by_logit / root * 2.0 / hypot_1(sine), (by_logit * lean).mul_add(2.0, 1.0)],
        );
        (by_value, [by_shapes[0] + by_total, by_shapes[1] + by_total, -by_value, -stretch])
    }

    fn quantile_gradient(params @ [a, b, loc, scale]: [f64; 4], x: f64) -> [f64; 4] {
        let (at, root) = (chance(params, x), root(Number::<f64>(a), Number(b)).0);
        let (by_logit, by_total) =
            (0.5 * of::hypot(scale * root, x - loc), 0.5 * (x - loc) / root / root);
        let [by_a, by_b] =
            [beta_velocity(a, b, at), -beta_velocity(b, a, at.flipped())].map(|slope| {
                match slope * by_logit {
                    own if own.is_infinite() => own,
                    own => own + by_total,
                }
            });
        [by_a, by_b, 1.0, standardize_one(x, loc, scale)]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 4]> {
        vec![[2.0, 2.0, sample.median(), 1.3 * sample.half_range()]]
    }
}
