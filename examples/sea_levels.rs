//! A generalised extreme value fit to the annual maximum sea levels at Port Pirie (Coles, 2001), with
//! standard errors and return levels.
//!
//! `cargo run --release --example sea_levels [port_pirie.csv]`

mod table;

use ndarray::{Array1, Ix2};
use table::Result;
use variate::{Quantity, prelude::*};

fn analyse(levels: &[f64]) -> Result<()> {
    let fit = GeneralizedExtremeValue::<f64>::fit(levels)?;
    if !fit.converged {
        return Err("the search for the maximum did not settle; are there enough years?".into());
    }
    let gev = &fit.distribution;
    for (name, error) in &fit.standard_errors {
        println!("{name}: {:.9} (se {error:.6})", gev.param(name)?);
    }
    println!("log-likelihood, AIC: {:.9} {:.3}", fit.log_likelihood, fit.aic);

    // The delta method. A quantile moves with the parameters as a draw does.
    let covariance =
        fit.covariance.ok_or("the fit has no covariance")?.into_dimensionality::<Ix2>()?;
    for years in [10.0, 100.0] {
        let level = gev.isf_one(1.0 / years)?;
        let gradient = gev.grad(Quantity::Draw, &level).sum()?;
        let slopes: Array1<f64> = gradient.params.iter().map(|(_, slope)| slope[[]]).collect();
        println!(
            "{years}-year level: {level:.7} (se {:.5})",
            slopes.dot(&covariance).dot(&slopes).sqrt()
        );
    }
    println!("upper end: {:.6}", gev.quantile_one(1.0)?);

    let gumbel = Gumbel::<f64>::fit(levels)?;
    println!(
        "Gumbel loc, scale: {:.8} {:.9}",
        gumbel.distribution.param("loc")?,
        gumbel.distribution.param("scale")?
    );
    println!("Gumbel log-likelihood, AIC: {:.9} {:.3}", gumbel.log_likelihood, gumbel.aic);
    Ok(())
}

fn main() -> std::process::ExitCode {
    table::run(&["sea_level"], |table| match table {
        Some(table) => analyse(&table.numbers("sea_level")?),
        None => {
            let levels =
                GeneralizedExtremeValue::new(3.9, 0.2, -0.05)?.sample(&mut Stream::new(1), 200)?;
            analyse(&Vec::from_iter(levels))
        }
    })
}
