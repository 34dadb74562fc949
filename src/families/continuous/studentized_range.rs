use std::rc::Rc;

use crate::families::products::{InverseChi, product_moment};
use crate::families::toolkit::*;
use crate::random::gamma::with_gamma;
use crate::special::gaussian::{normal_quantile, normal_quantile_at};
use crate::special::hump;
use crate::special::incomplete::gamma_tail;
use crate::special::polygamma::digamma_excess;
use crate::special::quadrature::{Integrand, integrate_outward_noisy};
use crate::special::range::{Part, Range};
use crate::special::solve::solve;
use crate::special::velocity::{MANY_DEGREES, chi_velocity};

family! {
    /// The studentized range: the range of `groups` standard normals, over the root of an independent
    /// chi-squared over its degrees of freedom. Tukey's test of all pairs of means uses it.
    ///
    /// Density: the mean of `s g(s x)` over that root `s`, for `x ≥ 0`, where `g` is the density of the range.
    ///
    /// The parameters are SciPy's `k` and `df`, and the `nmeans` and `df` of R's `ptukey`.
    ///
    #[cfg_attr(doc, doc = plot!("studentized_range"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let critical = StudentizedRange::new(3, 12.0f64)?.isf_one(0.05)?;
    /// assert!((critical - 3.773).abs() < 1e-3);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw takes the greatest and the least normal by inversion, whatever the number of groups. The density
    /// and each tail are double integrals. Each thread keeps the inner one for the last 16 numbers of groups,
    /// and takes a few milliseconds over a new one.
    ///
    /// Derivatives in `df` are good to 1e-9. For three groups they vanish at 0, and near there that bound is
    /// relative to a thousandth of their size elsewhere.
    #[doc(alias("ptukey", "qtukey", "Tukey"))]
    pub continuous StudentizedRange "studentized_range" {
        /// From the number of groups, 2 or more, and the degrees of freedom, which need not be whole.
        new([groups: PluralCount] df: Positive) = Formulas;
    }
}

pub struct Formulas;

/// The integral over the log `t` of the denominator, about the peak of the density's integrand.
struct Outer {
    range: Rc<Range>,
    df: f64,
    /// `t` at the peak, and the log of the range there.
    peak: [f64; 2],
    step: f64,
}

/// The step of the trapezoid rule where the integrand is flat. The range narrows as the groups grow.
fn step_limit(groups: f64) -> f64 {
    0.125 / (0.7 * ln(groups)).max(1.0)
}

/// `df (exp(2t) - 1)`, also where the exponential alone overflows.
fn excess(df: f64, t: f64) -> f64 {
    if t < 300.0 { df * exp_m1(2.0 * t) } else { of::times_exp(df, 2.0 * t) }
}

/// The log density of `t` below its greatest.
fn fall(df: f64, t: f64) -> f64 {
    if t.abs() < 0.1 {
        -0.5 * df * ln_1p_minus(exp_m1(2.0 * t))
    } else {
        0.5 * excess(df, t) - df * t
    }
}

impl Outer {
    fn new([groups, df]: [f64; 2], ln_x: f64) -> Self {
        let range = Range::of(groups);
        // The slope of the log of the integrand falls, and is measured in deviations of the hump.
        let shape = |t: f64| {
            let ([first, second], rise) = (range.slopes((ln_x + t).min(350.0)), excess(df, t));
            let stiffness = of::hypot(
                SQRT_2 * (df + rise).clamp(0.0, f64::MAX).sqrt(),
                (-second).max(0.0).sqrt(),
            );
            (rise - first - 1.0, stiffness)
        };
        // If the range were a chi, of `groups - 1` degrees of freedom about its centre.
        let (order, ln_ratio) = (groups - 1.0, ln_x - ln(range.centre()));
        let guess = 0.5 * (ln(order + df) - of::ln_add_exp(ln(df), ln(order) + 2.0 * ln_ratio));
        let t = solve((f64::NEG_INFINITY, f64::INFINITY), guess, &mut |t| match shape(t) {
            (slope, stiffness) if slope.abs() < 0.3 * stiffness => (0.0, 1.0),
            (slope, stiffness) => (slope, stiffness * stiffness),
        });
        let step = hump::step(shape(t).1, step_limit(groups));
        Self { range, df, peak: [t, ln_x + t], step }
    }

    /// The log of the greatest density of `t`, times the step.
    fn ln_unit(&self) -> f64 {
        let a = half_of(self.df);
        ln(self.step * a.sqrt()) + LN_2 - HALF_LN_TAU - remainder(a)
    }

