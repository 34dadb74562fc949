use crate::families::factors::constants;
use crate::families::relative::{Relative, whitened_shift};
use crate::families::toolkit::*;

use crate::linalg::{add_outer_product, add_row_product};

family! {
    /// The normal distribution of a vector, with covariance `factor factorᵀ + diag(diagonal)`: that
    /// of factor analysis. Drawing and scoring take time in proportion to the dimension.
    ///
    /// Density: that of [`MultivariateNormal`](crate::MultivariateNormal) with this covariance.
    ///
    /// The factor has a row for each dimension and a column for each rank. The parameters are
    /// PyTorch's `cov_factor` and `cov_diag`.
    ///
    #[cfg_attr(doc, doc = plot!("low_rank_multivariate_normal"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let d = LowRankMultivariateNormal::new([0.0; 3], [[1.0], [2.0], [3.0]], [0.5; 3])?;
    /// assert_eq!(d.covariance()?[[1, 2]], 6.0);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is the factor times normals, plus independent noise. A score solves a system of the
    /// order of the rank.
    pub vector continuous LowRankMultivariateNormal "low_rank_multivariate_normal" {
        /// From the mean, the factor, and the variances that are added to the diagonal.
        new(loc[1]: Finite as Location, factor[2]: Finite, diagonal[1]: Positive) => &Formulas;
    }
}

impl<P: crate::Float> crate::Moments<P> for LowRankMultivariateNormal<P> {}

struct Formulas;

/// With `V` the factor over the roots of the diagonal, the covariance is `I + V Vᵀ` in those units.
struct Parts<'a> {
    factor: &'a [f64],
    diagonal: &'a [f64],
    roots: &'a [f64],
    /// `Vᵀ`.
    columns: &'a [f64],
    /// The factor of `I + Vᵀ V`.
    capacitance: Lower<'a>,
    ln_det: f64,
}

/// Writes the factor of `I + Vᵀ V` over zeros. It takes rotations, since forming the product would square
/// its condition number.
fn factorise(columns: &[f64], rank: usize, d: usize, out: &mut [f64]) -> Result<()> {
    out.iter_mut().step_by(rank + 1).for_each(|slot| *slot = 1.0);
    transposed(columns, rank, d)?
        .chunks_mut(rank.max(1))
        .for_each(|row| add_outer_product(out, row));
    Ok(())
}

/// The dimensions that nearly fix a combination of the factors, as one with a tiny diagonal does. Their
/// residuals cancel, so they are taken as a small dense normal, given all the other dimensions.
struct Stiff {
    rows: Vec<usize>,
    /// `Vᵀ` without these rows, and the factor of its `I + Vᵀ V`.
    columns: Dense,
    capacitance: Dense,
    /// Their rows of the factor, each solved with that.
    whitened: Dense,
    /// The factor of their covariance, given the others.
    conditional: Dense,
}

impl Stiff {
    /// `leverages` are the diagonal of `V (I + Vᵀ V)⁻¹ Vᵀ`, which adds up to less than the rank.
    fn new(parts: &Parts<'_>, leverages: &[f64]) -> Result<Option<Self>> {
        let (d, rank) = (leverages.len(), parts.capacitance.1);
        let rows = (0..d).filter(|&i| leverages[i] > 0.99).try_vec()?;
        if rows.is_empty() {
            return Ok(None);
        }
        let columns = Dense::from_fn(&[rank, d], |k| {
            if leverages[k % d] > 0.99 { 0.0 } else { parts.columns[k] }
        })?;
        let (count, mut capacitance) = (rows.len(), Dense::zeros(&[rank, rank])?);
        factorise(&columns, rank, d, &mut capacitance)?;
        let mut whitened = Dense::from_fn(&[count, rank], |k| parts.row(rows[k / rank])[k % rank])?;
        Lower(&capacitance, rank).solve(&mut whitened)?;
        let mut conditional = Dense::zeros(&[count, count])?;
        rows.iter().enumerate().for_each(|(k, &i)| conditional[k * (count + 1)] = parts.roots[i]);
        for column in transposed(&whitened, count, rank)?.chunks_mut(count) {
            add_outer_product(&mut conditional, column);
        }
        Ok(Some(Self { rows, columns, capacitance, whitened, conditional }))
    }

    /// Multiplies each vector by the inverse of their conditional covariance.
    fn divide(&self, vectors: &mut [f64]) -> Result<()> {
        let factor = Lower(&self.conditional, self.rows.len());
        factor.solve(vectors).map(|()| factor.solve_transposed(vectors))
    }

