//! A distribution of a user's own, made from a right one by changing some of its answers.

use std::sync::Arc;

use rand::Rng;
use variate::ndarray::{Array, ArrayD};
use variate::prelude::*;
use variate::{ErrorKind, Moment, Result, Source, Support, TailOp, TensorMut, TensorRef};

use crate::common::values;

type Change<A, B = f64> = Option<Arc<dyn Fn(A, B) -> f64 + Send + Sync>>;
type Redraw = Arc<dyn Fn(&mut [f64], &mut dyn Rng) + Send + Sync>;
type Tail = fn(&AnyDistribution, f64) -> f64;
type Summary = fn(usize, f64) -> f64;

#[derive(Clone)]
pub struct Faulty {
    right: AnyDistribution,
    draws: Option<Redraw>,
    single_draws: Option<fn(f64) -> f64>,
    scores: Change<f64>,
    probs: Option<fn(f64) -> f64>,
    /// `None` if it has no tails.
    tails: Option<Vec<(TailOp, Tail)>>,
    moments: Vec<(Moment, Summary)>,
}

impl Faulty {
    pub fn new(right: AnyDistribution) -> Self {
        let (tails, moments) = (Some(Vec::new()), Vec::new());
        Self { right, draws: None, single_draws: None, scores: None, probs: None, tails, moments }
    }

    pub fn in_f32(self) -> Self {
        Self { right: self.right.with_param_dtype(DType::F32).unwrap(), ..self }
    }

    /// With counts drawn as f64.
    pub fn in_f64(self) -> Self {
        Self { right: self.right.with_dtype(DType::F64).unwrap(), ..self }
    }

    /// Changes each right draw of a scalar.
    pub fn draws(self, change: impl Fn(f64, &mut dyn Rng) -> f64 + Send + Sync + 'static) -> Self {
        self.events(move |event, rng| event[0] = change(event[0], rng))
    }

    pub fn events(self, change: impl Fn(&mut [f64], &mut dyn Rng) + Send + Sync + 'static) -> Self {
        Self { draws: Some(Arc::new(change)), ..self }
    }

    pub fn single_draws(self, change: fn(f64) -> f64) -> Self {
        Self { single_draws: Some(change), ..self }
    }

    /// Changes each right score, given the first number of its event.
    pub fn scores(self, change: impl Fn(f64, f64) -> f64 + Send + Sync + 'static) -> Self {
        Self { scores: Some(Arc::new(change)), ..self }
    }

    pub fn probs(self, change: fn(f64) -> f64) -> Self {
        Self { probs: Some(change), ..self }
    }

    pub fn without_tails(self) -> Self {
        Self { tails: None, ..self }
    }

    pub fn tail(mut self, op: TailOp, own: Tail) -> Self {
        self.tails.get_or_insert_default().push((op, own));
        self
    }

    /// Changes each number of a summary, given its place.
    pub fn moment(mut self, moment: Moment, change: Summary) -> Self {
        self.moments.push((moment, change));
        self
    }

    pub fn erased(&self) -> AnyDistribution {
        let own = self.clone();
        match (self.right.param_dtype(), self.right.dtype()) {
            (DType::F32, _) => AnyDistribution::from_typed::<f32, f32>(own),
            (_, DType::I32) => AnyDistribution::from_typed::<f64, i32>(own),
            _ => AnyDistribution::from_typed::<f64, f64>(own),
        }
    }

    fn scored(&self, x: &TensorRef, shape: &[usize]) -> Result<ArrayD<f64>> {
        let mut scores = filled(shape, |out| self.right.write_log_prob(x, out))?;
        if let Some(change) = &self.scores {
            let (x, size) = (x.to_array::<f64>()?, self.event_shape().iter().product());
            let firsts = x.iter().step_by(size).cycle();
            scores.iter_mut().zip(firsts).for_each(|(score, x)| *score = change(*x, *score));
        }
        Ok(scores)
    }
}

fn filled(shape: &[usize], write: impl FnOnce(TensorMut) -> Result<()>) -> Result<ArrayD<f64>> {
    let mut array = Array::zeros(shape);
    write(variate::AsTensorMut::as_tensor_mut(&mut array))?;
    Ok(array)
}

fn copy(array: &ArrayD<f64>, out: TensorMut) -> Result<()> {
    out.map([&array.as_tensor()], |[x]| x)
}

impl RawDistribution for Faulty {
    fn name(&self) -> &str {
        "faulty"
    }

    fn batch_shape(&self) -> &[usize] {
        &[]
    }

    fn event_shape(&self) -> &[usize] {
        self.right.event_shape()
    }

    fn support(&self) -> Support {
        self.right.support()
    }

    fn write_sample(&self, source: Source, out: TensorMut) -> Result<()> {
        let mut draws = filled(out.shape(), |out| self.right.write_sample(source, out))?;
        if let Some(change) = &self.draws {
            let (own, size) = (source.split(77), self.event_shape().iter().product::<usize>());
            let events = draws.as_slice_mut().unwrap().chunks_mut(size).enumerate();
            events.for_each(|(i, event)| change(event, &mut own.rng(i * size)));
        }
        copy(&draws, out)
    }

    fn draw_one(&self, rng: &mut dyn Rng, dtype: DType) -> Result<f64> {
        self.right.draw_one(rng, dtype).map(|x| self.single_draws.map_or(x, |change| change(x)))
    }

    fn write_log_prob(&self, x: &TensorRef, out: TensorMut) -> Result<()> {
        copy(&self.scored(x, out.shape())?, out)
    }

    fn write_prob(&self, x: &TensorRef, out: TensorMut) -> Result<()> {
        let probs = self.scored(x, out.shape())?.exp();
        copy(&probs.mapv(|p| self.probs.map_or(p, |change| change(p))), out)
    }

    fn write_tail(&self, op: TailOp, x: &TensorRef, out: TensorMut) -> Result<()> {
        let tails =
            self.tails.as_ref().ok_or(variate::Error::new(ErrorKind::Unsupported, "no tails"))?;
        match tails.iter().find(|tail| tail.0 == op) {
            Some((_, own)) => out.map([x], |[x]| own(&self.right, x)),
            None => self.right.write_tail(op, x, out),
        }
    }

    fn write_moment(&self, moment: Moment, out: TensorMut) -> Result<()> {
        let mut own = values(&self.right.moment(moment)?);
        for (_, change) in self.moments.iter().filter(|own| own.0 == moment) {
            own.iter_mut().enumerate().for_each(|(i, x)| *x = change(i, *x));
        }
        copy(&ArrayD::from_shape_vec(out.shape(), own).unwrap(), out)
    }
}

impl Distribution<f32> for Faulty {}
impl Distribution<f64> for Faulty {}
impl Distribution<f64, i32> for Faulty {}
