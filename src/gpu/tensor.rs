//! Tensors that stay on a device.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use ndarray::ArrayD;

use super::Device;
use super::job::{Job, Operand};
use super::memory::{Piece, bytes, locked};
use super::pieces::Pieces;
use super::queue::Gpu;
use crate::dtype::Element;
use crate::error::{Result, error};
use crate::tensor::shape::{Shape, element_count};
use crate::tensor::{AsShape, AsTensor, TensorMut, TensorRef, allocate, collect};

/// What a [`DeviceTensor`] holds: f32, or i32 for counts.
#[diagnostic::on_unimplemented(message = "a device holds f32 and i32, not `{Self}`")]
pub trait DeviceElement: Element + bytemuck::Pod {}

impl DeviceElement for f32 {}
impl DeviceElement for i32 {}

#[derive(Clone)]
enum Storage {
    Host(Arc<Vec<u32>>),
    Gpu(Arc<Pieces>),
}

/// A row-major tensor on a [`Device`]. Clones share its memory until one is written to.
///
/// A call that gives one may still be queued. Whatever reads the tensor waits for that call, and gives its error.
#[derive(Clone)]
pub struct DeviceTensor<T = f32> {
    device: Device,
    shape: Shape,
    storage: Storage,
    element: PhantomData<T>,
}

impl<T: DeviceElement> DeviceTensor<T> {
    fn of(device: &Device, shape: &[usize], storage: Storage) -> Self {
        Self { device: device.clone(), shape: shape.into(), storage, element: PhantomData }
    }

    /// A copy of a number, array, slice or ndarray view.
    pub fn new(device: &Device, values: impl AsTensor<T>) -> Result<Self> {
        Self::copied(device, &values.as_tensor())
    }

    pub(super) fn copied(device: &Device, values: &TensorRef<'_>) -> Result<Self> {
        Self::from_flat(device, &values.to_row_major()?, values.shape())
    }

    /// A copy of row-major data, which must have as many elements as `dims` says.
    pub fn from_flat(device: &Device, data: &[T], dims: impl AsShape) -> Result<Self> {
        dims.with_dims(|dims| {
            let (given, count, words) =
                (data.len(), element_count(dims)?, bytemuck::cast_slice(data));
            if given != count {
                return Err(error!(
                    Shape,
                    "shape {dims:?} has {count} elements, but the data {given}"
                ));
            }
            Ok(Self::of(
                device,
                dims,
                match &device.0 {
                    Some(context) => Storage::Gpu(Pieces::of_words(context, words, 1)?.into()),
                    None => Storage::Host(words.to_vec().into()),
                },
            ))
        })
    }

    /// A tensor of zeros, for an `_into` method to fill.
    pub fn zeros(device: &Device, dims: impl AsShape) -> Result<Self> {
        dims.with_dims(|dims| Self::allocated(device, dims, true))
    }

    /// A tensor that is about to be filled.
    pub(super) fn unwritten(device: &Device, dims: &[usize]) -> Result<Self> {
        Self::allocated(device, dims, false)
    }

    fn allocated(device: &Device, dims: &[usize], zeroed: bool) -> Result<Self> {
        let storage = match &device.0 {
            Some(gpu) => Storage::Gpu(Pieces::new(gpu, element_count(dims)?, 1, zeroed)?.into()),
            None => Storage::Host(allocate(dims, |_| Ok(()))?.into_raw_vec_and_offset().0.into()),
        };
        Ok(Self::of(device, dims, storage))
    }

    /// The start of a buffer of your own on the same wgpu device, without a copy. Its usage must
    /// include `STORAGE`, `COPY_SRC` and `COPY_DST`.
    pub fn from_buffer(device: &Device, buffer: &wgpu::Buffer, dims: impl AsShape) -> Result<Self> {
        use wgpu::BufferUsages as Usage;
        let context = device.0.as_ref().ok_or_else(|| error!(Device, "the CPU has no buffers"))?;
        dims.with_dims(|dims| {
            let (len, size) = (element_count(dims)?, buffer.size());
            if !buffer.usage().contains(Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST) {
                return Err(error!(
                    Device,
                    "the buffer's usage must include STORAGE, COPY_SRC and COPY_DST"
                ));
            } else if len as u64 > size / bytes(1) {
                return Err(error!(Shape, "shape {dims:?} does not fit a buffer of {size} bytes"));
            }
            Ok(Self::of(device, dims, Storage::Gpu(Pieces::of_buffer(context, buffer, len).into())))
        })
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        &self.shape
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.shape.iter().product()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device that it is on.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Waits for the call that gave it, and gives any error that the call found on the device.
    pub fn wait(&self) -> Result<()> {
        self.on_gpu().map_or(Ok(()), |(gpu, pieces)| gpu.finish(pieces))
    }

    /// Its finished memory on a GPU, in order: one slice, or several if it exceeds what the device can bind. There is
    /// none if [`wait`](Self::wait) gives an error. From now on, calls that use the tensor do not queue.
    /// A distribution checks its parameters when it is built, so build it again after writing to one.
    pub fn buffers(&self) -> impl Iterator<Item = wgpu::BufferSlice<'_>> {
        let exposed = self.on_gpu().filter(|(gpu, pieces)| gpu.expose(pieces).is_ok());
        exposed.into_iter().flat_map(|(_, own)| own.pieces.iter().map(Piece::slice))
    }

