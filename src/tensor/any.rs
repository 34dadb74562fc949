//! An owned tensor whose dtype is known at run time.

use std::fmt;

use ndarray::{Array, ArrayD, ArrayViewD, ArrayViewMutD, Dimension};
use num_complex::Complex;

use super::results::IntoArrays;
use super::shape::{AsShape, element_count, indexed, unravel};
use super::{AsTensor, AsTensorMut, TensorMut, TensorRef, TryVec, allocate, collect, convert};
use crate::dtype::erased::{Erase, Owned, each};
use crate::dtype::{DType, Element, HasDType, Stored, with_element};
use crate::error::{Error, Result, error};

/// A tensor of any [`DType`], with an optional name.
///
/// ```
/// use variate::{AnyTensor, DType};
///
/// let tensor = AnyTensor::from_flat(vec![1.0f32, 2.0, 3.0, 4.0], [2, 2])?;
/// assert_eq!((tensor.dtype(), tensor.shape()), (DType::F32, &[2, 2][..]));
/// assert_eq!(tensor.cast(DType::I16)?.into_array::<i16>()?[[1, 0]], 3);
/// assert!(AnyTensor::from(0.5).cast(DType::I16).is_err());
/// # Ok::<(), variate::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct AnyTensor {
    pub(crate) array: Owned,
    name: Option<Box<str>>,
}

impl AnyTensor {
    /// Takes row-major data, which must have as many elements as `dims` says.
    pub fn from_flat<T: Stored>(data: Vec<T>, dims: impl AsShape) -> Result<Self> {
        dims.with_dims(|dims| {
            let (given, count) = (data.len(), element_count(dims)?);
            let mismatch =
                || error!(Shape, "shape {dims:?} has {count} elements, but the data {given}");
            ArrayD::from_shape_vec(dims, data).map(Self::from).map_err(|_| mismatch())
        })
    }

    /// A tensor of zeros, `false` or empty strings.
    pub fn zeros(dtype: DType, dims: impl AsShape) -> Result<Self> {
        let zero = match dtype.as_base() {
            DType::STRING => Self::from(String::new()),
            _ => Self::from(0u8).cast(dtype)?,
        };
        dims.with_dims(|dims| zero.fill(dims))
    }

