//! Operations on unrounded points, for the places where rounding to an f64 would lose the answer: beside
//! a pole, beyond the range of floats, at a far location, or where a transform saturates.
//!
//! A wrapper implements [`Composite`](crate::api::raw::Composite) in terms of its parts. Any other distribution is a [`Leaf`](leaf::Leaf).

pub(crate) mod composite;
pub(crate) mod drawn;
pub(crate) mod events;
pub(crate) mod hazards;
pub(crate) mod landmarks;
pub(crate) mod leaf;
mod leaf_landmarks;
pub(crate) mod points;
pub(crate) mod query;
pub(crate) mod vanishing;
