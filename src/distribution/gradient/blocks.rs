//! The driver of a scalar family's derivatives: one pass over blocks gives the quantity and all of
//! them, and each is stored or added up as its output's shape asks.

use smallvec::SmallVec;

use super::scalar::Differentiable;
use super::smooth::GradientKernels;
use super::{GradientRequest, Quantity};
use crate::distribution::element::Element;
use crate::distribution::family::Kernels;
use crate::distribution::scoring::Kept;
use crate::distribution::{Elementwise, Engine};
use crate::dtype::DType;
use crate::error::Result;
use crate::simd::{BLOCK, Column, Lane, Native, Real, find_nans, vectorized};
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

/// Runs `formula` on the columns of `inputs` and the value, with `spare` more to work in. Of its
/// derivatives in the parameters, those marked as floats have outputs.
pub(super) fn drive<T: Native>(
    request: GradientRequest<'_, '_>,
    inputs: &[&TensorRef<'_>],
    floats: &[bool],
    spare: usize,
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
    walker.blocks::<T>(0..len, floats.len() + 2 + spare, &mut |mut block| {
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

/// The last distribution that scalar code has worked on, since its neighbour is often the same.
struct Recent<'a>(&'a Elementwise, Option<Differentiable<'a>>);

impl<'a> Recent<'a> {
    fn at(&mut self, count: usize, param: impl Fn(usize) -> f64) -> &Differentiable<'a> {
        let params = std::array::from_fn(|j| if j < count { param(j) } else { 0.0 });
        self.1.take_if(|recent| recent.element.params != params);
        self.1.get_or_insert_with(|| Differentiable::new(Element::new(self.0, params, count)))
    }
}

pub(crate) fn write_gradient(
    family: &Elementwise,
    engine: &Engine,
    request: GradientRequest<'_, '_>,
) -> Result<f64> {
    let is_narrow = request.outputs.iter().flatten().all(|out| out.dtype() != DType::F64)
        && engine.scores_in_f32(request.value.dtype());
    match request.of {
        Quantity::Draw if family.support.is_discrete() => Err(request.of.unsupported()),
        Quantity::LogProb
            if is_narrow
                && request.weights.is_none_or(|weights| {
                    weights.dtype().size() < Some(8) && !weights.dtype().is_integer()
                }) =>
        {
            by_kernel(family, (&family.single, &family.smooth.single), engine, request)
        }
        Quantity::LogProb => {
            by_kernel(family, (&family.double, &family.smooth.double), engine, request)
        }
        _ => by_element(family, engine, request),
    }
}

fn floats(engine: &Engine) -> SmallVec<[bool; 4]> {
    engine.form.params.iter().map(|param| !param.constraint.is_integer()).collect()
}

fn by_element(
    family: &Elementwise,
    engine: &Engine,
    request: GradientRequest<'_, '_>,
) -> Result<f64> {
    let (params, floats, of, mut recent) =
        (engine.tensors(), floats(engine), request.of, Recent(family, None));
    let mut outputs = request.outputs[1..].iter();
    let wanted = std::array::from_fn(|j| {
        floats.get(j) == Some(&true) && outputs.next().is_some_and(Option::is_some)
    });
    let has_weights = request.weights.is_some();
    drive::<f64>(
        request,
        &params.iter().collect::<Few<_>>(),
        &floats,
        0,
        &mut |Block { len, inputs, spare, .. }, _| {
            for i in (0..*len).filter(|&i| !has_weights || inputs[params.len() + 1][i] != 0.0) {
                let (quantity, derivatives) = recent
                    .at(params.len(), |j| inputs[j][i])
                    .derivatives(of, inputs[params.len()][i], wanted);
                spare
                    .iter_mut()
                    .zip([quantity].into_iter().chain(derivatives))
                    .for_each(|(column, result)| column.0[i] = result);
            }
        },
    )
}

fn by_kernel<T: Native>(
    family: &Elementwise,
    (kernels, own): (&Kernels<T>, &GradientKernels<T>),
    engine: &Engine,
    request: GradientRequest<'_, '_>,
) -> Result<f64> {
    let (params, mut recent) = (engine.tensors(), Recent(family, None));
    let (count, width) = (params.len(), family.terms + own.slopes.map_or(0, |_| params.len()));
    // The terms, and after them the slopes.
    let prepare = |columns: &[&[T]], len: usize, out: &mut [Column<T>]| {
        (kernels.prepare)(columns, len, out);
        own.slopes.inspect(|slopes| slopes(columns, len, &mut out[family.terms..]));
    };
    let kept = Kept::new(family, &params, request.shape, width, &mut |columns, len, out| {
        prepare(columns, len, out);
        // Exact slopes are costly, so those that serve many elements are found here, once.
        for i in (0..len).filter(|_| own.slopes.is_some()) {
            if out[family.terms..].iter().any(|column| column.0[i].is_nan())
                && columns[..count].iter().all(|column| !column[i].is_nan())
            {
                let slopes = recent.at(count, |j| columns[j][i].to_f64()).slopes();
                out[family.terms..]
                    .iter_mut()
                    .zip(slopes)
                    .for_each(|(column, slope)| column.0[i] = T::from_f64(slope));
            }
        }
    })?;
    let terms = kept.tensors();
    let (inputs, missing): (Few<_>, _) =
        (params.iter().chain(&terms).collect(), width - terms.len());
    drive::<T>(
        request,
        &inputs,
        &floats(engine),
        missing,
        &mut |Block { start, len, inputs: columns, spare }, walker| {
            let ((results, made), x) = (spare.split_at_mut(count + 2), inputs.len());
            if missing > 0 {
                prepare(columns, *len, made);
            }
            let mut all = Few::from_slice(&columns[..x]);
            all.extend(made.iter().map(|column| &column.0[..*len]));
            all.extend_from_slice(&columns[..if own.slopes.is_some() { 0 } else { count }]);
            all.push(columns[x]);
            if !(own.gradient)(&all, *len, results) {
                return;
            }
            let mut positions = [0; BLOCK];
            let flagged = find_nans(&results[0].0[..*len], &mut positions);
            for i in positions[..flagged].iter().map(|&i| usize::from(i)) {
                let at = |input: usize| {
                    if columns[input][i].is_nan() {
                        walker.at(input, *start + i).to_f64()
                    } else {
                        columns[input][i].to_f64()
                    }
                };
                let (score, derivatives) =
                    recent.at(count, at).derivatives(Quantity::LogProb, at(x), [true; 4]);
                results
                    .iter_mut()
                    .zip([score].into_iter().chain(derivatives))
                    .for_each(|(column, result)| column.0[i] = T::from_f64(result));
            }
        },
    )
}
