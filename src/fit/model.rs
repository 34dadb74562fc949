//! A log likelihood as a function of the free numbers.

use super::axis::{Axis, Hold, State};
use crate::api::gradient::request::weighted;
use crate::api::raw::RawDistribution;
use crate::define::observations::Observations;
use crate::error::{ErrorKind, Result};
use crate::linalg::dot;
use crate::simd::scalar::ln_1p_minus;
use crate::tensor::{Dense, TryVec};

pub(super) struct Model<'a> {
    pub d: &'a mut dyn RawDistribution,
    pub data: &'a Observations<'a>,
    /// The total weight of the rows.
    pub total: f64,
    /// The greatest number in them less the least.
    pub range: f64,
    /// The float parameters.
    pub values: Vec<Dense>,
    pub names: Vec<String>,
    pub axes: Vec<Axis>,
    /// The parameters whose rows are weights. Each weight has an axis, and the rows are normalised for use.
    pub simplices: Vec<usize>,
    /// The parameters that are factors of correlation matrices. Their diagonals follow from the other elements.
    pub unit_rows: Vec<usize>,
    /// The distinct numbers in the data, rising, if any axis moves a landmark.
    pub knots: Vec<f64>,
    /// The number of each axis when it was last set free.
    pub origin: Vec<f64>,
    /// Whether the search has met an infinite likelihood.
    pub has_met_pole: bool,
}

/// A state with a finite likelihood.
#[derive(Clone)]
pub(super) struct Point {
    pub state: State,
    pub value: f64,
    /// Along the chart of each free axis, for each unit of weight.
    pub gradient: Vec<f64>,
}

impl<'a> Model<'a> {
    pub(super) fn new(d: &'a mut dyn RawDistribution, data: &'a Observations<'a>) -> Result<Self> {
        let names = d.params().floats().map(|param| param.name.to_string()).collect();
        let values = d.params().floats().map(|param| Dense::of(&param.value)).try_vec_ok()?;
        let (axes, simplices, knots, origin) = Default::default();
        Ok(Self {
            d,
            data,
            total: data.total(),
            range: data.range(),
            values,
            names,
            axes,
            simplices,
            unit_rows: Vec::new(),
            knots,
            origin,
            has_met_pole: false,
        })
    }

    /// Says whether the distribution takes these parameters' values as they are now.
    pub(super) fn apply(&mut self, params: impl Iterator<Item = usize>) -> Result<bool> {
        let values: Vec<_> =
            params.map(|param| (self.names[param].as_str(), self.values[param].tensor())).collect();
        match self.d.replace_params(&values) {
            Err(error) if error.kind() == ErrorKind::Shape => Err(error),
            result => Ok(result.is_ok()),
        }
    }

    /// The log likelihood with a parameter as it is now: minus infinity if that is invalid.
    pub(super) fn likelihood_with(&mut self, param: usize) -> Result<f64> {
        if self.apply([param].into_iter())? {
            self.data.value(self.d)
        } else {
            Ok(f64::NEG_INFINITY)
        }
    }

    /// The number of each axis as the parameters are now.
    pub(super) fn numbers(&self) -> Vec<f64> {
        self.axes.iter().map(|axis| self.values[axis.param][axis.elements[0]]).collect()
    }

    fn free_params(&self) -> Vec<usize> {
        let mut params: Vec<_> = self.axes.iter().map(|axis| axis.param).collect();
        params.dedup();
        params
    }

