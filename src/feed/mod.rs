//! Seeded sources of minibatches.

mod position;

use std::fmt;

use ndarray::{Array, ArrayD, Dimension};

pub use position::Position;

use crate::api::shell::{named, sample_broadcast};
use crate::error::error;
use crate::tensor::shape::{Shape, broadcasts_to};
use crate::tensor::{allocate, collect};
use crate::{AnyTensor, AsShape, AsTensor, Distribution, Element, Error, Float, Result, Stream};

type Expression<'a, T> = Box<dyn FnMut(&mut Stream, &ArrayD<T>) -> Result<ArrayD<T>> + Send + 'a>;

/// A named, seeded source of minibatches, which evaluates an expression once for each.
///
/// It is an endless [`Iterator`], except that it ends after an error, until it is
/// [`reset`](Self::reset). `nth`, and so `skip` and `step_by`, stops at an error among the minibatches
/// that it passes over. Since `skip` may discard that result, the next call gives the error once more.
///
/// ```
/// use variate::feed::ExpressionSampler;
/// use variate::prelude::*;
///
/// // Four AR(1) chains of pairs.
/// let noise = Normal::new(0.0, 1.0)?;
/// let mut chains = ExpressionSampler::<f64>::builder("ar1", 4, [2])
///     .seed(7)
///     .iterations_per_epoch(10)
///     .recurrence(|stream, previous| Ok(previous * 0.9 + noise.sample(stream, [4, 2])?))?;
/// let tenth = chains.nth(9).unwrap()?;
/// assert_eq!((tenth.data.shape(), tenth.ends_epoch), (&[4, 2][..], true));
/// # Ok::<(), variate::Error>(())
/// ```
pub struct ExpressionSampler<'a, T> {
    name: String,
    /// The stream as it was before the first minibatch.
    start: Stream,
    iterations_per_epoch: Option<u64>,
    expression: Expression<'a, T>,
    initial: ArrayD<T>,
    /// The last output, kept only for an expression that reads it.
    previous: Option<ArrayD<T>>,
    is_recurrent: bool,
    stream: Stream,
    iterations: u64,
    failed: bool,
    /// An error that `nth` met, and that its caller may have discarded.
    pending: Option<Error>,
}

/// One output of an [`ExpressionSampler`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Minibatch<T> {
    /// Of shape `[minibatch]` + item shape.
    pub data: ArrayD<T>,
    /// The minibatches before this one.
    pub iteration: u64,
    /// The whole epochs before this one.
    pub epoch: u64,
    /// Whether this is the last of its epoch.
    pub ends_epoch: bool,
}

/// The options of an [`ExpressionSampler`], finished by giving its expression.
#[derive(Clone, Debug)]
#[must_use = "give the expression to get the sampler"]
pub struct Builder<T> {
    name: String,
    shape: Shape,
    stream: Option<Stream>,
    iterations_per_epoch: Option<u64>,
    initial: Option<Result<ArrayD<T>>>,
}

impl<T: Element> Builder<T> {
    /// The seed. Without one the name decides, so that feeds of different names are independent.
    pub fn seed(self, seed: u64) -> Self {
        self.stream(Stream::new(seed))
    }

    /// The stream to start from, in place of a seed: a fast one, say, or the child of another.
    pub fn stream(self, stream: Stream) -> Self {
        Self { stream: Some(stream), ..self }
    }

    /// The minibatches in an epoch. By default the first epoch never ends.
    pub fn iterations_per_epoch(self, iterations: u64) -> Self {
        Self { iterations_per_epoch: Some(iterations), ..self }
    }

    /// The first previous value, which broadcasts to the output's shape. The default is zeros.
    pub fn initial(self, value: impl AsTensor<T>) -> Self {
        Self { initial: Some(value.into_array()), ..self }
    }

    /// Each minibatch is independent draws. The distribution's batch + event shape must broadcast
    /// to the output's.
    pub fn distribution<'a, P: Float>(
        self,
        distribution: impl Distribution<P, T> + 'a,
    ) -> Result<ExpressionSampler<'a, T>> {
        let (d, shape) = (distribution, self.shape.clone());
        self.expression(move |stream| {
            named(&d, || collect(&shape, |out| sample_broadcast(&d, stream.next_call(), out)))
        })
    }

    /// Each minibatch is the result of a closure over the stream.
    pub fn expression<'a, D: Dimension>(
        self,
        mut expression: impl FnMut(&mut Stream) -> Result<Array<T, D>> + Send + 'a,
    ) -> Result<ExpressionSampler<'a, T>> {
        self.finish(false, Box::new(move |stream, _| expression(stream).map(Array::into_dyn)))
    }

    /// Each minibatch is the result of a closure over the stream and the previous minibatch.
    pub fn recurrence<'a, D: Dimension>(
        self,
        mut step: impl FnMut(&mut Stream, &ArrayD<T>) -> Result<Array<T, D>> + Send + 'a,
    ) -> Result<ExpressionSampler<'a, T>> {
        self.finish(
            true,
            Box::new(move |stream, previous| step(stream, previous).map(Array::into_dyn)),
        )
    }

    fn finish(
        self,
        is_recurrent: bool,
        expression: Expression<'_, T>,
    ) -> Result<ExpressionSampler<'_, T>> {
        let Self { name, shape, stream, iterations_per_epoch, initial } = self;
        if iterations_per_epoch == Some(0) {
            return Err(error!(Value, "{name}: `iterations_per_epoch` must be at least 1"));
        }
        let mut first = allocate(&shape, |_| Ok(())).map_err(|error| error.within(&name))?;
        if let Some(initial) = initial.transpose()? {
            if !broadcasts_to(initial.shape(), &shape) {
                let own = initial.shape();
                return Err(error!(
                    Shape,
                    "{name}: the initial value's shape {own:?} does not broadcast to {shape:?}"
                ));
            }
            first.assign(&initial);
        }
        let start = stream.unwrap_or_else(|| Stream::new(0).split(&name));
        Ok(ExpressionSampler {
            name,
            iterations_per_epoch,
            expression,
            initial: first,
            previous: None,
            is_recurrent,
            stream: start.clone(),
            start,
            iterations: 0,
            failed: false,
            pending: None,
        })
    }
}

