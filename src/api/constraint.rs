//! The rules for parameters, as data, and their validation.

use std::fmt;

use smallvec::SmallVec;

use crate::api::role::Role;
use crate::dtype::{DType, MAX_COUNT};
use crate::error::{Result, error};
use crate::tensor::reduce::Extent;
use crate::tensor::shape::{Shape, broadcast, unravel};
use crate::tensor::violations::{Condition, describe};
use crate::tensor::{Dense, TensorRef, TryVec};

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
    /// A finite number other than 0.
    NonZero,
    /// A finite number above 1.
    AboveOne,
    /// Above 1 and below 2.
    BetweenOneAndTwo,
    /// 0 to 1, both included.
    Probability,
    /// Above 0 and below 1.
    OpenProbability,
    /// 0 or above, and below 1.
    BelowOne,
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
    /// An integer from 2 to 2^53.
    PluralCount,
}

impl Constraint {
    /// Whether the parameter has an integer dtype rather than a float one.
    #[inline]
    pub fn is_integer(self) -> bool {
        matches!(self, Self::Integer | Self::Count | Self::PositiveCount | Self::PluralCount)
    }

    /// The least and greatest f64 that are allowed.
    #[inline]
    pub fn range(self) -> (f64, f64) {
        self.rule().0
    }

    /// Whether every number from `low` to `high` is allowed, fractions aside.
    #[inline]
    pub(crate) fn covers(self, low: f64, high: f64) -> bool {
        let (least, most) = self.range();
        least <= low && high <= most && !(self == Self::NonZero && low <= 0.0 && 0.0 <= high)
    }

    #[inline]
    fn rule(self) -> ((f64, f64), &'static str) {
        match self {
            Self::Finite => ((f64::MIN, f64::MAX), "finite"),
            Self::Positive => ((0.0f64.next_up(), f64::MAX), "positive and finite"),
            Self::NonNegative => ((0.0, f64::MAX), "non-negative and finite"),
            Self::NonZero => ((f64::MIN, f64::MAX), "finite and not 0"),
            Self::AboveOne => ((1.0f64.next_up(), f64::MAX), "above 1 and finite"),
            Self::BetweenOneAndTwo => {
                ((1.0f64.next_up(), 2.0f64.next_down()), "above 1 and below 2")
            }
            Self::Probability => ((0.0, 1.0), "between 0 and 1"),
            Self::OpenProbability => {
                ((0.0f64.next_up(), 1.0f64.next_down()), "above 0 and below 1")
            }
            Self::BelowOne => ((0.0, 1.0f64.next_down()), "at least 0 and below 1"),
            Self::PositiveProbability => ((0.0f64.next_up(), 1.0), "above 0 and at most 1"),
            Self::PositiveOdds => ((f64::MIN, f64::INFINITY), "finite or inf"),
            Self::Extended => ((f64::NEG_INFINITY, f64::INFINITY), "a number or an infinity"),
            Self::LogWeight => ((f64::NEG_INFINITY, f64::MAX), "finite or -inf"),
            Self::Integer => ((-MAX_COUNT, MAX_COUNT), "an integer between -2^53 and 2^53"),
            Self::Count => ((0.0, MAX_COUNT), "an integer between 0 and 2^53"),
            Self::PositiveCount => ((1.0, MAX_COUNT), "an integer between 1 and 2^53"),
            Self::PluralCount => ((2.0, MAX_COUNT), "an integer between 2 and 2^53"),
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
        if !constraint.covers(extent.low, extent.high) || rounded {
            let condition = match constraint {
                Constraint::NonZero => Condition::FiniteNonZero,
                _ => Condition::Within(low, high),
            };
            let found = condition.violations(value, value, 1)?;
            if let Some(index) = found.first.first() {
                let offender = describe(name, value, index);
                return Err(error!(Parameter, "`{name}` must be {constraint}, but {offender}"));
            }
        }
        Ok(extent)
    }
}

/// A rule for the parameters beyond their constraints. It names them by their places.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Relation {
    /// The first is less than the second.
    Below(usize, usize),
    /// The first is at most the second.
    AtMost(usize, usize),
    /// The size of the first is less than the second.
    SizeBelow(usize, usize),
    /// The parameter is between these limits, both included.
    Within(usize, f64, f64),
    /// Any other rule: its words, and its test of the parameters of one distribution.
    Rule(&'static str, fn(&[f64]) -> bool),
}

impl Relation {
    /// Whether it holds between any parameters within these extents.
    pub(crate) fn follows_from(self, extents: &[Extent]) -> bool {
        match self {
            Self::Below(a, b) | Self::AtMost(a, b) => extents[a].high < extents[b].low,
            Self::SizeBelow(a, b) => extents[a].high.max(-extents[a].low) < extents[b].low,
            Self::Within(a, low, high) => low <= extents[a].low && extents[a].high <= high,
            Self::Rule(..) => false,
        }
    }

