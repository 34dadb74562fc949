//! Scores of draws that have rounded onto an end of their support, and what follows from those scores.

use variate::prelude::*;
use variate::transforms::{Affine, Exp, Power, Tanh};
use variate::{Argument, Result, kl_divergence_estimate};

use crate::common::*;

fn mean_and_error(terms: impl Iterator<Item = f64>) -> (f64, f64) {
    let terms: Vec<_> = terms.collect();
    let (count, mean) = (terms.len() as f64, terms.iter().sum::<f64>() / terms.len() as f64);
    (mean, (terms.iter().map(|term| (term - mean).powi(2)).sum::<f64>()).sqrt() / count)
}

/// The scores of a distribution's own draws are finite, and their mean is minus its entropy.
fn fault(d: &AnyDistribution, entropy: Option<f64>) -> Result<Option<String>> {
    let (draws, scores) = d.sample_and_log_prob(&mut Stream::new(2), 2000)?;
    let scores = values(&scores);
    let (mean, error) = mean_and_error(scores.iter().copied());
    let slack = if d.param_dtype() == DType::F64 { 1e-9 } else { 1e-4 };
    Ok(if bits(&draws) != bits(&d.sample(&mut Stream::new(2), 2000)?) {
        Some(format!("{d:?}: its draws are not those of `sample`"))
    } else if let Some(score) = scores.iter().find(|score| !score.is_finite()) {
        Some(format!("{d:?}: a score is {score}"))
    } else {
        let is_off =
            |entropy: &f64| (mean + entropy).abs() > 6.0 * error + slack * entropy.abs().max(1.0);
        entropy
            .filter(is_off)
            .map(|entropy| format!("{d:?}: its mean score is {mean} ± {error}, not {}", -entropy))
    })
}

#[test]
fn every_density_scores_its_own_draws() -> Result<()> {
    let mut faults = Vec::new();
    for family in
        families().filter(|family| matches!(family.support(), variate::Support::Interval(..)))
    {
        for line in table(family.name()) {
            let (d, entropy) = (build(&line), &line["moments"]["entropy"]);
            let entropy = Some(if entropy.is_array() { &entropy[0] } else { entropy })
                .filter(|want| !want.is_null())
                .map(number);
            // A law at one point has no finite scores, nor has one whose location is at the end of the floats.
            let is_far = line["params"].get("loc").is_some_and(|loc| number(loc).abs() > 1e307);
            if entropy.is_some_and(|entropy| entropy.abs() < 1e30) && !is_far {
                // Under a large power all but `1/power` of the draws have one score, and their error says nothing.
                let is_flat =
                    line["params"].get("power").is_some_and(|power| number(power).abs() > 2000.0);
                faults.extend(fault(&d, entropy.filter(|_| !is_flat))?);
            }
        }
    }
    assert_none(&faults);
    Ok(())
}

