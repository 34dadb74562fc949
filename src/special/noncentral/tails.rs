//! The tails of a Poisson mixture, as sums of positive terms.

use std::f64::consts::LN_2;

use super::mixture::{
    DENSE, HUGE, MAX_FIRST_TERMS, MAX_NODES, Mixture, NEAR, NEGLIGIBLE, Point, stride,
};
use crate::simd::scalar::{exp, ln};
use crate::special::extended::ExtendedFloat;
use crate::special::incomplete::{beta_tail, gamma_tail};
use crate::special::saddle::{ln_beta_power, ln_poisson};
use crate::special::{Chance, Tail};

/// Below this, one term has all the digits of the log of a sum, and differences of logs have none.
const FAR: f64 = -1e16;

impl Point {
    fn tail(self, s: f64) -> Tail {
        match self {
            Self::Gamma(y) => gamma_tail(s, y),
            Self::Beta(b, x) => beta_tail(s, b, x),
        }
    }

    /// The log of the cdf of concentration `s` less that of `s + 1`.
    fn ln_step(self, s: f64) -> f64 {
        match self {
            Self::Gamma(y) => ln_poisson(s, y),
            Self::Beta(b, x) => ln_beta_power(s, b, x) - ln(s),
        }
    }

    /// With the gamma variable, or the odds, multiplied by a factor near 1.
    fn scaled(self, factor: f64) -> Self {
        match self {
            Self::Gamma(y) => Self::Gamma(ExtendedFloat::product(y.value, factor)),
            Self::Beta(b, x) => {
                let odds =
                    ExtendedFloat::new(x.p / x.q * factor, 0.0, || x.ln_p - x.ln_q + ln(factor));
                Self::Beta(b, Chance::from_odds(odds))
            }
        }
    }
}

/// The tails of the root of a noncentral chi-squared at `b`. The upper one is Marcum's Q.
pub(crate) fn marcum(order: f64, a: f64, b: f64) -> Tail {
    // Where a square would overflow the law is narrower than a float, and stays so when it is scaled down.
    let unit = if a.max(b) > 1e150 { 1e150 / a.max(b).min(f64::MAX) } else { 1.0 };
    let (shape, a, b) = ((order * unit * unit).max(f64::from_bits(1)), a * unit, b * unit);
    let y = ExtendedFloat::product(0.5 * b, b);
    let at = Point::Gamma(ExtendedFloat::new(y.value, y.rest, || 2.0 * ln(b) - LN_2));
    Mixture { shape, mean: 0.5 * a * a, at }.tail()
}

impl Mixture {
    /// The smaller tail.
    pub(crate) fn tail(&self) -> Tail {
        if self.mean == 0.0 || self.at.gain()[0] == f64::INFINITY {
            return self.at.tail(self.shape);
        }
        let upper = self.at.excess(self.concentration(self.mean)) > 0.0;
        Tail::smaller(upper, &|upper| self.side(upper, 0.0))
    }

    /// The sum of the weighted tails on one side, as a lower tail, over the counts `first`, `first + 1`
    /// and so on.
    pub(crate) fn side(&self, upper: bool, first: f64) -> Tail {
        if let Some(own) = self.by_first_terms(upper, first) {
            return own;
        }
        let saddle = self.saddle();
        let is_tilted = (saddle.count > self.mean) == upper;
        let centre = if is_tilted { saddle.count } else { self.mean };
        if centre <= DENSE {
            return self.by_recurrence(upper, first, centre);
        } else if centre <= HUGE {
            return self.by_strides(upper, centre);
        } else if is_tilted && saddle.tilt.abs() > 1e-8 {
            let own = self.at.tail(self.concentration(centre)).side(upper);
            return Tail::lower(own.factor, own.exponent + self.ln_laplace(saddle));
        }
        // Patnaik's central law with the same mean and variance is then exact to the rounding of the point.
        let factor = 1.0 / (1.0 + 1.0 / (1.0 + self.shape / self.mean));
        self.at.scaled(factor).tail(self.concentration(self.mean) * factor).side(upper)
    }

