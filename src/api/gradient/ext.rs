//! The typed methods for derivatives.

use std::marker::PhantomData;
use std::ops::Index;

use ndarray::ArrayD;
use smallvec::SmallVec;

use crate::api::censoring::CensoredData;
use crate::api::ext::DistributionExt;
use crate::api::gradient::request::{GradientRequest, Outputs, Quantity};
use crate::api::raw::{Distribution, RawDistribution};
use crate::api::shell::named;

use crate::dtype::{Element, Float};
use crate::error::{Result, error};
use crate::random::{Source, Stream};
use crate::tensor::shape::{Shape, broadcasts_to, join, split_event};
use crate::tensor::{AsShape, AsTensor, AsTensorMut, Dense, TensorMut, TensorRef, allocate};

/// A distribution with exact derivatives, whose methods are in [`GradientsExt`].
///
/// Your own implements [`write_gradient`](crate::RawDistribution::write_gradient), and then this
/// trait.
pub trait Gradients<P: Float = f64, S: Element = P>: Distribution<P, S> {}

/// Derivatives in the value and in each float parameter. Index it by a parameter's name.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gradient<P> {
    /// The weighted sum of what was differentiated; 0 for draws.
    pub total: f64,
    /// The derivatives in the value: 0 for a count.
    pub x: ArrayD<P>,
    /// Those in the float parameters, by name, in the order of [`params`](RawDistribution::params).
    pub params: Vec<(String, ArrayD<P>)>,
}

impl<P> Gradient<P> {
    /// The derivatives in the parameter of this name.
    pub fn get(&self, name: &str) -> Option<&ArrayD<P>> {
        self.params.iter().find(|param| param.0 == name).map(|param| &param.1)
    }
}

impl<P> Index<&str> for Gradient<P> {
    type Output = ArrayD<P>;

    /// # Panics
    ///
    /// If no float parameter has this name. [`get`](Self::get) does not.
    fn index(&self, name: &str) -> &ArrayD<P> {
        self.get(name).unwrap_or_else(|| panic!("no float parameter is called `{name}`"))
    }
}

/// Where one derivative goes: `&mut` a number, a slice, an array, a `Vec` or an ndarray array, or
/// `()` or `None` if it is not wanted. `Kind` is inferred.
#[diagnostic::on_unimplemented(message = "a derivative of `{P}` cannot be written into `{Self}`")]
pub trait GradientBuffer<P, Kind> {
    /// Borrows it for writing.
    fn as_output(&mut self) -> Option<TensorMut<'_>>;
}

impl<P> GradientBuffer<P, ()> for () {
    #[inline]
    fn as_output(&mut self) -> Option<TensorMut<'_>> {
        None
    }
}

impl<P: Float> GradientBuffer<P, [(); 0]> for &mut P {
    #[inline]
    fn as_output(&mut self) -> Option<TensorMut<'_>> {
        Some(std::slice::from_mut(*self).as_tensor_mut())
    }
}

impl<P: Float, B: AsTensorMut<P>> GradientBuffer<P, [(); 1]> for B {
    #[inline]
    fn as_output(&mut self) -> Option<TensorMut<'_>> {
        Some(self.as_tensor_mut())
    }
}

impl<P, K, B: GradientBuffer<P, K>> GradientBuffer<P, Option<K>> for Option<B> {
    fn as_output(&mut self) -> Option<TensorMut<'_>> {
        self.as_mut()?.as_output()
    }
}

