use crate::families::toolkit::*;
use crate::tensor::reduce::sum;

family! {
    /// Independent normals less their mean: the usual prior for effects that must add up to 0.
    ///
    /// Density: `exp(-|x|²/(2 scale²)) / (scale √(2π))^(dimension - 1)`, against the area of the hyperplane of sum
    /// 0.
    ///
    /// It is PyMC's `ZeroSumNormal` on one axis, whose `sigma` is the scale.
    /// [`ZeroSum`](crate::transforms::ZeroSum) is an isometry onto the hyperplane.
    ///
    #[cfg_attr(doc, doc = plot!("zero_sum_normal"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let effects = ZeroSumNormal::new(4, 2.0f64)?;
    /// assert_eq!(effects.variance()?[0], 3.0);
    /// assert!(effects.sample(&mut Stream::new(1), ())?.sum().abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is such normals less their mean. Derivatives in the value lie in the hyperplane.
    #[doc(alias("sum_to_zero_vector"))]
    pub vector continuous ZeroSumNormal "zero_sum_normal" {
        /// From the number of elements, one number of 2 or more, and the scale.
        new([dimension: PluralCount] scale: Positive as Scale) => &Formulas;
    }
}

impl<P: crate::Float> crate::Moments<P> for ZeroSumNormal<P> {}

struct Formulas;

/// Takes a vector's mean off it.
fn centre(vector: &mut [f64]) {
    let mean = sum(vector) / vector.len() as f64;
    vector.iter_mut().for_each(|x| *x -= mean);
}

impl Joint for Formulas {
    fn support(&self) -> Support {
        Support::ZeroSum
    }

    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)> {
        Ok((
            Shape::from_slice(&[given.dimension(1 << 30)?]),
            [given.table(1)?].into_iter().collect(),
        ))
    }

    fn log_prob(&self, at: &At<'_>, events: &mut [f64], out: &mut [f64]) -> Result<()> {
        let (scale, d) = (at.rows[0][0], at.width());
        for (event, slot) in events.chunks_mut(d).zip(out) {
            event.iter_mut().for_each(|x| *x /= scale);
            // What was computed by subtracting a mean misses by that mean's rounding, which the scale stands for.
            let floor = (at.dtype.least_normal() / scale).max(1.0);
            let is_inside = sum(event).abs() <= at.tolerance() * length(event).max(floor);
            centre(event);
            *slot = if is_inside {
                -0.5 * dot(event, event) - (d - 1) as f64 * (ln(scale) + HALF_LN_TAU)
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
        let (scale, d) = (at.rows[0][0], at.width());
        for (event, weight) in events.chunks_mut(d).zip(weights) {
            event.iter_mut().for_each(|x| *x /= scale);
            centre(event);
            out[0][0] += weight * ((dot(event, event) - (d - 1) as f64) / scale);
            event.iter_mut().for_each(|z| *z /= -scale);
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
        out[0][0] += draws
            .iter()
            .zip(weights)
            .map(|(x, &weight)| weighted(weight, x / at.rows[0][0]))
            .sum::<f64>();
        Ok(())
    }

    fn sample(&self, frame: &Frame<'_>, source: Source) -> Result<Dense> {
        frame.update(frame.noise(source, 0, frame.event()[0], Noise::Normal)?, &|at, events| {
            events.chunks_mut(at.width()).for_each(centre);
            events.iter_mut().for_each(|x| *x *= at.rows[0][0]);
            Ok(())
        })
    }

    fn summary(&self, at: &At<'_>, summary: Summary, _: usize) -> Option<f64> {
        let (scale, d) = (at.rows[0][0], at.width() as f64);
        Some(match summary {
            Entropy => (d - 1.0) * (ln(scale) + NORMAL_ENTROPY),
            Variance | StdDev => dispersion(summary, scale, (d - 1.0) / d),
            _ => 0.0,
        })
    }

    fn covariance(&self, at: &At<'_>, _: usize, _: usize) -> Option<f64> {
        Some(-at.rows[0][0] / at.width() as f64 * at.rows[0][0])
    }
}
