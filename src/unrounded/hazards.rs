//! Telling the draws whose rounding may have spoilt their scores from the many others.

use crate::api::raw::RawDistribution;
use crate::api::role::Role;
use crate::dtype::DType;
use crate::error::Result;
use crate::linalg::{Definiteness, cholesky};
use crate::simd::scalar::exp;
use crate::tensor::shape::join;
use crate::tensor::{Dense, TryVec};
use crate::unrounded::landmarks::Feature;

/// A law whose spread is below this share of its values is narrow.
pub(crate) const NARROW: f64 = 1e-3;

/// The least normal number of the dtype in which a distribution's sampler computes, and its epsilon.
pub(crate) fn resolution(d: &dyn RawDistribution) -> (f64, f64) {
    let is_wide = |param: &crate::api::params::Entry<'_>| param.value.dtype() == DType::F64;
    match d.params().floats().all(is_wide) {
        true => (f64::MIN_POSITIVE, f64::EPSILON),
        false => (f32::MIN_POSITIVE.into(), f32::EPSILON.into()),
    }
}

/// The points at which rounding may take the digits from the score of a draw.
pub(crate) struct Hazards {
    /// For each distribution of the batch, along a last axis.
    points: Vec<Dense>,
    /// The least normal number in the sampler.
    least: f64,
    /// The relative distance that counts as near.
    nearness: f64,
    /// Whether it is drawn in f32, and has a link on which a narrow law can be drawn again.
    may_be_narrow: bool,
}

impl Hazards {
    pub(crate) fn new(d: &dyn RawDistribution) -> Result<Self> {
        let (structure, params) = (d.structure(), d.params());
        let (least, epsilon) = resolution(d);
        let (mut points, nearness) = (Vec::new(), epsilon.sqrt());
        let by_role = |is: fn(Role) -> bool| params.0.iter().find(|param| is(param.role));
        if let Some(location) =
            by_role(Role::is_location).filter(|_| structure.instance().is_some())
        {
            let item = join(d.batch_shape(), d.event_shape());
            let mut far = Dense::broadcast(&location.value, &item)?;
            if let Some(scale) = by_role(|role| matches!(role, Role::Scale | Role::LogScale)) {
                let own = Dense::broadcast(&scale.value, &item)?;
                let width = |i: usize| if scale.role == Role::Scale { own[i] } else { exp(own[i]) };
                far = far.only(|i| width(i) < nearness * far[i].abs())?;
            }
            points.push(far.reshaped(&join(&item, &[1])));
        }
        let has_ends = structure.composite().is_some()
            || structure.instance().is_some_and(|own| own.has_link());
        if has_ends && d.event_shape().is_empty() {
            for group in d.landmarks(false)?.iter().filter(|group| group.feature == Feature::End) {
                points.push(group.points.values()?);
            }
        }
        points.retain(|points| points.iter().any(|x| x.is_normal()));
        let may_be_narrow =
            epsilon > f64::EPSILON && structure.instance().is_some_and(|own| own.has_link());
        Ok(Self { points, least, nearness, may_be_narrow })
    }

    /// For each event, whether it may have saturated.
    pub(crate) fn suspects(
        &self,
        d: &dyn RawDistribution,
        draws: &Dense,
        scores: &[f64],
    ) -> Result<Vec<bool>> {
        let (size, mut suspects) =
            (d.event_size(), scores.iter().map(|score| !score.is_finite()).try_vec()?);
        if d.support().is_factored() {
            // A small pivot is a difference of the rounded elements.
            let (order, mut factor) = (draws.width(), Dense::zeros(&[size])?);
            for (suspect, matrix) in suspects.iter_mut().zip(draws.chunks(size)) {
                let is_definite =
                    cholesky(matrix, order, 0.0, &mut factor) == Definiteness::Positive;
                *suspect |= !is_definite
                    || (0..size)
                        .step_by(order + 1)
                        .any(|k| factor[k] * factor[k] < NARROW * matrix[k]);
            }
        }
        for (k, &x) in draws.iter().enumerate().filter(|pair| pair.1.abs() < self.least) {
            suspects[k / size] |= x != 0.0 || d.event_shape().is_empty();
        }
        if self.may_be_narrow {
            let (top, largest) = (
                scores.iter().copied().fold(f64::MIN, f64::max),
                draws.iter().fold(0.0, |top, x| x.abs().max(top)),
            );
            if exp(top) * largest * NARROW > 0.1
                && (0..scores.len()).any(|i| exp(scores[i]) * draws[i].abs() * NARROW > 0.1)
            {
                suspects.fill(true);
            }
        }
        for points in &self.points {
            let is_near = |x: f64, end: f64| (x - end).abs() < self.nearness * end.abs();
            if points.len() == points.width()
                && !points.iter().any(|&end| draws.iter().any(|&x| is_near(x, end)))
            {
                continue;
            }
            let rows = Dense::from_fn(points.lead(), |row| row as f64)?.spread(draws.shape())?;
            for (k, (&x, &row)) in draws.iter().zip(&*rows).enumerate() {
                let own = &points[row as usize * points.width()..][..points.width()];
                suspects[k / size] |= own.iter().any(|&end| is_near(x, end));
            }
        }
        Ok(suspects)
    }
}
