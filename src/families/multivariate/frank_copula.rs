use crate::families::copulas::archimedean::{Archimedean, Generator};
use crate::families::copulas::cube::{OnCube, abilities};
use crate::families::toolkit::*;
use crate::special::quadrature::integrate_outward;

family! {
    /// Frank's copula, which is symmetric in two dimensions, and has no dependence far in the tails.
    ///
    /// Density: the mixed derivative of the cdf, `-ln(1 + Π expm1(-θ u) / expm1(-θ)^(dimension - 1))/θ`, with `θ =
    /// dependence`.
    ///
    /// It is `frankCopula(dependence, dimension)` in R's copula. It has no entropy here.
    ///
    #[cfg_attr(doc, doc = plot!("frank_copula"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let opposed = FrankCopula::new(2, -5.0f64)?;
    /// assert!(opposed.covariance()?[[0, 1]] < -0.05);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw comes from a log-series frailty, in logs. It stays inside the open cube.
    #[doc(alias("frankCopula"))]
    pub vector continuous FrankCopula "frank_copula" {
        /// From the number of elements, from 2 to 150, and the dependence, which is at most 1e12.
        /// At 0 the elements are independent. Only two of them can have a negative one.
        new([dimension: PluralCount] dependence: Finite) => &OnCube(Archimedean::<Frailty>(PhantomData));
    }
}

abilities!(FrankCopula);

struct Frailty;

/// The product of the shares `expm1(-θ u)/expm1(-θ)`, and `exp(θ u)` of the least uniform times `1 + expm1(-θ) product`.
/// That is a sum of positive terms.
fn parts<R: Real>(theta: R, u: &[Chance<R>]) -> (R, R) {
    let (mut product, mut rest, whole) =
        (R::from(1.0), (-theta * u[0].q).exp(), smooth_exp_relative(-theta));
    for own in u {
        rest = rest - (-theta * gap(own, &u[0])).exp() * (-theta * own.q).exp_m1() * product;
        product = product * own.p * smooth_exp_relative(-theta * own.p) / whole;
    }
    (product, rest)
}

/// One uniform less another, from the nearer end.
fn gap<R: Real>(own: &Chance<R>, least: &Chance<R>) -> R {
    least.p.lt(0.5).pick(own.p - least.p, least.q - own.q)
}

/// `ln(exp(x) - 1)`.
fn ln_exp_m1(x: f64) -> f64 {
    x + of::ln_1m_exp(-x)
}

/// The log of `softplus(x)`.
fn ln_softplus(x: f64) -> f64 {
    if x < -40.0 { x } else { ln(of::softplus(x)) }
}

impl Generator for Frailty {
    const LEAST: [f64; 2] = [-1e12, 0.0];
    const MIRRORS: bool = true;

    /// The Eulerian numbers of order `d - 1`.
    fn coefficients<R: Real>(_: R, d: usize) -> Vec<R> {
        let mut own = vec![0.0; d - 1];
        own[0] = 1.0;
        for n in 2..d {
            (1..n)
                .rev()
                .for_each(|k| own[k] = (k + 1) as f64 * own[k] + (n - k) as f64 * own[k - 1]);
        }
        own.into_iter().map(R::from).collect()
    }

    fn ln_density<R: Real>(theta: R, coefficients: &[R], u: &[Chance<R>]) -> R {
        let ((product, rest), d) = (parts(theta, u), u.len() as f64);
        let argument = -(-theta).exp_m1() * product;
        let polynomial =
            coefficients.iter().fold(R::from(0.0), |sum, &own| sum.mul_add(argument, own));
        let gaps = u[1..].iter().fold(R::from(0.0), |sum, own| sum + gap(own, &u[0]));
        polynomial.ln()
            - smooth_exp_relative(-theta).ln() * (d - 1.0)
            - theta * gaps
            - rest.ln() * d
    }

    fn cdf(theta: f64, u: &[Chance]) -> f64 {
        if theta < -1.0 {
            let logs = [u[0].p, u[1].p].map(|own| of::ln_1m_exp(theta * own));
            return -of::softplus(
                -theta * (u[0].p - u[1].q) + logs[0] + logs[1] - of::ln_1m_exp(theta),
            ) / theta;
        }
        let numbers = Vec::from_iter(
            u.iter().map(|own| Chance::new([own.p, own.q].map(Number::<f64>), [Number(0.0); 2])),
        );
        let (Number(product), Number(rest)) = parts(Number(theta), &numbers);
        match exp_m1(-theta) * product {
            fall @ -0.5.. => {
                of::exp_relative(-theta) * product * ln_relative(Number::<f64>(fall)).0
            }
            _ => u[0].p - ln(rest) / theta,
        }
    }

    fn frailty(frame: &Frame<'_>, source: Source) -> Result<Dense> {
        frame.noise(source, 1, 2, Noise::Exponential)
    }

    fn draw(theta: f64, frailty: &[f64], row: &mut [f64]) {
        // Kemp's geometric count, whose rate may underflow.
        let (theta, ln_share) = (theta.max(1e-30), -frailty[0]);
        let depth = theta * exp(ln_share);
        let ln_count =
            ln(frailty[1]) - if depth > 40.0 { -depth } else { ln(-of::ln_1m_exp(-depth)) };
        let ln_frailty = if ln_count < 36.0 { ln_1p(exp(ln_count).floor()) } else { ln_count };
        for own in row {
            let ln_time = ln(*own) - ln_frailty;
            let ln_gone = if ln_time < -40.0 { ln_time } else { of::ln_1m_exp(-exp(ln_time)) };
            // The logs of `θ u` and of `θ (1 - u)`, each from a sum of positive terms.
            let ln_rest = of::ln_add_exp(ln_gone, -theta - exp(ln_time));
            *own = ln_softplus(of::ln_1m_exp(-theta) - exp(ln_time) - ln_rest)
                - ln_softplus(ln_exp_m1(theta) + ln_gone);
        }
    }

    /// From the first two Debye functions, or their series where they would cancel.
    fn covariance(theta: f64) -> f64 {
        let size = theta.abs();
        if size < 0.25 {
            let terms = [
                1.0 / 632_282_112.0,
                -1.0 / 13_608_000.0,
                1.0 / 282_240.0,
                -1.0 / 5400.0,
                1.0 / 72.0,
            ];
            return theta * terms.iter().fold(0.0, |sum, term| sum * size * size + term);
        }
        let term = |x: f64| (size - 2.0 * x) / of::exp_relative(x);
        let gap = integrate_outward(&term, size.min(1.0), size.min(60.0)) / (size * size * size);
        (1.0 / 12.0 - gap).copysign(theta)
    }

    fn of_tau(tau: f64) -> f64 {
        tau * (9.0 - tau.abs()) / (1.0 - tau * tau)
    }
}
