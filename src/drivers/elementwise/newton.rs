//! Newton's method on a whole block, for continuous laws with a vector tail but no closed quantile.

use crate::api::support::Support;
use crate::drivers::elementwise::table::FamilyTable;
use crate::simd::{BLOCK, Lane, Mask, Real, map_lanes_to};
use crate::special::Tail;
use crate::special::solve::SETTLED;
use crate::tensor::walk::{Few, redo_nans, with_columns};

/// From a fair guess three or four steps settle. The bracketed solver takes what is left.
const MAX_STEPS: usize = 6;

/// Turns the guesses in `out` into the quantiles of these levels, or into NaN where they do not
/// settle. Says whether any is NaN.
pub(crate) fn polish(
    family: &FamilyTable,
    params: &[&[f64]],
    [mass, ln_mass]: [&[f64]; 2],
    out: &mut [f64],
) -> bool {
    let (mut guesses, len) = ([0.0; BLOCK], out.len());
    guesses[..len].copy_from_slice(out);
    let columns: Few<_> = params.iter().copied().chain([&guesses[..len], mass, ln_mass]).collect();
    settle(family, &columns, MAX_STEPS, out);
    out.iter_mut().for_each(|x| *x = if x.is_finite() { *x } else { f64::NAN });
    out.iter().any(|x| x.is_nan())
}

/// Takes up to `steps` from the columns of the parameters, the points and the two parts of the levels. Only those
/// that are still moving take the next. A point that is lost becomes infinite.
fn settle(family: &FamilyTable, columns: &[&[f64]], steps: usize, out: &mut [f64]) {
    let (len, is_positive) = (out.len(), Lane(f64::from(family.support == Support::NON_NEGATIVE)));
    with_columns::<f64, _>(6, |scratch| {
        let (at, results) = scratch.split_at_mut(4);
        family.tails.run_hoisting(&columns[..=family.count], len, at);
        family.in_f64.score.run_hoisting(&columns[..=family.count], len, &mut at[3].0);
        let own = [0, 1, 3].map(|j| &at[j].0[..len]);
        map_lanes_to(
            &own.iter().chain(&columns[family.count..]).copied().collect::<Few<_>>(),
            len,
            results,
            #[inline(always)]
            |[factor, exponent, density, x, mass, ln_mass]: [Lane<f64>; 6], []| {
                let (side, in_logs) = (Lane::<f64>(1.0).copysign(mass), is_positive.gt(0.0));
                let ln_tail = Tail { factor, exponent, rest: f64::NAN.into() }.log(side);
                let miss = (ln_mass - ln_tail) * side;
                let step = miss * (ln_tail - density).exp();
                // A positive law steps in the log of x.
                let moved = in_logs.pick((step / x).exp_times(x), x + step);
                let is_held = moved.is_finite() & (!in_logs | moved.gt(0.0));
                let is_settled = miss.abs().lt(SETTLED) & step.abs().le(x.abs() * SETTLED);
                [moved, is_held.pick(is_settled.pick(moved, f64::NAN), f64::INFINITY)]
            },
        );
        out.copy_from_slice(&results[1].0[..len]);
        if steps > 1 {
            let mut moved = Few::from_slice(columns);
            moved[family.count] = &results[0].0[..len];
            redo_nans(&moved, out, &|columns, out| settle(family, columns, steps - 1, out));
        }
    })
}
