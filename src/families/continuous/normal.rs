use crate::families::toolkit::*;
use crate::special::gaussian::{normal_quantile, normal_tail};
use crate::tensor::reduce::sum;

family! {
    /// The normal (Gaussian) distribution, with mean `loc` and standard deviation `scale`.
    ///
    /// Density: `exp(-z²/2) / (scale √(2π))`, with `z = (x - loc)/scale`.
    ///
    /// The parameters are SciPy's and PyTorch's `loc` and `scale`, R's `mean` and `sd`, and
    /// ZhuSuan's `mean` and `std` or `logstd`.
    ///
    #[cfg_attr(doc, doc = plot!("normal"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let normal = Normal::new([0.0f32, 1.0], 2.0)?;
    /// let x = normal.sample(&mut Stream::new(10), [1000])?;
    /// assert_eq!(normal.log_prob(&x)?.shape(), [1000, 2]);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Draws use the Box-Muller transform, and `sample_one` Marsaglia and Tsang's ziggurat (2000).
    #[doc(alias("Gaussian", "norm", "dnorm"))]
    pub continuous Normal "normal" {
        /// From the mean and the standard deviation.
        new(loc: Finite as Location, scale: Positive as Scale) = Formulas<false>;
        /// From the mean and the log of the standard deviation.
        from_log_scale(loc: Finite as Location, log_scale: Finite as LogScale) = Formulas<true>;
    }
}

pub struct Formulas<const LOG: bool>;

impl<const LOG: bool> Formulas<LOG> {
    /// The scale as two factors. Its log may be beyond the range of a float's.
    #[inline(always)]
    fn factors<R: Real>(spread: R) -> (R, R) {
        let limit = if R::IS_F32 { 80.0 } else { 700.0 };
        let near = spread.max(-limit).min(limit);
        if LOG {
            (near.exp(), (spread - near).max(-limit).min(limit).exp())
        } else {
            (spread, R::from(1.0))
        }
    }

    #[inline(always)]
    fn standardize<R: Real>([loc, spread]: [R; 2], x: R) -> R {
        let (scale, more) = Self::factors(spread);
        if LOG { standardize(x, loc, scale) / more } else { standardize(x, loc, scale) }
    }

    /// The standardised value, given the terms: the second is the scale if `LOG`, else its reciprocal.
    #[inline(always)]
    fn deviate<R: Real>(params @ [loc, spread]: [R; 2], terms: [R; 2], x: R) -> R {
        if R::FAST {
            (x - loc) / if LOG { terms[1] } else { spread }
        } else {
            Self::standardize(params, x)
        }
    }

    #[inline(always)]
    fn place<R: Real>([loc, spread]: [R; 2], z: R) -> R {
        let (scale, more) = Self::factors(spread);
        scale.mul_add(if LOG { z * more } else { z }, loc)
    }
}

impl<const LOG: bool> Formulas<LOG> {
    /// What the log density and its gradient need of the parameters.
    #[inline(always)]
    fn terms<R: Real>([_, spread]: [R; 2]) -> [R; 2] {
        let scale =
            spread.abs().lt(if R::IS_F32 { 80.0 } else { 700.0 }).pick(spread.exp(), f64::NAN);
        if LOG {
            [spread + HALF_LN_TAU, scale]
        } else {
            [spread.ln() + HALF_LN_TAU, spread.recip()]
        }
    }
}

impl<const LOG: bool> Family<2> for Formulas<LOG> {
    const SUPPORT: Support = Support::REAL;

    #[inline(always)]
    fn log_prob<R: Real>(params: [R; 2], x: R) -> Sum<R> {
        let terms @ [constant, _] = Self::terms(params);
        let z = Self::deviate(params, terms, x);
        Sum::exact((z * -0.5).mul_add(z, -constant))
    }

    #[inline]
    fn sample<D: Draws>(draws: &mut D, [loc, spread]: [D::Column; 2]) -> D::Column {
        let z = draws.noise(Noise::Normal);
        lanes!(draws, |loc, spread, z| Self::place([loc, spread], z))
    }

