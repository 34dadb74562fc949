use super::dirichlet::is_on_simplex;
use crate::families::toolkit::*;
use crate::families::weights::{lower_to_zero, masses, softmax, wide_shares};
use crate::special::ln_sum_exp;

family! {
    /// The Concrete (Gumbel-softmax) distribution (Maddison, Mnih and Teh, 2017):
    /// `softmax((logits + G)/temperature)` for standard Gumbels `G`.
    ///
    /// Density: `(K-1)! t^(K-1) Π softmax(logits - t ln x)/x`, for `K` classes and
    /// `t = temperature`, against all shares but the last. A class that is ruled out has share 0,
    /// and does not count.
    ///
    /// It is ZhuSuan's `Concrete` and PyTorch's `RelaxedOneHotCategorical`. Its moments have no
    /// closed form. At a low temperature shares round to 0: use `sample_and_log_prob`, or an
    /// [`ExpConcrete`](crate::ExpConcrete).
    ///
    #[cfg_attr(doc, doc = plot!("concrete"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let soft = Concrete::new(0.5f64, [0.0, 1.0, 2.0])?.sample(&mut Stream::new(1), ())?;
    /// assert!((soft.sum() - 1.0).abs() < 1e-15);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is the softmax above.
    #[doc(alias("GumbelSoftmax", "RelaxedOneHotCategorical"))]
    pub vector continuous Concrete "concrete" {
        /// From the temperature and the logits. Minus infinity rules a class out.
        new(temperature: Positive, logits[1]: LogWeight as LogWeights) => &Relaxed::<false>;
    }
}

/// With `LOG`, of the logs of the shares.
pub(super) struct Relaxed<const LOG: bool>;

/// The log masses and the temperature.
fn parts<'a>(at: &At<'a>) -> (&'a [f64], f64) {
    (at.rows[1], at.rows[2][0])
}

impl<const LOG: bool> Relaxed<LOG> {
    /// From the logs of shares. `races` is scratch space.
    fn score((logits, t): (&[f64], f64), logs: &[f64], races: &mut [f64]) -> f64 {
        let open = || logits.iter().zip(logs).filter(|class| *class.0 > f64::NEG_INFINITY);
        let (count, empty) =
            (open().count(), open().filter(|class| *class.1 == f64::NEG_INFINITY).count());
        // As the empty shares shrink together, the density goes as this power of them.
        let power = (count - empty) as f64 * t - if LOG { 0.0 } else { empty as f64 };
        if logs.iter().filter(|log| log.is_finite()).count() + empty > count {
            return f64::NEG_INFINITY;
        } else if empty > 0 && power != 0.0 {
            return -power * f64::INFINITY;
        }
        let races = &mut races[..count];
        let floor = |log: f64| if empty > 0 { log.max(-2000.0 / t.min(1.0)) } else { log };
        races
            .iter_mut()
            .zip(open())
            .for_each(|(race, (logit, &log))| *race = logit - t * floor(log));
        lower_to_zero(races, count);
        let jacobian = if LOG { 0.0 } else { open().map(|class| floor(*class.1)).sum() };
        let k = count as f64;
        ln_gamma(k) + (k - 1.0) * ln(t) + (races.iter().sum::<f64>() - jacobian)
            - k * ln_sum_exp(races)
    }
}

