//! Rounding a fit's parameters to their dtype.

use super::model::Model;
use crate::api::raw::RawDistribution;
use crate::api::role::Role;
use crate::define::observations::Observations;
use crate::dtype::DType;
use crate::error::{Result, error};

/// Rounds the parameters of an f64 distribution, whose log likelihood is `best`, and gives the new one.
///
/// Each goes to the nearest number, unless the other way is far better, as it is for an end of the support that
/// would leave out a row.
pub(super) fn round(
    d: &mut dyn RawDistribution,
    data: &Observations<'_>,
    dtype: DType,
    best: f64,
) -> Result<f64> {
    const LOSS: f64 = 1e-3;
    let (mut model, mut value) = (Model::new(d, data)?, best);
    // The bounds of a count stay as they are.
    let params: Vec<_> = {
        let (params, is_discrete) = (model.d.params(), model.d.support().is_discrete());
        params
            .floats()
            .enumerate()
            .filter(|own| !(is_discrete && own.1.role == Role::Bound))
            .map(|own| own.0)
            .collect()
    };
    let exact = model.values.iter().map(|value| value.try_clone()).collect::<Result<Vec<_>>>()?;
    params
        .iter()
        .for_each(|&param| model.values[param].iter_mut().for_each(|x| *x = dtype.round(*x)));
    if model.apply(params.iter().copied())? {
        let nearest = data.value(model.d)?;
        if nearest.is_finite()
            && (nearest > best - LOSS || exact.iter().map(|value| value.len()).sum::<usize>() > 256)
        {
            return Ok(nearest);
        }
    }
    model.values = exact;
    model.apply(params.iter().copied())?;
    for &param in &params {
        for element in 0..model.values[param].len() {
            let (x, nearest) =
                (model.values[param][element], dtype.round(model.values[param][element]));
            let other =
                if nearest > x { dtype.next_down(nearest) } else { -dtype.next_down(-nearest) };
            model.values[param][element] = nearest;
            if x.is_finite() && nearest.is_infinite()
                || nearest == 0.0 && x != 0.0 && !model.apply([param].into_iter())?
            {
                return Err(error!(
                    Dtype,
                    "{dtype} cannot hold the estimate of `{}`, {x:e}", model.names[param]
                ));
            }
            let mut at = |x: f64| {
                model.values[param][element] = x;
                model
                    .likelihood_with(param)
                    .map(|value| if value.is_finite() { value } else { f64::NEG_INFINITY })
            };
            let is_other_better = nearest != x && at(other)? > at(nearest)? + LOSS;
            value = at(if is_other_better { other } else { nearest })?;
            if !value.is_finite() {
                return Err(error!(
                    Dtype,
                    "once `{}` is rounded from {x} to {dtype}, the likelihood is 0",
                    model.names[param]
                ));
            }
        }
    }
    Ok(value)
}
