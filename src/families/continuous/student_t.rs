use crate::families::standard::Unit;
use crate::families::toolkit::*;
use crate::random::gamma::with_gamma;
use crate::special::gaussian::normal_quantile_at;
use crate::special::incomplete::{beta_guess, beta_tail};
use crate::special::ordinary_beta;
use crate::special::polygamma::polygamma_gap;
use crate::special::velocity::beta_velocity;

family! {
    /// Student's t distribution.
    ///
    /// Density: `(1 + z²/df)^(-(df+1)/2) / (scale √df B(df/2, 1/2))`, with `z = (x - loc)/scale`.
    ///
    /// The parameters are SciPy's and PyTorch's; R's `dt` has `df` alone.
    ///
    #[cfg_attr(doc, doc = plot!("student_t"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let critical = StudentT::new(10.0f64, 0.0, 1.0)?.isf_one(0.025)?;
    /// assert!((critical - 2.228).abs() < 1e-3);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a normal over the root of a gamma draw.
    #[doc(alias("t", "dt", "StudentsT"))]
    pub continuous StudentT "student_t" {
        /// From the degrees of freedom, the location and the scale.
        new(df: Positive, loc: Finite as Location, scale: Positive as Scale) = Formulas;
    }
}

pub struct Formulas;

impl Family<3> for Formulas {
    const SUPPORT: Support = Support::REAL;

    #[inline(always)]
    fn log_prob<R: Real>([df, loc, scale]: [R; 3], x: R) -> Sum<R> {
        // Stirling's formula on the ratio of gammas at `df/2 + 1`.
        let s = half(df) + 1.0;
        let excess = ln_relative(s.recip() * 0.5).mul_add(0.5, -0.5)
            + ((s + 0.5).stirling_remainder() - s.stirling_remainder());
        let constant =
            excess + ln_quotient((df / (df + 1.0) * (s / (df + 1.0)) / PI).sqrt(), scale);
        Sum::of(constant) - df.mul_add(0.5, 0.5) * Unit::new(x, loc, scale).ln_1p_square(df)
    }

    fn sample<D: Draws>(draws: &mut D, [df, loc, scale]: [D::Column; 3]) -> D::Column {
        let (a, z) = (lanes!(draws, |df| half(df)), draws.noise(Noise::Normal));
        with_gamma(
            draws,
            a,
            |draws, g| lanes!(draws, |a, loc, scale, z, g| scale.mul_add(z * (a / g).sqrt(), loc)),
            |draws, ln_g| {
                lanes!(draws, |a, loc, scale, z, ln_g| (z.abs().ln()
                    + scale.ln()
                    + (a.ln() - ln_g) * 0.5)
                    .exp()
                    .copysign(z)
                    + loc)
            },
        )
    }

    #[inline(always)]
    fn tail<R: Real>([df, loc, scale]: [R; 3], x: R) -> Tail<R> {
        let z = standardize(x, loc, scale);
        let total = z.mul_add(z, df);
        let both = ordinary_beta::tail([df * 0.5, 0.5.into()], [df / total, z * z / total]);
        let is_inner = is_negative(both.factor);
        let factor = is_inner.pick(both.factor.mul_add(both.exponent.exp(), 1.0), both.factor);
        Tail::beyond(z, factor * 0.5, is_inner.pick(0.0, both.exponent))
    }

    fn exact_tail([df, loc, scale]: [f64; 3], x: f64) -> Tail {
        let Unit { z: Number(z), ln_z: Number(ln_z) } =
            Unit::<Number<f64>>::new(Number(x), Number(loc), Number(scale));
        let both = beta_tail(
            half_of(df),
            0.5,
            Chance::from_odds(ExtendedFloat::new(df / z / z, 0.0, || ln(df) - 2.0 * ln_z)),
        );
        let (factor, exponent) =
            if both.is_upper() { (both.value(false), 0.0) } else { (both.factor, both.exponent) };
        Tail::lower(0.5 * factor, exponent).flipped_if(z > 0.0)
    }

    fn guess([df, loc, scale]: [f64; 3], level: TailMass) -> Option<f64> {
        if (2.0..1e6).contains(&df) && level.ln_mass > -50.0 {
            return Some(scale.fma(hills_quantile(df, level).copysign(-level.mass), loc));
        }
        let both = if level.mass.abs() > 0.25 {
            TailMass::new(2.0 * level.mass.abs(), false)
        } else {
            TailMass { mass: 2.0 * level.mass.abs(), ln_mass: level.ln_mass + LN_2 }
        };
        let reach = if both.ln_mass.is_finite() {
            of::times_exp(scale * df.sqrt(), -0.5 * beta_guess(half_of(df), 0.5, both))
        } else {
            0.0
        };
        Some(loc + reach.copysign(-level.mass))
    }

