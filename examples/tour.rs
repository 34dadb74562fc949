//! Draws and scores millions of values: `cargo run --release --example tour [FILE.csv COLUMN]`.

mod table;

use std::io::{self, Write};
use std::{error::Error, process::ExitCode, time::Instant};

use variate::ndarray::{ArrayD, aview1};
use variate::prelude::*;
use variate::{Element, Float, half::f16, simd::Level};

type Result<T = ()> = std::result::Result<T, Box<dyn Error>>;

const DRAWS: usize = 4_000_000;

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
            .and_then(|values| tour().and_then(|()| score(name, &values))),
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
    histogram(&gamma, 0.0, 9.0)?;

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

fn histogram(values: &ArrayD<f64>, low: f64, high: f64) -> Result {
    let mut counts = [0usize; 12];
    let step = (high - low) / counts.len() as f64;
    for value in values.iter().filter(|value| (low..=high).contains(value)) {
        counts[(((value - low) / step) as usize).min(counts.len() - 1)] += 1;
    }
    let tallest = counts.into_iter().max().unwrap_or(0).max(1);
    for (i, count) in counts.into_iter().enumerate() {
        say!("{:>10.2} {}", low + step * i as f64, "#".repeat((50 * count).div_ceil(tallest)));
    }
    Ok(())
}

/// Scores data under the distributions that have its mean and variance.
fn score(name: &str, values: &[f64]) -> Result {
    let (low, high) =
        values.iter().fold((f64::MAX, f64::MIN), |(low, high), &x| (low.min(x), high.max(x)));
    if low >= high {
        return Err(format!("`{name}` needs two different values or more, to have a spread").into());
    }
    let data = aview1(values).to_owned().into_dyn();
    let (mean, sd) = (data.sum() / values.len() as f64, data.std(0.0));
    say!("\n`{name}`: {} values, mean {mean:.4}, sd {sd:.4}", values.len());
    histogram(&data, low, high)?;

    let mut models: Vec<Box<dyn Distribution<f64>>> = vec![Box::new(Normal::new(mean, sd)?)];
    if low > 0.0 {
        models.push(Box::new(Gamma::from_scale((mean / sd) * (mean / sd), sd / mean * sd)?));
        models.push(Box::new(Exponential::new(1.0 / mean)?));
    }
    for model in models {
        say!("log-likelihood under the {}: {:.4}", model.name(), model.log_prob_sum(values)?);
    }
    Ok(())
}
