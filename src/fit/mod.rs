//! Maximum likelihood.

mod axis;
mod columns;
mod coreset;
mod curvature;
mod errors;
mod fitted;
mod freeing;
mod given;
mod landmarks;
mod mixture;
mod model;
mod newton;
mod parts;
mod profile;
mod rounding;
#[cfg(feature = "serde")]
mod rows;
mod scalar;
mod search;
mod starts;

pub use self::fitted::Fitted;
#[cfg(feature = "serde")]
pub(crate) use self::rows::{Rows, is_of_search};
use crate::api::censoring::CensoredData;
use crate::api::gradient::ext::Gradients;
use crate::compose::Mixture;
use crate::define::typed::Estimable;
use crate::dtype::{DType, Element};
use crate::error::{Result, error};
use crate::tensor::{AnyTensor, AsTensor, TensorRef};

/// A fit that is yet to be run: observations along a first axis, and its settings.
///
/// Any further batch axes are columns, each fitted alone, which become the batch of the result. All is
/// computed in f64. Empty data, a NaN, a value outside the support, constant data under a family with
/// a spread, a likelihood without a maximum and a search that stops short of one are each an error of kind `Value` that says so.
///
/// ```
/// use variate::{Fit, prelude::*};
///
/// let x = Gamma::new(3.0, 2.0)?.sample(&mut Stream::new(1), 10_000)?;
/// let fit = Gamma::<f64>::fit(&x)?;
/// let miss = fit.distribution.param_one("rate")? - 2.0;
/// assert!(miss.abs() < 4.0 * fit.standard_error("rate")?[[]]);
///
/// let exponential = Fit::new(&x).fix("concentration", 1.0).run::<Gamma>()?;
/// assert!(fit.aic[[]] < exponential.aic[[]]);
/// # Ok::<(), variate::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is fitted until `run` is called"]
pub struct Fit<'a> {
    values: TensorRef<'a>,
    censored: Option<&'a CensoredData>,
    weights: Option<TensorRef<'a>>,
    missing: Option<TensorRef<'a>>,
    fixed: Vec<(&'a str, Result<AnyTensor>)>,
    named: Vec<&'a str>,
    shared: Vec<&'a str>,
    dtype: Option<DType>,
    demand: Demand,
}

/// What a fit gives where its search finds no maximum.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Demand {
    /// An error.
    Maximum,
    BestPoint,
    /// A first guess.
    Start,
}

/// A family that can be fitted: every scalar one, the multivariate normal and the Dirichlet.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be fitted from data alone",
    note = "`Fit::run_from` takes any distribution with gradients as a start"
)]
pub trait Fittable: Estimable {
    /// The maximum-likelihood fit to observations along a first axis. [`Fit`] has the settings.
    fn fit<V: Element>(values: impl AsTensor<V>) -> Result<Fitted<Self>> {
        Fit::of(values.as_tensor()).run()
    }
}

#[diagnostic::do_not_recommend]
impl<D: Estimable> Fittable for D {}

impl<'a> Fit<'a> {
    /// From exact observations.
    pub fn new<V: Element>(values: &'a (impl AsTensor<V> + ?Sized)) -> Self {
        Self::of(values.as_tensor())
    }

    /// From observations with censoring marks, for a scalar family.
    pub fn censored(data: &'a CensoredData) -> Self {
        Self { censored: Some(data), ..Self::of(data.low.tensor()) }
    }

    pub(crate) fn of(values: TensorRef<'a>) -> Self {
        Self {
            values,
            censored: None,
            weights: None,
            missing: None,
            fixed: Vec::new(),
            named: Vec::new(),
            shared: Vec::new(),
            dtype: None,
            demand: Demand::Maximum,
        }
    }

    /// How often each row counts: one number for each row, or a tensor that broadcasts to the rows and
    /// columns. None is negative, and a row of weight 0 is ignored.
    pub fn weights<W: Element>(self, weights: &'a (impl AsTensor<W> + ?Sized)) -> Self {
        Self { weights: Some(weights.as_tensor()), ..self }
    }

