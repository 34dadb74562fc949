//! Integrals and long sums of smooth functions, at a bounded cost.

use super::coefficients::{GREGORY, NODES_12, WEIGHTS_12};
use crate::simd::scalar::{exp, ln};

pub(crate) type Integrand<'a> = &'a dyn Fn(f64) -> f64;

const TOLERANCE: f64 = 2e-14;
/// Rounding in an integrand can keep the tolerance out of reach. By this many splits, the error
/// left is that rounding.
const MAX_SPLITS: usize = 150;
const NEGLIGIBLE: f64 = 1e-18;

/// The 12-point Gauss-Legendre rule.
pub(crate) fn gauss(f: Integrand<'_>, a: f64, b: f64) -> f64 {
    let width = b - a;
    width
        * NODES_12
            .iter()
            .zip(WEIGHTS_12)
            .map(|(node, weight)| weight * f(a + width * node))
            .sum::<f64>()
}

struct Panel {
    ends: [f64; 3],
    halves: [f64; 2],
    /// The difference between the rule on the whole and on the halves.
    error: f64,
}

impl Panel {
    fn new(f: Integrand<'_>, a: f64, b: f64, whole: f64) -> Self {
        let middle = 0.5 * a + 0.5 * b;
        let halves = [gauss(f, a, middle), gauss(f, middle, b)];
        Self { ends: [a, middle, b], halves, error: (halves[0] + halves[1] - whole).abs() }
    }

    fn value(&self) -> f64 {
        self.halves[0] + self.halves[1]
    }
}

/// Splits the worst panel until the sum is accurate.
fn refine(f: Integrand<'_>, mut panels: Vec<Panel>, noise: f64) -> Vec<Panel> {
    for _ in 0..MAX_SPLITS {
        let size: f64 = panels.iter().map(|panel| panel.value().abs()).sum();
        let worst = (0..panels.len()).max_by(|&i, &j| panels[i].error.total_cmp(&panels[j].error));
        let Some(worst) = worst.filter(|&i| panels[i].error > TOLERANCE.max(noise) * size) else {
            break;
        };
        let Panel { ends: [a, middle, b], halves, .. } = panels.swap_remove(worst);
        panels.extend([Panel::new(f, a, middle, halves[0]), Panel::new(f, middle, b, halves[1])]);
    }
    panels
}

fn total(panels: &[Panel]) -> f64 {
    panels.iter().map(Panel::value).sum()
}

/// The nodes of Gauss's rule on an interval, each with its weight.
pub(crate) fn nodes(a: f64, b: f64) -> impl Iterator<Item = (f64, f64)> {
    NODES_12
        .iter()
        .zip(WEIGHTS_12)
        .map(move |(node, weight)| (a + (b - a) * node, (b - a) * weight))
}

/// The integral over intervals, on each of which `f` has no feature much narrower than it.
pub(crate) fn integrate(f: Integrand<'_>, intervals: impl IntoIterator<Item = (f64, f64)>) -> f64 {
    integrate_noisy(f, intervals, 0.0)
}

/// An integral where rounding leaves this relative noise in `f`, which no split would remove.
pub(crate) fn integrate_noisy(
    f: Integrand<'_>,
    intervals: impl IntoIterator<Item = (f64, f64)>,
    noise: f64,
) -> f64 {
    let panels = intervals.into_iter().map(|(a, b)| Panel::new(f, a, b, gauss(f, a, b)));
    total(&refine(f, panels.collect(), noise))
}

/// The integral from 0 to `length`, which may be infinite, in panels that double from `width`.
/// Once `f` has died away it must not rise again.
pub(crate) fn integrate_outward(f: Integrand<'_>, width: f64, length: f64) -> f64 {
    integrate_outward_noisy(f, width, length, 0.0)
}

/// An outward integral, with the noise of [`integrate_noisy`].
pub(crate) fn integrate_outward_noisy(
    f: Integrand<'_>,
    width: f64,
    length: f64,
    noise: f64,
) -> f64 {
    total(&outward_panels(f, width, length, noise))
}

/// Such an integral, and intervals on each of which Gauss's rule is enough for it.
pub(crate) fn outward_intervals(
    f: Integrand<'_>,
    width: f64,
    length: f64,
    noise: f64,
) -> (f64, Vec<(f64, f64)>) {
    let panels = outward_panels(f, width, length, noise);
    (total(&panels), panels.iter().map(|panel| (panel.ends[0], panel.ends[2])).collect())
}

fn outward_panels(f: Integrand<'_>, width: f64, length: f64, noise: f64) -> Vec<Panel> {
    let (mut panels, mut total, mut start) = (Vec::new(), 0.0, 0.0);
    while start < length.min(f64::MAX) {
        let end = (2.0 * start).max(width).max(f64::MIN_POSITIVE).min(length).min(f64::MAX);
        let whole = gauss(f, start, end);
        if whole.abs() <= NEGLIGIBLE * total {
            break;
        }
        panels.push(Panel::new(f, start, end, whole));
        (total, start) = (total + whole.abs(), end);
    }
    refine(f, panels, noise)
}

