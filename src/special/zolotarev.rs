//! The density and the tails of a stable law, by Zolotarev's integral as Nolan (1997) gives it.
//!
//! The integrand is `g exp(-g)`, where `g` is monotone in an angle. The trapezoid rule runs in the logit of that angle,
//! outwards from the peak. Every sine is taken from the nearer end of its range, so the light tails keep their digits.

use std::f64::consts::{FRAC_PI_2, PI};

use super::complex::angle;
use super::logs::of::hypot;
use super::{EULER, Tail};
use crate::simd::scalar::{exp, exp_m1, ln, ln_1p, ln_gamma, sin_cos};
use crate::simd::{Number, Real};

/// A stability of 1 is taken as so much more, which no result shows.
pub(crate) const NUDGE: f64 = 1e-30;

/// Beyond this slope of `ln g`, the peak is a point to ten digits, and rounding would leave the rule fewer.
const STEEP: f64 = 2e5;

/// The sine and the cosine of `pi stability/2`.
pub(crate) fn quarter_turn(stability: f64) -> (f64, f64) {
    let turn = |x: f64| Number::<f64>(0.5 * x).sin_cos_pi().0.0;
    (
        turn(stability.min(2.0 - stability)),
        turn(if stability == 1.0 { -NUDGE } else { 1.0 - stability }),
    )
}

/// A standard law at a point on the positive side of the origin of the parameterisation S1.
pub(crate) struct Point {
    alpha: f64,
    /// The stability less 1.
    excess: f64,
    /// `skew tan(pi stability/2)`, and the log of the cosine of its arctangent.
    shift: f64,
    ln_cosine: f64,
    /// The range of the angle, pi less that, and pi less the stability times it.
    length: f64,
    gaps: [f64; 2],
    ln_y: f64,
    /// `ln_y + ln_cosine`, which cancels near a stability of 1.
    base: f64,
}

/// The derivatives of a log in the log of `y`, in the stability at a fixed shift, and in the shift.
pub(crate) type Slopes = [f64; 3];

pub(crate) struct Values {
    pub ln_density: f64,
    pub tail: Tail,
    /// The derivative of the log density in the log of `y`, where the integral gives it.
    pub elasticity: Option<f64>,
    /// Those of the log density and of the log of the tail that is held, where it gives all.
    pub slopes: Option<[Slopes; 2]>,
}

struct Node {
    ln_g: f64,
    /// Its derivative in the logit, along which it rises.
    slope: f64,
    /// The distances of the angle from the ends at which `g` is least and greatest.
    ends: [f64; 2],
    /// The derivatives of `ln_g` in the stability and in the shift.
    by_params: [f64; 2],
}

/// The sine and the cotangent of an angle, given also pi less it.
fn sine(own: f64, rest: f64) -> (f64, f64) {
    let (sin, cos) = sin_cos(own.min(rest));
    (sin, if own <= rest { cos } else { -cos } / sin)
}

impl Point {
    /// At `z` in S0, which is `y >= 0` in S1.
    pub(crate) fn new(alpha: f64, skew: f64, z: f64, ln_y: f64) -> Self {
        let (sin, cos) = quarter_turn(alpha);
        let turned = |skew: f64, side: f64| {
            angle(
                (1.0 + skew) * sin * cos.abs(),
                side * cos.signum() * (cos * cos - skew * sin * sin),
            )
        };
        let (shift, excess) = (skew * sin / cos, if alpha == 1.0 { NUDGE } else { alpha - 1.0 });
        let ln_cosine = -ln(hypot(1.0, shift));
        let base = match shift > 1.0 && (-0.5..1e100).contains(&(z / shift)) {
            true => ln_1p(z / shift) - 0.5 * ln_1p(1.0 / (shift * shift)),
            false => ln_y + ln_cosine,
        };
        let (length, gaps) =
            (turned(skew, 1.0) / alpha, [turned(-skew, 1.0) / alpha, turned(skew, -1.0)]);
        Self { alpha, excess, shift, ln_cosine, length, gaps, ln_y, base }
    }

