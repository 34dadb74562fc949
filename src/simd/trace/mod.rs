//! Formulas as WGSL: a [`Real`](super::Real) that writes down its operations instead of doing them.
//!
//! WGSL leaves overflow, infinities and NaN undefined, may flush subnormals, and may reassociate. So a
//! traced number is always finite, and carries a *doubt*: a condition under which it means nothing,
//! and the CPU must step in. Bounds on the sizes are kept while tracing, and an operation that might
//! leave the range first doubts its operands. Further conditions say where a number in doubt is surely infinite.

mod infinite;
mod logic;
mod number;
mod text;

pub(crate) use number::Traced;

/// The function `name` of this many values of the shaders' type `Lane`. It gives one, or an array of several. Unless it
/// `takes_infinities`, an infinite argument is only in doubt, which needs less code.
pub(crate) fn function<const FAST: bool>(
    name: &str,
    arguments: usize,
    takes_infinities: bool,
    formula: impl FnOnce(&[Traced<FAST>]) -> Vec<Traced<FAST>>,
) -> String {
    text::start();
    let argument = |i| Traced::of_lane(&format!("a{i}"), takes_infinities);
    let results = formula(&Vec::from_iter((0..arguments).map(argument)));
    let results: Vec<_> = results.into_iter().map(Traced::to_lane).collect();
    let (kind, result) = match &results[..] {
        [only] => ("Lane".into(), only.clone()),
        all => (format!("array<Lane, {}>", all.len()), format!("array({})", all.join(", "))),
    };
    let arguments: Vec<_> = (0..arguments).map(|i| format!("a{i}: Lane")).collect();
    let (arguments, body) = (arguments.join(", "), text::finish());
    format!("fn {name}({arguments}) -> {kind} {{\n{body}return {result};\n}}\n")
}