    #[inline(always)]
    fn tail<R: Real>(params: [R; 2], x: R) -> Tail<R> {
        normal_tail(Self::standardize(params, x))
    }

    #[inline(always)]
    fn quantile<R: Real>(params: [R; 2], level: TailMass<R>) -> R {
        let x = Self::place(params, normal_quantile(level));
        // f32 has no digits to spare for a sum that cancels.
        if R::IS_F32 { (x.abs() * 8.0).ge(params[0].abs()).pick(x, f64::NAN) } else { x }
    }

    fn moment([loc, spread]: [f64; 2], moment: Summary) -> Option<f64> {
        let (scale, ln_scale) = if LOG { (exp(spread), spread) } else { (spread, ln(spread)) };
        Some(match moment {
            Mean | Median | Mode => loc,
            Variance | StdDev => dispersion(moment, scale, 1.0),
            Skewness | Kurtosis => 0.0,
            Entropy => ln_scale + NORMAL_ENTROPY,
        })
    }

    #[inline(always)]
    fn gradient<R: Real>(params: [R; 2], x: R) -> (R, [R; 2]) {
        let terms = Self::terms(params);
        let z = Self::deviate(params, terms, x);
        let stretch = z.mul_add(z, -1.0);
        let [by_loc, by_scale] = match (R::FAST, LOG) {
            (true, false) => [z * terms[1], stretch * terms[1]],
            (true, true) => [z / terms[1], stretch],
            (false, _) => [
                Self::standardize([0.0.into(), params[1]], z),
                if LOG { stretch } else { stretch / params[1] },
            ],
        };
        (-by_loc, [by_loc, by_scale])
    }

    fn quantile_gradient([loc, spread]: [f64; 2], x: f64) -> [f64; 2] {
        [1.0, if LOG { x - loc } else { standardize_one(x, loc, spread) }]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let (mean, deviation) = sample.moments();
        vec![[mean, if LOG { ln(deviation) } else { deviation }]]
    }

    /// The mean and the deviation. Anything but plain rows of an ordinary size is left to the general fit.
    fn estimate(task: &Task<'_>) -> Result<Option<Solution>> {
        if task.free() < 2 || task.data.censored.is_some() {
            return Ok(None);
        }
        let (x, total) = (Dense::of(&task.data.values)?, task.data.total());
        let mean_of = |f: fn(f64) -> f64, centre: f64| {
            Ok::<_, crate::Error>(
                sum(&x.map(|row, x| weighted(task.data.weight(row), f(x - centre)))?) / total,
            )
        };
        let rough = mean_of(|x| x, 0.0)?;
        let mean = rough + mean_of(|gap| gap, rough)?;
        let deviation = mean_of(|gap| gap * gap, mean)?.sqrt();
        let is_ordinary = |size: f64| (1e-60..1e60).contains(&size);
        if !(is_ordinary(deviation) && is_ordinary(total) && deviation > 1e-7 * mean.abs()) {
            return Ok(None);
        }
        let (spread, unit) = if LOG { (ln(deviation), 1.0) } else { (deviation, deviation) };
        let errors = [deviation / total.sqrt(), unit / (2.0 * total).sqrt()];
        let scalars = |pair: [f64; 2]| pair.into_iter().map(Dense::scalar).try_vec_ok();
        let mut estimate = task.conclude(scalars([mean, spread])?, scalars(errors)?, 2)?;
        let variances = [errors[0] * errors[0], 0.0, 0.0, errors[1] * errors[1]];
        estimate.covariance = Some(Dense::from_fn(&[2, 2], |k| variances[k])?);
        Ok(Some(Solution::Found(estimate)))
    }

    fn divergence_across_forms(p: &Member<'_>, q: &Member<'_>) -> Option<Result<f64>> {
        let ([from], [to, spread]) = (p.numbers(), q.numbers());
        let shift = if q.role().is_log() {
            shift_by(from, to, |gap| of::times_exp(gap, -spread))
        } else {
            shift(from, to, spread)
        };
        Some(Ok(between_normals(shift, p.ln_quotient(q))))
    }
}
