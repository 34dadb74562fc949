//! Spreading the slabs of a request over threads. The tasks depend on the shapes alone, so the bits do not depend on
//! the threads.

use std::ops::Range;

use smallvec::SmallVec;

use crate::api::gradient::request::GradientRequest;
use crate::error::Result;
use crate::tensor::{Dense, Slab, Slabs, parallel};

/// The sums for the value and for each parameter, where they are wanted.
type Results = SmallVec<[Option<Dense>; 4]>;

/// Adds one slab's derivatives in the parameters to their sums. Gives the weighted sum of the quantity, and the
/// derivatives in the values.
type Job<'a> = dyn Fn(&Slab<'_>, &mut [Option<Dense>]) -> Result<(f64, Dense)> + Sync + 'a;

/// The least numbers of the values in a task.
const TASK: usize = 1 << 13;

impl GradientRequest<'_, '_> {
    /// Runs `job` on each slab, and writes the sums, which start as these zeros.
    pub(crate) fn by_tasks(
        self,
        slabs: &Slabs,
        event: &[usize],
        mut sums: Results,
        job: &Job<'_>,
    ) -> Result<f64> {
        let (len, size) =
            (self.shape.iter().product::<usize>(), event.iter().product::<usize>().max(1));
        // Where each position has a value of its own, the tasks write to their own parts of those derivatives.
        let mut by_value = sums[0].take_if(|sum| sum.len() == len * size);
        let task = |range: Range<usize>, mut own: &mut [f64], mut sums: Results| {
            let mut total = 0.0;
            for slab in slabs.within(range) {
                let (part, slopes) = job(&slab, &mut sums[1..])?;
                total += part;
                sums[0].iter_mut().for_each(|sum| slab.add(&slopes, event, sum));
                if let Some(slots) = own.split_off_mut(..slab.len() * size) {
                    slots.iter_mut().zip(&*slopes).for_each(|(slot, slope)| *slot += slope);
                }
            }
            Ok((total, sums))
        };
        // Each task has a copy of the other sums, so it must have more values than those have elements.
        let numbers = TASK.max(2 * sums.iter().flatten().map(|sum| sum.len()).sum::<usize>());
        let (grain, own) =
            (numbers.div_ceil(size).next_multiple_of(slabs.len()), by_value.as_deref_mut());
        let (total, mut sums) = if len <= grain {
            task(0..len, own.unwrap_or_default(), sums)?
        } else {
            let zeros = || {
                sums.iter()
                    .map(|sum| sum.as_ref().map(Dense::try_clone).transpose())
                    .collect::<Result<_>>()
            };
            parallel::reduce(
                0..len,
                [grain, 64 * size],
                own.unwrap_or_default(),
                &|own: &mut [f64], len| own.split_at_mut((len * size).min(own.len())),
                &|range, own| task(range, own, zeros()?),
                &|(first, mut own): (f64, Results), (second, other)| {
                    let pairs = own.iter_mut().flatten().zip(other.iter().flatten());
                    pairs.for_each(|(own, other)| own.absorb(other));
                    (first + second, own)
                },
            )?
        };
        sums[0] = by_value.or(sums[0].take());
        self.finish(sums).map(|()| total)
    }
}
