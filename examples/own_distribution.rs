//! A distribution of your own, and the test harness finding a fault in it.

#![allow(clippy::disallowed_methods)]

use rand::RngExt;
use variate::prelude::*;
use variate::{Result, Source, Support, TensorMut, TensorRef, testing};

/// Lomax's distribution, with a sampler whose scale is off by a factor.
struct Lomax {
    shape: f64,
    fault: f64,
}

impl RawDistribution for Lomax {
    fn name(&self) -> &str {
        "lomax"
    }

    fn batch_shape(&self) -> &[usize] {
        &[]
    }

    fn support(&self) -> Support {
        Support::NON_NEGATIVE
    }

    fn write_sample(&self, source: Source, out: TensorMut) -> Result<()> {
        source.map([], out, |rng, []| {
            self.fault * ((1.0 - rng.random::<f64>()).powf(-1.0 / self.shape) - 1.0)
        })
    }

    fn write_log_prob(&self, x: &TensorRef, out: TensorMut) -> Result<()> {
        out.map([x], |[x]| {
            if x < 0.0 {
                f64::NEG_INFINITY
            } else {
                self.shape.ln() - (self.shape + 1.0) * x.ln_1p()
            }
        })
    }
}

impl Distribution<f64> for Lomax {}

fn main() -> Result<()> {
    println!("With a scale 2% off, {}\n", testing::check(&Lomax { shape: 8.0, fault: 1.02 }));
    let report = testing::check(&Lomax { shape: 8.0, fault: 1.0 });
    println!("Without the fault, {report}");
    report.into_result()
}
