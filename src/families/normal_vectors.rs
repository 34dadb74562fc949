//! The distributions that are multivariate normals under another name.

use super::multivariate::multivariate_normal::MultivariateNormal;
use crate::api::operations::Moment;
use crate::api::raw::RawDistribution;
use crate::define::task::build;
use crate::define::typed::Declared;
use crate::drivers::instance::Instance;
use crate::dtype::DType;
use crate::error::Result;
use crate::tensor::Dense;
use crate::tensor::shape::join;

/// Whether it is of the built-in family of this name.
pub(crate) fn is_family(d: &dyn RawDistribution, name: &str) -> bool {
    d.structure().instance().is_some_and(|own| own.form.is_built_in() && own.form.name == name)
}

/// For a multivariate normal, one of low rank, or independent normals along one axis.
pub(crate) fn as_multivariate_normal(d: &dyn RawDistribution) -> Result<Option<Instance>> {
    let (forms, &[order]) = (<MultivariateNormal>::forms(), d.event_shape()) else {
        return Ok(None);
    };
    let (form, matrix) = if is_family(d, "multivariate_normal") {
        return Ok(d.structure().instance().cloned());
    } else if is_family(d, "low_rank_multivariate_normal") {
        (&forms[0], d.summary(Moment::Covariance)?)
    } else if d.name() == "independent"
        && d.structure().base().is_some_and(|base| is_family(base, "normal"))
    {
        let scales = d.summary(Moment::StdDev)?;
        let element = |k: usize| scales[k / order] * f64::from(k / order % order == k % order);
        (&forms[1], Dense::from_fn(&join(scales.shape(), &[order]), element)?)
    } else {
        return Ok(None);
    };
    build(form, &[d.summary(Moment::Mean)?, matrix], DType::F64).map(Some)
}
