use crate::families::standard::Unit;
use crate::families::toolkit::*;
use crate::special::gaussian::{normal_quantile, normal_quantile_at, normal_tail};
use crate::special::hump;
use crate::special::hyperbolic::*;
use crate::special::solve::solve;

family! {
    /// The sinh-arcsinh distribution of Jones and Pewsey (2009): `loc + scale sinh((asinh(n) + skew) tailweight)`
    /// for a standard normal `n`. A tail weight above 1 gives heavier tails than a normal's, and one below 1
    /// lighter ones.
    ///
    /// Density: `φ(sinh(v)) cosh(v) / (scale tailweight √(1 + z²))`, with `z = (x - loc)/scale` and `v =
    /// asinh(z)/tailweight - skew`.
    ///
    /// It is `dSHASHo(x, loc, scale, nu = skew, tau = 1/tailweight)` in R's gamlss.dist. TensorFlow Probability
    /// multiplies the scale by a further factor.
    ///
    #[cfg_attr(doc, doc = plot!("sinh_arcsinh"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let bent = SinhArcsinh::new(0.0f64, 1.0, 0.5, 2.0)?;
    /// assert!((bent.median_one()? - 1f64.sinh()).abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is that function of a normal. Moments and entropy come from quadrature.
    #[doc(alias("SHASH", "dSHASHo"))]
    pub continuous SinhArcsinh "sinh_arcsinh" {
        /// From the location, the scale, the skew, and a tail weight from 1e-100 to 40.
        new(loc: Finite as Location, scale: Positive as Scale, skew: Finite, tailweight: Positive) = Formulas;
    }
}

pub struct Formulas;

/// The standardised value, its asinh, and the asinh of the normal.
fn angles<R: Real>([loc, scale, skew, weight]: [R; 4], x: R) -> (Unit<R>, R, R) {
    let at = Unit::new(x, loc, scale);
    let outer = asinh(at.z, at.ln_z);
    (at, outer, outer / weight - skew)
}

fn sinh<R: Real>(x: R) -> R {
    times_sinh(1.0.into(), x)
}

fn at_deviate<R: Real>([loc, scale, skew, weight]: [R; 4], n: R) -> R {
    times_sinh(scale, (asinh(n, n.abs().ln()) + skew) * weight) + loc
}

/// The mean of a function of the asinh of the normal, which may grow as fast as a 160th power.
fn normal_mean(f: &dyn Fn(f64) -> f64, step: f64) -> f64 {
    let [_, sum] = hump::integrals(step, &|v| {
        let n = sinh(Number::<f64>(v)).0;
        let mass = exp(-0.5 * n * n - HALF_LN_TAU) * of::hypot(n, 1.0);
        if n.abs() < 21.0 { [1.0, mass * f(v)] } else { [0.0; 2] }
    });
    sum
}

impl Family<4> for Formulas {
    const SUPPORT: Support = Support::REAL;
    const RELATIONS: &'static [Relation] = &[Relation::Within(3, 1e-100, 40.0)];

    fn log_prob<R: Real>(params @ [_, scale, _, weight]: [R; 4], x: R) -> Sum<R> {
        let (at, outer, v) = angles(params, x);
        let square = sinh(v).square();
        let constant = ln_product(scale, weight) + HALF_LN_TAU;
        (Sum::of(square * -0.5) + square.ln_1p() * 0.5 - constant - ln_hypot_1(at.z, at.ln_z))
            .widened(square * outer / weight)
    }

    fn exact_log_prob(params: [f64; 4], x: f64) -> Option<f64> {
        let v = angles(params.map(Number::<f64>), Number(x)).2;
        (!sinh(v).square().0.is_finite()).then_some(f64::NEG_INFINITY)
    }

    fn sample<D: Draws>(draws: &mut D, [loc, scale, skew, weight]: [D::Column; 4]) -> D::Column {
        let n = draws.noise(Noise::Normal);
        lanes!(draws, |loc, scale, skew, weight, n| at_deviate([loc, scale, skew, weight], n))
    }

