//! Counts, or other numbers, with a chance of 0 of their own.

use std::sync::Arc;

use super::blend::{Blend, List};
use super::mixture::{blended, chooser};
use super::toolkit::*;
use super::truncated::Window;
use super::wrapper::expect_scalar_base;
use crate::define::typed::Declared;
use crate::drivers::instance::Instance;
use crate::families::discrete::{bernoulli::Bernoulli, discrete_uniform::DiscreteUniform};

wrapper! {
    /// A count that is 0 with chance `probs`, and otherwise a draw from the base, which may be 0 too.
    ///
    /// `probs` is Pyro's `gate`, and 1 less PyMC's `psi`.
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let visits = ZeroInflated::new(Poisson::new(4.0f64)?, 0.25)?;
    /// assert!((visits.mean()?[[]] - 3.0).abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ZeroInflated(Zeros<false>) with base
}

wrapper! {
    /// A count that is 0 with chance `probs`, and otherwise a draw from the base given that it is
    /// positive. Over a continuous base, such as a gamma, `log_prob` at 0 is the log of that chance.
    ///
    /// ```
    /// # use variate::prelude::*;
    /// assert_eq!(Hurdle::new(Poisson::new(0.1)?, 0.5)?.log_prob_one(0)?, 0.5f64.ln());
    /// # Ok::<(), variate::Error>(())
    /// ```
    Hurdle(Zeros<true>) with base
}

macro_rules! constructors {
    ($($type:ident),*) => {$(
        impl<D: RawDistribution> $type<D> {
            /// From a scalar distribution and the probability, which broadcasts with its batch.
            pub fn new<P: Float, S: Element>(base: D, probs: impl AsTensor<P>) -> Result<Self>
            where
                D: Distribution<P, S>,
            {
                Self::of(base, ("probs", probs.into_array()?.into()), P::DTYPE)
            }

            /// From the log odds.
            pub fn from_logits<P: Float, S: Element>(base: D, logits: impl AsTensor<P>) -> Result<Self>
            where
                D: Distribution<P, S>,
            {
                Self::of(base, ("logits", logits.into_array()?.into()), P::DTYPE)
            }

            pub(crate) fn of(base: D, odds: (&'static str, AnyTensor), dtype: DType) -> Result<Self> {
                Wrapper::new(vec![base], Own::new([odds], dtype), ()).map(Self)
            }
        }

        impl<P: Float, S: Element, Q: Float, D: Tails<P, S, Q>> Tails<P, S, Q> for $type<D> {}
        impl<P: Float, S: Element, D: Moments<P, S>> Moments<P, S> for $type<D> {}
    )*};
}

constructors!(ZeroInflated, Hurdle);

/// A mixture of the base, for a hurdle its positive part, and 0.
pub(crate) struct Zeros<const HURDLE: bool> {
    blend: Blend,
    positive: Option<Arc<Window>>,
    zero: Instance,
}

fn with_pair<R>(
    base: &dyn RawDistribution,
    positive: Option<&Arc<Window>>,
    zero: &Instance,
    body: impl FnOnce(List<'_>) -> R,
) -> R {
    match positive {
        Some(window) => body(&[&Wrapper::around(base, (), window.clone()), zero]),
        None => body(&[base, zero]),
    }
}

impl<const HURDLE: bool> Zeros<HURDLE> {
    fn blend(&self) -> &Blend {
        &self.blend
    }

    fn with_components<R>(&self, parts: &Parts<'_>, body: impl FnOnce(List<'_>) -> R) -> R {
        with_pair(parts.base(), self.positive.as_ref(), &self.zero, body)
    }
}

impl<const HURDLE: bool> Core for Zeros<HURDLE> {
    const NAME: &'static str = if HURDLE { "hurdle" } else { "zero_inflated" };
    type Setting = ();

    fn new(parts: &Parts<'_>, own: &mut Own, (): &()) -> Result<Self> {
        let (base, chooser) = (parts.base(), chooser(<Bernoulli>::forms(), own)?);
        expect_scalar_base(base)?;
        let positive = HURDLE.then(|| Window::positive(base).map(Arc::new)).transpose()?;
        let zero = Instance::new(&<DiscreteUniform>::forms()[0], vec![0i64.into(); 2], DType::F64)?;
        let mut blend =
            with_pair(base, positive.as_ref(), &zero, |pair| Blend::new(chooser, 2, pair, false))?;
        if HURDLE || base.support().fixed_ends().0 >= 0.0 {
            blend.support = blend.support.between(Bound::ZERO, blend.support.bounds().1);
        }
        Ok(Self { blend, positive, zero })
    }

    blended!();
}

impl<const HURDLE: bool> Unrounded for Zeros<HURDLE> {
    blended!(unrounded);
}
