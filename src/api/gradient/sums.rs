//! Derivatives of a distribution that is made of others: each part's are added to running sums.

use crate::api::gradient::request::{Pulled, Sums};
use std::ops::Range;

use smallvec::SmallVec;

use crate::api::gradient::request::{GradientRequest, Outputs, Quantity, weighted};
use crate::api::raw::RawDistribution;
use crate::error::Result;
use crate::tensor::shape::{Shape, join, position};
use crate::tensor::{Dense, Slab, Slabs, TensorMut};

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
        if absorbed == 0 {
            add(self.of(0..self.params.len()))
        } else {
            self.apart(part, absorbed, add)
        }
    }

    /// The same, by way of new sums that start at 0.
    fn apart<R>(
        &mut self,
        part: &dyn RawDistribution,
        absorbed: usize,
        add: impl FnOnce(Sums<'_>) -> Result<R>,
    ) -> Result<R> {
        let mut results = SmallVec::<[_; 4]>::new();
        for ((own, all), sum) in part.ranks_of_floats().into_iter().zip(&*self.params) {
            let zeros = |sum: &Dense| {
                Dense::zeros(&padded(sum.shape(), (own + absorbed).min(all), own + absorbed))
            };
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
        self.apart(part, absorbed, |own| {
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

impl GradientRequest<'_, '_> {
    /// Answers a slab at a time. `score` gives the quantity on a slab.
    pub(crate) fn by_slabs(
        self,
        d: &dyn RawDistribution,
        score: &(dyn Fn(&Slab<'_>, &Dense) -> Result<Dense> + Sync),
        job: &Job<'_>,
    ) -> Result<f64> {
        let (event, sums, ranks) = (d.event_shape(), self.zeros()?, d.ranks_of_floats());
        let varying = self.varying(d.batch_shape(), ranks.iter().map(|ranks| Some(ranks.0)))?;
        let slabs = Slabs::new(self.shape, &varying, d.event_size());
        let Self { of, value, weights, .. } = self;
        let (by_value, is_wanted) = (sums[0].is_some(), sums.iter().any(Option::is_some));
        self.by_tasks(&slabs, event, sums, &|slab, params| {
            let (values, weighed) =
                (slab.read(value, event)?, if of == Quantity::Draw { event } else { &[] });
            let mut weights = weights.map_or_else(
                || Dense::from_fn(&join(&slab.shape, weighed), |_| 1.0),
                |weights| slab.read(weights, weighed),
            )?;
            let scores = (of != Quantity::Draw).then(|| score(slab, &values)).transpose()?;
            let mut total = 0.0;
            for (weight, &score) in weights.iter_mut().zip(scores.as_deref().unwrap_or_default()) {
                total += weighted(*weight, score);
                // Where the probability is 0, the derivatives count as 0.
                if score == f64::NEG_INFINITY {
                    *weight = 0.0;
                } else if score.is_nan() {
                    *weight = weighted(*weight, score);
                }
            }
            let at = Pulled { of, values: &values, weights: &weights };
            Ok((
                total,
                if is_wanted {
                    job(slab, at, Sums { params, by_value })?
                } else {
                    Dense::zeros(&[0])?
                },
            ))
        })
    }
}

impl dyn RawDistribution + '_ {
    /// Any quantity but a draw.
    pub(crate) fn quantities(&self, of: Quantity, values: &Dense) -> Result<Dense> {
        of.tail()
            .map_or_else(|| self.scores(&values.tensor()), |op| self.tails(op, &values.tensor()))
    }

    pub(crate) fn float_count(&self) -> usize {
        self.ranks_of_floats().len()
    }

    /// The own axes and all axes of each float parameter.
    fn ranks_of_floats(&self) -> SmallVec<[(usize, usize); 8]> {
        let mut all = SmallVec::new();
        self.float_ranks(0, &mut |own, axes| all.push((own, axes)));
        all
    }

    /// Calls `visit` with those, as a wrapper has them which absorbs this many batch axes.
    pub(crate) fn float_ranks(&self, absorbed: usize, visit: &mut dyn FnMut(usize, usize)) {
        match self.structure().composite() {
            Some(wrapper) => wrapper.float_ranks(absorbed, visit),
            None => self.params().float_ranks(absorbed, visit),
        }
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
