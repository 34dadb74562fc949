//! Draws and scores millions of values, and ranks the families that fit a column of your file:
//! `cargo run --release --example tour [FILE.csv COLUMN]`.

#![allow(clippy::disallowed_methods, reason = "a label need not have equal bits")]

mod table;

use std::io::{self, Write};
use std::{error::Error, process::ExitCode, time::Instant};

use variate::analysis::rank_families;
use variate::ndarray::ArrayD;
use variate::prelude::*;
use variate::{Element, Fit, Float, half::f16, simd::Level};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const DRAWS: usize = 4_000_000;

const DENSITIES: &str = "normal logistic laplace student_t skew_normal gumbel generalized_extreme_value \
    uniform exponential gamma log_normal weibull inverse_gaussian log_logistic pareto beta";
const COUNTS: &str = "poisson negative_binomial geometric log_series discrete_uniform";

/// Like `println!`, but a closed pipe is an error and no panic.
macro_rules! say {
    ($($line:tt)+) => {
        writeln!(io::stdout(), $($line)+)?
    };
}

fn main() -> ExitCode {
    let arguments: Vec<_> =
        std::env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    let result = match &arguments[..] {
        [] => tour(),
        [path, name] => table::Table::read(path, &[name])
            .and_then(|table| table.numbers(name))
            .and_then(|values| tour().and_then(|()| rank(name, &values))),
        _ => Err("usage: tour [FILE.csv COLUMN]".into()),
    };
    // A reader such as `head` may have seen enough.
    let is_closed = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match result {
        Err(error) if !error.downcast_ref().is_some_and(is_closed) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn tour() -> Result {
    let stream = &mut Stream::new(10);
    say!("SIMD level: {}; threads: {}\n", Level::current(), rayon::current_num_threads());
    say!(
        "{:<12}{:<17}{:<12}{:>9}{:>9}{:>15}{:>12}{:>12}",
        "family",
        "shape",
        "dtypes",
        "mean",
        "sd",
        "mean log_prob",
        "draws/s",
        "scores/s"
    );
    show(stream, Normal::new([0.0f32, 1.0], 2.0)?)?;
    show(stream, Uniform::new(f16::ZERO, f16::ONE)?)?;
    show(stream, Exponential::new(0.5)?)?;
    let gamma = show(stream, Gamma::new(2.5f32, 1.0)?)?;
    show(stream, Beta::new(2.0, 5.0)?)?;
    show(stream, Bernoulli::from_logits(-1.0f32)?.with_dtype::<bool>())?;
    show(stream, Poisson::new([[2.0f32, 3.0], [4.0, 5.0]])?.with_dtype::<i16>())?;
    show(stream, Binomial::new(100, 0.3)?)?;
    show(stream, Categorical::new([0.2f32, 0.5, 0.3])?.with_dtype::<usize>())?;

    say!("\nThe gamma draws:");
    histogram(&gamma.into_vec()?, &Vec::from_iter((0..=12).map(|i| 0.75 * f64::from(i))), None)?;

    say!("\nBad input is an error:");
    let errors = [
        Gamma::new(1.0, [[1.0], [-2.0]]).err(),
        Poisson::new(4e4)?.with_dtype::<i16>().sample(stream, 1).err(),
    ];
    for error in errors.iter().flatten() {
        say!("  {error}");
    }
    Ok(())
}

/// Prints one line about a distribution, and gives its draws.
fn show<P: Float, S: Element>(
    stream: &mut Stream,
    d: impl Distribution<P, S>,
) -> Result<ArrayD<f64>> {
    let start = Instant::now();
    let draws = d.sample(stream, DRAWS / d.batch_shape().iter().product::<usize>())?;
    let (drawing, start) = (start.elapsed(), Instant::now());
    let total = d.log_prob_sum(&draws)?;
    let [drawn, scored] =
        [drawing, start.elapsed()].map(|time| DRAWS as f64 / time.as_secs_f64() / 1e6);

    let values = draws.mapv(S::to_f64);
    let (shape, dtypes) =
        (format!("{:?}", draws.shape()), format!("{} > {}", d.param_dtype(), d.dtype()));
    let (mean, sd, score) = (values.sum() / DRAWS as f64, values.std(1.0), total / DRAWS as f64);
    say!(
        "{:<12}{shape:<17}{dtypes:<12}{mean:>9.4}{sd:>9.4}{score:>15.4}{drawn:>10.0} M{scored:>10.0} M",
        d.name()
    );
    Ok(values)
}

/// A bar for each class above one edge and up to the next, and a `*` at the count that a model expects.
fn histogram(values: &[f64], edges: &[f64], model: Option<&AnyDistribution>) -> Result {
    let mut counts = vec![0.0; edges.len() - 1];
    for value in values.iter().filter(|&&value| value <= edges[edges.len() - 1]) {
        counts[edges[1..].partition_point(|edge| edge < value)] += 1.0;
    }
    let cdf: Vec<f64> = model.map_or(Ok(Vec::new()), |model| model.cdf(edges)?.into_vec())?;
    let expected =
        Vec::from_iter(cdf.windows(2).map(|pair| (pair[1] - pair[0]) * values.len() as f64));
    let unit = 50.0 / counts.iter().chain(&expected).fold(1.0f64, |most, &count| most.max(count));
    let step = edges[1] - edges[0];
    let digits = (1.0 - step.log10().floor()).clamp(0.0, 12.0) as usize;
    for (i, count) in counts.into_iter().enumerate() {
        let mut bar = vec!['#'; (count * unit).ceil().min(50.0) as usize];
        if let Some(expected) = expected.get(i) {
            let place = ((expected * unit).round() as usize).max(1);
            bar.resize(bar.len().max(place), ' ');
            bar[place - 1] = '*';
        }
        say!("{:>10.digits$} {}", edges[i], String::from_iter(bar));
    }
    Ok(())
}

/// Ranks some families by their fit, and draws the best over the data. Whole numbers that repeat may be counts or
/// rounded measurements, so they get both rankings.
fn rank(name: &str, values: &[f64]) -> Result {
    let (low, high) =
        values.iter().fold((f64::MAX, f64::MIN), |(low, high), &x| (low.min(x), high.max(x)));
    if low >= high {
        return Err(format!("`{name}` needs two different values or more, to have a spread").into());
    }
    say!("\n`{name}`: {} values from {low} to {high}", values.len());
    let are_whole = values.iter().all(|value| value.fract() == 0.0);
    let classes = (2.0 * (values.len() as f64).cbrt()).clamp(4.0, 24.0).round();
    // An edge between whole numbers gives each class as many of them.
    let (first, step) = match are_whole {
        true => (low - 0.5, ((high - low + 1.0) / classes).ceil()),
        false => (low, high / classes - low / classes),
    };
    let mut edges = Vec::from_iter(
        (0..classes as u32).map(|i| first + step * f64::from(i)).filter(|&edge| edge < high),
    );
    edges.push((edges[edges.len() - 1] + step).max(high));

    let kinds = [("As measurements", DENSITIES), ("As counts", COUNTS)];
    for (title, families) in &kinds[..1 + usize::from(are_whole && low >= 0.0)] {
        let ranking =
            rank_families(&Fit::new(values), &Vec::from_iter(families.split_whitespace()))?;
        let Some(best) = ranking.fits.first() else {
            return Err(format!("no family fits `{name}`; {}", ranking.failures[0].1).into());
        };
        say!("\n{title}, with the best first:");
        for fit in &ranking.fits {
            let (family, behind) = (fit.distribution.name(), fit.aic[[]] - best.aic[[]]);
            say!(
                "  AIC +{behind:<9.1} log-likelihood under the {family}: {:.4}",
                fit.log_likelihood[[]]
            );
        }
        if !ranking.failures.is_empty() {
            let names = Vec::from_iter(ranking.failures.iter().map(|failure| failure.0.as_str()));
            say!("  no fit: {}", names.join(", "));
        }
        say!("\n{best}\n\nThe data (#), and what that fit expects (*):");
        histogram(values, &edges, Some(&best.distribution))?;
    }
    Ok(())
}
