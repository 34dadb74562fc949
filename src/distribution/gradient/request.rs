//! A request for derivatives, as a distribution gets it.

use smallvec::SmallVec;

use crate::distribution::TailOp;
use crate::error::{Result, error};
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
        crate::distribution::unsupported(match self {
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

    /// Answers for a scalar distribution with these float parameters, in the order of
    /// [`params`](crate::RawDistribution::params). From the parameters and a value, `formula` gives the
    /// quantity, its derivative in the value, and those in the parameters.
    pub fn map<const N: usize>(
        self,
        params: [&TensorRef<'_>; N],
        formula: impl Fn([f64; N], f64) -> (f64, f64, [f64; N]),
    ) -> Result<f64> {
        if self.outputs.len() != N + 1 {
            return Err(error!(
                Parameter,
                "`params` lists {} float parameters, but the gradient has {N}",
                self.outputs.len() - 1
            ));
        }
        let inputs: SmallVec<[_; 4]> = params.into_iter().collect();
        super::blocks::drive::<f64>(self, &inputs, &[true; N], 0, &mut |block, _| {
            for i in 0..block.len {
                let (quantity, by_value, by_params) =
                    formula(std::array::from_fn(|j| block.inputs[j][i]), block.inputs[N][i]);
                block
                    .spare
                    .iter_mut()
                    .zip([quantity, by_value].into_iter().chain(by_params))
                    .for_each(|(column, result)| column.0[i] = result);
            }
        })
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
