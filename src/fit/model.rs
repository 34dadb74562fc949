//! A log likelihood as a function of unconstrained coordinates.

use super::observations::Observations;
use crate::distribution::RawDistribution;
use crate::error::Result;
use crate::simd::scalar::{exp, ln};
use crate::special::logs::of::{logit, sigmoid};
use crate::tensor::Dense;

/// How an unconstrained coordinate gives a parameter.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Chart {
    Linear,
    Logit,
    /// It is the log of the distance from this edge, on the side of this sign.
    Log(f64, f64),
}

impl Chart {
    pub(super) const POSITIVE: Self = Self::Log(0.0, 1.0);

    fn coordinate(self, value: f64) -> f64 {
        match self {
            Self::Linear => value,
            Self::Logit => logit(value),
            Self::Log(edge, side) => ln(side * (value - edge)),
        }
    }

    /// The parameter, and its derivative.
    fn value(self, u: f64) -> (f64, f64) {
        match self {
            Self::Linear => (u, 1.0),
            Self::Logit => (sigmoid(u), sigmoid(u) * sigmoid(-u)),
            Self::Log(edge, side) => (edge + side * exp(u), side * exp(u)),
        }
    }
}

/// One free coordinate.
#[derive(Clone)]
pub(super) struct Axis {
    /// The float parameter that it sets, and the elements that it sets alike.
    pub param: usize,
    pub elements: Vec<usize>,
    /// An element that moves against it, so that their sum stays the same.
    pub against: Option<usize>,
    pub chart: Chart,
    /// The change in the coordinate that one observation would notice.
    pub unit: f64,
    /// The length of 1 in a linear coordinate, so that its curvature stays in range.
    size: f64,
}

impl Axis {
    pub(super) fn new(param: usize, elements: Vec<usize>, chart: Chart, unit: f64) -> Self {
        let size = if (1e-50..1e50).contains(&unit) { 1.0 } else { unit };
        Self { param, elements, against: None, chart, unit: unit / size, size }
    }

    /// The parameter, and its derivative.
    pub(super) fn value(&self, u: f64) -> (f64, f64) {
        let (value, slope) = self.chart.value(u * self.size);
        (value, slope * self.size)
    }
}

pub(super) struct Model<'a> {
    pub d: &'a mut dyn RawDistribution,
    pub data: &'a Observations<'a>,
    /// The float parameters.
    pub values: Vec<Dense>,
    pub axes: Vec<Axis>,
    names: Vec<String>,
}

/// A point with a finite likelihood.
pub(super) struct Point {
    pub u: Vec<f64>,
    pub value: f64,
    pub gradient: Vec<f64>,
}

impl<'a> Model<'a> {
    pub(super) fn new(d: &'a mut dyn RawDistribution, data: &'a Observations<'a>) -> Result<Self> {
        let (names, values): (_, Vec<_>) = d
            .params()
            .floats()
            .map(|param| (param.name.to_string(), Dense::of(&param.value)))
            .unzip();
        Ok(Self {
            d,
            data,
            values: values.into_iter().collect::<Result<_>>()?,
            axes: Vec::new(),
            names,
        })
    }

    pub(super) fn place(&self, name: &str) -> Option<usize> {
        self.names.iter().position(|own| own == name)
    }

    pub(super) fn name(&self, place: usize) -> &str {
        &self.names[place]
    }

    /// Says whether the distribution takes the values as they are now.
    fn apply(&mut self) -> bool {
        let names = self.names.iter().map(String::as_str);
        let values: Vec<_> = names.zip(self.values.iter().map(Dense::tensor)).collect();
        self.d.replace_params(&values).is_ok()
    }

    /// The log likelihood at the values as they are now: minus infinity if they are invalid.
    pub(super) fn likelihood(&mut self) -> Result<f64> {
        if self.apply() { self.data.value(self.d) } else { Ok(f64::NEG_INFINITY) }
    }

