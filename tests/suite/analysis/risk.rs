//! Hazards, shortfalls, expectations and intervals, against mpmath.

use variate::analysis::*;
use variate::prelude::*;
use variate::{ErrorKind, Result};

use crate::common::*;
use crate::errors::fails;

#[test]
fn hazards_keep_their_digits_far_out() -> Result<()> {
    let want = [1.525135276160981, 40.02496884720726, 10000.0001];
    assert_near(hazard(&Normal::new(0.0f32, 1.0)?, [1.0, 40.0, 1e4])?, &want, 1e-12);
    let want = [0.0, 0.5241053171002231, 0.9997000599939982, f64::NAN];
    assert_near(hazard(&Gamma::new(2.5, 1.0)?, [-1.0, 2.0, 5000.0, f64::NAN])?, &want, 1e-12);
    let want = [0.04978706836786394, 0.5457431207180529, 0.9900335547876756];
    assert_near(hazard(&Poisson::new(3.0)?, [0, 5, 300])?, &want, 1e-12);
    assert_near(hazard(&Binomial::new(4, 0.5)?, [3, 4, 5])?, &[0.8, 1.0, f64::NAN], 1e-12);
    let mixture = Mixture::new([0.5, 0.5], Exponential::new([0.25, 3.0])?);
    assert_near(hazard(&mixture?, [0.0, 1e9])?, &[1.625, 0.25], 1e-12);
    assert_near(cumulative_hazard(&Exponential::new([1.0, 2.0])?, 1e6)?, &[1e6, 2e6], 1e-15);
    Ok(())
}

#[test]
fn hazards_of_far_counts_come_from_ratios_or_are_refused() -> Result<()> {
    let d = Geometric::new([0.25, 0.5])?;
    assert_near(hazard(&d, [[3.0], [1e12]])?, &[0.25, 0.5, 0.25, 0.5], 1e-12);
    fails(hazard(&ZeroInflated::new(d, 0.5)?, 1e12), ErrorKind::Unsupported, "so far in the tail");
    Ok(())
}

#[test]
fn a_shortfall_is_the_mean_of_the_quantiles_above() -> Result<()> {
    let levels = [0.25, 0.975, 1.0 - 2f64.powi(-40), 1.0, f64::NAN];
    let want = [0.4237020969121426, 2.337802792201414, 7.184380074540984, f64::INFINITY, f64::NAN];
    assert_near(expected_shortfall(&Normal::new(0.0, 1.0)?, levels)?, &want, 1e-11);
    assert_near(expected_shortfall(&Normal::new([2.0, -3.0], 1.0)?, 0.0)?, &[2.0, -3.0], 1e-11);
    assert_near(expected_shortfall(&LogNormal::new(0.0, 2.0)?, 0.99)?, &[274.9324319105825], 1e-11);
    let want = [3.0, 3.0303030303030303, 6.346205562721666];
    assert_near(expected_shortfall(&Poisson::new(3.0)?, [0.0, 0.01, 0.9])?, &want, 1e-11);
    let losses = Empirical::new([1.0, 2.0, 4.0, 10.0])?;
    assert_near(expected_shortfall(&losses, [0.5, 0.6, 0.9])?, &[7.0, 7.75, 10.0], 1e-11);
    let capped = Censored::new(Uniform::new(0.0, 4.0)?, 1.0, 3.0)?;
    assert_near(expected_shortfall(&capped, [0.0, 0.5, 0.8])?, &[2.0, 2.75, 3.0], 1e-11);
    assert_near(expected_shortfall(&Pareto::new(0.9, 1.0)?, 0.5)?, &[f64::INFINITY], 0.0);
    Ok(())
}

#[test]
fn shortest_intervals_of_densities_and_counts() -> Result<()> {
    let assert_ends = |got: Ends, low: &[f64], high: &[f64]| {
        assert_near(got.low, low, 1e-12);
        assert_near(got.high, high, 1e-12);
    };
    let got = shortest_interval(&Gamma::new([3.0, 1.0], 1.0)?, 0.9)?;
    assert_ends(got, &[0.4413268953660728, 0.0], &[5.479174712316369, std::f64::consts::LN_10]);
    assert_ends(shortest_interval(&Beta::new(2.0, 1.0)?, [0.75, 1.0])?, &[0.5, 0.0], &[1.0, 1.0]);
    let normal = Normal::new(0.0, 1.0)?;
    let got = shortest_interval(&normal, [0.95, 1.0])?;
    assert_ends(got, &[-1.959963984540054, f64::NEG_INFINITY], &[1.959963984540054, f64::INFINITY]);
    let peaks = Mixture::new([0.3, 0.7], Normal::new([0.0, 10.0], [1.0, 2.0])?)?;
    assert_ends(shortest_interval(&peaks, 0.6)?, &[7.069532414607371], &[12.930467585344576]);
    let counts = NegativeBinomial::new(3.0, 0.1)?;
    assert_ends(
        shortest_interval(&counts, [0.5, 0.9, 1.0])?,
        &[10.0, 3.0, 0.0],
        &[28.0, 50.0, f64::INFINITY],
    );
    fails(shortest_interval(&normal, 1.5), ErrorKind::Value, "normal: `mass` must be");
    fails(shortest_interval(&Poisson::new(1e14)?, 0.5), ErrorKind::Unsupported, "a million");
    fails(
        central_interval(&Dirichlet::new([1.0, 2.0])?, 0.5),
        ErrorKind::Unsupported,
        "of a vector",
    );
    Ok(())
}

