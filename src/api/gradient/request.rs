//! A request for derivatives, as a distribution gets it.

use smallvec::SmallVec;

use crate::api::operations::TailOp;
use crate::error::Result;
use crate::tensor::shape::Shape;
use crate::tensor::{Dense, TensorMut, TensorRef};

/// What is differentiated.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Quantity {
    /// `log_prob(x)`.
    LogProb,
    /// `log_cdf(x)`.
    LogCdf,
    /// `log_sf(x)`.
    LogSf,
    /// The draw `x` itself, as its noise stays fixed. It has a weight for each element of an event.
    Draw,
}

impl Quantity {
    pub(crate) fn of_tail(upper: bool) -> Self {
        if upper { Self::LogSf } else { Self::LogCdf }
    }

    pub(crate) fn tail(self) -> Option<TailOp> {
        match self {
            Self::LogCdf => Some(TailOp::LogCdf),
            Self::LogSf => Some(TailOp::LogSf),
            Self::LogProb | Self::Draw => None,
        }
    }

    pub(crate) fn unsupported(self) -> crate::Error {
        crate::error::unsupported(match self {
            Self::LogProb => "the gradient of log_prob",
            Self::LogCdf => "the gradient of log_cdf",
            Self::LogSf => "the gradient of log_sf",
            Self::Draw => "a reparameterised draw",
        })
    }
}

pub(crate) type Outputs<'a> = SmallVec<[Option<TensorMut<'a>>; 4]>;

/// The argument of [`write_gradient`](crate::RawDistribution::write_gradient): a quantity at some
/// values, with weights, and the tensors that take its derivatives.
#[derive(Debug)]
pub struct GradientRequest<'a, 'b> {
    pub(crate) of: Quantity,
    pub(crate) value: &'a TensorRef<'a>,
    pub(crate) weights: Option<&'a TensorRef<'a>>,
    /// That of the quantity, without event axes.
    pub(crate) shape: &'a [usize],
    /// For the value, then for each float parameter. The parameter broadcasts to the shape of its
    /// output, whose batch axes broadcast to `shape`.
    pub(crate) outputs: &'a mut [Option<TensorMut<'b>>],
}

/// A term of a weighted sum. A weight of 0 drops it, whatever it is.
#[inline(always)]
pub(crate) fn weighted(weight: f64, term: f64) -> f64 {
    if weight == 0.0 { 0.0 } else { weight * term }
}

impl GradientRequest<'_, '_> {
    /// What is differentiated.
    pub fn quantity(&self) -> Quantity {
        self.of
    }

    /// Tensors of zeros in the shapes of the outputs.
    pub(crate) fn zeros(&self) -> Result<SmallVec<[Option<Dense>; 4]>> {
        self.outputs
            .iter()
            .map(|out| out.as_ref().map(|out| Dense::zeros(out.shape())).transpose())
            .collect()
    }

    /// The batch axes of the outputs for the parameters, which have these ranks, broadcast with
    /// `batch`.
    pub(crate) fn varying(
        &self,
        batch: &[usize],
        ranks: impl Iterator<Item = Option<usize>>,
    ) -> Result<Shape> {
        let mut leads =
            self.outputs[1..].iter().zip(ranks).filter_map(|(out, rank)| out.as_ref().zip(rank));
        leads.try_fold(Shape::from_slice(batch), |all, (out, rank)| {
            crate::tensor::shape::broadcast(&all, &out.shape()[..out.shape().len() - rank])
        })
    }

    pub(crate) fn finish(self, sums: impl IntoIterator<Item = Option<Dense>>) -> Result<()> {
        self.outputs.iter_mut().zip(sums).try_for_each(|(out, sums)| {
            out.take().zip(sums).map_or(Ok(()), |(out, sums)| out.assign(&sums))
        })
    }
}

/// The sums for some neighbouring float parameters, where they are wanted.
pub(crate) struct Sums<'a> {
    pub params: &'a mut [Option<Dense>],
    /// Whether the derivative in the value is wanted.
    pub by_value: bool,
}

/// One slab of a request. The values have an event at each position, and so have the weights of draws.
#[derive(Clone, Copy)]
pub(crate) struct Pulled<'a> {
    pub of: Quantity,
    pub values: &'a Dense,
    pub weights: &'a Dense,
}

/// Events of probability 0. Each has the weight `weights exp(ln_factors)`.
#[derive(Clone, Copy)]
pub(crate) struct Vanishing<'a> {
    pub values: &'a Dense,
    pub weights: &'a Dense,
    pub ln_factors: &'a Dense,
    /// Whether densities are wanted, and not masses.
    pub is_density: bool,
}

/// Intervals `low < X <= high`, for the derivatives of the logs of their masses. One without mass has weight 0.
///
/// All have one shape, along whose first axis neither the batch nor any sum varies, so a wrapper can add rows.
#[derive(Clone, Copy)]
pub(crate) struct Between<'a> {
    pub ends: [&'a Dense; 2],
    pub weights: &'a Dense,
}
