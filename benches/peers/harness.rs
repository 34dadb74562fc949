//! Times contenders in turns, and prints their ratios.

use std::hint::black_box;
use std::time::{Duration, Instant};

pub const LEN: usize = 65_536;
const BUDGET: Duration = Duration::from_millis(400);

/// One pass over the elements.
pub type Work<'a> = &'a mut dyn FnMut();

/// Whether the command line selects this row: it holds every word given there.
pub fn selected(name: &str) -> bool {
    std::env::args().skip(1).filter(|word| !word.starts_with('-')).all(|word| name.contains(&word))
}

pub fn heading(title: &str, columns: [&str; 2]) {
    let [ours, peer] = columns;
    println!(
        "\n{title:<44}{ours:>9}{peer:>11}{:>8}{:>8}{:>16}",
        "ratio", "target", "with building"
    );
}

/// The best time of each, in nanoseconds an element. Taking turns gives all the same noise.
fn best_times(len: usize, work: &mut [Work<'_>]) -> Vec<f64> {
    let (mut best, start, mut rounds) = (vec![f64::INFINITY; work.len()], Instant::now(), 0);
    while rounds < 3 || start.elapsed() < BUDGET {
        for (best, work) in best.iter_mut().zip(&mut *work) {
            let start = Instant::now();
            black_box(&mut *work)();
            *best = best.min(start.elapsed().as_secs_f64() * 1e9 / len as f64);
        }
        rounds += 1;
    }
    best
}

/// Prints one row. `work` is ours, the peer's, and perhaps ours with construction counted.
pub fn row(name: &str, target: f64, work: &mut [Work<'_>]) {
    row_of(LEN, name, target, work);
}

/// The same, for work on `len` elements.
pub fn row_of(len: usize, name: &str, target: f64, work: &mut [Work<'_>]) {
    if !selected(name) {
        return;
    }
    print(name, target, &best_times(len, work));
}

/// Prints the row of times that have been taken.
pub fn print(name: &str, target: f64, times: &[f64]) {
    let ratio = times[1] / times[0];
    let built = times.get(2).map_or(String::new(), |time| format!("{:.2}x", times[1] / time));
    let verdict = if ratio < target { "  missed" } else { "" };
    println!(
        "{name:<44}{:>9.2}{:>11.2}{ratio:>7.2}x{target:>7}x{built:>16}{verdict}",
        times[0], times[1]
    );
}
