//! Newton's method on the log likelihood of any distribution with gradients.
//!
//! The Hessian is a central difference of the exact gradient, good to about 1e-9.

use super::columns::Estimate;
use super::model::{Axis, Chart, Model, Point};
use super::observations::keeps_growing;
use crate::error::{Error, Result};
use crate::linalg::{Definiteness, Lower, cholesky, dot, length};
use crate::simd::scalar::ln;
use crate::tensor::Dense;

const MAX_STEPS: usize = 200;
/// A coordinate that is a log has run away once it has moved this far.
const RUNAWAY: f64 = 30.0;

/// How a climb ended.
pub(super) enum Outcome {
    Stopped {
        converged: bool,
    },
    /// This axis has run away, upwards if so marked.
    Runaway(usize, bool),
}

impl Model<'_> {
    /// Minus the Hessian. It also refreshes the units.
    fn information(&mut self, point: &Point) -> Result<Dense> {
        let (count, total) = (self.axes.len(), self.data.total());
        let mut matrix = Dense::from_fn(&[count, count], |_| f64::NAN)?;
        for i in 0..count {
            // Beside an edge of the support, only a shorter step stays inside; and far from 0, only a
            // shorter one stays where the likelihood is quadratic.
            for share in [1e-5, 1e-7, 1e-9, 1e-11, 1e-13, 1e-15] {
                let step = (share * self.axes[i].unit).max(64.0 * f64::EPSILON * point.u[i].abs());
                let moved = |step: f64| {
                    point
                        .u
                        .iter()
                        .enumerate()
                        .map(|(j, u)| if i == j { u + step } else { *u })
                        .collect()
                };
                if let Some((down, up)) = self.at(moved(-step))?.zip(self.at(moved(step))?) {
                    (0..count).for_each(|j| {
                        matrix[i * count + j] =
                            (down.gradient[j] - up.gradient[j]) / (up.u[i] - down.u[i])
                    });
                    if (down.value.midpoint(up.value) - point.value).abs()
                        < 1e-7 * (total + point.value.abs())
                    {
                        break;
                    }
                }
            }
            let (axis, unit) = (&mut self.axes[i], (total / matrix[i * count + i].abs()).sqrt());
            let most = if axis.chart == Chart::Linear { 10.0 * axis.unit } else { 1.0 };
            axis.unit = if unit > 0.0 { unit.min(most) } else { axis.unit };
        }
        Dense::from_fn(&[count, count], |k| {
            matrix[k].midpoint(matrix[k % count * count + k / count])
        })
    }

    /// The factor of the information with 1 on its diagonal, damped until it is positive definite;
    /// the scales that make it so; and the damping.
    fn factorise(&self, information: &Dense) -> Result<(Dense, Vec<f64>, f64)> {
        let (count, mut factor) = (self.axes.len(), Dense::zeros(information.shape())?);
        let scale = |i: usize| {
            Some(information[i * count + i].abs().sqrt())
                .filter(|scale| scale.is_normal())
                .unwrap_or(self.data.total().sqrt() / self.axes[i].unit)
        };
        let scales: Vec<_> = (0..count).map(scale).collect();
        let mut damping = 0.0;
        loop {
            let element = |k: usize| {
                Some(information[k] / scales[k / count] / scales[k % count])
                    .filter(|own| own.abs() < 1e100)
                    .unwrap_or(0.0)
            };
            let matrix = Dense::from_fn(information.shape(), |k| {
                element(k) + if k % (count + 1) == 0 { damping } else { 0.0 }
            })?;
            if cholesky(&matrix, count, 0.0, &mut factor) == Definiteness::Positive {
                return Ok((factor, scales, damping));
            }
            damping = (4.0 * damping).max(1e-6);
        }
    }

    /// Leaves the distribution at the best point found. A start that is not finite is an error.
    pub(super) fn climb(&mut self) -> Result<Outcome> {
        let Some(mut point) = self.at(self.coordinates())? else {
            return Err(self.data.blame(self.d)?);
        };
        let (start, units, total): (_, Vec<_>, _) =
            (point.u.clone(), self.axes.iter().map(|axis| axis.unit).collect(), self.data.total());
        // How far each axis has come, where a log counts as itself.
        let travel = |axes: &[Axis], u: &[f64], i: usize| {
            if axes[i].chart == Chart::Linear {
                ln(1.0 + (u[i] - start[i]).abs() / units[i])
            } else {
                (u[i] - start[i]).abs()
            }
        };
        let (mut converged, mut least_pivot, count) = (self.axes.is_empty(), 1.0, self.axes.len());
        for _ in (0..MAX_STEPS).take_while(|_| count > 0) {
            let information = self.information(&point)?;
            let (factor, scales, damping) = self.factorise(&information)?;
            let (factor, mut step) = (
                Lower(&factor, count),
                point
                    .gradient
                    .iter()
                    .zip(&scales)
                    .map(|(slope, scale)| slope / scale)
                    .collect::<Vec<_>>(),
            );
            factor.solve(&mut step)?;
            let gain = dot(&step, &step) / total;
            factor.solve_transposed(&mut step);
            step.iter_mut().zip(&scales).for_each(|(step, scale)| *step /= scale);
            let longest = step
                .iter()
                .zip(&self.axes)
                .filter(|pair| pair.1.chart != Chart::Linear)
                .fold(0.0, |longest, pair| pair.0.abs().max(longest));

            let (noise, mut next) = (1e-13 * (point.value.abs() + total), None);
            for share in
                std::iter::successors(Some((3.0 / longest).min(1.0)), |share| Some(0.3 * share))
                    .take(25)
            {
                next = self
                    .at(point.u.iter().zip(&step).map(|(u, step)| u + share * step).collect())?
                    .filter(|next| next.value >= point.value - noise);
                if next.is_some() {
                    break;
                }
            }
            let is_stuck = next.as_ref().is_none_or(|next| next.u == point.u);
            (point, least_pivot) = (
                next.unwrap_or(point),
                if damping > 0.0 { 0.0 } else { factor.diagonal().fold(1.0, f64::min) },
            );
            // Convergence is quadratic, so the step just taken leaves about the square of this gain.
            converged =
                damping == 0.0 && longest < 1e-4 && gain < if is_stuck { 1e-8 } else { 1e-13 };
            if converged
                || is_stuck
                || (0..count).any(|i| travel(&self.axes, &point.u, i) > RUNAWAY)
            {
                break;
            }
        }
        // A likelihood that levels off, or rises along a ridge, has let an axis go far.
        let farthest = (0..count).max_by(|&i, &j| {
            travel(&self.axes, &point.u, i).total_cmp(&travel(&self.axes, &point.u, j))
        });
        let mut runaway = farthest.filter(|&i| {
            travel(&self.axes, &point.u, i) > 5.0 && (!converged || least_pivot < 3e-4)
        });
        for i in (0..count).filter(|_| runaway.is_none()).collect::<Vec<_>>() {
            let onwards = point
                .u
                .iter()
                .enumerate()
                .map(|(j, u)| if i == j { u + (u - start[i]) } else { *u })
                .collect();
            if travel(&self.axes, &point.u, i) > 1.0
                && self
                    .at(onwards)?
                    .is_some_and(|beyond| beyond.value >= point.value - 1e-11 * total)
            {
                runaway = Some(i);
            }
        }
        self.go_to(&point.u);
        Ok(runaway
            .map_or(Outcome::Stopped { converged }, |i| Outcome::Runaway(i, point.u[i] > start[i])))
    }

    /// The estimate at the nearest maximum, or the reason that there is none.
    pub(super) fn maximise(&mut self) -> Result<Estimate> {
        match self.climb()? {
            Outcome::Runaway(axis, upwards) => Err(self.runaway(axis, upwards)),
            Outcome::Stopped { converged } => self.estimate(converged),
        }
    }

    pub(super) fn runaway(&self, axis: usize, upwards: bool) -> Error {
        let Axis { param, chart, .. } = self.axes[axis];
        let way = if upwards != matches!(chart, Chart::Log(_, ..0.0)) { "rises" } else { "falls" };
        let advice = match self.d.name() {
            "negative_binomial" if upwards => {
                "; counts whose variance is below their mean need a Poisson"
            }
            _ => "",
        };
        keeps_growing(&format!("`{}` {way}{advice}", self.name(param)))
    }

    /// The estimate at the values as they are now, of which it holds the float parameters alone.
    pub(super) fn estimate(&mut self, converged: bool) -> Result<Estimate> {
        let (u, kept, count) = (self.coordinates(), self.values.clone(), self.axes.len());
        let firsts: Vec<_> = kept
            .iter()
            .scan(0, |next, value| Some(std::mem::replace(next, *next + value.len())))
            .collect();
        let size: usize = kept.iter().map(|value| value.len()).sum();
        // Each element's derivatives in the coordinates, which whitening turns into a factor.
        let mut rows = Dense::zeros(&[size, count])?;
        let information = self.at(u.clone())?.map(|point| self.information(&point)).transpose()?;
        let (factor, scales, damping) =
            self.factorise(&information.map_or_else(|| Dense::zeros(&[count, count]), Ok)?)?;
        for (i, axis) in self.axes.iter().enumerate() {
            let slope = if damping == 0.0 { axis.value(u[i]).1 / scales[i] } else { f64::NAN };
            let signed = axis
                .elements
                .iter()
                .map(|&element| (element, slope))
                .chain(axis.against.map(|other| (other, -slope)));
            signed.for_each(|(element, slope)| {
                rows[(firsts[axis.param] + element) * count + i] = slope
            });
        }
        Lower(&factor, count).solve(&mut rows)?;
        let row = |i: usize| &rows[i * count..][..count];
        let errors = kept
            .iter()
            .zip(&firsts)
            .map(|(value, first)| Dense::from_fn(value.shape(), |i| length(row(first + i))));
        let (errors, covariance) = (
            errors.collect::<Result<_>>()?,
            Dense::from_fn(&[size, size], |k| dot(row(k / size), row(k % size)))?,
        );
        self.values = kept.clone();
        Ok(Estimate {
            values: kept,
            errors,
            covariance: Some(covariance),
            log_likelihood: self.likelihood()?,
            free: count,
            converged,
        })
    }
}
