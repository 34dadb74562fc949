//! Point masses beside densities, bounds under narrow dtypes, and gradients where a mass is 0.

use variate::prelude::*;
use variate::{ErrorKind, Quantity, Result, kl_divergence_estimate};

use crate::errors::fails;

type Boxed = Box<dyn Univariate<f64>>;

fn tobit() -> Result<Boxed> {
    Ok(Box::new(Censored::left(Normal::new(0.0, 1.0)?, 0.0)?))
}

fn normal() -> Result<Boxed> {
    Ok(Box::new(Normal::new(0.0, 1.0)?))
}

#[test]
fn every_distribution_says_where_it_has_a_mass() -> Result<()> {
    let x = [-1.0, 0.0, 0.5, 1.0];
    let masses = |d: &dyn Univariate<f64>| Ok::<_, variate::Error>(Vec::from_iter(d.has_mass(x)?));
    assert_eq!(masses(&*normal()?)?, [false; 4]);
    assert_eq!(Vec::from_iter(Poisson::new(1.0)?.has_mass(x)?), [false, true, false, true]);
    let blend = Mixture::new([0.5, 0.5], vec![tobit()?, normal()?])?;
    assert_eq!(masses(&blend)?, [false, true, false, false]);
    // A bound at the end of a density has nothing beyond it.
    assert_eq!(
        masses(&Censored::new(Uniform::new(-1.0, 2.0)?, -1.0, 1.0)?)?,
        [false, false, false, true]
    );
    assert_eq!(
        masses(&Censored::right(ZeroInflated::new(Uniform::new(0.0, 1.0)?, 0.5)?, 1.0)?)?,
        [false, true, false, false]
    );
    assert_eq!(masses(&Truncated::above(blend, 0.25)?)?, [false; 4]);
    Ok(())
}

#[test]
fn a_mass_outweighs_a_density_at_any_depth() -> Result<()> {
    let inner: Boxed = Box::new(Mixture::new([0.5, 0.5], vec![tobit()?, normal()?])?);
    let outer = Mixture::new(
        [0.5, 0.5],
        vec![Box::new(Truncated::below(inner, 50.0)?) as Boxed, normal()?],
    )?;
    assert!((outer.prob_one(0.0)? - 0.125).abs() < 1e-15);
    assert_eq!(outer.responsibilities(0.0)?, array![1.0, 0.0].into_dyn());

    // Of two vectors, that with more masses decides.
    let pair =
        |low: [f64; 2]| Independent::new(Censored::left(Normal::new([0.0f64; 2], 1.0)?, low)?, 1);
    let pairs = Mixture::new([0.5, 0.5], [pair([0.0, 0.0])?, pair([0.0, -9.0])?])?;
    assert!((pairs.prob([0.0, 0.0])?[[]] - 0.125).abs() < 1e-15);
    assert_eq!(pairs.has_mass([0.0, -1.0])?, array![true, false].into_dyn());
    Ok(())
}

#[test]
fn a_divergence_compares_masses_with_masses() -> Result<()> {
    let estimate = |p: &Boxed, q: &Boxed| kl_divergence_estimate(p, q, &mut Stream::new(1), 20_000);
    assert_eq!(estimate(&tobit()?, &normal()?)?.value[[]], f64::INFINITY);
    let rare: Boxed = Box::new(Censored::left(Normal::new(0.0, 1.0)?, -9.0)?);
    assert_eq!(estimate(&rare, &normal()?)?.value[[]], f64::INFINITY);
    let gate = |probs: f64| {
        Ok::<Boxed, variate::Error>(Box::new(Hurdle::new(Gamma::new(1e-3, 1.0)?, probs)?))
    };
    // Half of this gamma's draws underflow to 0, and are no zeros of the gate for that.
    let (kl, want) = (estimate(&gate(0.2)?, &gate(0.5)?)?, 0.2 * 0.4f64.ln() + 0.8 * 1.6f64.ln());
    assert!(
        (kl.value[[]] - want).abs() < 5.0 * kl.standard_error[[]] && kl.standard_error[[]] < 0.01,
        "{kl:?}"
    );
    Ok(())
}

#[test]
fn a_bound_is_met_in_the_dtype_that_it_was_given_in() -> Result<()> {
    let mut d = Censored::new(Normal::new(0.0f32, 1.0)?, 0.1f64, 0.7f64)?;
    for _ in 0..2 {
        assert_eq!(d.log_prob([0.1f64, 0.7])?, d.log_prob([0.1f32, 0.7])?);
        assert_eq!((d.cdf_one(0.1f64)?, d.cdf_one(0.7f64)?), (d.cdf_one(0.1f32)?, 1.0));
        d.replace_params(&[("base.loc", 0.5f32.as_tensor())])?;
    }
    assert!(
        Truncated::new(Normal::new(0.0f32, 1.0)?, 0.1f64, 0.7f64)?
            .log_prob([0.1f64, 0.7])?
            .iter()
            .all(|score| score.is_finite())
    );

    let counts = AnyDistribution::from_typed(Truncated::new(
        Poisson::new(3000.0)?,
        [3001.0, 2.5],
        f64::INFINITY,
    )?);
    for narrow in [
        counts.with_param_dtype(DType::F16)?,
        AnyDistribution::from_json(&counts.with_param_dtype(DType::F16)?.to_json()?)?,
    ] {
        assert_eq!(crate::common::values(&narrow.quantile(0.0)?), [3001.0, 3.0]);
    }
    Ok(())
}

