//! The copulas of the multivariate normal and of Student's t.

use super::cube::Formulas;
use crate::api::operations::TailOp;
use crate::drivers::joint::prepared::Dependence;
use crate::families::factors::{Matrix, constants};
use crate::families::toolkit::*;
use crate::families::weights::ln_gammas;
use crate::linalg::cholesky;
use crate::special::gaussian::{normal_quantile_at, normal_tail_at};
use crate::special::incomplete::beta_tail;
use crate::special::polygamma::polygamma_gap;
use crate::special::quadrature::{integrate_outward, integrate_outward_noisy};
use crate::special::solve::solve;
use crate::special::velocity::beta_velocity;

/// Its tables are the factor of the correlation matrix, the log of its determinant, and with `T` the degrees of freedom.
pub(in crate::families) struct Elliptical<const T: bool>(pub Matrix);

fn factor<'a>(at: &At<'a>) -> Lower<'a> {
    Lower(at.rows[0], at.width())
}

/// The smaller tail of a logit.
fn level(logit: f64) -> TailMass {
    TailMass {
        mass: of::sigmoid(-logit.abs()).copysign(-logit),
        ln_mass: -of::softplus(logit.abs()),
    }
}

/// The logit of a smaller tail, from its log.
fn logit_of(ln_mass: f64, side: f64) -> f64 {
    (ln_1p(-exp(ln_mass)) - ln_mass).copysign(side)
}

fn normal_score(logit: f64) -> f64 {
    match level(logit) {
        own if own.ln_mass > -700.0 => normal_quantile_at(own),
        own => <crate::Normal>::forms()[0].element(&[0.0, 1.0]).quantile(
            TailOp::Quantile,
            0.0,
            own,
            f64::NAN,
        ),
    }
}

/// The log of the size of Student's quantile over `√df`, which may be beyond the range of a float.
fn ln_student_score(df: f64, logit: f64) -> f64 {
    match -(level(logit).ln_mass + ln(df) + ln_beta(0.5 * df, 0.5)) / df {
        far @ 40.0.. => far,
        _ if logit == 0.0 => f64::NEG_INFINITY,
        _ => {
            let z = <crate::StudentT>::forms()[0].element(&[df, 0.0, 1.0]).quantile(
                TailOp::Quantile,
                0.0,
                level(logit),
                f64::NAN,
            );
            ln(z.abs()) - 0.5 * ln(df)
        }
    }
}

/// `ln(1 + square exp(2 ln_unit))`.
fn ln_spread(square: f64, ln_unit: f64) -> f64 {
    if ln_unit == 0.0 { ln_1p(square) } else { 2.0 * ln_unit + ln(square + exp(-2.0 * ln_unit)) }
}

/// Values of a costly function of a logit. In a product rule over masses, the same few logits fill all rows.
struct Recent(Vec<[f64; 2]>);

impl Recent {
    fn new(logits: &[f64]) -> Self {
        Self(vec![[f64::NAN; 2]; logits.len().next_power_of_two().min(4096)])
    }

    fn get(&mut self, logit: f64, function: impl FnOnce() -> f64) -> f64 {
        let place =
            (logit.to_bits().wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 52) as usize % self.0.len();
        if self.0[place][0] != logit {
            self.0[place] = [logit, function()];
        }
        self.0[place][1]
    }
}

/// Writes the logs of Student's scores of a row, and the scores in a unit whose log it gives.
fn student_scores(
    df: f64,
    recent: &mut Recent,
    logits: &[f64],
    logs: &mut [f64],
    scores: &mut [f64],
) -> f64 {
    logs.iter_mut()
        .zip(logits)
        .for_each(|(log, &logit)| *log = recent.get(logit, || ln_student_score(df, logit)));
    let ln_unit = logs.iter().copied().fold(0.0, f64::max);
    (0..logs.len()).for_each(|i| scores[i] = exp(logs[i] - ln_unit).copysign(logits[i]));
    ln_unit
}

/// The log of the normaliser of a vector of Student's scores, less those of its elements.
fn student_constant(df: f64, d: f64) -> f64 {
    ln_rising_excess(0.5 * df, 0.5 * d) - d * ln_rising_excess(0.5 * df, 0.5)
}

