//! Classes drawn from logits that stay on the device, by the Gumbel-max trick.

use std::sync::LazyLock;

use super::job::Job;
use super::kernel::{RUN, Same, Task};
use super::queue::Repair;
use super::{Device, DeviceInput, DeviceTensor};
use crate::drivers::draws::draw_blocks;
use crate::dtype::DType;
use crate::error::{Error, Result, error, unsupported};
use crate::random::{Draws, Noise, Sampler, Source, Stream};
use crate::simd::scalar::ln;
use crate::tensor::shape::{indexed, join, split_event, unravel};
use crate::tensor::{Dense, collect};

static EXPONENTIALS: LazyLock<Sampler<f32>> =
    LazyLock::new(|| Sampler::record(DType::F32, 0, &|draws| draws.noise(Noise::Exponential)));

fn refusal(row: usize, batch: &[usize]) -> Error {
    let place = indexed("logits", &unravel(row, batch));
    error!(
        Parameter,
        "a row of logits needs a finite one, and no NaN or plus infinity, unlike {place}"
    )
}

/// What `likeliest` in the shaders gives, for the row that starts at the source's position.
fn likeliest(logits: &[f64], source: Source) -> Result<Option<usize>> {
    let noise = collect::<f32>(&[logits.len()], |out| {
        draw_blocks::<f32>(1, &[], source, out, &|draws| draws.noise(Noise::Exponential))
    })?;
    let top = logits.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let keys =
        logits.iter().zip(noise).map(|(logit, noise)| logit - top - ln(noise.into())).enumerate();
    let is_valid = top.is_finite() && !logits.iter().any(|logit| logit.is_nan());
    Ok(keys.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|_| is_valid).map(|best| best.0))
}

impl Device {
    /// One class for each row of `logits`, which are not read back. Minus infinity rules a class out.
    ///
    /// The draws are not those of [`Categorical`](crate::Categorical), which is the better choice for many draws from
    /// the same logits.
    #[doc(alias("categorical", "multinomial"))]
    pub fn sample_logits(
        &self,
        stream: &mut Stream,
        logits: impl DeviceInput<f32>,
    ) -> Result<DeviceTensor<i32>> {
        self.classes(stream.next_call(), &*logits.on(self)?)
            .map_err(|error| error.within("sample_logits"))
    }

    fn classes(&self, source: Source, logits: &DeviceTensor) -> Result<DeviceTensor<i32>> {
        let (batch, classes) =
            split_event(logits.shape(), 1).map(|(batch, event)| (batch, event[0]))?;
        if source.is_fast() {
            return Err(unsupported("drawing from `Stream::fast` on a device"));
        } else if !(1..=1 << 30).contains(&classes) {
            return Err(error!(Shape, "there must be from 1 to 2^30 classes, not {classes}"));
        }
        let (mut out, lead) = (DeviceTensor::unwritten(self, batch)?, join(batch, &[1]));
        let (Some((gpu, pieces)), Some(rows)) = (out.on_gpu(), logits.rows(&lead)) else {
            let (logits, mut drawn) = (logits.with_host(Dense::of)?, Dense::zeros(batch)?);
            for (row, (class, logits)) in drawn.iter_mut().zip(logits.chunks(classes)).enumerate() {
                *class = likeliest(logits, source.advanced(row * classes))?
                    .ok_or_else(|| refusal(row, batch))? as f64;
            }
            return out.compute(|out| out.assign(&drawn)).map(|()| out);
        };
        let noise = DeviceTensor::filled(
            self,
            Job {
                source: Some(source),
                ..Job::new(Task::Draw(Same(&EXPONENTIALS)), logits.shape())
            },
        )?;
        let (mut count, mut candidates) = (classes, None);
        loop {
            let job = Job::of_rows(
                "likeliest",
                &join(batch, &[count.div_ceil(RUN)]),
                (classes, count as i32),
            );
            let job =
                job.with(0, Some(rows.clone())).with(1, noise.rows(&lead)).with(2, candidates);
            count = count.div_ceil(RUN);
            if count == 1 {
                let batch = batch.to_vec();
                let repair = Repair::each("sample_logits", move |row, _| Err(refusal(row, &batch)));
                return gpu.enqueue(job, pieces, Some(repair)).map(|()| out);
            }
            candidates = DeviceTensor::filled(self, job)?.rows(&lead);
        }
    }
}