impl<T: Element> ExpressionSampler<'_, T> {
    /// Starts a sampler whose outputs have shape `[minibatch]` + `item_shape`.
    pub fn builder(
        name: impl Into<String>,
        minibatch: usize,
        item_shape: impl AsShape,
    ) -> Builder<T> {
        let shape = item_shape.with_dims(|item| [minibatch].iter().chain(item).copied().collect());
        Builder {
            name: name.into(),
            shape,
            stream: None,
            iterations_per_epoch: None,
            initial: None,
        }
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The shape of every output.
    pub fn shape(&self) -> &[usize] {
        self.initial.shape()
    }

    /// The shape of one item.
    pub fn item_shape(&self) -> &[usize] {
        &self.shape()[1..]
    }

    /// The minibatches given since the start or the last reset.
    pub fn iterations(&self) -> u64 {
        self.iterations
    }

    /// Goes back to the start: the same minibatches follow again.
    pub fn reset(&mut self) {
        (self.stream, self.previous) = (self.start.clone(), None);
        (self.iterations, self.failed, self.pending) = (0, false, None);
    }

    /// Where it has got to, for [`resume`](Self::resume). After an error it has no position.
    pub fn position(&self) -> Result<Position> {
        if self.failed {
            return Err(error!(Value, "{}: it has ended with an error", self.name));
        }
        let previous = self.previous.as_ref().map(|data| AnyTensor::copied(&data.as_tensor()));
        Ok(Position {
            start: self.start.clone(),
            stream: self.stream.clone(),
            iterations: self.iterations,
            shape: self.shape().to_vec(),
            previous: previous.transpose()?,
        })
    }

    /// Goes on from the position of a sampler that was built as this one was. What the expression
    /// keeps for itself is not part of a position. An error changes nothing.
    pub fn resume(&mut self, position: &Position) -> Result<()> {
        let Position { start, stream, iterations, shape, previous } = position;
        let differs = |what: &str| {
            Err(error!(Value, "{}: the position is of a sampler with {what}", self.name))
        };
        if *start != self.start {
            return differs("another seed");
        } else if shape != self.shape()
            || previous.as_ref().is_some_and(|data| data.shape() != shape)
        {
            return differs("another shape");
        } else if previous.is_some() != (self.is_recurrent && *iterations > 0) {
            return differs("another kind of expression");
        } else if previous.as_ref().is_some_and(|data| data.dtype() != T::DTYPE) {
            return differs("another dtype");
        }
        self.previous = previous.as_ref().map(|data| data.as_tensor()?.to_array()).transpose()?;
        self.stream = stream.clone();
        (self.iterations, self.failed, self.pending) = (*iterations, false, None);
        Ok(())
    }

    fn step(&mut self) -> Result<Minibatch<T>> {
        let data =
            (self.expression)(&mut self.stream, self.previous.as_ref().unwrap_or(&self.initial))?;
        let (iteration, got, declared) = (self.iterations, data.shape(), self.shape());
        if got != declared {
            return Err(error!(
                Shape,
                "the expression gave shape {got:?} at iteration {iteration}, not {declared:?}"
            ));
        }
        self.previous = self.is_recurrent.then(|| data.as_tensor().to_array()).transpose()?;
        self.iterations = iteration.wrapping_add(1);
        let epoch = self.iterations_per_epoch.map_or(0, |length| iteration / length);
        let ends_epoch =
            self.iterations_per_epoch.is_some_and(|length| self.iterations.is_multiple_of(length));
        Ok(Minibatch { data, iteration, epoch, ends_epoch })
    }
}

impl<T: Element> Iterator for ExpressionSampler<'_, T> {
    type Item = Result<Minibatch<T>>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.failed {
            return self.pending.take().map(Err);
        }
        let result = self.step().map_err(|error| error.within(&self.name));
        self.failed = result.is_err();
        Some(result)
    }

    fn nth(&mut self, n: usize) -> Option<Self::Item> {
        if self.failed {
            return self.next();
        }
        let result = (0..n).try_for_each(|_| self.step().map(drop)).and_then(|()| self.step());
        let result = result.map_err(|error| error.within(&self.name));
        (self.failed, self.pending) = (result.is_err(), result.as_ref().err().cloned());
        Some(result)
    }
}

impl<T: Element> fmt::Debug for ExpressionSampler<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("ExpressionSampler");
        fields
            .field("name", &self.name)
            .field("shape", &self.shape())
            .field("iterations", &self.iterations);
        fields.finish_non_exhaustive()
    }
}
