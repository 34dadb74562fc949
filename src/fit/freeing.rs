//! The axes of a parameter. What a distribution refuses, and what it ignores, show their constraints.

use super::axis::{Axis, Chart};
use super::model::Model;
use crate::api::gradient::ext::Grad;
use crate::api::gradient::request::Quantity;
use crate::api::role::Role;
use crate::api::shell::sample_broadcast;
use crate::error::{Result, error};
use crate::linalg::{add_outer, dot, length};
use crate::random::Stream;
use crate::tensor::shape::join;
use crate::tensor::{Dense, TryVec};

/// Each step factorises a matrix of this order.
const MAX_FREE: usize = 1000;

/// How the elements of one distribution's parameter depend on each other.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Plain,
    Weights,
    /// Only their differences count, so the last is not free.
    LogWeights,
    Symmetric,
    Triangular,
}

impl Model<'_> {
    /// The result of `test` while each element of a parameter is `changed`.
    fn trying<R>(
        &mut self,
        param: usize,
        changed: impl FnMut(usize, f64) -> f64,
        test: impl FnOnce(&mut Self) -> Result<R>,
    ) -> Result<R> {
        let trial = self.values[param].map(changed)?;
        let kept = std::mem::replace(&mut self.values[param], trial);
        let result = test(self);
        self.values[param] = kept;
        self.apply([param].into_iter()).and(result)
    }

    fn takes(&mut self, param: usize, changed: impl FnMut(usize, f64) -> f64) -> Result<bool> {
        self.trying(param, changed, |model| model.apply([param].into_iter()))
    }

    fn layout(&mut self, param: usize, role: Role, rank: usize) -> Result<Layout> {
        let (shape, width) = (self.values[param].shape(), self.values[param].width());
        if rank == 2 && width > 1 && shape[shape.len() - 2] == width {
            let nudge = 1e-3 * (self.values[param][0] * self.values[param][width + 1]).abs().sqrt();
            if self.takes(param, |k, x| if k == 1 { x + nudge } else { x })? {
                return Ok(Layout::Plain);
            }
            let is_mirrored = self.takes(param, |k, x| {
                if k == 1 || k == width { x - 1e-3 * nudge.copysign(x) } else { x }
            })?;
            return Ok(if is_mirrored { Layout::Symmetric } else { Layout::Triangular });
        }
        Ok(match role {
            Role::Weights => Layout::Weights,
            Role::LogWeights => Layout::LogWeights,
            Role::Shape if rank == 1 && width > 1 => {
                let own = self.data.value(self.d)?;
                let mut is_blind_to = |change: fn(f64) -> f64| {
                    let value =
                        self.trying(param, |_, x| change(x), |model| model.likelihood_with(param))?;
                    Ok::<_, crate::Error>((value - own).abs() <= self.noise(own))
                };
                let (is_blind_to_scale, is_blind_to_shift) =
                    (is_blind_to(|x| 2.0 * x)?, is_blind_to(|x| x + 1.0)?);
                let (row, is_positive) =
                    (&self.values[param][..width], self.values[param].iter().all(|&x| x > 0.0));
                let is_simplex = (row.iter().sum::<f64>() - 1.0).abs() < 1e-8;
                if is_positive
                    && (is_blind_to_scale && !is_blind_to_shift
                        || is_simplex && !self.takes(param, |_, x| 0.9 * x)?)
                {
                    Layout::Weights
                } else if is_blind_to_shift
                    && !(is_blind_to_scale
                        && is_positive
                        && self.values[param][0] != self.values[param][1])
                {
                    Layout::LogWeights
                } else {
                    Layout::Plain
                }
            }
            _ => Layout::Plain,
        })
    }

    /// The chart of some elements, and which of its limits are valid.
    fn chart(
        &mut self,
        param: usize,
        elements: &[usize],
        is_lone: bool,
    ) -> Result<(Chart, [bool; 2])> {
        let own = self.values[param][elements[0]];
        let mut takes =
            |value: f64| self.takes(param, |k, x| if elements.contains(&k) { value } else { x });
        // Besides 0, a range may end at -1, 1 or 2.
        let mut is_edge = |end: f64, inward: f64| {
            Ok::<_, crate::Error>(
                (own - end) * inward >= 0.0
                    && !takes(end - 1e-15 * inward)?
                    && takes(end + 1e-15 * inward)?,
            )
        };
        let [above_one, below_two, is_signed] = match is_lone {
            true => [
                is_edge(1.0, 1.0)?,
                is_edge(2.0, -1.0)?,
                is_edge(-1.0, 1.0)? && is_edge(1.0, -1.0)?,
            ],
            false => [false; 3],
        };
        let chart = match own {
            _ if is_signed => Chart::Logit(-1.0, 1.0),
            _ if own < 0.0 || takes(-own.clamp(1e-300, 1e300))? => Chart::Linear,
            _ if below_two => Chart::Logit(f64::from(above_one), 2.0),
            _ if own <= 1.0 && !takes(2.0)? && takes(0.5)? => Chart::Logit(0.0, 1.0),
            _ => Chart::Log(f64::from(above_one)),
        };
        Ok((chart, [takes(chart.limits()[0])?, takes(chart.limits()[1])?]))
    }

    /// Frees the elements of a parameter; if `shared`, as one along its first axis.
    pub(super) fn free(&mut self, param: usize, shared: bool) -> Result<()> {
        let (role, rank) = self
            .d
            .params()
            .floats()
            .nth(param)
            .map_or((Role::Shape, 0), |own| (own.role, own.own_rank));
        let (len, width) = (self.values[param].len(), self.values[param].width());
        let size = len / if shared { self.values[param].shape()[0] } else { 1 };
        if size == 0 || !self.apply([param].into_iter())? {
            return Ok(());
        }
        let layout = self.layout(param, role, rank)?;
        let is_square = matches!(layout, Layout::Symmetric | Layout::Triangular);
        let is_correlation = is_square && !self.takes(param, |_, x| 1.001 * x)?;
        if is_correlation && layout == Layout::Triangular {
            self.unit_rows.push(param);
        }
        let is_position = role.is_location() || role == Role::OfTransform;
        let unit = if is_position { self.range.max(1.0) } else { 1.0 };
        for element in 0..size {
            let (i, j) = (element / width % width, element % width);
            let is_spare = match layout {
                Layout::LogWeights => j == width - 1,
                Layout::Symmetric | Layout::Triangular => j > i || is_correlation && j == i,
                _ => false,
            };
            if is_spare {
                continue;
            } else if self.axes.len() == MAX_FREE + self.simplices.len() {
                return Err(error!(
                    Unsupported,
                    "over {MAX_FREE} free numbers are too many for Newton's method"
                ));
            }
            let mirror = (layout == Layout::Symmetric && i != j)
                .then(|| element - i * width - j + j * width + i);
            let elements: Vec<_> = [element]
                .into_iter()
                .chain(mirror)
                .flat_map(|first| (first..len).step_by(size))
                .collect();
            let (chart, is_closed) = match layout {
                Layout::Weights => (Chart::Log(0.0), [true, false]),
                _ if mirror.is_some() || is_correlation => (Chart::Linear, [false; 2]),
                _ => self.chart(param, &elements, rank == 0 && role == Role::Shape)?,
            };
            let diagonal =
                |k: usize| self.values[param][element - i * width - j + k * (width + 1)].abs();
            let unit = match layout {
                Layout::Symmetric => diagonal(i).sqrt() * diagonal(j).sqrt(),
                Layout::Triangular => diagonal(i),
                _ => unit,
            };
            self.axes.push(Axis { param, elements, role, chart, unit, is_closed, landmark: None });
        }
        if layout == Layout::Weights {
            self.simplices.push(param);
            for row in self.values[param].chunks_mut(width) {
                let sum: f64 = row.iter().sum();
                row.iter_mut().for_each(|weight| *weight /= sum);
            }
        }
        Ok(())
    }

    /// Takes away each axis of a transform that other axes can stand in for, as the scale of an affine image
    /// of a normal. Its derivatives at some draws are then a combination of theirs.
    pub(super) fn drop_redundant(&mut self) -> Result<()> {
        let is_optional = |axis: &Axis| axis.role == Role::OfTransform;
        if !self.axes.iter().any(is_optional) {
            return Ok(());
        }
        let (count, of) = (
            2 * self.axes.len() + 16,
            if self.d.event_shape().is_empty() { Quantity::LogCdf } else { Quantity::LogProb },
        );
        let (shape, mut stream) =
            (join(self.d.batch_shape(), self.d.event_shape()), Stream::new(0));
        let (mut slopes, mut columns) = (
            self.values.iter().map(Dense::try_clone).try_vec_ok()?,
            Dense::zeros(&[self.axes.len(), count])?,
        );
        for draw in 0..count {
            let x =
                Dense::collect(&shape, |out| sample_broadcast(self.d, stream.next_call(), out))?;
            let is_free = |param: usize| self.axes.iter().any(|axis| axis.param == param);
            let buffers = slopes
                .iter_mut()
                .enumerate()
                .map(|(j, slopes)| is_free(j).then_some(&mut slopes[..]));
            Grad::<f64>::new(self.d, of, x.tensor())
                .sum_into([None].into_iter().chain(buffers).collect::<Vec<_>>())?;
            if slopes.iter().all(|slopes| slopes.iter().all(|slope| !slope.is_nan())) {
                for (i, axis) in self.axes.iter().enumerate() {
                    columns[i * count + draw] =
                        axis.elements.iter().map(|&element| slopes[axis.param][element]).sum();
                }
            }
        }
        // Gram and Schmidt's process, with the optional axes last.
        let mut order: Vec<_> = (0..self.axes.len()).collect();
        order.sort_by_key(|&i| is_optional(&self.axes[i]));
        let (mut basis, mut is_kept) = (Vec::<Dense>::new(), vec![true; order.len()]);
        for i in order {
            let size = length(&columns[i * count..][..count]);
            let mut column = Dense::from_fn(&[count], |k| columns[i * count + k] / size)?;
            basis
                .iter()
                .chain(&basis)
                .for_each(|other| add_outer(-dot(other, &column), &[1.0], other, &mut column));
            match length(&column) {
                rest if rest > 1e-7 => basis.push(column.mapped(|_, x| x / rest)),
                _ => is_kept[i] = !is_optional(&self.axes[i]),
            }
        }
        let mut is_kept = is_kept.into_iter();
        self.axes.retain(|_| is_kept.next().unwrap_or(true));
        Ok(())
    }
}
