//! Element-wise checks with broadcasting. They return an error; none panics.
//!
//! Operands may differ in dtype, and are compared exactly. NaN fails every check, and an empty
//! tensor passes every one. A failure calls an [`AnyTensor`] by its name, if it has one.
//!
//! ```
//! use variate::check::{Check, assert_less, assert_positive};
//!
//! assert_positive([[1, 2], [3, 4]])?;
//! assert_less([1.0, 2.0], 2.5)?;
//!
//! let error = Check::new().name("rates").message("too fast").less([1, 7, 9], 5).unwrap_err();
//! assert_eq!(
//!     error.to_string(),
//!     "rates: too fast: x < y fails for 2 of 3 elements: x[1] = 7, y = 5; x[2] = 9, y = 5"
//! );
//! assert_eq!(error.check_failure().map(|failure| failure.count), Some(2));
//! # Ok::<(), variate::Error>(())
//! ```

use std::fmt::Write;

use super::violations::{Condition, describe_both};
use super::{AnyInput, AnyTensor, AsTensor, TensorRef};
use crate::dtype::Scalar;
use crate::error::{Error, Result, error};

/// What a check reports beside its condition.
#[derive(Clone, Debug)]
pub struct Check {
    name: Option<String>,
    message: Option<String>,
    data: Vec<AnyTensor>,
    first: usize,
}

/// The details of a failed check, from [`Error::check_failure`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Failure {
    /// The condition, such as `x < y`.
    pub condition: String,
    /// The check's name.
    pub name: Option<String>,
    /// The check's message.
    pub message: Option<String>,
    /// The check's extra data.
    pub data: Vec<AnyTensor>,
    /// How many elements failed.
    pub count: usize,
    /// How many were checked.
    pub total: usize,
    /// The first that failed, in row-major order.
    pub first: Vec<Offender>,
}

/// An element that failed a check.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Offender {
    /// Its index in the broadcast shape.
    pub index: Vec<usize>,
    /// The left value.
    pub x: Scalar,
    /// The right value: 0 in a check of one tensor.
    pub y: Scalar,
}

impl Error {
    /// The details, if this comes from a failed element-wise [check](crate::check).
    pub fn check_failure(&self) -> Option<&Failure> {
        self.details()
    }
}

impl Default for Check {
    fn default() -> Self {
        Self { name: None, message: None, data: Vec::new(), first: 3 }
    }
}

/// A condition, whether it takes its operands as `(y, x)`, and its text.
type Rule<'a> = (Condition, bool, &'a str);

impl Check {
    /// A check that reports its first three failing elements.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the check.
    pub fn name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Adds a message to a failure.
    pub fn message(self, message: impl Into<String>) -> Self {
        Self { message: Some(message.into()), ..self }
    }

    /// Adds a tensor to a failure. May be called again.
    pub fn data(mut self, data: impl Into<AnyTensor>) -> Self {
        self.data.push(data.into());
        self
    }

    /// Reports this many failing elements.
    pub fn first(self, count: usize) -> Self {
        Self { first: count, ..self }
    }

    /// Checks `|x - y| <= absolute + relative |y|`. Equal infinities pass.
    pub fn near<A, B>(
        &self,
        x: impl AnyInput<A>,
        y: impl AnyInput<B>,
        absolute: f64,
        relative: f64,
    ) -> Result<()> {
        let [a, r] = [absolute, relative].map(Scalar::Float);
        if !(absolute >= 0.0 && relative >= 0.0) {
            return Err(error!(
                Value,
                "tolerances must not be negative or NaN, but they are {a} and {r}"
            ));
        }
        let rule =
            (Condition::Near { absolute, relative }, false, &*format!("|x - y| <= {a} + {r} |y|"));
        self.run(rule, [x.label(), y.label()], &x.try_as_tensor()?, Some(&y.try_as_tensor()?))
    }