#[test]
fn an_integer_draw_past_the_exact_floats_is_an_error() -> Result<()> {
    let (d, stream) = (Poisson::new(1e16)?, &mut Stream::new(1));
    fails(d.with_dtype::<i64>().sample(stream, 4), ErrorKind::Dtype, "f64");
    fails(d.with_dtype::<u64>().sample_one(stream), ErrorKind::Dtype, "f64");
    assert!(d.with_dtype::<f64>().sample(stream, 4)?.iter().all(|x| (x / 1e16 - 1.0).abs() < 1e-7));
    Ok(())
}

/// Each derivative at an edge is the limit of those just inside.
#[test]
fn a_mass_of_zero_still_has_a_derivative() -> Result<()> {
    let poisson = r#"{"family": "poisson", "params": {"rate": EDGE}}"#;
    let wrapped = |family: &str, rest: &str| {
        format!(r#"{{"family": "{family}", "params": {{"base": {poisson}, {rest}}}}}"#)
    };
    let parts = [
poisson.to_owned(),
r#"{"family": "binomial", "params": {"total_count": 3, "probs": EDGE}}"#.to_owned(),
r#"{"family": "negative_binomial", "params": {"successes": 2, "mean": EDGE}}"#.to_owned(),
r#"{"family": "categorical", "params": {"probs": [2, EDGE, 1]}}"#.to_owned(),
r#"{"family": "zero_inflated", "params": {"base": {"family": "discrete_uniform", "params": {"low": 1, "high": 4}}, "probs": EDGE}}"#.to_owned(),
wrapped("truncated", r#""high": 5"#),
wrapped("censored", r#""high": 1"#),
wrapped("zero_inflated", r#""probs": 0.3"#),
];
    for part in parts {
        let spec = format!(
            r#"{{"family": "mixture", "params": {{"probs": [0.4, 0.6], "components": [{part}, {{"family": "poisson", "params": {{"rate": 2}}}}]}}}}"#
        );
        let [edge, inside] = ["0", "1e-12"]
            .map(|value| AnyDistribution::from_json(&spec.replace("EDGE", value)).unwrap());
        for (of, x) in [Quantity::LogProb, Quantity::LogCdf, Quantity::LogSf]
            .into_iter()
            .flat_map(|of| [0, 1, 2].map(|x| (of, x)))
        {
            for (got, want) in
                edge.grad(of, &x)?.sum()?.params.iter().zip(inside.grad(of, &x)?.sum()?.params)
            {
                assert!(
                    (&got.1 - &want.1).iter().all(|miss| miss.abs() < 1e-9),
                    "{edge}, {of:?} at {x}: {got:?}, not {want:?}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn a_weight_of_zero_has_its_derivative_in_any_nest() -> Result<()> {
    let exponential = r#"{"family": "exponential", "params": {"rate": 2}}"#;
    let mixture = |probs: &str, first: &str, second: &str| {
        format!(
            r#"{{"family": "mixture", "params": {{"probs": {probs}, "components": [{first}, {second}]}}}}"#
        )
    };
    let wrapped = |family: &str, base: &str, rest: &str| {
        format!(r#"{{"family": "{family}", "params": {{"base": {base}, {rest}}}}}"#)
    };
    let (zero, classes) = (
        r#"{"family": "poisson", "params": {"rate": 0}}"#,
        r#"{"family": "categorical", "params": {"probs": [1, 1, EDGE]}}"#,
    );
    for (spec, x) in [
        (
            wrapped(
                "truncated",
                &wrapped(
                    "zero_inflated",
                    r#"{"family": "normal", "params": {"loc": 0, "scale": 1}}"#,
                    r#""probs": EDGE"#,
                ),
                r#""low": 0"#,
            ),
            0.5,
        ),
        (mixture("[0.4, 0.6]", &mixture("[1, EDGE]", zero, exponential), exponential), 3.0),
        (wrapped("hurdle", &mixture("[1, EDGE]", exponential, zero), r#""probs": 0.3"#), 3.0),
        (wrapped("truncated", &mixture("[1, EDGE]", classes, exponential), r#""high": 1"#), 0.0),
    ] {
        let [edge, inside] = ["0", "1e-12"]
            .map(|value| AnyDistribution::from_json(&spec.replace("EDGE", value)).unwrap());
        for (got, want) in edge.log_prob_grad(x)?.params.iter().zip(inside.log_prob_grad(x)?.params)
        {
            assert!(
                (&got.1 - &want.1).iter().all(|miss| miss.abs() < 1e-9),
                "{edge}: {got:?}, not {want:?}"
            );
        }
    }
    Ok(())
}
