//! Where a traced number is surely infinite, by IEEE's rules.

use std::ops::Neg;

use super::logic::{Bit, Verdict};

/// The conditions for plus and for minus infinity. Under both the number is in doubt too.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Infinite {
    pub above: Bit,
    pub below: Bit,
}

/// An operand, with its doubt.
type Operand = (Infinite, Bit);

impl Neg for Infinite {
    type Output = Self;

    fn neg(self) -> Self {
        Self { above: self.below, below: self.above }
    }
}

impl Infinite {
    pub(super) const NEVER: Self = Self { above: Bit::NO, below: Bit::NO };

    pub(super) fn of_constant(value: f32) -> Self {
        Self {
            above: Bit::Known(value == f32::INFINITY),
            below: Bit::Known(value == f32::NEG_INFINITY),
        }
    }

    pub(super) fn either(self) -> Bit {
        self.above | self.below
    }

    pub(super) fn abs(self) -> Self {
        Self { above: self.either(), below: Bit::NO }
    }

    pub(super) fn sum([(a, a_doubt), (b, b_doubt)]: [Operand; 2]) -> Self {
        if [a, b] == [Self::NEVER; 2] {
            return a;
        }
        let side = |a: Bit, b: Bit| a & (!b_doubt | b) | b & !a_doubt;
        Self { above: side(a.above, b.above), below: side(a.below, b.below) }
    }

    pub(super) fn pick(test: Verdict, yes: Self, no: Self) -> Self {
        let side = |yes, no| match test.holds.pick(yes, no) {
            Bit::Known(false) => Bit::NO,
            chosen => !test.doubt & chosen,
        };
        Self { above: side(yes.above, no.above), below: side(yes.below, no.below) }
    }

    /// A comparison, given the verdict where both sides are finite.
    pub(super) fn compare(
        sides: [Operand; 2],
        operation: fn(&f32, &f32) -> bool,
        finite: Verdict,
    ) -> Verdict {
        // That verdict allows for infinite constants.
        if sides.iter().all(|side| matches!(side.0.either(), Bit::Known(_))) {
            return finite;
        }
        let [first, second] =
            sides.map(|(own, doubt)| [(-1.0, own.below), (0.0, !doubt), (1.0, own.above)]);
        let (mut holds, mut fails) = (Bit::NO, Bit::NO);
        for ((a, is_a), (b, is_b)) in first.into_iter().flat_map(|a| second.map(|b| (a, b))) {
            let outcome = if operation(&a, &b) { &mut holds } else { &mut fails };
            if a != 0.0 || b != 0.0 {
                *outcome = *outcome | is_a & is_b;
            }
        }
        let is_settled = holds | fails;
        Verdict { holds: holds | !is_settled & finite.holds, doubt: finite.doubt & !is_settled }
    }
}
