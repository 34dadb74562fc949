//! The adapter to rand's `Distribution`.

use std::marker::PhantomData;

use rand::Rng;

use crate::api::operations::TailOp;
use crate::api::raw::RawDistribution;
use crate::api::shell::drawn;
use crate::api::shell::expect_single;
use crate::dtype::Element;
use crate::error::{ErrorKind, Result};
use crate::random::Stream;
use crate::tensor::{AsTensor, TensorMut, hold_count};

/// The chance of a count beyond those that an adapter has checked.
const NEGLIGIBLE: f64 = 1e-30;

/// A single scalar distribution as rand's `Distribution`, with the draws of `sample_one`.
///
/// rand's method cannot return an error, so [`as_rand`](crate::DistributionExt::as_rand) makes the
/// checks: of the shape, and that `S` holds all counts but those of chance below 1e-30.
///
/// ```
/// use rand::prelude::*;
/// use variate::prelude::*;
///
/// let counts = Poisson::new(3.0)?;
/// let mut rng = StdRng::seed_from_u64(1);
/// assert!(rng.sample(counts.as_rand()?) >= 0);
/// let waits: Vec<f64> = Gamma::new(2.0, 1.0)?.into_rand()?.sample_iter(rng).take(3).collect();
/// assert!(Poisson::new(100.0)?.with_dtype::<i8>().as_rand().is_err());
/// # Ok::<(), variate::Error>(())
/// ```
///
/// # Panics
///
/// If a draw fails all the same, as one from a distribution of your own may.
#[derive(Clone, Copy, Debug)]
pub struct AsRand<D, S>(D, PhantomData<S>);

/// The counts at which either tail is negligible, if the distribution can tell.
fn reach(d: &dyn RawDistribution) -> Result<Vec<f64>> {
    let end = |op| {
        let mut count = [0.0];
        d.write_tail(op, &NEGLIGIBLE.as_tensor(), TensorMut::flat(&mut count, d.batch_shape()))
            .map(|()| count[0])
    };
    let ends = [TailOp::Quantile, TailOp::Isf].into_iter().map(end);
    ends.filter(|end| !end.as_ref().is_err_and(|error| error.kind() == ErrorKind::Unsupported))
        .collect()
}

impl<D: RawDistribution, S: Element> AsRand<D, S> {
    pub(crate) fn new(distribution: D) -> Result<Self> {
        expect_single(distribution.batch_shape(), distribution.event_shape())?;
        if distribution.support().is_discrete() {
            for count in reach(&distribution)? {
                // A narrow float may hold an end but not the count beside it.
                [count, count - count.signum() * f64::from(count != 0.0)]
                    .into_iter()
                    .try_for_each(|count| hold_count::<S>(count).map(drop))?;
            }
        }
        drawn::<S, _, _>(&distribution, &mut Stream::new(0))?;
        Ok(Self(distribution, PhantomData))
    }

    /// rand's `sample`, for code in which two preludes have made that trait's name ambiguous.
    #[inline]
    pub fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> S {
        drawn(&self.0, rng).unwrap_or_else(|error| panic!("{}: {error}", self.0.name()))
    }

    /// The distribution itself.
    pub fn into_inner(self) -> D {
        self.0
    }
}

impl<D: RawDistribution, S: Element> rand::distr::Distribution<S> for AsRand<D, S> {
    #[inline]
    fn sample<R: Rng + ?Sized>(&self, rng: &mut R) -> S {
        Self::sample(self, rng)
    }
}
