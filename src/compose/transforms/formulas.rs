//! The built-in scalar transforms on unrounded points.
//! each of which keeps a point's offset from its origin. So no image saturates.

use crate::compose::toolkit::*;

/// Each takes a curve's parameters, padded with zeros.
pub(crate) struct Formulas {
    pub(super) image: fn([f64; 2], Precise) -> Precise,
    pub(super) preimage: fn([f64; 2], Precise) -> Precise,
    /// The log of the slope, where that at the rounded point would not do.
    pub(super) ln_slope: Option<fn([f64; 2], Precise) -> f64>,
    pub(super) is_affine: bool,
}

impl Formulas {
    const fn new(
        image: fn([f64; 2], Precise) -> Precise,
        preimage: fn([f64; 2], Precise) -> Precise,
    ) -> Self {
        Self { image, preimage, ln_slope: None, is_affine: false }
    }
}

fn sigmoid(x: Precise) -> Precise {
    (-x).exp().shifted(1.0).recip()
}

fn logit(y: Precise) -> Precise {
    -y.recip().shifted(-1.0).ln()
}

/// Whether a point is above `middle`. The points near one origin all give the same answer.
fn is_above(x: Precise, middle: f64, near: f64) -> bool {
    middle < if x.offset.value.abs() < near { x.origin() } else { x.value() }
}

pub(super) const AFFINE: Formulas = Formulas {
    is_affine: true,
    ..Formulas::new(
        |[loc, scale], x| x.scaled(scale, false).shifted(loc),
        |[loc, scale], y| y.shifted(-loc).scaled(scale, true),
    )
};
pub(super) const EXP: Formulas = Formulas::new(|_, x| x.exp(), |_, y| y.ln());
pub(super) const SIGMOID: Formulas = Formulas::new(|_, x| sigmoid(x), |_, y| logit(y));
pub(super) const SOFTPLUS: Formulas = Formulas::new(
    |_, x| if x.value() > 50.0 { x } else { x.exp().shifted(1.0).ln() },
    |_, y| if y.value() > 50.0 { y } else { y.exp().shifted(-1.0).ln() },
);
pub(super) const TANH: Formulas = Formulas::new(
    |_, x| sigmoid(x.scaled(2.0, false)).scaled(2.0, false).shifted(-1.0),
    |_, y| logit(y.shifted(1.0).scaled(0.5, false)).scaled(0.5, false),
);
pub(super) const POWER: Formulas = Formulas {
    ln_slope: Some(|[exponent, _], x| {
        ln(exponent.abs()) + weighted(exponent - 1.0, x.ln().value())
    }),
    ..Formulas::new(
        |[exponent, _], x| x.ln().scaled(exponent, false).exp(),
        |[exponent, _], y| y.ln().scaled(exponent, true).exp(),
    )
};
/// Between two ends it works from the nearer.
pub(super) const INTERVAL: Formulas = Formulas::new(
    |[low, high], x| {
        let from = |end: f64, x| {
            sigmoid(x).scaled(low.midpoint(high) - end, false).scaled(2.0, false).shifted(end)
        };
        match (low.is_finite(), high.is_finite()) {
            (true, true) if is_above(x, 1.0, 0.5) => from(high, -x),
            (true, true) => from(low, x),
            (true, false) => x.exp().shifted(low),
            (false, true) => (-(-x).exp()).shifted(high),
            (false, false) => x,
        }
    },
    |[low, high], y| {
        let from = |end: f64| {
            logit(y.shifted(-end).scaled(0.5, false).scaled(low.midpoint(high) - end, true))
        };
        match (low.is_finite(), high.is_finite()) {
            (true, true) if is_above(y, low.midpoint(high), 0.2 * high.midpoint(-low)) => {
                -from(high)
            }
            (true, true) => from(low),
            (true, false) => y.shifted(-low).ln(),
            (false, true) => -(-y.shifted(-high)).ln(),
            (false, false) => y,
        }
    },
);
