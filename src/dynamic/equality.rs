//! Whether two distributions were made alike.

use std::sync::Arc;

use super::AnyDistribution;
use crate::api::params::{Entry, Params};
use crate::api::raw::{Kind, Part, RawDistribution};
use crate::compose::transforms::Transform;

/// Equal distributions have the same dtypes, and were built by the same constructors from equal
/// parameters of equal shapes, so they give the same draws. A gamma by its rate is not one by its
/// scale. One that holds a [`RawDistribution`] or a transform of your own equals only its clones.
impl PartialEq for AnyDistribution {
    fn eq(&self, other: &Self) -> bool {
        (self.param_dtype, self.dtype) == (other.param_dtype, other.dtype)
            && (Arc::ptr_eq(&self.inner, &other.inner)
                || same_structure(self, other) && same_params(&self.params(), &other.params()))
    }
}

fn all_pairs<T>(a: &[T], b: &[T], same: impl Fn(&T, &T) -> bool) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
}

fn same_params(a: &Params<'_>, b: &Params<'_>) -> bool {
    all_pairs(&a.0, &b.0, |a: &Entry<'_>, b: &Entry<'_>| {
        let (x, y) = (&a.value, &b.value);
        let is_equal = |i: usize| x.at(i).partial_cmp(&y.at(i)).is_some_and(|order| order.is_eq());
        a.name == b.name && x.shape() == y.shape() && (0..x.len()).all(is_equal)
    })
}

fn same_structure(a: &dyn RawDistribution, b: &dyn RawDistribution) -> bool {
    let (own, other) = (a.structure(), b.structure());
    match (&own.0, &other.0) {
        (Some(Kind::Wrapper(own, ..)), Some(Kind::Wrapper(other, ..))) => {
            a.name() == b.name() && all_pairs(own, other, |a, b| same_part(&a.1, &b.1))
        }
        _ => own.instance().zip(other.instance()).is_some_and(|(a, b)| a.form.is_related(b.form)),
    }
}

fn same_part(a: &Part<'_>, b: &Part<'_>) -> bool {
    match (a, b) {
        (Part::One(a), Part::One(b)) => same_structure(*a, *b),
        (Part::Many(a), Part::Many(b)) => all_pairs(a, b, |a, b| same_structure(*a, *b)),
        (Part::Other(a), Part::Other(b)) => {
            a.downcast_ref().zip(b.downcast_ref()).is_some_and(|(a, b)| same_transform(a, b))
        }
        _ => false,
    }
}

fn same_transform(a: &Arc<dyn Transform>, b: &Arc<dyn Transform>) -> bool {
    let (own, other) = (a.recipe(), b.recipe());
    own.is_built_in
        && other.is_built_in
        && a.name() == b.name()
        && same_params(&a.params(), &b.params())
        && all_pairs(own.steps.unwrap_or_default(), other.steps.unwrap_or_default(), same_transform)
}
