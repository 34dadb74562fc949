//! Distributions of a partial spec that are near some data, from which its fit starts.

use std::sync::Arc;

use super::model::{Spec, Value};
use crate::api::role::Role;
use crate::compose::transforms::{self, Chain, Transform};
use crate::dtype::DType;
use crate::dynamic::wrappers::{Given, is_wrapper, takes};
use crate::dynamic::{AnyDistribution, FamilyInfo};
use crate::error::{Error, Result, error};
use crate::fit::Rows;
use crate::tensor::shape::join;
use crate::tensor::{AnyTensor, Dense, TryVec};

/// One way to make a start.
#[derive(Clone, Copy)]
pub(super) struct Start {
    /// Which of the guesses at a transform, or of the orders of a mixture's components, is taken.
    pub variant: usize,
    /// How many axes of the rows, after the first, are columns with parameters of their own.
    pub columns: usize,
    /// That of the result, to which the numbers of the spec are rounded.
    pub dtype: DType,
}

/// How many orders of this many components are tried: all of up to four.
fn orders(count: usize) -> usize {
    if count <= 4 { (1..=count).product() } else { 2 * count }
}

/// In how many ways the rows are shared out among this many components.
fn partitions(count: usize) -> usize {
    2 * orders(count) + 2
}

/// The components in one of the orders.
fn order(count: usize, mut index: usize) -> Vec<usize> {
    let mut order: Vec<_> = (0..count).collect();
    if count > 4 {
        order.rotate_left(index / 2);
        return if index.is_multiple_of(2) { order } else { order.into_iter().rev().collect() };
    }
    for first in 0..count {
        order.swap(first, first + index % (count - first));
        index /= count - first;
    }
    order
}

impl Start {
    fn shape<'a>(&self, rows: &'a Rows) -> &'a [usize] {
        &rows.weights.shape()[1..rows.weights.shape().len().min(1 + self.columns)]
    }

    /// The same guess for each column, with these further axes.
    fn each(&self, rows: &Rows, own: &[usize], guess: impl Fn(usize) -> f64) -> Result<AnyTensor> {
        AnyTensor::copied(&Dense::from_fn(&join(self.shape(rows), own), guess)?.tensor())
    }

    /// For each number, the component that mostly takes it. Each takes a block of a column's rows in rising order,
    /// as large as its weight: first by the rows' count, then by their span. In the last two variants, the first or
    /// the last takes the middle rows.
    fn owners(&self, rows: &Rows, weights: &[f64]) -> Result<Dense> {
        let (count, len, width) =
            (weights.len(), rows.weights.shape()[0], self.shape(rows).iter().product::<usize>());
        let (size, variant) = (rows.weights.len() / len / width, self.variant % partitions(count));
        let order = order(count, variant % orders(count));
        let (mut owners, whole) =
            (Dense::zeros(rows.weights.shape())?, weights.iter().sum::<f64>());
        for column in 0..width {
            let mut places = (0..len).map(|row| (row * width + column) * size).try_vec()?;
            places
                .sort_unstable_by(|&a, &b| rows.point(a).total_cmp(&rows.point(b)).then(a.cmp(&b)));
            let (total, mut below) = (places.iter().map(|&k| rows.weights[k]).sum::<f64>(), 0.0);
            let [least, most] = [places[0], places[len - 1]].map(|k| rows.point(k));
            for k in places {
                let level = (below + 0.5 * rows.weights[k]) / total;
                let mut left = whole
                    * match variant / orders(count) {
                        0 => level,
                        1 => (0.5 * rows.point(k) - 0.5 * least) / (0.5 * most - 0.5 * least),
                        _ => (2.0 * level - 1.0).abs(),
                    };
                let owner = order.iter().find(|&&owner| {
                    left -= weights[owner];
                    left <= 0.0
                });
                owners[k..k + size].fill(*owner.unwrap_or(&order[count - 1]) as f64);
                below += rows.weights[k];
            }
        }
        Ok(owners)
    }
}

/// The share of a row that a component starts with.
fn share(owner: f64, component: usize) -> f64 {
    if owner == component as f64 { 1.0 } else { 1e-3 }
}

