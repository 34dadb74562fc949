use crate::define::observations::{no_maximum, stalled};
use crate::define::task::{Estimate, Estimator};
use crate::define::typed::Estimable;
use crate::families::continuous::gamma::gamma_entropy;
use crate::families::factors::constants;
use crate::families::toolkit::*;
use crate::families::weights::{ln_gammas, rest_of, softmax, wide_shares};
use crate::special::polygamma::{polygamma_gap, trigamma, trigamma_excess};
use crate::special::velocity::beta_velocity;
use crate::tensor::reduce::sum;

family! {
    /// The Dirichlet distribution, of shares that add up to 1.
    ///
    /// Density: `Γ(Σ a) Π x^(a-1)/Γ(a)`, with `a = concentration`, against all shares but the last.
    ///
    /// The concentration is SciPy's and ZhuSuan's `alpha`.
    ///
    #[cfg_attr(doc, doc = plot!("dirichlet"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let shares = Dirichlet::new([1e-3f64; 5])?.sample(&mut Stream::new(1), ())?;
    /// assert!((shares.sum() - 1.0).abs() < 1e-15);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is the softmax of the logs of gamma draws, so it is never NaN. At a small
    /// concentration a share may round to 0, where the density is infinite.
    pub vector continuous Dirichlet "dirichlet" {
        /// From the concentrations, along the last axis.
        new(concentration[1]: Positive) => &Formulas;
    }
}

impl<P: crate::Float> crate::Moments<P> for Dirichlet<P> {}

impl<P: crate::Float> Estimable for Dirichlet<P> {}

struct Formulas;

/// The event shape of the last parameter, and tables of its concentrations and of their sums.
pub(super) fn concentrations(given: &Given<'_>) -> Result<(Shape, Tables)> {
    let place = given.values.len() - 1;
    let (event, table) = (given.event(place)?, given.table(place)?);
    let totals = constants([&table], |[a]| sum(a))?;
    match totals.iter().position(|total| total.is_infinite()) {
        Some(row) => Err(crate::error::error!(
            Parameter,
            "`concentration` must have a finite sum, but {} does not",
            given.place(place, row)
        )),
        None => Ok((event, [table, totals].into_iter().collect())),
    }
}

/// A Dirichlet draw at each position, from the first table.
pub(super) fn draw_shares(frame: &Frame<'_>, source: Source) -> Result<Dense> {
    softmax(draw_logs(frame, source)?, false)
}

/// The logs of weights in proportion to the shares.
fn draw_logs(frame: &Frame<'_>, source: Source) -> Result<Dense> {
    let mut table = frame.table(0)?;
    // Here each draw is a corner, by the proportions alone, and the logs would all overflow.
    for row in table.chunks_mut(frame.event()[0]).filter(|row| sum(row) < 1e-200) {
        row.iter_mut().for_each(|a| *a *= 1e150);
    }
    ln_gammas(frame, source, 0, &table)
}

pub(super) fn is_on_simplex(event: &[f64], tolerance: f64) -> bool {
    event.iter().all(|&x| x >= 0.0) && (sum(event) - 1.0).abs() <= tolerance
}

/// As independent gammas that happen to add up to their mean, so that no large terms cancel.
fn careful(a: &[f64], total: f64, event: impl Iterator<Item = Wide>) -> f64 {
    let own = |(&a, x): (&f64, Wide)| {
        let point = match x.value.is_normal() {
            true => ExtendedFloat::product(total, x.value),
            false => ExtendedFloat::new(x.times(Wide::of(total)).value, 0.0, || ln(total) + x.ln()),
        };
        ln_gamma_density(a, point) + ln(total)
    };
    a.iter().zip(event).map(own).sum::<f64>()
        - (ln_gamma_density(total, ExtendedFloat::exact(total)) + ln(total))
}

