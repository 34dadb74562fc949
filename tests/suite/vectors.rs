//! The vector and matrix families: their draws, batches and errors.

use variate::ndarray::{Array2, ArrayD, Axis, s};
use variate::prelude::*;
use variate::{ErrorKind, Result};

use crate::common::*;

const DRAWS: usize = 100_000;
const SPREAD: [[f64; 3]; 3] = [[4.0, 1.2, -0.8], [1.2, 2.0, 0.3], [-0.8, 0.3, 1.5]];

/// Each mean and covariance of the draws is within six of its standard errors.
#[test]
fn draws_have_the_stated_moments() -> Result<()> {
    let mut faults = Vec::new();
    for d in composites().into_iter().filter(|d| !d.event_shape().is_empty()) {
        let (Ok(mean), Ok(covariance)) = (d.mean(), d.covariance()) else { continue };
        let (mean, covariance, size) =
            (values(&mean), values(&covariance), d.event_shape().iter().product::<usize>());
        let draws = Array2::from_shape_vec(
            (DRAWS, mean.len()),
            values(&d.sample(&mut Stream::new(1), DRAWS)?),
        )
        .unwrap();
        let gap = |i: usize| &draws.column(i) - mean[i];
        let pairs = covariance
            .iter()
            .enumerate()
            .map(|(k, &want)| (gap(k / size) * gap(k / size / size * size + k % size), want));
        for (terms, want) in
            (0..mean.len()).map(|i| (gap(i), 0.0)).chain(pairs).filter(|pair| pair.1.is_finite())
        {
            let got = terms.mean().unwrap();
            if (got - want).abs() > 6.0 * terms.std(0.0) / (DRAWS as f64).sqrt() + 1e-12 {
                faults.push(format!("{d:?}: {got}, not {want}"));
            }
        }
    }
    assert_none(&faults);
    Ok(())
}

fn assert_follows<S: variate::Element>(
    draws: impl IntoIterator<Item = f64>,
    law: &(impl Tails<f64, S> + std::fmt::Debug),
) -> Result<()> {
    let draws: Vec<_> = draws.into_iter().collect();
    for x in law.quantile([0.001, 0.1, 0.3, 0.5, 0.7, 0.9, 0.999])? {
        let cdf = law.cdf_one(x)?;
        assert_eq!(misfit(&draws, x, cdf, cdf), None, "{law:?}");
    }
    Ok(())
}

fn last<S: variate::Element>(d: &impl Distribution<f64, S>) -> Result<Vec<f64>> {
    let size = d.event_shape().iter().product();
    Ok(d.sample(&mut Stream::new(2), DRAWS)?
        .into_iter()
        .skip(size - 1)
        .step_by(size)
        .map(S::to_f64)
        .collect())
}

