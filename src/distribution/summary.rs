//! The summaries of a scalar distribution.

use super::Moment;

/// A [`Moment`] of one number, whose covariance is its variance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Summary {
    Mean,
    Variance,
    StdDev,
    Skewness,
    Kurtosis,
    Median,
    Mode,
    Entropy,
}

impl From<Moment> for Summary {
    fn from(moment: Moment) -> Self {
        match moment {
            Moment::Mean => Self::Mean,
            Moment::Variance | Moment::Covariance => Self::Variance,
            Moment::StdDev => Self::StdDev,
            Moment::Skewness => Self::Skewness,
            Moment::Kurtosis => Self::Kurtosis,
            Moment::Median => Self::Median,
            Moment::Mode => Self::Mode,
            Moment::Entropy => Self::Entropy,
        }
    }
}
