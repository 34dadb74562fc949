//! The multivariate normal and the Dirichlet. The CPU factorises and normalises once, and kernels do the rest.

use std::collections::BTreeMap;
use std::sync::{LazyLock, OnceLock};

use super::context::Context;
use super::job::{Job, Operand, Params};
use super::kernel::{Same, Task, VALUE};
use super::pieces::Pieces;
use super::queue::{Gpu, Left, Repair};
use super::{DeviceElement, DeviceTensor};
use crate::api::raw::RawDistribution;
use crate::drivers::draws::failed;
use crate::drivers::instance::{Form, Instance};
use crate::dtype::DType;
use crate::error::Result;
use crate::linalg::Lower;
use crate::random::gamma::with_gamma;
use crate::random::{Draws, Noise, Sampler, Source, lanes};
use crate::simd::scalar::ln;
use crate::simd::{HALF_LN_TAU, Real};
use crate::tensor::parallel::Memo;
use crate::tensor::shape::{Shape, join, position, unravel};
use crate::tensor::{Dense, TensorRef, allocate};

/// A thread loops over an event, and a driver may cut a loop short after 65,535 rounds in all.
const MAX_WIDTH: usize = 1 << 14;
/// Below this a concentration's logs of gamma draws could overflow.
const LEAST_CONCENTRATION: f64 = 1e-20;

static NORMALS: LazyLock<Sampler<f32>> =
    LazyLock::new(|| Sampler::record(DType::F32, 0, &|draws| draws.noise(Noise::Normal)));
static LN_GAMMAS: LazyLock<Sampler<f32>> = LazyLock::new(|| {
    Sampler::record(DType::F32, 1, &|draws| {
        with_gamma(draws, 0, |draws, g| lanes!(draws, |g| g.ln()), |_, ln_g| ln_g)
    })
});

/// The tables of `rows.wgsl`, which are built on first use.
#[derive(Default)]
pub(super) struct Vectors {
    /// The locations, or the concentrations.
    first: OnceLock<Operand>,
    factors: OnceLock<Operand>,
    scores: OnceLock<Operand>,
}

fn is_normal(instance: &Instance) -> bool {
    instance.form.name == "multivariate_normal"
}

/// A table with a row of `width` numbers for each of `source`.
fn table(
    gpu: &Gpu,
    source: &Dense,
    width: usize,
    row: impl Fn(usize, &[f64]) -> Result<Vec<f64>>,
) -> Result<Operand> {
    let words = allocate(&join(source.lead(), &[width]), |words: &mut [u32]| {
        for (number, (words, given)) in
            words.chunks_mut(width).zip(source.chunks(source.width())).enumerate()
        {
            words
                .iter_mut()
                .zip(row(number, given)?)
                .for_each(|(word, own)| *word = (own as f32).to_bits());
        }
        Ok(())
    })?;
    Ok(Operand::of_rows(
        &Pieces::of_words(gpu, words.as_slice().unwrap_or_default(), width)?.into(),
        source.lead(),
    ))
}

/// The same rows, for a job over the elements of events.
fn for_elements(mut rows: Operand) -> Option<Operand> {
    rows.shape.push(1);
    Some(rows)
}

impl Vectors {
    pub(super) fn takes(form: &Form) -> bool {
        form.is_built_in() && ["multivariate_normal", "dirichlet"].contains(&form.name)
    }

    /// The length of an event, if the kernels take it in this whole shape: each tensor must lie in one buffer.
    fn width(gpu: &Gpu, instance: &Instance, shape: &[usize]) -> Option<usize> {
        let (d, len) = (instance.event_shape()[0], shape.iter().product::<usize>());
        let row = if is_normal(instance) { d.checked_mul(d)? } else { 2 * d };
        (shape.last() == Some(&d)
            && (2..=MAX_WIDTH).contains(&d)
            && row < gpu.piece
            && (1..=gpu.piece).contains(&len))
        .then_some(d)
    }

    fn first(&self, gpu: &Gpu, instance: &Instance, d: usize) -> Result<Operand> {
        self.first
            .get_or_try(|| {
                table(gpu, &Dense::of(&instance.tensors()[0])?, d, |_, row| Ok(row.into()))
            })
            .cloned()
    }

