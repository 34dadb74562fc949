//! The derivatives of a Poisson mixture: those of its components, weighted by their shares of the density.

use super::mixture::{HUGE, Mixture, Point};
use crate::simd::Number;
use crate::simd::scalar::{exp, exp_m1, ln_1p, ln_1p_minus};
use crate::special::Chance;
use crate::special::digamma::excess_gap;
use crate::special::logs::of::ln_add_exp;
use crate::special::polygamma::digamma_excess;
use crate::special::quadrature::integrate_outward_noisy;
use crate::special::saddle::ln_1p_ratio;
use crate::special::velocity::{beta_velocity, gamma_velocity};

/// Each term costs more than the stride saves, so strides start as soon as they keep clear of 0.
const DENSE: f64 = 200.0;
/// Above this, the motion of an F's scale all but cancels that of its beta.
const LARGE_SHAPE: f64 = 50.0;

/// One component.
#[derive(Clone, Copy)]
struct Term {
    count: f64,
    shape: f64,
    excess: f64,
}

/// The derivatives of [`Mixture::ln_power`].
pub(crate) struct Slopes {
    /// The mean of the Poisson count, given the point.
    pub count: f64,
    pub by_mean: f64,
    /// In the first concentration, and in a beta's second.
    pub by_shapes: [f64; 2],
}

fn gap(x: f64, step: f64) -> f64 {
    excess_gap(Number::<f64>(x), Number(step)).0
}

impl Mixture {
    /// The mean count, and the means of some functions of the components.
    fn means(&self, f: &dyn Fn(Term) -> [f64; 3]) -> (f64, [f64; 3]) {
        let saddle = self.saddle();
        if saddle.count > HUGE {
            let (count, shape) = (saddle.count, self.concentration(saddle.count));
            let excess =
                if saddle.tilt.abs() < 0.5 { saddle.tilt * shape } else { self.at.excess(shape) };
            return (count, f(Term { count, shape, excess }));
        }
        let fall = if let Point::Beta(_, x) = self.at { x.q } else { 1.0 };
        let (mut shift, mut sums) = (0.0, [0.0; 3]);
        let (centre, total) = self.walk(saddle, DENSE, &mut |centre, offset, weight| {
            let (count, shape) = (centre + offset, self.concentration(centre + offset));
            // A large concentration is rounded, so its excess is carried from the centre.
            let excess = match count < 1.0 {
                true => self.at.excess(shape),
                false => self.at.excess(self.concentration(centre)) - fall * offset,
            };
            let own = f(Term { count, shape, excess });
            (shift, sums) = (shift + weight * offset, [0, 1, 2].map(|i| sums[i] + weight * own[i]));
        });
        (centre + shift / total, sums.map(|sum| sum / total))
    }

    /// The mean of the Poisson count, given the point.
    pub(crate) fn mean_count(&self) -> f64 {
        self.means(&|_| [0.0; 3]).0
    }

    /// The mean count, and the derivative of the log density in the Poisson's mean.
    pub(crate) fn count_slopes(&self) -> (f64, f64) {
        let (count, [by_mean, ..]) = self.means(&|term| [term.excess / term.shape, 0.0, 0.0]);
        (count, by_mean)
    }

    /// The derivatives of a component's log density in its concentrations.
    fn scores(&self, Term { count, shape, excess }: Term, scaled: bool) -> [f64; 2] {
        let (rise, ln_gain) = (excess / shape, self.at.ln_gain(shape, excess));
        let Point::Beta(b, x) = self.at else {
            return [ln_gain - digamma_excess(shape), 0.0];
        };
        let (fall, is_near) = (-excess / b, |ratio: f64| ratio.abs() < 0.5);
        let first = match scaled {
            false => ln_gain,
            true if is_near(rise) => ln_1p_minus(rise) - rise * count / self.shape,
            true => ln_gain - excess / self.shape,
        };
        let second = match (is_near(fall), scaled) {
            (true, false) => ln_1p(fall),
            (true, true) => ln_1p_minus(fall),
            _ => x.ln_q + ln_1p_ratio(shape, b) - if scaled { fall } else { 0.0 },
        };
        // The gap's own pole outweighs any other term that has overflowed.
        let with_pole = |own: f64, gap: f64| if gap.is_infinite() { gap } else { own + gap };
        [with_pole(first, gap(shape, b)), with_pole(second, gap(b, shape))]
    }

    /// With `scaled`, a beta's odds move in proportion to the ratio of its concentrations, as an F's do.
    pub(crate) fn slopes(&self, scaled: bool) -> Slopes {
        let (count, [by_mean, first, second]) = self.means(&|term| {
            let [first, second] = self.scores(term, scaled);
            [term.excess / term.shape, first, second]
        });
        Slopes { count, by_mean, by_shapes: [first, second] }
    }

    /// How the log or the logit of a quantile moves with the Poisson's mean.
    pub(crate) fn velocity_in_mean(&self) -> f64 {
        self.means(&|term| [1.0 / term.shape, 0.0, 0.0]).1[0]
    }

