//! One free number of a fit.

use crate::api::role::Role;

use crate::simd::scalar::{exp, ln, ln_1p};
use crate::special::logs::of::{logit, sigmoid};
use crate::special::saddle::ln_ratio;

/// The scale on which a number moves without constraint.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Chart {
    Linear,
    /// The log of its distance above this.
    Log(f64),
    /// The logit of its place between these.
    Logit(f64, f64),
}

impl Chart {
    /// The number that is `step` further along the scale.
    pub(super) fn moved(self, x: f64, step: f64) -> f64 {
        match self {
            _ if step == 0.0 => x,
            Self::Linear => x + step,
            Self::Log(low) => low + (x - low) * exp(step),
            Self::Logit(low, high) => {
                low + (high - low) * sigmoid(logit((x - low) / (high - low)) + step)
            }
        }
    }

    /// The step from one number to another.
    pub(super) fn step(self, from: f64, to: f64) -> f64 {
        match self {
            Self::Linear => to - from,
            Self::Log(low) => ln_ratio(to - low, from - low),
            Self::Logit(low, high) if (to - from).abs() < 0.5 * (high - from) => {
                ln_ratio(to - low, from - low) - ln_1p((from - to) / (high - from))
            }
            Self::Logit(low, high) => {
                logit((to - low) / (high - low)) - logit((from - low) / (high - low))
            }
        }
    }

    /// The derivative of the number along the scale.
    pub(super) fn slope(self, x: f64) -> f64 {
        match self {
            Self::Linear => 1.0,
            Self::Log(low) => x - low,
            Self::Logit(low, high) => (x - low) * (high - x) / (high - low),
        }
    }

    /// The numbers that the scale tends to.
    pub(super) fn limits(self) -> [f64; 2] {
        match self {
            Self::Linear => [f64::NEG_INFINITY, f64::INFINITY],
            Self::Log(low) => [low, f64::INFINITY],
            Self::Logit(low, high) => [low, high],
        }
    }

    pub(super) fn is_logit(self) -> bool {
        matches!(self, Self::Logit(..))
    }
}

/// An end or a kink of the density that one axis alone moves. The likelihood is not smooth where it passes a
/// number of the data.
#[derive(Clone, Copy)]
pub(super) struct Landmark {
    /// Its place among the distribution's landmarks.
    pub place: usize,
    /// For an end, the place of the other one.
    pub partner: Option<usize>,
    /// Whether its position is the axis's number itself.
    pub is_direct: bool,
}

#[derive(Clone)]
pub(super) struct Axis {
    /// The float parameter that it sets, and the elements that it sets alike.
    pub param: usize,
    pub elements: Vec<usize>,
    pub role: Role,
    pub chart: Chart,
    /// A long step, on a linear chart near 0.
    pub unit: f64,
    /// For each limit of the chart, whether it is a valid value itself, as a chance of 0 is.
    pub is_closed: [bool; 2],
    pub landmark: Option<Landmark>,
}

impl Axis {
    /// A long step from `x`.
    pub(super) fn reach(&self, x: f64) -> f64 {
        if self.chart == Chart::Linear { self.unit.max(x.abs()) } else { 1.0 }
    }

    /// The log of the number of long steps between two numbers; on a curved chart, that number itself.
    pub(super) fn travel(&self, from: f64, to: f64) -> f64 {
        let step = self.chart.step(from, to).abs();
        if self.chart == Chart::Linear { ln(1.0 + step / self.reach(from)) } else { step }
    }

    /// The step to the next float.
    pub(super) fn resolution(&self, x: f64) -> f64 {
        (x.abs().next_up() - x.abs()) / self.chart.slope(x)
    }
}

/// What keeps an axis out of Newton's steps.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Hold {
    Free,
    /// It is at a closed limit, or its landmark is at a number of the data.
    Pinned,
    /// The floats there are too far apart for its step.
    Coarse,
    /// It has run up against this other axis, and moves with it.
    Follows(usize),
}

/// The number of each axis, and what holds it.
#[derive(Clone)]
pub(super) struct State {
    pub x: Vec<f64>,
    pub holds: Vec<Hold>,
}

impl State {
    pub(super) fn free(&self) -> Vec<usize> {
        (0..self.x.len()).filter(|&i| self.holds[i] == Hold::Free).collect()
    }

    /// With one axis changed.
    pub(super) fn with(&self, axis: usize, x: f64, hold: Hold) -> Self {
        let mut state = self.clone();
        (state.x[axis], state.holds[axis]) = (x, hold);
        state
    }

    /// The axis whose number this one has: itself, or the one that it follows.
    pub(super) fn leader(&self, axis: usize) -> usize {
        if let Hold::Follows(leader) = self.holds[axis] { leader } else { axis }
    }
}
