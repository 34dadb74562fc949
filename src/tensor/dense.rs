//! An owned row-major f64 tensor, for the steps of a longer computation.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut, Range};

use super::shape::{Shape, element_count};
use super::walk::Walker;
use super::{TensorMut, TensorRef, allocate};
use crate::dtype::DType;
use crate::error::Result;

/// Each thread keeps this many idle buffers of up to this length, so that repeated small calls
/// do not allocate.
const POOL_SIZE: (usize, usize) = (24, 1 << 13);

thread_local! {
    static POOL: RefCell<Vec<Vec<f64>>> = const { RefCell::new(Vec::new()) };
}

/// It is not `Clone`, which would abort where memory runs out: see [`Dense::try_clone`].
#[derive(Debug)]
pub(crate) struct Dense {
    data: Vec<f64>,
    shape: Shape,
    /// The narrowest dtype that the values have been through.
    pub origin: DType,
}

impl Dense {
    pub(crate) fn zeros(shape: &[usize]) -> Result<Self> {
        let len = element_count(shape)?;
        let data = if len <= POOL_SIZE.1 {
            let idle = POOL.try_with(|pool| pool.borrow_mut().pop());
            let mut data = match idle.ok().flatten().filter(|idle| idle.capacity() >= len) {
                Some(idle) => idle,
                None => super::memory::try_reserved(len)?,
            };
            data.clear();
            data.resize(len, 0.0);
            data
        } else {
            allocate::<f64>(shape, |_| Ok(()))?.into_raw_vec_and_offset().0
        };
        Ok(Self { data, shape: Shape::from_slice(shape), origin: DType::F64 })
    }

    pub(crate) fn from_fn(shape: &[usize], mut element: impl FnMut(usize) -> f64) -> Result<Self> {
        let mut dense = Self::zeros(shape)?;
        dense.iter_mut().enumerate().for_each(|(i, slot)| *slot = element(i));
        Ok(dense)
    }

    /// The result of an operation that writes a tensor.
    pub(crate) fn collect(
        shape: &[usize],
        write: impl FnOnce(TensorMut<'_>) -> Result<()>,
    ) -> Result<Self> {
        let mut dense = Self::zeros(shape)?;
        write(TensorMut::flat(&mut dense, shape))?;
        Ok(dense)
    }

    pub(crate) fn try_clone(&self) -> Result<Self> {
        self.map(|_, x| x)
    }

    /// A new tensor of a function of each position and element.
    pub(crate) fn map(&self, mut formula: impl FnMut(usize, f64) -> f64) -> Result<Self> {
        let mut results = Self::from_fn(&self.shape, |i| formula(i, self[i]))?;
        results.origin = self.origin;
        Ok(results)
    }

    pub(crate) fn scalar(value: f64) -> Result<Self> {
        Self::from_fn(&[], |_| value)
    }

    pub(crate) fn of(tensor: &TensorRef<'_>) -> Result<Self> {
        Self::broadcast(tensor, tensor.shape())
    }

    pub(crate) fn broadcast(tensor: &TensorRef<'_>, shape: &[usize]) -> Result<Self> {
        Self::part(tensor, shape, 0..element_count(shape)?, shape)
    }

    /// Some row-major positions of `tensor` broadcast to `whole`, under a shape of their own.
    pub(crate) fn part(
        tensor: &TensorRef<'_>,
        whole: &[usize],
        range: Range<usize>,
        shape: &[usize],
    ) -> Result<Self> {
        let (mut dense, first) = (Self::zeros(shape)?, range.start);
        Walker::new(&[tensor], whole)?.blocks::<f64>(range, 0, &mut |block| {
            dense[block.start - first..][..block.len].copy_from_slice(block.inputs[0]);
            Ok(())
        })?;
        dense.origin = tensor.origin;
        Ok(dense)
    }

    pub(crate) fn shape(&self) -> &[usize] {
        &self.shape
    }

    pub(crate) fn tensor(&self) -> TensorRef<'_> {
        self.tensor_as(&self.shape)
    }