    /// Says whether the kernels can.
    pub(super) fn draw<S: DeviceElement>(
        &self,
        instance: &Instance,
        source: Source,
        out: &DeviceTensor<S>,
    ) -> Result<bool> {
        let (Some((gpu, pieces)), Some(prepared), shape) =
            (out.on_gpu(), instance.joint(), out.shape())
        else {
            return Ok(false);
        };
        let Some(d) = Self::width(gpu, instance, shape) else { return Ok(false) };
        let (device, lead, name) =
            (out.device(), Shape::from_slice(&shape[..shape.len() - 1]), instance.form.name);
        let (rows, noise_source) = (join(&lead, &[1]), source.of_events(d, 0).part(0, d)?);
        let noise = |sampler| Job {
            source: Some(noise_source),
            ..Job::new(Task::Draw(Same(sampler)), shape)
        };
        if is_normal(instance) {
            let factors = self.factors.get_or_try(|| {
                table(gpu, &prepared.tables()[0], d * d + 1, |_, factor| {
                    Ok([&[0.0], factor].concat())
                })
            })?;
            let job = Job::of_rows("normal_draw", shape, (d, 0))
                .with(0, for_elements(factors.clone()))
                .with(1, for_elements(self.first(gpu, instance, d)?))
                .with(VALUE, DeviceTensor::filled(device, noise(&NORMALS))?.rows(&rows));
            let instance = instance.clone();
            let fix = move |_: &Context, left: &Left| {
                let mut bits = Vec::new();
                for event in left.chunk_by(|a, b| a.0 / d == b.0 / d) {
                    let row = event[0].0 / d;
                    let chosen = position(&unravel(row, &lead), &instance.batch);
                    let draw = instance.sample_chosen(source.of_events(d, row), &[chosen])?;
                    bits.extend(event.iter().map(|own| (draw[own.0 % d] as f32).to_bits()));
                }
                Ok(bits)
            };
            return gpu
                .enqueue(job, pieces, Some(Repair { name, fix: Box::new(fix) }))
                .map(|()| true);
        }
        let given = self.first(gpu, instance, d)?;
        if instance.extents[0].low < LEAST_CONCENTRATION || given.pieces.pieces.len() > 1 {
            return Ok(false);
        }
        let concentrations = Operand::of_elements(&given.pieces, &join(&given.shape, &[d]));
        let job = Job {
            params: Params { varying: 1, ..Params::default() },
            ..noise(&LN_GAMMAS).with(0, Some(concentrations))
        };
        let repair = Repair::each(name, move |position, inputs| {
            let (a, mut log) = (f32::from_bits(inputs[0]), [0.0f32]);
            let (given, out) =
                (crate::AsTensor::as_tensor(&a), crate::TensorMut::flat(&mut log, &[]));
            let (scratch, slot) =
                (LN_GAMMAS.scratch().ok_or_else(failed)?, crate::random::Slot::parameter(0, true));
            crate::drivers::draws::draw_blocks(
                scratch,
                &[&given],
                noise_source.advanced(position),
                out,
                &|draws| LN_GAMMAS.run(draws, &[slot]),
            )?;
            Ok(log[0].to_bits())
        });
        let logs = DeviceTensor::<f32>::unwritten(device, shape)?;
        logs.on_gpu().map(|(_, own)| gpu.enqueue(job, own, Some(repair))).transpose()?;
        let parts = DeviceTensor::filled(
            device,
            Job::of_rows("softmax_parts", &join(&lead, &[2]), (d, 0)).with(VALUE, logs.rows(&rows)),
        )?;
        let job = Job::of_rows("softmax", shape, (d, 0))
            .with(0, parts.rows(&rows))
            .with(VALUE, logs.rows(&rows));
        gpu.enqueue(job, pieces, None).map(|()| true)
    }

