//! Maximum likelihood: every family, the settings, mixtures, and data without an answer.

use variate::ndarray::{Array1, Array2, ArrayD, Axis};
use variate::prelude::*;
use variate::{CensoredData, ErrorKind, FamilyInfo, Fit, Fitted, Result};

use crate::common::*;

const ROWS: usize = 3000;

/// The fit is at least as likely as the truth, not by too much, and no nudge of a parameter gains.
fn faults(
    truth: &AnyDistribution,
    fitted: Result<Fitted<AnyDistribution>>,
    likelihood: &dyn Fn(&AnyDistribution) -> f64,
) -> Result<Vec<String>> {
    let (fitted, mut faults) = (fitted?, Vec::new());
    let (d, best) = (&fitted.distribution, fitted.log_likelihood[[]]);
    let gain = best - likelihood(truth);
    if !fitted.converged
        || (best - likelihood(d)).abs() > 1e-10 * best.abs()
        || !(-1e-9..25.0).contains(&gain)
    {
        faults.push(format!("gains {gain} at {d:?}, converged: {}", fitted.converged));
    }
    for (name, errors) in &fitted.standard_errors {
        let own = d.params().get(name).unwrap().to_array::<f64>()?;
        for step in [-1e-4, 1e-4] {
            let mut nudged = d.clone();
            if nudged.set_params(&[(name.as_str(), &own + (own.abs() + 0.01) * step)]).is_ok()
                && errors.iter().any(|&error| error != 0.0)
                && likelihood(&nudged) > best + 1e-9
            {
                faults.push(format!("a nudge of `{name}` gains at {d:?}"));
            }
        }
        if own.len() > 1 {
            continue;
        }
        let misses =
            (truth.params().get(name).unwrap().to_array::<f64>()?.abs() - own.abs()) / errors;
        faults.extend(
            misses
                .iter()
                .find(|miss| miss.abs() > 5.0 && miss.is_finite())
                .map(|miss| format!("`{name}` is {miss} errors off at {d:?}")),
        );
    }
    Ok(faults)
}

#[test]
fn every_parameterisation_of_every_family_is_fitted() -> Result<()> {
    let mut all = Vec::new();
    let scalars = families().flat_map(|family| {
        let table = table(family.name());
        let first = |params: &[variate::Parameter]| {
            table
                .iter()
                .find(|line| params.iter().all(|param| line["params"].get(param.name).is_some()))
                .map(build_wide)
        };
        family.forms().filter_map(first).collect::<Vec<_>>()
    });
    for truth in scalars
        .chain(composites().into_iter().filter(|d| {
            ["multivariate_normal", "dirichlet"].contains(&d.name()) && d.batch_shape().is_empty()
        }))
        .filter(|d| d.name() != "empirical")
    {
        let truth = truth.with_param_dtype(DType::F64)?;
        let rows = if is_costly(truth.name()) { 300 } else { ROWS };
        let (x, params) =
            (truth.sample(&mut Stream::new(3), rows)?.into_array::<f64>()?, truth.params());
        let given: Vec<_> = params
            .iter()
            .map(|(name, value)| {
                (
                    name,
                    value.dtype().is_integer()
                        && truth.name() != "discrete_uniform"
                        && (truth.name(), name) != ("hypergeometric", "successes"),
                    value.to_array::<f64>().unwrap(),
                )
            })
            .collect();
        let settings = |fit| {
            given.iter().fold(fit, |fit: Fit, (name, is_count, value)| {
                if *is_count || is_faint(truth.name(), name) {
                    fit.fix(name, value)
                } else {
                    fit.by(name)
                }
            })
        };
        let mut found =
            faults(&truth, AnyDistribution::fit(truth.name(), &settings(Fit::new(&x))), &|d| {
                d.log_prob_sum(&x).unwrap()
            });
        if truth.event_shape().is_empty()
            && !["delta", "bernoulli"].contains(&truth.name())
            && found.as_ref().is_ok_and(Vec::is_empty)
        {
            // Of every other row, only that it is above the median.
            let median = truth.quantile_one(0.5)?;
            let flags = Array1::from_shape_fn(rows.min(600), |i| i % 2 == 0 && x[i] > median);
            let data = CensoredData::right(
                Array1::from_shape_fn(flags.len(), |i| if flags[i] { median } else { x[i] }),
                &flags,
            )?;
            found = faults(
                &truth,
                AnyDistribution::fit(truth.name(), &settings(Fit::censored(&data))),
                &|d| values(&d.log_prob_censored(&data).unwrap()).iter().sum(),
            )
            .map_err(|error| variate::Error::new(error.kind(), format!("censored: {error}")));
        }
        all.extend(
            found
                .unwrap_or_else(|error| vec![error.to_string()])
                .iter()
                .map(|fault| format!("{truth:?}: {fault}")),
        );
    }
    assert_none(&all);
    Ok(())
}

