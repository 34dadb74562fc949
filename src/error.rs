//! The one error type.

use std::{any::Any, fmt, sync::Arc};

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong: a [`kind`](Error::kind) for programs and a message for people.
#[derive(Clone)]
pub struct Error(Box<Inner>);

#[derive(Clone)]
struct Inner {
    kind: ErrorKind,
    message: String,
    details: Option<Arc<dyn Any + Send + Sync>>,
}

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
    /// No family has this name.
    Family,
    /// A spec is malformed, or of a later version.
    Spec,
    /// An element-wise check or a test of a distribution failed.
    Check,
    /// A GPU is missing, lost or out of memory, or a tensor is on another device.
    Device,
    /// The flag of [`interrupt_when`](crate::interrupt_when) was raised.
    Interrupted,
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
            Self::Family => "family",
            Self::Spec => "spec",
            Self::Check => "check",
            Self::Device => "device",
            Self::Interrupted => "interrupted",
        }
    }
}

impl Error {
    /// An error of your own, for instance from your own distribution.
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Inner { kind, message: message.into(), details: None }))
    }

    /// The class of this error.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    pub(crate) fn with_details(mut self, details: impl Any + Send + Sync) -> Self {
        self.0.details = Some(Arc::new(details));
        self
    }

    pub(crate) fn details<T: Any>(&self) -> Option<&T> {
        self.0.details.as_ref()?.downcast_ref()
    }

    /// Whether memory could not be allocated on the CPU. Its kind is `Shape`.
    pub fn is_out_of_memory(&self) -> bool {
        self.kind() == ErrorKind::Shape && self.0.message.contains("cannot allocate")
    }

    /// Puts the name of the family or operation in front of the message.
    #[cold]
    pub(crate) fn within(mut self, name: &str) -> Self {
        self.0.message = format!("{name}: {}", self.0.message);
        self
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.message)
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

pub(crate) fn unsupported(what: &str) -> Error {
    error!(Unsupported, "{what} is not supported")
}
