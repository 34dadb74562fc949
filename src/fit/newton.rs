//! Newton's method on the free axes of a log likelihood.

use super::axis::{Chart, Hold};
use super::curvature::Frame;
use super::model::{Model, Point};
use crate::error::Result;

/// An axis whose standard error from one observation is this many long steps is all but unseen.
pub(super) const FLAT: f64 = 3e4;

/// A step with this gain moves the estimate by 1e-10 of the standard error from one observation.
const SETTLED: f64 = 1e-20;

/// How a search ended.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Outcome {
    Converged,
    Stalled,
    /// The likelihood keeps growing along this axis, upwards if so marked.
    Runaway(usize, bool),
}

/// Where a search ended, and how.
pub(super) struct Summit {
    pub point: Point,
    pub outcome: Outcome,
    pub frame: Frame,
    /// Whether the frame was refined from another, and the step since then is too short to change it.
    pub is_frame_current: bool,
}

impl Model<'_> {
    /// The first point along a step, from this share of it down, that is no worse; and its share.
    fn along(
        &mut self,
        point: &Point,
        free: &[usize],
        step: &[f64],
        first: f64,
    ) -> Result<Option<(Point, f64)>> {
        for share in std::iter::successors(Some(first), |share| Some(0.3 * share)).take(30) {
            let state = self.moved(&point.state, free, step, share);
            if state.x == point.state.x {
                break;
            } else if let Some(next) =
                self.at(state)?.filter(|next| next.value >= point.value - self.noise(point.value))
            {
                return Ok(Some((next, share)));
            }
        }
        Ok(None)
    }

    /// Further steps with the curvature of a nearby point, for as long as they converge fast. Each takes one gradient,
    /// where a new frame takes two for each axis.
    fn coast(&mut self, mut point: Point, frame: &Frame, mut last_gain: f64) -> Result<Point> {
        loop {
            let (gain, step) = frame.newton_step(&point);
            if !(SETTLED..0.02 * last_gain).contains(&gain) {
                return Ok(point);
            }
            let next = self.at(self.moved(&point.state, &frame.free, &step, 1.0))?;
            match next.filter(|next| next.value >= point.value - self.noise(point.value)) {
                Some(next) => (point, last_gain) = (next, gain),
                None => return Ok(point),
            }
        }
    }

    /// A better point some way along a direction of the frame, as there is beside a saddle.
    fn escape(&mut self, point: &Point, frame: &Frame) -> Result<Option<Point>> {
        for direction in (0..frame.free.len()).map(|k| frame.direction(k)) {
            let length = self.longest(&point.state, &frame.free, &direction).max(1.0);
            for share in [0.3, -0.3, 0.01, -0.01] {
                let next =
                    self.at(self.moved(&point.state, &frame.free, &direction, share / length))?;
                if let Some(next) =
                    next.filter(|next| next.value > point.value + 100.0 * self.noise(point.value))
                {
                    return Ok(Some(next));
                }
            }
        }
        Ok(None)
    }

    /// Why a climb has stopped without a clear peak. If it `is_level`, no step gains.
    fn verdict(&mut self, point: &Point, frame: &Frame, is_level: bool) -> Result<Outcome> {
        let (state, floor) = (&point.state, point.value - 100.0 * self.noise(point.value));
        let mut farthest = (
            5.0,
            if is_level && !frame.is_blocked { Outcome::Converged } else { Outcome::Stalled },
        );
        for (row, &i) in frame.free.iter().enumerate() {
            let (axis, x, looseness) =
                (self.axes[i].clone(), state.x[i], self.looseness(state, frame, row));
            if is_level && looseness < 0.03 * FLAT {
                continue;
            }
            // A likelihood that has levelled off falls one way only. Past a landmark it may be exactly flat.
            let sides = match axis.chart {
                Chart::Linear if x.abs() > axis.unit => {
                    [(0.01 * x).min(100.0 * x), (0.01 * x).max(100.0 * x)]
                }
                chart => [-10.0, 10.0].map(|step| chart.moved(x, step * axis.reach(x))),
            };
            let mut falls =
                |x: f64| Ok::<_, crate::Error>(self.value(&state.with(i, x, Hold::Free))? < floor);
            let (below, above) = (falls(sides[0])?, falls(sides[1])?);
            let travel = axis.travel(self.origin[i], x);
            if below != above && axis.landmark.is_none() && !axis.is_closed[usize::from(below)] {
                return Ok(Outcome::Runaway(i, below));
            } else if below
                && above
                && travel > farthest.0
                && !axis.is_closed[usize::from(x > self.origin[i])]
            {
                // Along a ridge, no axis can move alone.
                farthest = (travel, Outcome::Runaway(i, x > self.origin[i]));
            }
        }
        Ok(farthest.1)
    }

    /// Climbs until no step of the free axes gains. One that meets a limit or a number of the data is held there.
    pub(super) fn climb(&mut self, mut point: Point, max_steps: usize) -> Result<Summit> {
        let (mut last, mut radius, mut last_gain) = (None, 3.0, f64::INFINITY);
        let mut round = 0;
        loop {
            round += 1;
            let walls = self.walls_of_free(&point.state)?;
            let is_refined = last.is_some();
            let frame = self.frame(&point, last.take(), &self.room(&point.state, &walls))?;
            // A climb that stays where the likelihood is not concave is crawling along a cusp, so such steps count more.
            round += if frame.is_concave() { 0 } else { max_steps / 64 };
            let (free, (gain, step)) = (&frame.free, frame.newton_step(&point));
            let longest = self.longest(&point.state, free, &step);
            let mut first = (radius / longest).min(1.0);
            let mut next = self.along(&point, free, &step, first)?;
            // Where the likelihood curves up, the damped step is too short.
            while let Some((reached, _)) = next.as_ref().filter(|next| {
                next.1 == first && !frame.is_concave() && 2.0 * first * longest <= radius
            }) {
                first *= 2.0;
                let further = self.at(self.moved(&point.state, free, &step, first))?;
                next = further
                    .filter(|own| own.value > reached.value + self.noise(own.value))
                    .map(|own| (own, first))
                    .or(next);
            }
            let is_curbed = first < 1.0 && next.as_ref().is_some_and(|next| next.1 == first);
            radius = if is_curbed { (2.0 * radius).min(200.0) } else { 3.0 };
            let next = next.map(|next| next.0);
            if let Some(held) = self
                .stop(&point, next.as_ref(), &step, first, &walls)?
                .filter(|_| round < max_steps)
            {
                (point, last_gain) = (held, f64::INFINITY);
                continue;
            }

            // Convergence is quadratic, so the step just taken leaves about the square of this gain, or noise.
            let is_stuck = next.as_ref().is_none_or(|next| {
                gain > 1e-8 && next.value <= point.value + self.noise(point.value)
            });
            let is_level = gain < 1e-13
                || gain < 1e-8 && (is_stuck || longest < 1e-4 && gain > 0.25 * last_gain);
            let is_coarse = |&(row, &i): &(usize, &usize)| {
                let resolution = self.axes[i].resolution(point.state.x[i]);
                step[row].abs() < resolution
                    && resolution > 1e-5 * frame.row(row)[row].abs()
                    && !self.axes[i].chart.is_logit()
            };
            let coarse = free
                .iter()
                .enumerate()
                .find(is_coarse)
                .map(|pair| *pair.1)
                .filter(|_| !is_level && frame.is_concave());
            point = next.unwrap_or(point);
            if let Some(i) = coarse.filter(|_| round < max_steps) {
                (point.state.holds[i], point.gradient[i]) = (Hold::Coarse, 0.0);
            } else if is_level || is_stuck || round >= max_steps {
                let is_sharp =
                    (0..free.len()).all(|row| self.looseness(&point.state, &frame, row) < FLAT);
                let outcome = if is_level && is_sharp && frame.is_reliable() && longest < 1e-4 {
                    Outcome::Converged
                } else if let Some(better) =
                    self.escape(&point, &frame)?.filter(|_| round < max_steps)
                {
                    point = better;
                    continue;
                } else {
                    self.verdict(&point, &frame, is_level)?
                };
                let is_frame_current = is_refined && gain < SETTLED && frame.is_reliable();
                return Ok(Summit { point, outcome, frame, is_frame_current });
            } else if frame.is_reliable()
                && longest < 0.3
                && walls.iter().flatten().all(|wall| wall.is_nan())
            {
                point = self.coast(point, &frame, gain)?;
            }
            (last, last_gain) = (Some(frame), gain);
        }
    }
}
