//! Divergences within the families that are built on a choice among classes.

use super::gaps::{Pair, mass_gap};
use super::scalar::ln_quotient;
use super::{Formula, Member, no_closed_form};
use crate::error::Result;
use crate::families::weights::normalize;
use crate::simd::scalar::{exp, exp_m1, ln, ln_1p};
use crate::special::Chance;
use crate::special::logs::of::times_exp;
use crate::special::saddle::{ln_ratio, times_log};
use crate::tensor::Dense;

/// From the log masses, and the log of each class's weight in `q` over that in `p`. Those need no
/// normalising, so they keep the digits of a small change.
fn of_logs(ln_p: &[f64], ln_q: &[f64], ln_weights: &dyn Fn(usize) -> f64) -> f64 {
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

fn categorical(p: &Member<'_>, q: &Member<'_>) -> Result<f64> {
    // A class that one of them lacks has no mass there.
    let width = p.last().len().max(q.last().len());
    let logs = |member: &Member<'_>| {
        let (given, mut logs) = (member.last(), Dense::from_fn(&[width], |_| f64::NEG_INFINITY)?);
        let normalize =
            if member.form() == "logits" { normalize::<true> } else { normalize::<false> };
        normalize(given, &mut Dense::zeros(&[given.len()])?, &mut logs[..given.len()]);
        Ok::<_, crate::Error>(logs)
    };
    let (ln_p, ln_q) = (logs(p)?, logs(q)?);
    Ok(of_logs(&ln_p, &ln_q, &|k| match (p.form(), q.form(), p.last().len() == q.last().len()) {
        ("probs", "probs", true) => ln_ratio(q.last()[k], p.last()[k]),
        ("logits", "logits", true) => q.last()[k] - p.last()[k],
        _ => ln_q[k] - ln_p[k],
    }))
}

/// The chance of success in one trial.
fn chance(member: &Member<'_>) -> Chance {
    match (member.form(), member.last()[0]) {
        ("probs", probs) => Chance::from_prob(probs),
        ("logits", logits) => Chance::from_logit(logits),
        ("mean", mean) => Chance::from_logit(ln_ratio(member.params[0][0], mean)),
        (_, ln_mean) => Chance::from_logit(ln(member.params[0][0]) - ln_mean),
    }
}

fn trial(p: &Member<'_>, q: &Member<'_>) -> f64 {
    let ([ln_p, ln_q], (own, other)) =
        ([chance(p), chance(q)].map(|x| [x.ln_p, x.ln_q]), (p.last()[0], q.last()[0]));
    let ln_weights = match (p.form(), q.form()) {
        ("probs", "probs") => [
            ln_ratio(other, own),
            Pair { from: 1.0 - own, to: 1.0 - other, step: own - other }.ln_ratio(),
        ],
        ("logits", "logits") => [other - own, 0.0],
        ("mean" | "log_mean", "mean" | "log_mean") => [ln_quotient(p, q), 0.0],
        _ => [f64::NAN; 2],
    };
    let is_known = ln_weights.iter().all(|log| log.is_finite());
    of_logs(&ln_p, &ln_q, &|k| if is_known { ln_weights[k] } else { ln_q[k] - ln_p[k] })
}

/// The first parameter, a number of trials or of successes, which must be the same in both.
fn shared_count(p: &Member<'_>, q: &Member<'_>) -> Result<f64> {
    let differs = || no_closed_form(&format!("where `{}` differs", p.engine.form.params[0].name));
    Some(p.params[0][0]).filter(|_| p.params[0] == q.params[0]).ok_or_else(differs)
}

/// For each success.
fn failures(p: &Member<'_>, q: &Member<'_>) -> f64 {
    times_exp(trial(p, q), -chance(p).ln_p)
}

pub(super) fn formula(family: &str) -> Option<Formula> {
    Some(match family {
        "bernoulli" => |p, q| Ok(trial(p, q)),
        "binomial" => {
            |p, q| match p.params[0] > q.params[0] && chance(p).ln_p > f64::NEG_INFINITY {
                true => Ok(f64::INFINITY),
                false => Ok(times_log(shared_count(p, q)?, trial(p, q))),
            }
        }
        "geometric" => |p, q| Ok(failures(p, q)),
        "negative_binomial" => |p, q| Ok(shared_count(p, q)? * failures(p, q)),
        "categorical" | "one_hot_categorical" => categorical,
        "multinomial" => |p, q| {
            Ok(if p.params[0] == q.params[0] {
                times_log(p.params[0][0], categorical(p, q)?)
            } else {
                f64::INFINITY
            })
        },
        _ => return None,
    })
}
