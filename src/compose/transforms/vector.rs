//! Transforms of vectors.

use super::{Recipe, Transform};
use crate::compose::toolkit::*;
use crate::special::ln_sum_exp;
use crate::special::logs::of::{sigmoid, softplus};
use crate::special::saddle::ln_ratio;
use crate::tensor::reduce::sum;
use crate::tensor::shape::split_event;

/// A map from vectors onto a set of vectors or matrices, without parameters.
pub(super) trait Map {
    const SUPPORT: Support;
    /// The axes of an image.
    const RANK: usize;

    /// The transform whose images are the logs of this one's.
    const LOGS: Option<&'static dyn Transform> = None;

    /// The shape of the image of a vector of this length.
    fn image(len: usize) -> Option<Shape>;
    /// The length of the preimage of an event of this shape.
    fn length(image: &[usize]) -> Option<usize>;

    fn forward(x: &[f64], y: &mut [f64]);
    /// Says whether `y`, whose numbers are of this dtype, has a preimage.
    fn inverse(y: &[f64], dtype: DType, x: &mut [f64]) -> bool;
    fn log_jacobian(x: &[f64]) -> f64;

    /// The derivatives in `x` of `sum(upstream y) + weight log_jacobian`.
    fn gradient(x: &[f64], y: &[f64], upstream: &[f64], weight: f64, out: &mut [f64])
    -> Result<()>;
    /// Those in `y`, given those in `x`. `out` starts as zeros.
    fn inverse_gradient(x: &[f64], y: &[f64], slopes: &[f64], out: &mut [f64]) -> Result<()>;
}

type ByInput<'a> = dyn Fn(usize, &[f64], &[f64], &mut [f64]) -> Result<()> + 'a;

/// Writes `formula` of each input's number, that input and its image.
pub(super) fn by_inputs(
    transform: &dyn Transform,
    x: &TensorRef<'_>,
    out: TensorMut<'_>,
    formula: &ByInput<'_>,
) -> Result<()> {
    let (x, mut results) = (Dense::of(x)?, Dense::zeros(out.shape())?);
    let (y, count) = (transform.images(&x)?, (x.len() / x.width()).max(1));
    let width = (results.len() / count).max(1);
    let mut events = x
        .chunks(x.width())
        .zip(y.chunks((y.len() / count).max(1)))
        .zip(results.chunks_mut(width))
        .enumerate();
    events.try_for_each(|(i, ((x, y), results))| formula(i, x, y, results))?;
    out.assign(&results)
}

/// A shape with its last `rank` axes replaced.
pub(super) fn reshape(
    shape: &[usize],
    rank: usize,
    event: impl Fn(&[usize]) -> Option<Shape>,
) -> Result<Vec<usize>> {
    let (lead, own) = split_event(shape, rank)?;
    Ok(join(
        lead,
        &event(own)
            .ok_or_else(|| error!(Shape, "this transform takes no event of shape {own:?}"))?,
    )
    .to_vec())
}

