//! The derivatives of a scalar family: by its kernel for the log density, and by the element for tails and draws.

use std::sync::Mutex;

use smallvec::SmallVec;

use crate::api::gradient::blocks::{Formula, drive};
use crate::api::gradient::request::{GradientRequest, Quantity};
use crate::drivers::elementwise::element::Element;
use crate::drivers::elementwise::table::{FamilyTable, Kernels, numbers};
use crate::drivers::instance::Instance;
use crate::dtype::DType;
use crate::error::{Error, Result};
use crate::simd::{BLOCK, Native, find_nans};
use crate::special::MAX_PARAMETERS;
use crate::tensor::walk::{Block, Few};

pub(crate) fn write_gradient(
    family: &FamilyTable,
    instance: &Instance,
    request: GradientRequest<'_, '_>,
) -> Result<f64> {
    let is_narrow = request.outputs.iter().flatten().all(|out| out.dtype() != DType::F64)
        && instance.scores_in_f32(request.value.dtype());
    match request.of {
        Quantity::Draw if family.support.is_discrete() => Err(request.of.unsupported()),
        Quantity::LogProb
            if is_narrow
                && request.weights.is_none_or(|weights| {
                    weights.dtype().size() < Some(8) && !weights.dtype().is_integer()
                }) =>
        {
            by_kernel(family, &family.in_f32, instance, request)
        }
        Quantity::LogProb => by_kernel(family, &family.in_f64, instance, request),
        _ => by_element(family, instance, request),
    }
}

fn floats(instance: &Instance) -> SmallVec<[bool; 4]> {
    instance.form.params.iter().map(|param| !param.constraint.is_integer()).collect()
}

fn by_element(
    family: &FamilyTable,
    instance: &Instance,
    request: GradientRequest<'_, '_>,
) -> Result<f64> {
    let (params, floats, of) = (instance.tensors(), floats(instance), request.of);
    let mut outputs = request.outputs[1..].iter();
    let wanted = std::array::from_fn(|j| {
        floats.get(j) == Some(&true) && outputs.next().is_some_and(Option::is_some)
    });
    let (has_weights, count) = (request.weights.is_some(), family.count);
    // That of the first position, whichever thread finds it.
    let fault = Mutex::new(None::<(usize, Error)>);
    let total = drive::<f64>(
        request,
        &params.iter().collect::<Few<_>>(),
        &floats,
        Formula::Shared(
            &|Block { start, len, inputs, spare }, _| {
                let mut last = None;
                for i in (0..*len).filter(|&i| !has_weights || inputs[count + 1][i] != 0.0) {
                    if let Some(last) = super::tails::repeated(&inputs[..=count], &mut last, i) {
                        spare.iter_mut().for_each(|column| column.0[i] = column.0[last]);
                        continue;
                    }
                    let element = Element::at(family, &inputs[..count], i);
                    let (quantity, derivatives) = element.derivatives(of, inputs[count][i], wanted);
                    if !inputs[count][i].is_nan()
                        && derivatives.iter().any(|slope| slope.is_nan())
                        && let Err(error) = element.expect_normalised()
                        && let Ok(mut first) = fault.lock()
                        && first.as_ref().is_none_or(|first| first.0 > *start + i)
                    {
                        *first = Some((*start + i, error));
                    }
                    spare
                        .iter_mut()
                        .zip([quantity].into_iter().chain(derivatives))
                        .for_each(|(column, result)| column.0[i] = result);
                }
            },
            32,
        ),
    );
    fault.into_inner().ok().flatten().map_or(total, |fault| Err(fault.1))
}

fn by_kernel<T: Native>(
    family: &FamilyTable,
    kernels: &Kernels<T>,
    instance: &Instance,
    request: GradientRequest<'_, '_>,
) -> Result<f64> {
    let params = instance.tensors();
    let kernel = kernels.gradient.prepare(&params, request.shape)?;
    let terms = kernel.terms();
    let inputs: Few<_> = params.iter().chain(&terms).collect();
    let (x, is_score_only) = (inputs.len(), request.outputs.iter().all(Option::is_none));
    drive::<T>(
        request,
        &inputs,
        &floats(instance),
        Formula::Shared(
            &|Block { start, len, inputs: columns, spare: results }, walker| {
                if !kernel.run(&columns[..=x], *len, results) {
                    return;
                }
                let mut positions = [0; BLOCK];
                let flagged = find_nans(&results[0].0[..*len], &mut positions);
                for i in positions[..flagged].iter().map(|&i| usize::from(i)) {
                    let at = |input: usize| match columns[input][i] {
                        inexact if inexact.is_nan() => walker.at(input, *start + i).to_f64(),
                        exact => exact.to_f64(),
                    };
                    let element = Element::new(family, numbers(family.count, at));
                    let (score, derivatives) = match is_score_only {
                        true => (element.log_prob(at(x)), [0.0; MAX_PARAMETERS + 1]),
                        false => {
                            element.derivatives(Quantity::LogProb, at(x), [true; MAX_PARAMETERS])
                        }
                    };
                    results
                        .iter_mut()
                        .zip([score].into_iter().chain(derivatives))
                        .for_each(|(column, result)| column.0[i] = T::from_f64(result));
                }
            },
            1,
        ),
    )
}
