//! Cutting a result into slabs, so that a computation of several steps needs little scratch space.

use std::ops::Range;

use super::shape::{Shape, join};
use super::{Dense, TensorMut, TensorRef, parallel};
use crate::error::Result;

/// The numbers of scratch space that a slab aims at.
const SLAB: usize = 1 << 12;

/// How a shape is cut: between the leading axes along which a batch does not vary. So a slab always
/// holds the whole batch, and anything of the batch shape broadcasts to it.
pub(crate) struct Slabs {
    whole: Shape,
    lead: usize,
    /// The positions between two cuts.
    period: usize,
    rows: usize,
}

/// Neighbouring row-major positions of a shape, as a shape of the same rank.
pub(crate) struct Slab<'a> {
    whole: &'a [usize],
    pub start: usize,
    pub shape: Shape,
    /// Positions this far apart have the same element of the batch.
    pub period: usize,
}

impl Slabs {
    /// `batch` broadcasts to `whole`, and each position needs `weight` numbers of scratch space.
    pub(crate) fn new(whole: &[usize], batch: &[usize], weight: usize) -> Self {
        let varying = batch.iter().skip_while(|len| **len == 1).count();
        let lead = whole.len().saturating_sub(varying);
        let period = whole[lead..].iter().product::<usize>().max(1);
        let rows = (SLAB / period.saturating_mul(weight.max(1))).max(1);
        Self { whole: Shape::from_slice(whole), lead, period, rows }
    }

    /// With at least so many periods in a slab, unless that takes more than so many positions.
    pub(crate) fn at_least(self, rows: usize, most: usize) -> Self {
        Self { rows: self.rows.max(rows.min(most / self.period)), ..self }
    }

    pub(crate) fn period(&self) -> usize {
        self.period
    }

    /// The positions in a whole slab.
    pub(crate) fn len(&self) -> usize {
        self.rows * self.period
    }

    /// The slabs of some positions, which start and end at cuts.
    pub(crate) fn within(&self, range: Range<usize>) -> impl Iterator<Item = Slab<'_>> {
        range.clone().step_by(self.rows * self.period).map(move |start| {
            let mut shape = self.whole.clone();
            if let Some((last, others)) = shape[..self.lead].split_last_mut() {
                others.fill(1);
                *last = self.rows.min((range.end - start) / self.period);
            }
            Slab { whole: &self.whole, start, shape, period: self.period }
        })
    }

    pub(crate) fn all(&self) -> impl Iterator<Item = Slab<'_>> {
        self.within(0..self.whole.iter().product())
    }

    /// The sum of the results of `job`, in an order that depends on the shapes alone.
    pub(crate) fn sum(&self, job: &Job<'_>) -> Result<f64> {
        parallel::sum(0..self.whole.iter().product(), self.period, &|range| {
            self.within(range).map(|slab| Ok(super::reduce::sum(&job(&slab)?))).sum()
        })
    }
}

/// Gives the results of one slab.
pub(crate) type Job<'a> = dyn Fn(&Slab<'_>) -> Result<Dense> + Sync + 'a;

impl Slab<'_> {
    /// Adds this slab's values, an event at each position, to the elements of `sums` that broadcast
    /// to them.
    pub(crate) fn add(&self, values: &[f64], event: &[usize], sums: &mut Dense) {
        let (own, size) = (Shape::from_slice(sums.shape()), event.iter().product::<usize>());
        super::scatter(values, &join(self.whole, event), self.start * size, &own, sums);
    }

    pub(crate) fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether a tensor with so many positions has one for each of the whole's.
    pub(crate) fn is_aligned(&self, positions: usize) -> bool {
        positions == self.whole.iter().product::<usize>()
    }

    /// The shape of one period.
    pub(crate) fn period_shape(&self) -> Shape {
        let mut shape = self.shape.clone();
        if let Some(rows) =
            shape.iter_mut().find(|len| **len > 1).filter(|_| self.len() > self.period)
        {
            *rows = 1;
        }
        shape
    }

    /// This slab of a tensor that has an event at each position.
    pub(crate) fn read(&self, tensor: &TensorRef<'_>, event: &[usize]) -> Result<Dense> {
        let size: usize = event.iter().product();
        let range = self.start * size..(self.start + self.len()) * size;
        Dense::part(tensor, &join(self.whole, event), range, &join(&self.shape, event))
    }
}

impl TensorMut<'_> {
    /// Writes `job` of each slab of all axes but the last `rank`. See [`Slabs::new`].
    pub(crate) fn fill_slabs(
        self,
        rank: usize,
        batch: &[usize],
        weight: usize,
        job: &Job<'_>,
    ) -> Result<()> {
        self.fill_wide_slabs(rank, batch, [weight, 1], job)
    }

    /// The same, with at least so many positions of each distribution in a slab, if the batch is small.
    pub(crate) fn fill_wide_slabs(
        self,
        rank: usize,
        batch: &[usize],
        [weight, least]: [usize; 2],
        job: &Job<'_>,
    ) -> Result<()> {
        let (whole, event) = self.shape().split_at(self.shape().len() - rank);
        let size = event.iter().product::<usize>().max(1);
        let slabs = Slabs::new(whole, batch, weight.max(size)).at_least(least, 4 * least);
        self.fill_rows(slabs.period * size, (4 * weight / size).max(4), &|mut part| {
            let range = part.range();
            slabs
                .within(range.start / size..range.end / size)
                .try_for_each(|slab| part.store(slab.start * size, &job(&slab)?))
        })
    }

    /// Writes a finished result.
    pub(crate) fn assign(self, values: &[f64]) -> Result<()> {
        self.fill(1, &|mut part| part.store(part.range().start, &values[part.range()]))
    }

    /// Writes one event of `rank` axes for each event of `input`, which has `input_rank` axes. The
    /// other axes of `input` broadcast to those of this tensor. Events are row-major.
    pub fn map_events(
        self,
        rank: usize,
        input: &TensorRef<'_>,
        input_rank: usize,
        formula: impl Fn(&[f64], &mut [f64]) + Sync,
    ) -> Result<()> {
        let last = |shape: &[usize], rank| {
            super::shape::split_event(shape, rank).map(|parts| Shape::from_slice(parts.1))
        };
        let (from, to) = (last(input.shape(), input_rank)?, last(self.shape(), rank)?);
        let sizes = [&from, &to].map(|event| event.iter().product::<usize>());
        self.fill_slabs(rank, &[], sizes[0], &|slab| {
            let (events, mut results) =
                (slab.read(input, &from)?, Dense::zeros(&join(&slab.shape, &to))?);
            for (i, result) in results.chunks_mut(sizes[1]).enumerate() {
                formula(&events[i * sizes[0]..][..sizes[0]], result);
            }
            Ok(results)
        })
    }
}
