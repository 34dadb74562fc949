//! The base of every family and wrapper. Its methods are in `methods.rs`.

use pyo3::prelude::*;
use variate::{AnyDistribution, RawDistribution};

use crate::arrays::{Object, count, helper};
use crate::threads::Length;

/// A batch of distributions. It never changes; the names and the conventions are those of the Rust crate.
#[pyclass(frozen, subclass, eq, module = "variate")]
pub(crate) struct Distribution(pub AnyDistribution, pub Weight);

/// What a call's time depends on, beside its argument.
#[derive(Clone, Copy)]
pub(crate) struct Weight {
    /// The numbers in its parameters, or in one draw of the batch.
    size: usize,
    is_wrapper: bool,
}

impl PartialEq for Distribution {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Distribution {
    pub(crate) fn of(d: AnyDistribution) -> Self {
        let params = d.params().iter().map(|param| param.1.len()).max().unwrap_or(1);
        let item = count(d.batch_shape()).saturating_mul(count(d.event_shape()));
        let is_wrapper = variate::FamilyInfo::wrappers().any(|wrapper| wrapper.0 == d.name());
        Self(d, Weight { size: params.max(item), is_wrapper })
    }

    /// An instance of the class of its family.
    pub(crate) fn wrap(py: Python<'_>, d: AnyDistribution) -> PyResult<Object<'_>> {
        let class = helper(py, "_classes", "class_of", (d.name(),))?;
        py.get_type::<Self>().call_method1("__new__", (class, Self::of(d)))
    }

    /// That of a call on this many values. Draws and scores are cheap; anything else may need an integral for each.
    pub(crate) fn length(&self, values: usize, is_cheap: bool) -> Length {
        let Weight { size, is_wrapper } = self.1;
        match values.max(1).saturating_mul(size) {
            0..=16 if is_cheap && !is_wrapper => Length::Instant,
            0..=256 if is_cheap || !is_wrapper => Length::Short,
            0..32_768 if is_cheap && !is_wrapper => Length::Short,
            _ => Length::Long,
        }
    }
}
