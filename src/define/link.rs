//! A family as a standard variable on a log or logit scale, on which its draws never saturate.

use std::f64::consts::LN_2;

use crate::random::counts::poisson_shifted;
use crate::random::gamma::{with_gamma, with_gamma_pair};
use crate::random::{Draws, Noise, lanes};
use crate::simd::Real;
use crate::simd::scalar::{exp, ln, ln_1p};
use crate::special::extended::ExtendedFloat;
use crate::special::gaussian::normal_tail;
use crate::special::incomplete::{beta_tail, gamma_tail};
use crate::special::logs::of::{ln_1m_exp, ln_logistic, softplus, tanh};
use crate::special::noncentral::{Mixture, Point};
use crate::special::polygamma::{digamma, polygamma_gap};
use crate::special::saddle::{ln_beta_power, ln_poisson};
use crate::special::velocity::{beta_velocity, gamma_velocity};
use crate::special::{Chance, Dual, HALF_LN_TAU, Precise, Tail, TailMass, Wide};

/// The law of a standard variable. Each is drawn from the same noise as the families that name it.
#[derive(Clone, Copy)]
pub(crate) enum Latent {
    Normal,
    Logistic,
    Exponential,
    LogExponential,
    /// The log of a gamma of this concentration.
    LogGamma(Dual),
    /// The logit of a beta of these concentrations.
    LogitBeta(Dual, Dual),
    /// The log of half a squared normal over a gamma of this concentration.
    LogStudent(Dual),
    /// The log of a gamma whose concentration is raised by a Poisson count of this mean.
    NoncentralLogGamma(Dual, Dual),
    /// The logit of a beta whose first concentration is raised by a Poisson count of this mean.
    NoncentralLogitBeta(Dual, Dual, Dual),
}

/// The scale on which a variable `x` is linear in its latent one.
#[derive(Clone, Copy)]
pub(crate) enum Coordinate {
    /// `ln|x - pivot|`, on the side of this sign, or for 0 on both.
    LogGap { pivot: f64, side: f64 },
    /// `ln((x - low)/(high - x))`.
    Logit { low: f64, high: f64, ln_width: Dual },
    /// `ln(-ln(1 - x^power))`.
    LogHazard { power: Dual },
}

impl Coordinate {
    pub(crate) const LOG: Self = Self::LogGap { pivot: 0.0, side: 1.0 };

    pub(crate) fn logit() -> Self {
        Self::Logit { low: 0.0, high: 1.0, ln_width: 0.0.into() }
    }
}

/// The coordinate is `loc + scale` times the latent variable.
#[derive(Clone, Copy)]
pub(crate) struct Link {
    pub coordinate: Coordinate,
    pub latent: Latent,
    pub loc: Dual,
    pub scale: Dual,
}

fn gamma_point(z: f64) -> ExtendedFloat {
    ExtendedFloat::new(exp(z), 0.0, || z)
}

impl Latent {
    /// The concentrations and the Poisson mean, where it has them.
    pub(crate) fn shapes(self) -> [Dual; 3] {
        let one = 1.0.into();
        match self {
            Self::LogGamma(a) => [a, one, one],
            Self::LogitBeta(a, b) => [a, b, one],
            Self::LogStudent(a) => [0.5.into(), a, one],
            Self::NoncentralLogGamma(a, mean) => [a, one, mean],
            Self::NoncentralLogitBeta(a, b, mean) => [a, b, mean],
            _ => [one; 3],
        }
    }

    /// A noncentral variable at `z`.
    fn mixture(self, z: f64) -> Mixture {
        let [shape, b, mean] = self.shapes().map(|shape| shape.value);
        let at = match self {
            Self::NoncentralLogGamma(..) => Point::Gamma(gamma_point(z.min(709.0))),
            _ => Point::Beta(b, Chance::from_logit(z)),
        };
        Mixture { shape, mean, at }
    }

