use super::dirichlet::{concentrations, draw_shares};
use crate::families::discrete::beta_binomial;
use crate::families::toolkit::*;
use crate::families::weights::{are_counts, rest_of, share_out};
use crate::simd::with_fma;
use crate::tensor::reduce::sum;

family! {
    /// A multinomial whose probabilities are Dirichlet distributed.
    ///
    /// Mass: `n! Γ(Σ a)/Γ(n + Σ a) Π Γ(k + a)/(k! Γ(a))`, with `n = total_count` and
    /// `a = concentration`.
    ///
    /// The parameters are SciPy's `n` and `alpha`. The entropy has no closed form.
    ///
    #[cfg_attr(doc, doc = plot!("dirichlet_multinomial"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let d = DirichletMultinomial::new(2, [1.0f64, 1.0])?;
    /// assert!((d.prob([1, 1])?[[]] - 1.0 / 3.0).abs() < 1e-15);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a multinomial draw from a Dirichlet draw.
    #[doc(alias("Polya"))]
    pub vector discrete DirichletMultinomial "dirichlet_multinomial" {
        /// From the number of trials and the concentrations, along the last axis.
        new([total_count: Count] concentration[1]: Positive) => &Formulas;
    }
}

impl<P: crate::Float, S: crate::Element> crate::Moments<P, S> for DirichletMultinomial<P, S> {}

struct Formulas;

/// The concentrations, their sum and the number of trials.
fn parts<'a>(at: &At<'a>) -> (&'a [f64], f64, f64) {
    (at.rows[0], at.rows[1][0], at.rows[2][0])
}

/// Each class against those before it is a beta-binomial, and these logs have one sign. The empty
/// classes count as one, and come first.
fn ln_mass(a: &[f64], event: &[f64]) -> f64 {
    let classes = |empty: bool| a.iter().zip(event).filter(move |class| (*class.1 == 0.0) == empty);
    let (mut before, mut count, mut total) =
        (classes(true).map(|class| class.0).sum::<f64>(), 0.0, 0.0);
    for (&a, &k) in classes(false) {
        total += if before > 0.0 { beta_binomial::ln_mass(a, before, k, count) } else { 0.0 };
        (before, count) = (before + a, count + k);
    }
    total
}

impl Joint for Formulas {
    fn support(&self) -> Support {
        Support::Partitions(Bound::Parameter("total_count"))
    }

    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)> {
        let (event, mut tables) = concentrations(given)?;
        tables.push(given.table(0)?);
        Ok((event, tables))
    }

    fn log_prob(&self, at: &At<'_>, events: &mut [f64], out: &mut [f64]) -> Result<()> {
        let (a, _, n) = parts(at);
        for (event, slot) in events.chunks(at.width()).zip(out) {
            *slot = if are_counts(event) && sum(event) == n {
                ln_mass(a, event)
            } else {
                f64::NEG_INFINITY
            };
        }
        Ok(())
    }

    fn gradient(
        &self,
        at: &At<'_>,
        events: &mut [f64],
        weights: &[f64],
        out: &mut [&mut [f64]],
    ) -> Result<()> {
        let (a, total, n) = parts(at);
        for (k, &own) in events.iter().enumerate().filter(|_| a.len() > 1) {
            let i = k % a.len();
            let slope = with_fma(
                #[inline(always)]
                || {
                    beta_binomial::by_concentration(
                        [a[i], rest_of(a, total, i)].map(Lane::<f64>),
                        [own, n - own].map(Lane),
                    )
                },
            );
            out[0][i] += weights[k / a.len()] * slope.0;
        }
        events.fill(0.0);
        Ok(())
    }

    fn sample(&self, frame: &Frame<'_>, source: Source) -> Result<Dense> {
        share_out(frame, source, frame.table(2)?, &draw_shares(frame, source)?)
    }

    fn summary(&self, at: &At<'_>, summary: Summary, i: usize) -> Option<f64> {
        let (a, total, n) = parts(at);
        match summary {
            Mode | Entropy => None,
            _ if a.len() == 1 => <crate::Delta>::forms()[0].summary(&[n], summary),
            _ => {
                <crate::BetaBinomial>::forms()[0].summary(&[n, a[i], rest_of(a, total, i)], summary)
            }
        }
    }

    fn covariance(&self, at: &At<'_>, i: usize, j: usize) -> Option<f64> {
        let (a, total, n) = parts(at);
        Some(0.0 - n * (a[i] / total) * (a[j] / total) * ((n + total) / (1.0 + total)))
    }
}
