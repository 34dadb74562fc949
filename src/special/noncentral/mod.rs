//! Gamma and beta laws whose first concentration is raised by a Poisson count.
//!
//! Unless its first terms are enough, a sum over that count starts at its largest term, which in a far
//! tail is nowhere near the Poisson's mode. A wide sum is taken with a stride,
//! as a trapezoid rule, so the cost is bounded.

mod mixture;
mod slopes;
mod tails;

pub(crate) use mixture::{Mixture, Point, poisson_mean};
pub(crate) use tails::marcum;
