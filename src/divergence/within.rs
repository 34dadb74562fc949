//! A family's own closed form, which keeps its digits however close the two are.

use super::pairs::common_batch;
use crate::api::printing::outline;
use crate::api::raw::RawDistribution;
use crate::define::member::{Member, no_closed_form};
use crate::drivers::given::Given;
use crate::drivers::instance::Instance;
use crate::error::Result;
use crate::tensor::Dense;
use crate::tensor::shape::unravel;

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

pub(super) fn unknown(p: &dyn RawDistribution, q: &dyn RawDistribution) -> crate::Error {
    no_closed_form(&format!("from {} to {}", outline(p), outline(q)))
}

pub(super) fn within_family(p: &Instance, q: &Instance) -> Result<Dense> {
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