    /// Draws of this kind of variable, with these shapes.
    pub(crate) fn sample<D: Draws>(self, draws: &mut D, [a, b, mean]: [D::Column; 3]) -> D::Column {
        let a = match self {
            Self::NoncentralLogGamma(..) | Self::NoncentralLogitBeta(..) => {
                poisson_shifted(draws, a, mean)
            }
            _ => a,
        };
        let ln_gamma = |draws: &mut D, a| {
            with_gamma(draws, a, |draws, g| lanes!(draws, |g| g.ln()), |_, ln_g| ln_g)
        };
        match self {
            Self::Normal => draws.noise(Noise::Normal),
            Self::Logistic => {
                let u = draws.noise(Noise::Uniform);
                lanes!(draws, |u| TailMass::of_uniform(u).logit())
            }
            Self::Exponential => draws.noise(Noise::Exponential),
            Self::LogExponential => {
                let e = draws.noise(Noise::Exponential);
                lanes!(draws, |e| e.ln())
            }
            Self::LogGamma(_) | Self::NoncentralLogGamma(..) => ln_gamma(draws, a),
            Self::LogitBeta(..) | Self::NoncentralLogitBeta(..) => {
                let plain = |draws: &mut D, g, h| lanes!(draws, |g, h| (g / h).ln());
                with_gamma_pair(draws, [a, b], plain, |_, ln_ratio| ln_ratio)
            }
            Self::LogStudent(_) => {
                let z = draws.noise(Noise::Normal);
                let ln_g = ln_gamma(draws, b);
                lanes!(draws, |z, ln_g| (z * z * 0.5).ln() - ln_g)
            }
        }
    }

    fn ln_density(self, z: f64) -> f64 {
        let [a, b, _] = self.shapes().map(|shape| shape.value);
        match self {
            Self::Normal => -0.5 * z * z - HALF_LN_TAU,
            Self::Logistic => ln_logistic(z),
            Self::Exponential if z < 0.0 => f64::NEG_INFINITY,
            Self::Exponential => -z,
            Self::LogExponential | Self::LogGamma(_) | Self::NoncentralLogGamma(..)
                if z > 709.0 =>
            {
                f64::NEG_INFINITY
            }
            Self::LogExponential | Self::LogGamma(_) => ln_poisson(a, gamma_point(z)) + ln(a),
            Self::LogitBeta(..) | Self::LogStudent(_) => ln_beta_power(a, b, Chance::from_logit(z)),
            Self::NoncentralLogGamma(..) | Self::NoncentralLogitBeta(..) => {
                self.mixture(z).ln_power()
            }
        }
    }

    fn tail(self, z: f64) -> Tail {
        let ([a, b, _], lane) = (self.shapes().map(|shape| shape.value), crate::simd::Lane(z));
        match self {
            Self::Normal => Tail::scalar(
                #[inline(always)]
                || normal_tail(lane),
            ),
            Self::Logistic => Tail::scalar(
                #[inline(always)]
                || Tail::of_logit(lane),
            ),
            Self::Exponential => Tail::upper(1.0, -z.max(0.0)),
            Self::LogExponential | Self::LogGamma(_) => gamma_tail(a, gamma_point(z)),
            Self::LogitBeta(..) | Self::LogStudent(_) => beta_tail(a, b, Chance::from_logit(z)),
            Self::NoncentralLogGamma(..) | Self::NoncentralLogitBeta(..) => self.mixture(z).tail(),
        }
    }

    /// The derivatives of a draw `z` and of its log density, as its level stays fixed.
    fn through_draw(self, z: f64) -> [Dual; 2] {
        let [a, b, mean] = self.shapes();
        match self {
            Self::LogGamma(_) => {
                let velocity = gamma_velocity(a.value, gamma_point(z));
                let by_shape = z - digamma(a.value) + (a.value - exp(z)) * velocity;
                [a.through(z, velocity), a.through(0.0, by_shape)]
            }
            Self::LogitBeta(..) | Self::LogStudent(_) => {
                let at = Chance::from_logit(z);
                let draw = a.through(z, beta_velocity(a.value, b.value, at))
                    + b.through(0.0, -beta_velocity(b.value, a.value, at.flipped()));
                let score = a.through(0.0, at.ln_p + polygamma_gap(0, a.value, b.value))
                    + b.through(0.0, at.ln_q + polygamma_gap(0, b.value, a.value))
                    + draw * (a.value * at.q - b.value * at.p);
                [draw, score]
            }
            Self::NoncentralLogGamma(..) | Self::NoncentralLogitBeta(..) => {
                let own = self.mixture(z);
                let (slopes, [first, second]) = (own.slopes(false), own.velocities(false));
                let draw = a.through(z, first)
                    + b.through(0.0, second)
                    + mean.through(0.0, own.velocity_in_mean());
                let by_value = match own.at {
                    Point::Gamma(y) => -y.minus(a.value + slopes.count),
                    Point::Beta(b, x) => (a.value + slopes.count) * x.q - b * x.p,
                };
                let score = a.through(0.0, slopes.by_shapes[0])
                    + b.through(0.0, slopes.by_shapes[1])
                    + mean.through(0.0, slopes.by_mean)
                    + draw * by_value;
                [draw, score]
            }
            _ => [z.into(), 0.0.into()],
        }
    }
}

