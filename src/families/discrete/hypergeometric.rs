use crate::families::lattice::{count_entropy, summed_tail};
use crate::families::toolkit::*;
use crate::random::counts::F32_MEAN_LIMIT;
use crate::special::quadrature::sum_outward;
use crate::special::solve::least_count;

family! {
    /// The hypergeometric distribution: the successes among `draws` taken without replacement from
    /// a `population` that holds `successes`.
    ///
    /// Mass: `C(K, k) C(N - K, n - k) / C(N, n)`, for the three parameters `N`, `K` and `n`.
    ///
    /// They are SciPy's `M`, `n` and `N`. R's `m`, `n` and `k` are `K`, `N - K` and `n`.
    ///
    #[cfg_attr(doc, doc = plot!("hypergeometric"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let aces = Hypergeometric::new(52, 4, 2)?;
    /// assert!((aces.prob_one(2)? - 1.0 / 221.0).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A single distribution with at most 2,048 likely counts is drawn from a table; others by the
    /// ratio of uniforms (Stadlober, 1990). Tails and entropy are sums of the mass.
    #[doc(alias("hypergeom", "dhyper"))]
    pub integral Hypergeometric "hypergeometric" {
        /// From the three counts. Neither of the last two may exceed the population.
        new([population: Count, successes: Count, draws: Count]) = Formulas;
    }
}

pub struct Formulas;

/// The two-by-two table with `k` drawn successes.
pub(super) fn cells<R: Copy + std::ops::Sub<Output = R>>(
    [all, marked, drawn]: [R; 3],
    k: R,
) -> [R; 4] {
    [k, marked - k, drawn - k, (all - marked) - (drawn - k)]
}

/// The means of those cells.
fn means<R: Real>([all, marked, drawn]: [R; 3]) -> [R; 4] {
    let (share, rest) = (drawn / all, (all - drawn) / all);
    [marked * share, marked * rest, (all - marked) * share, (all - marked) * rest]
}

/// The log of four Poisson masses. Given its margins, the table is that of independent Poissons.
fn ln_poissons<R: Real>(counts: [R; 4], means: [R; 4]) -> Sum<R> {
    let (mut sum, mut product) = (Sum::of(R::from(-4.0 * HALF_LN_TAU)), R::from(1.0));
    unroll!(i in [0 1 2 3] {
        let next = counts[i] + 1.0;
        sum = sum + power_term(counts[i], next, means[i] * next.recip()) - next.stirling_remainder();
        product = product * next;
    });
    sum - product.ln() * 0.5
}

/// The log mass at `k + offset`, with each cell's distance from its mean exact.
fn ln_mass(params @ [all, marked, drawn]: [f64; 3], k: f64, offset: f64) -> f64 {
    let gap = (k as i128 * all as i128 - marked as i128 * drawn as i128) as f64 / all + offset;
    let (mut sum, mut product) = (0.0, 1.0);
    // ln(m!) - m ln(m) + m, with the logs gathered into one.
    let mut stirling = |m: f64, sign: f64| {
        product *= if m == 0.0 {
            1.0
        } else if sign > 0.0 {
            TAU * m
        } else {
            1.0 / (TAU * m)
        };
        if m == 0.0 { 0.0 } else { sign * remainder(m) }
    };
    for ((count, mean), sign) in cells(params, k)
        .into_iter()
        .zip(means(params.map(Number::<f64>)))
        .zip([1.0, -1.0, -1.0, 1.0])
    {
        let count = count + sign * offset;
        sum += stirling(count, -1.0) - deviance(count, ExtendedFloat::exact(mean.0), -sign * gap);
    }
    sum += [marked, all - marked, drawn, all - drawn].map(|m| stirling(m, 1.0)).iter().sum::<f64>()
        + stirling(all, -1.0);
    sum + 0.5 * ln(product)
}

fn mode([all, marked, drawn]: [f64; 3]) -> f64 {
    (((marked as i128 + 1) * (drawn as i128 + 1) - 1) / (all as i128 + 2)) as f64
}

fn variance<R: Real>(params @ [all, ..]: [R; 3]) -> R {
    let [both, _, _, neither] = means(params);
    both * neither / (all - 1.0)
}

impl Family<3> for Formulas {
    const SUPPORT: Support = Support::Integers(
        Bound::Derived("max(0, successes + draws - population)"),
        Bound::Derived("min(successes, draws)"),
    );

    const RELATIONS: &'static [Relation] = &[Relation::AtMost(1, 0), Relation::AtMost(2, 0)];

    fn bounds<R: Real>([all, marked, drawn]: [R; 3]) -> (R, R) {
        ((drawn - (all - marked)).max(0.0), marked.min(drawn))
    }

    fn log_prob<R: Real>(params @ [all, marked, drawn]: [R; 3], k: R) -> Sum<R> {
        let ([a, b, c, d], margins) = (means(params), [marked, all - marked, drawn, all - drawn]);
        let constant = poisson_mass(all, all).value - ln_poissons(margins, margins).value;
        (ln_poissons(cells(params, k), [a, b, c, d]) + constant).unless_near_certain()
    }

    fn exact_log_prob(params: [f64; 3], k: f64) -> Option<f64> {
        let (low, high) = Self::ends(params);
        let own = if low == high { return Some(0.0) } else { ln_mass(params, k, 0.0) };
        // A log near 0 is found from the mass of the other counts.
        let others = |sign: f64, room: f64| {
            sum_outward(&|t| exp(ln_mass(params, k, sign * (t + 1.0))), room - 1.0)
        };
        Some(if own < -0.5 { own } else { ln_1p(-others(1.0, high - k) - others(-1.0, k - low)) })
    }

