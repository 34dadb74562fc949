//! The derivatives of a truncation: those of the base, less those of the mass that is kept.

use super::Window;
use crate::compose::toolkit::*;

/// The shape of so many periods of a slab, one after another along a first axis.
fn stacked(slab: &Slab<'_>, rows: usize) -> Shape {
    let period = slab.period_shape();
    join(&[rows], period.strip_prefix(&[1]).unwrap_or(&period))
}

impl Window {
    /// Of any quantity but a draw.
    pub(super) fn pull(
        &self,
        base: &dyn RawDistribution,
        slab: &Slab<'_>,
        at: Pulled<'_>,
        mut sums: Sums<'_>,
    ) -> Result<Dense> {
        let (values, count) = (&self.limits.snap(at.values.try_clone()?)?, base.float_count());
        if at.of != Quantity::LogProb {
            return self.pull_tail(base, slab, Pulled { values, ..at }, &mut sums);
        }
        let by_value = sums.of(0..count).pull(base, 0, Pulled { values, ..at })?;
        // The kept mass is the same for all the rows of a period.
        let mut totals = Dense::zeros(&slab.period_shape())?;
        totals.absorb(at.weights);
        let weights = &totals.mapped(|_, total| -total).reshaped(&stacked(slab, 1));
        let ends =
            [&self.before.spread(weights.shape())?, &self.limits.high.spread(weights.shape())?];
        let by_bounds = pull_inner(base, sums.of(0..count), Between { ends, weights })?;
        self.limits.add(&mut sums, count, by_bounds).map(|()| by_value)
    }

    /// A tail is an interval with one infinite end.
    fn pull_tail(
        &self,
        base: &dyn RawDistribution,
        slab: &Slab<'_>,
        at: Pulled<'_>,
        sums: &mut Sums<'_>,
    ) -> Result<Dense> {
        let ([below, above], x) = (self.outside(base, at.values, at.values)?, at.values);
        let (shape, is_sf) = (stacked(slab, slab.len() / slab.period), at.of == Quantity::LogSf);
        let may_gain = base.may_gain_tails();
        // The larger tail's derivatives are those of the smaller, scaled. A mass of 0 has no log, though it may move.
        let upper = |i: usize| match below[i].min(above[i]) {
            f64::NEG_INFINITY if may_gain => is_sf,
            _ => above[i] < below[i],
        };
        let weights = &Dense::from_fn(&shape, |i| match at.weights[i] {
            weight if upper(i) == is_sf => weight,
            weight => weighted(weight, -exp(-(above[i] - below[i]).abs())),
        })?;
        let ends = [
            &Dense::from_fn(&shape, |i| if upper(i) { x[i] } else { f64::NEG_INFINITY })?,
            &Dense::from_fn(&shape, |i| if upper(i) { f64::INFINITY } else { x[i] })?,
        ];
        let [first, second] = self.pull_between(base, Between { ends, weights }, sums)?;
        x.map(|i, _| if upper(i) { first[i] } else { second[i] })
    }

    /// The base gets the parts of the intervals that are kept, and in one more row all that is kept. So each level of
    /// a nest adds a row, and no call.
    pub(super) fn pull_between(
        &self,
        base: &dyn RawDistribution,
        at: Between<'_>,
        sums: &mut Sums<'_>,
    ) -> Result<[Dense; 2]> {
        let (len, rest) = (at.weights.len(), &at.weights.shape()[1..]);
        let (shape, count) = (join(&[at.weights.shape()[0] + 1], rest), base.float_count());
        let mut totals = Dense::zeros(&join(&[1], rest))?;
        totals.absorb(at.weights);
        let weights =
            &Dense::from_fn(&shape, |i| if i < len { at.weights[i] } else { -totals[i - len] })?;
        let (low, high) = (
            self.limits.snap(at.ends[0].try_clone()?)?,
            self.limits.snap(at.ends[1].try_clone()?)?,
        );
        let bounds = [self.before.spread(&shape)?, self.limits.high.spread(&shape)?];
        let is_cut = |end: usize, i: usize| {
            i >= len || if end == 0 { low[i] < bounds[0][i] } else { high[i] > bounds[1][i] }
        };
        let kept = |end: usize, own: &Dense| {
            bounds[end].map(|i, bound| {
                if is_cut(end, i) { bound } else { own[i].clamp(bounds[0][i], bounds[1][i]) }
            })
        };
        let ends = [&kept(0, &low)?, &kept(1, &high)?];
        let slopes = pull_inner(base, sums.of(0..count), Between { ends, weights })?;
        let part = |end: usize, of_bound: bool, shape: &[usize]| {
            Dense::from_fn(shape, |i| if is_cut(end, i) == of_bound { slopes[end][i] } else { 0.0 })
        };
        self.limits.add(sums, count, [part(0, true, &shape)?, part(1, true, &shape)?])?;
        Ok([part(0, false, low.shape())?, part(1, false, low.shape())?])
    }
}
