//! A spec, whichever format it is written in.

use super::numbers::Numbers;
use crate::dtype::DType;
use crate::error::{Result, error};

pub(super) const VERSION: u32 = 1;

/// Wrappers nest no deeper, since each level may multiply the time of a tail.
pub(super) const MAX_NESTING: usize = 10;

/// A spec as read, before validation: of a distribution, or of a transform.
#[derive(Default)]
#[expect(missing_debug_implementations, reason = "no user can name it")]
pub struct Spec {
    pub(super) family: String,
    pub(super) params: Vec<(String, Value)>,
    pub(super) dtype: Option<DType>,
    pub(super) sample_dtype: Option<DType>,
}

pub(super) enum Value {
    Numbers(Numbers),
    Family(Spec),
    Transform(Spec),
    List(Vec<Value>),
}

pub(super) fn deeper(depth: usize) -> Result<usize> {
    if depth < MAX_NESTING {
        Ok(depth + 1)
    } else {
        Err(error!(Spec, "a spec is nested more than {MAX_NESTING} deep"))
    }
}

pub(super) fn check_version(version: i128) -> Result<()> {
    match version == i128::from(VERSION) {
        true => Ok(()),
        false => Err(error!(
            Spec,
            "the spec has version {version}, but this release reads version {VERSION}"
        )),
    }
}