/// The covariance of two of its uniforms, as a mean over three gammas (Heinen and Valdesogo, 2020).
fn student_covariance([df, rho]: [f64; 2]) -> f64 {
    let (a, width) = (0.5 * df, 2.0 / (1.0 + df).sqrt());
    let mean = |b: f64, centre: f64, f: &dyn Fn(f64) -> f64| {
        let term = |s: f64| exp(ln_beta_power(a, b, Chance::from_logit(s))) * f(s);
        let side = |sign: f64| {
            integrate_outward_noisy(
                &|t| term(centre + sign * t),
                width,
                f64::INFINITY,
                1e-15 / width,
            )
        };
        side(1.0) + side(-1.0)
    };
    let angle = |first: f64, second: f64| {
        let sin = rho * (of::sigmoid(first) * of::sigmoid(second + of::softplus(first))).sqrt();
        atan(sin / ((1.0 - sin) * (1.0 + sin)).sqrt())
    };
    mean(a, 0.0, &|first| mean(df, -LN_2, &|second| angle(first, second))) / TAU
}

impl<const T: bool> Elliptical<T> {
    /// The place of the matrix among the parameters.
    const PLACE: usize = T as usize;

    /// Adds the part of a gradient that keeps the diagonal of the correlation matrix.
    fn add_gradient(&self, at: &At<'_>, whitened: Dense, out: &mut [f64]) -> Result<()> {
        let (d, mut own) = (at.width(), Dense::zeros(&[out.len()])?);
        self.0.add_gradient(factor(at), whitened, &mut own)?;
        for (i, (row, unit)) in own.chunks_mut(d).zip(at.rows[0].chunks(d)).enumerate() {
            match self.0 {
                Matrix::Factor => add_outer(-dot(row, unit), &[1.0], unit, row),
                _ => row[i] = 0.0,
            }
        }
        out.iter_mut().zip(&*own).for_each(|(slot, slope)| *slot += slope);
        Ok(())
    }
}

impl<const T: bool> Dependence for Elliptical<T> {
    fn ln_densities(&self, at: &At<'_>, logits: &[f64], out: &mut [f64]) -> Result<()> {
        let (d, ln_det) = (at.width(), at.rows[1][0]);
        if !T {
            let mut scores = Dense::from_fn(&[logits.len()], |i| normal_score(logits[i]))?;
            squared_norms(&scores, out);
            factor(at).solve(&mut scores)?;
            out.iter_mut()
                .zip(scores.chunks(d))
                .for_each(|(slot, w)| *slot = 0.5 * (*slot - dot(w, w)) - ln_det);
            return Ok(());
        }
        let (df, mut logs, mut scores) = (at.rows[2][0], Dense::zeros(&[d])?, Dense::zeros(&[d])?);
        let constant = student_constant(df, d as f64) - ln_det;
        let recent = &mut Recent::new(logits);
        for (row, slot) in logits.chunks(d).zip(out) {
            let ln_unit = student_scores(df, recent, row, &mut logs, &mut scores);
            factor(at).solve(&mut scores)?;
            let apart: f64 = logs.iter().map(|log| of::softplus(2.0 * log)).sum();
            *slot = constant
                + 0.5
                    * ((df + 1.0) * apart
                        - (df + d as f64) * ln_spread(dot(&scores, &scores), ln_unit));
        }
        Ok(())
    }

