//! Where a distribution's values lie.

use std::fmt;

use crate::dtype::Scalar;

/// The set that a distribution's values lie in. Finite ends belong to it.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Support {
    /// The real numbers between two bounds.
    Interval(Bound, Bound),
    /// The integers between two bounds.
    Integers(Bound, Bound),
    /// The real numbers in the named parameter.
    Atoms(&'static str),
}

/// One end of a [`Support`].
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Bound {
    /// A number, perhaps infinite.
    Fixed(f64),
    /// The parameter of this name.
    Parameter(&'static str),
    /// This formula of the parameters.
    Derived(&'static str),
}

impl Support {
    /// All real numbers.
    pub const REAL: Self = Self::Interval(Bound::Fixed(f64::NEG_INFINITY), Bound::INFINITY);
    /// 0 and above.
    pub const NON_NEGATIVE: Self = Self::Interval(Bound::ZERO, Bound::INFINITY);
    /// 0 to 1.
    pub const UNIT_INTERVAL: Self = Self::Interval(Bound::ZERO, Bound::Fixed(1.0));
    /// 0, 1, 2 and so on.
    pub const COUNTS: Self = Self::Integers(Bound::ZERO, Bound::INFINITY);
    /// 0 and 1.
    pub const BINARY: Self = Self::Integers(Bound::ZERO, Bound::Fixed(1.0));

    /// Whether the values are integers.
    pub const fn is_discrete(self) -> bool {
        matches!(self, Self::Integers(..))
    }

    /// The ends, with infinity for one that depends on the parameters.
    pub(crate) const fn fixed_ends(self) -> (f64, f64) {
        let (Self::Interval(low, high) | Self::Integers(low, high)) = self else {
            return (f64::NEG_INFINITY, f64::INFINITY);
        };
        (
            if let Bound::Fixed(low) = low { low } else { f64::NEG_INFINITY },
            if let Bound::Fixed(high) = high { high } else { f64::INFINITY },
        )
    }
}

impl Bound {
    /// 0.
    pub const ZERO: Self = Self::Fixed(0.0);
    /// No upper bound.
    pub const INFINITY: Self = Self::Fixed(f64::INFINITY);
}

impl fmt::Display for Bound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(value) => Scalar::Float(*value).fmt(f),
            Self::Parameter(text) | Self::Derived(text) => f.pad(text),
        }
    }
}

impl fmt::Display for Support {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Interval(low, high) => write!(f, "reals from {low} to {high}"),
            Self::Integers(low, high) => write!(f, "integers from {low} to {high}"),
            Self::Atoms(name) => write!(f, "the elements of {name}"),
        }
    }
}
