//! The typed API as a user writes it.

use rand::prelude::*;
use variate::half::{bf16, f16};
use variate::ndarray::{Array, ArrayD, IxDyn};
use variate::prelude::*;
use variate::{Element, Float, Result, draw};

#[test]
fn dtypes_follow_the_parameters() -> Result<()> {
    let mut stream = Stream::new(10);
    let normal = Normal::new(array![0.0f32, 1.0], 2.0)?;
    let x: ArrayD<f32> = normal.sample(&mut stream, [1000])?;
    let score: ArrayD<f32> = normal.log_prob(&x)?;
    assert_eq!(
        (x.shape(), score.shape(), normal.batch_shape()),
        (&[1000, 2][..], &[1000, 2][..], &[2][..])
    );

    let counts = Poisson::new([[2.0f32, 3.0], [4.0, 5.0]])?;
    let short = counts.with_dtype::<i16>();
    assert_eq!(
        [counts.dtype(), short.dtype(), short.param_dtype()],
        [DType::I32, DType::I16, DType::F32]
    );
    let p: ArrayD<f32> = short.prob([1i64])?;
    assert!((p[[0, 0]] - 0.270_670_57).abs() < 1e-7);
    assert_eq!(
        short.sample(&mut Stream::new(1), 9)?.mapv(i32::from),
        counts.sample(&mut Stream::new(1), 9)?
    );
    assert_eq!(Normal::new(0.0, 1.0)?.dtype(), DType::F64);
    assert_eq!(Exponential::new(bf16::ONE)?.log_prob_one(true)?, -bf16::ONE);
    Ok(())
}

#[test]
fn bounds_and_trait_objects_have_the_methods() -> Result<()> {
    fn total<P: Float, S: Element, D: variate::Distribution<P, S>>(d: D) -> Result<f64> {
        let draws = d.sample(&mut Stream::new(1), 10)?;
        assert_eq!(d.prob(&draws)?.shape(), d.log_prob(&draws)?.shape());
        d.log_prob_sum(&draws)
    }
    fn is_shareable(_: &(impl Clone + std::fmt::Debug + Send + Sync)) {}
    let poisson = Poisson::new(3.0f32)?;
    is_shareable(&poisson);
    let boxed: Box<dyn variate::Distribution<f32, i32>> = Box::new(poisson.clone());
    assert_eq!(boxed.as_ref().log_prob([2])?, boxed.log_prob([2])?);
    assert_eq!(total(&poisson)?, total(boxed)?);
    assert!(poisson.sample_one(&mut StdRng::seed_from_u64(1))? >= 0);
    let full: Box<dyn Univariate<f32, i32, f64>> = Box::new(poisson);
    assert_eq!((full.mean()?[[]], full.quantile_one(0.5)?), (3.0, 3.0));
    Ok(())
}

#[test]
#[expect(clippy::needless_borrows_for_generic_args, reason = "the borrows are under test")]
fn every_kind_of_input_is_taken() -> Result<()> {
    let (d, data) = (Exponential::new(1.0)?, vec![1.0, 2.0]);
    let (array, want) = (array![1.0, 2.0], array![-1.0, -2.0].into_dyn());
    let slice = &data[..];
    for got in [
        d.log_prob(&data),
        d.log_prob(slice),
        d.log_prob(&slice),
        d.log_prob([1, 2]),
        d.log_prob(&[1u8, 2]),
        d.log_prob(&array),
        d.log_prob(array.view()),
    ] {
        assert_eq!(got?, want);
    }
    assert_eq!(d.log_prob([[[1usize], [2]]])?.shape(), [1, 2, 1]);
    let mut out = [0.0; 2];
    d.log_prob_into(data, &mut out)?;
    assert_eq!(out, [-1.0, -2.0]);
    Ok(())
}

#[test]
fn values_are_never_narrowed() -> Result<()> {
    // 2,049 is no f16, and 2^24 + 1 no f32.
    let sure = Binomial::new(2049, f16::ONE)?;
    assert_eq!(sure.prob([2048, 2049])?, array![f16::ZERO, f16::ONE].into_dyn());
    let sure = Binomial::new((1 << 24) + 1, 1.0f32)?;
    assert_eq!(sure.log_prob([1 << 24, (1 << 24) + 1])?, array![f32::NEG_INFINITY, 0.0].into_dyn());
    assert_eq!(sure.sample(&mut Stream::new(1), ())?[[]], (1 << 24) + 1);
    assert_eq!(Uniform::new(0.0f32, 1.0)?.log_prob_one(1.0 + 1e-12)?, f32::NEG_INFINITY);
    Ok(())
}

