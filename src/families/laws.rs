//! Entropies and divergences across families, from the means of a few statistics.
//!
//! Minus the log density of `q` is a sum of statistics, such as `ln(x)` and a power of `x`. So the divergence has a
//! closed form wherever their means under `p` have one. The formulas are recorded with their derivatives.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_PI, LN_2, PI};

use crate::drivers::instance::Form;
use crate::simd::{Mask, Real};
use crate::special::coefficients::BERNOULLI;
use crate::special::digamma::digamma_minus_ln_1p;
use crate::special::gaussian::erfcx;
use crate::special::{EULER, HALF_LN_TAU, Sum, Tangent};
use crate::tape::Recorded;

pub(crate) type Term = Tangent<Recorded<f64, true>>;

/// One distribution, by the parameters that its formulas are simplest in.
#[derive(Clone, Copy)]
pub(crate) enum Law {
    Normal(Term, Term),
    Laplace(Term, Term),
    Logistic(Term, Term),
    Gumbel(Term, Term),
    Uniform(Term, Term),
    /// By its scale.
    Exponential(Term),
    /// By its concentration and scale.
    Gamma(Term, Term),
    /// A gamma variable of this concentration, to the reciprocal of this power, times this scale.
    GammaPower(Term, Term, Term),
    LogNormal(Term, Term),
    Pareto(Term, Term),
    Beta(Term, Term),
    InverseGaussian(Term, Term),
    /// By the logs of the chances of 1 and of 0, as is the geometric.
    Bernoulli(Term, Term),
    Geometric(Term, Term),
    /// By its rate and the log of that.
    Poisson(Term, Term),
}
use Law::*;

fn constant(x: f64) -> Term {
    x.into()
}

/// A positive number, or NaN if a product of a few such could be out of range.
fn moderate(x: Term) -> Term {
    (x.lt(1e-100) | x.gt(1e100)).pick(f64::NAN, x)
}

fn times(sum: Sum<Term>, factor: Term) -> Sum<Term> {
    let mut product = Sum::of(sum.value * factor);
    product.size = sum.size * factor.abs();
    product
}

/// The exponential of a sum, whose error it magnifies.
fn raised(log: Sum<Term>) -> Sum<Term> {
    let mut power = Sum::of(log.value.exp());
    power.size = power.size * (log.size + 1.0);
    power
}

/// Infinite where the integral that defines it diverges.
fn ln_gamma(x: Term) -> Term {
    x.le(0.0).pick(f64::INFINITY, x.ln_gamma())
}

/// `ln(1 - x)`, and minus infinity from 1 on.
fn ln_rest(x: Term) -> Term {
    x.ge(1.0).pick(f64::NEG_INFINITY, (-x).ln_1p())
}

fn digamma(x: Term) -> Sum<Term> {
    Sum::of(digamma_minus_ln_1p(x)) + x.ln_1p()
}

fn trigamma(x: Term) -> Term {
    let far = (x + 10.0).recip();
    let series = far * far.mul_add(far.mul_add(far.square().polynomial(&BERNOULLI), 0.5), 1.0);
    (0..10).fold(series, |sum, k| sum + (x + f64::from(k)).square().recip())
}

/// In two branches, so that its derivative at 0 is right.
fn softplus(x: Term) -> Term {
    let rest = x.lt(0.0).pick(x, -x).exp().ln_1p();
    x.lt(0.0).pick(rest, x + rest)
}

fn ln_beta(a: Term, b: Term) -> Sum<Term> {
    Sum::of(a.ln_gamma()) + b.ln_gamma() - (a + b).ln_gamma()
}

