//! The algebra of the multivariate normal, for filters and Gaussian processes.
//!
//! Each function takes a multivariate normal in any form, one of low rank, or independent normals along one axis. It works
//! on the Cholesky factor by reflections, so a covariance stays positive definite however ill-conditioned it is.

use std::ops::Range;

use ndarray::ArrayD;

use super::boxes;
use crate::api::shell::{expect_ordered, named};
use crate::drivers::instance::Instance;
use crate::error::{error, unsupported};
use crate::families::factors::Spread;
use crate::families::normal_vectors::as_multivariate_normal;
use crate::linalg::{Lower, add_outer, dot, length};
use crate::prelude::*;
use crate::tensor::shape::{Shape, broadcast, broadcast_all, join, position, split_event, unravel};
use crate::tensor::{Dense, collect};
use crate::{AnyInput, Estimate, Result, Source, TensorRef};

/// Means, and the Cholesky factors of covariances, each with its own batch axes.
pub(super) struct Factored {
    loc: Dense,
    factors: Dense,
    batch: Shape,
    order: usize,
}

/// Calls `body` with the matrix that belongs to each run of the vectors, and that run.
fn for_each(
    matrices: &Dense,
    vectors: &mut Dense,
    body: impl Fn(&[f64], &mut [f64]) -> Result<()>,
) -> Result<()> {
    let ((lead, own), width) = (split_event(matrices.shape(), 2)?, vectors.width());
    let (size, rows) = (own[0] * own[1], Shape::from_slice(vectors.lead()));
    if matrices.len() == size {
        return body(matrices, vectors);
    }
    vectors.chunks_mut(width).enumerate().try_for_each(|(i, vector)| {
        body(&matrices[position(&unravel(i, &rows), lead) * size..][..size], vector)
    })
}

/// Writes the lower triangular `L` with `L Lᵀ = A Aᵀ`, by Householder's reflections, which spoil the rows of `A`.
/// A row that is within this relative distance of the span of those before it is an error.
fn triangularize(rows: &mut [f64], width: usize, tolerance: f64, factor: &mut [f64]) -> Result<()> {
    let count = rows.len() / width;
    for i in 0..count {
        let (own, later) = rows[i * width..].split_at_mut(width);
        let (whole, size) = (length(own), length(&own[i.min(width)..]));
        if size <= tolerance * whole {
            return Err(error!(
                Value,
                "the covariance would be singular: element {i} follows from those before it"
            ));
        }
        factor[i * count..][..i].copy_from_slice(&own[..i]);
        factor[i * count + i] = size;
        let end = own.iter().rposition(|&x| x != 0.0).unwrap_or(i) + 1;
        let mirror = &mut own[i..end];
        let sign = 1f64.copysign(mirror[0]);
        if mirror.len() == 1 {
            later.chunks_mut(width).for_each(|row| row[i] *= sign);
            continue;
        }
        mirror.iter_mut().for_each(|x| *x /= size);
        mirror[0] += sign;
        for row in later.chunks_mut(width) {
            add_outer(-dot(mirror, &row[i..]) / mirror[0].abs(), &[1.0], mirror, &mut row[i..end]);
            row[i] *= -sign;
        }
    }
    Ok(())
}

fn built(loc: &Dense, factors: &Dense) -> Result<MultivariateNormal> {
    MultivariateNormal::from_cholesky(
        loc.tensor().to_array::<f64>()?,
        factors.tensor().to_array::<f64>()?,
    )
}

impl Factored {
    pub(super) fn of(normal: &Instance) -> Result<Self> {
        let (params, order) = (normal.tensors(), normal.event_shape()[0]);
        let mut factors = Dense::zeros(params[1].shape())?;
        let (lead, joint) =
            (split_event(params[1].shape(), 2)?.0, normal.joint().ok_or_else(not_normal)?);
        for (i, factor) in factors.chunks_mut(order * order).enumerate() {
            factor.copy_from_slice(
                Spread::new(&joint.at(&unravel(i, lead), normal.dtype).rows).factor.0,
            );
        }
        Ok(Self { loc: Dense::of(&params[0])?, factors, batch: normal.batch.clone(), order })
    }

    /// The values that these standard normals give.
    pub(super) fn coloured(&self, mut normals: Dense) -> Result<Dense> {
        for_each(&self.factors, &mut normals, |factor, run| {
            Lower(factor, self.order).multiply(run)
        })?;
        let loc = self.loc.spread(normals.shape())?;
        Ok(normals.mapped(|i, x| x + loc[i]))
    }

    fn lead(&self) -> &[usize] {
        &self.factors.shape()[..self.factors.shape().len() - 2]
    }

