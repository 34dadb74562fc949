//! Writing results in the output's dtype, with a check where it might not hold them.

use std::ops::Range;

use super::TensorRef;
use super::shape::{indexed, unravel};
use super::walk::Walker;
use crate::dtype::erased::{ElementsMut, each};
use crate::dtype::{DType, Element, MAX_COUNT, Scalar};
use crate::error::{Error, Result, error};
use crate::simd::{Native, vectorized};

/// A run of an output's elements.
pub(crate) struct Part<'a> {
    elements: ElementsMut<'a>,
    start: usize,
    counts: bool,
}

impl<'a> Part<'a> {
    pub(super) fn new(elements: ElementsMut<'a>, start: usize, counts: bool) -> Self {
        Self { elements, start, counts }
    }

    /// The row-major positions in the whole output.
    pub(crate) fn range(&self) -> Range<usize> {
        self.start..self.start + each!(ElementsMut, &self.elements, slice => slice.len())
    }

    pub(crate) fn split_at(self, len: usize) -> (Self, Self) {
        use crate::dtype::erased::Erase;
        let (first, second) = each!(ElementsMut, self.elements, slice => {
            let (first, second) = slice.split_at_mut(len);
            (Erase::erase_mut(first), Erase::erase_mut(second))
        });
        (
            Self::new(first, self.start, self.counts),
            Self::new(second, self.start + len, self.counts),
        )
    }

    /// `len` elements from a position, for a kernel to write itself, if they are of its type.
    pub(crate) fn direct<T: Native>(&mut self, position: usize, len: usize) -> Option<&mut [T]> {
        let from = position - self.start;
        T::slice_mut(&mut self.elements).map(|slice| &mut slice[from..from + len])
    }

    /// The same, unless they are counts, which must be checked.
    pub(crate) fn unchecked<T: Native>(&mut self, position: usize, len: usize) -> Option<&mut [T]> {
        if self.counts { None } else { self.direct(position, len) }
    }

    /// Writes `values` from a position.
    pub(crate) fn store<T: Native>(&mut self, position: usize, values: &[T]) -> Result<()> {
        let (from, counts) = (position - self.start, self.counts);
        if let Some(slots) = self.unchecked(position, values.len()) {
            slots.copy_from_slice(values);
            return Ok(());
        }
        each!(ElementsMut, &mut self.elements, slice => {
            store(values, &mut slice[from..from + values.len()], counts)
        })
    }
}

#[inline(never)]
fn store<T: Native, E: Element>(values: &[T], out: &mut [E], counts: bool) -> Result<()> {
    // Adding this leaves an integer below 2^51 in the low bits. A plain cast would not vectorise.
    const SHIFTER: f64 = (3u64 << 51) as f64;
    const SINGLE_SHIFTER: f32 = (3 << 22) as f32;
    let settled = vectorized(
        out,
        #[inline(always)]
        |out| {
            let mut settled = true;
            for (slot, &value) in out.iter_mut().zip(values) {
                let wide = value.to_f64();
                if E::DTYPE.is_floating() {
                    *slot = if T::IS_F32 {
                        E::from_f32(value.to_f32_or_nan())
                    } else {
                        E::from_f64(wide)
                    };
                    settled &= !counts | ((T::load(*slot) == value) & wide.is_finite());
                } else if T::IS_F32 {
                    let (narrow, limit) = (value.to_f32_or_nan(), SINGLE_SHIFTER / 3.0);
                    let bits =
                        (narrow + SINGLE_SHIFTER).to_bits().wrapping_sub(SINGLE_SHIFTER.to_bits());
                    *slot = E::from_integer(bits.cast_signed().into());
                    settled &= (narrow >= (E::MIN_VALUE.to_f64() as f32).max(-limit))
                        & (narrow <= (E::MAX_VALUE.to_f64() as f32).min(limit))
                        & (narrow + SINGLE_SHIFTER - SINGLE_SHIFTER == narrow);
                } else {
                    let bits = (wide + SHIFTER).to_bits().wrapping_sub(SHIFTER.to_bits());
                    *slot = E::from_integer(bits.cast_signed().into());
                    settled &= (wide >= E::MIN_VALUE.to_f64().max(-1e15))
                        & (wide <= E::MAX_VALUE.to_f64().min(1e15))
                        & (wide + SHIFTER - SHIFTER == wide);
                }
            }
            settled
        },
    );
    if !settled {
        for (slot, value) in out.iter_mut().zip(values) {
            *slot = hold_count(value.to_f64())?;
        }
    }
    Ok(())
}

/// A count as an `E`. Only f32 and f64 may round it.
#[inline]
pub(crate) fn hold_count<E: Element>(count: f64) -> Result<E> {
    let held = E::from_f64(count);
    let fits = match E::DTYPE {
        DType::F32 | DType::F64 => held.to_f64().is_finite(),
        // Past 2^53 a draw has lost its last bits, which an integer would pass off as exact.
        _ => held.to_f64() == count && (count.abs() <= MAX_COUNT || E::DTYPE.is_floating()),
    };
    if fits { Ok(held) } else { Err(cannot_hold(E::DTYPE, count)) }
}

#[cold]
fn cannot_hold(dtype: DType, count: f64) -> Error {
    let advice = match count.abs() {
        _ if !count.is_finite() => "nor can any other dtype",
        _ if count.trunc() != count => "use f64",
        size if size <= i32::MAX.into() => "use i32",
        size if size <= MAX_COUNT => "use i64",
        _ => "past 2^53 a draw is rounded, so use f64",
    };
    error!(Dtype, "{dtype} cannot hold the draw {}; {advice}", Scalar::Float(count))
}

/// A value as an `E`, if that changes it by no more than a float's rounding.
pub(crate) fn cast<E: Element>(value: Scalar) -> Option<E> {
    if !E::DTYPE.is_floating() {
        let held = E::from_integer(value.to_integer()?);
        return (held.to_scalar() == value).then_some(held);
    }
    let held = match value {
        Scalar::Int(integer) => E::from_integer(integer),
        _ => E::from_f64(value.to_f64()),
    };
    (held.to_f64().is_finite() || !value.to_f64().is_finite()).then_some(held)
}

/// Copies a tensor into row-major elements of any dtype, by the rule of [`cast`].
pub(crate) fn convert(source: &TensorRef<'_>, mut out: ElementsMut<'_>) -> Result<()> {
    fn same<E: Element>(source: &TensorRef<'_>, out: &mut [E]) -> bool {
        let Some(layout) = E::layout(&source.elements) else { return false };
        super::gather::copy(layout, source.shape(), out);
        true
    }
    fn other<E: Element>(source: &TensorRef<'_>, out: &mut [E]) -> Result<()> {
        Walker::new(&[source], source.shape())?.blocks::<f64>(0..out.len(), 0, &mut |block| {
            let (values, slots) = (block.inputs[0], &mut out[block.start..][..block.len]);
            let (low, high) = f64::extremes(values);
            let limit = E::MAX_VALUE.to_f64().min(MAX_COUNT - 1.0);
            if low >= -limit && high <= limit && store(values, slots, false).is_ok() {
                return Ok(());
            }
            slots.iter_mut().zip(block.start..).try_for_each(|(slot, position)| {
                let value = source.at(position);
                *slot = cast(value).ok_or_else(|| {
                    let place = indexed("x", &unravel(position, source.shape()));
                    error!(Dtype, "{} cannot hold {place} = {}", E::DTYPE, source.printable(value))
                })?;
                Ok(())
            })
        })
    }
    each!(ElementsMut, &mut out, slice => if same(source, slice) { Ok(()) } else { other(source, slice) })
}
