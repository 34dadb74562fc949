//! The hierarchical model of coaching effects of Rubin (1981), by four chains of NUTS from `nuts-rs`.
//!
//! `cargo run --release -p variate-extras --example eight_schools [eight_schools.csv]`
#![allow(clippy::disallowed_methods, reason = "an example need not give equal bits")]

mod model;
#[path = "../../table/mod.rs"]
mod table;

use std::collections::HashMap;

use indicatif::{ProgressBar, ProgressIterator};
use model::Model;
use nuts_rs::{
    Chain, CpuLogpFunc, CpuMath, CpuMathError, DiagNutsSettings, HasDims, LogpError, Settings,
};
use table::Result;
use variate::ndarray::{Array3, Axis, aview1};
use variate::prelude::*;

const CHAINS: usize = 4;
const WARM_UP: usize = 1000;
const DRAWS: usize = 10_000;

/// The model and its number of parameters, as `nuts-rs` wants them.
#[derive(Debug)]
struct Posterior(Model, usize);

/// A step so wild that the parameters overflowed, which counts as a divergence.
#[derive(Debug)]
struct Overflow(variate::Error);

impl std::fmt::Display for Overflow {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Overflow {}

impl LogpError for Overflow {
    fn is_recoverable(&self) -> bool {
        true
    }
}

impl HasDims for Posterior {
    fn dim_sizes(&self) -> HashMap<String, u64> {
        [("unconstrained_parameter".into(), self.1 as u64)].into()
    }
}

impl CpuLogpFunc for Posterior {
    type LogpError = Overflow;
    type FlowParameters = ();
    type ExpandedVector = Vec<f64>;

    fn dim(&self) -> usize {
        self.1
    }

    fn logp(&mut self, at: &[f64], gradient: &mut [f64]) -> std::result::Result<f64, Overflow> {
        self.0.log_density(at, gradient).map_err(Overflow)
    }

    fn expand_vector<R: ?Sized>(
        &mut self,
        _: &mut R,
        at: &[f64],
    ) -> std::result::Result<Vec<f64>, CpuMathError> {
        Ok(at.into())
    }
}

fn analyse(y: &[f64], sigma: &[f64]) -> Result<()> {
    let (mut model, n) = (Model::new(y, sigma)?, y.len());
    let mut gradient = vec![0.0; n + 2];
    let density = model.log_density(&[vec![0.5; n], vec![1.0; 2]].concat(), &mut gradient)?;
    println!(
        "log density and gradient at z = 0.5, mu = 1, log tau = 1: {density:.12} {gradient:.7?}"
    );

    let mut settings = DiagNutsSettings { num_tune: WARM_UP as u64, ..Default::default() };
    settings.adapt_options.step_size_settings.target_accept = 0.95;
    let (mut draws, mut divergences) = (Array3::zeros((CHAINS, DRAWS, n + 2)), 0);
    for (chain, mut draws) in draws.outer_iter_mut().enumerate() {
        eprintln!("chain {} of {CHAINS}", chain + 1);
        let mut stream = Stream::new(chain as u64);
        let mut sampler = settings.new_chain(
            chain as u64,
            CpuMath::new(Posterior(model.clone(), n + 2)),
            &mut stream,
        )?;
        sampler
            .set_position(&Vec::from_iter(Uniform::new(-2.0, 2.0)?.sample(&mut stream, n + 2)?))?;
        for step in (0..WARM_UP + DRAWS).progress_with(ProgressBar::new((WARM_UP + DRAWS) as u64)) {
            let (at, progress) = sampler.draw()?;
            let Some(draw) = step.checked_sub(WARM_UP) else { continue };
            let (mu, tau) = (at[n], at[n + 1].exp());
            let theta = at[..n].iter().map(|z| mu + tau * z);
            draws
                .row_mut(draw)
                .assign(&aview1(&Vec::from_iter([mu, tau].into_iter().chain(theta))));
            divergences += usize::from(progress.diverging);
        }
    }

    let names =
        ["mu".into(), "tau".into()].into_iter().chain((1..=n).map(|j| format!("theta {j}")));
    for (name, draws) in names.zip(draws.axis_iter(Axis(2))) {
        // The Monte Carlo error, from the means of batches that are long beside the autocorrelation.
        let means =
            draws.to_shape((80, CHAINS * DRAWS / 80))?.mean_axis(Axis(1)).ok_or("no draws")?;
        println!(
            "{name}: {:.3} (sd {:.3}, Monte Carlo error {:.3})",
            means.sum() / 80.0,
            draws.std(1.0),
            means.std(1.0) / 80f64.sqrt()
        );
    }
    println!("divergences: {divergences} of {}", CHAINS * DRAWS);
    Ok(())
}

fn main() -> std::process::ExitCode {
    table::run(&["y", "sigma"], |table| match table {
        Some(table) => analyse(&table.numbers("y")?, &table.positive_numbers("sigma")?),
        None => {
            let (mut stream, sigma) =
                (Stream::new(1), [9.0, 10.0, 11.0, 12.0, 13.0, 14.0, 15.0, 16.0]);
            let theta = Normal::new(4.0, 3.0)?.sample(&mut stream, 8)?;
            analyse(&Vec::from_iter(Normal::new(theta, sigma)?.sample(&mut stream, ())?), &sigma)
        }
    })
}
