//! The list of families, and finding one by name.

use std::fmt;

use crate::distribution::{Engine, Form, Parameter, Support};
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::families::ALL;
use crate::tensor::AnyTensor;

/// A built-in family: its name, parameters and constraints.
///
/// ```
/// let gamma = variate::FamilyInfo::find("gamma")?;
/// let names: Vec<_> = gamma.forms().map(|params| params[1].name).collect();
/// assert_eq!(names, ["rate", "scale"]);
/// assert!(variate::FamilyInfo::all().any(|family| family.name() == "poisson"));
/// # Ok::<(), variate::Error>(())
/// ```
#[derive(Clone, Copy)]
pub struct FamilyInfo(&'static [Form]);

/// What other libraries call our families and parameters, where the spelling is no guide.
const SYNONYMS: [(&str, &[&str]); 11] = [
    ("normal", &["gaussian", "gauss"]),
    ("student_t", &["t"]),
    ("fisher_f", &["f"]),
    ("chi_squared", &["chi2"]),
    ("negative_binomial", &["nbinom"]),
    ("generalized_extreme_value", &["gev"]),
    ("loc", &["mean", "mu"]),
    ("scale", &["sd", "std", "stddev", "sigma"]),
    ("rate", &["lambda", "mu", "beta"]),
    ("concentration", &["shape", "alpha", "a", "kappa"]),
    ("total_count", &["n", "size", "trials"]),
];

/// "; did you mean `x`?", with the candidate nearest to `name`.
pub(super) fn suggestion<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> String {
    let name: String = name.to_lowercase().chars().take(64).collect();
    let likeness = |other: &str| {
        let is_synonym =
            SYNONYMS.iter().any(|(ours, theirs)| *ours == other && theirs.contains(&&*name));
        strsim::normalized_damerau_levenshtein(&name, other)
            + strsim::jaro_winkler(&name, other)
            + 2.0 * f64::from(is_synonym)
    };
    let nearest = candidates.max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    nearest.map(|nearest| format!("; did you mean `{nearest}`?")).unwrap_or_default()
}

impl FamilyInfo {
    /// Every family.
    pub fn all() -> impl Iterator<Item = Self> {
        ALL.iter().copied().map(Self)
    }

    /// The family of this name. An unknown name is an error that suggests the nearest.
    pub fn find(name: &str) -> Result<Self> {
        Self::all().find(|family| family.name() == name).ok_or_else(|| {
            error!(
                Family,
                "unknown family `{name}`{}",
                suggestion(name, Self::all().map(Self::name))
            )
        })
    }

    /// The name, in snake case.
    pub fn name(self) -> &'static str {
        self.0[0].name
    }

    /// The set that its draws lie in.
    pub fn support(self) -> Support {
        self.0[0].method.support(None)
    }

    /// The parameters of each parameterisation, in order. The first is that of `new`.
    pub fn forms(self) -> impl Iterator<Item = &'static [Parameter]> {
        self.0.iter().map(|form| form.params)
    }

    /// The rules between parameters, in words.
    pub fn relations(self) -> impl Iterator<Item = String> {
        let form = &self.0[0];
        form.method.relations().iter().map(|relation| relation.describe(form.params))
    }

    fn signatures(self) -> String {
        let one =
            |params: &[Parameter]| params.iter().map(|p| p.name).collect::<Vec<_>>().join(", ");
        self.forms().map(|params| format!("({})", one(params))).collect::<Vec<_>>().join(" or ")
    }

    /// The parameterisation with exactly these parameters, and the values in its order.
    pub(super) fn arrange<T>(self, mut given: Vec<(&str, T)>) -> Result<(&'static Form, Vec<T>)> {
        let known = || self.forms().flatten().map(|param| param.name);
        let (family, names) = (self.name(), given.iter().map(|param| param.0).collect::<Vec<_>>());
        if let Some(name) = names.iter().find(|name| !known().any(|known| known == **name)) {
            let (takes, hint) = (self.signatures(), suggestion(name, known()));
            return Err(error!(Parameter, "{family}: takes {takes}, not `{name}`{hint}"));
        }
        let fits = |form: &&Form| {
            form.params.len() == names.len() && form.params.iter().all(|p| names.contains(&p.name))
        };
        let form = self.0.iter().find(fits).ok_or_else(|| {
            error!(
                Parameter,
                "{family}: takes {}, but was given ({})",
                self.signatures(),
                names.join(", ")
            )
        })?;
        given.sort_by_key(|given| form.params.iter().position(|param| param.name == given.0));
        Ok((form, given.into_iter().map(|param| param.1).collect()))
    }

    /// Builds with the dtype of the float parameters, or `fallback` if there are none.
    pub(super) fn build(self, given: Vec<(&str, AnyTensor)>, fallback: DType) -> Result<Engine> {
        let (form, values) = self.arrange(given)?;
        let float = form.params.iter().zip(&values).find(|pair| !pair.0.constraint.is_integer());
        let dtype = float.map_or(fallback, |pair| pair.1.dtype());
        Engine::new(form, values, dtype)
    }
}

impl fmt::Debug for FamilyInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name(), self.signatures())
    }
}
