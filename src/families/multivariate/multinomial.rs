use crate::families::toolkit::*;
use crate::families::weights::between_classes;
use crate::families::weights::{
    add_class_slopes, are_counts, masses, rest_of, share_out, take_counts, unit_slope,
};
use crate::simd::map_lanes;
use crate::special::quadrature::sum_outward;
use crate::tensor::reduce::sum;

family! {
    /// The multinomial distribution: how often each class comes up in `total_count` trials.
    ///
    /// Mass: `n! Π p^k/k!`, with `n = total_count` and `p` the normalised weights.
    ///
    /// The parameters are SciPy's `n` and `p`, R's `size` and `prob`, and ZhuSuan's `n_experiments`
    /// and `logits`.
    ///
    #[cfg_attr(doc, doc = plot!("multinomial"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let votes = Multinomial::new(1_000_000_000, [0.5, 0.3, 0.2])?;
    /// assert_eq!(votes.sample(&mut Stream::new(1), ())?.sum(), 1_000_000_000);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw splits the classes in halves, with a binomial draw for each split, so its time does
    /// not grow with the count.
    #[doc(alias("dmultinom"))]
    pub vector discrete Multinomial "multinomial" {
        /// From the number of trials and weights, which need not add up to 1.
        new([total_count: Count] probs[1]: NonNegative as Weights) => &Formulas::<false>;
        /// From the logs of the weights. Minus infinity rules a class out.
        from_logits([total_count: Count] logits[1]: LogWeight as LogWeights) => &Formulas::<true>;
    }
}

impl<P: crate::Float, S: crate::Element> crate::Moments<P, S> for Multinomial<P, S> {}

/// With `ONE`, there is one trial and no parameter for their number.
pub(super) struct Formulas<const LOG: bool, const ONE: bool = false>;

/// The masses, their logs and the number of trials.
fn parts<'a>(at: &At<'a>) -> (&'a [f64], &'a [f64], f64) {
    (at.rows[0], at.rows[1], at.rows[2][0])
}

fn mean(n: f64, p: f64, ln_p: f64) -> ExtendedFloat {
    let point = ExtendedFloat::product(n, if p.is_normal() { p } else { 0.0 });
    ExtendedFloat::new(point.value, point.rest, || ln(n) + ln_p)
}

/// One class against the others.
fn chance(at: &At<'_>, i: usize) -> Chance {
    let (p, logs, _) = parts(at);
    let ln_q = match rest_of(p, 1.0, i) {
        ..1e-280 => of::ln_add_exp(
            crate::special::ln_sum_exp(&logs[..i]),
            crate::special::ln_sum_exp(&logs[i + 1..]),
        ),
        q @ ..0.5 => ln(q),
        _ => ln_1p(-p[i]),
    };
    Chance::new([p[i], rest_of(p, 1.0, i)], [logs[i], ln_q])
}

/// The mean of a non-negative function of a binomial count.
fn expectation(n: f64, x: Chance, f: &dyn Fn(f64) -> f64) -> f64 {
    let peak = (n * x.p).floor();
    let term = |k: f64| {
        Some(exp(ln_binomial(k, n - k, x)))
            .filter(|mass| *mass > 0.0)
            .map_or(0.0, |mass| mass * f(k))
    };
    sum_outward(&|t| term(peak + t), n - peak) + sum_outward(&|t| term(peak - 1.0 - t), peak - 1.0)
}

fn entropy(at: &At<'_>) -> f64 {
    let n = parts(at).2;
    let classes = || (0..at.width()).map(|i| chance(at, i));
    if classes().any(|x| n * x.q < 10.0) {
        // Nearly certain, so the likeliest class's factorial is cancelled against that of n.
        let of_class = |x: Chance| {
            let falling = |m: f64| m * ln(n - m + 1.0) + ln_rising_excess(n - m + 1.0, m);
            let factorials = if x.p > 0.5 {
                -expectation(n, x.flipped(), &falling)
            } else {
                expectation(n, x, &ln_gamma_1p)
            };
            factorials - times_log(n * x.p, x.ln_p)
        };
        return classes().map(of_class).sum::<f64>()
            - if classes().any(|x| x.p > 0.5) { 0.0 } else { ln_gamma_1p(n) };
    }
    // The counts are independent Poissons, given their sum.
    let of_class = |x: Chance| match n * x.p {
        rate @ 1e11.. => HALF_LN_TAU + 0.5 * (ln(rate) + x.q),
        _ => expectation(n, x, &|k| -ln_poisson(k, mean(n, x.p, x.ln_p))),
    };
    classes().map(of_class).sum::<f64>() + ln_poisson(n, ExtendedFloat::exact(n))
}

