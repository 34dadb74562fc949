//! Dtypes as run-time values.

use std::{fmt, str::FromStr};

use half::{bf16, f16};

use crate::error::{Error, Result, error};

/// An element type, known at run time.
///
/// Besides the sixteen base dtypes there is a reference dtype for each, as in TensorFlow graphs.
/// It answers every question as its base does, but compares unequal to it.
///
/// ```
/// use variate::DType;
///
/// let dtype: DType = "Float32".parse()?;
/// assert_eq!(dtype, DType::of::<f32>());
/// assert_eq!((dtype.name(), dtype.size(), dtype.code()), ("f32", Some(4), 1));
/// assert_eq!(DType::from_code(101)?.as_base(), DType::F32);
/// # Ok::<(), variate::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct DType {
    row: u8,
    reference: bool,
}

struct Row {
    /// The name of the reference dtype; the base's is this without its suffix.
    reference_name: &'static str,
    code: i32,
    size: Option<usize>,
    aliases: &'static [&'static str],
}

const REFERENCE_SUFFIX: &str = "_ref";
const REFERENCE_OFFSET: i32 = 100;

macro_rules! dtypes {
    ($($constant:ident = $row:literal, $name:literal, $code:literal, $size:expr, $aliases:expr;)*) => {
        impl DType {
            $(#[doc = concat!("The dtype `", $name, "`.")]
            pub const $constant: Self = Self { row: $row, reference: false };)*
            /// Every base dtype.
            pub const ALL: &'static [Self] = &[$(Self::$constant),*];
        }
        const ROWS: &[Row] = &[$(Row {
            reference_name: concat!($name, "_ref"), code: $code, size: $size, aliases: &$aliases,
        }),*];
    };
}

dtypes! {
    BOOL = 0, "bool", 10, Some(1), ["boolean"];
    I8 = 1, "i8", 6, Some(1), ["int8"];
    I16 = 2, "i16", 5, Some(2), ["int16", "short"];
    I32 = 3, "i32", 3, Some(4), ["int32", "int"];
    I64 = 4, "i64", 9, Some(8), ["int64", "long"];
    U8 = 5, "u8", 4, Some(1), ["uint8"];
    U16 = 6, "u16", 17, Some(2), ["uint16"];
    U32 = 7, "u32", 22, Some(4), ["uint32"];
    U64 = 8, "u64", 23, Some(8), ["uint64"];
    F16 = 9, "f16", 19, Some(2), ["float16", "half"];
    BF16 = 10, "bf16", 14, Some(2), ["bfloat16"];
    F32 = 11, "f32", 1, Some(4), ["float32", "float", "single"];
    F64 = 12, "f64", 2, Some(8), ["float64", "double"];
    COMPLEX64 = 13, "complex64", 8, Some(8), ["c64", "cfloat"];
    COMPLEX128 = 14, "complex128", 18, Some(16), ["c128", "cdouble"];
    STRING = 15, "string", 7, None, ["str"];
}

impl DType {
    /// The dtype of a TensorFlow `DataType` code. Codes past 100 are reference dtypes.
    pub fn from_code(code: i32) -> Result<Self> {
        let mut every = Self::ALL.iter().flat_map(|dtype| [*dtype, dtype.as_ref()]);
        let found = every.find(|dtype| dtype.code() == code);
        found.ok_or_else(|| error!(Dtype, "unknown dtype code {code}"))
    }

    /// The dtype of a name, in any letter case: `f32`, `float32`, `float`, `f32_ref`, and TensorFlow's
    /// `DT_FLOAT`, `TF_FLOAT` and `tf.float32`.
    pub fn from_name(name: &str) -> Result<Self> {
        let lower = name.trim().to_ascii_lowercase();
        let bare = ["dt_", "tf_", "tf."].iter().find_map(|prefix| lower.strip_prefix(prefix));
        let bare = bare.unwrap_or(&lower);
        let base = bare.strip_suffix(REFERENCE_SUFFIX).unwrap_or(bare);
        let found = Self::ALL.iter().find(|d| d.name() == base || d.row().aliases.contains(&base));
        found.map(|dtype| Self { row: dtype.row, reference: base != bare }).ok_or_else(|| {
            let names: Vec<_> = Self::ALL.iter().map(|dtype| dtype.name()).collect();
            error!(Dtype, "unknown dtype `{name}`; the dtypes are {}", names.join(", "))
        })
    }

