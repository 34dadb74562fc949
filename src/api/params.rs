//! Reading and replacing the parameters of a distribution.

use std::{borrow::Cow, fmt};

use smallvec::SmallVec;

use crate::api::constraint::Parameter;
use crate::api::role::Role;
use crate::dtype::Float;
use crate::error::{Error, Result, error};
use crate::tensor::{AnyTensor, AsTensor, Dense, TensorRef};

/// The parameters of a distribution, by name, in the order that its constructor takes them.
///
/// Those of its parts have paths for names, such as `base.rate` or `components.0.loc`.
#[derive(Clone, Default)]
pub struct Params<'a>(pub(crate) SmallVec<[Entry<'a>; 4]>);

#[derive(Clone)]
pub(crate) struct Entry<'a> {
    pub name: Cow<'static, str>,
    pub value: TensorRef<'a>,
    /// How many of its last axes are not batch axes.
    pub rank: usize,
    /// How many of those it has in the distribution that owns it, whatever wraps that.
    pub own_rank: usize,
    pub role: Role,
    /// For a parameter of a family: its place, and the parameters of each of the family's constructors.
    pub origin: Option<(usize, &'static [&'static [Parameter]])>,
    /// A bound as it was given, if that was in a finer dtype.
    pub given: Option<TensorRef<'a>>,
}

impl<'a> Entry<'a> {
    pub(crate) fn new(name: &'static str, value: TensorRef<'a>, rank: usize) -> Self {
        Self {
            name: name.into(),
            value,
            rank,
            own_rank: rank,
            role: Role::Shape,
            origin: None,
            given: None,
        }
    }
}

impl<'a> Params<'a> {
    /// The parameter of this name.
    pub fn get(&self, name: &str) -> Option<&TensorRef<'a>> {
        self.iter().find(|param| param.0 == name).map(|param| param.1)
    }

    /// Each name and value.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (&str, &TensorRef<'a>)> {
        self.0.iter().map(|entry| (&*entry.name, &entry.value))
    }

    /// Adds a parameter whose last `rank` axes describe one distribution, and so are not batch axes.
    pub fn with(mut self, name: &'static str, value: TensorRef<'a>, rank: usize) -> Self {
        self.0.push(Entry::new(name, value, rank));
        self
    }

    /// Adds an entry.
    pub(crate) fn with_entry(mut self, entry: Entry<'a>) -> Self {
        self.0.push(entry);
        self
    }

    /// A parameter that the distribution was not built from, if another parameterisation has it and
    /// it follows from the one in its place: `probs` from `logits`, or `scale` from `rate`.
    pub(crate) fn derived(&self, path: &str) -> Option<Result<Dense>> {
        self.0.iter().find_map(|entry| {
            let own = entry.name.rsplit('.').next()?;
            let wanted = path.strip_prefix(entry.name.strip_suffix(own)?)?;
            let (place, signatures) = entry.origin?;
            let mut others = signatures.iter().filter_map(|params| params.get(place));
            let other = others.find(|other| other.name == wanted)?;
            entry.role.convert(other.role, &entry.value)
        })
    }

    /// Adds the parameters of a part.
    pub(crate) fn with_part(mut self, path: &str, part: Self) -> Self {
        self.0.extend(
            part.0
                .into_iter()
                .map(|entry| Entry { name: format!("{path}.{}", entry.name).into(), ..entry }),
        );
        self
    }

    /// The parameters as a wrapper has them, which makes this many of the last batch axes part of one distribution.
    pub(crate) fn absorbing(mut self, axes: usize) -> Self {
        self.0
            .iter_mut()
            .for_each(|entry| entry.rank = (entry.rank + axes).min(entry.value.shape().len()));
        self
    }

    /// Copies of the parameters of these names, as they were given.
    pub(crate) fn copies<'n>(
        &self,
        names: impl Iterator<Item = &'n str>,
    ) -> Result<Vec<AnyTensor>> {
        let mut sorted: SmallVec<[_; 8]> = self.0.iter().collect();
        sorted.sort_unstable_by_key(|entry| &entry.name);
        let copy = |name: &str| {
            let place = sorted.binary_search_by_key(&name, |entry| &*entry.name);
            let entry = sorted[place.map_err(|_| self.lacks(name))?];
            AnyTensor::copied(entry.given.as_ref().unwrap_or(&entry.value))
        };
        names.map(copy).collect()
    }

    /// Copies of all, with some replaced.
    pub(crate) fn merged(&self, values: &[(&str, TensorRef<'_>)]) -> Result<Vec<AnyTensor>> {
        if let Some((name, _)) = values.iter().find(|value| self.get(value.0).is_none()) {
            return Err(self.lacks(name));
        }
        self.iter()
            .map(|(name, old)| {
                AnyTensor::copied(
                    values.iter().rfind(|new| new.0 == name).map_or(old, |new| &new.1),
                )
            })
            .collect()
    }

    pub(crate) fn lacks(&self, name: &str) -> Error {
        let names: Vec<_> = self.iter().map(|param| param.0).collect();
        error!(Parameter, "no parameter is called `{name}`; this one was built from {names:?}")
    }

    /// Calls `visit` with the own axes and all axes of each float one, where this many more are absorbed.
    pub(crate) fn float_ranks(&self, absorbed: usize, visit: &mut dyn FnMut(usize, usize)) {
        for entry in self.floats() {
            let axes = entry.value.shape().len();
            visit((entry.rank + absorbed).min(axes), axes);
        }
    }

    pub(crate) fn floats(&self) -> impl Iterator<Item = &Entry<'a>> {
        self.0.iter().filter(|entry| entry.value.dtype().is_floating())
    }
}

impl<'a> FromIterator<(&'static str, TensorRef<'a>)> for Params<'a> {
    fn from_iter<I: IntoIterator<Item = (&'static str, TensorRef<'a>)>>(params: I) -> Self {
        params.into_iter().fold(Self::default(), |all, (name, value)| all.with(name, value, 0))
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
    5: A 0, B 1, C 2, D 3, E 4;
    6: A 0, B 1, C 2, D 3, E 4, F 5;
}