    /// If the distribution takes a state: the sum of each row of weights before it was normalised.
    fn enter(&mut self, state: &State) -> Result<Option<Vec<f64>>> {
        for (i, axis) in self.axes.iter().enumerate() {
            axis.elements
                .iter()
                .for_each(|&element| self.values[axis.param][element] = state.x[state.leader(i)]);
        }
        for &param in &self.unit_rows {
            let width = self.values[param].width();
            for (i, row) in (0..width).cycle().zip(self.values[param].chunks_mut(width)) {
                row[i] = (1.0 - dot(&row[..i], row)).sqrt();
            }
        }
        let mut sums = Vec::new();
        for &param in &self.simplices {
            let width = self.values[param].width();
            for row in self.values[param].chunks_mut(width) {
                let sum: f64 = row.iter().sum();
                row.iter_mut().for_each(|weight| *weight /= sum);
                sums.push(sum);
            }
        }
        Ok(self.apply(self.free_params().into_iter())?.then_some(sums))
    }

    /// Says whether the distribution takes a state.
    pub(super) fn go_to(&mut self, state: &State) -> Result<bool> {
        self.enter(state).map(|sums| sums.is_some())
    }

    /// The likelihood does not see the sum of a row of weights. This term, which is 0 at a sum of 1, keeps it there.
    fn penalty(&self, sums: &[f64]) -> f64 {
        self.total * sums.iter().map(|sum| ln_1p_minus(sum - 1.0)).sum::<f64>()
    }

    /// The log likelihood, or minus infinity if the state is invalid or that is not finite.
    pub(super) fn value(&mut self, state: &State) -> Result<f64> {
        let Some(sums) = self.enter(state)? else { return Ok(f64::NEG_INFINITY) };
        let value = self.data.value(self.d)? + self.penalty(&sums);
        Ok(if value.is_finite() { value } else { f64::NEG_INFINITY })
    }

    /// `None` where the parameters are invalid, or the likelihood or its gradient is not finite.
    pub(super) fn at(&mut self, mut state: State) -> Result<Option<Point>> {
        (0..state.x.len()).for_each(|i| state.x[i] = state.x[state.leader(i)]);
        let Some(sums) = self.enter(&state)? else { return Ok(None) };
        let (free, mut slopes) =
            (self.free_params(), self.values.iter().map(Dense::try_clone).try_vec_ok()?);
        let buffers = slopes
            .iter_mut()
            .enumerate()
            .map(|(j, slopes)| free.contains(&j).then_some(&mut slopes[..]));
        let value = self.data.likelihood(self.d, buffers.collect())? + self.penalty(&sums);
        self.has_met_pole |= value == f64::INFINITY;

        for &param in &self.unit_rows {
            let width = self.values[param].width();
            let rows = slopes[param].chunks_mut(width).zip(self.values[param].chunks(width));
            for (i, (slopes, row)) in (0..width).cycle().zip(rows) {
                (0..i).for_each(|j| slopes[j] -= slopes[i] * row[j] / row[i]);
            }
        }
        let mut sums = sums.into_iter();
        for &param in &self.simplices {
            let width = self.values[param].width();
            for ((slopes, shares), sum) in
                slopes[param].chunks_mut(width).zip(self.values[param].chunks(width)).zip(&mut sums)
            {
                let mean: f64 = shares
                    .iter()
                    .zip(&*slopes)
                    .map(|(&share, &slope)| weighted(share, slope))
                    .sum();
                slopes
                    .iter_mut()
                    .for_each(|slope| *slope = (*slope - mean + self.total * (1.0 - sum)) / sum);
            }
        }
        let mut gradient = vec![0.0; state.x.len()];
        for (i, axis) in self.axes.iter().enumerate() {
            let (leader, slope) = (
                state.leader(i),
                axis.elements.iter().map(|&element| slopes[axis.param][element]).sum::<f64>(),
            );
            if state.holds[leader] == Hold::Free {
                gradient[leader] +=
                    slope * self.axes[leader].chart.slope(state.x[leader]) / self.total;
            }
        }
        let is_finite = value.is_finite() && gradient.iter().all(|slope| slope.is_finite());
        Ok(is_finite.then_some(Point { state, value, gradient }))
    }

    /// The rounding in a log likelihood.
    pub(super) fn noise(&self, value: f64) -> f64 {
        1e-13 * (value.abs() + self.total)
    }
}
