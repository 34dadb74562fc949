use crate::families::toolkit::*;
use crate::random::gamma::beta;
use crate::special::incomplete::{beta_guess, beta_tail};
use crate::special::ordinary_beta;
use crate::special::polygamma::{digamma_excess, polygamma_gap};
use crate::special::velocity::beta_velocity;

family! {
    /// The beta distribution, on 0 to 1.
    ///
    /// Density: `x^(alpha-1) (1-x)^(beta-1) / B(alpha, beta)`.
    ///
    /// The parameters are SciPy's `a` and `b`, R's `shape1` and `shape2`, and PyTorch's
    /// `concentration1` and `concentration0`. The arcsine distribution is `Beta::new(0.5, 0.5)`, and Wigner's
    /// semicircle of radius `r` is `Beta::new(1.5, 1.5)` under `Affine::new(-r, 2.0 * r)`.
    ///
    #[cfg_attr(doc, doc = plot!("beta"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// assert!((Beta::new(2.0f64, 2.0)?.prob_one(0.5)? - 1.5).abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is the share of one of two gamma draws.
    #[doc(alias("dbeta", "Arcsine", "Semicircle", "semicircular"))]
    pub continuous Beta "beta" {
        /// From the two concentrations.
        new(alpha: Positive, beta: Positive) = Formulas;
        /// From the mean and the standard deviation, whose square is less than `mean (1 - mean)`.
        from_mean(mean: OpenProbability, std_dev: Positive) = ByParameters<ByMoments, 2>;
    }
}

pub struct Formulas;

pub struct ByMoments;

impl ChangeOfParameters<2, 2> for ByMoments {
    type Base = Beta;
    const RELATIONS: &'static [Relation] = &[Relation::Rule(
        "`std_dev` squared must be less than `mean (1 - mean)`, and the concentrations within the range of f64",
        |own| {
            Self::parameters([own[0], own[1]].map(Number::<f64>))
                .iter()
                .all(|own| own.0.is_normal() && own.0 > 0.0)
        },
    )];

    fn parameters<R: Real>([mean, deviation]: [R; 2]) -> [R; 2] {
        let total = (mean / deviation).mul_add((-mean + 1.0) / deviation, -1.0);
        [mean * total, (-mean + 1.0) * total]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        vec![sample.moments().into()]
    }
}

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::UNIT_INTERVAL;

    #[inline(always)]
    fn log_prob<R: Real>(params @ [a, b]: [R; 2], x: R) -> Sum<R> {
        let terms = beta_terms(a, b);
        beta_density(params, terms, [x, -x + 1.0])
    }

    fn exact_log_prob([a, b]: [f64; 2], x: f64) -> Option<f64> {
        Some(ln_beta_density(a, b, Chance::from_prob(x)))
    }

    fn sample<D: Draws>(draws: &mut D, params: [D::Column; 2]) -> D::Column {
        beta(draws, params)
    }

    #[inline(always)]
    fn tail<R: Real>(shapes: [R; 2], x: R) -> Tail<R> {
        ordinary_beta::tail(shapes, [x, -x + 1.0])
    }

    fn exact_tail([a, b]: [f64; 2], x: f64) -> Tail {
        beta_tail(a, b, Chance::from_prob(x))
    }

    fn guess([a, b]: [f64; 2], level: TailMass) -> Option<f64> {
        Some(of::sigmoid(beta_guess(a, b, level)))
    }

    fn link([a, b]: [Dual; 2]) -> Option<Link> {
        Link::new(Coordinate::logit(), Latent::LogitBeta(a, b), 0.0, 1.0)
    }

    fn moment([a, b]: [f64; 2], moment: Summary) -> Option<f64> {
        let (n, p, q) = (a + b, share(a, b), share(b, a));
        let (lean, ratio) = ((b - a) / a.sqrt() / b.sqrt(), 1.0 - 1.0 / (n + 2.0));
        Some(match moment {
            Mean => p,
            Variance | StdDev => {
                dispersion(moment, p.sqrt() * q.sqrt() / (a.midpoint(b) + 0.5).sqrt(), 0.5)
            }
            Skewness => 2.0 * lean * (ratio / (n + 2.0)).sqrt(),
            Kurtosis => 6.0 * (lean * ratio * (lean / (n + 3.0)) - 1.0 / (n + 3.0)),
            Median => return None,
            Mode => edge_mode(a, b).unwrap_or_else(|| share(a - 1.0, b - 1.0)),
            Entropy => beta_entropy(a, b, 1.0),
        })
    }

    fn gradient<R: Real>([a, b]: [R; 2], x: R) -> (R, [R; 2]) {
        let first = digamma_gap(a, b);
        let second = digamma_gap(b, a);
        (
            div_or_zero(a - 1.0, x) - div_or_zero(b - 1.0, -x + 1.0),
            [x.ln() + first, (-x).ln_1p() + second],
        )
    }

    fn quantile_gradient([a, b]: [f64; 2], x: f64) -> [f64; 2] {
        let at = Chance::from_prob(x);
        [beta_velocity(a, b, at), -beta_velocity(b, a, at.flipped())]
            .map(|slope| slope * at.p * at.q)
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let (mean, deviation) = sample.moments();
        let total = (mean / deviation * (1.0 - mean) / deviation - 1.0).max(0.1);
        vec![[mean * total, (1.0 - mean) * total]]
    }

    fn divergence(p: [f64; 2], q: [f64; 2]) -> Option<f64> {
        Some(of_dirichlets([0, 1].map(|i| Pair::new(p[i], q[i])).into_iter()))
    }
}

/// The mode of a density that goes as `x^(a - 1)` at 0 and `(1 - x)^(b - 1)` at 1, unless it is
/// inside.
pub(super) fn edge_mode(a: f64, b: f64) -> Option<f64> {
    (a.min(b) <= 1.0).then(|| if a == 1.0 && b == 1.0 { 0.5 } else { f64::from(b < a) })
}

/// The entropy of the logit of a beta variable.
pub(super) fn logit_beta_entropy(a: f64, b: f64) -> f64 {
    let excess = |x: f64| x.clamp(1e-300, 1e300) * digamma_excess(x.clamp(1e-300, 1e300));
    excess(a + b) - excess(a) - excess(b) - ln_beta_peak(a, b)
}

/// With `power` 1 the entropy of a beta; with -1, that of its odds. The large terms of its
/// log-gammas and digammas are cancelled by hand.
pub(super) fn beta_entropy(a: f64, b: f64, power: f64) -> f64 {
    match logit_beta_entropy(a, b) - polygamma_gap(0, a, b) - power * polygamma_gap(0, b, a) {
        // Both terms have overflowed, and they are 1/a and 1/b.
        entropy if entropy.is_nan() => (a - b) / a.max(b) / a.min(b),
        entropy => entropy,
    }
}