    pub(crate) fn into_array(mut self) -> ndarray::ArrayD<f64> {
        ndarray::ArrayD::from_shape_vec(&self.shape[..], std::mem::take(&mut self.data))
            .expect("the shape is that of the data")
    }

    /// Under another shape of the same size.
    pub(crate) fn tensor_as(&self, shape: &[usize]) -> TensorRef<'_> {
        let mut tensor = TensorRef::flat(&self.data, shape);
        tensor.origin = self.origin;
        tensor
    }

    /// The same elements under another shape of the same size.
    pub(crate) fn reshaped(mut self, shape: &[usize]) -> Self {
        debug_assert_eq!(shape.iter().product::<usize>(), self.len());
        self.shape = Shape::from_slice(shape);
        self
    }

    /// Replaces each element by a function of its position and itself.
    pub(crate) fn mapped(mut self, mut formula: impl FnMut(usize, f64) -> f64) -> Self {
        self.iter_mut().enumerate().for_each(|(i, slot)| *slot = formula(i, *slot));
        self
    }

    /// A copy, broadcast to `shape`.
    pub(crate) fn spread(&self, shape: &[usize]) -> Result<Self> {
        Self::broadcast(&self.tensor(), shape)
    }

    /// Each element, repeated along new last axes.
    pub(crate) fn repeated(&self, axes: &[usize]) -> Result<Self> {
        let times: usize = axes.iter().product();
        Self::from_fn(&super::shape::join(&self.shape, axes), |i| self[i / times])
    }

    /// A copy with NaN at the positions that are not wanted, which operations pass through.
    pub(crate) fn only(&self, wanted: impl Fn(usize) -> bool) -> Result<Self> {
        Self::from_fn(&self.shape, |i| if wanted(i) { self[i] } else { f64::NAN })
    }

    /// The length of the last axis.
    pub(crate) fn width(&self) -> usize {
        self.shape.last().copied().unwrap_or(1)
    }

    /// The axes before the last.
    pub(crate) fn lead(&self) -> &[usize] {
        &self.shape[..self.shape.len().saturating_sub(1)]
    }

    /// The run along the last axis that broadcasting sends to `index` of the other axes.
    pub(crate) fn row_at(&self, index: &[usize]) -> &[f64] {
        &self[super::shape::position(index, self.lead()) * self.width()..][..self.width()]
    }

    /// Adds the elements of `values` to those of this that broadcast to them.
    pub(crate) fn absorb(&mut self, values: &Self) {
        super::scatter(values, &values.shape, 0, &self.shape, &mut self.data);
    }

    /// The sums over the last `rank` axes.
    pub(crate) fn summed(self, rank: usize) -> Result<Self> {
        self.reduced(rank, super::reduce::sum)
    }

    /// The sums of log densities over the last `rank` axes, where a value outside its support outweighs another at a pole.
    pub(crate) fn joint(self, rank: usize) -> Result<Self> {
        self.reduced(rank, |logs| match super::reduce::sum(logs) {
            sum if sum.is_nan() && !logs.iter().any(|log| log.is_nan()) => f64::NEG_INFINITY,
            sum => sum,
        })
    }

    fn reduced(self, rank: usize, reduce: impl Fn(&[f64]) -> f64) -> Result<Self> {
        if rank == 0 {
            return Ok(self);
        }
        let (lead, last) = self.shape.split_at(self.shape.len() - rank);
        let width: usize = last.iter().product();
        Self::from_fn(lead, |i| reduce(&self[i * width..][..width]))
    }
}

impl Deref for Dense {
    type Target = [f64];

    fn deref(&self) -> &[f64] {
        &self.data
    }
}

impl DerefMut for Dense {
    fn deref_mut(&mut self) -> &mut [f64] {
        &mut self.data
    }
}

impl Drop for Dense {
    fn drop(&mut self) {
        if (1..=POOL_SIZE.1).contains(&self.data.capacity()) {
            // While a thread ends its pool may be gone, and then the buffer is simply freed.
            let _ = POOL.try_with(|pool| {
                let mut pool = pool.borrow_mut();
                if pool.len() < POOL_SIZE.0 {
                    pool.push(std::mem::take(&mut self.data));
                }
            });
        }
    }
}