/// The log of the integral of `exp(ln_f)` from 0 to infinity. `ln_f` is monotone or smooth except
/// near the `centres`, each a place and the width of its feature, and has died away by `reach`.
pub(crate) fn ln_integrate(ln_f: Integrand<'_>, centres: &[(f64, f64)], reach: f64) -> f64 {
    let mut points = vec![0.0];
    for &(centre, width) in centres.iter().filter(|centre| centre.0.is_finite()) {
        let first = width.max(centre * 1e-16).max(1e-300);
        let gaps = std::iter::successors(Some(first), |gap| Some(3.0 * gap))
            .take_while(|gap| *gap < 3.0 * reach.min(1e300));
        points.extend(
            gaps.flat_map(|gap| [centre - gap, centre + gap])
                .chain([centre])
                .filter(|point| *point > 0.0),
        );
    }
    points.sort_by(f64::total_cmp);
    points.dedup();
    let logs: Vec<_> = points.iter().map(|&point| ln_f(point)).collect();
    let top = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let kept = (1..points.len()).filter(|&i| logs[i - 1].max(logs[i]) > top - 80.0);
    top + ln(integrate(
        &|x| exp((ln_f(x) - top).min(80.0)),
        kept.map(|i| (points[i - 1], points[i])),
    ))
}

/// The sum of `f(t)` for `t` from 0 to `last`, which may be infinite. `f` is positive, smooth
/// between the integers, and once it has died away does not rise again.
///
/// Terms are added one by one near the ends and while they change fast. The rest is an integral
/// with Gregory's end corrections: the Euler-Maclaurin formula, in differences.
pub(crate) fn sum_outward(f: Integrand<'_>, last: f64) -> f64 {
    sum_weighted(f, &|_| 1.0, last)
}

/// The sum of `mass(t) weight(t)`, where the weight is smooth, slow to grow, and of any sign.
pub(crate) fn sum_weighted(mass: Integrand<'_>, weight: Integrand<'_>, last: f64) -> f64 {
    /// From this far off, a pole at an end no longer troubles the differences.
    const MARGIN: f64 = 64.0;
    let (f, mut sum, mut size, mut previous, mut t) =
        (&|t| mass(t) * weight(t), 0.0, 0.0, 0.0, 0.0);
    while t <= last {
        let term = mass(t);
        if term.is_nan() || t >= 4.0 && term <= 0.1 * NEGLIGIBLE * size {
            return sum + term * weight(t);
        }
        // Falling faster than this, terms are negligible within 1,000; noise aside, hence the cap.
        let is_slow = (term - previous).abs() <= 0.05 * term || t >= 4096.0;
        if t >= MARGIN && is_slow && last - t > 4.0 * MARGIN {
            break;
        }
        (sum, size, previous, t) = (sum + term * weight(t), size + term, term, t + 1.0);
    }
    if t > last {
        return sum;
    }
    let correction = |start: f64, step: f64| {
        let mut differences: [f64; GREGORY.len()] =
            std::array::from_fn(|i| f(start + step * i as f64));
        GREGORY.iter().fold(0.0, |total, coefficient| {
            let term = coefficient * differences[0];
            (1..GREGORY.len())
                .for_each(|i| differences[i - 1] = differences[i] - differences[i - 1]);
            total + term
        })
    };
    let end = last - MARGIN;
    sum += correction(t, 1.0) + integrate_outward(&|u| f(t + u), t, end - t);
    if last.is_finite() && f(end).abs() > 1e-3 * NEGLIGIBLE * sum.abs() {
        sum +=
            correction(end, -1.0) + (1..=MARGIN as u32).map(|i| f(end + f64::from(i))).sum::<f64>();
    }
    sum
}

/// The log of the sum of `exp(log(k, offset))` for `k + offset` from `first` to `last`, where the
/// terms only rise or only fall.
pub(crate) fn ln_sum_monotone(log: &dyn Fn(f64, f64) -> f64, first: f64, last: f64) -> f64 {
    if first > last {
        return f64::NEG_INFINITY;
    }
    let (at_first, at_last) = (log(first, 0.0), log(last, 0.0));
    let (start, top, step) =
        if at_first >= at_last { (first, at_first, 1.0) } else { (last, at_last, -1.0) };
    // So far out, differences of logs are noise, and the first term is the sum to all digits shown.
    top + if top < -1e14 {
        0.0
    } else {
        ln(sum_outward(&|t| exp(log(start, step * t) - top), last - first))
    }
}
