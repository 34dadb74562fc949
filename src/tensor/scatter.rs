//! Adding a block back into a tensor that was broadcast to it.

use super::gather::axes;
use crate::simd::Native;

/// The reverse of a gather: adds a run of values at row-major position `start` of `target` to the
/// elements of `sums`, of shape `own`, that broadcasting sends there.
pub(crate) fn scatter<T: Native>(
    values: &[T],
    target: &[usize],
    start: usize,
    own: &[usize],
    sums: &mut [f64],
) {
    let (axes, mut done) = (axes(own, target), 0);
    let (width, step) = axes[0];
    // Short rows that all add to one, as a mixture's components do.
    if let [(_, 1), (_, 0)] = axes[..]
        && start.is_multiple_of(width)
    {
        for row in values.chunks(width) {
            sums.iter_mut().zip(row).for_each(|(sum, value)| *sum += value.to_f64());
        }
        return;
    }
    while done < values.len() {
        let (mut rest, mut offset) = (start + done, 0);
        let run = &values[done..values.len().min(done + width - rest % width)];
        for &(len, stride) in &axes {
            (offset, rest) = (offset + rest % len * stride, rest / len);
        }
        match step {
            0 => sums[offset] += super::reduce::sum(run),
            _ => sums[offset..].iter_mut().zip(run).for_each(|(sum, value)| *sum += value.to_f64()),
        }
        done += run.len();
    }
}
