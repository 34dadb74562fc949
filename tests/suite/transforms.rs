//! Transforms: inverses, Jacobians, and the one onto each support.

use std::sync::Arc;

use variate::ndarray::{Array1, Array2};
use variate::prelude::*;
use variate::transforms::*;
use variate::{ErrorKind, Result, Support};

use crate::common::*;

pub fn all() -> Result<Vec<Arc<dyn Transform>>> {
    const INF: f64 = f64::INFINITY;
    Ok(vec![
        Arc::new(Affine::new(1.0, [2.0, -3.0, 0.5, 1.0, 2.0, -1.0])?),
        Arc::new(Exp),
        Arc::new(Softplus),
        Arc::new(Sigmoid),
        Arc::new(Tanh),
        Arc::new(Exp.then(Power::new(-1.5)?)?),
        Arc::new(Interval::new(
            [-INF, -INF, 2.0, 2.0, -1.0, 0.0],
            [INF, 3.0, INF, 5.0, 0.0, 1e-3],
        )?),
        Arc::new(Ordered),
        Arc::new(Affine::new(0.5, 2.0)?.then(Ordered)?.then(Softplus)?),
        Arc::new(StickBreaking),
        Arc::new(ZeroSum),
        Arc::new(CorrelationCholesky),
        Arc::new(PositiveDefinite),
    ])
}

fn ln_det(mut matrix: Array2<f64>) -> f64 {
    let d = matrix.nrows();
    let mut total = 0.0;
    for k in 0..d {
        let pivot =
            (k..d).max_by(|&i, &j| matrix[[i, k]].abs().total_cmp(&matrix[[j, k]].abs())).unwrap();
        (0..d).for_each(|j| matrix.swap([k, j], [pivot, j]));
        let row = matrix.row(k).to_owned();
        (k + 1..d).for_each(|i| {
            let factor = matrix[[i, k]] / row[k];
            matrix.row_mut(i).scaled_add(-factor, &row);
        });
        total += row[k].abs().ln();
    }
    total
}

#[test]
fn inverses_undo_and_jacobians_match_differences() -> Result<()> {
    let x = array![0.3, -1.2, 0.0, 0.8, 1.7, -0.4];
    for transform in all()? {
        let y = transform.forward(&x)?;
        assert!(
            (transform.inverse(&y)? - &x).iter().all(|gap: &f64| gap.abs() < 1e-12),
            "{transform:?}"
        );
        // The elements that the density is against.
        let is_free = |k: usize| match transform.support() {
            Support::CorrelationCholesky => k % 4 < k / 4,
            Support::PositiveDefinite => k % 3 <= k / 3,
            _ => k < 6,
        };
        let mut jacobian = Array2::zeros((6, 6));
        for j in 0..6 {
            let step = Array1::from_shape_fn(6, |i| if i == j { 1e-5 } else { 0.0 });
            let slopes = (transform.forward(&x + &step)? - transform.forward(&x - &step)?) / 2e-5;
            jacobian.column_mut(j).assign(
                &slopes
                    .into_iter()
                    .enumerate()
                    .filter(|slope| is_free(slope.0))
                    .map(|slope| slope.1)
                    .collect::<Array1<_>>(),
            );
        }
        // The area of the hyperplane is this much more than that of its first six coordinates.
        let slant = if transform.support() == Support::ZeroSum { 0.5 * 7f64.ln() } else { 0.0 };
        assert!(
            (transform.log_jacobian(&x)?.sum() - slant - ln_det(jacobian)).abs() < 1e-7,
            "{transform:?}"
        );
    }
    Ok(())
}