fn assert_near(got: &ArrayD<f64>, want: &[f64], tolerance: f64) {
    assert!(
        got.len() == want.len()
            && got.iter().zip(want).all(|(got, want)| (got - want).abs() <= tolerance * want.abs()),
        "{got}, not {want:?}"
    );
}

#[test]
fn textbook_estimates_and_errors() -> Result<()> {
    let x = [1.0, 2.0, 4.0, 9.0];
    let (normal, deviation) = (Normal::<f64>::fit(x)?, 9.5f64.sqrt());
    assert_near(&normal.distribution.param("scale")?, &[deviation], 1e-14);
    assert_near(normal.standard_error("loc")?, &[deviation / 2.0], 1e-8);
    assert_near(normal.standard_error("scale")?, &[deviation / 8f64.sqrt()], 1e-8);
    assert_near(&normal.aic, &[4.0 + 4.0 * (std::f64::consts::TAU * 9.5).ln() + 4.0], 1e-14);
    assert_near(&Laplace::<f64>::fit(x)?.distribution.param("loc")?, &[3.0], 0.0);
    assert_near(
        &Pareto::<f64>::fit(x)?.distribution.param("concentration")?,
        &[4.0 / 72f64.ln()],
        1e-14,
    );
    assert_eq!(Uniform::<f32>::fit(x)?.distribution, Uniform::new(1.0, 9.0)?);
    assert_eq!(Bernoulli::<f64>::fit([false; 3])?.distribution, Bernoulli::new(0.0)?);
    assert_near(&Poisson::<f64>::fit([3, 3])?.distribution.param("rate")?, &[3.0], 1e-15);
    assert_eq!(Empirical::<f64>::fit(x)?.distribution, Empirical::new(x)?);
    // The total time over the number of events.
    let lives = CensoredData::right(x, [false, true, false, true])?;
    assert_near(
        &Fit::censored(&lives).run::<Exponential>()?.distribution.param("rate")?,
        &[2.0 / 16.0],
        1e-12,
    );
    Ok(())
}

#[test]
fn the_gamma_of_one_pass_is_that_of_the_search() -> Result<()> {
    for shape in [0.05, 2.5, 1e10] {
        let x = Gamma::new(shape, 1e-3)?.sample(&mut Stream::new(1), 5000)?;
        let (quick, slow) =
            (Gamma::<f64>::fit(&x)?, Fit::new(&x).run_from(Gamma::new(shape, 1e-3)?));
        assert_near(&quick.log_likelihood, &[quick.distribution.log_prob_sum(&x)?], 1e-11);
        assert!((quick.distribution.param("concentration")?[[]] / shape - 1.0).abs() < 0.08);
        if shape < 1e3 {
            let slow = slow?;
            assert_near(
                &quick.distribution.param("rate")?,
                &[slow.distribution.param("rate")?[[]]],
                1e-10,
            );
            assert_near(
                &quick.covariance.unwrap(),
                slow.covariance.unwrap().as_slice().unwrap(),
                1e-7,
            );
        }
    }
    Ok(())
}

