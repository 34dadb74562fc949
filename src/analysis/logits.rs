//! Classes drawn straight from logits that are used once, so that nothing is copied or tabulated.

use std::borrow::Cow;

use ndarray::ArrayD;

use crate::drivers::draws::noise;
use crate::error::error;
use crate::random::Noise;
use crate::simd::scalar::ln;
use crate::simd::{BLOCK, Lane, Native, Real, map_lanes};
use crate::tensor::shape::{element_count, indexed, join, split_event, unravel};
use crate::tensor::{Dense, TryVec, allocate, reduce};
use crate::{AnyInput, AsShape, DType, Result, Source, Stream, TensorRef};

const CHUNK: usize = 128;

/// Logits along a last axis, and how to draw a class from them. Minus infinity rules a class out.
///
/// The logits are divided by the temperature. Then the `top_k` likeliest classes are kept, and of those the fewest that
/// have `top_p` of their mass. Of equal logits, the first counts as the likelier. The draws are not those of
/// [`Categorical`](crate::Categorical), which is the better choice for many draws from the same logits.
///
/// # The next token of a language model
///
/// ```
/// use variate::{analysis::Logits, prelude::*};
///
/// let (mut stream, scores) = (Stream::new(1), [2.0f32, -1.0, 3.5, 0.0]);
/// let token = Logits::new(&scores)?.temperature(0.7).top_k(3).top_p(0.95).sample(&mut stream, ())?;
/// assert!([0, 2].contains(&token[[]]));
///
/// let beam = Logits::new(&scores)?.sample_without_replacement(&mut stream, 2)?;
/// assert_ne!(beam[0], beam[1]);
/// # Ok::<(), variate::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is drawn until `sample` is called"]
#[doc(alias("nucleus", "multinomial", "gumbel_top_k"))]
pub struct Logits<'a> {
    values: TensorRef<'a>,
    temperature: f64,
    top_k: usize,
    top_p: f64,
}

/// The classes of one row that can be drawn, in their order.
struct Row<'a, T: Native> {
    logits: Cow<'a, [T]>,
    /// The class of each logit, unless all are kept.
    classes: Option<Vec<usize>>,
    top: f64,
    /// The reciprocal of the temperature.
    coldness: f64,
}

/// What is asked of each row.
#[derive(Clone, Copy)]
enum Task {
    Draws(Source, usize),
    Distinct(Source, usize),
    Masses,
}

/// A number that the greatest `count` of some values all reach, from the greatest of each chunk of them.
fn threshold(peaks: &[f64], count: usize) -> Result<f64> {
    let mut peaks = peaks.iter().copied().try_vec()?;
    Ok(match count <= peaks.len() {
        true => *peaks.select_nth_unstable_by(count - 1, |a, b| b.total_cmp(a)).1,
        false => f64::MIN,
    })
}

fn peaks<T: Native>(values: &[T]) -> Result<Vec<f64>> {
    values.chunks(CHUNK).map(|chunk| T::extremes(chunk).1.to_f64()).try_vec()
}

/// The values that reach a floor, with their places.
fn reaching<T: Native>(values: &[T], peaks: &[f64], floor: f64) -> Result<Vec<(f64, usize)>> {
    let chunks = (0..peaks.len()).filter(|&k| peaks[k] >= floor);
    let places = chunks.flat_map(|k| k * CHUNK..values.len().min((k + 1) * CHUNK));
    places.map(|i| (values[i].to_f64() + 0.0, i)).filter(|own| own.0 >= floor).try_vec()
}

fn likelier(a: &(f64, usize), b: &(f64, usize)) -> std::cmp::Ordering {
    b.0.total_cmp(&a.0).then(a.1.cmp(&b.1))
}

/// The greatest `count` finite values, in no order.
fn greatest<T: Native>(values: &[T], count: usize) -> Result<Vec<(f64, usize)>> {
    let peaks = peaks(values)?;
    let mut found = reaching(values, &peaks, threshold(&peaks, count)?.max(f64::MIN))?;
    if found.len() > count {
        found.select_nth_unstable_by(count, likelier);
        found.truncate(count);
    }
    Ok(found)
}