impl Value {
    /// The transform with a guess at each parameter that is left out: the identity; or a shift of the data to
    /// just above 0, to just within 0 and 1, or reflected to just above 0.
    fn guessed_transform(&self, rows: &Rows, start: Start) -> Result<Arc<dyn Transform>> {
        let spec = match self {
            Self::List(steps) => {
                let own = |i: usize| Start {
                    variant: if i + 1 == steps.len() { start.variant } else { 0 },
                    ..start
                };
                let steps =
                    steps.iter().enumerate().map(|(i, step)| step.guessed_transform(rows, own(i)));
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
        let (variant, margin) = (start.variant % TRANSFORMS, 0.05 * (most - least));
        let guesses = match names.len() {
            1 => [[1.0, -1.0][variant % 2], f64::NAN],
            _ => [
                [0.0, 1.0],
                [least - margin, 1.0],
                [least - margin, 22.0 * margin],
                [most + margin, -1.0],
            ][variant],
        };
        let value = |(name, guess): (&&str, f64)| match given.iter().find(|param| param.0 == *name)
        {
            Some(param) => param.1.to_floats(name, start.dtype)?.cast(DType::F64),
            None => start.each(rows, &[], |_| guess),
        };
        let transform = build(names.iter().zip(guesses).map(value).collect::<Result<_>>()?)?;
        let lacks_bounds = given.len() < names.len()
            && transform.params().0.iter().any(|param| param.role == Role::Bound);
        if lacks_bounds { self.transform(DType::F64) } else { Ok(transform) }
    }

    fn variants(&self) -> usize {
        match self {
            Self::Numbers(_) => 1,
            Self::Family(spec) => spec.variants(),
            Self::Transform(spec) => {
                let names = transforms::ALL
                    .iter()
                    .find(|entry| entry.0 == spec.family)
                    .map_or(0, |entry| entry.1.len());
                if spec.params.len() < names { TRANSFORMS } else { 1 }
            }
            Self::List(items) => items.iter().map(Self::variants).max().unwrap_or(1),
        }
    }
}

/// The guesses at a transform.
const TRANSFORMS: usize = 4;

impl Spec {
    pub(super) fn get(&self, name: &str) -> Option<&Value> {
        self.params.iter().find(|param| param.0 == name).map(|param| &param.1)
    }

    /// The parameters that it gives, in f64.
    pub(super) fn fixed(&self) -> Result<Vec<(&str, AnyTensor)>> {
        let numbers = self.params.iter().filter(|param| {
            !is_wrapper(&self.family)
                || !["base", "components", "copula", "marginals", "transform"].contains(&&*param.0)
        });
        let values = numbers.map(|(name, value)| match value {
            Value::Numbers(numbers) => Ok((name.as_str(), numbers.to_floats(name, DType::F64)?)),
            _ => Err(error!(Spec, "`{name}` must be numbers")),
        });
        values.collect::<Result<_>>().map_err(|error: Error| error.within(&self.family))
    }

    /// The weights of a mixture's components, as far as its blocks of rows should follow them.
    fn weights(&self) -> Result<Vec<f64>> {
        let given = self
            .fixed()?
            .pop()
            .map(|(name, value)| Ok::<_, Error>((name, Dense::of(&value.as_tensor()?)?)))
            .transpose()?;
        match (self.get("components"), given) {
            (_, Some(("probs", probs))) if probs.shape().len() == 1 => {
                probs.iter().copied().try_vec()
            }
            (Some(Value::List(items)), _) => Ok(vec![1.0; items.len()]),
            (Some(_), Some((_, logits))) => {
                std::iter::repeat_n(1.0, logits.width().min(logits.len())).try_vec()
            }
            _ => Ok(Vec::new()),
        }
    }

    /// How many different starts it has.
    pub(super) fn variants(&self) -> usize {
        let own = self
            .get("components")
            .and(self.weights().ok())
            .map_or(1, |weights| partitions(weights.len().min(12)));
        self.params.iter().map(|param| param.1.variants()).fold(own, usize::max)
    }

    /// A distribution of this spec that is near the rows, in f64.
    pub(super) fn start(&self, rows: &Rows, start: Start) -> Result<AnyDistribution> {
        if !is_wrapper(&self.family) {
            return rows
                .start(FamilyInfo::find(&self.family)?.0, self.fixed()?, start.dtype)
                .map(AnyDistribution::of_instance);
        }
        if self.family == "joined" {
            return self.joined_start(rows, start);
        }
        let (mut given, mut inner) = (Vec::new(), start);
        for (name, value) in self.fixed()? {
            let value = match name {
                "axes" => AnyTensor::converted(&value.as_tensor()?, DType::I64)?,
                // The wrapper knows whether these are counts.
                "low" | "high" => value,
                _ => value.cast(start.dtype)?.cast(DType::F64)?,
            };
            inner.columns += if name == "axes" {
                value.as_tensor()?.to_array::<i64>()?.sum().clamp(0, 32) as usize
            } else {
                0
            };
            given.push((name, Given::Tensor(value)));
        }
        let (lacks_weights, is_zero) =
            (given.is_empty(), |k: usize| rows.ends[0][k] == 0.0 && rows.ends[1][k] == 0.0);
        match (self.get("base"), self.get("transform"), self.get("components")) {
            (Some(Value::Family(base)), Some(transform), _) => {
                let transform = transform.guessed_transform(rows, start)?;
                inner.columns += transform.ranks().0;
                given
                    .push(("base", Given::One(base.start(&preimages(&*transform, rows)?, inner)?)));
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
                    Given::One(
                        base.start(
                            &rows.weighted(|k| if is_zero(k) { 1e-3 } else { 1.0 })?,
                            start,
                        )?,
                    ),
                ));
                if lacks_weights {
                    given.push((
                        "probs",
                        Given::Tensor(start.each(rows, &[], |_| zeros.clamp(0.05, 0.95))?),
                    ));
                }
            }
            (Some(Value::Family(base)), ..) => {
                given.push(("base", Given::One(base.start(rows, inner)?)))
            }
            (.., Some(components)) => {
                let weights = self.weights()?;
                given.push(("components", components.started_components(rows, &weights, start)?));
                if lacks_weights {
                    given.push((
                        "probs",
                        Given::Tensor(
                            start.each(rows, &[weights.len()], |_| 1.0 / weights.len() as f64)?,
                        ),
                    ));
                }
            }
            _ => return Err(error!(Spec, "{}: its parts must be specs", self.family)),
        }
        AnyDistribution::assemble(&self.family, given, DType::F64)
    }

