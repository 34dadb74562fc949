//! The traits, constraints as data, and the drivers that run families over tensors.

mod abilities;
mod constraint;
mod declare;
mod element;
mod engine;
mod ext;
mod family;
pub(crate) mod finite;
mod interval;
mod law;
mod newton;
mod params;
mod raw;
pub(crate) mod rows;
mod sampling;
mod scoring;
pub(crate) mod shell;
mod support;
mod tails;

pub use abilities::{Moment, Moments, MomentsExt, TailOp, Tails, TailsExt, Univariate};
pub use constraint::{Constraint, Parameter};
pub(crate) use constraint::{Relation, check_params};
pub(crate) use declare::family;
pub(crate) use engine::{Builtin, Engine, Form, Method};
pub use ext::DistributionExt;
pub(crate) use family::{Elementwise, Family};
pub(crate) use law::{Closed, Law};
pub use params::{ParamValues, Params};
pub(crate) use raw::forward_raw;
pub use raw::{Distribution, RawDistribution};
pub use support::{Bound, Support};
