//! Storage with its element type moved into an enum, so that the code above it is compiled once.

use half::{bf16, f16};
use ndarray::{ArrayBase, ArrayD, IxDyn, ViewRepr};
use num_complex::{Complex32, Complex64};

/// Borrowed elements.
#[derive(Clone, Debug)]
pub enum Layout<'a, T> {
    /// In row-major order.
    Flat(&'a [T]),
    /// In any other layout. Spelt out, as the alias `ArrayViewD` is invariant in its lifetime.
    Strided(Box<ArrayBase<ViewRepr<&'a T>, IxDyn, T>>),
}

/// Moves borrowed elements into and out of the enums.
pub trait Erase: Sized {
    fn erase(layout: Layout<'_, Self>) -> Elements<'_>;
    fn erase_mut(slice: &mut [Self]) -> ElementsMut<'_>;
    fn layout<'b, 'a>(elements: &'b Elements<'a>) -> Option<&'b Layout<'a, Self>>;
    fn slice_mut<'b>(elements: &'b mut ElementsMut<'_>) -> Option<&'b mut [Self]>;
}

/// Moves owned arrays into and out of the enum.
pub trait Own: Sized {
    fn own(array: ArrayD<Self>) -> Owned;
    fn array(owned: &Owned) -> Option<&ArrayD<Self>>;
    fn array_mut(owned: &mut Owned) -> Option<&mut ArrayD<Self>>;
}

macro_rules! borrowed {
    ($($variant:ident $rust:ty),*) => {
        #[derive(Clone, Debug)]
        pub enum Elements<'a> { $($variant(Layout<'a, $rust>)),* }

        #[derive(Debug)]
        pub enum ElementsMut<'a> { $($variant(&'a mut [$rust])),* }

        $(impl Erase for $rust {
            #[inline]
            fn erase(layout: Layout<'_, Self>) -> Elements<'_> { Elements::$variant(layout) }
            #[inline]
            fn erase_mut(slice: &mut [Self]) -> ElementsMut<'_> { ElementsMut::$variant(slice) }
            #[inline]
            fn layout<'b, 'a>(elements: &'b Elements<'a>) -> Option<&'b Layout<'a, Self>> {
                if let Elements::$variant(layout) = elements { Some(layout) } else { None }
            }
            #[inline]
            fn slice_mut<'b>(elements: &'b mut ElementsMut<'_>) -> Option<&'b mut [Self]> {
                if let ElementsMut::$variant(slice) = elements { Some(slice) } else { None }
            }
        })*
    };
}

macro_rules! owned {
    ($($variant:ident $rust:ty),*) => {
        #[derive(Clone, Debug, PartialEq)]
        pub enum Owned { $($variant(ArrayD<$rust>)),* }

        $(impl Own for $rust {
            #[inline]
            fn own(array: ArrayD<Self>) -> Owned { Owned::$variant(array) }
            #[inline]
            fn array(owned: &Owned) -> Option<&ArrayD<Self>> {
                if let Owned::$variant(array) = owned { Some(array) } else { None }
            }
            #[inline]
            fn array_mut(owned: &mut Owned) -> Option<&mut ArrayD<Self>> {
                if let Owned::$variant(array) = owned { Some(array) } else { None }
            }
        })*
    };
}

borrowed!(Bool bool, I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64,
    F16 f16, Bf16 bf16, F32 f32, F64 f64, Isize isize, Usize usize);
owned!(Bool bool, I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64,
    F16 f16, Bf16 bf16, F32 f32, F64 f64, Complex64 Complex32, Complex128 Complex64, String String);

/// Matches one of the enums above, with the same `$body` for every variant. The form for `Owned`
/// with a second arm sends complex numbers and strings there.
macro_rules! each {
    (Owned, $value:expr, $inner:pat => $body:expr) => {
        each!(Owned, $value, $inner => $body, $inner => $body)
    };
    (Owned, $value:expr, $inner:pat => $body:expr, $rest:pat => $other:expr) => {
        each!(@ Owned, $value, $inner => $body, $rest => $other; Complex64 Complex128 String)
    };
    ($kind:ident, $value:expr, $inner:pat => $body:expr) => {
        each!(@ $kind, $value, $inner => $body, $inner => $body; Isize Usize)
    };
    (@ $kind:ident, $value:expr, $inner:pat => $body:expr, $rest:pat => $other:expr; $($more:ident)*) => {
        each!(@@ $kind, $value, $inner => $body, $rest => $other;
            Bool I8 I16 I32 I64 U8 U16 U32 U64 F16 Bf16 F32 F64; $($more)*)
    };
    (@@ $kind:ident, $value:expr, $inner:pat => $body:expr, $rest:pat => $other:expr; $($real:ident)*; $($more:ident)*) => {
        match $value {
            $($crate::dtype::erased::$kind::$real($inner) => $body,)*
            $($crate::dtype::erased::$kind::$more($rest) => $other,)*
        }
    };
}
pub(crate) use each;
