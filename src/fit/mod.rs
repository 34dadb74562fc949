//! Maximum likelihood.

mod closed;
mod columns;
mod fitted;
mod gamma;
mod given;
mod mixture;
mod model;
mod newton;
mod observations;
mod quirks;
mod scalar;
mod starts;
mod vectors;

use self::columns::Estimate;
pub use self::fitted::Fitted;
use crate::compose::Mixture;
use crate::distribution::{Builtin, CensoredData, Engine, Gradients, RawDistribution};
use crate::dtype::{DType, Element, Float};
use crate::error::{Result, error};
use crate::tensor::{AnyTensor, AsTensor, TensorRef};

/// A fit that is yet to be run: observations along a first axis, and its settings.
///
/// Any further batch axes are columns, each fitted alone, which become the batch of the result. All is
/// computed in f64. Empty data, a NaN, a value outside the support, constant data under a family with
/// a spread, and a likelihood without a maximum are each an error of kind `Value` that says so.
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
    fixed: Vec<(&'a str, Result<AnyTensor>)>,
    named: Vec<&'a str>,
    shared: Vec<&'a str>,
}

/// A family that can be fitted: every scalar one, the multivariate normal and the Dirichlet.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be fitted from data alone",
    note = "`Fit::run_from` takes any distribution with gradients as a start"
)]
pub trait Fittable: RawDistribution + Sized {
    /// The maximum-likelihood fit to observations along a first axis. [`Fit`] has the settings.
    fn fit<V: Element>(values: impl AsTensor<V>) -> Result<Fitted<Self>> {
        Fit::of(values.as_tensor()).run()
    }

    #[doc(hidden)]
    fn blueprint() -> Blueprint<Self>;
}

/// How to make a family's type. Only this crate can make or read one.
#[expect(missing_debug_implementations, reason = "no user can name it")]
pub struct Blueprint<D> {
    name: &'static str,
    dtype: DType,
    from_engine: fn(Engine) -> Option<D>,
}

impl<D> Blueprint<D> {
    fn typed(&self, engine: Engine) -> Result<D> {
        (self.from_engine)(engine)
            .ok_or_else(|| error!(Family, "the fit is of another family than {}", self.name))
    }
}

macro_rules! fittable {
    (continuous $continuous:tt discrete $discrete:tt multivariate $_all:tt) => {
        fittable!($continuous);
        fittable!($discrete);
        fittable!({ _a::Dirichlet, _b::MultivariateNormal, });
    };
    ({ $($_file:ident::$type:ident $([$draw:ident])?,)* }) => {$(
        impl<P: Float $(, $draw: Element)?> Fittable for crate::$type<P $(, $draw)?> {
            fn blueprint() -> Blueprint<Self> {
                Blueprint { name: Self::name_of_family(), dtype: P::DTYPE, from_engine: Self::from_engine }
            }
        }
    )*};
}

crate::families::with_families!(fittable);

impl<'a> Fit<'a> {
    /// From exact observations.
    pub fn new<V: Element>(values: &'a (impl AsTensor<V> + ?Sized)) -> Self {
        Self::of(values.as_tensor())
    }

    /// From observations with censoring marks, for a scalar family.
    pub fn censored(data: &'a CensoredData) -> Self {
        Self { censored: Some(data), ..Self::of(data.low.tensor()) }
    }

    fn of(values: TensorRef<'a>) -> Self {
        Self {
            values,
            censored: None,
            weights: None,
            fixed: Vec::new(),
            named: Vec::new(),
            shared: Vec::new(),
        }
    }

    /// How often each row counts: one number for each row, or a tensor that broadcasts to the rows and
    /// columns. None is negative, and a row of weight 0 is ignored.
    pub fn weights<W: Element>(self, weights: &'a (impl AsTensor<W> + ?Sized)) -> Self {
        Self { weights: Some(weights.as_tensor()), ..self }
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

    /// Fits a family.
    pub fn run<D: Fittable>(&self) -> Result<Fitted<D>> {
        let blueprint = D::blueprint();
        self.family(blueprint.name, blueprint.dtype)?.try_map(|engine| blueprint.typed(engine))
    }

    /// Fits a mixture of this many members of a family to one column, by expectation-maximisation from
    /// several fixed starts, and then Newton's method. The components are in the order of their means.
    #[doc(alias("em"))]
    pub fn run_mixture<D: Fittable>(&self, components: usize) -> Result<Fitted<Mixture<D>>> {
        let blueprint = D::blueprint();
        self.mixture(blueprint.name, components, blueprint.dtype)?.try_map(|(weights, engine)| {
            Mixture::of(("probs", weights), (vec![blueprint.typed(engine)?], true), blueprint.dtype)
        })
    }

    /// Climbs from any f64 distribution with gradients, a wrapper or your own, to the nearest maximum.
    /// Each element of a float parameter is free unless it is fixed; bounds and transforms always are.
    pub fn run_from<S: Element, D: Gradients<f64, S>>(&self, mut start: D) -> Result<Fitted<D>> {
        let estimate: Estimate =
            self.climb(&mut start).map_err(|error| error.within(start.name()))?;
        columns::gather(&start, &[], vec![estimate])?.try_map(|()| Ok(start))
    }
}
