//! The driver of families that list their outcomes.

use std::ops::Range;
use std::sync::OnceLock;

use rand::Rng;

use crate::api::gradient::request::Pulled;
use crate::api::gradient::request::{GradientRequest, Quantity};
use crate::api::gradient::sums::Rowwise;
use crate::api::operations::{Moment, TailOp};
use crate::api::raw::AsRaw;
use crate::api::shell::{expect_levels, expect_ordered};
use crate::api::support::{Bound, Support};
use crate::define::member::Member;
use crate::define::task::Estimator;
use crate::drivers::draws;
use crate::drivers::given::Given;
use crate::drivers::instance::{Cache, Driver, Instance};
use crate::drivers::scores::{BlockScores, Scorer, Scores};
use crate::drivers::tabulated::chunks::Chunks;
use crate::drivers::tabulated::rows::{Row, Rows, draw_from_weights};
use crate::dtype::{DType, Scalar};
use crate::error::{Result, error};
use crate::random::{Alias, Draws, Noise, Single, Source};
use crate::tensor::parallel::Memo;
use crate::tensor::reduce::Extent;
use crate::tensor::shape::{Shape, join, position, unravel};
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
    /// Trials, whose successes are counted: one fewer.
    Trials,
    /// Nothing: the parameters are counts, and this formula of them is the last outcome.
    Counts(&'static str),
}

/// A finite family as a table of functions.
pub(crate) struct Tabulated {
    pub listing: Listing,
    /// Rules beyond the constraints.
    pub check: fn(&Given<'_>, &[Extent]) -> Result<()>,
    /// From the parameters and the batch shape.
    pub rows: fn(&[TensorRef<'_>], &[usize]) -> Result<Rows>,
    pub gradient: fn(&Terms<'_>, &mut [&mut [f64]]) -> Result<()>,
    pub divergence: fn(&Member<'_>, &Member<'_>) -> Option<Result<f64>>,
    pub estimator: Estimator,
}

#[derive(Default)]
struct Tables {
    rows: OnceLock<Rows>,
    chunks: OnceLock<Chunks>,
    alias: OnceLock<Alias>,
}

impl Instance {
    pub(crate) fn tabulated(&self) -> Option<&'static Tabulated> {
        self.form.driven_by()
    }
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
pub(crate) enum Plan<'a> {
    Alias(&'a Alias),
    Search(&'a Rows),
    Chunks(&'a Chunks),
}

impl Tabulated {
    fn width(&self, last: &[usize]) -> usize {
        last.last().map_or(0, |len| {
            len + usize::from(matches!(self.listing, Listing::Borders | Listing::Trials))
        })
    }

    pub(crate) fn rows<'a>(&self, instance: &'a Instance) -> Result<&'a Rows> {
        instance
            .tables::<Tables>()
            .rows
            .get_or_try(|| (self.rows)(&instance.tensors(), &instance.batch))
    }

    /// The outcomes of each distribution, along a last axis.
    pub(crate) fn outcomes(&self, instance: &Instance) -> Result<Dense> {
        let rows = self.rows(instance)?;
        let (row, width) = (rows.reader(false)?, rows.width);
        Dense::from_fn(&join(&instance.batch, &[width]), |i| {
            row((i / width) as f64).outcome(i % width)
        })
    }

    /// The sums by chunks, for a batch of long rows of weights.
    fn chunks<'a>(&self, instance: &'a Instance) -> Result<Option<&'a Chunks>> {
        let is_log = self.listing == Listing::LogWeights;
        if !is_log && self.listing != Listing::Weights
            || instance.is_single()
            || self.width(instance.values[0].shape()) < Chunks::LEAST_WIDTH
        {
            return Ok(None);
        }
        instance.tables::<Tables>().chunks.get_or_try(|| Chunks::new(instance, is_log)).map(Some)
    }

    pub(crate) fn plan<'a>(&self, instance: &'a Instance) -> Result<Plan<'a>> {
        if let Some(chunks) = self.chunks(instance)? {
            return Ok(Plan::Chunks(chunks));
        }
        let rows = self.rows(instance)?;
        let first = rows.reader(false)?;
        match instance.is_single() && self.listing != Listing::Atoms && rows.width <= Alias::MAX_LEN
        {
            true => instance
                .tables::<Tables>()
                .alias
                .get_or_try(|| Alias::new(first(0.0).weights))
                .map(Plan::Alias),
            false => Ok(Plan::Search(rows)),
        }
    }

