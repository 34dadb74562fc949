//! The checks that every built-in family passes, for your own distributions.
//!
//! ```
//! use variate::{prelude::*, testing};
//!
//! let report = testing::check(&Gamma::new([0.5f32, 4.0], 2.0)?);
//! assert!(report.passed(), "{report}");
//! # Ok::<(), variate::Error>(())
//! ```
//!
//! [The guide](crate::guide::testing) says what each check asks.

mod contracts;
mod dtypes;
mod fit;
mod gradients;
mod masses;
mod report;
mod settings;
mod subject;

pub use dtypes::check_dtype_contract;
pub use gradients::{check_gradients, check_gradients_any};
pub use report::{Outcome, Report};
pub use settings::Harness;
use subject::Subject;

use crate::{AnyDistribution, DType, Distribution, Element, Float, RawDistribution};

/// Runs every check on a distribution, with the default [`Harness`].
pub fn check<P: Float, S: Element>(distribution: &(impl Distribution<P, S> + ?Sized)) -> Report {
    Harness::new().check(distribution)
}

/// The words of the table that a built-in family's bulk draws are looked up in, if they are. It is
/// here for the tests that pin them.
#[doc(hidden)]
pub fn table_of_draws(distribution: &dyn RawDistribution) -> crate::Result<Option<Vec<u32>>> {
    let Some(instance) = distribution.structure().instance() else { return Ok(None) };
    Ok(crate::drivers::lookup::Lookup::of_draws(instance)?.map(|table| table.words))
}

impl Harness {
    /// Half a million draws, enough to notice a scale 2% off, and one false alarm in a million.
    pub fn new() -> Self {
        Self::default()
    }

    /// The draws for each element of the batch. A batch of more than eight shares eight times this.
    pub fn draws(self, draws: usize) -> Self {
        Self { draws, ..self }
    }

    /// The most that a right distribution's chance of failing may be. The tests use Chernoff's and
    /// Bonferroni's bounds, so this holds at any sample size.
    pub fn false_alarm(self, rate: f64) -> Self {
        Self { false_alarm: rate, ..self }
    }

    /// The seed of the draws.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Runs every check.
    pub fn check<P: Float, S: Element>(
        &self,
        distribution: &(impl Distribution<P, S> + ?Sized),
    ) -> Report {
        self.run(
            &distribution,
            [P::DTYPE, S::DTYPE],
            [distribution.param_dtype(), distribution.dtype()],
        )
    }

    /// Runs every check on a distribution by name.
    pub fn check_any(&self, distribution: &AnyDistribution) -> Report {
        let dtypes = [distribution.param_dtype(), distribution.dtype()];
        self.run(distribution, dtypes, dtypes)
    }

    fn run(&self, raw: &dyn RawDistribution, types: [DType; 2], stated: [DType; 2]) -> Report {
        let subject = Subject { raw, param_dtype: types[0], dtype: types[1], harness: *self };
        let mut report = Report::new(raw.name());
        if !(self.false_alarm > 0.0 && self.false_alarm < 1.0) || self.draws < subject::MIN_DRAWS {
            let least = subject::MIN_DRAWS;
            report.push(
                "settings",
                Ok(Outcome::Failed(format!(
                    "{self:?} needs a rate between 0 and 1, and {least} draws"
                ))),
            );
            return report;
        }
        if let Err(error) = subject.draw(subject.source(0), &[1], None)
            && error.kind() == crate::ErrorKind::Unsupported
        {
            report.push("dtype", Ok(Outcome::Skipped(format!("every check needs draws: {error}"))));
            return report;
        }
        report.push("dtype", contracts::dtype(&subject, stated));
        report.push("shape", contracts::shape(&subject));
        report.push("reproducibility", contracts::reproducibility(&subject));
        match subject.draw_many() {
            Ok(draws) => {
                report.push("independence", Ok(fit::independence(&subject, &draws)));
                let edges = masses::Edges::of(&subject);
                report.push(
                    "fit",
                    edges.clone().and_then(|edges| fit::goodness(&subject, &draws, &edges)),
                );
                report.push("density", edges.and_then(|edges| fit::density(&subject, &edges)));
            }
            Err(error) => report.push("fit", Err(error)),
        }
        report
    }
}
