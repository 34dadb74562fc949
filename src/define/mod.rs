//! Families of your own, with all that the built-in ones have.
//!
//! [`family!`](crate::family) declares the type, and [`Family`] gives its formulas. The
//! [guide](crate::guide::own_families) has the defaults, their accuracy and their limits.
//!
//! ```
//! use variate::{define::*, prelude::*};
//!
//! variate::family! {
//!     /// Lindley's lifetimes, whose hazard rises to a limit.
//!     pub continuous Lindley "lindley" {
//!         /// From that limit.
//!         new(rate: Positive as Rate);
//!     }
//! }
//!
//! impl Family<1> for Lindley {
//!     const SUPPORT: Support = Support::NON_NEGATIVE;
//!
//!     fn log_prob<R: Real>([rate]: [R; 1], x: R) -> Sum<R> {
//!         Sum::of(rate.ln() * 2.0) - rate.ln_1p() + x.ln_1p() - rate * x
//!     }
//! }
//!
//! let lives = Lindley::new(1.0f64)?;
//! assert!((lives.log_sf_one(50.0)? - (26f64.ln() - 50.0)).abs() < 1e-10);
//! let fit = Lindley::<f64>::fit(lives.sample(&mut Stream::new(1), 1000)?)?;
//! assert!((fit.distribution.param_one("rate")? - 1.0).abs() < 0.1);
//! # Ok::<(), variate::Error>(())
//! ```

mod declare;
pub(crate) mod derived;
pub(crate) mod family;
pub(crate) mod link;
pub(crate) mod member;
pub(crate) mod observations;
pub(crate) mod sample;
pub(crate) mod task;
pub(crate) mod typed;
pub(crate) mod vector;

pub use self::derived::{ByParameters, ByVariable, ChangeOfParameters, ChangeOfVariable};
pub use self::family::Family;
pub use self::sample::Sample;
pub use self::typed::ScalarFamily;
pub use self::vector::VectorFamily;
pub use crate::api::constraint::Relation;
pub use crate::api::operations::Summary;
pub use crate::api::role::Role;
#[doc(no_inline)]
pub use crate::api::support::{Bound, Support};
pub use crate::random::Noise;
pub use crate::random::draws::Draws;
pub use crate::simd::real::{Mask, Real};
pub use crate::special::sum::Sum;
pub use crate::special::tail::{Tail, TailMass};

/// Functions of one f64 that give the same bits everywhere, which those of the standard library do not.
pub mod scalar {
    pub use crate::simd::scalar::{atan, exp, exp_m1, ln, ln_1p, ln_gamma, sin_cos};
}

/// What the code that [`family!`](crate::family) writes refers to. It may change in any release.
#[doc(hidden)]
pub mod expansion {
    pub use super::typed::{
        Declared, Estimable, Typed, copied, display, draw, general, number, related, score,
    };
    pub use super::vector::vector_driver;
    pub use crate::api::raw::Structure;
    pub use crate::drivers::elementwise::compiled::Interpreted;
    pub use crate::drivers::elementwise::table::FamilyTable;
    pub use crate::drivers::instance::{AnyDriver, Form, Instance};
    pub(crate) use crate::drivers::joint::driver::JointDriver;
}
