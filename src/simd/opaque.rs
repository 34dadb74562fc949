//! Scalar functions within a formula, such as a series, and their derivatives.

use std::cell::RefCell;

/// The most arguments that a called function has.
const MAX_ARGUMENTS: usize = 8;

/// A function, or its derivative in the argument at a place.
#[derive(Clone, Copy, Debug)]
pub struct Opaque<const N: usize> {
    pub(crate) function: fn([f64; N]) -> f64,
    pub(crate) derivative: Option<usize>,
}

/// The address of the function, the place of its derivative, and the bits of its arguments.
type Key = (usize, Option<usize>, [u64; MAX_ARGUMENTS]);

thread_local! {
    /// The latest results. A normaliser is asked for again at each point of an integral.
    static RECENT: RefCell<Vec<(Key, f64)>> = const { RefCell::new(Vec::new()) };
}

pub(crate) fn evaluate<const N: usize>(
    Opaque { function, derivative }: Opaque<N>,
    args: [f64; N],
) -> f64 {
    const { assert!(N <= MAX_ARGUMENTS, "a called function has at most 8 arguments") };
    let bits = std::array::from_fn(|i| args.get(i).map_or(0, |arg| arg.to_bits()));
    remembered((function as usize, derivative, bits), &|| match derivative {
        None => function(args),
        Some(place) => differentiate(args[place], &|x| {
            function(std::array::from_fn(|i| if i == place { x } else { args[i] }))
        }),
    })
}

fn remembered(key: Key, compute: &dyn Fn() -> f64) -> f64 {
    let known =
        RECENT.try_with(|recent| recent.borrow().iter().find(|own| own.0 == key).map(|own| own.1));
    known.ok().flatten().unwrap_or_else(|| {
        let result = compute();
        _ = RECENT.try_with(|recent| {
            let mut recent = recent.borrow_mut();
            recent.truncate(7);
            recent.insert(0, (key, result));
        });
        result
    })
}

/// Richardson's extrapolation of differences over halving steps, keeping the estimate that changes least
/// (Ridders, 1982). At an edge of the function's domain the differences are one-sided.
fn differentiate(x: f64, f: &dyn Fn(f64) -> f64) -> f64 {
    let (reach, here) = (if x == 0.0 { 0.125 } else { 0.125 * x.abs() }, f(x));
    let (mut best, mut error) = (f64::NAN, f64::INFINITY);
    for (down, up, order) in [(1.0, 1.0, 4.0), (0.0, 1.0, 2.0), (1.0, 0.0, 2.0)] {
        let (mut step, mut previous) = (reach, Vec::<f64>::new());
        for _ in 0..24 {
            let (low, high) = (x - down * step, x + up * step);
            let (mut row, mut factor) = (vec![(f(high) - f(low)) / (high - low)], 1.0);
            let rounding = f64::EPSILON * here.abs() / step;
            if rounding > error {
                break;
            }
            for (k, &coarser) in previous.iter().enumerate().take(6) {
                factor *= order;
                row.push(row[k] + (row[k] - coarser) / (factor - 1.0));
                let change =
                    (row[k + 1] - row[k]).abs().max((row[k + 1] - coarser).abs()) + rounding;
                if change < error {
                    (best, error) = (row[k + 1], change);
                }
            }
            (step, previous) = (0.5 * step, if row[0].is_finite() { row } else { Vec::new() });
        }
        if !best.is_nan() {
            break;
        }
    }
    best
}
