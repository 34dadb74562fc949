//! The trapezoid rule on an analytic integrand with one hump, where it converges geometrically.

/// A node below this share of the sum ends a side.
const NEGLIGIBLE: f64 = 1e-18;
/// The widest hump that we have, that of K at the least float, takes half as many on a side.
const MAX_NODES: u32 = 8000;

/// The step for a hump whose log has this curvature at the top, if `limit` serves where it is flat.
///
/// That limit is a sixth of the half-width of the strip in which the integrand is bounded.
pub(crate) fn step(root_curvature: f64, limit: f64) -> f64 {
    0.62 / super::logs::of::hypot(root_curvature, 0.62 / limit)
}

/// The integrals over the line of some functions, the first of which is a hump near 0 that bounds the
/// others. They are NaN if it never dies away.
pub(crate) fn integrals<const N: usize>(step: f64, f: &dyn Fn(f64) -> [f64; N]) -> [f64; N] {
    let mut sums = f(0.0);
    for side in [step, -step] {
        let has_ended = (1..=MAX_NODES).any(|k| {
            let own = f(side * f64::from(k));
            if own[0] > 0.0 {
                sums = std::array::from_fn(|i| sums[i] + own[i]);
            }
            own[0] <= NEGLIGIBLE * sums[0]
        });
        if !has_ended {
            return [f64::NAN; N];
        }
    }
    sums.map(|sum| sum * step)
}

/// The integrals over the line of even functions, by the midpoint rule. The first bounds the others, and falls from 0.
pub(crate) fn even_integrals<const N: usize>(step: f64, f: &dyn Fn(f64) -> [f64; N]) -> [f64; N] {
    let mut sums = [0.0; N];
    for k in 0..MAX_NODES {
        let own = f(step * (f64::from(k) + 0.5));
        sums = std::array::from_fn(|i| sums[i] + own[i]);
        if own[0].is_nan() || own[0] <= 10.0 * NEGLIGIBLE * sums[0] {
            return sums.map(|sum| 2.0 * step * sum);
        }
    }
    [f64::NAN; N]
}

/// The mean of a quantity and its central moments of orders 2, 3 and 4, given a hump and the quantity at each node.
pub(crate) fn moments(step: f64, f: &dyn Fn(f64) -> (f64, f64)) -> [f64; 4] {
    let mut sums = [0.0; 5];
    for (start, side) in [(0.0, step), (-step, -step)] {
        // The fourth power may weigh most far from the hump, so both must die away.
        let has_ended = (0..MAX_NODES).any(|k| {
            let (mass, own) = f(start + side * f64::from(k));
            let terms = [0, 1, 2, 3, 4].map(|order| (0..order).fold(mass, |term, _| term * own));
            sums = std::array::from_fn(|i| sums[i] + terms[i]);
            [0, 4].iter().all(|&i| terms[i] <= NEGLIGIBLE * sums[i])
        });
        if !has_ended {
            return [f64::NAN; 4];
        }
    }
    let [_, mean, second, third, fourth] = sums.map(|sum| sum / sums[0]);
    [
        mean,
        second - mean * mean,
        third - mean * (3.0 * second - 2.0 * mean * mean),
        fourth - mean * (4.0 * third - mean * (6.0 * second - 3.0 * mean * mean)),
    ]
}
