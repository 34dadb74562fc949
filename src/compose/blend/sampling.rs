//! The draws of a mixture: first each one's component, and then a draw from that.

use std::ops::DerefMut;

use super::{Blend, List};
use crate::api::raw::Kind;
use crate::compose::independent::Grouping;
use crate::compose::toolkit::*;
use crate::drivers::instance::Instance;
use crate::tensor::shape::position;
use crate::unrounded::leaf::Leaf;

/// Draws, which are rounded or not.
pub(super) trait Drawn: DerefMut<Target = [Self::Number]> + Sized {
    type Number: Copy;

    fn zeros(shape: &[usize]) -> Result<Self>;

    /// In this whole shape.
    fn of(d: &dyn RawDistribution, source: Source, shape: &[usize]) -> Result<Self>;

    /// One event from each chosen position of a family's batch.
    fn chosen(family: &Instance, source: Source, chosen: &[usize]) -> Result<Self>;
}

impl Drawn for Dense {
    type Number = f64;

    fn zeros(shape: &[usize]) -> Result<Self> {
        Self::zeros(shape)
    }

    fn of(d: &dyn RawDistribution, source: Source, shape: &[usize]) -> Result<Self> {
        Self::collect(shape, |out| d.write_sample(source, out))
    }

    fn chosen(family: &Instance, source: Source, chosen: &[usize]) -> Result<Self> {
        family.sample_chosen(source, chosen)
    }
}

impl Drawn for Points {
    type Number = Precise;

    fn zeros(shape: &[usize]) -> Result<Self> {
        Self::from_fn(shape, |_| Precise::exact(0.0))
    }

    fn of(d: &dyn RawDistribution, source: Source, shape: &[usize]) -> Result<Self> {
        d.precise_draws(source, shape)
    }

    fn chosen(family: &Instance, source: Source, chosen: &[usize]) -> Result<Self> {
        Leaf::chosen_draws(family, source, chosen)
    }
}

impl Blend {
    pub(in crate::compose) fn sample(
        &self,
        parts: List<'_>,
        source: Source,
        out: TensorMut<'_>,
    ) -> Result<()> {
        out.fill_slabs(self.event.len(), &self.batch, self.scratch_of_draws(parts), &|slab| {
            self.draws(parts, source, slab)
        })
    }

    fn is_direct(&self, parts: List<'_>) -> bool {
        self.batched && has_chosen_draws(parts[0])
    }

    pub(super) fn scratch_of_draws(&self, parts: List<'_>) -> usize {
        if self.is_direct(parts) { self.event.iter().product() } else { self.scratch() }
    }

    pub(super) fn draws<T: Drawn>(
        &self,
        parts: List<'_>,
        source: Source,
        slab: &Slab<'_>,
    ) -> Result<T> {
        let source = source.of_events(self.event.iter().product(), slab.start);
        let picks = <dyn RawDistribution>::draws(&self.chooser, source, 0, &slab.shape)?;
        if self.is_direct(parts) {
            chosen_draws(parts[0], source.split(1), self.positions(parts[0], slab, &picks)?)
        } else {
            self.draw_and_select(parts, source, slab, &picks)
        }
    }

    /// Where each picked component is in the batch of them all.
    fn positions(
        &self,
        all: &dyn RawDistribution,
        slab: &Slab<'_>,
        picks: &[f64],
    ) -> Result<Vec<usize>> {
        let rows = &all.batch_shape()[..all.batch_shape().len() - 1];
        let firsts = (0..slab.period)
            .map(|i| position(&unravel(i, &slab.shape), rows) * self.count())
            .try_vec()?;
        picks
            .iter()
            .zip(firsts.iter().cycle())
            .map(|(&pick, first)| first + pick as usize)
            .try_vec()
    }

    /// Draws the whole slab from each part that is picked anywhere, and keeps the picked events.
    fn draw_and_select<T: Drawn>(
        &self,
        parts: List<'_>,
        source: Source,
        slab: &Slab<'_>,
        picks: &[f64],
    ) -> Result<T> {
        let (size, count) = (self.event.iter().product::<usize>(), self.count());
        let (width, shape) = (if self.batched { count } else { 1 }, join(&slab.shape, &self.event));
        let mut draws = T::zeros(&shape)?;
        for (k, &part) in parts.iter().enumerate() {
            let is_own = |pick: f64| self.batched || pick == k as f64;
            let own = if self.batched {
                T::of(
                    part,
                    source.part(1, count)?.part(0, size)?,
                    &join(&join(&slab.shape, &[count]), &self.event),
                )?
            } else if picks.contains(&(k as f64)) {
                T::of(part, source.part(1 + k as u64, size)?, &shape)?
            } else {
                continue;
            };
            for (i, &pick) in picks.iter().enumerate().filter(|pick| is_own(*pick.1)) {
                draws[i * size..][..size]
                    .copy_from_slice(&own[(i * width + pick as usize - k) * size..][..size]);
            }
        }
        Ok(draws)
    }
}

/// Whether [`chosen_draws`] can draw from it.
fn has_chosen_draws(d: &dyn RawDistribution) -> bool {
    match d.structure().0 {
        Some(Kind::Wrapper(_, core, _)) => {
            core.is::<Grouping>() && d.structure().base().is_some_and(has_chosen_draws)
        }
        kind => kind.is_some(),
    }
}

/// One event from each chosen position of the batch, so that the others cost nothing. The source's
/// positions count events.
fn chosen_draws<T: Drawn>(
    d: &dyn RawDistribution,
    source: Source,
    chosen: Vec<usize>,
) -> Result<T> {
    match (d.structure().instance(), d.structure().base()) {
        (Some(family), _) => T::chosen(family, source, &chosen),
        (_, Some(base)) => {
            let group = d.event_size() / base.event_size().max(1);
            chosen_draws(
                base,
                source.part(0, group)?,
                chosen.iter().flat_map(|i| i * group..(i + 1) * group).try_vec()?,
            )
        }
        _ => Err(unsupported("drawing from chosen components")),
    }
}
