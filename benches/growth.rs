//! `cargo bench --bench growth [word...]`: how the time of each operation of each family grows when its size is ten times
//! the usual, on one thread. Words select families.
//!
//! The size of a scalar family is its batch, and a tenth of the rows of its fit; it is less for a slow one.
//! That of any other is the length of its parameters,
//! with 100 events.

mod tables;

use std::error::Error;
use std::time::{Duration, Instant};

use variate::ndarray::Array2;
use variate::prelude::*;
use variate::{FamilyInfo, Fit, Parameter};

type Params = Vec<(&'static str, AnyTensor)>;

const WORKS: [&str; 9] =
    ["new", "sample", "log_prob", "gradient", "cdf", "quantile", "variance", "entropy", "fit"];

/// The best time in milliseconds, or NaN for an operation that fails.
fn time<T>(mut work: impl FnMut() -> variate::Result<T>) -> f64 {
    let (first, mut best) = (Instant::now(), f64::INFINITY);
    while first.elapsed() < Duration::from_millis(20) {
        let start = Instant::now();
        if work().is_err() {
            return f64::NAN;
        }
        best = best.min(start.elapsed().as_secs_f64() * 1e3);
    }
    best
}

/// A valid value for a parameter of a family with axes, which has this size.
fn sized(param: &Parameter, size: usize) -> AnyTensor {
    let matrix = |columns, element: fn(usize, usize) -> f64| {
        Array2::from_shape_fn((size, columns), |(i, j)| element(i, j)).into()
    };
    match (param.name, param.rank) {
        ("dimension" | "draws" | "total_count", _) => (size as i64).into(),
        ("df", _) => (size as f64 + 5.0).into(),
        ("dependence", _) => 1.5.into(),
        ("counts", _) => vec![5i64; size].into(),
        ("loc", 1) => vec![(size as f64).sqrt().recip(); size].into(),
        (_, 0) => 0.7.into(),
        ("probs", _) => vec![1.0 / size as f64; size].into(),
        (_, 1) => Vec::from_iter((0..size).map(|i| 0.5 + i as f64 / size as f64)).into(),
        ("factor", _) => matrix(3, |i, j| ((i + j) % 3) as f64),
        (name, _) if name.ends_with("cholesky") => matrix(size, |i, j| f64::from(i == j)),
        _ => matrix(size, |i, j| 0.5 + 0.5 * f64::from(i == j)),
    }
}

/// The times of [`WORKS`]. A fit is to draws from `single`.
fn times(
    name: &str,
    params: &Params,
    single: &AnyDistribution,
    [draws, rows]: [usize; 2],
) -> variate::Result<[f64; 9]> {
    let (new, stream) = (|| AnyDistribution::new(name, params.clone()), &mut Stream::new(1));
    let d = new()?;
    let x = d.sample(stream, draws).unwrap_or(1.0.into());
    let data = single.sample(stream, rows).unwrap_or(1.0.into()).cast(DType::F64)?;
    let data = data.view::<f64>()?;
    Ok([
        time(new),
        time(|| d.sample(stream, draws)),
        time(|| d.log_prob(&x)),
        time(|| d.log_prob_grad(&x)),
        time(|| d.cdf(&x)),
        time(|| d.quantile(0.3)),
        time(|| d.variance()),
        time(|| d.entropy()),
        time(|| AnyDistribution::fit(name, &Fit::new(&data))),
    ])
}

fn has_axes(family: FamilyInfo) -> bool {
    family.event_rank() > 0 || family.forms().flatten().any(|param| param.rank > 0)
}

fn usual_size(family: FamilyInfo) -> Result<usize, Box<dyn Error>> {
    if family.name().ends_with("copula") {
        return Ok(3);
    } else if has_axes(family) {
        return Ok([1000, 20, 8][family.event_rank()]);
    }
    let single = AnyDistribution::from_json(&tables::ordinary_spec(family)?)?;
    let is_slow = time(|| single.entropy()).max(time(|| single.quantile(0.3))) > 0.005;
    Ok(if is_slow { 10 } else { 1000 })
}

/// The times of a family at a size.
fn measure(family: FamilyInfo, len: usize) -> Result<[f64; 9], Box<dyn Error>> {
    let form = family.forms().next().ok_or("a family has no form")?;
    if has_axes(family) {
        let params = form.iter().map(|param| (param.name, sized(param, len))).collect::<Params>();
        let single = AnyDistribution::new(family.name(), params.clone())?;
        return Ok(times(family.name(), &params, &single, [100, 1000])?);
    }
    let single = AnyDistribution::from_json(&tables::ordinary_spec(family)?)?;
    let given = single.params();
    let batch = |param: &Parameter| {
        let value = given.get(param.name)?;
        let floats = value.view::<f64>().and_then(|own| Some(vec![*own.first()?; len].into()));
        Some((
            param.name,
            floats.or_else(|| Some(vec![*value.view::<i64>()?.first()?; len].into()))?,
        ))
    };
    let params =
        form.iter().map(batch).collect::<Option<_>>().ok_or("a table starts with another form")?;
    Ok(times(family.name(), &params, &single, [1, 10 * len])?)
}

fn main() -> Result<(), Box<dyn Error>> {
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    let words: Vec<_> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    println!(
        "Milliseconds at ten times the usual size, and that over the time at the usual size\n"
    );
    println!(
        "| family | usual size | {} |\n{}|",
        WORKS.join(" | "),
        "|---".repeat(2 + WORKS.len())
    );
    for family in FamilyInfo::all() {
        if words.is_empty() || words.iter().any(|word| family.name().contains(word)) {
            let usual = usual_size(family)?;
            let (before, after) = (measure(family, usual)?, measure(family, 10 * usual)?);
            let cell = |(before, after): (f64, f64)| match after / before {
                ratio if ratio.is_nan() => String::new(),
                ratio => format!("{after:.1}; {ratio:.0}x"),
            };
            let cells: Vec<_> = before.into_iter().zip(after).map(cell).collect();
            println!("| {} | {usual} | {} |", family.name(), cells.join(" | "));
        }
    }
    Ok(())
}
