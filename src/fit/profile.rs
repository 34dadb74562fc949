//! The least and greatest values of a function, over the parameters whose likelihood is near the maximum.
//!
//! Those are the ends of its profile-likelihood interval. Each direction from the maximum meets the edge of that region,
//! so the search is over directions, by the method of Broyden, Fletcher, Goldfarb and Shanno.

use super::Fit;
use super::axis::{Chart, Hold, State};
use super::model::Model;
use crate::api::raw::RawDistribution;
use crate::error::{Error, Result, error};
use crate::linalg::{Definiteness, Lower, add_outer, cholesky, dot, length};
use crate::simd::scalar::ln_1p;
use crate::special::solve::solve;
use crate::tensor::Dense;

/// A function of the distribution.
type Target<'a> = &'a dyn Fn(&dyn RawDistribution) -> Result<f64>;

/// The longest step on a curved chart, after which a parameter stands for its limit.
const FAR: f64 = 30.0;
/// The longest step in all, in standard errors.
const REACH: f64 = 1e9;

fn not_found() -> Error {
    error!(Value, "the search for an end of the interval did not settle")
}

struct Region<'a> {
    model: Model<'a>,
    target: Target<'a>,
    centre: State,
    /// Turns steps in standard errors into steps on the charts.
    factor: Dense,
    /// The log likelihood at the maximum, and how far it may fall.
    top: f64,
    fall: f64,
}

/// A point on the edge.
struct Edge {
    radius: f64,
    /// The function there, on a scale that grows slowly, and its derivatives in the direction.
    height: f64,
    slopes: Vec<f64>,
}

impl Region<'_> {
    fn lower(&self) -> Lower<'_> {
        Lower(&self.factor, self.centre.x.len())
    }

    /// The steps on the charts, for a step of this length in a direction.
    fn steps(&self, direction: &[f64], radius: f64) -> Vec<f64> {
        let step = |i: usize| dot(self.lower().row(i), direction) * radius / length(direction);
        (0..direction.len()).map(step).collect()
    }

    fn is_far(&self, axis: usize, step: f64) -> bool {
        self.model.axes[axis].chart != Chart::Linear && step.abs() > FAR
    }

    fn state(&self, steps: &[f64]) -> State {
        let moved = |(i, &step): (usize, &f64)| {
            let step = if self.is_far(i, step) { FAR.copysign(step) } else { step };
            self.model.axes[i].chart.moved(self.centre.x[i], step)
        };
        State { x: steps.iter().enumerate().map(moved).collect(), ..self.centre.clone() }
    }

    /// The function, or NaN where the parameters are invalid.
    fn target(&mut self, steps: &[f64]) -> Result<f64> {
        if self.model.go_to(&self.state(steps))? {
            (self.target)(self.model.d)
        } else {
            Ok(f64::NAN)
        }
    }

    /// Its derivatives in the steps of one standard error, by differences.
    fn target_slopes(&mut self, steps: &[f64]) -> Result<Vec<f64>> {
        let slope = |j: usize| {
            let mut at = |shift: f64| {
                let moved = |(i, step): (usize, &f64)| step + shift * self.lower().row(i)[j];
                self.target(&Vec::from_iter(steps.iter().enumerate().map(moved)))
            };
            Ok((at(1e-4)? - at(-1e-4)?) / 2e-4)
        };
        (0..steps.len()).map(slope).collect()
    }

    /// The log likelihood, and its derivatives in the steps of one standard error.
    fn likelihood(&mut self, steps: &[f64]) -> Result<Option<(f64, Dense)>> {
        let Some(point) = self.model.at(self.state(steps))? else { return Ok(None) };
        let slope =
            |(i, own): (usize, &f64)| own * self.model.total * f64::from(!self.is_far(i, steps[i]));
        let slopes = Vec::from_iter(point.gradient.iter().enumerate().map(slope));
        Ok(Some((point.value, self.lower().transposed_product(&slopes)?)))
    }

    /// Where a direction meets the edge. The height is that of `(function - middle)/unit`.
    fn edge(&mut self, direction: &[f64], guess: f64, [middle, unit]: [f64; 2]) -> Result<Edge> {
        let (size, mut fault) = (length(direction), None);
        let radius = solve((0.0, REACH), guess, &mut |radius| match self
            .likelihood(&self.steps(direction, radius))
        {
            Ok(Some((value, slopes))) => {
                ((self.top - value) / self.fall - 1.0, -dot(&slopes, direction) / size / self.fall)
            }
            Ok(None) => (1e3, f64::NAN),
            Err(error) => (fault.get_or_insert(error), (f64::NAN, f64::NAN)).1,
        });
        fault.map_or(Ok(()), Err)?;
        let steps = self.steps(direction, radius);
        let (rise, slopes) = ((self.target(&steps)? - middle) / unit, self.target_slopes(&steps)?);
        let normal = match self.likelihood(&steps)? {
            Some((_, normal)) if radius < 0.5 * REACH => normal.to_vec(),
            _ => direction.to_vec(),
        };
        // The radius changes with the direction so as to stay on the edge.
        let along = dot(&slopes, direction) / dot(&normal, direction);
        let scale = radius / size / unit / (1.0 + rise.abs());
        let slopes = slopes.iter().zip(normal).map(|(own, normal)| scale * (own - along * normal));
        Ok(Edge { radius, height: ln_1p(rise.abs()).copysign(rise), slopes: slopes.collect() })
    }

    /// The function at the point of the edge, or its limit if a parameter has run off there.
    fn conclude(&mut self, steps: &[f64], radius: f64, middle: f64) -> Result<f64> {
        let mut nearer = |share: f64| {
            let own = |(i, &step): (usize, &f64)| match self.is_far(i, step) {
                true => share * FAR.copysign(step),
                false if radius > 0.5 * REACH && self.model.axes[i].chart == Chart::Linear => {
                    share * step
                }
                false => step,
            };
            self.target(&Vec::from_iter(steps.iter().enumerate().map(own)))
        };
        let (last, before) = (nearer(1.0)?, nearer(0.75)?);
        Ok(match last - before {
            0.0 => last,
            change if change.abs() > 1e-4 * (last - middle).abs() => f64::INFINITY * change,
            change if last.abs() < change.abs() => 0.0,
            _ => last,
        })
    }

    /// The greatest value for a `sign` of 1, and the least for -1.
    fn extreme(&mut self, sign: f64) -> Result<f64> {
        let count = self.centre.x.len();
        let (middle, slopes) =
            (self.target(&vec![0.0; count])?, self.target_slopes(&vec![0.0; count])?);
        let scale = [middle, sign * length(&slopes)];
        if !(middle.is_finite() && scale[1].is_normal()) {
            return Err(error!(
                Value,
                "the function must be finite at the fit, and change with its parameters"
            ));
        }
        let mut direction = Vec::from_iter(slopes.iter().map(|slope| slope / scale[1]));
        let mut edge = self.edge(&direction, (2.0 * self.fall).sqrt(), scale)?;
        let mut inverse = Dense::from_fn(&[count, count], |k| f64::from(k % (count + 1) == 0))?;
        let times =
            |matrix: &Dense, x: &[f64]| Vec::from_iter(matrix.chunks(count).map(|row| dot(row, x)));
        for _ in 0..100 + 10 * count {
            let mut step = times(&inverse, &edge.slopes);
            let (gain, mut better) = (dot(&step, &edge.slopes), None);
            let mut share = (0.5 * length(&direction) / length(&step)).min(1.0);
            while better.is_none() && share * gain > 1e-14 {
                let trial =
                    Vec::from_iter(direction.iter().zip(&step).map(|(x, step)| x + share * step));
                match self.edge(&trial, edge.radius, scale)? {
                    own if own.height > edge.height + 1e-4 * share * gain => {
                        better = Some((trial, own))
                    }
                    _ => share *= 0.5,
                }
            }
            let Some((trial, next)) = better else {
                let end =
                    self.conclude(&self.steps(&direction, edge.radius), edge.radius, middle)?;
                // At a kink the slopes do not vanish.
                let is_settled = gain < 1e-8 || end.is_infinite() || !self.model.knots.is_empty();
                return if is_settled && !end.is_nan() { Ok(end) } else { Err(not_found()) };
            };
            step.iter_mut().for_each(|step| *step *= share);
            let change =
                Vec::from_iter(edge.slopes.iter().zip(&next.slopes).map(|(old, new)| old - new));
            let (curvature, image) = (dot(&step, &change), times(&inverse, &change));
            if curvature > 0.0 {
                add_outer(
                    (1.0 + dot(&change, &image) / curvature) / curvature,
                    &step,
                    &step,
                    &mut inverse,
                );
                add_outer(-1.0 / curvature, &step, &image, &mut inverse);
                add_outer(-1.0 / curvature, &image, &step, &mut inverse);
            }
            (direction, edge) = (trial, next);
        }
        Err(not_found())
    }
}