    /// Where the first term is not far below the sum, it starts a series that needs no search for the largest.
    fn by_first_terms(&self, upper: bool, first: f64) -> Option<Tail> {
        let ([g, h], mean, shape) = (self.at.gain(), self.mean, self.shape + first);
        if !(1e-100..NEAR).contains(&mean) || shape < 1e-3 || g + h * shape < h || !upper && h > 0.7
        {
            return None;
        }
        let ln_step = self.at.ln_step(shape);
        let exponent = ln_step + if first == 0.0 { -mean } else { self.ln_weight(first) };
        if exponent < -NEAR {
            return None;
        }
        // An upper tail is weights times sums of steps, and a lower one steps times sums of weights.
        let (mut weight, mut step) = (1.0, 1.0);
        let mut inner = if upper {
            let own = self.at.tail(shape).side(true);
            own.factor * if own.exponent == ln_step { 1.0 } else { exp(own.exponent - ln_step) }
        } else {
            1.0
        };
        let mut total = inner;
        for n in (1..=MAX_FIRST_TERMS).map(f64::from) {
            let (count, next) = (first + n, shape + n);
            let (inverse, last) = (1.0 / (count * next), step);
            weight *= mean * next * inverse;
            step *= (g + h * (shape + (n - 1.0))) * count * inverse;
            inner += if upper { last } else { weight };
            let term = inner * if upper { weight } else { step };
            total += term;
            if term <= NEGLIGIBLE * total {
                return total.is_finite().then(|| Tail::lower(total, exponent));
            }
        }
        None
    }

    fn term(&self, upper: bool, count: f64) -> Tail {
        let own = self.at.tail(self.concentration(count)).side(upper);
        Tail::lower(own.factor, own.exponent + self.ln_weight(count))
    }

    fn by_strides(&self, upper: bool, centre: f64) -> Tail {
        let step = stride((0.5 * centre).sqrt());
        // On a multiple of the stride, every node is a float.
        let centre = (centre / step).round_ties_even() * step;
        let top = self.term(upper, centre);
        if top.exponent < FAR {
            return top;
        }
        let mut total = top.factor;
        for side in [step, -step] {
            for count in (1..=MAX_NODES).map(|k| centre + side * f64::from(k)) {
                let Tail { factor, exponent, .. } = self.term(upper, count);
                let own = factor * exp((exponent - top.exponent).min(600.0));
                total += own;
                if own <= NEGLIGIBLE * total {
                    break;
                }
            }
        }
        Tail::lower(total * step, top.exponent)
    }

    /// From the end at which the components' tails are least, so that the recurrence only adds.
    fn by_recurrence(&self, upper: bool, first: f64, centre: f64) -> Tail {
        let (Self { shape, mean, at }, [g, h]) = (*self, self.at.gain());
        // Away from the centre, the terms fall at least as fast as those of a Poisson about it.
        let mut j = first
            + if upper { (centre - 9.0 * centre.sqrt() - 1.0).max(0.0) } else { centre }.floor();
        let mut bound = if upper { 0.0 } else { centre / (j + 1.0) };
        while bound > NEGLIGIBLE {
            j += 1.0;
            bound *= centre / (j + 1.0);
        }
        let own = at.tail(shape + j).side(upper);
        let start = Tail::lower(own.factor, own.exponent + self.ln_weight(j));
        if !upper && j == first || start.exponent < FAR || own.factor == 0.0 {
            return start;
        }
        // `whole` is a weight times a tail, and `step` the next weight times the next difference of tails.
        let (side, behind) = if upper { (1.0, 1.0) } else { (-1.0, 0.0) };
        let weights = |j: f64| if upper { mean / (j + 1.0) } else { j / mean };
        let ln_step = |j: f64| at.ln_step(shape + (j - behind));
        let gap = ln_step(j + side) - own.exponent + ln(weights(j));
        let initial = own.factor * exp(-gap.max(0.0));
        let (mut whole, mut step, mut total) = (initial, exp(gap.min(0.0)), initial);
        let (mut greatest, mut place) = (initial, f64::NAN);
        // Where both of a beta's concentrations are small, the first component stands out again.
        let may_stop = upper || h == 0.0 || g + h * shape >= h;
        loop {
            (whole, j) = (whole * weights(j) + step, j + side);
            total += whole;
            if step > greatest {
                (greatest, place) = (step, j);
            }
            if j == first || !total.is_finite() || may_stop && whole <= NEGLIGIBLE * total {
                break;
            }
            let s = shape + (j - 1.0);
            let gain = g + h * s;
            step *= weights(j) * if upper { gain / (s + 1.0) } else { (s + 1.0) / gain };
        }
        // The log of the greatest part is the one with the least rounding.
        let ratio = if total.is_finite() { total / greatest } else { 1.0 };
        match place.is_nan() {
            true => Tail::lower(ratio * start.factor, start.exponent),
            false => Tail::lower(ratio, self.ln_weight(place) + ln_step(place)),
        }
    }
}
