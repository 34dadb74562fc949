//! What a built-in distribution is made of, for specs, divergences and fast paths.

use std::any::Any;

use super::{Engine, RawDistribution};

/// Only this crate can make or read one, so a user's type never passes for a built-in.
#[derive(Default)]
pub struct Structure<'a>(pub(crate) Option<Kind<'a>>);

pub(crate) enum Kind<'a> {
    Family(&'a Engine),
    /// The parts of a wrapper, by name, and what it has worked out from them.
    Wrapper(Vec<(&'static str, Part<'a>)>, &'a dyn Any),
}

pub(crate) enum Part<'a> {
    One(&'a dyn RawDistribution),
    Many(Vec<&'a dyn RawDistribution>),
    /// A part that is no distribution, of a type from a higher layer.
    Other(&'a dyn Any),
}

impl<'a> Structure<'a> {
    pub(crate) fn wrapper(parts: Vec<(&'static str, Part<'a>)>, core: &'a dyn Any) -> Self {
        Self(Some(Kind::Wrapper(parts, core)))
    }

    pub(crate) fn engine(&self) -> Option<&'a Engine> {
        if let Some(Kind::Family(engine)) = self.0 { Some(engine) } else { None }
    }

    /// The one distribution that a wrapper is made from.
    pub(crate) fn base(&self) -> Option<&'a dyn RawDistribution> {
        let Some(Kind::Wrapper(parts, _)) = &self.0 else { return None };
        if let Some((_, Part::One(base))) = parts.first() { Some(*base) } else { None }
    }
}

/// `truncated(mixture(normal, gamma))`.
pub(crate) fn outline(d: &dyn RawDistribution) -> String {
    let Some(Kind::Wrapper(parts, _)) = d.structure().0 else { return d.name().to_owned() };
    let inner = parts.into_iter().flat_map(|part| match part.1 {
        Part::One(part) => vec![part],
        Part::Many(parts) => parts,
        Part::Other(_) => Vec::new(),
    });
    format!("{}({})", d.name(), inner.map(outline).collect::<Vec<_>>().join(", "))
}
