//! The spec in formats that do not describe themselves, such as postcard.

use serde::{Deserialize, Serialize};

use super::{Numbers, Spec, VERSION, check_version};
use crate::dtype::{DType, Scalar};
use crate::error::Result;

/// The order of fields and variants is part of the format.
#[derive(Serialize, Deserialize)]
pub(super) struct Record {
    version: u32,
    family: String,
    params: Vec<(String, Tensor)>,
    dtype: Option<DType>,
    sample_dtype: Option<DType>,
}

#[derive(Serialize, Deserialize)]
enum Tensor {
    Floats { shape: Vec<usize>, data: Vec<f64> },
    Integers { shape: Vec<usize>, data: Vec<i64> },
}

pub(super) fn write(spec: &Spec) -> Record {
    let tensor = |Numbers { shape, data }: &Numbers| match data.first() {
        // Integer parameters are within 2^53, so they pass through f64 unharmed.
        Some(Scalar::Int(_)) => Tensor::Integers {
            shape: shape.clone(),
            data: data.iter().map(|n| n.to_f64() as i64).collect(),
        },
        _ => {
            Tensor::Floats { shape: shape.clone(), data: data.iter().map(|x| x.to_f64()).collect() }
        }
    };
    let params = spec.params.iter().map(|(name, value)| (name.clone(), tensor(value))).collect();
    Record {
        version: VERSION,
        family: spec.family.clone(),
        params,
        dtype: spec.dtype,
        sample_dtype: spec.sample_dtype,
    }
}

pub(super) fn read(
    Record { version, family, params, dtype, sample_dtype }: Record,
) -> Result<Spec> {
    check_version(version.into())?;
    let numbers = |tensor| match tensor {
        Tensor::Floats { shape, data } => {
            Numbers { shape, data: data.into_iter().map(Scalar::Float).collect() }
        }
        Tensor::Integers { shape, data } => {
            Numbers { shape, data: data.into_iter().map(|n| Scalar::Int(n.into())).collect() }
        }
    };
    let params = params.into_iter().map(|(name, tensor)| (name, numbers(tensor))).collect();
    Ok(Spec { family, params, dtype, sample_dtype })
}
