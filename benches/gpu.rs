//! `cargo bench --features gpu --bench gpu`: 2^28 normal draws and their `log_prob`, resident on a GPU,
//! beside PyTorch. `VARIATE_PYTHON` names the interpreter, and `VARIATE_GPU` the adapter.

use std::{process::Command, time::Instant};

use variate::gpu::{Device, DeviceDistribution, DeviceTensor};
use variate::prelude::*;

const LEN: usize = 1 << 28;

/// The best of several, in milliseconds. The first compiles the pipeline.
fn best(rounds: usize, mut work: impl FnMut() -> variate::Result<()>) -> variate::Result<f64> {
    (0..rounds).try_fold(f64::INFINITY, |best, _| {
        let start = Instant::now();
        work().map(|()| best.min(start.elapsed().as_secs_f64() * 1e3))
    })
}

/// PyTorch's card and its two times.
fn peer() -> Option<(String, Vec<f64>)> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/gpu_peer.py");
    let python = std::env::var_os("VARIATE_PYTHON").unwrap_or("python3".into());
    let output = Command::new(python).args([script, &LEN.to_string()]).output().ok()?;
    let mut lines = str::from_utf8(&output.stdout).ok()?.lines();
    Some((lines.next()?.into(), lines.flat_map(str::parse).collect()))
        .filter(|_| output.status.success())
}

fn main() -> variate::Result<()> {
    let device = Device::gpu_named(&std::env::var("VARIATE_GPU").unwrap_or_default())?;
    let (normal, mut stream) =
        (DeviceDistribution::new(&device, &Normal::new(0.5, 2.0)?)?, Stream::new(1));
    let (mut x, mut scores) =
        (DeviceTensor::zeros(&device, LEN)?, DeviceTensor::zeros(&device, LEN)?);
    let rounds = if device.is_software() { 1 } else { 20 };
    let ours = [
        best(rounds, || normal.sample_into(&mut stream, &mut x))?,
        best(rounds, || normal.log_prob_into(&x, &mut scores))?,
    ];
    println!("variate on {device}: draws {:.2} ms, log_prob {:.2} ms", ours[0], ours[1]);
    println!("mean log_prob {:.4}, for a true -2.1121", normal.log_prob_sum(&x)? / LEN as f64);
    drop((x, scores));
    match peer() {
        _ if device.is_software() => {
            println!("That is a driver in software, so there is no ratio.")
        }
        None => println!("PyTorch with a GPU is missing."),
        Some((card, theirs)) => {
            println!("PyTorch on {card}: draws {:.2} ms, log_prob {:.2} ms", theirs[0], theirs[1]);
            let both = (theirs[0] + theirs[1]) / (ours[0] + ours[1]);
            println!(
                "ratios: draws {:.2}x, log_prob {:.2}x, both {both:.2}x",
                theirs[0] / ours[0],
                theirs[1] / ours[1]
            );
        }
    }
    Ok(())
}
