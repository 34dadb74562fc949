//! The trait of transforms, and its typed methods.

use std::sync::Arc;

use super::formulas::Formulas;
use crate::api::params::Params;
use crate::compose::toolkit::*;
use crate::tensor::shape::split_event;

/// An invertible, differentiable map, on tensors of any dtype. Its typed methods are in
/// [`TransformExt`](crate::transforms::TransformExt).
///
/// A transform of numbers needs a name and the three `write_` methods. [`TensorMut::map`] does the
/// broadcasting and the casts, and [`TensorMut::map_events`] the same for vectors.
///
/// ```
/// use variate::transforms::Transform;
/// use variate::{Result, TensorMut, TensorRef, prelude::*};
///
/// struct Sinh;
///
/// impl Transform for Sinh {
///     fn name(&self) -> &str { "sinh" }
///
///     fn write_forward(&self, x: &TensorRef, out: TensorMut) -> Result<()> {
///         out.map([x], |[x]| x.sinh())
///     }
///
///     fn write_inverse(&self, y: &TensorRef, out: TensorMut) -> Result<()> {
///         out.map([y], |[y]| y.asinh())
///     }
///
///     fn write_log_jacobian(&self, x: &TensorRef, out: TensorMut) -> Result<()> {
///         out.map([x], |[x]| x.cosh().ln())
///     }
/// }
///
/// assert_eq!(Transformed::new(Normal::new(0.0, 1.0)?, Sinh)?.cdf_one(0.0)?, 0.5);
/// # Ok::<(), variate::Error>(())
/// ```
#[doc(alias("Bijector"))]
pub trait Transform: Send + Sync {
    /// The name, in snake case.
    fn name(&self) -> &str;

    /// How many last axes it takes as one input, and how many it gives.
    fn ranks(&self) -> (usize, usize) {
        (0, 0)
    }

