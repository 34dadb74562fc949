//! Divergences within the continuous vector and matrix families.

use super::gaps::{Pair, exp_gap, of_dirichlets};
use super::{Formula, Member};
use crate::error::Result;
use crate::families::factors::Spread;
use crate::linalg::{Lower, add_outer_product, below_diagonal, cholesky, dot, transposed};
use crate::simd::scalar::{exp_m1, ln_1p};
use crate::special::saddle::ln_ratio;
use crate::tensor::Dense;

/// The factor of one positive definite matrix in the units of another.
struct Relative {
    /// The sum of the squares below the diagonal.
    below: f64,
    /// The logs of the squares on it.
    logs: Vec<f64>,
}

impl Relative {
    /// `difference` is the first matrix less the second, if that is known without the rounding of
    /// their factors.
    fn new(own: Lower<'_>, unit: Lower<'_>, difference: Option<Dense>) -> Result<Self> {
        let d = own.1;
        if let Some(difference) = difference {
            let mut change = unit.divide(&difference)?;
            unit.solve(&mut change)?;
            if dot(&change, &change) < 0.25 {
                return Ok(Self::near_identity(&mut change, d));
            }
        }
        let change = unit.divide(&Dense::from_fn(&[d, d], |i| own.0[i] - unit.0[i])?)?;
        let below = below_diagonal(d).map(|(i, j)| change[i * d + j] * change[i * d + j]).sum();
        Ok(Self {
            below,
            logs: own
                .diagonal()
                .zip(unit.diagonal())
                .map(|(own, unit)| 2.0 * ln_ratio(own, unit))
                .collect(),
        })
    }

    /// Cholesky's steps on `I + change`, in place, without ever adding the identity.
    fn near_identity(change: &mut [f64], d: usize) -> Self {
        let (mut below, mut logs) = (0.0, Vec::new());
        for i in 0..d {
            for j in 0..i {
                change[i * d + j] = (change[i * d + j]
                    - dot(&change[i * d..][..j], &change[j * d..]))
                    / (1.0 + change[j * d + j]).sqrt();
            }
            let squares = dot(&change[i * d..][..i], &change[i * d..]);
            change[i * d + i] -= squares;
            below += squares;
            logs.push(ln_1p(change[i * d + i]));
        }
        Self { below, logs }
    }

    fn of(own: Spread<'_>, unit: Spread<'_>) -> Result<Self> {
        let (d, are_given) = (own.factor.1, !own.matrix.is_empty() && !unit.matrix.is_empty());
        let difference = are_given.then(|| {
            Dense::from_fn(&[d, d], |k| own.element(k / d, k % d) - unit.element(k / d, k % d))
        });
        Self::new(own.factor, unit.factor, difference.transpose()?)
    }

    /// Of the matrix: its trace less its order and the log of its determinant.
    fn gap(&self) -> f64 {
        self.below + self.logs.iter().copied().map(exp_gap).sum::<f64>()
    }

    /// Its trace less its order.
    fn excess(&self) -> f64 {
        self.below + self.logs.iter().copied().map(exp_m1).sum::<f64>()
    }
}

/// The difference of the locations, with each run along its last axis in the units of a factor.
fn shift(p: &Member<'_>, q: &Member<'_>, unit: Lower<'_>) -> Result<Dense> {
    let mut shift = Dense::from_fn(&[p.params[0].len()], |i| p.params[0][i] - q.params[0][i])?;
    unit.solve(&mut shift).map(|()| shift)
}

fn normal(p: &Member<'_>, q: &Member<'_>) -> Result<f64> {
    let (own, unit) = (Spread::new(p.rows()), Spread::new(q.rows()));
    let (d, shift) = (own.factor.1, shift(p, q, unit.factor)?);
    let relative = if [p.form(), q.form()] == ["precision"; 2] {
        // The precisions have the same quotient, the other way round.
        let (mut first, mut second) = (Dense::zeros(&[d, d])?, Dense::zeros(&[d, d])?);
        cholesky(q.last(), d, 0.0, &mut first);
        cholesky(p.last(), d, 0.0, &mut second);
        let spread = |factor, matrix| Spread { factor: Lower(factor, d), ln_det: 0.0, matrix };
        Relative::of(spread(&first, q.last()), spread(&second, p.last()))?
    } else {
        Relative::of(own, unit)?
    };
    Ok(0.5 * (relative.gap() + dot(&shift, &shift)))
}

