//! Derivatives of a distribution that is made of others: each part's are added to running sums.

use std::ops::Range;

use smallvec::SmallVec;

use super::request::{Outputs, weighted};
use super::{GradientRequest, Quantity};
use crate::distribution::RawDistribution;
use crate::error::Result;
use crate::tensor::shape::{Shape, join, position};
use crate::tensor::{Dense, Slabs, TensorMut};

/// The sums for some neighbouring float parameters, where they are wanted.
pub(crate) struct Sums<'a> {
    pub params: &'a mut [Option<Dense>],
    /// Whether the derivative in the value is wanted.
    pub by_value: bool,
}

/// One slab of a request. The values have an event at each position, and so have the weights of draws.
#[derive(Clone, Copy)]
pub(crate) struct Pulled<'a> {
    pub of: Quantity,
    pub values: &'a Dense,
    pub weights: &'a Dense,
}

impl Sums<'_> {
    pub(crate) fn of(&mut self, places: Range<usize>) -> Sums<'_> {
        Sums { params: &mut self.params[places], by_value: self.by_value }
    }

    /// Adds terms, one for each position and own element of a parameter, to its sum.
    pub(crate) fn add(
        &mut self,
        place: usize,
        terms: impl FnOnce() -> Result<Dense>,
    ) -> Result<()> {
        self.params[place].as_mut().map_or(Ok(()), |sum| terms().map(|terms| sum.absorb(&terms)))
    }

    /// Adds the derivatives of a part that has just these parameters, and whose last `absorbed`
    /// batch axes are not the whole's. Gives those in the values, or zeros if they are not wanted.
    pub(crate) fn pull(
        &mut self,
        part: &dyn RawDistribution,
        absorbed: usize,
        at: Pulled<'_>,
    ) -> Result<Dense> {
        let mut results = SmallVec::<[_; 4]>::new();
        results.push(Some(Dense::zeros(at.values.shape())?));
        for (param, sum) in part.params().floats().zip(&*self.params) {
            let rank = (param.rank + absorbed).min(param.value.shape().len());
            results.push(
                sum.as_ref()
                    .map(|sum| Dense::zeros(&padded(sum.shape(), rank, param.rank + absorbed)))
                    .transpose()?,
            );
        }
        if at.weights.iter().any(|&weight| weight != 0.0) {
            let mut outputs: Outputs<'_> =
                results.iter_mut().map(|result| result.as_mut().map(output)).collect();
            outputs[0].take_if(|_| !self.by_value);
            let shape = &at.values.shape()[..at.values.shape().len() - part.event_shape().len()];
            part.write_gradient(GradientRequest {
                of: at.of,
                value: &at.values.tensor(),
                weights: Some(&at.weights.tensor()),
                shape,
                outputs: &mut outputs,
            })?;
        }
        for (sum, own) in self.params.iter_mut().flatten().zip(results[1..].iter().flatten()) {
            sum.iter_mut().zip(&**own).for_each(|(sum, own)| *sum += own);
        }
        results.swap_remove(0).map_or_else(|| Dense::zeros(at.values.shape()), Ok)
    }
}

fn output(dense: &mut Dense) -> TensorMut<'_> {
    let shape = Shape::from_slice(dense.shape());
    TensorMut::flat(dense, &shape)
}

/// A shape with `rank` own axes, padded before those with axes of length 1 to have `full`.
pub(crate) fn padded(shape: &[usize], rank: usize, full: usize) -> Shape {
    let (lead, own) = shape.split_at(shape.len() - rank);
    lead.iter()
        .copied()
        .chain(std::iter::repeat_n(1, if lead.is_empty() { 0 } else { full - rank }))
        .chain(own.iter().copied())
        .collect()
}

/// Adds one slab's derivatives in the parameters to the sums, and gives those in the values.
type Job<'a> = dyn FnMut(&crate::tensor::Slab<'_>, Pulled<'_>, Sums<'_>) -> Result<Dense> + 'a;

impl GradientRequest<'_, '_> {
    /// Answers a slab at a time. `score` gives the quantity on a slab.
    pub(crate) fn by_slabs(
        self,
        d: &dyn RawDistribution,
        score: &dyn Fn(&crate::tensor::Slab<'_>, &Dense) -> Result<Dense>,
        job: &mut Job<'_>,
    ) -> Result<f64> {
        let (event, mut sums, mut total) = (d.event_shape(), self.zeros()?, 0.0);
        let varying =
            self.varying(d.batch_shape(), d.params().floats().map(|param| Some(param.rank)))?;
        let (by_value, params) = sums.split_at_mut(1);
        for slab in Slabs::new(self.shape, &varying, d.event_size()).all() {
            let (values, weighed) = (
                slab.read(self.value, event)?,
                if self.of == Quantity::Draw { event } else { &[] },
            );
            let mut weights = self.weights.map_or_else(
                || Dense::from_fn(&join(&slab.shape, weighed), |_| 1.0),
                |weights| slab.read(weights, weighed),
            )?;
            if self.of != Quantity::Draw {
                let scores = score(&slab, &values)?;
                total += scores
                    .iter()
                    .zip(&*weights)
                    .map(|(&score, &weight)| weighted(weight, score))
                    .sum::<f64>();
                // Where the probability is 0, the derivatives count as 0.
                weights = weights.mapped(|i, weight| {
                    if scores[i] == f64::NEG_INFINITY {
                        0.0
                    } else if scores[i].is_nan() {
                        weighted(weight, f64::NAN)
                    } else {
                        weight
                    }
                });
            }
            let own = job(
                &slab,
                Pulled { of: self.of, values: &values, weights: &weights },
                Sums { params, by_value: by_value[0].is_some() },
            )?;
            by_value[0].iter_mut().for_each(|sums| slab.add(&own, event, sums));
        }
        self.finish(sums).map(|()| total)
    }
}

impl dyn RawDistribution + '_ {
    /// Any quantity but a draw.
    pub(crate) fn quantities(&self, of: Quantity, values: &Dense) -> Result<Dense> {
        of.tail()
            .map_or_else(|| self.scores(&values.tensor()), |op| self.tails(op, &values.tensor()))
    }

    pub(crate) fn float_count(&self) -> usize {
        self.params().floats().count()
    }
}

/// The sums of a family's parameters, by the row of one distribution.
pub(crate) struct Rowwise<'a> {
    sums: &'a mut [Option<Dense>],
    /// For each: its own axes, and a row to write to if it is not wanted.
    rows: SmallVec<[(usize, Dense); 4]>,
}

impl<'a> Rowwise<'a> {
    /// Each parameter has this many own elements and own axes.
    pub(crate) fn new(
        sums: &'a mut [Option<Dense>],
        own: impl Iterator<Item = (usize, usize)>,
    ) -> Result<Self> {
        Ok(Self {
            sums,
            rows: own
                .map(|(width, rank)| Ok((rank, Dense::zeros(&[width])?)))
                .collect::<Result<_>>()?,
        })
    }

    /// Has `add` add to the rows at an index of the result.
    pub(crate) fn with_rows<R>(
        &mut self,
        index: &[usize],
        add: impl FnOnce(&mut [&mut [f64]]) -> R,
    ) -> R {
        let rows = self.sums.iter_mut().zip(&mut self.rows).map(|(sum, (rank, spare))| match sum {
            Some(sum) => {
                let row = position(index, &sum.shape()[..sum.shape().len() - *rank]);
                &mut sum[row * spare.len()..][..spare.len()]
            }
            None => &mut spare[..],
        });
        add(&mut rows.collect::<SmallVec<[_; 4]>>())
    }
}
