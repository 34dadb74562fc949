//! `cargo bench --features gpu --bench gpu`: work on 2^28 f32 that are resident on a GPU, beside PyTorch on the same
//! card. `VARIATE_PYTHON` names the interpreter, and `VARIATE_GPU` the adapter.

use std::{process::Command, time::Instant};

use variate::Result;
use variate::gpu::{Device, DeviceDistribution, DeviceTensor};
use variate::prelude::*;

/// The rows, by the names that `scripts/gpu_peer.py` has too, with our median milliseconds.
struct Rows<'a>(&'a Device, Vec<(&'static str, f64)>);

impl Rows<'_> {
    fn time(&mut self, name: &'static str, mut work: impl FnMut() -> Result<()>) -> Result<()> {
        let mut times = Vec::new();
        // The first round compiles the pipeline.
        for _ in 0..if self.0.is_software() { 2 } else { 21 } {
            let start = Instant::now();
            work()?;
            self.0.wait()?;
            times.push(start.elapsed().as_secs_f64() * 1e3);
        }
        times[1..].sort_by(f64::total_cmp);
        self.1.push((name, times[times.len().div_ceil(2)]));
        Ok(())
    }
}

fn ours(device: &Device, len: usize) -> Result<Vec<(&'static str, f64)>> {
    let (mut rows, mut stream) = (Rows(device, Vec::new()), Stream::new(1));
    let shared = |d: &dyn Distribution<f32>| DeviceDistribution::new(device, d);
    let each = device.uniform(len, 0.5, 20.0, 1)?;
    let gammas = DeviceDistribution::<f32>::by_name(
        device,
        "gamma",
        &[("concentration", &each), ("rate", &1.0)],
    )?;
    let poissons = DeviceDistribution::<f32>::by_name(device, "poisson", &[("rate", &each)])?;
    let normals = DeviceDistribution::<f32>::by_name(
        device,
        "normal",
        &[("loc", &each), ("scale", &each.clone())],
    )?;
    let normal = shared(&Normal::new(0.5, 2.0)?)?;
    let (mut x, mut scores) =
        (DeviceTensor::zeros(device, len)?, DeviceTensor::zeros(device, len)?);
    for (name, d) in [
        ("uniform draws", &shared(&Uniform::new(0.0, 1.0)?)?),
        ("exponential draws", &shared(&Exponential::new(1.0)?)?),
        ("gamma draws", &shared(&Gamma::new(2.5, 1.0)?)?),
        ("gamma draws, per element", &gammas),
        ("beta draws", &shared(&Beta::new(2.0, 5.0)?)?),
        ("Student t draws", &shared(&StudentT::new(5.0, 0.0, 1.0)?)?),
        ("Poisson draws", &shared(&Poisson::new(4.0)?.with_dtype())?),
        ("Poisson draws, per element", &poissons),
        ("normal draws", &normal),
    ] {
        rows.time(name, || d.sample_into(&mut stream, &mut x))?;
    }
    rows.time("normal draws, into a new tensor", || normal.sample(&mut stream, len).map(drop))?;
    rows.time("normal log_prob", || normal.log_prob_into(&x, &mut scores))?;
    rows.time("its sum", || normal.log_prob_sum(&x).map(drop))?;
    rows.time("its gradient", || normal.log_prob_grad(&x).map(drop))?;
    for (name, d) in [
        ("normal log_prob, per element", &normals),
        ("gamma log_prob, per element", &gammas),
        ("Poisson log_prob, per element", &poissons),
    ] {
        d.sample_into(&mut stream, &mut x)?;
        rows.time(name, || d.log_prob_into(&x, &mut scores))?;
    }
    let mut few = DeviceTensor::zeros(device, 4096)?;
    rows.time("100 calls of 4,096 draws", || {
        (0..100).try_for_each(|_| normal.sample_into(&mut stream, &mut few))
    })?;
    let (own, queue) = device.as_wgpu().expect("it is a GPU");
    let pairs: Vec<_> = x.buffers().zip(scores.buffers()).collect();
    rows.time("a copy", || {
        let mut encoder = own.create_command_encoder(&Default::default());
        pairs.iter().for_each(|(from, to)| {
            encoder.copy_buffer_to_buffer(from.buffer(), 0, to.buffer(), 0, from.size())
        });
        queue.submit([encoder.finish()]);
        Ok(())
    })?;
    Ok(rows.1)
}

/// PyTorch's card, and then a line for each row: its name, a tab and its milliseconds.
fn peer(len: usize) -> Option<String> {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/../scripts/gpu_peer.py");
    let python = std::env::var_os("VARIATE_PYTHON").unwrap_or("python3".into());
    let output = Command::new(python).args([script, &len.to_string()]).output().ok()?;
    String::from_utf8(output.stdout).ok().filter(|_| output.status.success())
}

fn main() -> Result<()> {
    let device = Device::gpu_named(&std::env::var("VARIATE_GPU").unwrap_or_default())?;
    let len = if device.is_software() { 1 << 18 } else { 1 << 28 };
    let rows = ours(&device, len)?;
    device.release_memory()?;
    let theirs = (!device.is_software()).then(|| peer(len)).flatten().unwrap_or_default();
    println!(
        "{len} elements on {device}; PyTorch on {}\n",
        theirs.lines().next().unwrap_or("no card")
    );
    println!("| work | ms | PyTorch | our time over PyTorch's |\n|---|---|---|---|");
    let mut ratios = Vec::new();
    for &(name, own) in &rows {
        match theirs
            .lines()
            .find_map(|line| line.strip_prefix(name)?.strip_prefix('\t')?.parse::<f64>().ok())
        {
            Some(other) => {
                println!("| {name} | {own:.2} | {other:.2} | {:.2} |", own / other);
                ratios.extend((!name.contains("calls")).then_some(own / other));
            }
            None => println!("| {name} | {own:.2} | | |"),
        }
    }
    if !ratios.is_empty() {
        #[allow(clippy::disallowed_methods)]
        let mean = ratios.iter().product::<f64>().powf(1.0 / ratios.len() as f64);
        println!("\ngeometric mean of the bulk rows: {mean:.2}");
    }
    let time = |name| rows.iter().find(|row| row.0 == name).map_or(f64::NAN, |row| row.1);
    println!(
        "\nscores have {:.0}% of a copy's bandwidth",
        100.0 * time("a copy") / time("normal log_prob")
    );
    println!("elements left to the CPU: {}", device.activity().repaired);
    Ok(())
}
