//! The settings of the checks.

/// The settings of the checks.
#[derive(Clone, Copy, Debug)]
pub struct Harness {
    pub(super) draws: usize,
    pub(super) false_alarm: f64,
    pub(super) seed: u64,
    /// Without one, the dtypes decide.
    pub(super) tolerance: Option<f64>,
    /// A bit for each check that is left out, in the order of their table.
    pub(super) left_out: u32,
}

impl Default for Harness {
    fn default() -> Self {
        Self { draws: 500_000, false_alarm: 1e-6, seed: 0, tolerance: None, left_out: 0 }
    }
}
