use crate::define::observations::keeps_growing;
use crate::families::toolkit::*;
use crate::special::solve::least_count;

family! {
    /// The integers from `low` to `high`, both included, each equally likely.
    ///
    /// Mass: `1/(high - low + 1)`.
    ///
    /// SciPy's `randint` excludes its `high`, so that is `high + 1`.
    ///
    #[cfg_attr(doc, doc = plot!("discrete_uniform"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let die = DiscreteUniform::new(1, 6)?;
    /// assert_eq!(die.cdf_one(3)?, 0.5);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A single short range is drawn from a table. Others scale a uniform, with rejection where the
    /// range is so wide that rounding would show.
    #[doc(alias("randint"))]
    pub integral DiscreteUniform "discrete_uniform" {
        /// From the two ends, with `low ≤ high`.
        new([low: Integer, high: Integer]) = Formulas;
    }
}

pub struct Formulas;

/// Up to this many counts, one uniform picks among them, with a bias below 2^-30.
const FEW: f64 = (1 << 22) as f64;
const DIGIT: f64 = (1 << 27) as f64;

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::Integers(Bound::Parameter("low"), Bound::Parameter("high"));

    const RELATIONS: &'static [Relation] = &[Relation::AtMost(0, 1)];

    #[inline(always)]
    fn bounds<R: Real>([low, high]: [R; 2]) -> (R, R) {
        (low, high)
    }

    #[inline(always)]
    fn log_prob<R: Real>([low, high]: [R; 2], k: R) -> Sum<R> {
        let constant = R::from(0.0) - (high - low + 1.0).ln();
        // Adding `k * 0` passes on a NaN.
        Sum::exact(k.mul_add(0.0, constant))
    }

    fn sample<D: Draws>(draws: &mut D, [low, high]: [D::Column; 2]) -> D::Column {
        let many = lanes!(draws, |low, high| high - low - FEW);
        draws.either(
            many,
            |draws| {
                let high = lanes!(draws, |low, high| (high - low).gt(FEW).pick(high, low + FEW));
                let stride = lanes!(draws, |low, high| {
                    let (mantissa, exponent) = (high - low).decompose();
                    (exponent + mantissa.lt(1.0).pick(0.0, 1.0)).power_of_two() / DIGIT
                });
                // A stride below 1 spends fewer bits of the first digit.
                let noise = [Noise::Uniform, Noise::Uniform];
                draws.reject_plainly([low, high, stride], noise, |[low, high, stride], [u, v]| {
                    // Two digits of a draw below the least power of two that is enough; NaN past `high`.
                    let start = low
                        + ((Signed(u).value() * DIGIT).floor().min(DIGIT - 1.0) * stride).floor();
                    let step = (Signed(v).value() * stride).floor();
                    (step.lt(stride.max(1.0)) & step.le(high - start)).pick(start + step, f64::NAN)
                })
            },
            |draws| {
                let u = draws.noise(Noise::Uniform);
                lanes!(draws, |low, high, u| (u.abs() * (high - low + 1.0)).floor().copysign(u)
                    + u.gt(0.0).pick(low, high))
            },
        )
    }

    fn samples_in_f64([low, high]: [Extent; 2]) -> bool {
        high.high - low.low > 256.0 || high.high.max(-low.low) > FEW
    }

    fn likely_counts([low, high]: [f64; 2]) -> Option<(f64, f64)> {
        Some((low, high))
    }

    fn tail<R: Real>([low, high]: [R; 2], k: R) -> Tail<R> {
        let (count, unused) = (high - low + 1.0, R::from(0.0));
        Tail::of(Chance::new([(k - low + 1.0) / count, (high - k) / count], [unused, unused]))
    }

    fn quantile<R: Real>([low, high]: [R; 2], level: TailMass<R>) -> R {
        let steps = (level.mass.abs() * (high - low + 1.0)).floor();
        level.in_upper().pick(high - steps, low + steps)
    }

    fn moment([low, high]: [f64; 2], moment: Summary) -> Option<f64> {
        let (width, count) = (high - low, high - low + 1.0);
        Some(match moment {
            Mean => low.midpoint(high),
            Variance | StdDev => dispersion(moment, 1.0, width * (width + 2.0) / 12.0),
            Skewness => 0.0,
            Kurtosis => -1.2 * (count * count + 1.0) / (width * (width + 2.0)),
            Median => (low as i64 + high as i64).div_euclid(2) as f64,
            Mode => low,
            Entropy => ln(count),
        })
    }

    fn gradient<R: Real>(_: [R; 2], _: R) -> (R, [R; 2]) {
        (0.0.into(), [0.0.into(); 2])
    }

    fn divergence(p: [f64; 2], q: [f64; 2]) -> Option<f64> {
        Some(between_uniforms(p, q, 1.0))
    }

    /// The ends of a discrete uniform. Censored rows may pull one beyond the outermost row.
    fn estimate(task: &Task<'_>) -> Result<Option<Solution>> {
        task.check()?;
        let (low, high) = Sample::of(task)?.ends();
        let mut ends = [task.fixed_number(0).unwrap_or(low), task.fixed_number(1).unwrap_or(high)];
        for place in [0, 1, 0, 1]
            .into_iter()
            .filter(|&place| task.data.censored.is_some() && task.fixed[place].is_none())
        {
            let moved = |steps: f64| {
                if place == 0 { [low - steps, ends[1]] } else { [ends[0], high + steps] }
            };
            let at =
                |steps: f64| {
                    task.data.value(&task.build(&[
                        Dense::scalar(moved(steps)[0])?,
                        Dense::scalar(moved(steps)[1])?,
                    ])?)
                };
            let steps = least_count(
                (0.0, 1e15),
                0.0,
                &|steps| !matches!((at(steps), at(steps + 1.0)), (Ok(here), Ok(next)) if next > here),
            );
            ends = if steps < 1e6 * (high - low + 1.0) {
                moved(steps)
            } else {
                return Err(keeps_growing("the range widens"));
            };
        }
        task.solved(vec![Dense::scalar(ends[0])?, Dense::scalar(ends[1])?], Vec::new(), task.free())
    }
}
