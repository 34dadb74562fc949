use crate::define::observations::no_maximum;
use crate::define::task::{Estimate, Estimator};
use crate::define::typed::Estimable;
use crate::families::toolkit::*;
use crate::special::bessel_orders::Resultant;
use crate::special::solve::solve;

family! {
    /// The von Mises-Fisher distribution, of directions: vectors of length 1.
    ///
    /// Density: `κ^(d/2 - 1) exp(κ loc·x) / ((2π)^(d/2) I(d/2 - 1, κ))`, against the area of the sphere in
    /// `d` dimensions, with `κ = concentration` and the modified Bessel function `I`.
    ///
    /// The parameters are SciPy's `mu` and `kappa`. The mean is the vector's, which lies inside the sphere.
    /// Derivatives in `loc` and in the value are tangent to the sphere.
    ///
    #[cfg_attr(doc, doc = plot!("von_mises_fisher"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let north = VonMisesFisher::new([0.0f64, 0.0, 1.0], 50.0)?;
    /// assert!((north.mean()?[2] - 0.98).abs() < 1e-14);
    /// let x = north.sample(&mut Stream::new(1), 1000)?;
    /// let fitted = VonMisesFisher::<f64>::fit(&x)?.distribution;
    /// assert!((fitted.param_one("concentration")? - 50.0).abs() < 10.0);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Draws use Wood's rejection (1994) for the angle from `loc`, and normals for the direction about it.
    #[doc(alias("vonmises_fisher", "vMF", "Langevin"))]
    pub vector continuous VonMisesFisher "von_mises_fisher" {
        /// From the mean direction, of length 1 and of 2 or more elements along the last axis, and the
        /// concentration. At 0 all directions are equally likely.
        new(loc[1]: Finite, concentration: NonNegative) => &Formulas;
    }
}

impl<P: crate::Float> crate::Moments<P> for VonMisesFisher<P> {}

impl<P: crate::Float> Estimable for VonMisesFisher<P> {}

/// The tables are the direction, the concentration, and the parts of a [`Resultant`].
struct Formulas;

fn resultant(at: &At<'_>) -> Resultant {
    let row = at.rows[2];
    Resultant { ln_peak: row[0], across: row[1], lack: row[2], deviation: row[3] }
}

/// Scales a vector to length 1. Says whether it had that within the tolerance.
fn normalise(vector: &mut [f64], tolerance: f64) -> bool {
    let size = length(vector);
    vector.iter_mut().for_each(|x| *x /= size);
    (size - 1.0).abs() <= tolerance
}

/// `1 - a·b` of two directions, which keeps its digits where they are close.
fn separation(a: &[f64], b: &[f64]) -> f64 {
    0.5 * a.iter().zip(b).map(|(a, b)| (a - b) * (a - b)).sum::<f64>()
}

/// `1 - direction[i]^2`, from the others where that would cancel.
fn others(direction: &[f64], i: usize) -> f64 {
    match direction[i] * direction[i] {
        own @ ..0.5 => 1.0 - own,
        _ => dot(&direction[..i], direction) + dot(&direction[i + 1..], &direction[i + 1..]),
    }
}

/// One attempt at the squared tangent of half the angle from the mean, which Wood proposes as `b` times a
/// ratio of gammas of concentration `m`. One exponential decides for that and for the two gammas, by
/// Marsaglia and Tsang's method. A third of the attempts or more are accepted.
fn attempt<R: Real>([m, b]: [R; 2], [y, z, e]: [R; 3]) -> R {
    let d = m - 1.0 / 3.0;
    let [(first, ln_first), (second, ln_second)] = [y, z].map(|normal| {
        let y = normal / (d.sqrt() * 3.0);
        let gap = (y * y).mul_add(y.mul_add(-1.0 / 3.0, 0.5), y.ln_1p_minus());
        ((y + 1.0) * (y + 1.0).square(), gap * d * 3.0)
    });
    let rise = (-b + 1.0) * (first - second) / (b.mul_add(first, second) * 2.0);
    let log = (m * 2.0).mul_add(rise.ln_1p_minus(), ln_first + ln_second);
    (first.min(second).gt(0.0) & e.gt(-log)).pick(b * (first / second), f64::NAN)
}

