//! Distributions as text.

use std::fmt;

use crate::api::raw::{Kind, Part};

use crate::api::abilities::{Moments, Tails, Univariate};
use crate::api::gradient::ext::Gradients;
use crate::api::raw::{Distribution, RawDistribution};
use crate::dtype::{Element, Float};

/// The distributions that a wrapper is made from.
fn parts_of(d: &dyn RawDistribution) -> Vec<&dyn RawDistribution> {
    let Some(Kind::Wrapper(parts, ..)) = d.structure().0 else { return Vec::new() };
    let inner = parts.into_iter().flat_map(|part| match part.1 {
        Part::One(part) => vec![part],
        Part::Many(parts) => parts,
        Part::Other(_) => Vec::new(),
    });
    inner.collect()
}

/// `truncated(mixture(normal, gamma))`.
pub(crate) fn outline(d: &dyn RawDistribution) -> String {
    let parts: Vec<_> = parts_of(d).into_iter().map(outline).collect();
    if parts.is_empty() {
        d.name().to_owned()
    } else {
        format!("{}({})", d.name(), parts.join(", "))
    }
}

/// `truncated(poisson(rate = 3), low = 1)`. A precision applies to the numbers.
pub(crate) fn display(d: &dyn RawDistribution, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let text = described(d, f.precision());
    // `pad` would cut the text to the precision.
    if f.precision().is_some() { f.write_str(&text) } else { f.pad(&text) }
}

fn described(d: &dyn RawDistribution, digits: Option<usize>) -> String {
    let (parts, params) = (parts_of(d), d.params());
    let is_own = |name: &str| {
        parts.is_empty() || !name.starts_with("base.") && !name.starts_with("components.")
    };
    let parts = parts.iter().map(|&part| described(part, digits));
    let own = params.iter().filter(|param| is_own(param.0)).map(|(name, value)| match digits {
        Some(digits) => format!("{name} = {value:.digits$}"),
        None => format!("{name} = {value}"),
    });
    format!("{}({})", d.name(), parts.chain(own).collect::<Vec<_>>().join(", "))
}

macro_rules! printable_objects {
    ($([$($generics:tt)*] $object:ty;)*) => {$(
        impl<$($generics)*> fmt::Display for $object {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                display(self.as_raw(), f)
            }
        }

        impl<$($generics)*> fmt::Debug for $object {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{} {:?}", outline(self.as_raw()), self.params())
            }
        }
    )*};
}

printable_objects! {
    [] dyn RawDistribution + '_;
    [P: Float, S: Element] dyn Distribution<P, S> + '_;
    [P: Float, S: Element] dyn Moments<P, S> + '_;
    [P: Float, S: Element] dyn Gradients<P, S> + '_;
    [P: Float, S: Element, Q: Float] dyn Tails<P, S, Q> + '_;
    [P: Float, S: Element, Q: Float] dyn Univariate<P, S, Q> + '_;
}
