//! Timing a row, and printing it.

use std::hint::black_box;
use std::time::{Duration, Instant};

use variate::Result;

/// Whether this name holds every word of the command line.
pub fn is_chosen(name: &str) -> bool {
    std::env::args().skip(1).all(|word| word.starts_with('-') || name.contains(&word))
}

/// The best of at least three times, in nanoseconds.
pub fn time<T>(mut work: impl FnMut() -> Result<T>) -> Result<f64> {
    let (first, mut times) = (Instant::now(), Vec::new());
    while times.len() < 3 || first.elapsed() < Duration::from_millis(100) {
        let start = Instant::now();
        black_box(work()?);
        times.push(start.elapsed().as_secs_f64() * 1e9);
    }
    Ok(times.into_iter().fold(f64::INFINITY, f64::min))
}

pub fn print(name: &str, ours: f64, (other, theirs): (&str, Option<f64>)) {
    let ratio = theirs.map_or("missing".into(), |theirs| format!("{:.2}", ours / theirs));
    let (unit, name_of_unit) = if ours < 1e6 { (1e3, "µs") } else { (1e6, "ms") };
    println!("| {name} | {:.2} {name_of_unit} | {other} | {ratio} |", ours / unit);
}
