//! The promises of `docs/streams.md`: seeded values, and what users have stored, stay as released.
//!
//! `VARIATE_PIN=1` pins the cases that are new, and renews `results`, which are no promise: they only
//! show that every CPU gives the same bits. Nothing renews any other pin.

#![allow(clippy::disallowed_methods)]

#[path = "../suite/common.rs"]
#[allow(dead_code, clippy::disallowed_methods)]
mod common;

mod draws;
mod pins;
mod stored;
mod typed;
