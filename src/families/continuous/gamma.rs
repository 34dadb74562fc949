use crate::define::task::Estimate;
use crate::families::toolkit::*;
use crate::random::gamma::with_gamma;
use crate::simd::{BLOCK, Native, map_lanes, map_lanes_to};
use crate::special::incomplete::{gamma_guess, gamma_tail};
use crate::special::ordinary_gamma;
use crate::special::polygamma::{digamma_excess, trigamma_excess};
use crate::special::solve::solve;
use crate::special::velocity::gamma_velocity;
use crate::tensor::reduce::sum;
use crate::tensor::walk::Walker;

family! {
    /// The gamma distribution. With a whole `concentration` it is Erlang's.
    ///
    /// Density: `rate^a x^(a-1) exp(-rate x) / Γ(a)`, for `x ≥ 0`, with `a = concentration`.
    ///
    /// The concentration is SciPy's `a`, R's `shape` and ZhuSuan's `alpha`; ZhuSuan's `beta` is the
    /// rate. Pearson's type III, of mean `m`, deviation `s` and skewness `g`, is `Gamma::new(4.0 / (g * g), 1.0)`
    /// under `Affine::new(m - 2.0 * s / g, s * g / 2.0)`.
    ///
    #[cfg_attr(doc, doc = plot!("gamma"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let waits = Gamma::new([2.0, 3.5], 1.0)?.sample(&mut Stream::new(1), [5])?;
    /// assert!(waits.iter().all(|&wait| wait > 0.0));
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Draws use Marsaglia and Tsang's method (2000), in log space below concentration 1.
    #[doc(alias("Erlang", "dgamma", "PearsonIII", "pearson3"))]
    pub continuous Gamma "gamma" {
        /// From the concentration and the rate.
        new(concentration: Positive, rate: Positive as Rate) = Formulas<true>;
        /// From the concentration and the scale, which is `1/rate`.
        from_scale(concentration: Positive, scale: Positive as Scale) = Formulas<false>;
        /// From the mean and the standard deviation.
        from_mean(mean: Positive as Mean, std_dev: Positive) = ByParameters<ByMoments, 2>;
    }
}

pub struct Formulas<const RATE: bool>;

pub struct ByMoments;

impl ChangeOfParameters<2, 2> for ByMoments {
    type Base = Gamma;
    const RELATIONS: &'static [Relation] = &[Relation::Rule(
        "the concentration `(mean/std_dev)²` and the rate `mean/std_dev²` must be within the range of f64",
        |own| {
            Self::parameters([own[0], own[1]].map(Number::<f64>))
                .iter()
                .all(|own| own.0.is_normal())
        },
    )];

    fn parameters<R: Real>([mean, deviation]: [R; 2]) -> [R; 2] {
        [(mean / deviation).square(), mean / deviation / deviation]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        vec![sample.moments().into()]
    }
}

impl<const RATE: bool> Formulas<RATE> {
    /// `x` in units of the scale.
    fn point(unit: f64, x: f64) -> ExtendedFloat {
        if RATE { ExtendedFloat::product(x, unit) } else { ExtendedFloat::quotient(x, unit) }
    }

    pub(crate) fn quantiles<T: Native>(columns: &[&[T]], side: T, out: &mut [T]) -> bool {
        let standard = &mut [T::default(); BLOCK][..out.len()];
        ordinary_gamma::quantiles(columns[0], columns[2], side, standard);
        map_lanes(
            &[standard, columns[1]],
            out,
            #[inline(always)]
            |[y, unit]: [Lane<T>; 2], [], []| if RATE { y / unit } else { y * unit },
        )
    }

    fn ln_rate(unit: f64) -> f64 {
        if RATE { ln(unit) } else { -ln(unit) }
    }
}

impl<const RATE: bool> Family<2> for Formulas<RATE> {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    #[inline(always)]
    fn log_prob<R: Real>([a, unit]: [R; 2], x: R) -> Sum<R> {
        let terms = gamma_terms(a, if RATE { unit } else { unit.recip() });
        gamma_density(a, terms, if RATE { x * unit } else { x / unit })
    }

