//! What a parameter does, for the rules that would otherwise go by its name.

use crate::error::Result;
use crate::simd::scalar::{exp, ln};
use crate::special::ln_sum_exp;
use crate::special::logs::of::{logit, sigmoid};
use crate::tensor::{Dense, TensorRef};

/// What a parameter does. A family declares it after the constraint: `loc: Finite as Location`.
///
/// A fit takes its start from the roles, and searches the data for a kink. A location lets the wrappers work about 0,
/// where floats are dense. A parameter of one constructor is computed from that of another if their roles are a
/// number and its log, a scale and a rate, or a chance and its log odds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// None of the others.
    Shape,
    /// It shifts the whole law, and no other parameter is a position.
    Location,
    /// A location at which the density has a kink.
    KinkedLocation,
    /// The position of a kink in the density.
    Kink,
    /// A limit that the user sets on the values, which a fit from a given start leaves alone.
    Bound,
    /// A parameter of a transform, for which those of the base may stand in.
    #[doc(hidden)]
    OfTransform,
    /// A length in the units of the values.
    Scale,
    /// The log of a scale.
    LogScale,
    /// The reciprocal of a scale, or the mean of a Poisson count.
    Rate,
    /// The log of a rate.
    LogRate,
    /// The mean of positive values.
    Mean,
    /// The log of that mean.
    LogMean,
    /// The probability of one of two outcomes.
    Chance,
    /// The log odds of that outcome.
    LogOdds,
    /// Weights along a last axis, which are normalised.
    Weights,
    /// The logs of such weights.
    LogWeights,
    /// The tail index of extreme values. Below -1 the density has a pole at an end that moves.
    TailIndex,
}

impl Role {
    pub(crate) const fn is_location(self) -> bool {
        matches!(self, Self::Location | Self::KinkedLocation)
    }

    pub(crate) fn is_log(self) -> bool {
        matches!(self, Self::LogScale | Self::LogRate | Self::LogMean | Self::LogWeights)
    }

    pub(crate) fn is_kink(self) -> bool {
        matches!(self, Self::Kink | Self::KinkedLocation)
    }

    /// The parameter of another role that says the same as `value` does in this one.
    pub(crate) fn convert(self, other: Self, value: &TensorRef<'_>) -> Option<Result<Dense>> {
        let formula: fn(f64) -> f64 = match (self, other) {
            (Self::Chance, Self::LogOdds) => logit,
            (Self::LogOdds, Self::Chance) => sigmoid,
            (Self::Scale, Self::Rate) | (Self::Rate, Self::Scale) => |x| 1.0 / x,
            (Self::Scale, Self::LogScale)
            | (Self::Rate, Self::LogRate)
            | (Self::Mean, Self::LogMean) => ln,
            (Self::LogScale, Self::Scale)
            | (Self::LogRate, Self::Rate)
            | (Self::LogMean, Self::Mean) => exp,
            (Self::Weights, Self::LogWeights) => ln,
            (Self::LogWeights, Self::Weights) => return Some(Dense::of(value).map(normalised)),
            _ => return None,
        };
        Some(Dense::of(value).map(|value| value.mapped(|_, x| formula(x))))
    }
}

/// The probabilities that rows of log weights give.
fn normalised(mut logs: Dense) -> Dense {
    let width = logs.width();
    for row in logs.chunks_mut(width) {
        let top = row.iter().copied().fold(f64::MIN, f64::max);
        row.iter_mut().for_each(|log| *log -= top);
        let ln_total = ln_sum_exp(row);
        row.iter_mut().for_each(|log| *log = exp(*log - ln_total));
    }
    logs
}
