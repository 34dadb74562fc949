//! The data of a fit, as its first guess reads them.

use crate::define::task::Task;
use crate::error::Result;
use crate::tensor::TryVec;

/// The weighted data of one fit. A number stands for each censored row.
#[derive(Debug)]
pub struct Sample {
    /// Rising, each with its weight.
    points: Vec<(f64, f64)>,
    total: f64,
    fixed: Vec<Option<f64>>,
    pub(crate) is_censored: bool,
}

impl Sample {
    pub(crate) fn of(task: &Task<'_>) -> Result<Self> {
        let (data, support) = (&task.data, task.form.support());
        let mut points =
            data.rows().map(|row| (data.stand_in(row, support), data.weight(row))).try_vec()?;
        points.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.total_cmp(&b.1)));
        let (total, fixed) = (
            points.iter().map(|point| point.1).sum(),
            (0..task.fixed.len()).map(|place| task.fixed_number(place)),
        );
        Ok(Self { points, total, fixed: fixed.collect(), is_censored: data.censored.is_some() })
    }

    /// The value of the parameter at this place, if the fit holds it fixed.
    pub fn fixed(&self, place: usize) -> Option<f64> {
        *self.fixed.get(place)?
    }

    /// The least and the greatest value.
    pub fn ends(&self) -> (f64, f64) {
        (self.points[0].0, self.points[self.points.len() - 1].0)
    }

    /// The mean of a function of the values.
    pub fn mean_of(&self, f: impl Fn(f64) -> f64) -> f64 {
        self.points.iter().map(|&(x, weight)| weight * f(x)).sum::<f64>() / self.total
    }

    /// The mean and the standard deviation.
    pub fn moments(&self) -> (f64, f64) {
        self.moments_of(|x| x)
    }

    /// The mean and the standard deviation of a function that only rises or only falls.
    pub fn moments_of(&self, f: fn(f64) -> f64) -> (f64, f64) {
        let (mean, (low, high)) = (self.mean_of(f), self.ends());
        let unit = (f(high) - f(low)).abs().max(f64::MIN_POSITIVE);
        (mean, unit * self.mean_of(|x| ((f(x) - mean) / unit) * ((f(x) - mean) / unit)).sqrt())
    }

    /// The middle value.
    pub fn median(&self) -> f64 {
        self.quantile(0.5)
    }

    /// The least size of a value.
    pub(crate) fn least_size(&self) -> f64 {
        self.points.iter().fold(f64::INFINITY, |least, point| least.min(point.0.abs()))
    }

    /// Half the distance between the quartiles.
    pub(crate) fn half_range(&self) -> f64 {
        0.5 * (self.quantile(0.75) - self.quantile(0.25))
    }

    /// The value below which this share of the weight lies. Between two values, it is their middle.
    pub fn quantile(&self, level: f64) -> f64 {
        let mut sums = self
            .points
            .iter()
            .scan(0.0, |sum, point| {
                *sum += point.1;
                Some(*sum)
            })
            .enumerate();
        match sums.find(|pair| pair.1 >= level * self.total) {
            Some((i, sum)) if sum == level * self.total && i + 1 < self.points.len() => {
                self.points[i].0.midpoint(self.points[i + 1].0)
            }
            found => self.points[found.map_or(self.points.len() - 1, |pair| pair.0)].0,
        }
    }
}
