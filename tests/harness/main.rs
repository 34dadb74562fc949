//! Both error rates of the public harness: it passes what is right, and fails what is wrong.

#![allow(clippy::disallowed_methods)]

#[expect(dead_code)]
#[path = "../suite/common.rs"]
mod common;
mod contracts;
mod dtypes;
mod faulty;
mod foreign;
mod right;
mod zoo;
