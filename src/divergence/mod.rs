//! The Kullback-Leibler divergence: in closed form within a family, or by Monte Carlo.

mod monte_carlo;

use ndarray::ArrayD;

pub(crate) use self::monte_carlo::estimate;
pub use self::monte_carlo::{Estimate, kl_divergence_estimate};
use crate::api::printing::outline;
use crate::api::raw::{Distribution, RawDistribution};
use crate::define::member::{Member, no_closed_form};
use crate::drivers::given::Given;
use crate::drivers::instance::Instance;
use crate::dtype::{Element, Float};
use crate::error::{Result, error};
use crate::tensor::shape::{Shape, broadcast, unravel};
use crate::tensor::{Dense, collect};

/// `KL(p ‖ q)`, the mean under `p` of `p.log_prob - q.log_prob`, in the broadcast of their batch
/// shapes. It keeps its relative accuracy when the two are nearly equal.
///
/// Both are of one family, in any parameterisations, or [`Independent`](crate::Independent) of
/// such. `docs/composition.md` lists the families. Any other pair is an error of kind `Unsupported`,
/// and has [`kl_divergence_estimate`].
///
/// ```
/// use variate::{kl_divergence, prelude::*};
///
/// let (posterior, prior) = (Normal::new([0.0, 2.0], 1.0)?, Normal::new(0.0, 1.0)?);
/// assert_eq!(kl_divergence(&posterior, &prior)?, array![0.0, 2.0].into_dyn());
/// # Ok::<(), variate::Error>(())
/// ```
#[doc(alias("relative_entropy"))]
pub fn kl_divergence<P: Float, S: Element, T: Element>(
    p: &(impl Distribution<P, S> + ?Sized),
    q: &(impl Distribution<P, T> + ?Sized),
) -> Result<ArrayD<P>> {
    let divergences = closed_form(&p, &q)?;
    collect(divergences.shape(), |out| out.assign(&divergences))
}

/// The broadcast of the batch shapes of two distributions of the same event.
fn common_batch(p: &dyn RawDistribution, q: &dyn RawDistribution) -> Result<Shape> {
    if p.event_shape() != q.event_shape() {
        return Err(error!(
            Shape,
            "the event shapes {:?} and {:?} differ",
            p.event_shape(),
            q.event_shape()
        ));
    }
    broadcast(p.batch_shape(), q.batch_shape())
}

/// The distribution at an index, given a table of each parameter.
fn member<'a>(instance: &'a Instance, tables: &'a [Dense], index: &[usize]) -> Member<'a> {
    Member {
        signature: instance.form.params,
        params: tables.iter().map(|table| table.row_at(index)).collect(),
        rows: instance
            .joint()
            .map(|joint| joint.at(index, instance.dtype).rows)
            .unwrap_or_default(),
    }
}

fn unknown(p: &dyn RawDistribution, q: &dyn RawDistribution) -> crate::Error {
    no_closed_form(&format!("from {} to {}", outline(p), outline(q)))
}

fn within_family(p: &Instance, q: &Instance) -> Result<Dense> {
    let tables = |instance: &Instance| {
        let given = Given {
            params: instance.form.params,
            values: &instance.tensors(),
            dtype: instance.dtype,
        };
        (0..given.values.len()).map(|place| given.table(place)).collect::<Result<Vec<_>>>()
    };
    let (own, other, batch) = (tables(p)?, tables(q)?, common_batch(p, q)?);
    let mut results = Dense::zeros(&batch)?;
    for (position, slot) in results.iter_mut().enumerate() {
        let index = unravel(position, &batch);
        let sides = [(p, &own), (q, &other)];
        let changed = sides.map(|(instance, tables)| {
            let params = member(instance, tables, &index).params;
            let numbers = Vec::from_iter(params.iter().flat_map(|param| param.first().copied()));
            (instance.elementwise()?.as_other_form)(&numbers)
        });
        let [(form, first), (other_form, second)] = [0, 1].map(|side| {
            let (instance, tables) = sides[side];
            let mut own = member(instance, tables, &index);
            let Some((form, numbers)) = &changed[side] else { return (instance.form, own) };
            (own.signature, own.params) = (form.params, numbers.chunks(1).collect());
            (*form, own)
        });
        let divergence = form.is_related(other_form).then(|| form.divergence(&first, &second));
        let divergence = divergence.flatten().ok_or_else(|| unknown(p, q))??;
        // Only terms that have overflowed meet as NaN.
        *slot = if divergence.is_nan() { f64::INFINITY } else { divergence.max(0.0) + 0.0 };
    }
    Ok(results)
}

fn of_pair(p: &dyn RawDistribution, q: &dyn RawDistribution) -> Result<Dense> {
    let (own, other) = (p.structure(), q.structure());
    match (own.instance().zip(other.instance()), own.base().zip(other.base())) {
        (Some((own, other)), _) if own.form.is_related(other.form) => within_family(own, other),
        (_, Some((own, other))) if [p.name(), q.name()] == ["independent"; 2] => {
            common_batch(p, q)?;
            of_pair(own, other)?.summed(p.event_shape().len() - own.event_shape().len())
        }
        _ => Err(unknown(p, q)),
    }
}

pub(crate) fn closed_form(p: &dyn RawDistribution, q: &dyn RawDistribution) -> Result<Dense> {
    of_pair(p, q).map_err(|error| error.within("kl_divergence"))
}
