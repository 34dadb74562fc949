//! Families whose parameters list finitely many outcomes along their last axis.

use std::sync::{Arc, OnceLock};

use ndarray::ArrayD;
use rand::Rng;

use super::engine::{Scorer, Scores};
use super::{Bound, Engine, Form, Method, Support, sampling};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, error};
use crate::random::{Alias, Draws, Noise, Single, Source};
use crate::simd::{Lane, Real, map_lanes};
use crate::tensor::reduce::Extent;
use crate::tensor::walk::Walker;
use crate::tensor::{AsTensor, TensorMut, TensorRef, allocate};

/// One distribution over `0..width` for each element of the batch.
pub(crate) struct Rows {
    pub width: usize,
    /// Row by row.
    pub ln_masses: Vec<f64>,
    /// Each row's number, in the batch shape.
    numbers: ArrayD<f64>,
    sums: OnceLock<Result<Sums>>,
}

/// For each outcome, the mass up to and including it, and the mass above it.
pub(crate) struct Sums {
    pub below: Vec<f64>,
    pub above: Vec<f64>,
}

/// A table of f64 whose allocation may fail.
pub(crate) fn table(rows: usize, width: usize) -> Result<Vec<f64>> {
    Ok(allocate::<f64>(&[rows, width], |_| Ok(()))?.into_raw_vec_and_offset().0)
}

pub(crate) fn exponentiate(logs: &[f64], out: &mut [f64]) {
    map_lanes(
        &[logs],
        out,
        #[inline(always)]
        |[log]: [Lane<f64>; 1], [], []| log.exp(),
    );
}

impl Rows {
    pub(crate) fn new(batch: &[usize], width: usize, ln_masses: Vec<f64>) -> Result<Self> {
        let numbers = allocate(batch, |numbers| {
            numbers.iter_mut().enumerate().for_each(|(row, slot)| *slot = row as f64);
            Ok(())
        })?;
        Ok(Self { width, ln_masses, numbers, sums: OnceLock::new() })
    }

    pub(crate) fn row<'a>(&self, table: &'a [f64], row: f64) -> &'a [f64] {
        &table[row as usize * self.width..][..self.width]
    }

    pub(crate) fn sums(&self) -> Result<&Sums> {
        let sums = self.sums.get_or_init(|| {
            let count = self.numbers.len();
            let (mut below, mut above) = (table(count, self.width)?, table(count, self.width)?);
            exponentiate(&self.ln_masses, &mut below);
            for (below, above) in below.chunks_mut(self.width).zip(above.chunks_mut(self.width)) {
                // Compensated, so that the error does not grow with the width.
                let running = || {
                    let (mut sum, mut lost) = (0.0, 0.0);
                    move |mass: f64| {
                        let (old, term) = (sum, mass + lost);
                        sum += term;
                        lost = term - (sum - old);
                        if mass == 0.0 {
                            sum = old;
                        }
                        sum
                    }
                };
                let (mut down, mut up) = (running(), running());
                (1..self.width).rev().for_each(|k| above[k - 1] = down(below[k]));
                below.iter_mut().for_each(|mass| *mass = up(*mass));
            }
            Ok(Sums { below, above })
        });
        sums.as_ref().map_err(Clone::clone)
    }

    fn log_prob(&self, row: f64, x: f64) -> f64 {
        match self.row(&self.ln_masses, row).get(x as usize) {
            Some(&ln_mass) if x as usize as f64 == x => ln_mass,
            _ if x.is_nan() => x,
            _ => f64::NEG_INFINITY,
        }
    }

    /// Inverts a signed uniform, from whichever end is nearer.
    fn invert(&self, sums: &Sums, row: f64, u: f64) -> f64 {
        let outcome = match u > 0.0 {
            true => self.row(&sums.below, row).partition_point(|&mass| mass < u),
            false => self.row(&sums.above, row).partition_point(|&mass| mass >= -u),
        };
        outcome as f64
    }
}