    fn exact_log_prob([a, unit]: [f64; 2], x: f64) -> Option<f64> {
        Some(ln_gamma_density(a, Self::point(unit, x)) + Self::ln_rate(unit))
    }

    #[inline]
    fn sample<D: Draws>(draws: &mut D, [a, unit]: [D::Column; 2]) -> D::Column {
        with_gamma(
            draws,
            a,
            |draws, g| lanes!(draws, |g, unit| if RATE { g / unit } else { g * unit }),
            |draws, ln_g| {
                let shift = lanes!(draws, |unit| if RATE { -unit.ln() } else { unit.ln() });
                lanes!(draws, |ln_g, shift| (ln_g + shift).exp())
            },
        )
    }

    #[inline(always)]
    fn tail<R: Real>([a, unit]: [R; 2], x: R) -> Tail<R> {
        ordinary_gamma::tail(a, if RATE { x * unit } else { x / unit })
    }

    fn exact_tail([a, unit]: [f64; 2], x: f64) -> Tail {
        gamma_tail(a, Self::point(unit, x))
    }

    fn guess([a, unit]: [f64; 2], level: TailMass) -> Option<f64> {
        Some(if RATE { gamma_guess(a, level) / unit } else { gamma_guess(a, level) * unit })
    }

    fn link([a, unit]: [Dual; 2]) -> Option<Link> {
        Link::new(
            Coordinate::LOG,
            Latent::LogGamma(a),
            if RATE { -unit.ln() } else { unit.ln() },
            1.0,
        )
    }

    fn moment([a, unit]: [f64; 2], moment: Summary) -> Option<f64> {
        let scaled = |y: f64| if RATE { y / unit } else { y * unit };
        Some(match moment {
            Mean => scaled(a),
            Variance => scaled(scaled(a)),
            StdDev => scaled(a.sqrt()),
            Skewness => 2.0 / a.sqrt(),
            Kurtosis => 6.0 / a,
            Median => return None,
            Mode => scaled((a - 1.0).max(0.0)),
            Entropy => gamma_entropy(a, 1.0) - Self::ln_rate(unit),
        })
    }

    #[inline(always)]
    fn gradient<R: Real>([a, unit]: [R; 2], x: R) -> (R, [R; 2]) {
        let [inverse, _] = gamma_terms(a, if RATE { unit } else { unit.recip() });
        let lift = digamma_minus_ln_1p(a);
        let factor = if RATE { a / unit } else { unit.recip() };
        let (y, rate) = if RATE { (x * unit, unit) } else { (x / unit, factor) };
        let ln_mean = if R::FAST { (y * inverse).ln() } else { ln_product(x, rate * inverse) };
        (
            div_or_zero(a - 1.0, x) - rate,
            [ln_mean - lift, if RATE { factor - x } else { (y - a) * factor }],
        )
    }

    fn quantile_gradient([a, unit]: [f64; 2], x: f64) -> [f64; 2] {
        [x * gamma_velocity(a, Self::point(unit, x)), if RATE { -x } else { x } / unit]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let (mean, deviation) = sample.moments();
        let a = (mean / deviation) * (mean / deviation);
        let rate = sample.fixed(0).unwrap_or(a) / mean;
        vec![[a, if RATE { rate } else { 1.0 / rate }]]
    }

    fn divergence_across_forms(p: &Member<'_>, q: &Member<'_>) -> Option<Result<f64>> {
        Some(Ok(Pair::new(p.params[0][0], q.params[0][0]).of_gammas(p.ln_rates(q))))
    }

    fn estimate(task: &Task<'_>) -> Result<Option<Solution>> {
        Ok(in_one_pass::<RATE>(task)?.map(Solution::Found))
    }
}

/// `a + ln(gamma(a)) + (power - a) digamma(a)`, less the terms that cancel. With `power` 1 it is
/// the entropy at rate 1; a power of the variable shifts `power`.
pub(crate) fn gamma_entropy(a: f64, power: f64) -> f64 {
    HALF_LN_TAU + (power - 0.5) * ln(a) + remainder(a) + (power - a) * digamma_excess(a)
}

