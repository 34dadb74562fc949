use crate::families::toolkit::*;

family! {
    /// The uniform distribution of directions: vectors of length 1.
    ///
    /// Density: `Γ(d/2) / (2 π^(d/2))`, against the area of the sphere in `d = dimension` dimensions.
    ///
    /// It is SciPy's `uniform_direction`.
    ///
    #[cfg_attr(doc, doc = plot!("uniform_sphere"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let direction = UniformSphere::new(3)?.sample(&mut Stream::new(1), ())?;
    /// assert!((direction.pow2().sum() - 1.0).abs() < 1e-15);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a vector of normals over its length.
    #[doc(alias("uniform_direction", "UnitSphere", "UnitCircle"))]
    pub vector integral continuous UniformSphere "uniform_sphere" {
        /// From the number of elements, one number of 2 or more.
        new([dimension: PluralCount]) => &Formulas;
    }
}

impl<P: crate::Float> crate::Moments<P> for UniformSphere<P> {}

struct Formulas;

fn ln_area(d: f64) -> f64 {
    LN_2 + 0.5 * d * ln(PI) - ln_gamma(0.5 * d)
}

/// A summary of one element of a uniform direction, other than the entropy.
pub(super) fn of_element(d: f64, summary: Summary) -> Option<f64> {
    match summary {
        Mean | Median | Skewness => Some(0.0),
        Variance | StdDev => Some(dispersion(summary, 1.0, 1.0 / d)),
        Kurtosis => Some(-6.0 / (d + 2.0)),
        Mode | Entropy => None,
    }
}

/// Scales normals to length 1. If all are 0, which has no chance to speak of, the first becomes 1.
pub(super) fn normalise(vector: &mut [f64]) {
    vector[0] += f64::from(length(vector) == 0.0);
    let size = length(vector);
    vector.iter_mut().for_each(|x| *x /= size);
}

impl Joint for Formulas {
    fn support(&self) -> Support {
        Support::Sphere
    }

    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)> {
        Ok((Shape::from_slice(&[given.dimension(1 << 30)?]), Tables::new()))
    }

    fn log_prob(&self, at: &At<'_>, events: &mut [f64], out: &mut [f64]) -> Result<()> {
        let log = -ln_area(at.width() as f64);
        for (event, slot) in events.chunks(at.width()).zip(out) {
            *slot =
                if (length(event) - 1.0).abs() <= at.tolerance() { log } else { f64::NEG_INFINITY };
        }
        Ok(())
    }

    fn gradient(
        &self,
        _: &At<'_>,
        events: &mut [f64],
        _: &[f64],
        _: &mut [&mut [f64]],
    ) -> Result<()> {
        events.fill(0.0);
        Ok(())
    }

    fn sample(&self, frame: &Frame<'_>, source: Source) -> Result<Dense> {
        let mut events = frame.noise(source, 0, frame.event()[0], Noise::Normal)?;
        events.chunks_mut(frame.event()[0]).for_each(normalise);
        Ok(events)
    }

    fn summary(&self, at: &At<'_>, summary: Summary, _: usize) -> Option<f64> {
        if summary == Entropy {
            Some(ln_area(at.width() as f64))
        } else {
            of_element(at.width() as f64, summary)
        }
    }

    fn covariance(&self, _: &At<'_>, _: usize, _: usize) -> Option<f64> {
        Some(0.0)
    }
}
