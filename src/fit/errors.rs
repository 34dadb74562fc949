//! Standard errors, from the curvature at a maximum.

use super::axis::{Hold, State};
use super::model::Model;
use super::newton::{FLAT, Summit};
use crate::api::role::Role;
use crate::define::task::Estimate;
use crate::error::Result;
use crate::linalg::{dot, length};
use crate::tensor::{Dense, TryVec};

impl Model<'_> {
    /// At a kink the curvature is no guide, but the sum of the squared slopes of the rows still is.
    fn error_at_kink(&mut self, state: &State, i: usize) -> Result<f64> {
        let (x, mut scores) = (state.x[i], Vec::new());
        let wall = self.walls(state, i)?[1];
        let other =
            x + (0.5 * (wall - x)).min(1e-6 * self.axes[i].unit).max(x.abs().next_up() - x.abs());
        for x in [other, x] {
            self.go_to(&state.with(i, x, Hold::Free))?;
            scores.push(self.data.scores(self.d)?);
        }
        let each = scores[0].len() / self.data.len();
        let rises = scores[0].map(|k, score| match self.data.weight(k / each) {
            0.0 => 0.0,
            weight => weight.sqrt() * (score - scores[1][k]),
        })?;
        Ok((other - x) / length(&rises))
    }

    /// The estimate at a summit, of which it holds the float parameters alone.
    pub(super) fn estimate(&mut self, summit: Summit) -> Result<Estimate> {
        let mut state = summit.point.state;
        for (hold, axis) in state.holds.iter_mut().zip(&self.axes) {
            match *hold {
                _ if axis.role == Role::KinkedLocation => *hold = Hold::Pinned,
                Hold::Coarse => *hold = Hold::Free,
                _ => {}
            }
        }
        let frame = if summit.is_frame_current && summit.frame.free == state.free() {
            Some(summit.frame)
        } else {
            let (walls, point) = (self.walls_of_free(&state)?, self.at(state.clone())?);
            let room = self.room(&state, &walls);
            point.map(|point| self.frame(&point, Some(summit.frame), &room)).transpose()?
        };

        let firsts: Vec<_> = self
            .values
            .iter()
            .scan(0, |next, value| Some(std::mem::replace(next, *next + value.len())))
            .collect();
        let (size, free) = (self.values.iter().map(|value| value.len()).sum(), state.free());
        // A factor of the covariance; and for each element, the error that stands in where that has none.
        let (mut rows, mut stand_ins) =
            (Dense::zeros(&[size, free.len()])?, Dense::zeros(&[size])?);
        for i in 0..self.axes.len() {
            let row = free.iter().position(|&own| own == i).zip(frame.as_ref());
            let row = row.filter(|(row, frame)| {
                frame.is_concave() && self.looseness(&state, frame, *row) < FLAT
            });
            let stand_in = match row {
                None if self.axes[i].role == Role::KinkedLocation => {
                    self.error_at_kink(&state, i)?
                }
                None => f64::NAN,
                Some(_) => 0.0,
            };
            let (axis, root) = (&self.axes[i], self.total.sqrt());
            for place in axis.elements.iter().map(|element| firsts[axis.param] + element) {
                stand_ins[place] = stand_in;
                for (k, step) in row.iter().flat_map(|(row, frame)| frame.row(*row)).enumerate() {
                    rows[place * free.len() + k] = step * axis.chart.slope(state.x[i]) / root;
                }
            }
        }
        self.go_to(&state)?;
        for &param in &self.unit_rows {
            let (values, count) = (&self.values[param], free.len());
            for (index, row) in values.chunks(values.width()).enumerate() {
                // The diagonal moves so as to keep the row's length.
                let (i, first) = (index % row.len(), firsts[param] + index * row.len());
                for j in 0..i {
                    stand_ins[first + i] += stand_ins[first + j];
                    for k in 0..count {
                        rows[(first + i) * count + k] -=
                            row[j] / row[i] * rows[(first + j) * count + k];
                    }
                }
            }
        }
        let mut sums = 0;
        for &param in &self.simplices {
            let (values, count) = (&self.values[param], free.len());
            for (index, shares) in values.chunks(values.width()).enumerate() {
                // Normalising takes from each weight its share of the change in their sum.
                let own = &mut rows[(firsts[param] + index * shares.len()) * count..]
                    [..shares.len() * count];
                for k in 0..count {
                    let change: f64 = own.iter().skip(k).step_by(count).sum();
                    own.iter_mut()
                        .skip(k)
                        .step_by(count)
                        .zip(shares)
                        .for_each(|(slot, share)| *slot -= share * change);
                }
                sums += 1;
            }
        }
        let row = |i: usize| &rows[i * free.len()..][..free.len()];
        let error = |i: usize| if stand_ins[i] == 0.0 { length(row(i)) } else { stand_ins[i] };
        let errors = self
            .values
            .iter()
            .zip(&firsts)
            .map(|(value, first)| value.map(|i, _| error(first + i)));
        let covariance =
            |i: usize, j: usize| if i == j { error(i) * error(i) } else { dot(row(i), row(j)) };
        Ok(Estimate {
            values: self.values.iter().map(Dense::try_clone).try_vec_ok()?,
            errors: errors.try_vec_ok()?,
            covariance: Some(Dense::from_fn(&[size, size], |k| covariance(k / size, k % size))?),
            log_likelihood: self.data.value(self.d)?,
            free: self.axes.len() - sums,
            fault: None,
        })
    }
}
