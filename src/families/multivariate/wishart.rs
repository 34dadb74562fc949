use crate::families::continuous::gamma::gamma_entropy;
use crate::families::factors::{Matrix, Spread};
use crate::families::relative::Relative;
use crate::families::toolkit::*;
use crate::families::weights::ln_gammas;
use crate::linalg::{Definiteness, add_outer_product, asymmetry, cholesky};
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
    pub vector continuous Wishart "wishart" {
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
    /// The covariance of the elements at `i, j` and at `k, l`, given the scale matrix `v`.
    fn covariance_of(
        df: f64,
        d: f64,
        v: &dyn Fn(usize, usize) -> f64,
        [i, j, k, l]: [usize; 4],
    ) -> f64 {
        let (crossed, m) = (v(i, k) * v(j, l) + v(i, l) * v(j, k), df - d);
        match m {
            _ if !INVERSE => df * crossed,
            ..=3.0 => f64::NAN,
            _ => (2.0 * v(i, j) * v(k, l) / (m - 1.0) + crossed) / m / (m - 1.0) / (m - 3.0),
        }
    }

    const SIGN: f64 = if INVERSE { -1.0 } else { 1.0 };

    /// Writes the factor of an event. Gives Bartlett's factor, unless the density is 0.
    fn bartlett(at: &At<'_>, event: &[f64], own: &mut [f64]) -> Result<Option<Dense>> {
        let (d, scale) = (at.width(), Spread::new(&at.rows).factor);
        match cholesky(event, d, at.dtype.rounding(d), own) {
            _ if asymmetry(event, d, at.tolerance()).is_some()
                || !event.iter().all(|x| x.is_finite()) =>
            {
                Ok(None)
            }
            Definiteness::Positive if INVERSE => Lower(own, d).divide(scale.0).map(Some),
            Definiteness::Positive | Definiteness::Singular(_) if !INVERSE => {
                scale.divide(own).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// In terms of gamma densities, whose large terms are cancelled by hand. `pivot` gives the diagonal
    /// of the event's factor.
    fn score(at: &At<'_>, pivot: &dyn Fn(usize) -> Wide, bartlett: Lower<'_>) -> f64 {
        let (d, spread) = (at.width() as f64, Spread::new(&at.rows));
        let row = |(i, (root, &a)): (usize, (f64, &f64))| {
            let ratio = pivot(i).divided_by(Wide::of(spread.factor.row(i)[i]));
            let ln_root = Self::SIGN
                * if ratio.value.is_normal() {
                    ln_ratio(pivot(i).value, spread.factor.row(i)[i])
                } else {
                    ratio.ln()
                };
            let root = if pivot(i).is_out_of_range() { exp(ln_root) } else { root };
            let square = ExtendedFloat::product(0.5 * root, root);
            let y = ExtendedFloat::new(square.value, square.rest, || 2.0 * ln_root - LN_2);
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

/// Bartlett's factor at each position, with no less than `least` on its diagonal; and the logs of the
/// diagonal as it was drawn.
fn draw_bartlett(frame: &Frame<'_>, source: Source, least: f64) -> Result<(Dense, Dense)> {
    let d = frame.event()[0];
    let mut factors = frame.noise(source, 0, d * d, Noise::Normal)?;
    let logs =
        ln_gammas(frame, source, 1, &frame.table(SHAPES)?)?.mapped(|_, ln_g| 0.5 * (ln_g + LN_2));
    for (i, (row, &log)) in factors.chunks_mut(d).zip(&*logs).enumerate() {
        row[i % d..].fill(0.0);
        row[i % d] = exp(log).max(least);
    }
    Ok((factors, logs))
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
                Self::score(at, &|i| Wide::of(own[i * (d + 1)]), Lower(&bartlett, d))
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
        // Below this a root's square is 0 anyway, and its inverse must stay finite.
        let (noise, _) = draw_bartlett(frame, source, 1e-300)?;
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

    fn wide_sample(&self, frame: &Frame<'_>, source: Source) -> Result<Option<Vec<Wide>>> {
        const LEAST: f64 = 1e-60;
        let (d, (noise, logs)) = (frame.event()[0], draw_bartlett(frame, source, LEAST)?);
        let factors = frame.update(noise, &|at, events| {
            let scale = Spread::new(&at.rows).factor;
            for event in events.chunks_mut(d * d) {
                let mut columns =
                    if INVERSE { Lower(event, d).inverse()? } else { transposed(event, d, d)? };
                scale.multiply(&mut columns)?;
                if INVERSE {
                    // The last column may dwarf the others, whose digits survive if it goes in first.
                    event.fill(0.0);
                    columns.chunks_mut(d).rev().for_each(|column| add_outer_product(event, column));
                } else {
                    event.copy_from_slice(&transposed(&columns, d, d)?);
                }
            }
            Ok(())
        })?;
        // Only the last root can be that small. It scales the last pivot, or the first column of an inverse.
        let element = |(k, &x): (usize, &f64)| match logs[k / (d * d) * d + d - 1] - ln(LEAST) {
            lack @ ..0.0 if if INVERSE { k % d == 0 } else { k % (d * d) == d * d - 1 } => {
                Wide::of(x).times(Wide::from_log(1.0, Self::SIGN * lack.max(f64::MIN)))
            }
            _ => Wide::of(x),
        };
        factors.iter().enumerate().map(element).try_vec().map(Some)
    }

    fn wide_log_prob(&self, at: &At<'_>, factor: &[Wide]) -> Result<Option<f64>> {
        let (d, scale) = (at.width(), Spread::new(&at.rows).factor);
        // Beyond this size the first column of an inverse adds nothing to Bartlett's factor.
        let excess = if INVERSE { (factor[0].ln() - ln(1e60 * scale.0[0])).max(0.0) } else { 0.0 };
        let own = Dense::from_fn(at.event, |k| match k % d {
            0 if excess > 0.0 => factor[k].divided_by(factor[0]).value * 1e60 * scale.0[0],
            _ => factor[k].value,
        })?;
        let mut bartlett =
            if INVERSE { Lower(&own, d).divide(scale.0)? } else { scale.divide(&own)? };
        bartlett[0] *= exp(-excess);
        Ok(Some(Self::score(at, &|i| factor[i * (d + 1)], Lower(&bartlett, d))))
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
            Variance | StdDev => {
                let variance = self.covariance(at, i, i)?;
                if variance.is_normal() {
                    return Some(dispersion(summary, 1.0, variance));
                }
                // In units of the scale, whose square is out of range.
                let (row, column) = (i / order, i % order);
                let unit = spread.root(row) * spread.root(column);
                let correlation = if unit.is_normal() { element / unit } else { 0.0 };
                let v = |i, j| if i == j { 1.0 } else { correlation };
                dispersion(
                    summary,
                    unit,
                    Self::covariance_of(df, d, &v, [row, column, row, column]),
                )
            }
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
        let places = [first / d, first % d, second / d, second % d];
        Some(Self::covariance_of(df, d as f64, &|i, j| spread.element(i, j), places))
    }

    fn divergence(&self, p: &Member<'_>, q: &Member<'_>) -> Option<Result<f64>> {
        let [own, unit] =
            if INVERSE { [&q.rows[..], &p.rows[..]] } else { [&p.rows[..], &q.rows[..]] };
        Some(
            Relative::of(Spread::new(own), Spread::new(unit))
                .map(|scales| divergence(p, q, scales)),
        )
    }
}

/// By Bartlett's decomposition, given the quotient of the scale matrices.
fn divergence(p: &Member<'_>, q: &Member<'_>, Relative { below, logs }: Relative) -> f64 {
    let ([from], [to]) = (p.numbers(), q.numbers());
    let row = |(i, &log): (usize, &f64)| {
        let shapes = Pair {
            from: 0.5 * (from - i as f64),
            to: 0.5 * (to - i as f64),
            step: 0.5 * (to - from),
        };
        shapes.of_gammas(log) + 0.5 * i as f64 * exp_gap(log)
    };
    logs.iter().enumerate().map(row).sum::<f64>() + 0.5 * from * below
}
