use crate::families::factors::{Matrix, Spread, constants};
use crate::families::toolkit::*;
use crate::families::weights::ln_gammas;
use crate::special::polygamma::polygamma_gap;

family! {
    /// Student's t distribution of a vector.
    ///
    /// Density: in proportion to `(1 + (x - loc)ᵀ Σ⁻¹ (x - loc)/df)^(-(df + d)/2)`, with
    /// `Σ = scale_matrix` of order `d`.
    ///
    /// The scale matrix is the `shape` of SciPy's `multivariate_t`, and the covariance is
    /// `df/(df - 2)` times it.
    ///
    #[cfg_attr(doc, doc = plot!("multivariate_student_t"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let t = MultivariateStudentT::new(4.0, [0.0, 0.0], [[1.0, 0.5], [0.5, 1.0]])?;
    /// assert_eq!(t.covariance()?[[0, 1]], 1.0);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a normal vector over the root of a gamma draw.
    #[doc(alias("multivariate_t", "mvt"))]
    pub vector continuous MultivariateStudentT "multivariate_student_t" {
        /// From the degrees of freedom, the location and the scale matrix.
        new(df: Positive, loc[1]: Finite as Location, scale_matrix[2]: Finite) => &Formulas(Matrix::Itself);
        /// From the lower Cholesky factor of the scale matrix.
        from_cholesky(df: Positive, loc[1]: Finite as Location, cholesky[2]: Finite) => &Formulas(Matrix::Factor);
    }
}

impl<P: crate::Float> crate::Moments<P> for MultivariateStudentT<P> {}

struct Formulas(Matrix);

/// The places of the tables after the scale matrix's.
const DF: usize = 3;
const CONSTANT: usize = 4;

/// `ln(1 + |z|^2/df)`, given the rounded square.
fn ln_spread(z: &[f64], square: f64, df: f64) -> f64 {
    if square / df < 1e300 && square > 1e-290 {
        ln_1p(square / df)
    } else {
        of::softplus(2.0 * ln(length(z)) - ln(df))
    }
}

/// A normal vector at each position, and the log of the factor that makes it a draw.
fn draw_parts(frame: &Frame<'_>, source: Source) -> Result<(Dense, Dense)> {
    let shapes = frame.table(DF)?.mapped(|_, df| half_of(df));
    let logs = ln_gammas(frame, source, 1, &shapes)?;
    let shapes = shapes.spread(logs.shape())?;
    let normals = frame.noise(source, 0, frame.event()[0], Noise::Normal)?;
    Ok((
        frame.update(normals, &|at, events| Spread::new(&at.rows).factor.multiply(events))?,
        logs.mapped(|i, ln_g| 0.5 * (ln(shapes[i]) - ln_g)),
    ))
}

impl Joint for Formulas {
    fn support(&self) -> Support {
        Support::REAL
    }