    fn slopes(
        &self,
        at: &At<'_>,
        logits: &mut [f64],
        weights: &[f64],
        out: &mut [&mut [f64]],
    ) -> Result<()> {
        let (d, total) = (at.width(), weights.iter().sum::<f64>());
        let (df, size) = (if T { at.rows[2][0] } else { f64::INFINITY }, d as f64);
        let (mut logs, mut scores) =
            (Dense::zeros(&[logits.len()])?, Dense::zeros(&[logits.len()])?);
        let mut units = Dense::zeros(&[weights.len()])?;
        let [mut recent, mut velocities] =
            [(); 2].map(|()| Recent::new(if T { logits } else { &[] }));
        for (row, unit) in units.iter_mut().enumerate() {
            let places = row * d..(row + 1) * d;
            match T {
                true => {
                    *unit = student_scores(
                        df,
                        &mut recent,
                        &logits[places.clone()],
                        &mut logs[places.clone()],
                        &mut scores[places],
                    )
                }
                false => places.for_each(|i| scores[i] = normal_score(logits[i])),
            }
        }
        let mut solved = scores.try_clone()?;
        factor(at).solve(&mut solved)?;
        let squares =
            Dense::from_fn(units.shape(), |row| dot(&solved[row * d..][..d], &solved[row * d..]))?;
        let pulls =
            squares.map(
                |row, square| if T { (df + size) / (square + exp(-2.0 * units[row])) } else { 1.0 },
            )?;
        let whitened = scatter_matrix(
            &solved,
            pulls.iter().zip(weights).map(|(pull, weight)| pull * weight),
            d,
            total,
        )?;
        self.add_gradient(at, whitened, out[Self::PLACE])?;
        factor(at).solve_transposed(&mut solved);
        for (i, logit) in logits.iter_mut().enumerate() {
            let (row, ln_measure) = (i / d, of::ln_logistic(*logit));
            if !T {
                *logit = (scores[i] - solved[i])
                    * exp((ln_measure + 0.5 * scores[i] * scores[i] + HALF_LN_TAU).min(1.0));
                continue;
            }
            let (spread, joint) = (of::softplus(2.0 * logs[i]), pulls[row] * solved[i]);
            // The log of the derivative of the score in the logit.
            let ln_pace = match logs[i] {
                40.0.. => logs[i] - ln(df) - of::softplus(-logit.abs()),
                _ => ln_measure + 0.5 * (df + 1.0) * spread + ln_beta(0.5 * df, 0.5),
            };
            if at.wants_params {
                let by_log = (df + 1.0) * of::sigmoid(2.0 * logs[i]) - joint * scores[i];
                let velocity = velocities.get(*logit, || {
                    -0.25 * beta_velocity(0.5 * df, 0.5, Chance::from_logit(-2.0 * logs[i]))
                });
                out[0][0] += weights[row] * (0.5 * spread + by_log * velocity);
            }
            *logit = ((df + 1.0) * exp(logs[i] - spread + ln_pace)).copysign(*logit)
                - of::times_exp(joint, ln_pace - units[row]);
        }
        if T {
            let spreads =
                (0..weights.len()).map(|row| weights[row] * ln_spread(squares[row], units[row]));
            let gaps =
                polygamma_gap(0, 0.5 * df, 0.5 * size) - size * polygamma_gap(0, 0.5 * df, 0.5);
            out[0][0] += 0.5 * (total * gaps - spreads.sum::<f64>());
        }
        Ok(())
    }

    fn draws(&self, frame: &Frame<'_>, source: Source) -> Result<Dense> {
        let (d, normals) =
            (frame.event()[0], frame.noise(source, 0, frame.event()[0], Noise::Normal)?);
        let normals = frame.update(normals, &|at, events| factor(at).multiply(events))?;
        if !T {
            return Ok(normals.mapped(|_, z| logit_of(normal_tail_at(-z.abs()).ln(false), z)));
        }
        let shapes = frame.table(2)?.mapped(|_, df| 0.5 * df);
        let logs = ln_gammas(frame, source, 1, &shapes)?;
        let shapes = shapes.spread(logs.shape())?;
        Ok(normals.mapped(|i, z| {
            let both =
                beta_tail(shapes[i / d], 0.5, Chance::from_logit(logs[i / d] - ln(0.5 * z * z)));
            logit_of(both.ln(false) - LN_2, z)
        }))
    }

    /// The integral of the density over the correlation from -1 (Plackett, 1954), in `atanh` of that, where nothing is
    /// subtracted.
    fn cdf(&self, at: &At<'_>, logits: &[f64]) -> Result<f64> {
        let &[first, second] = logits else {
            return Err(unsupported(&format!("the cdf in {} dimensions", logits.len())));
        };
        let [u, v] = [first.min(second), first.max(second)].map(Chance::from_logit);
        if v.q <= 1e-18 * u.p {
            return Ok(u.p);
        }
        let (df, mut logs, mut scores) =
            (if T { at.rows[2][0] } else { 0.0 }, [0.0; 2], [first, second].map(normal_score));
        let ln_unit = if T {
            student_scores(df, &mut Recent::new(logits), logits, &mut logs, &mut scores)
        } else {
            0.0
        };
        let [apart, along] =
            [scores[0] - scores[1], scores[0] + scores[1]].map(|own| 0.25 * own * own);
        let parts = |s: f64| [times_log(apart, exp(2.0 * s)), times_log(along, exp(-2.0 * s))];
        let square = |s: f64| apart + along + parts(s)[0] + parts(s)[1];
        let ln_sech = |s: f64| LN_2 - s.abs() - of::softplus(-2.0 * s.abs());
        let log = |s: f64| {
            ln_sech(s) - 0.5 * if T { df * ln_spread(square(s), ln_unit) } else { square(s) }
        };
        let pull = |s: f64| if T { df / (square(s) + exp(-2.0 * ln_unit)) } else { 1.0 };
        let fall = |s: f64| pull(s) * (parts(s)[0] - parts(s)[1]) + of::tanh(s);
        let [rho, cos] = [at.rows[0][2], at.rows[0][3]];
        let end = ln_ratio(1.0 + rho.abs(), cos).copysign(rho).clamp(-100.0, 100.0);
        let peak = if fall(end) <= 0.0 {
            end
        } else {
            solve((-101.0, end), end.min(0.0), &mut |s| (fall(s), f64::NAN))
        };
        let (top, width) = (
            log(peak),
            1.0 / (1.0
                + fall(peak).abs()
                + (2.0 * pull(peak) * (parts(peak)[0] + parts(peak)[1])).sqrt()),
        );
        let side = |sign: f64, length: f64| {
            integrate_outward(&|t| exp(log(peak + sign * t) - top), width, length)
        };
        let area = if top < -800.0 {
            0.0
        } else {
            (side(1.0, end - peak) + side(-1.0, 60.0)) * exp(top) / TAU
        };
        Ok((area + (u.p - v.q).max(0.0)).min(u.p))
    }
}