    /// Whether it holds between the parameters of one distribution.
    #[inline]
    pub(crate) fn holds(self, numbers: &[f64]) -> bool {
        match self {
            Self::Below(a, b) => numbers[a] < numbers[b],
            Self::AtMost(a, b) => numbers[a] <= numbers[b],
            Self::SizeBelow(a, b) => numbers[a].abs() < numbers[b],
            Self::Within(a, low, high) => (low..=high).contains(&numbers[a]),
            Self::Rule(_, test) => test(numbers),
        }
    }

    pub(crate) fn describe(self, params: &[Parameter]) -> String {
        let order = |a: usize, words: &str, b: usize| {
            format!("`{}` must be {words} `{}`", params[a].name, params[b].name)
        };
        let short = |x: f64| match x.abs() {
            0.0 | 1e-3..1e5 => format!("{x}"),
            _ => format!("{x:e}"),
        };
        match self {
            Self::Below(a, b) => order(a, "less than", b),
            Self::AtMost(a, b) => order(a, "at most", b),
            Self::SizeBelow(a, b) => order(a, "less in size than", b),
            Self::Within(a, low, high) => {
                format!("`{}` must be between {} and {}", params[a].name, short(low), short(high))
            }
            Self::Rule(words, _) => words.to_owned(),
        }
    }

    /// The places of the parameters that break it, and the first index of the batch at which they do.
    fn breach(
        self,
        values: &[TensorRef<'_>],
        batch: &[usize],
    ) -> Result<Option<(Vec<usize>, Shape)>> {
        let (places, condition) = match self {
            Self::Below(a, b) => (vec![a, b], Condition::Less),
            Self::AtMost(a, b) => (vec![a, b], Condition::LessOrEqual),
            Self::SizeBelow(a, b) => (vec![a, b], Condition::SizeLess),
            Self::Within(a, low, high) => (vec![a], Condition::Within(low, high)),
            Self::Rule(_, test) => {
                let columns =
                    values.iter().map(|value| Dense::broadcast(value, batch)).try_vec_ok()?;
                let row =
                    |i: usize| SmallVec::<[f64; 6]>::from_iter(columns.iter().map(|own| own[i]));
                let first = (0..columns[0].len()).find(|&i| !test(&row(i)));
                return Ok(first.map(|i| ((0..values.len()).collect(), unravel(i, batch))));
            }
        };
        let found =
            condition.violations(&values[places[0]], &values[places[places.len() - 1]], 1)?;
        Ok(found.first.first().map(|index| (places, Shape::from_slice(index))))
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
    for relation in relations.iter().filter(|relation| !relation.follows_from(&extents)) {
        if let Some((places, index)) = relation.breach(values, &batch)? {
            let each = places.iter().map(|&i| describe(params[i].name, &values[i], &index));
            let offenders = each.collect::<Vec<_>>().join(" and ");
            return Err(error!(Parameter, "{}, but {offenders}", relation.describe(params)));
        }
    }
    Ok((batch, extents))
}
