//! Formulas as data.
//!
//! A formula is run once on numbers that write down their operations. The resulting tape is then interpreted on
//! columns, or printed as a shader. Every step is correctly rounded and none is reordered, so the bits are those of
//! the formula compiled.

mod interpreter;
mod kernel;
mod program;
mod record;
#[cfg(feature = "gpu")]
mod replay;
#[cfg(feature = "gpu")]
pub(crate) mod shader;
mod steps;

pub(crate) use kernel::{CompiledLoops, Kernel};
pub(crate) use program::Program;
pub(crate) use record::{Recorded, record};
pub(crate) use steps::Tape;
