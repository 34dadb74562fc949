//! Faulty implementations, each of which the default harness must catch.

use rand::{Rng, RngExt};
use rayon::prelude::*;
use serde_json::json;
use variate::Moment;
use variate::TailOp::{self, *};
use variate::prelude::*;
use variate::testing::{Harness, Report};

use crate::common::*;
use crate::faulty::Faulty;

fn family(name: &str, params: serde_json::Value) -> Faulty {
    Faulty::new(build(&json!({"family": name, "params": params})))
}

fn normal() -> Faulty {
    family("normal", json!({"loc": 0, "scale": 1}))
}

fn exponential() -> Faulty {
    family("exponential", json!({"rate": 1}))
}

fn gamma(concentration: f64) -> Faulty {
    family("gamma", json!({"concentration": concentration, "rate": 2}))
}

fn poisson(rate: f64) -> Faulty {
    family("poisson", json!({"rate": rate}))
}

fn student(df: f64) -> Faulty {
    family("student_t", json!({"df": df, "loc": 0, "scale": 1}))
}

fn bivariate() -> Faulty {
    family("multivariate_normal", json!({"loc": [0, 0], "covariance": [[1, 0.6], [0.6, 1]]}))
}

fn dirichlet() -> Faulty {
    family("dirichlet", json!({"concentration": [2, 3, 4]}))
}

fn z(rng: &mut dyn Rng) -> f64 {
    Normal::new(0.0, 1.0).unwrap().sample_one(rng).unwrap()
}

fn u(rng: &mut dyn Rng) -> f64 {
    1.0 - rng.random::<f64>()
}

fn at(op: TailOp, d: &AnyDistribution, x: f64) -> f64 {
    values(&d.tail(op, x).unwrap())[0]
}

/// A fault in words, the check that must fail, and the implementation.
type Specimen = (&'static str, &'static str, Faulty);

