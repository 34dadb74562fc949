//! The curvature of a log likelihood, from differences of its exact gradient.
//!
//! They are taken along directions in which the last curvature was 1. Along the axes themselves, the
//! curvature of a narrow ridge would be lost beside that across it.

use super::axis::{Chart, State};
use super::model::{Model, Point};
use crate::error::Result;
use crate::linalg::{Definiteness, Lower, add_outer, cholesky, dot, length, transposed};
use crate::tensor::Dense;

/// What is always added to the curvature, so that a flat direction has a finite step.
const LEAST_DAMPING: f64 = 1e-12;

/// Directions in which the curvature for each unit of weight is the identity.
pub(super) struct Frame {
    /// The axes that it moves.
    pub free: Vec<usize>,
    /// For each of those, its step along each direction. The matrix is upper triangular.
    pub steps: Dense,
    /// What was added to the curvature to make it positive definite.
    damping: f64,
    /// Whether every difference rose above its noise.
    is_clear: bool,
    /// Whether a direction leaves the valid states at once.
    pub is_blocked: bool,
}

/// The change over a short step either way along one direction.
struct Difference {
    /// The step as it was after rounding, and the fall in the gradient, both for each unit of the direction.
    direction: Vec<f64>,
    fall: Vec<f64>,
    /// The second difference of the gradient beside the first: noise, or what is not linear.
    roughness: f64,
}

impl Frame {
    pub(super) fn row(&self, i: usize) -> &[f64] {
        &self.steps[i * self.free.len()..][..self.free.len()]
    }

    pub(super) fn direction(&self, k: usize) -> Vec<f64> {
        self.steps.iter().skip(k).step_by(self.free.len()).copied().collect()
    }

    /// The components of a gradient along the directions.
    pub(super) fn project(&self, gradient: impl Fn(usize) -> f64) -> Vec<f64> {
        let mut components = vec![0.0; self.free.len()];
        for (i, &axis) in self.free.iter().enumerate() {
            add_outer(gradient(axis), &[1.0], self.row(i), &mut components);
        }
        components
    }

    /// Twice what Newton's step from a point is expected to gain for each unit of weight, and that step.
    pub(super) fn newton_step(&self, point: &Point) -> (f64, Vec<f64>) {
        let slopes = self.project(|i| point.gradient[i]);
        (dot(&slopes, &slopes), (0..self.free.len()).map(|i| dot(self.row(i), &slopes)).collect())
    }

    /// Whether the likelihood curves down, or not at all, in every direction.
    pub(super) fn is_concave(&self) -> bool {
        self.damping < 1e-8
    }

    pub(super) fn is_reliable(&self) -> bool {
        self.damping == LEAST_DAMPING && self.is_clear
    }
}

