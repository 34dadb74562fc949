use crate::families::standard::Unit;
use crate::families::toolkit::*;
use crate::random::gamma::with_gamma;
use crate::special::incomplete::{gamma_guess, gamma_tail};
use crate::special::ordinary_gamma;
use crate::special::polygamma::digamma;
use crate::special::velocity::gamma_velocity;

family! {
    /// The generalized normal (exponential power) distribution. Power 1 is Laplace's, power 2 a normal of
    /// variance `scale²/2`, and the limit of large powers a uniform.
    ///
    /// Density: `exp(-|z|^power) / (2 scale Γ(1 + 1/power))`, with `z = (x - loc)/scale`.
    ///
    /// The power is the `beta` of SciPy's `gennorm`.
    ///
    #[cfg_attr(doc, doc = plot!("generalized_normal"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let noise = GeneralizedNormal::new(0.0f64, 2.0, 2.0)?;
    /// assert!((noise.variance_one()? - 2.0).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a power of a gamma draw, taken in logs, with a random sign.
    #[doc(alias("gennorm", "ExponentialPower", "Subbotin", "PGeneralizedGaussian"))]
    pub continuous GeneralizedNormal "generalized_normal" {
        /// From the location, the scale and the power.
        new(loc: Finite as KinkedLocation, scale: Positive as Scale, power: Positive) = Formulas;
    }
}

pub struct Formulas;

/// The concentration of `|z|^power`, kept where its log-gamma is finite.
fn shape(power: f64) -> f64 {
    (1.0 / power).min(1e300)
}

/// `z` and the gamma variable `|z|^power`, whose log survives where that underflows.
fn point([loc, scale, power]: [f64; 3], x: f64) -> (Unit<Number>, ExtendedFloat) {
    let at = Unit::<Number>::new(Number(x), Number(loc), Number(scale));
    let log = power * at.ln_z.0;
    (at, ExtendedFloat::new(exp(log), 0.0, || log))
}

impl Family<3> for Formulas {
    const SUPPORT: Support = Support::REAL;

    fn log_prob<R: Real>([loc, scale, power]: [R; 3], x: R) -> Sum<R> {
        let constant = Sum::of(-scale.ln() - LN_2) - (power.recip() + 1.0).ln_gamma();
        let (log, at) = (power * Unit::new(x, loc, scale).ln_z, Unit::new(x, loc, scale));
        // A large power magnifies the rounding of the difference from the location.
        (Sum::minus_exp(log) + constant).widened(at.z.eq(0.0).pick(0.0, power * log.exp()))
    }

    fn sample<D: Draws>(draws: &mut D, [loc, scale, power]: [D::Column; 3]) -> D::Column {
        // Outside these powers the size is uniform, or always overflows.
        let a = lanes!(draws, |power| power.max(1e-30).min(1e30).recip());
        let ln_g = with_gamma(draws, a, |draws, g| lanes!(draws, |g| g.ln()), |_, ln_g| ln_g);
        let sign = draws.noise(Noise::Coarse);
        lanes!(draws, |loc, scale, a, ln_g, sign| times_exp(scale, ln_g * a).copysign(sign) + loc)
    }

    fn tail<R: Real>([loc, scale, power]: [R; 3], x: R) -> Tail<R> {
        let at = Unit::new(x, loc, scale);
        let size = ordinary_gamma::tail(power.recip(), (power * at.ln_z).exp());
        let (is_upper, own) = (is_negative(size.factor), size.factor * size.exponent.exp());
        let factor = is_upper.pick(-size.factor, -own + 1.0) * 0.5;
        Tail::beyond(at.z, factor, is_upper.pick(size.exponent, 0.0))
    }

    fn exact_tail(params @ [_, _, power]: [f64; 3], x: f64) -> Tail {
        let (Unit { z: Number(z), ln_z: Number(ln_z) }, y) = point(params, x);
        let outer = match y.ln() {
            // The first term of the series, which is `|z|` however far its power underflows.
            ..-40.0 if power > 1.0 => Tail::lower(-exp_m1(ln_z - ln_gamma_1p(shape(power))), 0.0),
            _ => gamma_tail(shape(power), y).side(true),
        };
        Tail::lower(0.5 * outer.factor, outer.exponent).flipped_if(z > 0.0)
    }

    fn guess([loc, scale, power]: [f64; 3], level: TailMass) -> Option<f64> {
        let (a, outer) = (shape(power), 2.0 * level.mass.abs());
        let both = match outer {
            0.5.. => TailMass::new(outer, true),
            _ => TailMass { mass: -outer, ln_mass: level.ln_mass + LN_2 },
        };
        let size = match gamma_guess(a, both) {
            _ if outer == 1.0 => 0.0,
            ..1e-10 => scale * (1.0 - outer) * exp(ln_gamma_1p(a)),
            y => of::times_exp(scale, a * ln(y)),
        };
        Some(loc + size.copysign(-level.mass))
    }

    fn link([loc, scale, power]: [Dual; 3]) -> Option<Link> {
        let (coordinate, a) = (Coordinate::LogGap { pivot: loc.value, side: 0.0 }, power.recip());
        // Only a small power lets a draw overflow.
        Link::new(coordinate, Latent::LogGamma(a), scale.ln(), a)
            .filter(|_| (1e-30..=1.0).contains(&power.value))
    }

    fn moment([loc, scale, power]: [f64; 3], moment: Summary) -> Option<f64> {
        let a = shape(power);
        let log = |order: f64| ln_gamma_1p(order * a);
        Some(match moment {
            Mean | Median | Mode => loc,
            Variance | StdDev => {
                dispersion(moment, of::times_exp(scale, 0.5 * (log(3.0) - log(1.0))), 1.0 / 3.0)
            }
            Skewness => 0.0,
            Kurtosis => 1.8 * exp(log(5.0) - log(3.0) - (log(3.0) - log(1.0))) - 3.0,
            Entropy => 1.0 / power + LN_2 + ln(scale) + ln_gamma(1.0 + 1.0 / power),
        })
    }

    fn gradient<R: Real>([loc, scale, power]: [R; 3], x: R) -> (R, [R; 3]) {
        let (Unit { z, ln_z }, a) = (Unit::new(x, loc, scale), power.recip());
        let (y, is_centre) = ((power * ln_z).exp(), x.eq(loc));
        let pull = is_centre.pick(0.0, times_exp(power / scale, (power - 1.0) * ln_z).copysign(z));
        let digamma = digamma_minus_ln_1p(a + 1.0) + (a + 2.0).ln();
        let by_power = digamma * a * a - y.times_log(ln_z);
        (-pull, [pull, power.mul_add(y, -1.0) / scale, by_power])
    }

    fn quantile_gradient(params @ [loc, _, power]: [f64; 3], x: f64) -> [f64; 3] {
        let ((at, y), a) = (point(params, x), shape(power));
        // Near 0 the log cancels that of the velocity.
        let rate = match y.ln() {
            ..-40.0 => digamma(1.0 + a),
            log => log + a * gamma_velocity(a, y),
        };
        [1.0, at.z.0, times_log(loc - x, a * (a * rate))]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 3]> {
        let (median, deviation) = (sample.median(), sample.moments().1);
        vec![[median, 1.16 * deviation, 1.5]]
    }
}
