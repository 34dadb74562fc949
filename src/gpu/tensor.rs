//! Tensors that stay on a device.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use ndarray::ArrayD;

use super::Device;
use super::context::bytes;
use super::pieces::{Piece, Pieces};
use crate::dtype::Element;
use crate::error::{Result, error};
use crate::tensor::shape::{Shape, element_count};
use crate::tensor::{AsShape, AsTensor, TensorMut, TensorRef, allocate};

/// What a [`DeviceTensor`] holds: f32, or i32 for counts.
#[diagnostic::on_unimplemented(message = "a device holds f32 and i32, not `{Self}`")]
pub trait DeviceElement: Element + bytemuck::Pod {}

impl DeviceElement for f32 {}
impl DeviceElement for i32 {}

enum Storage {
    Host(Vec<u32>),
    Gpu(Pieces),
}

/// A row-major tensor on a [`Device`]. Clones share its memory until one is written to.
#[derive(Clone)]
pub struct DeviceTensor<T = f32> {
    device: Device,
    shape: Shape,
    storage: Arc<Storage>,
    element: PhantomData<T>,
}

/// A tensor's memory, to be written.
pub(super) enum Target<'a> {
    Host(TensorMut<'a>),
    Gpu(&'a Pieces),
}

impl<T: DeviceElement> DeviceTensor<T> {
    fn of(device: &Device, shape: &[usize], storage: Storage) -> Self {
        Self {
            device: device.clone(),
            shape: shape.into(),
            storage: Arc::new(storage),
            element: PhantomData,
        }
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
                    Some(context) => Storage::Gpu(Pieces::of_words(context, words, 1)?),
                    None => Storage::Host(words.to_vec()),
                },
            ))
        })
    }

    /// A tensor of zeros, for an `_into` method to fill.
    pub fn zeros(device: &Device, dims: impl AsShape) -> Result<Self> {
        dims.with_dims(|dims| {
            Ok(Self::of(
                device,
                dims,
                match &device.0 {
                    Some(context) => Storage::Gpu(Pieces::new(context, element_count(dims)?, 1)?),
                    None => Storage::Host(allocate(dims, |_| Ok(()))?.into_raw_vec_and_offset().0),
                },
            ))
        })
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
            Ok(Self::of(device, dims, Storage::Gpu(Pieces::of_buffer(context, buffer, len))))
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

    /// Its memory on a GPU, in order: one slice, or several if it exceeds what the device can bind.
    /// A distribution checks its parameters when it is built, so build it again after writing to one.
    pub fn buffers(&self) -> impl Iterator<Item = wgpu::BufferSlice<'_>> {
        self.pieces().into_iter().flat_map(|own| own.pieces.iter().map(Piece::slice))
    }

    /// Reads it back.
    pub fn to_array(&self) -> Result<ArrayD<T>> {
        allocate(&self.shape, |out: &mut [T]| match (&*self.storage, &self.device.0) {
            (Storage::Gpu(pieces), Some(context)) => {
                pieces.read(context, bytemuck::cast_slice_mut(out))
            }
            _ => {
                out.copy_from_slice(self.host_slice());
                Ok(())
            }
        })
    }

    fn host_slice(&self) -> &[T] {
        if let Storage::Host(words) = &*self.storage { bytemuck::cast_slice(words) } else { &[] }
    }

    /// The elements of a tensor on the CPU.
    pub(super) fn host(&self) -> TensorRef<'_> {
        TensorRef::flat(self.host_slice(), &self.shape)
    }

    pub(super) fn pieces(&self) -> Option<&Pieces> {
        if let Storage::Gpu(pieces) = &*self.storage { Some(pieces) } else { None }
    }

    /// Memory that no clone shares, for a result of this shape.
    pub(super) fn target(&mut self, shape: &[usize]) -> Result<Target<'_>> {
        if self.shape() != shape {
            return Err(error!(
                Shape,
                "the result has shape {shape:?}, but the output {:?}", self.shape
            ));
        } else if Arc::get_mut(&mut self.storage).is_none() {
            if self.pieces().is_some_and(|pieces| pieces.is_lent) {
                return Err(error!(
                    Device,
                    "your buffer cannot be written while a clone of its tensor, or a distribution, uses it"
                ));
            }
            *self = Self::zeros(&self.device, shape)?;
        }
        Ok(match Arc::get_mut(&mut self.storage).expect("new memory is not shared") {
            Storage::Host(words) => {
                Target::Host(TensorMut::flat::<T>(bytemuck::cast_slice_mut(words), shape))
            }
            Storage::Gpu(pieces) => Target::Gpu(pieces),
        })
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
