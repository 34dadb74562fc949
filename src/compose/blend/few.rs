//! One mixture of a few scalar densities, worked a component at a time. Rows as short as the list of components
//! would keep every loop from being vectorised.

use smallvec::SmallVec;

use super::{Blend, List};
use crate::compose::toolkit::*;
use crate::drivers::instance::Instance;
use crate::simd::{Lane, Real, map_lanes};
use crate::tensor::logs::logarithms;
use crate::tensor::reduce::sum;

const MAX_COMPONENTS: usize = 32;
/// From this many values on, it pays to take a batch of components apart.
const MANY_VALUES: usize = 256;

/// Each component's weighted density, in units of the greatest of them.
struct Terms {
    columns: SmallVec<[Dense; 4]>,
    sums: Dense,
    ln_units: Dense,
}

impl Blend {
    /// Whether this module applies.
    pub(super) fn has_few_densities(&self) -> bool {
        matches!(self.support, Support::Interval(..))
            && self.event.is_empty()
            && self.batch.iter().all(|&len| len == 1)
            && self.count() <= MAX_COMPONENTS
            && !self.ln_weights.contains(&f64::NEG_INFINITY)
    }

    /// Each component of a batch on its own, if they are of a family.
    pub(super) fn members(&self, parts: List<'_>) -> Result<Option<Vec<Instance>>> {
        let family = parts[0].structure().instance().filter(|_| self.batched);
        family
            .map(|family| (0..self.count()).map(|k| family.select_last(k)).try_vec_ok())
            .transpose()
    }

    /// From each component's scores.
    fn terms(&self, mut columns: SmallVec<[Dense; 4]>) -> Result<Terms> {
        let mut ln_units = columns[0].map(|_, _| f64::MIN)?;
        for (column, &ln_weight) in columns.iter_mut().zip(&*self.ln_weights) {
            for (term, top) in column.iter_mut().zip(&mut *ln_units) {
                *term += ln_weight;
                let held = if *term > f64::MAX { f64::MAX } else { *term };
                *top = if held > *top { held } else { *top };
            }
        }
        let (mut sums, mut spare) = (Dense::zeros(ln_units.shape())?, ln_units.try_clone()?);
        for column in &mut columns {
            map_lanes(
                &[column, &ln_units],
                &mut spare,
                #[inline(always)]
                |[term, top]: [Lane<f64>; 2], [], []| (term - top).exp(),
            );
            std::mem::swap(column, &mut spare);
            sums.iter_mut().zip(&**column).for_each(|(sum, term)| *sum += term);
        }
        Ok(Terms { columns, sums, ln_units })
    }

    /// The weights times each component's share in the density, from its scores.
    fn shares_by_column(
        &self,
        scores: SmallVec<[Dense; 4]>,
        weights: &Dense,
    ) -> Result<SmallVec<[Dense; 4]>> {
        let Terms { columns, sums, .. } = self.terms(scores)?;
        let factors = sums.mapped(|i, sum| weighted(weights[i], 1.0 / sum));
        Ok(columns
            .into_iter()
            .map(|column| column.mapped(|i, term| weighted(factors[i], term)))
            .collect())
    }

    /// The same, from a table with a last axis of components and as one.
    pub(super) fn shares_of_few(&self, scores: &Dense, weights: &Dense) -> Result<Dense> {
        let columns = self.shares_by_column(self.columns_of(scores, weights)?, weights)?;
        scores.map(|i, _| columns[i % self.count()][i / self.count()])
    }

    /// The columns of a table, each in the shape of `like`.
    fn columns_of(&self, table: &Dense, like: &Dense) -> Result<SmallVec<[Dense; 4]>> {
        (0..self.count()).map(|k| like.map(|i, _| table[i * self.count() + k])).collect()
    }

