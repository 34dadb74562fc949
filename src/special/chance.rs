//! A probability and its complement, each with full relative accuracy.

use crate::simd::{Lane, Mask, Real, fused};

/// `p`, `q = 1 - p` and their logarithms, which survive when `p` or `q` underflows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Chance<R = f64> {
    pub p: R,
    pub q: R,
    pub ln_p: R,
    pub ln_q: R,
}

impl<R> Chance<R> {
    #[inline(always)]
    pub(crate) fn flipped(self) -> Self {
        Self { p: self.q, q: self.p, ln_p: self.ln_q, ln_q: self.ln_p }
    }
}

impl<R: Real> Chance<R> {
    #[inline(always)]
    pub(crate) fn of_prob(p: R) -> Self {
        Self { p, q: -p + 1.0, ln_p: p.ln(), ln_q: (-p).ln_1p() }
    }

    #[inline(always)]
    pub(crate) fn of_logit(logit: R) -> Self {
        let odds = (-logit.abs()).exp();
        let (small, ln_large) = (odds / (odds + 1.0), -odds.ln_1p());
        let (likely, large) = (logit.gt(0.0), -small + 1.0);
        let (ln_p, ln_q) = (logit.min(0.0) + ln_large, ln_large - logit.max(0.0));
        Self { p: likely.pick(large, small), q: likely.pick(small, large), ln_p, ln_q }
    }
}

impl Chance {
    /// Runs a formula on lanes for one value.
    #[inline(always)]
    pub(crate) fn scalar(formula: impl FnOnce() -> Chance<Lane<f64>>) -> Self {
        let Chance { p, q, ln_p, ln_q } = fused(formula);
        Self { p: p.0, q: q.0, ln_p: ln_p.0, ln_q: ln_q.0 }
    }

    pub(crate) fn from_prob(p: f64) -> Self {
        Self::scalar(
            #[inline(always)]
            || Chance::of_prob(Lane(p)),
        )
    }

    pub(crate) fn from_logit(logit: f64) -> Self {
        Self::scalar(
            #[inline(always)]
            || Chance::of_logit(Lane(logit)),
        )
    }
}

#[inline(always)]
pub(crate) fn sigmoid<R: Real>(x: R) -> R {
    Chance::of_logit(x).p
}

/// `ln(1 + exp(x))`.
#[inline(always)]
pub(crate) fn softplus<R: Real>(x: R) -> R {
    x.max(0.0) + (-x.abs()).exp().ln_1p()
}

#[inline(always)]
pub(crate) fn tanh<R: Real>(x: R) -> R {
    let below_one = (x.abs() * -2.0).exp_m1();
    (below_one / (below_one + 2.0)).copysign(x)
}
