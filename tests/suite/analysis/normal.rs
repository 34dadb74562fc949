//! The algebra of the multivariate normal. Box probabilities are from mpmath, or are known exactly.

use variate::analysis::normal::*;
use variate::ndarray::{Array2, s};
use variate::prelude::*;
use variate::{ErrorKind, Result};

use crate::common::*;
use crate::errors::fails;

const INF: f64 = f64::INFINITY;

fn equicorrelated(d: usize, correlation: f64) -> Result<MultivariateNormal> {
    MultivariateNormal::new(
        vec![0.0; d],
        Array2::from_shape_fn((d, d), |(i, j)| if i == j { 1.0 } else { correlation }),
    )
}

#[test]
fn a_density_is_a_marginal_times_a_conditional() -> Result<()> {
    let stream = &mut Stream::new(1);
    let matrices = Wishart::new(7.0, Array2::eye(5))?.sample(stream, 3)?;
    let d = MultivariateNormal::from_precision(
        Normal::new(0.0, 1.0)?.sample(stream, [2, 1, 5])?,
        matrices,
    )?;
    let x = d.sample(stream, 4)?;
    let pick = |elements: &[usize]| x.select(variate::ndarray::Axis(3), elements);
    let parts = marginal(&d, &[3, 1])?.log_prob(pick(&[3, 1]))?
        + conditional(&d, &[3, 1], pick(&[3, 1]))?.log_prob(pick(&[0, 2, 4]))?;
    assert_near(parts, &d.log_prob(&x)?.into_vec()?, 1e-12);
    let squares = mahalanobis(&d, &x)?.mapv(|own| -0.5 * own * own);
    assert_near(squares + d.log_prob(d.mean()?)?, &d.log_prob(&x)?.into_vec()?, 1e-12);

    let matrix = Normal::new(0.0, 1.0)?.sample(stream, [2, 5])?.into_array2()?;
    let (image, one) =
        (affine(&d, &matrix, [1.0, 2.0])?.slice_batch(s![1, 2])?, d.slice_batch(s![1, 2])?);
    let (covariance, factor) = (one.covariance()?.into_array2()?, cholesky(&one)?.into_array2()?);
    assert_near(
        image.mean()?,
        &(matrix.dot(&one.mean()?.into_array1()?) + array![1.0, 2.0]).to_vec(),
        1e-13,
    );
    assert_near(
        image.covariance()?,
        &Vec::from_iter(matrix.dot(&covariance).dot(&matrix.t())),
        1e-12,
    );
    assert_near(factor.dot(&factor.t()).into_dyn(), &Vec::from_iter(covariance), 1e-12);
    Ok(())
}

#[test]
fn a_conditional_keeps_a_variance_that_subtraction_would_lose() -> Result<()> {
    let d = MultivariateNormal::from_cholesky([0.0; 2], [[1.0, 0.0], [1.0, 1e-10]])?;
    for given in [0, 1] {
        assert_near(conditional(&d, &[given], [3.0])?.variance()?, &[1e-20], 1e-12);
    }
    assert_eq!(mahalanobis(&d, [INF, INF])?[[]], INF);
    fails(marginal(&d, &[0, 0]), ErrorKind::Value, "repeated");
    fails(marginal(&d, &[2]), ErrorKind::Value, "not among");
    fails(conditional(&d, &[0, 1], [1.0; 2]), ErrorKind::Value, "must be left");
    fails(conditional(&d, &[0], [1.0; 2]), ErrorKind::Shape, "axis of 1");
    for rows in [array![[1.0, 2.0], [2.0, 4.0]], array![[1.0, 0.0], [0.0, 1.0], [1.0, 1.0]]] {
        fails(affine(&equicorrelated(2, 0.3)?, rows, 0.0), ErrorKind::Value, "singular");
    }
    fails(cholesky(&Dirichlet::new([1.0; 2])?), ErrorKind::Unsupported, "not normal");
    Ok(())
}

#[test]
fn boxes_have_the_error_that_they_state() -> Result<()> {
    let stream = &mut Stream::new(1);
    let mut exact = |d: &MultivariateNormal, low: [f64; 2], high: [f64; 2], want: f64| {
        box_probability(d, low, high, stream, 1.0).map(|own| assert_near(own.value, &[want], 1e-12))
    };
    exact(&equicorrelated(2, 0.6)?, [-1.0, 0.5], [2.0, 3.0], 0.28085863161015073)?;
    exact(&equicorrelated(2, 0.5)?, [8.0, 9.0], [INF; 2], 4.0581021431132135e-24)?;
    exact(
        &equicorrelated(2, 0.9999)?,
        [-INF; 2],
        [0.0; 2],
        0.25 + 0.9999f64.asin() / std::f64::consts::TAU,
    )?;
    exact(&equicorrelated(2, 0.5)?, [-INF; 2], [INF; 2], 1.0)?;
    exact(&equicorrelated(2, 0.5)?, [1.0; 2], [1.0, 2.0], 0.0)?;
    // At a correlation of 1/2 an orthant has the chance that one of d + 1 independent normals is the greatest.
    for d in [1, 3, 10, 40] {
        let own = box_probability(&equicorrelated(d, 0.5)?, 0.0, INF, stream, 3e-4)?;
        let (miss, error) = (own.value[[]] - 1.0 / (d + 1) as f64, own.standard_error[[]]);
        assert!(miss.abs() <= 6.0 * error + 1e-16 && error <= 3e-4 * own.value[[]], "{d}: {own:?}");
    }
    fails(
        box_probability(&equicorrelated(3, 0.5)?, 1.0, 0.0, stream, 0.1),
        ErrorKind::Value,
        "`low`",
    );
    Ok(())
}
