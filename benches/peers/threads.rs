//! Two threads in one process, beside two processes of one thread each.

use std::hint::black_box;
use std::process::{Command, Stdio};
use std::time::Instant;

use variate::prelude::*;

use crate::harness::{heading, selected};

const LEN: usize = 1 << 22;
const WORKS: [&str; 2] = ["draws", "log_prob"];
/// Set in a child process, to the work that it is to time.
const CHILD: &str = "VARIATE_BENCH_CHILD";

/// The elements a nanosecond, over half a second.
fn rate(work: &str, threads: usize) -> f64 {
    let (gamma, mut stream) = (Gamma::new(2.5f32, 1.5).unwrap(), Stream::new(1));
    let (x, mut out) = (vec![1.5f32; LEN], vec![1.0f32; LEN]);
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap().install(|| {
        let (start, mut done) = (Instant::now(), 0);
        while start.elapsed().as_millis() < 500 {
            match work {
                "draws" => gamma.sample_into(&mut stream, black_box(&mut out)).unwrap(),
                _ => gamma.log_prob_into(&x, black_box(&mut out)).unwrap(),
            }
            done += LEN;
        }
        done as f64 / start.elapsed().as_nanos() as f64
    })
}

/// Does the work of a child process, if this is one.
pub fn serve() -> bool {
    std::env::var(CHILD).map(|work| print!("{}", rate(&work, 1))).is_ok()
}

fn in_two_processes(work: &str) -> f64 {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.env(CHILD, work).stdout(Stdio::piped());
    let children = [command.spawn().unwrap(), command.spawn().unwrap()];
    let printed = children.map(|child| child.wait_with_output().unwrap().stdout);
    printed.iter().map(|text| str::from_utf8(text).unwrap().parse::<f64>().unwrap()).sum()
}

pub fn run() {
    heading("f32 gamma on two cores", ["threads", "processes"]);
    for work in WORKS {
        let name = format!("threads: {work}");
        if selected(&name) {
            let best = |best: [f64; 2], _| {
                [best[0].max(rate(work, 2)), best[1].max(in_two_processes(work))]
            };
            crate::harness::print(&name, 0.9, &(0..5).fold([0.0; 2], best).map(f64::recip));
        }
    }
}
