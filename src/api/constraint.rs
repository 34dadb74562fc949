//! The rules for parameters, as data, and their validation.

use std::fmt;

use smallvec::SmallVec;

use crate::api::role::Role;
use crate::dtype::{DType, MAX_COUNT};
use crate::error::{Result, error};
use crate::tensor::TensorRef;
use crate::tensor::reduce::Extent;
use crate::tensor::shape::{Shape, broadcast};
use crate::tensor::violations::{Condition, describe};

/// The values that a parameter may take. None allows NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Constraint {
    /// Any finite number.
    Finite,
    /// A finite number above 0.
    Positive,
    /// A finite number, 0 or above.
    NonNegative,
    /// 0 to 1, both included.
    Probability,
    /// Above 0, up to 1.
    PositiveProbability,
    /// A finite number or infinity: the logit of a positive probability.
    PositiveOdds,
    /// Any number, the infinities included.
    Extended,
    /// A finite number or minus infinity.
    LogWeight,
    /// An integer of magnitude up to 2^53.
    Integer,
    /// An integer from 0 to 2^53.
    Count,
    /// An integer from 1 to 2^53.
    PositiveCount,
}

impl Constraint {
    /// Whether the parameter has an integer dtype rather than a float one.
    #[inline]
    pub fn is_integer(self) -> bool {
        matches!(self, Self::Integer | Self::Count | Self::PositiveCount)
    }

    /// The least and greatest f64 that are allowed.
    #[inline]
    pub fn range(self) -> (f64, f64) {
        self.rule().0
    }

    #[inline]
    fn rule(self) -> ((f64, f64), &'static str) {
        match self {
            Self::Finite => ((f64::MIN, f64::MAX), "finite"),
            Self::Positive => ((0.0f64.next_up(), f64::MAX), "positive and finite"),
            Self::NonNegative => ((0.0, f64::MAX), "non-negative and finite"),
            Self::Probability => ((0.0, 1.0), "between 0 and 1"),
            Self::PositiveProbability => ((0.0f64.next_up(), 1.0), "above 0 and at most 1"),
            Self::PositiveOdds => ((f64::MIN, f64::INFINITY), "finite or inf"),
            Self::Extended => ((f64::NEG_INFINITY, f64::INFINITY), "a number or an infinity"),
            Self::LogWeight => ((f64::NEG_INFINITY, f64::MAX), "finite or -inf"),
            Self::Integer => ((-MAX_COUNT, MAX_COUNT), "an integer between -2^53 and 2^53"),
            Self::Count => ((0.0, MAX_COUNT), "an integer between 0 and 2^53"),
            Self::PositiveCount => ((1.0, MAX_COUNT), "an integer between 1 and 2^53"),
        }
    }
}

impl fmt::Display for Constraint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.rule().1)
    }
}

/// One parameter of a family.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name.
    pub name: &'static str,
    /// The rule for each of its elements.
    pub constraint: Constraint,
    /// How many of its last axes describe one distribution, and so are not batch axes.
    pub rank: usize,
    pub(crate) role: Role,
}

impl Parameter {
    #[doc(hidden)]
    pub const fn new(name: &'static str, constraint: Constraint, rank: usize, role: Role) -> Self {
        Self { name, constraint, rank, role }
    }

    /// One number for each distribution, without a role.
    pub(crate) const fn plain(name: &'static str, constraint: Constraint) -> Self {
        Self::new(name, constraint, 0, Role::Shape)
    }

    pub(crate) fn check(&self, value: &TensorRef<'_>, float: DType) -> Result<Extent> {
        let (Self { name, constraint, rank, .. }, dtype) = (*self, value.dtype());
        if constraint.is_integer() && !dtype.is_integer() {
            return Err(error!(Dtype, "`{name}` must have an integer dtype, not {dtype}"));
        } else if !constraint.is_integer() && !dtype.is_floating() {
            return Err(error!(
                Dtype,
                "distribution parameters must be floats, but `{name}` is {dtype}"
            ));
        } else if !constraint.is_integer() && dtype != float {
            return Err(error!(
                Dtype,
                "float parameters share one dtype, here {float}, but `{name}` is {dtype}"
            ));
        } else if value.shape().len() < rank {
            return Err(error!(
                Shape,
                "`{name}` must have at least {}, but has shape {:?}",
                ["1 axis", "2 axes"][rank.min(2) - 1],
                value.shape()
            ));
        }
        let ((low, high), extent) = (constraint.range(), Extent::of(value)?);
        // An integer just past 2^53 rounds to it, so only the exact test can pass that bound.
        let rounded = constraint.is_integer() && extent.high.max(-extent.low) == MAX_COUNT;
        if !(low <= extent.low && extent.high <= high) || rounded {
            let found = Condition::Within(low, high).violations(value, value, 1)?;
            if let Some(index) = found.first.first() {
                let offender = describe(name, value, index);
                return Err(error!(Parameter, "`{name}` must be {constraint}, but {offender}"));
            }
        }
        Ok(extent)
    }
}

/// An order between two parameters, by their places.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Relation {
    /// The first is less than the second.
    Below(usize, usize),
    /// The first is at most the second.
    AtMost(usize, usize),
}

impl Relation {
    /// Whether it holds between any parameters within these extents.
    pub(crate) fn follows_from(self, extents: &[Extent]) -> bool {
        let (a, b, ..) = self.parts();
        extents[a].high < extents[b].low
    }

    /// Whether it holds between the parameters of one distribution.
    #[inline]
    pub(crate) fn holds(self, numbers: &[f64]) -> bool {
        match self {
            Self::Below(a, b) => numbers[a] < numbers[b],
            Self::AtMost(a, b) => numbers[a] <= numbers[b],
        }
    }

    fn parts(self) -> (usize, usize, Condition, &'static str) {
        match self {
            Self::Below(a, b) => (a, b, Condition::Less, "less than"),
            Self::AtMost(a, b) => (a, b, Condition::LessOrEqual, "at most"),
        }
    }

    pub(crate) fn describe(self, params: &[Parameter]) -> String {
        let (a, b, _, words) = self.parts();
        format!("`{}` must be {words} `{}`", params[a].name, params[b].name)
    }
}

pub(crate) type Extents = SmallVec<[Extent; 4]>;

/// Validates parameters whose float dtype is `float`. Gives their batch shape and extents.
pub(crate) fn check_params(
    params: &[Parameter],
    relations: &[Relation],
    values: &[TensorRef<'_>],
    float: DType,
) -> Result<(Shape, Extents)> {
    let (mut batch, mut extents) = (Shape::new(), Extents::new());
    for (param, value) in params.iter().zip(values) {
        extents.push(param.check(value, float)?);
        let own = &value.shape()[..value.shape().len() - param.rank];
        if own.is_empty() {
            continue;
        }
        batch = broadcast(&batch, own).map_err(|_| {
            let shapes =
                params.iter().zip(values).map(|(p, v)| format!("`{}` {:?}", p.name, v.shape()));
            let shapes = shapes.collect::<Vec<_>>().join(", ");
            error!(Shape, "the parameters do not broadcast to a shape of valid size: {shapes}")
        })?;
    }
    for relation in relations {
        let (a, b, condition, _) = relation.parts();
        if relation.follows_from(&extents) {
            continue;
        }
        if let Some(index) = condition.violations(&values[a], &values[b], 1)?.first.first() {
            let [left, right] = [a, b].map(|i| describe(params[i].name, &values[i], index));
            return Err(error!(Parameter, "{}, but {left} and {right}", relation.describe(params)));
        }
    }
    Ok((batch, extents))
}
