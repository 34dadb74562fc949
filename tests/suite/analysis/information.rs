//! Divergences across families, and the gradients of those and of entropies, against mpmath.

use variate::analysis::*;
use variate::prelude::*;
use variate::transforms::{Affine, Exp, StickBreaking};
use variate::{ErrorKind, Gradient, Result, kl_divergence};

use crate::common::*;
use crate::errors::fails;

fn gradients(sides: &[AnyDistribution]) -> Result<Vec<Gradient<f64>>> {
    match sides {
        [p, q] => kl_divergence_grad(p, q).map(Vec::from),
        _ => entropy_grad(&sides[0]).map(|own| vec![own]),
    }
}

fn total(sides: &[AnyDistribution]) -> Result<f64> {
    let each = if let [p, q] = sides { p.kl_divergence(q) } else { sides[0].entropy() };
    Ok(values(&each?).iter().sum())
}

#[test]
fn pairs_of_families_match_mpmath() {
    let mut faults = Vec::new();
    for line in table("pairs") {
        let sides = Vec::from_iter(line["specs"].as_array().unwrap().iter().map(build));
        let mut judge = |what: &str, got: Result<f64>, want: f64, bound: f64| match got {
            Ok(got)
                if got == want || (got - want).abs() <= bound * want.abs().clamp(1.0, 1e300) => {}
            got => faults.push(format!("{sides:?}: the {what} is {got:?}, not {want}")),
        };
        judge("value", total(&sides), number(&line["value"]), 1e-12);
        if let Some(want) = line["slope"].as_f64() {
            let slopes = gradients(&sides)
                .map(|all| Vec::from_iter(all.into_iter().flat_map(|own| own.params)));
            let slope = slopes.map(|all| {
                all.iter().zip(1..).map(|(own, rate)| own.1[[]] * f64::from(rate)).sum()
            });
            judge("slope", slope, want, 1e-10);
        }
    }
    assert_none(&faults);
}

#[test]
fn counts_wrappers_and_vectors_have_divergences() -> Result<()> {
    let (three, inf) = (Binomial::new(3, 0.5)?, f64::INFINITY);
    assert_near(
        kl_divergence(&three, &Binomial::new([4, 2], 0.5)?)?,
        &[0.15204941554056164, inf],
        1e-12,
    );
    assert_near(
        kl_divergence(&Binomial::new(1000, 0.25)?, &Poisson::new(240.0)?)?,
        &[0.224_346_615_368_719_1],
        1e-12,
    );
    assert_near(
        kl_divergence(&Poisson::new(3.0)?, &Geometric::new(0.25)?)?,
        &[0.3178703803266645],
        1e-12,
    );
    assert_near(
        kl_divergence(&Bernoulli::new(0.25)?, &Poisson::new(2.0)?)?,
        &[1.2643780602412053],
        1e-12,
    );
    assert_near(kl_divergence(&three, &Categorical::new([1.0, 0.0, 1.0, 1.0])?)?, &[inf], 0.0);

    let (normal, laplace) = (Normal::new(2.0, 3.0)?, Laplace::new(0.0, 1.0)?);
    let peaks = Mixture::new([0.3, 0.7], Normal::new([0.0, 4.0], [1.0, 0.5])?)?;
    assert_near(kl_divergence(&peaks, &normal)?, &[0.7306641367408926], 1e-12);
    assert_near(
        kl_divergence(&Truncated::above(normal.clone(), 2.0)?, &normal)?,
        &[2f64.ln()],
        1e-12,
    );
    let islands = Mixture::new([0.5, 0.5], Uniform::new([0.0, 2.0], [1.0, 3.0])?)?;
    assert_near(
        kl_divergence(&Uniform::new(0.0, [0.5, 3.0])?, &islands)?,
        &[4f64.ln(), inf],
        1e-12,
    );
    let capped = |rate: f64| Censored::new(Exponential::new(rate)?, 0.0, 1.0);
    assert_near(
        kl_divergence(&capped(1.0)?, &capped(2.0)?)?,
        &[-(-1f64).exp_m1() * (1.0 - 2f64.ln())],
        1e-12,
    );
    assert_near(kl_divergence(&capped(1.0)?, &normal)?, &[inf], 0.0);
    assert_near(kl_divergence(&Cauchy::new(0.0, 1.0)?, &normal)?, &[inf], 0.0);
    // The closed form has cancelled here. The divergence is 1/(3a) + 1/(12a²) and so on.
    let close = kl_divergence(&Gamma::new(1e8f64, 1e4)?, &Normal::new(1e4, 1.0)?)?;
    assert!((close[[]] - 1e-8 / 3.0).abs() < 1e-13, "{close}");

    let plain = kl_divergence(&normal, &laplace)?;
    assert_eq!(
        kl_divergence(&Transformed::new(normal, Exp)?, &Transformed::new(laplace, Exp)?)?,
        plain
    );
    let (normals, laplaces) = (Normal::new([2.0; 2], 3.0)?, Laplace::new([0.0; 2], 1.0)?);
    let shares = (
        Transformed::new(normals.clone(), StickBreaking)?,
        Transformed::new(laplaces, StickBreaking)?,
    );
    assert_eq!(kl_divergence(&shares.0, &shares.1)?, 2.0 * plain);
    let full = MultivariateNormal::new([2.0, 5.0], [[9.0, 0.0], [0.0, 9.0]])?;
    assert_near(kl_divergence(&Independent::new(normals, 1)?, &full)?, &[0.5], 1e-14);
    fails(kl_divergence(&three, &peaks), ErrorKind::Value, "cannot be compared");
    Ok(())
}

