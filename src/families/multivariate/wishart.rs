use crate::error::error;
use crate::families::continuous::gamma::gamma_entropy;
use crate::families::factors::{Matrix, Spread};
use crate::families::toolkit::*;
use crate::families::weights::ln_gammas;
use crate::linalg::{Definiteness, asymmetry, cholesky};
use crate::special::polygamma::digamma_excess;

family! {
    /// The Wishart distribution: the scatter matrix of `df` normal vectors.
    ///
    /// Density: `det(X)^((df - d - 1)/2) exp(-tr(V⁻¹ X)/2) / (det(2V)^(df/2) Γ_d(df/2))`, with
    /// `V = scale_matrix` of order `d`, and `df > d - 1`. The mean is `df V`.
    ///
    /// The parameters are SciPy's `df` and `scale`; PyTorch says `covariance_matrix` and
    /// `scale_tril`.
    ///
    #[cfg_attr(doc, doc = plot!("wishart"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let scatter = Wishart::new(3.0, [[2.0, 1.0], [1.0, 2.0]])?.sample(&mut Stream::new(1), ())?;
    /// assert_eq!(scatter[[0, 1]], scatter[[1, 0]]);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Draws use Bartlett's decomposition.
    joint continuous Wishart "wishart" {
        /// From the degrees of freedom and the scale matrix.
        new(df: Positive, scale_matrix[2]: Finite) => &Scatter::<false>(Matrix::Itself);
        /// From the lower Cholesky factor of the scale matrix.
        from_cholesky(df: Positive, cholesky[2]: Finite) => &Scatter::<false>(Matrix::Factor);
    }
}

impl<P: crate::Float> crate::Moments<P> for Wishart<P> {}

/// A Wishart matrix, or the inverse of one.
pub(super) struct Scatter<const INVERSE: bool>(pub Matrix);

/// The places of the tables after the scale matrix's.
const DF: usize = 3;
/// The concentrations of the gammas on the diagonal of Bartlett's factor.
const SHAPES: usize = 4;

/// The terms of the log normaliser that depend on the order alone. `sign` is -1 for the inverse.
fn fixed_terms(d: f64, sign: f64) -> f64 {
    0.5 * d * (sign * (d + 1.0) * LN_2 + 0.5 * (d - 1.0) * ln(PI))
}

impl<const INVERSE: bool> Scatter<INVERSE> {
    const SIGN: f64 = if INVERSE { -1.0 } else { 1.0 };