impl Law {
    /// Of a built-in form with these parameters. The second is spare if it has one alone.
    pub(crate) fn of(form: &Form, [first, second]: [Term; 2]) -> Option<Self> {
        let (a, b, [half, one, two]) =
            (moderate(first), moderate(second), [0.5, 1.0, 2.0].map(constant));
        let chances = || match form.place {
            0 => (a.ln(), ln_rest(a)),
            _ => (-softplus(-first), -softplus(first)),
        };
        Some(match (form.is_built_in().then_some(form.name)?, form.place) {
            ("normal", 0) => Normal(first, b),
            ("normal", 1) => Normal(first, moderate(second.exp())),
            ("laplace", _) => Laplace(first, b),
            ("logistic", _) => Logistic(first, b),
            ("gumbel", _) => Gumbel(first, b),
            ("uniform", _) => {
                Uniform(first, moderate(second - first).gt(0.0).pick(second, f64::NAN))
            }
            ("exponential", 0) => Exponential(a.recip()),
            ("exponential", 1) => Exponential(a),
            ("gamma", 0) => Gamma(a, b.recip()),
            ("gamma", 1) => Gamma(a, b),
            ("gamma", 2) => Gamma(moderate((a / b).square()), moderate(b * b / a)),
            ("chi_squared", _) => Gamma(a * 0.5, two),
            ("chi", _) => GammaPower(a * 0.5, two, two.sqrt()),
            ("frechet", _) => GammaPower(one, -a, b),
            ("half_normal", _) => GammaPower(half, two, a * two.sqrt()),
            ("inverse_gamma", _) => GammaPower(a, -one, b),
            ("nakagami", _) => GammaPower(a, two, (b / a).sqrt()),
            ("rayleigh", _) => GammaPower(one, two, a * two.sqrt()),
            ("weibull", _) => GammaPower(one, a, b),
            ("log_normal", 0) => LogNormal(first, b),
            ("pareto", _) => Pareto(a, b),
            ("beta", 0) => Beta(a, b),
            ("inverse_gaussian", _) => InverseGaussian(a, b),
            ("bernoulli", _) => Bernoulli(chances().0, chances().1),
            ("geometric", _) => Geometric(chances().0, chances().1),
            ("poisson", 0) => Poisson(a, a.ln()),
            ("poisson", 1) => Poisson(moderate(first.exp()), first),
            _ => return None,
        })
    }

    /// As a member of the widest family here.
    fn widened(self) -> Self {
        match self {
            Exponential(scale) => GammaPower(constant(1.0), constant(1.0), scale),
            Gamma(a, scale) => GammaPower(a, constant(1.0), scale),
            other => other,
        }
    }

    fn is_discrete(self) -> bool {
        matches!(self, Bernoulli(..) | Geometric(..) | Poisson(..))
    }

    fn is_unbounded(self) -> bool {
        matches!(self, Normal(..) | Laplace(..) | Logistic(..) | Gumbel(..))
    }

    fn ends(self) -> [Term; 2] {
        match self {
            Uniform(low, high) => [low, high],
            Pareto(_, scale) => [scale, constant(f64::INFINITY)],
            Beta(..) | Bernoulli(..) => [0.0, 1.0].map(constant),
            _ if self.is_unbounded() => [f64::NEG_INFINITY, f64::INFINITY].map(constant),
            _ => [0.0, f64::INFINITY].map(constant),
        }
    }

    /// The mean.
    fn mean(self) -> Option<Sum<Term>> {
        Some(Sum::of(match self {
            Normal(loc, _) | Laplace(loc, _) | Logistic(loc, _) => loc,
            Gumbel(loc, scale) => scale.mul_add(EULER, loc),
            Uniform(low, high) => (low + high) * 0.5,
            Exponential(mean) | InverseGaussian(mean, _) | Poisson(mean, _) => mean,
            Gamma(a, scale) => a * scale,
            Beta(a, b) => a / (a + b),
            Bernoulli(ln_p, _) => ln_p.exp(),
            Geometric(ln_p, ln_q) => (ln_q - ln_p).exp(),
            _ => return self.ln_power(constant(1.0)).map(raised),
        }))
    }

    /// The mean of the square of `(x - loc)/scale`.
    fn square(self, loc: Term, scale: Term) -> Option<Sum<Term>> {
        let deviation = match self {
            Normal(_, own) | Exponential(own) => own,
            Laplace(_, own) => own * 2f64.sqrt(),
            Logistic(_, own) => own * (PI / 3f64.sqrt()),
            Gumbel(_, own) => own * (PI / 6f64.sqrt()),
            Uniform(low, high) => (high - low) / 12f64.sqrt(),
            Gamma(a, own) => a.sqrt() * own,
            Beta(a, b) => (a * b / (a + b + 1.0)).sqrt() / (a + b),
            _ => {
                let second = raised(self.ln_power(constant(2.0))? - scale.ln() * 2.0);
                let whole = second + times(self.mean()?, loc / scale / scale * -2.0);
                let whole = whole + (loc / scale).square();
                return Some(whole.unless(second.value.eq(f64::INFINITY), second));
            }
        };
        let shift = (self.mean()?.value - loc) / scale;
        Some(Sum::of((deviation / scale).square()) + shift.square())
    }