    /// A new tensor of a real dtype, filled by an operation that writes one.
    pub(crate) fn collect(
        dtype: DType,
        shape: &[usize],
        write: &mut dyn FnMut(TensorMut<'_>) -> Result<()>,
    ) -> Result<Self> {
        with_element!(dtype, T => collect::<T>(shape, write).map(Self::from), Err(not_real(dtype)))
    }

    /// A copy of `source` in a real dtype.
    pub(crate) fn converted(source: &TensorRef<'_>, dtype: DType) -> Result<Self> {
        with_element!(dtype, T => source.to_array::<T>().map(Self::from), Err(not_real(dtype)))
    }

    /// A copy in a float dtype, rounded to nearest, to infinity if need be.
    pub(crate) fn rounded(source: &TensorRef<'_>, dtype: DType) -> Result<Self> {
        Self::collect(dtype, source.shape(), &mut |out| out.map([source], |[x]| x))
    }

    pub(crate) fn copied(source: &TensorRef<'_>) -> Result<Self> {
        Self::converted(source, source.dtype())
    }

    pub(crate) fn is_row_major_of(&self, shape: &[usize]) -> bool {
        each!(Owned, &self.array, array => array.shape() == shape && array.is_standard_layout())
    }

    /// The elements, if they are f64 in row-major order.
    #[inline]
    pub(crate) fn as_f64_slice(&self) -> Option<&[f64]> {
        if let Owned::F64(array) = &self.array { array.as_slice() } else { None }
    }

    /// Takes the values of `source` in place. This tensor is row-major, of the same shape.
    pub(crate) fn overwrite(&mut self, source: &TensorRef<'_>) -> Result<()> {
        let slice = each!(Owned, &mut self.array, array => array.as_slice_mut().map(Erase::erase_mut), _ => None);
        convert(source, slice.expect("a row-major tensor of a real dtype"))
    }

    /// This tensor's one value, repeated to a shape.
    pub(crate) fn fill(&self, dims: &[usize]) -> Result<Self> {
        fn fill<T: Stored>(one: &ArrayD<T>, dims: &[usize]) -> Result<AnyTensor> {
            let (one, count) = (one.first().cloned().unwrap_or_default(), element_count(dims)?);
            let data = std::iter::repeat_n(one, count)
                .try_vec()
                .map_err(|_| error!(Shape, "cannot allocate a tensor with shape {dims:?}"))?;
            AnyTensor::from_flat(data, dims)
        }
        Ok(Self {
            name: self.name.clone(),
            ..each!(Owned, &self.array, array => fill(array, dims))?
        })
    }

    /// The same elements, in row-major order, under another shape.
    pub fn reshape(self, dims: impl AsShape) -> Result<Self> {
        let reshaped = each!(Owned, self.array, array => Self::from_flat(array.into_vec()?, dims))?;
        Ok(Self { name: self.name, ..reshaped })
    }

    /// A row-major copy. Unlike `clone`, it does not abort where memory runs out.
    pub(crate) fn try_clone(&self) -> Result<Self> {
        let copy = each!(Owned, &self.array, array => map(array, Clone::clone).map(Self::from))?;
        Ok(Self { name: self.name.clone(), ..copy })
    }

    /// Gives the tensor a name.
    pub fn with_name(self, name: impl Into<String>) -> Self {
        Self { name: Some(name.into().into()), ..self }
    }

    /// The name, if it has one.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The dtype, never a reference dtype.
    pub fn dtype(&self) -> DType {
        fn of<T: HasDType>(_: &ArrayD<T>) -> DType {
            T::DTYPE
        }
        each!(Owned, &self.array, array => of(array))
    }

    /// The length of each axis.
    pub fn shape(&self) -> &[usize] {
        each!(Owned, &self.array, array => array.shape())
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.shape().iter().product()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Borrows a tensor of a real dtype or `bool`. Other dtypes are an error.
    pub fn as_tensor(&self) -> Result<TensorRef<'_>> {
        each!(Owned, &self.array, array => Ok(array.as_tensor()), _ => Err(not_real(self.dtype())))
    }

    /// Borrows this tensor for a result of a real dtype.
    pub(crate) fn as_output(&mut self, dtype: DType) -> Result<TensorMut<'_>> {
        let own = self.dtype();
        if own != dtype {
            return Err(error!(Dtype, "the result is {dtype}, but the output {own}"));
        }
        each!(Owned, &mut self.array, array => Ok(AsTensorMut::as_tensor_mut(array)), _ => Err(not_real(own)))
    }

    /// An ndarray view, if the dtype is that of `T`.
    pub fn view<T: Stored>(&self) -> Result<ArrayViewD<'_, T>> {
        T::array(&self.array).map(|array| array.view()).ok_or_else(|| mismatch::<T>(self.dtype()))
    }

    /// A mutable ndarray view, if the dtype is that of `T`.
    pub fn view_mut<T: Stored>(&mut self) -> Result<ArrayViewMutD<'_, T>> {
        let dtype = self.dtype();
        T::array_mut(&mut self.array).map(|a| a.view_mut()).ok_or_else(|| mismatch::<T>(dtype))
    }

    /// The ndarray array, without a copy, if the dtype is that of `T`.
    pub fn into_array<T: Stored>(mut self) -> Result<ArrayD<T>> {
        let dtype = self.dtype();
        T::array_mut(&mut self.array).map(std::mem::take).ok_or_else(|| mismatch::<T>(dtype))
    }

    /// A copy in another dtype. Floats round to nearest. Any other change of a value is an error:
    /// a fraction or NaN as an integer, a finite value out of range, an imaginary part dropped.
    /// Strings cast to strings only.
    pub fn cast(&self, dtype: DType) -> Result<Self> {
        let (from, to) = (self.dtype(), dtype.as_base());
        let cast = match &self.array {
            _ if from == to => return self.try_clone(),
            _ if from == DType::STRING || to == DType::STRING => {
                Err(error!(Dtype, "cannot cast {from} to {to}"))
            }
            Owned::Complex64(z) => from_complex(z, to),
            Owned::Complex128(z) => from_complex(z, to),
            _ => join_parts(&self.as_tensor()?, None, to),
        };
        Ok(Self { name: self.name.clone(), ..cast? })
    }
}