/// Importance sampling from unconstrained space finds all the mass, so the image is the support and
/// the Jacobian is against the density's own measure.
#[test]
fn every_continuous_support_has_its_transform() -> Result<()> {
    for d in examples().chain(composites()) {
        let transform = match onto_support(&d) {
            Err(error) => {
                assert!(
                    error.kind() == ErrorKind::Unsupported
                        && !matches!(d.support(), Support::Interval(..)),
                    "{error}"
                );
                continue;
            }
            Ok(transform) => transform,
        };
        let d = d.with_param_dtype(DType::F64)?;
        let x = transform.inverse(d.sample(&mut Stream::new(1), 2000)?.into_array::<f64>()?)?;
        assert!(!x.iter().any(|x| x.is_nan()), "{d:?}");
        let axis = variate::ndarray::Axis(0);
        if !d.batch_shape().is_empty() || x.len() > 6 * 2000 || x.iter().any(|x| x.abs() > 100.0) {
            continue;
        }
        let proposal = StudentT::new(3.0, x.mean_axis(axis).unwrap(), x.std_axis(axis, 0.0))?;
        let image = Transformed::new(Independent::new(proposal, x.ndim() - 1)?, transform)?;
        let (y, scores) = image.sample_and_log_prob(&mut Stream::new(2), 50_000)?;
        let ratios = (d.log_prob(&y)?.into_array::<f64>()? - &scores)
            .mapv(|log| if log.is_finite() { log.exp() } else { 0.0 });
        assert!(
            (ratios.mean().unwrap() - 1.0).abs() < 6.0 * ratios.std(0.0) / 50_000f64.sqrt() + 1e-3,
            "{d:?}: {:?}",
            ratios.mean()
        );
    }
    Ok(())
}

#[test]
fn a_squashed_normal_scores_its_saturated_draws() -> Result<()> {
    let normal = Normal::new([0.0f32, 30.0], 10.0)?;
    let policy = Independent::new(
        Transformed::new(Transformed::new(normal, Tanh)?, Affine::new(0.0, 2.0)?)?,
        1,
    )?;
    let (actions, scores) = policy.sample_and_log_prob(&mut Stream::new(1), 50_000)?;
    assert_eq!(actions, policy.sample(&mut Stream::new(1), 50_000)?);
    assert!(actions.iter().filter(|&&action| action == 2.0).count() > 40_000);
    // The mean score is minus the entropy: 2 ln(10 sqrt(2 pi e)) + 2 ln(2) + E[ln sech^2] over both.
    let spread = scores.std(0.0) / 50_000f32.sqrt();
    assert!((scores.mean().unwrap() - 64.437).abs() < 5.0 * spread, "{:?}", scores.mean());
    Ok(())
}

#[test]
fn the_density_at_an_end_is_its_limit() -> Result<()> {
    let uniform = Transformed::new(Logistic::new(0.0f64, 1.0)?, Sigmoid)?;
    assert!(uniform.log_prob([0.0, 1.0])?.iter().all(|score| score.abs() < 1e-13));
    let at_zero =
        Transformed::new(Laplace::new(0.0, [0.5, 2.0])?, Exp)?.log_prob([[0.0], [-1.0]])?;
    assert_eq!(
        at_zero,
        array![[f64::NEG_INFINITY, f64::INFINITY], [f64::NEG_INFINITY, f64::NEG_INFINITY]]
            .into_dyn()
    );
    Ok(())
}

#[test]
fn what_has_no_density_is_refused() -> Result<()> {
    let normal = Normal::new([0.0; 4], 1.0)?;
    let errors = [
        (Affine::new(0.0, [1.0, 0.0]).unwrap_err(), "scale[1] = 0"),
        (Interval::new(1.0, 1.0).unwrap_err(), "less than"),
        (StickBreaking.then(Exp).unwrap_err(), "cannot follow"),
        (Transformed::new(&normal, Power::new(2.0)?).unwrap_err(), "not defined at -inf"),
        (Transformed::new(&normal, CorrelationCholesky).unwrap_err(), "no event of shape [4]"),
        (Transformed::new(Dirichlet::new([1.0; 2])?, Exp).unwrap_err(), "the simplex"),
        (Ordered.forward(1.0).unwrap_err(), "rank of 1"),
    ];
    for (error, words) in errors {
        assert!(error.to_string().contains(words), "{error}");
    }
    assert!(StickBreaking.inverse([0.5f64, 0.6])?[0].is_nan());
    Ok(())
}
