//! Prices a European call by Monte Carlo in several processes, and again in one, with the same bits:
//! `cargo run --release --example sharding [PROCESSES [PATHS]]`.
//!
//! The job is one call of `sample`, cut into chunks. A worker draws its chunks with `sample_range`, and
//! reports their sums. Those are added in the order of the chunks, whoever made them.
#![allow(clippy::disallowed_methods, reason = "the closed form need not give equal bits")]

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, ExitCode, Stdio};

use indicatif::ProgressBar;
use variate::prelude::*;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const SEED: u64 = 10;
/// The paths that a process holds at a time.
const CHUNK: usize = 1 << 16;
// The option expires in one year.
const SPOT: f64 = 100.0;
const STRIKE: f64 = 105.0;
const RATE: f64 = 0.03;
const VOLATILITY: f64 = 0.2;
/// `ln(S(1)/S(0))` has this mean.
const DRIFT: f64 = RATE - 0.5 * VOLATILITY * VOLATILITY;

/// The sums of one chunk's payoffs and of their squares.
fn simulate(paths: usize, chunk: usize) -> Result<[f64; 2]> {
    let rows = chunk * CHUNK..paths.min((chunk * CHUNK).saturating_add(CHUNK));
    let growth =
        LogNormal::new(DRIFT, VOLATILITY)?.sample_range(&mut Stream::new(SEED), paths, rows)?;
    let payoffs = growth.iter().map(|growth| (SPOT * growth - STRIKE).max(0.0));
    Ok(payoffs.fold([0.0; 2], |sums, payoff| add(sums, [payoff, payoff * payoff])))
}

fn add(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0] + b[0], a[1] + b[1]]
}

/// Prints the sums of every `processes`-th chunk. A float reads back exactly as it prints.
fn work(index: usize, processes: usize, paths: usize) -> Result {
    for chunk in (index..paths.div_ceil(CHUNK)).step_by(processes) {
        let [sum, squares] = simulate(paths, chunk)?;
        writeln!(std::io::stdout(), "{sum} {squares}")?;
    }
    Ok(())
}

/// Adds up the chunks in order, under a progress bar.
fn total(paths: usize, mut sums_of: impl FnMut(usize) -> Result<[f64; 2]>) -> Result<[f64; 2]> {
    let bar = ProgressBar::new(paths.div_ceil(CHUNK) as u64);
    let sums = bar
        .wrap_iter(0..paths.div_ceil(CHUNK))
        .try_fold([0.0; 2], |sums, chunk| Ok(add(sums, sums_of(chunk)?)));
    bar.finish_and_clear();
    sums
}

fn sharded(processes: usize, paths: usize) -> Result<[f64; 2]> {
    let (mut workers, mut reports) = (Vec::new(), Vec::new());
    for index in 0..processes {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("--worker").args([index, processes, paths].map(|number| number.to_string()));
        let mut worker = command.stdout(Stdio::piped()).spawn()?;
        reports.extend(worker.stdout.take().map(|pipe| BufReader::new(pipe).lines()));
        workers.push(worker);
    }
    // A worker that runs ahead waits on its full pipe, which bounds the memory.
    let sums = total(paths, |chunk| {
        let line = reports[chunk % processes].next().ok_or("a worker stopped early")??;
        let (sum, squares) = line.split_once(' ').ok_or("a worker's report is cut short")?;
        Ok([sum.parse()?, squares.parse()?])
    });
    drop(reports);
    workers.iter_mut().try_for_each(|worker| worker.wait().map(drop))?;
    sums
}

/// Black and Scholes (1973).
fn closed_form() -> Result<f64> {
    let (normal, d) = (Normal::new(0.0f64, 1.0)?, ((SPOT / STRIKE).ln() + DRIFT) / VOLATILITY);
    Ok(SPOT * normal.cdf_one(d + VOLATILITY)? - STRIKE * (-RATE).exp() * normal.cdf_one(d)?)
}

fn price(processes: usize, paths: usize) -> Result {
    let (shared, alone) =
        (sharded(processes, paths)?, total(paths, |chunk| simulate(paths, chunk))?);
    let ([mean, square], discount) = (shared.map(|sum| sum / paths as f64), (-RATE).exp());
    let (estimate, error) =
        (discount * mean, discount * ((square - mean * mean) / (paths - 1) as f64).sqrt());
    let exact = closed_form()?;
    println!("{paths} paths in {processes} processes: {estimate:.5} ± {error:.5}");
    println!(
        "closed form: {exact:.5}, {:.2} standard errors away",
        (estimate - exact).abs() / error
    );
    println!(
        "sum of the payoffs: {:016x} shared, {:016x} alone",
        shared[0].to_bits(),
        alone[0].to_bits()
    );
    if shared != alone {
        return Err("the bits differ".into());
    } else if (estimate - exact).abs() > 6.0 * error {
        return Err("the estimate misses the closed form".into());
    }
    println!("The bits are the same.");
    Ok(())
}

fn main() -> ExitCode {
    let words: Vec<_> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let is_worker = words.first().is_some_and(|word| word == "--worker");
    let numbers: Option<Vec<usize>> =
        words[usize::from(is_worker)..].iter().map(|word| word.parse().ok()).collect();
    let result = match (is_worker, numbers.as_deref()) {
        (true, Some(&[index, processes @ 1..=256, paths])) => work(index, processes, paths),
        (false, Some([])) => price(4, 1 << 27),
        (false, Some(&[processes @ 1..=256])) => price(processes, 1 << 27),
        (false, Some(&[processes @ 1..=256, paths @ (1000..)])) => price(processes, paths),
        _ => Err(
            "usage: sharding [PROCESSES [PATHS]], with 1 to 256 processes and 1000 paths or more"
                .into(),
        ),
    };
    let Err(error) = result else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    ExitCode::FAILURE
}
