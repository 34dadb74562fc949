use crate::families::copulas::archimedean::{Archimedean, Generator, integrated_covariance};
use crate::families::copulas::cube::{OnCube, abilities, logit_of_depth};
use crate::families::toolkit::*;
use crate::families::weights::ln_gammas;
use crate::special::Tangent;

family! {
    /// Clayton's copula, whose elements are small together. Kendall's tau is `θ/(θ + 2)`, with `θ = dependence`.
    ///
    /// Density: the mixed derivative of the cdf, `(Σ u^-θ - dimension + 1)^(-1/θ)`.
    ///
    /// It is `claytonCopula(dependence, dimension)` in R's copula.
    ///
    #[cfg_attr(doc, doc = plot!("clayton_copula"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let copula = ClaytonCopula::new(2, 1.0f64)?;
    /// assert!((copula.cdf([0.5, 0.5])?[[]] - 1.0 / 3.0).abs() < 1e-15);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw comes from a gamma frailty, or under a negative dependence by conditional inversion. It stays inside
    /// the open cube.
    #[doc(alias("claytonCopula"))]
    pub vector continuous ClaytonCopula "clayton_copula" {
        /// From the number of elements, from 2 to 150, and the dependence, which is at most 1e12.
        /// At 0 the elements are independent. Only two of them can have a negative one, above -1.
        new([dimension: PluralCount] dependence: Finite) => &OnCube(Archimedean::<Frailty>(PhantomData));
    }
}

abilities!(ClaytonCopula);

struct Frailty;

/// Below this size, a dependence changes no draw.
const SLIGHT: f64 = 1e-30;

/// Minus the log of the cdf over the least uniform, from the logs of the uniforms.
fn depth<R: Real>(theta: R, least: R, others: impl Iterator<Item = R>) -> R {
    let term = |log: R| (theta * (least - log)).exp() * -log * smooth_exp_relative(theta * log);
    let sum = others.fold(R::from(0.0), |sum, log| sum + term(log));
    sum * smooth_ln_relative(theta * sum)
}

/// The integral of the cdf at a dependence of `-1/b`, as a series. A rule would be misled by the edge of the support.
fn opposed_area(b: f64) -> f64 {
    let (mut sum, mut ratio, mut k) = (0.0, 1.0, 0.0);
    while f64::abs(ratio) > 1e-16 {
        sum += ratio / (2.0 * b + k + 1.0);
        (ratio, k) = (ratio * (k + 1.0 - b) / (k + 2.0 + b), k + 1.0);
    }
    b * b / (b + 1.0) * sum
}

impl Generator for Frailty {
    const LEAST: [f64; 2] = [-1.0, 0.0];

    fn coefficients<R: Real>(theta: R, d: usize) -> Vec<R> {
        vec![(1..d).fold(R::from(0.0), |sum, k| sum + (theta * k as f64).ln_1p())]
    }

    fn ln_density<R: Real>(theta: R, coefficients: &[R], u: &[Chance<R>]) -> R {
        let (least, others) = (u[0].ln_p, u[1..].iter().map(|own| own.ln_p));
        let powers =
            others.clone().fold(coefficients[0], |sum, log| sum + theta * (least - log) - log);
        powers - theta.mul_add(u.len() as f64, 1.0) * depth(theta, least, others)
    }

    fn cdf(theta: f64, u: &[Chance]) -> f64 {
        let depth = depth(
            Number::<f64>(theta),
            Number(u[0].ln_p),
            u[1..].iter().map(|own| Number(own.ln_p)),
        )
        .0;
        if depth.is_nan() { 0.0 } else { u[0].p * exp(-depth) }
    }

    fn frailty(frame: &Frame<'_>, source: Source) -> Result<Dense> {
        ln_gammas(frame, source, 1, &frame.table(0)?.mapped(|_, theta| 1.0 / theta.max(SLIGHT)))
    }

    fn draw(theta: f64, frailty: &[f64], row: &mut [f64]) {
        if theta < -SLIGHT {
            // Near -1 many draws are within rounding of the edge of the support, so they keep this far from it.
            let power = exp(theta * row[0]);
            let fall = power * exp_m1(theta * row[1] / (1.0 + theta));
            row[1] = ln_1p(fall.max((1e-13 - power).min(-0.999 * power))) / theta;
        } else if theta > SLIGHT {
            row.iter_mut().for_each(|e| *e = of::softplus(ln(*e) - frailty[0]) / theta);
        }
        row.iter_mut().for_each(|depth| *depth = logit_of_depth(ln(*depth)));
    }

    fn covariance(theta: f64) -> f64 {
        if theta < -0.1 {
            return opposed_area(-1.0 / theta) - 0.25;
        }
        // Under a weak dependence, the cdf over the product is taken without a difference.
        let excess = |[u, v]: [Chance; 2]| match exp_m1(theta * u.ln_p) * exp_m1(theta * v.ln_p) {
            both @ ..0.5 => u.p * v.p * exp_m1(-ln_1p(-both) / theta),
            _ => Self::cdf(theta, &[u, v]) - u.p * v.p,
        };
        if theta.abs() < SLIGHT { theta / 16.0 } else { integrated_covariance(theta, &excess) }
    }

    fn of_tau(tau: f64) -> f64 {
        2.0 * tau / (1.0 - tau)
    }

    fn cut_box(
        [u, u_span, v, v_span, theta]: [Tangent<Number<f64>>; 5],
    ) -> Option<Tangent<Number<f64>>> {
        // Under a weaker dependence, the density leaves its edge smoothly enough for a rule.
        if theta.value.0 > -0.05 {
            return None;
        }
        let in_order =
            |[a, b]: [Tangent<Number<f64>>; 2]| if a.value.0 < b.value.0 { [a, b] } else { [b, a] };
        let (a, [least, most]) = (-theta, in_order([u, v]));
        // The cdf is a power of this, at the upper corner. Each side takes a share off it.
        let base = (a * least).exp() + (a * most).exp_m1();
        let [short, long] = in_order(
            [[u, u_span], [v, v_span]]
                .map(|[end, span]| -(a * end).exp() * (theta * span).exp_m1() / base),
        );
        if base.value.0 <= 0.0 || (short + long).value.0 < 1.0 {
            return None;
        }
        if u_span.value.0 == 0.0 || v_span.value.0 == 0.0 {
            return Some(
                (theta + 1.0) * (base.ln() / a - if u_span.value.0 == 0.0 { u } else { v }),
            );
        }
        let fall = |share: Tangent<Number<f64>>| match share.value.0 < 1.0 {
            true => -((-share).ln_1p() / a).exp_m1(),
            false => 1.0.into(),
        };
        Some(base.ln() / a + (fall(short) + (fall(long) - 1.0)).ln())
    }

    fn entropy(theta: f64, d: usize) -> Option<f64> {
        // The terms of the first order in the dependence add up to 0, and are taken out.
        let term = |k: f64| {
            let (step, rest) = (k * theta, (d as f64 - k) * theta);
            if theta.abs() < 0.1 / d as f64 {
                -ln_1p_minus(step) - rest * step / (1.0 + step)
            } else {
                rest / (1.0 + step) - theta - ln_1p(step)
            }
        };
        Some((0..d).map(|k| term(k as f64)).sum())
    }
}
