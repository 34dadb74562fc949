use super::multivariate_normal::{Formulas as Normal, divergence, estimate_from};
use crate::define::task::{Estimate, Estimator};
use crate::define::typed::Estimable;
use crate::families::factors::{Matrix, Spread};
use crate::families::toolkit::*;
use crate::special::ln_sum_exp;
use crate::tensor::reduce::sum;

family! {
    /// Aitchison's logistic-normal distribution on the simplex: the logs of the elements over the last one are a
    /// normal vector. So a value has one more element than `loc`.
    ///
    /// Density: that of the normal vector at those logs, over the product of all the elements.
    ///
    /// It is `MvLogitNormal` in Distributions.jl. PyTorch's class of this name breaks sticks, and is another law.
    /// Its moments and entropy have no closed form.
    ///
    #[cfg_attr(doc, doc = plot!("logistic_normal"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let shares = LogisticNormal::new([0.0f64, 1.0], [[1.0, 0.5], [0.5, 1.0]])?;
    /// assert!((shares.sample(&mut Stream::new(1), ())?.sum() - 1.0).abs() < 1e-15);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is the softmax of a normal vector and a 0.
    #[doc(alias("MvLogitNormal", "Aitchison"))]
    pub vector continuous LogisticNormal "logistic_normal" {
        /// From the mean and the covariance matrix of the normal vector.
        new(loc[1]: Finite, covariance[2]: Finite) => &Formulas(Matrix::Itself);
        /// From its mean and the lower Cholesky factor of its covariance.
        from_cholesky(loc[1]: Finite, cholesky[2]: Finite) => &Formulas(Matrix::Factor);
    }
}

impl<P: crate::Float> Estimable for LogisticNormal<P> {}

struct Formulas(Matrix);

/// The place of the mean's table, after the matrix's.
const LOC: usize = 3;

/// Runs `body` on the normal vector about 0.
fn with_normal<T>(at: &At<'_>, body: impl FnOnce(&At<'_>) -> T) -> T {
    let event = [at.width() - 1];
    body(&At { rows: at.rows.iter().copied().collect(), event: &event, ..*at })
}

/// The logs of the elements of some events over their last ones, less the mean.
fn centred(at: &At<'_>, events: &[f64]) -> Result<Dense> {
    let d = at.width() - 1;
    Dense::from_fn(&[events.len() / (d + 1), d], |k| {
        let event = &events[k / d * (d + 1)..];
        ln_ratio(event[k % d], event[d]) - at.rows[LOC][k % d]
    })
}

/// The logs of the elements of a draw at each position.
fn draw_logs(frame: &Frame<'_>, source: Source) -> Result<Dense> {
    let width = frame.event()[0];
    frame.map(
        &mut frame.noise(source, 0, width - 1, Noise::Normal)?,
        width,
        &mut |at, normals, out| {
            Spread::new(&at.rows).factor.multiply(normals)?;
            for (logs, normals) in out.chunks_mut(width).zip(normals.chunks(width - 1)) {
                (0..width - 1)
                    .for_each(|i| logs[i] = (normals[i] + at.rows[LOC][i]).clamp(-1e307, 1e307));
                let top = logs.iter().copied().fold(0.0, f64::max);
                logs.iter_mut().for_each(|log| *log -= top);
                let total = ln_sum_exp(logs);
                logs.iter_mut().for_each(|log| *log -= total);
            }
            Ok(())
        },
    )
}

impl Joint for Formulas {
    fn support(&self) -> Support {
        Support::Simplex
    }

    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)> {
        let (d, mut tables) = self.0.tables(given, 1)?;
        given.expect(0, &[d], 1)?;
        tables.push(given.table(0)?);
        Ok((Shape::from_slice(&[d + 1]), tables))
    }

    fn log_prob(&self, at: &At<'_>, events: &mut [f64], out: &mut [f64]) -> Result<()> {
        with_normal(at, |normal| Normal(self.0).log_prob(normal, &mut centred(at, events)?, out))?;
        for (event, slot) in events.chunks(at.width()).zip(out) {
            let is_inside =
                event.iter().all(|&x| x > 0.0) && (sum(event) - 1.0).abs() <= at.tolerance();
            *slot = if is_inside {
                *slot - event.iter().map(|&x| ln(x)).sum::<f64>()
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
        let (d, mut slopes) = (at.width() - 1, centred(at, events)?);
        with_normal(at, |normal| Normal(self.0).gradient(normal, &mut slopes, weights, out))?;
        for ((event, slopes), &weight) in
            events.chunks_mut(d + 1).zip(slopes.chunks(d)).zip(weights)
        {
            add_outer(-weight, &[1.0], slopes, out[0]);
            event
                .iter_mut()
                .zip(slopes.iter().chain([&-sum(slopes)]))
                .for_each(|(x, slope)| *x = (slope - 1.0) / *x);
        }
        Ok(())
    }

    fn sample(&self, frame: &Frame<'_>, source: Source) -> Result<Dense> {
        Ok(draw_logs(frame, source)?.mapped(|_, log| exp(log)))
    }

    fn wide_sample(&self, frame: &Frame<'_>, source: Source) -> Result<Option<Vec<Wide>>> {
        draw_logs(frame, source)?.iter().map(|&log| Wide::from_log(1.0, log)).try_vec().map(Some)
    }

    fn wide_log_prob(&self, at: &At<'_>, event: &[Wide]) -> Result<Option<f64>> {
        let (d, mut score) = (at.width() - 1, [0.0]);
        let mut logs = Dense::from_fn(&[d], |i| event[i].ln() - event[d].ln() - at.rows[LOC][i])?;
        with_normal(at, |normal| Normal(self.0).log_prob(normal, &mut logs, &mut score))?;
        Ok(Some(score[0] - event.iter().map(|x| x.ln()).sum::<f64>()))
    }

    fn divergence(&self, p: &Member<'_>, q: &Member<'_>) -> Option<Result<f64>> {
        Some(divergence(p, q, false))
    }

    fn estimator(&self) -> Option<Estimator> {
        Some(match self.0 {
            Matrix::Factor => |task| Ok(Some(Solution::Found(estimate(task, Matrix::Factor)?))),
            _ => |task| Ok(Some(Solution::Found(estimate(task, Matrix::Itself)?))),
        })
    }
}

/// That of the normal vector, from the logs of the ratios.
fn estimate(task: &Task<'_>, matrix: Matrix) -> Result<Estimate> {
    task.check()?;
    let x = Dense::of(&task.data.values)?;
    let d = x.width().max(2) - 1;
    if let Some(row) =
        task.data.rows().find(|row| x.width() < 2 || x[row * (d + 1)..][..=d].contains(&0.0))
    {
        return Err(task.data.outside(row, Support::Simplex));
    }
    estimate_from(
        task,
        matrix,
        Dense::from_fn(&[task.data.len(), d], |k| ln_ratio(x[k + k / d], x[k / d * (d + 1) + d]))?,
    )
}
