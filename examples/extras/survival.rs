//! Weibull regression with right censoring, on the remission times of Gehan (1965):
//! `time ~ Weibull(k, exp(b0 + b1 [treat = control]))`.
//!
//! `cargo run --release -p variate-extras --example survival [gehan.csv]`
#![allow(clippy::disallowed_methods, reason = "an example need not give equal bits")]

mod regression;
#[path = "../table/mod.rs"]
mod table;

use table::{Result, Table};
use variate::ndarray::Array1;
use variate::{CensoredData, Fit, Mark, prelude::*};

/// The log likelihood and its gradient at `[b0, b1, ln k]`.
fn model(
    weeks: &CensoredData,
    control: &Array1<f64>,
    at: &[f64],
) -> variate::Result<(f64, Vec<f64>)> {
    let (scale, k) = ((at[0] + at[1] * control).exp(), at[2].exp());
    let gradient = Weibull::new(k, &scale)?.grad_censored(weeks).sum()?;
    let by_log_scale = &gradient["scale"] * &scale;
    let by_log_k = gradient["concentration"].sum() * k;
    Ok((gradient.total, vec![by_log_scale.sum(), (by_log_scale * control).sum(), by_log_k]))
}

fn main() -> std::process::ExitCode {
    table::run(&["time", "event", "treat"], |table| {
        let (weeks, control) = table.map_or_else(simulate, read)?;

        let pooled = Fit::censored(&weeks).run::<Weibull>()?;
        let (k, scale) = (
            pooled.distribution.param("concentration")?[[]],
            pooled.distribution.param("scale")?[[]],
        );
        println!("pooled k, scale: {k:.8} {scale:.7}");
        println!("pooled log-likelihood: {:.9}", pooled.log_likelihood);

        let fit =
            regression::maximize(&|at| model(&weeks, &control, at), vec![scale.ln(), 0.0, k.ln()])?;
        for (i, name) in ["b0", "b1", "log k"].iter().enumerate() {
            println!("{name}: {:.8} (se {:.5})", fit.estimates[i], fit.standard_errors[i]);
        }
        println!("log-likelihood: {:.9}", fit.log_likelihood);
        Ok(())
    })
}

fn read(table: Table) -> Result<(CensoredData, Array1<f64>)> {
    let marks = table
        .numbers_that("event", "0 or 1", |event| event == 0.0 || event == 1.0)?
        .into_iter()
        .map(|event| if event == 1.0 { Mark::Exact } else { Mark::Right });
    let control =
        table.levels("treat", &["6-MP", "control"])?.iter().map(|&level| level as f64).collect();
    Ok((CensoredData::new(table.positive_numbers("time")?, marks)?, control))
}

/// 200 patients at b0 = 3.5, b1 = -1.3 and k = 1.4, followed for 30 weeks.
fn simulate() -> Result<(CensoredData, Array1<f64>)> {
    let control = Array1::from_shape_fn(200, |i| (i % 2) as f64);
    let weeks = Weibull::new(1.4, (3.5 - 1.3 * &control).exp())?.sample(&mut Stream::new(1), ())?;
    let marks = weeks.iter().map(|&time| if time > 30.0 { Mark::Right } else { Mark::Exact });
    Ok((CensoredData::new(weeks.mapv(|time| time.min(30.0)), marks)?, control))
}
