//! Closed forms against Monte Carlo, and the rules of both.

use std::collections::BTreeSet;

use variate::prelude::*;
use variate::{ErrorKind, Result, kl_divergence, kl_divergence_estimate};

use crate::common::*;

#[test]
fn each_closed_form_agrees_with_draws() -> Result<()> {
    let mut families = BTreeSet::new();
    for line in models("divergences") {
        let (p, q) = (build(&line["spec"]), build(&line["checks"][0]["other"]));
        if families.insert(p.name().to_owned()) {
            let estimate = p.kl_divergence_estimate(&q, &mut Stream::new(1), 100_000)?;
            for ((exact, value), error) in values(&p.kl_divergence(&q)?)
                .into_iter()
                .zip(estimate.value)
                .zip(estimate.standard_error)
            {
                assert!(
                    (exact - value).abs() <= 5.0 * error + 1e-12,
                    "{p:?}: {exact}, but {value} ± {error}"
                );
            }
            assert!(values(&p.kl_divergence(&p)?).iter().all(|&kl| kl == 0.0), "{p:?}");
        }
    }
    assert!(families.len() >= 35);
    Ok(())
}

#[test]
fn batches_broadcast_and_independent_axes_add_up() -> Result<()> {
    let (p, q) = (Normal::new([[0.0f32], [1.0]], 1.0)?, Normal::new([0.0, 2.0, 3.0], 1.0)?);
    assert_eq!(kl_divergence(&p, &q)?, array![[0.0, 2.0, 4.5], [0.5, 0.5, 2.0]].into_dyn());
    let (p, q) = (Independent::new(Normal::new([0.0; 3], 1.0)?, 1)?, Independent::new(q, 1)?);
    assert_eq!(kl_divergence(&p, &q)?[[]], 6.5);
    Ok(())
}

#[test]
fn the_estimate_has_the_error_that_it_states() -> Result<()> {
    let (p, q) = (Normal::new([0.0; 400], 1.0)?, Normal::new(2.0, 1.0)?);
    let kl = kl_divergence_estimate(&p, &q, &mut Stream::new(1), 1000)?;
    assert_eq!(kl, kl_divergence_estimate(&p, &q, &mut Stream::new(1), 1000)?);
    // Each term is 2 - 2x, of standard deviation 2.
    let stated = 2.0 / 1000f64.sqrt();
    assert!((kl.standard_error.mean().unwrap() / stated - 1.0).abs() < 0.01);
    assert!((kl.value.std(1.0) / stated - 1.0).abs() < 0.2);
    let outside = kl_divergence_estimate(&q, &Exponential::new(1.0)?, &mut Stream::new(1), 1000)?;
    assert_eq!(outside.value[[]], f64::INFINITY);
    Ok(())
}

#[test]
fn pairs_without_an_answer_are_errors() -> Result<()> {
    let (normal, stream) = (Normal::new(0.0, 1.0)?, &mut Stream::new(1));
    let pair = MultivariateNormal::new([0.0; 2], [[1.0, 0.0], [0.0, 1.0]])?;
    let kinds = [
        kl_divergence(&pair, &Independent::new(Laplace::new([0.0; 2], 1.0)?, 1)?).unwrap_err(),
        kl_divergence(&Wishart::new(3.0, [[1.0]])?, &InverseWishart::new(3.0, [[1.0]])?)
            .unwrap_err(),
        kl_divergence(&pair, &MultivariateNormal::new([0.0], [[1.0]])?).unwrap_err(),
        kl_divergence_estimate(&Poisson::new(1.0)?, &normal, stream, 10).unwrap_err(),
        kl_divergence_estimate(&Dirichlet::new([1.0; 2])?, &pair, stream, 10).unwrap_err(),
        kl_divergence_estimate(&normal, &normal, stream, 1).unwrap_err(),
    ];
    use ErrorKind::*;
    assert_eq!(
        kinds.map(|error| error.kind()),
        [Unsupported, Unsupported, Shape, Value, Value, Value]
    );
    Ok(())
}
