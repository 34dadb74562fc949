//! The weights of the points at which an integrand is sampled.

use crate::api::inversion::if_supported;
use crate::compose::toolkit::*;
use crate::unrounded::leaf::Leaf;

/// Below this log probability, the rounding of a log density is too coarse to integrate.
const FAR: f64 = -1e4;

/// The log densities of unrounded points.
pub(crate) type Scores<'a> = &'a dyn Fn(&Points) -> Result<Dense>;

/// A distribution with a density, over the range of a query.
pub(super) struct Density<'a> {
    d: &'a dyn RawDistribution,
    /// For a range far in a tail: its denser end, and the log density there. For any other, NaN and 0.
    reference: Points,
    pub ln_units: Dense,
}

impl<'a> Density<'a> {
    pub(super) fn new(d: &'a dyn RawDistribution, [low, high]: [&Points; 2]) -> Result<Self> {
        let (mut reference, mut ln_units) =
            (low.map(|_, _| Precise::NAN)?, Dense::zeros(low.shape())?);
        let (first, last) = (low.values()?, high.values()?);
        let scores = [d.scores(&first.tensor())?, d.scores(&last.tensor())?];
        let top = |i: usize| scores[0][i].max(scores[1][i]);
        let may_be_far = |i: usize| (f64::MIN..FAR).contains(&top(i)) && first[i] < last[i];
        if (0..first.len()).any(may_be_far) {
            let masses = if_supported(
                d.intervals(&first.only(may_be_far)?.tensor(), &last.tensor()),
                first.shape(),
            )?;
            for i in (0..masses.len()).filter(|&i| masses[i] < FAR) {
                (reference[i], ln_units[i]) =
                    (if scores[0][i] == top(i) { low[i] } else { high[i] }, top(i));
            }
        }
        Ok(Self { d, reference, ln_units })
    }

    /// The log density of the log of each point's offset, in the units of its element; and its rounding.
    pub(super) fn weights(&self, x: &Points, of_wrapper: Scores<'_>) -> Result<[Dense; 2]> {
        let logs = match self.d.structure().composite() {
            Some(_) => of_wrapper(x)?.mapped(|k, score| score + x[k].offset.ln()),
            None => Leaf::new(self.d)?.scores(x, true)?,
        };
        let (width, mut noise) =
            (self.reference.len(), logs.map(|_, log| 0.5 * f64::EPSILON * log.abs())?);
        if self.ln_units.iter().all(|&unit| unit == 0.0) {
            return Ok([logs, noise]);
        }
        // The fall from the reference is the integral of the slope, by Gauss's rule of three nodes.
        let step = |k: usize| x[k].minus(self.reference[k % width]).value;
        let slopes = |node: f64| {
            self.slopes(&Dense::from_fn(x.shape(), |k| {
                self.reference[k % width].value() + node * step(k)
            })?)
        };
        let [first, middle, last] =
            [slopes(0.5 - 0.15f64.sqrt())?, slopes(0.5)?, slopes(0.5 + 0.15f64.sqrt())?];
        let logs = logs.mapped(|k, log| {
            if !(log.is_finite() && (last[k] - first[k]).abs() < 0.02 * middle[k].abs()) {
                return log - self.ln_units[k % width];
            }
            noise[k] = f64::EPSILON;
            step(k) * (5.0 * (first[k] + last[k]) + 8.0 * middle[k]) / 18.0 + x[k].offset.ln()
        });
        Ok([logs, noise])
    }

    /// The derivatives of the log density, or NaN.
    fn slopes(&self, values: &Dense) -> Result<Dense> {
        let weights = &values.map(|_, x| f64::from(x.is_finite()))?;
        let mut unwanted = (0..self.d.float_count()).map(|_| None).try_vec()?;
        let mut sums = Sums { params: &mut unwanted, by_value: true };
        if_supported(
            sums.pull(self.d, 0, Pulled { of: Quantity::LogProb, values, weights }),
            values.shape(),
        )
    }
}

/// The log masses of points; between two counts, a smooth curve through those of the eight nearest.
pub(super) fn interpolated_masses(d: &dyn RawDistribution, x: &Points) -> Result<Dense> {
    let values = x.values()?;
    let plain = d.scores(&values.tensor())?;
    let is_between = |k: usize| {
        !x[k].is_exact()
            && values[k].is_finite()
            && (values[k].fract() != 0.0 || x[k].rest() != 0.0)
    };
    if !(0..x.len()).any(is_between) {
        return Ok(
            plain.mapped(|k, score| if x[k].offset.is_out_of_range() { f64::NAN } else { score })
        );
    }
    // Past 2^51 the counts that are taken lie further apart, so that all are floats.
    let stride = |k: usize| (2.0 * (values[k].abs().next_up() - values[k].abs())).max(1.0);
    let first = values.map(|k, value| {
        if is_between(k) { ((value / stride(k)).floor() - 3.0) * stride(k) } else { f64::NAN }
    })?;
    let at = |j: usize| d.scores(&first.map(|k, first| first + j as f64 * stride(k))?.tensor());
    let scores = (0..8).map(at).try_vec_ok()?;
    Ok(plain.mapped(|k, plain| {
        if !is_between(k) {
            return if x[k].offset.is_out_of_range() { f64::NAN } else { plain };
        }
        // Neville's recurrence, on the differences from a middle one.
        let (place, middle) = ((values[k] - first[k] + x[k].rest()) / stride(k), scores[3][k]);
        let mut table: [f64; 8] = std::array::from_fn(|j| scores[j][k] - middle);
        for span in 1..8 {
            (0..8 - span).for_each(|j| {
                table[j] += (table[j + 1] - table[j]) * (place - j as f64) / span as f64
            });
        }
        if table[0].is_finite() { middle + table[0] } else { middle }
    }))
}
