//! Fits whose maximum is at an end, a kink or a limit, under every kind of censoring.

use variate::ndarray::{Array1, ArrayD};
use variate::prelude::*;
use variate::rand::RngExt;
use variate::transforms::{Affine, Exp};
use variate::{CensoredData, ErrorKind, Fit, Fitted, Mark, Result};

use crate::common::*;
use crate::errors::fails;

#[derive(Clone, Copy, Debug)]
enum Censoring {
    None,
    Left,
    Right,
    Both,
    Binned,
}

/// Draws, censored at limits that are further draws, or binned between quantiles.
fn observe(
    d: &AnyDistribution,
    kind: Censoring,
    rows: usize,
    stream: &mut Stream,
) -> Result<CensoredData> {
    let (x, limits) = (values(&d.sample(stream, rows)?), values(&d.sample(stream, rows)?));
    let edges = values(&d.quantile([0.04, 0.15, 0.3, 0.5, 0.7, 0.85, 0.96])?);
    let row = |i: usize| match (kind, edges.partition_point(|&edge| edge < x[i])) {
        (Censoring::Binned, 0) => (edges[0], Mark::Left),
        (Censoring::Binned, bin) => {
            (edges[bin - 1], edges.get(bin).map_or(Mark::Right, |&end| Mark::Interval(end)))
        }
        (Censoring::Left | Censoring::Both, _) if i.is_multiple_of(2) && x[i] <= limits[i] => {
            (limits[i], Mark::Left)
        }
        (Censoring::Right | Censoring::Both, _) if i % 2 == 1 && x[i] > limits[i] => {
            (limits[i], Mark::Right)
        }
        _ => (x[i], Mark::Exact),
    };
    CensoredData::new(Array1::from_shape_fn(rows, |i| row(i).0), (0..rows).map(|i| row(i).1))
}

/// Why a fit is no maximum: the truth beats it, or parameters near it do.
fn fault(
    truth: &AnyDistribution,
    fitted: &Fitted<AnyDistribution>,
    data: &CensoredData,
    stream: &mut Stream,
) -> Result<Option<String>> {
    let likelihood = |d: &AnyDistribution| {
        Ok::<f64, variate::Error>(values(&d.log_prob_censored(data)?).iter().sum())
    };
    let (d, best) = (&fitted.distribution, fitted.log_likelihood[[]]);
    if (likelihood(d)? - best).abs() > 1e-9 || likelihood(truth)? > best + 1e-9 {
        return Ok(Some(format!(
            "{d:?} has {}, not {best}, and the truth {}",
            likelihood(d)?,
            likelihood(truth)?
        )));
    }
    for step in [1e-2, 1e-4, 1e-6].repeat(10) {
        let (mut near, params) = (d.clone(), d.params());
        let floats = params.iter().filter(|(name, _)| {
            fitted.standard_error(name).is_ok_and(|errors| errors.iter().any(|&error| error != 0.0))
        });
        // Some stay as they are, since those may be at a kink.
        let mut nudged = |x: f64| {
            x + f64::from(stream.random_range(-1..=1))
                * step
                * stream.random::<f64>()
                * (x.abs() + 0.01)
        };
        let moved: Vec<(_, ArrayD<f64>)> = floats
            .map(|(name, value)| (name, value.to_array::<f64>().unwrap().mapv(&mut nudged)))
            .collect();
        if near.set_params(&moved).is_ok() && likelihood(&near)? > best + 1e-9 {
            return Ok(Some(format!("{near:?} beats {d:?}")));
        }
    }
    Ok(None)
}

/// With three or four parameters and another family as a limit, these often have no maximum on 30 rows.
const FLEXIBLE: &str = "beta_negative_binomial beta_prime generalized_hyperbolic johnson_su jones_faddy_t \
    normal_inverse_gaussian pert sinh_arcsinh skew_student_t";

