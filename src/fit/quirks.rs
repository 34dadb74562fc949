//! Where a family's likelihood is not what Newton's method assumes.

/// Whether this parameter is the lower (-1) or the upper (1) end of the support.
pub(super) fn end_side(family: &str, name: &str) -> Option<f64> {
    match (family, name) {
        (_, "low") | ("pareto", "scale") | ("generalized_pareto" | "levy", "loc") => Some(-1.0),
        (_, "high") => Some(1.0),
        _ => None,
    }
}

/// The parameter in which the likelihood has a kink at each observation.
pub(super) fn kinked(family: &str) -> Option<&'static str> {
    match family {
        "laplace" => Some("loc"),
        "triangular" => Some("mode"),
        _ => None,
    }
}

/// Whether the maximum can have this parameter, an end of the support, at the outermost row. A Lévy's
/// density is 0 there.
pub(super) fn may_touch_rows(family: &str, name: &str) -> bool {
    family != "levy" && end_side(family, name).is_some()
}

/// Whether `loc` is in the units of the data, and not of their logs or logits.
pub(super) fn has_plain_loc(family: &str) -> bool {
    !family.starts_with("log_") && family != "logit_normal"
}

/// Whether Newton's method can move this parameter of a mixture's components.
pub(super) fn is_smooth(family: &str, name: &str) -> bool {
    end_side(family, name).is_none() && kinked(family) != Some(name)
}

/// Whether a mixture of this family is left to EM, whatever is fixed.
pub(super) fn needs_em_alone(family: &str) -> bool {
    matches!(family, "categorical" | "ordered_logistic" | "delta")
}
