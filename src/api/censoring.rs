//! Observations of which some are known only to lie beyond a point or in an interval.

use std::sync::Arc;

use crate::api::operations::TailOp;
use crate::api::raw::RawDistribution;
use crate::api::shell::expect_ordered;
use crate::dtype::Element;
use crate::error::{Result, error};
use crate::tensor::shape::broadcast;
use crate::tensor::{AsTensor, Dense, Slab, TensorMut, TensorRef, TryVec};

/// What is known of one observation `X`, given the number `x` in its row.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Mark {
    /// `X = x`.
    Exact,
    /// `X ≤ x`.
    Left,
    /// `X > x`.
    Right,
    /// `x < X ≤` this.
    Interval(f64),
}

/// Observations with a censoring mark each, for
/// [`log_prob_censored`](crate::TailsExt::log_prob_censored).
///
/// ```
/// use variate::{CensoredData, Mark, prelude::*};
///
/// let weeks = CensoredData::new([2.0, 3.0, 1.0], [Mark::Exact, Mark::Right, Mark::Interval(4.0)])?;
/// assert_eq!(Exponential::new(1.0)?.log_prob_censored(&weeks)?[1], -3.0);
/// # Ok::<(), variate::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CensoredData {
    /// Each observation is in `(low, high]`, or exact where the two are equal.
    pub(crate) low: Arc<Dense>,
    pub(crate) high: Arc<Dense>,
    /// Each was recorded only because it is above this.
    pub(crate) entry: Option<Arc<Dense>>,
}

/// Which operation scores a row.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Known {
    Exactly,
    AtMost,
    Above,
    Between,
}

impl Known {
    pub(crate) const ALL: [Self; 4] = [Self::Exactly, Self::AtMost, Self::Above, Self::Between];

    pub(crate) fn of(low: f64, high: f64) -> Self {
        match (low, high) {
            _ if low == high => Self::Exactly,
            (f64::NEG_INFINITY, _) => Self::AtMost,
            (_, f64::INFINITY) => Self::Above,
            _ => Self::Between,
        }
    }
}

impl CensoredData {
    /// From numbers, and one mark for each in row-major order.
    pub fn new<V: Element>(
        values: impl AsTensor<V>,
        marks: impl IntoIterator<Item = Mark>,
    ) -> Result<Self> {
        Self::marked(Dense::of(&values.as_tensor())?, &mut marks.into_iter())
    }

    fn marked(values: Dense, marks: &mut dyn Iterator<Item = Mark>) -> Result<Self> {
        let marks = marks.take(values.len() + 1).try_vec()?;
        if marks.len() != values.len() {
            let given = if marks.len() > values.len() {
                "more".to_owned()
            } else {
                marks.len().to_string()
            };
            return Err(error!(Shape, "{} values need as many marks, not {given}", values.len()));
        }
        let low = values.map(|i, x| if marks[i] == Mark::Left { f64::NEG_INFINITY } else { x })?;
        let high = values.mapped(|i, x| match marks[i] {
            Mark::Exact | Mark::Left => x,
            Mark::Right => f64::INFINITY,
            Mark::Interval(end) => end,
        });
        if let Some(i) =
            (0..low.len()).find(|&i| matches!(marks[i], Mark::Interval(_)) && low[i] >= high[i])
        {
            return Err(error!(
                Value,
                "an interval must end above its start, but that of row {i} is from {} to {}",
                low[i],
                high[i]
            ));
        }
        Ok(Self::of([low, high]))
    }

    pub(crate) fn of([low, high]: [Dense; 2]) -> Self {
        Self { low: low.into(), high: high.into(), entry: None }
    }

    /// Marks each observation as one that was recorded only because it is above its `entry`, which broadcasts to the
    /// observations. Its likelihood is then conditional on that. An entry of minus infinity is none.
    ///
    /// # Lifetimes of people who joined a study at different ages
    ///
    /// ```
    /// use variate::{CensoredData, Fit, prelude::*};
    ///
    /// let ages = CensoredData::right([71.0, 80.0, 77.0], [false, true, false])?;
    /// let fit = Fit::censored(&ages.with_entry([70.0, 75.0, 73.0])?).run::<Exponential>()?;
    /// // There were two deaths in ten years at risk.
    /// assert!((fit.distribution.param_one("rate")? - 0.2).abs() < 1e-9);
    /// # Ok::<(), variate::Error>(())
    /// ```
    #[doc(alias("left_truncation", "delayed_entry", "late_entry"))]
    pub fn with_entry<V: Element>(self, entry: impl AsTensor<V>) -> Result<Self> {
        Dense::broadcast(&entry.as_tensor(), self.shape()).and_then(|entry| self.entered(entry))
    }