    fn run(
        &self,
        (condition, swapped, text): Rule<'_>,
        labels: [Option<&str>; 2],
        x: &TensorRef<'_>,
        given: Option<&TensorRef<'_>>,
    ) -> Result<()> {
        let zero = 0i32.as_tensor();
        let y = given.unwrap_or(&zero);
        let named = |error: Error| self.name.iter().fold(error, |error, name| error.within(name));
        let (left, right) = if swapped { (y, x) } else { (x, y) };
        let found = condition.violations(left, right, self.first).map_err(named)?;
        let (count, total) = (found.count, found.total);
        if count == 0 {
            return Ok(());
        }
        let mut report =
            self.message.as_ref().map(|message| format!("{message}: ")).unwrap_or_default();
        let _ = write!(report, "{text} fails for {count} of {total} elements");
        for (i, index) in found.first.iter().enumerate() {
            let mut operands = [(labels[0].unwrap_or("x"), x), (labels[1].unwrap_or("y"), y)];
            operands.rotate_left(usize::from(swapped));
            let mut shown = describe_both(condition, operands, index);
            shown.rotate_left(usize::from(swapped));
            let shown = shown[..1 + usize::from(given.is_some())].join(", ");
            let _ = write!(report, "{} {shown}", if i == 0 { ":" } else { ";" });
        }
        for data in &self.data {
            let _ = write!(report, "; {}: {data}", data.name().unwrap_or("data"));
        }
        let offender = |index: &[usize]| Offender {
            index: index.to_vec(),
            x: x.broadcast_at(index),
            y: y.broadcast_at(index),
        };
        let first = found.first.iter().map(|index| offender(index)).collect();
        let (name, message) = (self.name.clone(), self.message.clone());
        let data = self.data.iter().map(AnyTensor::try_clone).collect::<Result<_>>()?;
        let failure = Failure { condition: text.into(), name, message, data, count, total, first };
        Err(named(error!(Check, "{report}")).with_details(failure))
    }
}

macro_rules! checks {
    ($($function:ident $method:ident($($y:ident: $B:ident)?) $text:literal = $condition:expr, $swapped:literal;)*) => {$(
        impl Check {
            #[doc = concat!("Checks `", $text, "`.")]
            pub fn $method<A, $($B)?>(&self, x: impl AnyInput<A>, $($y: impl AnyInput<$B>)?) -> Result<()> {
                let labels = [x.label(), None $(.or($y.label()))?];
                let y: Option<TensorRef<'_>> = None $(.or(Some($y.try_as_tensor()?)))?;
                self.run(($condition, $swapped, $text), labels, &x.try_as_tensor()?, y.as_ref())
            }
        }

        #[doc = concat!("Checks `", $text, "` for every element. [`Check`] has the options.")]
        pub fn $function<A, $($B)?>(x: impl AnyInput<A>, $($y: impl AnyInput<$B>)?) -> Result<()> {
            Check::new().$method(x, $($y)?)
        }
    )*};
}

checks! {
    assert_equal equal(y: B) "x == y" = Condition::Equal, false;
    assert_less less(y: B) "x < y" = Condition::Less, false;
    assert_less_equal less_equal(y: B) "x <= y" = Condition::LessOrEqual, false;
    assert_greater greater(y: B) "x > y" = Condition::Less, true;
    assert_greater_equal greater_equal(y: B) "x >= y" = Condition::LessOrEqual, true;
    assert_positive positive() "x > 0" = Condition::Less, true;
    assert_non_negative non_negative() "x >= 0" = Condition::LessOrEqual, true;
    assert_negative negative() "x < 0" = Condition::Less, false;
    assert_non_positive non_positive() "x <= 0" = Condition::LessOrEqual, false;
    assert_finite finite() "x is finite" = Condition::Within(f64::MIN, f64::MAX), false;
}

/// Checks `|x - y| <= absolute + relative |y|` for every element. [`Check`] has the options.
pub fn assert_near<A, B>(
    x: impl AnyInput<A>,
    y: impl AnyInput<B>,
    absolute: f64,
    relative: f64,
) -> Result<()> {
    Check::new().near(x, y, absolute, relative)
}