impl Model<'_> {
    /// The state after a step of the free axes.
    pub(super) fn moved(&self, state: &State, free: &[usize], step: &[f64], share: f64) -> State {
        let mut state = state.clone();
        free.iter()
            .zip(step)
            .for_each(|(&i, step)| state.x[i] = self.axes[i].chart.moved(state.x[i], share * step));
        state
    }

    /// The greatest number of long steps that any axis takes in this one.
    pub(super) fn longest(&self, state: &State, free: &[usize], step: &[f64]) -> f64 {
        free.iter().zip(step).fold(0.0, |longest, (&i, step)| {
            (step / self.axes[i].reach(state.x[i])).abs().max(longest)
        })
    }

    /// The standard error of a free axis from one observation, in long steps.
    pub(super) fn looseness(&self, state: &State, frame: &Frame, i: usize) -> f64 {
        length(frame.row(i)) / self.axes[frame.free[i]].reach(state.x[frame.free[i]])
    }

    /// `None` where the step is too long: it leaves the valid states, or the range of a quadratic.
    fn difference(
        &mut self,
        point: &Point,
        frame: &Frame,
        k: usize,
        share: f64,
        is_shortest: bool,
    ) -> Result<Option<Difference>> {
        let (free, direction) = (&frame.free, frame.direction(k));
        let [down, up] =
            [-share, share].map(|share| self.moved(&point.state, free, &direction, share));
        let Some((down, up)) = self.at(down)?.zip(self.at(up)?) else { return Ok(None) };
        if !is_shortest
            && (down.value.midpoint(up.value) - point.value).abs()
                > 1e-3 * self.total + 1e4 * self.noise(point.value)
        {
            return Ok(None);
        }
        let fall = |i: usize| down.gradient[i] - up.gradient[i];
        let bend = frame.project(|i| {
            (up.gradient[i] - point.gradient[i]) + (down.gradient[i] - point.gradient[i])
        });
        Ok(Some(Difference {
            direction: free
                .iter()
                .map(|&i| self.axes[i].chart.step(down.state.x[i], up.state.x[i]) / (2.0 * share))
                .collect(),
            fall: free.iter().map(|&i| fall(i) / (2.0 * share)).collect(),
            roughness: Some(length(&bend) / length(&frame.project(fall)))
                .filter(|ratio| !ratio.is_nan())
                .unwrap_or(1.0),
        }))
    }

    /// With the step that best avoids both noise and what is not linear. `room` is how far each axis may go.
    fn best_difference(
        &mut self,
        point: &Point,
        frame: &Frame,
        k: usize,
        room: &[f64],
    ) -> Result<Option<Difference>> {
        let (direction, axis) = (frame.direction(k), frame.free[k]);
        let least = 4.0 * self.axes[axis].resolution(point.state.x[axis]) / direction[k].abs();
        let most = room
            .iter()
            .zip(&direction)
            .fold(0.03, |most, (room, step)| (0.5 * room / step.abs()).min(most));
        let mut share = most.min(1e-5).max(least);
        let mut best = loop {
            match self.difference(point, frame, k, share, share <= least)? {
                Some(difference) => break difference,
                None if share <= least || share < 1e-300 => return Ok(None),
                None => share = (1e-4 * share).max(least),
            }
        };
        let mut is_noisy = false;
        while best.roughness > 1e-4 && 10.0 * share <= most {
            let Some(longer) = self.difference(point, frame, k, 10.0 * share, false)? else {
                break;
            };
            // Past the noise, the error of a central difference is only the square of its roughness.
            let is_smoother = longer.roughness < best.roughness
                || best.roughness >= 1.0 && longer.roughness <= 1.0;
            if is_smoother || is_noisy && longer.roughness < 0.05 {
                (best, share, is_noisy) = (longer, 10.0 * share, true);
            }
            if !is_smoother {
                break;
            }
        }
        while !is_noisy && best.roughness > 1e-3 && 0.01 * share >= least {
            share *= 0.01;
            match self.difference(point, frame, k, share, false)? {
                Some(shorter) if shorter.roughness < best.roughness => best = shorter,
                _ => break,
            }
        }
        Ok(Some(best))
    }

    /// The frame at a point, by way of the `last` one if that moves the same axes.
    pub(super) fn frame(
        &mut self,
        point: &Point,
        last: Option<Frame>,
        room: &[f64],
    ) -> Result<Frame> {
        let (state, free) = (&point.state, point.state.free());
        let count = free.len();
        let mut frame = match last
            .filter(|last| last.free == free && last.steps.iter().all(|step| step.is_finite()))
        {
            Some(last) => Frame { is_blocked: false, ..last },
            None => {
                let first_step = |i: usize| match &self.axes[i] {
                    axis if axis.role.is_location() && axis.chart == Chart::Linear => {
                        Some(self.range).filter(|range| range.is_normal()).unwrap_or(axis.unit)
                    }
                    axis => axis.reach(state.x[i]),
                };
                let steps = Dense::from_fn(&[count, count], |k| {
                    if k % (count + 1) == 0 { first_step(free[k / count]) } else { 0.0 }
                })?;
                Frame { free, steps, damping: 0.0, is_clear: false, is_blocked: false }
            }
        };
        let stretch = |model: &Self, frame: &Frame| -> Vec<f64> {
            (0..count).map(|k| model.longest(state, &frame.free, &frame.direction(k))).collect()
        };
        let lengths = stretch(self, &frame);
        frame.steps = frame.steps.mapped(|k, step| step / lengths[k % count].max(1.0));

        let (mut directions, mut falls, mut is_clear) =
            (transposed(&frame.steps, count, count)?, Dense::zeros(&[count, count])?, true);
        for k in 0..count {
            let difference = self
                .best_difference(point, &frame, k, room)?
                .filter(|own| own.direction[k].is_normal());
            frame.is_blocked |= difference.is_none();
            is_clear &= difference.as_ref().is_some_and(|own| own.roughness < 0.1);
            if let Some(own) = difference {
                directions[k * count..][..count].copy_from_slice(&own.direction);
                falls[k * count..][..count].copy_from_slice(&own.fall);
            }
        }
        frame.steps = transposed(&directions, count, count)?.reshaped(&[count, count]);
        let own = |i: usize, k: usize| {
            dot(&directions[i * count..][..count], &falls[k * count..][..count])
        };
        let scales: Vec<_> = stretch(self, &frame)
            .iter()
            .enumerate()
            .map(|(k, length)| own(k, k).abs().sqrt().max(*length).recip())
            .collect();
        let curvature = Dense::from_fn(&[count, count], |k| {
            let (i, k) = (k / count, k % count);
            Some(own(i, k).midpoint(own(k, i)) * scales[i] * scales[k])
                .filter(|own| own.abs() < 1e100)
                .unwrap_or(0.0)
        })?;
        let (mut factor, mut damping) = (Dense::zeros(&[count, count])?, LEAST_DAMPING);
        let damped = |damping: f64| {
            curvature.map(|k, own| if k % (count + 1) == 0 { own + damping } else { own })
        };
        while cholesky(&damped(damping)?, count, 0.0, &mut factor) != Definiteness::Positive {
            damping *= 10.0;
        }
        // With barely enough damping, the step would be all along the direction that curves up.
        if damping > LEAST_DAMPING {
            cholesky(&damped(2.0 * damping)?, count, 0.0, &mut factor);
        }
        let mut steps = frame.steps.mapped(|k, step| step * scales[k % count]);
        if count > 0 {
            Lower(&factor, count).solve(&mut steps)?;
        }
        Ok(Frame { steps, damping, is_clear, ..frame })
    }
}