    /// Of these elements, in this order.
    fn picked(&self, elements: &[usize]) -> Result<Self> {
        let (d, order) = (self.order, elements.len());
        let mut is_taken = vec![false; d];
        for &i in elements {
            if is_taken.get_mut(i).is_none_or(|is_taken| std::mem::replace(is_taken, true)) {
                return Err(error!(
                    Value,
                    "element {i} is repeated, or is not among the {d} of an event"
                ));
            }
        }
        if order == 0 {
            return Err(error!(Value, "at least one element must be left"));
        }
        let loc = Dense::from_fn(&join(self.loc.lead(), &[order]), |k| {
            self.loc[k / order * d + elements[k % order]]
        })?;
        let mut factors = Dense::zeros(&join(self.lead(), &[order, order]))?;
        for (old, new) in self.factors.chunks(d * d).zip(factors.chunks_mut(order * order)) {
            triangularize(
                &mut Dense::from_fn(&[order, d], |k| old[elements[k / d] * d + k % d])?,
                d,
                0.0,
                new,
            )?;
        }
        Ok(Self { loc, factors, batch: self.batch.clone(), order })
    }

    /// The block of each factor with these rows and columns.
    fn block(&self, rows: Range<usize>, columns: Range<usize>) -> Result<Dense> {
        let (d, height, width) = (self.order, rows.len(), columns.len());
        Dense::from_fn(&join(self.lead(), &[height, width]), |k| {
            self.factors[(k / width / height * d + rows.start + k / width % height) * d
                + columns.start
                + k % width]
        })
    }

    fn conditional(&self, given: &[usize], values: &TensorRef<'_>) -> Result<MultivariateNormal> {
        let (d, known) = (self.order, given.len());
        let mut is_given = vec![false; d];
        given.iter().filter(|&&i| i < d).for_each(|&i| is_given[i] = true);
        let sorted = self.picked(&Vec::from_iter(
            given.iter().copied().chain((0..d).filter(|&i| !is_given[i])),
        ))?;
        let lead = match values.shape() {
            _ if known == d => return Err(error!(Value, "at least one element must be left")),
            [lead @ .., last] if *last == known => broadcast(lead, &self.batch)?,
            shape => {
                return Err(error!(
                    Shape,
                    "values of shape {shape:?} do not end in an axis of {known}"
                ));
            }
        };
        let (values, loc) = (
            Dense::broadcast(values, &join(&lead, &[known]))?,
            sorted.loc.spread(&join(&lead, &[d]))?,
        );
        if let Some(value) = values.iter().find(|value| !value.is_finite()) {
            return Err(error!(Value, "the given values must be finite, but one is {value}"));
        }
        // The given values fix the first standard normals, and the others have a mean of 0.
        let mut normals = Dense::zeros(loc.shape())?;
        if known > 0 {
            let mut gaps = values.mapped(|k, x| x - loc[k / known * d + k % known]);
            for_each(&sorted.block(0..known, 0..known)?, &mut gaps, |factor, run| {
                Lower(factor, known).solve(run)
            })?;
            normals
                .chunks_mut(d)
                .zip(gaps.chunks(known))
                .for_each(|(all, own)| all[..known].copy_from_slice(own));
        }
        let (means, left) = (sorted.coloured(normals)?, d - known);
        let loc =
            Dense::from_fn(&join(&lead, &[left]), |k| means[k / left * d + known + k % left])?;
        built(&loc, &sorted.block(known..d, known..d)?)
    }

    fn affine(&self, matrix: &TensorRef<'_>, shift: &TensorRef<'_>) -> Result<MultivariateNormal> {
        let (d, matrices) = (self.order, Dense::of(matrix)?);
        let (lead, order) = match *matrix.shape() {
            [ref lead @ .., rows @ (1..), columns] if columns == d => (lead, rows),
            _ => {
                return Err(error!(
                    Shape,
                    "a matrix of shape {:?} cannot multiply vectors of {d}",
                    matrix.shape()
                ));
            }
        };
        let rows =
            |index: &[usize]| matrices[position(index, lead) * order * d..][..order * d].chunks(d);
        for matrix in matrices.try_clone()?.chunks_mut(order * d) {
            triangularize(
                matrix,
                d,
                8.0 * f64::EPSILON,
                &mut Dense::zeros(&[order.min(d + 1), order])?,
            )?;
        }
        let both = broadcast(lead, self.lead())?;
        let (mut factors, mut product) =
            (Dense::zeros(&join(&both, &[order, order]))?, Dense::zeros(&[order, d])?);
        for (i, factor) in factors.chunks_mut(order * order).enumerate() {
            let index = unravel(i, &both);
            for (row, slot) in rows(&index).zip(product.chunks_mut(d)) {
                slot.copy_from_slice(&self.factor(&index).transposed_product(row)?);
            }
            triangularize(&mut product, d, 0.0, factor)?;
        }
        let all = broadcast(&join(&broadcast(lead, self.loc.lead())?, &[order]), shift.shape())?;
        let (mut loc, all) = (Dense::broadcast(shift, &all)?, &all[..all.len() - 1]);
        for (i, slots) in loc.chunks_mut(order).enumerate() {
            let index = unravel(i, all);
            slots
                .iter_mut()
                .zip(rows(&index))
                .for_each(|(slot, row)| *slot += dot(row, self.loc.row_at(&index)));
        }
        built(&loc, &factors)
    }

