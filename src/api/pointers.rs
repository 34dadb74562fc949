//! Distributions behind pointers, and the macro that forwards to another distribution.

use crate::api::abilities::{Moments, Tails};
use crate::api::gradient::ext::Gradients;
use crate::api::raw::{Distribution, RawDistribution};
use crate::dtype::{DType, Element, Float};

/// The methods of [`RawDistribution`] that only read, forwarded to `$inner`. With `mut`, the other one too.
#[doc(hidden)]
#[macro_export]
macro_rules! __forward_raw {
    ($this:ident => $inner:expr) => {
        $crate::__forward_raw!(bulk $this => $inner);
        $crate::__forward_raw!(@ $this, $inner;
            name() -> &str;
            batch_shape() -> &[usize];
            event_shape() -> &[usize];
            sum_log_prob(x: &$crate::TensorRef<'_>) -> $crate::Result<f64>;
            draw_one(rng: &mut dyn $crate::rand::Rng, dtype: $crate::DType) -> $crate::Result<f64>;
            score_one(x: $crate::Scalar, dtype: $crate::DType) -> $crate::Result<f64>;
        );
    };
    (mut $this:ident => $inner:expr) => {
        $crate::__forward_raw!($this => $inner);
        fn replace_params(&mut self, values: &[(&str, $crate::TensorRef<'_>)]) -> $crate::Result<()> {
            let $this = self;
            $inner.replace_params(values)
        }
    };
    // Those that a small call does not need.
    (bulk $this:ident => $inner:expr) => {
        $crate::__forward_raw!(@ $this, $inner;
            support() -> $crate::Support;
            params() -> $crate::Params<'_>;
            write_sample(source: $crate::Source, out: $crate::TensorMut<'_>) -> $crate::Result<()>;
            write_log_prob(x: &$crate::TensorRef<'_>, out: $crate::TensorMut<'_>) -> $crate::Result<()>;
            write_prob(x: &$crate::TensorRef<'_>, out: $crate::TensorMut<'_>) -> $crate::Result<()>;
            write_has_mass(x: &$crate::TensorRef<'_>, out: $crate::TensorMut<'_>) -> $crate::Result<()>;
            sample_and_score(source: $crate::Source, shape: &[usize], dtype: $crate::DType)
                -> $crate::Result<[$crate::AnyTensor; 2]>;
            write_end(upper: bool, out: $crate::TensorMut<'_>) -> $crate::Result<()>;
            write_gradient(request: $crate::GradientRequest<'_, '_>) -> $crate::Result<f64>;
            is_reparameterized() -> bool;
            structure() -> $crate::define::expansion::Structure<'_>;
            write_tail(op: $crate::TailOp, x: &$crate::TensorRef<'_>, out: $crate::TensorMut<'_>) -> $crate::Result<()>;
            write_log_prob_between(low: &$crate::TensorRef<'_>, high: &$crate::TensorRef<'_>, out: $crate::TensorMut<'_>)
                -> $crate::Result<()>;
            write_moment(moment: $crate::Moment, out: $crate::TensorMut<'_>) -> $crate::Result<()>;
        );
    };
    (@ $this:ident, $inner:expr; $($method:ident($($name:ident: $rust:ty),*) -> $result:ty;)*) => {$(
        #[inline]
        fn $method(&self, $($name: $rust),*) -> $result {
            let $this = self;
            $inner.$method($($name),*)
        }
    )*};
}
pub(crate) use __forward_raw as forward_raw;

impl<D: RawDistribution + ?Sized> RawDistribution for Box<D> {
    forward_raw!(mut this => (**this));
}

macro_rules! pointers {
    ($($pointer:ty),*; $($shared:ty),*) => {
        $(impl<D: RawDistribution + ?Sized> RawDistribution for $shared {
            forward_raw!(this => (**this));
        })*
        $(impl<P: Float, S: Element, D: Distribution<P, S> + ?Sized> Distribution<P, S> for $pointer {
            fn dtype(&self) -> DType { (**self).dtype() }
            fn param_dtype(&self) -> DType { (**self).param_dtype() }
        }
        impl<P: Float, S: Element, Q: Float, D: Tails<P, S, Q> + ?Sized> Tails<P, S, Q> for $pointer {}
        impl<P: Float, S: Element, D: Moments<P, S> + ?Sized> Moments<P, S> for $pointer {}
        impl<P: Float, S: Element, D: Gradients<P, S> + ?Sized> Gradients<P, S> for $pointer {})*
    };
}

pointers!(Box<D>, &D, std::sync::Arc<D>; &D, std::sync::Arc<D>);