    fn smooth_log_prob(params: [f64; 3], k: f64, offset: f64) -> Option<f64> {
        Some(ln_mass(params, k, offset))
    }

    fn sample<D: Draws>(draws: &mut D, [all, marked, drawn]: [D::Column; 3]) -> D::Column {
        let low = lanes!(draws, |all, marked, drawn| Self::bounds([all, marked, drawn]).0);
        let room = lanes!(draws, |marked, drawn, low| marked.min(drawn) - low);
        // A table with one possible count is drawn as a stand-in, and then replaced.
        let all = lanes!(draws, |all, room| room.gt(0.0).pick(all, 2.0));
        let [marked, drawn] =
            [marked, drawn].map(|count| lanes!(draws, |count, room| room.gt(0.0).pick(count, 1.0)));
        let width = lanes!(draws, |all, marked, drawn| (variance([all, marked, drawn]) + 0.5)
            .sqrt()
            .mul_add(1.715_527_769_921_413_5, 0.898_916_162_058_898_9));
        let peak = lanes!(draws, |all, marked, drawn| {
            let (params, (low, high)) = ([all, marked, drawn], Self::bounds([all, marked, drawn]));
            let mode = ((marked + 1.0) * (drawn + 1.0) / (all + 2.0)).floor().max(low).min(high);
            ln_poissons(cells(params, mode), means(params)).value
        });
        let count = draws.reject_plainly(
            [all, marked, drawn, width, peak],
            [Noise::Uniform, Noise::Uniform],
            |[all, marked, drawn, width, peak], [u, v]| {
                let (params, height) = ([all, marked, drawn], Signed(u).value());
                let (mean, (low, high)) = (means(params)[0], Self::bounds(params));
                let k = mean.floor() + width.mul_add(v / height, mean - mean.floor() + 0.5).floor();
                let is_under = height
                    .square()
                    .le((ln_poissons(cells(params, k), means(params)).value - peak).exp());
                (k.ge(low) & k.le(high) & is_under).pick(k, f64::NAN)
            },
        );
        lanes!(draws, |count, low, room| room.gt(0.0).pick(count, low))
    }

    fn samples_in_f64([all, ..]: [Extent; 3]) -> bool {
        all.high > F32_MEAN_LIMIT
    }

    fn likely_counts(params: [f64; 3]) -> Option<(f64, f64)> {
        let ((low, high), lanes) = (Self::ends(params), params.map(Number::<f64>));
        poisson_span(mode(params), variance(lanes).0.max(0.0) + 1.0, high)
            .map(|(first, last)| (first.max(low), last))
    }

    fn exact_tail(params: [f64; 3], k: f64) -> Tail {
        summed_tail(
            &|k, offset| ln_mass(params, k, offset),
            Self::ends(params),
            mode(params),
            mode(params),
            k,
        )
    }

    fn moment(params @ [all, marked, drawn]: [f64; 3], moment: Summary) -> Option<f64> {
        let ((low, high), variance, mode) =
            (Self::ends(params), variance(params.map(Number::<f64>)).0, mode(params));
        let lean = (all - 2.0 * marked) * (all - 2.0 * drawn);
        let skewness = if lean == 0.0 { 0.0 } else { lean / (all * (all - 2.0) * variance.sqrt()) };
        let spread = all * (all + 1.0) - 6.0 * (marked * (all - marked) + drawn * (all - drawn));
        let kurtosis = if high - low == 1.0 {
            skewness * skewness - 2.0
        } else {
            (spread / variance + 6.0 * (5.0 * all - 6.0)) / ((all - 2.0) * (all - 3.0))
        };
        Some(match moment {
            Mean => marked * drawn / all,
            Variance | StdDev => dispersion(moment, 1.0, variance),
            Skewness => skewness,
            Kurtosis => kurtosis,
            Median => return None,
            Mode => mode,
            Entropy => {
                let peak = Self::exact_log_prob(params, mode)?;
                let log = |t: f64| if t == 0.0 { peak } else { ln_mass(params, mode, t) };
                count_entropy(
                    &log,
                    [mode - low, high - mode],
                    [variance.sqrt(), skewness, kurtosis],
                )
            }
        })
    }

    fn gradient<R: Real>(_: [R; 3], _: R) -> (R, [R; 3]) {
        (0.0.into(), [0.0.into(); 3])
    }

    /// The successes in the population, in which the likelihood has one peak.
    fn estimate(task: &Task<'_>) -> Result<Option<Solution>> {
        task.check()?;
        let (Some(population), Some(draws)) = (&task.fixed[0], &task.fixed[2]) else {
            return Err(error!(
                Parameter,
                "`population` and `draws` cannot be estimated, so they must be fixed"
            ));
        };
        let (sample, values) = (Sample::of(task)?, |successes: f64| {
            Ok::<_, crate::Error>(vec![
                population.try_clone()?,
                Dense::scalar(successes)?,
                draws.try_clone()?,
            ])
        });
        let at = |successes: f64| {
            values(successes)
                .and_then(|values| task.data.value(&task.build(&values)?))
                .unwrap_or(f64::NEG_INFINITY)
        };
        let (least, most) = (
            sample.ends().1.min(population[0]),
            population[0] - (draws[0] - sample.ends().0).max(0.0),
        );
        let best = least_count(
            (least, most.max(least)),
            sample.moments().0 / draws[0] * population[0],
            &|k| at(k + 1.0) <= at(k),
        );
        task.solved(values(best)?, Vec::new(), task.free())
    }
}
