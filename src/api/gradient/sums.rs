//! Derivatives of a distribution that is made of others: each part's are added to running sums.

use crate::api::gradient::request::{Pulled, Sums};
use std::ops::Range;

use smallvec::SmallVec;

use crate::api::gradient::request::{GradientRequest, Outputs, Quantity, weighted};
use crate::api::raw::RawDistribution;
use crate::error::Result;
use crate::tensor::shape::{Shape, join, position};
use crate::tensor::{Dense, Slab, Slabs, TensorMut, parallel};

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

    /// Has `add` add to these sums as a part sees them, whose last `absorbed` batch axes are not the whole's.
    pub(crate) fn of_part<R>(
        &mut self,
        part: &dyn RawDistribution,
        absorbed: usize,
        add: impl FnOnce(Sums<'_>) -> Result<R>,
    ) -> Result<R> {
        let mut results = SmallVec::<[_; 4]>::new();
        for (param, sum) in part.params().floats().zip(&*self.params) {
            let rank = (param.rank + absorbed).min(param.value.shape().len());
            let zeros =
                |sum: &Dense| Dense::zeros(&padded(sum.shape(), rank, param.rank + absorbed));
            results.push(sum.as_ref().map(zeros).transpose()?);
        }
        let result = add(Sums { params: &mut results, by_value: self.by_value })?;
        for (sum, own) in self.params.iter_mut().flatten().zip(results.iter().flatten()) {
            sum.iter_mut().zip(&**own).for_each(|(sum, own)| *sum += own);
        }
        Ok(result)
    }

    /// Adds the derivatives of a part that has just these parameters, and whose last `absorbed`
    /// batch axes are not the whole's. Gives those in the values, or zeros if they are not wanted.
    pub(crate) fn pull(
        &mut self,
        part: &dyn RawDistribution,
        absorbed: usize,
        at: Pulled<'_>,
    ) -> Result<Dense> {
        let mut by_value = Dense::zeros(at.values.shape())?;
        if at.weights.iter().all(|&weight| weight == 0.0) {
            return Ok(by_value);
        }
        self.of_part(part, absorbed, |own| {
            let first = own.by_value.then_some(&mut by_value);
            let results = [first].into_iter().chain(own.params.iter_mut().map(Option::as_mut));
            let mut outputs: Outputs<'_> = results.map(|result| result.map(output)).collect();
            let shape = &at.values.shape()[..at.values.shape().len() - part.event_shape().len()];
            part.write_gradient(GradientRequest {
                of: at.of,
                value: &at.values.tensor(),
                weights: Some(&at.weights.tensor()),
                shape,
                outputs: &mut outputs,
            })
        })?;
        Ok(by_value)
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
type Job<'a> = dyn Fn(&Slab<'_>, Pulled<'_>, Sums<'_>) -> Result<Dense> + Sync + 'a;

/// The sums for the value and for each parameter, where they are wanted.
type Results = SmallVec<[Option<Dense>; 4]>;

/// Up to so many sums, each task has its own, and tasks can run on threads.
const FEW_SUMS: usize = 1024;

impl GradientRequest<'_, '_> {
    /// Answers a slab at a time. `score` gives the quantity on a slab.
    pub(crate) fn by_slabs(
        self,
        d: &dyn RawDistribution,
        score: &(dyn Fn(&Slab<'_>, &Dense) -> Result<Dense> + Sync),
        job: &Job<'_>,
    ) -> Result<f64> {
        let (event, sums) = (d.event_shape(), self.zeros()?);
        let varying =
            self.varying(d.batch_shape(), d.params().floats().map(|param| Some(param.rank)))?;
        let (slabs, all) =
            (Slabs::new(self.shape, &varying, d.event_size()), 0..self.shape.iter().product());
        let Self { of, value, weights, .. } = self;
        let is_wanted = sums.iter().any(Option::is_some);
        let task = |range: Range<usize>, mut sums: Results| {
            let ((by_value, params), mut total) = (sums.split_at_mut(1), 0.0);
            for slab in slabs.within(range) {
                let (values, weighed) =
                    (slab.read(value, event)?, if of == Quantity::Draw { event } else { &[] });
                let mut weights = weights.map_or_else(
                    || Dense::from_fn(&join(&slab.shape, weighed), |_| 1.0),
                    |weights| slab.read(weights, weighed),
                )?;
                if of != Quantity::Draw {
                    let scores = score(&slab, &values)?;
                    total += scores
                        .iter()
                        .zip(&*weights)
                        .map(|(&score, &weight)| weighted(weight, score))
                        .sum::<f64>();
                    if !is_wanted {
                        continue;
                    }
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
                    Pulled { of, values: &values, weights: &weights },
                    Sums { params, by_value: by_value[0].is_some() },
                )?;
                by_value[0].iter_mut().for_each(|sums| slab.add(&own, event, sums));
            }
            Ok((total, sums))
        };
        let (total, sums) = if all.len() < 8 * FEW_SUMS
            || sums.iter().flatten().map(|sum| sum.len()).sum::<usize>() > FEW_SUMS
        {
            task(all, sums)?
        } else {
            let zeros = || {
                sums.iter()
                    .map(|sum| sum.as_ref().map(Dense::try_clone).transpose())
                    .collect::<Result<_>>()
            };
            let join = |(first, mut own): (f64, Results), (second, other): (f64, Results)| {
                own.iter_mut()
                    .flatten()
                    .zip(other.iter().flatten())
                    .for_each(|(own, other)| own.absorb(other));
                (first + second, own)
            };
            parallel::reduce(
                all,
                [slabs.period(), 8],
                (),
                &|(), _| ((), ()),
                &|range, ()| task(range, zeros()?),
                &join,
            )?
        };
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
    fn new(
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

    /// For the float parameters of a family.
    pub(crate) fn of(d: &dyn RawDistribution, sums: &'a mut [Option<Dense>]) -> Result<Self> {
        let params = d.params();
        let own = params
            .floats()
            .map(|param| (param.value.shape().iter().rev().take(param.rank).product(), param.rank));
        Self::new(sums, own)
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
