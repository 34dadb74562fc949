//! The one error type.

use std::fmt;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong: a [`kind`](Error::kind) for programs and a message for people.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(Box<(ErrorKind, String)>);

/// The class of an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// A dtype is not allowed here, or cannot hold a value.
    Dtype,
    /// Shapes do not fit together, or a tensor is too large.
    Shape,
    /// A parameter is missing, unknown or outside its range.
    Parameter,
    /// An argument other than a parameter is outside its range.
    Value,
    /// The distribution lacks this operation.
    Unsupported,
}

impl ErrorKind {
    /// The kind in lower case, such as `"dtype"`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Dtype => "dtype",
            Self::Shape => "shape",
            Self::Parameter => "parameter",
            Self::Value => "value",
            Self::Unsupported => "unsupported",
        }
    }
}

impl Error {
    /// An error of your own, for instance from your own distribution.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new((kind, message.into())))
    }

    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.0.0
    }

    /// Puts the name of the family or operation in front of the message.
    #[cold]
    pub(crate) fn within(mut self, name: &str) -> Self {
        self.0.1 = format!("{name}: {}", self.0.1);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.1)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} error: {}", self.kind(), self)
    }
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl std::error::Error for Error {}

/// Builds an [`Error`] of the named kind from a format string.
macro_rules! error {
    ($kind:ident, $($message:tt)+) => {
        $crate::error::Error::new($crate::error::ErrorKind::$kind, format!($($message)+))
    };
}
pub(crate) use error;
