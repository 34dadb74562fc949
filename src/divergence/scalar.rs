//! Divergences within the scalar families that are not of classes.

use super::gaps::{Pair, by_curvature, exp_gap, mass_gap, of_dirichlets};
use super::{Formula, Member};
use crate::simd::scalar::{exp_m1, ln, ln_gamma, ln_gamma_2p, sin_cos};
use crate::special::bessel::{i0e_at, mean_cosine, mean_cosine_slope, ratio_shortfall};
use crate::special::logs::of::{softplus, times_exp};
use crate::special::saddle::{ln_1p_ratio, ln_ratio};

/// The log of the last parameter, which may be given as its log.
fn ln_last(member: &Member<'_>) -> f64 {
    if member.form().starts_with("log_") { member.last()[0] } else { ln(member.last()[0]) }
}

/// The log of the last parameter of `p` over that of `q`.
pub(super) fn ln_quotient(p: &Member<'_>, q: &Member<'_>) -> f64 {
    let is_plain = !p.form().starts_with("log_") && !q.form().starts_with("log_");
    if is_plain { ln_ratio(p.last()[0], q.last()[0]) } else { ln_last(p) - ln_last(q) }
}

/// The parameters at one place.
fn pair(p: &Member<'_>, q: &Member<'_>, place: usize) -> Pair {
    Pair::new(p.params[place][0], q.params[place][0])
}

/// The distance between the locations, in the scale of `q`.
fn shift(p: &Member<'_>, q: &Member<'_>) -> f64 {
    let ([from], [to, scale]) = (p.numbers(), q.numbers());
    let (gap, factor) =
        if (to - from).is_finite() { (to - from, 1.0) } else { (to.midpoint(-from), 2.0) };
    factor * if q.form() == "log_scale" { times_exp(gap, -scale) } else { gap / scale }
}

fn cauchy(shift: f64, ln_scales: f64) -> f64 {
    // The sinh of half the log, and the shift in the mean scale, halved.
    let spread = 0.5 * exp_m1(-ln_scales.abs());
    let length = ln(crate::linalg::length(&[spread, 0.5 * times_exp(shift, -ln_scales.max(0.0))]));
    softplus(2.0 * length + ln_scales.abs())
}

/// `scales` steps from the scale of `q` to that of `p`.
fn gumbel(shift: f64, scales: Pair) -> f64 {
    let ratio = Pair { from: 1.0, to: scales.to / scales.from, step: scales.step / scales.from };
    let ln_mean =
        if ratio.step.abs() < 0.5 { ln_gamma_2p(ratio.step) } else { ln_gamma(1.0 + ratio.to) };
    exp_gap(shift + ln_mean) + ratio.of_gammas(0.0)
}

fn gamma(p: &Member<'_>, q: &Member<'_>) -> f64 {
    let ln_rate =
        |member: &Member<'_>| ln_last(member) * if member.form() == "rate" { 1.0 } else { -1.0 };
    pair(p, q, 0).of_gammas(match (p.form(), q.form()) {
        ("rate", "rate") => ln_quotient(q, p),
        ("scale", "scale") => ln_quotient(p, q),
        _ => ln_rate(q) - ln_rate(p),
    })
}

fn von_mises(p: &Member<'_>, q: &Member<'_>) -> f64 {
    let (Pair { from, to, step }, angles) = (pair(p, q, 1), pair(p, q, 0));
    let gap = match step.abs() < 0.25 * from.max(2.0) {
        true => by_curvature(&|t| step * (step * mean_cosine_slope(from + t * step))),
        false if from < 1.0 => {
            ln_ratio(i0e_at(to), i0e_at(from)) + step * (1.0 - mean_cosine(from))
        }
        false => ln_ratio(i0e_at(to), i0e_at(from)) + step / from * ratio_shortfall(from),
    };
    let sin = sin_cos(angles.to.midpoint(-angles.from)).0;
    gap + to * sin * sin * mean_cosine(from) * 2.0
}

/// `extra` is the width of one point.
fn uniform(p: &Member<'_>, q: &Member<'_>, extra: f64) -> f64 {
    let ([low, high], [first, last]) = (p.numbers(), q.numbers());
    let unit = if (last - first).is_finite() { 1.0 } else { 0.5 };
    let (outside, inside) = (
        (low * unit - first * unit) + (last * unit - high * unit),
        high * unit - low * unit + extra,
    );
    if low < first || high > last { f64::INFINITY } else { ln_1p_ratio(outside, inside) }
}

pub(super) fn formula(family: &str) -> Option<Formula> {
    Some(match family {
        "normal" | "log_normal" | "logit_normal" => {
            |p, q| Ok(0.5 * exp_gap(2.0 * ln_quotient(p, q)) + 0.5 * shift(p, q) * shift(p, q))
        }
        "half_normal" => |p, q| Ok(0.5 * exp_gap(2.0 * ln_quotient(p, q))),
        "rayleigh" => |p, q| Ok(exp_gap(2.0 * ln_quotient(p, q))),
        "exponential" => |p, q| Ok(exp_gap(ln_quotient(q, p))),
        "gamma" => |p, q| Ok(gamma(p, q)),
        "inverse_gamma" => |p, q| Ok(pair(p, q, 0).of_gammas(ln_quotient(q, p))),
        "chi" | "chi_squared" => {
            |p, q| Ok(Pair::new(0.5 * p.last()[0], 0.5 * q.last()[0]).of_gammas(0.0))
        }
        "beta" => |p, q| Ok(of_dirichlets([pair(p, q, 0), pair(p, q, 1)].into_iter())),
        "laplace" => |p, q| {
            let (ln_scales, distance) = (ln_quotient(p, q), shift(q, p).abs());
            Ok(exp_gap(ln_scales)
                + if distance < 1e18 {
                    times_exp(exp_gap(-distance), ln_scales)
                } else {
                    shift(p, q).abs()
                })
        },
        "cauchy" => |p, q| Ok(cauchy(shift(p, q), ln_quotient(p, q))),
        "half_cauchy" => |p, q| Ok(cauchy(0.0, ln_quotient(p, q))),
        "gumbel" => |p, q| Ok(gumbel(shift(p, q), pair(q, p, 1))),
        // The log of either is a Gumbel, whose scale is the reciprocal of the concentration.
        "weibull" => |p, q| Ok(gumbel(q.params[0][0] * ln_quotient(p, q), pair(p, q, 0))),
        "frechet" => |p, q| Ok(gumbel(q.params[0][0] * ln_quotient(q, p), pair(p, q, 0))),
        "pareto" => |p, q| {
            Ok(if p.last() < q.last() {
                f64::INFINITY
            } else {
                exp_gap(pair(p, q, 0).ln_ratio()) + q.params[0][0] * ln_quotient(p, q)
            })
        },
        "inverse_gaussian" => |p, q| {
            let Pair { from, to, step } = pair(p, q, 0);
            let distance = step / to * (q.last()[0].sqrt() / from.sqrt());
            Ok(0.5 * exp_gap(ln_quotient(q, p)) + 0.5 * distance * distance)
        },
        "von_mises" => |p, q| Ok(von_mises(p, q)),
        "uniform" => |p, q| Ok(uniform(p, q, 0.0)),
        "discrete_uniform" => |p, q| Ok(uniform(p, q, 1.0)),
        "delta" => |p, q| Ok(if p.last() == q.last() { 0.0 } else { f64::INFINITY }),
        "poisson" => |p, q| Ok(mass_gap(ln_last(p), ln_last(q), ln_quotient(q, p))),
        _ => return None,
    })
}
