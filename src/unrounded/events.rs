//! Unrounded vectors and matrices.

use crate::api::raw::RawDistribution;
use crate::api::support::Support;
use crate::error::Result;
use crate::linalg::{Lower, cholesky};
use crate::special::Wide;
use crate::tensor::shape::unravel;
use crate::tensor::{Dense, TryVec};
use crate::unrounded::leaf::Leaf;
use crate::unrounded::points::Points;

impl Points {
    /// The events of a support, from draws of a density that have been rounded.
    pub(crate) fn of_events(support: Support, events: &Dense) -> Result<Self> {
        if !support.is_factored() {
            return Self::drawn(events);
        }
        let (d, mut factors) = (events.width(), Dense::zeros(events.shape())?);
        for (matrix, factor) in events.chunks(d * d).zip(factors.chunks_mut(d * d)) {
            cholesky(matrix, d, 1.0, factor);
        }
        Self::exact(&factors)
    }

    /// The events of a support, rounded.
    pub(crate) fn events(&self, support: Support) -> Result<Dense> {
        let values = self.values()?;
        if !support.is_factored() {
            return Ok(values);
        }
        let d = values.width();
        values.map(|k, _| Lower(&values[k - k % (d * d)..][..d * d], d).gram(k / d % d, k % d))
    }

    /// The elements of one event of this size.
    pub(crate) fn wide_event(&self, index: usize, size: usize) -> Result<Vec<Wide>> {
        self[index * size..][..size].iter().map(|x| x.gap_from(0.0)).try_vec()
    }
}

impl Leaf<'_> {
    pub(crate) fn event_scores(&self, x: &Points) -> Result<Dense> {
        let location = self.location.map(|location| location.spread(x.shape())).transpose()?;
        let centred = location.map(|location| x.map(|i, x| x.shifted(-location[i]))).transpose()?;
        let (d, x): (&dyn RawDistribution, _) = (self.centred, centred.as_ref().unwrap_or(x));
        let (size, is_factor) = (d.event_size(), d.support().is_factored());
        let mut scores = d.scores(&x.events(d.support())?.tensor())?;
        let prepared = d.structure().instance().and_then(|instance| instance.joint());
        for i in 0..scores.len() {
            if !is_factor
                && !x[i * size..][..size].iter().any(|x| x.gap_from(0.0).is_out_of_range())
            {
                continue;
            }
            let (event, index) = (x.wide_event(i, size)?, unravel(i, scores.shape()));
            let own =
                prepared.map(|prepared| prepared.wide_log_prob(&index, &event)).transpose()?;
            // An infinity at the rounded event may be no more than that rounding.
            scores[i] =
                own.flatten().or(Some(scores[i]).filter(|s| s.is_finite())).unwrap_or(f64::NAN);
        }
        Ok(scores)
    }
}
