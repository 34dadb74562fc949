//! Traced conditions, folded where they are known while tracing.

use std::fmt;
use std::ops::{BitAnd, BitOr, Not};

use super::text::{Name, either, name};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Bit {
    Known(bool),
    Named(Name),
}

impl Bit {
    pub(super) const NO: Self = Self::Known(false);
    pub(super) const YES: Self = Self::Known(true);

    pub(super) fn of(expression: String) -> Self {
        Self::Named(name(expression))
    }

    pub(super) fn pick(self, yes: Self, no: Self) -> Self {
        if yes == no { yes } else { self & yes | !self & no }
    }
}

impl fmt::Display for Bit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Known(value) => value.fmt(f),
            Self::Named(name) => name.fmt(f),
        }
    }
}

impl Not for Bit {
    type Output = Self;

    fn not(self) -> Self {
        if let Self::Known(value) = self {
            Self::Known(!value)
        } else {
            Self::of(format!("!{self}"))
        }
    }
}

impl BitOr for Bit {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        match (self, other) {
            (Self::Known(true), _) | (_, Self::Known(true)) => Self::YES,
            (Self::Known(false), only) | (only, Self::Known(false)) => only,
            (Self::Named(a), Self::Named(b)) => Self::Named(either(a, b)),
        }
    }
}

impl BitAnd for Bit {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        match (self, other) {
            (Self::Known(false), _) | (_, Self::Known(false)) => Self::NO,
            (Self::Known(true), only) | (only, Self::Known(true)) => only,
            _ if self == other => self,
            _ => Self::of(format!("{self} & {other}")),
        }
    }
}

/// A comparison, in Kleene's logic of three values: one sure side can settle a connective.
#[derive(Clone, Copy)]
pub(crate) struct Verdict {
    pub(super) holds: Bit,
    pub(super) doubt: Bit,
}

impl Not for Verdict {
    type Output = Self;

    fn not(self) -> Self {
        Self { holds: !self.holds, ..self }
    }
}

impl BitAnd for Verdict {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        let may_hold = (self.holds | self.doubt) & (other.holds | other.doubt);
        Self { holds: self.holds & other.holds, doubt: (self.doubt | other.doubt) & may_hold }
    }
}

impl BitOr for Verdict {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        !(!self & !other)
    }
}
