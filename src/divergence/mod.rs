//! The Kullback-Leibler divergence: in closed form within a family, or by Monte Carlo.

mod classes;
mod gaps;
mod matrices;
mod monte_carlo;
mod scalar;

use ndarray::ArrayD;
use smallvec::SmallVec;

pub(crate) use self::monte_carlo::estimate;
pub use self::monte_carlo::{Estimate, kl_divergence_estimate};
use crate::distribution::joint::{At, Given};
use crate::distribution::{Distribution, Engine, RawDistribution, outline};
use crate::dtype::{Element, Float};
use crate::error::{Error, Result, error};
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

/// One distribution of a batch.
struct Member<'a> {
    engine: &'a Engine,
    params: SmallVec<[&'a [f64]; 4]>,
    /// Of a vector or matrix family.
    at: Option<At<'a>>,
}

impl<'a> Member<'a> {
    fn new(engine: &'a Engine, tables: &'a [Dense], index: &[usize]) -> Self {
        let at = engine.joint.as_ref().map(|joint| joint.at(index, engine.dtype));
        Self { engine, params: tables.iter().map(|table| table.row_at(index)).collect(), at }
    }

    /// The name of the last parameter, which tells the parameterisations apart.
    fn form(&self) -> &'static str {
        self.engine.form.params[self.params.len() - 1].name
    }

    fn last(&self) -> &'a [f64] {
        self.params[self.params.len() - 1]
    }

    /// The first `N` parameters, which are numbers.
    fn numbers<const N: usize>(&self) -> [f64; N] {
        std::array::from_fn(|i| self.params[i][0])
    }

    /// The rows of a vector or matrix family's tables.
    fn rows(&self) -> &[&'a [f64]] {
        self.at.as_ref().map_or(&[], |at| &at.rows)
    }
}

type Formula = fn(&Member<'_>, &Member<'_>) -> Result<f64>;

fn no_closed_form(pair: &str) -> Error {
    error!(Unsupported, "no closed form is known {pair}; `kl_divergence_estimate` takes any pair")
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

fn within_family(p: &Engine, q: &Engine, formula: Formula) -> Result<Dense> {
    let tables = |engine: &Engine| {
        let given = Given { form: engine.form, values: &engine.tensors(), dtype: engine.dtype };
        (0..given.values.len()).map(|place| given.table(place)).collect::<Result<Vec<_>>>()
    };
    let (own, other, batch) = (tables(p)?, tables(q)?, common_batch(p, q)?);
    let mut results = Dense::zeros(&batch)?;
    for (position, slot) in results.iter_mut().enumerate() {
        let index = unravel(position, &batch);
        let divergence = formula(&Member::new(p, &own, &index), &Member::new(q, &other, &index))?;
        // Only terms that have overflowed meet as NaN.
        *slot = if divergence.is_nan() { f64::INFINITY } else { divergence.max(0.0) + 0.0 };
    }
    Ok(results)
}

fn of_pair(p: &dyn RawDistribution, q: &dyn RawDistribution) -> Result<Dense> {
    let (own, other) = (p.structure(), q.structure());
    let formula =
        scalar::formula(p.name()).or(classes::formula(p.name())).or(matrices::formula(p.name()));
    match (own.engine().zip(other.engine()).zip(formula), own.base().zip(other.base())) {
        (Some(((own, other), formula)), _) if p.name() == q.name() => {
            within_family(own, other, formula)
        }
        (_, Some((own, other))) if [p.name(), q.name()] == ["independent"; 2] => {
            common_batch(p, q)?;
            of_pair(own, other)?.summed(p.event_shape().len() - own.event_shape().len())
        }
        _ => Err(no_closed_form(&format!("from {} to {}", outline(p), outline(q)))),
    }
}

pub(crate) fn closed_form(p: &dyn RawDistribution, q: &dyn RawDistribution) -> Result<Dense> {
    of_pair(p, q).map_err(|error| error.within("kl_divergence"))
}
