//! The dtype contract of a discrete family, over all the dtypes that it names.

use super::report::require;
use super::{Outcome, Report};
use crate::{AnyDistribution, AnyTensor, DType, ErrorKind, RawDistribution, Result, Stream};

type Build<'a> = &'a dyn Fn(AnyTensor, Option<DType>) -> Result<AnyDistribution>;

/// Checks the dtype rules of a discrete family with one float parameter.
///
/// `build` makes the distribution from that parameter (logits, where it takes them) and, if one is
/// asked for, a sample dtype. It is tried on `[1]` and `[[2, 3], [4, 5]]`:
///
/// - `sample dtype`: draws are i32 by default, and i16, i32, f32 or f64 on request;
/// - `integer parameters`: i32 and i64 are an error of kind `Dtype`;
/// - `result dtype`: `param_dtype`, `prob` and `log_prob` have the parameter's dtype.
///
/// ```
/// use variate::{AnyDistribution, testing};
///
/// testing::check_dtype_contract(|logits, dtype| {
///     let coin = AnyDistribution::new("bernoulli", [("logits", logits)])?;
///     dtype.map_or(Ok(coin.clone()), |dtype| coin.with_dtype(dtype))
/// })
/// .into_result()?;
/// # Ok::<(), variate::Error>(())
/// ```
pub fn check_dtype_contract(
    build: impl Fn(AnyTensor, Option<DType>) -> Result<AnyDistribution>,
) -> Report {
    let mut report = Report::new("dtype contract");
    let parameters = [AnyTensor::from([1.0f32]), AnyTensor::from([[2.0f32, 3.0], [4.0, 5.0]])];
    type Check = fn(Build<'_>, &AnyTensor) -> Result<()>;
    let checks: [(_, Check); 3] = [
        ("sample dtype", sample_dtype),
        ("integer parameters", integers),
        ("result dtype", result_dtype),
    ];
    for (name, check) in checks {
        let result = parameters.iter().try_for_each(|parameter| check(&build, parameter));
        report.push(name, result.map(|()| Outcome::Passed));
    }
    report
}

fn sample_dtype(build: Build<'_>, parameter: &AnyTensor) -> Result<()> {
    for asked in [None, Some(DType::I16), Some(DType::I32), Some(DType::F32), Some(DType::F64)] {
        let (d, want) = (build(parameter.clone(), asked)?, asked.unwrap_or(DType::I32));
        let drawn = d.sample(&mut Stream::new(0), 2)?.dtype();
        require!(
            d.dtype() == want && drawn == want,
            "asked for {asked:?}, `dtype` is {} and draws are {drawn}, not {want}",
            d.dtype()
        );
    }
    Ok(())
}

fn integers(build: Build<'_>, parameter: &AnyTensor) -> Result<()> {
    for dtype in [DType::I32, DType::I64] {
        let result = build(parameter.cast(dtype)?, None);
        require!(
            result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Dtype),
            "{dtype} parameters gave {result:?}, not a dtype error"
        );
    }
    Ok(())
}

fn result_dtype(build: Build<'_>, parameter: &AnyTensor) -> Result<()> {
    use DType as T;
    for (float, drawn) in
        [(T::F16, T::I32), (T::F32, T::I32), (T::F64, T::I64), (T::F32, T::F32), (T::F32, T::F64)]
    {
        let d = build(parameter.cast(float)?, Some(drawn))?;
        require!(
            d.param_dtype() == float,
            "built from {float}, `param_dtype` is {}",
            d.param_dtype()
        );
        let value = match d.event_shape() {
            [] => AnyTensor::zeros(drawn, [1])?,
            _ => d.sample(&mut Stream::new(0), ())?,
        };
        let plain = value.as_tensor()?;
        for got in [d.prob(&value)?, d.log_prob(&value)?, d.prob(&plain)?, d.log_prob(&plain)?] {
            require!(
                got.dtype() == float,
                "built from {float}, a value of {drawn} scores as {}",
                got.dtype()
            );
        }
    }
    Ok(())
}
