//! Bad input gives a clear error.

use std::fmt::Debug;

use variate::ErrorKind::{self, *};
use variate::half::f16;
use variate::ndarray::{ArrayD, arr0};
use variate::prelude::*;
use variate::{Constraint, Result};

use crate::common::*;

#[track_caller]
pub fn fails<T: Debug>(result: Result<T>, kind: ErrorKind, words: &str) {
    let error = result.unwrap_err();
    assert!(error.kind() == kind && error.to_string().contains(words), "{error:?}");
}

#[test]
fn a_message_names_family_parameter_rule_index_and_value() {
    fails(
        Gamma::new(1.0, [[1.0], [-2.0]]),
        Parameter,
        "gamma: `rate` must be positive and finite, but rate[1, 0] = -2",
    );
    fails(
        Normal::new(0.0f32, -0.1),
        Parameter,
        "normal: `scale` must be positive and finite, but scale = -0.1",
    );
    fails(Normal::new([0.0, f64::NAN], 1.0), Parameter, "loc[1] = NaN");
    fails(
        Uniform::new([0.0, 3.0], 2.0),
        Parameter,
        "`low` must be less than `high`, but low[1] = 3 and high = 2",
    );
    fails(Binomial::new((1u64 << 53) + 1, 0.5), Parameter, "total_count = 9007199254740993");
    fails(Categorical::new([[1.0, 0.0], [0.0, 0.0]]), Parameter, "all of probs[1] is 0");
    fails(Categorical::from_logits([f32::NEG_INFINITY]), Parameter, "is -inf");
    fails(Zeta::new(1.0), Parameter, "`exponent` must be above 1");
    fails(StudentizedRange::new(1, 5.0), Parameter, "`groups` must be an integer between 2");
    fails(GeneralizedGamma::new(1.0, 0.0, 1.0), Parameter, "`power` must be finite and not 0");
    fails(GeneralizedGamma::new(1.0, [-1.0, -0.0, 1.0], 1.0), Parameter, "power[1] = -0");
    assert!(GeneralizedGamma::new(1.0, [-1.0, 1.0], 1.0).is_ok());
    fails(
        NormalInverseGaussian::new(0.0, 1.0, 2.0, 2.0),
        Parameter,
        "less in size than `steepness`",
    );
    fails(NormalInverseGaussian::new(0.0, 1.0, 2.0, [1.0, -3.0]), Parameter, "skew[1] = -3");
    fails(VonMisesFisher::new([[0.0, 1.0], [3.0, 4.0]], 1.0), Parameter, "loc[1] has length 5");
    fails(VonMisesFisher::new([1.0], 1.0), Shape, "2 or more elements");
    fails(Categorical::new(1.0), Shape, "`probs`");
    fails(Categorical::new([0.0; 0]), Shape, "must not be empty");
}

#[test]
fn every_parameter_is_validated() {
    for mut d in examples() {
        let before = format!("{d:?}");
        for param in variate::FamilyInfo::find(d.name()).unwrap().forms().next().unwrap() {
            let (low, high) = param.constraint.range();
            let shape = d.params().get(param.name).unwrap().shape().to_vec();
            let wrong: Vec<AnyTensor> = match param.constraint {
                Constraint::Extended => vec![f64::NAN.into()],
                rule if rule.is_integer() => {
                    vec![(low as i64 - 1).into(), (high as i64 + 1).into()]
                }
                _ => [f64::NAN, low.next_down(), high.next_up()]
                    .into_iter()
                    .filter(|x| !(low..=high).contains(x))
                    .map(Into::into)
                    .collect(),
            };
            for value in wrong {
                let value = variate::constant(value).dims(&shape).build().unwrap();
                fails(d.set_params(&[(param.name, value)]), Parameter, param.name);
            }
            let other = if param.constraint.is_integer() { DType::F64 } else { DType::I32 };
            fails(
                d.set_params(&[(param.name, AnyTensor::zeros(other, &shape).unwrap())]),
                Dtype,
                param.name,
            );
        }
        assert_eq!(format!("{d:?}"), before);
    }
}

