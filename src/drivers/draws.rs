//! Draws by the block, for any driver.

use crate::error::{Error, Result, error};
use crate::random::{Alias, Bulk, Draws, Noise, Slot, Source};
use crate::simd::{BLOCK, Lane, Native};
use crate::tensor::walk::Walker;
use crate::tensor::{Dense, TensorMut, TensorRef};

pub(crate) fn failed() -> Error {
    error!(Parameter, "the sampler found no draw for these parameters")
}

/// Draws `first` plus an index of the table; f32 holds every sum.
pub(crate) fn from_table(
    table: &Alias,
    first: f64,
    source: Source,
    out: TensorMut<'_>,
) -> Result<()> {
    let mut walker = Walker::new(&[], out.shape())?;
    walker.phase = source.offset % BLOCK;
    out.fill(1, &|mut part| {
        walker.blocks::<f32>(part.range(), 1, &mut |block| {
            let draws = &mut block.spare[0].0[..block.len];
            table.fill(source, block.start, first as f32, draws);
            part.store(block.start, draws)
        })
    })
}

/// Runs `sampler` on each block of the output, with this many scratch columns.
pub(crate) fn draw_blocks<T: Native>(
    scratch: usize,
    inputs: &[&TensorRef<'_>],
    source: Source,
    out: TensorMut<'_>,
    sampler: &(dyn Fn(&mut Bulk<'_, T>) -> Slot + Sync),
) -> Result<()> {
    let (mut walker, dtype) = (Walker::new(inputs, out.shape())?, out.dtype());
    walker.phase = source.offset % BLOCK;
    out.fill(1, &|mut part| {
        let mut last = Slot::parameter(0, false);
        walker.blocks::<T>(part.range(), scratch, &mut |block| {
            let (start, len, expected) = (block.start, block.len, last);
            let mut run = |draws: &mut Bulk<'_, T>| {
                last = sampler(draws);
                if last.has_nan { Err(failed()) } else { Ok(last) }
            };
            if let Some(out) = part.unchecked(start, len) {
                let mut draws = Bulk::new(source, block, dtype);
                draws.aim(expected, out);
                return run(&mut draws).map(|slot| draws.deliver(slot));
            }
            let mut draws = Bulk::new(source, block, dtype);
            let slot = run(&mut draws)?;
            part.store(start, draws.values(slot))
        })
    })
}

/// Writes `inverse` of each element of `numbers` and a signed uniform.
pub(crate) fn invert(
    numbers: &TensorRef<'_>,
    source: Source,
    out: TensorMut<'_>,
    inverse: &(dyn Fn(f64, f64) -> f64 + Sync),
) -> Result<()> {
    draw_blocks::<f64>(2, &[numbers], source, out, &|draws| {
        let u = draws.noise(Noise::Uniform);
        draws.map([Slot::parameter(0, false), u], |[number, u]| Lane(inverse(number.0, u.0)))
    })
}

/// Noise of one kind.
pub(crate) fn noise(kind: Noise, source: Source, shape: &[usize]) -> Result<Dense> {
    Dense::collect(shape, |out| draw_blocks::<f64>(1, &[], source, out, &|draws| draws.noise(kind)))
}