#[test]
fn marginals_follow_the_scalar_families() -> Result<()> {
    let (loc, root) = ([0.5, -1.0, 2.0], 1.5f64.sqrt());
    assert_follows(last(&MultivariateNormal::new(loc, SPREAD)?)?, &Normal::new(2.0, root)?)?;
    assert_follows(
        last(&LowRankMultivariateNormal::new(loc, [[1.0], [2.0], [1.0]], [0.5; 3])?)?,
        &Normal::new(2.0, root)?,
    )?;
    for df in [0.05, 2.5, 1e12] {
        assert_follows(
            last(&MultivariateStudentT::new(df, loc, SPREAD)?)?,
            &StudentT::new(df, 2.0, root)?,
        )?;
        assert_follows(
            last(&Wishart::new(2.0 + df, SPREAD)?)?,
            &Gamma::from_scale(1.0 + df / 2.0, 3.0)?,
        )?;
        assert_follows(
            last(&InverseWishart::new(2.0 + df, SPREAD)?)?,
            &InverseGamma::new(df / 2.0, 0.75)?,
        )?;
        assert_follows(
            last(&Dirichlet::new([2.0, df, df / 3.0])?)?,
            &Beta::new(df / 3.0, 2.0 + df)?,
        )?;
    }
    assert_follows(
        last(&MatrixNormal::new(
            [[0.0; 2]; 2],
            [[1.0, 0.0], [3.0, 4.0]],
            [[1.0, 0.0], [0.6, 0.8]],
        )?)?,
        &Normal::new(0.0, 5.0)?,
    )?;
    for df in [0.02f64, 2.5] {
        let (square, other) =
            ([[1.0, 0.0], [3.0, 4.0]], [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.6, 0.0, 0.8]]);
        let element = StudentT::new(df, 0.0, 5.0 / df.sqrt())?;
        assert_follows(last(&MatrixStudentT::new(df, [[0.0; 3]; 2], square, other)?)?, &element)?;
        assert_follows(last(&MatrixStudentT::new(df, [[0.0; 2]; 3], other, square)?)?, &element)?;
        assert_follows(
            last(&NormalInverseGamma::new(1.0, 2.0, df, 3.0)?)?,
            &InverseGamma::new(df, 3.0)?,
        )?;
    }
    assert_follows(
        last(&MultivariateHypergeometric::new([30, 0, 50, 40], 70)?)?,
        &Hypergeometric::new(120, 40, 70)?,
    )?;
    for cosines in [last(&UniformSphere::new(3)?)?, last(&UniformOrthogonal::new(3)?)?] {
        assert_follows(cosines, &Uniform::new(-1.0, 1.0)?)?;
    }
    for n in [7, 1000, 1i64 << 50] {
        let counts = Multinomial::new(n, [0.1, 0.0, 0.4, 0.2, 0.3])?.with_dtype::<i64>();
        assert_follows(last(&counts)?, &Binomial::new(n, 0.3)?)?;
        assert!(
            counts
                .sample(&mut Stream::new(1), 100)?
                .sum_axis(Axis(1))
                .iter()
                .all(|&total| total == n)
        );
    }
    assert_follows(
        last(&DirichletMultinomial::new(40, [0.5, 2.0, 1.5])?)?,
        &BetaBinomial::new(40, 1.5, 2.5)?,
    )?;
    assert_follows(last(&OneHotCategorical::new([1.0, 2.0, 1.0])?)?, &Bernoulli::new(0.25)?)?;
    assert_follows(last(&Concrete::new(0.7, [1.0, 0.2])?)?, &BinConcrete::new(0.7, -0.8)?)?;
    assert_follows(
        last(&ExpConcrete::new(0.7, [1.0, 0.2])?)?.into_iter().map(f64::exp),
        &BinConcrete::new(0.7, -0.8)?,
    )?;
    // Each correlation is a beta on -1 to 1.
    let factors = LkjCholesky::new(4, 0.8)?.sample(&mut Stream::new(1), DRAWS)?;
    let correlations =
        (&factors.slice(s![.., 2, ..]) * &factors.slice(s![.., 3, ..])).sum_axis(Axis(1));
    assert_follows(correlations.into_iter().map(|r| 0.5 * (r + 1.0)), &Beta::new(1.8, 1.8)?)
}

#[test]
fn dirichlet_draws_are_never_nan() -> Result<()> {
    for concentration in [1e-3, 1e-30, 1e-310] {
        let shares = Dirichlet::<f64>::new([concentration, 3.0 * concentration])?
            .sample(&mut Stream::new(1), DRAWS)?;
        assert!(shares.sum_axis(Axis(1)).iter().all(|sum: &f64| (sum - 1.0).abs() < 1e-15));
        assert!((shares.mean_axis(Axis(0)).unwrap()[0] - 0.25).abs() < 0.01);
    }
    let narrow = Dirichlet::new([1e-3f32; 50])?;
    let shares = narrow.sample(&mut Stream::new(1), 2000)?;
    assert!(narrow.log_prob(&shares)?.iter().all(|&score| score > 0.0));
    Ok(())
}

