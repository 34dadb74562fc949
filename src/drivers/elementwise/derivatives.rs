//! The derivatives of one distribution of a batch, in scalar code: repairs, tails and draws.

use crate::api::gradient::request::{Quantity, weighted};
use crate::api::support::{Bound, Support};
use crate::drivers::elementwise::element::Element;
use crate::drivers::elementwise::table::Numbers;
use crate::simd::scalar::{exp, ln};
use crate::special::MAX_PARAMETERS;
use crate::special::logs::of::times_exp;
use crate::special::quadrature::{gauss, integrate_outward, integrate_outward_noisy, sum_weighted};

/// Beyond this, a difference of the logs of the density and the tail has lost too many digits.
const FAR: f64 = -1500.0;

/// The derivative in the value, and then that in each parameter.
type Derivatives = [f64; MAX_PARAMETERS + 1];

fn with_value(by_value: f64, by_params: Numbers) -> Derivatives {
    std::array::from_fn(|j| j.checked_sub(1).map_or(by_value, |place| by_params[place]))
}

impl Element<'_> {
    fn gradient(&self, x: f64) -> Derivatives {
        let (by_value, by_params) = (self.family.gradient)(&self.params, x);
        with_value(by_value, by_params)
    }

    /// The quantity and its derivatives; of those in the parameters, at least the `wanted`.
    pub(crate) fn derivatives(
        &self,
        of: Quantity,
        x: f64,
        wanted: [bool; MAX_PARAMETERS],
    ) -> (f64, Derivatives) {
        let (low, high) = self.ends;
        // A count of -0 is 0.
        let x = match self.family.support.is_discrete() {
            true => 0.0 + if of.tail().is_some() { x.floor() } else { x },
            false => x,
        };
        let (score, upper) = (self.log_prob(x), of == Quantity::LogSf);
        let quantity = match of {
            Quantity::LogProb => score,
            Quantity::Draw => 0.0,
            _ => self.tail(x).ln(upper),
        };
        let is_inside =
            if self.is_continuous() { low < x && x < high } else { low <= x && x < high };
        let derivatives = match of {
            _ if x.is_nan() => [x; MAX_PARAMETERS + 1],
            _ if quantity == f64::NEG_INFINITY => [0.0; MAX_PARAMETERS + 1],
            Quantity::LogProb => {
                let own = self.gradient(x);
                // At an end, a formula may give 0/0 where there is a limit.
                if !is_inside && self.is_continuous() && own.iter().any(|slope| slope.is_nan()) {
                    let limits = self.limits(x);
                    std::array::from_fn(|j| if own[j].is_nan() { limits[j] } else { own[j] })
                } else {
                    own
                }
            }
            Quantity::LogCdf | Quantity::LogSf if self.is_atom(x) => {
                let scaled =
                    |slope: f64| if upper { -times_exp(slope, score - quantity) } else { slope };
                self.gradient(x).map(scaled)
            }
            // Of a count that is certain, a tail of that one count alone moves with the parameters.
            Quantity::LogCdf | Quantity::LogSf
                if low == high && self.family.support.is_discrete() =>
            {
                let (first, last) = (self.family.bounds)(&self.params);
                let is_alone =
                    if upper { low == last && x == low - 1.0 } else { low == first && x == low };
                if is_alone { self.gradient(low) } else { [0.0; MAX_PARAMETERS + 1] }
            }
            // A draw that has rounded onto an end has stopped moving, unless that end moves.
            Quantity::Draw if !is_inside => with_value(
                0.0,
                (self.family.quantile_gradient)(&self.params, x)
                    .map(|v| if v.is_finite() { v } else { 0.0 }),
            ),
            Quantity::Draw => with_value(0.0, self.velocity(x, wanted)),
            _ if !is_inside => [0.0; MAX_PARAMETERS + 1],
            _ if score == f64::NEG_INFINITY => {
                let own = self.own_tail_gradient(x, upper, [true; MAX_PARAMETERS]);
                with_value(0.0, own.map(|slope| slope.filter(|own| !own.is_nan()).unwrap_or(0.0)))
            }
            _ => {
                let ln_hazard = if quantity < FAR {
                    self.far_ratio(x, upper).map_or(score - quantity, |ratio| -ln(ratio))
                } else {
                    score - quantity
                };
                let by_value = if self.is_continuous() { -1.0 } else { 0.0 };
                if let Some(own) =
                    (self.family.scaled_quantile_gradient)(&self.params, x, ln_hazard)
                {
                    return (
                        quantity,
                        with_value(-exp(ln_hazard), own).map(|v| if upper { v } else { -v }),
                    );
                }
                let scaled = |j: usize, v: f64| {
                    let (v, ln_unit) = j
                        .checked_sub(1)
                        .and_then(|place| self.relative_velocity(x, place, v))
                        .map_or((v, 0.0), |relative| (relative * x.signum(), ln(x.abs())));
                    if v == 0.0 || !v.is_finite() && ln_hazard < -700.0 {
                        0.0
                    } else {
                        times_exp(if upper { v } else { -v }, ln_hazard + ln_unit)
                    }
                };
                let closed = (self.family.quantile_gradient)(&self.params, x);
                let is_open = std::array::from_fn(|j| wanted[j] && closed[j].is_nan());
                let own = self.own_tail_gradient(x, upper, is_open);
                let slope = |j: usize| match own[j] {
                    Some(slope) => slope,
                    None => scaled(j + 1, self.completed(closed[j], x, j, wanted[j])),
                };
                with_value(scaled(0, by_value), std::array::from_fn(slope))
            }
        };
        (quantity, derivatives)
    }

    /// The limits of the gradient at an end of the support. One that still grows on the way is infinite.
    fn limits(&self, end: f64) -> Derivatives {
        let side = if end <= self.ends.0 { 1.0 } else { -1.0 };
        let gaps = if end == 0.0 {
            [1e-100, 1e-50]
        } else {
            [1.0, 1e8].map(|ulps| ulps * f64::EPSILON * end.abs())
        };
        let [near, far] = gaps.map(|gap| self.gradient(end + side * gap));
        let grows = |j: usize| near[j].abs() > 1.5 * far[j].abs() && near[j].abs() > 1e-3;
        std::array::from_fn(|j| if grows(j) { near[j] * f64::INFINITY } else { near[j] })
    }

    /// The family's own derivatives of the log of a tail, in the wanted parameters.
    fn own_tail_gradient(
        &self,
        x: f64,
        upper: bool,
        wanted: [bool; MAX_PARAMETERS],
    ) -> [Option<f64>; MAX_PARAMETERS] {
        let own = wanted.contains(&true).then(|| (self.family.tail_gradient)(&self.params, x));
        let Some((side, slopes)) = own.flatten() else { return [None; MAX_PARAMETERS] };
        let ln_odds = (side != upper).then(|| self.tail(x)).map(|own| own.ln(side) - own.ln(upper));
        std::array::from_fn(|j| {
            wanted[j].then(|| match ln_odds {
                None => slopes[j],
                Some(..-1500.0) => 0.0,
                Some(ln_odds) => times_exp(-slopes[j], ln_odds),
            })
        })
    }

    /// How a draw moves with each parameter at a fixed level.
    fn velocity(&self, x: f64, wanted: [bool; MAX_PARAMETERS]) -> Numbers {
        let closed = (self.family.quantile_gradient)(&self.params, x);
        let is_open = |j: usize| wanted[j] && closed[j].is_nan();
        let own =
            (0..MAX_PARAMETERS).any(is_open).then(|| (self.family.tail_gradient)(&self.params, x));
        let own = own.flatten().map(|(upper, slopes)| {
            let ln_reach = self.tail(x).ln(upper) - self.log_prob(x);
            let moved = |slope: f64| times_exp(if upper { slope } else { -slope }, ln_reach);
            slopes.map(|slope| if ln_reach.is_finite() { moved(slope) } else { 0.0 })
        });
        std::array::from_fn(|j| match own {
            Some(own) if is_open(j) => own[j],
            _ => self.completed(closed[j], x, j, wanted[j]),
        })
    }

    /// The family's velocity in the parameter at a place, or an integral where that is NaN.
    fn completed(&self, closed: f64, x: f64, place: usize, is_wanted: bool) -> f64 {
        match closed {
            _ if !closed.is_nan() => closed,
            _ if !is_wanted => 0.0,
            _ if self.family.location == Some(place) => 1.0,
            _ => self.integrated_velocity(x, place),
        }
    }

    /// A velocity over `x`, where the velocity `v` itself has left the range of a float. That takes a
    /// tail like a power of `x`, along which this is linear in `ln x`, as a third point confirms.
    fn relative_velocity(&self, x: f64, place: usize, v: f64) -> Option<f64> {
        if v.is_normal() || (1e-200..1e200).contains(&x.abs()) || x == 0.0 {
            return None;
        }
        let inwards =
            [1e90, 1e180, 1e270].map(|step| if x.abs() < 1.0 { x * step } else { x / step });
        let [a, b, c] =
            inwards.map(|x| (self.family.quantile_gradient)(&self.params, x)[place] / x);
        ((a - 2.0 * b + c).abs() < 1e-12 * a.abs()).then_some(2.0 * a - b)
    }

    /// The derivative of an end of the support in a parameter, by a difference of the fourth order.
    fn drift(&self, upper: bool, place: usize) -> f64 {
        let (own, (low, high)) = (self.params[place], self.family.support.bounds());
        if matches!(if upper { high } else { low }, Bound::Fixed(_)) {
            return 0.0;
        }
        let end = |shift: f64| {
            let mut params = self.params;
            params[place] = own + shift;
            let (low, high) = (self.family.bounds)(&params);
            if upper { high } else { low }
        };
        // A power of two, so that the steps are not rounded. A shorter one may stay among valid parameters.
        let unit =
            f64::from_bits(if own.is_normal() { own.abs() } else { 1.0 }.to_bits() >> 52 << 52);
        let smooth = [12, 24, 36].into_iter().find_map(|halvings| {
            let step = unit / (1u64 << halvings) as f64;
            let [near, far] =
                [step, 2.0 * step].map(|step| (end(step) - end(-step)) / (2.0 * step));
            ((near - far).abs() <= 1e-4 * near.abs()).then(|| near + (near - far) / 3.0)
        });
        smooth.unwrap_or(0.0)
    }

    /// The derivative of the smaller tail is the integral of the gradient over it.
    fn integrated_velocity(&self, x: f64, place: usize) -> f64 {
        let (tail, here) = (self.tail(x), self.log_prob(x));
        let (side, end) = if tail.is_upper() { (1.0, self.ends.1) } else { (-1.0, self.ends.0) };
        if !self.is_continuous() {
            if x == self.ends.0 {
                return -self.gradient(x)[place + 1];
            }
            let first = if tail.is_upper() { x + 1.0 } else { x };
            let log = |t: f64| (self.family.smooth_log_prob)(&self.params, first, side * t);
            let top = log(0.0).max(log((end - first).abs().min(1e300))).max(f64::MIN);
            let sum = sum_weighted(
                &|t| exp(log(t) - top),
                &|t| self.gradient(first + side * t)[place + 1],
                (end - first).abs(),
            );
            return side * times_exp(sum, top - here);
        }
        // If the end moves, the variable of integration moves with it, which also keeps a pole there in place.
        let drift = self.drift(tail.is_upper(), place);
        let term = |at: f64, ln_slope: f64| {
            // At the end itself, the two slopes may be opposite infinities.
            let at = if drift != 0.0 && side * (at - end) >= 0.0 {
                side * (side * end).next_down()
            } else {
                at
            };
            let slopes = self.gradient(at);
            let slope = slopes[place + 1] + weighted(drift, slopes[0]);
            weighted(exp(self.log_prob(at) - here + ln_slope), slope)
        };
        let (width, noise) =
            (exp(tail.ln(tail.is_upper()) - here), 16.0 * f64::EPSILON * (1.0 + here.abs()));
        drift
            + side
                * match self.family.support {
                    // In the log, where a power at either end is an exponential.
                    Support::NON_NEGATIVE => {
                        x * integrate_outward_noisy(
                            &|t| term(times_exp(x, side * t), side * t),
                            (width / x).min(1.0),
                            600.0,
                            noise,
                        )
                    }
                    // The end is rounded, so the rule's own mass is replaced with the true one.
                    _ if (end - x).abs() < 1e-2 => {
                        let integral = |f: &dyn Fn(f64) -> f64| {
                            integrate_outward_noisy(f, width, (end - x).abs(), noise)
                        };
                        width * integral(&|t| term(x + side * t, 0.0))
                            / integral(&|t| exp(self.log_prob(x + side * t) - here))
                    }
                    _ => integrate_outward_noisy(
                        &|t| term(x + side * t, 0.0),
                        width,
                        (end - x).abs(),
                        noise,
                    ),
                }
    }

    /// A far tail over the density, from the density's own rate of fall.
    pub(crate) fn far_ratio(&self, x: f64, upper: bool) -> Option<f64> {
        let side = if upper { 1.0 } else { -1.0 };
        if !self.is_continuous() {
            let ratio = |k| (self.family.mass_ratio)(&self.params, k);
            let (mut sum, mut term) = (f64::from(!upper), 1.0);
            for k in (0..100_000).map(|step| x + side * f64::from(step)) {
                term *= if upper {
                    ratio(k)?
                } else if k > self.ends.0 {
                    1.0 / ratio(k - 1.0)?
                } else {
                    0.0
                };
                sum += term;
                if term <= 1e-18 * sum {
                    return Some(sum).filter(|sum| sum.is_normal());
                }
            }
            return None;
        }
        let fall = |t: f64| -side * self.gradient(x + side * t)[0];
        let (width, (low, high)) = (1.0 / fall(0.0), self.ends);
        let is_steep = (low..high).contains(&(x + side * 50.0 * width))
            && (0.25..4.0).contains(&(fall(40.0 * width) * width))
            && width.is_normal();
        is_steep.then(|| integrate_outward(&|t| exp(-gauss(&fall, 0.0, t)), width, 50.0 * width))
    }
}