    /// Writes `formula` of each element's row and values.
    fn map<const N: usize>(
        &self,
        instance: &Instance,
        values: [&TensorRef<'_>; N],
        out: TensorMut<'_>,
        formula: impl Fn(Row<'_>, [f64; N]) -> f64 + Sync,
    ) -> Result<()> {
        let rows = self.rows(instance)?;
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
    draws::invert(numbers, source, out, &|number, u| row(number).draw(u))
}

impl Driver for Tabulated {
    fn support(&self, instance: Option<&Instance>) -> Support {
        let width = instance
            .and_then(|instance| instance.values.last())
            .map(|last| self.width(last.shape()));
        let last = width.map_or(
            Bound::Derived(if self.listing == Listing::Trials {
                "the number of trials"
            } else {
                "the last class"
            }),
            |width| Bound::Fixed(width as f64 - 1.0),
        );
        match self.listing {
            Listing::Atoms => Support::Atoms("values"),
            Listing::Counts(last) => Support::Integers(Bound::ZERO, Bound::Derived(last)),
            _ => Support::Integers(Bound::ZERO, last),
        }
    }

    fn is_reparameterized(&self) -> bool {
        false
    }

    fn prepare(&self, given: &Given<'_>, extents: &[Extent], cache: &mut Cache) -> Result<Shape> {
        let last = given.values.len() - 1;
        if given.params[last].rank > 0 && self.width(given.values[last].shape()) == 0 {
            return Err(error!(Shape, "the last axis of `{}` must not be empty", given.name(last)));
        }
        (self.check)(given, extents)?;
        cache.take();
        Ok(Shape::new())
    }

    /// Within this range, the scaling that a table gives its weights changes no bit of a draw.
    fn takes_numbers(&self, weights: &[f64]) -> bool {
        self.listing == Listing::Weights
            && weights.iter().all(|weight| *weight == 0.0 || (1e-100..1e100).contains(weight))
            && weights.iter().any(|&weight| weight > 0.0)
    }

    fn draw_from_numbers(&self, weights: &[f64], rng: &mut dyn Rng, dtype: DType) -> f64 {
        draw_from_weights(weights, Single { rng, dtype }.noise(Noise::Uniform).0)
    }

    fn sample(&self, instance: &Instance, source: Source, out: TensorMut<'_>) -> Result<()> {
        match self.plan(instance)? {
            Plan::Alias(table) => draws::from_table(table, 0.0, source, out),
            Plan::Search(rows) => draw_rows(rows, &rows.numbers(), source, out),
            Plan::Chunks(chunks) => chunks.sample(&instance.tensors()[0], source, out),
        }
    }

    fn sample_chosen(
        &self,
        instance: &Instance,
        source: Source,
        chosen: &[usize],
    ) -> Result<Dense> {
        let numbers = Dense::from_fn(&[chosen.len()], |i| chosen[i] as f64)?;
        Dense::collect(numbers.shape(), |out| {
            draw_rows(self.rows(instance)?, &numbers.tensor(), source, out)
        })
    }

    fn draw_one(&self, instance: &Instance, rng: &mut dyn Rng, dtype: DType) -> Result<f64> {
        Ok(self.rows(instance)?.reader(true)?(0.0)
            .draw(Single { rng, dtype }.noise(Noise::Uniform).0))
    }

    fn log_prob(
        &self,
        instance: &Instance,
        value: &TensorRef<'_>,
        out: TensorMut<'_>,
    ) -> Result<()> {
        <dyn BlockScores>::write(self, instance, value, out, false)
    }

    fn prob(&self, instance: &Instance, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        <dyn BlockScores>::write(self, instance, value, out, true)
    }

    fn sum_log_prob(&self, instance: &Instance, value: &TensorRef<'_>) -> Result<f64> {
        <dyn BlockScores>::sum(self, instance, value)
    }

    fn score_one(&self, instance: &Instance, value: Scalar, _in_f32: bool) -> Result<f64> {
        Ok(self.rows(instance)?.reader(false)?(0.0).log_prob(value.to_f64()))
    }

    fn tail(
        &self,
        instance: &Instance,
        op: TailOp,
        value: &TensorRef<'_>,
        out: TensorMut<'_>,
    ) -> Result<()> {
        expect_levels(op, value)?;
        self.map(instance, [value], out, |row, [value]| row.tail(op, value))
    }

    fn between(
        &self,
        instance: &Instance,
        ends: [&TensorRef<'_>; 2],
        out: TensorMut<'_>,
    ) -> Result<()> {
        expect_ordered(ends[0], ends[1])?;
        self.map(instance, ends, out, |row, [low, high]| row.ln_between(low, high))
    }

    fn gradient(&self, instance: &Instance, request: GradientRequest<'_, '_>) -> Result<f64> {
        if request.of == Quantity::Draw {
            return Err(request.of.unsupported());
        }
        let (rows, of) = (self.rows(instance)?, request.of);
        let (row, given) = (
            rows.reader(of.tail().is_some())?,
            Given {
                params: instance.form.params,
                values: &instance.tensors(),
                dtype: instance.dtype,
            },
        );
        let tables =
            (0..given.values.len()).map(|place| given.table(place)).collect::<Result<Vec<_>>>()?;
        request.by_slabs(
            instance,
            &|_, values| instance.as_raw().quantities(of, values),
            &|slab, Pulled { values, weights, .. }, sums| {
                let mut sums = Rowwise::of(instance, sums.params)?;
                for first in 0..slab.period {
                    let index = unravel(first, &slab.shape);
                    let row = row(position(&index, &instance.batch) as f64);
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

    fn moment(&self, instance: &Instance, moment: Moment, out: TensorMut<'_>) -> Result<()> {
        self.map(instance, [], out, |row, []| row.summary(moment.into()))
    }
}

impl BlockScores for Tabulated {
    fn score(
        &self,
        instance: &Instance,
        value: &TensorRef<'_>,
        shape: &[usize],
        _in_f32: bool,
        run: &mut dyn FnMut(&Scorer<'_>) -> Result<()>,
    ) -> Result<()> {
        let rows = self.rows(instance)?;
        let (row, inputs) = (rows.reader(false)?, [&rows.numbers(), value]);
        let walker = Walker::new(&inputs, shape)?;
        run(&|range, mut sink| {
            walker.blocks::<f64>(range, 2, &mut |block| {
                let (scores, spare) = block.spare.split_at_mut(1);
                let (scores, values) = (&mut scores[0].0[..block.len], block.inputs[1]);
                if instance.is_single() {
                    let only = row(0.0);
                    scores.iter_mut().zip(values).for_each(|(score, &x)| *score = only.log_prob(x));
                } else {
                    let pairs = scores.iter_mut().zip(block.inputs[0]).zip(values);
                    pairs.for_each(|((score, &number), &x)| *score = row(number).log_prob(x));
                }
                sink.take(block.start, Scores::F64(scores), &mut spare[0].0)
            })
        })
    }
}