#[test]
fn weights_are_repeats_and_columns_are_apart() -> Result<()> {
    let x: Array2<f64> = Weibull::new([0.8, 2.0, 5.0], 3.0)?
        .sample(&mut Stream::new(1), 40)?
        .into_dimensionality()
        .unwrap();
    let weights: Vec<_> = (0..40).map(|row| row % 3).collect();
    let repeated =
        x.select(Axis(0), &(0..40).flat_map(|row| vec![row; weights[row]]).collect::<Vec<_>>());
    for family in ["weibull", "gamma", "laplace", "multivariate_normal"] {
        let (weighted, plain) = (
            AnyDistribution::fit(family, &Fit::new(&x).weights(&weights))?,
            AnyDistribution::fit(family, &Fit::new(&repeated))?,
        );
        assert_near(&weighted.log_likelihood, plain.log_likelihood.as_slice().unwrap(), 1e-12);
        assert_near(
            &weighted.standard_errors[1].1,
            plain.standard_errors[1].1.as_slice().unwrap(),
            1e-6,
        );
    }
    let all = Fit::new(&x).fix("scale", [3.0, 2.0, 4.0]).run::<Weibull>()?;
    let one = Fit::new(&x.column(1)).fix("scale", 2).run::<Weibull>()?;
    assert_eq!(
        (all.distribution.batch_shape(), all.aic[1], all.standard_error("scale")?[1]),
        (&[3][..], one.aic[[]], 0.0)
    );
    Ok(())
}

#[test]
fn units_do_not_matter() -> Result<()> {
    let x = StudentT::new(5.0, 0.0, 1.0)?.sample(&mut Stream::new(1), 500)?;
    for family in [
        "normal",
        "student_t",
        "logistic",
        "cauchy",
        "gumbel",
        "generalized_extreme_value",
        "skew_normal",
    ] {
        let plain = AnyDistribution::fit(family, &Fit::new(&x))?;
        for (shift, scale) in
            [(1e6, 1.0), (0.0, 1e-120), (3e150, 1e150), (0.0, 1e-170), (0.0, 1e170)]
        {
            let moved = AnyDistribution::fit(family, &Fit::new(&(&x * scale + shift)))?;
            assert!(moved.converged, "{family} at {shift}, {scale}");
            assert_near(
                &(moved.log_likelihood + 500.0 * f64::ln(scale)),
                &[plain.log_likelihood[[]]],
                1e-9,
            );
        }
    }
    Ok(())
}

/// The maxima are from mpmath.
#[test]
fn a_spread_far_below_the_values_is_found() -> Result<()> {
    for (family, x, concentration) in [
        ("weibull", [1e7 + 1.0, 1e7 + 2.0, 1e7 + 4.0], 8.43678e6),
        ("inverse_gaussian", [1e9 + 1.0, 1e9 + 1.2, 1e9 + 1.5], 2.36842e28),
        ("von_mises", [1.0, 1.000000001, 1.000000003], 6.42857e17),
    ] {
        let fit = AnyDistribution::fit(family, &Fit::new(&x))?;
        let found = fit.distribution.params().get("concentration").unwrap().to_array::<f64>()?;
        assert!(
            fit.converged && (found[[]] / concentration - 1.0).abs() < 1e-5,
            "{family}: {found}"
        );
    }
    let fit =
        Fit::new(&[1.0, 2.0, 4.0, 10.0, 11.0, 13.0].map(|x| x + 1e7)).run_mixture::<Normal>(2)?;
    assert!(fit.converged);
    assert_near(fit.standard_error("components.loc")?, &[(14f64 / 27.0).sqrt(); 2], 1e-4);
    Ok(())
}

#[test]
fn a_maximum_on_an_edge_is_one() -> Result<()> {
    let fit = Fit::new(&[0, 0, 0, 0, 0, 0, 4, 5, 6, 7]).run_mixture::<Poisson>(2)?;
    assert!(fit.converged && fit.distribution.param("components.rate")?[0] < 1e-9);
    assert_eq!(
        Fit::new(&[0, 0])
            .fix("successes", 2.0)
            .run::<NegativeBinomial>()?
            .distribution
            .param("probs")?[[]],
        1.0
    );
    Ok(())
}

