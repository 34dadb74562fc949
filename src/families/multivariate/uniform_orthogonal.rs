use super::uniform_sphere::{normalise, of_element};
use crate::families::toolkit::*;
use crate::linalg::is_orthogonal;

family! {
    /// The uniform distribution of orthogonal matrices: rotations, and as often rotations with a reflection.
    ///
    /// Density: 1, against Haar's probability measure.
    ///
    /// It is SciPy's `ortho_group`.
    ///
    #[cfg_attr(doc, doc = plot!("uniform_orthogonal"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let turn = UniformOrthogonal::new(2)?.sample(&mut Stream::new(1), ())?;
    /// assert!((turn[[0, 0]] * turn[[1, 0]] + turn[[0, 1]] * turn[[1, 1]]).abs() < 1e-15);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a matrix of normals whose rows are made orthonormal in turn. That leaves the triangular factor a
    /// positive diagonal, without which the law is not uniform (Mezzadri, 2007).
    #[doc(alias("ortho_group", "Haar"))]
    pub vector integral continuous UniformOrthogonal "uniform_orthogonal" {
        /// From the order of the matrix, one number of 2 or more.
        new([dimension: PluralCount]) => &Formulas;
    }
}

impl<P: crate::Float> crate::Moments<P> for UniformOrthogonal<P> {}

struct Formulas;

impl Joint for Formulas {
    fn support(&self) -> Support {
        Support::Orthogonal
    }

    fn rank(&self) -> usize {
        2
    }

    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)> {
        Ok((Shape::from_slice(&[given.dimension(1 << 20)?; 2]), Tables::new()))
    }

    fn log_prob(&self, at: &At<'_>, events: &mut [f64], out: &mut [f64]) -> Result<()> {
        for (event, slot) in events.chunks(at.width() * at.width()).zip(out) {
            *slot = if is_orthogonal(event, at.width(), at.tolerance()) {
                0.0
            } else {
                f64::NEG_INFINITY
            };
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
        let d = frame.event()[0];
        let mut events = frame.noise(source, 0, d * d, Noise::Normal)?;
        for matrix in events.chunks_mut(d * d) {
            for i in 0..d {
                let (earlier, row) = matrix[..(i + 1) * d].split_at_mut(i * d);
                // Twice, which leaves the rows orthogonal to rounding.
                for other in earlier.chunks(d).chain(earlier.chunks(d)) {
                    add_outer(-dot(other, row), &[1.0], other, row);
                }
                normalise(row);
            }
        }
        Ok(events)
    }

    fn summary(&self, at: &At<'_>, summary: Summary, _: usize) -> Option<f64> {
        if summary == Entropy { Some(0.0) } else { of_element(at.width() as f64, summary) }
    }

    fn covariance(&self, _: &At<'_>, _: usize, _: usize) -> Option<f64> {
        Some(0.0)
    }
}
