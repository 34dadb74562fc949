//! Draws and scores on a GPU beside the CPU: `cargo run --release --features gpu --example gpu [ADAPTER]`.

use std::{process::ExitCode, time::Instant};

use variate::gpu::{Device, DeviceDistribution, DeviceTensor};
use variate::{Result, prelude::*};

const DRAWS: usize = if cfg!(debug_assertions) { 1 << 14 } else { 1 << 22 };

/// The draws and scores of one device, and how many millions of each it makes in a second.
fn run(
    device: &Device,
    d: &dyn Distribution<f32>,
) -> Result<(DeviceDistribution, DeviceTensor, [f64; 2])> {
    let placed = DeviceDistribution::new(device, d)?;
    // The first calls compile the pipelines.
    let mut x =
        placed.sample(&mut Stream::new(10), DRAWS / d.batch_shape().iter().product::<usize>())?;
    let mut scores = placed.log_prob(&x)?;
    let start = device.wait().map(|()| Instant::now())?;
    placed.sample_into(&mut Stream::new(10), &mut x)?;
    device.wait()?;
    let (drawing, start) = (start.elapsed(), Instant::now());
    placed.log_prob_into(&x, &mut scores)?;
    device.wait()?;
    Ok((placed, x, [drawing, start.elapsed()].map(|time| DRAWS as f64 / time.as_secs_f64() / 1e6)))
}

fn compare(gpu: &Device, d: &dyn Distribution<f32>) -> Result<()> {
    let ((placed, x, fast), (_, reference, slow)) = (run(gpu, d)?, run(&Device::cpu(), d)?);
    let (scores, x) = (placed.log_prob(&x)?.to_array()?, x.to_array()?);
    let gap = |(a, b): (&f32, &f32)| if a == b { 0.0 } else { (a - b).abs() / b.abs().max(1.0) };
    let gaps: Vec<_> = x.iter().zip(&reference.to_array()?).map(gap).collect();
    let flips = gaps.iter().filter(|&&gap| gap > 1e-5).count();
    let draws = gaps.into_iter().filter(|&gap| gap <= 1e-5).fold(0.0, f32::max);
    let scores = scores.iter().zip(&d.log_prob(&x)?).map(gap).fold(0.0, f32::max);
    let name = format!("{}{:?}", d.name(), d.batch_shape());
    println!(
        "{name:<16}{draws:>9.1e}{flips:>7}{scores:>9.1e}{:>11.0}{:>11.0}{:>11.0}{:>11.0}",
        fast[0], slow[0], fast[1], slow[1]
    );
    Ok(())
}

fn show(adapter: &str) -> Result<()> {
    let gpu = Device::gpu_named(adapter)?;
    println!(
        "adapter: {gpu}{}",
        if gpu.is_software() { ", in software: its rates say nothing of a card" } else { "" }
    );
    println!("normal((3, 2, 4), 0, 1, seed 10): {:?}\n", gpu.normal((3, 2, 4), 0.0, 1.0, 10)?);
    println!(
        "Of {DRAWS} draws: the worst gap to the CPU, the flips, and the worst gap in log_prob."
    );
    println!("Then millions a second.\n");
    println!(
        "{:<16}{:>9}{:>7}{:>9}{:>11}{:>11}{:>11}{:>11}",
        "family", "draws", "flips", "scores", "GPU draws", "CPU draws", "GPU scores", "CPU scores"
    );
    let families: [&dyn Distribution<f32>; 12] = [
        &Normal::new(0.0, 1.0)?,
        &LogNormal::new(0.0, 0.5)?,
        &Uniform::new(-1.0, 3.0)?,
        &Gumbel::new(0.0, 1.0)?,
        &Gamma::new([0.5, 2.5], 1.0)?,
        &Beta::new(2.0, 5.0)?,
        &StudentT::new(5.0, 0.0, 1.0)?,
        &Bernoulli::new(0.3)?.with_dtype(),
        &Poisson::new(4.0)?.with_dtype(),
        &Poisson::new([4.0, 20.0])?.with_dtype(),
        &Poisson::new([[100.0, 4000.0]])?.with_dtype(),
        &Categorical::new([[0.2, 0.5, 0.3], [0.6, 0.0, 0.4]])?.with_dtype(),
    ];
    families.into_iter().try_for_each(|d| compare(&gpu, d))?;
    println!("\nelements left to the CPU: {}", gpu.activity().repaired);
    Ok(())
}

fn main() -> ExitCode {
    let adapter = std::env::args_os().nth(1).unwrap_or_default();
    let Err(error) = show(&adapter.to_string_lossy()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}
