//! Drawing a batch in pieces, each of which has only its own rows of the parameters.

use std::ops::Range;

use super::AnyDistribution;
use super::wrappers::{Given, arguments};
use crate::api::params::Entry;
use crate::api::raw::RawDistribution;
use crate::api::shell::{named, plan_sample};
use crate::dtype::with_element;
use crate::error::{Result, error};
use crate::random::{Source, Stream};
use crate::tensor::reduce::Extent;
use crate::tensor::shape::{element_count, join};
use crate::tensor::{AnyTensor, AsShape, Dense, TensorMut, allocate};

/// What a piece of a batch must know of the whole, to draw as the whole does: how many rows there are along the first
/// batch axis, and what the whole's samplers are chosen by. It is a few numbers for each parameter.
///
/// # A table that is drawn by two workers
///
/// ```
/// use variate::{BatchOutline, prelude::*};
///
/// let counts = |rates: &[f32]| AnyDistribution::new("poisson", [("rate", rates.to_vec())]);
/// let (first, second) = (counts(&[2.0, 9e6])?, counts(&[40.0])?);
/// let outline = BatchOutline::of(&first)?.merge(&BatchOutline::of(&second)?)?;
///
/// let piece = outline.sample(&second, 2, &mut Stream::new(1), 5)?.into_array::<i32>()?;
/// let whole = counts(&[2.0, 9e6, 40.0])?.sample(&mut Stream::new(1), 5)?.into_array::<i32>()?;
/// assert_eq!(piece[[4, 0]], whole[[4, 2]]);
/// # Ok::<(), variate::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct BatchOutline {
    batch: Vec<usize>,
    params: Vec<Summary>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
struct Summary {
    path: String,
    /// Whether all rows have the same elements of it.
    is_shared: bool,
    /// The bits of its least and greatest element, which JSON keeps even if they are infinite.
    ends: [u64; 2],
}

fn summary(param: &Entry<'_>, batch: &[usize]) -> Result<Summary> {
    let (shape, values) = (param.value.shape(), Dense::of(&param.value)?);
    let ends = values
        .iter()
        .fold([f64::INFINITY, f64::NEG_INFINITY], |[low, high], &x| [low.min(x), high.max(x)]);
    let is_shared = shape.len() - param.rank < batch.len() || shape[0] != batch[0];
    Ok(Summary { path: param.name.to_string(), is_shared, ends: ends.map(f64::to_bits) })
}

impl BatchOutline {
    /// That of a whole batch, or of one piece. A parameter that pieces of a single row share must lack that axis.
    pub fn of(d: &dyn RawDistribution) -> Result<Self> {
        let batch = d.batch_shape();
        if batch.is_empty() {
            return Err(error!(Shape, "{}: a distribution without a batch has no rows", d.name()));
        }
        let params =
            d.params().0.iter().map(|param| summary(param, batch)).collect::<Result<_>>()?;
        Ok(Self { batch: batch.into(), params })
    }

    /// That of two pieces together, in either order.
    pub fn merge(&self, other: &Self) -> Result<Self> {
        self.expect_alike(&other.batch, other.params.iter().map(|param| &*param.path))?;
        let mut whole = self.clone();
        whole.batch[0] = self.rows().saturating_add(other.rows());
        for (own, other) in whole.params.iter_mut().zip(&other.params) {
            let [[low, high], [least, most]] =
                [own.ends, other.ends].map(|ends| ends.map(f64::from_bits));
            (own.is_shared, own.ends) = (
                own.is_shared || other.is_shared,
                [low.min(least), high.max(most)].map(f64::to_bits),
            );
        }
        Ok(whole)
    }

    /// The length of the first batch axis.
    pub fn rows(&self) -> usize {
        self.batch.first().copied().unwrap_or(0)
    }

    /// What `sample` gives under the whole batch, at the rows that `piece` has: those from `first_row` on.
    pub fn sample(
        &self,
        piece: &AnyDistribution,
        first_row: usize,
        stream: &mut Stream,
        shape: impl AsShape,
    ) -> Result<AnyTensor> {
        shape.with_dims(|shape| {
            named(piece, || self.sampled(piece, first_row, stream.next_call(), shape, None))
        })
    }

    /// Like [`sample`](Self::sample), for a `range` of the first axis of `shape`.
    pub fn sample_range(
        &self,
        piece: &AnyDistribution,
        first_row: usize,
        stream: &mut Stream,
        shape: impl AsShape,
        range: Range<usize>,
    ) -> Result<AnyTensor> {
        shape.with_dims(|shape| {
            named(piece, || self.sampled(piece, first_row, stream.next_call(), shape, Some(range)))
        })
    }