    /// The derivatives of the log of the range of the angle in the stability and in the shift.
    fn stretches(&self) -> [f64; 2] {
        let turned = self.alpha * self.length;
        [FRAC_PI_2 / turned - 1.0 / self.alpha, 1.0 / (1.0 + self.shift * self.shift) / turned]
    }

    fn node(&self, odds: f64) -> Node {
        let Self { alpha, excess, length, gaps, .. } = *self;
        let ends = [length * odds / (1.0 + odds), length / (1.0 + odds)];
        let [own, rest] = if excess < 0.0 { ends } else { [ends[1], ends[0]] };
        let (first, cot_first) = sine(rest, gaps[0] + own);
        let (second, cot_second) = sine(alpha * own, gaps[1] + alpha * rest);
        let lag = if excess < 0.0 { gaps[0] - excess * own } else { gaps[1] + excess * rest };
        let (third, cot_third) = sine(lag, alpha * own + rest);
        let rise = third * (cot_first - third / (1.0 + third * cot_third));
        let is_close = lag < 0.5 && rise.abs() < 0.5;
        let ln_ratio = self.base - if is_close { ln_1p(rise) } else { ln(second / first) };
        let power = alpha / excess;
        let fall =
            power * third / first / second + alpha * cot_second - cot_first + excess * cot_third;
        let change = |stretch: f64, turn: f64| {
            let [own, rest] = [turn * alpha * own, stretch * rest];
            rest * cot_first / excess - power * own * cot_second - cot_third * (own + rest)
        };
        let [by_alpha, by_shift] = self.stretches();
        Node {
            ln_g: power * ln_ratio + (ln(third / first) - self.ln_cosine),
            slope: fall * excess.signum() * own * rest / length,
            ends,
            by_params: [
                change(by_alpha, by_alpha + 1.0 / alpha) - ln_ratio / (excess * excess),
                change(by_shift, by_shift) - self.shift / (1.0 + self.shift * self.shift) / excess,
            ],
        }
    }

    /// The logit at which `ln g` is the target, to within `tolerance` or to rounding.
    fn peak(&self, target: f64, tolerance: f64) -> (f64, Node) {
        let (mut low, mut high) = (-300.0, 300.0);
        let mut s = (-self.base * self.excess.signum()).clamp(-100.0, 100.0);
        for _ in 0..200 {
            let own = self.node(exp(s));
            let miss = own.ln_g - target;
            *if miss < 0.0 { &mut low } else { &mut high } = s;
            let step = -miss / own.slope;
            let is_near = miss.abs() < tolerance && own.slope < STEEP;
            if is_near || step.abs().min(high - low) < 1e-15 * (1.0 + s.abs()) {
                return (s, own);
            }
            // Far from the peak, `ln g` may itself be an exponential.
            let step = if step.abs() > 0.7 && miss.abs() > 8.0 {
                step * ln(miss.abs()) * 0.5
            } else {
                step
            };
            let next = s + step.clamp(-3.0 - s.abs(), 3.0 + s.abs());
            s = if low < next && next < high {
                next
            } else {
                low.midpoint(high).clamp(s - 8.0, s + 8.0)
            };
        }
        (s, self.node(exp(s)))
    }

    /// Above a stability of 1.2, the log density by Bergström's series: the convergent one near the origin, if it
    /// cancels by under four digits, and the asymptotic one where its least term is negligible.
    pub(crate) fn by_series(&self) -> Option<f64> {
        let Self { alpha, excess, ln_y, ln_cosine, .. } = *self;
        let ln_w = (ln_y + ln_cosine / alpha).max(-700.0);
        // About the log of the greatest term of the one, and minus that of the least term of the other.
        match (excess >= 0.2).then(|| excess * exp((ln_w - ln(alpha)) * alpha / excess))? {
            ..6.0 => {}
            50.0.. if self.gaps[1] > 1e-3 => {
                return Some(self.far_values(-alpha * ln_w).ln_density);
            }
            _ => return None,
        }
        let ((first_sin, first_cos), w) = (sin_cos(self.gaps[0]), exp(ln_w));
        let (mut sin, mut cos, mut factor, mut sum, mut total) = (0.0, 1.0, 1.0, 0.0, 0.0);
        for k in (1..150).map(f64::from) {
            (sin, cos) = (sin * first_cos + cos * first_sin, cos * first_cos - sin * first_sin);
            let size = exp(ln_gamma(1.0 + k / alpha)) * factor;
            (sum, total, factor) = (sum + size * sin, total + size, factor * w / (k + 1.0));
            if size < 1e-16 * total {
                return (total < 1e4 * sum).then(|| ln(sum / PI) + ln_cosine / alpha);
            }
        }
        None
    }