    /// The log of the sum over the nodes of `exp(log(t, v))`, and the means of some functions under that.
    fn sum(
        &self,
        log: &dyn Fn(f64, f64) -> f64,
        f: &dyn Fn(f64, f64) -> [f64; 2],
    ) -> (f64, [f64; 2]) {
        let ([t, v], top) = (self.peak, log(self.peak[0], self.peak[1]));
        // So far out, differences of logs are noise, and one node has all the digits.
        if top < -1e14 {
            return (top, f(t, v));
        }
        let [total, sums @ ..] = hump::integrals(1.0, &|node| {
            let (t, v) = (t + node * self.step, v + node * self.step);
            let weight = exp((log(t, v) - top).min(600.0));
            let [first, second] = f(t, v).map(|own| own * weight);
            [weight, first, second]
        });
        (top + ln(total), sums.map(|sum| sum / total))
    }

    /// The log of the mean of a part of the range's law, and the means of some functions under it.
    fn mean(&self, part: Part, f: &dyn Fn(f64, f64) -> [f64; 2]) -> (f64, [f64; 2]) {
        let (log, means) = self.sum(&|t, v| self.range.ln(part, v) - fall(self.df, t), f);
        (log + self.ln_unit(), means)
    }

    /// The log density of the log of the value.
    fn ln_power(&self) -> f64 {
        self.mean(Part::Density, &|_, _| [0.0; 2]).0
    }

    fn side(&self, upper: bool) -> Tail {
        if self.df >= 2.0 * ln(self.range.count) {
            let part = if upper { Part::Above } else { Part::Below };
            return Tail::lower(1.0, self.mean(part, &|_, _| [0.0; 2]).0);
        }
        // The denominator is the wider then, so by parts it gives the tail, and the range the hump.
        let a = half_of(self.df);
        let log = |t: f64, v: f64| {
            let y = ExtendedFloat::new(of::times_exp(a, 2.0 * t), 0.0, || ln(a) + 2.0 * t);
            self.range.ln(Part::Density, v) + gamma_tail(a, y).ln(!upper)
        };
        Tail::lower(self.step, self.sum(&log, &|_, _| [0.0; 2]).0)
    }

    /// The derivatives of the log density in the log of the value and in the degrees of freedom.
    fn slopes(&self) -> [f64; 2] {
        let df = self.df;
        let [by_value, by_df] = self
            .mean(Part::Density, &|t, v| {
                let slope = self.range.slopes(v)[0];
                // With many degrees of freedom the score cancels, and the motion of the denominator does not.
                [
                    slope,
                    if df > MANY_DEGREES {
                        (slope + 1.0) * chi_velocity(df, t)
                    } else {
                        -fall(df, t)
                    },
                ]
            })
            .1;
        let a = half_of(df).max(1e-308);
        [
            by_value,
            if df > MANY_DEGREES { by_df } else { (0.5 * by_df - 0.5 * a * digamma_excess(a)) / a },
        ]
    }
}

/// A value, or if it is nearer to 0, one at which the density is already a power. A large log would add noise.
fn held([groups, df]: [f64; 2], x: f64) -> f64 {
    x.max(1e-9 * df.min(1.0).sqrt() / groups)
}