/// Some rows, by their total weight, their mean, and the log of that less the mean of their logs.
#[derive(Clone, Copy)]
struct Sums {
    total: f64,
    mean: f64,
    gap: f64,
}

impl Sums {
    /// Each part adds its own gap and that of its mean, so nothing cancels at any concentration.
    fn merged(self, other: Self) -> Self {
        let total = self.total + other.total;
        let mean = self.mean + (other.mean - self.mean) * (other.total / total);
        let part = |own: Self| {
            let rise = (own.mean - mean) / mean;
            own.total / total
                * (own.gap
                    - if rise > -0.5 { ln_1p_minus(rise) } else { ln_ratio(own.mean, mean) - rise })
        };
        Self { total, mean, gap: part(self) + part(other) }
    }
}

/// The fit from sums that take one pass over the data. `None` for fixed parameters and censored rows,
/// and for data that are at fault, which the general fit then names.
fn in_one_pass<const RATE: bool>(task: &Task<'_>) -> Result<Option<Estimate>> {
    if task.fixed.iter().any(Option::is_some) || task.data.censored.is_some() {
        return Ok(None);
    }
    let (ones, mut all) = ([1.0; BLOCK], None::<Sums>);
    Walker::new(&[&task.data.values], &[task.data.len()])?.blocks::<f64>(
        0..task.data.len(),
        1,
        &mut |block| {
            let (x, weights) = (
                block.inputs[0],
                task.data
                    .weights
                    .map_or(&ones[..block.len], |weights| &weights[block.start..][..block.len]),
            );
            let (total, len) = (sum(weights), block.len);
            map_lanes_to(
                &[x, weights],
                len,
                block.spare,
                #[inline(always)]
                |[x, weight]: [Lane<f64>; 2], []| [weight.times_log(x)],
            );
            let mean = sum(&block.spare[0].0[..len]) / total;
            map_lanes_to(
                &[x, weights],
                len,
                block.spare,
                #[inline(always)]
                |[x, weight]: [Lane<f64>; 2], []| {
                    [weight
                        .times_log(x.gt(0.0).pick(ln_gap((x - mean) / mean, x / mean), f64::NAN))]
                },
            );
            let own = Sums { total, mean, gap: -sum(&block.spare[0].0[..len]) / total };
            all = if total == 0.0 { all } else { Some(all.map_or(own, |all| all.merged(own))) };
            Ok(())
        },
    )?;
    // Below this the gap is the rounding of the mean, and the data are constant.
    let Some(Sums { total, mean, gap }) =
        all.filter(|all| (1e-27..f64::INFINITY).contains(&all.gap))
    else {
        return Ok(None);
    };
    let a = solve((0.0, f64::INFINITY), 0.5 / gap, &mut |a| {
        (ln_ratio(gap, -digamma_excess(a)), trigamma_excess(a) / (a * a) / -digamma_excess(a))
    });
    let (unit, sign) = if RATE { (a / mean, 1.0) } else { (mean / a, -1.0) };
    // In logs, the estimates of the concentration and of the mean are independent.
    let (by_shape, by_mean) = (1.0 / (total * trigamma_excess(a)), 1.0 / (total * a));
    let covariance =
        [a * a * by_shape, sign * a * unit * by_shape, unit * unit * (by_shape + by_mean)];
    let numbers = |pair: [f64; 2]| pair.into_iter().map(Dense::scalar).collect::<Result<Vec<_>>>();
    Ok(Some(Estimate {
        values: numbers([a, unit])?,
        errors: numbers([a * by_shape.sqrt(), unit * (by_shape + by_mean).sqrt()])?,
        covariance: Some(Dense::from_fn(&[2, 2], |k| covariance[k.div_ceil(2)])?),
        log_likelihood: total
            * (0.5 * ln(a) - HALF_LN_TAU - remainder(a) - ln(mean) - (a - 1.0) * gap),
        free: 2,
        fault: None,
    }))
}
