//! `cargo bench --bench peers [word...]`: our speed beside that of rand_distr (with `SmallRng`) and
//! statrs, on one thread. Words select the rows whose names hold them.
#![allow(clippy::disallowed_methods, reason = "a peer need not give equal bits")]

mod cliffs;
mod core;
mod families;
mod gradients;
mod harness;
mod models;
mod run_time;
mod small;
mod threads;

fn main() {
    if threads::serve() {
        return;
    }
    let level = variate::simd::Level::current();
    println!("{level}, one thread, {} elements, best of several, in ns an element", harness::LEN);
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    pool.install(|| {
        core::run();
        run_time::run();
        small::run();
        cliffs::run();
        models::run();
        gradients::run();
        families::run();
    });
    threads::run();
}
