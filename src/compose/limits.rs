//! The optional bounds of a truncated or censored distribution.

use super::expectation;
use super::own::Value;
use super::toolkit::*;
use super::wrapper::expect_scalar_base;
use crate::api::constraint::{Constraint, Parameter};
use crate::dtype::MAX_COUNT;
use crate::tensor::violations::{Condition, describe};

/// The bounds that are given, as a wrapper's parameters.
pub(super) fn own([low, high]: [Option<AnyTensor>; 2], dtype: DType) -> Own {
    Own::new(
        [("low", low), ("high", high)].into_iter().filter_map(|(name, value)| Some((name, value?))),
        dtype,
    )
}

/// Both bounds, in the batch shape.
pub(super) struct Limits {
    pub low: Dense,
    pub high: Dense,
    /// The limits before they were rounded to the parameter dtype, if that has moved any.
    given: Option<[Dense; 2]>,
    /// Whether each is a float parameter.
    floats: [bool; 2],
    /// That of the base, with them.
    pub support: Support,
}

/// Brings a bound into its stored dtype. Those of counts are never rounded.
fn store(bound: &mut Value, is_of_counts: bool, float: DType) -> Result<()> {
    let is_whole = is_of_counts
        && Dense::of(&bound.stored.as_tensor()?)?
            .iter()
            .all(|x| x.fract() == 0.0 && x.abs() <= MAX_COUNT);
    let (dtype, constraint) = match is_of_counts {
        true if is_whole => (DType::I64, Constraint::Integer),
        true => (DType::F64, Constraint::Extended),
        false => (float, Constraint::Extended),
    };
    if bound.stored.dtype() != dtype {
        let cast =
            bound.stored.cast(dtype).map_err(|error| error.within(&format!("`{}`", bound.name)))?;
        bound.given =
            Some(std::mem::replace(&mut bound.stored, cast.into())).filter(|_| !is_of_counts);
    }
    Parameter::plain(bound.name, constraint)
        .check(&bound.stored.as_tensor()?, if is_whole { float } else { dtype })
        .map(drop)
}

impl Limits {
    /// Validates the bounds, which may be equal for a base with atoms if `allow_equal`.
    pub(super) fn new(
        base: &dyn RawDistribution,
        own: &mut Own,
        allow_equal: bool,
    ) -> Result<Self> {
        expect_scalar_base(base)?;
        let mut batch = Shape::from_slice(base.batch_shape());
        for bound in &mut own.values {
            store(bound, base.support().is_discrete(), own.dtype)?;
            let (name, shape) = (bound.name, bound.stored.shape());
            batch = broadcast(&batch, shape).map_err(|_| {
                error!(
                    Shape,
                    "`{name}` {shape:?} does not broadcast with the batch shape {batch:?}"
                )
            })?;
        }
        let (bottom, top) = (f64::NEG_INFINITY, f64::INFINITY);
        let pair = |pick: fn(&Value) -> &AnyTensor| {
            let low = own.get("low").map_or(Ok(bottom.as_tensor()), |low| pick(low).as_tensor())?;
            Ok::<_, crate::Error>([
                low,
                own.get("high").map_or(Ok(top.as_tensor()), |high| pick(high).as_tensor())?,
            ])
        };
        let [low, high] = pair(|bound| &bound.stored)?;
        let (order, words) = if allow_equal && !matches!(base.support(), Support::Interval(..)) {
            (Condition::LessOrEqual, "at most")
        } else {
            (Condition::Less, "less than")
        };
        if let Some(index) = order.violations(&low, &high, 1)?.first.first() {
            let (low, high) = (describe("low", &low, index), describe("high", &high, index));
            return Err(error!(Parameter, "`low` must be {words} `high`, but {low} and {high}"));
        }
        let spread = |[low, high]: [TensorRef<'_>; 2]| {
            Ok::<_, crate::Error>([
                Dense::broadcast(&low, &batch)?,
                Dense::broadcast(&high, &batch)?,
            ])
        };
        let [low, high] = spread([low, high])?;
        let is_rounded = own.values.iter().any(|bound| bound.given.is_some());
        let given = is_rounded
            .then(|| spread(pair(|bound| bound.given.as_ref().unwrap_or(&bound.stored))?))
            .transpose()?;
        let bound = |name, other| own.get(name).map_or(other, |_| Bound::Parameter(name));
        let (first, last) = base.support().bounds();
        Ok(Self {
            given: given.filter(|given| *given[0] != *low || *given[1] != *high),
            low,
            high,
            floats: ["low", "high"]
                .map(|name| own.get(name).is_some_and(|bound| bound.stored.dtype().is_floating())),
            support: base.support().between(bound("low", first), bound("high", last)),
        })
    }

    pub(super) fn spread(&self, shape: &[usize]) -> Result<[Dense; 2]> {
        Ok([self.low.spread(shape)?, self.high.spread(shape)?])
    }

    /// Takes a value that equals a bound as it was given for that bound.
    pub(super) fn snap(&self, x: Dense) -> Result<Dense> {
        let Some([first, last]) = &self.given else { return Ok(x) };
        let ([low, high], first, last) =
            (self.spread(x.shape())?, first.spread(x.shape())?, last.spread(x.shape())?);
        Ok(x.mapped(|i, x| {
            if x == first[i] {
                low[i]
            } else if x == last[i] {
                high[i]
            } else {
                x
            }
        }))
    }

    /// Adds derivatives in the two bounds to the sums after the base's, of which there are `first`.
    pub(super) fn add(&self, sums: &mut Sums<'_>, first: usize, terms: [Dense; 2]) -> Result<()> {
        let mut own = terms
            .into_iter()
            .zip(self.floats)
            .filter(|bound| bound.1)
            .zip(first..sums.params.len());
        own.try_for_each(|((terms, _), place)| sums.add(place, || Ok(terms)))
    }

    /// The base's landmarks, and these.
    pub(super) fn landmarks(
        &self,
        base: &dyn RawDistribution,
        with_centres: bool,
    ) -> Result<Vec<Landmarks>> {
        let mut all = base.landmarks(with_centres)?;
        all.push(Landmarks::of(Feature::Bound, &[&self.low, &self.high])?);
        Ok(all)
    }

    /// The integrals of a query against the base between the bounds. One that `is_open` is left out.
    pub(super) fn integrals(
        &self,
        base: &dyn RawDistribution,
        query: &Query<'_>,
        is_open: [bool; 2],
    ) -> Result<Vec<Total>> {
        let bounds = self.spread(query.shape())?;
        let end = |end: usize, inwards: f64| {
            query.range[end].map(|i, outer| {
                let is_open = is_open[end] && bounds[end][i].is_finite();
                let own = Precise::beside(
                    bounds[end][i],
                    if is_open { Wide::infinitesimal(inwards) } else { Wide::ZERO },
                );
                if own.minus(outer).sign() == inwards { own } else { outer }
            })
        };
        expectation::integrals(base, &Query { range: [&end(0, 1.0)?, &end(1, -1.0)?], ..*query })
    }
}

/// The points below `x` such that `X > point` is `X >= x`.
pub(super) fn just_below(d: &dyn RawDistribution, x: &Dense) -> Result<Dense> {
    let before = |x: f64| if x.is_finite() { x.next_down() } else { x };
    match d.support() {
        Support::Interval(..) => x.try_clone(),
        Support::Integers(..) => x.map(|_, x| (x.ceil() - 1.0).min(before(x))),
        _ => x.map(|_, x| before(x)),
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
