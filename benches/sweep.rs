//! `cargo bench --bench sweep [word...]`: the tails and quantiles of every scalar family beside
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
const OPS: [TailOp; 4] = [TailOp::Cdf, TailOp::Sf, TailOp::Quantile, TailOp::Isf];

fn main() -> Result<(), Box<dyn Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let path = format!("{}/sweep.f64", env!("CARGO_TARGET_TMPDIR"));
    let mut scipy = process::Peer::start("sweep.py", &[&path]).ok_or("no interpreter has SciPy")?;
    let levels = AnyTensor::from(Uniform::new(0.001, 0.999)?.sample(&mut Stream::new(1), LEN)?);
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_chosen = |family: &FamilyInfo| {
        words.is_empty() || words.iter().any(|word| family.name().contains(word))
    };

    println!(
        "Our ns an element, and SciPy's time over ours\n\n| family | cdf | sf | quantile | isf |\n|---|---|---|---|---|"
    );
    let mut ratios = Vec::new();
    for family in FamilyInfo::all().filter(|family| family.event_rank() == 0).filter(is_chosen) {
        let spec = tables::ordinary_spec(family)?;
        let d = AnyDistribution::from_json(&spec)?;
        let (values, mut cells) = (d.quantile(&levels)?, Vec::new());
        for op in OPS {
            let points = if op.is_inverse() { &levels } else { &values };
            std::fs::write(
                &path,
                bytemuck::cast_slice(&Vec::from_iter(points.view::<f64>()?.iter().copied())),
            )?;
            let (mut ours, mut theirs) = (f64::INFINITY, f64::NAN);
            for _ in 0..3 {
                let start = Instant::now();
                d.tail(op, points)?;
                ours = ours.min(start.elapsed().as_secs_f64() * 1e9 / LEN as f64);
                theirs = theirs.min(scipy.turn(&format!("{op} {spec}")).unwrap_or(f64::NAN));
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