fn samplers() -> Vec<Specimen> {
    let within = |bound: f64| {
        move |_: f64, rng: &mut dyn Rng| {
            std::iter::repeat_with(|| z(rng)).find(|x| x.abs() < bound).unwrap()
        }
    };
    vec![
        ("always 42", "fit", normal().draws(|_, _| 42.0)),
        ("always 0", "fit", normal().draws(|_, _| 0.0)),
        ("clamped to 4 sigma", "fit", normal().draws(|x, _| x.clamp(-4.0, 4.0))),
        ("nothing past 4 sigma", "far tails", normal().draws(within(4.0))),
        ("a scale 2% off", "fit", normal().draws(|x, _| 1.02 * x)),
        ("a scale 2% off, and no cdf", "fit", normal().draws(|x, _| 1.02 * x).without_tails()),
        ("a mean 0.02 sigma off", "fit", normal().draws(|x, _| x + 0.02)),
        ("the sum of twelve uniforms", "fit", normal().draws(|_, rng| (0..12).map(|_| u(rng)).sum::<f64>() - 6.0)),
        ("one wild draw in 20,000", "far tails", normal().draws(|x, rng| if u(rng) < 5e-5 { 9.0 + x.abs() } else { x })),
        ("one NaN in 20,000", "support", normal().draws(|x, rng| if u(rng) < 5e-5 { f64::NAN } else { x })),
        ("the log of a uniform 0", "far tails", exponential().draws(|x, rng| if u(rng) < 5e-5 { f64::INFINITY } else { x })),
        ("one layer of a ziggurat left empty", "fit", normal().draws(|x, rng| if (1.0..1.003).contains(&x) { z(rng) } else { x })),
        ("a rejection that falls back on 0", "fit", normal().draws(|x, rng| if u(rng) < 1e-4 { 0.0 } else { x })),
        ("a tail that lost its sign", "fit", normal().draws(|x, _| if x < -3.44 { -x } else { x })),
        ("f64 draws with the digits of f32", "resolution", normal().draws(|x, _| f64::from(x as f32))),
        ("uniforms of 30 bits", "resolution", exponential().draws(|_, rng| -((f64::from(rng.next_u32() >> 2) + 0.5) / 2f64.powi(30)).ln())),
        ("f32 draws from 16 bits", "resolution", exponential().in_f32().draws(|_, rng| -((f64::from(rng.next_u32() >> 16) + 0.5) / 65536.0).ln())),
        ("a rate taken for a scale", "fit", gamma(3.0).draws(|x, _| 4.0 * x)),
        ("a small shape that underflows early", "fit", gamma(0.01).draws(|x, _| if x < 1e-100 { 0.0 } else { x })),
        ("a small shape clamped to f32's range", "fit", gamma(0.05).draws(|x, _| x.max(1e-38))),
        ("a draw below the support", "support", gamma(0.5).draws(|x, _| x - 1e-9)),
        ("a Student's t drawn as a normal", "fit", student(30.0).draws(|_, rng| z(rng) * (30f64 / 28.0).sqrt())),
        ("a Poisson drawn as a rounded normal", "fit", poisson(100.0).draws(|_, rng| (100.0 + 10.0 * z(rng)).round())),
        ("a geometric that counts from 1", "fit", family("geometric", json!({"probs": 0.2})).draws(|x, _| x + 1.0)),
        ("counts that are all even", "resolution", poisson(1e9).draws(|x, _| 2.0 * (x / 2.0).floor())),
        ("counts computed in f32", "resolution", family("geometric", json!({"probs": 1e-12})).in_f64().draws(|x, _| f64::from(x as f32))),
        ("a rare event that never happens", "fit", family("bernoulli", json!({"probs": 2e-4})).draws(|_, _| 0.0)),
        ("the last class never drawn", "fit", family("discrete_uniform", json!({"low": 0, "high": 999})).draws(|x, rng| if x == 999.0 { (999.0 * rng.random::<f64>()).floor() } else { x })),
        ("the bias of a remainder", "fit", family("discrete_uniform", json!({"low": 0, "high": 99})).draws(|_, rng| f64::from((rng.next_u32() >> 22) % 100))),
        ("a point mass of the wrong weight", "fit", family("zero_inflated", json!({"base": {"family": "gamma", "params": {"concentration": 2, "rate": 1}}, "probs": 0.3})).draws(|x, rng| if u(rng) < 0.02 { 0.0 } else { x })),
        ("single draws by a wrong route", "single draws", normal().single_draws(|x| 1.05 * x)),
        ("a sampler that panics", "fit", normal().draws(|x, _| if x > 4.0 { panic!("off the table") } else { x })),
    ]
}

fn densities() -> Vec<Specimen> {
    let naive_gamma = |x: f64, right: f64| {
        if x > 0.0 { (x.powf(199.0) * (right - 199.0 * x.ln()).exp()).ln() } else { right }
    };
    vec![
        (
            "a constant left out",
            "normalisation",
            normal().scores(|_, log| log + 0.918938533).without_tails(),
        ),
        (
            "pi to five digits",
            "normalisation",
            normal()
                .scores(|_, log| log + 0.5 * (std::f64::consts::PI / (3.0 + 0.1415)).ln())
                .without_tails(),
        ),
        ("masses that add up to 0.999", "normalisation", poisson(4.0).scores(|_, log| log - 0.001)),
        ("a log_prob that is not the log of prob", "density", normal().probs(|p| 1.001 * p)),
        ("a prob that is the log", "density", normal().probs(f64::ln)),
        (
            "a log_prob that is the log of an underflow",
            "small tails",
            normal().scores(|_, log| log.exp().ln()),
        ),
        ("a raw power that overflows", "normalisation", gamma(200.0).scores(naive_gamma)),
        (
            "log-gammas that cancel",
            "tails",
            poisson(1e12).in_f64().scores(|k, log| {
                if k > 0.0 { (log + k * k.ln()) - k * k.ln() + 2e-3 } else { log }
            }),
        ),
        ("a density outside the support", "density", exponential().scores(|x, _| -x)),
        (
            "a mass between two counts",
            "density",
            poisson(4.0).scores(|k, log| if k.fract() == 0.5 { -2.0 } else { log }),
        ),
        (
            "NaN scored as impossible",
            "density",
            normal().scores(|x, log| if x.is_nan() { f64::NEG_INFINITY } else { log }),
        ),
        (
            "0 times the log of 0",
            "support",
            poisson(2.0).scores(|k, log| if k == 0.0 { f64::NAN } else { log }),
        ),
        (
            "a density that panics",
            "normalisation",
            normal().scores(|x, log| if x.abs() > 30.0 { panic!("out of range") } else { log }),
        ),
    ]
}

