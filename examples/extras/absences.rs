//! Negative binomial regression on days absent from school (Quine's data, in Aitkin, 1978). The log
//! mean has, for each sex, an intercept, three age contrasts, eth, lrn and eth × lrn.
//!
//! `cargo run --release -p variate-extras --example absences [quine.csv]`
#![allow(clippy::disallowed_methods, reason = "an example need not give equal bits")]

mod regression;
#[path = "../table/mod.rs"]
mod table;

use table::{Result, Table};
use variate::ndarray::{Array1, Array2, aview1};
use variate::{Fit, prelude::*};

/// The log likelihood and its gradient at the log of the size `r`, followed by the coefficients.
fn model(days: &[i32], design: &Array2<f64>, at: &[f64]) -> variate::Result<(f64, Vec<f64>)> {
    let (r, log_mean) = (at[0].exp(), design.dot(&aview1(&at[1..])));
    let (mut by_r, mut by_log_mean) = (0.0, Array1::zeros(days.len()));
    let counts = NegativeBinomial::from_log_mean(r, log_mean)?;
    let total = counts.log_prob_grad_into(days, ((), &mut by_r, &mut by_log_mean))?;
    Ok((total, [by_r * r].into_iter().chain(by_log_mean.dot(design)).collect()))
}

/// A row of the design, from the levels of the four factors.
fn covariates([sex, age, eth, lrn]: [usize; 4]) -> [f64; 14] {
    let own = [true, age == 1, age == 2, age == 3, eth == 1, lrn == 1, eth == 1 && lrn == 1];
    std::array::from_fn(|j| f64::from(j / 7 == sex && own[j % 7]))
}

fn main() -> std::process::ExitCode {
    table::run(&["days", "sex", "age", "eth", "lrn"], |table| {
        let (days, design) = table.map_or_else(simulate, read)?;
        println!("Poisson log-likelihood: {:.9}", Poisson::<f64>::fit(&days)?.log_likelihood);

        let plain = Fit::new(&days).by("mean").run::<NegativeBinomial>()?;
        let (mean, r) =
            (plain.distribution.param("mean")?[[]], plain.distribution.param("successes")?[[]]);
        println!("plain mean, r: {mean:.7} {r:.8} (se {:.5})", plain.standard_error("successes")?);
        println!("plain log-likelihood: {:.9}", plain.log_likelihood);

        let intercepts = (0..14).map(|j| if j % 7 == 0 { mean.ln() } else { 0.0 });
        let fit = regression::maximize(
            &|at| model(&days, &design, at),
            [r.ln()].into_iter().chain(intercepts).collect(),
        )?;
        let terms =
            ["intercept", "age F1", "age F2", "age F3", "eth N", "lrn SL", "eth N x lrn SL"];
        for j in 0..14 {
            println!(
                "sex {}, {}: {:.5} (se {:.5})",
                ["F", "M"][j / 7],
                terms[j % 7],
                fit.estimates[j + 1],
                fit.standard_errors[j + 1]
            );
        }
        let r = fit.estimates[0].exp();
        println!("r: {r:.8} (se {:.5})", r * fit.standard_errors[0]);
        println!("2 x log-likelihood: {:.9}", 2.0 * fit.log_likelihood);
        Ok(())
    })
}

fn read(table: Table) -> Result<(Vec<i32>, Array2<f64>)> {
    let days = table.numbers_that("days", "a count", |days| {
        days.fract() == 0.0 && (0.0..2e9).contains(&days)
    })?;
    let (sex, age) =
        (table.levels("sex", &["F", "M"])?, table.levels("age", &["F0", "F1", "F2", "F3"])?);
    let (eth, lrn) = (table.levels("eth", &["A", "N"])?, table.levels("lrn", &["AL", "SL"])?);
    let rows: Vec<_> =
        (0..days.len()).map(|i| covariates([sex[i], age[i], eth[i], lrn[i]])).collect();
    Ok((days.iter().map(|&days| days as i32).collect(), rows.into()))
}

/// 320 children at r = 1.6, with intercepts of 2.8 and every other coefficient -0.2.
fn simulate() -> Result<(Vec<i32>, Array2<f64>)> {
    let design = Array2::from(Vec::from_iter(
        (0..320).map(|i| covariates([i % 2, i / 2 % 4, i / 8 % 2, i / 16 % 2])),
    ));
    let log_mean = design.dot(&Array1::from_shape_fn(14, |j| if j % 7 == 0 { 2.8 } else { -0.2 }));
    let days = NegativeBinomial::from_log_mean(1.6, log_mean)?.sample(&mut Stream::new(1), ())?;
    Ok((days.into_iter().collect(), design))
}