/// `-ln(1 - exp(-t))` and its log, from the log of `t`. The map is its own inverse.
fn reflected(ln_t: f64) -> (f64, f64) {
    let t = exp(ln_t);
    let image = if ln_t < -40.0 { -ln_t } else { -ln_1m_exp(-t) };
    (image, if t > 40.0 { -t } else { ln(image) })
}

/// A point on a link's scale.
struct Place {
    coordinate: f64,
    /// The log of `|dx/dy|` is the sum of these. The first is the log of the gap from the nearest pivot.
    ln_gap: f64,
    ln_rest: f64,
}

impl Link {
    pub(crate) fn new(
        coordinate: Coordinate,
        latent: Latent,
        loc: impl Into<Dual>,
        scale: impl Into<Dual>,
    ) -> Option<Self> {
        let link = Self { coordinate, latent, loc: loc.into(), scale: scale.into() };
        (link.loc.value.is_finite() && link.scale.value.is_normal()).then_some(link)
    }

    /// Whether a float is too coarse for `x`: within this relative distance of a pivot, or out of range.
    pub(crate) fn is_needed(&self, x: Precise, nearness: f64) -> bool {
        let is_near = |pivot: f64, nearness: f64| {
            let gap = x.gap_from(pivot);
            gap.is_out_of_range() || !gap.is_zero() && gap.value.abs() < nearness * pivot.abs()
        };
        match self.coordinate {
            // A pivot that is computed from the parameters cancels in the family's own formula.
            Coordinate::LogGap { pivot, .. } => is_near(pivot, nearness.max(1e-3)),
            Coordinate::Logit { low, high, .. } => {
                is_near(low, nearness) || is_near(high, nearness)
            }
            _ => is_near(0.0, nearness) || is_near(1.0, nearness),
        }
    }

    /// For `x` inside the support.
    fn place(&self, x: Precise) -> Place {
        if let Coordinate::Logit { low, high, ln_width } = self.coordinate
            && (low, high) != (0.0, 1.0)
        {
            let (lower, upper) = (x.gap_from(low).ln(), x.gap_from(high).ln());
            let (ln_gap, ln_rest) = (lower.min(upper), lower.max(upper) - ln_width.value);
            return Place { coordinate: lower - upper, ln_gap, ln_rest };
        }
        let Coordinate::LogGap { pivot, .. } = self.coordinate else {
            let (lower, upper) = (x.gap_from(0.0), -x.gap_from(1.0));
            let is_low = lower.value < 0.5;
            let (ln_gap, ln_other) = if is_low {
                (lower.ln(), ln_1p(-lower.value))
            } else {
                (upper.ln(), ln_1p(-upper.value))
            };
            let Coordinate::LogHazard { power } = self.coordinate else {
                let coordinate = if is_low { ln_gap - ln_other } else { ln_other - ln_gap };
                return Place { coordinate, ln_gap, ln_rest: ln_other };
            };
            // With `w = -power ln(x)` and the hazard `h`, the slope is `x h exp(w - h)/power`.
            let ln_depth = if is_low {
                ln(-ln_gap)
            } else if ln_gap < -40.0 {
                ln_gap
            } else {
                ln(-ln_other)
            };
            let ln_w = ln(power.value) + ln_depth;
            let (hazard, coordinate) = reflected(ln_w);
            let ln_rest = match is_low {
                true => (coordinate + exp(ln_w)) - hazard - ln(power.value),
                false if ln_w < -40.0 => ln_other + coordinate + (ln_depth - ln_gap),
                false => ln_other + coordinate + exp(ln_w) - hazard - ln(power.value) - ln_gap,
            };
            return Place { coordinate, ln_gap, ln_rest };
        };
        let ln_gap = x.gap_from(pivot).ln();
        Place { coordinate: ln_gap, ln_gap, ln_rest: 0.0 }
    }

