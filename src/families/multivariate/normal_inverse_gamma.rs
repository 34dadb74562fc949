use crate::drivers::elementwise::element::Element;
use crate::families::toolkit::*;
use crate::families::weights::ln_gammas;
use crate::special::polygamma::digamma;

family! {
    /// The normal-inverse gamma distribution of a pair `[mean, variance]`: the conjugate prior of a normal. The
    /// variance is an inverse gamma, and given that, the mean is a normal of variance `variance/weight`.
    ///
    /// Density: the product of those two.
    ///
    /// The parameters are the `mu`, `lmbda`, `a` and `b` of SciPy's `normal_inverse_gamma`.
    ///
    #[cfg_attr(doc, doc = plot!("normal_inverse_gamma"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let prior = NormalInverseGamma::new(1.0f64, 2.0, 3.0, 4.0)?;
    /// assert_eq!(prior.mean()?, array![1.0, 2.0].into_dyn());
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is those two in turn.
    #[doc(alias("NormalInvGamma"))]
    pub vector continuous NormalInverseGamma "normal_inverse_gamma" {
        /// From the mean's location and weight, and the concentration and the scale of the inverse gamma.
        new(loc: Finite, weight: Positive, concentration: Positive, scale: Positive) => &Formulas;
    }
}

impl<P: crate::Float> crate::Moments<P> for NormalInverseGamma<P> {}

struct Formulas;

fn params(at: &At<'_>) -> [f64; 4] {
    [0, 1, 2, 3].map(|place| at.rows[place][0])
}

fn variance_law(at: &At<'_>) -> Element<'static> {
    <crate::InverseGamma>::forms()[0].element(&params(at)[2..])
}

/// The mean's distance from the location, in its deviations.
fn deviate([loc, weight, ..]: [f64; 4], event: &[f64]) -> f64 {
    standardize_one(event[0], loc, event[1].sqrt()) * weight.sqrt()
}

/// At each position, the mean less the location, and the variance.
fn draws(frame: &Frame<'_>, source: Source) -> Result<Vec<Wide>> {
    let (logs, normals) =
        (ln_gammas(frame, source, 1, &frame.table(2)?)?, frame.noise(source, 0, 1, Noise::Normal)?);
    let (weights, scales) =
        (frame.table(1)?.spread(logs.shape())?, frame.table(3)?.spread(logs.shape())?);
    let pair = |i: usize| {
        let ln_variance = (ln(scales[i]) - logs[i]).min(f64::MAX);
        [
            Wide::of(normals[i]).times(Wide::from_log(1.0, 0.5 * (ln_variance - ln(weights[i])))),
            Wide::from_log(1.0, ln_variance),
        ]
    };
    (0..logs.len()).flat_map(pair).try_vec()
}

impl Joint for Formulas {
    fn support(&self) -> Support {
        Support::HalfPlane
    }

    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)> {
        Ok((
            Shape::from_slice(&[2]),
            (0..4).map(|place| given.table(place)).collect::<Result<_>>()?,
        ))
    }

    fn log_prob(&self, at: &At<'_>, events: &mut [f64], out: &mut [f64]) -> Result<()> {
        let (params, law) = (params(at), variance_law(at));
        for (event, slot) in events.chunks(2).zip(out) {
            let z = deviate(params, event);
            *slot = law.log_prob(event[1]) + 0.5 * (ln_ratio(params[1], event[1]) - z * z)
                - HALF_LN_TAU;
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
        let (params, law) = (params(at), variance_law(at));
        for (event, weight) in events.chunks_mut(2).zip(weights) {
            let (z, (by_variance, [by_shape, by_scale, ..])) =
                (deviate(params, event), (law.family.gradient)(&law.params, event[1]));
            let (by_loc, excess) = (z / event[1].sqrt() * params[1].sqrt(), 0.5 * z.fma(z, -1.0));
            for (sums, slope) in
                out.iter_mut().zip([by_loc, -excess / params[1], by_shape, by_scale])
            {
                sums[0] += weight * slope;
            }
            event.copy_from_slice(&[-by_loc, by_variance + excess / event[1]]);
        }
        Ok(())
    }

    fn sample(&self, frame: &Frame<'_>, source: Source) -> Result<Dense> {
        let all = self.wide_sample(frame, source)?.unwrap_or_default();
        Dense::from_fn(&crate::tensor::shape::join(frame.shape, &[2]), |k| all[k].value)
    }

    fn wide_sample(&self, frame: &Frame<'_>, source: Source) -> Result<Option<Vec<Wide>>> {
        let (mut all, locs) = (
            draws(frame, source)?,
            frame.table(0)?.spread(&crate::tensor::shape::join(frame.shape, &[1]))?,
        );
        for (pair, &loc) in all
            .chunks_mut(2)
            .zip(&*locs)
            .filter(|(pair, loc)| pair[0].value.is_finite() && **loc != 0.0)
        {
            pair[0] = Wide::of(pair[0].value + loc);
        }
        Ok(Some(all))
    }

    fn wide_log_prob(&self, at: &At<'_>, event: &[Wide]) -> Result<Option<f64>> {
        let ([loc, weight, a, scale], ln_variance) = (params(at), event[1].ln());
        let ln_gap = if event[0].value.is_finite() && loc != 0.0 {
            ln_distance(loc, event[0].value)
        } else {
            event[0].ln()
        };
        let (ln_precision, ln_y) = (ln(weight) - ln_variance, ln(scale) - ln_variance);
        let ln_gamma_part =
            ln_poisson(a, ExtendedFloat::new(exp(ln_y), 0.0, || ln_y)) + ln(a) - ln_variance;
        Ok(Some(
            ln_gamma_part + 0.5 * (ln_precision - exp(2.0 * ln_gap + ln_precision)) - HALF_LN_TAU,
        ))
    }

    fn summary(&self, at: &At<'_>, summary: Summary, i: usize) -> Option<f64> {
        let [loc, weight, a, scale] = params(at);
        let of_variance = |summary| <crate::InverseGamma>::forms()[0].summary(&[a, scale], summary);
        match (summary, i) {
            (Entropy, _) => Some(
                of_variance(Entropy)?
                    + NORMAL_ENTROPY
                    + 0.5 * (ln_ratio(scale, weight) - digamma(a)),
            ),
            (Mode, 1) => Some(scale / (a + 1.5)),
            (_, 1) => of_variance(summary),
            _ => {
                let spread =
                    (scale.sqrt() / a.sqrt() / weight.sqrt()).clamp(f64::from_bits(1), f64::MAX);
                <crate::StudentT>::forms()[0]
                    .summary(&[(2.0 * a).min(f64::MAX), loc, spread], summary)
            }
        }
    }

    fn covariance(&self, at: &At<'_>, _: usize, _: usize) -> Option<f64> {
        Some(if params(at)[2] > 1.5 { 0.0 } else { f64::NAN })
    }
}
