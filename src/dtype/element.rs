//! The Rust types that tensors hold.

use std::fmt::Debug;

use half::{bf16, f16};
use num_complex::{Complex32, Complex64};

use super::erased::{Erase, Own};
use super::narrow::{f16_to_f32, f32_to_f16, f64_to_odd_f32};
use super::{DType, Scalar};

pub trait Sealed {}

/// A Rust type that has a [`DType`].
pub trait HasDType: Sealed + Clone + Debug + Default + PartialEq + Send + Sync + 'static {
    /// The dtype.
    const DTYPE: DType;
}

/// A type that an [`AnyTensor`](crate::AnyTensor) can hold: one for each base [`DType`].
pub trait Stored: HasDType + Own {}

/// `bool`, or an integer or float type: what distributions draw and score.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an element type",
    note = "elements are `bool`, integers of up to 64 bits, f16, bf16, f32 and f64"
)]
pub trait Element: HasDType + Erase + Copy + PartialOrd + bytemuck::Zeroable {
    /// The least finite value.
    const MIN_VALUE: Self;
    /// The greatest finite value.
    const MAX_VALUE: Self;

    /// The nearest f64.
    fn to_f64(self) -> f64;

    /// The exact value.
    fn to_scalar(self) -> Scalar;

    /// Floats round to nearest; integers truncate and saturate.
    fn from_f64(value: f64) -> Self;

    /// Floats round to nearest; integers wrap.
    #[doc(hidden)]
    fn from_integer(value: i128) -> Self;

    #[doc(hidden)]
    #[inline(always)]
    fn from_f32(value: f32) -> Self {
        Self::from_f64(value.into())
    }

    /// The nearest f32, or NaN for an integer that f32 may not hold.
    #[doc(hidden)]
    fn to_f32_or_nan(self) -> f32;
}

/// A float type, and so a type for the parameters of a distribution: f16, bf16, f32 or f64.
#[diagnostic::on_unimplemented(
    message = "distribution parameters must be floats, not `{Self}`",
    label = "not f16, bf16, f32 or f64",
    note = "write `1.0` for `1`, or convert an array with `.mapv(|v| v as f64)`"
)]
pub trait Float: Element + Stored {}

/// An integer type, and so a type for counts and indices.
#[diagnostic::on_unimplemented(message = "counts and indices must be integers, not `{Self}`")]
pub trait Integer: Element {}

/// A type for the draws of the discrete family `D`: any integer or float type, and `bool` for
/// [`Bernoulli`](crate::Bernoulli).
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot hold the draws of `{D}`",
    note = "use an integer or float type; `bool` is for `Bernoulli` alone"
)]
pub trait Draw<D>: Element {}

const WIDE: bool = usize::BITS == 64;

macro_rules! has_dtype {
    ($($rust:ty = $dtype:expr),*) => {$(
        impl Sealed for $rust {}
        impl HasDType for $rust {
            const DTYPE: DType = $dtype;
        }
    )*};
}

has_dtype!(
    bool = DType::BOOL,
    i8 = DType::I8,
    i16 = DType::I16,
    i32 = DType::I32,
    i64 = DType::I64,
    isize = if WIDE { DType::I64 } else { DType::I32 },
    u8 = DType::U8,
    u16 = DType::U16,
    u32 = DType::U32,
    u64 = DType::U64,
    usize = if WIDE { DType::U64 } else { DType::U32 },
    f16 = DType::F16,
    bf16 = DType::BF16,
    f32 = DType::F32,
    f64 = DType::F64,
    Complex32 = DType::COMPLEX64,
    Complex64 = DType::COMPLEX128,
    String = DType::STRING
);

impl<T: HasDType + Own> Stored for T {}

