//! Derivatives of a scalar distribution by the block. One pass gives the quantity and all of them, and each is stored
//! or added up as its output's shape asks.

use smallvec::SmallVec;

use crate::api::gradient::request::GradientRequest;
use crate::error::{Result, error};
use crate::simd::{Column, Lane, Native, Real, vectorized};
use crate::tensor::walk::{Block, Few, Walker};
use crate::tensor::{Dense, TensorRef, reduce, scatter};

/// Writes the quantity and its derivatives into the first spare columns of a block.
type Formula<'a, T> = dyn FnMut(&mut Block<'_, T>, &Walker<'_>) + 'a;

/// Where the derivatives for one output go.
enum Sink {
    Nowhere,
    Output,
    Total(f64),
    Sums(Dense),
}

/// Runs `formula` on the columns of `inputs` and the value. Of its
/// derivatives in the parameters, those marked as floats have outputs.
pub(crate) fn drive<T: Native>(
    request: GradientRequest<'_, '_>,
    inputs: &[&TensorRef<'_>],
    floats: &[bool],

    formula: &mut Formula<'_, T>,
) -> Result<f64> {
    let GradientRequest { value, weights, shape, outputs, .. } = request;
    let (len, mut sinks) = (shape.iter().product(), SmallVec::<[(usize, Sink); 5]>::new());
    let columns =
        [1].into_iter().chain((2..).zip(floats).filter(|pair| *pair.1).map(|pair| pair.0));
    for (column, out) in columns.zip(&mut *outputs) {
        let sink = match out {
            None => Sink::Nowhere,
            Some(out) if out.len() == 1 => Sink::Total(0.0),
            Some(out) => {
                if out.len() == len && out.as_part().is_some() {
                    Sink::Output
                } else {
                    Sink::Sums(Dense::zeros(out.shape())?)
                }
            }
        };
        sinks.push((column, sink));
    }
    let inputs: Few<_> = inputs.iter().copied().chain([value]).chain(weights).collect();
    let (walker, mut total) = (Walker::new(&inputs, shape)?, 0.0);
    walker.blocks::<T>(0..len, floats.len() + 2, &mut |mut block| {
        formula(&mut block, &walker);
        let Block { start, len, inputs, spare } = block;
        let weigh = |column: &mut Column<T>| {
            if weights.is_some() {
                multiply(inputs[inputs.len() - 1], &mut column.0[..len]);
            }
        };
        weigh(&mut spare[0]);
        total += reduce::sum(&spare[0].0[..len]);
        for ((column, sink), out) in sinks.iter_mut().zip(&mut *outputs) {
            let Some(out) = out else { continue };
            weigh(&mut spare[*column]);
            let results = &spare[*column].0[..len];
            match sink {
                Sink::Total(total) => *total += reduce::sum(results),
                Sink::Sums(sums) => scatter(results, shape, start, out.shape(), sums),
                _ => out.as_part().map_or(Ok(()), |mut part| part.store(start, results))?,
            }
        }
        Ok(())
    })?;
    for ((_, sink), out) in sinks.iter().zip(outputs) {
        match sink {
            Sink::Total(total) => out.take().map_or(Ok(()), |out| out.assign(&[*total]))?,
            Sink::Sums(sums) => out.take().map_or(Ok(()), |out| out.assign(sums))?,
            Sink::Nowhere | Sink::Output => {}
        }
    }
    Ok(total)
}

fn multiply<T: Native>(weights: &[T], terms: &mut [T]) {
    vectorized(
        terms,
        #[inline(always)]
        |terms| {
            for (term, &weight) in terms.iter_mut().zip(weights) {
                *term = Lane::<T>(weight).times_log(Lane(*term)).0;
            }
        },
    );
}

impl GradientRequest<'_, '_> {
    /// Answers for a scalar distribution with these float parameters, in the order of
    /// [`params`](crate::RawDistribution::params). From the parameters and a value, `formula` gives the
    /// quantity, its derivative in the value, and those in the parameters.
    pub fn map<const N: usize>(
        self,
        params: [&TensorRef<'_>; N],
        formula: impl Fn([f64; N], f64) -> (f64, f64, [f64; N]),
    ) -> Result<f64> {
        if self.outputs.len() != N + 1 {
            return Err(error!(
                Parameter,
                "`params` lists {} float parameters, but the gradient has {N}",
                self.outputs.len() - 1
            ));
        }
        let inputs: SmallVec<[_; 4]> = params.into_iter().collect();
        drive::<f64>(self, &inputs, &[true; N], &mut |block, _| {
            for i in 0..block.len {
                let (quantity, by_value, by_params) =
                    formula(std::array::from_fn(|j| block.inputs[j][i]), block.inputs[N][i]);
                block
                    .spare
                    .iter_mut()
                    .zip([quantity, by_value].into_iter().chain(by_params))
                    .for_each(|(column, result)| column.0[i] = result);
            }
        })
    }
}
