//! The optional bounds of a truncated or censored distribution.

use super::toolkit::*;
use super::wrapper::expect_scalar_base;
use crate::distribution::{Constraint, Parameter};
use crate::dtype::MAX_COUNT;
use crate::tensor::violations::{Condition, describe};

/// The bounds that are given, as a wrapper's parameters.
pub(super) fn own([low, high]: [Option<AnyTensor>; 2], dtype: DType) -> Own {
    Own {
        values: [("low", low), ("high", high)]
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .collect(),
        dtype,
    }
}

/// Validates the bounds, which may be equal for a base with atoms if `allow_equal`. Gives both in
/// the batch shape, and the base's support with them.
pub(super) fn check(
    base: &dyn RawDistribution,
    own: &mut Own,
    allow_equal: bool,
) -> Result<([Dense; 2], Support)> {
    expect_scalar_base(base)?;
    let mut batch = Shape::from_slice(base.batch_shape());
    for (name, value) in &mut own.values {
        // Bounds of counts are never rounded to the parameter dtype.
        let is_whole = base.support().is_discrete()
            && Dense::of(&value.as_tensor()?)?
                .iter()
                .all(|x| x.fract() == 0.0 && x.abs() <= MAX_COUNT);
        *value = value
            .cast(if is_whole { DType::I64 } else { own.dtype })
            .map_err(|error| error.within(&format!("`{name}`")))?;
        Parameter {
            name,
            constraint: if is_whole { Constraint::Integer } else { Constraint::Extended },
            rank: 0,
        }
        .check(&value.as_tensor()?, own.dtype)?;
        batch = broadcast(&batch, value.shape()).map_err(|_| {
            error!(
                Shape,
                "`{name}` {:?} does not broadcast with the batch shape {batch:?}",
                value.shape()
            )
        })?;
    }
    let (bottom, top) = (f64::NEG_INFINITY, f64::INFINITY);
    let low = own.get("low").map_or(Ok(bottom.as_tensor()), AnyTensor::as_tensor)?;
    let high = own.get("high").map_or(Ok(top.as_tensor()), AnyTensor::as_tensor)?;
    let (order, words) = if allow_equal && !matches!(base.support(), Support::Interval(..)) {
        (Condition::LessOrEqual, "at most")
    } else {
        (Condition::Less, "less than")
    };
    if let Some(index) = order.violations(&low, &high, 1)?.first.first() {
        return Err(error!(
            Parameter,
            "`low` must be {words} `high`, but {} and {}",
            describe("low", &low, index),
            describe("high", &high, index)
        ));
    }
    let bound = |name, other| own.get(name).map_or(other, |_| Bound::Parameter(name));
    let (first, last) = base.support().bounds();
    Ok((
        [Dense::broadcast(&low, &batch)?, Dense::broadcast(&high, &batch)?],
        base.support().between(bound("low", first), bound("high", last)),
    ))
}

/// The point below `x` such that `X > point` is `X >= x`.
pub(super) fn just_below(support: Support, x: f64) -> f64 {
    match support {
        Support::Interval(..) => x,
        Support::Integers(..) => (x.ceil() - 1.0).min(x.next_down()),
        _ => x.next_down(),
    }
}

/// The constructors of a wrapper with optional bounds.
macro_rules! constructors {
    ($type:ident: $($(#[$doc:meta])* $name:ident($($bound:ident: $element:ident),+) => $pair:expr;)*) => {
        impl<D: RawDistribution> $type<D> {
            $($(#[$doc])*
            pub fn $name<P: Float, S: Element, Q: Float, $($element: Element),+>(base: D, $($bound: impl AsTensor<$element>),+) -> Result<Self>
            where
                D: Tails<P, S, Q>,
            {
                $(let $bound = Some(AnyTensor::copied(&$bound.as_tensor())?);)+
                Self::of(base, $pair, P::DTYPE)
            })*

            pub(crate) fn of(base: D, bounds: [Option<AnyTensor>; 2], dtype: DType) -> Result<Self> {
                Wrapper::new(vec![base], super::limits::own(bounds, dtype), ()).map(Self)
            }
        }

        impl<P: Float, S: Element, Q: Float, D: Tails<P, S, Q>> Tails<P, S, Q> for $type<D> {}
        impl<P: Float, S: Element, D: Distribution<P, S>> Moments<P, S> for $type<D> {}
    };
}
pub(super) use constructors;

/// Whether the lower bound, and whether the upper, is a float parameter.
pub(super) fn floats(own: &Own) -> [bool; 2] {
    ["low", "high"].map(|name| own.get(name).is_some_and(|bound| bound.dtype().is_floating()))
}

/// Adds derivatives in the two bounds to the sums after the base's, of which there are `first`.
pub(super) fn add(
    sums: &mut Sums<'_>,
    first: usize,
    floats: [bool; 2],
    terms: [Dense; 2],
) -> Result<()> {
    let mut own =
        terms.into_iter().zip(floats).filter(|bound| bound.1).zip(first..sums.params.len());
    own.try_for_each(|((terms, _), place)| sums.add(place, || Ok(terms)))
}