/// The integral of a function of the log of the range, less that of its centre, under its density.
fn over_range(groups: f64, f: Integrand<'_>) -> f64 {
    let range = Range::of(groups);
    let centre = ln(range.centre());
    hump::integrals(0.7 * step_limit(groups), &|offset| {
        let weight = exp(range.ln(Part::Density, centre + offset));
        [weight, weight * f(offset)]
    })[1]
}

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    fn log_prob<R: Real>(_: [R; 2], _: R) -> Sum<R> {
        Sum::exact(f64::NAN.into())
    }

    fn exact_log_prob(params @ [groups, _]: [f64; 2], x: f64) -> Option<f64> {
        let held = held(params, x);
        let log = Outer::new(params, ln(held)).ln_power() - ln(held);
        Some(log + times_log(groups - 2.0, ln_ratio(x, held)))
    }

    fn sample<D: Draws>(draws: &mut D, [groups, df]: [D::Column; 2]) -> D::Column {
        let (e, f) = (draws.noise(Noise::Exponential), draws.noise(Noise::Exponential));
        let z = draws.noise(Noise::Normal);
        let range = lanes!(draws, |groups, e, f, z| {
            // The others are independent below the greatest. Of two, the difference would cancel.
            let ln_most = -e / groups;
            let ln_least = ln_most + ln_1m_exp(-f / (groups - 1.0));
            let [most, least] =
                [ln_most, ln_least].map(|log| normal_quantile(TailMass::of_log(log, 1.0.into())));
            groups.eq(2.0).pick(z * SQRT_2, most - least).abs()
        });
        let a = lanes!(draws, |df| half(df));
        with_gamma(
            draws,
            a,
            |draws, g| lanes!(draws, |a, range, g| range * (a / g).sqrt()),
            |draws, ln_g| {
                lanes!(draws, |a, range, ln_g| range.times_log(((a.ln() - ln_g) * 0.5).exp()))
            },
        )
    }

    fn samples_in_f64(_: [Extent; 2]) -> bool {
        true
    }

    fn exact_tail(params: [f64; 2], x: f64) -> Tail {
        let outer = Outer::new(params, ln(x));
        // The rounding of a `t` near 0 would hide its sign, which is that of this slope.
        Tail::smaller(outer.range.slopes(outer.peak[1].min(350.0))[0] < -1.0, &|upper| {
            outer.side(upper)
        })
    }

    /// As if the log were normal.
    fn guess([groups, df]: [f64; 2], level: TailMass) -> Option<f64> {
        let spread = of::hypot(0.65 / ln(groups), (0.5 / df).sqrt()).min(10.0);
        Some(Range::of(groups).centre() * exp(spread * normal_quantile_at(level)))
    }

    fn moment(params @ [groups, df]: [f64; 2], moment: Summary) -> Option<f64> {
        let centre = Range::of(groups).centre();
        diverging(moment, df).or_else(|| {
            Some(match moment {
                Median => return None,
                Mode if groups == 2.0 => 0.0,
                Mode => solve((0.0, f64::INFINITY), centre, &mut |x| {
                    (-Outer::new(params, ln(x)).slopes()[0], f64::NAN)
                }),
                Entropy => entropy(params),
                _ => {
                    let mean = over_range(groups, &exp);
                    let [u, third, fourth] = [2, 3, 4].map(|order| {
                        over_range(groups, &|t| {
                            (0..order).fold(1.0, |power, _| power * (exp(t) / mean - 1.0))
                        })
                    });
                    // A narrower denominator is a constant.
                    let own = InverseChi::new(df.min(1e30), moment);
                    let (v, spread) = (own.spread * own.spread, own.spread.max(1e-100));
                    let inverse = [v, own.skewness / spread, own.kurtosis / spread / spread];
                    let range = [u, third / u / u, (fourth / u / u - 3.0) / u];
                    product_moment(moment, centre * mean * own.mean, range, inverse)
                }
            })
        })
    }

    fn gradient<R: Real>(_: [R; 2], _: R) -> (R, [R; 2]) {
        no_gradient()
    }

    fn exact_gradient(params @ [groups, _]: [f64; 2], x: f64) -> Option<(f64, [f64; 2])> {
        let held = held(params, x);
        let [by_log, by_df] = Outer::new(params, ln(held)).slopes();
        // Two groups have no power at 0, and their slope is in proportion to the value.
        let by_value = if groups == 2.0 { by_log * (x / held) / held } else { by_log / x };
        Some((by_value, [0.0, by_df]))
    }

    fn quantile_gradient(params @ [_, df]: [f64; 2], x: f64) -> [f64; 2] {
        let outer = Outer::new(params, ln(held(params, x).min(f64::MAX)));
        let velocity = outer.mean(Part::Density, &|t, _| [chi_velocity(df, t), 0.0]).1[0];
        [0.0, times_log(x, -velocity)]
    }

    fn first_guesses(_: &Sample) -> Vec<[f64; 2]> {
        vec![[f64::NAN, 8.0]]
    }
}

/// The entropy of the log, plus the mean of the log.
fn entropy([groups, df]: [f64; 2]) -> f64 {
    let centre = ln(Range::of(groups).centre());
    let mean = centre + over_range(groups, &|t| t) - 0.5 * digamma_excess(half_of(df));
    // Below this the log is an exponential over `df`, and its entropy is lost beside its mean.
    let held = df.max(1e-7);
    let integrand = |t: f64| {
        let log = Outer::new([groups, held], centre + t).ln_power().max(-800.0);
        -log * exp(log)
    };
    let side = |sign: f64| {
        integrate_outward_noisy(
            &|t| integrand(sign * t),
            4.0 * step_limit(groups),
            1e9,
            1e-13 / held.min(1.0),
        )
    };
    side(1.0) + side(-1.0) + ln_ratio(held, df) + mean
}