fn tails() -> Vec<Specimen> {
    vec![
        ("sf as 1 - cdf", "small tails", normal().tail(Sf, |d, x| 1.0 - at(Cdf, d, x))),
        (
            "log_cdf as the log of the cdf",
            "small tails",
            normal().tail(LogCdf, |d, x| at(Cdf, d, x).ln()),
        ),
        (
            "log_sf as the log of the sf",
            "small tails",
            gamma(3.0).tail(LogSf, |d, x| at(Sf, d, x).ln()),
        ),
        (
            "a cdf as 1 - exp(-x)",
            "small tails",
            exponential().tail(Cdf, |_, x| if x < 0.0 { 0.0 } else { 1.0 - (-x).exp() }),
        ),
        ("an sf that is the cdf", "tails", normal().tail(Sf, |d, x| at(Cdf, d, x))),
        ("a cdf good to five digits", "tails", normal().tail(Cdf, |d, x| at(Cdf, d, x * 1.00005))),
        (
            "a series cut off in one stretch",
            "tails",
            gamma(50.0).tail(Cdf, |d, x| {
                at(Cdf, d, x) * if (24.0..26.0).contains(&x) { 0.9999 } else { 1.0 }
            }),
        ),
        (
            "a cdf that leaves out its own count",
            "tails",
            poisson(4.0).tail(Cdf, |d, k| at(Cdf, d, k - 1.0)),
        ),
        (
            "an sf that takes in its own count",
            "tails",
            poisson(4.0).tail(Sf, |d, k| at(Sf, d, k - 1.0)),
        ),
        (
            "a cdf that rounds to the nearest count",
            "tails",
            poisson(4.0).tail(Cdf, |d, k| at(Cdf, d, k.round())),
        ),
        (
            "a cdf that is NaN at infinity",
            "tails",
            normal().tail(Cdf, |d, x| at(Cdf, d, x) + 0.0 * x),
        ),
        (
            "isf as the quantile of 1 - p",
            "quantiles",
            normal().tail(Isf, |d, p| at(Quantile, d, 1.0 - p)),
        ),
        (
            "a quantile from a log that underflows",
            "quantiles",
            normal().tail(QuantileFromLog, |d, log| at(Quantile, d, log.exp())),
        ),
        (
            "a quantile that is NaN at 1",
            "quantiles",
            normal().tail(Quantile, |d, p| if p == 1.0 { f64::NAN } else { at(Quantile, d, p) }),
        ),
        (
            "a search that stops early",
            "quantiles",
            gamma(3.0).tail(Quantile, |d, p| at(Quantile, d, p) * 1.00001),
        ),
        (
            "a search with a fixed bracket",
            "quantiles",
            student(2.0).tail(Quantile, |d, p| at(Quantile, d, p).clamp(-1e6, 1e6)),
        ),
        (
            "a count's quantile one too high",
            "quantiles",
            poisson(40.0).tail(Quantile, |d, p| at(Quantile, d, p) + 1.0),
        ),
    ]
}

