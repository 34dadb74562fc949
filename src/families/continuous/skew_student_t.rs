use crate::families::products::InverseChi;
use crate::families::standard::Unit;
use crate::families::toolkit::*;
use crate::random::gamma::with_gamma;
use crate::special::falling::Falling;
use crate::special::incomplete::beta_tail;
use crate::special::quadrature::integrate_outward;
use crate::special::solve::solve;

family! {
    /// The skew t distribution of Azzalini and Capitanio (2003): a skew normal over the root of a chi-squared over
    /// its degrees of freedom.
    ///
    /// Density: `2 t(z; df) T(skew z √((df + 1)/(df + z²)); df + 1) / scale`, with `z = (x - loc)/scale`, and the
    /// density `t` and cdf `T` of Student's distribution.
    ///
    /// It is `dst(x, xi = loc, omega = scale, alpha = skew, nu = df)` in R's sn. PyMC's class of this name is
    /// [`JonesFaddyT`](crate::JonesFaddyT).
    ///
    #[cfg_attr(doc, doc = plot!("skew_student_t"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let losses = SkewStudentT::new(4.0f64, 0.0, 1.0, 1.0)?;
    /// assert!((losses.cdf_one(0.0)? - 0.25).abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is that ratio. The law is a wedge of a round bivariate t, and a tail is an integral over the wedge's
    /// angle.
    #[doc(alias("dst", "SkewT", "AzzaliniT"))]
    pub continuous SkewStudentT "skew_student_t" {
        /// From degrees of freedom from 1e-15 to 1e100, the location, the scale, and a skew within ±1e50.
        new(df: Positive, loc: Finite as Location, scale: Positive as Scale, skew: Finite) = Formulas;
    }
}

pub struct Formulas;

type Symmetric = <crate::StudentT as crate::define::ScalarFamily>::Formulas;

/// The size of a standardised value, and its log.
#[derive(Clone, Copy)]
struct Size(f64, f64);

fn place([_, loc, scale, _]: [f64; 4], x: f64) -> (f64, Size) {
    let Unit { z: Number(z), ln_z: Number(ln_z) } =
        Unit::<Number<f64>>::new(Number(x), Number(loc), Number(scale));
    (z, Size(z.abs(), ln_z))
}

/// The chance that a Student's t is beyond a size on either side, as the lower tail.
fn both_sides(df: f64, Size(z, ln_z): Size) -> Tail {
    beta_tail(
        0.5 * df,
        0.5,
        Chance::from_odds(ExtendedFloat::new(df / z / z, 0.0, || ln(df) - 2.0 * ln_z)),
    )
}

/// `ln(1 + (stretch z)²/df)`.
fn ln_spread(df: f64, Size(z, ln_z): Size, stretch: f64) -> f64 {
    match z * stretch * (z * stretch / df) {
        ratio @ ..1e300 => ln_1p(ratio),
        _ => 2.0 * (ln_z + ln(stretch)) - ln(df),
    }
}

/// The lighter tail at a size: the integral from `slope` on of `(1 + z² (1 + u²)/df)^(-df/2) / (pi (1 + u²))`. With
/// `with_slope`, also the derivative of its log in `df`.
fn wedge(df: f64, size: Size, slope: f64, with_slope: bool) -> (Tail, f64) {
    let height = of::hypot(slope, 1.0);
    let (first, lean) = (ln_spread(df, size, height), slope / height);
    let share = -exp_m1(-first);
    let width = 1.0 / (1.0 + df * share * lean + (df * share).sqrt());
    // `(1 + u²)/(1 + slope²) - 1`, where `u` grows exponentially with `s`.
    let rise = |s: f64| Some(width * exp_m1(s.min(300.0))).map_or(0.0, |v| v * (v + 2.0 * lean));
    let log = |s: f64| {
        s.min(300.0) - 0.5 * df * ln_1p(share * rise(s)) - ln_1p(rise(s)) - (s - 300.0).max(0.0)
    };
    let side = Falling::new(&log, true, 2.0);
    let by_df = with_slope.then(|| side.means(&|s| [exp_gap(-first - ln_1p(share * rise(s)))])[0]);
    (
        Tail::lower(side.mass().factor * width / (PI * height), -0.5 * df * first),
        -0.5 * by_df.unwrap_or(0.0),
    )
}

/// `z/√(df + z²)`.
fn sine(df: f64, z: f64) -> f64 {
    if z.is_finite() { z / of::hypot(z, df.sqrt()) } else { z.signum() }
}

/// The log of twice the cdf in the density, given its argument over `√(df + 1)`.
fn ln_lean(df: f64, eta: f64) -> f64 {
    let y = eta.abs() * (df + 1.0).sqrt();
    let both = both_sides(df + 1.0, Size(y, ln(y)));
    if eta < 0.0 { both.ln(false) } else { ln_1p(both.value(true)) }
}

