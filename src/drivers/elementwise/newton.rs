//! Newton's method on a whole block, for positive laws with a vector tail but no closed quantile.

use crate::drivers::elementwise::table::FamilyTable;
use crate::simd::{Lane, Mask, Real, map_lanes};
use crate::special::Tail;
use crate::special::solve::SETTLED;
use crate::tensor::walk::{Few, with_columns};

/// From a fair guess three or four steps settle. The bracketed solver takes what is left.
const MAX_STEPS: usize = 5;

/// Turns the guesses in `out` into the quantiles of these levels, or into NaN where they do not
/// settle. Says whether any is NaN.
pub(crate) fn polish(
    family: &FamilyTable,
    params: &[&[f64]],
    [mass, ln_mass]: [&[f64]; 2],
    out: &mut [f64],
) -> bool {
    let len = out.len();
    with_columns::<f64, _>(6, |scratch| {
        let (parts, [points, density, next]) = scratch.split_at_mut(3) else {
            unreachable!("six columns are left")
        };
        let (points, density, next) =
            (&mut points.0[..len], &mut density.0[..len], &mut next.0[..len]);

        points.copy_from_slice(out);
        out.fill(f64::NAN);
        for _ in 0..MAX_STEPS {
            let columns: Few<_> = params.iter().copied().chain([&*points]).collect();
            family.tails.run(&columns, len, parts);
            family.in_f64.score.run(&columns, len, density);
            drop(columns);
            let inputs = [&parts[0].0[..len], &parts[1].0[..len], density, points, mass, ln_mass];
            // The step is in the log of x. The next point comes back negated once it has settled.
            map_lanes(
                &inputs,
                next,
                #[inline(always)]
                |[factor, exponent, density, x, mass, ln_mass]: [Lane<f64>; 6], [], []| {
                    let side = Lane::<f64>(1.0).copysign(mass);
                    let ln_tail = Tail { factor, exponent, rest: f64::NAN.into() }.log(side);
                    let miss = (ln_mass - ln_tail) * side;
                    let step = miss * (ln_tail - density).exp() / x;
                    let moved = step.exp_times(x);
                    moved.gt(0.0).pick(
                        (miss.abs().lt(SETTLED) & step.abs().lt(SETTLED)).pick(-moved, moved),
                        f64::NAN,
                    )
                },
            );
            // An element that has settled keeps its value, however long its neighbours take.
            let mut is_moving = false;
            for ((result, point), &next) in out.iter_mut().zip(&mut *points).zip(&*next) {
                *result = if result.is_nan() && next < 0.0 { -next } else { *result };
                *point = next.abs();
                is_moving |= result.is_nan() && next > 0.0;
            }
            if !is_moving {
                break;
            }
        }
        out.iter().any(|result| result.is_nan())
    })
}
