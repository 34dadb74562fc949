use crate::families::copulas::archimedean::{Archimedean, Generator};
use crate::families::copulas::cube::{OnCube, abilities, logit_of_depth};
use crate::families::toolkit::*;
use crate::special::quadrature::integrate_outward;

family! {
    /// Gumbel's copula, whose elements are large together. Kendall's tau is `1 - 1/θ`, with `θ = dependence`.
    ///
    /// Density: the mixed derivative of the cdf, `exp(-(Σ (-ln u)^θ)^(1/θ))`, as a sum of positive terms (Hofert,
    /// Mächler and McNeil, 2012).
    ///
    /// It is `gumbelCopula(dependence, dimension)` in R's copula. It has no entropy here.
    ///
    #[cfg_attr(doc, doc = plot!("gumbel_copula"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let copula = GumbelCopula::new(2, 2.0f64)?;
    /// assert!((copula.cdf([0.5, 0.5])?[[]] - 0.5f64.powf(2f64.sqrt())).abs() < 1e-15);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw comes from a positive stable frailty, by Kanter's formula. It stays inside the open cube.
    #[doc(alias("gumbelCopula", "GumbelHougaard"))]
    pub vector continuous GumbelCopula "gumbel_copula" {
        /// From the number of elements, from 2 to 150, and the dependence, which is at most 1e12.
        /// It is at least 1, where the elements are independent.
        new([dimension: PluralCount] dependence: Finite) => &OnCube(Archimedean::<Frailty>(PhantomData));
    }
}

abilities!(GumbelCopula);

struct Frailty;

/// `ln(-ln(u))`.
fn ln_depth<R: Real>(u: &Chance<R>) -> R {
    u.ln_q.lt(-40.0).pick(u.ln_q, (-u.ln_p).ln())
}

/// The sum of the logs of the other depths over the greatest, and the log of the sum of all their powers.
fn spread<R: Real>(theta: R, u: &[Chance<R>]) -> (R, R) {
    let first = ln_depth(&u[0]);
    let logs = u[1..].iter().map(|own| ln_depth(own) - first);
    let (sum, powers) = logs.fold((R::from(0.0), R::from(0.0)), |(sum, powers), log| {
        (sum + log, powers + (theta * log).exp())
    });
    (sum, powers.ln_1p())
}

impl Generator for Frailty {
    const LEAST: [f64; 2] = [1.0; 2];

    /// Of the powers of `x/theta` in the generator's derivative of order `d`, from the first.
    fn coefficients<R: Real>(theta: R, d: usize) -> Vec<R> {
        let (lack, mut own) = ((theta - 1.0) / theta, vec![R::from(0.0); d]);
        own[0] = 1.0.into();
        for n in 1..d {
            for k in (0..=n).rev() {
                let kept = own[k] * lack.mul_add((k + 1) as f64, n as f64 - (k + 1) as f64);
                own[k] = if k == 0 { kept } else { kept + own[k - 1] };
            }
        }
        own
    }

    fn ln_density<R: Real>(theta: R, coefficients: &[R], u: &[Chance<R>]) -> R {
        let ((logs, ln_sum), d) = (spread(theta, u), u.len() as f64);
        let ln_step = ln_depth(&u[0]) + ln_sum / theta - theta.ln();
        // The polynomial over its last term, or where that overflows, over its first.
        let (step, inverse) = (ln_step.exp(), (-ln_step).min(700.0).exp());
        let large =
            coefficients.iter().fold(R::from(0.0), |sum, &own| sum.mul_add(inverse, own)).ln();
        let small =
            coefficients.iter().rev().fold(R::from(0.0), |sum, &own| sum.mul_add(step, own)).ln()
                - ln_step * (d - 1.0);
        let is_large = large.is_finite() & (ln_step.gt(-700.0) | theta.eq(1.0));
        let others =
            u[1..].iter().fold(u[0].ln_p * (ln_sum / theta).exp_m1(), |sum, own| sum - own.ln_p);
        others + (theta - 1.0) * (logs - ln_sum * d / theta) + is_large.pick(large, small)
    }

    fn cdf(theta: f64, u: &[Chance]) -> f64 {
        let ratio = |own: &Chance| {
            if own.ln_p == 0.0 { 0.0 } else { exp(theta * ln_ratio(-own.ln_p, -u[0].ln_p)) }
        };
        u[0].p * exp(u[0].ln_p * exp_m1(ln_1p(u[1..].iter().map(ratio).sum()) / theta))
    }

    fn frailty(frame: &Frame<'_>, source: Source) -> Result<Dense> {
        frame.noise(source, 1, 2, Noise::Exponential)
    }

    fn draw(theta: f64, frailty: &[f64], row: &mut [f64]) {
        let (alpha, lack, u) = (1.0 / theta, (theta - 1.0) / theta, exp(-frailty[0]));
        let ln_sin = |turns: f64| ln(Number::<f64>(turns).sin_cos_pi().0.0);
        // The log of the frailty, over the dependence.
        let ln_frailty = match theta {
            1.0 => 0.0,
            _ => {
                alpha * ln_sin(alpha * u) + lack * (ln_sin(lack * u) - ln(frailty[1]))
                    - ln_sin(u.min(-exp_m1(-frailty[0])))
            }
        };
        row.iter_mut().for_each(|e| *e = logit_of_depth(alpha * ln(*e) - ln_frailty));
    }

    /// The integral of `(1 + A)^-2 - 1/4`, where `A` is Pickands' function, over the logit of its argument.
    fn covariance(theta: f64) -> f64 {
        let term = |logit: f64| {
            let w = Chance::from_logit(logit);
            let fall = |p: f64, ln_p: f64| p * exp_m1((theta - 1.0) * ln_p);
            let ln_norm = match theta {
                ..2.0 => ln_1p(fall(w.p, w.ln_p) + fall(w.q, w.ln_q)) / theta,
                _ => w.ln_p + of::softplus(-theta * logit) / theta,
            };
            let lack = -exp_m1(ln_norm);
            w.p * w.q * lack * (4.0 - lack) / ((2.0 - lack) * (2.0 - lack))
        };
        0.5 * integrate_outward(&term, 1.0 / theta, 40.0)
    }

    fn of_tau(tau: f64) -> f64 {
        1.0 / (1.0 - tau)
    }
}