    fn row(self) -> &'static Row {
        &ROWS[usize::from(self.row)]
    }

    /// TensorFlow's `DataType` code.
    pub fn code(self) -> i32 {
        self.row().code + if self.reference { REFERENCE_OFFSET } else { 0 }
    }

    /// The short name, such as `f32` or `f32_ref`.
    pub fn name(self) -> &'static str {
        let name = self.row().reference_name;
        if self.reference { name } else { name.trim_end_matches(REFERENCE_SUFFIX) }
    }

    /// The bytes in one element; `None` for strings.
    pub fn size(self) -> Option<usize> {
        self.row().size
    }

    /// The reference dtype of this base.
    pub const fn as_ref(self) -> Self {
        Self { row: self.row, reference: true }
    }

    /// This dtype without its reference.
    pub const fn as_base(self) -> Self {
        Self { row: self.row, reference: false }
    }

    /// Whether this is a reference dtype.
    pub const fn is_ref(self) -> bool {
        self.reference
    }

    /// Whether this is a signed or unsigned integer. `bool` is not.
    pub const fn is_integer(self) -> bool {
        Self::I8.row <= self.row && self.row <= Self::U64.row
    }

    /// Whether this is f16, bf16, f32 or f64.
    pub const fn is_floating(self) -> bool {
        Self::F16.row <= self.row && self.row <= Self::F64.row
    }

    /// Whether this is complex64 or complex128.
    pub const fn is_complex(self) -> bool {
        self.row == Self::COMPLEX64.row || self.row == Self::COMPLEX128.row
    }

    /// The gap between 1 and the next float; that of f64 for an exact dtype.
    pub(crate) fn epsilon(self) -> f64 {
        match self {
            Self::F16 => f16::EPSILON.into(),
            Self::BF16 => bf16::EPSILON.into(),
            Self::F32 => f32::EPSILON.into(),
            _ => f64::EPSILON,
        }
    }

    /// The one with fewer digits.
    pub(crate) fn coarser(self, other: Self) -> Self {
        if other.epsilon() > self.epsilon() { other } else { self }
    }

    /// How far rounding alone can take a sum of `count` numbers of this dtype.
    pub(crate) fn rounding(self, count: usize) -> f64 {
        (4.0 * count as f64 * self.epsilon()).min(1.0 / 16.0)
    }

    /// How far a simplex, a unit vector or a symmetric matrix that was computed or typed may be off.
    pub(crate) fn tolerance(self, count: usize) -> f64 {
        self.rounding(count).max(if self == Self::F32 { 1e-5 } else { 1e-8 })
    }

    /// The least positive value of this float dtype that has all its digits.
    pub(crate) fn least_normal(self) -> f64 {
        match self {
            Self::F16 => f16::MIN_POSITIVE.to_f64(),
            Self::BF16 | Self::F32 => f32::MIN_POSITIVE.into(),
            _ => f64::MIN_POSITIVE,
        }
    }

    /// The greatest value of this float dtype that is below `x`, which is one of its values.
    pub(crate) fn next_down(self, x: f64) -> f64 {
        let down = |bits: u16| if x > 0.0 { bits - 1 } else { (bits | 0x8000) + 1 };
        match self {
            Self::F16 => f16::from_bits(down(f16::from_f32(x as f32).to_bits())).to_f64(),
            Self::BF16 => bf16::from_bits(down(bf16::from_f32(x as f32).to_bits())).to_f64(),
            Self::F32 => f64::from((x as f32).next_down()),
            _ => x.next_down(),
        }
    }
}

/// Runs `$body` with `$T` as the Rust type of a real dtype or `bool`; otherwise gives `$other`.
macro_rules! with_element {
    ($dtype:expr, $T:ident => $body:expr, $other:expr) => {
        $crate::dtype::with_element!(@ $dtype, $T, $body, $other;
            BOOL bool, I8 i8, I16 i16, I32 i32, I64 i64, U8 u8, U16 u16, U32 u32, U64 u64,
            F16 half::f16, BF16 half::bf16, F32 f32, F64 f64)
    };
    (@ $dtype:expr, $T:ident, $body:expr, $other:expr; $($constant:ident $rust:ty),*) => {
        match $dtype.as_base() {
            $($crate::dtype::DType::$constant => { type $T = $rust; $body })*
            _ => $other,
        }
    };
}
pub(crate) use with_element;

impl FromStr for DType {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::from_name(name)
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl fmt::Debug for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