impl<const LOG: bool> Joint for Relaxed<LOG> {
    fn support(&self) -> Support {
        if LOG { Support::LogSimplex } else { Support::Simplex }
    }

    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)> {
        let (event, mut tables) = masses::<true>(given)?;
        tables.push(given.table(0)?);
        Ok((event, tables))
    }

    fn log_prob(&self, at: &At<'_>, events: &mut [f64], out: &mut [f64]) -> Result<()> {
        let (width, mut races) = (at.width(), Dense::zeros(at.event)?);
        let logs = logarithms(if LOG { &[] } else { events })?;
        for (i, (event, slot)) in events.chunks(width).zip(out).enumerate() {
            let is_inside = if LOG {
                ln_sum_exp(event).abs() <= at.tolerance()
            } else {
                is_on_simplex(event, at.tolerance())
            };
            let logs = if LOG { event } else { &logs[i * width..][..width] };
            *slot = if is_inside {
                Self::score(parts(at), logs, &mut races)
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
        let ((logits, t), width) = (parts(at), at.width());
        let logs =
            if LOG { Dense::from_fn(&[events.len()], |k| events[k])? } else { logarithms(events)? };
        let is_open = |k: usize| logits[k % width] > f64::NEG_INFINITY;
        let shares = softmax(
            Dense::from_fn(&[weights.len(), width], |k| {
                if is_open(k) { logits[k % width] - t * logs[k] } else { f64::NEG_INFINITY }
            })?,
            false,
        )?;
        let count = (0..width).filter(|&k| is_open(k)).count() as f64;
        out[0][0] += weights.iter().sum::<f64>() * (count - 1.0) / t;
        for (k, x) in events.iter_mut().enumerate() {
            let (weight, lack) =
                (weights[k / width], if is_open(k) { 1.0 - count * shares[k] } else { 0.0 });
            out[1][k % width] += weight * lack;
            out[0][0] -= weight * times_log(lack, logs[k]);
            *x = if LOG || !is_open(k) { -t * lack } else { -(t * lack + 1.0) / *x };
        }
        Ok(())
    }

    fn is_reparameterized(&self) -> bool {
        true
    }

    fn pull_back(
        &self,
        at: &At<'_>,
        draws: &mut [f64],
        weights: &[f64],
        out: &mut [&mut [f64]],
    ) -> Result<()> {
        let (t, width) = (parts(at).1, at.width());
        for (draw, weights) in draws.chunks(width).zip(weights.chunks(width)) {
            let mean = if LOG { weights.iter().sum() } else { dot(weights, draw) };
            for (i, (&x, &weight)) in draw
                .iter()
                .zip(weights)
                .enumerate()
                .filter(|class| LOG && class.1.0.is_finite() || *class.1.0 > 0.0)
            {
                // The derivative in this class's logit, after the temperature.
                let (slope, log) =
                    if LOG { (weight - exp(x) * mean, x) } else { (x * (weight - mean), ln(x)) };
                out[1][i] += slope / t;
                out[0][0] -= slope * log / t;
            }
        }
        Ok(())
    }

    fn sample(&self, frame: &Frame<'_>, source: Source) -> Result<Dense> {
        softmax(draw_logs(frame, source)?, LOG)
    }

    fn wide_sample(&self, frame: &Frame<'_>, source: Source) -> Result<Option<Vec<Wide>>> {
        if LOG { Ok(None) } else { wide_shares(&softmax(draw_logs(frame, source)?, true)?) }
    }

    fn wide_log_prob(&self, at: &At<'_>, event: &[Wide]) -> Result<Option<f64>> {
        let logs = Dense::from_fn(at.event, |i| if LOG { event[i].value } else { event[i].ln() })?;
        Ok(Some(Self::score(parts(at), &logs, &mut Dense::zeros(at.event)?)))
    }

    /// At fixed noise, only the powers of the temperature and the Jacobian of the logs change.
    fn drawn_score_gradient(
        &self,
        at: &At<'_>,
        draw: &[Wide],
        weight: f64,
        out: &mut [&mut [f64]],
    ) -> Result<bool> {
        let (logits, t) = parts(at);
        let open = Dense::from_fn(at.event, |i| f64::from(logits[i] > f64::NEG_INFINITY))?;
        out[0][0] += weight * (open.iter().sum::<f64>() - 1.0) / t;
        if !LOG {
            let mut logs = Dense::from_fn(at.event, |i| draw[i].ln())?;
            Relaxed::<true>.pull_back(
                at,
                &mut logs,
                &open.mapped(|_, open| -weight * open),
                out,
            )?;
        }
        Ok(true)
    }
}

/// The logs of weights in proportion to the shares.
fn draw_logs(frame: &Frame<'_>, source: Source) -> Result<Dense> {
    let width = frame.event()[0];
    let waits = frame.noise(source, 0, width, Noise::Exponential)?;
    frame.update(logarithms(&waits)?.reshaped(waits.shape()), &|at, events| {
        let (logits, t) = parts(at);
        events.iter_mut().zip(logits.iter().cycle()).for_each(|(x, logit)| *x = logit - *x);
        // First, so that a low temperature cannot make two infinities meet.
        lower_to_zero(events, width);
        events.iter_mut().for_each(|x| *x /= t);
        Ok(())
    })
}
