use super::beta::Formulas as Unscaled;
use crate::families::toolkit::*;
use crate::random::gamma::with_gamma_pair;
use crate::simd::scalar::ln_1p_minus;
use crate::special::falling::Falling;
use crate::special::incomplete::{beta_guess, beta_tail};
use crate::special::ordinary_beta;
use crate::special::velocity::beta_velocity;

family! {
    /// The PERT distribution: a beta between a least and a greatest value, given by its most likely one.
    ///
    /// Density: that of a beta on `low..=high`, with concentrations `1 + concentration m` and
    /// `1 + concentration (1 - m)`, where `m = (mode - low)/(high - low)`.
    ///
    /// The classic law has a concentration of 4. That is the `shape` of `dpert` in R's mc2d, and of rand_distr's `Pert`.
    ///
    #[cfg_attr(doc, doc = plot!("pert"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let days = Pert::new(2.0f64, 3.0, 10.0, 4.0)?;
    /// assert!((days.mean_one()? - (2.0 + 4.0 * 3.0 + 10.0) / 6.0).abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a share of two gamma draws, measured from the nearer end.
    #[doc(alias("PERT", "dpert", "BetaPERT"))]
    pub continuous Pert "pert" {
        /// From the ends, the mode between them, and how closely the mass gathers there.
        new(low: Finite, mode: Finite, high: Finite, concentration: Positive) = Formulas;
    }
}

pub struct Formulas;

/// The shares of the whole width that lie below a point and above it.
pub(super) fn shares<R: Real>(low: R, high: R, x: R) -> [R; 2] {
    let [low, high, x] = within_range(high - low, [low, high, x]);
    [(x - low) / (high - low), (high - x) / (high - low)]
}

/// The beta's concentrations.
fn shapes<R: Real>([low, mode, high, c]: [R; 4]) -> [R; 2] {
    shares(low, high, mode).map(|share| share.mul_add(c, 1.0))
}

fn shapes_of(params: [f64; 4]) -> [f64; 2] {
    shapes(params.map(Number::<f64>)).map(|shape| shape.0)
}

fn chance(low: f64, high: f64, x: f64) -> Chance {
    let [low, high, x] =
        within_range(Number::<f64>(high - low), [low, high, x].map(Number)).map(|own| own.0);
    Chance::from_odds(ExtendedFloat::quotient(x - low, high - x))
}

/// The point whose distance from the nearer end is this share of the width, which is negative for the upper end.
pub(super) fn from_end<R: Real>(low: R, high: R, share: R) -> R {
    (share * 2.0)
        .mul_add(high * 0.5 - low * 0.5, is_negative(share).pick(high, low))
        .max(low)
        .min(high)
}

/// Within ten deviations of the mode of a narrow law: the mode's shares, and the point's share of the width from it.
fn near_mode([low, mode, high, c]: [f64; 4], x: f64) -> Option<[f64; 3]> {
    let [m, n] = shares(Number::<f64>(low), Number(high), Number(mode)).map(|share| share.0);
    let own = x.midpoint(-mode) / high.midpoint(-low);
    (c * m * n > 400.0 && c * own * own < 100.0 * m * n).then_some([m, n, own])
}

impl Family<4> for Formulas {
    const SUPPORT: Support = Support::Interval(Bound::Parameter("low"), Bound::Parameter("high"));

    const RELATIONS: &'static [Relation] =
        &[Relation::Below(0, 2), Relation::AtMost(0, 1), Relation::AtMost(1, 2)];

    fn bounds<R: Real>([low, _, high, _]: [R; 4]) -> (R, R) {
        (low, high)
    }

    fn log_prob<R: Real>(params @ [low, _, high, _]: [R; 4], x: R) -> Sum<R> {
        let ([a, b], [p, q]) = (shapes(params), shares(low, high, x));
        // In f32 the rounding of the shares and of the concentrations is magnified.
        (beta_density([a, b], beta_terms(a, b), [p, q]) - (high - low).ln())
            .widened((a * q - b * p) * 4.0)
    }

    fn exact_log_prob(params @ [low, mode, high, _]: [f64; 4], x: f64) -> Option<f64> {
        let [a, b] = shapes_of(params);
        // A concentration may have rounded to 1, though its end has no density.
        Some(match (x == low || x == high) && x != mode {
            true => f64::NEG_INFINITY,
            false => ln_beta_density(a, b, chance(low, high, x)) - ln_distance(low, high),
        })
    }

    fn sample<D: Draws>(draws: &mut D, params @ [low, _, high, _]: [D::Column; 4]) -> D::Column {
        let both = [0, 1].map(|place| draws.map(params, |params| shapes(params)[place]));
        let share = with_gamma_pair(
            draws,
            both,
            |draws, g, h| lanes!(draws, |g, h| g.lt(h).pick(g, -h) * 0.5 / g.mul_add(0.5, h * 0.5)),
            // No concentration is below 1.
            |_, ln_ratio| ln_ratio,
        );
        lanes!(draws, |low, high, share| from_end(low, high, share))
    }