    /// Writes log densities. Says whether the kernels can.
    pub(super) fn score<V: DeviceElement>(
        &self,
        instance: &Instance,
        value: &DeviceTensor<V>,
        out: &DeviceTensor,
    ) -> Result<bool> {
        let (Some((gpu, pieces)), Some(prepared), lead) =
            (out.on_gpu(), instance.joint(), out.shape())
        else {
            return Ok(false);
        };
        let (shape, tables) = (join(lead, instance.event_shape()), prepared.tables());
        let width = Self::width(gpu, instance, &shape)
            .filter(|d| V::DTYPE == DType::F32 && value.shape().last() == Some(d));
        let Some((d, events)) =
            width.and_then(|d| Some((d, value.rows(value.shape().split_last()?.1)?)))
        else {
            return Ok(false);
        };
        let job = if is_normal(instance) {
            let inverses = self.scores.get_or_try(|| {
                table(gpu, &tables[0], d * d + 1, |number, factor| {
                    Ok([
                        &[-tables[1][number] - d as f64 * HALF_LN_TAU],
                        &Lower(factor, d).inverse()?[..],
                    ]
                    .concat())
                })
            })?;
            let whitening = Job::of_rows("whitened", &shape, (d, 0))
                .with(0, for_elements(inverses.clone()))
                .with(1, for_elements(self.first(gpu, instance, d)?))
                .with(VALUE, for_elements(events.clone()));
            Job::of_rows("normal_score", lead, (d, 0))
                .with(0, Some(inverses.clone()))
                .with(VALUE, DeviceTensor::filled(out.device(), whitening)?.rows(lead))
        } else {
            let terms = self.scores.get_or_try(|| {
                table(gpu, &tables[0], 2 * d + 1, |number, a| {
                    Ok(about_the_mean(a, &tables[2][2 * number..]))
                })
            })?;
            let tolerance = (DType::F32.tolerance(d) as f32).to_bits().cast_signed();
            Job::of_rows("dirichlet_score", lead, (d, tolerance))
                .with(0, Some(terms.clone()))
                .with(VALUE, Some(events.clone()))
        };
        // As an operand, it is known to the queue, though only the repair reads it.
        let job = job.with(2, Some(events.clone()));
        let (own, lead) = (instance.clone(), Shape::from_slice(lead));
        let fix =
            move |context: &Context, left: &Left| rescored(context, &own, &events, &lead, left);
        gpu.enqueue(job, pieces, Some(Repair { name: instance.form.name, fix: Box::new(fix) }))
            .map(|()| true)
    }
}

/// A row of `dirichlet_score`, from the concentrations, their normaliser and the size of its terms.
fn about_the_mean(a: &[f64], normaliser: &[f64]) -> Vec<f64> {
    let (total, mut row) =
        (a.iter().sum::<f64>(), vec![if normaliser[1] < 1e9 { normaliser[0] } else { f64::NAN }]);
    for &a in a {
        let mean = f64::from((a / total) as f32);
        row[0] += (a - 1.0) * ln(mean);
        row.extend([a - 1.0, mean]);
    }
    row
}

/// The CPU's scores at some positions, with each distribution of the batch prepared once.
fn rescored(
    context: &Context,
    instance: &Instance,
    events: &Operand,
    lead: &[usize],
    left: &Left,
) -> Result<Vec<u32>> {
    let d = instance.event_shape()[0];
    let row_of = |i: usize, own: &[usize]| position(&unravel(left[i].0, lead), own);
    let rows: Vec<_> = (0..left.len()).map(|i| row_of(i, &events.shape)).collect();
    let [first, last] = [rows.iter().min(), rows.iter().max()].map(|row| row.copied().unwrap_or(0));
    let values = allocate(&[last + 1 - first, d], |values: &mut [f32]| {
        context.read(&events.pieces.pieces[0], first * d, bytemuck::cast_slice_mut(values))
    })?;
    let (mut groups, mut bits) = (BTreeMap::<_, Vec<_>>::new(), vec![0; left.len()]);
    (0..left.len()).for_each(|i| groups.entry(row_of(i, &instance.batch)).or_default().push(i));
    for (member, places) in groups {
        let own = if instance.is_single() {
            instance.clone()
        } else {
            instance.gathered(&instance.batch, &[member])?
        };
        for i in places {
            let event = TensorRef::flat(
                &values.as_slice().unwrap_or_default()[(rows[i] - first) * d..][..d],
                own.event_shape(),
            );
            bits[i] = (own.sum_log_prob(&event)? as f32).to_bits();
        }
    }
    Ok(bits)
}