    /// The parameters. Their batch axes broadcast with the values.
    fn params(&self) -> Params<'_> {
        Params::default()
    }

    /// A copy with the named parameters replaced.
    fn with_params(&self, _values: &[(&str, TensorRef<'_>)]) -> Result<Arc<dyn Transform>> {
        Err(unsupported("replacing the parameters of this transform"))
    }

    /// The shape of the image of a tensor. By default, its broadcast with the parameters.
    fn forward_shape(&self, shape: &[usize]) -> Result<Vec<usize>> {
        let (lead, event) = split_event(shape, self.ranks().0)?;
        let mut batch = Shape::from_slice(lead);
        for param in &self.params().0 {
            batch = broadcast(&batch, split_event(param.value.shape(), param.rank)?.0)?;
        }
        Ok(join(&batch, event).to_vec())
    }

    /// The shape of the preimage of a tensor. By default, the same as that of its image.
    fn inverse_shape(&self, shape: &[usize]) -> Result<Vec<usize>> {
        self.forward_shape(shape)
    }

    /// For a transform of vectors or matrices, the set that its images lie in.
    fn support(&self) -> Support {
        Support::REAL
    }

    /// Fills `out` with the image of `x`.
    fn write_forward(&self, x: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()>;

    /// Fills `out` with the preimage of `y`: NaN where it has none.
    fn write_inverse(&self, y: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()>;

    /// Fills `out` with the log of the size of the Jacobian determinant at each input in `x`.
    fn write_log_jacobian(&self, x: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()>;

    /// Fills `out` with the derivatives of `sum(upstream y) + weight log_jacobian` for each input in
    /// `x`: in that input, or `by` the float parameter at this place, along its own axes. `at` is
    /// `[x, upstream, weight]`. For `y = sinh(x)`:
    ///
    /// ```text
    /// out.map(at, |[x, upstream, weight]| upstream * x.cosh() + weight * x.tanh())
    /// ```
    fn write_gradient(
        &self,
        _by: Option<usize>,
        _at: [&TensorRef<'_>; 3],
        _out: TensorMut<'_>,
    ) -> Result<()> {
        Err(unsupported("the gradient of this transform"))
    }

    /// Fills `out` with the derivatives in the image of `x`, given those in `x`. A transform of numbers
    /// needs none of its own.
    fn write_inverse_gradient(
        &self,
        x: &TensorRef<'_>,
        slopes: &TensorRef<'_>,
        out: TensorMut<'_>,
    ) -> Result<()> {
        if self.ranks() != (0, 0) {
            return Err(unsupported("the gradient of this transform's inverse"));
        }
        let own = Dense::collect(out.shape(), |out| {
            self.write_gradient(None, [x, &1.0.as_tensor(), &0.0.as_tensor()], out)
        })?;
        out.map([slopes, &own.tensor()], |[slope, own]| weighted(slope, 1.0 / own))
    }

    #[doc(hidden)]
    fn recipe(&self) -> Recipe<'_> {
        Recipe { is_built_in: false, ..Recipe::NAMED }
    }
}

/// How a transform is made. Only this crate can make or read one.
#[expect(missing_debug_implementations, reason = "no user can name it")]
pub struct Recipe<'a> {
    pub(crate) is_built_in: bool,
    pub(crate) steps: Option<&'a [Arc<dyn Transform>]>,
    /// For a built-in transform of numbers.
    pub(super) formulas: Option<&'static Formulas>,
    /// The transform whose images are the logs of this one's.
    pub(super) logs: Option<&'static dyn Transform>,
}

impl Recipe<'_> {
    pub(super) const NAMED: Self =
        Self { is_built_in: true, steps: None, formulas: None, logs: None };
}

/// Results in f64.
impl dyn Transform + '_ {
    pub(super) fn jacobian_shape(&self, shape: &[usize]) -> Result<Vec<usize>> {
        Ok(split_event(&self.forward_shape(shape)?, self.ranks().1)?.0.to_vec())
    }

    pub(crate) fn images(&self, x: &Dense) -> Result<Dense> {
        Dense::collect(&self.forward_shape(x.shape())?, |out| self.write_forward(&x.tensor(), out))
    }

    pub(crate) fn preimages(&self, y: &Dense) -> Result<Dense> {
        let mut x = Dense::collect(&self.inverse_shape(y.shape())?, |out| {
            self.write_inverse(&y.tensor(), out)
        })?;
        x.origin = y.origin;
        Ok(x)
    }

    /// Of tensors in their whole shapes.
    pub(crate) fn gradients(&self, by: Option<usize>, at: [&Dense; 3]) -> Result<Dense> {
        let params = self.params();
        let own = by
            .and_then(|place| params.floats().nth(place))
            .map(|param| split_event(param.value.shape(), param.rank))
            .transpose()?;
        let shape = own.map_or_else(|| at[0].shape().into(), |(_, own)| join(at[2].shape(), own));
        Dense::collect(&shape, |out| self.write_gradient(by, at.map(Dense::tensor).each_ref(), out))
    }

    pub(crate) fn inverse_gradients(&self, x: &Dense, slopes: &Dense) -> Result<Dense> {
        Dense::collect(&self.forward_shape(x.shape())?, |out| {
            self.write_inverse_gradient(&x.tensor(), &slopes.tensor(), out)
        })
    }

    pub(super) fn write_density_gradient(
        &self,
        x: &TensorRef<'_>,
        upstream: &TensorRef<'_>,
        out: TensorMut<'_>,
    ) -> Result<()> {
        self.write_gradient(None, [x, upstream, &1.0.as_tensor()], out)
    }

    /// That of `x`, broadcast with the parameters.
    pub(super) fn input_shape(&self, shape: &[usize]) -> Result<Vec<usize>> {
        self.inverse_shape(&self.forward_shape(shape)?)
    }

    pub(crate) fn log_jacobians(&self, x: &Dense) -> Result<Dense> {
        Dense::collect(&self.jacobian_shape(x.shape())?, |out| {
            self.write_log_jacobian(&x.tensor(), out)
        })
    }
}

impl std::fmt::Debug for dyn Transform + '_ {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.recipe().steps {
            Some(steps) => steps.fmt(f),
            None => write!(f, "{} {:?}", self.name(), self.params()),
        }
    }
}

macro_rules! pointers {
    ($($pointer:ty),*) => {$(
        impl<T: Transform + ?Sized> Transform for $pointer {
            pointers!(@
                name() -> &str;
                ranks() -> (usize, usize);
                params() -> Params<'_>;
                with_params(values: &[(&str, TensorRef<'_>)]) -> Result<Arc<dyn Transform>>;
                forward_shape(shape: &[usize]) -> Result<Vec<usize>>;
                inverse_shape(shape: &[usize]) -> Result<Vec<usize>>;
                support() -> Support;
                write_forward(x: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()>;
                write_inverse(y: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()>;
                write_log_jacobian(x: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()>;
                write_gradient(by: Option<usize>, at: [&TensorRef<'_>; 3], out: TensorMut<'_>) -> Result<()>;
                write_inverse_gradient(x: &TensorRef<'_>, slopes: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()>;
                recipe() -> Recipe<'_>;
            );
        }
    )*};
    (@ $($method:ident($($name:ident: $rust:ty),*) -> $result:ty;)*) => {$(
        fn $method(&self, $($name: $rust),*) -> $result {
            (**self).$method($($name),*)
        }
    )*};
}

pointers!(&T, Box<T>, Arc<T>);