    /// The series in `q`, which is small.
    fn far_values(&self, ln_q: f64) -> Values {
        let (turned, mut sums) = (self.alpha * self.length, [0.0; 3]);
        for k in (1..60).map(f64::from) {
            let sin = match self.gaps[1] < turned {
                true => sin_cos(k * self.gaps[1]).0,
                false => sin_cos(k * turned).0 * if k % 2.0 == 1.0 { 1.0 } else { -1.0 },
            };
            let order = self.alpha * k;
            let size = exp(ln_gamma(order) - ln_gamma(k + 1.0) + (k - 1.0) * ln_q.max(-800.0)) / PI;
            let factors = [1.0, order, -order * (order + 1.0)];
            sums = [0, 1, 2].map(|i| sums[i] + size * sin * factors[i]);
            if size * k * k < 1e-17 {
                break;
            }
        }
        let (ln_density, elasticity) = (ln(sums[1]) + ln_q - self.ln_y, Some(sums[2] / sums[1]));
        Values { ln_density, tail: Tail::upper(sums[0], ln_q), elasticity, slopes: None }
    }

    /// From the integrals over the angle of `g exp(-g)`, `exp(-g)` and `1 - exp(-g)`, the first two times `exp(least)`.
    fn values(&self, [density, kept, lost]: [f64; 3], least: f64) -> Values {
        let ln_density = ln(density * self.alpha / (PI * self.excess.abs())) - self.ln_y - least;
        let (kept, lost) = (Tail::lower(kept / PI, -least), Tail::lower(lost / PI, 0.0));
        let (above, between) = if self.excess > 0.0 { (kept, lost) } else { (lost, kept) };
        let tail = match above.value(false) <= 0.5 {
            true => above.flipped(),
            false => between.plus(Tail::lower(self.gaps[0] / PI, 0.0)),
        };
        Values { ln_density, tail, elasticity: None, slopes: None }
    }

    /// The rule's step is halved until two sums agree to `agreement`, which leaves about its square. Without
    /// `with_tail`, the tail may lack digits.
    pub(crate) fn evaluate(&self, agreement: f64, with_tail: bool) -> Values {
        let Self { alpha, excess, length, ln_y, ln_cosine, .. } = *self;
        let (ln_q, is_light) =
            (-alpha * ln_y - ln_cosine, self.gaps[usize::from(excess > 0.0)] == 0.0);
        if length == 0.0 {
            return self.values([0.0; 3], f64::INFINITY).at(f64::NEG_INFINITY);
        } else if self.gaps[1] > 0.0 && ln_q < if excess < 0.0 { -1.6 } else { -6.5 } {
            return self.far_values(ln_q);
        } else if self.base < -90.0 && self.gaps[0] > 0.0 {
            let sin = sine(self.gaps[0], length).0;
            let ends = if excess > 0.0 { [0.0, length, 0.0] } else { [0.0, 0.0, length] };
            return self
                .values(ends, 0.0)
                .at(ln_gamma(1.0 + 1.0 / alpha) + ln(sin / PI) + ln_cosine / alpha);
        }
        let ln_least = alpha / excess * (self.base - ln_1p(excess)) + ln(excess.abs()) - ln_cosine;
        let least = if is_light { exp(ln_least) } else { 0.0 };
        if least > 1e11 {
            let own = self.values([1.0, 1.0, length], least);
            let elasticity = Some(-least * alpha / excess);
            return Values { elasticity, ..own.at(-least) };
        }
        let (centre, peak) =
            self.peak(if is_light { ln_1p(least) } else { -EULER }, 0.3 / (1.0 + least));
        if peak.slope >= STEEP {
            let [kept, lost] = peak.ends;
            return self.values([kept * lost / length / peak.slope, kept, lost], 0.0);
        }
        let sums =
            self.sums(centre, peak.slope * (1.0 + least), least, agreement, with_tail && !is_light);
        let [density, kept, lost, bend, ..] = sums;
        let lost = if least > 2.0 {
            length - kept * exp(-least)
        } else {
            lost * exp(-least) - length * exp_m1(-least)
        };
        let own = self.values([density, kept, lost], least);
        let is_sound =
            peak.slope < 200.0 && (is_light || self.base > -8.0 / alpha.min(1.0) / alpha.min(1.0));
        let elasticity = is_sound.then_some(alpha / excess * bend / density - 1.0);
        let slopes = elasticity.filter(|_| !is_light && excess.abs() > 4e-3).map(|elasticity| {
            let (stretches, side) = (self.stretches(), excess.signum());
            let of_density = [0, 1].map(|i| stretches[i] + sums[6 + i] / density);
            let held = own.tail.factor * -PI * exp(own.tail.exponent);
            let above = if excess > 0.0 { kept } else { lost };
            let of_tail = [0, 1].map(|i| (stretches[i] * above - side * sums[4 + i]) / held);
            [
                [elasticity, of_density[0] + 1.0 / alpha - 1.0 / excess, of_density[1]],
                [-alpha / excess.abs() * density / held, of_tail[0], of_tail[1]],
            ]
        });
        Values { elasticity, slopes, ..own }
    }