/// Its derivative in `eta`.
fn lean_slope(df: f64, eta: f64) -> f64 {
    2.0 * exp(-0.5 * (df + 2.0) * ln_1p(eta * eta)
        - ln_beta(0.5 * df + 0.5, 0.5)
        - ln_lean(df, eta))
}

/// The tail, and the derivative in `df` of the log of the side that it holds.
fn tail(params @ [df, .., skew]: [f64; 4], x: f64, with_slope: bool) -> (Tail, f64) {
    let (z, size) = place(params, x);
    let (light, by_light) = wedge(df, size, skew.abs(), with_slope);
    if z * skew.signum() <= 0.0 {
        return (light.flipped_if(skew.is_sign_negative()), by_light);
    }
    let both = both_sides(df, size);
    let by_both = if with_slope { wedge(df, size, 0.0, true).1 } else { 0.0 };
    let share =
        if both.ln(false) < -1e300 { 0.0 } else { exp(light.ln(false) - both.ln(false)).min(0.5) };
    let outer = both.side(false);
    let (heavy, by_heavy) = (
        Tail::upper(outer.factor * (1.0 - share), outer.exponent),
        (by_both - share * by_light) / (1.0 - share),
    );
    let (own, slope) = match heavy.value(true) {
        ..=0.5 => (heavy, by_heavy),
        most => {
            let rest = both.side(true).plus(light);
            (rest, -by_heavy * most / rest.value(false))
        }
    };
    (own.flipped_if(skew.is_sign_negative()), slope)
}

impl Family<4> for Formulas {
    const SUPPORT: Support = Support::REAL;
    const RELATIONS: &'static [Relation] =
        &[Relation::Within(0, 1e-15, 1e100), Relation::Within(3, -1e50, 1e50)];

    fn log_prob<R: Real>(_: [R; 4], _: R) -> Sum<R> {
        Sum::exact(f64::NAN.into())
    }

    fn gradient<R: Real>(_: [R; 4], _: R) -> (R, [R; 4]) {
        no_gradient()
    }

    fn exact_log_prob(params @ [df, loc, scale, skew]: [f64; 4], x: f64) -> Option<f64> {
        let plain = <crate::StudentT>::forms()[0].element(&[df, loc, scale]).log_prob(x);
        Some(plain + ln_lean(df, skew * sine(df, place(params, x).0)))
    }

    fn sample<D: Draws>(draws: &mut D, [df, loc, scale, skew]: [D::Column; 4]) -> D::Column {
        let (a, [y, z]) =
            (lanes!(draws, |df| half(df)), [(); 2].map(|()| draws.noise(Noise::Normal)));
        let top = lanes!(draws, |skew, y, z| skew.mul_add(y.abs(), z)
            / crate::special::hyperbolic::hypot_1(skew));
        let ratio = with_gamma(
            draws,
            a,
            |draws, g| lanes!(draws, |a, scale, top, g| top * (a / g).sqrt() * scale),
            |draws, ln_g| {
                lanes!(draws, |a, scale, top, ln_g| top
                    .times_log((a.ln() - ln_g).mul_add(0.5, scale.ln()).exp()))
            },
        );
        lanes!(draws, |loc, ratio| loc + ratio)
    }

    fn exact_tail(params: [f64; 4], x: f64) -> Tail {
        tail(params, x, false).0
    }

    /// Student's quantile, of a mass that is nearly doubled on the heavy side, or at a narrower scale on the light one.
    fn guess([df, loc, scale, skew]: [f64; 4], level: TailMass) -> Option<f64> {
        let level = if skew < 0.0 { level.flipped() } else { level };
        let below = 0.5 - atan(skew.abs()) / PI;
        let is_light = level.ln_lower() < ln(below);
        let (ln_mass, unit) = match is_light {
            true => (level.ln_lower() - ln(2.0 * below), -1.0 / of::hypot(skew, 1.0)),
            false => (level.flipped().ln_lower() - ln(2.0 - 2.0 * below), 1.0),
        };
        let z = Symmetric::guess([df, 0.0, 1.0], TailMass::from_log(ln_mass.min(-0.7), true))?;
        Some(scale.fma(z * unit * skew.signum(), loc))
    }