    /// Leaves out the rows that are marked, whatever they hold. The marks have a shape that weights may have.
    ///
    /// # Two sensors, each with a gap
    ///
    /// ```
    /// use variate::{Fit, prelude::*};
    ///
    /// let readings = array![[1.0, f64::NAN], [f64::NAN, 4.0], [3.0, 8.0]];
    /// let fit = Fit::new(&readings).missing(&readings.mapv(f64::is_nan)).run::<Normal>()?;
    /// assert_eq!(fit.distribution.mean()?.into_vec()?, [2.0, 6.0]);
    /// # Ok::<(), variate::Error>(())
    /// ```
    #[doc(alias = "mask")]
    pub fn missing(self, marks: &'a (impl AsTensor<bool> + ?Sized)) -> Self {
        Self { missing: Some(marks.as_tensor()), ..self }
    }

    /// Holds a parameter at a value, which broadcasts to the columns. A count of trials must be given.
    pub fn fix<V: Element>(mut self, name: &'a str, value: impl AsTensor<V>) -> Self {
        self.fixed.push((name, AnyTensor::copied(&value.as_tensor())));
        self
    }

    /// Fits the parameterisation that has this parameter, such as `scale` for a gamma.
    pub fn by(mut self, name: &'a str) -> Self {
        self.named.push(name);
        self
    }

    /// Gives all the components of a mixture one value of this parameter.
    pub fn share(mut self, name: &'a str) -> Self {
        self.shared.push(name);
        self
    }

    /// Gives the best point found where the search stops short of a maximum or shows that there is none, in
    /// place of an error. [`converged`](Fitted::converged) is then false.
    pub fn best_point(self) -> Self {
        Self { demand: Demand::BestPoint, ..self }
    }

    /// The dtype of the parameters in a fit by name, which is otherwise f64. The likelihood is that of the
    /// rounded parameters.
    pub fn param_dtype(self, dtype: DType) -> Self {
        Self { dtype: Some(dtype.as_base()), ..self }
    }

    /// The dtype of the parameters, where a type or a spec may have `stated` one too.
    pub(crate) fn dtype(&self, stated: Option<DType>) -> Result<DType> {
        match (self.dtype, stated) {
            (Some(own), Some(stated)) if own != stated => Err(error!(
                Dtype,
                "the fit is set to {own}, but its result is to have {stated} parameters"
            )),
            (own, _) => match own.or(stated).unwrap_or(DType::F64) {
                dtype if dtype.is_floating() => Ok(dtype),
                dtype => Err(error!(Dtype, "distribution parameters must be floats, not {dtype}")),
            },
        }
    }

    /// Fits a family.
    pub fn run<D: Fittable>(&self) -> Result<Fitted<D>> {
        self.family(D::forms(), self.dtype(Some(D::OWN_DTYPES[0]))?)?
            .try_map(|instance| Ok(D::from_instance(instance)))
    }

    /// Fits a mixture of this many members of a family to one column, by expectation-maximisation from
    /// several fixed starts, and then Newton's method. The components are in the order of their means.
    #[doc(alias("em"))]
    pub fn run_mixture<D: Fittable>(&self, components: usize) -> Result<Fitted<Mixture<D>>> {
        let dtype = self.dtype(Some(D::OWN_DTYPES[0]))?;
        self.mixture(D::forms(), components, dtype)?.try_map(|(weights, instance)| {
            Mixture::of(("probs", weights), (vec![D::from_instance(instance)], true), dtype)
        })
    }

    /// Climbs from any f64 distribution with gradients, a wrapper or your own, to the nearest maximum.
    ///
    /// Each element of a float parameter is free unless it is fixed. The bounds of a truncation, a censoring or
    /// an [`Interval`](crate::transforms::Interval) stay as they are. So does a parameter of a transform for which
    /// those of the base can stand in, such as the `scale` of an affine image of a Weibull, but not its `loc`.
    pub fn run_from<S: Element, D: Gradients<f64, S>>(&self, mut start: D) -> Result<Fitted<D>> {
        let dtype = self.dtype(Some(DType::F64))?;
        self.climb(&mut start, &[], dtype)
            .map_err(|error| error.within(start.name()))?
            .try_map(|()| Ok(start))
    }
}