    /// Frees the elements of a parameter; if `shared`, as one along its first axis.
    pub(super) fn free(&mut self, param: usize, shared: bool) {
        let (value, name) = (
            self.values[param].clone(),
            self.names[param].rsplit('.').next().unwrap_or_default().to_owned(),
        );
        let has_axis = self.d.params().floats().nth(param).is_some_and(|own| own.own_rank > 0);
        let (width, size) =
            (value.width(), value.len() / if shared { value.shape()[0] } else { 1 });
        // Weights over classes are normalised, so the last of a row is not free.
        let is_normalised = has_axis && ["probs", "logits"].contains(&&*name);
        let is_symmetric = ["covariance", "precision", "scale_matrix"].contains(&&*name);
        for element in (0..size).filter(|&element| value[element].is_finite()) {
            let (i, j) = (element / width % width, element % width);
            if is_normalised && j == width - 1
                || (is_symmetric || name.ends_with("cholesky")) && j > i
            {
                continue;
            }
            let (corner, mirror) =
                (element - j - if is_symmetric { i * width } else { 0 }, is_symmetric && i != j);
            let own = [element].into_iter().chain(mirror.then_some(corner + j * width + i));
            let against = (is_normalised && name == "probs").then_some(corner + width - 1);
            let chart = if mirror || against.is_some() {
                Chart::Linear
            } else {
                self.chart(param, element)
            };
            let unit = match chart {
                _ if mirror => {
                    (value[corner + i * (width + 1)] * value[corner + j * (width + 1)]).sqrt()
                }
                Chart::Linear => {
                    Some(value[element].abs()).filter(|size| *size > 0.0).unwrap_or(1.0)
                }
                _ => 1.0,
            };
            let elements = own.flat_map(|first| (first..value.len()).step_by(size)).collect();
            self.axes.push(Axis { against, ..Axis::new(param, elements, chart, unit) });
        }
    }

    /// The chart of an element, from the values that the distribution refuses for it.
    fn chart(&mut self, param: usize, element: usize) -> Chart {
        let own = self.values[param][element];
        let mut takes = |value: f64| {
            self.values[param][element] = value;
            self.apply()
        };
        let chart = if own <= 0.0 || takes(-own) {
            Chart::Linear
        } else if own < 1.0 && !takes(2.0) {
            Chart::Logit
        } else {
            Chart::POSITIVE
        };
        takes(own);
        chart
    }

    pub(super) fn coordinates(&self) -> Vec<f64> {
        self.axes
            .iter()
            .map(|axis| {
                axis.chart.coordinate(self.values[axis.param][axis.elements[0]]) / axis.size
            })
            .collect()
    }

    /// Says whether the distribution takes these coordinates.
    pub(super) fn go_to(&mut self, u: &[f64]) -> bool {
        for (axis, &u) in self.axes.iter().zip(u) {
            let (values, new) = (&mut self.values[axis.param], axis.value(u).0);
            axis.against
                .into_iter()
                .for_each(|other| values[other] -= new - values[axis.elements[0]]);
            axis.elements.iter().for_each(|&element| values[element] = new);
        }
        self.apply()
    }

    /// `None` where the parameters are invalid, or the likelihood or its gradient is not finite.
    pub(super) fn at(&mut self, u: Vec<f64>) -> Result<Option<Point>> {
        let (before, mut slopes) = (self.values.clone(), self.values.clone());
        if !u.iter().all(|u| u.is_finite()) || !self.go_to(&u) {
            self.values = before;
            return Ok(None);
        }
        let is_free = |param: usize| self.axes.iter().any(|axis| axis.param == param);
        let value = self.data.likelihood(
            self.d,
            slopes
                .iter_mut()
                .enumerate()
                .map(|(j, slopes)| is_free(j).then_some(&mut slopes[..]))
                .collect(),
        )?;
        let along = |(axis, &u): (&Axis, &f64)| {
            let own = &slopes[axis.param];
            (axis.elements.iter().map(|&element| own[element]).sum::<f64>()
                - axis.against.map_or(0.0, |other| own[other]))
                * axis.value(u).1
        };
        let gradient: Vec<_> = self.axes.iter().zip(&u).map(along).collect();
        Ok((value.is_finite() && gradient.iter().all(|slope| slope.is_finite())).then_some(Point {
            u,
            value,
            gradient,
        }))
    }
}