#[test]
fn every_family_has_an_interval_no_longer_than_the_central_one() -> Result<()> {
    for d in examples().filter(|d| !["delta", "empirical", "tweedie"].contains(&d.name())) {
        let d = d.with_param_dtype(DType::F64)?;
        let [own, central] = [shortest_interval(&d, 0.8)?, central_interval(&d, 0.8)?];
        let (low, high) = (own.low[[]], own.high[[]]);
        let mass = d.cdf_one(high)? - d.cdf_one(low.next_down())?;
        let is_short = high - low <= (central.high[[]] - central.low[[]]) * (1.0 + 1e-9);
        assert!(is_short && mass > 0.8 - 1e-9, "{d:?}: {mass} in {own:?}");
    }
    Ok(())
}

#[test]
fn expectations_of_kinks_jumps_poles_and_counts() -> Result<()> {
    let (normal, inf) = (Normal::new([0.0, 1.0], 1.0)?, f64::INFINITY);
    assert_near(expectation(&normal, f64::exp)?, &[0.5f64.exp(), 1.5f64.exp()], 1e-12);
    assert_near(
        expectation(&normal, f64::cos)?,
        &[0.0, 1.0f64].map(|m| m.cos() / 0.5f64.exp()),
        1e-12,
    );
    assert_near(expectation(&normal, |x| f64::from(x > 1.0))?, &[0.15865525393145705, 0.5], 1e-12);
    assert_near(expectation(&Beta::new(0.01, 0.03)?, |x| x)?, &[0.25], 1e-12);
    assert_near(expectation(&Pareto::new([1.5, 0.9], 1.0)?, |x| x)?, &[3.0, inf], 1e-12);
    let capped = Censored::new(Uniform::new(0.0, 4.0)?, 1.0, 3.0)?;
    assert_near(expectation(&capped, |x| x * x)?, &[14.0 / 3.0], 1e-12);
    assert_near(
        expectation_between(&capped, |x| x, [1.0, 3.5, f64::NAN], 4.0)?,
        &[2.0, 0.0, f64::NAN],
        1e-12,
    );
    let far = expectation_between(&Normal::new(0.0, 1.0)?, |x| x, 30.0, inf)?;
    assert_near(far, &[(-450f64).exp() / std::f64::consts::TAU.sqrt()], 1e-12);

    let counts = Poisson::new(1000.0)?;
    assert_near(expectation(&counts, |k| f64::from(k >= 1000.0))?, &[0.5042052441802155], 1e-12);
    assert_near(expectation(&counts, |k| k % 2.0)?, &[0.5], 1e-12);
    assert_near(
        expectation(&Poisson::new(3.0)?, |k| (3.0 * k).exp())?,
        &[(3.0 * 3f64.exp_m1()).exp()],
        1e-12,
    );
    assert_near(expectation(&Poisson::new(1e10)?, |k| (k - 1e10).powi(2))?, &[1e10], 1e-11);
    assert_near(expectation(&Zeta::new(3.5)?, |k| k)?, &[1.1905981493617695], 1e-11);
    let part =
        expectation_between(&Binomial::new(4, 0.5)?, |k| k, [0.5, 2.0, 5.0], [2.0, 2.0, 9.0])?;
    assert_near(part, &[1.0, 0.75, 0.0], 1e-14);

    fails(expectation(&normal, f64::ln), ErrorKind::Unsupported, "error bound");
    fails(expectation(&Exponential::new(1.0001)?, f64::exp), ErrorKind::Unsupported, "error bound");
    fails(expectation_between(&normal, |x| x, 1.0, 0.0), ErrorKind::Value, "`low`");
    Ok(())
}

#[test]
fn the_expectation_of_the_value_is_the_mean_in_every_family() -> Result<()> {
    let mut faults = Vec::new();
    for d in examples().filter(|d| !is_costly(d.name())) {
        let d = d.with_param_dtype(DType::F64)?;
        let (mean, spread) = (d.mean_one()?, d.std_dev_one()?);
        match expectation(&d, |x| x) {
            _ if !spread.is_finite() => {}
            Ok(own)
                if (own[[]] - mean).abs()
                    <= (mean.abs() + spread) * 1e-11f64.max(stated_bound(d.name())) => {}
            other => faults.push(format!("{d:?}: {other:?}, not {mean}")),
        }
    }
    assert_none(&faults);
    Ok(())
}
