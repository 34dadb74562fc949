//! The driver of families whose parameters list finitely many outcomes along their last axis.

use std::ops::Range;
use std::sync::Arc;

use rand::Rng;

use super::chunks::Chunks;
use super::engine::{Scorer, Scores};
use super::gradient::{GradientRequest, Pulled, Quantity, Rowwise};
use super::joint::Given;
use super::raw::AsRaw;
use super::rows::{Row, Rows};
use super::{Bound, Engine, Form, Method, Summary, Support, TailOp, sampling};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, error};
use crate::random::{Alias, Draws, Noise, Single, Source};
use crate::tensor::parallel::Memo;
use crate::tensor::reduce::Extent;
use crate::tensor::shape::{join, position, unravel};
use crate::tensor::walk::Walker;
use crate::tensor::{Dense, TensorMut, TensorRef, TryVec};

/// What the last axis of a finite family's last parameter lists.
#[derive(PartialEq)]
pub(crate) enum Listing {
    Weights,
    LogWeights,
    /// The borders between classes: one fewer.
    Borders,
    Atoms,
}

/// A finite family as a table of functions.
pub(crate) struct Finite {
    pub listing: Listing,
    pub check: fn(&Form, &[TensorRef<'_>], &[Extent]) -> Result<()>,
    /// From the parameters and the batch shape.
    pub rows: fn(&[TensorRef<'_>], &[usize]) -> Result<Rows>,
    pub gradient: fn(&Terms<'_>, &mut [&mut [f64]]) -> Result<()>,
}

/// Weighted log probabilities of ranges of outcomes under one distribution, to be differentiated.
pub(crate) struct Terms<'a> {
    /// Its row of each parameter.
    pub params: &'a [&'a [f64]],
    pub ln_masses: &'a [f64],
    /// The outcomes of each, the log of their mass, and its weight.
    pub ranges: &'a [(Range<usize>, f64, f64)],
}

/// What bulk draws come from.
pub(super) enum Plan<'a> {
    Alias(&'a Alias),
    Search(&'a Rows),
    Chunks(&'a Chunks),
}

impl Finite {
    fn width(&self, last: &[usize]) -> usize {
        last.last().map_or(0, |len| len + usize::from(self.listing == Listing::Borders))
    }

    pub(super) fn rows<'a>(&self, engine: &'a Engine) -> Result<&'a Rows> {
        let build = || (self.rows)(&engine.tensors(), &engine.batch).map(Arc::new);
        Ok(engine.cache.rows.get_or_try(build)?)
    }

    /// The outcomes of each distribution, along a last axis.
    pub(super) fn outcomes(&self, engine: &Engine) -> Result<Dense> {
        let rows = self.rows(engine)?;
        let (row, width) = (rows.reader(false)?, rows.width);
        Dense::from_fn(&join(&engine.batch, &[width]), |i| {
            row((i / width) as f64).outcome(i % width)
        })
    }

    /// The sums by chunks, for a batch of long rows of weights.
    fn chunks<'a>(&self, engine: &'a Engine) -> Result<Option<&'a Chunks>> {
        let is_log = self.listing == Listing::LogWeights;
        if !is_log && self.listing != Listing::Weights
            || engine.is_single()
            || self.width(engine.values[0].shape()) < Chunks::LEAST_WIDTH
        {
            return Ok(None);
        }
        Ok(Some(engine.cache.chunks.get_or_try(|| Chunks::new(engine, is_log).map(Arc::new))?))
    }

    pub(super) fn plan<'a>(&self, engine: &'a Engine) -> Result<Plan<'a>> {
        if let Some(chunks) = self.chunks(engine)? {
            return Ok(Plan::Chunks(chunks));
        }
        let rows = self.rows(engine)?;
        let first = rows.reader(false)?;
        let build = || Ok(Some(Arc::new((0.0, Alias::new(first(0.0).weights)?))));
        let is_tabulated =
            engine.is_single() && self.listing != Listing::Atoms && rows.width <= Alias::MAX_LEN;
        let table =
            if is_tabulated { engine.cache.alias.get_or_try(build)?.as_deref() } else { None };
        Ok(table.map_or(Plan::Search(rows), |table| Plan::Alias(&table.1)))
    }

    /// Writes `formula` of each element's row and values.
    fn map<const N: usize>(
        &self,
        engine: &Engine,
        values: [&TensorRef<'_>; N],
        out: TensorMut<'_>,
        formula: impl Fn(Row<'_>, [f64; N]) -> f64 + Sync,
    ) -> Result<()> {
        let rows = self.rows(engine)?;
        let (row, numbers) = (rows.reader(true)?, rows.numbers());
        out.map_blocks(&[&values[..], &[&numbers]].concat(), 32, &|_, columns, results| {
            for (i, result) in results.iter_mut().enumerate() {
                *result = formula(row(columns[N][i]), std::array::from_fn(|j| columns[j][i]));
            }
            Ok(())
        })
    }
}

fn draw_rows(
    rows: &Rows,
    numbers: &TensorRef<'_>,
    source: Source,
    out: TensorMut<'_>,
) -> Result<()> {
    let row = rows.reader(true)?;
    sampling::invert(numbers, source, out, &|number, u| row(number).draw(u))
}

impl Method for Finite {
    fn support(&self, engine: Option<&Engine>) -> Support {
        let width =
            engine.and_then(|engine| engine.values.last()).map(|last| self.width(last.shape()));
        let last = width
            .map_or(Bound::Derived("the last class"), |width| Bound::Fixed(width as f64 - 1.0));
        if self.listing == Listing::Atoms {
            Support::Atoms("values")
        } else {
            Support::Integers(Bound::ZERO, last)
        }
    }

    fn finite(&self) -> Option<&Finite> {
        Some(self)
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
        match self.plan(engine)? {
            Plan::Alias(table) => sampling::from_table(table, 0.0, source, out),
            Plan::Search(rows) => draw_rows(rows, &rows.numbers(), source, out),
            Plan::Chunks(chunks) => chunks.sample(&engine.tensors()[0], source, out),
        }
    }

    fn sample_chosen(
        &self,
        engine: &Engine,
        source: Source,
        chosen: &[usize],
        out: TensorMut<'_>,
    ) -> Result<()> {
        let numbers = Dense::from_fn(&[chosen.len()], |i| chosen[i] as f64)?;
        draw_rows(self.rows(engine)?, &numbers.tensor(), source, out)
    }

    fn draw_one(&self, engine: &Engine, rng: &mut dyn Rng, dtype: DType) -> Result<f64> {
        Ok(self.rows(engine)?.reader(true)?(0.0)
            .draw(Single { rng, dtype }.noise(Noise::Uniform).0))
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
        let (row, inputs) = (rows.reader(false)?, [&rows.numbers(), value]);
        let walker = Walker::new(&inputs, shape)?;
        run(&|range, mut sink| {
            walker.blocks::<f64>(range, 2, &mut |block| {
                let (scores, spare) = block.spare.split_at_mut(1);
                let (scores, values) = (&mut scores[0].0[..block.len], block.inputs[1]);
                if engine.is_single() {
                    let only = row(0.0);
                    scores.iter_mut().zip(values).for_each(|(score, &x)| *score = only.log_prob(x));
                } else {
                    let pairs = scores.iter_mut().zip(block.inputs[0]).zip(values);
                    pairs.for_each(|((score, &number), &x)| *score = row(number).log_prob(x));
                }
                sink.take(block.start, Scores::Double(scores), &mut spare[0].0)
            })
        })
    }

    fn score_one(&self, engine: &Engine, value: Scalar, _single: bool) -> Result<f64> {
        Ok(self.rows(engine)?.reader(false)?(0.0).log_prob(value.to_f64()))
    }

    fn tail(
        &self,
        engine: &Engine,
        op: TailOp,
        value: &TensorRef<'_>,
        out: TensorMut<'_>,
    ) -> Result<()> {
        self.map(engine, [value], out, |row, [value]| row.tail(op, value))
    }

    fn between(
        &self,
        engine: &Engine,
        ends: [&TensorRef<'_>; 2],
        out: TensorMut<'_>,
    ) -> Result<()> {
        self.map(engine, ends, out, |row, [low, high]| row.ln_between(low, high))
    }

    fn gradient(&self, engine: &Engine, request: GradientRequest<'_, '_>) -> Result<f64> {
        if request.of == Quantity::Draw {
            return Err(request.of.unsupported());
        }
        let (rows, of) = (self.rows(engine)?, request.of);
        let (row, given) = (
            rows.reader(of.tail().is_some())?,
            Given { form: engine.form, values: &engine.tensors(), dtype: engine.dtype },
        );
        let tables =
            (0..given.values.len()).map(|place| given.table(place)).collect::<Result<Vec<_>>>()?;
        request.by_slabs(
            engine,
            &|_, values| engine.as_raw().quantities(of, values),
            &mut |slab, Pulled { values, weights, .. }, sums| {
                let mut sums = Rowwise::of(engine, sums.params)?;
                for first in 0..slab.period {
                    let index = unravel(first, &slab.shape);
                    let row = row(position(&index, &engine.batch) as f64);
                    let own =
                        (first..values.len()).step_by(slab.period).filter(|&i| weights[i] != 0.0);
                    let ranges = own.map(|i| row.term(of, values[i], weights[i])).try_vec()?;
                    let params: Vec<_> = tables.iter().map(|table| table.row_at(&index)).collect();
                    sums.with_rows(&index, |out| {
                        (self.gradient)(
                            &Terms { params: &params, ln_masses: row.ln_masses, ranges: &ranges },
                            out,
                        )
                    })?;
                }
                Dense::from_fn(values.shape(), |i| 0.0 * weights[i])
            },
        )
    }

    fn moment(&self, engine: &Engine, moment: Summary, out: TensorMut<'_>) -> Result<()> {
        self.map(engine, [], out, |row, []| row.summary(moment))
    }
}