impl Fit<'_> {
    /// The least and greatest values of `target` where the log likelihood is within `fall` of the maximum near `d`,
    /// which is in f64. The parameters that are `held` stay as they are.
    pub(crate) fn extremes(
        &self,
        d: &mut dyn RawDistribution,
        held: &[&str],
        target: Target<'_>,
        fall: f64,
    ) -> Result<[f64; 2]> {
        let weights = self.checked_weights(&[])?;
        let data = self.observations(weights.as_ref());
        data.check(crate::api::support::Support::REAL)?;
        let mut model = Model::new(d, &data)?;
        for (place, name) in model.names.clone().iter().enumerate() {
            let own = name.strip_prefix("components.");
            if !held.contains(&name.as_str()) {
                model.free(place, own.is_some_and(|own| self.shared.contains(&own)))?;
            }
        }
        model.drop_redundant()?;
        let (estimate, count) = (model.maximise()?, model.axes.len());
        estimate.fault.map_or(Ok(()), Err)?;
        let centre = State { x: model.numbers(), holds: vec![Hold::Free; count] };

        let place = |i: usize| {
            let before = &model.values[..model.axes[i].param];
            before.iter().map(|value| value.len()).sum::<usize>() + model.axes[i].elements[0]
        };
        let slope = |i: usize| model.axes[i].chart.slope(centre.x[i]);
        let all = estimate.covariance.ok_or_else(not_found)?;
        // Weights that add up to 1 have a singular covariance.
        let ridge = if model.simplices.is_empty() { 1e-12 } else { 0.1 };
        let covariance = Dense::from_fn(&[count, count], |k| {
            let (i, j) = (k / count, k % count);
            all[place(i) * all.width() + place(j)] / slope(i) / slope(j)
                * (1.0 + ridge * f64::from(i == j))
        })?;
        let mut factor = Dense::zeros(&[count, count])?;
        if covariance.iter().any(|own| !own.is_finite())
            || cholesky(&covariance, count, 0.0, &mut factor) != Definiteness::Positive
        {
            return Err(error!(
                Value,
                "a profile needs a standard error for each free parameter, and one at an end or a limit has none"
            ));
        }
        let mut region =
            Region { model, target, centre, factor, top: estimate.log_likelihood, fall };
        Ok([region.extreme(-1.0)?, region.extreme(1.0)?])
    }
}
