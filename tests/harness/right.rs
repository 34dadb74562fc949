//! No false alarm on any family or wrapper, at every parameter set of the accuracy tables.

use std::collections::BTreeMap;
use std::ops::Range;

use rayon::prelude::*;
use variate::prelude::*;
use variate::testing::{Harness, Outcome, check_draws};

use crate::common::*;

fn scalars() -> Vec<AnyDistribution> {
    let lines = families().flat_map(|family| table(family.name()));
    lines.filter(has_finite_draws).map(|line| build_wide(&line)).collect()
}

fn of_models(name: &str) -> Vec<AnyDistribution> {
    let lines = models(name).into_iter().map(|line| build_wide(&line["spec"]));
    lines.filter(|d| d.name() != "unnormalized_multinomial").collect()
}

/// The checks that no distribution of one kind should be spared, or few.
const OF_SCALARS: &[&str] = &[
    "support",
    "fit",
    "far tails",
    "density",
    "normalisation",
    "tails",
    "small tails",
    "quantiles",
    "mean",
    "variance",
    "skewness",
    "kurtosis",
    "median",
];
const OF_VECTORS: &[&str] =
    &["support", "fit", "density", "normalisation", "mean", "variance", "covariance"];

/// Fails on any alarm, and if one of some checks passes in less than a share of the runs, so that
/// skipping cannot pass for success. Each distribution has seeds of its own.
fn pass(all: &[AnyDistribution], draws: usize, rounds: Range<u64>, checks: &[&str], share: f64) {
    let runs =
        (0..).zip(all).flat_map(|(i, d)| rounds.clone().map(move |round| (d, round << 32 | i)));
    let check = |(d, seed)| (d, Harness::new().draws(draws).seed(seed).check_any(d));
    let reports: Vec<_> = runs.collect::<Vec<_>>().into_par_iter().map(check).collect();
    let (mut faults, mut passed) = (Vec::new(), BTreeMap::<_, f64>::new());
    for (d, report) in &reports {
        faults.extend(report.failures().map(|(check, why)| format!("{d:?}: {check}: {why}")));
        for (check, outcome) in report.outcomes() {
            *passed.entry(check).or_default() += f64::from(*outcome == Outcome::Passed);
        }
    }
    println!("of {} runs, so many passed and were not skipped: {passed:?}", reports.len());
    assert_none(&faults);
    for check in checks {
        assert!(passed[check] >= share * reports.len() as f64, "{check}: {passed:?}");
    }
}

/// Each in the dtypes that hold its parameters.
fn narrowed(all: impl IntoIterator<Item = AnyDistribution>) -> Vec<AnyDistribution> {
    let each = |d: AnyDistribution| {
        [DType::F32, DType::F16, DType::BF16].map(|dtype| d.with_param_dtype(dtype).ok())
    };
    all.into_iter().flat_map(each).flatten().collect()
}

/// Each family's table, as batches.
fn batches() -> Vec<AnyDistribution> {
    let of = |table: Vec<_>| {
        let lines: Vec<_> = table.into_iter().filter(has_finite_draws).collect();
        groups(&lines)
            .iter()
            .map(|group| build_wide(&stack(&group[..group.len().min(3)])))
            .collect::<Vec<_>>()
    };
    families().flat_map(|family| of(table(family.name()))).collect()
}

#[test]
fn every_family_passes() {
    pass(&examples().collect::<Vec<_>>(), 500_000, 0..1, OF_SCALARS, 0.95);
    pass(&narrowed(examples()), 20_000, 0..1, OF_SCALARS, 0.95);
    pass(&batches(), 20_000, 0..1, OF_SCALARS, 0.75);
}

#[test]
fn every_line_of_the_tables_passes() {
    pass(&scalars(), 20_000, 0..1, OF_SCALARS, 0.95);
}

/// `Joined` has no covariance to check.
fn wrappers_pass(rounds: Range<u64>) {
    let (joined, others): (Vec<_>, Vec<_>) =
        of_models("wrappers").into_iter().partition(|d| d.name() == "joined");
    pass(&others, 20_000, rounds.clone(), OF_VECTORS, 0.85);
    pass(&joined, 20_000, rounds, &OF_VECTORS[..OF_VECTORS.len() - 1], 0.85);
}