/// Along one direction in all the parameters, which keeps matrices symmetric and triangular.
fn assert_slope(sides: &[AnyDistribution]) -> Result<()> {
    let rate = |x: f64| x * (1.5 + (7.0 * x).sin()) + f64::from(sides[0].name() == "bernoulli");
    let at = |step: f64| {
        let mut moved = sides.to_vec();
        for (own, d) in moved.iter_mut().zip(sides) {
            for (name, value) in d.params().iter().filter(|param| param.1.dtype().is_floating()) {
                own.set_params(&[(name, value.to_array::<f64>()?.mapv(|x| x + step * rate(x)))])?;
            }
        }
        total(&moved)
    };
    let (want, mut slope) =
        ((8.0 * (at(1e-4)? - at(-1e-4)?) - (at(2e-4)? - at(-2e-4)?)) / 12e-4, 0.0);
    for (gradient, d) in gradients(sides)?.into_iter().zip(sides) {
        assert!((gradient.total - total(sides)?).abs() < 1e-12, "{sides:?}");
        for (name, slopes) in gradient.params {
            slope += (slopes * d.params().get(&name).unwrap().to_array::<f64>()?.mapv(rate)).sum();
        }
    }
    assert!((slope - want).abs() < 1e-8 * want.abs().max(1.0), "{sides:?}: {slope}, not {want}");
    Ok(())
}

#[test]
fn gradients_of_batches_vectors_and_wrappers_match_differences() -> Result<()> {
    let (wide, other, factor) =
        ([[2.0, 0.5], [0.5, 1.0]], [[1.0, -0.3], [-0.3, 3.0]], [[1.5, 0.0], [0.4, 0.7]]);
    macro_rules! pairs {
        ($($p:expr, $q:expr;)*) => { [$([AnyDistribution::from_typed($p), AnyDistribution::from_typed($q)]),*] };
    }
    for pair in pairs! {
        Normal::from_log_scale([[0.3], [1.0]], [0.2, -1.0])?, Normal::new(0.5, [2.0, 1.0])?;
        Gamma::from_scale([2.0, 4e4], 0.5)?, Gamma::from_mean([1.0, 2.01e4], [2.0, 300.0])?;
        Bernoulli::from_logits([0.0, -2.0])?, Bernoulli::new(0.3)?;
        Poisson::new(3.0)?, Poisson::from_log_rate([1.0, 2.0])?;
        Geometric::new(0.3)?, Geometric::from_logits(1.0)?;
        Binomial::new(9, [0.3, 0.6])?, Poisson::new(2.0)?;
        Categorical::new([[1.0, 2.0, 5.0], [3.0, 1.0, 1.0]])?, Categorical::from_logits([0.5, -1.0, 2.0])?;
        OneHotCategorical::from_logits([0.5, -1.0, 2.0])?, OneHotCategorical::new([1.0, 2.0, 5.0])?;
        Dirichlet::new([[1.0, 2.0, 30.0], [0.5, 1.0, 1.0]])?, Dirichlet::new([2.0, 3.0, 4.0])?;
        MultivariateNormal::new([[0.5, 1.0], [2.0, -1.0]], wide)?, MultivariateNormal::from_cholesky([1.0, 0.3], factor)?;
        MultivariateNormal::from_precision([0.5, 1.0], wide)?, MultivariateNormal::new([1.0, 0.3], other)?;
        Wishart::new(5.0, wide)?, Wishart::new(4.0, other)?;
        Independent::new(Normal::new([0.5, 1.0], 2.0)?, 1)?, Independent::new(Laplace::new(0.1, [1.0, 2.0])?, 1)?;
        Independent::new(Normal::new([0.5, 1.0], 2.0)?, 1)?, MultivariateNormal::from_cholesky([1.0, 0.3], factor)?;
        Transformed::new(Normal::new(0.5, 0.5)?, Exp)?, Transformed::new(Logistic::new(0.1, 2.0)?, Exp)?;
        Transformed::new(Gumbel::new(0.5, 0.5)?, Affine::new(1.0, 2.0)?)?, Normal::new(0.1, 2.0)?;
        Mixture::new([0.3, 0.7], Normal::new([0.2, 4.0], [1.0, 0.5])?)?, Normal::new([2.0, 1.0], 3.0)?;
    } {
        assert_slope(&pair)?;
        assert_slope(&pair[..1])?;
    }
    fails(entropy_grad(&Bernoulli::new(0.0)?), ErrorKind::Unsupported, "`probs`");
    Ok(())
}
