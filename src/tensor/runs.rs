//! Broadcasting in 32 bits, for the GPU: runs of positions over which an operand stays in one piece.

use super::gather::{Axes, axes};

/// No dispatch is longer, so an index plus a place on any axis up to this long fits 32 bits.
const LONG: usize = 1 << 30;

/// An operand's rows under broadcasting, in pieces of `rows`.
pub(crate) struct Walk {
    axes: Axes,
    rows: usize,
}

/// The least and greatest offset of the positions `first..=last`.
fn span(axes: &[(usize, usize)], first: usize, last: usize) -> (usize, usize) {
    let Some((&(len, stride), inner)) = axes.split_last() else { return (0, 0) };
    let size: usize = inner.iter().map(|axis| axis.0).product();
    let whole: usize = inner.iter().map(|(len, stride)| (len - 1) * stride).sum();
    let (i, j) = (first / size, last / size);
    let row = |index: usize, from, to| {
        let (low, high) = span(inner, from, to);
        (low + index * stride, high + index * stride)
    };
    if first == 0 && last + 1 == len * size {
        return (0, whole + j * stride);
    } else if i == j {
        return row(i, first % size, last % size);
    }
    let (head, tail) = (row(i, first % size, size - 1), row(j, 0, last % size));
    let middle = if j > i + 1 { ((i + 1) * stride, (j - 1) * stride + whole) } else { head };
    (head.0.min(middle.0).min(tail.0), head.1.max(middle.1).max(tail.1))
}

impl Walk {
    pub(crate) fn new(own: &[usize], target: &[usize], rows: usize) -> Self {
        Self { axes: axes(own, target), rows }
    }

    /// Where the run from `start` ends, at `end` at the latest.
    pub(crate) fn reach(&self, start: usize, mut end: usize) -> usize {
        let mut size = 1;
        for &(len, _) in &self.axes {
            size *= len;
            if len > LONG {
                end = end.min((start / size + 1) * size);
            }
        }
        let fits = |end: usize| {
            let (low, high) = span(&self.axes, start, end - 1);
            low / self.rows == high / self.rows
        };
        let mut good = if fits(end) { end } else { start + 1 };
        while good + 1 < end {
            let middle = good.midpoint(end);
            if fits(middle) { good = middle } else { end = middle }
        }
        good
    }

    /// Writes the shaders' `Walk` for the run from `start`, and gives its piece.
    pub(crate) fn describe(&self, start: usize, words: &mut [u32]) -> usize {
        let (offset, inner) = (span(&self.axes, start, start).0, self.axes.len() - 1);
        words[..3].copy_from_slice(
            &[offset % self.rows, self.axes[inner].1, inner].map(|word| word as u32),
        );
        let mut rest = start;
        for (&(len, stride), words) in self.axes[..inner].iter().zip(words[4..].chunks_mut(4)) {
            // A run never wraps around a long axis.
            let (length, first) =
                if len > LONG { (u32::MAX, 0) } else { (len as u32, (rest % len) as u32) };
            words[..3].copy_from_slice(&[length, stride as u32, first]);
            rest /= len;
        }
        offset / self.rows
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tensor::shape::{position, unravel};

    /// `offset_of` in the shaders.
    fn offset_of(words: &[u32], index: u32) -> u32 {
        let (mut offset, mut carry) = (words[0], index);
        for axis in words[4..].chunks(4).take(words[2] as usize) {
            let total = carry + axis[2];
            carry = total / axis[0];
            offset =
                offset.wrapping_add((total % axis[0]).wrapping_sub(axis[2]).wrapping_mul(axis[1]));
        }
        offset.wrapping_add(carry.wrapping_mul(words[1]))
    }

    #[test]
    fn runs_reach_the_right_rows_of_tensors_beyond_32_bits() {
        let big = (1 << 33) + 5;
        let cases: [(&[usize], &[usize], usize); 4] = [
            (&[3, 1, big], &[3, 2, big], 1 << 28),
            (&[2, 1], &[3, 2, big], 1 << 28),
            (&[big, 1, 3], &[big, 2, 3], 1 << 28),
            (&[7, 1, 5, 1], &[2, 7, 3, 5, 2], 8),
        ];
        for (own, target, rows) in cases {
            let (walk, len) = (Walk::new(own, target, rows), target.iter().product::<usize>());
            let (mut start, mut words) = (0, [0; 128]);
            while start < len {
                let (end, piece) = (
                    walk.reach(start, len.min(start + (1 << 28) - 3)),
                    walk.describe(start, &mut words),
                );
                for at in (start..end).step_by((end - start).div_ceil(50)).chain([end - 1]) {
                    let found = piece * rows + offset_of(&words, (at - start) as u32) as usize;
                    assert_eq!(found, position(&unravel(at, target), own), "{own:?} at {at}");
                }
                start = end;
            }
        }
    }
}