#[test]
fn shapes() -> Result<()> {
    let (d, stream) = (Normal::new([0.0, 1.0], 1.0)?, &mut Stream::new(1));
    fails(Normal::new([0.0; 2], [1.0; 3]), Shape, "`loc` [2], `scale` [3]");
    fails(d.log_prob([0.0; 3]), Shape, "normal: a value of shape [3] does not broadcast");
    fails(d.sample(stream, [100_000, 100_000, 100_000]), Shape, "normal: ");
    fails(d.sample(stream, [usize::MAX, 2]), Shape, "too many elements");
    fails(d.sample(stream, [0, usize::MAX, 2]), Shape, "too many elements");
    fails(d.sample(stream, [1; 32]), Shape, "rank 33");
    fails(d.log_prob(ArrayD::<f64>::zeros(vec![1; 33])), Shape, "shape");
    fails(
        d.log_prob(arr0(0.0).broadcast((100_000_000, 10_000_000, 1)).unwrap()),
        Shape,
        "normal: ",
    );
    fails(
        Normal::new(arr0(0.0).broadcast((100_000_000, 10_000_000)).unwrap(), 1.0),
        Shape,
        "shape",
    );
    fails(d.sample_range(stream, 5, 3..6), Shape, "rows 3..6");
    fails(d.sample_range(stream, (), 0..1), Shape, "rows 0..1");
    fails(d.sample_into(stream, &mut [0.0; 5]), Shape, "output [5]");
    fails(d.log_prob_into(0.0, &mut ArrayD::zeros(vec![1, 2])), Shape, "output [1, 2]");
    fails(d.sample_one(stream), Shape, "single");
    fails(d.log_prob_one(0.0), Shape, "single");
    Ok(())
}

#[test]
fn a_count_is_never_wrapped_or_clamped() -> Result<()> {
    let (sure, stream) = (|n: u64| Binomial::new(n, 1.0), &mut Stream::new(1));
    fails(
        sure(40_000)?.with_dtype::<i16>().sample(stream, 3),
        Dtype,
        "binomial: i16 cannot hold the draw 40000; use i32",
    );
    fails(
        sure(2049)?.with_dtype::<f16>().sample(stream, 3),
        Dtype,
        "f16 cannot hold the draw 2049",
    );
    fails(sure(1 << 31)?.sample_one(stream), Dtype, "use i64");
    fails(Poisson::new(1e19)?.with_dtype::<i64>().sample(stream, 3), Dtype, "use f64");
    fails(Poisson::new(1e300)?.with_dtype::<f32>().sample(stream, 3), Dtype, "use f64");
    assert_eq!(sure(32_767)?.with_dtype::<i16>().sample(stream, ())?[[]], i16::MAX);
    assert_eq!(sure((1 << 53) - 1)?.with_dtype::<u64>().sample(stream, ())?[[]], (1 << 53) - 1);
    assert_eq!(sure((1 << 24) + 1)?.with_dtype::<f32>().sample(stream, ())?[[]], 16_777_216.0);
    Ok(())
}

#[test]
fn by_name() {
    let gamma = |params: &[(&str, AnyTensor)]| AnyDistribution::new("gamma", params.to_vec());
    let one = || AnyTensor::from(1.0);
    fails(AnyDistribution::new("gama", [("rate", 1.0)]), Family, "did you mean `gamma`?");
    fails(
        gamma(&[("concentraton", one()), ("rate", one())]),
        Parameter,
        "did you mean `concentration`?",
    );
    fails(
        gamma(&[("concentration", one())]),
        Parameter,
        "(concentration, rate) or (concentration, scale)",
    );
    fails(gamma(&[("rate", one()), ("rate", one())]), Parameter, "was given (rate, rate)");
    fails(gamma(&[("concentration", one()), ("rate", 1.0f32.into())]), Dtype, "share one dtype");
    fails(gamma(&[("concentration", one()), ("rate", String::new().into())]), Dtype, "string");
    let d = gamma(&[("scale", one()), ("concentration", one())]).unwrap();
    fails(d.with_dtype(DType::I32), Dtype, "not i32");
    fails(d.log_prob(AnyTensor::from(String::new())), Dtype, "string");
    fails(d.log_prob_into(1.0, &mut AnyTensor::from(0.0f32)), Dtype, "output f32");
    fails(
        AnyDistribution::new("poisson", [("rate", 1.0)]).unwrap().with_dtype(DType::BOOL),
        Dtype,
        "bool",
    );
}

#[test]
fn probabilities_and_intervals() {
    for d in examples() {
        fails(d.quantile([0.5, 1.5]), Value, "p[1] = 1.5");
        fails(d.isf(-1e-300), Value, "between 0 and 1");
        fails(d.isf_from_log(0.1), Value, "log_p = 0.1");
        fails(d.log_prob_between(2, [3, 1]), Value, "low = 2 and high[1] = 1");
        let nans = [
            d.log_prob(f64::NAN),
            d.prob(f32::NAN),
            d.cdf(f64::NAN),
            d.log_sf(f64::NAN),
            d.quantile(f64::NAN),
            d.log_prob_between(0, f64::NAN),
        ];
        assert!(nans.into_iter().all(|result| values(&result.unwrap())[0].is_nan()), "{d:?}");
    }
}
