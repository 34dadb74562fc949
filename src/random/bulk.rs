//! [`Draws`] for a block of a bulk call.

use super::address::Address;
use super::chacha::{TILE, WIDTH};
use super::draws::MAX_ATTEMPTS;
use super::noise::{normals, uniform};
use super::{Draws, Noise, Source, Uniform, inversion, lanes};
use crate::dtype::DType;
use crate::simd::{
    BLOCK, Column, Lane, Mask, Native, Real, Sealed, find_nans, map_lanes, vectorized,
};
use crate::tensor::walk::{Block, Few};

/// A parameter's column, or one in the scratch space.
#[derive(Clone, Copy)]
pub(crate) struct Slot {
    index: usize,
    /// Whether all elements are equal, so that one evaluation serves them.
    shared: bool,
    pub has_nan: bool,
}

impl Slot {
    pub(crate) fn parameter(index: usize, shared: bool) -> Self {
        Self { index, shared, has_nan: false }
    }
}

pub(crate) struct Bulk<'a, T> {
    block: Block<'a, T>,
    used: usize,
    /// The position of the block's first element in the whole draw.
    position: usize,
    /// The last address taken. Its digits in base 32 count operations at each depth of `either`.
    address: Address,
    dtype: DType,
    /// The scratch column that the draws are expected in, and the part of the output that stands in for it.
    target: Option<(usize, &'a mut [T])>,
}

/// Maps columns to one, and says whether that has a NaN.
type Kernel<'a, T> = &'a dyn Fn(&[&[T]], &mut [T]) -> bool;

impl<'a, T: Native> Bulk<'a, T> {
    /// The scratch columns that the longest compiled sampler needs.
    pub(crate) const COLUMNS: usize = 64;

    pub(crate) fn new(source: Source, block: Block<'a, T>, dtype: DType) -> Self {
        let (position, address) = (source.offset + block.start, source.address(0));
        Self { block, used: 0, position, address, dtype, target: None }
    }

    /// Has the column of a slot of the block before written straight to `out`, which saves a copy if it
    /// holds the draws again.
    pub(crate) fn aim(&mut self, slot: Slot, out: &'a mut [T]) {
        self.target = Some((slot.index, out));
    }

    /// Whether the draws are in the output already.
    fn has_hit(&self, slot: Slot) -> bool {
        self.target
            .as_ref()
            .is_some_and(|target| target.0 == slot.index && slot.index >= self.block.inputs.len())
    }

    pub(crate) fn values(&self, slot: Slot) -> &[T] {
        match &self.target {
            Some((_, out)) if self.has_hit(slot) => out,
            _ => column(self.block.inputs, self.block.spare, slot, self.block.len),
        }
    }

    /// Copies the draws to the output that it was aimed at.
    pub(crate) fn deliver(&mut self, slot: Slot) {
        let has_hit = self.has_hit(slot);
        if let Some((_, out)) = self.target.as_mut().filter(|_| !has_hit) {
            out.copy_from_slice(column(self.block.inputs, self.block.spare, slot, self.block.len));
        }
    }

    fn next_address(&mut self) -> Address {
        self.address.path += 1;
        debug_assert!(!self.address.path.is_multiple_of(32) && self.address.path < 1 << 47);
        self.address
    }

    /// Makes a column from others. `write` also gets the scratch columns after the new one.
    #[inline(always)]
    fn push(
        &mut self,
        slots: &[Slot],
        write: impl FnOnce(&[&[T]], &mut [T], &mut [Column<T>]) -> bool,
    ) -> Slot {
        let (inputs, len) = (self.block.inputs, self.block.len);
        let (done, free) = self.block.spare.split_at_mut(self.used);
        let (new, free) = free.split_first_mut().expect("a sampler fits its scratch space");
        let (new, aimed) = match &mut self.target {
            Some((index, out)) if *index == inputs.len() + self.used => (&mut **out, None),
            Some((index, out)) if *index >= inputs.len() => {
                (&mut new.0[..len], Some((*index, &**out)))
            }
            _ => (&mut new.0[..len], None),
        };
        let mut columns = Few::new();
        for &slot in slots {
            let own = aimed.filter(|aimed| aimed.0 == slot.index);
            columns.push(own.map_or_else(|| column(inputs, done, slot, len), |aimed| aimed.1));
        }
        let has_nan = write(&columns, new, free);
        self.used += 1;
        Slot { index: inputs.len() + self.used - 1, shared: false, has_nan }
    }