    fn factor(&self, index: &[usize]) -> Lower<'_> {
        let size = self.order * self.order;
        Lower(&self.factors[position(index, self.lead()) * size..][..size], self.order)
    }

    fn distances(&self, x: &TensorRef<'_>) -> Result<ArrayD<f64>> {
        let (d, event) = (self.order, [self.order]);
        collect(&crate::api::shell::scored_shape(&self.batch, &event, x.shape())?, |out| {
            out.fill_wide_slabs(0, &self.batch, [d, 16], &|slab| {
                let values = slab.read(x, &event)?;
                let loc = self.loc.spread(values.shape())?;
                let mut gaps = values.map(|k, x| x - loc[k])?;
                for_each(&self.factors, &mut gaps, |factor, run| Lower(factor, d).solve(run))?;
                Dense::from_fn(&slab.shape, |i| match length(&gaps[i * d..][..d]) {
                    own if own.is_nan() && !values[i * d..][..d].iter().any(|x| x.is_nan()) => {
                        f64::INFINITY
                    }
                    own => own,
                })
            })
        })
    }

    fn boxes(
        &self,
        [low, high]: [&TensorRef<'_>; 2],
        source: Source,
        tolerance: f64,
    ) -> Result<Estimate> {
        expect_ordered(low, high)?;
        let (d, item) = (self.order, join(&self.batch, &[self.order]));
        let whole = broadcast_all([low.shape(), high.shape(), &item])?;
        let (lead, loc) = (&whole[..whole.len() - 1], self.loc.spread(&whole)?);
        if tolerance.is_nan() || tolerance <= 0.0 {
            return Err(error!(Value, "`tolerance` must be positive, not {tolerance}"));
        } else if whole[lead.len()] != d {
            return Err(error!(Shape, "ends of shape {whole:?} do not fit events of {d}"));
        }
        let centred = |end| {
            Ok::<_, crate::Error>(Dense::broadcast(end, &whole)?.mapped(|k, end| end - loc[k]))
        };
        let (ends, mut values, mut errors) =
            ([centred(low)?, centred(high)?], Dense::zeros(lead)?, Dense::zeros(lead)?);
        for i in 0..values.len() {
            let own = ends.each_ref().map(|end| &end[i * d..][..d]);
            [values[i], errors[i]] =
                boxes::probability(self.factor(&unravel(i, lead)), own, source, tolerance)?;
        }
        Ok(Estimate { value: values.into_array(), standard_error: errors.into_array() })
    }
}

fn not_normal() -> crate::Error {
    unsupported("the algebra of a vector that is not normal")
}

fn with<R>(d: &dyn RawDistribution, body: impl FnOnce(Factored) -> Result<R>) -> Result<R> {
    named(d, || body(Factored::of(&as_multivariate_normal(d)?.ok_or_else(not_normal)?)?))
}

/// The distribution of some elements, in the order given.
///
/// # The positions in a state that also has velocities
///
/// ```
/// use variate::{analysis::normal::marginal, prelude::*};
///
/// let state = MultivariateNormal::new([1.0, 5.0, 2.0], [[4.0, 1.0, 0.0], [1.0, 2.0, 0.0], [0.0, 0.0, 9.0]])?;
/// assert_eq!(marginal(&state, &[0, 2])?.std_dev()?.into_vec()?, [2.0, 3.0]);
/// # Ok::<(), variate::Error>(())
/// ```
pub fn marginal(d: &dyn RawDistribution, elements: &[usize]) -> Result<MultivariateNormal> {
    with(d, |own| own.picked(elements).and_then(|part| built(&part.loc, &part.factors)))
}

