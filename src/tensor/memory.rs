//! Vectors whose length follows the input, so that lack of memory is an error and not an abort.

use crate::error::{Error, Result, error};

#[cold]
fn exhausted(len: usize, size: usize) -> Error {
    error!(Shape, "cannot allocate {} bytes", len.saturating_mul(size))
}

/// An empty vector with room for `len` elements.
#[inline(never)]
pub(crate) fn try_reserved<T>(len: usize) -> Result<Vec<T>> {
    let mut vector = Vec::new();
    vector.try_reserve_exact(len).map_err(|_| exhausted(len, size_of::<T>()))?;
    Ok(vector)
}

pub(crate) fn try_push<T>(vector: &mut Vec<T>, element: T) -> Result<()> {
    vector.try_reserve(1).map_err(|_| exhausted(vector.len() + 1, size_of::<T>()))?;
    vector.push(element);
    Ok(())
}

pub(crate) trait TryVec: Iterator + Sized {
    /// Collects the elements.
    fn try_vec(mut self) -> Result<Vec<Self::Item>> {
        let mut vector = try_reserved(self.size_hint().0)?;
        self.try_for_each(|element| try_push(&mut vector, element))?;
        Ok(vector)
    }

    /// Collects results, up to the first error.
    fn try_vec_ok<T>(mut self) -> Result<Vec<T>>
    where
        Self: Iterator<Item = Result<T>>,
    {
        let mut vector = try_reserved(self.size_hint().0)?;
        self.try_for_each(|element| try_push(&mut vector, element?))?;
        Ok(vector)
    }
}

impl<I: Iterator> TryVec for I {}