    fn tail<R: Real>(params: [R; 4], x: R) -> Tail<R> {
        normal_tail(sinh(angles(params, x).2))
    }

    fn quantile<R: Real>(params: [R; 4], level: TailMass<R>) -> R {
        at_deviate(params, normal_quantile(level))
    }

    fn guess(params: [f64; 4], level: TailMass) -> Option<f64> {
        Some(at_deviate(params.map(Number::<f64>), Number(normal_quantile_at(level))).0)
    }

    fn moment([loc, scale, skew, weight]: [f64; 4], moment: Summary) -> Option<f64> {
        let (centre, step) = ((skew * weight).clamp(-1e300, 1e300), 0.1 / (1.0 + weight).sqrt());
        let at = |angle: f64| times_sinh(Number::<f64>(scale), Number(angle)).0 + loc;
        // The value less the median, over `weight cosh(centre)`, in its odd and its even part.
        let lean = of::tanh(centre);
        let parts = |v: f64| {
            let half = sinh(Number::<f64>(0.5 * weight * v)).0;
            [2.0 * half / weight * of::hypot(half, 1.0), 2.0 * half * (half / weight)]
        };
        let mean =
            |g: &dyn Fn(f64) -> f64| normal_mean(&|v| g(parts(v)[0] + lean * parts(v)[1]), step);
        Some(match moment {
            Median => at(centre),
            Mean | Mode if skew == 0.0 => loc,
            Skewness if skew == 0.0 => 0.0,
            Mean => {
                let stretch = 1.0 + weight * normal_mean(&|v| parts(v)[1], step);
                of::times_exp(times_sinh(Number::<f64>(scale), Number(centre)).0, ln(stretch)) + loc
            }
            Mode => {
                let fall = &mut |u: f64| {
                    let v = u - skew.abs();
                    let n = sinh(Number::<f64>(v.max(-300.0))).0;
                    (weight * of::tanh(weight * u) + n * n * of::tanh(v), f64::NAN)
                };
                at(weight * solve((0.0, skew.abs()), 0.5 * skew.abs(), fall).copysign(skew))
            }
            Entropy => {
                let stretch =
                    |v: f64| (ln_cosh(Number::<f64>(centre + weight * v)) - ln_cosh(Number(v))).0;
                NORMAL_ENTROPY
                    + ln(scale)
                    + ln(weight)
                    + normal_mean(&stretch, step.min(0.25 / weight))
            }
            Variance | StdDev => {
                let unscaled = integrated_moment(StdDev, 0.0, weight, &mean);
                let ln_unit = ln_cosh(Number::<f64>(centre)).0;
                let deviation = match unscaled * scale {
                    own if own.is_normal() => of::times_exp(own, ln_unit),
                    _ => of::times_exp(scale, ln(unscaled) + ln_unit),
                };
                dispersion(moment, deviation, 1.0)
            }
            _ => integrated_moment(moment, 0.0, 1.0, &mean),
        })
    }

    fn gradient<R: Real>(params @ [_, scale, _, weight]: [R; 4], x: R) -> (R, [R; 4]) {
        let (Unit { z, .. }, outer, v) = angles(params, x);
        let (by_skew, height) = (sinh(v).square() * tanh(v), hypot_1(z).recip());
        let (pull, lean) = (by_skew / weight, tanh(outer));
        let [by_loc, by_scale] =
            per(scale, [height.times_log(pull + lean), lean.times_log(pull) - height.square()]);
        (-by_loc, [by_loc, by_scale, by_skew, (outer.times_log(pull) - 1.0) / weight])
    }

    fn quantile_gradient(params @ [loc, scale, _, weight]: [f64; 4], x: f64) -> [f64; 4] {
        let (at, Number(outer), _) = angles(params.map(Number::<f64>), Number(x));
        let reach = of::hypot(scale, x - loc);
        [1.0, at.z.0, reach * weight, times_log(outer / weight, reach)]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 4]> {
        vec![[sample.median(), 1.5 * sample.half_range(), 0.0, 1.1]]
    }
}
