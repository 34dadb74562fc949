//! Distributions made of distributions. Each works on tensors, through the operations of its parts.

mod blend;

mod cells;
mod censored;
mod expectation;
mod independent;
mod joined;

mod composite;
mod intervals;
mod limits;
mod mixture;
mod own;
mod parts;
mod paths;
mod toolkit;
mod transformed;
pub mod transforms;
mod truncated;
mod unrounded;
mod wrapper;
mod zeros;

pub use censored::Censored;
pub(crate) use expectation::function::integral_of;
pub use independent::Independent;
pub use joined::Joined;
pub use mixture::{Components, Mixture};
pub(crate) use mixture::{responsibilities_shape, write_responsibilities};
pub(crate) use transformed::Shared;
pub use transformed::Transformed;
pub use truncated::Truncated;
pub use zeros::{Hurdle, ZeroInflated};
