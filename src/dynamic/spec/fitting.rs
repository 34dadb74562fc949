//! Fitting what a spec leaves out.

use std::sync::Arc;

use super::{Spec, Value, parse, text};
use crate::compose::transforms::{self, Chain, Transform};
use crate::distribution::{RawDistribution, Role};
use crate::dtype::DType;
use crate::dynamic::wrappers::{Given, is_wrapper, takes};
use crate::dynamic::{AnyDistribution, FamilyInfo};
use crate::error::{Error, ErrorKind, Result, error};
use crate::fit::{Fit, Fitted, Rows};
use crate::tensor::shape::join;
use crate::tensor::{AnyTensor, Dense, TryVec};

/// The ways in which a start is made. The best of the maxima that they lead to is the fit.
const VARIANTS: usize = 4;

/// Of the rows in rising order, mostly the `k`th of `count` blocks. The later variants reverse the order, or put
/// the middle rows first.
fn shares(
    rows: &Rows,
    count: usize,
    variant: usize,
) -> Result<impl Fn(usize, usize) -> f64 + use<>> {
    let (len, size) = (rows.weights.shape()[0], rows.weights.len() / rows.weights.shape()[0]);
    let mut order = (0..len).try_vec()?;
    order.sort_unstable_by(|&a, &b| {
        rows.point(a * size).total_cmp(&rows.point(b * size)).then(a.cmp(&b))
    });
    let (total, mut below, mut levels) =
        (order.iter().map(|row| rows.weights[row * size]).sum::<f64>(), 0.0, Dense::zeros(&[len])?);
    for row in order {
        let level = (below + 0.5 * rows.weights[row * size]) / total;
        let level = if variant >= 2 { (2.0 * level - 1.0).abs() } else { level };
        (levels[row], below) =
            (if variant % 2 == 1 { 1.0 - level } else { level }, below + rows.weights[row * size]);
    }
    Ok(move |position: usize, k: usize| {
        if ((levels[position / size] * count as f64) as usize).min(count - 1) == k {
            1.0
        } else {
            1e-3
        }
    })
}

impl Value {
    /// The transform with a guess at each parameter that is left out. The later variants shift and scale the
    /// data to lie just within 0 and 1.
    fn guessed_transform(&self, rows: &Rows, variant: usize) -> Result<Arc<dyn Transform>> {
        let spec = match self {
            Self::List(steps) => {
                let steps = steps.iter().enumerate().map(|(i, step)| {
                    step.guessed_transform(rows, if i + 1 == steps.len() { variant } else { 0 })
                });
                return Ok(Arc::new(Chain::new(steps.collect::<Result<Vec<_>>>()?)?));
            }
            Self::Transform(spec) => spec,
            _ => return self.transform(DType::F64),
        };
        let known = transforms::ALL.iter().find(|entry| entry.0 == spec.family);
        let Some((_, names, build)) =
            known.filter(|entry| spec.params.iter().all(|param| entry.1.contains(&&*param.0)))
        else {
            return self.transform(DType::F64);
        };
        let (given, [least, most]) = (spec.numbers()?, rows.span());
        // The parameters of the identity, and then those of the shift and the scale.
        let guesses = match names.len() {
            1 => [1.0, f64::NAN],
            _ => [
                if variant >= 1 { least - 0.05 * (most - least) } else { 0.0 },
                if variant >= 2 { 1.1 * (most - least) } else { 1.0 },
            ],
        };
        let value = |(name, guess): (&&str, f64)| match given.iter().find(|param| param.0 == *name)
        {
            Some(param) => param.1.to_floats(name, DType::F64),
            None => Ok(AnyTensor::from(guess)),
        };
        let transform = build(names.iter().zip(guesses).map(value).collect::<Result<_>>()?)?;
        let has_bounds = transform.params().0.iter().any(|param| param.role == Role::Bound);
        if has_bounds { self.transform(DType::F64) } else { Ok(transform) }
    }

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

impl Spec {
    fn get(&self, name: &str) -> Option<&Value> {
        self.params.iter().find(|param| param.0 == name).map(|param| &param.1)
    }

    /// The parameters that a family's spec gives.
    fn fixed(&self) -> Result<Vec<(&str, AnyTensor)>> {
        let values = self
            .numbers()?
            .into_iter()
            .map(|(name, numbers)| Ok((name, numbers.to_floats(name, DType::F64)?)));
        values.collect::<Result<_>>().map_err(|error: Error| error.within(&self.family))
    }