fn summaries() -> Vec<Specimen> {
    use Moment::*;
    vec![
        (
            "a mean off in the fifth digit",
            "mean",
            gamma(3.0).moment(Mean, |_, mean| mean * 1.00001),
        ),
        ("a mean for a Cauchy", "mean", student(1.0).moment(Mean, |_, _| 0.0)),
        ("a mean that is NaN", "mean", normal().moment(Mean, |_, _| f64::NAN)),
        ("the deviation as the variance", "variance", gamma(3.0).moment(Variance, |_, v| v.sqrt())),
        (
            "a finite variance where it diverges",
            "variance",
            student(2.0).moment(Variance, |_, _| 2.0),
        ),
        (
            "an infinite variance where it is finite",
            "variance",
            student(2.5).moment(Variance, |_, _| f64::INFINITY),
        ),
        ("a skewness of the wrong sign", "skewness", gamma(3.0).moment(Skewness, |_, s| -s)),
        (
            "a kurtosis that is not the excess",
            "kurtosis",
            poisson(4.0).moment(Kurtosis, |_, k| k + 3.0),
        ),
        ("the mean as the median", "median", gamma(30.0).moment(Median, |_, _| 15.0)),
        ("the mean as the mode", "mode", gamma(30.0).moment(Mode, |_, _| 15.0)),
        ("an entropy in bits", "entropy", normal().moment(Entropy, |_, h| h / 2f64.ln())),
        (
            "an entropy from the normal limit",
            "entropy",
            poisson(300.0).moment(Entropy, |_, _| {
                0.5 * (600.0 * std::f64::consts::PI * std::f64::consts::E).ln()
            }),
        ),
    ]
}

fn vectors() -> Vec<Specimen> {
    use Moment::*;
    let wishart = || family("wishart", json!({"df": 5, "scale_matrix": [[2, 0.5], [0.5, 1]]}));
    let counts = || family("multinomial", json!({"total_count": 10, "probs": [0.2, 0.3, 0.5]}));
    vec![
        ("a coordinate that is stuck", "fit", bivariate().events(|x, _| x[1] = 0.0)),
        (
            "counts that are all in one class",
            "fit",
            counts().events(|x, _| x.copy_from_slice(&[10.0, 0.0, 0.0])),
        ),
        (
            "one wild vector in 20,000",
            "far tails",
            bivariate().events(|x, rng| x[1] += if u(rng) < 5e-5 { 1e30 } else { 0.0 }),
        ),
        (
            "one infinite vector in 20,000",
            "far tails",
            bivariate().events(|x, rng| x[1] += if u(rng) < 5e-5 { f64::INFINITY } else { 0.0 }),
        ),
        (
            "some matrices negated",
            "support",
            wishart().events(|x, rng| {
                if u(rng) < 1e-3 {
                    x.iter_mut().for_each(|x| *x = -*x)
                }
            }),
        ),
        (
            "a density off the simplex",
            "density",
            dirichlet().scores(|x, log| if x < 0.0 { 0.0 } else { log }),
        ),
        (
            "nine times the variance",
            "fit",
            bivariate().events(|x, _| x.iter_mut().for_each(|x| *x *= 3.0)),
        ),
        (
            "a vector's scale 5% off",
            "fit",
            bivariate().events(|x, _| x.iter_mut().for_each(|x| *x *= 1.05)),
        ),
        ("the opposite correlation", "fit", bivariate().events(|x, _| x[1] = -x[1])),
        ("no correlation", "covariance", bivariate().events(|x, rng| x[1] = z(rng))),
        (
            "the Cholesky factor transposed",
            "fit",
            bivariate().events(|x, rng| {
                let (a, b) = (z(rng), z(rng));
                x.copy_from_slice(&[a + 0.6 * b, 0.8 * b])
            }),
        ),
        (
            "the right moments, and heavier tails",
            "fit",
            bivariate().events(|x, rng| {
                let by = if u(rng) < 0.5 { 0.6f64 } else { 1.4 }.sqrt();
                x.iter_mut().for_each(|x| *x *= by)
            }),
        ),
        (
            "a determinant without its half",
            "normalisation",
            bivariate().scores(|_, log| log - 0.5 * 0.64f64.ln()),
        ),
        (
            "a covariance stated too large",
            "covariance",
            bivariate().moment(Covariance, |i, c| if i % 3 == 0 { c } else { 0.9 }),
        ),
        (
            "variances stated twice too large",
            "variance",
            bivariate().moment(Variance, |_, v| 2.0 * v).moment(StdDev, |_, s| s * 2f64.sqrt()),
        ),
        (
            "a vector's mean 0.1 sigma off",
            "mean",
            bivariate().moment(Mean, |i, m| m + 0.1 * i as f64),
        ),
        ("a vector's mode off the peak", "mode", bivariate().moment(Mode, |_, m| m + 0.2)),
        ("an entropy without its constant", "entropy", bivariate().moment(Entropy, |_, h| h - 0.1)),
        (
            "a Dirichlet from uniforms",
            "fit",
            dirichlet().events(|x, rng| {
                let own = [2.0 * u(rng), 3.0 * u(rng), 4.0 * u(rng)];
                x.copy_from_slice(&own.map(|x| x / own.iter().sum::<f64>()))
            }),
        ),
        ("shares that do not add up to 1", "support", dirichlet().events(|x, _| x[2] *= 0.999)),
        ("a matrix that is not symmetric", "support", wishart().events(|x, _| x[1] = 0.0)),
        (
            "a Wishart with a degree too many",
            "fit",
            wishart().events(|x, rng| {
                let a = 2f64.sqrt() * z(rng);
                let b = 0.25 * a + 0.875f64.sqrt() * z(rng);
                x.iter_mut().zip([a * a, a * b, a * b, b * b]).for_each(|(x, more)| *x += more)
            }),
        ),
        (
            "a count moved to the last class",
            "fit",
            counts().events(|x, rng| {
                if x[0] > 0.0 && u(rng) < 0.1 {
                    (x[0], x[2]) = (x[0] - 1.0, x[2] + 1.0)
                }
            }),
        ),
        (
            "a multinomial without its coefficient",
            "normalisation",
            counts().scores(|_, log| log - 0.5),
        ),
    ]
}

