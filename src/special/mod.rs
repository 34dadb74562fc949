//! Special functions on tensors.
//!
//! Arguments broadcast, and share one float type, which is also the result's. Everything is
//! computed in f64 and rounded once, at a cost for each element that is bounded whatever the
//! arguments. A NaN gives NaN; any other argument outside a function's domain is an error.
//!
//! ```
//! use variate::special;
//!
//! let tails = special::ln_gamma_q(2.0f64, [1.0, 800.0])?;
//! assert!((tails[1] + 793.314_139_052_931_6).abs() < 1e-10);
//! # Ok::<(), variate::Error>(())
//! ```

pub(crate) mod bessel;
pub(crate) mod bessel_orders;
mod chance;
pub(crate) mod coefficients;
pub(crate) mod complex;
pub(crate) mod differences;
pub(crate) mod digamma;
mod dual;
pub(crate) mod even_rule;
pub(crate) mod extended;
pub(crate) mod falling;
pub(crate) mod gaps;
pub(crate) mod gaussian;
pub(crate) mod growth;
pub(crate) mod hump;
pub(crate) mod hyperbola;
pub(crate) mod hyperbolic;
pub(crate) mod incomplete;
pub(crate) mod logs;
pub(crate) mod noncentral;
mod on_tensors;
pub(crate) mod ordinary_beta;
pub(crate) mod ordinary_gamma;
pub(crate) mod outward;
pub(crate) mod peaks;
pub(crate) mod polygamma;
pub(crate) mod precise;
pub(crate) mod quadrature;
pub(crate) mod range;
pub(crate) mod saddle;
pub(crate) mod smirnov;
pub(crate) mod solve;
pub(crate) mod sum;
pub(crate) mod tail;
mod tangent;
pub(crate) mod two_sided;
pub(crate) mod velocity;
pub(crate) mod zeta;
pub(crate) mod zolotarev;

pub(crate) use chance::Chance;
pub(crate) use dual::{Dual, MAX_PARAMETERS};
pub use on_tensors::*;
pub(crate) use precise::{Precise, Wide};
pub(crate) use sum::Sum;
pub(crate) use tail::{Tail, TailMass, is_negative, settled};
pub(crate) use tangent::Tangent;

pub(crate) use crate::simd::HALF_LN_TAU;

/// The Euler-Mascheroni constant.
pub(crate) const EULER: f64 = 0.577_215_664_901_532_9;