    /// Each marginal is started on its column, and the copula on the ranks.
    fn joined_start(&self, rows: &Rows, start: Start) -> Result<AnyDistribution> {
        let (marginals, copula) = self.joined_parts().ok_or_else(|| {
            error!(Spec, "it takes `marginals`, a list of specs, and `copula`, one spec")
        })?;
        let (shape, d) = (rows.weights.shape(), marginals.len());
        if shape.len() < 2 || rows.weights.width() != d {
            return Err(error!(
                Shape,
                "each row must have {d} elements, one for each marginal, but the data have shape {shape:?}"
            ));
        }
        let started = marginals.iter().enumerate().map(|(i, marginal)| {
            let column = |all: &Dense| Dense::from_fn(all.lead(), |row| all[row * d + i]);
            let ends = [column(&rows.ends[0])?, column(&rows.ends[1])?];
            marginal.start(&Rows { ends, weights: column(&rows.weights)? }, start)
        });
        let given = vec![
            ("marginals", Given::Many(started.collect::<Result<_>>()?)),
            ("copula", Given::One(copula.start(&ranks(rows)?, start)?)),
        ];
        AnyDistribution::assemble(&self.family, given, DType::F64)
    }
}

impl Value {
    fn started_components(
        &self,
        rows: &Rows,
        weights: &[f64],
        start: Start,
    ) -> Result<Given<AnyDistribution>> {
        let (count, parts) = (weights.len(), self.families());
        match self {
            Self::List(items) if count > 0 && [items.len(), parts.len()] == [count; 2] => {
                let owners = start.owners(rows, weights)?;
                let parts = parts
                    .into_iter()
                    .enumerate()
                    .map(|(k, part)| part.start(&rows.weighted(|i| share(owners[i], k))?, start));
                parts.collect::<Result<_>>().map(Given::Many)
            }
            Self::Family(batch) if count > 0 && rows.weights.shape().len() == 1 + start.columns => {
                // Each component is fitted to a column of its own.
                let owners = start.owners(rows, weights)?;
                let weights = rows
                    .weights
                    .repeated(&[count])?
                    .mapped(|i, weight| weight * share(owners[i / count], i % count));
                let columns = Rows {
                    ends: [rows.ends[0].repeated(&[count])?, rows.ends[1].repeated(&[count])?],
                    weights,
                };
                batch.start(&columns, Start { columns: start.columns + 1, ..start }).map(Given::One)
            }
            _ => Err(error!(
                Spec,
                "its components must be a list of specs, one for each weight; or one scalar spec beside the weights"
            )),
        }
    }
}

/// For each number, the share of its column's weight below it, with half of that which ties with it.
fn ranks(rows: &Rows) -> Result<Rows> {
    let (d, mut ranks) = (rows.weights.width(), Dense::zeros(rows.weights.shape())?);
    let weight = |places: &[usize]| places.iter().map(|&k| rows.weights[k]).sum::<f64>();
    for column in 0..d {
        let mut places = (column..ranks.len()).step_by(d).try_vec()?;
        places.sort_unstable_by(|&a, &b| rows.point(a).total_cmp(&rows.point(b)).then(a.cmp(&b)));
        let (total, mut below) = (weight(&places), 0.0);
        for ties in places.chunk_by(|&a, &b| rows.point(a) == rows.point(b)) {
            let own = weight(ties);
            // A row of little or no weight must not reach a face of the cube.
            let rank = ((below + 0.5 * own) / total).clamp(1e-9, 1.0 - 1e-9);
            ties.iter().for_each(|&k| ranks[k] = rank);
            below += own;
        }
    }
    Ok(Rows { ends: [ranks.try_clone()?, ranks], weights: rows.weights.try_clone()? })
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