impl Joint for Formulas {
    fn support(&self) -> Support {
        Support::Sphere
    }

    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)> {
        let (event, mut loc, concentration) = (given.event(0)?, given.table(0)?, given.table(1)?);
        let d = event[0];
        if d < 2 {
            return Err(error!(
                Shape,
                "`loc` must have 2 or more elements along its last axis, but has 1"
            ));
        }
        for (row, direction) in loc.chunks_mut(d).enumerate() {
            let size = length(direction);
            if !normalise(direction, given.dtype.tolerance(d)) {
                let place = given.place(0, row);
                return Err(error!(
                    Parameter,
                    "`loc` must have length 1, but {place} has length {size}"
                ));
            }
        }
        let parts = tabulate([&concentration], 4, |[concentration], out| {
            let own = Resultant::new(d as f64, concentration[0]);
            out.copy_from_slice(&[own.ln_peak, own.across, own.lack, own.deviation]);
            Ok(())
        })?;
        Ok((event, [loc, concentration, parts].into_iter().collect()))
    }

    fn log_prob(&self, at: &At<'_>, events: &mut [f64], out: &mut [f64]) -> Result<()> {
        let (loc, concentration, ln_peak) = (at.rows[0], at.rows[1][0], resultant(at).ln_peak);
        for (event, slot) in events.chunks_mut(at.width()).zip(out) {
            *slot = match normalise(event, at.tolerance()) {
                true => ln_peak - concentration * separation(event, loc),
                false => f64::NEG_INFINITY,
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
        let (loc, concentration, own) = (at.rows[0], at.rows[1][0], resultant(at));
        for (event, weight) in events.chunks_mut(at.width()).zip(weights) {
            normalise(event, 0.0);
            let gap = separation(event, loc);
            let mean = concentration * own.across;
            out[1][0] += weight * if mean < 0.5 { dot(event, loc) - mean } else { own.lack - gap };
            // The chord from the mean, less its part along either end.
            let along = |end: &[f64]| -> f64 {
                event.iter().zip(loc).zip(end).map(|((x, centre), end)| (x - centre) * end).sum()
            };
            let (at_loc, at_event) = (along(loc), along(event));
            for ((x, &centre), slot) in event.iter_mut().zip(loc).zip(&mut *out[0]) {
                *slot += weight * (concentration * (*x - centre - at_loc * centre));
                *x = concentration * (centre - *x + at_event * *x);
            }
        }
        Ok(())
    }

    fn sample(&self, frame: &Frame<'_>, source: Source) -> Result<Dense> {
        let d = frame.event()[0];
        let (m, concentration) = (0.5 * (d - 1) as f64, frame.table(1)?);
        let b =
            concentration.map(|_, own| 0.5 * m / own.midpoint(of::hypot(own, m).min(f64::MAX)))?;
        let odds =
            frame.draws(source, 0, [&concentration.mapped(|_, _| m), &b], |draws, columns| {
                draws.reject_plainly(
                    columns,
                    [Noise::Normal, Noise::Normal, Noise::Exponential],
                    attempt,
                )
            })?;
        let (mut events, loc) = (frame.noise(source, 1, d, Noise::Normal)?, frame.table(0)?);
        let loc = loc.spread(events.shape())?;
        for ((event, loc), &odds) in events.chunks_mut(d).zip(loc.chunks(d)).zip(&*odds) {
            // Twice, since normals that lie almost along the mean leave mostly rounding.
            for _ in 0..2 {
                let along = dot(event, loc);
                event.iter_mut().zip(loc).for_each(|(x, centre)| *x -= along * centre);
            }
            let (cosine, sine) = ((1.0 - odds) / (1.0 + odds), 2.0 * odds.sqrt() / (1.0 + odds));
            let across = sine / length(event).max(f64::MIN_POSITIVE);
            event
                .iter_mut()
                .zip(loc)
                .for_each(|(x, centre)| *x = (cosine * centre + across * *x).clamp(-1.0, 1.0));
        }
        Ok(events)
    }

    fn summary(&self, at: &At<'_>, summary: Summary, i: usize) -> Option<f64> {
        let (loc, concentration, own) = (at.rows[0], at.rows[1][0], resultant(at));
        Some(match summary {
            Entropy => concentration * own.lack - own.ln_peak,
            Mean => concentration * own.across * loc[i],
            Mode => loc[i],
            Variance | StdDev => {
                let across = own.across.sqrt() * others(loc, i).sqrt();
                dispersion(summary, of::hypot(across, own.deviation * loc[i]), 1.0)
            }
            Skewness | Kurtosis | Median => return None,
        })
    }

    /// From the variance along the mean less that across it. At a low concentration those cancel, and the
    /// recurrence of I gives their gap from the mean cosine in two dimensions more.
    fn covariance(&self, at: &At<'_>, i: usize, j: usize) -> Option<f64> {
        let (loc, concentration, own) = (at.rows[0], at.rows[1][0], resultant(at));
        let gap = match concentration < 0.1 * at.width() as f64 {
            true => {
                let next = Resultant::new(at.width() as f64 + 2.0, concentration).across;
                concentration * own.across * concentration * (next - own.across)
            }
            false => own.deviation * own.deviation - own.across,
        };
        Some(gap * loc[i] * loc[j])
    }

    fn estimator(&self) -> Option<Estimator> {
        Some(|task| Ok(Some(Solution::Found(estimate(task)?))))
    }
}

/// The direction of the mean, and the concentration at which the mean cosine is that of the data.
fn estimate(task: &Task<'_>) -> Result<Estimate> {
    task.check()?;
    let (mut x, total) = (Dense::of(&task.data.values)?, task.data.total());
    let (d, tolerance) = (x.width(), x.origin.tolerance(x.width()));
    if let Some(row) = task.data.rows().find(|row| !normalise(&mut x[row * d..][..d], tolerance)) {
        return Err(task.data.outside(row, Support::Sphere));
    }
    let mean = task.means(&x, |_, x| x)?;
    let mut loc = match &task.fixed[0] {
        Some(fixed) if fixed.shape() != [d] => {
            return Err(error!(
                Shape,
                "`loc` is fixed with shape {:?}, but a row has {d} elements",
                fixed.shape()
            ));
        }
        Some(fixed) => fixed.try_clone()?,
        None if length(&mean) == 0.0 => return Err(no_maximum("the mean of the directions is 0")),
        None => mean.try_clone()?,
    };
    normalise(&mut loc, 0.0);
    let cosine = dot(&mean, &loc);
    let lack: f64 = task.means(&x, |i, x| 0.5 * (x - loc[i]) * (x - loc[i]))?.iter().sum();
    let concentration = match task.fixed_number(1) {
        Some(fixed) => fixed,
        None if lack < 1e-30 => return Err(no_maximum("the data are constant")),
        None if cosine <= 0.0 => 0.0,
        None => solve(
            (0.0, f64::INFINITY),
            cosine * (d as f64 - cosine) / (lack * (1.0 + cosine)),
            &mut |k| {
                let own = Resultant::new(d as f64, k);
                let (mean, slope) = (k * own.across, own.deviation * own.deviation);
                match cosine < 0.5 {
                    true => (ln_ratio(mean, cosine), slope / mean),
                    false => (ln_ratio(lack, own.lack), slope / own.lack),
                }
            },
        ),
    };
    let own = Resultant::new(d as f64, concentration.max(0.0));
    let information = total * concentration * cosine;
    let errors =
        vec![
            loc.map(|i, _| {
                if others(&loc, i) == 0.0 { 0.0 } else { (others(&loc, i) / information).sqrt() }
            })?,
            Dense::scalar(1.0 / (own.deviation * total.sqrt()))?,
        ];
    let free =
        usize::from(task.fixed[1].is_none()) + if task.fixed[0].is_none() { d - 1 } else { 0 };
    task.conclude(vec![loc, Dense::scalar(concentration)?], errors, free)
}
