//! Draws from a batch of long rows of weights, such as the logits of a language model.
//!
//! One pass adds each row up by chunks. A draw picks a chunk by those sums, and then a class from
//! that chunk's weights alone, so no table has the size of the parameter.

use crate::drivers::draws;
use crate::drivers::instance::Instance;
use crate::drivers::tabulated::rows::{Rows, table};
use crate::dtype::DType;
use crate::error::Result;
use crate::random::{Noise, Source};
use crate::simd::{BLOCK, Lane, Native, Real, map_lanes};
use crate::tensor::walk::Walker;
use crate::tensor::{Dense, TensorMut, TensorRef, reduce};

pub(crate) const CHUNK: usize = 128;

pub(crate) struct Chunks {
    /// Whether the parameter holds logs.
    is_log: bool,
    /// The greatest number in each row.
    tops: Vec<f64>,
    /// The distribution of the chunk.
    pub(crate) sums: Rows,
}

/// Writes weights of at most 1.
fn weigh<T: Native>(is_log: bool, top: f64, given: &[T], weights: &mut [T]) {
    match is_log {
        true => map_lanes(
            &[given],
            weights,
            #[inline(always)]
            move |[x]: [Lane<T>; 1], [], []| (x - top).exp(),
        ),
        false => map_lanes(
            &[given],
            weights,
            #[inline(always)]
            move |[x]: [Lane<T>; 1], [], []| x / top,
        ),
    };
}

impl Chunks {
    /// Shorter rows are searched in tables.
    pub(crate) const LEAST_WIDTH: usize = 4 * CHUNK;

    pub(crate) fn new(instance: &Instance, is_log: bool) -> Result<Self> {
        if instance.dtype == DType::F64 {
            Self::add_up::<f64>(instance, is_log)
        } else {
            Self::add_up::<f32>(instance, is_log)
        }
    }

    fn add_up<T: Native>(instance: &Instance, is_log: bool) -> Result<Self> {
        let (given, count) = (&instance.tensors()[0], instance.batch.iter().product());
        let (inputs, width) = ([given], given.shape()[instance.batch.len()]);
        let (mut walker, chunks) = (Walker::new(&inputs, given.shape())?, width.div_ceil(CHUNK));
        let (mut tops, mut sums) = (table(count, 1)?, table(count, chunks)?);
        for ((top, sums), start) in
            tops.iter_mut().zip(sums.chunks_mut(chunks)).zip((0..).step_by(width))
        {
            (*top, walker.phase) = (f64::MIN, BLOCK - start % BLOCK);
            walker.blocks::<T>(start..start + width, 0, &mut |block| {
                *top = top.max(T::extremes(block.inputs[0]).1.to_f64());
                Ok(())
            })?;
            walker.blocks::<T>(start..start + width, 1, &mut |block| {
                let weights = &mut block.spare[0].0[..block.len];
                weigh(is_log, *top, block.inputs[0], weights);
                sums[(block.start - start) / CHUNK..]
                    .iter_mut()
                    .zip(weights.chunks(CHUNK))
                    .for_each(|(sum, chunk)| *sum = reduce::sum(chunk));
                Ok(())
            })?;
        }
        // Only drawn from, so the logs of its masses are never read.
        Ok(Self {
            is_log,
            tops,
            sums: Rows::new(&instance.batch, chunks, [sums, table(count, chunks)?], None)?,
        })
    }

    /// The weights of one chunk of a row.
    pub(crate) fn weights<'a>(
        &self,
        given: &TensorRef<'_>,
        number: usize,
        chunk: usize,
        room: &'a mut [f64; CHUNK],
    ) -> Result<&'a [f64]> {
        let width = given.shape()[given.shape().len() - 1];
        let (start, len) = (number * width + chunk * CHUNK, CHUNK.min(width - chunk * CHUNK));
        let part = Dense::part(given, given.shape(), start..start + len, &[len])?;
        weigh(self.is_log, self.tops[number], &part, &mut room[..len]);
        Ok(&room[..len])
    }

    pub(crate) fn sample(
        &self,
        given: &TensorRef<'_>,
        source: Source,
        out: TensorMut<'_>,
    ) -> Result<()> {
        let (numbers, row) = (self.sums.numbers(), self.sums.reader(true)?);
        out.fill_slabs(0, &[], 32, &|slab| {
            let uniforms = draws::noise(
                Noise::Uniform,
                source.of_events(1, slab.start).part(0, 2)?,
                &[slab.len(), 2],
            )?;
            let (mut draws, mut weights) = (slab.read(&numbers, &[])?, [0.0; CHUNK]);
            for (slot, &[u, v]) in draws.iter_mut().zip(uniforms.as_chunks().0) {
                let chunk = row(*slot).draw(u) as usize;
                let weights = self.weights(given, *slot as usize, chunk, &mut weights)?;
                // From whichever end the signed uniform is nearer to.
                let (mut left, mut chosen) = (v.abs() * reduce::sum(weights), 0);
                let len = weights.len();
                for k in (0..len)
                    .map(|k| if v > 0.0 { k } else { len - 1 - k })
                    .filter(|&k| weights[k] > 0.0)
                {
                    (left, chosen) = (left - weights[k], k);
                    if left <= 0.0 {
                        break;
                    }
                }
                *slot = (chunk * CHUNK + chosen) as f64;
            }
            Ok(draws)
        })
    }
}
