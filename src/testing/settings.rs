//! The settings of the checks.

/// The settings of the checks.
#[derive(Clone, Copy, Debug)]
pub struct Harness {
    pub(super) draws: usize,
    pub(super) false_alarm: f64,
    pub(super) seed: u64,
}

impl Default for Harness {
    fn default() -> Self {
        Self { draws: 500_000, false_alarm: 1e-6, seed: 0 }
    }
}
