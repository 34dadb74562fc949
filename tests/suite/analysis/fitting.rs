//! Profiles, groups, late entry and missing rows. The intervals are from nested searches in SciPy.

use variate::analysis::*;
use variate::prelude::*;
use variate::{CensoredData, ErrorKind, Fit, Result};

use crate::common::*;
use crate::errors::fails;

#[test]
fn profiles_match_nested_searches() -> Result<()> {
    let columns = array![[0.4, 4.0], [1.1, 11.0], [2.5, 25.0]];
    let fit = Fit::new(&columns);
    let rate = profile_interval(&fit, &fit.run::<Exponential>()?, "rate", 0.95)?;
    assert_near(rate.low, &[0.18651625904287925, 0.018651625904287925], 1e-10);
    assert_near(rate.high, &[1.9448215915352056, 0.19448215915352056], 1e-10);
    let held = Fit::new(&columns).fix("concentration", 1.0);
    let scale = profile_interval(&held, &held.run::<Gamma<f32>>()?, "scale", 0.95)?;
    assert_near(scale.high, &[1.0 / 0.18651625904287925, 10.0 / 0.18651625904287925], 1e-10);

    let maxima = [
        3.57, 3.69, 3.71, 3.75, 3.83, 3.85, 3.88, 3.9, 3.96, 3.97, 4.0, 4.03, 4.08, 4.11, 4.18,
        4.21, 4.24, 4.33, 4.37, 4.55, 4.69, 3.8, 3.93, 3.66, 3.98,
    ];
    let fit = Fit::new(&maxima);
    let level = profile_interval_of(
        &fit,
        &fit.run::<GeneralizedExtremeValue>()?,
        |d| d.isf_one(0.01),
        0.95,
    )?;
    assert_near(level.low, &[4.5105558752032575], 1e-8);
    assert_near(level.high, &[6.585456880090659], 1e-8);

    fails(
        profile_interval(&fit, &fit.run::<Uniform>()?, "low", 0.95),
        ErrorKind::Value,
        "standard error",
    );
    fails(
        profile_interval(&fit, &fit.run::<Normal>()?, "rate", 0.95),
        ErrorKind::Parameter,
        "`rate`",
    );
    fails(profile_interval(&fit, &fit.run::<Normal>()?, "loc", 95.0), ErrorKind::Value, "`level`");
    Ok(())
}

/// With the parameter fixed at an end of its interval, the best likelihood is below the maximum by 1.92.
#[test]
fn an_end_of_a_profile_is_where_the_likelihood_has_fallen() -> Result<()> {
    let families = "normal gamma weibull beta student_t laplace skew_normal negative_binomial generalized_pareto burr";
    for d in examples().filter(|d| families.split(' ').any(|name| name == d.name())) {
        let x = d
            .with_param_dtype(DType::F64)?
            .sample(&mut Stream::new(1), 400)?
            .cast(DType::F64)?
            .into_array::<f64>()?;
        let fit = if d.name() == "generalized_pareto" {
            Fit::new(&x).fix("loc", d.quantile_one(0.0)?)
        } else {
            Fit::new(&x)
        };
        let fitted = AnyDistribution::fit(d.name(), &fit)?;
        for (name, _) in fitted.standard_errors.iter().filter(|own| own.1[[]] > 0.0) {
            let ends = profile_interval(&fit, &fitted, name, 0.95)?;
            for end in [ends.low[[]], ends.high[[]]].into_iter().filter(|end| end.is_finite()) {
                let best =
                    AnyDistribution::fit(d.name(), &fit.clone().fix(name, end))?.log_likelihood[[]];
                let fall = fitted.log_likelihood[[]] - best;
                assert!((fall - 1.920729410347062).abs() < 1e-6, "{d:?}: {fall} at {name} = {end}");
            }
        }
    }
    Ok(())
}

#[test]
fn an_end_that_the_data_do_not_bound_is_the_limit() -> Result<()> {
    let counts = [2, 3, 7, 4, 1, 5, 9, 3, 4, 6, 2, 5];
    let fit = Fit::new(&counts);
    let fitted = fit.clone().by("mean").run::<NegativeBinomial>()?;
    let ends = profile_interval(&fit, &fitted, &fitted.standard_errors[0].0, 0.95)?;
    assert!(ends.low[[]] > 1.0 && ends.high[[]] == f64::INFINITY, "{ends:?}");

    let x = Mixture::new([0.3, 0.7], Normal::new([0.0, 9.0], 1.0)?)?
        .sample(&mut Stream::new(1), 500)?;
    let fit = Fit::new(&x).share("scale");
    let fitted = fit.run_mixture::<Normal>(2)?;
    let weight = profile_interval_of(
        &fit,
        &fitted,
        |d| Ok(d.params().get("probs").unwrap().to_array()?[0]),
        0.95,
    )?;
    let width = (weight.high[[]] - weight.low[[]]) / fitted.standard_error("probs")?[0];
    assert!((width / 3.92 - 1.0).abs() < 0.01, "{width}");
    Ok(())
}

