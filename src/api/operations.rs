//! The names of the operations on tails and of the moments.

/// Declares an enum of operations, each with the name of its method.
macro_rules! operations {
    ($(#[$doc:meta])* $type:ident: $($variant:ident $name:literal),*) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        pub enum $type { $(#[doc = concat!("`", $name, "`.")] $variant),* }

        impl $type {
            /// Every operation.
            pub const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// The name of its method.
            pub fn name(self) -> &'static str {
                match self { $(Self::$variant => $name),* }
            }
        }

        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(self.name())
            }
        }
    };
}

operations! {
    /// An operation of [`TailsExt`](crate::TailsExt) that takes one value.
    TailOp: Cdf "cdf", Sf "sf", LogCdf "log_cdf", LogSf "log_sf", Quantile "quantile", Isf "isf",
    QuantileFromLog "quantile_from_log", IsfFromLog "isf_from_log"
}

operations! {
    /// An operation of [`MomentsExt`](crate::MomentsExt).
    Moment: Mean "mean", Variance "variance", StdDev "std_dev", Skewness "skewness",
    Kurtosis "kurtosis", Median "median", Mode "mode", Entropy "entropy", Covariance "covariance"
}

impl Moment {
    /// How often the event shape follows the batch shape in the result.
    pub(crate) fn events(self) -> usize {
        match self {
            Self::Entropy => 0,
            Self::Covariance => 2,
            _ => 1,
        }
    }
}

impl TailOp {
    pub(crate) fn of(inverse: bool, upper: bool, log: bool) -> Self {
        Self::ALL[4 * usize::from(inverse) + 2 * usize::from(log) + usize::from(upper)]
    }

    /// Whether a tail, as this operation's own inverse computes it, has reached the level `p`.
    pub(crate) fn has_reached(self, tail: f64, p: f64) -> bool {
        if self.is_upper() { tail <= p } else { tail >= p }
    }

    /// Whether it takes a probability and gives a value, rather than the other way round.
    pub fn is_inverse(self) -> bool {
        matches!(self, Self::Quantile | Self::Isf | Self::QuantileFromLog | Self::IsfFromLog)
    }

    /// Whether its probability is that of the upper tail.
    pub fn is_upper(self) -> bool {
        matches!(self, Self::Sf | Self::LogSf | Self::Isf | Self::IsfFromLog)
    }

    /// Whether its probability is a logarithm.
    pub fn is_log(self) -> bool {
        matches!(self, Self::LogCdf | Self::LogSf | Self::QuantileFromLog | Self::IsfFromLog)
    }
}

/// A [`Moment`] of a scalar distribution, whose covariance is its variance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Summary {
    /// The mean.
    Mean,
    /// The variance.
    Variance,
    /// The standard deviation.
    StdDev,
    /// The skewness.
    Skewness,
    /// The excess kurtosis.
    Kurtosis,
    /// The quantile at 1/2.
    Median,
    /// The least value of greatest density or mass.
    Mode,
    /// The entropy, in nats.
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