    fn location(&self) -> Option<usize> {
        Some(1)
    }

    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)> {
        let ((d, mut tables), df) = (self.0.tables(given, 2)?, given.table(0)?);
        given.expect(1, &[d], 2)?;
        let constant = constants([&df], |[df]| {
            ln_rising_excess(half_of(df[0]), 0.5 * d as f64) - d as f64 * HALF_LN_TAU
        })?;
        tables.extend([df, constant]);
        Ok((given.event(1)?, tables))
    }

    fn log_prob(&self, at: &At<'_>, events: &mut [f64], out: &mut [f64]) -> Result<()> {
        let (spread, df, d) = (Spread::new(&at.rows), at.rows[DF][0], at.width());
        spread.factor.solve(events)?;
        squared_norms(events, out);
        for (z, slot) in events.chunks(d).zip(out) {
            *slot = at.rows[CONSTANT][0]
                - spread.ln_det
                - df.midpoint(d as f64) * ln_spread(z, *slot, df);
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
        let (factor, df, d) = (Spread::new(&at.rows).factor, at.rows[DF][0], at.width());
        // The gap of digammas, less its first-order term.
        let constant = ln_1p_minus(d as f64 / df)
            + excess_gap(Lane::<f64>(half_of(df)), Lane(0.5 * d as f64)).0;
        factor.solve(events)?;
        let (mut pulls, mut units) =
            (Dense::zeros(&[weights.len()])?, Dense::zeros(&[weights.len()])?);
        for (row, (z, &weight)) in events.chunks_mut(d).zip(weights).enumerate() {
            let square = dot(z, z);
            let share = 1.0 / (1.0 + df / square);
            let curve =
                if share < 0.5 { ln_1p_minus(-share) } else { share - ln_spread(z, square, df) };
            out[0][0] += 0.5 * weight * (constant + curve + share * d as f64 / df);
            // A row whose square overflows is measured in its own length.
            let unit = if square > 1e290 { length(z) } else { 1.0 };
            z.iter_mut().for_each(|z| *z /= unit);
            (pulls[row], units[row]) = ((df + d as f64) / (df / unit / unit + dot(z, z)), unit);
        }
        self.0.add_gradient(
            factor,
            scatter_matrix(
                events,
                pulls.iter().zip(weights).map(|(pull, weight)| pull * weight),
                d,
                weights.iter().sum(),
            )?,
            out[2],
        )?;
        factor.solve_transposed(events);
        events.iter_mut().enumerate().for_each(|(k, slope)| *slope *= -pulls[k / d] / units[k / d]);
        Ok(())
    }

    fn sample(&self, frame: &Frame<'_>, source: Source) -> Result<Dense> {
        let (mut draws, ln_stretches) = draw_parts(frame, source)?;
        for (event, &ln_stretch) in draws.chunks_mut(frame.event()[0]).zip(&*ln_stretches) {
            let stretch = exp(ln_stretch);
            event.iter_mut().for_each(|x| {
                *x = if stretch.is_finite() { *x * stretch } else { of::times_exp(*x, ln_stretch) }
            });
        }
        Ok(draws)
    }

    fn wide_sample(&self, frame: &Frame<'_>, source: Source) -> Result<Option<Vec<Wide>>> {
        let (d, (normals, logs)) = (frame.event()[0], draw_parts(frame, source)?);
        let element = |(k, &z): (usize, &f64)| {
            Wide::of(z).times(Wide::from_log(1.0, logs[k / d].min(f64::MAX)))
        };
        normals.iter().enumerate().map(element).try_vec().map(Some)
    }

    fn wide_log_prob(&self, at: &At<'_>, event: &[Wide]) -> Result<Option<f64>> {
        let (spread, df) = (Spread::new(&at.rows), at.rows[DF][0]);
        let ln_unit = event.iter().map(|x| x.ln()).fold(f64::MIN, f64::max);
        let mut z = Dense::from_fn(at.event, |i| event[i].sign() * exp(event[i].ln() - ln_unit))?;
        spread.factor.solve(&mut z)?;
        let ln_spread = of::softplus(2.0 * (ln(length(&z)) + ln_unit) - ln(df));
        Ok(Some(at.rows[CONSTANT][0] - spread.ln_det - df.midpoint(at.width() as f64) * ln_spread))
    }

    fn summary(&self, at: &At<'_>, summary: Summary, i: usize) -> Option<f64> {
        let (spread, df, step) = (Spread::new(&at.rows), at.rows[DF][0], 0.5 * at.width() as f64);
        let standard = <crate::StudentT>::forms()[0].summary(&[df, 0.0, 1.0], summary)?;
        Some(match summary {
            Entropy => {
                spread.ln_det - at.rows[CONSTANT][0]
                    + (half_of(df) + step) * polygamma_gap(0, half_of(df), step)
            }
            Variance if df > 2.0 => spread.element(i, i) * (df / (df - 2.0)),
            StdDev => standard * spread.root(i),
            _ => standard,
        })
    }

    fn covariance(&self, at: &At<'_>, i: usize, j: usize) -> Option<f64> {
        let df = at.rows[DF][0];
        Some(if df > 2.0 {
            Spread::new(&at.rows).element(i, j) * (df / (df - 2.0))
        } else {
            f64::NAN
        })
    }
}
