//! The density of a copula on the faces of the cube.

use crate::drivers::joint::prepared::{At, Dependence};
use crate::error::Result;
use crate::tensor::Dense;

/// Logits of these sizes stand for infinite ones.
const FAR: [f64; 2] = [1e50, 1e100];

/// The logit that stands for one that may be infinite.
pub(crate) fn finite(logit: f64) -> f64 {
    logit.clamp(-FAR[1], FAR[1])
}

impl dyn Dependence {
    /// The log densities at any logits. On a face of the cube that is a limit, which is infinite if it still changes.
    pub(crate) fn scores(&self, at: &At<'_>, logits: &[f64], out: &mut [f64]) -> Result<()> {
        let is_plain = |row: &[f64]| row.iter().all(|logit| logit.abs() < FAR[0]);
        if is_plain(logits) {
            return self.ln_densities(at, logits, out);
        }
        for (row, slot) in logits.chunks(at.width()).zip(out) {
            let both = Dense::from_fn(&[2, row.len()], |k| {
                row[k % row.len()].clamp(-FAR[k / row.len()], FAR[k / row.len()])
            })?;
            let mut logs = [f64::NAN; 2];
            if row.iter().all(|logit| !logit.is_nan()) {
                self.ln_densities(at, &both, &mut logs)?;
            }
            *slot = if (logs[1] - logs[0]).abs() > 1e-6 {
                (logs[1] - logs[0]) * f64::INFINITY
            } else {
                logs[1]
            };
        }
        Ok(())
    }
}