/// The distribution of the other elements, in their order, where those that are `given` have these values. The values
/// lie along a last axis.
///
/// # A Gaussian process at a new point, after an observation
///
/// ```
/// use variate::{analysis::normal::conditional, prelude::*};
///
/// let prior = MultivariateNormal::new([0.0, 0.0], [[1.0, 0.6], [0.6, 1.0]])?;
/// let posterior = conditional(&prior, &[0], [2.0])?;
/// assert!((posterior.mean()?[0] - 1.2).abs() < 1e-15 && (posterior.variance()?[0] - 0.64).abs() < 1e-15);
/// # Ok::<(), variate::Error>(())
/// ```
pub fn conditional<K>(
    d: &dyn RawDistribution,
    given: &[usize],
    values: impl AnyInput<K>,
) -> Result<MultivariateNormal> {
    with(d, |own| own.conditional(given, &values.try_as_tensor()?))
}

/// The distribution of `matrix x + shift`. The rows of the matrix must be linearly independent.
///
/// # Where a moving point will be in two seconds
///
/// ```
/// use variate::{analysis::normal::affine, prelude::*};
///
/// let state = MultivariateNormal::new([10.0, 3.0], [[9.0, 0.0], [0.0, 4.0]])?;
/// let position = affine(&state, [[1.0, 2.0]], 0.0)?;
/// assert_eq!((position.mean()?[0], position.std_dev()?[0]), (16.0, 5.0));
/// # Ok::<(), variate::Error>(())
/// ```
pub fn affine<K, L>(
    d: &dyn RawDistribution,
    matrix: impl AnyInput<K>,
    shift: impl AnyInput<L>,
) -> Result<MultivariateNormal> {
    with(d, |own| own.affine(&matrix.try_as_tensor()?, &shift.try_as_tensor()?))
}

/// The lower Cholesky factor of the covariance, in shape batch + event + event.
///
/// # The axes of the sigma points of a filter
///
/// ```
/// use variate::{analysis::normal::cholesky, prelude::*};
///
/// let state = MultivariateNormal::new([0.0, 0.0], [[4.0, 2.0], [2.0, 10.0]])?;
/// assert_eq!(cholesky(&state)?.into_array2()?, array![[2.0, 0.0], [1.0, 3.0]]);
/// # Ok::<(), variate::Error>(())
/// ```
#[doc(alias = "scale_tril")]
pub fn cholesky(d: &dyn RawDistribution) -> Result<ArrayD<f64>> {
    with(d, |own| own.factors.spread(&join(&own.batch, &[own.order; 2]))?.tensor().to_array())
}

/// The Mahalanobis distance of each value from the mean. Its square has a chi-squared distribution.
///
/// # Whether a measurement belongs to a track
///
/// ```
/// use variate::{analysis::normal::mahalanobis, prelude::*};
///
/// let track = MultivariateNormal::new([1.0, 1.0], [[4.0, 0.0], [0.0, 1.0]])?;
/// assert_eq!(mahalanobis(&track, [7.0, 5.0])?[[]], 5.0);
/// # Ok::<(), variate::Error>(())
/// ```
pub fn mahalanobis<K>(d: &dyn RawDistribution, x: impl AnyInput<K>) -> Result<ArrayD<f64>> {
    with(d, |own| own.distances(&x.try_as_tensor()?))
}

/// The probability that every element is between its `low` and its `high`, which may be infinite, by the method of Genz
/// (1992) on 16 scrambles of Sobol's points. It takes one call of the stream.
///
/// It stops once the standard error is within `tolerance` of the result, or after about a second's work, with the error
/// that it has reached. In one or two dimensions it is a quadrature that needs no random numbers. The limit is 1,000.
///
/// # The chance that three correlated assets all lose
///
/// ```
/// use variate::{analysis::normal::box_probability, prelude::*};
///
/// let returns = MultivariateNormal::new([0.0; 3], [[1.0, 0.5, 0.5], [0.5, 1.0, 0.5], [0.5, 0.5, 1.0]])?;
/// let all = box_probability(&returns, f64::NEG_INFINITY, 0.0, &mut Stream::new(1), 1e-4)?;
/// assert!((all.value[[]] - 0.25).abs() < 6.0 * all.standard_error[[]]);
/// # Ok::<(), variate::Error>(())
/// ```
#[doc(alias("pmvnorm", "cdf", "genz"))]
pub fn box_probability<K, L>(
    d: &dyn RawDistribution,
    low: impl AnyInput<K>,
    high: impl AnyInput<L>,
    stream: &mut Stream,
    tolerance: f64,
) -> Result<Estimate> {
    let source = stream.next_call();
    with(d, |own| own.boxes([&low.try_as_tensor()?, &high.try_as_tensor()?], source, tolerance))
}
