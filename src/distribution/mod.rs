//! The traits, constraints as data, and the drivers that run families over tensors.

mod abilities;
mod as_rand;
pub(crate) mod censoring;
mod chunks;
mod constraint;
mod declare;
pub(crate) mod defaults;
pub(crate) mod element;
mod engine;
mod ext;
mod family;
pub(crate) mod finite;
pub(crate) mod gradient;
mod interval;
pub(crate) mod inversion;
pub(crate) mod joint;
mod law;
pub(crate) mod lookup;
mod newton;
pub(crate) mod params;
pub(crate) mod precise;
mod raw;
mod role;
pub(crate) mod rows;
pub(crate) mod sampling;
mod scoring;
#[cfg(feature = "gpu")]
mod shaders;
pub(crate) mod shell;
pub(crate) mod shortcut;
mod structure;
mod summary;
mod support;
mod tails;

pub use abilities::{Moment, Moments, MomentsExt, TailOp, Tails, TailsExt, Univariate};
pub use as_rand::AsRand;
pub use censoring::{CensoredData, Mark};
#[cfg(feature = "gpu")]
pub(crate) use chunks::CHUNK;
pub use constraint::{Constraint, Parameter};
pub(crate) use constraint::{Relation, check_params};
pub(crate) use declare::family;
pub(crate) use engine::{Builtin, Driver, Engine, Form, Method};
pub use ext::DistributionExt;
pub(crate) use family::{Elementwise, Family};
pub use gradient::{
    Grad, Gradient, GradientBuffer, GradientBuffers, GradientRequest, Gradients, GradientsExt,
    Quantity,
};
pub(crate) use law::{Closed, Law};
pub use params::{ParamValues, Params};
pub use raw::{Distribution, RawDistribution};
pub(crate) use raw::{forward_raw, unsupported};
pub(crate) use role::Role;
pub(crate) use structure::{Kind, Part, Structure, display, outline};
pub(crate) use summary::Summary;
pub use support::{Bound, Support};
