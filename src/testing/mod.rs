//! Whether an implementation of a distribution is right: ours, yours, or another library's.
//!
//! ```
//! use rand::RngExt;
//! use variate::{prelude::*, testing};
//!
//! let report = testing::check(&Gamma::new([0.5f32, 4.0], 2.0)?);
//! assert!(report.passed(), "{report}");
//!
//! // The sum of twelve uniform numbers is not quite normal.
//! let twelve = |rng: &mut Stream| (0..12).map(|_| rng.random::<f64>()).sum::<f64>() - 6.0;
//! assert!(!testing::check_sampler(twelve, &Normal::new(0.0, 1.0)?).passed());
//! # Ok::<(), variate::Error>(())
//! ```
//!
//! [The guide](crate::guide::testing) says what each check asks.

mod bracket;
mod contracts;
mod density;
mod dtypes;
mod fit;
mod foreign;
mod gradients;
mod independence;
mod integral;
mod law;
mod member;
mod moments;
mod odds;
mod report;
mod resolution;
mod run;
mod settings;
mod sorted;
mod subject;
mod tails;
mod vectors;
mod wide;

pub use dtypes::{DtypeContract, Dtypes, check_dtype_contract};
pub use foreign::from_cdf;
pub use gradients::{check_gradients, check_gradients_any};
pub use report::{Outcome, Report};
pub use settings::Harness;
use subject::Subject;

use crate::{
    AnyDistribution, AnyInput, AsTensor, DType, Distribution, Element, Float, RawDistribution,
    Result, Stream,
};

/// Runs every check on a distribution, with the default [`Harness`].
pub fn check<P: Float, S: Element>(distribution: &(impl Distribution<P, S> + ?Sized)) -> Report {
    Harness::new().check(distribution)
}

/// [`Harness::check_draws`], with the default settings.
pub fn check_draws<K>(draws: impl AnyInput<K>, law: &(impl RawDistribution + ?Sized)) -> Report {
    Harness::new().check_draws(draws, law)
}

/// [`Harness::check_sampler`], with the default settings.
pub fn check_sampler<T: Element, D: AsTensor<T>>(
    sampler: impl FnMut(&mut Stream) -> D,
    law: &(impl RawDistribution + ?Sized),
) -> Report {
    Harness::new().check_sampler(sampler, law)
}

/// The words of the table that a built-in family's bulk draws are looked up in, if they are. It is
/// here for the tests that pin them.
#[doc(hidden)]
pub fn table_of_draws(distribution: &dyn RawDistribution) -> Result<Option<Vec<u32>>> {
    let Some(instance) = distribution.structure().instance() else { return Ok(None) };
    Ok(crate::drivers::lookup::Lookup::of_draws(instance)?.map(|table| table.words))
}

impl Harness {
    /// Every check, half a million draws, and one false alarm in a million.
    pub fn new() -> Self {
        Self::default()
    }

    /// The draws for each element of the batch, from 100 to 100 million. A batch of more than eight
    /// numbers shares eight times this.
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

    /// The relative error that a probability or a moment may have, from 1e-10 to 0.1. The default is
    /// 1e-6 in f64, and 1e-4 in the narrower floats.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance: Some(tolerance), ..self }
    }

    /// Runs only the checks of these names. The others are reported as skipped.
    pub fn only<'a>(self, names: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        Ok(Self { left_out: !run::named(&mut names.into_iter())?, ..self })
    }

    /// Leaves out the checks of these names. They are reported as skipped.
    pub fn skip<'a>(self, names: impl IntoIterator<Item = &'a str>) -> Result<Self> {
        Ok(Self { left_out: self.left_out | run::named(&mut names.into_iter())?, ..self })
    }

    /// Runs the checks.
    pub fn check<P: Float, S: Element>(
        &self,
        distribution: &(impl Distribution<P, S> + ?Sized),
    ) -> Report {
        let stated = || [distribution.param_dtype(), distribution.dtype()];
        self.run(distribution.as_raw(), [P::DTYPE, S::DTYPE], &stated)
    }

    /// Runs the checks on a distribution by name.
    pub fn check_any(&self, distribution: &AnyDistribution) -> Report {
        let dtypes = [distribution.param_dtype(), distribution.dtype()];
        self.run(distribution, dtypes, &|| dtypes)
    }

    /// Checks that draws from anywhere, in the order that they were made, follow a distribution or
    /// [a cdf](from_cdf). Their last axes are its batch and event, or they are one flat list. They are
    /// held to the precision of their dtype.
    pub fn check_draws<K>(
        &self,
        draws: impl AnyInput<K>,
        law: &(impl RawDistribution + ?Sized),
    ) -> Report {
        report::whole(&mut || Ok(foreign::draws(*self, &draws.try_as_tensor()?, law.as_raw())))
    }

    /// Like [`check_draws`](Self::check_draws), for a closure that makes one draw: a number, or for a
    /// vector an array. The stream is a generator of `rand`'s, and the same one must give the same draws.
    pub fn check_sampler<T: Element, D: AsTensor<T>>(
        &self,
        mut sampler: impl FnMut(&mut Stream) -> D,
        law: &(impl RawDistribution + ?Sized),
    ) -> Report {
        let mut append = |stream: &mut Stream, all: &mut Vec<f64>| {
            let draw = sampler(stream);
            let draw = draw.as_tensor();
            all.extend((0..draw.len()).map(|i| draw.at(i).to_f64()));
        };
        report::whole(&mut || Ok(foreign::sampler(*self, &mut append, T::DTYPE, law.as_raw())))
    }

    fn run(
        &self,
        raw: &dyn RawDistribution,
        [param_dtype, dtype]: [DType; 2],
        stated: &dyn Fn() -> [DType; 2],
    ) -> Report {
        report::whole(&mut || {
            let subject = Subject { raw, param_dtype, dtype, stated: stated(), harness: *self };
            Ok(run::run(&subject, None, Report::new(raw.name(), Some(self.seed))))
        })
    }
}