impl Joint for Formulas {
    fn support(&self) -> Support {
        Support::Simplex
    }

    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)> {
        let (event, mut tables) = concentrations(given)?;
        // The log of the normaliser, and the size of its terms.
        let normalisers = tabulate([&tables[0], &tables[1]], 2, |[a, total], out| {
            for term in a.iter().map(|&a| -ln_gamma(a)).chain([ln_gamma(total[0])]) {
                (out[0], out[1]) = (out[0] + term, out[1] + term.abs());
            }
            Ok(())
        })?;
        tables.push(normalisers);
        Ok((event, tables))
    }

    fn log_prob(&self, at: &At<'_>, events: &mut [f64], out: &mut [f64]) -> Result<()> {
        let (a, total, constant, width) = (at.rows[0], at.rows[1][0], at.rows[2], at.width());
        for ((event, logs), slot) in
            events.chunks(width).zip(logarithms(events)?.chunks(width)).zip(out)
        {
            let terms = a.iter().zip(logs).map(|(&a, &log)| times_log(a - 1.0, log));
            let (plain, size) = terms.fold((constant[0], constant[1]), |(sum, size), term| {
                (sum + term, size + term.abs())
            });
            *slot = match plain {
                _ if !is_on_simplex(event, at.tolerance()) => f64::NEG_INFINITY,
                _ if size <= 100.0 * plain.abs().max(1.0) && constant[1].is_finite() => plain,
                _ => careful(a, total, event.iter().copied().map(Wide::of)),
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
        let (a, total, count) = (at.rows[0], at.rows[1][0], weights.iter().sum::<f64>());
        let logs = logarithms(events)?;
        for (k, (x, log)) in events.iter_mut().zip(&*logs).enumerate() {
            out[0][k % a.len()] += weights[k / a.len()] * log;
            *x = div_or_zero(Lane::<f64>(a[k % a.len()] - 1.0), Lane(*x)).0;
        }
        out[0]
            .iter_mut()
            .enumerate()
            .for_each(|(i, slot)| *slot += count * polygamma_gap(0, a[i], rest_of(a, total, i)));
        Ok(())
    }

    fn is_reparameterized(&self) -> bool {
        true
    }

    /// A concentration moves its own share as a beta's, and the others in proportion (Jankowiak and
    /// Obermeyer, 2018).
    fn pull_back(
        &self,
        at: &At<'_>,
        draws: &mut [f64],
        weights: &[f64],
        out: &mut [&mut [f64]],
    ) -> Result<()> {
        let (a, total) = (at.rows[0], at.rows[1][0]);
        for (x, weights) in draws.chunks(a.len()).zip(weights.chunks(a.len())) {
            for i in (0..a.len()).filter(|&i| x[i] > 0.0 && a.len() > 1) {
                let rest = rest_of(x, 1.0, i);
                let lead = if x[i] < 0.5 {
                    weights[i] - dot(weights, x)
                } else {
                    weights.iter().zip(x).map(|(weight, x)| (weights[i] - weight) * x).sum()
                };
                let at = Chance::from_odds(ExtendedFloat::quotient(x[i], rest));
                out[0][i] += if lead == 0.0 {
                    0.0
                } else {
                    lead * x[i] * beta_velocity(a[i], rest_of(a, total, i), at)
                };
            }
        }
        Ok(())
    }

    fn sample(&self, frame: &Frame<'_>, source: Source) -> Result<Dense> {
        draw_shares(frame, source)
    }

    fn wide_sample(&self, frame: &Frame<'_>, source: Source) -> Result<Option<Vec<Wide>>> {
        wide_shares(&softmax(draw_logs(frame, source)?, true)?.mapped(|_, log| log.max(f64::MIN)))
    }

    fn wide_log_prob(&self, at: &At<'_>, event: &[Wide]) -> Result<Option<f64>> {
        Ok(Some(careful(at.rows[0], at.rows[1][0], event.iter().copied())))
    }

    /// Each concentration moves the logit of its own share, as in `pull_back`.
    fn drawn_score_gradient(
        &self,
        at: &At<'_>,
        draw: &[Wide],
        weight: f64,
        out: &mut [&mut [f64]],
    ) -> Result<bool> {
        let (a, total, count) = (at.rows[0], at.rows[1][0], draw.len() as f64);
        for (i, share) in draw.iter().enumerate().filter(|_| draw.len() > 1) {
            let ln_rest = match share.value {
                ..0.5 => ln_1p(-share.value),
                _ => (0..draw.len())
                    .filter(|&j| j != i)
                    .fold(Wide::ZERO, |rest, j| rest.plus(draw[j]))
                    .ln(),
            };
            let (x, b) = (Chance::from_logit(share.ln() - ln_rest), rest_of(a, total, i));
            let by_logit = (a[i] - 1.0) * x.q - (b - (count - 1.0)) * x.p;
            out[0][i] += weight
                * (x.ln_p + polygamma_gap(0, a[i], b) + by_logit * beta_velocity(a[i], b, x));
        }
        Ok(true)
    }

    fn summary(&self, at: &At<'_>, summary: Summary, i: usize) -> Option<f64> {
        let (a, total) = (at.rows[0], at.rows[1][0]);
        match summary {
            Entropy => Some(
                (a.iter().map(|&a| gamma_entropy(a, 1.0)).sum::<f64>()
                    - gamma_entropy(total, a.len() as f64))
                .max(f64::NEG_INFINITY),
            ),
            Mean => Some(a[i] / total),
            _ if a.len() == 1 => <crate::Delta>::forms()[0].summary(&[1.0], summary),
            // Below 1 the density is infinite on a whole face.
            Mode if a.iter().any(|&a| a < 1.0) => Some(f64::NAN),
            Mode if a.iter().all(|&a| a == 1.0) => Some(1.0 / total),
            Mode => Some((a[i] - 1.0) / a.iter().map(|a| a - 1.0).sum::<f64>()),
            _ => <crate::Beta>::forms()[0].summary(&[a[i], rest_of(a, total, i)], summary),
        }
    }

    fn covariance(&self, at: &At<'_>, i: usize, j: usize) -> Option<f64> {
        let (a, total) = (at.rows[0], at.rows[1][0]);
        Some(-(a[i] / total) * (a[j] / total) / (total + 1.0))
    }

    fn estimator(&self) -> Option<Estimator> {
        Some(|task| Ok(Some(Solution::Found(estimate(task)?))))
    }

    fn divergence(&self, p: &Member<'_>, q: &Member<'_>) -> Option<Result<f64>> {
        Some(Ok(of_dirichlets(
            p.last().iter().zip(q.last()).map(|(&from, &to)| Pair::new(from, to)),
        )))
    }
}

/// Newton's method. The information is a diagonal less a constant, which Sherman and Morrison's formula
/// inverts (Minka, 2000).
fn estimate(task: &Task<'_>) -> Result<Estimate> {
    task.check()?;
    let (x, total) = (Dense::of(&task.data.values)?, task.data.total());
    let (d, tolerance) = (x.width(), x.origin.tolerance(x.width()));
    if let Some(row) =
        task.data.rows().find(|row| (x[row * d..][..d].iter().sum::<f64>() - 1.0).abs() > tolerance)
    {
        return Err(task.data.outside(row, Support::Simplex));
    } else if let Some(fixed) = &task.fixed[0] {
        return task.conclude(vec![fixed.try_clone()?], vec![fixed.try_clone()?], 0);
    } else if let Some(row) = task.data.rows().find(|row| x[row * d..][..d].contains(&0.0)) {
        return Err(no_maximum(&format!(
            "row {row} has a share of 0, where the density can be infinite"
        )));
    }
    task.check_varying(&x)?;
    let (shares, logs) = (task.means(&x, |_, x| x)?, task.means(&x, |_, x| ln(x))?);
    let gap: f64 = (0..d).map(|i| shares[i] * (ln(shares[i]) - logs[i])).sum();
    let mut a = shares.mapped(|_, share| share * 0.5 * (d - 1) as f64 / gap.max(1e-15));
    // The reciprocals of the diagonal, and that of the constant less their sum, whose terms in the
    // concentrations themselves cancel analytically.
    let inverse = |a: &Dense| {
        let lack = |x: f64| trigamma_excess(x) / (1.0 + trigamma_excess(x) / x);
        Ok::<_, crate::Error>((
            a.map(|_, a| 1.0 / trigamma(a))?,
            a.iter().copied().map(lack).sum::<f64>() - lack(a.iter().sum()),
        ))
    };
    let mut converged = false;
    for _ in 0..500 {
        let (whole, (diagonal, rest)) = (a.iter().sum::<f64>(), inverse(&a)?);
        let mut step =
            Dense::from_fn(&[d], |i| logs[i] + polygamma_gap(0, a[i], rest_of(&a, whole, i)))?;
        let shift = dot(&step, &diagonal) / rest;
        step = step.mapped(|i, slope| (slope + shift) * diagonal[i]);
        let longest =
            step.iter().zip(&*a).fold(0.0, |longest, (step, a)| (step / a).abs().max(longest));
        add_outer((0.7 / longest).min(1.0), &[1.0], &step, &mut a);
        converged = longest < 1e-8f64.max(1e-14 * whole);
        if converged {
            break;
        }
    }
    let (diagonal, rest) = inverse(&a)?;
    let errors = diagonal.mapped(|_, own| ((own + own * own / rest) / total).sqrt());
    task.conclude(vec![a], vec![errors], d)
        .map(|estimate| Estimate { fault: (!converged).then(stalled), ..estimate })
}
