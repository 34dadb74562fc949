//! Log densities that come by the block, and where they go.

use crate::api::shell::scored_shape;
use crate::drivers::instance::Instance;
use crate::dtype::DType;
use crate::error::Result;
use crate::simd::exponentiate;
use crate::tensor::shape::Shape;
use crate::tensor::{Part, TensorMut, TensorRef, parallel, reduce};

/// One block of results.
pub(crate) enum Scores<'a> {
    F32(&'a [f32]),
    F64(&'a [f64]),
}

/// Where blocks of log densities go.
pub(crate) enum Sink<'a, 'b> {
    Store(&'a mut Part<'b>),
    /// Stores their exponentials.
    Exponentiate(&'a mut Part<'b>),
    Add(&'a mut f64),
}

impl Sink<'_, '_> {
    pub(crate) fn take(
        &mut self,
        start: usize,
        scores: Scores<'_>,
        spare: &mut [f64],
    ) -> Result<()> {
        match (self, scores) {
            (Self::Store(part), Scores::F32(scores)) => part.store(start, scores)?,
            (Self::Store(part), Scores::F64(scores)) => part.store(start, scores)?,
            (Self::Add(total), Scores::F32(scores)) => **total += reduce::sum(scores),
            (Self::Add(total), Scores::F64(scores)) => **total += reduce::sum(scores),
            (Self::Exponentiate(part), Scores::F64(scores)) => {
                let probs = &mut spare[..scores.len()];
                exponentiate(scores, probs);
                part.store(start, probs)?;
            }
            (Self::Exponentiate(_), Scores::F32(_)) => unreachable!("`prob` is computed in f64"),
        }
        Ok(())
    }
}

/// Scores a range of positions into a sink.
pub(crate) type Scorer<'a> = dyn Fn(std::ops::Range<usize>, Sink<'_, '_>) -> Result<()> + Sync + 'a;

/// A driver that scores by the block.
pub(crate) trait BlockScores {
    /// Prepares to score `value` broadcast to `shape`, and hands `run` the function that does it.
    fn score(
        &self,
        instance: &Instance,
        value: &TensorRef<'_>,
        shape: &[usize],
        in_f32: bool,
        run: &mut dyn FnMut(&Scorer<'_>) -> Result<()>,
    ) -> Result<()>;
}

impl dyn BlockScores {
    pub(crate) fn write(
        &self,
        instance: &Instance,
        value: &TensorRef<'_>,
        out: TensorMut<'_>,
        exponentiate: bool,
    ) -> Result<()> {
        // The exponential turns an absolute error into a relative one, too large in f32.
        let in_f32 =
            !exponentiate && out.dtype() != DType::F64 && instance.scores_in_f32(value.dtype());
        let (shape, mut out) = (Shape::from_slice(out.shape()), Some(out));
        self.score(instance, value, &shape, in_f32, &mut |scorer| {
            let Some(out) = out.take() else { return Ok(()) };
            out.fill(1, &|mut part| {
                let range = part.range();
                scorer(
                    range,
                    if exponentiate {
                        Sink::Exponentiate(&mut part)
                    } else {
                        Sink::Store(&mut part)
                    },
                )
            })
        })
    }

    pub(crate) fn sum(&self, instance: &Instance, value: &TensorRef<'_>) -> Result<f64> {
        let (shape, mut total) = (scored_shape(&instance.batch, &[], value.shape())?, 0.0);
        self.score(
            instance,
            value,
            &shape,
            instance.scores_in_f32(value.dtype()),
            &mut |scorer| {
                total = parallel::sum(0..shape.iter().product(), 1, &|range| {
                    let mut partial = 0.0;
                    scorer(range, Sink::Add(&mut partial)).map(|()| partial)
                })?;
                Ok(())
            },
        )?;
        Ok(total)
    }
}