#[test]
fn late_entry_is_a_truncation_of_each_row() -> Result<()> {
    let (stream, base) = (&mut Stream::new(1), Weibull::new(1.5f64, 2.0)?);
    let entries = Uniform::new(0.0, 3.0)?.sample(stream, 1000)?;
    let truncated = Truncated::above(base.clone(), &entries)?;
    let ages = truncated.sample(stream, ())?;
    let data = CensoredData::right(&ages, false)?.with_entry(&entries)?;
    let misses = base.log_prob_censored(&data)? - truncated.log_prob(&ages)?;
    assert!(misses.iter().all(|miss| miss.abs() < 1e-13));
    let want = truncated.log_prob_grad(&ages)?["base.scale"][[]];
    assert_near(base.grad_censored(&data).sum()?["scale"].clone(), &[want], 1e-10);

    let fit = Fit::censored(&data);
    let (own, wrapped) = (
        fit.run::<Weibull>()?,
        AnyDistribution::fit_spec(
            r#"{"family": "truncated", "params": {"base": {"family": "weibull"}}}"#,
            &fit,
        )?,
    );
    assert!(
        (own.distribution.param_one("scale")? - 2.0).abs() < 5.0 * own.standard_error("scale")?[[]]
    );
    assert_near(wrapped.log_likelihood, &[own.log_likelihood[[]]], 1e-10);
    let mixture = fit.run_mixture::<Gamma>(1)?;
    assert_near(mixture.log_likelihood, &[fit.run::<Gamma>()?.log_likelihood[[]]], 1e-10);

    let early = CensoredData::left([3.0], true)?.with_entry(1.0)?;
    assert_near(
        Exponential::new(1.0)?.log_prob_censored(&early)?,
        &[(-(-2f64).exp()).ln_1p()],
        1e-14,
    );
    fails(CensoredData::right([3.0, 1.0], false)?.with_entry(2.0), ErrorKind::Value, "position 1");
    Ok(())
}

#[test]
fn missing_rows_are_left_out_in_every_family() -> Result<()> {
    for d in examples().filter(|d| {
        !has_slow_tails(d.name()) && d.name() != "empirical" && d.params().iter().count() <= 2
    }) {
        let mut x: Vec<f64> = d.sample(&mut Stream::new(1), 60)?.cast(DType::F64)?.into_vec()?;
        let Ok(want) = AnyDistribution::fit(d.name(), &Fit::new(&x[1..])) else { continue };
        x[0] = f64::NAN;
        let marks = Vec::from_iter(x.iter().map(|x| x.is_nan()));
        let own = AnyDistribution::fit(d.name(), &Fit::new(&x).missing(&marks))?;
        assert_near(own.log_likelihood, &[want.log_likelihood[[]]], 1e-9);
        let sum = masked_log_prob_sum(&own.distribution, &x, &marks)?;
        assert!((sum - want.log_likelihood[[]]).abs() <= 1e-9 * sum.abs(), "{d:?}");
    }
    fails(
        masked_log_prob_sum(&Normal::new(0.0, 1.0)?, [1.0], [true; 2]),
        ErrorKind::Shape,
        "marks",
    );
    Ok(())
}

#[test]
fn groups_keep_their_weights_marks_and_entries() -> Result<()> {
    let data = CensoredData::right([2.0, 5.0, 4.0, 7.0, -1.0], [false, false, true, false, false])?;
    let data = data.with_entry([1.0, 1.0, 2.0, 3.0, f64::NEG_INFINITY])?;
    let fit = Fit::censored(&data).weights(&[2, 1, 1, 1, 1]);
    let fits = fit_groups(&fit, &[7, 3, 7, 3, 9], |fit| {
        fit.run::<Exponential>()?.distribution.param("rate")
    })?;
    assert_near(fits[&7].clone()?, &[0.5], 1e-9);
    assert_near(fits[&3].clone()?, &[0.25], 1e-9);
    fails(fits[&9].clone(), ErrorKind::Value, "outside the support");
    fails(fit_groups(&fit, &[1], |_| Ok(())), ErrorKind::Shape, "1 ids");
    fails(rank_families(&fit, &["normal", "poisson"]), ErrorKind::Value, "cannot be compared");
    fails(rank_families(&fit, &["norml"]), ErrorKind::Family, "normal");
    Ok(())
}
