//! The law of the range of some standard normals.
//!
//! Its density and its tails are integrals, which a studentized range needs at dozens of ranges for each
//! value. So their logs are kept as Chebyshev series, on panels that are built when they are first read.
//! A series depends only on the count and the panel, so no result depends on what was kept.

use std::cell::{OnceCell, RefCell};
use std::f64::consts::{FRAC_1_SQRT_2, LN_2, PI};
use std::rc::Rc;

use super::gaussian::{erf_tail_at, normal_tail_at, strip};
use super::logs::of::ln_1m_exp;
use super::{HALF_LN_TAU, hump};
use crate::simd::Number;
use crate::simd::scalar::{exp, ln, ln_1p, sin_cos};

const TERMS: usize = 16;
const WIDTH: f64 = 0.25;
/// Beyond the last panel, only one pair of 2^53 normals can be so far apart.
const PANELS: usize = 128;
/// Up to here a series is of the log less that of its power at 0.
const NEAR: f64 = 1.0;
/// The counts whose series each thread keeps.
const KEPT: usize = 16;

/// A function of the range.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Part {
    /// The density of its log.
    Density,
    Below,
    Above,
}

pub(crate) struct Range {
    pub count: f64,
    panels: Vec<OnceCell<Box<[f64; TERMS]>>>,
}

thread_local! {
    static LATEST: RefCell<Vec<Rc<Range>>> = const { RefCell::new(Vec::new()) };
}

/// The log of a standard normal's mass within `half` of `middle`.
fn ln_between(middle: f64, half: f64) -> f64 {
    let (near, far) = (middle.abs() - half, middle.abs() + half);
    if near >= 0.0 {
        return ln(strip(Number::<f64>(near), Number(2.0 * half)).0)
            - 0.5 * near * near
            - HALF_LN_TAU;
    }
    let [near, far] = [-near, far].map(|end| erf_tail_at(end * FRAC_1_SQRT_2));
    match 0.5 * (near.value(true) + far.value(true)) {
        outside @ ..0.5 => ln_1p(-outside),
        _ => ln(0.5 * (near.value(false) + far.value(false))),
    }
}

impl Range {
    /// Of `count` normals, 2 or more.
    pub(crate) fn of(count: f64) -> Rc<Self> {
        let new = || Rc::new(Self { count, panels: vec![OnceCell::new(); 3 * PANELS] });
        let kept = LATEST.try_with(|all| {
            let mut all = all.borrow_mut();
            all.iter().find(|own| own.count == count).cloned().unwrap_or_else(|| {
                all.truncate(KEPT - 1);
                all.insert(0, new());
                all[0].clone()
            })
        });
        kept.unwrap_or_else(|_| new())
    }

    /// About the middle of the range.
    pub(crate) fn centre(&self) -> f64 {
        2.0 * (2.0 * ln(self.count)).sqrt() - 1.2
    }

    /// The log of a part by its integral, over the midrange or the greatest value.
    fn integral(&self, part: Part, w: f64) -> f64 {
        let (k, half) = (self.count, 0.5 * w);
        let log = |m: f64| match part {
            Part::Density => (k - 2.0) * ln_between(m, half) - m * m,
            Part::Below => (k - 1.0) * ln_between(m, half) - 0.5 * (m + half) * (m + half),
            Part::Above => {
                // Given the greatest, not all of the others are within the range below it.
                let [least, most] = [m - half, m + half].map(|z| normal_tail_at(z).ln(false));
                let rest = ln_1m_exp((k - 1.0) * ln_1m_exp(least - most));
                (k - 1.0) * most + rest - 0.5 * (m + half) * (m + half)
            }
        };
        // The mass of a range about its best middle has this curvature in its log.
        let bend = w * exp(-0.5 * half * half - HALF_LN_TAU - ln_between(0.0, half));
        let (centre, curvature) = match part {
            Part::Density => (0.0, 2.0 + (k - 2.0) * bend),
            Part::Below => ((0.5 * self.centre() - half).min(0.0), 2.0 + (k - 1.0) * bend),
            Part::Above => ((0.5 * self.centre() - half).max(0.0), 2.0),
        };
        let (top, step) =
            (log(centre), hump::step(curvature.sqrt(), 0.3 / (1.0 + 2.0 * ln(k)).sqrt()));
        let [integral] = hump::integrals(step, &|t| [exp(log(centre + t) - top)]);
        let constant = match part {
            Part::Density => ln((k - 1.0) * w) - half * half - HALF_LN_TAU,
            _ => 0.0,
        };
        top + ln(k * integral) + constant - HALF_LN_TAU
    }

