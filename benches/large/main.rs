//! `cargo bench --bench large [word...]`: work at sizes where a slow corner would show, on one thread.
//! Each row is beside its peer in `scripts/large.py`, or beside simpler work of our own.

mod nests;
#[path = "../fastest/process.rs"]
mod process;
mod timing;
mod wrappers;

use std::error::Error;

use variate::ndarray::Array2;
use variate::prelude::*;
use variate::{Fit, Quantity};

use timing::{is_chosen, print, time};

fn main() -> Result<(), Box<dyn Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let path = format!("{}/large.f64", env!("CARGO_TARGET_TMPDIR"));
    let mut python = process::Peer::start("large.py", &[&path]);
    let mut peer = |row: &str| python.as_mut()?.turn(row);
    let stream = &mut Stream::new(1);
    println!("| work | variate | beside | our time over that |\n|---|---|---|---|");

    for d in [1000, 2000].into_iter().filter(|_| is_chosen("normal")) {
        let covariance = Array2::from_shape_fn((d, d), |(i, j)| 0.5 + 0.5 * f64::from(i == j));
        let normal = MultivariateNormal::new(vec![1.0; d], covariance)?;
        let (x, name) = (normal.sample(stream, 1000)?, format!("1,000 normal vectors, d = {d}"));
        let (drawing, scoring) =
            (time(|| normal.sample(stream, 1000))?, time(|| normal.log_prob(&x))?);
        print(&format!("{name}: draws"), drawing, ("NumPy", peer(&format!("draws {d}"))));
        print(
            &format!("{name}: `log_prob`"),
            scoring,
            ("SciPy's triangular solve", peer(&format!("scores {d}"))),
        );
        let gradient = time(|| normal.grad(Quantity::LogProb, &x).sum())?;
        print(&format!("{name}: all gradients"), gradient, ("our `log_prob`", Some(scoring)));
    }

    for gap in [5.0, 2.0].into_iter().filter(|_| is_chosen("EM")) {
        let truth = Mixture::new([0.4, 0.6], Normal::new([0.0, gap], [1.0, 0.7])?)?;
        let x = truth.sample(stream, 100_000)?;
        let fit = || Fit::new(&x).run_mixture::<Normal>(2);
        let (name, fitting) = (format!("EM on 10^5 values, two normals {gap} apart"), time(fit)?);
        print(&name, fitting, ("our `log_prob`", Some(time(|| truth.log_prob(&x))?)));
        std::fs::write(&path, bytemuck::cast_slice(&Vec::from_iter(x.iter().copied())))?;
        print(
            &name,
            fitting,
            (
                "scikit-learn, to within 0.01 of our log-likelihood",
                peer(&format!("em {}", fit()?.log_likelihood)),
            ),
        );
    }
    wrappers::run()?;
    Ok(nests::run()?)
}
