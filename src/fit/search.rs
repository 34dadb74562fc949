//! The search for a maximum that may be at a closed limit of a parameter, or where an end or a kink of the
//! density meets the data. An axis is held at such a place for as long as the likelihood falls away from it.

use super::axis::{Axis, Chart, Hold, State};
use super::landmarks::Walls;
use super::model::{Model, Point};
use super::newton::{Outcome, Summit};
use crate::api::role::Role;
use crate::define::observations::{keeps_growing, no_maximum, stalled};
use crate::define::task::Estimate;
use crate::error::{Error, Result};
use crate::simd::scalar::ln;
use crate::tensor::memory::try_push;

/// The most steps in a climb; and in one from a far move of a landmark, which is dropped unless it settles.
const MAX_STEPS: usize = 300;
const TRIAL_STEPS: usize = 20;
/// The most times that a search sets axes free, or moves a landmark far.
const MAX_ROUNDS: usize = 100;

impl Model<'_> {
    /// A point that is held somewhere along a step, if it is no worse than `next`, which the line search has found.
    pub(super) fn stop(
        &mut self,
        point: &Point,
        next: Option<&Point>,
        step: &[f64],
        first: f64,
        walls: &[Walls],
    ) -> Result<Option<Point>> {
        let (state, free, reached) = (&point.state, point.state.free(), next.unwrap_or(point));
        let mut trials = Vec::new();
        let crossings = free.iter().zip(step).zip(walls).map(|((&i, &step), walls)| {
            let wall = walls[usize::from(step > 0.0)];
            (self.axes[i].chart.step(state.x[i], wall) / step, i, wall)
        });
        if let Some((share, i, wall)) =
            crossings.filter(|own| own.0 <= first).min_by(|a, b| a.0.total_cmp(&b.0))
        {
            trials.push(self.moved(state, &free, step, share).with(i, wall, Hold::Pinned));
        }
        for (&i, &step) in free.iter().zip(step).filter(|(i, step)| {
            step.abs() > 0.7 && self.axes[**i].is_closed[usize::from(**step > 0.0)]
        }) {
            trials.push(reached.state.with(
                i,
                self.axes[i].chart.limits()[usize::from(step > 0.0)],
                Hold::Pinned,
            ));
        }
        // A kink cannot pass an end.
        let rate = |i: usize| free.iter().position(|&own| own == i).map_or(0.0, |row| step[row]);
        let is_end = |i: &usize| self.axes[*i].landmark.is_some_and(|own| own.partner.is_some());
        let (ends, kinks): (Vec<_>, Vec<_>) =
            (0..self.axes.len()).filter(|&i| self.is_direct(i)).partition(is_end);
        for (kink, end) in kinks.iter().flat_map(|&kink| ends.iter().map(move |&end| (kink, end))) {
            let share = (state.x[end] - state.x[kink]) / (rate(kink) - rate(end));
            if state.holds[kink] == Hold::Free
                && (0.0..=first).contains(&share)
                && self.axes[kink].elements == self.axes[end].elements
            {
                trials.push(self.moved(state, &free, step, share).with(
                    kink,
                    state.x[end],
                    Hold::Follows(end),
                ));
            }
        }
        let mut best: Option<Point> = None;
        for trial in trials {
            let floor =
                best.as_ref().map_or(reached.value - self.noise(reached.value), |best| best.value);
            best = self.at(trial)?.filter(|own| own.value >= floor).or(best);
        }
        Ok(best)
    }

    /// A better point just off a held axis, which is free there.
    fn release(&mut self, point: &Point, i: usize, upwards: bool) -> Result<Option<Point>> {
        let (state, axis, sign) =
            (&point.state, self.axes[i].clone(), if upwards { 1.0 } else { -1.0 });
        let (x, wall) = (state.x[i], self.walls(state, i)?[usize::from(upwards)]);
        let trial = |share: f64| match axis.chart {
            _ if axis.landmark.is_some() => {
                x + share
                    * if wall.is_nan() {
                        sign * axis.unit.min(axis.reach(x) * axis.chart.slope(x))
                    } else {
                        wall - x
                    }
            }
            _ if x != axis.chart.limits()[usize::from(!upwards)] => f64::NAN,
            Chart::Linear => sign * ln(share),
            _ => x + sign * share,
        };
        // An axis at the same place may block the way, and then the two move as one.
        let blocker = (0..state.x.len()).find(|&j| {
            j != i
                && state.x[j] == x
                && self.is_direct(i)
                && self.is_direct(j)
                && self.axes[j].elements == axis.elements
        });
        let (margin, mut best) = (10.0 * self.noise(point.value), None::<(f64, State)>);
        for x in
            [1e-9, 1e-6, 1e-3, 0.3].map(trial).into_iter().filter(|own| !own.is_nan() && *own != x)
        {
            let mut moved = state.with(i, x, Hold::Free);
            if let Some(j) = blocker {
                // A follower stays behind if it can.
                moved.holds[j] =
                    if moved.holds[j] == Hold::Follows(i) { Hold::Pinned } else { moved.holds[j] };
                if !self.go_to(&moved)? {
                    moved = moved.with(j, x, Hold::Follows(i));
                }
            }
            match self.value(&moved)? {
                value if value > best.as_ref().map_or(point.value + margin, |best| best.0) => {
                    best = Some((value, moved))
                }
                value if best.is_some() || value < point.value - margin => break,
                _ => {}
            }
        }
        best.map_or(Ok(None), |best| self.at(best.1))
    }

    /// A point with one more axis free that is better, or with one more at a closed limit that is no worse.
    fn rearranged(&mut self, point: &Point) -> Result<Option<Point>> {
        for (i, upwards) in (0..self.axes.len()).flat_map(|i| [(i, false), (i, true)]) {
            let (limit, is_closed) = (
                self.axes[i].chart.limits()[usize::from(upwards)],
                self.axes[i].is_closed[usize::from(upwards)],
            );
            let found = match point.state.holds[i] {
                Hold::Pinned | Hold::Follows(_) => self.release(point, i, upwards)?,
                Hold::Free if is_closed => {
                    let trial = point.state.with(i, limit, Hold::Pinned);
                    if self.value(&trial)? >= point.value - self.noise(point.value) {
                        self.at(trial)?
                    } else {
                        None
                    }
                }
                _ => None,
            };
            if let Some(found) = found {
                self.origin[i] = found.state.x[i];
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// The nearest maximum.
    fn settle(&mut self, point: Point, max_steps: usize) -> Result<Summit> {
        let mut summit = self.climb(point, max_steps)?;
        for _ in 0..MAX_ROUNDS + 2 * self.axes.len() {
            if max_steps == TRIAL_STEPS && summit.outcome != Outcome::Converged {
                return Ok(summit);
            }
            let Some(point) = self.rearranged(&summit.point)? else { return Ok(summit) };
            summit = self.climb(point, max_steps)?;
        }
        Ok(Summit { outcome: Outcome::Stalled, ..summit })
    }

    /// The best other maximum with an axis's landmark at some number of the data, each of which may be a peak.
    fn scan(&mut self, from: &Summit, i: usize) -> Result<Option<Summit>> {
        let (state, count) = (&from.point.state, self.knots.len());
        let is_family = self.d.structure().instance().is_some();
        let width = if is_family { ((1 << 20) / self.data.values.len()).max(16) } else { 24 };
        // Some evenly spread numbers, then those around the best of them, and so on.
        let (mut range, mut found) = (0..count, Vec::new());
        loop {
            let stride = range.len().div_ceil(width).max(1);
            for knot in range.clone().step_by(stride).chain(range.last()) {
                let x = self.number_for(state, i, self.knots[knot])?;
                try_push(&mut found, (self.value(&state.with(i, x, Hold::Pinned))?, knot, x))?;
            }
            found.sort_unstable_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
            found.dedup_by_key(|own| own.1);
            range = if stride > 1 {
                found[0].1.saturating_sub(stride)..(found[0].1 + stride).min(count)
            } else {
                break;
            };
        }
        // The others follow a kink, and gain most where it is outermost.
        let (tries, is_kink) = (if is_family { 12 } else { 3 }, self.axes[i].role == Role::Kink);
        let trials = found.iter().enumerate().filter(|(rank, own)| {
            own.0.is_finite() && (*rank < tries || is_kink && (own.1 == 0 || own.1 == count - 1))
        });
        let mut best = None::<Summit>;
        for x in trials.map(|trial| trial.1.2).filter(|&x| x != state.x[i]) {
            let Some(point) = self.at(state.with(i, x, Hold::Pinned))? else { continue };
            let (own, other) = (self.settle(point, TRIAL_STEPS)?, best.as_ref().unwrap_or(from));
            let floor = other.point.value + 10.0 * self.noise(other.point.value);
            if own.outcome == Outcome::Converged && own.point.value > floor {
                best = Some(own);
            }
        }
        Ok(best)
    }

    /// From the values as they are now. A start that is not finite is an error.
    pub(super) fn search(&mut self) -> Result<Summit> {
        self.find_landmarks()?;
        let given = State { x: self.numbers(), holds: vec![Hold::Free; self.axes.len()] };
        let is_at_limit = |axis: &Axis, x: &f64| axis.chart.limits().contains(x);
        let may_mend = !self.knots.is_empty()
            || self.axes.iter().zip(&given.x).any(|(axis, x)| is_at_limit(axis, x));
        let mut state = given.clone();
        if may_mend && !self.value(&given)?.is_finite() {
            // An end, or a chance of 0 or 1, rules out a row.
            state = self.widened(state)?;
            for (axis, x) in self
                .axes
                .iter()
                .zip(&mut state.x)
                .filter(|(axis, x)| axis.is_closed.contains(&true) && is_at_limit(axis, x))
            {
                *x = if axis.chart == Chart::Linear {
                    20f64.copysign(*x)
                } else {
                    let [low, high] = axis.chart.limits();
                    x.clamp(low + 1e-9, high.min(low + 2.0) - 1e-9)
                };
            }
        }
        for i in 0..self.axes.len() {
            if let Some(x) = self.number_at_knot(&state, i)? {
                state = state.with(i, x, Hold::Pinned);
            } else if self.axes[i].chart.limits().contains(&state.x[i]) {
                state.holds[i] = Hold::Pinned;
            }
        }
        self.origin = state.x.clone();
        let Some(point) = self.at(state)? else {
            self.go_to(&given)?;
            return Err(self.data.blame(self.d)?);
        };
        let mut summit = self.settle(point, MAX_STEPS)?;
        // A family's likelihood has one peak in an end of its support, and in a location.
        let is_family = self.d.structure().instance().is_some();
        let has_peaks = |i: &usize| {
            self.axes[*i].landmark.is_some() && (!is_family || self.axes[*i].role == Role::Kink)
        };
        let (scanned, mut idle) = ((0..self.axes.len()).filter(has_peaks).collect::<Vec<_>>(), 0);
        for &i in scanned.iter().cycle().take(MAX_ROUNDS * scanned.len()) {
            (summit, idle) =
                self.scan(&summit, i)?.map_or((summit, idle + 1), |better| (better, 0));
            if idle == scanned.len() {
                break;
            }
        }
        Ok(summit)
    }

    /// Why the likelihood has no maximum, if a search has shown that.
    fn growth(&self, summit: &Summit) -> Option<Error> {
        let is_pole =
            |i: &usize| self.axes[*i].role == Role::TailIndex && summit.point.state.x[*i] <= -0.999;
        match (summit.outcome, (0..self.axes.len()).find(is_pole)) {
            (outcome, Some(i)) if outcome != Outcome::Converged || self.data.has_exact_rows() => {
                Some(no_maximum(&format!(
                    "it grows without bound once `{}` is below -1",
                    self.names[self.axes[i].param]
                )))
            }
            (Outcome::Converged, _) => None,
            _ if self.has_met_pole && !self.knots.is_empty() => {
                Some(keeps_growing("a pole of the density nears a row"))
            }
            (Outcome::Runaway(i, upwards), _) => {
                let family =
                    self.d.structure().instance().and_then(|instance| instance.elementwise());
                let advice = family.filter(|_| upwards).map_or("", |family| family.limit_advice);
                Some(keeps_growing(&format!(
                    "`{}` {}{advice}",
                    self.names[self.axes[i].param],
                    if upwards { "rises" } else { "falls" }
                )))
            }
            (Outcome::Stalled, _) => None,
        }
    }

    /// The estimate where a search has ended. It says why that is no maximum, if it is none.
    pub(super) fn conclude(&mut self, summit: Summit) -> Result<Estimate> {
        let fault =
            self.growth(&summit).or_else(|| (summit.outcome != Outcome::Converged).then(stalled));
        Ok(Estimate { fault, ..self.estimate(summit)? })
    }

    pub(super) fn maximise(&mut self) -> Result<Estimate> {
        let summit = self.search()?;
        self.conclude(summit)
    }
}