impl<T: Native> Row<'_, T> {
    /// Writes weights of at most 1.
    fn weigh(&self, logits: &[T], weights: &mut [T]) {
        let (top, coldness) = (self.top, self.coldness);
        map_lanes(
            &[logits],
            weights,
            #[inline(always)]
            move |[x]: [Lane<T>; 1], [], []| ((x - top) * coldness).exp(),
        );
    }

    /// The weight up to the end of each chunk.
    fn totals(&self) -> Result<Dense> {
        let (mut totals, mut weights) =
            (Dense::zeros(&[self.logits.len().div_ceil(CHUNK)])?, [T::default(); BLOCK]);
        let mut total = 0.0;
        for (block, totals) in self.logits.chunks(BLOCK).zip(totals.chunks_mut(BLOCK / CHUNK)) {
            self.weigh(block, &mut weights[..block.len()]);
            for (slot, chunk) in totals.iter_mut().zip(weights[..block.len()].chunks(CHUNK)) {
                total += reduce::sum(chunk);
                *slot = total;
            }
        }
        Ok(totals)
    }

    fn class(&self, place: usize) -> usize {
        self.classes.as_ref().map_or(place, |classes| classes[place])
    }

    fn keep(&mut self, places: impl Iterator<Item = usize>) -> Result<()> {
        let mut places = places.try_vec()?;
        places.sort_unstable();
        self.logits = places.iter().map(|&place| self.logits[place]).try_vec()?.into();
        places.iter_mut().for_each(|place| *place = self.class(*place));
        self.classes = Some(places);
        Ok(())
    }

    /// Keeps the fewest classes that have this share of the weight.
    fn keep_nucleus(&mut self, share: f64) -> Result<()> {
        let totals = self.totals()?;
        let total = totals[totals.len() - 1];
        // All the classes below this floor have less than the other share.
        let floor =
            self.top + ln(0.99 * (1.0 - share) * total / self.logits.len() as f64) / self.coldness;
        let mut found = reaching(&self.logits, &peaks(&self.logits)?, floor.max(f64::MIN))?;
        let logits = found.iter().map(|own| T::from_f64(own.0)).try_vec()?;
        let (mut weights, places) =
            (logits.iter().copied().try_vec()?, found.iter().map(|own| own.1).try_vec()?);
        self.weigh(&logits, &mut weights);
        found.iter_mut().enumerate().for_each(|(k, own)| own.1 = k);
        // Integers have the same sum in whatever order the selection leaves them.
        const UNIT: f64 = (1u64 << 62) as f64;
        let (mut lacking, mut open) = (((share * total * UNIT) as u128).max(1), 0..found.len());
        while open.len() > 1 {
            let (first, ..) = found[open.clone()].select_nth_unstable_by(open.len() / 2, likelier);
            match first
                .iter()
                .map(|own| (weights[own.1].to_f64() * UNIT) as i64 as u128)
                .sum::<u128>()
            {
                weight if weight >= lacking => open.end = open.start + first.len(),
                weight => (lacking, open.start) = (lacking - weight, open.start + first.len()),
            }
        }
        self.keep(found[..open.end].iter().map(|own| places[own.1]))
    }

    /// The class at two uniforms, of which each is `u` below 1/2 and `u - 1` above.
    fn draw(&self, totals: &[f64], uniforms: &[f64]) -> usize {
        let level =
            |u: f64, total: f64| (total * if u > 0.0 { u } else { 1.0 + u }).min(total.next_down());
        let reached = level(uniforms[0], totals[totals.len() - 1]);
        let first = totals.partition_point(|&total| total <= reached) * CHUNK;
        let (logits, mut room) =
            (&self.logits[first..self.logits.len().min(first + CHUNK)], [T::default(); CHUNK]);
        let weights = &mut room[..logits.len()];
        self.weigh(logits, weights);
        let (mut left, mut chosen) = (level(uniforms[1], reduce::sum(weights)), 0);
        for (k, weight) in
            weights.iter().map(|weight| weight.to_f64()).enumerate().filter(|own| own.1 > 0.0)
        {
            (left, chosen) = (left - weight, k);
            if left < 0.0 {
                break;
            }
        }
        self.class(first + chosen)
    }

    /// The classes that come first in a race of exponential times (Efraimidis and Spirakis, 2006).
    fn race(&self, source: Source, count: usize, is_greedy: bool) -> Result<Vec<(f64, usize)>> {
        let times = noise(Noise::Exponential, source, &[self.logits.len()])?;
        let logits = Dense::from_fn(times.shape(), |k| self.logits[k].to_f64())?;
        let (mut keys, top, coldness) = (Dense::zeros(times.shape())?, self.top, self.coldness);
        map_lanes(
            &[&logits, &times],
            &mut keys,
            #[inline(always)]
            move |[x, time]: [Lane<f64>; 2], [], []| (x - top) * coldness - time.ln(),
        );
        let mut found = greatest::<f64>(if is_greedy { &logits } else { &keys }, count)?;
        found.sort_unstable_by(likelier);
        match found.len() {
            len if len < count => Err(error!(
                Value,
                "{count} classes cannot be drawn from the {len} that have a chance"
            )),
            _ => Ok(found),
        }
    }
}

impl<'a> Logits<'a> {
    /// Borrows floats of any dtype. They are checked as they are drawn from.
    pub fn new<K>(logits: &'a impl AnyInput<K>) -> Result<Self> {
        let values = logits.try_as_tensor()?;
        match values.shape() {
            _ if !values.dtype().is_floating() => {
                Err(error!(Dtype, "logits must be floats, not {}", values.dtype()))
            }
            [.., 1..=usize::MAX] => {
                Ok(Self { values, temperature: 1.0, top_k: usize::MAX, top_p: 1.0 })
            }
            shape => {
                Err(error!(Shape, "logits need a last axis of classes, but have shape {shape:?}"))
            }
        }
    }

