//! The axes that move an end or a kink of the density, and where those meet the data.

use super::axis::{Chart, Hold, Landmark, State};
use super::model::Model;
use crate::api::inversion::if_supported;
use crate::error::Result;
use crate::tensor::{Dense, TryVec};
use crate::unrounded::landmarks::Feature;

/// For an axis, the nearest numbers below and above at which its landmark meets the data, or NaN.
pub(super) type Walls = [f64; 2];

impl Model<'_> {
    /// The positions of the landmarks of the distribution as it is now.
    fn positions(&self) -> Result<Dense> {
        let all = self.d.as_raw().landmarks(false).and_then(|groups| {
            let positions = groups
                .iter()
                .flat_map(|group| group.points.iter().map(|point| point.value()))
                .try_vec()?;
            Dense::from_fn(&[positions.len()], |i| positions[i])
        });
        if_supported(all, &[0])
    }

    /// Finds each landmark that just one axis moves.
    pub(super) fn find_landmarks(&mut self) -> Result<()> {
        let d = self.d.as_raw();
        let is_smooth = d.nesting().is_periodic && self.data.censored.is_none();
        if is_smooth
            || d.support().is_atomic()
            || d.structure().instance().is_some() && !d.event_shape().is_empty()
            || self.positions()?.is_empty()
        {
            return Ok(());
        }
        // Ends and bounds come in pairs.
        let groups = d.landmarks(false)?;
        let indices = groups
            .iter()
            .flat_map(|group| {
                (0..group.points.len()).map(|k| (group.feature != Feature::Kink).then_some(k))
            })
            .try_vec()?;
        let (state, before) = (
            State { x: self.numbers(), holds: vec![Hold::Free; self.axes.len()] },
            self.positions()?,
        );
        // For each landmark: how many axes move it, the last of those, and whether it does so directly.
        let mut movers = before.iter().map(|_| (0, 0, false)).try_vec()?;
        for (i, &x) in state.x.iter().enumerate() {
            let mut taken = None;
            for share in [1e-6, -1e-6, 1e-15, -1e-15].into_iter().filter(|_| x.is_finite()) {
                let trial = x + share
                    * if x == 0.0 { self.axes[i].unit.min(1e3 * self.range) } else { x.abs() };
                if self.go_to(&state.with(i, trial, Hold::Free))? {
                    taken = Some(trial);
                    break;
                }
            }
            let Some(trial) = taken else { continue };
            for (place, &after) in self
                .positions()?
                .iter()
                .enumerate()
                .filter(|pair| before[pair.0].is_finite() && *pair.1 != before[pair.0])
            {
                movers[place] = (movers[place].0 + 1, i, before[place] == x && after == trial);
            }
        }
        for (place, (_, i, is_direct)) in
            movers.into_iter().enumerate().filter(|mover| mover.1.0 == 1)
        {
            let axis = &mut self.axes[i];
            if axis.landmark.is_none() {
                (axis.landmark, axis.is_closed) = (
                    Some(Landmark {
                        place,
                        partner: indices[place].map(|k| place - k + (k ^ 1)),
                        is_direct,
                    }),
                    [false; 2],
                );
            }
        }
        if self.axes.iter().any(|axis| axis.landmark.is_some()) {
            self.knots = self.data.knots()?;
        }
        let range = Some(self.range).filter(|range| range.is_normal());
        for i in (0..self.axes.len()).filter(|&i| self.is_direct(i)).collect::<Vec<_>>() {
            self.axes[i].unit = range.unwrap_or(self.axes[i].unit);
            // It seems positive or a chance wherever another end bounds it, and may cross 0 with that.
            let is_relative = (0..self.axes.len()).any(|other| {
                other != i && self.is_direct(other) && self.axes[other].param != self.axes[i].param
            });
            if is_relative || self.axes[i].chart.is_logit() || state.x[i] == 0.0 {
                self.axes[i].chart = Chart::Linear;
            }
        }
        self.go_to(&state).map(drop)
    }

    pub(super) fn is_direct(&self, axis: usize) -> bool {
        self.axes[axis].landmark.is_some_and(|landmark| landmark.is_direct)
    }

    /// That of an axis's landmark; NaN in an invalid state.
    pub(super) fn position(&mut self, state: &State, axis: usize) -> Result<f64> {
        Ok(match self.axes[axis].landmark {
            Some(landmark) if landmark.is_direct => state.x[axis],
            Some(landmark) => {
                if self.go_to(state)? {
                    self.positions()?[landmark.place]
                } else {
                    f64::NAN
                }
            }
            None => f64::NAN,
        })
    }

    /// The number of an axis that puts its landmark at `target`, by the secant method; or NaN.
    pub(super) fn number_for(&mut self, state: &State, axis: usize, target: f64) -> Result<f64> {
        if self.is_direct(axis) {
            return Ok(target);
        }
        let (chart, mut x) = (self.axes[axis].chart, state.x[axis]);
        let (mut miss, mut step) =
            (self.position(state, axis)? - target, 1e-6 * x.abs().max(1e-3) / chart.slope(x));
        for round in 0..200 {
            let next = chart.moved(x, step);
            let own = self.position(&state.with(axis, next, Hold::Free), axis)? - target;
            if next == x || miss == 0.0 {
                break;
            } else if own.abs() < miss.abs() || round == 0 && own.is_finite() {
                (step, x, miss) = (chart.step(x, next) * own / (miss - own), next, own);
            } else {
                step *= if round == 0 { -1.0 } else { 0.3 };
            }
        }
        if !(0.0..=1e-12 * (target.abs() + self.range)).contains(&miss.abs()) {
            return Ok(f64::NAN);
        }
        // The rounding of an end decides whether the row there is inside.
        let mut best = (f64::NEG_INFINITY, x);
        for x in [x, x.next_up(), x.next_down(), x.next_up().next_up(), x.next_down().next_down()] {
            let value = self.value(&state.with(axis, x, Hold::Free))?;
            if value > best.0 + 1e-6 {
                best = (value, x);
            }
        }
        Ok(best.1)
    }

    /// How far rounding may leave an axis's landmark from a number of the data that it was put at.
    fn slack(&self, axis: usize, position: f64) -> f64 {
        if self.is_direct(axis) { 0.0 } else { 1e-14 * position.abs() }
    }

    /// If an axis's landmark is at a number of the data, the axis's own number for that.
    pub(super) fn number_at_knot(&mut self, state: &State, axis: usize) -> Result<Option<f64>> {
        let position = self.position(state, axis)?;
        let slack = self.slack(axis, position);
        match self.knots.get(self.knots.partition_point(|&knot| knot < position - slack)) {
            Some(&knot) if knot <= position + slack => {
                Ok(Some(self.number_for(state, axis, knot)?).filter(|x| !x.is_nan()))
            }
            _ => Ok(None),
        }
    }

    pub(super) fn walls(&mut self, state: &State, axis: usize) -> Result<Walls> {
        let position = self.position(state, axis)?;
        let slack = self.slack(axis, position);
        let [below, above] = [
            self.knots.partition_point(|&knot| knot < position - slack).wrapping_sub(1),
            self.knots.partition_point(|&knot| knot <= position + slack),
        ];
        let mut walls = [f64::NAN; 2];
        for place in [below, above].into_iter().filter(|_| !position.is_nan()) {
            if let Some(&knot) = self.knots.get(place) {
                let x = self.number_for(state, axis, knot)?;
                if !x.is_nan() {
                    walls[usize::from(x > state.x[axis])] = x;
                }
            }
        }
        Ok(walls)
    }

    pub(super) fn walls_of_free(&mut self, state: &State) -> Result<Vec<Walls>> {
        state.free().into_iter().map(|axis| self.walls(state, axis)).collect()
    }

    /// The step of each free axis to its nearer wall.
    pub(super) fn room(&self, state: &State, walls: &[Walls]) -> Vec<f64> {
        let step = |i: usize, wall: f64| self.axes[i].chart.step(state.x[i], wall).abs();
        state
            .free()
            .into_iter()
            .zip(walls)
            .map(|(i, walls)| step(i, walls[0]).min(step(i, walls[1])).min(f64::INFINITY))
            .collect()
    }

    /// The state with each end of the support beyond all the data, as far as that is valid.
    pub(super) fn widened(&mut self, mut state: State) -> Result<State> {
        let (Some(&least), Some(&most)) = (self.knots.first(), self.knots.last()) else {
            return Ok(state);
        };
        let (margin, smallest) = (
            0.05 * (most - least).max(1e-3 * most.abs()).max(1e-300),
            self.knots.iter().find(|&&knot| knot > 0.0).copied(),
        );
        self.go_to(&state)?;
        let positions = self.positions()?;
        for i in 0..self.axes.len() {
            let Some(Landmark { place, partner: Some(partner), .. }) = self.axes[i].landmark else {
                continue;
            };
            let is_lower = positions[place] < positions[partner];
            let targets = if is_lower {
                [least - margin, 0.5 * smallest.unwrap_or(f64::NAN)]
            } else {
                [most + margin, f64::NAN]
            };
            for target in targets.into_iter().filter(|&target| {
                if is_lower { target < positions[place] } else { target > positions[place] }
            }) {
                let trial = state.with(i, self.number_for(&state, i, target)?, Hold::Free);
                if self.go_to(&trial)? {
                    state = trial;
                    break;
                }
            }
        }
        Ok(state)
    }
}
