//! The gradient of a few f64 values, as a sampler asks for it millions of times. The prepared columns
//! are kept between calls, and shapes are checked without broadcasting. The bits are the general path's.

use crate::distribution::{Elementwise, Engine};
use crate::dtype::DType;
use crate::simd::Column;
use crate::tensor::parallel::Memo;
use crate::tensor::walk::with_columns;
use crate::tensor::{TensorMut, TensorRef, reduce};

const LEN: usize = 16;
const MAX_COLUMNS: usize = 16;

/// The parameters, terms and slopes of a short batch, each repeated to fill a column.
#[derive(Clone)]
pub(crate) struct Short {
    family: &'static Elementwise,
    columns: [[f64; LEN]; MAX_COLUMNS],
    /// For each parameter, whether it has an axis, and its length.
    shapes: [(bool, usize); 4],
    count: usize,
}

impl Short {
    fn new(engine: &Engine) -> Option<Box<Self>> {
        let (family, count) = (engine.elementwise()?, engine.values.len());
        let is_short =
            engine.batch.len() <= 1 && engine.batch.iter().all(|len| (1..=LEN).contains(len));
        if !is_short
            || 2 * count + family.terms >= MAX_COLUMNS
            || engine.values.iter().any(|value| value.dtype() != DType::F64)
        {
            return None;
        }
        let mut short = Box::new(Self {
            family,
            columns: [[0.0; LEN]; MAX_COLUMNS],
            shapes: [(false, 1); 4],
            count,
        });
        for (place, param) in engine.tensors().iter().enumerate() {
            short.shapes[place] = (!param.shape().is_empty(), param.len());
            short.store(place, param.as_flat()?);
        }
        short.prepare();
        Some(short)
    }

    fn store(&mut self, place: usize, values: &[f64]) {
        self.columns[place] = [values[0]; LEN];
        self.columns[place][..values.len()].copy_from_slice(values);
        self.columns[self.count + self.family.terms + place] = self.columns[place];
    }

    fn prepare(&mut self) {
        let (family, (params, made)) = (self.family, self.columns.split_at_mut(self.count));
        let inputs: [&[f64]; 4] = std::array::from_fn(|j| &params[j.min(params.len() - 1)][..]);
        let width = family.terms + family.smooth.double.slopes.map_or(0, |_| params.len());
        with_columns(width, |out| {
            (family.double.prepare)(&inputs, LEN, out);
            family
                .smooth
                .double
                .slopes
                .inspect(|slopes| slopes(&inputs, LEN, &mut out[family.terms..]));
            made.iter_mut()
                .zip(&*out)
                .for_each(|(kept, column)| kept.copy_from_slice(&column.0[..LEN]));
        });
    }

    /// Follows a parameter to new values of the same shape.
    pub(crate) fn replace(&mut self, place: usize, values: &[f64]) {
        self.store(place, values);
        if !self.family.unprepared.contains(&place) || self.family.smooth.double.slopes.is_some() {
            self.prepare();
        }
    }

    /// The sum of `log_prob`, with its gradients. `None` leaves the call, errors too, to the general path.
    pub(super) fn gradient(
        engine: &Engine,
        value: &TensorRef<'_>,
        outputs: &mut [Option<TensorMut<'_>>],
    ) -> Option<f64> {
        let x = value
            .as_flat::<f64>()
            .filter(|x| (1..=LEN).contains(&x.len()) && value.shape().len() <= 1)?;
        let (short, len) =
            (engine.cache.short.get_or_build(|| Self::new(engine)).as_ref()?, x.len());
        if outputs.len() != short.count + 1
            || engine.batch.first().is_some_and(|&own| own != len && own != 1)
        {
            return None;
        }
        // Whole vectors spare the kernel its scalar remainder.
        let (mut padded, width) = ([x[0]; LEN], if len == 1 { 1 } else { len.next_multiple_of(4) });
        padded[..len].copy_from_slice(x);
        let mut inputs: [&[f64]; MAX_COLUMNS] = std::array::from_fn(|j| &short.columns[j][..]);
        inputs[2 * short.count + short.family.terms] = &padded;
        with_columns(short.count + 2, |results: &mut [Column<f64>]| {
            if (short.family.smooth.double.gradient)(&inputs, width, results) {
                return None;
            }
            for (j, (out, column)) in outputs.iter_mut().zip(&results[1..]).enumerate() {
                let Some(out) = out else { continue };
                let (has_axis, own) =
                    if j == 0 { (!value.shape().is_empty(), len) } else { short.shapes[j - 1] };
                match out.as_flat_of(&[own][..usize::from(has_axis)])? {
                    [total] => *total = reduce::sum(&column.0[..len]),
                    each => each.copy_from_slice(&column.0[..len]),
                }
            }
            Some(reduce::sum(&results[0].0[..len]))
        })
    }
}
