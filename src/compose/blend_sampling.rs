//! The draws of a mixture: first each one's component, and then a draw from that.

use super::blend::{Blend, List};
use super::toolkit::*;
use crate::tensor::shape::position;

impl Blend {
    pub(super) fn sample(&self, parts: List<'_>, source: Source, out: TensorMut<'_>) -> Result<()> {
        let size = self.event.iter().product::<usize>();
        let is_direct = self.batched && has_chosen_draws(parts[0]);
        let scratch = if is_direct { size } else { self.scratch() };
        out.fill_slabs(self.event.len(), &self.batch, scratch, &|slab| {
            let source = source.of_events(size, slab.start);
            let picks = <dyn RawDistribution>::draws(&self.chooser, source, 0, &slab.shape)?;
            if is_direct {
                chosen_draws(parts[0], source.split(1), self.positions(parts[0], slab, &picks))
            } else {
                self.draw_and_select(parts, source, slab, &picks)
            }
        })
    }

    /// Where each picked component is in the batch of them all.
    fn positions(&self, all: &dyn RawDistribution, slab: &Slab<'_>, picks: &[f64]) -> Vec<usize> {
        let rows = &all.batch_shape()[..all.batch_shape().len() - 1];
        let firsts: Vec<_> = (0..slab.period)
            .map(|i| position(&unravel(i, &slab.shape), rows) * self.count())
            .collect();
        picks
            .iter()
            .zip(firsts.iter().cycle())
            .map(|(&pick, first)| first + pick as usize)
            .collect()
    }

    /// Draws the whole slab from each part that is picked anywhere, and keeps the picked events.
    fn draw_and_select(
        &self,
        parts: List<'_>,
        source: Source,
        slab: &Slab<'_>,
        picks: &[f64],
    ) -> Result<Dense> {
        let (size, count) = (self.event.iter().product::<usize>(), self.count());
        let width = if self.batched { count } else { 1 };
        let mut draws = Dense::zeros(&join(&slab.shape, &self.event))?;
        for (k, part) in parts.iter().enumerate() {
            let is_own = |pick: f64| self.batched || pick == k as f64;
            let own = if self.batched {
                part.draws(source.part(1, count)?, 0, &join(&slab.shape, &[count]))?
            } else if picks.contains(&(k as f64)) {
                part.draws(source, 1 + k as u64, &slab.shape)?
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
    let structure = d.structure();
    structure.engine().is_some()
        || d.name() == "independent" && structure.base().is_some_and(has_chosen_draws)
}

/// One event from each chosen position of the batch, so that the others cost nothing. The source's
/// positions count events.
fn chosen_draws(d: &dyn RawDistribution, source: Source, chosen: Vec<usize>) -> Result<Dense> {
    match (d.structure().engine(), d.structure().base()) {
        (Some(family), _) => family.sample_chosen(source, &chosen),
        (_, Some(base)) => {
            let group = d.event_size() / base.event_size().max(1);
            chosen_draws(
                base,
                source.part(0, group)?,
                chosen.iter().flat_map(|i| i * group..(i + 1) * group).collect(),
            )
        }
        _ => Err(unsupported("drawing from chosen components")),
    }
}
