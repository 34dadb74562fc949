//! Wrappers by name, and taking a distribution apart into what it was made from.

use std::sync::Arc;

use super::AnyDistribution;
use super::naming::arrange;
use crate::api::raw::RawDistribution;
use crate::api::raw::{Kind, Part};
use crate::compose::transforms::Transform;
use crate::compose::{
    Censored, Hurdle, Independent, Joined, Mixture, Transformed, Truncated, ZeroInflated,
};
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::tensor::AnyTensor;

const BOUNDS: &[&[&str]] =
    &[&["base", "low", "high"], &["base", "low"], &["base", "high"], &["base"]];
const ODDS: &[&[&str]] = &[&["base", "probs"], &["base", "logits"]];

/// Each wrapper, and the lists of arguments that it takes. Its parts come first.
pub(super) const ALL: &[(&str, &[&[&str]])] = &[
    ("censored", BOUNDS),
    ("hurdle", ODDS),
    ("independent", &[&["base", "axes"]]),
    ("joined", &[&["marginals", "copula"]]),
    ("mixture", &[&["components", "probs"], &["components", "logits"]]),
    ("transformed", &[&["base", "transform"]]),
    ("truncated", BOUNDS),
    ("zero_inflated", ODDS),
];

/// What [`AnyDistribution::new`] takes under a name: anything that becomes an [`AnyTensor`], and for
/// a wrapper also an [`AnyDistribution`], a `Vec` of them, or a transform.
///
/// ```
/// use variate::{Argument, prelude::*};
///
/// let base = AnyDistribution::new("poisson", [("rate", 3.0)])?;
/// let positive = AnyDistribution::new("truncated", [("base", Argument::from(base)), ("low", 1.into())])?;
/// assert_eq!(positive.prob_one(0)?, 0.0);
/// # Ok::<(), variate::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Argument(pub(super) Given<AnyDistribution>);

#[derive(Clone, Debug)]
pub(super) enum Given<D> {
    Tensor(AnyTensor),
    One(D),
    Many(Vec<D>),
    Transform(Arc<dyn Transform>),
}

impl Argument {
    /// A transform, for `transformed`.
    pub fn transform(transform: impl Transform + 'static) -> Self {
        Self(Given::Transform(Arc::new(transform)))
    }
}

impl<T: Into<AnyTensor>> From<T> for Argument {
    fn from(tensor: T) -> Self {
        Self(Given::Tensor(tensor.into()))
    }
}

impl From<AnyDistribution> for Argument {
    fn from(part: AnyDistribution) -> Self {
        Self(Given::One(part))
    }
}

impl From<Vec<AnyDistribution>> for Argument {
    fn from(parts: Vec<AnyDistribution>) -> Self {
        Self(Given::Many(parts))
    }
}

impl<D> Given<D> {
    pub(super) fn into_tensor(self, family: &str, name: &str) -> Result<AnyTensor> {
        if let Self::Tensor(tensor) = self {
            Ok(tensor)
        } else {
            Err(error!(Parameter, "{family}: `{name}` must be numbers"))
        }
    }

    pub(super) fn parts(&self) -> &[D] {
        match self {
            Self::One(part) => std::slice::from_ref(part),
            Self::Many(parts) => parts,
            _ => &[],
        }
    }
}

#[expect(clippy::large_enum_variant, reason = "it is unpacked as soon as it is built")]
pub(super) enum Wrapped<D> {
    Censored(Censored<D>),
    Hurdle(Hurdle<D>),
    Independent(Independent<D>),
    Joined(Joined<D>),
    Mixture(Mixture<D>),
    Transformed(Transformed<D>),
    Truncated(Truncated<D>),
    ZeroInflated(ZeroInflated<D>),
}

pub(super) fn is_wrapper(name: &str) -> bool {
    ALL.iter().any(|wrapper| wrapper.0 == name)
}

/// Whether a wrapper has a parameter of this name.
#[cfg(feature = "serde")]
pub(super) fn takes(wrapper: &str, name: &str) -> bool {
    ALL.iter().any(|own| own.0 == wrapper && own.1.iter().any(|form| form.contains(&name)))
}

