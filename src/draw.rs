//! Seeded draws in one call.
//!
//! Here `shape` broadcasts with the parameters, instead of standing in front of them. Every
//! element is an independent draw.
//!
//! ```
//! use variate::{draw, ndarray::Array};
//!
//! assert_eq!(draw::normal((3, 2, 4), 0.0, 1.0, 10)?.shape(), [3, 2, 4]);
//! let mean = Array::<f32, _>::zeros((3, 2, 1));
//! assert_eq!(draw::normal((3, 1, 2), &mean, [1.0], 10)?.shape(), [3, 2, 2]);
//! # Ok::<(), variate::Error>(())
//! ```

use ndarray::ArrayD;

use crate::api::shell::{named, sample_broadcast};
use crate::tensor::{collect, shape::broadcast};
use crate::{AsShape, AsTensor, Distribution, Element, Float, Result, Stream};
use crate::{Gamma, Normal, Poisson, Uniform};

/// Draws from any distribution, in the broadcast of `shape` and its batch shape. Any event axes
/// come last.
pub fn from<P: Float, S: Element>(
    shape: impl AsShape,
    distribution: &(impl Distribution<P, S> + ?Sized),
    seed: u64,
) -> Result<ArrayD<S>> {
    named(distribution, || {
        let mut shape = shape.with_dims(|shape| broadcast(shape, distribution.batch_shape()))?;
        shape.extend_from_slice(distribution.event_shape());
        collect(&shape, |out| sample_broadcast(distribution, Stream::new(seed).next_call(), out))
    })
}

/// Draws from [`Normal`].
pub fn normal<P: Float>(
    shape: impl AsShape,
    mean: impl AsTensor<P>,
    stddev: impl AsTensor<P>,
    seed: u64,
) -> Result<ArrayD<P>> {
    from(shape, &Normal::new(mean, stddev)?, seed)
}

/// Draws from [`Uniform`].
pub fn uniform<P: Float>(
    shape: impl AsShape,
    low: impl AsTensor<P>,
    high: impl AsTensor<P>,
    seed: u64,
) -> Result<ArrayD<P>> {
    from(shape, &Uniform::new(low, high)?, seed)
}

/// Draws from [`Gamma`].
pub fn gamma<P: Float>(
    shape: impl AsShape,
    concentration: impl AsTensor<P>,
    rate: impl AsTensor<P>,
    seed: u64,
) -> Result<ArrayD<P>> {
    from(shape, &Gamma::new(concentration, rate)?, seed)
}

/// Draws from [`Poisson`]. For another dtype, use [`from`] and `with_dtype`.
pub fn poisson<P: Float>(
    shape: impl AsShape,
    rate: impl AsTensor<P>,
    seed: u64,
) -> Result<ArrayD<i32>> {
    from(shape, &Poisson::new(rate)?, seed)
}