fn from_complex<T: Element>(z: &ArrayD<Complex<T>>, to: DType) -> Result<AnyTensor> {
    join_parts(&map(z, |z| z.re)?.as_tensor(), Some(&map(z, |z| z.im)?.as_tensor()), to)
}

fn map<T, U>(array: &ArrayD<T>, formula: impl FnMut(&T) -> U) -> Result<ArrayD<U>> {
    ArrayD::from_shape_vec(array.shape(), array.iter().map(formula).try_vec()?)
        .map_err(|error| error!(Shape, "{error}"))
}

/// A tensor of a numeric dtype from its real and imaginary parts.
fn join_parts(re: &TensorRef<'_>, im: Option<&TensorRef<'_>>, to: DType) -> Result<AnyTensor> {
    fn complex<T: Element>(
        re: &TensorRef<'_>,
        im: Option<&TensorRef<'_>>,
    ) -> Result<ArrayD<Complex<T>>> {
        let im = im.map_or_else(|| allocate(re.shape(), |_| Ok(())), TensorRef::to_array::<T>)?;
        let mut im = im.into_iter();
        map(&re.to_array()?, |&re| Complex { re, im: im.next().unwrap_or_default() })
    }
    match to {
        DType::COMPLEX64 => complex::<f32>(re, im).map(AnyTensor::from),
        DType::COMPLEX128 => complex::<f64>(re, im).map(AnyTensor::from),
        _ => match im.and_then(|im| (0..im.len()).find(|&i| im.at(i).to_f64() != 0.0)) {
            Some(position) => {
                let place = indexed("x", &unravel(position, re.shape()));
                Err(error!(Dtype, "{to} cannot hold {place}, which has an imaginary part"))
            }
            None => AnyTensor::converted(re, to),
        },
    }
}

fn not_real(dtype: DType) -> Error {
    error!(Dtype, "expected a tensor of integers, floats or bool, not {dtype}")
}

fn mismatch<T: HasDType>(dtype: DType) -> Error {
    error!(Dtype, "the tensor holds {dtype}, not {}", T::DTYPE)
}

impl<T: Stored, D: Dimension> From<Array<T, D>> for AnyTensor {
    /// Takes the array without a copy.
    fn from(array: Array<T, D>) -> Self {
        Self { array: T::own(array.into_dyn()), name: None }
    }
}

impl<T: Stored> From<Vec<T>> for AnyTensor {
    fn from(data: Vec<T>) -> Self {
        Array::from_vec(data).into()
    }
}

impl<T: Stored, const N: usize> From<[T; N]> for AnyTensor {
    fn from(data: [T; N]) -> Self {
        Vec::from(data).into()
    }
}

impl<T: Stored, const N: usize, const M: usize> From<[[T; M]; N]> for AnyTensor {
    fn from(rows: [[T; M]; N]) -> Self {
        Array::from_shape_fn((N, M), |(i, j)| rows[i][j].clone()).into()
    }
}

impl<T: Stored> From<T> for AnyTensor {
    fn from(value: T) -> Self {
        ndarray::arr0(value).into()
    }
}

impl<T: Stored> IntoArrays<T> for AnyTensor {
    fn into_rank<D: Dimension>(self) -> Result<Array<T, D>> {
        self.into_array()?.into_rank()
    }
}

impl fmt::Display for AnyTensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        each!(Owned, &self.array, array => fmt::Display::fmt(array, f))
    }
}

impl fmt::Debug for AnyTensor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name().map(|name| format!("{name}: ")).unwrap_or_default();
        write!(f, "{name}{}{:?} {self}", self.dtype(), self.shape())
    }
}