#[test]
fn no_converged_fit_is_beaten_by_the_truth_or_nearby() -> Result<()> {
    let (mut faults, mut refused, mut count, stream) =
        (Vec::new(), Vec::new(), 0, &mut Stream::new(1));
    let kinds =
        [Censoring::None, Censoring::Left, Censoring::Right, Censoring::Both, Censoring::Binned];
    for truth in examples().filter(|d| !matches!(d.support(), variate::Support::Atoms(_))) {
        let params = truth.params();
        let given: Vec<_> = params
            .iter()
            .map(|(name, value)| {
                (name, value.dtype().is_integer(), value.to_array::<f64>().unwrap())
            })
            .collect();
        // These examples are so near a limit of their family that only hundreds of rows tell them from it.
        let is_near_limit = ["exp_modified_normal", "generalized_gamma"].contains(&truth.name());
        let sizes = if is_near_limit { [300, 600] } else { [30, 120] };
        for (kind, rows) in kinds.into_iter().flat_map(|kind| sizes.map(|rows| (kind, rows))) {
            let data = observe(&truth, kind, rows, stream)?;
            let fit = given.iter().fold(Fit::censored(&data), |fit, (name, is_count, value)| {
                if is_faint(truth.name(), name)
                    || *is_count
                        && truth.name() != "discrete_uniform"
                        && (truth.name(), *name) != ("hypergeometric", "successes")
                {
                    fit.fix(name, value)
                } else {
                    fit.by(name)
                }
            });
            let is_too_few = rows == 30 && FLEXIBLE.split(' ').any(|name| name == truth.name());
            count += usize::from(!is_too_few);
            match AnyDistribution::fit(truth.name(), &fit) {
                Ok(fitted) => faults.extend(
                    fault(&truth, &fitted, &data, stream)?
                        .map(|fault| format!("{kind:?}: {fault}")),
                ),
                // Few rows may truly have no maximum, as for a t that is all but normal.
                Err(error) if error.to_string().contains("maximum") => {
                    refused.extend((!is_too_few).then(|| format!("{kind:?}, {rows}: {error}")))
                }
                Err(error) => faults.push(format!("{truth:?}, {kind:?}: {error}")),
            }
        }
    }
    assert_none(&faults);
    assert!(refused.len() * 20 < count, "{refused:#?}");
    Ok(())
}

#[test]
fn wrappers_are_fitted_from_what_their_specs_leave_out() -> Result<()> {
    let stream = &mut Stream::new(1);
    // What is within `<` and `>` is left out.
    for spec in [
        r#"{"family": "truncated", "params": {"base": {"family": "normal", "params": {<"loc": 1, "scale": 2>}}, "low": 0, "high": 9}}"#,
        r#"{"family": "censored", "params": {"base": {"family": "gamma", "params": {<"concentration": 3, >"scale": 2}}, "high": 8}}"#,
        r#"{"family": "zero_inflated", "params": {<"probs": 0.3, >"base": {"family": "negative_binomial", "params": {<"successes": 2, "probs": 0.2>}}}}"#,
        r#"{"family": "hurdle", "params": {<"probs": 0.3, >"base": {"family": "log_normal", "params": {<"loc": 1, "scale": 0.5>}}}}"#,
        r#"{"family": "transformed", "params": {"base": {"family": "laplace", "params": {<"loc": 1, "scale": 0.5>}}, "transform": "exp"}}"#,
        r#"{"family": "transformed", "params": {"base": {"family": "weibull", "params": {<"concentration": 2.5, "scale": 3>}}, "transform": {"transform": "affine", "params": {<"loc": -40, "scale": 1>}}}}"#,
        r#"{"family": "transformed", "params": {"base": {"family": "beta", "params": {<"alpha": 3, "beta": 4>}}, "transform": {"transform": "affine", "params": {<"loc": 5, "scale": 20>}}}}"#,
        r#"{"family": "mixture", "params": {<"probs": [0.3, 0.7], >"components": [{"family": "normal", "params": {<"loc": 9, "scale": 1>}}, {"family": "exponential", "params": {<"rate": 0.7>}}]}}"#,
        r#"{"family": "transformed", "params": {"base": {"family": "uniform", "params": {<"low": -2.3, "high": 1.2>}}, "transform": "exp"}}"#,
        r#"{"family": "transformed", "params": {"base": {"family": "exponential", "params": {<"rate": 2>}}, "transform": {"transform": "power", "params": {<"exponent": -0.5>}}}}"#,
        r#"{"family": "transformed", "params": {"base": {"family": "gamma", "params": {<"concentration": 4, "rate": 1>}}, "transform": {"transform": "affine", "params": {<"loc": 10, >"scale": -1}}}}"#,
        r#"{"family": "mixture", "params": {<"probs": [2, 5, 3], >"components": [{"family": "normal", "params": {<"loc": 10, >"scale": 2}}, {"family": "normal", "params": {<"loc": 0, >"scale": 0.3}}, {"family": "normal", "params": {<"loc": 5, >"scale": 1}}]}}"#,
        r#"{"family": "mixture", "params": {"probs": [0.3, 0.7], "components": {"family": "poisson", "params": {<"rate": [20, 4]>}}}}"#,
    ] {
        let truth = AnyDistribution::from_json(&spec.replace(['<', '>'], ""))?;
        let partial: String = spec.split(['<', '>']).step_by(2).collect();
        for kind in [Censoring::None, Censoring::Right] {
            let data = observe(&truth, kind, 400, stream)?;
            let fitted = AnyDistribution::fit_spec(&partial, &Fit::censored(&data))?;
            assert_eq!(fault(&truth, &fitted, &data, stream)?, None, "{kind:?}");
        }
    }
    let (spec, counts) = (
        r#"{"family": "hurdle", "params": {"base": {"family": "poisson"}, "probs": 0.25}, "dtype": "f32"}"#,
        [0, 0, 0, 2, 5],
    );
    let fitted = AnyDistribution::fit_spec(spec, &Fit::new(&counts))?;
    assert_eq!(
        (
            fitted.distribution.param_dtype(),
            fitted.distribution.prob_one(0)?,
            fitted.standard_error("probs")?[[]]
        ),
        (DType::F32, 0.25, 0.0)
    );
    fails(
        AnyDistribution::fit_spec(spec, &Fit::new(&[[1, 2], [3, 4]])),
        ErrorKind::Shape,
        "one column",
    );
    fails(
        AnyDistribution::fit_spec(spec, &Fit::new(&[1, -2, 3])),
        ErrorKind::Value,
        "row 1, -2, is outside",
    );
    Ok(())
}

