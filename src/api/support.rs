//! Where a distribution's values lie.

use std::fmt;

use crate::dtype::{DType, Scalar};
use crate::linalg::{asymmetry, dot, symmetrize};
use crate::special::ln_sum_exp;
use crate::tensor::reduce::sum;

/// The set that a distribution's values lie in. Finite ends belong to it. A set of numbers holds
/// for each element of a vector or matrix.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Support {
    /// The real numbers between two bounds.
    Interval(Bound, Bound),
    /// The integers between two bounds.
    Integers(Bound, Bound),
    /// The real numbers in the named parameter.
    Atoms(&'static str),
    /// Real numbers between two bounds, of which some have a mass and the others a density.
    Mixed(Bound, Bound),
    /// Vectors of counts that add up to a total.
    Partitions(Bound),
    /// Vectors of non-negative numbers that add up to 1.
    Simplex,
    /// The logs of those.
    LogSimplex,
    /// Vectors that never fall.
    Ordered,
    /// Symmetric matrices without a negative eigenvalue.
    PositiveDefinite,
    /// Lower triangular matrices with rows of length 1 and no negative number on the diagonal.
    CorrelationCholesky,
    /// Symmetric matrices with a diagonal of 1, and without a negative eigenvalue.
    Correlation,
    /// Vectors of length 1. A density is against the area of their sphere.
    Sphere,
    /// Square matrices with orthonormal rows. A density is against Haar's probability measure.
    Orthogonal,
    /// Vectors that add up to 0. A density is against the area of their hyperplane.
    ZeroSum,
    /// Pairs whose second number is not negative.
    HalfPlane,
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
        matches!(self, Self::Integers(..) | Self::Partitions(_))
    }

    /// Whether every value has a mass, and none a density.
    pub(crate) const fn is_atomic(self) -> bool {
        self.is_discrete() || matches!(self, Self::Atoms(_))
    }

    /// Whether its matrices are held as their Cholesky factors until they are rounded.
    pub(crate) const fn is_factored(self) -> bool {
        matches!(self, Self::PositiveDefinite | Self::Correlation)
    }

    /// The bounds of each number in a value.
    pub(crate) const fn bounds(self) -> (Bound, Bound) {
        const NONE: Bound = Bound::Fixed(f64::NEG_INFINITY);
        match self {
            Self::Interval(low, high) | Self::Integers(low, high) | Self::Mixed(low, high) => {
                (low, high)
            }
            Self::Atoms(_) => (Bound::LEAST, Bound::GREATEST),
            Self::Partitions(total) => (Bound::ZERO, total),
            Self::Simplex => (Bound::ZERO, Bound::Fixed(1.0)),
            Self::LogSimplex => (NONE, Bound::ZERO),
            Self::Ordered | Self::PositiveDefinite | Self::ZeroSum | Self::HalfPlane => {
                (NONE, Bound::INFINITY)
            }
            Self::CorrelationCholesky | Self::Correlation | Self::Sphere | Self::Orthogonal => {
                (Bound::Fixed(-1.0), Bound::Fixed(1.0))
            }
        }
    }

    /// The same kind of set of numbers, between other bounds.
    pub(crate) const fn between(self, low: Bound, high: Bound) -> Self {
        match self {
            Self::Interval(..) => Self::Interval(low, high),
            Self::Integers(..) => Self::Integers(low, high),
            Self::Mixed(..) => Self::Mixed(low, high),
            other => other,
        }
    }

    /// Moves events of this shape onto the set, if they miss it by more than rounding but within the
    /// tolerance of their dtype. What a user has computed or typed then counts as what was meant.
    pub(crate) fn mend(self, events: &mut [f64], event: &[usize], dtype: DType) {
        let width = event.last().copied().unwrap_or(1).max(1);
        let (rounding, tolerance) = (dtype.rounding(width), dtype.tolerance(width));
        let mut by_rows = |miss: fn(&[f64]) -> f64, mend: fn(f64, f64) -> f64| {
            for row in events.chunks_mut(width) {
                let miss = miss(row);
                if rounding < miss.abs() && miss.abs() <= tolerance {
                    row.iter_mut().for_each(|x| *x = mend(*x, miss));
                }
            }
        };
        match self {
            Self::Simplex => by_rows(|row| sum(row) - 1.0, |x, miss| x / (1.0 + miss)),
            Self::LogSimplex => by_rows(ln_sum_exp, |x, miss| x - miss),
            Self::CorrelationCholesky => {
                by_rows(|row| dot(row, row) - 1.0, |x, miss| x / (1.0 + miss).sqrt());
            }
            Self::PositiveDefinite | Self::Correlation => {
                for matrix in events.chunks_mut(width * width) {
                    let diagonal =
                        matrix.iter_mut().step_by(width + 1).filter(|_| self == Self::Correlation);
                    diagonal.filter(|x| (**x - 1.0).abs() <= tolerance).for_each(|x| *x = 1.0);
                    let exceeds = |limit| asymmetry(matrix, width, limit).is_some();
                    if exceeds(rounding) && !exceeds(tolerance) {
                        symmetrize(matrix, width);
                    }
                }
            }
            _ => {}
        }
    }

    /// The ends, with infinity for one that depends on the parameters.
    pub(crate) const fn fixed_ends(self) -> (f64, f64) {
        let (low, high) = self.bounds();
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
    pub(crate) const LEAST: Self = Self::Derived("the least value");
    pub(crate) const GREATEST: Self = Self::Derived("the greatest value");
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
            Self::Mixed(low, high) => write!(f, "reals from {low} to {high}, some with a mass"),
            Self::Partitions(total) => write!(f, "counts that add up to {total}"),
            Self::Simplex => f.pad("the simplex"),
            Self::LogSimplex => f.pad("the logs of the simplex"),
            Self::Ordered => f.pad("ordered vectors"),
            Self::PositiveDefinite => f.pad("positive definite matrices"),
            Self::CorrelationCholesky => f.pad("Cholesky factors of correlation matrices"),
            Self::Correlation => f.pad("correlation matrices"),
            Self::Orthogonal => f.pad("orthogonal matrices"),
            Self::ZeroSum => f.pad("vectors that add up to 0"),
            Self::HalfPlane => f.pad("pairs whose second number is not negative"),
            Self::Sphere => f.pad("vectors of length 1"),
        }
    }
}
