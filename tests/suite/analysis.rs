//! Hazards, shortfalls and intervals against mpmath, and tests of fit against SciPy.

use variate::analysis::*;
use variate::ndarray::ArrayD;
use variate::prelude::*;
use variate::{ErrorKind, Result};

use crate::common::*;
use crate::errors::fails;

#[track_caller]
fn assert_near(got: ArrayD<f64>, want: &[f64], bound: f64) {
    let is_near = |(got, want): (&f64, &f64)| {
        got == want
            || got.is_nan() && want.is_nan()
            || want.is_finite() && (got - want).abs() <= bound * want.abs()
    };
    assert!(got.len() == want.len() && got.iter().zip(want).all(is_near), "{got:?}, not {want:?}");
}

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
fn the_kolmogorov_smirnov_test_matches_scipy() -> Result<()> {
    let data = [0.61, -1.2, 0.33, 2.4, 0.9, 1.7, -0.05, 0.33];
    let normals = Normal::new([0.0, 1.0], [1.0, 2.0])?;
    let test = kolmogorov_smirnov_test(&normals, data)?;
    assert_near(test.statistic, &[0.37930001894065357, 0.2699388058383725], 1e-12);
    assert_near(test.p_value, &[0.15267020430106826, 0.5201716513569667], 1e-9);
    // The cdfs are 1/4, 3/4 and 1, and those of the columns 0, 1/2 and 1, and 1, 1 and 1.
    let test = kolmogorov_smirnov_test(&Binomial::new(2, 0.5)?, [[2, 0], [1, 0]])?;
    assert_near(test.statistic, &[0.25, 0.75], 1e-12);
    fails(kolmogorov_smirnov_test(&normals, [1.0, f64::NAN]), ErrorKind::Value, "row 1");
    fails(kolmogorov_smirnov_test(&normals, [0.0; 0]), ErrorKind::Shape, "at least one row");
    Ok(())
}