    /// Writes the factor of an event. Gives Bartlett's factor, unless the density is 0.
    fn bartlett(at: &At<'_>, event: &[f64], own: &mut [f64]) -> Result<Option<Dense>> {
        let (d, scale) = (at.width(), Spread::new(&at.rows).factor);
        match cholesky(event, d, at.tolerance(), own) {
            _ if asymmetry(event, d, at.tolerance()).is_some()
                || !event.iter().all(|x| x.is_finite()) =>
            {
                Ok(None)
            }
            Definiteness::Positive if INVERSE => Lower(own, d).divide(scale.0).map(Some),
            Definiteness::Positive | Definiteness::Singular if !INVERSE => {
                scale.divide(own).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// In terms of gamma densities, whose large terms are cancelled by hand.
    fn score(at: &At<'_>, own: Lower<'_>, bartlett: Lower<'_>) -> f64 {
        let (d, spread) = (at.width() as f64, Spread::new(&at.rows));
        let row = |(i, (root, &a)): (usize, (f64, &f64))| {
            let ln_root = Self::SIGN * ln_ratio(own.row(i)[i], spread.factor.row(i)[i]);
            let square = Point::product(0.5 * root, root);
            let y = Point::new(square.value, square.rest, || 2.0 * ln_root - LN_2);
            let power = 0.5 * (i as f64 + 1.0 - d) + if INVERSE { d + 1.0 } else { 0.0 };
            let diagonal = if a < 8.0 || root == 0.0 {
                times_log(a - 1.0 + power, y.ln()) - y.value - ln_gamma(a)
            } else {
                ln_gamma_density(a, y) + power * y.ln()
            };
            diagonal - 0.5 * dot(&bartlett.row(i)[..i], bartlett.row(i))
        };
        bartlett.diagonal().zip(at.rows[SHAPES]).enumerate().map(row).sum::<f64>()
            - (d + 1.0) * spread.ln_det
            - fixed_terms(d, Self::SIGN)
    }
}

impl<const INVERSE: bool> Joint for Scatter<INVERSE> {
    fn support(&self) -> Support {
        Support::PositiveDefinite
    }

    fn rank(&self) -> usize {
        2
    }

    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)> {
        let ((d, mut tables), df) = (self.0.tables(given, 1)?, given.table(0)?);
        if let Some(row) = df.iter().position(|&df| df <= (d - 1) as f64) {
            return Err(error!(
                Parameter,
                "`df` must be above {} for matrices of order {d}, but {} = {}",
                d - 1,
                given.place(0, row),
                df[row]
            ));
        }
        let shapes = tabulate([&df], d, |[df], out| {
            out.iter_mut().enumerate().for_each(|(i, a)| *a = half_of(df[0] - i as f64));
            Ok(())
        })?;
        tables.extend([df, shapes]);
        Ok((given.event(1)?, tables))
    }

    fn log_prob(&self, at: &At<'_>, events: &mut [f64], out: &mut [f64]) -> Result<()> {
        let (d, mut own) = (at.width(), Dense::zeros(at.event)?);
        for (event, slot) in events.chunks(d * d).zip(out) {
            let bartlett = Self::bartlett(at, event, &mut own)?;
            *slot = bartlett.map_or(f64::NEG_INFINITY, |bartlett| {
                Self::score(at, Lower(&own, d), Lower(&bartlett, d))
            });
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
        let (d, df, scale, mut own) =
            (at.width(), at.rows[DF][0], Spread::new(&at.rows).factor, Dense::zeros(at.event)?);
        let mut by_scale = Dense::zeros(at.event)?;
        for (event, &weight) in events.chunks_mut(d * d).zip(weights) {
            let bartlett = Self::bartlett(at, event, &mut own)?
                .map_or_else(|| Dense::from_fn(at.event, |_| f64::NAN), Ok)?;
            let roots = Lower(&bartlett, d).diagonal().zip(at.rows[SHAPES]);
            out[0][0] += 0.5
                * weight
                * roots
                    .map(|(root, &a)| 2.0 * ln_ratio(root, (2.0 * a).sqrt()) - digamma_excess(a))
                    .sum::<f64>();
            // Its columns scatter in the units of one matrix, and its rows in those of the other.
            let columns = transposed(&bartlett, d, d)?;
            let (for_scale, for_event) =
                if INVERSE { (&bartlett, &columns) } else { (&columns, &bartlett) };
            by_scale.absorb(&scatter_matrix(
                for_scale,
                std::iter::repeat(Self::SIGN * weight),
                d,
                Self::SIGN * weight * df,
            )?);
            event.fill(0.0);
            Matrix::Itself.add_gradient(
                Lower(&own, d),
                scatter_matrix(
                    for_event,
                    std::iter::repeat(-Self::SIGN),
                    d,
                    (d + 1) as f64 - Self::SIGN * df,
                )?,
                event,
            )?;
        }
        self.0.add_gradient(scale, by_scale, out[1])
    }

    fn sample(&self, frame: &Frame<'_>, source: Source) -> Result<Dense> {
        let d = frame.event()[0];
        let (mut noise, logs) = (
            frame.noise(source, 0, d * d, Noise::Normal)?,
            ln_gammas(frame, source, 1, &frame.table(SHAPES)?)?,
        );
        for (i, (row, ln_g)) in noise.chunks_mut(d).zip(&*logs).enumerate() {
            row[i % d..].fill(0.0);
            // Below this its square is 0 anyway, and its inverse must stay finite.
            row[i % d] = exp(0.5 * (ln_g + LN_2)).max(1e-300);
        }
        frame.update(noise, &|at, events| {
            let scale = Spread::new(&at.rows).factor;
            for event in events.chunks_mut(d * d) {
                // The columns of `L A`, or of `L A⁻ᵀ`.
                let mut columns =
                    if INVERSE { Lower(event, d).inverse()? } else { transposed(event, d, d)? };
                scale.multiply(&mut columns)?;
                let rows = transposed(&columns, d, d)?;
                for (i, j) in below_diagonal(d).chain((0..d).map(|i| (i, i))) {
                    event[i * d + j] = dot(&rows[i * d..][..d], &rows[j * d..]);
                    event[j * d + i] = event[i * d + j];
                }
            }
            Ok(())
        })
    }

    fn summary(&self, at: &At<'_>, summary: Summary, i: usize) -> Option<f64> {
        let (spread, df, order) = (Spread::new(&at.rows), at.rows[DF][0], at.width());
        let (d, element, is_diagonal) =
            (order as f64, spread.element(i / order, i % order), i / order == i % order);
        Some(match summary {
            Entropy => {
                let power =
                    |i: usize| 0.5 * (d + 1.0 - i as f64) - if INVERSE { d + 1.0 } else { 0.0 };
                let gammas =
                    at.rows[SHAPES].iter().enumerate().map(|(i, &a)| gamma_entropy(a, power(i)));
                gammas.sum::<f64>()
                    + (d + 1.0) * spread.ln_det
                    + fixed_terms(d, Self::SIGN)
                    + 0.25 * d * (d - 1.0)
            }
            Mean if !INVERSE => df * element,
            Mean if df > d + 1.0 => element / (df - d - 1.0),
            Mean | Variance | StdDev if INVERSE && df <= d + 3.0 && is_diagonal => f64::INFINITY,
            Variance | StdDev if INVERSE && df <= d + 3.0 && df > d + 1.0 => f64::INFINITY,
            Mean => f64::NAN,
            Variance | StdDev => dispersion(summary, 1.0, self.covariance(at, i, i)?),
            Mode if INVERSE => element / (df + d + 1.0),
            Mode => {
                if df >= d + 1.0 {
                    (df - d - 1.0) * element
                } else {
                    f64::NAN
                }
            }
            Skewness | Kurtosis | Median => return None,
        })
    }

    fn covariance(&self, at: &At<'_>, first: usize, second: usize) -> Option<f64> {
        let (spread, df, d) = (Spread::new(&at.rows), at.rows[DF][0], at.width());
        let (v, [i, j, k, l]) =
            (|i, j| spread.element(i, j), [first / d, first % d, second / d, second % d]);
        let (crossed, m) = (v(i, k) * v(j, l) + v(i, l) * v(j, k), df - d as f64);
        Some(match m {
            _ if !INVERSE => df * crossed,
            ..=3.0 => f64::NAN,
            _ => (2.0 * v(i, j) * v(k, l) / (m - 1.0) + crossed) / m / (m - 1.0) / (m - 3.0),
        })
    }
}