macro_rules! integers {
    ($($rust:ty),*) => {$(
        impl Integer for $rust {}
        impl<D> Draw<D> for $rust {}
        impl Element for $rust {
            const MIN_VALUE: Self = Self::MIN;
            const MAX_VALUE: Self = Self::MAX;
            #[inline(always)]
            fn to_f64(self) -> f64 { self as f64 }
            #[inline(always)]
            fn to_scalar(self) -> Scalar { Scalar::Int(self as i128) }
            #[inline(always)]
            fn from_f64(value: f64) -> Self { value as Self }
            #[inline(always)]
            fn from_integer(value: i128) -> Self { value as Self }
            #[inline(always)]
            fn to_f32_or_nan(self) -> f32 {
                // In the type's own width, which vectorises.
                let low = const { if (Self::MIN as i128) < -(1 << 24) { -(1i32 << 24) as Self } else { Self::MIN } };
                let high = const { if Self::MAX as i128 > 1 << 24 { (1i32 << 24) as Self } else { Self::MAX } };
                if (low..=high).contains(&self) { self as i32 as f32 } else { f32::NAN }
            }
        }
    )*};
}

integers!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

macro_rules! floats {
    ($($rust:ty: $widen:expr, $from_f32:expr, $from_f64:expr;)*) => {$(
        impl Float for $rust {}
        impl<D> Draw<D> for $rust {}
        impl Element for $rust {
            const MIN_VALUE: Self = Self::MIN;
            const MAX_VALUE: Self = Self::MAX;
            #[inline(always)]
            fn to_f64(self) -> f64 { $widen(self).into() }
            #[inline(always)]
            fn to_scalar(self) -> Scalar { Scalar::Float(Element::to_f64(self)) }
            #[inline(always)]
            fn from_f64(value: f64) -> Self { $from_f64(value) }
            #[inline(always)]
            fn from_f32(value: f32) -> Self { $from_f32(value) }
            fn from_integer(value: i128) -> Self {
                // Past 2^53 a sticky low bit keeps a narrower type from rounding twice.
                let spare = 75u32.saturating_sub(value.unsigned_abs().leading_zeros());
                let sticky = i128::from(value.trailing_zeros() < spare);
                let odd = (value >> spare | sticky) << spare;
                Element::from_f64(if Self::DTYPE == DType::F64 { value } else { odd } as f64)
            }
            #[inline(always)]
            fn to_f32_or_nan(self) -> f32 { $widen(self) as f32 }
        }
    )*};
}

floats! {
    f16: f16_to_f32, f32_to_f16, |v| f32_to_f16(f64_to_odd_f32(v));
    bf16: bf16::to_f32, bf16::from_f32, |v| bf16::from_f32(f64_to_odd_f32(v));
    f32: f32::from, f32::from, |v| v as f32;
    f64: f64::from, f64::from, f64::from;
}

impl Element for bool {
    const MIN_VALUE: Self = false;
    const MAX_VALUE: Self = true;

    #[inline(always)]
    fn to_f64(self) -> f64 {
        self.into()
    }

    #[inline(always)]
    fn to_scalar(self) -> Scalar {
        Scalar::Bool(self)
    }

    #[inline(always)]
    fn from_f64(value: f64) -> Self {
        value != 0.0
    }

    #[inline(always)]
    fn from_integer(value: i128) -> Self {
        value != 0
    }

    #[inline(always)]
    fn to_f32_or_nan(self) -> f32 {
        self.into()
    }
}

impl DType {
    /// The dtype of a Rust type. `usize` and `isize` give the integer dtype of their width.
    pub const fn of<T: HasDType>() -> Self {
        T::DTYPE
    }

    /// Whether this is the dtype of `T`, or a reference to it.
    pub fn is<T: HasDType>(self) -> bool {
        self.as_base() == T::DTYPE
    }

    /// The least finite value; `None` for complex numbers and strings.
    pub fn min(self) -> Option<Scalar> {
        super::with_element!(self, T => Some(T::MIN_VALUE.to_scalar()), None)
    }

    /// The greatest finite value; `None` for complex numbers and strings.
    pub fn max(self) -> Option<Scalar> {
        super::with_element!(self, T => Some(T::MAX_VALUE.to_scalar()), None)
    }

    /// The nearest value of this float dtype.
    pub(crate) fn round(self, x: f64) -> f64 {
        match self {
            Self::F16 => Element::to_f64(<f16 as Element>::from_f64(x)),
            Self::BF16 => Element::to_f64(<bf16 as Element>::from_f64(x)),
            Self::F32 => f64::from(x as f32),
            _ => x,
        }
    }
}