#[test]
fn saturating_vectors_and_wrappers_score_their_own_draws() -> Result<()> {
    let beta = r#"{"family": "beta", "params": {"alpha": 0.01, "beta": 0.02}}"#;
    let gamma = r#"{"family": "gamma", "params": {"concentration": 0.001, "rate": 1}}"#;
    let policy = r#"{"family": "transformed", "params": {"base": {"family": "normal", "params": {"loc": 10, "scale": 20}}, "transform": "tanh"}}"#;
    let matrix = r#"{"family": "transformed", "params": {"base": {"family": "normal", "params": {"loc": [0, 0, 0], "scale": 9}}, "transform": "positive_definite"}}"#;
    let specs = [
r#"{"family": "dirichlet", "params": {"concentration": [0.001, 0.002, 0.001]}}"#.to_owned(),
r#"{"family": "concrete", "params": {"temperature": 0.002, "logits": [0, 1, 2]}}"#.to_owned(),
r#"{"family": "wishart", "params": {"df": 2.001, "scale_matrix": [[2, 1, 0], [1, 2, 0], [0, 0, 1]]}}"#.to_owned(),
r#"{"family": "inverse_wishart", "params": {"df": 1.05, "scale_matrix": [[2, 1], [1, 2]]}}"#.to_owned(),
r#"{"family": "lkj_cholesky", "params": {"dimension": 3, "concentration": 0.001}}"#.to_owned(),
policy.to_owned(),
format!(r#"{{"family": "mixture", "params": {{"probs": [1, 1], "components": [{{"family": "wishart", "params": {{"df": 1.05, "scale_matrix": [[1, 0], [0, 1]]}}}}, {matrix}]}}}}"#),
format!(r#"{{"family": "truncated", "params": {{"base": {beta}, "low": 0.5}}}}"#),
format!(r#"{{"family": "truncated", "params": {{"base": {policy}, "low": 0}}}}"#),
format!(r#"{{"family": "mixture", "params": {{"probs": [1, 2], "components": [{beta}, {policy}]}}}}"#),
r#"{"family": "mixture", "params": {"probs": [1, 2], "components": {"family": "beta", "params": {"alpha": [0.01, 3], "beta": 0.02}}}}"#.to_owned(),
format!(r#"{{"family": "transformed", "params": {{"base": {gamma}, "transform": {{"transform": "power", "params": {{"exponent": 0.5}}}}}}}}"#),
format!(r#"{{"family": "hurdle", "params": {{"base": {gamma}, "probs": 0.1}}}}"#),
];
    let mut faults = Vec::new();
    for spec in specs {
        for dtype in [DType::F64, DType::F32] {
            let d = AnyDistribution::from_json(&spec)?.with_param_dtype(dtype)?;
            faults.extend(fault(&d, d.entropy().ok().map(|entropy| values(&entropy)[0]))?);
            let kl = d.kl_divergence_estimate(&d, &mut Stream::new(1), 500)?;
            faults.extend((kl.value[[]] != 0.0).then(|| format!("{d:?} is {kl:?} from itself")));
        }
    }
    assert_none(&faults);
    Ok(())
}

#[test]
fn a_policy_has_the_gradient_of_its_score_where_it_saturates() -> Result<()> {
    // The score is `2 |x|` plus terms that do not move with the location.
    let policy =
        Transformed::new(Normal::new(10.0f32, 1.0)?, Tanh.then(Affine::new(1.0f32, 3.0)?)?)?;
    let (actions, _, gradient) = policy.sample_and_log_prob_with_grad(&mut Stream::new(1), 1000)?;
    assert!(actions.iter().filter(|&&action| action == 4.0).count() > 500);
    assert!(gradient["base.loc"].iter().all(|slope| (slope - 2.0).abs() < 1e-4));
    assert!(gradient["transform.1.scale"].iter().all(|slope| (slope + 1.0 / 3.0).abs() < 1e-6));
    // A saturated action still moves with the shift that follows.
    assert!(
        policy.sample_with_grad(&mut Stream::new(1), 1000)?.1["transform.1.loc"]
            .iter()
            .all(|&slope| slope == 1.0)
    );
    Ok(())
}

/// The mean derivative of the score is that of minus the entropy.
#[test]
fn gradients_through_saturated_draws_are_those_of_the_entropy() -> Result<()> {
    for (spec, name, at) in [
        (r#"{"family": "beta", "params": {"alpha": 0.05, "beta": AT}}"#, "beta", 0.02),
        (
            r#"{"family": "gamma", "params": {"concentration": AT, "rate": 3}}"#,
            "concentration",
            0.002,
        ),
        (r#"{"family": "kumaraswamy", "params": {"alpha": 2, "beta": AT}}"#, "beta", 0.01),
        (r#"{"family": "logit_normal", "params": {"loc": 30, "scale": AT}}"#, "scale", 40.0),
        (r#"{"family": "student_t", "params": {"df": AT, "loc": 0, "scale": 1}}"#, "df", 0.002),
        (
            r#"{"family": "dirichlet", "params": {"concentration": [AT, 0.003, 2]}}"#,
            "concentration",
            0.002,
        ),
        (
            r#"{"family": "transformed", "params": {"base": {"family": "normal", "params": {"loc": 3, "scale": AT}}, "transform": "tanh"}}"#,
            "base.scale",
            30.0,
        ),
    ] {
        let build = |at: f64| AnyDistribution::from_json(&spec.replace("AT", &at.to_string()));
        let entropy = |at: f64| Ok::<_, variate::Error>(values(&build(at)?.entropy()?)[0]);
        let want = (entropy(at * (1.0 - 1e-6))? - entropy(at * (1.0 + 1e-6))?) / (2e-6 * at);
        let slopes = &build(at)?.sample_and_log_prob_with_grad(&mut Stream::new(1), 4000)?.2[name];
        let (mean, error) = mean_and_error(slopes.iter().step_by(slopes.len() / 4000).copied());
        assert!(
            (mean - want).abs() < 5.0 * error && error < 0.05 * want.abs(),
            "{spec}: {mean} ± {error}, not {want}"
        );
    }
    Ok(())
}

#[test]
fn divergences_of_saturating_laws_are_estimated() -> Result<()> {
    let stream = &mut Stream::new(1);
    let (p, q) =
        (Dirichlet::new([0.002f32, 0.001, 0.003])?, Dirichlet::new([0.001f32, 0.003, 0.002])?);
    let (near, far) = (Normal::new(10.0f32, 5.0)?, Normal::new(12.0f32, 4.0)?);
    let squashed = |base: &Normal<f32>| Transformed::new(base.clone(), Tanh);
    // The same law as `squashed`, by another way.
    let detour = Transformed::new(
        Normal::new(24.0f32, 8.0)?,
        variate::transforms::Sigmoid.then(Affine::new(-1.0f32, 2.0)?)?,
    )?;
    let root = Transformed::new(ChiSquared::new(0.002f32)?, Power::new(0.5f32)?)?;
    for (kl, want) in [
        (kl_divergence_estimate(&p, &q, stream, 20_000)?, variate::kl_divergence(&p, &q)?[[]]),
        (
            kl_divergence_estimate(&squashed(&near)?, &squashed(&far)?, stream, 20_000)?,
            variate::kl_divergence(&near, &far)?[[]],
        ),
        (
            kl_divergence_estimate(&squashed(&near)?, &detour, stream, 20_000)?,
            variate::kl_divergence(&near, &far)?[[]],
        ),
        (
            kl_divergence_estimate(&root, &Chi::new(0.004f32)?, stream, 20_000)?,
            variate::kl_divergence(&ChiSquared::new(0.002f32)?, &ChiSquared::new(0.004f32)?)?[[]],
        ),
    ] {
        let (got, error) = (kl.value[[]], kl.standard_error[[]]);
        assert!((got - f64::from(want)).abs() < 5.0 * error && error < 0.03, "{kl:?}, not {want}");
    }
    Ok(())
}

#[test]
fn an_image_keeps_the_digits_that_its_preimage_would_lose() -> Result<()> {
    let near = |got: f64, want: f64| assert!((got / want - 1.0).abs() < 1e-12, "{got}, not {want}");
    let (mirrored, same) =
        (Transformed::new(Beta::new(2.0, 0.1)?, Affine::new(1.0, -1.0)?)?, Beta::new(0.1, 2.0)?);
    near(mirrored.log_prob_one(1e-30)?, same.log_prob_one(1e-30)?);
    near(mirrored.cdf_one(1e-30)?, same.cdf_one(1e-30)?);
    near(mirrored.quantile_one(1e-3)?, same.quantile_one(1e-3)?);
    // The preimage of 1e-5 is 1e-500.
    let (root, same) =
        (Transformed::new(Beta::new(0.001, 1.0)?, Power::new(0.01)?)?, Beta::new(0.1, 1.0)?);
    near(root.log_prob_one(1e-5)?, same.log_prob_one(1e-5)?);
    near(root.sf_one(1e-5)?, same.sf_one(1e-5)?);
    near(root.quantile_one(0.3)?, same.quantile_one(0.3)?);
    near(root.log_prob_between(1e-6, 1e-5)?[[]], same.log_prob_between(1e-6, 1e-5)?[[]]);
    Ok(())
}

/// The values are mpmath's.
#[test]
#[expect(clippy::approx_constant, reason = "the point lies just below e")]
fn log_tails_hold_where_a_preimage_underflows_or_a_sum_rounds_to_one() -> Result<()> {
    let is_near = |got: f64, want: f64, error: f64| (got / want - 1.0).abs() < error;
    let root =
        Transformed::new(Transformed::new(Beta::new(0.816, 0.779)?, Tanh)?, Power::new(0.4)?)?;
    assert!(is_near(root.log_cdf_one(1e-200)?, -939.6743380238744, 1e-12));
    assert!(is_near(root.log_sf_one(1e-140)?, -2.0166020769313868e-286, 1e-12));

    let parts = vec![
        AnyDistribution::from_typed(Weibull::new(1.22, 0.368)?),
        AnyDistribution::from_typed(Normal::new(8.25, 0.0801)?),
    ];
    let mixture = AnyDistribution::new(
        "mixture",
        [("components", Argument::from(parts)), ("probs", [1.0, 24.0].into())],
    )?;
    let mapped =
        Transformed::new(Transformed::new(mixture.to_univariate::<f64, f64, f64>()?, Tanh)?, Exp)?;
    // One ulp of the value moves this result by 5e-8.
    assert!(is_near(mapped.log_cdf_one(2.718_281_8)?, -3.792624882477071e-25, 2e-7));
    Ok(())
}
