//! Fitting what a spec leaves out.

use super::model::{Spec, Value};
use super::starts::Start;
use super::{parse, text};
use crate::api::raw::RawDistribution;
use crate::api::role::Role;
use crate::dtype::DType;
use crate::dynamic::AnyDistribution;
use crate::dynamic::wrappers::is_wrapper;
use crate::error::{ErrorKind, Result, error};
use crate::fit::{Fit, Fitted, Rows, is_of_search};
use crate::tensor::{AnyTensor, Dense};

impl Value {
    /// Adds the paths of the numbers in it.
    fn paths(&self, path: &str, all: &mut Vec<String>) {
        match self {
            Self::Numbers(_) => all.push(path.to_owned()),
            Self::Family(spec) | Self::Transform(spec) => spec
                .params
                .iter()
                .for_each(|(name, value)| value.paths(&format!("{path}.{name}"), all)),
            Self::List(items) => items
                .iter()
                .enumerate()
                .for_each(|(i, item)| item.paths(&format!("{path}.{i}"), all)),
        }
    }
}

/// Climbs from an f64 start, and gives the result in `dtype`.
///
/// A narrow dtype rounds a bound, and takes a value that equals it as it was given for that bound. The search
/// does the same.
fn climb(
    fit: &Fit<'_>,
    rows: &Rows,
    mut d: AnyDistribution,
    held: &[String],
    dtype: DType,
) -> Result<Fitted<AnyDistribution>> {
    if dtype == DType::F64 {
        return fit.climb(&mut d, held, dtype)?.try_map(|()| Ok(d));
    }
    let (mut bounds, mut ends) =
        (Vec::new(), [rows.ends[0].try_clone()?, rows.ends[1].try_clone()?]);
    for param in d.params().floats().filter(|param| {
        param.role == Role::Bound && param.origin.is_none() && !d.support().is_discrete()
    }) {
        let given = Dense::of(&param.value)?;
        ends =
            ends.map(|end| end.mapped(|_, x| if given.contains(&x) { dtype.round(x) } else { x }));
        bounds.push((
            param.name.to_string(),
            AnyTensor::copied(&param.value)?,
            given.mapped(|_, x| dtype.round(x)),
        ));
    }
    d.replace_params(
        &bounds
            .iter()
            .map(|(name, _, rounded)| (name.as_str(), rounded.tensor()))
            .collect::<Vec<_>>(),
    )?;
    let fitted = fit.on(ends, |fit| fit.climb(&mut d, held, dtype))?;
    d.replace_params(
        &bounds
            .iter()
            .map(|(name, given, _)| Ok((name.as_str(), given.as_tensor()?)))
            .collect::<Result<Vec<_>>>()?,
    )?;
    fitted.try_map(|()| d.with_param_dtype(dtype))
}

impl Spec {
    /// The best of the maxima that its starts lead to.
    fn fit_wrapper(&self, fit: &Fit<'_>, dtype: DType) -> Result<Fitted<AnyDistribution>> {
        let (rows, mut held) = (fit.rows()?, Vec::new());
        self.params.iter().for_each(|(name, value)| value.paths(name, &mut held));
        let attempt = |variant: usize| {
            let d = self.start(&rows, Start { variant, columns: 0, dtype })?;
            if !d.batch_shape().is_empty() {
                return Err(error!(
                    Shape,
                    "a wrapper is fitted to one column, but the data have shape {:?}",
                    rows.weights.shape()
                ));
            }
            climb(fit, &rows, d, &held, dtype)
        };
        let (mut best, rank) =
            (attempt(0), |own: &Fitted<AnyDistribution>| (own.converged, own.log_likelihood[[]]));
        for variant in 1..self.variants() {
            best = match (best, attempt(variant)) {
                (Ok(best), Ok(own))
                    if rank(&own) > (best.converged, best.log_likelihood[[]] + 1e-6) =>
                {
                    Ok(own)
                }
                (Err(error), Ok(own)) if error.kind() != ErrorKind::Shape => Ok(own),
                // A start that the data rule out says less than a search does.
                (Err(error), Err(own)) if !is_of_search(&error) && is_of_search(&own) => Err(own),
                (best, _) => best,
            };
        }
        best
    }
}

impl AnyDistribution {
    /// Fits the parameters that a spec leaves out, and holds those that it gives.
    ///
    /// A family is fitted as by [`fit`](Self::fit). A wrapper is fitted to one column, as by [`Fit::run_from`],
    /// from a few starts that the data give. A bound that is left out is none.
    ///
    /// ```
    /// use variate::{Fit, prelude::*};
    ///
    /// let spec = r#"{"family": "truncated", "params": {"base": {"family": "poisson"}, "low": 1}}"#;
    /// let fit = AnyDistribution::fit_spec(spec, &Fit::new(&[1, 1, 2, 3, 5, 1, 2]))?;
    /// assert!((fit.log_likelihood[[]] + 10.483_505_943_789_85).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    pub fn fit_spec(json: &str, fit: &Fit<'_>) -> Result<Fitted<Self>> {
        let spec = text::read(&parse(json)?)?;
        let dtype = fit.dtype(spec.stated_dtype().map(DType::as_base))?;
        let fitted = match is_wrapper(&spec.family) {
            true => spec.fit_wrapper(fit, dtype).map_err(|error| error.within(&spec.family))?,
            false => Self::fit(&spec.family, &fit.fixing(spec.fixed()?)?.param_dtype(dtype))?,
        };
        fitted.try_map(|d| spec.sample_dtype.map_or(Ok(d.clone()), |dtype| d.with_dtype(dtype)))
    }
}
