use crate::families::toolkit::*;

family! {
    /// The triangular distribution: a density that rises in a line from `low` to `mode`, and falls
    /// in a line to `high`.
    ///
    /// Density: `2 r/(high - low)`, with `r = (x - low)/(mode - low)` below the mode, 1 at it, and
    /// `(high - x)/(high - mode)` above.
    ///
    /// SciPy's `loc` is `low`, its `scale` is `high - low`, and its `c` is `(mode - low)/scale`.
    ///
    #[cfg_attr(doc, doc = plot!("triangular"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let estimate = Triangular::new(1.0f64, 2.0, 6.0)?;
    /// assert!((estimate.mean()?[[]] - 3.0).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Draws invert the cdf.
    #[doc(alias("triang"))]
    pub continuous Triangular "triangular" {
        /// From the three corners, with `low ≤ mode ≤ high` and `low < high`.
        new(low: Finite, mode: Finite as Kink, high: Finite) = Formulas;
    }
}

pub struct Formulas;

/// On the side of the mode that `x` is on: its distance from that end, and the side's width.
#[inline(always)]
fn slope<R: Real>([low, mode, high]: [R; 3], x: R) -> (R::Mask, R, R) {
    let rising = x.lt(mode) | mode.eq(high);
    (rising, rising.pick(x - low, high - x), rising.pick(mode - low, high - mode))
}

impl Family<3> for Formulas {
    const SUPPORT: Support = Support::Interval(Bound::Parameter("low"), Bound::Parameter("high"));

    const RELATIONS: &'static [Relation] =
        &[Relation::Below(0, 2), Relation::AtMost(0, 1), Relation::AtMost(1, 2)];

    #[inline(always)]
    fn bounds<R: Real>([low, _, high]: [R; 3]) -> (R, R) {
        (low, high)
    }

    #[inline(always)]
    fn log_prob<R: Real>([low, mode, high]: [R; 3], x: R) -> Sum<R> {
        let constant =
            (high - low).is_finite().pick((high - low).ln() - LN_2, (high * 0.5 - low * 0.5).ln());
        let [low, mode, high, x] = within_range(high - low, [low, mode, high, x]);
        let (_, distance, side) = slope([low, mode, high], x);
        Sum::of(ln_quotient(distance, side)) - constant
    }

    fn sample<D: Draws>(draws: &mut D, [low, mode, high]: [D::Column; 3]) -> D::Column {
        let u = draws.noise(Noise::Uniform);
        lanes!(draws, |low, mode, high, u| Self::quantile(
            [low, mode, high],
            TailMass::of_uniform(u)
        )
        .max(low)
        .min(high))
    }

    fn tail<R: Real>([low, mode, high]: [R; 3], x: R) -> Tail<R> {
        let [low, mode, high, x] = within_range(high - low, [low, mode, high, x]);
        let ((rising, distance, side), width) = (slope([low, mode, high], x), high - low);
        let (near, ln_near) = (
            distance / side * (distance / width),
            ln_quotient(distance, side) + ln_quotient(distance, width),
        );
        // The other side whole, and the trapezium up to the mode.
        let rest = (x - mode)
            .abs()
            .mul_add(distance / side * 0.5 + 0.5, rising.pick(high - mode, mode - low) * 0.5);
        let tail = Tail::of(Chance::new(
            [near, rest / width * 2.0],
            [ln_near, ln_quotient(rest, width) + LN_2],
        ));
        // The larger tail is rounded several times, so it is better found from the smaller.
        Tail { rest: f64::NAN.into(), ..tail.flipped().unless(rising, tail) }
    }

    #[inline(always)]
    fn quantile<R: Real>([low, mode, high]: [R; 3], level: TailMass<R>) -> R {
        // In halves, from the end of the smaller tail.
        let (upper, mass, width) = (level.in_upper(), level.mass.abs(), high * 0.5 - low * 0.5);
        let (left, right) = ((mode * 0.5 - low * 0.5) / width, (high * 0.5 - mode * 0.5) / width);
        let (own, other) = (upper.pick(right, left), upper.pick(left, right));
        // Past the mode, 1 - sqrt((1 - mass) other) without its cancellation.
        let root =
            mass.le(own).pick(mass, -mass + 1.0).sqrt() * mass.le(own).pick(own, other).sqrt();
        let share = mass.le(own).pick(root, mass.mul_add(other, own) / (root + 1.0));
        (share * 2.0).copysign(level.mass).mul_add(width, upper.pick(high, low))
    }

    fn moment([low, mode, high]: [f64; 3], moment: Summary) -> Option<f64> {
        let width = high.midpoint(-low);
        let (left, right) = (mode.midpoint(-low) / width, high.midpoint(-mode) / width);
        let spread = 1.0 - left * right;
        Some(match moment {
            Mean => (0.25 * low + 0.25 * high + 0.25 * mode) / 0.75,
            Variance | StdDev => dispersion(moment, width, spread / 4.5),
            Skewness => {
                SQRT_2 * (right - left) * (1.0 + left) * (1.0 + right)
                    / (5.0 * spread * spread.sqrt())
            }
            Kurtosis => -0.6,
            Median if left == right => mode,
            Median => return None,
            Mode => mode,
            Entropy => 0.5 + ln_distance(low, high) - LN_2,
        })
    }

    fn gradient<R: Real>(params @ [low, mode, high]: [R; 3], x: R) -> (R, [R; 3]) {
        let ((rising, distance, side), height) = (slope(params, x), (high - low).recip());
        // As on the rising side, and mirrored for the other.
        let (near, sign) = (height - (x - mode).abs() / side / distance, rising.pick(1.0, -1.0));
        (sign / distance, [rising.pick(near, height), -sign / side, -rising.pick(height, near)])
    }

    fn quantile_gradient(params @ [low, mode, high]: [f64; 3], x: f64) -> [f64; 3] {
        let (rising, Number(distance), Number(side)) = slope(params.map(Number::<f64>), Number(x));
        let near = 0.5
            * ((x - mode).abs() / side + if rising.0 { high - x } else { x - low } / (high - low));
        let far = 0.5 * distance / (high - low);
        if rising.0 {
            [near, 0.5 * distance / side, far]
        } else {
            [far, 0.5 * distance / side, near]
        }
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 3]> {
        let ((low, high), median, margin) =
            (sample.ends(), sample.median(), 0.1 * sample.moments().1);
        let mode = median.clamp(
            sample.fixed(0).unwrap_or(low).min(median),
            sample.fixed(2).unwrap_or(high).max(median),
        );
        vec![[low - margin, mode, high + margin]]
    }
}
