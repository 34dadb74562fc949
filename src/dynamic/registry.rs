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

/// "; did you mean `x`?", with the candidate nearest to `name`, if any is near.
pub(super) fn suggestion<'a>(name: &str, candidates: impl Iterator<Item = &'a str>) -> String {
    let plain = |name: &str| -> String {
        name.chars().filter(|c| c.is_alphanumeric()).take(64).collect::<String>().to_lowercase()
    };
    let typed = plain(name);
    // A synonym, a slip of the fingers, or a name cut short or drawn out. Lower is nearer.
    let distance = |candidate: &str| {
        let own = plain(candidate);
        let (edits, shorter) =
            (strsim::damerau_levenshtein(&typed, &own), typed.len().min(own.len()));
        let starts_alike = typed.chars().next() == own.chars().next();
        let is_slip = edits <= (shorter / 3).min(2) && starts_alike || edits == 1 && shorter > 4;
        let is_cut =
            shorter >= 3 && (own.starts_with(&typed) || typed.starts_with(&own) && edits <= 2);
        match SYNONYMS.iter().any(|(ours, theirs)| *ours == candidate && theirs.contains(&&*typed))
        {
            true => Some(0),
            false => (is_slip || is_cut).then_some(edits),
        }
    };
    let nearest = candidates.filter_map(|own| Some((distance(own)?, own))).min().map(|own| own.1);
    nearest.map(|nearest| format!("; did you mean `{nearest}`?")).unwrap_or_default()
}

fn signatures<'a>(forms: &[impl AsRef<[&'a str]>]) -> String {
    forms
        .iter()
        .map(|names| format!("({})", names.as_ref().join(", ")))
        .collect::<Vec<_>>()
        .join(" or ")
}

/// The place of the list of names that are exactly those given, and the values in its order.
pub(super) fn arrange<'a, T>(
    family: &str,
    forms: &[impl AsRef<[&'a str]>],
    mut given: Vec<(&str, T)>,
) -> Result<(usize, Vec<T>)> {
    let known = || forms.iter().flat_map(|names| names.as_ref().iter().copied());
    let (takes, names) =
        (|| signatures(forms), given.iter().map(|param| param.0).collect::<Vec<_>>());
    if let Some(name) = names.iter().find(|name| !known().any(|known| known == **name)) {
        return Err(error!(
            Parameter,
            "{family}: takes {}, not `{name}`{}",
            takes(),
            suggestion(name, known())
        ));
    }
    let fits =
        |form: &[&str]| form.len() == names.len() && form.iter().all(|name| names.contains(name));
    let Some(place) = forms.iter().position(|form| fits(form.as_ref())) else {
        return Err(error!(
            Parameter,
            "{family}: takes {}, but was given ({})",
            takes(),
            names.join(", ")
        ));
    };
    given.sort_by_key(|given| forms[place].as_ref().iter().position(|name| *name == given.0));
    Ok((place, given.into_iter().map(|param| param.1).collect()))
}

impl FamilyInfo {
    /// Every family.
    pub fn all() -> impl Iterator<Item = Self> {
        ALL.iter().copied().map(Self)
    }

    /// The family of this name. An unknown name is an error that suggests the nearest.
    pub fn find(name: &str) -> Result<Self> {
        let wrappers = || super::wrappers::ALL.iter().map(|wrapper| wrapper.0);
        Self::all().find(|family| family.name() == name).ok_or_else(|| {
            match wrappers().any(|known| known == name) {
                true => {
                    error!(Family, "`{name}` is no family, but a wrapper of other distributions")
                }
                false => error!(
                    Family,
                    "unknown family `{name}`{}",
                    suggestion(name, Self::all().map(Self::name).chain(wrappers()))
                ),
            }
        })
    }

    /// The name, in snake case.
    pub fn name(self) -> &'static str {
        self.0[0].name
    }

    /// The set that its draws lie in.
    pub fn support(self) -> Support {
        self.0[0].support(None)
    }

    /// The axes of one draw: 0 for a scalar family, 1 for vectors and 2 for matrices.
    pub fn event_rank(self) -> usize {
        self.0[0].rank()
    }

    /// Whether its draws have derivatives in its parameters.
    pub fn is_reparameterized(self) -> bool {
        self.0[0].is_reparameterized()
    }

    /// The parameters of each parameterisation, in order. The first is that of `new`.
    pub fn forms(self) -> impl Iterator<Item = &'static [Parameter]> {
        self.0.iter().map(|form| form.params)
    }

    /// The rules between parameters, in words.
    pub fn relations(self) -> impl Iterator<Item = String> {
        let form = &self.0[0];
        form.relations().iter().map(|relation| relation.describe(form.params))
    }

    fn names(self) -> Vec<Vec<&'static str>> {
        self.forms().map(|params| params.iter().map(|param| param.name).collect()).collect()
    }

    /// The parameterisation with exactly these parameters, and the values in its order.
    pub(crate) fn arrange<T>(self, given: Vec<(&str, T)>) -> Result<(&'static Form, Vec<T>)> {
        arrange(self.name(), &self.names(), given).map(|(form, values)| (&self.0[form], values))
    }

    /// Builds with the dtype of the float parameters, or `fallback` if there are none.
    pub(super) fn build(self, given: Vec<(&str, AnyTensor)>, fallback: DType) -> Result<Engine> {
        let (form, values) = self.arrange(given)?;
        let float = form.params.iter().zip(&values).find(|pair| !pair.0.constraint.is_integer());
        let dtype = float.map_or(fallback, |pair| pair.1.dtype());
        Engine::new(form, values, dtype)
    }
}

impl fmt::Display for FamilyInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl PartialEq for FamilyInfo {
    fn eq(&self, other: &Self) -> bool {
        self.name() == other.name()
    }
}

impl Eq for FamilyInfo {}

impl std::hash::Hash for FamilyInfo {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name().hash(state);
    }
}

impl std::str::FromStr for FamilyInfo {
    type Err = crate::Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::find(name)
    }
}

impl fmt::Debug for FamilyInfo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", self.name(), signatures(&self.names()))
    }
}
