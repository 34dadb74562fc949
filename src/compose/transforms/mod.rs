//! Invertible maps with their log-Jacobians, for [`Transformed`](crate::Transformed) and for
//! sampling or optimising without constraints.
//!
//! ```
//! use variate::prelude::*;
//! use variate::transforms::{self, Affine, Exp};
//!
//! let shifted = Exp.then(Affine::new(1.0, 2.0)?)?;
//! assert_eq!(shifted.forward(0.0)?[[]], 3.0);
//!
//! let onto = transforms::onto_support(&Dirichlet::new([1.0, 2.0, 3.0])?)?;
//! assert_eq!(onto.forward([0.3, -2.0])?.shape(), [3]);
//! # Ok::<(), variate::Error>(())
//! ```

mod chain;
mod ext;
mod formulas;
mod matrix;
mod scalar;
mod transform;
mod unrounded;
mod vector;

use std::sync::Arc;

pub use chain::Chain;
pub(super) use chain::pull_params;
pub use ext::TransformExt;
pub use matrix::{CorrelationCholesky, PositiveDefinite};
pub use scalar::{Affine, Exp, Interval, Power, Sigmoid, Softplus, Tanh};
pub(crate) use transform::Recipe;
pub use transform::Transform;
pub use vector::{LogStickBreaking, Ordered, StickBreaking, ZeroSum};

use super::toolkit::*;
use crate::api::raw::{Kind, Part};
use crate::api::shell::named;

/// The transform from unconstrained space onto the support of a continuous distribution.
///
/// | support | transform |
/// |---|---|
/// | an interval, with ends for each element | [`Interval`] |
/// | the simplex; its logs | [`StickBreaking`]; [`LogStickBreaking`] |
/// | ordered vectors | [`Ordered`] |
/// | vectors that add up to 0 | [`ZeroSum`] |
/// | positive definite matrices | [`PositiveDefinite`] |
/// | factors of correlation matrices | [`CorrelationCholesky`] |
///
/// A support with masses is an error of kind `Unsupported`.
#[doc(alias("biject_to", "bijector", "unconstrain"))]
pub fn onto_support(distribution: &(impl RawDistribution + ?Sized)) -> Result<Arc<dyn Transform>> {
    fn of(d: &dyn RawDistribution) -> Result<Arc<dyn Transform>> {
        // Ends for each element would not describe the image of vectors.
        if let (Support::Interval(..), [_, ..], Some(Kind::Wrapper(parts, ..))) =
            (d.support(), d.event_shape(), d.structure().0)
            && let [(_, Part::One(base)), (_, Part::Other(transform))] = parts[..]
            && let Some(transform) = transform.downcast_ref::<Arc<dyn Transform>>()
        {
            return Ok(Arc::new(Chain::new([of(base)?, transform.clone()])?));
        }
        Ok(match d.support() {
            Support::Interval(Bound::Fixed(low), Bound::Fixed(high)) => {
                Arc::new(Interval::new(low, high)?)
            }
            Support::Interval(..) => {
                let [low, high] = d.ends(&join(d.batch_shape(), d.event_shape()))?;
                Arc::new(Interval::of([
                    AnyTensor::copied(&low.tensor())?,
                    AnyTensor::copied(&high.tensor())?,
                ])?)
            }
            Support::Simplex => Arc::new(StickBreaking),
            Support::LogSimplex => Arc::new(LogStickBreaking),
            Support::Ordered => Arc::new(Ordered),
            Support::ZeroSum => Arc::new(ZeroSum),
            Support::PositiveDefinite => Arc::new(PositiveDefinite),
            Support::CorrelationCholesky => Arc::new(CorrelationCholesky),
            other => return Err(error!(Unsupported, "no transform is onto {other}")),
        })
    }
    named(distribution, || of(&distribution))
}

/// A built-in transform by name: its parameters, and how to make it from them.
pub(crate) type Entry =
    (&'static str, &'static [&'static str], fn(Vec<AnyTensor>) -> Result<Arc<dyn Transform>>);

pub(crate) const ALL: &[Entry] = &[
    ("affine", &["loc", "scale"], |values| Ok(Arc::new(Affine::of(values)?))),
    ("correlation_cholesky", &[], |_| Ok(Arc::new(CorrelationCholesky))),
    ("exp", &[], |_| Ok(Arc::new(Exp))),
    ("interval", &["low", "high"], |values| Ok(Arc::new(Interval::of(values)?))),
    ("log_stick_breaking", &[], |_| Ok(Arc::new(LogStickBreaking))),
    ("ordered", &[], |_| Ok(Arc::new(Ordered))),
    ("positive_definite", &[], |_| Ok(Arc::new(PositiveDefinite))),
    ("power", &["exponent"], |values| Ok(Arc::new(Power::of(values)?))),
    ("sigmoid", &[], |_| Ok(Arc::new(Sigmoid))),
    ("softplus", &[], |_| Ok(Arc::new(Softplus))),
    ("stick_breaking", &[], |_| Ok(Arc::new(StickBreaking))),
    ("tanh", &[], |_| Ok(Arc::new(Tanh))),
    ("zero_sum", &[], |_| Ok(Arc::new(ZeroSum))),
];

/// The name of each built-in transform, and those of its parameters.
pub fn all() -> impl Iterator<Item = (&'static str, &'static [&'static str])> {
    ALL.iter().map(|entry| (entry.0, entry.1))
}

/// A transform of [`all`], from its parameters in order.
pub fn by_name(name: &str, params: Vec<AnyTensor>) -> Result<Arc<dyn Transform>> {
    match ALL.iter().find(|entry| entry.0 == name) {
        Some((_, names, build)) if names.len() == params.len() => build(params),
        Some((_, names, _)) => Err(error!(Parameter, "{name}: takes ({})", names.join(", "))),
        None => Err(error!(Family, "unknown transform `{name}`")),
    }
}

/// The transform, with its float parameters rounded to this dtype.
pub(crate) fn with_dtype(
    transform: Arc<dyn Transform>,
    dtype: DType,
) -> Result<Arc<dyn Transform>> {
    let params = transform.params();
    if params.floats().all(|param| param.value.dtype() == dtype) {
        return Ok(transform.clone());
    }
    let rounded = params
        .floats()
        .map(|param| AnyTensor::converted(&param.value, dtype))
        .collect::<Result<Vec<_>>>()?;
    transform.with_params(
        &params
            .floats()
            .zip(&rounded)
            .map(|(param, value)| Ok((&*param.name, value.as_tensor()?)))
            .collect::<Result<Vec<_>>>()?,
    )
}