    /// How it moves with the first concentration, and with a beta's second. `scaled` is as for
    /// [`slopes`](Self::slopes), and then it is the log of the F that moves.
    pub(crate) fn velocities(&self, scaled: bool) -> [f64; 2] {
        let (saddle, mut ends) = (self.saddle(), [f64::INFINITY, 0.0f64]);
        if saddle.count <= DENSE {
            self.walk(saddle, DENSE, &mut |centre, offset, _| {
                ends = [ends[0].min(centre + offset), ends[1].max(centre + offset)];
            });
        }
        // The recurrence would cancel at a tiny concentration.
        let first = ends[0].max(f64::from(self.shape < 0.1));
        let known = self.velocities_from(first, (ends[1] - first + 1.0) as usize, scaled);
        let own = |Term { count, .. }| {
            let place = Some(count - first).filter(|place| *place >= 0.0);
            let own = place.and_then(|place| known.get(place as usize).copied());
            let own = own.filter(|own| own.iter().all(|velocity| velocity.is_finite()));
            let [first, second] = own.unwrap_or_else(|| self.velocity(count, scaled, 1.0));
            [first, second, 0.0]
        };
        let [first, second, _] = self.means(&own).1;
        [first, second]
    }

    /// Those of one component. An error in them counts by the factor `damping`.
    fn velocity(&self, count: f64, scaled: bool, damping: f64) -> [f64; 2] {
        let shape = self.concentration(count);
        let (b, x) = match self.at {
            Point::Gamma(y) => return [gamma_velocity(shape, y), 0.0],
            Point::Beta(b, x) => (b, x),
        };
        let own = |place: usize, size: f64, plain: &dyn Fn() -> f64| match scaled {
            true if size * damping > LARGE_SHAPE => self.integrated_velocity(count, place),
            true => plain() - [1.0, -1.0][place] / size,
            false => plain(),
        };
        [
            own(0, self.shape, &|| beta_velocity(shape, b, x)),
            own(1, b, &|| -beta_velocity(b, shape, x.flipped())),
        ]
    }

    /// The integral of a scaled score of a beta over a tail, whose terms have cancelled beforehand.
    fn integrated_velocity(&self, count: f64, place: usize) -> f64 {
        let (shape, Point::Beta(b, x)) = (self.concentration(count), self.at) else {
            return f64::NAN;
        };
        let (excess, spread) = (self.at.excess(shape), (shape * x.q * x.p + b * x.p * x.q).sqrt());
        let side = 1f64.copysign(excess);
        let integrand = |t: f64| {
            // The odds are multiplied by `1 + rise`, and each chance divided by `1 + p rise`.
            let (t, rise) = (side * t, exp_m1(side * t));
            let (ln_shrink, shift) = match t.abs() < 1.0 {
                true => (ln_1p(x.p * rise), rise / (1.0 + x.p * rise)),
                false => {
                    let log = ln_add_exp(x.ln_q, x.ln_p + t);
                    (log, exp(t - log) - exp(-log))
                }
            };
            let fall = match t.abs() < 1.0 {
                true => {
                    let [up, down] = [x.q * shift, -x.p * shift];
                    shape * ln_1p_minus(up) + b * ln_1p_minus(down) - excess * shift
                }
                false => shape * (t - ln_shrink) - b * ln_shrink,
            };
            let logs = [x.ln_p + t - ln_shrink, x.ln_q - ln_shrink];
            let moved = Self { at: Point::Beta(b, Chance::new(logs.map(exp), logs)), ..*self };
            let term = Term { count, shape, excess: excess + spread * (spread * shift) };
            if fall > -700.0 { moved.scores(term, true)[place] * exp(fall) } else { 0.0 }
        };
        let width = 1.0 / (1.0 + spread + excess.abs());
        side * integrate_outward_noisy(&integrand, 3.0 * width, 1e300, 1e-11)
    }

    /// Those of a run of components, each of which is an integral. The recurrence of their tails gives
    /// `s v(s) = gain v(s + 1) - score`, which is stable from either end to the component that is centred here.
    fn velocities_from(&self, first: f64, len: usize, scaled: bool) -> Vec<[f64; 2]> {
        let ([g, h], shape) = (self.at.gain(), |i: usize| self.concentration(first + i as f64));
        let parts = |i: usize| {
            let (s, excess) = (shape(i), self.at.excess(shape(i)));
            let [own, other] =
                self.scores(Term { count: first + i as f64, shape: s, excess }, scaled);
            (s, g + h * s, [own - 1.0 / s, other])
        };
        let rising = (0..len).take_while(|&i| self.at.excess(shape(i)) > 0.0).count();
        // An error at an end shrinks by at least this much on the way to the components that have the weight.
        let peak = (self.saddle().count - first) as usize;
        let damping = |run: std::ops::Range<usize>| -> f64 {
            run.map(|i| g / shape(i) + h)
                .map(|ratio| ratio.min(1.0 / ratio))
                .product::<f64>()
                .sqrt()
        };
        let mut all = vec![[0.0; 2]; len];
        for i in 0..rising {
            all[i] = match i.checked_sub(1).map(|last| (all[last], parts(last))) {
                Some((last, (s, gain, scores))) => [0, 1].map(|j| (s * last[j] + scores[j]) / gain),
                None => self.velocity(first, scaled, damping(0..rising.min(peak))),
            };
        }
        for i in (rising..len).rev() {
            all[i] = match (all.get(i + 1), parts(i)) {
                (Some(next), (s, gain, scores)) => [0, 1].map(|j| (gain * next[j] - scores[j]) / s),
                _ => self.velocity(first + i as f64, scaled, damping(rising.max(peak)..i)),
            };
        }
        all
    }
}
