//! A probability and its complement, each with full relative accuracy.

use super::extended::ExtendedFloat;
use crate::simd::Fma;
use crate::simd::scalar::ln_1p;
use crate::simd::{Lane, Mask, Real, with_fma};

/// `p`, `q = 1 - p` and their logarithms, which survive when `p` or `q` underflows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Chance<R = f64> {
    pub p: R,
    pub q: R,
    pub ln_p: R,
    pub ln_q: R,
    /// What rounding took from `p` and from `q`, where scalar code knows it. A large count of
    /// trials magnifies that.
    pub lost: [f64; 2],
}

impl<R> Chance<R> {
    #[inline(always)]
    pub(crate) fn new([p, q]: [R; 2], [ln_p, ln_q]: [R; 2]) -> Self {
        Self { p, q, ln_p, ln_q, lost: [0.0; 2] }
    }

    #[inline(always)]
    pub(crate) fn flipped(self) -> Self {
        Self {
            lost: [self.lost[1], self.lost[0]],
            ..Self::new([self.q, self.p], [self.ln_q, self.ln_p])
        }
    }
}

impl<R: Real> Chance<R> {
    #[inline(always)]
    pub(crate) fn of_prob(p: R) -> Self {
        Self::new([p, -p + 1.0], [p.ln(), (-p).ln_1p()])
    }

    #[inline(always)]
    pub(crate) fn of_logit(logit: R) -> Self {
        let odds = (-logit.abs()).exp();
        let (small, ln_large) = (odds / (odds + 1.0), -odds.ln_1p());
        let (likely, large) = (logit.gt(0.0), -small + 1.0);
        let (ln_p, ln_q) = (logit.min(0.0) + ln_large, ln_large - logit.max(0.0));
        Self::new([likely.pick(large, small), likely.pick(small, large)], [ln_p, ln_q])
    }
}

impl Chance {
    /// Runs a formula on lanes for one value.
    #[inline(always)]
    pub(crate) fn scalar(formula: impl FnOnce() -> Chance<Lane<f64>>) -> Self {
        let Chance { p, q, ln_p, ln_q, .. } = with_fma(formula);
        Self::new([p.0, q.0], [ln_p.0, ln_q.0])
    }

    pub(crate) fn from_prob(p: f64) -> Self {
        Self::scalar(
            #[inline(always)]
            || Chance::of_prob(Lane(p)),
        )
    }

    /// From `p/q`.
    pub(crate) fn from_odds(odds: ExtendedFloat) -> Self {
        if !(1e-300..1e300).contains(&odds.value) {
            return Self::from_logit(odds.ln());
        }
        let (value, sum) = (odds.value, 1.0 + odds.value);
        let (p, q, sum_lost) =
            (value / sum, 1.0 / sum, value.min(1.0) - (sum - value.max(1.0)) + odds.rest);
        let lost = [p.fma(-sum, value) + odds.rest - p * sum_lost, q.fma(-sum, 1.0) - q * sum_lost];
        Self {
            p,
            q,
            ln_p: -ln_1p(1.0 / value),
            ln_q: -ln_1p(value),
            lost: lost.map(|lost| lost / sum),
        }
    }

    pub(crate) fn from_logit(logit: f64) -> Self {
        let chance = Self::scalar(
            #[inline(always)]
            || Chance::of_logit(Lane(logit)),
        );
        // Near 0 a logit has more digits than its probabilities.
        let lean = if logit.abs() < 1.0 {
            0.5 * super::logs::of::tanh(0.5 * logit)
        } else {
            return chance;
        };
        Self { lost: [0.5 - chance.p + lean, 0.5 - chance.q - lean], ..chance }
    }
}