    /// Reads it back.
    pub fn to_array(&self) -> Result<ArrayD<T>> {
        self.wait()?;
        allocate(&self.shape, |out: &mut [T]| match self.on_gpu() {
            Some((gpu, pieces)) => pieces.read(gpu, bytemuck::cast_slice_mut(out)),
            None => self.with_host(|own| own.to_row_major().map(|own| out.copy_from_slice(&own))),
        })
    }

    /// Calls `body` with the elements on the CPU, reading them back if need be.
    pub(super) fn with_host<R>(&self, body: impl FnOnce(&TensorRef<'_>) -> Result<R>) -> Result<R> {
        match &self.storage {
            Storage::Host(words) => {
                body(&TensorRef::flat::<T>(bytemuck::cast_slice(words), &self.shape))
            }
            Storage::Gpu(_) => body(&self.to_array()?.as_tensor()),
        }
    }

    pub(super) fn on_gpu(&self) -> Option<(&Gpu, &Arc<Pieces>)> {
        let Storage::Gpu(pieces) = &self.storage else { return None };
        Some((self.device.0.as_ref()?, pieces))
    }

    /// Its elements, for a kernel to read one by one.
    pub(super) fn operand(&self) -> Option<Operand> {
        self.on_gpu().map(|(_, pieces)| Operand::of_elements(pieces, &self.shape))
    }

    /// Its memory as rows, in a `shape`, unless it lies in several buffers.
    pub(super) fn rows(&self, shape: &[usize]) -> Option<Operand> {
        let (_, pieces) = self.on_gpu().filter(|own| own.1.pieces.len() == 1)?;
        Some(Operand::of_rows(pieces, shape))
    }

    /// The same memory, in another shape of as many elements.
    pub(super) fn reshaped(self, shape: &[usize]) -> Self {
        Self { shape: shape.into(), ..self }
    }

    /// Makes it ready for a result of this shape, with memory that nothing else shares.
    pub(super) fn claim(&mut self, shape: &[usize]) -> Result<()> {
        if self.shape() != shape {
            return Err(error!(
                Shape,
                "the result has shape {shape:?}, but the output {:?}", self.shape
            ));
        }
        match (&self.storage, &self.device.0) {
            (Storage::Gpu(pieces), Some(gpu)) if Arc::strong_count(pieces) == 1 => {
                gpu.forget(pieces)
            }
            (Storage::Gpu(pieces), _) if pieces.is_lent => {
                return Err(error!(
                    Device,
                    "your buffer cannot be written while a clone of its tensor, or a distribution, uses it"
                ));
            }
            (Storage::Host(words), _) if Arc::strong_count(words) == 1 => {}
            _ => *self = Self::unwritten(&self.device, shape)?,
        }
        Ok(())
    }

    /// Has the CPU fill a tensor that has been [claimed](Self::claim).
    pub(super) fn compute(&mut self, body: impl FnOnce(TensorMut<'_>) -> Result<()>) -> Result<()> {
        if let Storage::Host(words) = &mut self.storage {
            return body(TensorMut::flat::<T>(
                bytemuck::cast_slice_mut(Arc::make_mut(words).as_mut_slice()),
                &self.shape,
            ));
        }
        let results = collect::<T>(&self.shape, body)?;
        self.on_gpu().map_or(Ok(()), |(gpu, pieces)| {
            gpu.counts.repaired.fetch_add(results.len() as u64, Relaxed);
            pieces.write(gpu, bytemuck::cast_slice(results.as_slice().unwrap_or_default()))
        })
    }
}

impl DeviceTensor {
    /// A new tensor, by a job that leaves nothing in doubt.
    pub(super) fn filled(device: &Device, job: Job) -> Result<Self> {
        let out = Self::unwritten(device, &job.shape)?;
        out.on_gpu().map(|(gpu, pieces)| gpu.enqueue(job, pieces, None)).transpose()?;
        Ok(out)
    }

    /// The one number of a tensor that came from the host.
    pub(super) fn known(&self) -> Option<f32> {
        let (_, pieces) = self.on_gpu()?;
        locked(&pieces.state).only.map(f32::from_bits)
    }
}

impl<T: DeviceElement> fmt::Debug for DeviceTensor<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{:?} on {}", T::DTYPE, self.shape(), self.device)
    }
}

/// A [`DeviceTensor`], or any [`AsTensor`], which is copied to the device for the call.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tensor of `{T}` that a device can take"
)]
pub trait DeviceInput<T: DeviceElement> {
    /// The tensor on `device`. One that is on another device is an error.
    fn on(&self, device: &Device) -> Result<Cow<'_, DeviceTensor<T>>>;
}

impl<T: DeviceElement, A: AsTensor<T>> DeviceInput<T> for A {
    fn on(&self, device: &Device) -> Result<Cow<'_, DeviceTensor<T>>> {
        DeviceTensor::copied(device, &self.as_tensor()).map(Cow::Owned)
    }
}

// A generic impl would overlap the one above.
macro_rules! resident {
    ($($element:ty: $($tensor:ty),*;)*) => {$($(
        impl DeviceInput<$element> for $tensor {
            fn on(&self, device: &Device) -> Result<Cow<'_, DeviceTensor<$element>>> {
                device.expect_same(&self.device).map(|()| Cow::Borrowed::<DeviceTensor<$element>>(self))
            }
        }
    )*)*};
}

resident! {
    f32: DeviceTensor<f32>, &DeviceTensor<f32>;
    i32: DeviceTensor<i32>, &DeviceTensor<i32>;
}