    #[inline(never)]
    pub(super) fn apply(&mut self, slots: &[Slot], kernel: Kernel<'_, T>) -> Slot {
        let shared = slots.iter().all(|slot| slot.shared);
        let slot = self.push(slots, |columns, out, _| {
            if !shared {
                return kernel(columns, out);
            }
            let has_nan = kernel(columns, &mut out[..1]);
            vectorized(
                out,
                #[inline(always)]
                |out| out.fill(out[0]),
            );
            has_nan
        });
        Slot { shared, ..slot }
    }

    #[inline(never)]
    pub(super) fn retry(
        &mut self,
        slots: &[Slot],
        kinds: &[Noise],
        kernels: [Kernel<'_, T>; 2],
    ) -> Slot {
        let mut all = Few::from_slice(slots);
        kinds.iter().for_each(|&kind| all.push(self.noise(kind)));
        let (address, position, [squeeze, attempt]) = (self.next_address(), self.position, kernels);
        self.push(&all, |columns, out, free| {
            if !squeeze(columns, out) {
                return false;
            }
            // The undecided elements are packed side by side, so that retries are vectorised too.
            let mut pending = [0; BLOCK];
            let mut count = find_nans(out, &mut pending);
            let (packed, results) = free.split_at_mut(columns.len());
            for plane in 1..MAX_ATTEMPTS {
                let padded = count.next_multiple_of(8);
                let first = pending[0];
                pending[count..padded].fill(first);
                let kept = if plane == 1 { columns.len() } else { slots.len() };
                for (packed, column) in packed.iter_mut().zip(&columns[..kept]) {
                    let pairs = packed.0.iter_mut().zip(&pending[..padded]);
                    pairs.for_each(|(slot, &i)| *slot = column[usize::from(i)]);
                }
                if plane > 1 {
                    fresh_noise(
                        address,
                        plane,
                        position,
                        &pending[..padded],
                        kinds,
                        &mut packed[kept..],
                    );
                }
                let inputs: Few<_> = packed.iter().map(|column| &column.0[..padded]).collect();
                attempt(&inputs, &mut results[0].0[..padded]);
                let mut left = 0;
                for (j, &result) in results[0].0[..count].iter().enumerate() {
                    out[usize::from(pending[j])] = result;
                    pending[left] = pending[j];
                    left += usize::from(result.is_nan());
                }
                count = left;
                if count == 0 {
                    break;
                }
            }
            count > 0
        })
    }

    /// Runs `body` under the addresses below `parent`.
    fn nested(&mut self, parent: Address, body: impl FnOnce(&mut Self) -> Slot) -> Slot {
        let outer = std::mem::replace(&mut self.address.path, parent.path * 32);
        let slot = body(self);
        self.address.path = outer;
        slot
    }

    /// Whether any element is positive, and whether any is not.
    #[inline(never)]
    fn signs(&self, test: Slot) -> (bool, bool) {
        let values = &self.values(test)[..if test.shared { 1 } else { self.block.len }];
        let (low, high) = T::extremes(values);
        (high > T::default() || test.has_nan, low <= T::default() || test.has_nan)
    }

    #[inline(never)]
    fn select(&mut self, test: Slot, positive: Slot, other: Slot) -> Slot {
        lanes!(self, |test, positive, other| test.gt(0.0).pick(positive, other))
    }
}

fn column<'a, T>(inputs: &[&'a [T]], spare: &'a [Column<T>], slot: Slot, len: usize) -> &'a [T] {
    inputs.get(slot.index).copied().unwrap_or_else(|| &spare[slot.index - inputs.len()].0[..len])
}