#[test]
fn a_batch_scores_as_its_members_do() -> Result<()> {
    let spreads = [SPREAD, SPREAD.map(|row| row.map(|x| 2.0 * x))];
    let locs = Normal::new(0.0, 1.0)?.sample(&mut Stream::new(1), [40, 1, 3])?;
    let batch = MultivariateNormal::new(&locs, spreads)?;
    assert_eq!(batch.batch_shape(), [40, 2]);
    let x = batch.sample(&mut Stream::new(2), 5)?;
    let scores = batch.log_prob(&x)?;
    for (i, j) in (0..40).flat_map(|i| [(i, 0), (i, 1)]) {
        let member = MultivariateNormal::new(locs.slice(s![i, 0, ..]), spreads[j])?;
        assert_eq!(
            member.log_prob(x.slice(s![.., i, j, ..]))?,
            scores.slice(s![.., i, j]).into_dyn()
        );
    }
    assert_eq!(batch.covariance()?.shape(), [40, 2, 3, 3]);
    Ok(())
}

#[test]
fn low_rank_takes_a_dimension_whose_square_would_not_fit() -> Result<()> {
    let d = 300_000;
    let wide = LowRankMultivariateNormal::new(
        vec![0.0f64; d],
        Array2::from_elem((d, 2), 0.5),
        vec![1.0; d],
    )?;
    let surprise = -wide.log_prob(wide.sample(&mut Stream::new(1), ())?)?[[]];
    assert!((surprise - wide.entropy()?[[]]).abs() < 6.0 * (d as f64 / 2.0).sqrt());
    Ok(())
}

#[test]
fn long_rows_of_logits_draw_by_their_weights() -> Result<()> {
    let logits = Array2::from_shape_fn((3, 1000), |(i, k)| {
        if k % 7 == i { f32::NEG_INFINITY } else { (k as f32 * 0.013).sin() * 3.0 + 50.0 }
    });
    for classes in [Categorical::from_logits(&logits)?, Categorical::new(logits.mapv(f32::exp))?] {
        let draws = classes.sample(&mut Stream::new(1), 30_000)?;
        assert!(classes.log_prob_sum(&draws)?.is_finite());
        assert_eq!(
            classes.sample_range(&mut Stream::new(1), 30_000, 77..99)?,
            draws.slice_axis(Axis(0), (77..99).into())
        );
        for (i, k) in (0..3).flat_map(|i| (0..1000).step_by(37).map(move |k| (i, k))) {
            let (column, cdf) = (
                draws.index_axis(Axis(1), i).mapv(f64::from).into_iter().collect::<Vec<_>>(),
                classes.cdf(k)?[i].into(),
            );
            assert_eq!(misfit(&column, k.into(), cdf, cdf), None);
        }
    }
    Ok(())
}

