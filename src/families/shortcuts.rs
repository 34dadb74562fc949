//! Tails and quantiles that borrow the compiled loops of another family, and so add next to nothing to a build.
//!
//! Each leaves a NaN, for the family's own formulas to fill, where the change of variable would cost digits.

use super::continuous::{beta_prime, exp_gamma, jones_faddy_t};
use super::toolkit::*;
use crate::api::operations::TailOp;
use crate::drivers::elementwise::compiled::{Compiled, Loops, Shortcut};
use crate::drivers::elementwise::tails::in_f64;
use crate::simd::BLOCK;
use crate::special::ordinary_gamma;

const fn in_f64_only(shortcuts: [Option<Shortcut<f64>>; 2]) -> Compiled {
    Compiled { in_f64: Loops { shortcuts, ..Loops::NONE }, ..Compiled::NONE }
}

/// Replaces each element, and says whether any is then NaN.
fn replace(out: &mut [f64], f: &dyn Fn(usize, f64) -> Option<f64>) -> bool {
    out.iter_mut().enumerate().for_each(|(i, own)| *own = f(i, *own).unwrap_or(f64::NAN));
    out.iter().any(|own| own.is_nan())
}

/// An operation of Fisher's F at twice the concentrations in the first two columns, if those are ordinary.
fn by_fisher(columns: &[&[f64]], op: TailOp, at: &dyn Fn(usize) -> f64, out: &mut [f64]) {
    let (mut own, len) = ([[2.0; BLOCK]; 3], out.len());
    for i in 0..len {
        let [a, b] = [columns[0][i], columns[1][i]];
        own[2][i] = f64::NAN;
        if a.min(b) >= 0.1 && a.max(b) <= 100.0 {
            (own[0][i], own[1][i], own[2][i]) = (2.0 * a, 2.0 * b, at(i));
        }
    }
    let family = <crate::FisherF>::forms()[0].elementwise().expect("it is a scalar family");
    in_f64(family, op, &own.each_ref().map(|column| &column[..len]), out);
}

/// The odds at the quantiles of the beta in the first two columns, at the levels in the last.
fn odds(columns: &[&[f64]], side: f64, out: &mut [f64]) {
    let op = if side < 0.0 { TailOp::Isf } else { TailOp::Quantile };
    by_fisher(columns, op, &|i| columns[columns.len() - 1][i], out);
    replace(out, &|i, ratio| {
        (1e-100..1e100).contains(&ratio).then(|| ratio * columns[0][i] / columns[1][i])
    });
}

impl beta_prime::Formulas {
    pub(crate) const COMPILED: &Compiled = &in_f64_only([
        Some(|columns, side, out| {
            let ratio = |i: usize| match columns[3][i] / columns[2][i] {
                odds @ 1e-100..1e100 => odds * columns[1][i] / columns[0][i],
                _ => f64::NAN,
            };
            by_fisher(columns, if side < 0.0 { TailOp::Sf } else { TailOp::Cdf }, &ratio, out);
            out.iter().any(|own| own.is_nan())
        }),
        Some(|columns, side, out| {
            odds(columns, side, out);
            replace(out, &|i, odds| Some(odds * columns[2][i]))
        }),
    ]);
}

impl jones_faddy_t::Formulas {
    pub(crate) const COMPILED: &Compiled = &in_f64_only([
        None,
        Some(|columns, side, out| {
            odds(columns, side, out);
            replace(out, &|i, odds| {
                let [a, b, loc, scale] = [0, 1, 2, 3].map(|place| columns[place][i]);
                let reach = 0.5 * ((a + b) / odds).sqrt() * scale;
                let x = reach.fma(odds - 1.0, loc);
                (x.abs() > 0.01 * reach * (odds + 1.0)).then_some(x)
            })
        }),
    ]);
}

impl exp_gamma::Formulas {
    pub(crate) const COMPILED: &Compiled = &in_f64_only([
        None,
        Some(|columns, side, out| {
            ordinary_gamma::quantiles(columns[0], columns[2], side, out);
            replace(out, &|i, y| Some(ln_ratio(y, columns[1][i])).filter(|x| x.abs() > 0.01))
        }),
    ]);
}