fn check(d: &Faulty, seed: u64) -> Report {
    Harness::new().seed(seed).check_any(&d.erased())
}

fn escapes(seeds: std::ops::Range<u64>) {
    let zoo: Vec<_> =
        [samplers(), densities(), tails(), summaries(), vectors()].into_iter().flatten().collect();
    assert!(zoo.len() >= 40);
    let runs: Vec<_> =
        zoo.iter().flat_map(|specimen| seeds.clone().map(move |seed| (specimen, seed))).collect();
    let escape = |((fault, name, d), seed): (&Specimen, u64)| {
        let report = Harness::new().seed(seed).only([*name]).unwrap().check_any(&d.erased());

        let is_caught = report.failures().any(|(_, why)| why.ends_with(&format!("(seed {seed})")));
        (!is_caught).then(|| format!("{fault} passes `{name}` with seed {seed}"))
    };
    assert_none(&runs.into_par_iter().filter_map(escape).collect::<Vec<_>>());
}

#[test]
fn each_fault_fails_its_check() {
    escapes(0..1);
}

#[test]
#[ignore = "it takes a minute, and CI runs it"]
fn each_fault_fails_on_many_seeds() {
    escapes(1..5);
}

/// It is the faults that fail, and not the type that carries them.
#[test]
fn the_same_distributions_pass_without_their_faults() {
    let plain = [
        normal(),
        normal().without_tails(),
        gamma(0.01).without_tails(),
        gamma(0.5).without_tails(),
        exponential().in_f32(),
        poisson(1e9),
        student(1.0),
        student(2.5).without_tails(),
        bivariate(),
        dirichlet(),
        // Textbook formulas, which overflow far out.
        student(1.0).scores(|x, _| -(std::f64::consts::PI * (1.0 + x * x)).ln()).without_tails(),
        student(2.0).scores(|x, _| -1.5 * (2.0 + x * x).ln()).without_tails(),
    ];
    plain.par_iter().for_each(|d| check(d, 0).into_result().unwrap());
}