/// A finite family as a table of functions.
pub(crate) struct Finite {
    /// The outcomes beyond the length of the last parameter's last axis.
    pub extra: usize,
    pub check: fn(&Form, &[TensorRef<'_>], &[Extent]) -> Result<()>,
    pub rows: fn(&[TensorRef<'_>], &[usize]) -> Result<Rows>,
}

impl Finite {
    fn width(&self, last: &[usize]) -> usize {
        last.last().map_or(0, |len| len + self.extra)
    }

    fn rows<'a>(&self, engine: &'a Engine) -> Result<&'a Rows> {
        let build = || (self.rows)(&engine.tensors(), &engine.batch).map(Arc::new);
        engine.cache.rows.get_or_init(build).as_deref().map_err(Clone::clone)
    }
}

impl Method for Finite {
    fn support(&self, engine: Option<&Engine>) -> Support {
        let width =
            engine.and_then(|engine| engine.values.last()).map(|last| self.width(last.shape()));
        let last = width
            .map_or(Bound::Derived("the last class"), |width| Bound::Fixed(width as f64 - 1.0));
        Support::Integers(Bound::ZERO, last)
    }

    fn check(&self, form: &Form, values: &[TensorRef<'_>], extents: &[Extent]) -> Result<()> {
        let last = values.len() - 1;
        if self.width(values[last].shape()) == 0 {
            return Err(error!(
                Shape,
                "the last axis of `{}` must not be empty", form.params[last].name
            ));
        }
        (self.check)(form, values, extents)
    }

    fn sample(&self, engine: &Engine, source: Source, out: TensorMut<'_>) -> Result<()> {
        let rows = self.rows(engine)?;
        let tabulate = || {
            let mut masses = vec![0.0; rows.width];
            exponentiate(&rows.ln_masses, &mut masses);
            Some(Arc::new((0.0, Alias::new(&masses))))
        };
        if engine.is_single()
            && rows.width <= Alias::MAX_LEN
            && let Some(table) = engine.cache.alias.get_or_init(tabulate)
        {
            return sampling::from_table(&table.1, 0.0, source, out);
        }
        let sums = rows.sums()?;
        sampling::draw_blocks::<f64>(&[&rows.numbers.as_tensor()], source, out, &|draws| {
            let u = draws.noise(Noise::Uniform);
            let row = crate::random::Slot::parameter(0, false);
            draws.map([row, u], |[row, u]| Lane(rows.invert(sums, row.0, u.0)))
        })
    }

    fn draw_one(&self, engine: &Engine, rng: &mut dyn Rng, dtype: DType) -> Result<f64> {
        let rows = self.rows(engine)?;
        Ok(rows.invert(rows.sums()?, 0.0, Single { rng, dtype }.noise(Noise::Uniform).0))
    }

    fn score(
        &self,
        engine: &Engine,
        value: &TensorRef<'_>,
        shape: &[usize],
        _single: bool,
        run: &mut dyn FnMut(&Scorer<'_>) -> Result<()>,
    ) -> Result<()> {
        let rows = self.rows(engine)?;
        let inputs = [&rows.numbers.as_tensor(), value];
        let walker = Walker::new(&inputs, shape)?;
        run(&|range, mut sink| {
            walker.blocks::<f64>(range, 2, &mut |block| {
                let (scores, spare) = block.spare.split_at_mut(1);
                let scores = &mut scores[0].0[..block.len];
                for ((score, &row), &x) in
                    scores.iter_mut().zip(block.inputs[0]).zip(block.inputs[1])
                {
                    *score = rows.log_prob(row, x);
                }
                sink.take(block.start, Scores::Double(scores), &mut spare[0].0)
            })
        })
    }

    fn score_one(&self, engine: &Engine, value: Scalar, _single: bool) -> Result<f64> {
        Ok(self.rows(engine)?.log_prob(0.0, value.to_f64()))
    }
}
