//! Matching the names that were given to those that are known.

use crate::error::{Result, error};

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

pub(super) fn signatures<'a>(forms: &[impl AsRef<[&'a str]>]) -> String {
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
