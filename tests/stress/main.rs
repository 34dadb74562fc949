//! Every family, wrapper and operation on random input, valid and not: no panic, hang or false NaN.
//! `VARIATE_ROUNDS` and `VARIATE_SEED` ask for more, or for others; `scripts/stress.sh` does.

#![allow(clippy::disallowed_methods)]

mod inputs;
mod operations;
mod threads;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::time::Duration;

use variate::FamilyInfo;
use variate::prelude::*;

/// Only a hang takes this long over one distribution, even unoptimised.
const PATIENCE: Duration = Duration::from_secs(300);

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// Every family, or those that `VARIATE_FAMILIES` lists, each with the stream of its inputs.
fn chosen(seed: u64) -> Vec<(FamilyInfo, Stream)> {
    let (root, names) = (Stream::new(seed), std::env::var("VARIATE_FAMILIES").ok());
    let all = FamilyInfo::all().map(|family| (family, root.split(family.name())));
    all.filter(|own| {
        names.as_ref().is_none_or(|names| names.split(',').any(|name| name == own.0.name()))
    })
    .collect()
}

/// Runs `work`, which reports each step as it starts, and fails if one never ends.
fn watched<T: Send + 'static>(work: impl FnOnce(&dyn Fn(String)) -> T + Send + 'static) -> T {
    let (sender, steps) = mpsc::channel();
    let worker = std::thread::spawn(move || work(&|step| sender.send(step).unwrap()));
    let mut last = String::new();
    loop {
        match steps.recv_timeout(PATIENCE) {
            Ok(step) => last = step,
            Err(mpsc::RecvTimeoutError::Timeout) => panic!("a hang in {last}"),
            Err(mpsc::RecvTimeoutError::Disconnected) => return worker.join().unwrap(),
        }
    }
}

#[test]
fn random_input_gives_a_result_or_an_error() {
    let (rounds, seed) = (setting("VARIATE_ROUNDS", 40), setting("VARIATE_SEED", 1));
    let (faults, built) = watched(move |report| {
        let (mut faults, mut built) = (0, 0);
        for (family, stream) in chosen(seed) {
            for round in 0..rounds {
                let (rng, mut name) =
                    (&mut stream.split(round), format!("{family}, round {round}"));
                report(name.clone());
                let start = std::time::Instant::now();
                let outcome = catch_unwind(AssertUnwindSafe(|| {
                    let Ok(d) = inputs::distribution(family, rng) else { return Ok(()) };
                    (name, built) = (format!("{d:?}, round {round}"), built + 1);
                    report(name.clone());
                    operations::exercise(&d, rng)
                }));
                if start.elapsed().as_secs() >= 5 {
                    println!("slow, {:?}: {name}", start.elapsed());
                }
                if let Err(fault) = outcome.unwrap_or(Err("a panic".into())) {
                    println!("{name}: {fault}");
                    faults += 1;
                }
            }
        }
        (faults, built)
    });
    let tried = rounds as usize * chosen(seed).len();
    println!("{built} of {tried} distributions were valid");
    assert_eq!(faults, 0);
    assert!(built > tried / 5 && built < tried * 9 / 10, "the inputs are too one-sided");
}