#[test]
fn vectors_and_wrappers_pass() {
    pass(&of_models("vectors"), 20_000, 0..1, OF_VECTORS, 0.6);
    wrappers_pass(0..1);
    let vectors = composites().into_iter().filter(|d| !d.event_shape().is_empty());
    let sparse = AnyDistribution::from_typed(Dirichlet::new([0.1, 0.1, 5.0]).unwrap());
    pass(&narrowed(vectors.chain([sparse])), 20_000, 0..1, &["support", "density"], 1.0);
}

#[test]
#[ignore = "it takes minutes, and CI runs it"]
fn everything_passes_on_many_seeds() {
    let rounds = std::env::var("VARIATE_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    for round in 1..=rounds {
        pass(&scalars(), 5_000, 3 * round..3 * round + 3, OF_SCALARS, 0.95);
        pass(&of_models("vectors"), 20_000, 2 * round..2 * round + 2, OF_VECTORS, 0.6);
        wrappers_pass(round..round + 1);
        pass(&of_models("nests"), 5_000, round..round + 1, OF_SCALARS, 0.95);
    }
}

fn fast_draws_pass(all: &[AnyDistribution], draws: usize) {
    let faults = all.par_iter().enumerate().filter_map(|(i, d)| {
        let report = check_draws(d.sample(&mut Stream::fast(i as u64), draws).unwrap(), d);
        (!report.passed()).then(|| format!("{d:?} {report}"))
    });
    assert_none(&faults.collect::<Vec<_>>());
}

/// The noise itself, and the families that magnify its numbers near 0.
fn noises() -> Vec<AnyDistribution> {
    let names = ["normal", "exponential", "uniform", "levy", "gumbel", "cauchy"];
    let both = |d: AnyDistribution| [d.with_param_dtype(DType::F32).unwrap(), d];
    names.map(|name| build(&table(name)[0])).into_iter().flat_map(both).collect()
}

#[test]
fn the_fast_stream_passes() {
    fast_draws_pass(&noises(), 2_000_000);
    fast_draws_pass(&[examples().collect(), composites()].concat(), 20_000);
}

#[test]
#[ignore = "it takes a minute, and CI runs it"]
fn the_fast_stream_passes_at_length() {
    fast_draws_pass(&noises()[..6], 10_000_000);
}

/// Mass over hundreds of decades, poles at both ends, classes that are no smooth curve, and a peak
/// that is seldom drawn.
#[test]
fn hard_shapes_pass() -> variate::Result<()> {
    let logits = Normal::new(0.0, 1.0)?.sample(&mut Stream::new(1), 5000)?;
    let spiked = Mixture::new([1.0 - 1e-7, 1e-7], Normal::new([0.0, 1e3], [1.0, 1e-3])?)?;
    let all = [
        AnyDistribution::from_typed(Gamma::new(0.01, 1.0)?),
        AnyDistribution::from_typed(Beta::new(0.01, 0.01)?),
        AnyDistribution::from_typed(Categorical::from_logits(logits)?),
        AnyDistribution::from_typed(spiked),
    ];
    pass(&all, 100_000, 0..10, OF_SCALARS, 1.0);
    Ok(())
}

/// At a rate high enough to see, the alarms are still no more frequent than it.
#[test]
fn false_alarms_are_no_more_frequent_than_stated() -> variate::Result<()> {
    let all = [
        AnyDistribution::from_typed(Gamma::new(3.0, 1.0)?),
        AnyDistribution::from_typed(Poisson::new(3.0)?),
        AnyDistribution::from_typed(Dirichlet::new([0.5, 2.0, 3.0])?),
    ];
    for d in all {
        let alarms = |seed: &u64| {
            !Harness::new().draws(2000).false_alarm(0.05).seed(*seed).check_any(&d).passed()
        };
        assert!((0..200).into_par_iter().filter(alarms).count() <= 10, "{d:?}");
    }
    Ok(())
}