/// A [`GradientBuffer`] for the value and then one for each float parameter: a tuple, or a `Vec`.
/// `Kinds` is inferred.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tuple of buffers for derivatives of `{P}`"
)]
pub trait GradientBuffers<P, Kinds> {
    /// Calls `body` with each.
    fn with_outputs<R>(&mut self, body: impl FnOnce(&mut [Option<TensorMut<'_>>]) -> R) -> R;
}

impl<P, K, B: GradientBuffer<P, K>> GradientBuffers<P, Vec<K>> for Vec<B> {
    fn with_outputs<R>(&mut self, body: impl FnOnce(&mut [Option<TensorMut<'_>>]) -> R) -> R {
        body(&mut self.iter_mut().map(B::as_output).collect::<Outputs<'_>>())
    }
}

macro_rules! tuples {
    ($($($member:ident $kind:ident $index:tt),+;)*) => {$(
        impl<P, $($kind, $member: GradientBuffer<P, $kind>),+> GradientBuffers<P, ($($kind,)+)> for ($($member,)+) {
            #[inline]
            fn with_outputs<R>(&mut self, body: impl FnOnce(&mut [Option<TensorMut<'_>>]) -> R) -> R {
                body(&mut [$(self.$index.as_output()),+])
            }
        }
    )*};
}

tuples! {
    A KA 0;
    A KA 0, B KB 1;
    A KA 0, B KB 1, C KC 2;
    A KA 0, B KB 1, C KC 2, D KD 3;
    A KA 0, B KB 1, C KC 2, D KD 3, E KE 4;
    A KA 0, B KB 1, C KC 2, D KD 3, E KE 4, F KF 5;
    A KA 0, B KB 1, C KC 2, D KD 3, E KE 4, F KF 5, G KG 6;
}

/// A request without its types.
struct Plan<'a> {
    d: &'a dyn RawDistribution,
    of: Quantity,
    value: TensorRef<'a>,
    censored: Option<&'a CensoredData>,
    weights: Option<TensorRef<'a>>,
    /// Where the value is a draw whose score is differentiated through it: the source of that draw.
    source: Option<Source>,
}

/// The shapes of the outputs.
type Shapes = SmallVec<[Shape; 5]>;

impl Plan<'_> {
    /// The shape of the quantity, and those of the outputs.
    fn shapes(&self, each: bool) -> Result<(Shape, Shapes)> {
        let (shape, mut shapes) = (self.d.scored_shape(self.value.shape())?, Shapes::new());
        shapes.push(if each {
            join(&shape, self.d.event_shape())
        } else {
            self.value.shape().into()
        });
        for param in self.d.params().floats() {
            shapes.push(if each {
                join(&shape, split_event(param.value.shape(), param.rank)?.1)
            } else {
                param.value.shape().into()
            });
        }
        Ok((shape, shapes))
    }

    fn write(&self, shape: &[usize], outputs: &mut [Option<TensorMut<'_>>]) -> Result<f64> {
        let weighed = if self.of == Quantity::Draw { self.d.event_shape() } else { &[] };
        if let Some(weights) = self
            .weights
            .as_ref()
            .filter(|weights| !broadcasts_to(weights.shape(), &join(shape, weighed)))
        {
            return Err(error!(
                Shape,
                "weights of shape {:?} do not broadcast to {:?}",
                weights.shape(),
                join(shape, weighed)
            ));
        }
        let request = GradientRequest {
            of: self.of,
            value: &self.value,
            weights: self.weights.as_ref(),
            shape,
            outputs,
        };
        match (self.censored, self.source) {
            (Some(data), _) => data.write_gradient(self.d, request),
            (_, Some(source)) => {
                request.by_slabs(self.d, &|slab, _| Dense::zeros(&slab.shape), &|slab, at, sums| {
                    let source = source.advanced(slab.start * self.d.event_size());
                    self.d.drawn_score_gradient(source, at.weights, sums)?;
                    Dense::zeros(at.values.shape())
                })
            }
            _ => self.d.write_gradient(request),
        }
    }

    fn write_into(&self, each: bool, outputs: &mut [Option<TensorMut<'_>>]) -> Result<f64> {
        named(self.d, || {
            let (shape, shapes) = self.shapes(each)?;
            if outputs.len() != shapes.len() {
                let names: Vec<_> =
                    self.d.params().floats().map(|param| param.name.clone()).collect();
                return Err(error!(
                    Parameter,
                    "expected buffers for the value and for {names:?}, but got {}",
                    outputs.len()
                ));
            }
            outputs.iter_mut().zip(&shapes).try_for_each(|(out, shape)| {
                out.as_mut().map_or(Ok(()), |out| out.take_shape(shape))
            })?;
            self.write(&shape, outputs)
        })
    }

    fn collect<P: Float>(&self, each: bool) -> Result<Gradient<P>> {
        named(self.d, || {
            let (shape, shapes) = self.shapes(each)?;
            let mut arrays = shapes
                .iter()
                .map(|shape| allocate::<P>(shape, |_| Ok(())))
                .collect::<Result<Vec<_>>>()?;
            let total = self.write(
                &shape,
                &mut arrays
                    .iter_mut()
                    .map(|array| Some(array.as_tensor_mut()))
                    .collect::<Outputs<'_>>(),
            )?;
            let x = arrays.remove(0);
            Ok(Gradient {
                total,
                x,
                params: self
                    .d
                    .params()
                    .floats()
                    .map(|param| param.name.to_string())
                    .zip(arrays)
                    .collect(),
            })
        })
    }
}

fn log_prob_into(
    d: &dyn RawDistribution,
    value: TensorRef<'_>,
    outputs: &mut [Option<TensorMut<'_>>],
) -> Result<f64> {
    if let Some(instance) = d.structure().instance()
        && let Some(total) = instance.form.driver.small_gradient(instance, &value, outputs)
    {
        return Ok(total);
    }
    Plan { d, of: Quantity::LogProb, value, censored: None, weights: None, source: None }
        .write_into(false, outputs)
}

/// Derivatives that are yet to be computed. [`GradientsExt::grad`] makes one.
#[must_use = "nothing is computed until `sum` or `each` is called"]
pub struct Grad<'a, P>(Plan<'a>, PhantomData<P>);

impl<'a, P: Float> Grad<'a, P> {
    pub(crate) fn new(d: &'a dyn RawDistribution, of: Quantity, value: TensorRef<'a>) -> Self {
        Self(Plan { d, of, value, censored: None, weights: None, source: None }, PhantomData)
    }

    pub(crate) fn censored(d: &'a dyn RawDistribution, data: &'a CensoredData) -> Self {
        Self(
            Plan { censored: Some(data), ..Self::new(d, Quantity::LogProb, data.low.tensor()).0 },
            PhantomData,
        )
    }

    /// Multiplies each term by a weight. The weights broadcast to the shape of the terms, and one of 0
    /// drops its term, even a NaN.
    pub fn weights<W: Element>(self, weights: &'a (impl AsTensor<W> + ?Sized)) -> Self {
        self.weighted_by(Some(weights.as_tensor()))
    }

    pub(crate) fn weighted_by(self, weights: Option<TensorRef<'a>>) -> Self {
        Self(Plan { weights, ..self.0 }, PhantomData)
    }

    /// The sum of the terms, and its derivatives, each in the shape of the value or the parameter.
    pub fn sum(&self) -> Result<Gradient<P>> {
        self.0.collect(false)
    }

    /// Like [`sum`](Self::sum), into buffers, which it overwrites. Gives the sum.
    pub fn sum_into<Kinds>(&self, mut buffers: impl GradientBuffers<P, Kinds>) -> Result<f64> {
        buffers.with_outputs(|outputs| self.0.write_into(false, outputs))
    }

    /// The derivatives of each term, in the shape of the terms, followed by the own axes of the value or
    /// the parameter.
    pub fn each(&self) -> Result<Gradient<P>> {
        self.0.collect(true)
    }

    /// Like [`each`](Self::each), into buffers, which it overwrites. Gives the sum of the terms.
    pub fn each_into<Kinds>(&self, mut buffers: impl GradientBuffers<P, Kinds>) -> Result<f64> {
        buffers.with_outputs(|outputs| self.0.write_into(true, outputs))
    }
}

impl<P> std::fmt::Debug for Grad<'_, P> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Grad({:?} of {} at {:?})", self.0.of, self.0.d.name(), self.0.value)
    }
}

/// The derivatives of each element of some draws.
pub(crate) fn draw_with_gradient<P: Float>(
    d: &dyn RawDistribution,
    draws: &TensorRef<'_>,
) -> Result<Gradient<P>> {
    let (event, size) = (d.event_shape(), d.event_size());
    if event.is_empty() {
        return Grad::new(d, Quantity::Draw, draws.clone()).each();
    }
    let own = |param: &crate::api::params::Entry<'_>| {
        join(draws.shape(), &param.value.shape()[param.value.shape().len() - param.rank..])
    };
    let mut params = d
        .params()
        .floats()
        .map(|param| Ok((param.name.to_string(), allocate::<P>(&own(param), |_| Ok(()))?)))
        .collect::<Result<Vec<_>>>()?;
    for element in 0..size {
        let unit = Dense::from_fn(event, |i| f64::from(i == element))?;
        let grad =
            Grad::<P>::new(d, Quantity::Draw, draws.clone()).weighted_by(Some(unit.tensor()));
        for ((_, whole), (_, part)) in params.iter_mut().zip(grad.each()?.params) {
            let (width, slots) =
                (whole.len() / draws.len().max(1), whole.as_slice_mut().unwrap_or_default());
            part.into_iter().enumerate().for_each(|(k, slope)| {
                slots[(k / width * size + element) * width + k % width] = slope
            });
        }
    }
    Ok(Gradient { total: 0.0, x: allocate(draws.shape(), |_| Ok(()))?, params })
}

/// The derivatives of the score of each of these draws from this source, as its noise stays fixed.
pub(crate) fn drawn_score_gradient<P: Float>(
    d: &dyn RawDistribution,
    source: Source,
    draws: TensorRef<'_>,
) -> Result<Gradient<P>> {
    if !d.is_reparameterized() {
        return named(d, || Err(Quantity::Draw.unsupported()));
    }
    Plan { source: Some(source), ..Grad::<P>::new(d, Quantity::LogProb, draws).0 }.collect(true)
}

/// Exact derivatives, for everything with [`Gradients`], in the parameterisation that was used.
///
/// Where a probability is 0 its derivatives count as 0, and a NaN gives NaN.
///
/// ```
/// use variate::{Quantity, prelude::*};
///
/// let normal = Normal::new([0.0, 1.0], 1.0)?;
/// let gradient = normal.log_prob_grad([[2.0, 2.0], [0.0, 3.0]])?;
/// assert_eq!(gradient["loc"], array![2.0, 3.0].into_dyn());
///
/// // Weighted, and only in the scale, without an allocation.
/// let mut by_scale = 0.0;
/// normal.grad(Quantity::LogProb, &[2.0, 2.0]).weights(&[0.5, 1.0]).sum_into(((), (), &mut by_scale))?;
/// assert_eq!(by_scale, 1.5);
/// # Ok::<(), variate::Error>(())
/// ```
pub trait GradientsExt<P: Float, S: Element>: Gradients<P, S> {
    /// The sum of `log_prob`, and its derivatives, each in the shape of the value or the parameter.
    fn log_prob_grad<V: Element>(&self, value: impl AsTensor<V>) -> Result<Gradient<P>> {
        Grad::new(&self, Quantity::LogProb, value.as_tensor()).sum()
    }

    /// Like [`log_prob_grad`](Self::log_prob_grad), into a buffer for the value and one for each float
    /// parameter, which it overwrites. Gives the sum.
    fn log_prob_grad_into<V: Element, Kinds>(
        &self,
        value: impl AsTensor<V>,
        mut buffers: impl GradientBuffers<P, Kinds>,
    ) -> Result<f64> {
        buffers.with_outputs(|outputs| log_prob_into(self.as_raw(), value.as_tensor(), outputs))
    }

    /// Derivatives of any quantity at some values: weighted or not, summed or for each.
    ///
    /// With [`Quantity::Draw`], the values are earlier draws and the weights the derivatives of a loss
    /// in them; the sum is then the gradient of that loss.
    fn grad<'a, V: Element>(
        &'a self,
        of: Quantity,
        value: &'a (impl AsTensor<V> + ?Sized),
    ) -> Grad<'a, P> {
        Grad::new(self.as_raw(), of, value.as_tensor())
    }

    /// A request for the gradient of [`log_prob_censored`](crate::TailsExt::log_prob_censored).
    fn grad_censored<'a>(&'a self, data: &'a CensoredData) -> Grad<'a, P> {
        Grad::censored(self.as_raw(), data)
    }

    /// The draws of `sample`, and the derivatives of each of their elements in the parameters, in the
    /// shape of the draws followed by a parameter's own axes.
    ///
    /// A distribution that [is not reparameterised](RawDistribution::is_reparameterized) gives an error
    /// of kind `Unsupported`.
    #[doc(alias("rsample"))]
    fn sample_with_grad(
        &self,
        stream: &mut Stream,
        shape: impl AsShape,
    ) -> Result<(ArrayD<S>, Gradient<P>)> {
        let draws = self.sample(stream, shape)?;
        let gradient = draw_with_gradient(&self, &draws.as_tensor())?;
        Ok((draws, gradient))
    }

    /// The draws and scores of [`sample_and_log_prob`](DistributionExt::sample_and_log_prob), and the
    /// whole derivative of each score in the parameters: directly, and through the draw. They have the
    /// shape of the scores followed by a parameter's own axes, and are right where a draw has saturated.
    ///
    /// ```
    /// use variate::{prelude::*, transforms::Tanh};
    ///
    /// let policy = Transformed::new(Normal::new(10.0f32, 1.0)?, Tanh)?;
    /// let (actions, _, slopes) = policy.sample_and_log_prob_with_grad(&mut Stream::new(1), 100)?;
    /// assert!(actions.iter().any(|&action| action == 1.0));
    /// assert!(slopes["base.loc"].iter().all(|slope| (slope - 2.0).abs() < 1e-4));
    /// # Ok::<(), variate::Error>(())
    /// ```
    fn sample_and_log_prob_with_grad(
        &self,
        stream: &mut Stream,
        shape: impl AsShape,
    ) -> Result<(ArrayD<S>, ArrayD<P>, Gradient<P>)> {
        let source = stream.peek_call();
        let (draws, scores) = self.sample_and_log_prob(stream, shape)?;
        let gradient = drawn_score_gradient(&self, source, draws.as_tensor())?;
        Ok((draws, scores, gradient))
    }
}

impl<P: Float, S: Element, D: Gradients<P, S> + ?Sized> GradientsExt<P, S> for D {}
