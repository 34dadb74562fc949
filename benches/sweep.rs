//! `cargo bench --bench sweep [word...]`: the density, tails and quantiles of every scalar family beside
//! `scipy.stats`, on one thread, at the first parameters of its accuracy table. Words select families.
#![allow(clippy::disallowed_methods, reason = "a benchmark need not give equal bits")]

#[path = "fastest/process.rs"]
mod process;
mod tables;

use std::error::Error;
use std::time::Instant;

use variate::prelude::*;
use variate::{FamilyInfo, TailOp};

const LEN: usize = 32_768;
/// The first is `log_prob`.
const OPS: [Option<TailOp>; 5] =
    [None, Some(TailOp::Cdf), Some(TailOp::Sf), Some(TailOp::Quantile), Some(TailOp::Isf)];

fn levels(len: usize) -> variate::Result<AnyTensor> {
    Ok(Uniform::new(0.001, 0.999)?.sample(&mut Stream::new(1), len)?.into())
}

fn main() -> Result<(), Box<dyn Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let path = format!("{}/sweep.f64", env!("CARGO_TARGET_TMPDIR"));
    let mut scipy = process::Peer::start("sweep.py", &[&path]).ok_or("no interpreter has SciPy")?;
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_chosen = |family: &FamilyInfo| {
        words.is_empty() || words.iter().any(|word| family.name().contains(word))
    };

    println!(
        "Our ns an element, and SciPy's time over ours\n\n| family | log_prob | cdf | sf | quantile | isf |\n|---|---|---|---|---|---|"
    );
    let mut ratios = Vec::new();
    for family in FamilyInfo::all().filter(|family| family.event_rank() == 0).filter(is_chosen) {
        let spec = tables::ordinary_spec(family)?;
        let d = AnyDistribution::from_json(&spec)?;
        // A family whose quantiles are slow has fewer elements.
        let start = Instant::now();
        d.quantile(levels(64)?)?;
        let len = ((64.0 * 0.2 / start.elapsed().as_secs_f64()) as usize).clamp(512, LEN);
        let levels = levels(len)?;
        let (values, mut cells) = (d.quantile(&levels)?, Vec::new());
        for op in OPS {
            let points = if op.is_some_and(TailOp::is_inverse) { &levels } else { &values };
            std::fs::write(
                &path,
                bytemuck::cast_slice(&Vec::from_iter(points.view::<f64>()?.iter().copied())),
            )?;
            let (mut ours, mut theirs) = (f64::INFINITY, f64::NAN);
            for _ in 0..3 {
                let start = Instant::now();
                op.map_or_else(|| d.log_prob(points), |op| d.tail(op, points))?;
                ours = ours.min(start.elapsed().as_secs_f64() * 1e9 / len as f64);
                let name = op.map_or("log_prob", TailOp::name);
                theirs = theirs.min(scipy.turn(&format!("{name} {spec}")).unwrap_or(f64::NAN));
            }
            let ratio = Some(theirs / ours).filter(|ratio| !ratio.is_nan());
            cells.push(format!(
                "{ours:.0}{}",
                ratio.map_or(String::new(), |ratio| format!("; {ratio:.1}x"))
            ));
            ratios.extend(ratio);
        }
        println!("| {} | {} |", family.name(), cells.join(" | "));
    }
    let mean = (ratios.iter().map(|ratio| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp();
    let lost = ratios.iter().filter(|ratio| **ratio < 1.0).count();
    println!(
        "\nGeometric mean of the {} ratios: {mean:.1}x. SciPy is ahead on {lost}.",
        ratios.len()
    );
    Ok(())
}
