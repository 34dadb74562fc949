//! Normal mixtures, in one and two dimensions, for the eruptions of the Old Faithful geyser.
//!
//! `cargo run --release --example old_faithful [old_faithful.csv]`

mod table;

use ndarray::{ArrayD, Axis, aview1, stack};
use table::{Result, Table};
use variate::{Fit, Fitted, prelude::*};

/// Each row has the minutes of an eruption, and those of the wait.
fn analyse(rows: &ArrayD<f64>) -> Result<()> {
    let waiting = rows.index_axis(Axis(1), 1);
    report("shared sd", &Fit::new(&waiting).share("scale").run_mixture::<Normal>(2)?)?;
    report("free sds", &Fit::new(&waiting).run_mixture::<Normal>(2)?)?;

    let both = Fit::new(rows).by("covariance").run_mixture::<MultivariateNormal>(2)?;
    report("both columns", &both)?;
    let short = both
        .distribution
        .responsibilities(rows)?
        .index_axis(Axis(1), 0)
        .iter()
        .filter(|&&share| share > 0.5)
        .count();
    println!("eruptions of the short kind: {short} of {}", waiting.len());
    Ok(())
}

fn report<D: Distribution<f64>>(title: &str, fit: &Fitted<Mixture<D>>) -> Result<()> {
    for (name, _) in &fit.standard_errors {
        println!("{title}, {name}: {:.8?}", Vec::from_iter(fit.distribution.param(name)?));
    }
    println!("{title}, log-likelihood, AIC: {:.9} {:.3}", fit.log_likelihood, fit.aic);
    Ok(())
}

fn main() -> std::process::ExitCode {
    table::run(&["eruptions", "waiting"], |table| analyse(&table.map_or_else(simulate, read)?))
}

fn read(table: Table) -> Result<ArrayD<f64>> {
    let (eruptions, waiting) = (table.numbers("eruptions")?, table.numbers("waiting")?);
    Ok(stack(Axis(1), &[aview1(&eruptions), aview1(&waiting)])?.into_dyn())
}

fn simulate() -> Result<ArrayD<f64>> {
    let kinds = MultivariateNormal::new([[2.0, 54.0], [4.3, 80.0]], [[0.1, 0.7], [0.7, 35.0]])?;
    Ok(Mixture::new([0.35, 0.65], kinds)?.sample(&mut Stream::new(1), 300)?)
}