    fn moment([df, loc, scale, skew]: [f64; 4], moment: Summary) -> Option<f64> {
        match moment {
            Median | Mode if skew == 0.0 => return Some(loc),
            Median => return None,
            Mode => {
                let fall = &mut |z: f64| {
                    let (size, height) = (skew.abs(), of::hypot(z, df.sqrt()));
                    let lift = size * lean_slope(df, size * z / height) * df / height;
                    (ln_ratio((df + 1.0) * z, lift), f64::NAN)
                };
                return Some(scale.fma(solve((0.0, 2.0), 0.5, fall).copysign(skew), loc));
            }
            Entropy => {
                return Some(
                    Symmetric::moment([df, loc, scale], Entropy)? - information(df, skew.abs()),
                );
            }
            Mean | Variance | StdDev if df <= 1.0 => return Some(f64::NAN),
            Skewness if df <= 3.0 => return Some(f64::NAN),
            _ => {}
        }
        diverging(moment, df).or_else(|| {
            let delta = skew / of::hypot(skew, 1.0);
            let mean = delta * (2.0 / PI).sqrt() * InverseChi::new(df, Mean).mean;
            let second = df / (df - 2.0);
            let (variance, third) = (second - mean * mean, (3.0 - delta * delta) * df / (df - 3.0));
            Some(match moment {
                Mean => scale.fma(mean, loc),
                Skewness => {
                    mean * (third - 3.0 * second + 2.0 * mean * mean) / (variance * variance.sqrt())
                }
                Kurtosis => {
                    let rest = 4.0 * third - 6.0 * second + 3.0 * mean * mean;
                    (3.0 * second * df / (df - 4.0) - mean * mean * rest) / (variance * variance)
                        - 3.0
                }
                _ => dispersion(moment, scale, variance),
            })
        })
    }

    fn exact_gradient(
        params @ [df, loc, scale, skew]: [f64; 4],
        x: f64,
    ) -> Option<(f64, [f64; 4])> {
        let (by_value, [by_df, _, by_scale, ..]) =
            (<crate::StudentT>::forms()[0].elementwise()?.gradient)(&[df, loc, scale], x);
        let z = place(params, x).0;
        let (sin, height) = (sine(df, z), of::hypot(z, df.sqrt()));
        let (eta, cosine_squared) = (skew * sin, df / height / height);
        let (slope, y) = (lean_slope(df, eta), eta.abs() * (df + 1.0).sqrt());
        let (outer, by_order) = wedge(df + 1.0, Size(y, ln(y)), 0.0, true);
        let by_order = if eta < 0.0 {
            by_order
        } else {
            -times_log(outer.value(false), by_order) / outer.value(true)
        };
        let by_argument = 0.5 * slope * eta * (sin * sin - 1.0 / height / height) / (df + 1.0);
        let by_value = by_value + slope * skew * cosine_squared / height / scale;
        Some((
            by_value,
            [
                by_df + by_order + by_argument,
                -by_value,
                by_scale - slope * eta * cosine_squared / scale,
                slope * sin,
            ],
        ))
    }

    fn quantile_gradient(params: [f64; 4], x: f64) -> [f64; 4] {
        [f64::NAN, 1.0, place(params, x).0, f64::NAN]
    }

    fn tail_gradient(params @ [df, .., skew]: [f64; 4], x: f64) -> Option<(bool, [f64; 4])> {
        let ((own, by_df), height) = (tail(params, x, true), of::hypot(skew, 1.0));
        let ln_edge = -0.5 * df * ln_spread(df, place(params, x).1, height);
        let by_skew = exp(ln_edge - own.exponent) / (PI * height * height * -own.factor);
        Some((own.is_upper(), [by_df, f64::NAN, f64::NAN, by_skew]))
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 4]> {
        let (median, spread) = (sample.median(), sample.half_range());
        let side =
            if sample.quantile(0.9) + sample.quantile(0.1) < 2.0 * median { -1.0 } else { 1.0 };
        vec![[6.0, median - side * spread, 1.7 * spread, side]]
    }
}

/// The entropy that the skew takes from Student's: the mean, over the size, of ln 2 less the entropy of the sign.
fn information(df: f64, skew: f64) -> f64 {
    let given = |sin: f64| {
        let [rare, usual] = [-1.0, 1.0].map(|side| ln_lean(df, side * skew * sin));
        0.5 * (times_log(exp(rare), rare) + usual * exp(usual))
    };
    // In `asinh(z/√df)`, less the limit, which holds for all of a heavy tail.
    let (limit, ln_norm) = (given(1.0), LN_2 - ln_beta(0.5 * df, 0.5));
    let term = |s: f64| {
        let half = 0.5 * (exp_m1(0.5 * s) - exp_m1(-0.5 * s));
        (given(of::tanh(s)) - limit) * exp(ln_norm - df * ln_1p(2.0 * half * half))
    };
    limit + integrate_outward(&term, 1.0 / ((1.0 + df).sqrt() * (1.0 + skew)), 25.0)
}