    fn entered(self, entry: Dense) -> Result<Self> {
        let is_impossible = |&i: &usize| {
            self.high[i] <= entry[i] || entry[i].is_nan() && !(self.low[i] - self.high[i]).is_nan()
        };
        if let Some(i) = (0..entry.len()).find(is_impossible) {
            return Err(error!(
                Value,
                "an observation must be above its entry, but that at position {i} is at most {}, and entered at {}",
                self.high[i],
                entry[i]
            ));
        }
        let low = self.low.map(|i, low| if low < entry[i] { entry[i] } else { low })?;
        Ok(Self { low: low.into(), entry: Some(entry.into()), ..self })
    }

    /// With each of its tensors replaced by a part.
    pub(crate) fn part(&self, take: &dyn Fn(&TensorRef<'_>) -> Result<Dense>) -> Result<Self> {
        let own = |whole: &Arc<Dense>| take(&whole.tensor()).map(Arc::new);
        let entry = self.entry.as_ref().map(own).transpose()?;
        Ok(Self { low: own(&self.low)?, high: own(&self.high)?, entry })
    }

    /// Survival data: `X > x` where `censored`, else `X = x`. The two broadcast.
    pub fn right<V: Element>(
        values: impl AsTensor<V>,
        censored: impl AsTensor<bool>,
    ) -> Result<Self> {
        Self::flagged(&values.as_tensor(), &censored.as_tensor(), Mark::Right)
    }

    /// Data with a limit of detection: `X ≤ x` where `censored`, else `X = x`. The two broadcast.
    pub fn left<V: Element>(
        values: impl AsTensor<V>,
        censored: impl AsTensor<bool>,
    ) -> Result<Self> {
        Self::flagged(&values.as_tensor(), &censored.as_tensor(), Mark::Left)
    }

    fn flagged(values: &TensorRef<'_>, flags: &TensorRef<'_>, mark: Mark) -> Result<Self> {
        let [values, flags] = together([values, flags])?;
        Self::marked(
            values,
            &mut flags.iter().map(|&flag| if flag == 0.0 { Mark::Exact } else { mark }),
        )
    }

    /// `low < X ≤ high`, where an end may be infinite; or `X = low` where the two are equal.
    pub fn between<V: Element, W: Element>(
        low: impl AsTensor<V>,
        high: impl AsTensor<W>,
    ) -> Result<Self> {
        expect_ordered(&low.as_tensor(), &high.as_tensor())?;
        together([&low.as_tensor(), &high.as_tensor()]).map(Self::of)
    }

    /// The shape of the observations.
    pub fn shape(&self) -> &[usize] {
        self.low.shape()
    }

    pub(crate) fn write_scores(&self, d: &dyn RawDistribution, out: TensorMut<'_>) -> Result<()> {
        out.fill_slabs(0, d.batch_shape(), 4, &|slab| {
            self.slab_scores(d, slab, &slab.read(&self.low.tensor(), &[])?)
        })
    }

    /// The scores of a slab, whose lower ends are given.
    pub(crate) fn slab_scores(
        &self,
        d: &dyn RawDistribution,
        slab: &Slab<'_>,
        low: &Dense,
    ) -> Result<Dense> {
        let scores = Self::scores(d, low, &slab.read(&self.high.tensor(), &[])?)?;
        let Some(entry) = &self.entry else { return Ok(scores) };
        let survivals = d.tails(TailOp::LogSf, &slab.read(&entry.tensor(), &[])?.tensor())?;
        Ok(scores.mapped(|i, own| if own == f64::NEG_INFINITY { own } else { own - survivals[i] }))
    }

    /// Of ends to whose shape the batch broadcasts.
    pub(crate) fn scores(d: &dyn RawDistribution, low: &Dense, high: &Dense) -> Result<Dense> {
        if !d.event_shape().is_empty() {
            return Err(crate::error::unsupported("censoring a vector"));
        }
        let (kind, mut results) =
            (|i: usize| Known::of(low[i], high[i]), Dense::zeros(low.shape())?);
        for known in
            Known::ALL.into_iter().filter(|&known| (0..low.len()).any(|i| kind(i) == known))
        {
            let own = match known {
                Known::Exactly => d.scores(&low.tensor()),
                Known::AtMost => d.tails(TailOp::LogCdf, &high.tensor()),
                Known::Above => d.tails(TailOp::LogSf, &low.tensor()),
                Known::Between => {
                    d.intervals(&low.only(|i| kind(i) == known)?.tensor(), &high.tensor())
                }
            }?;
            results = results.mapped(|i, other| if kind(i) == known { own[i] } else { other });
        }
        Ok(results)
    }
}

fn together(tensors: [&TensorRef<'_>; 2]) -> Result<[Dense; 2]> {
    let shape = broadcast(tensors[0].shape(), tensors[1].shape())?;
    Ok([Dense::broadcast(tensors[0], &shape)?, Dense::broadcast(tensors[1], &shape)?])
}
