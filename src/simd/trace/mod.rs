//! Formulas as WGSL: a [`Real`](super::Real) that writes down its operations instead of doing them.
//!
//! WGSL leaves overflow, infinities and NaN undefined, may flush subnormals, and may reassociate. So a
//! traced number is always finite, and carries a *doubt*: a condition under which it means nothing,
//! and the CPU must step in. Bounds on the sizes are kept while tracing, and an operation that might
//! leave the range first doubts its operands.

mod logic;
mod number;
mod text;

pub(crate) use number::Traced;

/// The function `name` of this many values of the shaders' type `Lane`, which gives one.
pub(crate) fn function<const FAST: bool>(
    name: &str,
    arguments: usize,
    formula: impl FnOnce(&[Traced<FAST>]) -> Traced<FAST>,
) -> String {
    text::start();
    let result = formula(&Vec::from_iter((0..arguments).map(Traced::argument))).to_lane();
    let arguments: Vec<_> = (0..arguments).map(|i| format!("a{i}: Lane")).collect();
    let (arguments, body) = (arguments.join(", "), text::finish());
    format!("fn {name}({arguments}) -> Lane {{\n{body}return {result};\n}}\n")
}
