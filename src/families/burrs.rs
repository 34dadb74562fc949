//! Burr's types XII and III, of which each is the reciprocal of the other.

use super::odds::odds_moment;
use super::toolkit::*;
use crate::random::gamma::with_gamma_pair;
use crate::special::polygamma::polygamma_gap;

/// With `w = ±concentration ln(x/scale)`, one tail is `(1 + exp(w))^-power`: the upper, or if `MIRRORED` the lower.
pub struct Burrs<const MIRRORED: bool>;

/// Beyond this size of `w`, `softplus(w)` is `w` or its exponential.
const LINEAR: f64 = 40.0;

impl<const MIRRORED: bool> Burrs<MIRRORED> {
    const SIGN: f64 = if MIRRORED { -1.0 } else { 1.0 };

    /// The power of `x` that the density follows on the side of `w`.
    fn exponent<R: Real>(c: R, power: R, w: R) -> R {
        w.lt(0.0).pick(c * Self::SIGN - 1.0, (c * -Self::SIGN).mul_add(power, -1.0))
    }
}

impl<const MIRRORED: bool> Family<3> for Burrs<MIRRORED> {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    fn log_prob<R: Real>([c, power, scale]: [R; 3], x: R) -> Sum<R> {
        let log = ln_quotient(x, scale);
        let w = c * log * Self::SIGN;
        let bend = w
            .abs()
            .lt(LINEAR)
            .pick((power + 1.0) * softplus(-w.abs()), times_exp(power + 1.0, -w.abs()));
        let constant = Sum::of(ln_quotient(c, scale)) + power.ln();
        (constant + log.eq(0.0).pick(0.0, Self::exponent(c, power, w).times_log(log)) - bend)
            .widened(bend * w)
    }

    fn sample<D: Draws>(draws: &mut D, [c, power, scale]: [D::Column; 3]) -> D::Column {
        let one = lanes!(draws, |power| power * 0.0 + 1.0);
        let w = with_gamma_pair(
            draws,
            [one, power],
            |draws, g, h| lanes!(draws, |g, h| ln_quotient(g, h)),
            |_, w| w,
        );
        lanes!(draws, |c, scale, w| times_exp(scale, w / c * Self::SIGN))
    }

    fn tail<R: Real>([c, power, scale]: [R; 3], x: R) -> Tail<R> {
        let w = c * ln_quotient(x, scale) * Self::SIGN;
        let (is_small, unit) = (w.lt(-LINEAR), softplus(w));
        let hazard = is_small.pick(times_exp(power, w), power * unit);
        let tail = Tail::of_hazard(hazard, power.ln() + is_small.pick(w, unit.ln()));
        if MIRRORED { tail.flipped() } else { tail }
    }

    fn quantile<R: Real>([c, power, scale]: [R; 3], level: TailMass<R>) -> R {
        let hazard = if MIRRORED { level.flipped() } else { level }.hazard();
        let (unit, ln_unit) = (hazard / power, ln_quotient(hazard, power));
        let w = unit.gt(LINEAR).pick(unit, ln_unit.lt(-LINEAR).pick(ln_unit, unit.exp_m1().ln()));
        times_exp(scale, w / c * Self::SIGN)
    }

    fn guess([.., scale]: [f64; 3], _: TailMass) -> Option<f64> {
        Some(scale)
    }

    fn link([c, power, scale]: [Dual; 3]) -> Option<Link> {
        Link::new(
            Coordinate::LOG,
            Latent::LogitBeta(1.0.into(), power),
            scale.ln(),
            c.recip() * Self::SIGN,
        )
    }

    fn moment([c, power, scale]: [f64; 3], moment: Summary) -> Option<f64> {
        let [a, b] = if MIRRORED { [power, 1.0] } else { [1.0, power] };
        Some(match moment {
            Median => return None,
            Mode if c.fma(a, -1.0) <= 0.0 => 0.0,
            Mode => {
                let lead = if (c * a).is_finite() { c.fma(a, -1.0) / c } else { a };
                of::times_exp(scale, ln_ratio(lead, b + 1.0 / c) / c)
            }
            Entropy => {
                let harmonic = polygamma_gap(0, 1.0, power);
                ln_ratio(scale, c) - ln(power)
                    + 1.0
                    + harmonic
                    + Self::SIGN * (1.0 / power - harmonic) / c
            }
            _ => odds_moment(moment, scale, [a, b], (1.0 / c).min(1e300), ln_ratio(a, b)),
        })
    }

    fn gradient<R: Real>([c, power, scale]: [R; 3], x: R) -> (R, [R; 3]) {
        let log = ln_quotient(x, scale);
        let w = c * log * Self::SIGN;
        // How far the slope in `w` is from its limit on this side.
        let turn = times_exp((power + 1.0) / ((-w.abs()).exp() + 1.0), -w.abs());
        let (turn, limit) = (w.lt(0.0).pick(-turn, turn), w.lt(0.0).pick(1.0, -power));
        let by_w = (limit + turn) * Self::SIGN;
        let by_value = (Self::exponent(c, power, w) + c * turn * Self::SIGN) / x;
        (
            by_value,
            [c.recip() + by_w.times_log(log), power.recip() - softplus(w), -c * by_w / scale],
        )
    }

    fn quantile_gradient([c, power, scale]: [f64; 3], x: f64) -> [f64; 3] {
        let (w, [by_c, by_scale]) =
            (c * ln_ratio(x, scale) * Self::SIGN, power_velocity([c, scale], x));
        let reach = if w < -LINEAR { 1.0 } else { of::softplus(w) / of::sigmoid(w) };
        [by_c, -Self::SIGN * x * (reach / power / c), by_scale]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 3]> {
        vec![[1.8 / sample.moments_of(ln).1, 1.0, sample.median()]]
    }
}
