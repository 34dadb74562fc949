//! Tests of fit, against SciPy and published results.

use variate::analysis::*;
use variate::prelude::*;
use variate::{ErrorKind, Result};

use crate::common::*;
use crate::errors::fails;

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

const DATA: [f64; 8] = [0.61, -1.2, 0.33, 2.4, 0.9, 1.7, -0.05, 0.34];

#[test]
fn two_samples_have_exact_p_values() -> Result<()> {
    let other = [1.5, 2.2, 0.8, 3.1, 2.9, 1.1, 0.5, 2.6, 1.9, 4.0, -0.3];
    let waves = [
        Vec::from_iter((0..300).map(|i| f64::from(i).sin() * 2.0)),
        Vec::from_iter((0..470).map(|i| (f64::from(i) * 1.1).cos() * 1.5 + 1.5)),
    ];
    let cases: [(&[f64], &[f64], f64, f64); 5] = [
        (&DATA, &other, 0.4772727272727273, 0.17817734381201875),
        (&DATA, &other[..8], 0.5, 0.2826728826728826),
        (&waves[1], &waves[0], 0.5, 3.3491378219804686e-42),
        // From all 462 ways to deal the values out.
        (&[1.0, 2.0, 2.0, 3.0, 3.0, 3.0], &[2.0, 3.0, 4.0, 4.0, 5.0], 0.6, 50.0 / 462.0),
        (&[1.0, 1.0], &[1.0], 0.0, 1.0),
    ];
    for (first, second, statistic, p_value) in cases {
        let test = two_sample_kolmogorov_smirnov_test(first, second)?;
        assert_near(test.statistic, &[statistic], 1e-15);
        assert_near(test.p_value, &[p_value], 1e-12);
    }
    let columns = two_sample_kolmogorov_smirnov_test([1, 2], [[0, 3], [5, 4]])?;
    assert_near(columns.p_value, &[1.0, 1.0 / 3.0], 1e-15);
    Ok(())
}

#[test]
fn the_anderson_darling_test_has_its_limit_and_its_level() -> Result<()> {
    let normal = Normal::new(0.0, 1.0)?;
    assert_near(anderson_darling_test(&normal, DATA)?.statistic, &[1.711602030703789], 1e-13);
    // Evenly spread data are shifted until their statistic is that of the table of the limit, from mpmath.
    let even = normal.quantile(Vec::from_iter((0..20_000).map(|i| (f64::from(i) + 0.5) / 2e4)))?;
    for (statistic, p_value) in
        [(0.2, 0.9904125472497941), (2.492, 0.05002218635960787), (20.0, 4.465071538311922e-10)]
    {
        let test = |shift: f64| anderson_darling_test(&Normal::new(shift, 1.0)?, &even);
        let mut shift = 0.01;
        for _ in 0..4 {
            shift *= (statistic / test(shift)?.statistic[[]]).sqrt();
        }
        assert_near(test(shift)?.p_value, &[p_value], 1e-4);
    }
    let mut faults = Vec::new();
    for rows in [1, 8] {
        let p_values =
            anderson_darling_test(&normal, normal.sample(&mut Stream::new(1), [rows, 40_000])?)?
                .p_value;
        let p_values = p_values.into_vec()?;
        faults.extend(
            [0.002, 0.05, 0.3, 0.7, 0.97].into_iter().filter_map(|p| misfit(&p_values, p, p, p)),
        );
    }
    assert_none(&faults);
    assert_eq!(anderson_darling_test(&Exponential::new(1.0)?, DATA)?.p_value[[]], 0.0);
    fails(
        anderson_darling_test(&Poisson::new(1.0)?, [1]),
        ErrorKind::Unsupported,
        "needs a density",
    );
    Ok(())
}

#[test]
fn the_chi_squared_test_matches_scipy_and_keeps_its_level() -> Result<()> {
    let rolls =
        Vec::from_iter([5, 8, 9, 8, 10, 20].into_iter().zip(1..).flat_map(|(n, k)| vec![k; n]));
    let test = chi_squared_test(&DiscreteUniform::new(1, 6)?, &rolls)?;
    assert_near(test.statistic, &[13.4], 1e-13);
    assert_near(test.p_value, &[0.01990522033477438], 1e-12);
    assert_eq!(chi_squared_test(&DiscreteUniform::new(1, 5)?, &rolls)?.p_value[[]], 0.0);
    fails(chi_squared_test(&Normal::new(0.0, 1.0)?, DATA), ErrorKind::Value, "too few");
    let mut faults = Vec::new();
    for d in [
        AnyDistribution::from_typed(Gamma::new(2.0, 1.0)?),
        AnyDistribution::from_typed(Poisson::new(1.5)?),
    ] {
        let p_values = chi_squared_test(&d, d.sample(&mut Stream::new(1), [400, 2000])?)?
            .p_value
            .into_vec()?;
        faults.extend([0.05, 0.5].into_iter().filter_map(|p| misfit(&p_values, p, p, p)));
    }
    assert_none(&faults);
    Ok(())
}

#[test]
fn the_bootstrap_keeps_the_level_that_a_fit_spoils() -> Result<()> {
    let (stream, mut faults) = (&mut Stream::new(1), Vec::new());
    let data = Normal::new(3.0, 2.0)?.sample(stream, [30, 600])?;
    let naive = kolmogorov_smirnov_test(&Normal::<f64>::fit(&data)?.distribution, &data)?
        .p_value
        .into_vec()?;
    assert!(misfit(&naive, 0.25, 0.25, 0.25).is_some());
    for statistic in [Statistic::KolmogorovSmirnov, Statistic::AndersonDarling] {
        let test = |stream: &mut Stream| {
            bootstrap_test(statistic, &data, |fit| fit.run::<Normal>(), stream, 19)
        };
        assert_eq!(test(&mut stream.clone())?, test(&mut stream.clone())?);
        let p_values = test(stream)?.p_value.into_vec()?;
        faults.extend([0.05, 0.25, 0.75].into_iter().filter_map(|p| misfit(&p_values, p, p, p)));
    }
    assert_none(&faults);
    let spread = NegativeBinomial::new(2.0, 0.3)?.sample(stream, 300)?;
    let test = bootstrap_test(
        Statistic::ChiSquared,
        &spread,
        |fit| AnyDistribution::fit("poisson", &fit),
        stream,
        99,
    )?;
    assert_eq!(test.p_value[[]], 0.01);
    Ok(())
}

#[test]
fn qq_points_match_scipy() -> Result<()> {
    let points = qq_points(&Normal::new(0.0, [1.0, 2.0])?, &DATA[..5])?;
    let both =
        |want: [f64; 5], scale: f64| Vec::from_iter(want.into_iter().flat_map(|x| [x, scale * x]));
    assert_near(
        points.theoretical,
        &both([-1.12899754, -0.48565271, 0.0, 0.48565271, 1.12899754], 2.0),
        1e-8,
    );
    assert_near(points.observed, &both([-1.2, 0.33, 0.61, 0.9, 2.4], 1.0), 0.0);
    assert_eq!(qq_points(&Normal::new(3.0, 1.0)?, [7.0])?.theoretical[0], 3.0);
    Ok(())
}
