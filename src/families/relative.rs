//! One positive definite matrix in the units of another, for the divergences of vectors and matrices.

use super::factors::Spread;
use super::toolkit::*;

/// The factor of one positive definite matrix in the units of another.
pub(super) struct Relative {
    /// The sum of the squares below the diagonal.
    pub below: f64,
    /// The logs of the squares on it.
    pub logs: Vec<f64>,
}

impl Relative {
    /// `difference` is the first matrix less the second, if that is known without the rounding of
    /// their factors.
    pub(super) fn new(own: Lower<'_>, unit: Lower<'_>, difference: Option<Dense>) -> Result<Self> {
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

    pub(super) fn of(own: Spread<'_>, unit: Spread<'_>) -> Result<Self> {
        let (d, are_given) = (own.factor.1, !own.matrix.is_empty() && !unit.matrix.is_empty());
        let difference = are_given.then(|| {
            Dense::from_fn(&[d, d], |k| own.element(k / d, k % d) - unit.element(k / d, k % d))
        });
        Self::new(own.factor, unit.factor, difference.transpose()?)
    }

    /// Of the matrix: its trace less its order and the log of its determinant.
    pub(super) fn gap(&self) -> f64 {
        self.below + self.logs.iter().copied().map(exp_gap).sum::<f64>()
    }

    /// Its trace less its order.
    pub(super) fn excess(&self) -> f64 {
        self.below + self.logs.iter().copied().map(exp_m1).sum::<f64>()
    }
}

/// The difference of the locations, with each run along its last axis in the units of a factor.
pub(super) fn whitened_shift(p: &Member<'_>, q: &Member<'_>, unit: Lower<'_>) -> Result<Dense> {
    let mut shift = Dense::from_fn(&[p.params[0].len()], |i| p.params[0][i] - q.params[0][i])?;
    unit.solve(&mut shift).map(|()| shift)
}