    /// The mean of `|x - loc|`.
    fn distance(self, loc: Term) -> Option<Term> {
        let mean = self.mean()?.value;
        let gap = (mean - loc).abs();
        Some(match self {
            Normal(_, scale) => {
                let z = gap / scale;
                let excess = -z * erfcx(z * FRAC_1_SQRT_2) + FRAC_2_PI.sqrt();
                gap + scale * (z.square() * -0.5).exp() * excess
            }
            Laplace(_, scale) => gap + scale * (-gap / scale).exp(),
            Logistic(_, scale) => gap + scale * (-gap / scale).exp().ln_1p() * 2.0,
            Uniform(low, high) => (loc.gt(low) & loc.lt(high))
                .pick(((loc - low).square() + (high - loc).square()) / (high - low) * 0.5, gap),
            Exponential(_) => loc.gt(0.0).pick(loc - mean + mean * (-loc / mean).exp() * 2.0, gap),
            Pareto(a, least) => {
                let beyond = (a * (least / loc).ln()).exp() * loc / (a - 1.0);
                (loc.gt(least) & a.gt(1.0)).pick(loc - mean + beyond * 2.0, gap)
            }
            _ => return None,
        })
    }

    /// The log of the mean of `exp(-(x - loc)/scale)`.
    fn ln_decay(self, loc: Term, scale: Term) -> Option<Sum<Term>> {
        let from = |own: Term| Sum::of((loc - own) / scale);
        Some(match self {
            Normal(own, spread) => from(own) + (spread / scale).square() * 0.5,
            Laplace(own, spread) => from(own) - ln_rest((spread / scale).square()),
            Logistic(own, spread) => {
                from(own) + ln_gamma(spread / scale + 1.0) + ln_gamma(-spread / scale + 1.0)
            }
            Gumbel(own, spread) => from(own) + ln_gamma(spread / scale + 1.0),
            Uniform(low, high) => {
                let width = (high - low) / scale;
                from(low) + (-(-width).exp_m1() / width).ln()
            }
            Exponential(own) => Sum::of(loc / scale) - (own / scale).ln_1p(),
            Gamma(a, own) => Sum::of(loc / scale) - a * (own / scale).ln_1p(),
            _ => return None,
        })
    }

    /// The log of the mean of `x` to this power.
    fn ln_power(self, k: Term) -> Option<Sum<Term>> {
        Some(match self.widened() {
            GammaPower(a, power, scale) => {
                Sum::of(k * scale.ln()) + ln_gamma(a + k / power) - a.ln_gamma()
            }
            LogNormal(loc, scale) => Sum::of(k * loc) + (k * scale).square() * 0.5,
            Pareto(a, scale) => Sum::of(k * scale.ln()) - ln_rest(k / a),
            Beta(a, b) => {
                let rise = Sum::of(ln_gamma(a + k)) - a.ln_gamma() + (a + b).ln_gamma();
                (rise - (a + b + k).ln_gamma()).unless(rise.value.eq(f64::INFINITY), rise)
            }
            _ => return None,
        })
    }

    /// The mean of `ln(x)`.
    fn log(self) -> Option<Sum<Term>> {
        Some(match self.widened() {
            GammaPower(a, power, scale) => times(digamma(a), power.recip()) + scale.ln(),
            LogNormal(loc, _) => Sum::of(loc),
            Pareto(a, scale) => Sum::of(scale.ln()) + a.recip(),
            Beta(a, b) => digamma(a) + times(digamma(a + b), constant(-1.0)),
            Uniform(low, high) => {
                let width = high - low;
                Sum::of(high.ln()) + low.times_log((width / low).ln_1p()) / width - constant(1.0)
            }
            _ => return None,
        })
    }

    /// The variance of `ln(x)`.
    fn log_variance(self) -> Option<Sum<Term>> {
        Some(match self.widened() {
            GammaPower(a, power, _) => Sum::of(trigamma(a) / power.square()),
            LogNormal(_, scale) => Sum::of(scale.square()),
            Pareto(a, _) => Sum::of(a.square().recip()),
            Beta(a, b) => Sum::of(trigamma(a)) - trigamma(a + b),
            _ => return None,
        })
    }

    /// The law of `1 - x`.
    fn mirrored(self) -> Option<Self> {
        match self {
            Beta(a, b) => Some(Beta(b, a)),
            Uniform(low, high) => Some(Uniform(-high + 1.0, -low + 1.0)),
            _ => None,
        }
    }

