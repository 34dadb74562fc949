//! The Kullback-Leibler divergence: in closed form, by quadrature or by Monte Carlo.

pub(crate) mod formulas;
mod monte_carlo;
pub(crate) mod pairs;
mod quadrature;
mod within;

use ndarray::ArrayD;

pub(crate) use self::monte_carlo::estimate;
pub use self::monte_carlo::{Estimate, kl_divergence_estimate};
use self::pairs::common_batch;
use self::within::{unknown, within_family};
use crate::api::raw::{Distribution, RawDistribution};
use crate::compose::Shared;
use crate::drivers::instance::Instance;
use crate::dtype::{Element, Float};
use crate::error::{ErrorKind, Result};
use crate::families::normal_vectors::as_multivariate_normal;
use crate::tensor::shape::join;
use crate::tensor::{Dense, TryVec, collect};

/// `KL(p ‖ q)`, the mean under `p` of `p.log_prob - q.log_prob`, in the broadcast of their batch shapes.
///
/// It takes any two scalar distributions: in closed form for the pairs that `docs/composition.md` lists, and else by
/// quadrature. Two vectors need a closed form, and any other pair of them is an error of kind `Unsupported`, which has
/// [`kl_divergence_estimate`].
///
/// # How far a posterior has moved from its prior
///
/// ```
/// use variate::{kl_divergence, prelude::*};
///
/// let (posterior, prior) = (Normal::new([0.0f64, 2.0], 1.0)?, Normal::new(0.0, 1.0)?);
/// assert_eq!(kl_divergence(&posterior, &prior)?, array![0.0, 2.0].into_dyn());
/// assert!((kl_divergence(&prior, &Laplace::new(0.0, 1.0)?)?[[]] - 0.072_093).abs() < 1e-6);
/// # Ok::<(), variate::Error>(())
/// ```
#[doc(alias("relative_entropy"))]
pub fn kl_divergence<P: Float, S: Element, T: Element>(
    p: &(impl Distribution<P, S> + ?Sized),
    q: &(impl Distribution<P, T> + ?Sized),
) -> Result<ArrayD<P>> {
    let divergences = exact(&p, &q)?;
    collect(divergences.shape(), |out| out.assign(&divergences))
}

/// Without the formulas that serve a whole block.
fn one_by_one(p: &Instance, q: &Instance) -> Result<Dense> {
    match p.form.is_related(q.form).then(|| within_family(p, q)) {
        Some(Err(error)) if error.kind() != ErrorKind::Unsupported => Err(error),
        Some(Ok(divergences)) => Ok(divergences),
        Some(refusal) if !p.event_shape().is_empty() => refusal,
        _ => by_quadrature(p, q),
    }
}

fn by_quadrature(p: &dyn RawDistribution, q: &dyn RawDistribution) -> Result<Dense> {
    if p.event_shape().is_empty() { quadrature::divergences(p, q) } else { Err(unknown(p, q)) }
}

fn of_families(p: &Instance, q: &Instance, batch: &[usize]) -> Result<Dense> {
    let Some(mut all) = formulas::divergences(p, q, batch)? else { return one_by_one(p, q) };
    let left = (0..all.len()).filter(|&i| all[i].is_nan()).try_vec()?;
    if !left.is_empty() {
        let found = one_by_one(&p.gathered(batch, &left)?, &q.gathered(batch, &left)?)?;
        left.into_iter().zip(&*found).for_each(|(i, &divergence)| all[i] = divergence);
    }
    Ok(all)
}

fn of_pair(p: &dyn RawDistribution, q: &dyn RawDistribution) -> Result<Dense> {
    let (batch, instances) =
        (common_batch(p, q)?, p.structure().instance().zip(q.structure().instance()));
    if let Some(shared) = Shared::of(p, q)? {
        let ([own, other], shape) = (shared.bases, shared.shape(&join(&batch, p.event_shape())));
        let members = &shape[..shape.len() - own.event_shape().len()];
        return of_pair(own, other)?.spread(members)?.summed(shared.absorbed);
    } else if instances.is_none_or(|(p, q)| !p.form.is_related(q.form))
        && let Some((p, q)) = as_multivariate_normal(p)?.zip(as_multivariate_normal(q)?)
    {
        return within_family(&p, &q);
    }
    instances.map_or_else(|| by_quadrature(p, q), |(p, q)| of_families(p, q, &batch))
}

pub(crate) fn exact(p: &dyn RawDistribution, q: &dyn RawDistribution) -> Result<Dense> {
    of_pair(p, q).map_err(|error| error.within("kl_divergence"))
}