    fn expect_alike<'a>(
        &'a self,
        batch: &[usize],
        paths: impl Iterator<Item = &'a str>,
    ) -> Result<()> {
        match batch.get(1..).is_some_and(|rest| Some(rest) == self.batch.get(1..))
            && paths.eq(self.params.iter().map(|param| &*param.path))
        {
            true => Ok(()),
            false => Err(error!(
                Shape,
                "pieces must have the same parameters, and batch shapes that differ only in their rows, unlike {batch:?} and {:?}",
                self.batch
            )),
        }
    }

    fn sampled(
        &self,
        piece: &AnyDistribution,
        first_row: usize,
        source: Source,
        sample: &[usize],
        range: Option<Range<usize>>,
    ) -> Result<AnyTensor> {
        let (batch, event) = (piece.batch_shape(), piece.event_shape());
        self.expect_alike(batch, piece.params().iter().map(|param| param.0))?;
        if first_row.checked_add(batch[0]).is_none_or(|end| end > self.rows()) {
            return Err(error!(
                Shape,
                "{} rows from row {first_row} on are not within the {} of the whole",
                batch[0],
                self.rows()
            ));
        }
        let (mut shape, source) = plan_sample(&self.batch, event, source, sample, range)?;
        shape[sample.len()] = batch[0];
        let (drawn, row) = (self.like_the_whole(piece)?, element_count(&join(&batch[1..], event))?);
        let (item, is_discrete) = (join(drawn.batch_shape(), event), piece.support().is_discrete());
        let write = |source: Source, out: TensorMut<'_>| {
            drawn.write_sample(source, out.holding_counts(is_discrete))
        };
        if batch[0] == self.rows() {
            return AnyTensor::collect(piece.dtype(), &shape, &mut |out| write(source, out));
        }
        with_element!(piece.dtype(), T => allocate(&shape, |all: &mut [T]| {
            let mut draws = allocate::<T>(&item, |_| Ok(()))?.into_raw_vec_and_offset().0;
            for (i, own) in all.chunks_mut((batch[0] * row).max(1)).enumerate() {
                write(source.advanced((i * self.rows() + first_row) * row), TensorMut::flat(&mut draws, &item))?;
                own.copy_from_slice(&draws[..own.len()]);
            }
            Ok(())
        }).map(AnyTensor::from), Err(error!(Dtype, "draws cannot be {}", piece.dtype())))
    }

    /// The piece, with the samplers that the whole has.
    fn like_the_whole(&self, piece: &AnyDistribution) -> Result<AnyDistribution> {
        let mut piece = piece.clone();
        // A single distribution would be drawn from a table, so a lone row is doubled.
        if piece.batch_shape()[0] == 1 && self.rows() > 1 {
            let (params, mut doubled) = (piece.params(), Vec::new());
            for (param, summary) in
                params.0.iter().zip(&self.params).filter(|pair| !pair.1.is_shared)
            {
                let value = param.given.as_ref().unwrap_or(&param.value);
                let twice = Dense::of(value)?
                    .spread(&join(&[2], value.shape().get(1..).unwrap_or_default()))?;
                doubled
                    .push((&*summary.path, AnyTensor::converted(&twice.tensor(), value.dtype())?));
            }
            drop(params);
            piece.replace_params(
                &doubled
                    .iter()
                    .map(|(path, own)| Ok((*path, own.as_tensor()?)))
                    .collect::<Result<Vec<_>>>()?,
            )?;
        }
        Ok(self.widened(&piece, "", piece.param_dtype())?.unwrap_or(piece))
    }

    /// A copy of the part at a path, if it has a family that only the whole samples in f64.
    fn widened(
        &self,
        part: &dyn RawDistribution,
        path: &str,
        float: crate::DType,
    ) -> Result<Option<AnyDistribution>> {
        if let Some(instance) = part.structure().instance() {
            let Some(family) = instance.elementwise() else { return Ok(None) };
            let mut wide = instance.clone();
            for (extent, param) in wide.extents.iter_mut().zip(instance.form.params) {
                let own =
                    self.params.iter().find(|own| own.path.strip_prefix(path) == Some(param.name));
                own.map(|own| own.ends.map(f64::from_bits))
                    .into_iter()
                    .for_each(|[low, high]| *extent = Extent { low, high });
            }
            let differs = (family.samples_in_f64)(&wide.extents)
                != (family.samples_in_f64)(&instance.extents);
            return Ok(
                (differs && !instance.is_single()).then(|| AnyDistribution::of_instance(wide))
            );
        } else if part.structure().composite().is_none() {
            return Ok(None);
        }
        let (given, mut widened) = (arguments(part)?, Vec::new());
        for (name, own) in &given {
            for (i, &inner) in own.parts().iter().enumerate() {
                let index =
                    if matches!(own, Given::Many(_)) { format!("{i}.") } else { String::new() };
                widened.push(self.widened(inner, &format!("{path}{name}.{index}"), float)?);
            }
        }
        if widened.iter().all(Option::is_none) {
            return Ok(None);
        }
        let mut widened = widened.into_iter();
        AnyDistribution::rebuild_with(part, float, &mut |inner| {
            widened.next().flatten().map_or_else(|| AnyDistribution::rebuild(inner, float), Ok)
        })
        .map(Some)
    }
}
