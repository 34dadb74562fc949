//! The rules for two distributions that are compared.

use std::mem::discriminant;

use crate::api::raw::RawDistribution;
use crate::api::support::Support;
use crate::error::{Result, error};
use crate::tensor::shape::{Shape, broadcast};

/// The broadcast of the batch shapes of two distributions of the same event.
pub(crate) fn common_batch(p: &dyn RawDistribution, q: &dyn RawDistribution) -> Result<Shape> {
    if p.event_shape() != q.event_shape() {
        return Err(error!(
            Shape,
            "the event shapes {:?} and {:?} differ",
            p.event_shape(),
            q.event_shape()
        ));
    }
    broadcast(p.batch_shape(), q.batch_shape())
}

/// Checks that the densities of the two are against the same measure.
pub(super) fn expect_comparable(p: &dyn RawDistribution, q: &dyn RawDistribution) -> Result<()> {
    let (a, b) = (p.support(), q.support());
    let is_flat =
        |support| matches!(support, Support::Interval(..) | Support::Ordered | Support::HalfPlane);
    let are_comparable = discriminant(&a) == discriminant(&b)
        || a.is_atomic() && b.is_atomic()
        || is_flat(a) && is_flat(b)
        || [(a, b), (b, a)]
            .into_iter()
            .any(|(a, b)| matches!(a, Support::Mixed(..)) && (is_flat(b) || b.is_atomic()));
    match are_comparable {
        true => Ok(()),
        false => Err(error!(Value, "probabilities on {a} cannot be compared with those on {b}")),
    }
}