#[test]
fn mixtures_are_recovered() -> Result<()> {
    let counts = Mixture::new([0.2, 0.5, 0.3], Poisson::new([1.0, 9.0, 30.0])?)?
        .sample(&mut Stream::new(1), ROWS)?;
    let fit = Fit::new(&counts).run_mixture::<Poisson>(3)?;
    let misses = (fit.distribution.param("components.rate")? - array![1.0, 9.0, 30.0])
        / fit.standard_error("components.rate")?;
    assert!(fit.converged && misses.iter().all(|miss| miss.abs() < 4.0), "{fit:?}");

    let truth = Mixture::new(
        [0.4, 0.6],
        MultivariateNormal::new([[0.0, 0.0], [3.0, -1.0]], [[1.0, 0.6], [0.6, 2.0]])?,
    )?;
    let x = truth.sample(&mut Stream::new(1), ROWS)?;
    let (free, tied) = (
        Fit::new(&x).run_mixture::<MultivariateNormal>(2)?,
        Fit::new(&x).share("covariance").run_mixture::<MultivariateNormal>(2)?,
    );
    assert!(
        truth.log_prob_sum(&x)? < tied.log_likelihood[[]]
            && tied.log_likelihood[[]] < free.log_likelihood[[]]
    );
    assert_eq!(
        [&tied, &free].map(|fit| (fit.aic[[]] / 2.0 + fit.log_likelihood[[]]).round()),
        [8.0, 11.0]
    );
    assert!(
        free.distribution
            .log_prob_grad(&x)?
            .params
            .iter()
            .flat_map(|param| &param.1)
            .all(|slope| slope.abs() < 1e-6)
    );

    let peaks = Mixture::new([0.5, 0.5], Laplace::new([0.0, 8.0], 1.0)?)?
        .sample(&mut Stream::new(1), 300)?;
    assert_near(
        &(Fit::new(&peaks).run_mixture::<Laplace>(2)?.distribution.param("components.loc")? + 1.0),
        &[1.0, 9.0],
        0.3,
    );

    let visits = ZeroInflated::new(Poisson::new(4.0)?, 0.3)?.sample(&mut Stream::new(1), ROWS)?;
    let fit = Fit::new(&visits).run_from(ZeroInflated::new(Poisson::new(1.0)?, 0.5)?)?;
    assert!(
        (fit.distribution.param("probs")?[[]] - 0.3).abs() < 4.0 * fit.standard_error("probs")?[[]]
    );
    Ok(())
}

#[test]
fn data_without_an_answer_say_why() {
    let fails = |family: &str, fit: Fit, words: &str| {
        let error =
            AnyDistribution::fit(family, &fit).map(|fitted| fitted.distribution).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Value && error.to_string().contains(words),
            "{family}: {error:?}, without {words:?}"
        );
    };
    let has_spread = |family: &FamilyInfo| {
        family
            .forms()
            .all(|params| params.iter().filter(|param| !param.constraint.is_integer()).count() > 1)
    };
    for family in families()
        .filter(|family| !family.forms().flatten().any(|param| param.constraint.is_integer()))
    {
        fails(family.name(), Fit::new(&[0.0; 0]), "empty");
        fails(family.name(), Fit::new(&[1.0, f64::NAN]), "row 1 of the data is NaN");
        fails(family.name(), Fit::new(&[1.0, f64::INFINITY]), "outside the support");
        if has_spread(&family) && !family.support().is_discrete() {
            fails(family.name(), Fit::new(&[0.3; 7]), "constant");
            fails(family.name(), Fit::new(&[0.403]), "constant");
        }
    }
    fails("gamma", Fit::new(&[1.0, -2.0]), "row 1, -2, is outside the support");
    fails("poisson", Fit::new(&[1.0, 2.5]), "outside the support");
    fails("binomial", Fit::new(&[1, 7]).fix("total_count", 5), "row 1, 7, is outside");
    fails("pareto", Fit::new(&[1.0, 3.0]).fix("scale", 2.0), "row 0, 1, is outside");
    fails("normal", Fit::new(&[[1.0, 2.0], [3.0, 2.0]]), "column [1]: the data are constant");
    fails("normal", Fit::new(&[1.0, 2.0]).weights(&[0.0, 0.0]), "every weight is 0");
    fails("normal", Fit::new(&[1.0, 2.0]).weights(&[1.0, -1.0]), "weights[1] = -1");
    fails("gamma", Fit::new(&[0.0, 1.0, 2.0]), "no maximum");
    fails("beta", Fit::new(&[0.2, 1.0, 0.5]), "no maximum");
    fails("negative_binomial", Fit::new(&[3, 4, 4, 5, 4]), "`successes` rises");
    fails("beta_binomial", Fit::new(&[3, 4, 4, 5, 4]).fix("total_count", 10), "no maximum");
    fails("student_t", Fit::new(&[1.0, 2.0, 3.0, 4.0, 5.0]), "`df` rises");
    fails("skew_normal", Fit::new(&[0.1, 0.2, 0.3, 0.7, 1.9, 4.0]), "no maximum");
    fails("generalized_extreme_value", Fit::new(&[0.0, 0.9, 0.99, 0.999, 1.0]), "no maximum");
    fails("exponential", Fit::new(&[0.0; 3]), "no maximum");
    fails("weibull", Fit::censored(&CensoredData::right([1.0, 2.0], true).unwrap()), "no maximum");
    fails("multivariate_normal", Fit::new(&[[1.0, 2.0], [2.0, 4.0], [3.0, 6.0]]), "singular");
    fails("dirichlet", Fit::new(&[[0.5, 0.5], [0.5, 0.6]]), "row 1 is outside");
    fails("dirichlet", Fit::new(&[[0.5, 0.5]; 3]), "constant");
    let error = Fit::new(&[1.0, 1.0, 1.0, 5.0]).run_mixture::<Normal>(2).unwrap_err();
    assert!(error.to_string().contains("no maximum"), "{error}");
    let kinds = ["wishart", "binomial", "gama"]
        .map(|family| AnyDistribution::fit(family, &Fit::new(&[1])).unwrap_err().kind());
    assert_eq!(kinds, [ErrorKind::Unsupported, ErrorKind::Parameter, ErrorKind::Family]);
}