/// With whole covariance matrices.
fn low_rank(p: &Member<'_>, q: &Member<'_>) -> Result<f64> {
    let d = p.params[0].len();
    let factor = |member: &Member<'_>| {
        let mut factor = Dense::from_fn(&[d, d], |k| {
            if k % (d + 1) == 0 { member.last()[k / d].sqrt() } else { 0.0 }
        })?;
        transposed(member.params[1], d, member.params[1].len() / d)?
            .chunks_mut(d)
            .for_each(|column| add_outer_product(&mut factor, column));
        Ok::<_, crate::Error>(factor)
    };
    let ((own, unit), (a, b), rank) =
        ((factor(p)?, factor(q)?), (p.params[1], q.params[1]), p.params[1].len() / d);
    let difference = |k: usize| {
        let (i, j) = (k / d * rank, k % d * rank);
        let products =
            (0..rank).map(|r| (a[i + r] - b[i + r]) * a[j + r] + b[i + r] * (a[j + r] - b[j + r]));
        products.sum::<f64>()
            + if k.is_multiple_of(d + 1) { p.last()[k / d] - q.last()[k / d] } else { 0.0 }
    };
    let difference =
        (a.len() == b.len()).then(|| Dense::from_fn(&[d, d], difference)).transpose()?;
    let shift = shift(p, q, Lower(&unit, d))?;
    Ok(0.5
        * (Relative::new(Lower(&own, d), Lower(&unit, d), difference)?.gap() + dot(&shift, &shift)))
}

fn matrix_normal(p: &Member<'_>, q: &Member<'_>) -> Result<f64> {
    let [own, unit] =
        [[0, 3].map(|i| Spread::new(&p.rows()[i..])), [0, 3].map(|i| Spread::new(&q.rows()[i..]))];
    let (rows, columns, [height, width]) = (
        Relative::of(own[0], unit[0])?,
        Relative::of(own[1], unit[1])?,
        own.map(|spread| spread.factor.1),
    );
    let mut shift = transposed(&shift(p, q, unit[1].factor)?, height, width)?;
    unit[0].factor.solve(&mut shift)?;
    Ok(0.5
        * (width as f64 * rows.gap()
            + height as f64 * columns.gap()
            + rows.excess() * columns.excess()
            + dot(&shift, &shift)))
}

/// By Bartlett's decomposition, given the quotient of the scale matrices.
fn wishart(p: &Member<'_>, q: &Member<'_>, Relative { below, logs }: Relative) -> f64 {
    let ([from], [to]) = (p.numbers(), q.numbers());
    let row = |(i, &log): (usize, &f64)| {
        let shapes = Pair {
            from: 0.5 * (from - i as f64),
            to: 0.5 * (to - i as f64),
            step: 0.5 * (to - from),
        };
        shapes.of_gammas(log) + 0.5 * i as f64 * exp_gap(log)
    };
    logs.iter().enumerate().map(row).sum::<f64>() + 0.5 * from * below
}

fn lkj(p: &Member<'_>, q: &Member<'_>) -> f64 {
    let row = |(i, (&from, &to)): (usize, (&f64, &f64))| {
        of_dirichlets(
            [
                Pair { from, to, step: q.last()[0] - p.last()[0] },
                Pair::new(0.5 * i as f64, 0.5 * i as f64),
            ]
            .into_iter(),
        )
    };
    p.rows()[0].iter().zip(q.rows()[0]).enumerate().skip(1).map(row).sum()
}

pub(super) fn formula(family: &str) -> Option<Formula> {
    Some(match family {
        "multivariate_normal" => normal,
        "low_rank_multivariate_normal" => low_rank,
        "matrix_normal" => matrix_normal,
        "dirichlet" => |p, q| {
            Ok(of_dirichlets(p.last().iter().zip(q.last()).map(|(&from, &to)| Pair::new(from, to))))
        },
        "wishart" => {
            |p, q| Ok(wishart(p, q, Relative::of(Spread::new(p.rows()), Spread::new(q.rows()))?))
        }
        "inverse_wishart" => {
            |p, q| Ok(wishart(p, q, Relative::of(Spread::new(q.rows()), Spread::new(p.rows()))?))
        }
        "lkj_cholesky" => |p, q| Ok(lkj(p, q)),
        _ => return None,
    })
}
