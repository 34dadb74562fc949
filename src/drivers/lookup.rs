//! The tables that a distribution is drawn or scored from, in 32-bit words, for a GPU to look up.

use crate::drivers::elementwise::sampling;
use crate::drivers::instance::Instance;
use crate::drivers::tabulated::chunks::CHUNK;
use crate::drivers::tabulated::driver::Plan;
use crate::drivers::tabulated::rows::{Row, Rows};
use crate::error::Result;
use crate::random::Alias;
use crate::tensor::allocate;

/// How a table is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Reading {
    /// The entries of an alias table, and then its low words.
    Alias,
    /// For each class, the greatest 64 bits that draw it or an earlier one: low word, high word.
    Search,
    /// A lookup among the chunks of a row, and then among the classes within each chunk.
    Chunks,
    /// Log masses, as f32.
    #[cfg(feature = "gpu")]
    Scores,
}

/// One row of `width` words for each distribution of the batch.
#[cfg_attr(not(feature = "gpu"), expect(dead_code))]
pub(crate) struct Lookup {
    pub reading: Reading,
    pub words: Vec<u32>,
    pub width: usize,
    /// The first count of an alias table; else the number of classes.
    pub extra: i32,
}

impl Lookup {
    fn of_alias(first: f64, table: &Alias) -> Self {
        let words = table.words();
        Self { reading: Reading::Alias, width: words.len(), words, extra: first as i32 }
    }

    fn by_rows(
        reading: Reading,
        instance: &Instance,
        [classes, width]: [usize; 2],
        mut write: impl FnMut(usize, &mut [u32]) -> Result<()>,
    ) -> Result<Self> {
        let words = allocate(&[instance.batch.iter().product(), width], |words| {
            words.chunks_mut(width).enumerate().try_for_each(|(number, row)| write(number, row))
        })?;
        Ok(Self { reading, words: words.into_raw_vec_and_offset().0, width, extra: classes as i32 })
    }

    /// What the CPU draws from, unless it uses the family's sampler.
    pub(crate) fn of_draws(instance: &Instance) -> Result<Option<Self>> {
        let Some(finite) = instance.tabulated() else {
            let table = instance.elementwise().map(|family| sampling::table_of(family, instance));
            return Ok(table
                .transpose()?
                .flatten()
                .map(|(first, table)| Self::of_alias(*first, table)));
        };
        Ok(Some(match finite.plan(instance)? {
            Plan::Alias(table) => Self::of_alias(0.0, table),
            Plan::Search(rows) => {
                let row = rows.reader(true)?;
                Self::by_rows(
                    Reading::Search,
                    instance,
                    [rows.width, 2 * rows.width],
                    |number, words| {
                        thresholds(&row(number as f64), words);
                        Ok(())
                    },
                )?
            }
            Plan::Chunks(chunks) => {
                let (given, row) = (&instance.tensors()[0], chunks.sums.reader(true)?);
                let (classes, count) = (given.shape()[instance.batch.len()], chunks.sums.width);
                Self::by_rows(
                    Reading::Chunks,
                    instance,
                    [classes, 2 * (count + classes)],
                    |number, words| {
                        let (head, rest) = words.split_at_mut(2 * count);
                        thresholds(&row(number as f64), head);
                        for (chunk, words) in rest.chunks_mut(2 * CHUNK).enumerate() {
                            let weights =
                                chunks.weights(given, number, chunk, &mut [0.0; CHUNK])?.to_vec();
                            let len = weights.len();
                            let within = Rows::new(&[], len, [weights, vec![0.0; len]], None)?;
                            thresholds(&within.reader(true)?(0.0), words);
                        }
                        Ok(())
                    },
                )?
            }
        }))
    }

    /// The log masses of a finite family.
    #[cfg(feature = "gpu")]
    pub(crate) fn of_scores(instance: &Instance) -> Result<Option<Self>> {
        let Some(finite) = instance.tabulated() else {
            return Ok(None);
        };
        let rows = finite.rows(instance)?;
        let row = rows.reader(false)?;
        let lookup = Self::by_rows(Reading::Scores, instance, [rows.width; 2], |number, words| {
            let logs = row(number as f64).ln_masses;
            words.iter_mut().zip(logs).for_each(|(word, &log)| *word = (log as f32).to_bits());
            Ok(())
        });
        lookup.map(Some)
    }
}

/// Each comes from the nearer end, as in `Row::draw`, so that both tails keep their digits.
fn thresholds(row: &Row<'_>, words: &mut [u32]) {
    let (bits, mut threshold) = (|mass: f64| (mass * u64::MAX as f64) as u64, 0);
    for (pair, (&below, &above)) in words.chunks_mut(2).zip(row.below.iter().zip(row.above)) {
        threshold = threshold.max(if below < 0.5 { bits(below) } else { u64::MAX - bits(above) });
        pair.copy_from_slice(&[threshold as u32, (threshold >> 32) as u32]);
    }
}