#[test]
fn mixtures_with_ends_and_kinks_reach_the_truth() -> Result<()> {
    let stream = &mut Stream::new(1);
    for (family, params) in [
        ("uniform", r#""low": [0, 1], "high": [2, 3]"#),
        ("uniform", r#""low": [0, 4], "high": [10, 5]"#),
        ("pareto", r#""concentration": [3, 5], "scale": [1, 4]"#),
        ("laplace", r#""loc": [0, 5], "scale": [1, 0.5]"#),
        ("triangular", r#""low": [0, 3], "mode": [1, 6], "high": [4, 7]"#),
    ] {
        let spec = format!(
            r#"{{"family": "mixture", "params": {{"probs": [0.4, 0.6], "components": {{"family": "{family}", "params": {{{params}}}}}}}}}"#
        );
        let truth = AnyDistribution::from_json(&spec)?;
        let data = observe(&truth, Censoring::None, 200, stream)?;
        assert_eq!(
            fault(
                &truth,
                &AnyDistribution::fit_mixture(family, 2, &Fit::censored(&data))?,
                &data,
                stream
            )?,
            None
        );
    }
    Ok(())
}

#[test]
fn a_given_start_moves_its_ends_and_what_its_transform_adds() -> Result<()> {
    let x = [1.5, 2.0, 4.0, 9.0];
    for (low, high) in [(-3.0, 20.0), (3.0, 5.0)] {
        assert_eq!(
            Fit::new(&x).run_from(Uniform::new(low, high)?)?.distribution,
            Uniform::new(1.5, 9.0)?
        );
    }
    let logs = Fit::new(&x).run_from(Transformed::new(Uniform::new(0.0, 3.0)?, Exp)?)?.distribution;
    assert!(
        (logs.param_one("base.low")? - 1.5f64.ln()).abs() < 1e-15
            && (logs.param_one("base.high")? - 9f64.ln()).abs() < 1e-15
    );
    let bounded = Fit::new(&x).run_from(TruncatedNormal::new(3.0, 2.0, -30.0, 40.0)?)?.distribution;
    assert_eq!((bounded.param_one("low")?, bounded.param_one("high")?), (-30.0, 40.0));

    let shifted = |loc: f64| Transformed::new(Weibull::new(3.0, 2.0)?, Affine::new(loc, 1.0)?);
    let fit =
        Fit::new(&shifted(10.0)?.sample(&mut Stream::new(1), 2000)?).run_from(shifted(5.0)?)?;
    let miss = (fit.distribution.param_one("transform.loc")? - 10.0)
        / fit.standard_error("transform.loc")?[[]];
    assert!(miss.abs() < 4.0 && fit.distribution.param_one("transform.scale")? == 1.0, "{fit}");

    let unbounded = Transformed::new(Gamma::new(0.4, 1.0)?, Affine::new(1.0, 1.0)?)?;
    fails(
        Fit::new(&unbounded.sample(&mut Stream::new(1), 200)?).run_from(unbounded),
        ErrorKind::Value,
        "no maximum",
    );
    Ok(())
}

#[test]
fn the_best_point_is_given_only_on_request() -> Result<()> {
    let x = [1.0, 2.0, 3.0, 4.0, 5.0];
    fails(StudentT::<f64>::fit(x), ErrorKind::Value, "no maximum");
    let (best, limit) = (Fit::new(&x).best_point().run::<StudentT>()?, Normal::<f64>::fit(x)?);
    assert!(
        !best.converged && (best.log_likelihood[[]] - limit.log_likelihood[[]]).abs() < 1e-9,
        "{best}"
    );
    Ok(())
}

#[test]
fn a_narrow_fit_reports_the_likelihood_that_it_has() -> Result<()> {
    fn check<D: Distribution<f32>>(fit: Fitted<D>, x: &[f64]) -> Result<()> {
        let own = fit.distribution.log_prob_sum(x)?;
        assert!(
            own.is_finite() && (own - fit.log_likelihood[[]]).abs() < 1e-12,
            "{own}, not {}",
            fit.log_likelihood
        );
        Ok(())
    }
    let x = [0.1, 0.2, 0.3, 0.35, 0.7, 5.1, 5.3, 5.7];
    check(Uniform::<f32>::fit(x)?, &x)?;
    check(Pareto::<f32>::fit(x)?, &x)?;
    check(Triangular::<f32>::fit(x)?, &x)?;
    check(Normal::<f32>::fit(x.map(|x| x + 1e5))?, &x.map(|x| x + 1e5))?;
    check(Fit::new(&x).run_mixture::<Uniform<f32>>(2)?, &x)
}

#[test]
fn a_maximum_is_found_where_floats_are_coarse_or_extreme() -> Result<()> {
    let fit = Logistic::<f64>::fit([1.0, 2.0, 4.0, 7.0].map(|x| x + 1e15))?;
    assert!((fit.distribution.param_one("loc")? - 1e15 - 3.3).abs() < 0.2, "{fit}");
    let far = Fit::new(&[1e-200, 3e-200]).run_from(Exponential::new(1.0)?)?;
    assert!((far.distribution.param_one("rate")? / 5e199 - 1.0).abs() < 1e-10);
    let certain = Fit::new(&[[0, 1], [0, 0]])
        .run_from(Independent::new(Bernoulli::from_logits([0.5; 2])?, 1)?)?;
    assert_eq!(certain.distribution.param("base.logits")?[0], f64::NEG_INFINITY);
    let no_zeros = Fit::new(&[1, 2, 2, 3]).run_from(ZeroInflated::new(Poisson::new(1.0)?, 0.5)?)?;
    assert_eq!(no_zeros.distribution.param_one("probs")?, 0.0);
    assert!((no_zeros.standard_error("base.rate")?[[]] - 0.5f64.sqrt()).abs() < 1e-8);
    Ok(())
}

#[test]
fn a_narrow_fit_holds_what_is_given_as_its_dtype_rounds_it() -> Result<()> {
    let spec = r#"{"family": "censored", "params": {"base": {"family": "exponential"}, "high": 10.2}, "dtype": "f32"}"#;
    for x in [[1.0, 4.0, 10.2], [1.0, 4.0, f64::from(10.2f32)]] {
        // Two events in the total time.
        let fit = AnyDistribution::fit_spec(spec, &Fit::new(&x))?;
        let params = fit.distribution.params();
        let [rate, high] = ["base.rate", "high"]
            .map(|name| params.get(name).unwrap().to_array::<f32>().unwrap()[[]]);
        assert!((rate - 2.0 / 15.2).abs() < 1e-7 && high == 10.2, "{fit}");
        assert!((fit.distribution.log_prob_sum(x)? - fit.log_likelihood[[]]).abs() < 1e-12);
    }
    fails(
        Normal::<f32>::fit([1e40, 2e40, 3e40]),
        ErrorKind::Dtype,
        "f32 cannot hold the estimate of `loc`",
    );
    fails(
        Normal::<f32>::fit([1e-50, 2e-50, 3e-50]),
        ErrorKind::Dtype,
        "f32 cannot hold the estimate of `scale`",
    );
    let shares = [[0.1f32, 0.2, 0.7], [0.3, 0.3, 0.4], [0.2, 0.5, 0.3], [0.6, 0.1, 0.3]];
    assert_eq!(
        Dirichlet::<f32>::fit(shares.map(|row| row.map(f64::from)))?.distribution,
        Dirichlet::<f32>::fit(shares)?.distribution
    );
    Ok(())
}

#[test]
fn each_column_of_an_independent_has_its_own_parameters() -> Result<()> {
    let base = r#"{"family": "zero_inflated", "params": {"base": {"family": "poisson"}}}"#;
    let spec = format!(r#"{{"family": "independent", "params": {{"base": {base}, "axes": 1}}}}"#);
    let x = array![[0, 3], [0, 4], [0, 5], [0, 0], [3, 2], [4, 6]];
    let alone = |column: usize| {
        AnyDistribution::fit_spec(base, &Fit::new(&x.column(column)))
            .map(|fit| fit.log_likelihood[[]])
    };
    assert!(
        (AnyDistribution::fit_spec(&spec, &Fit::new(&x))?.log_likelihood[[]]
            - alone(0)?
            - alone(1)?)
        .abs()
            < 1e-10
    );
    Ok(())
}
