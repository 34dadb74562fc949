//! The registry, and building a distribution from a class's arguments.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use variate::{AnyDistribution, Argument, FamilyInfo, Parameter};

use crate::arrays::{Input, Object};
use crate::distribution::Distribution;
use crate::threads::{Length, run};
use crate::transforms::transform_of;

/// Every family, wrapper and transform.
#[pyfunction]
pub(crate) fn registry(py: Python<'_>) -> PyResult<Bound<'_, PyDict>> {
    let described = |own: &Parameter| {
        (own.name, own.constraint.to_string(), own.constraint.is_integer(), own.rank)
    };
    let families = FamilyInfo::all().map(|family| {
        let forms =
            Vec::from_iter(family.forms().map(|form| Vec::from_iter(form.iter().map(described))));
        (
            family.name(),
            family.support().to_string(),
            family.event_rank(),
            forms,
            Vec::from_iter(family.relations()),
        )
    });
    let all = PyDict::new(py);
    all.set_item("families", Vec::from_iter(families))?;
    all.set_item(
        "wrappers",
        Vec::from_iter(FamilyInfo::wrappers().map(|(name, forms)| (name, forms.to_vec()))),
    )?;
    all.set_item("transforms", Vec::from_iter(variate::transforms::all()))?;
    Ok(all)
}

fn argument(name: &str, value: &Object<'_>) -> PyResult<Argument> {
    let part = |value: &Object<'_>| {
        let refusal = |_| PyTypeError::new_err(format!("`{name}` must be made of distributions"));
        value.cast::<Distribution>().map(|own| own.get().0.clone()).map_err(refusal)
    };
    match name {
        "transform" => transform_of(value).map(Argument::transform),
        "base" | "copula" | "components" | "marginals" => {
            match value.is_instance_of::<Distribution>() {
                true => part(value).map(Argument::from),
                false => value
                    .extract::<Vec<Object<'_>>>()
                    .map_or_else(|_| vec![part(value)], |all| all.iter().map(part).collect())
                    .into_iter()
                    .collect::<PyResult<Vec<_>>>()
                    .map(Argument::from),
            }
        }
        _ => Input::owned(value).map(Argument::from),
    }
}

/// From arguments whose dtypes have been settled.
pub(crate) fn build(name: &str, arguments: &Bound<'_, PyDict>) -> PyResult<AnyDistribution> {
    let given = arguments.iter().map(|(name, value)| {
        let name: String = name.extract()?;
        argument(&name, &value).map(|own| (name, own))
    });
    let given = given.collect::<PyResult<Vec<_>>>()?;
    run(arguments.py(), Length::Short, || AnyDistribution::new(name, given))
}