#[test]
fn errors_name_the_matrix() -> Result<()> {
    let good = [[2.0, 1.0], [1.0, 2.0]];
    let normal =
        |second| MultivariateNormal::new([0.0; 2], [good, second]).unwrap_err().to_string();
    assert_eq!(
        normal([[1.0, 2.0], [2.0, 1.0]]),
        "multivariate_normal: `covariance` must be positive definite, but covariance[1] is not: its Cholesky factorisation fails at pivot 1, where covariance[1, 1, 1] = 1"
    );
    assert_eq!(
        normal([[2.0, 1.0], [0.5, 2.0]]),
        "multivariate_normal: `covariance` must be symmetric, but covariance[1, 0, 1] = 1 and covariance[1, 1, 0] = 0.5"
    );
    let (empty, mut wishart) = (ArrayD::<f64>::zeros(vec![0]), Wishart::new(3.0, good)?);
    let errors = [
        (
            MultivariateNormal::from_cholesky([0.0; 2], good).unwrap_err(),
            ErrorKind::Parameter,
            "cholesky[0, 1] = 1",
        ),
        (
            MultivariateNormal::from_precision([0.0; 2], [[1.0; 2]; 2]).unwrap_err(),
            ErrorKind::Parameter,
            "positive definite",
        ),
        (
            MultivariateNormal::new([0.0; 3], good).unwrap_err(),
            ErrorKind::Shape,
            "`loc` must end in [2]",
        ),
        (MultivariateNormal::new([0.0; 2], [1.0; 2]).unwrap_err(), ErrorKind::Shape, "2 axes"),
        (Wishart::new([3.0, 1.0], good).unwrap_err(), ErrorKind::Parameter, "df[1] = 1"),
        (Dirichlet::new(empty).unwrap_err(), ErrorKind::Shape, "empty"),
        (Multinomial::new(3, [0.0; 2]).unwrap_err(), ErrorKind::Parameter, "some class a weight"),
        (LkjCholesky::new([2, 3], 1.0).unwrap_err(), ErrorKind::Shape, "one number"),
        (
            UnnormalizedMultinomial::new([0.0; 2])?.sample(&mut Stream::new(1), 1).unwrap_err(),
            ErrorKind::Unsupported,
            "count",
        ),
        (wishart.log_prob([1.0; 3]).unwrap_err(), ErrorKind::Shape, "[2, 2]"),
        (
            wishart.set_params((5.0, [[1.0; 2]; 2])).unwrap_err(),
            ErrorKind::Parameter,
            "positive definite",
        ),
    ];
    for (error, kind, words) in errors {
        assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
    }
    assert_eq!(wishart, Wishart::new(3.0, good)?);
    wishart.set_params((4.0, SPREAD))?;
    assert_eq!(wishart.entropy()?, Wishart::new(4.0, SPREAD)?.entropy()?);
    Ok(())
}

#[test]
fn overflows_that_meet_in_a_draw_are_an_error() -> Result<()> {
    let huge = Wishart::from_cholesky(1e300, [[1e200, 0.0], [0.0, 1e300]])?;
    assert_eq!(huge.sample(&mut Stream::new(1), 50).unwrap_err().kind(), ErrorKind::Value);
    Ok(())
}

/// On the diagonal the variance is `2 df v^2`, and for the inverse `2 v^2 / ((df - d - 1)^2 (df - d - 3))`.
#[test]
fn a_wisharts_deviation_holds_where_its_variance_is_out_of_range() -> variate::Result<()> {
    for v in [1e-200f64, 1e200] {
        let scale = [[v, 0.5 * v], [0.5 * v, v]];
        let (own, inverse) =
            (Wishart::new(8.0, scale)?.std_dev()?, InverseWishart::new(7.0, scale)?.std_dev()?);
        for (got, want) in
            [(own[[0, 0]], 4.0), (own[[0, 1]], 10f64.sqrt()), (inverse[[1, 1]], 0.25)]
        {
            assert!((got / v / want - 1.0).abs() < 1e-14, "{got} at {v}");
        }
    }
    Ok(())
}

