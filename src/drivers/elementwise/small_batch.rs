//! The gradient of a few f64 values, as a sampler asks for it millions of times. Shapes are checked without
//! broadcasting. The bits are the general path's.

use crate::drivers::elementwise::table::FamilyTable;
use crate::drivers::instance::Instance;
use crate::simd::Column;
use crate::special::MAX_PARAMETERS;
use crate::tensor::walk::with_columns;
use crate::tensor::{TensorMut, TensorRef, reduce};

const LEN: usize = 16;

/// The sum of `log_prob`, with its gradients. `None` leaves the call, errors too, to the general path.
pub(crate) fn gradient(
    family: &FamilyTable,
    instance: &Instance,
    value: &TensorRef<'_>,
    outputs: &mut [Option<TensorMut<'_>>],
) -> Option<f64> {
    let (x, count) = (value.as_flat::<f64>()?, family.count);
    let len = x.len();
    if !(1..=LEN).contains(&len)
        || value.shape().len().max(instance.batch.len()) > 1
        || outputs.len() != count + 1
        || instance.batch.first().is_some_and(|&own| own != len && own != 1)
    {
        return None;
    }
    // Whole vectors spare the kernel its scalar remainder.
    let (mut padded, mut shapes) =
        ([[0.0; LEN]; MAX_PARAMETERS + 1], [value.shape(); MAX_PARAMETERS + 1]);
    for (j, column) in padded[..=count].iter_mut().enumerate() {
        let own = if j == count { x } else { instance.values[j].as_f64_slice()? };
        *column = [own[0]; LEN];
        column[..own.len()].copy_from_slice(own);
    }
    shapes[1..].iter_mut().zip(&*instance.values).for_each(|(shape, param)| *shape = param.shape());
    let width = family.in_f64.gradient.width_for(len);
    with_columns(count + 2, |results: &mut [Column<f64>]| {
        if family.in_f64.gradient.run(
            &padded.each_ref().map(|column| &column[..])[..=count],
            width,
            results,
        ) {
            return None;
        }
        for ((out, column), shape) in outputs.iter_mut().zip(&results[1..]).zip(shapes) {
            let Some(out) = out else { continue };
            match out.as_flat_of(shape)? {
                [total] => *total = reduce::sum(&column.0[..len]),
                each => each.copy_from_slice(&column.0[..len]),
            }
        }
        Some(reduce::sum(&results[0].0[..len]))
    })
}