    /// The derivatives of an event's log density in these dimensions.
    fn slopes(&self, parts: &Parts<'_>, event: &[f64]) -> Result<Dense> {
        let rank = parts.capacitance.1;
        let others =
            Parts { columns: &self.columns, capacitance: Lower(&self.capacitance, rank), ..*parts };
        let (mut rest, mut factors) =
            (Dense::from_fn(&[event.len()], |i| event[i])?, Dense::zeros(&[rank])?);
        others.explain(&mut rest, &mut factors)?;
        let miss = |k: usize| -event[self.rows[k]] - dot(parts.row(self.rows[k]), &factors);
        let mut slopes = Dense::from_fn(&[self.rows.len()], miss)?;
        self.divide(&mut slopes).map(|()| slopes)
    }

    /// Writes their elements of the diagonal of the precision, and their rows of it times the factor.
    fn precision(&self, rank: usize, diagonal: &mut [f64], products: &mut [f64]) -> Result<()> {
        let count = self.rows.len();
        let mut inverse = Dense::from_fn(&[count, count], |k| f64::from(k % (count + 1) == 0))?;
        self.divide(&mut inverse)?;
        for (k, &i) in self.rows.iter().enumerate() {
            let row = &mut products[i * rank..][..rank];
            row.fill(0.0);
            add_row_product(&inverse[k * count..][..count], &self.whitened, rank, row);
            Lower(&self.capacitance, rank).solve_transposed(row);
            diagonal[i] = inverse[k * (count + 1)];
        }
        Ok(())
    }
}

impl<'a> Parts<'a> {
    fn new(at: &At<'a>) -> Self {
        let [factor, diagonal, roots, columns, capacitance, ln_det] =
            std::array::from_fn(|i| at.rows[i]);
        Self {
            factor,
            diagonal,
            roots,
            columns,
            capacitance: Lower(capacitance, factor.len() / diagonal.len()),
            ln_det: ln_det[0],
        }
    }

    fn row(&self, i: usize) -> &[f64] {
        &self.factor[i * self.capacitance.1..][..self.capacitance.1]
    }

    /// Splits an event into minus its likeliest factors, and in its place its scaled residual.
    /// Their squared lengths add up to the event's, without the difference of Woodbury's formula.
    fn explain(&self, event: &mut [f64], factors: &mut [f64]) -> Result<()> {
        event.iter_mut().zip(self.roots).for_each(|(x, root)| *x /= root);
        factors.fill(0.0);
        // Where the factor dwarfs the diagonal, the solve is refined from its own residual.
        let stiffness = self.capacitance.diagonal().fold(0.0, f64::max);
        let (passes, mut step) = (
            [0.0, 1e2, 1e5, 1e7].iter().filter(|&&limit| stiffness > limit).count(),
            Dense::zeros(&[factors.len()])?,
        );
        for _ in 0..passes {
            for ((slot, column), factor) in
                step.iter_mut().zip(self.columns.chunks(event.len())).zip(&*factors)
            {
                *slot = -dot(column, event) - factor;
            }
            self.capacitance.solve(&mut step)?;
            self.capacitance.solve_transposed(&mut step);
            add_row_product(&step, self.columns, event.len(), event);
            factors.iter_mut().zip(&*step).for_each(|(factor, step)| *factor += step);
        }
        Ok(())
    }
}

impl Joint for Formulas {
    fn support(&self) -> Support {
        Support::REAL
    }

