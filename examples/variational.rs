//! Fits a gamma to the posterior of a Poisson rate by reparameterised gradients, and checks it against
//! the exact posterior, which is a gamma too.
//!
//! `cargo run --release --example variational`
#![allow(clippy::disallowed_methods, reason = "an example need not give equal bits")]

use ndarray::{ArrayD, Axis};
use variate::{Quantity, Result, kl_divergence, prelude::*};

/// An estimate of the gradient of the evidence bound, in the concentration and the rate of `guess`.
fn ascent(
    guess: &Gamma,
    prior: &Gamma,
    counts: &ArrayD<i32>,
    stream: &mut Stream,
) -> Result<[f64; 2]> {
    let rates = guess.sample(stream, 16)?;
    let likelihood = Poisson::new(&rates)?.log_prob_grad(counts.view().insert_axis(Axis(1)))?;
    // Only the path through the draws, whose noise vanishes at the optimum (Roeder et al., 2017).
    let by_draw =
        &likelihood["rate"] + prior.log_prob_grad(&rates)?.x - guess.log_prob_grad(&rates)?.x;
    let gradient = guess.grad(Quantity::Draw, &rates).weights(&(by_draw / 16.0)).sum()?;
    Ok([gradient["concentration"][[]], gradient["rate"][[]]])
}

fn main() -> Result<()> {
    let (mut stream, prior) = (Stream::new(1), Gamma::new(2.0, 0.5)?);
    let counts = Poisson::new(3.5)?.sample(&mut stream, 20)?;
    println!("The data are 20 simulated counts.");

    // Steps in the logs of the concentration and the mean, over their approximate information.
    let (mut concentration, mut mean) = (2.0, 4.0);
    for _ in 0..500 {
        let rate = concentration / mean;
        let [by_concentration, by_rate] =
            ascent(&Gamma::new(concentration, rate)?, &prior, &counts, &mut stream)?;
        let factor = |slope: f64| (0.2 * slope.clamp(-1.0, 1.0)).exp();
        mean *= factor(-rate * by_rate / concentration);
        concentration *= factor(2.0 * (concentration * by_concentration + rate * by_rate));
    }

    let exact = [2.0 + f64::from(counts.sum()), 0.5 + counts.len() as f64];
    let divergence = kl_divergence(
        &Gamma::new(concentration, concentration / mean)?,
        &Gamma::new(exact[0], exact[1])?,
    )?[[]];
    println!("fitted concentration, rate: {concentration:.6} {:.6}", concentration / mean);
    println!("exact concentration, rate: {:.6} {:.6}", exact[0], exact[1]);
    println!("KL divergence: {divergence:.1e}");
    assert!(divergence < 1e-9, "the fit has not reached the posterior");
    Ok(())
}
