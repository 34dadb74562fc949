//! One number of any real dtype.

use std::{cmp::Ordering, fmt};

/// One value of any real dtype, held exactly. Values compare exactly across variants.
#[derive(Clone, Copy, Debug)]
pub enum Scalar {
    /// A `bool`, which compares as 0 or 1.
    Bool(bool),
    /// Any integer.
    Int(i128),
    /// Any float.
    Float(f64),
}

impl Scalar {
    /// The nearest f64.
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self {
            Self::Bool(value) => f64::from(value),
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }

    /// The value as an integer, if it is one that fits.
    pub fn to_integer(self) -> Option<i128> {
        match self {
            Self::Bool(value) => Some(value.into()),
            Self::Int(value) => Some(value),
            Self::Float(value) => {
                (value.trunc() == value && value.abs() < i128::MAX as f64).then_some(value as i128)
            }
        }
    }
}

impl PartialEq for Scalar {
    fn eq(&self, other: &Self) -> bool {
        self.partial_cmp(other) == Some(Ordering::Equal)
    }
}

impl PartialOrd for Scalar {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        // A fraction is below 2^52, so rounding the other side cannot change the order.
        match (self.to_integer(), other.to_integer()) {
            (Some(left), Some(right)) => Some(left.cmp(&right)),
            _ => self.to_f64().partial_cmp(&other.to_f64()),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Bool(value) => value.fmt(f),
            Self::Int(value) => value.fmt(f),
            Self::Float(value) if value == 0.0 || (1e-5..1e16).contains(&value.abs()) => {
                value.fmt(f)
            }
            Self::Float(value) => fmt::LowerExp::fmt(&value, f),
        }
    }
}
