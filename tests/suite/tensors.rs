//! `AnyTensor`, constants and sparse tensors.

use variate::ErrorKind::{Dtype, Shape, Value};
use variate::num_complex::{Complex32, Complex64};
use variate::prelude::*;
use variate::{Result, constant, half::f16, sparse_to_dense};

use crate::errors::fails;

#[test]
fn arrays_go_in_and_out_without_a_copy() -> Result<()> {
    let array = array![[1i16, 2], [3, 4]].reversed_axes();
    let address = array.as_ptr();
    let tensor = AnyTensor::from(array);
    assert_eq!(tensor.view::<i16>()?.as_ptr(), address);
    fails(tensor.view::<f32>(), Dtype, "holds i16, not f32");
    assert_eq!(tensor.clone().reshape(4)?, [1i16, 3, 2, 4].into());
    assert_eq!(tensor.into_array::<i16>()?.as_ptr(), address);
    fails(AnyTensor::from_flat(vec![1, 2, 3], [2, 2]), Shape, "4 elements, but the data 3");
    for &dtype in DType::ALL {
        let zeros = AnyTensor::zeros(dtype, [2, 3])?;
        assert_eq!((zeros.dtype(), zeros.len()), (dtype, 6));
    }
    fails(AnyTensor::zeros(DType::STRING, [1 << 20, 1 << 20, 1 << 10]), Shape, "shape");
    Ok(())
}

#[test]
fn casts_are_checked() -> Result<()> {
    let numeric = DType::ALL.iter().filter(|dtype| **dtype != DType::STRING);
    for (&from, &to) in numeric.clone().flat_map(|from| numeric.clone().map(move |to| (from, to))) {
        assert_eq!(AnyTensor::from([0, 1]).cast(from)?.cast(to)?.cast(DType::I32)?, [0, 1].into());
    }
    assert_eq!(AnyTensor::from(i64::MAX).cast(DType::U64)?, (i64::MAX as u64).into());
    assert_eq!(
        AnyTensor::from([2049.0, f64::INFINITY]).cast(DType::F16)?,
        [f16::from_f32(2048.0), f16::INFINITY].into()
    );
    // Rounded once: by way of f64 it would tie, and go down.
    assert_eq!(
        AnyTensor::from((1u64 << 60) + (1 << 36) + 1).cast(DType::F32)?,
        ((1u64 << 60) as f32).next_up().into()
    );
    assert_eq!(
        AnyTensor::from(Complex64::new(1.0, 2.0)).cast(DType::COMPLEX64)?,
        Complex32::new(1.0, 2.0).into()
    );
    fails(AnyTensor::from([[1, 300]]).cast(DType::U8), Dtype, "u8 cannot hold x[0, 1] = 300");
    fails(AnyTensor::from(-1).cast(DType::U64), Dtype, "-1");
    fails(AnyTensor::from(2).cast(DType::BOOL), Dtype, "2");
    fails(AnyTensor::from(0.5).cast(DType::I32), Dtype, "0.5");
    fails(AnyTensor::from(f32::NAN).cast(DType::I32), Dtype, "NaN");
    fails(AnyTensor::from(2f64.powi(63)).cast(DType::I64), Dtype, "i64");
    fails(AnyTensor::from(1e5).cast(DType::F16), Dtype, "100000");
    fails(AnyTensor::from(Complex32::I).cast(DType::F32), Dtype, "imaginary");
    fails(AnyTensor::from(1).cast(DType::STRING), Dtype, "string");
    Ok(())
}

#[test]
fn constants() -> Result<()> {
    assert_eq!(constant([7]).build()?, 7.into());
    assert_eq!(constant(vec![1.5, 2.5]).build()?.shape(), [2]);
    let filled = constant(2).dims([2, 1]).dtype(DType::F32).name("twos").build()?;
    assert_eq!(filled, AnyTensor::from([[2.0f32], [2.0]]).with_name("twos"));
    assert_eq!(constant(["a".to_owned()]).build()?.dtype(), DType::STRING);
    fails(constant([1, 2, 3]).dims([2, 2]).build(), Shape, "[2, 2]");
    fails(constant(1.5).dtype(DType::I32).build(), Dtype, "1.5");
    Ok(())
}

#[test]
fn sparse_tensors() -> Result<()> {
    assert_eq!(
        sparse_to_dense([[1i16, 2], [0, 0]], [5, 7], [2, 3])?,
        array![[7, 0, 0], [0, 0, 5]].into_dyn()
    );
    assert_eq!(sparse_to_dense([2u64, 0], true, [3])?, array![true, false, true].into_dyn());
    assert_eq!(sparse_to_dense([0u8; 0], [0.0; 0], [1, 2])?, array![[0.0, 0.0]].into_dyn());
    let words = AnyTensor::from_sparse(AnyTensor::from([1i8]), &["a".to_owned()].into(), [2i64])?;
    assert_eq!(words, [String::new(), "a".into()].into());
    fails(sparse_to_dense([[0, 3]], [1], [2, 3]), Value, "indices[0] = [0, 3] is out of range");
    fails(sparse_to_dense([-1], [1], [2]), Value, "out of range");
    fails(sparse_to_dense([1, 0, 1], 1, [2]), Value, "indices[2] = [1] repeats indices[0]");
    fails(sparse_to_dense([[0, 0]], [1, 2], [2, 3]), Shape, "values of shape [1]");
    fails(sparse_to_dense([[0, 0]], [1], [2]), Shape, "[n, 1]");
    fails(sparse_to_dense([0], [1], [-2]), Shape, "lengths");
    fails(sparse_to_dense([[0, 0]], [1], [i64::MAX, 9]), Shape, "too many");
    fails(AnyTensor::from_sparse([0.0], &[1].into(), [2]), Dtype, "integers");
    Ok(())
}