#[test]
fn broadcasting_agrees_with_expansion() -> Result<()> {
    let mut rng = Stream::new(1);
    for _ in 0..200 {
        let full: Vec<usize> =
            (0..rng.random_range(0..5)).map(|_| [1, 2, 3, 5, 37][rng.random_range(0..5)]).collect();
        let mut tensor = || {
            let shape: Vec<_> = full[rng.random_range(0..=full.len())..]
                .iter()
                .map(|&len| if rng.random() { len } else { 1 })
                .collect();
            Array::from_shape_simple_fn(IxDyn(&shape), || rng.random_range(1.0f32..9.0))
        };
        let (a, b, x) = (tensor(), tensor(), tensor().mapv(|x| x as i16));
        let got = Gamma::new(&a, &b)?.log_prob(&x)?;
        let [a, b] = [a, b].map(|tensor| tensor.broadcast(got.shape()).unwrap().to_owned());
        assert_eq!(got, Gamma::new(&a, &b)?.log_prob(x.broadcast(got.shape()).unwrap())?);
        let sum = Gamma::new(a, b)?.log_prob_sum(&x)?;
        assert!((sum - got.mapv(f64::from).sum()).abs() <= 1e-7 * got.len() as f64);
    }
    Ok(())
}

#[test]
fn empty_tensors_are_valid() -> Result<()> {
    let none = Normal::new(Vec::<f64>::new(), 1.0)?;
    assert_eq!(none.sample(&mut Stream::new(1), [4])?.shape(), [4, 0]);
    assert_eq!(
        (none.log_prob([[1.0], [2.0]])?.shape(), none.log_prob_sum(1.0)?),
        (&[2, 0][..], 0.0)
    );
    assert_eq!(
        Categorical::new(Array::<f64, _>::zeros((0, 3)))?.sample(&mut Stream::new(1), 2)?.shape(),
        [2, 0]
    );
    Ok(())
}

#[test]
fn the_sum_holds_what_f32_cannot() -> Result<()> {
    let sum = Normal::new(0.0f32, 1.0)?.log_prob_sum([2f32.powi(100); 2])?;
    assert_eq!(sum, -(2f64.powi(200)));
    Ok(())
}

#[test]
fn parameters_are_read_and_replaced() -> Result<()> {
    let mut normal = Normal::new([0.0f32, 1.0], 2.0)?;
    let before = normal.clone();
    normal.set_params(([3.0, 4.0], 0.5))?;
    assert_eq!(normal, Normal::new([3.0, 4.0], 0.5)?);
    assert_eq!(before.param("loc")?, array![0.0, 1.0].into_dyn());
    assert!(normal.set_params(([5.0, 6.0], -1.0)).is_err() && normal.set_params(1.0).is_err());
    assert_eq!(format!("{normal:?}"), "Normal { loc: f32[2] [3, 4], scale: f32 0.5 }");

    // A table built for the old parameters must not outlive them.
    let mut binomial = Binomial::new(10, 0.5)?;
    binomial.sample(&mut Stream::new(1), 5)?;
    binomial.set_params(1.0)?;
    binomial.set_param("total_count", 7u8)?;
    assert_eq!(binomial.sample(&mut Stream::new(1), 2)?, array![7, 7].into_dyn());
    binomial.set_params([0.0, 1.0])?;
    assert_eq!(binomial.sample(&mut Stream::new(1), ())?, array![0, 7].into_dyn());
    Ok(())
}

#[test]
fn an_owned_array_is_moved() -> Result<()> {
    let rates = array![1.0, 2.0];
    let address = rates.as_ptr();
    let d = Poisson::new(rates)?.with_dtype::<u8>();
    assert_eq!(
        d.params().get("rate").and_then(|rate| rate.view::<f64>()).unwrap().as_ptr(),
        address
    );
    Ok(())
}

#[test]
fn one_call_draws_broadcast_their_shape() -> Result<()> {
    assert_eq!(
        draw::normal((3, 2, 4), 0.0, 1.0, 10)?,
        Normal::new(0.0, 1.0)?.sample(&mut Stream::new(10), [3, 2, 4])?
    );
    let mean = Array::from_shape_fn((3, 2, 1), |(i, j, _)| (100 * (2 * i + j)) as f64);
    let noise = draw::normal((3, 1, 2), &mean, [1.0], 10)? - &mean;
    assert_eq!(noise.shape(), [3, 2, 2]);
    assert!(
        noise
            .iter()
            .all(|a| a.abs() < 6.0 && noise.iter().filter(|b| (a - *b).abs() < 1e-9).count() == 1)
    );
    assert!(draw::uniform(5, [[1.0], [2.0]], 3.0, 1)?.iter().all(|x| (1.0..3.0).contains(x)));
    assert_eq!(draw::gamma([2, 1], [1.0, 2.0, 3.0], 1.0, 1)?.shape(), [2, 3]);
    assert_eq!(draw::poisson((), [0.0, 0.0], 1)?, array![0, 0].into_dyn());
    assert!(draw::normal([3], [0.0, 1.0], 1.0, 1).is_err());
    Ok(())
}

#[test]
fn one_score_follows_new_parameters() -> variate::Result<()> {
    let mut gamma = Gamma::new(2.0, 1.0)?;
    for concentration in [2.0, 0.5, 40.0] {
        gamma.set_param("concentration", concentration)?;
        assert_eq!(gamma.log_prob_one(3.0)?, Gamma::new(concentration, 1.0)?.log_prob(3.0)?[[]]);
    }
    Ok(())
}