    fn standardized(&self, place: &Place) -> f64 {
        (place.coordinate - self.loc.value) / self.scale.value
    }

    fn is_two_sided(&self) -> bool {
        matches!(self.coordinate, Coordinate::LogGap { side: 0.0, .. })
    }

    /// The log density plus `ln_jacobian`, which may cancel the log of the gap exactly.
    pub(crate) fn score(&self, x: Precise, ln_jacobian: f64) -> f64 {
        let place = self.place(x);
        let constant = ln(self.scale.value.abs()) + if self.is_two_sided() { LN_2 } else { 0.0 };
        self.latent.ln_density(self.standardized(&place)) - constant - place.ln_rest
            + (ln_jacobian - place.ln_gap)
    }

    pub(crate) fn tail(&self, x: Precise) -> Tail {
        let z = self.standardized(&self.place(x));
        let tail = self.latent.tail(z).flipped_if(self.scale.value < 0.0);
        match self.coordinate {
            Coordinate::LogGap { pivot, side: 0.0 } => {
                Tail::lower(0.5, tail.ln(true)).flipped_if(x.gap_from(pivot).sign() > 0.0)
            }
            Coordinate::LogGap { side, .. } => tail.flipped_if(side < 0.0),
            _ => tail,
        }
    }

    /// The point of a latent draw `z`. Of two sides, it takes that of the `rounded` draw.
    pub(crate) fn point(&self, z: f64, rounded: f64) -> Precise {
        let y = (self.scale.value * z + self.loc.value).clamp(f64::MIN, f64::MAX);
        let from_end = |is_low: bool, ln_gap: f64| Precise {
            anchor: 0.0,
            shift: f64::from(!is_low),
            offset: Wide::from_log(if is_low { 1.0 } else { -1.0 }, ln_gap.max(f64::MIN)),
        };
        match self.coordinate {
            Coordinate::LogGap { pivot, side } => {
                let offset = Wide::from_log(if side == 0.0 { rounded - pivot } else { side }, y);
                Precise { anchor: 0.0, shift: pivot, offset }
            }
            Coordinate::Logit { low, high, ln_width } => Precise {
                shift: if y < 0.0 { low } else { high },
                ..from_end(y < 0.0, ln_width.value - softplus(y.abs()))
            },
            Coordinate::LogHazard { power } => match reflected(y).1 - ln(power.value) {
                ln_depth @ ..-40.0 => from_end(false, ln_depth),
                ln_depth @ ..0.0 => from_end(false, ln_1m_exp(-exp(ln_depth))),
                ln_depth => from_end(true, -exp(ln_depth)),
            },
        }
    }

    /// The derivatives of the score of the draw `x` in the parameters, as its level stays fixed.
    pub(crate) fn drawn_score_gradient(&self, x: Precise) -> [f64; crate::special::MAX_PARAMETERS] {
        let [z, ln_density] = self.latent.through_draw(self.standardized(&self.place(x)));
        let y = self.loc + self.scale * z;
        let ln_slope = match self.coordinate {
            Coordinate::LogGap { .. } => y,
            Coordinate::Logit { ln_width, .. } => y * -tanh(0.5 * y.value) + ln_width,
            Coordinate::LogHazard { power } => {
                let (a, hazard, w) = (power.value, exp(y.value), reflected(y.value).0);
                y * (1.0 - hazard - (1.0 - 1.0 / a) * exp(y.value - hazard + w))
                    + power * ((w / a - 1.0) / a)
            }
        };
        (ln_density + -(self.scale.ln() + ln_slope)).slopes
    }
}
