//! Reading a run of a broadcast tensor, without expanding the rest.

use ndarray::{ArrayViewD, Axis, Ix3, Zip, s};
use smallvec::{SmallVec, smallvec};

use crate::dtype::Element;
use crate::dtype::erased::Layout;
use crate::simd::{BLOCK, Native, vectorized};

/// The lengths and strides of a row-major tensor under broadcasting, innermost first. Axes that
/// run on from each other are merged, and a stride is 0 where the tensor repeats.
pub(crate) type Axes = SmallVec<[(usize, usize); 3]>;

pub(crate) fn axes(own: &[usize], target: &[usize]) -> Axes {
    let (mut axes, mut next) = (Axes::new(), 1);
    let padded = own.iter().rev().chain(std::iter::repeat(&1));
    for (&len, &own) in target.iter().rev().zip(padded).filter(|(len, _)| **len != 1) {
        let stride = if own == 1 { 0 } else { next };
        next *= own;
        match axes.last_mut() {
            Some(inner) if inner.0 * inner.1 == stride => inner.0 *= len,
            _ => axes.push((len, stride)),
        }
    }
    if axes.is_empty() { smallvec![(1, 0)] } else { axes }
}

/// Fills `out` from row-major position `start` of `layout` broadcast to `target`.
#[inline(never)]
pub(super) fn gather<E: Element, T: Native>(
    layout: &Layout<'_, E>,
    axes: &[(usize, usize)],
    target: &[usize],
    start: usize,
    out: &mut [T],
) {
    match layout {
        Layout::Flat(data) => flat(data, axes, start, out),
        Layout::Strided(view) => {
            // Casting afterwards spares a copy of the strided loops for each pair of dtypes.
            let mut uncast = [E::MIN_VALUE; BLOCK];
            for (out, start) in out.chunks_mut(BLOCK).zip((start..).step_by(BLOCK)) {
                strided(view, target, start, &mut uncast[..out.len()]);
                load_run(&uncast, out);
            }
        }
    }
}

/// Copies a whole tensor into row-major order.
pub(super) fn copy<E: Element>(layout: &Layout<'_, E>, shape: &[usize], out: &mut [E]) {
    match layout {
        Layout::Flat(data) => out.copy_from_slice(data),
        Layout::Strided(view) => strided(view, shape, 0, out),
    }
}

#[inline(never)]
fn load_run<E: Element, T: Native>(data: &[E], out: &mut [T]) {
    vectorized(
        out,
        #[inline(always)]
        |out| {
            for (slot, &value) in out.iter_mut().zip(data) {
                *slot = T::load(value);
            }
        },
    );
}

fn flat<E: Element, T: Native>(data: &[E], axes: &[(usize, usize)], start: usize, out: &mut [T]) {
    // Under an outermost repeat the tensor is periodic: read one period, then double it.
    if let [inner @ .., (_, 0)] = axes {
        let period: usize = inner.iter().map(|axis| axis.0).product();
        if period < out.len() {
            flat(data, axes, start, &mut out[..period]);
            let mut done = period;
            while done < out.len() {
                let more = done.min(out.len() - done);
                out.copy_within(..more, done);
                done += more;
            }
            return;
        }
    }
    let (mut index, mut offset, mut rest) = (SmallVec::<[usize; 4]>::new(), 0, start);
    for &(len, stride) in axes {
        index.push(rest % len);
        offset += rest % len * stride;
        rest /= len;
    }
    let (index, (width, step)) = (&mut index[..], axes[0]);
    let (mut done, mut skip) = (0, index[0]);
    offset -= skip * step;
    while done < out.len() {
        // A column against a few others: the runs up to the next carry need no counters.
        if let ([(..=4, 0), (height, 1), ..], 0) = (axes, skip) {
            let runs = (height - index[1] - 1).min((out.len() - done).saturating_sub(4) / width);
            for &value in &data[offset..][..runs] {
                out[done..][..4].fill(T::load(value));
                done += width;
            }
            (offset, index[1]) = (offset + runs, index[1] + runs);
        }
        let run = (width - skip).min(out.len() - done);
        if step == 1 {
            load_run(&data[offset + skip..], &mut out[done..done + run]);
        } else if let (..=4, Some(slots)) = (run, out[done..].first_chunk_mut::<4>()) {
            // One fixed store beats a short loop; the next run overwrites the excess.
            *slots = [T::load(data[offset]); 4];
        } else {
            out[done..done + run].fill(T::load(data[offset]));
        }
        (done, skip) = (done + run, 0);
        for (i, &(len, stride)) in index.iter_mut().zip(axes).skip(1) {
            (*i, offset) = (*i + 1, offset + stride);
            if *i < len {
                break;
            }
            (*i, offset) = (0, offset - len * stride);
        }
    }
}

