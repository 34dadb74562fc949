//! Reading and replacing the parameters of a distribution.

use std::fmt;

use smallvec::SmallVec;

use crate::dtype::Float;
use crate::tensor::{AsTensor, TensorRef};

/// The parameters of a distribution, by name, in the order that its constructor takes them.
#[derive(Clone, Default)]
pub struct Params<'a>(SmallVec<[(&'static str, TensorRef<'a>); 4]>);

impl<'a> Params<'a> {
    /// The parameter of this name.
    pub fn get(&self, name: &str) -> Option<&TensorRef<'a>> {
        self.iter().find(|param| param.0 == name).map(|param| param.1)
    }

    /// Each name and value.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&'static str, &TensorRef<'a>)> {
        self.0.iter().map(|(name, value)| (*name, value))
    }
}

impl<'a> FromIterator<(&'static str, TensorRef<'a>)> for Params<'a> {
    fn from_iter<I: IntoIterator<Item = (&'static str, TensorRef<'a>)>>(params: I) -> Self {
        Self(params.into_iter().collect())
    }
}

impl fmt::Debug for Params<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}

/// New values for the float parameters of a distribution: one tensor of `P`, or a tuple of them.
/// `Arity` is inferred.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a tensor of `{P}` or a tuple of them")]
pub trait ParamValues<P, Arity> {
    /// Calls `body` with each value.
    fn with_tensors<R>(&self, body: impl FnOnce(&[TensorRef<'_>]) -> R) -> R;
}

impl<P: Float, A: AsTensor<P>> ParamValues<P, ()> for A {
    fn with_tensors<R>(&self, body: impl FnOnce(&[TensorRef<'_>]) -> R) -> R {
        body(&[self.as_tensor()])
    }
}

macro_rules! tuples {
    ($($arity:literal: $($member:ident $index:tt),+;)*) => {$(
        impl<P: Float, $($member: AsTensor<P>),+> ParamValues<P, [(); $arity]> for ($($member,)+) {
            fn with_tensors<R>(&self, body: impl FnOnce(&[TensorRef<'_>]) -> R) -> R {
                body(&[$(self.$index.as_tensor()),+])
            }
        }
    )*};
}

tuples! {
    1: A 0;
    2: A 0, B 1;
    3: A 0, B 1, C 2;
    4: A 0, B 1, C 2, D 3;
}
