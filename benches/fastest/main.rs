//! `cargo bench --bench fastest [word...]`: our speed beside the fastest peer in any language, on one
//! core. Words select rows. `VARIATE_PYTHON` lists the interpreters to look for peers in, as `PATH` does,
//! and `VARIATE_JULIA` names Julia.
#![allow(clippy::disallowed_methods, reason = "a benchmark need not give equal bits")]

mod process;
mod rows;

use std::time::{Duration, Instant};

use process::Peer;
use rows::{Inputs, LEN, Row};

const PEERS: [&str; 7] = ["NumPy", "SciPy", "mkl_random", "PyTorch", "JAX", "MKL", "Julia"];
const ROUNDS: usize = 7;
/// How long each contender repeats its work in one round.
const TURN: Duration = Duration::from_millis(10);

/// The best time of one turn, in nanoseconds an element.
fn turn(work: &mut dyn FnMut()) -> f64 {
    let (first, mut best) = (Instant::now(), Duration::MAX);
    while first.elapsed() < TURN {
        let start = Instant::now();
        work();
        best = best.min(start.elapsed());
    }
    best.as_secs_f64() * 1e9 / LEN as f64
}

/// Prints one line, and gives the ratios to the fastest peer on the default stream and on the fast one.
fn compare(name: &str, row: &mut Row<'_>, peers: &mut [Option<Peer>]) -> [f64; 2] {
    let mut best = vec![f64::NAN; 4 + peers.len()];
    for _ in 0..ROUNDS {
        let rust =
            [Some(&mut row.ours), row.fast.as_mut(), row.rand_distr.as_mut(), row.statrs.as_mut()];
        let times = rust.into_iter().map(|work| work.map(|work| turn(work)));
        let times = times.chain(peers.iter_mut().map(|peer| peer.as_mut()?.turn(name)));
        best.iter_mut()
            .zip(times)
            .for_each(|(best, time)| *best = best.min(time.unwrap_or(f64::NAN)));
    }
    let is_missing = |column: usize| column >= 4 && peers[column - 4].is_none();
    let cell = |column: usize| match best[column] {
        _ if is_missing(column) => "missing".into(),
        time if time.is_nan() => String::new(),
        time => format!("{time:.*}", usize::from(time < 100.0) + usize::from(time < 10.0)),
    };
    let cells: Vec<_> = (0..best.len()).map(cell).collect();
    let fastest = best[2..].iter().copied().fold(f64::NAN, f64::min);
    let ratios =
        [best[0], if best[1].is_nan() { best[0] } else { best[1] }].map(|ours| fastest / ours);
    println!("| {name} | {} | {:.2}x | {:.2}x |", cells.join(" | "), ratios[0], ratios[1]);
    ratios
}

fn main() -> std::io::Result<()> {
    // The threads and the processes that start later inherit the one core.
    let core = core_affinity::get_core_ids().and_then(|cores| cores.last().copied());
    let pinned =
        if core.is_some_and(core_affinity::set_for_current) { "pinned" } else { "NOT pinned" };
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .use_current_thread()
        .build_global()
        .map_err(std::io::Error::other)?;

    let inputs = Inputs::new();
    let path = format!("{}/fastest.f64", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, bytemuck::cast_slice(&inputs.0.concat()))?;
    let mut peers = PEERS.map(|name| {
        Peer::start(if name == "Julia" { "peers.jl" } else { "peers.py" }, &[name, &path])
    });

    println!(
        "{}, {pinned} to one core, {LEN} elements, best of several, in ns an element\n",
        variate::simd::Level::current()
    );
    println!(
        "| work | variate | fast | rand_distr | statrs | {} | ratio | fast |",
        PEERS.join(" | ")
    );
    println!("{}|", "|---".repeat(7 + peers.len()));
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let mut logs = Vec::new();
    for (dtype, rows) in [("f32", rows::in_f32(&inputs)), ("f64", rows::in_f64(&inputs))] {
        for mut row in rows {
            let name = format!("{}, {dtype}", row.name);
            if words.iter().all(|word| name.contains(word)) {
                logs.push(compare(&name, &mut row, &mut peers).map(f64::ln));
            }
        }
    }
    let [plain, fast] =
        [0, 1].map(|i| (logs.iter().map(|row| row[i]).sum::<f64>() / logs.len() as f64).exp());
    println!("\nGeometric mean of the ratios: {plain:.2}x, and on the fast stream {fast:.2}x");
    Ok(())
}
