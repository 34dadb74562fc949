use super::logit_normal::Formulas as Unscaled;
use super::pert::{from_end, shares};
use crate::families::toolkit::*;
use crate::special::gaussian::{normal_quantile, normal_quantile_at, normal_tail};

family! {
    /// Johnson's bounded distribution, S_B: a logit-normal between two ends. `shift + concentration ln((x -
    /// low)/(high - x))` is a standard normal.
    ///
    /// Density: `concentration (high - low) φ(z) / ((x - low) (high - x))`, where `z` is that normal.
    ///
    /// It is SciPy's `johnsonsb(shift, concentration, low, high - low)`.
    ///
    #[cfg_attr(doc, doc = plot!("johnson_sb"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let diameter = JohnsonSb::new(10.0f64, 50.0, 0.0, 1.5)?;
    /// assert!((diameter.median_one()? - 30.0).abs() < 1e-13);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is that function of a normal. Moments and entropy come from quadrature.
    #[doc(alias("johnsonsb", "JohnsonSB"))]
    pub continuous JohnsonSb "johnson_sb" {
        /// From the ends, and the normal's shift and concentration.
        new(low: Finite, high: Finite, shift: Finite, concentration: Positive) = Formulas;
    }
}

pub struct Formulas;

/// The logit of the share of the width below `x`.
fn angle<R: Real>(low: R, high: R, x: R) -> R {
    let [low, high, x] = within_range(high - low, [low, high, x]);
    ln_quotient(x - low, high - x)
}

fn at_deviate<R: Real>([low, high, shift, c]: [R; 4], deviate: R) -> R {
    let logit = (deviate - shift) / c;
    from_end(low, high, sigmoid(-logit.abs()).copysign(-logit))
}

impl Family<4> for Formulas {
    const SUPPORT: Support = Support::Interval(Bound::Parameter("low"), Bound::Parameter("high"));
    const RELATIONS: &'static [Relation] =
        &[Relation::Below(0, 1), Relation::Within(3, 1e-100, 1e100)];

    fn bounds<R: Real>([low, high, ..]: [R; 4]) -> (R, R) {
        (low, high)
    }

    fn log_prob<R: Real>([low, high, shift, c]: [R; 4], x: R) -> Sum<R> {
        let (angle, [p, q]) = (angle(low, high, x), shares(low, high, x));
        let deviate = c.mul_add(angle, shift);
        let constant = ln_quotient(c, p.max(q)) - HALF_LN_TAU;
        (Sum::of(deviate * -0.5 * deviate) + constant - (x - low).min(high - x).ln())
            .widened(deviate * c * (angle.abs() + 1.0))
    }

    fn exact_log_prob([low, high, ..]: [f64; 4], x: f64) -> Option<f64> {
        (x == low || x == high).then_some(f64::NEG_INFINITY)
    }

    fn sample<D: Draws>(draws: &mut D, [low, high, shift, c]: [D::Column; 4]) -> D::Column {
        let z = draws.noise(Noise::Normal);
        lanes!(draws, |low, high, shift, c, z| at_deviate([low, high, shift, c], z))
    }

    fn tail<R: Real>([low, high, shift, c]: [R; 4], x: R) -> Tail<R> {
        normal_tail(c.mul_add(angle(low, high, x), shift))
    }

    fn quantile<R: Real>(params: [R; 4], level: TailMass<R>) -> R {
        at_deviate(params, normal_quantile(level))
    }

    fn guess(params: [f64; 4], level: TailMass) -> Option<f64> {
        Some(at_deviate(params.map(Number::<f64>), Number(normal_quantile_at(level))).0)
    }

    fn link([low, high, shift, c]: [Dual; 4]) -> Option<Link> {
        let ln_width = (high * 0.5 + low * -0.5).ln() + Dual::from(LN_2);
        let coordinate = Coordinate::Logit { low: low.value, high: high.value, ln_width };
        Link::new(coordinate, Latent::Normal, -shift / c, Dual::from(1.0) / c)
    }

    fn moment([low, high, shift, c]: [f64; 4], moment: Summary) -> Option<f64> {
        // From the nearer end.
        let (side, half) = (if shift < 0.0 { -1.0 } else { 1.0 }, high.midpoint(-low));
        let unscaled =
            |moment| Unscaled::moment([(-shift.abs() / c).max(f64::MIN), 1.0 / c], moment);
        Some(match moment {
            Mean | Median | Mode => {
                from_end(Number::<f64>(low), Number(high), Number(side * unscaled(moment)?)).0
            }
            Variance | StdDev => dispersion(moment, half * (2.0 * unscaled(StdDev)?), 1.0),
            Skewness => side * unscaled(moment)?,
            Kurtosis => unscaled(moment)?,
            Entropy => unscaled(moment)? + ln_distance(low, high),
        })
    }

    fn gradient<R: Real>([low, high, shift, c]: [R; 4], x: R) -> (R, [R; 4]) {
        let (angle, [p, q]) = (angle(low, high, x), shares(low, high, x));
        let deviate = c.mul_add(angle, shift);
        let (pull, [below, above]) = (deviate * c, [x - low, high - x]);
        let by_value = (p - q - pull) / (below.min(above) * p.max(q));
        let by_concentration = c.recip() - angle.times_log(deviate);
        (by_value, [(pull + q) / below, (pull - p) / above, -deviate, by_concentration])
    }

    fn quantile_gradient([low, high, _, c]: [f64; 4], x: f64) -> [f64; 4] {
        let [low, high, x] = [low, high, x].map(Number::<f64>);
        let [Number(p), Number(q)] = shares(low, high, x);
        let by_shift = -(x - low).min(high - x).0 * p.max(q) / c;
        [q, p, by_shift, times_log(by_shift, angle(low, high, x).0)]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 4]> {
        let ((least, most), margin) = (sample.ends(), 0.3 * sample.moments().1);
        let [low, high] =
            [sample.fixed(0).unwrap_or(least - margin), sample.fixed(1).unwrap_or(most + margin)];
        let logit = |x: f64| ln_ratio(x - low, high - x);
        let mean = sample.mean_of(logit);
        let c = 1.0 / sample.mean_of(|x| (logit(x) - mean) * (logit(x) - mean)).sqrt();
        vec![[low, high, -mean * c, c]]
    }
}