#[inline(never)]
fn strided<E: Element>(
    view: &ArrayViewD<'_, E>,
    target: &[usize],
    mut start: usize,
    mut out: &mut [E],
) {
    let mut whole = view.broadcast(target).expect("the walker checked the shapes").squeeze();
    while whole.ndim() < 3 {
        whole.insert_axis_inplace(Axis(0));
    }
    // Indexing a view of run-time rank is slow, so the last three axes go as a view of fixed rank.
    while !out.is_empty() {
        let volume: usize = whole.shape()[whole.ndim() - 3..].iter().product();
        let (mut cube, mut outer) = (whole.view(), start / volume);
        for axis in (0..whole.ndim() - 3).rev().map(Axis) {
            cube.index_axis_inplace(axis, outer % whole.len_of(axis));
            outer /= whole.len_of(axis);
        }
        let cube = cube.into_dimensionality::<Ix3>().expect("three axes are left");
        let (first, (depth, height, width)) = (start % volume, cube.dim());
        let (mut i, mut j, mut skip) =
            (first / width / height, first / width % height, first % width);
        let strides = [0, 1, 2].map(|axis| cube.strides()[axis]);
        let dense = cube
            .to_slice_memory_order()
            .filter(|_| strides[0] >= 0 && strides[1] >= 0 && strides[2] > 0);
        let dense = dense.map(|memory| (memory, strides.map(isize::cast_unsigned)));
        while i < depth && !out.is_empty() {
            // Two rows of a transpose lie side by side, so one pass over their cache lines serves both.
            if let Some((memory, [a, 1, c])) = dense
                && skip == 0
                && j + 2 < height
                && let Some(both) = out.split_off_mut(..2 * width)
            {
                let ((upper, lower), cells) =
                    (both.split_at_mut(width), memory[i * a + j..].chunks(c));
                for ((upper, lower), cell) in upper.iter_mut().zip(lower).zip(cells) {
                    (*upper, *lower) = (cell[0], cell[1]);
                }
                j += 2;
                continue;
            }
            let len = (width - skip).min(out.len());
            let run = out.split_off_mut(..len).unwrap_or_default();
            if let Some((memory, [a, b, c])) = dense {
                // Plain steps through memory, as for a transpose.
                let column = &memory[i * a + j * b + skip * c..][..(len - 1) * c + 1];
                let (last, others) = run.split_last_mut().expect("a run is not empty");
                others
                    .iter_mut()
                    .zip(column.chunks_exact(c))
                    .for_each(|(slot, cell)| *slot = cell[0]);
                *last = column[column.len() - 1];
            } else if len < 32 {
                run.iter_mut().zip(skip..).for_each(|(slot, k)| *slot = cube[[i, j, k]]);
            } else {
                Zip::from(run)
                    .and(cube.slice(s![i, j, skip..skip + len]))
                    .for_each(|slot, &value| *slot = value);
            }
            (i, j, skip) = if j + 1 < height { (i, j + 1, 0) } else { (i + 1, 0, 0) };
        }
        start += volume - first;
    }
}
