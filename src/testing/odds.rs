//! Telling a fault from bad luck.

use crate::simd::scalar::{ln, ln_1p};

/// Minus the log of the chance of a false alarm that a test may take.
#[derive(Clone, Copy)]
pub(super) struct Odds(pub f64);

/// Minus the log of Chernoff's bound on the chance that independent trials, whose mean chance lies
/// in a range, give a count as far from it as this. It holds at any size, and for outcomes anywhere
/// from 0 to 1 (Hoeffding, 1963).
pub(super) fn surprise(count: f64, trials: f64, [low, high]: [f64; 2]) -> f64 {
    let share = (count / trials).min(1.0);
    let p = share.max(low).min(high).clamp(0.0, 1.0);
    if trials == 0.0 || p == share {
        return 0.0;
    }
    let hits = if share > 0.0 { share * (ln(share) - ln(p)) } else { 0.0 };
    let misses = if share < 1.0 { (1.0 - share) * (ln_1p(-share) - ln_1p(-p)) } else { 0.0 };
    trials * (hits + misses)
}

impl Odds {
    pub(super) fn new(rate: f64) -> Self {
        Self(-ln(rate))
    }

    /// What each of so many tests may take, by Bonferroni's bound.
    pub(super) fn shared(self, tests: usize) -> Self {
        Self(self.0 + ln(tests.max(1) as f64))
    }

    /// Whether a count is too high or too low for its chance.
    pub(super) fn rejects(self, count: f64, trials: f64, chance: [f64; 2]) -> bool {
        surprise(count, trials, chance) > self.shared(2).0
    }

    /// The range of chances that a count leaves possible, by Bernstein's bound.
    pub(super) fn chances(self, count: f64, trials: f64) -> [f64; 2] {
        let limit = self.shared(2).0;
        let spread = (2.0 * count * limit).sqrt();
        [count - spread - limit, count + spread + 2.0 * limit].map(|n| (n / trials).clamp(0.0, 1.0))
    }
}