    fn location(&self) -> Option<usize> {
        Some(0)
    }

    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)> {
        let (event, rank) = (given.event(0)?, given.axes(1).1[1]);
        let d = event[0];
        given.expect(1, &[d, rank], 0)?;
        given.expect(2, &[d], 0)?;
        let (factor, diagonal, roots) =
            (given.table(1)?, given.table(2)?, given.table(2)?.mapped(|_, x| x.sqrt()));
        let columns = tabulate([&factor, &roots], rank * d, |[factor, roots], out| {
            out.iter_mut()
                .enumerate()
                .for_each(|(k, slot)| *slot = factor[k % d * rank + k / d] / roots[k % d]);
            Ok(())
        })?;
        let capacitance = tabulate([&columns], rank.saturating_mul(rank), |[columns], out| {
            factorise(columns, rank, d, out)?;
            match out.iter().all(|x| x.is_finite()) {
                true => Ok(()),
                false => Err(crate::error::error!(
                    Parameter,
                    "`factor` over the root of `diagonal` must be finite"
                )),
            }
        })?;
        let ln_dets = constants([&capacitance, &roots], |[own, roots]| {
            Lower(own, rank).ln_det() + roots.iter().copied().map(ln).sum::<f64>()
        })?;
        Ok((event, [factor, diagonal, roots, columns, capacitance, ln_dets].into_iter().collect()))
    }

    fn log_prob(&self, at: &At<'_>, events: &mut [f64], out: &mut [f64]) -> Result<()> {
        let (parts, d) = (Parts::new(at), at.width());
        let mut factors = Dense::zeros(&[parts.capacitance.1])?;
        for (event, score) in events.chunks_mut(d).zip(out) {
            parts.explain(event, &mut factors)?;
            *score = -0.5 * (dot(event, event) + dot(&factors, &factors))
                - (parts.ln_det + d as f64 * HALF_LN_TAU);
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
        let (parts, d, total) = (Parts::new(at), at.width(), weights.iter().sum::<f64>());
        let (rank, mut factors) = (parts.capacitance.1, Dense::zeros(&[parts.capacitance.1])?);
        // The part of the log determinant: the diagonal of the precision, and its product with the factor.
        let mut products = transposed(parts.columns, rank, d)?;
        parts.capacitance.solve(&mut products)?;
        let leverages =
            Dense::from_fn(&[d], |i| dot(&products[i * rank..][..rank], &products[i * rank..]))?;
        parts.capacitance.solve_transposed(&mut products);
        products = products.mapped(|k, share| share / parts.roots[k / rank]);
        let mut diagonal = leverages.map(|i, leverage| (1.0 - leverage) / parts.diagonal[i])?;
        let stiff = Stiff::new(&parts, &leverages)?;
        stiff.iter().try_for_each(|stiff| stiff.precision(rank, &mut diagonal, &mut products))?;
        add_outer(-total, &[1.0], &products, out[1]);
        add_outer(-0.5 * total, &[1.0], &diagonal, out[2]);

        for (event, &weight) in events.chunks_mut(d).zip(weights) {
            let stiff_slopes =
                stiff.as_ref().map(|stiff| stiff.slopes(&parts, event)).transpose()?;
            parts.explain(event, &mut factors)?;
            event.iter_mut().zip(parts.roots).for_each(|(x, root)| *x /= -root);
            for (stiff, slopes) in stiff.iter().zip(&stiff_slopes) {
                stiff.rows.iter().zip(&**slopes).for_each(|(&i, &slope)| event[i] = slope);
            }
            out[2]
                .iter_mut()
                .zip(&*event)
                .for_each(|(slot, slope)| *slot += 0.5 * weight * slope * slope);
            add_outer(weight, event, &factors, out[1]);
        }
        Ok(())
    }

    fn sample(&self, frame: &Frame<'_>, source: Source) -> Result<Dense> {
        let d = frame.event()[0];
        let width = d + frame.width_of(0) / d;
        frame.map(&mut frame.noise(source, 0, width, Noise::Normal)?, d, &mut |at, normals, out| {
            let parts = Parts::new(at);
            for (normals, event) in normals.chunks(width).zip(out.chunks_mut(d)) {
                event.copy_from_slice(&normals[..d]);
                add_row_product(&normals[d..], parts.columns, d, event);
                event.iter_mut().zip(parts.roots).for_each(|(x, root)| *x *= root);
            }
            Ok(())
        })
    }

    fn summary(&self, at: &At<'_>, summary: Summary, i: usize) -> Option<f64> {
        let parts = Parts::new(at);
        Some(match summary {
            Entropy => parts.ln_det + at.width() as f64 * NORMAL_ENTROPY,
            _ => centred_normal(
                summary,
                parts.diagonal[i] + dot(parts.row(i), parts.row(i)),
                length(&[parts.roots[i], length(parts.row(i))]),
            ),
        })
    }

    fn covariance(&self, at: &At<'_>, i: usize, j: usize) -> Option<f64> {
        let parts = Parts::new(at);
        Some(dot(parts.row(i), parts.row(j)))
    }

    fn divergence(&self, p: &Member<'_>, q: &Member<'_>) -> Option<Result<f64>> {
        Some(divergence(p, q))
    }
}

/// With whole covariance matrices.
fn divergence(p: &Member<'_>, q: &Member<'_>) -> Result<f64> {
    let d = p.params[0].len();
    let factor = |member: &Member<'_>| {
        let mut factor = Dense::from_fn(&[d, d], |k| {
            if k % (d + 1) == 0 { member.last()[k / d].sqrt() } else { 0.0 }
        })?;
        transposed(member.params[1], d, member.params[1].len() / d)?
            .chunks_mut(d)
            .for_each(|column| add_outer_product(&mut factor, column));
        Ok::<_, crate::Error>(factor)
    };
    let ((own, unit), (a, b), rank) =
        ((factor(p)?, factor(q)?), (p.params[1], q.params[1]), p.params[1].len() / d);
    let difference = |k: usize| {
        let (i, j) = (k / d * rank, k % d * rank);
        let products =
            (0..rank).map(|r| (a[i + r] - b[i + r]) * a[j + r] + b[i + r] * (a[j + r] - b[j + r]));
        products.sum::<f64>()
            + if k.is_multiple_of(d + 1) { p.last()[k / d] - q.last()[k / d] } else { 0.0 }
    };
    let difference =
        (a.len() == b.len()).then(|| Dense::from_fn(&[d, d], difference)).transpose()?;
    let shift = whitened_shift(p, q, Lower(&unit, d))?;
    Ok(0.5
        * (Relative::new(Lower(&own, d), Lower(&unit, d), difference)?.gap() + dot(&shift, &shift)))
}
