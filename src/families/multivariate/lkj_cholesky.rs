use crate::families::toolkit::*;
use crate::families::weights::ln_gammas;
use crate::special::polygamma::polygamma_gap;

family! {
    /// The Cholesky factor of a correlation matrix whose density is in proportion to its
    /// determinant to the power `concentration - 1` (Lewandowski, Kurowicka and Joe, 2009).
    ///
    /// Density: in proportion to `Π L[i, i]^(2 concentration + dimension - 3 - i)`, with `i`
    /// counted from 0, against the elements below the diagonal.
    ///
    /// It is Stan's `lkj_corr_cholesky` and PyTorch's `LKJCholesky`. Moments are those of the
    /// factor.
    ///
    #[cfg_attr(doc, doc = plot!("lkj_cholesky"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let factor = LkjCholesky::new(3, 2.0)?.sample(&mut Stream::new(1), ())?;
    /// assert_eq!((factor[[0, 0]], factor[[0, 1]]), (1.0, 0.0));
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Each row of a draw is the direction of a vector of normals and one chi.
    #[doc(alias("LKJCholesky", "lkj_corr_cholesky"))]
    pub vector continuous LkjCholesky "lkj_cholesky" {
        /// From the order of the matrix, one number, and the concentration. At 1 all correlation
        /// matrices are equally likely.
        new([dimension: PositiveCount] concentration: Positive) => &Formulas;
    }
}

impl<P: crate::Float> crate::Moments<P> for LkjCholesky<P> {}

/// The square of the diagonal element of row `i` is a beta, of the first table's `b[i]` and `i/2`.
struct Formulas;

/// The log of the integral of `(1 - |x|^2)^(b - 1)` over a ball of this dimension.
fn ln_ball(b: f64, dimension: usize) -> f64 {
    let step = 0.5 * dimension as f64;
    step * ln_ratio(PI, b) - ln_rising_excess(b, step)
}

/// The log of the square of each diagonal element, from whichever side has its digits.
fn ln_squares(factor: Lower<'_>) -> impl Iterator<Item = f64> {
    (0..factor.1).map(move |i| match dot(&factor.row(i)[..i], factor.row(i)) {
        others @ ..0.5 => ln_1p(-others),
        _ => 2.0 * ln(factor.row(i)[i]),
    })
}

/// A factor at each position, and the logs of the diagonal elements that underflow.
fn draw(frame: &Frame<'_>, source: Source) -> Result<(Dense, Dense)> {
    let d = frame.event()[0];
    let mut rows = frame.noise(source, 0, d * d, Noise::Normal)?;
    let mut logs = ln_gammas(frame, source, 1, &frame.table(0)?)?;
    for (i, (row, log)) in rows.chunks_mut(d).zip(&mut *logs).enumerate() {
        *log = if i % d == 0 { 0.0 } else { 0.5 * (*log + LN_2) };
        row[i % d..].fill(0.0);
        row[i % d] = exp(*log);
        let length = length(row);
        row.iter_mut().for_each(|x| *x /= length);
        *log -= if row[i % d].is_normal() { 0.0 } else { ln(length) };
    }
    Ok((rows, logs))
}

impl Joint for Formulas {
    fn support(&self) -> Support {
        Support::CorrelationCholesky
    }

