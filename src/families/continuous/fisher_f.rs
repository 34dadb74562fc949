use super::beta::beta_entropy;
use super::student_t::MANY;
use crate::families::toolkit::*;
use crate::random::gamma::with_gamma_pair;
use crate::special::incomplete::{beta_guess, beta_tail};
use crate::special::ordinary_beta;
use crate::special::velocity::beta_velocity;

family! {
    /// The F distribution: the ratio of two chi-squared variables, each over its degrees of
    /// freedom.
    ///
    /// Density: `r^(df1/2) (1 + r)^(-(df1+df2)/2) / (x B(df1/2, df2/2))`, with `r = x df1/df2`.
    ///
    /// The parameters are R's and PyTorch's, and SciPy's `dfn` and `dfd`.
    ///
    #[cfg_attr(doc, doc = plot!("fisher_f"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let p_value = FisherF::new(2.0f64, 2.0)?.sf_one(19.0)?;
    /// assert!((p_value - 0.05).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a ratio of gamma draws.
    #[doc(alias("f", "df", "FisherSnedecor"))]
    pub continuous FisherF "fisher_f" {
        /// From the degrees of freedom of the numerator and the denominator.
        new(df1: Positive, df2: Positive) = Formulas;
    }
}

pub struct Formulas;

/// The value of the beta variable whose odds these are.
fn chance([df1, df2]: [f64; 2], x: f64) -> Chance {
    let ratio = ExtendedFloat::quotient(df1, df2);
    let odds = ExtendedFloat::product(if ratio.value.is_normal() { ratio.value } else { 0.0 }, x);
    Chance::from_odds(ExtendedFloat::new(odds.value, ratio.rest.fma(x, odds.rest), || {
        ln_ratio(df1, df2) + ln(x)
    }))
}

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    /// The beta density times `q^2 df1/df2`, which adds 2 to the power of `q`.
    #[inline(always)]
    fn log_prob<R: Real>([df1, df2]: [R; 2], x: R) -> Sum<R> {
        let [u, v, constant] = beta_terms(half(df1), half(df2));
        let constant = constant + ln_quotient(df1 / v, df2 * v);
        let (a, b, total) = (half(df1), half(df2), df1.mul_add(x, df2));
        power_term(a - 1.0, a + 1.0, df1 / total * u * x)
            + power_term(b + 1.0, b + 1.0, df2 / total * v)
            + constant
    }

    fn exact_log_prob(params @ [df1, df2]: [f64; 2], x: f64) -> Option<f64> {
        let at = chance(params, x);
        Some(match x {
            0.0 => times_log(df1 - 2.0, f64::NEG_INFINITY),
            _ => ln_beta_power(half_of(df1), half_of(df2), at) - ln(x),
        })
    }

    fn sample<D: Draws>(draws: &mut D, [df1, df2]: [D::Column; 2]) -> D::Column {
        let (a, b) = (lanes!(draws, |df1| half(df1)), lanes!(draws, |df2| half(df2)));
        with_gamma_pair(
            draws,
            [a, b],
            |draws, g, h| lanes!(draws, |a, b, g, h| g / a * (b / h)),
            |draws, ln_ratio| {
                let shift = lanes!(draws, |a, b| b.ln() - a.ln());
                lanes!(draws, |ln_ratio, shift| (ln_ratio + shift).exp())
            },
        )
    }

    #[inline(always)]
    fn tail<R: Real>([df1, df2]: [R; 2], x: R) -> Tail<R> {
        let total = df1.mul_add(x, df2);
        ordinary_beta::tail([df1 * 0.5, df2 * 0.5], [df1 * x / total, df2 / total])
    }

    fn exact_tail(params @ [df1, df2]: [f64; 2], x: f64) -> Tail {
        beta_tail(half_of(df1), half_of(df2), chance(params, x))
    }

    fn guess([df1, df2]: [f64; 2], level: TailMass) -> Option<f64> {
        Some(exp(beta_guess(half_of(df1), half_of(df2), level) + ln_ratio(df2, df1)))
    }

    fn link([df1, df2]: [Dual; 2]) -> Option<Link> {
        Link::new(
            Coordinate::LOG,
            Latent::LogitBeta(df1 * 0.5, df2 * 0.5),
            df2.ln() + -df1.ln(),
            1.0,
        )
    }

    fn moment([df1, df2]: [f64; 2], moment: Summary) -> Option<f64> {
        let (a, b) = (half_of(df1), half_of(df2));
        // The squared coefficient of variation, and the squared skewness's main factor.
        let (relative, lean) =
            ((1.0 + (b - 1.0) / a) / (b - 2.0), (b - 1.0) / a * share(b - 1.0, a));
        diverging(moment, b).or(Some(match moment {
            Mean => b / (b - 1.0),
            Variance | StdDev => dispersion(moment, b / (b - 1.0), relative),
            Skewness => 2.0 * (2.0 + (b - 1.0) / a) / (b - 3.0) / relative.sqrt(),
            Kurtosis => 6.0 * (5.0 + 4.0 / (b - 3.0) + lean * ((b - 2.0) / (b - 3.0))) / (b - 4.0),
            Median => return None,
            Mode => (a - 1.0).max(0.0) / a * (b / (b + 1.0)),
            Entropy => beta_entropy(a, b, -1.0) + ln_ratio(b, a),
        }))
    }

    fn gradient<R: Real>([df1, df2]: [R; 2], x: R) -> (R, [R; 2]) {
        let first = excess_gap(half(df1), half(df2));
        let second = excess_gap(half(df2), half(df1));
        // The two chances of the beta variable, each over its mean, are 1 more than these.
        let total = df1.mul_add(x, df2);
        let (rise, fall, ratio) =
            (df2 / total * (x - 1.0), df1 / total * (-x + 1.0), (df1 + df2) / total);
        let by_value = (div_or_zero(df1 - 2.0, x) - df1 * ratio) * 0.5;
        (
            x.lt(0.5).pick(by_value, -half(df1).mul_add(rise, 1.0) / x),
            [(ln_gap(rise, ratio * x) + first) * 0.5, (ln_gap(fall, ratio) + second) * 0.5],
        )
    }

    fn quantile_gradient(params @ [df1, df2]: [f64; 2], x: f64) -> [f64; 2] {
        let own = |df: f64, other: f64, at: Chance| {
            if df > MANY {
                f64::NAN
            } else {
                x * (0.5 * beta_velocity(half_of(df), half_of(other), at) - 1.0 / df)
            }
        };
        [own(df1, df2, chance(params, x)), -own(df2, df1, chance(params, x).flipped())]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let spread = sample.moments_of(ln).1;
        vec![[4.0 / spread / spread; 2]]
    }
}
