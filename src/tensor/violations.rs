//! Finding the elements that break a condition, for parameter validation and for checks.

use std::cmp::Ordering;

use super::TensorRef;
use super::reduce::Extent;
use super::shape::{Shape, broadcast_all, indexed, project, unravel};
use super::walk::Walker;
use crate::dtype::{MAX_COUNT, Scalar};
use crate::error::{Result, error};
use crate::simd::vectorized;

/// A condition on two broadcast tensors, `x` and `y`. NaN meets none, unless it says so.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Condition {
    Less,
    LessOrEqual,
    /// `|x| < y`.
    SizeLess,
    Equal,
    /// `|x - y| <= absolute + relative |y|`, or equal infinities.
    Near {
        absolute: f64,
        relative: f64,
    },
    /// `x` lies in this closed interval; `y` is ignored.
    Within(f64, f64),
    /// `x` is finite and not 0; `y` is ignored.
    FiniteNonZero,
    /// `Within`, or NaN.
    NotOutside(f64, f64),
    /// `LessOrEqual`, or NaN.
    NotAbove,
}

impl Condition {
    #[inline(always)]
    fn holds(self, x: f64, y: f64) -> bool {
        match self {
            Self::Less => x < y,
            Self::LessOrEqual => x <= y,
            Self::SizeLess => x.abs() < y,
            Self::Equal => x == y,
            Self::Near { absolute, relative } => {
                // `max` drops the NaN of an infinite tolerance times 0.
                let close = (x - y).abs() <= absolute + (relative * y.abs()).max(0.0);
                (x == y) | (close & x.is_finite() & y.is_finite())
            }
            Self::Within(low, high) => (low <= x) & (x <= high),
            Self::FiniteNonZero => x.is_finite() & (x != 0.0),
            Self::NotOutside(low, high) => !((x < low) | (x > high)),
            Self::NotAbove => (x <= y) | x.is_nan() | y.is_nan(),
        }
    }

    fn holds_exactly(self, x: Scalar, y: Scalar) -> bool {
        match (self, x.to_integer().zip(y.to_integer())) {
            (Self::Less, _) => x < y,
            (Self::LessOrEqual, _) => x <= y,
            (Self::Equal, _) => x.partial_cmp(&y) == Some(Ordering::Equal),
            (Self::Near { absolute, relative }, Some((i, j))) => {
                i.abs_diff(j) as f64 <= absolute + (relative * y.to_f64().abs()).max(0.0)
            }
            (Self::Near { .. }, None)
            | (Self::SizeLess | Self::FiniteNonZero | Self::NotOutside(..) | Self::NotAbove, _) => {
                self.holds(x.to_f64(), y.to_f64())
            }
            (Self::Within(low, high), _) => Scalar::Float(low) <= x && x <= Scalar::Float(high),
        }
    }

    /// Looks at every element, and keeps the indices of the first `keep` that fail.
    pub(crate) fn violations(
        self,
        x: &TensorRef<'_>,
        y: &TensorRef<'_>,
        keep: usize,
    ) -> Result<Violations> {
        let (shape, inputs) = (broadcast_all([x.shape(), y.shape()])?, [x, y]);
        let walker = Walker::new(&inputs, &shape)?;
        let mut found = Violations { count: 0, total: shape.iter().product(), first: Vec::new() };
        // A 64-bit integer past 2^53 is rounded in its column, so it is looked up again.
        let exact =
            if x.dtype().is_floating() && y.dtype().is_floating() { f64::NAN } else { MAX_COUNT };
        walker.blocks::<f64>(0..found.total, 0, &mut |block| {
            let pairs = || block.inputs[0].iter().zip(block.inputs[1]);
            let rounded = |x: f64, y: f64| (x.abs() >= exact) | (y.abs() >= exact);
            let clean = vectorized(
                &mut (),
                #[inline(always)]
                |()| {
                    let mut clean = true;
                    for (&x, &y) in pairs() {
                        clean &= self.holds(x, y) & !rounded(x, y);
                    }
                    clean
                },
            );
            for ((&x, &y), position) in pairs().zip(block.start..).take_while(|_| !clean) {
                let holds = match rounded(x, y) {
                    true => self.holds_exactly(walker.at(0, position), walker.at(1, position)),
                    false => self.holds(x, y),
                };
                found.count += usize::from(!holds);
                if !holds && found.first.len() < keep {
                    found.first.push(unravel(position, &shape));
                }
            }
            Ok(())
        })?;
        Ok(found)
    }
}

pub(crate) struct Violations {
    pub count: usize,
    pub total: usize,
    /// Indices in the broadcast shape.
    pub first: Vec<Shape>,
}

/// `rate[1, 0] = -2`: the element of `tensor` that broadcasting sends to `index`.
pub(crate) fn describe(name: &str, tensor: &TensorRef<'_>, index: &[usize]) -> String {
    let value = tensor.printable(tensor.broadcast_at(index));
    format!("{} = {value}", indexed(name, &project(index, tensor.shape())))
}

/// The two elements that fail a condition. Where the shortest digits of their dtypes would seem to
/// meet it, as 0.1 in f32 and in f64 do, they are given in full.
pub(crate) fn describe_both(
    condition: Condition,
    operands: [(&str, &TensorRef<'_>); 2],
    index: &[usize],
) -> [String; 2] {
    let [x, y] = operands.map(|(_, tensor)| tensor.printable(tensor.broadcast_at(index)));
    operands.map(|(name, tensor)| match condition.holds_exactly(x, y) {
        true => format!(
            "{} = {}",
            indexed(name, &project(index, tensor.shape())),
            tensor.broadcast_at(index)
        ),
        false => describe(name, tensor, index),
    })
}

/// The closed range of an argument, and the same in words.
#[derive(Clone, Copy)]
pub(crate) struct Domain(pub f64, pub f64, pub &'static str);

impl Domain {
    pub(crate) const PROBABILITY: Self = Self(0.0, 1.0, "between 0 and 1");
}

/// Checks an argument, in which NaN is allowed.
pub(crate) fn expect_within(
    name: &str,
    tensor: &TensorRef<'_>,
    Domain(low, high, rule): Domain,
) -> Result<()> {
    if (low, high) == (f64::NEG_INFINITY, f64::INFINITY)
        || Extent::of(tensor).is_ok_and(|own| low <= own.low && own.high <= high)
    {
        return Ok(());
    }
    match Condition::NotOutside(low, high).violations(tensor, tensor, 1)?.first.first() {
        Some(index) => {
            Err(error!(Value, "`{name}` must be {rule}, but {}", describe(name, tensor, index)))
        }
        None => Ok(()),
    }
}
