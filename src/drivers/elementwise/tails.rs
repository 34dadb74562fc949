//! The drivers of tails, quantiles and moments: vector formulas by the block, and scalar code for
//! the elements that those leave.

use std::cell::Cell;

use crate::api::operations::Summary;
use crate::api::operations::TailOp;
use crate::api::support::Support;
use crate::drivers::elementwise::compiled::Shortcut;
use crate::drivers::elementwise::element::{Element, finish};
use crate::drivers::elementwise::table::FamilyTable;
use crate::drivers::instance::Instance;
use crate::dtype::DType;
use crate::error::Result;
use crate::simd::{Column, Lane, map_lanes, map_lanes_to};
use crate::special::{Tail, TailMass};
use crate::tensor::walk::{Few, redo_nans, with_columns};
use crate::tensor::{TensorMut, TensorRef};

/// The rough times of one element, in nanoseconds, which decide when threads pay.
const VECTOR_COST: usize = 2;
pub(crate) const SCALAR_COST: usize = 128;

fn side(op: TailOp) -> f64 {
    if op.is_upper() { -1.0 } else { 1.0 }
}

/// Runs `kernel` on blocks of the parameters' columns, followed by those of `values`.
fn run(
    family: &FamilyTable,
    instance: &Instance,
    values: &[&TensorRef<'_>],
    cost: usize,
    out: TensorMut<'_>,
    kernel: &crate::tensor::walk::Kernel<'_, f64>,
) -> Result<()> {
    let params = instance.tensors();
    let inputs: Few<_> = params.iter().chain(values.iter().copied()).collect();
    out.map_blocks(&inputs, cost, &|_, columns, results| {
        kernel(columns, results);
        // A NaN that no argument explains may be that of a density whose total is not 1.
        let any_nan = results.iter().fold(false, |any, result| any | result.is_nan());
        let is_unexplained =
            |&i: &usize| results[i].is_nan() && columns.iter().all(|column| !column[i].is_nan());
        let mut rows = (0..if any_nan { results.len() } else { 0 }).filter(is_unexplained);
        rows.try_for_each(|i| Element::at(family, columns, i).expect_normalised())
    })
}

pub(crate) fn write_tail(
    family: &FamilyTable,
    instance: &Instance,
    op: TailOp,
    value: &TensorRef<'_>,
    out: TensorMut<'_>,
) -> Result<()> {
    let is_narrow = value.dtype().is_floating()
        && instance.scores_in_f32(value.dtype())
        && out.dtype() != DType::F64;
    let Some(shortcut) = shortcut(&family.in_f32.compiled.shortcuts, op).filter(|_| is_narrow)
    else {
        let tape = if op.is_inverse() { family.quantiles.tape() } else { family.tails.tape() };
        let cost = if tape.is_void() { SCALAR_COST } else { VECTOR_COST };
        let repeats = instance.is_single() && family.support.is_discrete() && tape.is_void();
        return run(family, instance, &[value], cost, out, &|columns, out| match repeats
            && out.len() >= 16
        {
            true => of_repeated_counts(family, op, columns, out),
            false => in_f64(family, op, columns, out),
        });
    };
    let params = instance.tensors();
    let inputs: Few<_> = params.iter().chain([value]).collect();
    out.map_blocks::<f32>(&inputs, 1, &|_, columns, out| {
        if shortcut(columns, side(op) as f32, out) {
            redo_nans(columns, out, &|columns, out| in_f64(family, op, columns, out));
        }
        Ok(())
    })
}

/// What [`in_f64`] gives for one distribution of counts without vector formulas. A block meets the
/// same few counts again and again, so the tail at each is kept.
fn of_repeated_counts(family: &FamilyTable, op: TailOp, columns: &[&[f64]], out: &mut [f64]) {
    let (element, values) = (Element::at(family, columns, 0), columns[columns.len() - 1]);
    let known = [const { Cell::new((f64::NAN, f64::NAN)) }; 256];
    let tail = |x: f64| {
        let (count, slot) = (x.floor(), &known[usize::from(x.floor() as i64 as u8)]);
        if slot.get().0 != count {
            slot.set((count, finish(op, element.tail(count))));
        }
        slot.get().1
    };
    if !op.is_inverse() {
        return out.iter_mut().zip(values).for_each(|(slot, &x)| *slot = tail(x));
    }
    with_columns::<f64, _>(2, |level| {
        levels(op, values, level);
        for (i, slot) in out.iter_mut().enumerate() {
            let level = TailMass { mass: level[0].0[i], ln_mass: level[1].0[i] };
            *slot = element.quantile_by(op, values[i], level, f64::NAN, &tail);
        }
    });
}

fn shortcut<T>(both: &[Option<Shortcut<T>>; 2], op: TailOp) -> Option<Shortcut<T>> {
    both[usize::from(op.is_inverse())].filter(|_| !op.is_log())
}

pub(crate) fn in_f64(family: &FamilyTable, op: TailOp, columns: &[&[f64]], out: &mut [f64]) {
    let general = if op.is_inverse() { quantiles } else { tails };
    match shortcut(&family.in_f64.compiled.shortcuts, op) {
        Some(shortcut) if !shortcut(columns, side(op), out) => {}
        Some(_) => redo_nans(columns, out, &|columns, out| general(family, op, columns, out)),
        None => general(family, op, columns, out),
    }
}

#[inline(always)]
fn as_tail([factor, exponent, rest]: [Lane<f64>; 3]) -> Tail<Lane<f64>> {
    Tail { factor, exponent, rest }
}

/// The tail of `op`, or of which `op` is the inverse, at the last column.
fn tails(family: &FamilyTable, op: TailOp, columns: &[&[f64]], out: &mut [f64]) {
    let (len, side) = (out.len(), side(op));
    let kernel = family.tails.unless_void();
    let any_left = kernel.is_none_or(|kernel| {
        with_columns::<f64, _>(3, |parts| {
            kernel.run_hoisting(columns, len, parts);
            let parts = [0, 1, 2].map(|j| &parts[j].0[..len]);
            match op.is_log() {
                true => map_lanes(
                    &parts,
                    out,
                    #[inline(always)]
                    |row, [], []| as_tail(row).log(Lane(side)),
                ),
                false => map_lanes(
                    &parts,
                    out,
                    #[inline(always)]
                    |row, [], []| as_tail(row).plain(Lane(side)),
                ),
            }
        })
    });
    let (params, x) = (&columns[..columns.len() - 1], columns[columns.len() - 1]);
    let mut last = None;
    for i in (0..len).take_while(|_| any_left) {
        if x[i].is_nan() {
            out[i] = x[i];
        } else if kernel.is_none() || out[i].is_nan() {
            out[i] = match repeated(columns, &mut last, i) {
                Some(last) => out[last],
                None => finish(op, Element::at(family, params, i).exact_tail(x[i])),
            };
        }
    }
}

/// The last row that was computed, if row `i` repeats it; else `i` becomes the last. Censored rows often share a limit.
pub(super) fn repeated(columns: &[&[f64]], last: &mut Option<usize>, i: usize) -> Option<usize> {
    let is_same =
        |&last: &usize| columns.iter().rev().all(|own| own[last].to_bits() == own[i].to_bits());
    last.filter(is_same).or_else(|| {
        *last = Some(i);
        None
    })
}

fn levels(op: TailOp, p: &[f64], out: &mut [Column<f64>]) {
    #[inline(always)]
    fn parts(level: TailMass<Lane<f64>>) -> [Lane<f64>; 2] {
        [level.mass, level.ln_mass]
    }
    let side = Lane(side(op));
    match op.is_log() {
        true => map_lanes_to(
            &[p],
            p.len(),
            out,
            #[inline(always)]
            |[p], []| parts(TailMass::of_log(p, side)),
        ),
        false => map_lanes_to(
            &[p],
            p.len(),
            out,
            #[inline(always)]
            |[p], []| parts(TailMass::of_plain(p, side)),
        ),
    }
}

fn quantiles(family: &FamilyTable, op: TailOp, columns: &[&[f64]], out: &mut [f64]) {
    let (len, params, p) = (out.len(), &columns[..columns.len() - 1], columns[columns.len() - 1]);
    with_columns::<f64, _>(5, |scratch| {
        let (level, scratch) = scratch.split_at_mut(2);
        levels(op, p, level);
        let (mass, ln_mass) = (&level[0].0[..len], &level[1].0[..len]);
        let exact = |i: usize, hint: f64| {
            Element::at(family, params, i).quantile(
                op,
                p[i],
                TailMass { mass: mass[i], ln_mass: ln_mass[i] },
                hint,
            )
        };
        let any_left = match family.quantiles.unless_void() {
            Some(kernel) => kernel.run_hoisting(
                &params.iter().copied().chain([mass, ln_mass]).collect::<Few<_>>(),
                len,
                out,
            ),
            None if family.tails.unless_void().is_some()
                && matches!(family.support, Support::Interval(..)) =>
            {
                out.iter_mut().enumerate().for_each(|(i, x)| {
                    *x = Element::at(family, params, i)
                        .guess(TailMass { mass: mass[i], ln_mass: ln_mass[i] })
                });
                super::newton::polish(family, params, [mass, ln_mass], out)
            }
            None => {
                return out.iter_mut().enumerate().for_each(|(i, slot)| *slot = exact(i, f64::NAN));
            }
        };
        if !family.support.is_discrete() {
            let left =
                out.iter_mut().enumerate().take_while(|_| any_left).filter(|pair| pair.1.is_nan());
            return left.for_each(|(i, slot)| *slot = exact(i, f64::NAN));
        }
        // A count stands if our own tail has reached the level there, and not just before.
        let [before, tail_at, tail_before] = scratch else {
            unreachable!("three columns are left")
        };
        before
            .0
            .iter_mut()
            .zip(&*out)
            .for_each(|(before, k)| *before = (k - 1.0).min(k.next_down()));
        for (k, tail) in [(&*out, &mut *tail_at), (&before.0[..len], &mut *tail_before)] {
            tails(
                family,
                op,
                &params.iter().copied().chain([k]).collect::<Few<_>>(),
                &mut tail.0[..len],
            );
        }
        for (i, k) in out.iter_mut().enumerate() {
            if !op.has_reached(tail_at.0[i], p[i]) || op.has_reached(tail_before.0[i], p[i]) {
                *k = exact(i, *k);
            }
        }
    });
}

pub(crate) fn write_between(
    family: &FamilyTable,
    instance: &Instance,
    ends: [&TensorRef<'_>; 2],
    out: TensorMut<'_>,
) -> Result<()> {
    run(family, instance, &ends, SCALAR_COST, out, &|columns, out| {
        let (params, ends) = columns.split_at(columns.len() - 2);
        out.iter_mut().enumerate().for_each(|(i, slot)| {
            *slot = Element::at(family, params, i).ln_between(ends[0][i], ends[1][i])
        });
    })
}

pub(crate) fn write_moment(
    family: &FamilyTable,
    instance: &Instance,
    moment: Summary,
    out: TensorMut<'_>,
) -> Result<()> {
    let params = instance.tensors();
    out.map_blocks(&params.iter().collect::<Few<_>>(), SCALAR_COST, &|_, params, out| {
        out.iter_mut()
            .enumerate()
            .try_for_each(|(i, slot)| summary(family, params, i, moment).map(|own| *slot = own))
    })
}

/// A summary of the distribution in row `i` of the parameters' columns.
pub(crate) fn summary(
    family: &FamilyTable,
    params: &[&[f64]],
    i: usize,
    moment: Summary,
) -> Result<f64> {
    Element::at(family, params, i).summary(moment, || {
        let mut median = [0.0];
        let columns: Few<_> =
            params.iter().map(|column| &column[i..=i]).chain([&[0.5][..]]).collect();
        in_f64(family, TailOp::Quantile, &columns, &mut median);
        median[0]
    })
}
