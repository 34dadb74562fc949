//! Any distribution, with its results in f64.

use ndarray::{ArrayD, IxDyn};

use crate::{
    AnyInput, Distribution, Error, ErrorKind, Gradients, Moments, RawDistribution, Result, Tails,
};

#[derive(Clone, Copy)]
pub(super) struct InF64<'a>(pub &'a dyn RawDistribution);

impl RawDistribution for InF64<'_> {
    crate::__forward_raw!(this => this.0);
}

impl Distribution<f64> for InF64<'_> {}
impl Tails<f64> for InF64<'_> {}
impl Moments<f64> for InF64<'_> {}
impl Gradients<f64> for InF64<'_> {}

impl<'a> InF64<'a> {
    /// A scalar distribution, for the operation of this name.
    pub(super) fn scalar(d: &'a dyn RawDistribution, operation: &str) -> Result<Self> {
        match d.event_shape() {
            [] => Ok(Self(d)),
            _ => Err(Self(d).error(
                ErrorKind::Unsupported,
                &format!("{operation} of a vector is not supported"),
            )),
        }
    }

    pub(super) fn error(self, kind: ErrorKind, message: &str) -> Error {
        Error::new(kind, format!("{}: {message}", self.name()))
    }
}

pub(super) fn floats<K>(input: impl AnyInput<K>) -> Result<ArrayD<f64>> {
    input.try_as_tensor()?.to_array()
}

/// An argument in the shape of a result that it has already given.
pub(super) fn spread(argument: &ArrayD<f64>, like: &ArrayD<f64>) -> ArrayD<f64> {
    argument.broadcast(IxDyn(like.shape())).expect("the result has the broadcast shape").to_owned()
}
