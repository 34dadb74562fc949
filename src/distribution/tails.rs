//! The drivers of tails, quantiles and moments: vector formulas by the block, and scalar code for
//! the elements that those leave.

use super::element::{Element, finish, has_reached};
use super::shortcut::Shortcut;
use super::{Elementwise, Engine, Summary, Support, TailOp};
use crate::dtype::DType;
use crate::error::Result;
use crate::simd::{Column, Lane, map_lanes, map_lanes_to};
use crate::special::{Level, Tail};
use crate::tensor::walk::{Few, Kernel, redo_nans, with_columns};
use crate::tensor::{TensorMut, TensorRef};

/// The rough times of one element, in nanoseconds, which decide when threads pay.
const VECTOR_COST: usize = 2;
const SCALAR_COST: usize = 128;

fn side(op: TailOp) -> f64 {
    if op.is_upper() { -1.0 } else { 1.0 }
}

/// Runs `kernel` on blocks of the parameters' columns, followed by those of `values`.
fn run(
    engine: &Engine,
    values: &[&TensorRef<'_>],
    is_vector: bool,
    out: TensorMut<'_>,
    kernel: &Kernel<'_, f64>,
) -> Result<()> {
    let params = engine.tensors();
    let inputs: Few<_> = params.iter().chain(values.iter().copied()).collect();
    out.map_blocks(
        &inputs,
        if is_vector { VECTOR_COST } else { SCALAR_COST },
        &|_, columns, results| {
            kernel(columns, results);
            Ok(())
        },
    )
}

pub(super) fn write_tail(
    family: &Elementwise,
    engine: &Engine,
    op: TailOp,
    value: &TensorRef<'_>,
    out: TensorMut<'_>,
) -> Result<()> {
    let is_vector =
        if op.is_inverse() { family.law.quantile.is_some() } else { family.law.tail.is_some() };
    let is_single = value.dtype().is_floating()
        && engine.scores_in_f32(value.dtype())
        && out.dtype() != DType::F64;
    let Some(shortcut) = shortcut(&family.law.shortcuts.single, op).filter(|_| is_single) else {
        return run(engine, &[value], is_vector, out, &|columns, out| {
            in_f64(family, op, columns, out)
        });
    };
    let params = engine.tensors();
    let inputs: Few<_> = params.iter().chain([value]).collect();
    out.map_blocks::<f32>(&inputs, 1, &|_, columns, out| {
        if shortcut(columns, side(op) as f32, out) {
            redo_nans(columns, out, &|columns, out| in_f64(family, op, columns, out));
        }
        Ok(())
    })
}

fn shortcut<T>(both: &[Option<Shortcut<T>>; 2], op: TailOp) -> Option<Shortcut<T>> {
    both[usize::from(op.is_inverse())].filter(|_| !op.is_log())
}

fn in_f64(family: &Elementwise, op: TailOp, columns: &[&[f64]], out: &mut [f64]) {
    let general = if op.is_inverse() { quantiles } else { tails };
    match shortcut(&family.law.shortcuts.double, op) {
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
fn tails(family: &Elementwise, op: TailOp, columns: &[&[f64]], out: &mut [f64]) {
    let (len, side) = (out.len(), side(op));
    let any_left = family.law.tail.is_none_or(|kernel| {
        with_columns::<f64, _>(3, |parts| {
            kernel(columns, len, parts);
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
    for i in (0..len).take_while(|_| any_left) {
        if family.law.tail.is_none() || out[i].is_nan() {
            out[i] = finish(op, Element::at(family, params, i).exact_tail(x[i]));
        }
    }
}

fn levels(op: TailOp, p: &[f64], out: &mut [Column<f64>]) {
    #[inline(always)]
    fn parts(level: Level<Lane<f64>>) -> [Lane<f64>; 2] {
        [level.mass, level.ln_mass]
    }
    let side = Lane(side(op));
    match op.is_log() {
        true => map_lanes_to(
            &[p],
            p.len(),
            out,
            #[inline(always)]
            |[p], []| parts(Level::of_log(p, side)),
        ),
        false => map_lanes_to(
            &[p],
            p.len(),
            out,
            #[inline(always)]
            |[p], []| parts(Level::of_plain(p, side)),
        ),
    }
}

fn quantiles(family: &Elementwise, op: TailOp, columns: &[&[f64]], out: &mut [f64]) {
    let (len, params, p) = (out.len(), &columns[..columns.len() - 1], columns[columns.len() - 1]);
    with_columns::<f64, _>(5, |scratch| {
        let (level, scratch) = scratch.split_at_mut(2);
        levels(op, p, level);
        let (mass, ln_mass) = (&level[0].0[..len], &level[1].0[..len]);
        let exact = |i: usize, hint: f64| {
            Element::at(family, params, i).quantile(
                op,
                p[i],
                Level { mass: mass[i], ln_mass: ln_mass[i] },
                hint,
            )
        };
        let any_left = match family.law.quantile {
            Some(kernel) => {
                kernel(&params.iter().copied().chain([mass, ln_mass]).collect::<Few<_>>(), out)
            }
            None if family.law.tail.is_some() && family.support == Support::NON_NEGATIVE => {
                out.iter_mut().enumerate().for_each(|(i, x)| {
                    *x = Element::at(family, params, i)
                        .guess(Level { mass: mass[i], ln_mass: ln_mass[i] })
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
            if !has_reached(op, tail_at.0[i], p[i]) || has_reached(op, tail_before.0[i], p[i]) {
                *k = exact(i, *k);
            }
        }
    });
}

pub(super) fn write_between(
    family: &Elementwise,
    engine: &Engine,
    ends: [&TensorRef<'_>; 2],
    out: TensorMut<'_>,
) -> Result<()> {
    run(engine, &ends, false, out, &|columns, out| {
        let (params, ends) = columns.split_at(columns.len() - 2);
        out.iter_mut().enumerate().for_each(|(i, slot)| {
            *slot = Element::at(family, params, i).ln_between(ends[0][i], ends[1][i])
        });
    })
}

pub(super) fn write_moment(
    family: &Elementwise,
    engine: &Engine,
    moment: Summary,
    out: TensorMut<'_>,
) -> Result<()> {
    run(engine, &[], false, out, &|params, out| {
        out.iter_mut().enumerate().for_each(|(i, slot)| *slot = summary(family, params, i, moment));
    })
}

/// A summary of the distribution in row `i` of the parameters' columns.
pub(super) fn summary(family: &Elementwise, params: &[&[f64]], i: usize, moment: Summary) -> f64 {
    Element::at(family, params, i).summary(moment, || {
        let mut median = [0.0];
        let columns: Few<_> =
            params.iter().map(|column| &column[i..=i]).chain([&[0.5][..]]).collect();
        in_f64(family, TailOp::Quantile, &columns, &mut median);
        median[0]
    })
}