/// With correlation 1/2 throughout, the precision is `2 (I - 1 1ᵀ / (d + 1))`, and the determinant `(d + 1) / 2^d`.
#[test]
fn a_normal_of_any_order_scores_one_vector_as_it_does_many() -> variate::Result<()> {
    for d in [2, 3, 4, 5, 63, 64, 65, 131] {
        let covariance =
            variate::ndarray::Array2::from_shape_fn((d, d), |(i, j)| 0.5 + 0.5 * f64::from(i == j));
        let (normal, n) = (MultivariateNormal::new(vec![1.0; d], covariance)?, d as f64);
        let x = normal.sample(&mut Stream::new(1), 37)?;
        let (scores, slopes) = (normal.log_prob(&x)?, normal.log_prob_grad(&x)?);
        let mut by_first = 0.0;
        for (i, row) in x.outer_iter().enumerate() {
            assert_eq!(
                normal.sample_range(&mut Stream::new(1), 37, i..i + 1)?.iter().collect::<Vec<_>>(),
                Vec::from_iter(&row)
            );
            let (sum, square) = ((&row - 1.0).sum(), (&row - 1.0).pow2().sum());
            let want = sum * sum / (n + 1.0)
                - square
                - 0.5 * ((n + 1.0).ln() + n * std::f64::consts::PI.ln());
            assert!((scores[i] / want - 1.0).abs() < 1e-13, "at order {d}");
            // An f32 copy takes the general route.
            let narrow = row.mapv(|x| x as f32);
            assert_eq!(normal.log_prob(&narrow)?, normal.log_prob(narrow.mapv(f64::from))?);
            assert_eq!(normal.log_prob(&row)?[[]], scores[i]);
            let slope = 2.0 * (sum / (n + 1.0) - (row[0] - 1.0));
            assert!((slopes.x[[i, 0]] - slope).abs() < 1e-12, "at order {d}");
            by_first += 0.5 * slope * slope - n / (n + 1.0);
        }
        assert!((slopes.params[1].1[[0, 0]] - by_first).abs() < 1e-10, "at order {d}");
    }
    Ok(())
}

/// In three dimensions the cosine from the mean is a truncated exponential, and in two the angle is von Mises's.
#[test]
fn directions_and_correlations_have_their_marginals() -> Result<()> {
    for concentration in [0.01, 3.0, 1e9] {
        let cosines = last(&VonMisesFisher::new([0.0, 0.0, 1.0], concentration)?)?;
        let depth = Truncated::new(Exponential::new(concentration)?, 0.0, 2.0)?;
        assert_follows(cosines.into_iter().map(|cosine| 1.0 - cosine), &depth)?;
        let x = VonMisesFisher::new([1.0f64, 0.0], concentration)?
            .sample(&mut Stream::new(2), DRAWS)?;
        let angles = x.rows().into_iter().map(|x| x[1].atan2(x[0]));
        assert_follows(angles, &VonMises::new(0.0, concentration)?)?;
    }
    let matrices = Lkj::new(4, 0.7)?.sample(&mut Stream::new(2), DRAWS)?;
    assert_follows(matrices.slice(s![.., 3, 2]).mapv(|x| 0.5 * (x + 1.0)), &Beta::new(1.7, 1.7)?)
}

#[test]
fn a_fit_of_directions_is_the_maximum() -> Result<()> {
    for (loc, concentration) in
        [(vec![0.6, -0.8], 0.5), (vec![0.5; 4], 1e12), (vec![0.1; 100], 80.0f64)]
    {
        let truth = VonMisesFisher::new(&loc, concentration)?;
        let x = truth.sample(&mut Stream::new(1), 2000)?;
        let fitted = variate::Fit::new(&x).run::<VonMisesFisher>()?;
        let (d, error) = (&fitted.distribution, fitted.standard_errors[1].1[[]]);
        assert!(fitted.log_likelihood[[]] > truth.log_prob_sum(&x)?);
        assert!((d.param_one("concentration")? - concentration).abs() < 5.0 * error);
        let slopes = d.grad(variate::Quantity::LogProb, &x).sum()?;
        assert!((slopes["concentration"][[]] * error).abs() < 1e-6);
        let errors = &fitted.standard_errors[0].1;
        assert!((&slopes["loc"] * errors).iter().all(|step| step.abs() < 1e-6));
    }
    let refusal = |x: [[f64; 2]; 2]| VonMisesFisher::<f64>::fit(x).unwrap_err().to_string();
    assert!(refusal([[0.6, 0.8]; 2]).contains("constant"));
    assert!(refusal([[0.0, 1.0], [0.0, -1.0]]).contains("no maximum"));
    assert!(refusal([[0.0, 1.0], [0.5, 0.5]]).contains("row 1 is outside"));
    Ok(())
}