    /// Divides the logits. At 0 the likeliest class is always taken.
    pub fn temperature(self, temperature: f64) -> Self {
        Self { temperature, ..self }
    }

    /// Keeps this many of the likeliest classes.
    pub fn top_k(self, top_k: usize) -> Self {
        Self { top_k, ..self }
    }

    /// Keeps the fewest classes that have this share of the mass (Holtzman and others, 2020).
    pub fn top_p(self, top_p: f64) -> Self {
        Self { top_p, ..self }
    }

    fn batch(&self) -> &[usize] {
        split_event(self.values.shape(), 1).map_or(&[], |parts| parts.0)
    }

    /// Independent draws, in shape `shape` + batch. It takes one call of the stream.
    pub fn sample(&self, stream: &mut Stream, shape: impl AsShape) -> Result<ArrayD<usize>> {
        let source = stream.next_call();
        shape.with_dims(|shape| {
            self.classes(&join(shape, self.batch()), Task::Draws(source, element_count(shape)?))
        })
    }

    /// So many different classes, in the order in which they are drawn, in shape batch + `[count]`. It takes one call of
    /// the stream.
    pub fn sample_without_replacement(
        &self,
        stream: &mut Stream,
        count: usize,
    ) -> Result<ArrayD<usize>> {
        self.classes(&join(self.batch(), &[count]), Task::Distinct(stream.next_call(), count))
    }

    /// The chance of each class in one draw.
    pub fn probs(&self) -> Result<ArrayD<f64>> {
        allocate(self.values.shape(), |out| {
            self.run(Task::Masses, &mut |position, mass| out[position] = mass)
        })
    }

    fn classes(&self, shape: &[usize], task: Task) -> Result<ArrayD<usize>> {
        allocate(shape, |out| self.run(task, &mut |position, class| out[position] = class as usize))
    }

    fn run(&self, task: Task, store: &mut dyn FnMut(usize, f64)) -> Result<()> {
        let Self { temperature, top_k, top_p, .. } = *self;
        if !(0.0..f64::INFINITY).contains(&temperature) {
            Err(error!(Value, "`temperature` must be finite and not negative, not {temperature}"))
        } else if top_k == 0 || !(top_p > 0.0 && top_p <= 1.0) {
            Err(error!(
                Value,
                "`top_k` must be at least 1, and `top_p` above 0 and at most 1, not {top_k} and {top_p}"
            ))
        } else if self.values.dtype() != DType::F64
            && (temperature == 0.0 || (1e-20..1e20).contains(&temperature))
        {
            self.run_in::<f32>(task, store)
        } else {
            self.run_in::<f64>(task, store)
        }
    }

    fn run_in<T: Native>(&self, task: Task, store: &mut dyn FnMut(usize, f64)) -> Result<()> {
        let (all, width) =
            (self.values.to_row_major::<T>()?, self.values.shape()[self.batch().len()]);
        let (rows, is_greedy) = (all.len() / width, self.temperature == 0.0);
        let coldness = if is_greedy { 1.0 } else { (1.0 / self.temperature).min(f64::MAX) };
        let (top_k, uniforms) = match task {
            Task::Distinct(..) => (self.top_k, None),
            Task::Masses => (if is_greedy { 1 } else { self.top_k }, None),
            Task::Draws(source, count) => (
                if is_greedy { 1 } else { self.top_k },
                Some(noise(Noise::Uniform, source, &[count, rows, 2])?),
            ),
        };
        for (i, logits) in all.chunks(width).enumerate() {
            let (least, top) = T::extremes(logits);
            if least.is_nan() || !top.to_f64().is_finite() {
                let place = indexed("logits", &unravel(i, self.batch()));
                return Err(error!(
                    Parameter,
                    "logits must be finite or -inf, and not all -inf, but those of {place} are not"
                ));
            }
            let mut row = Row { logits: logits.into(), classes: None, top: top.to_f64(), coldness };
            if top_k < width {
                row.keep(greatest(logits, top_k)?.into_iter().map(|own| own.1))?;
            }
            if self.top_p < 1.0 {
                row.keep_nucleus(self.top_p)?;
            }
            match (task, &uniforms) {
                (Task::Distinct(_, 0), _) => {}
                (Task::Distinct(source, count), _) => {
                    let found = row.race(source.advanced(i * width), count, is_greedy)?;
                    (i * count..).zip(found).for_each(|(k, own)| store(k, row.class(own.1) as f64));
                }
                (_, Some(uniforms)) => {
                    let totals = row.totals()?;
                    (i..uniforms.len() / 2)
                        .step_by(rows)
                        .for_each(|k| store(k, row.draw(&totals, &uniforms[2 * k..]) as f64));
                }
                _ => {
                    let (totals, mut weights) =
                        (row.totals()?, row.logits.iter().copied().try_vec()?);
                    row.weigh(&row.logits, &mut weights);
                    for (k, weight) in weights.into_iter().enumerate() {
                        store(i * width + row.class(k), weight.to_f64() / totals[totals.len() - 1]);
                    }
                }
            }
        }
        Ok(())
    }
}
