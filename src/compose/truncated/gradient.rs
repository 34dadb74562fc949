//! The derivatives of a truncation: those of the base, less those of the mass that is kept.

use super::Window;
use crate::api::gradient::intervals::pull_between;
use crate::compose::toolkit::*;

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
        let (by_value, shares) = match at.of {
            Quantity::LogProb => {
                (sums.of(0..count).pull(base, 0, Pulled { values, ..at })?, at.weights.try_clone()?)
            }
            _ => self.pull_tail(base, Pulled { values, ..at }, &mut sums)?,
        };
        // The kept mass is the same for all the rows of a period.
        let mut totals = Dense::zeros(&slab.period_shape())?;
        totals.absorb(&shares.mapped(|_, share| -share));
        let ends =
            [&self.before.spread(totals.shape())?, &self.limits.high.spread(totals.shape())?];
        let by_bounds = pull_between(base, &mut sums.of(0..count), ends, &totals)?;
        self.limits.add(&mut sums, count, by_bounds).map(|()| by_value)
    }

    /// Adds the derivatives of the base's mass in a tail. Gives those in the values, and the weights of the kept mass.
    fn pull_tail(
        &self,
        base: &dyn RawDistribution,
        at: Pulled<'_>,
        sums: &mut Sums<'_>,
    ) -> Result<(Dense, Dense)> {
        let ([below, above], x) =
            (self.outside(base, at.values, at.values)?, self.confine(at.values)?);
        let (shape, count, is_sf) = (x.shape(), base.float_count(), at.of == Quantity::LogSf);
        let may_gain = base.may_gain_tails();
        // The larger tail's derivatives are those of the smaller, scaled. A mass of 0 has no log, though it may move.
        let upper = |i: usize| match below[i].min(above[i]) {
            f64::NEG_INFINITY if may_gain => is_sf,
            _ => above[i] < below[i],
        };
        let shares = at.weights.map(|i, weight| {
            if upper(i) == is_sf {
                weight
            } else {
                weighted(weight, -exp(-(above[i] - below[i]).abs()))
            }
        })?;
        let from =
            self.before.spread(shape)?.mapped(|i, before| if upper(i) { x[i] } else { before });
        let to =
            self.limits.high.spread(shape)?.mapped(|i, last| if upper(i) { last } else { x[i] });
        let [first, second] = pull_between(base, &mut sums.of(0..count), [&from, &to], &shares)?;
        let by_value = Dense::from_fn(shape, |i| if upper(i) { first[i] } else { second[i] })?;
        let by_bounds = [
            first.mapped(|i, slope| if upper(i) { 0.0 } else { slope }),
            second.mapped(|i, slope| if upper(i) { slope } else { 0.0 }),
        ];
        self.limits.add(sums, count, by_bounds).map(|()| (by_value, shares))
    }
}
