//! `cargo bench --bench python`: the Python package beside the same calls in Rust. `VARIATE_PYTHON` names an interpreter
//! that has the package, from a release build.

use std::{hint::black_box, process::Command, time::Instant};

use variate::Result;
use variate::prelude::*;

const LEN: usize = 1 << 20;

/// The best of many, in seconds.
fn best<T>(mut work: impl FnMut() -> Result<T>) -> Result<String> {
    let mut least = f64::INFINITY;
    for _ in 0..100 {
        let start = Instant::now();
        black_box(work()?);
        least = least.min(start.elapsed().as_secs_f64());
    }
    Ok(least.to_string())
}

fn main() -> std::result::Result<(), Box<dyn std::error::Error>> {
    let (normal, gamma, mut stream) =
        (Normal::new(0.5, 2.0)?, Gamma::new(2.5, 1.0)?, Stream::new(1));
    let x = gamma.sample(&mut stream, LEN)?;
    let times = [
        best(|| normal.sample(&mut stream, LEN))?,
        best(|| gamma.sample(&mut stream, LEN))?,
        best(|| normal.log_prob(&x))?,
        best(|| gamma.cdf(&x))?,
    ];
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../python/benchmark.py");
    let python = std::env::var_os("VARIATE_PYTHON").unwrap_or("python3".into());
    let status =
        Command::new(python).args(["-P", script, &LEN.to_string()]).args(times).status()?;
    if status.success() { Ok(()) } else { Err("the Python half failed".into()) }
}
