//! What people ask of a distribution once they have it.
//!
//! Each function takes any scalar distribution, typed or by name. Its argument broadcasts with the batch, and its
//! results are f64 whatever the dtype of the parameters.

#[cfg(feature = "more-families")]
mod goodness;
mod intervals;
mod risk;
mod wide;

#[cfg(feature = "more-families")]
pub use goodness::{Test, kolmogorov_smirnov_test};
pub use intervals::{Ends, central_interval, shortest_interval};
pub use risk::{cumulative_hazard, expected_shortfall, hazard};