impl<D: RawDistribution> Wrapped<D> {
    /// The wrapper of this name, with float parameters of this dtype.
    pub(super) fn new(family: &str, given: Vec<(&str, Given<D>)>, dtype: DType) -> Result<Self> {
        let forms =
            ALL.iter().find(|wrapper| wrapper.0 == family).map_or(&[][..], |wrapper| wrapper.1);
        let (form, values) = arrange(family, forms, given)?;
        let mut values = forms[form].iter().copied().zip(values);
        let (parts, batched) = match values.next() {
            Some((_, Given::One(part))) => (vec![part], true),
            Some(("components" | "marginals", Given::Many(parts))) => (parts, false),
            _ => {
                return Err(error!(
                    Parameter,
                    "{family}: `{}` must be a distribution", forms[form][0]
                ));
            }
        };
        if family == "joined" {
            return match values.next() {
                Some((_, Given::One(copula))) if !batched => {
                    Joined::of(parts, &copula, dtype).map(Self::Joined)
                }
                _ => Err(error!(
                    Parameter,
                    "joined: `marginals` must be a list of distributions, and `copula` one"
                )),
            };
        }
        let (mut tensors, mut transform) = (Vec::new(), None);
        for (name, value) in values {
            match (name, value) {
                ("transform", Given::Transform(given)) => transform = Some(given),
                ("transform", _) => {
                    return Err(error!(Parameter, "{family}: `transform` must be a transform"));
                }
                (name, value) => tensors.push((name, value.into_tensor(family, name)?)),
            }
        }
        if family == "mixture" {
            return Mixture::of(tensors.remove(0), (parts, batched), dtype).map(Self::Mixture);
        }
        let Some(base) = parts.into_iter().next() else {
            unreachable!("only a mixture takes a list")
        };
        let mut bounds = || {
            ["low", "high"].map(|name| {
                tensors
                    .iter()
                    .position(|tensor| tensor.0 == name)
                    .map(|place| tensors.remove(place).1)
            })
        };
        match (family, transform) {
            (_, Some(transform)) => Transformed::of(base, transform, dtype).map(Self::Transformed),
            ("censored", _) => Censored::of(base, bounds(), dtype).map(Self::Censored),
            ("truncated", _) => Truncated::of(base, bounds(), dtype).map(Self::Truncated),
            ("independent", _) => {
                Independent::of(base, tensors.remove(0).1, dtype).map(Self::Independent)
            }
            ("hurdle", _) => Hurdle::of(base, tensors.remove(0), dtype).map(Self::Hurdle),
            _ => ZeroInflated::of(base, tensors.remove(0), dtype).map(Self::ZeroInflated),
        }
    }

    pub(super) fn erased(self) -> Arc<dyn RawDistribution>
    where
        D: 'static,
    {
        match self {
            Self::Censored(wrapper) => Arc::new(wrapper),
            Self::Hurdle(wrapper) => Arc::new(wrapper),
            Self::Independent(wrapper) => Arc::new(wrapper),
            Self::Joined(wrapper) => Arc::new(wrapper),
            Self::Mixture(wrapper) => Arc::new(wrapper),
            Self::Transformed(wrapper) => Arc::new(wrapper),
            Self::Truncated(wrapper) => Arc::new(wrapper),
            Self::ZeroInflated(wrapper) => Arc::new(wrapper),
        }
    }
}

/// What a built-in distribution was made from, by name.
pub(super) fn arguments(
    d: &dyn RawDistribution,
) -> Result<Vec<(String, Given<&dyn RawDistribution>)>> {
    let parts = match d.structure().0 {
        Some(Kind::Family(_)) => Vec::new(),
        Some(Kind::Wrapper(parts, ..)) => parts,
        None => {
            return Err(error!(
                Unsupported,
                "{}: only a family that `family!` has declared has a spec, and can be rebuilt",
                d.name()
            ));
        }
    };
    let parts = parts.into_iter().filter_map(|(name, part)| {
        let given = match part {
            Part::One(part) => Given::One(part),
            Part::Many(parts) => Given::Many(parts),
            Part::Other(other) => {
                Given::Transform(other.downcast_ref::<Arc<dyn Transform>>()?.clone())
            }
        };
        Some(Ok((name.to_owned(), given)))
    });
    let params = d.params();
    let own = params.iter().filter(|param| !param.0.contains('.'));
    parts
        .chain(
            own.map(|(name, value)| {
                Ok((name.to_owned(), Given::Tensor(AnyTensor::copied(value)?)))
            }),
        )
        .collect()
}
