//! The results of the checks.

use std::fmt;

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::error::{ErrorKind, Result, error};

/// How one check ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It found no fault.
    Passed,
    /// It could not run, or could not decide, for this reason.
    Skipped(String),
    /// It found this fault.
    Failed(String),
}

/// Each check by name, with its outcome. It prints as a list.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use = "a report says nothing until `passed` or `into_result` is asked"]
pub struct Report {
    subject: String,
    outcomes: Vec<(&'static str, Outcome)>,
    /// The seed that repeats a failure, if one does.
    seed: Option<u64>,
    /// Lines that follow the list.
    pub(super) table: Vec<String>,
}

impl Report {
    pub(super) fn new(subject: &str, seed: Option<u64>) -> Self {
        Self { subject: subject.to_owned(), outcomes: Vec::new(), seed, table: Vec::new() }
    }

    /// An error of kind `Unsupported` skips a check, and any other fails it.
    pub(super) fn push(&mut self, check: &'static str, result: Result<()>) {
        let outcome = match result {
            Ok(()) => Outcome::Passed,
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                Outcome::Skipped(error.to_string())
            }
            Err(error) => Outcome::Failed(match self.seed {
                Some(seed) => format!("{error} (seed {seed})"),
                None => error.to_string(),
            }),
        };
        self.outcomes.push((check, outcome));
    }

    /// Every check and its outcome.
    pub fn outcomes(&self) -> impl Iterator<Item = (&'static str, &Outcome)> {
        self.outcomes.iter().map(|(check, outcome)| (*check, outcome))
    }

    /// The checks that failed, and why.
    pub fn failures(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.outcomes().filter_map(|(check, outcome)| match outcome {
            Outcome::Failed(why) => Some((check, why.as_str())),
            _ => None,
        })
    }

    /// Whether no check failed.
    pub fn passed(&self) -> bool {
        self.failures().next().is_none()
    }

    /// An error with the whole report, if a check failed.
    pub fn into_result(self) -> Result<()> {
        if self.passed() { Ok(()) } else { Err(error!(Check, "{self}")) }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:", self.subject)?;
        self.outcomes().try_for_each(|(check, outcome)| match outcome {
            Outcome::Passed => write!(f, "\n  passed  {check}"),
            Outcome::Skipped(why) => write!(f, "\n  skipped {check}: {why}"),
            Outcome::Failed(why) => write!(f, "\n  FAILED  {check}: {why}"),
        })?;
        self.table.iter().try_for_each(|line| write!(f, "\n  {line}"))
    }
}

/// Fails the current check with a message, unless the condition holds.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::error!(Check, $($message)+));
        }
    };
}
pub(super) use require;

/// Fails the current check with a message.
macro_rules! fail {
    ($($message:tt)+) => {
        return Err($crate::error::error!(Check, $($message)+))
    };
}
pub(super) use fail;

/// Skips the current check with a reason, unless the condition holds.
macro_rules! skip_unless {
    ($condition:expr, $($reason:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::error::error!(Unsupported, $($reason)+));
        }
    };
}
pub(super) use skip_unless;

/// The result of an operation that a distribution need not have.
pub(super) fn claimed<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind() == ErrorKind::Unsupported => Ok(None),
        result => result.map(Some),
    }
}

/// The first failure among the parts of a check, or else the first that was skipped.
pub(super) fn worst(parts: impl IntoIterator<Item = Result<()>>) -> Result<()> {
    let mut skipped = Ok(());
    for part in parts {
        claimed(part.clone())?;
        skipped = skipped.and(part);
    }
    skipped
}

/// Runs code that calls the user's, whose panic is a failure.
pub(super) fn guarded<T>(body: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let text = panic.downcast_ref::<String>().map(String::as_str);
        let text = text.or_else(|| panic.downcast_ref::<&str>().copied());
        Err(error!(Check, "it panicked: {}", text.unwrap_or("with no message")))
    })
}

/// The report of some checks, or of what kept them from starting.
pub(super) fn whole(checks: &mut dyn FnMut() -> Result<Report>) -> Report {
    guarded(checks).unwrap_or_else(|error| {
        let mut report = Report::new("distribution", None);
        report.push("settings", Err(error!(Check, "{error}")));
        report
    })
}