    /// The three integrals of [`values`](Self::values), the last two by parts, and then those of derivatives.
    fn sums(
        &self,
        centre: f64,
        steepness: f64,
        least: f64,
        agreement: f64,
        with_lost: bool,
    ) -> [f64; 8] {
        let (odds, mut step, mut sums) = (exp(centre), 0.64 / steepness.max(1.0), [0.0; 8]);
        let negligible = 1e-8 * agreement.max(1e-8);
        // Adds a node, and says whether all beyond it on its side is negligible.
        let add = |sums: &mut [f64; 8], offset: f64, step: f64| {
            let Node { ln_g, slope, ends, by_params: [a, b] } = self.node(odds * exp(offset));
            let g = exp(ln_g.min(100.0));
            let (height, measure) =
                (g * exp((least - g).min(1.0)), ends[0] * ends[1] / self.length);
            if height > 0.0 {
                let bend = measure * (1.0 - g);
                let terms = [
                    measure,
                    ends[0] * slope,
                    ends[1] * slope,
                    bend,
                    measure * a,
                    measure * b,
                    bend * a,
                    bend * b,
                ];
                *sums = std::array::from_fn(|i| sums[i] + height * terms[i]);
            }
            let floor = negligible * step * sums[0].min(if with_lost { sums[2] } else { f64::MAX });
            let rest = match offset > 0.0 {
                true if g < 1.0 + least => f64::INFINITY,
                true => height * self.length,
                false => g.min(2.0 + least) * if with_lost { self.length } else { ends[0] },
            };
            rest <= floor || (centre + offset).abs() > 300.0
        };
        add(&mut sums, 0.0, step);
        let [mut first, mut last] = [-1, 1].map(|side: i32| {
            (1..4000)
                .map(|k| side * k)
                .find(|&k| add(&mut sums, f64::from(k) * step, step))
                .unwrap_or(side * 4000)
        });
        for _ in 0..7 {
            let rough = sums;
            (first..last).for_each(|k| _ = add(&mut sums, (f64::from(k) + 0.5) * step, step));
            (first, last, step) = (2 * first, 2 * last, 0.5 * step);
            let noise = 1e-14 * (least + steepness);
            if (0..2).all(|i| (sums[i] - 2.0 * rough[i]).abs() <= (agreement + noise) * sums[i]) {
                break;
            }
        }
        sums.map(|sum| sum * step)
    }
}

impl Values {
    fn at(self, ln_density: f64) -> Self {
        Self { ln_density, ..self }
    }
}
