use crate::families::peaked::Peaked;
use crate::families::toolkit::*;

family! {
    /// Fisher's logarithmic series distribution, of the counts from 1.
    ///
    /// Mass: `-p^k / (k ln(1 - p))`, with `p = probs`.
    ///
    /// It is SciPy's `logser` and NumPy's `logseries`.
    ///
    #[cfg_attr(doc, doc = plot!("log_series"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let abundance = LogSeries::new(0.5f64)?;
    /// assert!((abundance.mean_one()? - 1.0 / 2f64.ln()).abs() < 1e-14);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A single distribution with at most 2,048 likely counts is drawn from a table; others as a geometric with a
    /// random chance (Kemp, 1981). Tails are sums of the mass.
    #[doc(alias("logser", "logseries", "Logarithmic"))]
    pub discrete LogSeries "log_series" {
        /// From the ratio that the masses tend to.
        new(probs: OpenProbability) = Formulas;
    }
}

pub struct Formulas;

/// `-ln(1 - p)/p - 1`.
fn excess<R: Real>(p: R) -> R {
    p.lt(1e-17).pick(p * 0.5, -(-p).ln_1p_minus() / p)
}

fn law(p: f64) -> Peaked<impl Fn(f64) -> f64> {
    let ln_p = ln(p);
    Peaked { mode: 1.0, ends: (1.0, f64::INFINITY), log: move |t: f64| t * ln_p - ln_1p(t) }
}

impl Family<1> for Formulas {
    const SUPPORT: Support = Support::Integers(Bound::Fixed(1.0), Bound::INFINITY);
    const HAS_TIES: bool = false;

    fn log_prob<R: Real>([p]: [R; 1], k: R) -> Sum<R> {
        Sum::exact((k - 1.0).mul_add(p.ln(), -k.ln() - excess(p).ln_1p()))
    }

    fn sample<D: Draws>(draws: &mut D, [p]: [D::Column; 1]) -> D::Column {
        let (u, e) = (draws.noise(Noise::Uniform), draws.noise(Noise::Exponential));
        lanes!(draws, |p, u, e| (-e / ln_1m_exp(Signed(u).value() * (-p).ln_1p())).floor() + 1.0)
    }

    fn likely_counts([p]: [f64; 1]) -> Option<(f64, f64)> {
        Some((1.0, 1.0 + ((ln_1p(-p) - 64.0 * LN_2) / ln(p)).ceil()))
    }

    fn exact_tail([p]: [f64; 1], k: f64) -> Tail {
        let ln_total = ln_1p(excess(Number::<f64>(p)).0);
        if p > 0.95 {
            return law(p).tail(ln_total, k);
        }
        // The same sum, without its logs.
        let (mut sum, mut power, mut count) = (0.0, 1.0, 0.0);
        while power > 1e-18 {
            (sum, power, count) = (sum + power / (1.0 + count / (k + 1.0)), power * p, count + 1.0);
        }
        Tail::upper(sum, k * ln(p) - ln_1p(k) - ln_total)
    }

    /// From the geometric tail, or from the harmonic sum before that begins.
    fn guess([p]: [f64; 1], level: TailMass) -> Option<f64> {
        let harmonic = exp(-ln_1p(-p) * exp(level.ln_lower()) - EULER);
        Some(
            harmonic.max((level.flipped().ln_lower() + ln(4.0 - 4.0 * ln_1p(-p))) / ln(p)).max(1.0),
        )
    }

    fn moment([p]: [f64; 1], moment: Summary) -> Option<f64> {
        match moment {
            Mean => Some(1.0 / ((1.0 - p) * (1.0 + excess(Number::<f64>(p)).0))),
            _ => law(p).moment(moment),
        }
    }

    fn gradient<R: Real>([p]: [R; 1], k: R) -> (R, [R; 1]) {
        // The mean less 1, over `p`.
        let (excess, rest) = (excess(p), -p + 1.0);
        let lift = (-rest * p.lt(1e-17).pick(0.5, excess / p) + 1.0) / (rest * (excess + 1.0));
        (0.0.into(), [(k - 1.0) / p - lift])
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 1]> {
        let mean = sample.moments().0;
        vec![[1.0 - 1.0 / (mean * (1.0 + ln(mean)))]]
    }
}
