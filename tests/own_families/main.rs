//! Families that are defined outside the crate. Registering one is seen by the whole process, so these tests are a
//! program of their own.

#![allow(clippy::disallowed_methods, missing_docs)]

mod abilities;
mod defaults;
pub mod families;

/// Fails unless each number is within a relative bound, which is absolute below `floor`.
#[track_caller]
fn assert_near<'a>(
    what: impl std::fmt::Display,
    got: impl IntoIterator<Item = &'a f64>,
    want: &[f64],
    [bound, floor]: [f64; 2],
) {
    let got: Vec<_> = got.into_iter().copied().collect();
    let is_near = |(got, want): (&f64, &f64)| {
        got == want
            || got.is_nan() && want.is_nan()
            || want.is_finite() && (got - want).abs() <= bound * want.abs().max(floor)
    };
    assert!(
        got.len() == want.len() && got.iter().zip(want).all(is_near),
        "{what}: {got:?}, not {want:?}"
    );
}
