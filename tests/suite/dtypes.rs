//! Run-time dtypes, and the dtype contract of the families by name.

use variate::half::{bf16, f16};
use variate::num_complex::Complex32;
use variate::prelude::*;
use variate::{ErrorKind, Result, Scalar, testing};

use crate::common::*;
use crate::errors::fails;

#[test]
fn names_and_codes_round_trip() -> Result<()> {
    assert_eq!(DType::ALL.len(), 16);
    for dtype in DType::ALL.iter().flat_map(|dtype| [*dtype, dtype.as_ref()]) {
        assert_eq!(DType::from_code(dtype.code())?, dtype);
        assert_eq!(dtype.name().to_uppercase().parse::<DType>()?, dtype);
        assert_eq!(
            (dtype.is_ref(), dtype.as_ref().code()),
            (dtype.code() > 100, dtype.as_base().code() + 100)
        );
        assert_eq!(
            (dtype.size(), dtype.max(), dtype.is_integer()),
            (dtype.as_base().size(), dtype.as_base().max(), dtype.as_base().is_integer())
        );
    }
    // From TensorFlow's types.proto.
    let codes = [
        ("float", 1),
        ("Double", 2),
        ("int32", 3),
        ("uint8", 4),
        ("int16", 5),
        ("int8", 6),
        ("string", 7),
        ("complex64", 8),
        ("int64", 9),
        ("bool", 10),
        ("bfloat16", 14),
        ("uint16", 17),
        ("complex128", 18),
        ("HALF", 19),
        ("uint32", 22),
        ("uint64", 23),
        ("DT_FLOAT_REF", 101),
    ];
    for (name, code) in codes {
        assert_eq!(DType::from_name(name)?.code(), code);
    }
    fails(DType::from_name("float128"), ErrorKind::Dtype, "float128");
    [0, -1, 11, 100, 201]
        .into_iter()
        .for_each(|code| fails(DType::from_code(code), ErrorKind::Dtype, "code"));
    Ok(())
}

#[test]
fn limits_and_classes() {
    assert_eq!(
        [DType::of::<f16>(), DType::of::<Complex32>(), DType::of::<String>()],
        [DType::F16, DType::COMPLEX64, DType::STRING]
    );
    assert!(DType::F32.as_ref().is::<f32>() && !DType::F32.is::<f64>());
    assert_eq!(
        (DType::I8.min(), DType::U64.max()),
        (Some(Scalar::Int(-128)), Some(Scalar::Int(u64::MAX.into())))
    );
    assert_eq!(
        (DType::F16.min(), DType::BF16.max()),
        (Some(Scalar::Float(-65504.0)), Some(Scalar::Float(bf16::MAX.to_f64())))
    );
    assert_eq!(
        (DType::COMPLEX64.max(), DType::STRING.size(), DType::COMPLEX128.size()),
        (None, None, Some(16))
    );
    let count = |class: fn(DType) -> bool| DType::ALL.iter().filter(|&&dtype| class(dtype)).count();
    assert_eq!(
        [count(DType::is_integer), count(DType::is_floating), count(DType::is_complex)],
        [8, 4, 2]
    );
}

#[test]
fn discrete_families_keep_the_dtype_contract() {
    let mut checked = 0;
    for family in families().filter(|family| family.support().is_discrete()) {
        for params in family.forms() {
            let (counts, floats): (Vec<&variate::Parameter>, Vec<_>) =
                params.iter().partition(|param| param.constraint.is_integer());
            let [float] = floats[..] else { continue };
            if float.name == "probs" {
                continue;
            }
            let build = |value, dtype: Option<DType>| {
                let counts = counts.iter().map(|count| (count.name, AnyTensor::from(10)));
                let d = AnyDistribution::new(family.name(), counts.chain([(float.name, value)]))?;
                dtype.map_or(Ok(d.clone()), |dtype| d.with_dtype(dtype))
            };
            // The usual values start at 1.
            let report = match float.constraint {
                variate::Constraint::AboveOne => {
                    testing::DtypeContract::discrete([(float.name, [4.0, 5.0])])
                        .check(|mut params, dtype| build(params.remove(0).1, dtype))
                }
                _ => testing::check_dtype_contract(build),
            };
            assert!(report.passed(), "{}: {report}", family.name());
            checked += 1;
        }
    }
    assert!(checked >= 5);
}

#[test]
fn by_name_gives_the_bits_of_the_typed_layer() -> Result<()> {
    let typed = Binomial::from_logits([[5], [900]], [-1.0f32, 2.0])?.with_dtype::<i16>();
    let params =
        [("logits", AnyTensor::from([-1.0f32, 2.0])), ("total_count", [[5u16], [900]].into())];
    let mut named = AnyDistribution::new("binomial", params)?.with_dtype(DType::I16)?;
    let draws = typed.sample(&mut Stream::new(1), 700)?;
    assert_eq!(named.sample(&mut Stream::new(1), 700)?, draws.clone().into());
    assert_eq!(named.log_prob(&draws)?, typed.log_prob(&draws)?.into());
    assert_eq!(named.prob([1, 2])?, typed.prob([1, 2])?.into());
    assert_eq!(named.log_prob_sum(&draws)?, typed.log_prob_sum(&draws)?);
    let mut out = AnyTensor::zeros(DType::I16, [700, 2, 2])?;
    AnyDistribution::from_typed(typed).sample_into(&mut Stream::new(1), &mut out)?;
    assert_eq!(out, draws.into());

    named.sample_range_into(&mut Stream::new(1), 900, 0..700, &mut out)?;
    assert_eq!(out, named.to_typed::<f32, i16>()?.sample(&mut Stream::new(1), 700)?.into());
    assert!(named.to_typed::<f64, i16>().is_err() && named.cdf_one(1).is_err());
    let mut table = AnyTensor::zeros(DType::F32, [2, 2])?;
    named.cdf_into(3, &mut table)?;
    assert_eq!(table, named.cdf(3)?);
    named.log_prob_between_into(1, 3, &mut table)?;
    assert_eq!(table, named.log_prob_between(1, 3)?);
    named.moment_into(variate::Moment::Mean, &mut table)?;
    assert_eq!(table, named.mean()?);

    let before = named.clone();
    named.set_params(&[("total_count", 0)])?;
    assert_eq!((named.batch_shape(), before.batch_shape()), (&[2][..], &[2, 2][..]));
    Ok(())
}
