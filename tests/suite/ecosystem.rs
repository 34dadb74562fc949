//! Beside rand, and by the API guidelines.

use rand::prelude::*;
use variate::prelude::*;
use variate::{ErrorKind, Result};

use crate::common::examples;

fn five<T>(d: impl rand::distr::Distribution<T>, rng: impl Rng) -> Vec<T> {
    d.sample_iter(rng).take(5).collect()
}

#[test]
fn every_scalar_family_is_a_rand_distribution() -> Result<()> {
    for d in examples() {
        let (d, mut rng) = (d.with_dtype(DType::F64)?, SmallRng::seed_from_u64(1));
        let drawn = five(d.as_rand::<f64>()?, rng.clone());
        assert_eq!(
            drawn,
            (0..5).map(|_| Ok(d.sample_one(&mut rng)?.to_f64())).collect::<Result<Vec<_>>>()?
        );
        assert_eq!(d.as_rand::<u8>().unwrap_err().kind(), ErrorKind::Dtype);
    }
    Ok(())
}

#[test]
fn both_preludes_leave_sample_unambiguous() -> Result<()> {
    let (normal, mut stream) = (Normal::new(0.0f32, 1.0)?, Stream::new(1));
    assert_eq!(normal.sample(&mut stream, 3)?.shape(), [3]);
    let erased: &mut dyn Rng = &mut Stream::new(1);
    assert_eq!(normal.as_rand()?.sample(erased), stream.sample(normal.as_rand()?));
    let boxed: Box<dyn variate::Distribution<f64, bool>> =
        Box::new(Bernoulli::new(1.0)?.with_dtype());
    assert_eq!(five(boxed.into_rand()?, rand::rng()), [true; 5]);
    assert!(
        five(Truncated::above(Poisson::new(0.1)?, 3)?.as_rand()?, stream).iter().all(|&k| k >= 3)
    );
    Ok(())
}

#[test]
fn an_adapter_that_could_fail_is_refused() -> Result<()> {
    assert_eq!(Normal::new([0.0, 1.0], 1.0)?.as_rand().unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(Dirichlet::new([1.0, 1.0])?.as_rand().unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(
        Poisson::new(60.0)?.with_dtype::<i8>().as_rand().unwrap_err().kind(),
        ErrorKind::Dtype
    );
    assert!(DiscreteUniform::new(-1, 5)?.with_dtype::<u8>().as_rand().is_err());
    assert!(DiscreteUniform::new(0, 2050)?.with_dtype::<variate::half::f16>().as_rand().is_err());
    assert!(Binomial::new(255, 0.99)?.with_dtype::<u8>().as_rand().is_ok());
    Ok(())
}

#[test]
fn distributions_display_their_parameters() -> Result<()> {
    assert_eq!(Normal::new([0.1f32, 1.0], 2.0)?.to_string(), "normal(loc = [0.1, 1], scale = 2)");
    assert_eq!(
        Truncated::above(Poisson::new(3.0)?, 1)?.to_string(),
        "truncated(poisson(rate = 3), low = 1)"
    );
    assert_eq!(Delta::new([[1.0], [2.0]])?.to_string(), "delta(loc = [2, 1] [1, 2])");
    let boxed: Box<dyn Univariate<f64, i32>> = Box::new(Binomial::new(3, 1.0 / 3.0)?);
    assert_eq!(format!("{boxed:.2}"), "binomial(total_count = 3, probs = 0.33)");
    // The mean is 2 and the variance 1, so the log likelihood is -1 - ln(2 pi).
    assert_eq!(
        format!("{:.2}", Normal::<f64>::fit([1.0, 3.0])?),
        "normal\n  loc = 2.00 ± 0.71\n  scale = 1.00 ± 0.50\n  log likelihood -2.84, AIC 9.68"
    );
    Ok(())
}

#[test]
fn single_numbers_need_no_array() -> Result<()> {
    let gamma = Gamma::new(8.0, 2.0)?;
    assert_eq!(
        (gamma.mean_one()?, gamma.variance_one()?, gamma.param_one("rate")?),
        (4.0, 2.0, 2.0)
    );
    assert_eq!(AnyDistribution::from_typed(gamma).mode_one()?, 3.5);
    let batch = Gamma::new([1.0, 2.0], 2.0)?;
    assert_eq!(batch.mean_one().unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(batch.param_one("concentration").unwrap_err().kind(), ErrorKind::Shape);
    Ok(())
}

#[test]
fn a_family_by_name_serves_generic_code() -> Result<()> {
    let named = AnyDistribution::new("poisson", [("rate", 3.0f32)])?;
    let typed = named.to_univariate::<f32, i32, f64>()?;
    assert_eq!((typed.quantile_one(0.5)?, typed.mean_one()?), (3.0, 3.0));
    assert_eq!(named.to_univariate::<f32, i32, f32>().unwrap_err().kind(), ErrorKind::Dtype);
    let shared: std::sync::Arc<[i32]> = [0, 1].into();
    assert_eq!(typed.log_prob(&shared)?, typed.log_prob([0, 1])?);
    Ok(())
}

#[test]
fn public_types_cross_threads() {
    fn is_shareable<T: Clone + std::fmt::Debug + Send + Sync + 'static>() {}
    is_shareable::<(
        Normal,
        Wishart,
        Mixture<Gamma>,
        AnyDistribution,
        AnyTensor,
        Stream,
        variate::Error,
    )>();
    let error: Box<dyn std::error::Error + Send + Sync> = Gamma::new(-1.0, 1.0).unwrap_err().into();
    assert!(error.to_string().starts_with("gamma: "));
}

#[test]
fn generic_code_on_num_traits_takes_all_four_floats() -> Result<()> {
    fn upper_quartile<F: num_traits::Float + variate::Float>() -> Result<f64> {
        let quartile: F = Normal::new(F::zero(), F::one() + F::one())?.quantile_one(0.75)?;
        Ok(num_traits::cast(quartile.powi(2).sqrt()).unwrap())
    }
    use variate::half::{bf16, f16};
    for (got, error) in [
        (upper_quartile::<f64>()?, 1e-15),
        (upper_quartile::<f32>()?, 1e-6),
        (upper_quartile::<f16>()?, 2e-3),
        (upper_quartile::<bf16>()?, 2e-2),
    ] {
        assert!((got - 1.348_979_500_392_163_5).abs() < error, "{got}");
    }
    Ok(())
}

#[test]
fn a_parameter_follows_from_that_of_another_form() -> Result<()> {
    assert_eq!(Bernoulli::from_logits(0.0)?.param_one("probs")?, 0.5);
    assert_eq!(Categorical::from_logits([3.0, 3.0])?.param("probs")?, array![0.5, 0.5].into_dyn());
    assert_eq!(
        ZeroInflated::from_logits(Gamma::new(2.0, 4.0)?, 0.0)?.param_one("base.scale")?,
        0.25
    );
    assert_eq!(Normal::new(0.0, 1.0)?.param("probs").unwrap_err().kind(), ErrorKind::Parameter);
    Ok(())
}

#[test]
fn only_a_near_name_is_suggested() {
    let message = |name| AnyDistribution::new(name, [("rate", 1.0)]).unwrap_err().to_string();
    assert!(message("poison").contains("poisson"), "{}", message("poison"));
    for unrelated in ["lindley", "argus", "hoyt"] {
        assert!(!message(unrelated).contains("mean"), "{}", message(unrelated));
    }
}