impl<const T: bool> Formulas for Elliptical<T> {
    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)> {
        let ((d, mut factors), name) =
            (self.0.factors(given, Self::PLACE)?, given.name(Self::PLACE));
        if d < 2 {
            return Err(error!(Shape, "`{name}` must have 2 or more rows, but has 1"));
        }
        for (i, row) in factors.chunks_mut(d).enumerate() {
            let size = length(row);
            if (size * size - 1.0).abs() > given.dtype.tolerance(d) {
                let (matrix, row) = (given.place(Self::PLACE, i / d), i % d);
                return Err(match self.0 {
                    Matrix::Factor => error!(
                        Parameter,
                        "the rows of `{name}` must have length 1, but row {row} of {matrix} has length {size}"
                    ),
                    _ => error!(
                        Parameter,
                        "`{name}` must have 1 on its diagonal, but row {row} of {matrix} has {:.9}",
                        size * size
                    ),
                });
            }
            row.iter_mut().for_each(|x| *x /= size);
        }
        let ln_dets = constants([&factors], |[factor]| Lower(factor, d).ln_det())?;
        let mut tables: Tables = [factors, ln_dets].into_iter().collect();
        if T {
            let df = given.table(0)?;
            if let Some(row) = df.iter().position(|df| !(0.01..=1e9).contains(df)) {
                return Err(error!(
                    Parameter,
                    "`df` must be between 0.01 and 1e9, but {} = {}",
                    given.place(0, row),
                    df[row]
                ));
            }
            tables.push(df);
        }
        Ok((Shape::from_slice(&[d]), tables))
    }

    fn covariance(&self, at: &At<'_>, i: usize, j: usize) -> f64 {
        let rho = factor(at).gram(i, j);
        match T {
            true => Number::<f64>::call([at.rows[2][0], rho].map(Number), student_covariance).0,
            false => atan(rho / (4.0 - rho * rho).sqrt()) / TAU,
        }
    }

    /// That of the vector less those of its elements.
    fn entropy(&self, at: &At<'_>) -> Option<f64> {
        let apart = |df: f64, d: f64| {
            let own = |step: f64| (0.5 * df + step) * polygamma_gap(0, 0.5 * df, step);
            own(0.5 * d) - d * own(0.5) - student_constant(df, d)
        };
        Some(at.rows[1][0] + if T { apart(at.rows[2][0], at.width() as f64) } else { 0.0 })
    }

    fn start(task: &Task<'_>, correlation: Dense) -> Result<Vec<Dense>> {
        let (rows, d) = (task.data.rows().count(), correlation.width());
        if rows <= d && task.fixed[Self::PLACE].is_none() {
            return Err(error!(
                Value,
                "the correlations of {d} elements need more than {d} rows, but there are {rows}"
            ));
        }
        let mut matrix = correlation.try_clone()?;
        if task.form.params[Self::PLACE].name == "cholesky" {
            matrix.fill(0.0);
            cholesky(&correlation, correlation.width(), 0.0, &mut matrix);
        }
        Ok(if T { vec![Dense::scalar(8.0)?, matrix] } else { vec![matrix] })
    }
}