    fn link([df, loc, scale]: [Dual; 3]) -> Option<Link> {
        let coordinate = Coordinate::LogGap { pivot: loc.value, side: 0.0 };
        Link::new(coordinate, Latent::LogStudent(df * 0.5), scale.ln() + df.ln() * 0.5, 0.5)
    }

    fn moment([df, loc, scale]: [f64; 3], moment: Summary) -> Option<f64> {
        let a = half_of(df);
        match moment {
            Mean | Variance | StdDev if df <= 1.0 => return Some(f64::NAN),
            Skewness if df <= 3.0 => return Some(f64::NAN),
            _ => {}
        }
        diverging(moment, df).or(Some(match moment {
            Mean | Median | Mode => loc,
            Variance | StdDev => dispersion(moment, scale, df / (df - 2.0)),
            Skewness => 0.0,
            Kurtosis => 6.0 / (df - 4.0),
            Entropy => {
                (a + 0.5) * polygamma_gap(0, a, 0.5) + HALF_LN_TAU - ln_rising_excess(a, 0.5)
                    + ln(scale)
            }
        }))
    }

    fn gradient<R: Real>([df, loc, scale]: [R; 3], x: R) -> (R, [R; 3]) {
        let constant = df.recip().ln_1p_minus() + excess_gap(half(df), 0.5.into());
        let at @ Unit { z, .. } = Unit::new(x, loc, scale);
        // `z/(df + z^2)` and `z^2/(df + z^2)`, in which no square overflows.
        let damped = (df / z + z).recip();
        let share = z.is_finite().pick(z * damped, 1.0);
        let curve = share.lt(0.5).pick((-share).ln_1p_minus(), share - at.ln_1p_square(df));
        let [by_loc, by_scale] =
            per(scale, [(df + 1.0) * damped, df * share - (z * z / df + 1.0).recip()]);
        (-by_loc, [(constant + curve + share / df) * 0.5, by_loc, by_scale])
    }

    fn quantile_gradient([df, loc, scale]: [f64; 3], x: f64) -> [f64; 3] {
        let z = standardize_one(x, loc, scale);
        let ln_z = || Unit::<Number>::new(Number(x), Number(loc), Number(scale)).ln_z.0;
        let odds =
            || Chance::from_odds(ExtendedFloat::new(df / z / z, 0.0, || ln(df) - 2.0 * ln_z()));
        let by_df = || 0.5 * (x - loc) * (1.0 / df - 0.5 * beta_velocity(half_of(df), 0.5, odds()));
        [
            if z == 0.0 {
                0.0
            } else if df > MANY {
                f64::NAN
            } else {
                by_df()
            },
            1.0,
            z,
        ]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 3]> {
        vec![[4.0, sample.median(), 1.3 * sample.half_range()]]
    }
}

/// The size of a standard quantile, to about five digits (Hill, 1970): an expansion about the normal's, or far out in
/// a power of the level.
fn hills_quantile(df: f64, level: TailMass) -> f64 {
    let a = 1.0 / (df - 0.5);
    let b = 48.0 / (a * a);
    let c = ((20700.0 * a / b - 98.0) * a - 16.0) * a + 96.36;
    let d = ((94.5 / (b + c) - 3.0) / b + 1.0) * (0.5 * PI * a).sqrt() * df;
    let power = exp(2.0 / df * ln(2.0 * d * level.mass.abs()));
    let square_over_df = if power > 0.05 + a {
        let z = -normal_quantile_at(level).abs();
        let small = if df < 5.0 { 0.3 * (df - 4.5) * (z + 0.6) } else { 0.0 };
        let (c, y) = ((((0.05 * d * z - 5.0) * z - 7.0) * z - 2.0) * z + b + c + small, z * z);
        let bent = (((((0.4 * y + 6.3) * y + 36.0) * y + 94.5) / c - y - 3.0) / b + 1.0) * z;
        exp_m1(a * bent * bent)
    } else {
        let third = 1.0 / (3.0 * (df + 2.0) * ((df + 6.0) / (df * power) - 0.089 * d - 0.822));
        ((third + 0.5 / (df + 4.0)) * power - 1.0) * (df + 1.0) / (df + 2.0) + 1.0 / power
    };
    (df * square_over_df).sqrt()
}

/// Above this many degrees of freedom, a beta's velocity is all but cancelled by that of its scale.
pub(super) const MANY: f64 = 100.0;