    /// The power of the range that a part goes as near 0, where that is taken out of its series.
    fn power(&self, part: Part, w: f64) -> f64 {
        if w < NEAR && part != Part::Above { self.count - 1.0 } else { 0.0 }
    }

    /// Whether its series is one in the square of the range, so that its slope at 0 is exactly 0.
    fn is_even(part: Part, w: f64) -> bool {
        w < WIDTH && part != Part::Above
    }

    /// The series of a range below the end of the last panel, and its place on that panel, from -1 to 1.
    fn series(&self, part: Part, w: f64) -> (&[f64; TERMS], f64) {
        let (panel, is_even) = ((w / WIDTH) as usize, Self::is_even(part, w));
        let build = || {
            let cosine =
                |i: usize, n: usize| sin_cos(PI * ((2 * i + 1) * n) as f64 / (2 * TERMS) as f64).1;
            let values: [f64; TERMS] = std::array::from_fn(|i| {
                let place = 0.5 + 0.5 * cosine(i, 1);
                let w = WIDTH * (panel as f64 + if is_even { place.sqrt() } else { place });
                self.integral(part, w) - self.power(part, w) * ln(w)
            });
            // Less one of the values, so that their size does not round the later terms.
            let term = |n: usize| {
                let sum: f64 =
                    (0..TERMS).map(|i| (values[i] - values[TERMS / 2]) * cosine(i, n)).sum();
                if n == 0 {
                    values[TERMS / 2] + sum / TERMS as f64
                } else {
                    2.0 * sum / TERMS as f64
                }
            };
            Box::new(std::array::from_fn(term))
        };
        let place = w / WIDTH - panel as f64;
        let series = self.panels[part as usize * PANELS + panel].get_or_init(build);
        (series, 2.0 * if is_even { place * place } else { place } - 1.0)
    }

    /// The log of a part, at the range whose log is `v`.
    pub(crate) fn ln(&self, part: Part, v: f64) -> f64 {
        let (w, k) = (exp(v), self.count);
        if w < WIDTH * PANELS as f64 {
            let (series, x) = self.series(part, w);
            let (next, after) = series[1..]
                .iter()
                .rev()
                .fold((0.0, 0.0), |(next, after), c| (c - after + 2.0 * x * next, next));
            return series[0] + (x * next - after) + self.power(part, w) * v;
        }
        match part {
            Part::Density => ln(k * (k - 1.0)) + v - 0.25 * w * w - HALF_LN_TAU - 0.5 * LN_2,
            Part::Below => 0.0,
            Part::Above => ln(k * (k - 1.0)) + normal_tail_at(w * FRAC_1_SQRT_2).ln(true),
        }
    }

    /// The first two derivatives in `v` of the log density of the range itself.
    pub(crate) fn slopes(&self, v: f64) -> [f64; 2] {
        let w = exp(v);
        if w >= WIDTH * PANELS as f64 {
            return [-0.5 * w * w, -w * w];
        }
        // Clenshaw's recurrence, differentiated twice.
        let (series, x) = self.series(Part::Density, w);
        let (mut next, mut after) = ([0.0; 3], [0.0; 3]);
        for &c in series[1..].iter().rev() {
            let own = [c, 2.0 * next[0], 4.0 * next[1]];
            (next, after) = ([0, 1, 2].map(|i| own[i] + 2.0 * x * next[i] - after[i]), next);
        }
        let (order, place) = if Self::is_even(Part::Density, w) {
            (2.0, (w / WIDTH) * (w / WIDTH))
        } else {
            (1.0, w / WIDTH)
        };
        let stretch = 2.0 * order * place;
        let first = (next[0] + x * next[1] - after[1]) * stretch;
        let second = (2.0 * next[1] + x * next[2] - after[2]) * stretch * stretch;
        [first + (self.power(Part::Density, w) - 1.0), order * first + second]
    }
}