    /// A distribution of this spec that is near the rows, in f64.
    fn start(&self, rows: &Rows, variant: usize) -> Result<AnyDistribution> {
        if !is_wrapper(&self.family) {
            return rows
                .start(FamilyInfo::find(&self.family)?.name(), self.fixed()?)
                .map(AnyDistribution::of_engine);
        }
        let mut given = Vec::new();
        for (name, value) in &self.params {
            if let Value::Numbers(numbers) = value {
                let dtype = if name == "axes" { DType::I64 } else { DType::F64 };
                given.push((
                    name.as_str(),
                    Given::Tensor(AnyTensor::converted(
                        &numbers.to_floats(name, DType::F64)?.as_tensor()?,
                        dtype,
                    )?),
                ));
            } else if !["base", "components", "transform"].contains(&name.as_str()) {
                return Err(error!(Spec, "{}: `{name}` must be numbers", self.family));
            }
        }
        let (lacks_weights, is_zero) =
            (given.is_empty(), |k: usize| rows.ends[0][k] == 0.0 && rows.ends[1][k] == 0.0);
        match (self.get("base"), self.get("transform"), self.get("components")) {
            (Some(Value::Family(base)), Some(transform), _) => {
                let transform = transform.guessed_transform(rows, variant)?;
                given.push((
                    "base",
                    Given::One(base.start(&preimages(&*transform, rows)?, variant)?),
                ));
                given.push(("transform", Given::Transform(transform)));
            }
            (Some(Value::Family(base)), ..) if takes(&self.family, "probs") => {
                let zeros = (0..rows.weights.len())
                    .filter(|&k| is_zero(k))
                    .map(|k| rows.weights[k])
                    .sum::<f64>()
                    / rows.weights.iter().sum::<f64>();
                given.push((
                    "base",
                    Given::One(base.start(
                        &rows.weighted(|k| if is_zero(k) { 1e-3 } else { 1.0 })?,
                        variant,
                    )?),
                ));
                given.extend(
                    lacks_weights.then(|| ("probs", Given::Tensor(zeros.clamp(0.05, 0.95).into()))),
                );
            }
            (Some(Value::Family(base)), ..) => {
                given.push(("base", Given::One(base.start(rows, variant)?)))
            }
            (.., Some(list @ Value::List(items)))
                if list.families().len() == items.len() && !items.is_empty() =>
            {
                let share = shares(rows, items.len(), variant)?;
                let parts = list
                    .families()
                    .into_iter()
                    .enumerate()
                    .map(|(k, part)| part.start(&rows.weighted(|i| share(i, k))?, variant));
                given.push(("components", Given::Many(parts.collect::<Result<_>>()?)));
                given.extend(lacks_weights.then(|| {
                    ("probs", Given::Tensor(vec![1.0 / items.len() as f64; items.len()].into()))
                }));
            }
            (.., Some(Value::Family(batch))) => {
                let count = match given.first() {
                    Some((_, Given::Tensor(weights))) if rows.weights.shape().len() == 1 => {
                        weights.shape().last().copied().unwrap_or(0)
                    }
                    _ => 0,
                };
                if count == 0 {
                    return Err(error!(
                        Spec,
                        "mixture: to be fitted, its components must be a list, unless they are scalar and its weights tell their number"
                    ));
                }
                // Each component is fitted to a column of its own.
                let (share, shape) =
                    (shares(rows, count, variant)?, join(rows.weights.shape(), &[count]));
                let weights = Dense::from_fn(&shape, |i| {
                    rows.weights[i / count] * share(i / count, i % count)
                })?;
                let columns = Rows {
                    ends: [rows.ends[0].repeated(&[count])?, rows.ends[1].repeated(&[count])?],
                    weights,
                };
                given.push(("components", Given::One(batch.start(&columns, variant)?)));
            }
            _ => return Err(error!(Spec, "{}: its parts must be specs", self.family)),
        }
        AnyDistribution::assemble(&self.family, given, DType::F64)
    }

    /// Whether the variants of its start differ.
    fn has_variants(&self) -> bool {
        self.params.iter().any(|(name, value)| {
            name != "base" && !matches!(value, Value::Numbers(_))
                || value.families().into_iter().any(Self::has_variants)
        })
    }

    fn fit_wrapper(&self, fit: &Fit<'_>, dtype: DType) -> Result<Fitted<AnyDistribution>> {
        let (rows, mut held) = (fit.rows()?, Vec::new());
        self.params.iter().for_each(|(name, value)| value.paths(name, &mut held));
        let attempt = |variant: usize| {
            let mut d = self.start(&rows, variant)?;
            if !d.batch_shape().is_empty() {
                return Err(error!(
                    Shape,
                    "a wrapper is fitted to one column, but the data have shape {:?}",
                    rows.weights.shape()
                ));
            }
            fit.climb(&mut d, &held, dtype)?.try_map(|()| d.with_param_dtype(dtype))
        };
        let (mut best, rank) =
            (attempt(0), |own: &Fitted<AnyDistribution>| (own.converged, own.log_likelihood[[]]));
        for variant in (1..VARIANTS).filter(|_| self.has_variants()) {
            best = match (best, attempt(variant)) {
                (Ok(best), Ok(own))
                    if rank(&own) > (best.converged, best.log_likelihood[[]] + 1e-6) =>
                {
                    Ok(own)
                }
                (Err(error), Ok(own)) if error.kind() != ErrorKind::Shape => Ok(own),
                (best, _) => best,
            };
        }
        best
    }
}

/// What is known of the base's rows. A row without a preimage has no weight.
fn preimages(transform: &dyn Transform, rows: &Rows) -> Result<Rows> {
    let [first, second] =
        [transform.preimages(&rows.ends[0])?, transform.preimages(&rows.ends[1])?];
    if transform.ranks() != (0, 0) {
        let (len, size) = (first.len() / first.shape()[0], rows.weights.len() / first.shape()[0]);
        return Ok(Rows {
            weights: first.map(|k, _| rows.weights[k / len * size])?,
            ends: [first, second],
        });
    }
    // An end without a preimage is beyond the image, which a rising transform leaves on the same side.
    let end = |own: f64, other: f64| if own.is_nan() { other } else { own };
    let pair = |k: usize| [end(first[k], f64::NEG_INFINITY), end(second[k], f64::INFINITY)];
    let is_lost = |k: usize| !first[k].is_finite() && !second[k].is_finite();
    Ok(Rows {
        ends: [
            first.map(|k, _| pair(k)[0].min(pair(k)[1]))?,
            first.map(|k, _| pair(k)[0].max(pair(k)[1]))?,
        ]
        .map(|end| end.mapped(|k, x| if is_lost(k) { 0.0 } else { x })),
        weights: rows
            .weights
            .spread(first.shape())?
            .mapped(|k, weight| if is_lost(k) { 0.0 } else { weight }),
    })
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