    /// The mean of minus the log density of `q`, where that has all of this one's support.
    fn surprise(self, q: Self) -> Option<Sum<Term>> {
        Some(match q {
            Normal(loc, scale) => {
                times(self.square(loc, scale)?, constant(0.5)) + scale.ln() + constant(HALF_LN_TAU)
            }
            Laplace(loc, scale) => Sum::of(self.distance(loc)? / scale) + (scale * 2.0).ln(),
            Gumbel(loc, scale) => {
                raised(self.ln_decay(loc, scale)?) + (self.mean()?.value - loc) / scale + scale.ln()
            }
            Uniform(low, high) => Sum::of((high - low).ln()),
            Exponential(scale) => times(self.mean()?, scale.recip()) + scale.ln(),
            Gamma(a, scale) => {
                let terms = times(self.mean()?, scale.recip()) + times(self.log()?, -a + 1.0);
                terms + a.ln_gamma() + a * scale.ln()
            }
            GammaPower(a, power, scale) => {
                let decay = raised(self.ln_power(power)? - power * scale.ln());
                let terms = decay + times(self.log()?, -a * power + 1.0);
                terms + a.ln_gamma() + a * power * scale.ln() - power.abs().ln()
            }
            LogNormal(loc, scale) => {
                let shift = times(self.log()? - loc, scale.recip());
                let spread = times(self.log_variance()?, scale.square().recip());
                let square = times(times(shift, shift.value) + spread, constant(0.5));
                square + self.log()? + scale.ln() + constant(HALF_LN_TAU)
            }
            Pareto(a, scale) => times(self.log()?, a + 1.0) - a * scale.ln() - a.ln(),
            Beta(a, b) => {
                times(self.log()?, -a + 1.0)
                    + times(self.mirrored()?.log()?, -b + 1.0)
                    + ln_beta(a, b)
            }
            InverseGaussian(mean, a) => {
                let inverse = raised(self.ln_power(constant(-1.0))?);
                let terms = times(times(self.mean()?, mean.square().recip()) + inverse, a * 0.5);
                terms + times(self.log()?, constant(1.5)) - a / mean - a.ln() * 0.5
                    + constant(HALF_LN_TAU)
            }
            Bernoulli(ln_p, ln_q) => {
                let Bernoulli(own_p, own_q) = self else { return None };
                Sum::of(-own_p.exp() * ln_p) - own_q.exp() * ln_q
            }
            Geometric(ln_p, ln_q) => times(self.mean()?, -ln_q) - ln_p,
            Poisson(rate, ln_rate) if matches!(self, Bernoulli(..)) => {
                times(self.mean()?, -ln_rate) + rate
            }
            Logistic(..) | Poisson(..) => return None,
        })
    }

    pub(crate) fn entropy(self) -> Option<Sum<Term>> {
        let beyond = |scale: Term, excess: f64| Sum::of(scale.ln()) + constant(excess);
        Some(match self {
            Normal(_, scale) => beyond(scale, 0.5 + HALF_LN_TAU),
            Laplace(_, scale) => beyond(scale, 1.0 + LN_2),
            Logistic(_, scale) => beyond(scale, 2.0),
            Gumbel(_, scale) => beyond(scale, 1.0 + EULER),
            Exponential(scale) => beyond(scale, 1.0),
            LogNormal(loc, scale) => beyond(scale, 0.5 + HALF_LN_TAU) + loc,
            Gamma(a, scale) => times(digamma(a), -a + 1.0) + a.ln_gamma() + a + scale.ln(),
            GammaPower(a, power, scale) => {
                times(digamma(a), power.recip() - a) + a.ln_gamma() + a + (scale / power.abs()).ln()
            }
            _ => self.surprise(self)?,
        })
    }

    /// `KL(self ‖ q)`.
    pub(crate) fn divergence(self, q: Self) -> Option<Sum<Term>> {
        let infinite = Sum::of(constant(f64::INFINITY));
        if self.is_discrete() != q.is_discrete() {
            return None;
        } else if self.is_unbounded() && !q.is_unbounded() {
            return Some(infinite);
        }
        let within = match (self, q) {
            (Normal(loc, scale), Normal(other, unit)) => {
                let (ratio, shift) = (scale / unit, (loc - other) / unit);
                Sum::of(ratio.square() * 0.5) - constant(0.5) - ratio.ln() + shift.square() * 0.5
            }
            (Gamma(a, scale), Gamma(other, unit)) => {
                let (ratio, gammas) = (scale / unit, Sum::of(other.ln_gamma()) - a.ln_gamma());
                times(digamma(a), a - other) + gammas - other * ratio.ln() + a * ratio - a
            }
            (Poisson(rate, log), Poisson(other, other_log)) => {
                times(Sum::of(log) - other_log, rate) - rate + other
            }
            // The widths are rounded, so the size of the terms is at least 1.
            (Uniform(low, high), Uniform(least, most)) => {
                Sum::of(constant(1.0)) - constant(1.0) + (most - least).ln() - (high - low).ln()
            }
            _ => self.surprise(q)? + times(self.entropy()?, constant(-1.0)),
        };
        let ([low, high], [least, most]) = (self.ends(), q.ends());
        Some(match (self, q) {
            (Uniform(..), _) | (_, Uniform(..) | Pareto(..) | Beta(..) | Bernoulli(..)) => {
                within.unless(low.lt(least) | high.gt(most), infinite)
            }
            _ => within,
        })
    }
}
