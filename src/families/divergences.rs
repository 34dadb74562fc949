//! Pieces that several families' divergences share.

use crate::api::role::Role;
use crate::define::member::{Member, no_closed_form};
use crate::error::Result;
use crate::simd::scalar::{exp, exp_m1, ln, ln_1p, ln_gamma, ln_gamma_2p};
use crate::special::Chance;
use crate::special::gaps::{Pair, exp_gap, mass_gap};
use crate::special::logs::of::times_exp;
use crate::special::saddle::{ln_1p_ratio, ln_ratio};

/// `scaled` of the step between two locations, also where that step overflows.
pub(super) fn shift_by(from: f64, to: f64, scaled: impl Fn(f64) -> f64) -> f64 {
    if (to - from).is_finite() { scaled(to - from) } else { 2.0 * scaled(to.midpoint(-from)) }
}

/// The step between two locations, in a scale.
pub(super) fn shift(from: f64, to: f64, scale: f64) -> f64 {
    shift_by(from, to, |gap| gap / scale)
}

/// From the shift in the scale of `q`, and the log of the scale of `p` over that.
pub(super) fn between_normals(shift: f64, ln_scales: f64) -> f64 {
    0.5 * exp_gap(2.0 * ln_scales) + 0.5 * shift * shift
}

/// `scales` steps from the scale of `q` to that of `p`.
pub(super) fn between_gumbels(shift: f64, scales: Pair) -> f64 {
    let ratio = Pair { from: 1.0, to: scales.to / scales.from, step: scales.step / scales.from };
    let ln_mean =
        if ratio.step.abs() < 0.5 { ln_gamma_2p(ratio.step) } else { ln_gamma(1.0 + ratio.to) };
    exp_gap(shift + ln_mean) + ratio.of_gammas(0.0)
}

/// `extra` is the width of one point.
pub(super) fn between_uniforms([low, high]: [f64; 2], [first, last]: [f64; 2], extra: f64) -> f64 {
    let unit = if (last - first).is_finite() { 1.0 } else { 0.5 };
    let (outside, inside) = (
        (low * unit - first * unit) + (last * unit - high * unit),
        high * unit - low * unit + extra,
    );
    if low < first || high > last { f64::INFINITY } else { ln_1p_ratio(outside, inside) }
}

/// From the log masses, and the log of each class's weight in `q` over that in `p`. Those need no
/// normalising, so they keep the digits of a small change.
pub(super) fn between_masses(ln_p: &[f64], ln_q: &[f64], ln_weights: &dyn Fn(usize) -> f64) -> f64 {
    let classes = || 0..ln_p.len();
    let top = classes().max_by(|&j, &k| ln_p[j].total_cmp(&ln_p[k])).unwrap_or(0);
    let ln_top = ln_q[top] - ln_p[top];
    let relative = |k: usize| ln_weights(k) - ln_weights(top);
    let growth = |k: usize| {
        if relative(k) < 1.0 {
            exp(ln_p[k]) * exp_m1(relative(k))
        } else {
            exp(ln_q[k] - ln_top) - exp(ln_p[k])
        }
    };
    let total: f64 = classes().map(growth).sum();
    let ln_ratio =
        |k: usize| if total.abs() < 0.5 { relative(k) - ln_1p(total) } else { ln_q[k] - ln_p[k] };
    classes().map(|k| mass_gap(ln_p[k], ln_q[k], ln_ratio(k))).sum()
}

/// The chance of success in one trial.
pub(super) fn chance_of_success(member: &Member<'_>) -> Chance {
    match (member.role(), member.last()[0]) {
        (Role::Chance, probs) => Chance::from_prob(probs),
        (Role::LogOdds, logits) => Chance::from_logit(logits),
        (Role::Mean, mean) => Chance::from_logit(ln_ratio(member.params[0][0], mean)),
        (_, ln_mean) => Chance::from_logit(ln(member.params[0][0]) - ln_mean),
    }
}

pub(super) fn between_trials(p: &Member<'_>, q: &Member<'_>) -> f64 {
    let ([ln_p, ln_q], (own, other)) = (
        [chance_of_success(p), chance_of_success(q)].map(|x| [x.ln_p, x.ln_q]),
        (p.last()[0], q.last()[0]),
    );
    let ln_weights = match (p.role(), q.role()) {
        (Role::Chance, Role::Chance) => [
            ln_ratio(other, own),
            Pair { from: 1.0 - own, to: 1.0 - other, step: own - other }.ln_ratio(),
        ],
        (Role::LogOdds, Role::LogOdds) => [other - own, 0.0],
        (Role::Mean | Role::LogMean, Role::Mean | Role::LogMean) => [p.ln_quotient(q), 0.0],
        _ => [f64::NAN; 2],
    };
    let is_known = ln_weights.iter().all(|log| log.is_finite());
    between_masses(&ln_p, &ln_q, &|k| if is_known { ln_weights[k] } else { ln_q[k] - ln_p[k] })
}

/// The first parameter, a number of trials or of successes, which must be the same in both.
pub(super) fn shared_count(p: &Member<'_>, q: &Member<'_>) -> Result<f64> {
    let differs = || no_closed_form(&format!("where `{}` differs", p.signature[0].name));
    Some(p.params[0][0]).filter(|_| p.params[0] == q.params[0]).ok_or_else(differs)
}

/// Between the numbers of failures before one success.
pub(super) fn between_waits(p: &Member<'_>, q: &Member<'_>) -> f64 {
    times_exp(between_trials(p, q), -chance_of_success(p).ln_p)
}