    pub(super) fn scores_of_few(&self, parts: List<'_>, x: &Dense) -> Result<Dense> {
        let members = if x.len() < MANY_VALUES { None } else { self.members(parts)? };
        let score = |part: &dyn RawDistribution| part.scores(&x.tensor());
        let columns: Result<_> = match members {
            Some(members) => members.iter().map(|member| score(member)).collect(),
            None if !self.batched => parts.iter().map(|&part| score(part)).collect(),
            None => self.columns_of(&parts[0].scores(&x.tensor_as(&join(x.shape(), &[1])))?, x),
        };
        let Terms { sums, ln_units, .. } = self.terms(columns?)?;
        Ok(logarithms(&sums)?.reshaped(x.shape()).mapped(|i, log| log + ln_units[i]))
    }

    /// The gradient of the log density, where no sum varies along the values. `None`, with nothing added, if there are
    /// few values or some component's score is not finite.
    pub(super) fn gradient_of_few(
        &self,
        parts: List<'_>,
        at: Pulled<'_>,
        sums: &mut Sums<'_>,
    ) -> Result<Option<Dense>> {
        if at.values.len() < MANY_VALUES {
            return Ok(None);
        }
        let members = self.members(parts)?;
        let list = match &members {
            Some(members) => members.iter().map(|member| member as &dyn RawDistribution).collect(),
            None if self.batched => return Ok(None),
            None => parts.to_vec(),
        };
        let scores = list.iter().map(|part| part.scores(&at.values.tensor()));
        let scores = scores.collect::<Result<SmallVec<[_; 4]>>>()?;
        if !scores.iter().all(|column| sum(column).is_finite()) {
            return Ok(None);
        }
        let (count, columns) = (self.count(), self.shares_by_column(scores, at.weights)?);
        // The slopes are added up as a table's are, so that the derivatives in the values have the same bits.
        let width = if self.batched && sums.by_value { count } else { 1 };
        let mut by_value = Dense::zeros(&join(at.values.shape(), &[width]))?;
        let mut gains = Dense::zeros(&[count])?;
        let (mut first, whole) = (1, sum(at.weights));
        for (k, (part, shares)) in list.into_iter().zip(columns).enumerate() {
            let (at, places) =
                (Pulled { weights: &shares, ..at }, first..first + part.float_count());
            let slopes = if self.batched {
                pull_member(part, k, at, sums.of(places))?
            } else {
                first = places.end;
                sums.of(places).pull(part, 0, at)?
            };
            if sums.by_value {
                let slots = by_value[k % width..].iter_mut().step_by(width);
                slots.zip(&*slopes).for_each(|(sum, slope)| *sum += slope);
            }
            gains[k] = sum(&shares) - self.weights[k] * whole;
        }
        // The gains add up to 0, and the others have the digits that a dominant component's lacks.
        if let Some(k) = self.weights.iter().position(|&weight| weight > 0.9) {
            gains[k] = 0.0;
            gains[k] = -sum(&gains);
        }
        if self.chooser.form.params[0].role == Role::Weights {
            let given = Dense::of(&self.chooser.tensors()[0])?;
            gains = gains.mapped(|k, gain| gain / given[k]);
        }
        sums.add(0, || Ok(gains.reshaped(self.weights.shape())))?;
        match width {
            1 => Ok(Some(by_value.reshaped(at.values.shape()))),
            _ => by_value.summed(1).map(Some),
        }
    }
}

/// Adds the derivatives of one member of a batch of components to its elements of the batch's sums.
fn pull_member(
    member: &dyn RawDistribution,
    index: usize,
    at: Pulled<'_>,
    sums: Sums<'_>,
) -> Result<Dense> {
    let params = member.params();
    let zeros = params
        .floats()
        .zip(&*sums.params)
        .map(|(param, sum)| sum.as_ref().map(|_| Dense::zeros(param.value.shape())).transpose());
    let mut own = zeros.try_vec_ok()?;
    let slopes = Sums { params: &mut own, by_value: sums.by_value }.pull(member, 0, at)?;
    for (sum, own) in sums.params.iter_mut().flatten().zip(own.iter().flatten()) {
        let first = index * own.len() % sum.len();
        sum[first..].iter_mut().zip(&**own).for_each(|(sum, own)| *sum += own);
    }
    Ok(slopes)
}
