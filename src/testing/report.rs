//! The results of the checks.

use std::fmt;

use crate::error::{Result, error};

/// How one check ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It found no fault.
    Passed,
    /// It does not apply, for this reason.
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
}

impl Report {
    pub(super) fn new(subject: &str) -> Self {
        Self { subject: subject.to_owned(), outcomes: Vec::new() }
    }

    /// An error of the distribution fails the check that met it.
    pub(super) fn push(&mut self, check: &'static str, outcome: Result<Outcome>) {
        self.outcomes
            .push((check, outcome.unwrap_or_else(|error| Outcome::Failed(error.to_string()))));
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
        })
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
