//! What people ask of a distribution once they have it.
//!
//! Each function takes any distribution for which it has a meaning, typed or by name. Its arguments broadcast with the
//! batch, and its results are f64 whatever the dtype of the parameters.
//!
//! | task | see |
//! |---|---|
//! | check a fit | [`kolmogorov_smirnov_test`], [`two_sample_kolmogorov_smirnov_test`], [`anderson_darling_test`], [`chi_squared_test`], [`bootstrap_test`], [`qq_points`], [`rank_families`] |
//! | measure risk | [`expectation`], [`expectation_between`], [`expected_shortfall`], [`hazard`], [`cumulative_hazard`], [`central_interval`], [`shortest_interval`] |
//! | go on from a fit | [`profile_interval`], [`profile_interval_of`], [`fit_groups`], [`masked_log_prob_sum`] |
//! | filter, or regress on a Gaussian process | [`normal`] |
//! | train and decode | [`entropy_grad`], [`kl_divergence_grad`], [`Logits`] |
//! | simulate with less noise | [`Inversion`] |

mod boxes;
mod differences;
mod fitting;
mod goodness;
mod information;
mod intervals;
mod inversion;
mod logits;
pub mod normal;
mod null_laws;
mod risk;
mod sobol;
mod statistics;
mod wide;

pub use fitting::{
    Ranking, fit_groups, masked_log_prob_sum, profile_interval, profile_interval_of, rank_families,
};
pub use goodness::{
    QqPoints, Test, anderson_darling_test, bootstrap_test, chi_squared_test,
    kolmogorov_smirnov_test, qq_points, two_sample_kolmogorov_smirnov_test,
};
pub use information::{entropy_grad, kl_divergence_grad};
pub use intervals::{Ends, central_interval, shortest_interval};
pub use inversion::Inversion;
pub use logits::Logits;
pub use risk::{cumulative_hazard, expectation, expectation_between, expected_shortfall, hazard};
pub use statistics::Statistic;