impl<const LOG: bool, const ONE: bool> Joint for Formulas<LOG, ONE> {
    fn support(&self) -> Support {
        Support::Partitions(if ONE { Bound::Fixed(1.0) } else { Bound::Parameter("total_count") })
    }

    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)> {
        let (event, mut tables) = masses::<LOG>(given)?;
        tables.push(if ONE { Dense::from_fn(&[1], |_| 1.0)? } else { given.table(0)? });
        tables.push(if LOG { Dense::zeros(&[0])? } else { given.table(usize::from(!ONE))? });
        Ok((event, tables))
    }

    /// The counts are independent Poissons, given their sum.
    fn log_prob(&self, at: &At<'_>, events: &mut [f64], out: &mut [f64]) -> Result<()> {
        let ((p, logs, n), width) = (parts(at), at.width());
        let mut terms = Dense::zeros(&[events.len()])?;
        if n > 1.0 {
            let mut means = Dense::zeros(&[events.len()])?;
            means
                .iter_mut()
                .zip(p.iter().cycle())
                .for_each(|(mean, &p)| *mean = if p.is_normal() { n * p } else { 0.0 });
            map_lanes(
                &[events, &means],
                &mut terms,
                #[inline(always)]
                |[k, mean]: [Lane<f64, true>; 2], [], []| {
                    k.eq(0.0).pick(-mean, poisson_mass(k, mean).checked())
                },
            );
        }
        let whole = ln_poisson(n, ExtendedFloat::exact(n));
        for ((event, terms), slot) in events.chunks(width).zip(terms.chunks_mut(width)).zip(out) {
            *slot = match event.iter().position(|&k| k == n) {
                _ if !are_counts(event) || sum(event) != n => f64::NEG_INFINITY,
                // Only here can the result be near 0.
                Some(i) => times_log(n, logs[i]),
                None => {
                    for (i, term) in terms.iter_mut().enumerate().filter(|pair| pair.1.is_nan()) {
                        *term = ln_poisson(event[i], mean(n, p[i], logs[i]));
                    }
                    sum(terms) - whole
                }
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
        let unit = (!LOG).then(|| unit_slope(at.rows[3], at.rows[1]));
        add_class_slopes(&take_counts(events, weights, at.width())?, at.rows[1], unit, out[0]);
        Ok(())
    }

    fn vanishing_slope(&self, at: &At<'_>, event: &[f64]) -> Option<(usize, f64)> {
        let (p, logs, n) = parts(at);
        let mut barred =
            (0..event.len()).filter(|&i| event[i] > 0.0 && logs[i] == f64::NEG_INFINITY);
        let class = barred.next().filter(|&i| event[i] == 1.0 && barred.next().is_none())?;
        if LOG || !are_counts(event) || sum(event) != n {
            return None;
        }
        // As independent Poissons given their sum, in which the barred class has the slope `n`.
        let others = (0..event.len())
            .filter(|&i| i != class)
            .map(|i| ln_poisson(event[i], mean(n, p[i], logs[i])));
        let ln_slope = ln(n) + others.sum::<f64>() - ln_poisson(n, ExtendedFloat::exact(n));
        Some((class, ln_slope + ln(unit_slope(at.rows[3], logs))))
    }

    fn sample(&self, frame: &Frame<'_>, source: Source) -> Result<Dense> {
        share_out(frame, source, frame.table(2)?, &frame.table(0)?)
    }

    fn summary(&self, at: &At<'_>, summary: Summary, i: usize) -> Option<f64> {
        let ((_, logs, n), x) = (parts(at), chance(at, i));
        match summary {
            Entropy => Some(if n == 0.0 { 0.0 } else { entropy(at) + 0.0 }),
            Mode if ONE => Some(f64::from(
                (0..logs.len()).rev().max_by(|&j, &k| logs[j].total_cmp(&logs[k])) == Some(i),
            )),
            Mode => None,
            _ if x.p.min(x.q) > 1e-3 => <crate::Binomial>::forms()[0].summary(&[n, x.p], summary),
            _ => <crate::Binomial>::forms()[1].summary(&[n, x.ln_p - x.ln_q], summary),
        }
    }

    fn covariance(&self, at: &At<'_>, i: usize, j: usize) -> Option<f64> {
        let (p, _, n) = parts(at);
        Some(0.0 - n * p[i] * p[j])
    }

    fn divergence(&self, p: &Member<'_>, q: &Member<'_>) -> Option<Result<f64>> {
        Some(match ONE {
            true => between_classes(p, q),
            false if p.params[0] == q.params[0] => {
                between_classes(p, q).map(|each| times_log(p.params[0][0], each))
            }
            false => Ok(f64::INFINITY),
        })
    }
}