    fn tail<R: Real>(params @ [low, _, high, _]: [R; 4], x: R) -> Tail<R> {
        ordinary_beta::tail(shapes(params), shares(low, high, x))
    }

    fn exact_tail(params @ [low, _, high, _]: [f64; 4], x: f64) -> Tail {
        let [a, b] = shapes_of(params);
        beta_tail(a, b, chance(low, high, x))
    }

    fn guess(params @ [low, _, high, _]: [f64; 4], level: TailMass) -> Option<f64> {
        let [a, b] = shapes_of(params);
        let logit = beta_guess(a, b, level);
        Some(
            from_end(
                Number::<f64>(low),
                Number(high),
                Number(of::sigmoid(-logit.abs()).copysign(-logit)),
            )
            .0,
        )
    }

    fn moment(params @ [low, mode, high, c]: [f64; 4], moment: Summary) -> Option<f64> {
        let unscaled = |moment| Unscaled::moment(shapes_of(params), moment);
        Some(match moment {
            Mean => mode * (c / (c + 2.0)) + low.midpoint(high) * (2.0 / (c + 2.0)),
            Variance | StdDev => {
                dispersion(moment, high.midpoint(-low) * (2.0 * unscaled(StdDev)?), 1.0)
            }
            Mode => mode,
            Median if mode - low == high - mode => mode,
            Entropy => unscaled(moment)? + ln_distance(low, high),
            _ => unscaled(moment)?,
        })
    }

    fn gradient<R: Real>(params @ [low, mode, high, c]: [R; 4], x: R) -> (R, [R; 4]) {
        let ([a, b], [p, q], [m, n]) =
            (shapes(params), shares(low, high, x), shares(low, high, mode));
        // Each share over its mean is 1 more than its excess.
        let gap = standardize(x * 0.5, mode * 0.5, high * 0.5 - low * 0.5);
        let excess = gap.mul_add(c, p - q);
        let [up, down] = [(excess / a, p * (c + 2.0) / a), (-excess / b, q * (c + 2.0) / b)];
        let [first, second] = [(up, excess_gap(a, b)), (down, excess_gap(b, a))]
            .map(|((excess, ratio), rest)| ln_gap(excess, ratio) + rest);
        let by_c = m.times_log(first) + n.times_log(second) + excess * (m - n) / a / b;
        let by_share = c * (first + up.0 - second - down.0);
        let (rise, fall) = (div_or_zero(c * m, p), div_or_zero(c * n, q));
        let by_low = c * n - q.times_log(rise) - n.times_log(by_share) + 1.0;
        let by_high = p.times_log(fall) - c * m - m.times_log(by_share) - 1.0;
        let [by_value, by_low, by_mode, by_high] = per(
            high * 0.5 - low * 0.5,
            [rise - fall, by_low, by_share, by_high].map(|slope| slope * 0.5),
        );
        (by_value, [by_low, by_mode, by_high, by_c])
    }

    fn quantile_gradient(params @ [low, mode, high, c]: [f64; 4], x: f64) -> [f64; 4] {
        let ([a, b], at) = (shapes_of(params), chance(low, high, x));
        let [m, n] =
            shares::<Number<f64>>(Number(low), Number(high), Number(mode)).map(|share| share.0);
        let [by_a, by_b] = [beta_velocity(a, b, at), -beta_velocity(b, a, at.flipped())]
            .map(|slope| times_log(at.p * at.q, slope));
        let by_mode = c * (by_a - by_b);
        // Near the mode of a narrow law, these cancel.
        let end = |own: f64| if near_mode(params, x).is_some() { f64::NAN } else { own };
        [
            end(at.q - n * by_mode),
            by_mode,
            end(at.p - m * by_mode),
            high.midpoint(-low) * (2.0 * (m * by_a + n * by_b)),
        ]
    }

    /// The mean of the gradient over the tail, in the logit of the share.
    fn tail_gradient(params @ [low, _, high, c]: [f64; 4], x: f64) -> Option<(bool, [f64; 4])> {
        let [m, n, own] = near_mode(params, x)?;
        let offset = |u: f64| {
            let rise = exp_m1((ln_1p(own / m) - ln_1p(-own / n) + u).clamp(-20.0, 20.0));
            m * n * rise / m.fma(rise, 1.0)
        };
        let log = |u: f64| {
            let (up, down) = (offset(u) / m, -offset(u) / n);
            let log = c * (m * ln_1p_minus(up) + n * ln_1p_minus(down)) + ln_1p(up) + ln_1p(down);
            log - (u.abs() - 20.0).max(0.0)
        };
        let slopes = Falling::new(&log, own > 0.0, 2.0 / (c * m * n).sqrt()).means(&|u| {
            let (_, slopes) = Self::gradient([-m, 0.0, n, c].map(Number::<f64>), Number(offset(u)));
            slopes.map(|slope| 0.5 * slope.0 / high.midpoint(-low))
        });
        Some((own > 0.0, [slopes[0], f64::NAN, slopes[2], f64::NAN]))
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 4]> {
        let ((low, high), margin) = (sample.ends(), 0.3 * sample.moments().1);
        vec![[low - margin, sample.median(), high + margin, 4.0]]
    }
}