    fn rank(&self) -> usize {
        2
    }

    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)> {
        let d = given.dimension(1 << 20)?;
        let shapes = tabulate([&given.table(1)?], d, |[concentration], out| {
            out.iter_mut()
                .rev()
                .enumerate()
                .for_each(|(after, b)| *b = concentration[0] + 0.5 * after as f64);
            Ok(())
        })?;
        let constants = crate::families::factors::constants([&shapes], |[b]| {
            (1..d).map(|i| ln_ball(b[i], i)).sum()
        })?;
        Ok((Shape::from_slice(&[d, d]), [shapes, constants].into_iter().collect()))
    }

    fn log_prob(&self, at: &At<'_>, events: &mut [f64], out: &mut [f64]) -> Result<()> {
        let d = at.width();
        for (event, slot) in events.chunks(d * d).zip(out) {
            let terms = ln_squares(Lower(event, d))
                .zip(at.rows[0])
                .skip(1)
                .map(|(log, b)| times_log(b - 1.0, log));
            *slot = if Lower(event, d).is_correlation(at.tolerance()) {
                terms.sum::<f64>() - at.rows[1][0] + 0.0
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
        let (d, shapes) = (at.width(), at.rows[0]);
        let constant: f64 = (1..d).map(|i| polygamma_gap(0, shapes[i], 0.5 * i as f64)).sum();
        for (event, weight) in events.chunks_mut(d * d).zip(weights) {
            out[0][0] += weight * (constant + ln_squares(Lower(event, d)).skip(1).sum::<f64>());
            event.iter_mut().enumerate().for_each(|(k, x)| {
                *x = if k > 0 && k % (d + 1) == 0 {
                    times_log(2.0 * (shapes[k / d] - 1.0), 1.0 / *x)
                } else {
                    0.0
                }
            });
        }
        Ok(())
    }

    fn sample(&self, frame: &Frame<'_>, source: Source) -> Result<Dense> {
        draw(frame, source).map(|(factors, _)| factors)
    }

    fn wide_sample(&self, frame: &Frame<'_>, source: Source) -> Result<Option<Vec<Wide>>> {
        let (d, (factors, logs)) = (frame.event()[0], draw(frame, source)?);
        let element = |(k, &x): (usize, &f64)| match k % d == k / d % d {
            true => Wide::or_log(x, || logs[k / d].max(f64::MIN)),
            false => Wide::of(x),
        };
        factors.iter().enumerate().map(element).try_vec().map(Some)
    }

    fn wide_log_prob(&self, at: &At<'_>, event: &[Wide]) -> Result<Option<f64>> {
        let d = at.width();
        let terms = (1..d).map(|i| times_log(at.rows[0][i] - 1.0, 2.0 * event[i * (d + 1)].ln()));
        Ok(Some(terms.sum::<f64>() - at.rows[1][0]))
    }

    fn summary(&self, at: &At<'_>, summary: Summary, element: usize) -> Option<f64> {
        let (i, j, shapes) = (element / at.width(), element % at.width(), at.rows[0]);
        let (b, step) = (shapes[i], 0.5 * i as f64);
        // The log of the mean of the diagonal element over the root of the mean of its square.
        let shortfall = || {
            if b > 1e3 {
                // The first two terms of its series in 1/b, differenced by hand.
                let (near, far) = (1.0 / b, 1.0 / (b + step));
                step * near * far * ((near * near + near * far + far * far) / 192.0 - 0.125)
            } else {
                ln_rising_excess(b, 0.5) - ln_rising_excess(b + step, 0.5)
            }
        };
        Some(match summary {
            Entropy => {
                at.rows[1][0]
                    + (1..shapes.len())
                        .map(|i| (shapes[i] - 1.0) * polygamma_gap(0, shapes[i], 0.5 * i as f64))
                        .sum::<f64>()
            }
            Mean if i == j => share(b, step).sqrt() * exp(shortfall()),
            Variance | StdDev if i == j => {
                dispersion(summary, 1.0, share(b, step) * exp_m1(2.0 * shortfall()).abs())
            }
            Variance | StdDev if j < i => dispersion(summary, 1.0, 0.5 / (b + step)),
            Mean | Variance | StdDev => 0.0,
            _ => return None,
        })
    }

    /// Rows are independent, and each element below the diagonal has a sign of its own.
    fn covariance(&self, _: &At<'_>, _: usize, _: usize) -> Option<f64> {
        Some(0.0)
    }

    fn divergence(&self, p: &Member<'_>, q: &Member<'_>) -> Option<Result<f64>> {
        Some(Ok(divergence(p, q)))
    }
}

fn divergence(p: &Member<'_>, q: &Member<'_>) -> f64 {
    let row = |(i, (&from, &to)): (usize, (&f64, &f64))| {
        of_dirichlets(
            [
                Pair { from, to, step: q.last()[0] - p.last()[0] },
                Pair::new(0.5 * i as f64, 0.5 * i as f64),
            ]
            .into_iter(),
        )
    };
    p.rows[0].iter().zip(q.rows[0]).enumerate().skip(1).map(row).sum()
}