/// Declares the type of a [`Map`].
macro_rules! map {
    ($(#[$doc:meta])* $type:ident $name:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        pub struct $type;

        impl Transform for $type {
            fn name(&self) -> &str {
                $name
            }

            fn ranks(&self) -> (usize, usize) {
                (1, Self::RANK)
            }

            fn forward_shape(&self, shape: &[usize]) -> Result<Vec<usize>> {
                reshape(shape, 1, |own| Self::image(own[0]))
            }

            fn inverse_shape(&self, shape: &[usize]) -> Result<Vec<usize>> {
                reshape(shape, Self::RANK, |own| Some(Shape::from_slice(&[Self::length(own)?])))
            }

            fn support(&self) -> Support {
                Self::SUPPORT
            }

            fn write_forward(&self, x: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
                out.map_events(Self::RANK, x, 1, <Self as Map>::forward)
            }

            fn write_inverse(&self, y: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
                out.map_events(1, y, Self::RANK, |event, x| {
                    if !<Self as Map>::inverse(event, y.origin, x) {
                        x.fill(f64::NAN);
                    }
                })
            }

            fn write_log_jacobian(&self, x: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
                out.map_events(0, x, 1, |x, out| out[0] = <Self as Map>::log_jacobian(x))
            }

            fn write_gradient(
                &self,
                _: Option<usize>,
                [x, upstream, weight]: [&TensorRef<'_>; 3],
                out: TensorMut<'_>,
            ) -> Result<()> {
                let upstream = Dense::broadcast(upstream, &self.forward_shape(x.shape())?)?;
                let weight = Dense::broadcast(weight, &x.shape()[..x.shape().len() - 1])?;
                by_inputs(self, x, out, &|i, x, y, out| {
                    <Self as Map>::gradient(x, y, &upstream[i * y.len()..][..y.len()], weight[i], out)
                })
            }

            fn write_inverse_gradient(
                &self,
                x: &TensorRef<'_>,
                slopes: &TensorRef<'_>,
                out: TensorMut<'_>,
            ) -> Result<()> {
                let slopes = Dense::broadcast(slopes, x.shape())?;
                by_inputs(self, x, out, &|i, x, y, out| {
                    Self::inverse_gradient(x, y, &slopes[i * x.len()..][..x.len()], out)
                })
            }

            fn recipe(&self) -> Recipe<'_> {
                Recipe { logs: <Self as Map>::LOGS, ..Recipe::NAMED }
            }
        }
    };
}
pub(super) use map;

map! {
    /// Onto rising vectors: `y[0] = x[0]`, and `y[k] = y[k-1] + exp(x[k])`.
    Ordered "ordered"
}

impl Map for Ordered {
    const SUPPORT: Support = Support::Ordered;
    const RANK: usize = 1;

    fn image(len: usize) -> Option<Shape> {
        (len > 0).then(|| Shape::from_slice(&[len]))
    }

    fn length(image: &[usize]) -> Option<usize> {
        Some(image[0]).filter(|&len| len > 0)
    }

    fn forward(x: &[f64], y: &mut [f64]) {
        y[0] = x[0];
        (1..x.len()).for_each(|k| y[k] = y[k - 1] + exp(x[k]));
    }

    fn inverse(y: &[f64], _: DType, x: &mut [f64]) -> bool {
        x[0] = y[0];
        (1..y.len()).for_each(|k| x[k] = ln(y[k] - y[k - 1]));
        y.is_sorted()
    }

    fn log_jacobian(x: &[f64]) -> f64 {
        sum(&x[1..])
    }

    fn gradient(
        x: &[f64],
        _: &[f64],
        upstream: &[f64],
        weight: f64,
        out: &mut [f64],
    ) -> Result<()> {
        let mut later = 0.0;
        for k in (0..x.len()).rev() {
            later += upstream[k];
            out[k] = if k == 0 { later } else { weighted(later, exp(x[k])) + weight };
        }
        Ok(())
    }

    fn inverse_gradient(x: &[f64], _: &[f64], slopes: &[f64], out: &mut [f64]) -> Result<()> {
        out[0] = slopes[0];
        for k in 1..x.len() {
            out[k] = weighted(slopes[k], exp(-x[k]));
            out[k - 1] -= out[k];
        }
        Ok(())
    }
}

map! {
    /// From `K - 1` numbers onto the simplex of `K` shares. Share `k` is `sigmoid(x[k] - ln(K - 1 -
    /// k))` of what is left, so zeros give equal shares. The Jacobian is that of all but the last.
    StickBreaking "stick_breaking"
}

/// The log odds of each break.
fn breaks(x: &[f64]) -> impl Iterator<Item = f64> {
    x.iter().zip((1..=x.len()).rev()).map(|(x, after)| x - ln(after as f64))
}

/// The derivatives in `x` of the logs of the shares, weighted by `term` of each.
fn by_breaks(x: &[f64], term: &dyn Fn(usize) -> f64, out: &mut [f64]) -> Result<()> {
    let mut later = term(x.len());
    for (k, after) in (0..x.len()).rev().zip(1..) {
        let odds = x[k] - ln(f64::from(after));
        (out[k], later) = (term(k) * sigmoid(-odds) - later * sigmoid(odds), later + term(k));
    }
    Ok(())
}

/// The derivatives in the logs of the shares, given those in `x`.
fn by_log_shares(x: &[f64], slopes: &[f64], out: &mut [f64]) {
    // The earlier slopes, each times what is left now over what was left after its break.
    let mut earlier = 0.0;
    for (k, odds) in breaks(x).enumerate() {
        (out[k], earlier) =
            (slopes[k] - earlier * sigmoid(odds), slopes[k] + earlier * sigmoid(-odds));
    }
    out[x.len()] = -earlier;
}

impl Map for StickBreaking {
    const SUPPORT: Support = Support::Simplex;
    const LOGS: Option<&'static dyn Transform> = Some(&LogStickBreaking);
    const RANK: usize = 1;

    fn image(len: usize) -> Option<Shape> {
        (len > 0).then(|| Shape::from_slice(&[len + 1]))
    }

    fn length(image: &[usize]) -> Option<usize> {
        (image[0] > 1).then(|| image[0] - 1)
    }

    fn forward(x: &[f64], y: &mut [f64]) {
        let mut left = 1.0;
        for (share, odds) in y.iter_mut().zip(breaks(x)) {
            (*share, left) = (left * sigmoid(odds), left * sigmoid(-odds));
        }
        y[x.len()] = left;
    }

    /// What is left is summed from the end, never taken from 1.
    fn inverse(y: &[f64], dtype: DType, x: &mut [f64]) -> bool {
        let mut left = y[x.len()];
        for (k, after) in (0..x.len()).rev().zip(1..) {
            (x[k], left) = (
                if y[k] + left == 0.0 { 0.0 } else { ln_ratio(y[k] * f64::from(after), left) },
                left + y[k],
            );
        }
        y.iter().all(|&share| share >= 0.0) && (left - 1.0).abs() <= dtype.tolerance(y.len())
    }

    /// The sum of the logs of all shares.
    fn log_jacobian(x: &[f64]) -> f64 {
        breaks(x)
            .zip((1..=x.len()).rev())
            .map(|(odds, after)| -softplus(-odds) - after as f64 * softplus(odds))
            .sum()
    }

    fn gradient(
        x: &[f64],
        y: &[f64],
        upstream: &[f64],
        weight: f64,
        out: &mut [f64],
    ) -> Result<()> {
        by_breaks(x, &|k| weighted(y[k], upstream[k]) + weight, out)
    }

    fn inverse_gradient(x: &[f64], y: &[f64], slopes: &[f64], out: &mut [f64]) -> Result<()> {
        by_log_shares(x, slopes, out);
        out.iter_mut().zip(y).for_each(|(slot, share)| *slot /= share);
        Ok(())
    }
}

map! {
    /// The logs of the shares of [`StickBreaking`]. The Jacobian is against the measure of
    /// [`ExpConcrete`](crate::ExpConcrete), under which it is 1.
    LogStickBreaking "log_stick_breaking"
}

impl Map for LogStickBreaking {
    const SUPPORT: Support = Support::LogSimplex;
    const RANK: usize = 1;

    fn image(len: usize) -> Option<Shape> {
        StickBreaking::image(len)
    }

    fn length(image: &[usize]) -> Option<usize> {
        StickBreaking::length(image)
    }

    fn forward(x: &[f64], y: &mut [f64]) {
        let mut left = 0.0;
        for (share, odds) in y.iter_mut().zip(breaks(x)) {
            (*share, left) = (left - softplus(-odds), left - softplus(odds));
        }
        y[x.len()] = left;
    }

    fn inverse(y: &[f64], dtype: DType, x: &mut [f64]) -> bool {
        let mut left = y[x.len()];
        for (k, after) in (0..x.len()).rev().zip(1..) {
            (x[k], left) = (y[k] - left + ln(after.into()), ln_add_exp(left, y[k]));
        }
        ln_sum_exp(y).abs() <= dtype.tolerance(y.len())
    }

    fn log_jacobian(x: &[f64]) -> f64 {
        if x.iter().any(|x| x.is_nan()) { f64::NAN } else { 0.0 }
    }

    fn gradient(x: &[f64], _: &[f64], upstream: &[f64], _: f64, out: &mut [f64]) -> Result<()> {
        by_breaks(x, &|k| upstream[k], out)
    }

    fn inverse_gradient(x: &[f64], _: &[f64], slopes: &[f64], out: &mut [f64]) -> Result<()> {
        by_log_shares(x, slopes, out);
        Ok(())
    }
}

map! {
    /// Onto vectors that add up to 0, with one more element. It keeps lengths, so its Jacobian is 1.
    ZeroSum "zero_sum"
}

impl ZeroSum {
    /// The transpose of the map, which is a reflection that takes the last axis to the diagonal.
    fn transposed(y: &[f64], x: &mut [f64]) {
        let (d, last) = (y.len() as f64, x.len());
        let shift = sum(&y[..last]) / (d + d.sqrt()) + y[last] / d.sqrt();
        x.iter_mut().zip(y).for_each(|(x, y)| *x = y - shift);
    }
}

impl Map for ZeroSum {
    const SUPPORT: Support = Support::ZeroSum;
    const RANK: usize = 1;

    fn image(len: usize) -> Option<Shape> {
        (len > 0).then(|| Shape::from_slice(&[len + 1]))
    }

    fn length(image: &[usize]) -> Option<usize> {
        image[0].checked_sub(1).filter(|&len| len > 0)
    }

    fn forward(x: &[f64], y: &mut [f64]) {
        let (d, total) = (y.len() as f64, sum(x));
        y.iter_mut().zip(x).for_each(|(y, x)| *y = x - total / (d + d.sqrt()));
        y[x.len()] = -total / d.sqrt();
    }

    fn inverse(y: &[f64], dtype: DType, x: &mut [f64]) -> bool {
        Self::transposed(y, x);
        sum(y).abs()
            <= dtype.tolerance(y.len()) * crate::linalg::length(y).max(dtype.least_normal())
    }

    fn log_jacobian(_: &[f64]) -> f64 {
        0.0
    }

    fn gradient(_: &[f64], _: &[f64], upstream: &[f64], _: f64, out: &mut [f64]) -> Result<()> {
        Self::transposed(upstream, out);
        Ok(())
    }

    fn inverse_gradient(_: &[f64], _: &[f64], slopes: &[f64], out: &mut [f64]) -> Result<()> {
        Self::forward(slopes, out);
        Ok(())
    }
}
