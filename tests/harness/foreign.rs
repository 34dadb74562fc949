//! Draws, samplers and cdfs from code that knows nothing of the crate.

use rand::RngExt;
use variate::prelude::*;
use variate::testing::{Harness, Outcome, Report, check_draws, check_sampler, from_cdf};
use variate::{Result, Support};

fn failed(report: Report) -> Vec<&'static str> {
    report.failures().map(|failure| failure.0).collect()
}

fn exponential(rng: &mut Stream) -> f64 {
    -(1.0 - rng.random::<f64>()).ln()
}

#[test]
fn a_sampler_is_held_to_a_distribution_or_a_cdf() -> Result<()> {
    let (law, cdf) =
        (Exponential::new(1.0)?, from_cdf(Support::NON_NEGATIVE, |x| 1.0 - (-x).exp()));
    for law in [&law as &dyn RawDistribution, &cdf] {
        let right = check_sampler(exponential, law);
        assert!(right.outcomes().all(|check| *check.1 == Outcome::Passed), "{right}");
        check_sampler(|rng| exponential(rng) as f32, law).into_result()?;
        assert_eq!(failed(check_sampler(|rng| 1.02 * exponential(rng), law)), ["fit"]);
        assert_eq!(
            failed(check_sampler(|rng| f64::from(exponential(rng) as f32), law)),
            ["resolution"]
        );
        assert!(failed(check_sampler(|rng| exponential(rng) - 1e-3, law)).contains(&"support"));
    }
    Ok(())
}

#[test]
fn counts_and_vectors_are_checked_too() -> Result<()> {
    let die = from_cdf(Support::COUNTS, |k| (k / 6.0).min(1.0));
    check_sampler(|rng| rng.random_range(1..=6u8), &die).into_result()?;
    assert!(failed(check_sampler(|rng| rng.random_range(1..6u8), &die)).contains(&"fit"));
    check_sampler(|rng| rng.random_bool(0.3), &Bernoulli::new(0.3)?).into_result()?;

    let shares = |own: [f64; 3]| own.map(|x| x / own.iter().sum::<f64>());
    let flat = Dirichlet::new([1.0; 3])?;
    check_sampler(|rng| shares([(); 3].map(|()| exponential(rng))), &flat).into_result()?;
    assert_eq!(failed(check_sampler(|rng| shares(rng.random()), &flat)), ["fit"]);
    let short = check_sampler(|rng| [rng.random::<f64>(); 2], &flat).to_string();
    assert!(short.contains("a draw has 2 numbers"), "{short}");
    Ok(())
}

#[test]
fn a_sampler_must_keep_to_its_stream_and_not_panic() -> Result<()> {
    let (harness, law, mut own) =
        (Harness::new().draws(1000), Exponential::new(1.0)?, Stream::new(9));
    assert_eq!(failed(harness.check_sampler(|_| exponential(&mut own), &law)), ["reproducibility"]);
    let report = harness.check_sampler(|_| -> f64 { panic!("no table") }, &law);
    assert!(report.failures().all(|failure| failure.1.contains("it panicked: no table")));
    assert!(!report.passed());
    assert!(!harness.check_sampler(exponential, &from_cdf(Support::REAL, |_| f64::NAN)).passed());
    Ok(())
}

#[test]
fn draws_come_in_any_container() -> Result<()> {
    let (law, stream) = (Exponential::new(1.0)?, &mut Stream::new(3));
    let mut draws: Vec<f64> = (0..20_000).map(|_| exponential(stream)).collect();
    check_draws(&draws, &law).into_result()?;
    check_draws(&draws[..5000], &law).into_result()?;
    check_draws(AnyTensor::from(draws.clone()).cast(DType::F16)?, &law).into_result()?;
    check_draws(&draws, &Exponential::new([1.0, 1.0])?).into_result()?;
    let second = check_draws(&draws, &Exponential::new([1.0, 1.2])?).to_string();
    assert!(second.contains("FAILED  fit: at batch index [1]"), "{second}");

    assert!(check_draws(&draws[..99], &law).to_string().contains("at least 100 draws, not 99"));
    assert!(check_draws(&draws, &Dirichlet::new([1.0; 3])?).to_string().contains("do not end in"));
    assert!(!check_draws(AnyTensor::from(String::from("1")), &law).passed());
    draws.sort_by(f64::total_cmp);
    assert!(!check_draws(&draws, &law).passed());
    Ok(())
}

#[test]
fn dependence_shows_in_any_phase_and_any_coordinate() -> Result<()> {
    let (d, stream) = (Normal::new(0.0, 1.0)?, &mut Stream::new(1));
    let antithetic: Vec<f64> = d.sample(stream, 5000)?.iter().flat_map(|&z| [z, -z]).collect();
    for draws in [&antithetic[..9996], &antithetic[1..9997]] {
        assert_eq!(failed(check_draws(draws, &d)), ["independence"]);
    }
    let (mut pairs, mut last) = (d.sample(stream, [20_000, 2])?, 0.0);
    for z in pairs.iter_mut().skip(1).step_by(2) {
        last = 0.6 * last + 0.8 * *z;
        *z = last;
    }
    assert!(
        failed(check_draws(&pairs, &Independent::new(Normal::new([0.0; 2], 1.0)?, 1)?))
            .contains(&"independence")
    );
    Ok(())
}

#[test]
fn a_batch_too_wide_to_take_apart_is_tested_whole() -> Result<()> {
    let (coins, times) = (Bernoulli::new(vec![0.05; 2000])?, Exponential::new(vec![1.0; 2000])?);
    check_draws(coins.sample(&mut Stream::new(1), 100)?, &coins).into_result()?;
    assert_eq!(failed(check_draws(vec![0; 200_000], &coins)), ["fit"]);
    let mut draws = times.sample(&mut Stream::new(1), 100)?;
    draws[[7, 1234]] = f64::NAN;
    assert_eq!(failed(check_draws(&draws, &times)), ["support"]);
    Ok(())
}

/// A uniform f32 of 24 bits is exactly 0 about once in 17 million draws.
#[test]
fn a_few_uniform_numbers_may_be_zero() -> Result<()> {
    let (stream, unit) = (&mut Stream::new(1), Uniform::new(0.0, 1.0)?);
    let mut draws: Vec<f32> = (0..500_000).map(|_| stream.random()).collect();
    (draws[5], draws[90_000]) = (0.0, 0.0);
    check_draws(&draws, &unit).into_result()?;
    assert_eq!(failed(Harness::new().only(["mean"])?.check_draws(&draws, &unit)), ["settings"]);
    Ok(())
}