/// The noise of one retry. Each element has a ChaCha block of its own for each attempt, and each
/// kind of noise takes four words of it.
fn fresh_noise<T: Native>(
    address: Address,
    plane: u16,
    position: usize,
    pending: &[u16],
    kinds: &[Noise],
    out: &mut [Column<T>],
) {
    #[inline(always)]
    fn pair<T: Native>(words: &[u32; 64], at: usize) -> Lane<T> {
        uniform(words[at], words[at + WIDTH])
    }
    let mut tile = [0; TILE];
    for (group, first) in pending.chunks(WIDTH).zip((0..).step_by(WIDTH)) {
        let counter = |b: usize| (position + usize::from(group[b.min(group.len() - 1)])) as u64;
        address.key.blocks::<WIDTH>(
            address.nonce(plane),
            std::array::from_fn(counter),
            bytemuck::cast_mut(&mut tile),
        );
        for ((kind, column), words) in kinds.iter().zip(&mut *out).zip(tile.as_chunks::<64>().0) {
            vectorized(
                &mut column.0[first..first + group.len()],
                #[inline(always)]
                |out| match kind {
                    Noise::Normal => {
                        for b in 0..out.len().min(WIDTH) {
                            out[b] = normals(pair(words, b), pair(words, b + 2 * WIDTH)).0.0;
                        }
                    }
                    Noise::Exponential => {
                        for b in 0..out.len().min(WIDTH) {
                            out[b] = Uniform(pair(words, b)).exponential().0;
                        }
                    }
                    Noise::Uniform | Noise::Coarse => {
                        for b in 0..out.len().min(WIDTH) {
                            out[b] = pair(words, b).0;
                        }
                    }
                },
            );
        }
    }
}

impl<T> Sealed for Bulk<'_, T> {}

impl<T: Native> Draws for Bulk<'_, T> {
    type Real = Lane<T>;
    type Column = Slot;

    fn dtype(&self) -> DType {
        self.dtype
    }

    #[inline(never)]
    fn noise(&mut self, kind: Noise) -> Slot {
        let (address, position) = (self.next_address(), self.position);
        self.push(&[], |_, out, _| {
            address.fill(kind, position, out);
            false
        })
    }

    fn map<const N: usize>(
        &mut self,
        slots: [Slot; N],
        formula: impl Fn([Lane<T>; N]) -> Lane<T>,
    ) -> Slot {
        self.apply(&slots, &|columns, out| {
            map_lanes(
                columns,
                out,
                #[inline(always)]
                |row, [], []| formula(row),
            )
        })
    }

    fn reject<const N: usize, const M: usize>(
        &mut self,
        slots: [Slot; N],
        noise: [Noise; M],
        squeeze: impl Fn([Lane<T>; N], [Lane<T>; M]) -> Lane<T>,
        attempt: impl Fn([Lane<T>; N], [Lane<T>; M]) -> Lane<T>,
    ) -> Slot {
        const { assert!(M <= 4, "a retry has the words for four kinds of noise") };
        let squeeze: Kernel<'_, T> = &|columns, out| {
            map_lanes(
                columns,
                out,
                #[inline(always)]
                |p, n, []| squeeze(p, n),
            )
        };
        let attempt: Kernel<'_, T> = &|columns, out| {
            map_lanes(
                columns,
                out,
                #[inline(always)]
                |p, n, []| attempt(p, n),
            )
        };
        self.retry(&slots, &noise, [squeeze, attempt])
    }

    fn either(
        &mut self,
        test: Slot,
        positive: impl FnOnce(&mut Self) -> Slot,
        other: impl FnOnce(&mut Self) -> Slot,
    ) -> Slot {
        let (first, second, needed) = (self.next_address(), self.next_address(), self.signs(test));
        let positive = needed.0.then(|| self.nested(first, positive));
        let other = needed.1.then(|| self.nested(second, other));
        match (positive, other) {
            (Some(positive), Some(other)) => self.select(test, positive, other),
            _ => positive.or(other).unwrap_or(test),
        }
    }

    #[inline(never)]
    fn invert(&mut self, first: Slot, a: Slot, b: Slot) -> Slot {
        let u = self.noise(Noise::Coarse);
        self.push(&[first, a, b, u], |columns, out, _| {
            inversion::invert_block(columns, out);
            false
        })
    }
}