#[test]
fn only_weights_over_classes_are_normalised() -> Result<()> {
    let x = [[1, 0, 1], [1, 0, 0], [1, 1, 0], [0, 0, 1]];
    let fitted = Fit::new(&x).run_from(Independent::new(Bernoulli::new([0.5; 3])?, 1)?)?;
    let misses = fitted.distribution.param("base.probs")? - array![0.75, 0.25, 0.5];
    assert!(misses.iter().all(|miss| miss.abs() < 1e-8), "{fitted}");
    Ok(())
}

#[test]
fn a_row_without_weight_adds_no_class() -> Result<()> {
    let fitted =
        Fit::new(&[0, 1, 1 << 30]).weights(&[1.0, 3.0, 0.0]).by("probs").run::<Categorical>()?;
    assert_eq!(fitted.distribution.param("probs")?, array![0.25, 0.75].into_dyn());
    Ok(())
}

#[test]
fn misshapen_fits_are_errors() -> Result<()> {
    use variate::MultivariateNormal as Joint;
    let (hollow, rows) = (Array2::<f64>::zeros((3, 0)), [[1.0, 2.0], [2.0, 5.0], [0.0, 1.0]]);
    assert!(Fit::new(&hollow).run_mixture::<Joint>(2).is_err());
    assert!(Fit::new(&hollow).run_from(Dirichlet::new([1.0, 1.0])?).is_err());
    assert!(Fit::new(&rows).fix("loc", [0.0]).fix("covariance", [[1.0]]).run::<Joint>().is_err());
    let censored = CensoredData::right(rows, true)?;
    assert_eq!(
        Fit::censored(&censored).run_mixture::<Joint>(1).unwrap_err().kind(),
        ErrorKind::Unsupported
    );
    Ok(())
}

/// The starts are tried on a sample of so many rows, which must not lose a group of 30.
#[test]
fn a_mixture_of_many_rows_finds_a_small_group_far_out() -> variate::Result<()> {
    let (stream, bulk) =
        (&mut Stream::new(1), Mixture::new([0.4, 0.6], Normal::new([0.0, 5.0], [1.0, 0.7])?)?);
    let mut x = Vec::from_iter(bulk.sample(stream, 100_000)?);
    let group = Normal::new(60.0, 1.0)?.sample(stream, 30)?;
    x.extend(&group);
    let fitted = variate::Fit::new(&x).run_mixture::<Normal>(3)?;
    let params = fitted.distribution.params();
    let (weights, means) = (
        params.get("probs").unwrap().to_array::<f64>()?,
        params.get("components.loc").unwrap().to_array::<f64>()?,
    );
    assert!(
        (weights[2] * 100_030.0 - 30.0).abs() < 1e-4
            && (means[2] - group.sum() / 30.0).abs() < 1e-6,
        "{weights} {means}"
    );
    assert!(means[0].abs() < 0.03 && (means[1] - 5.0).abs() < 0.03, "{means}");
    Ok(())
}
