use crate::families::toolkit::*;
use crate::special::bessel::{
    i0e, i0e_at, mean_cosine, mean_cosine_slope, ratio_shortfall, shortfall,
};
use crate::special::even_rule::gaussian_integral;
use crate::special::gaussian::normal_quantile_at;
use crate::special::quadrature::{Integrand, integrate_outward};

family! {
    /// The von Mises distribution of an angle.
    ///
    /// Density: `exp(concentration cos(x - loc)) / (2π I0(concentration))`. `log_prob` is periodic.
    /// Draws, tails and moments treat the angle as a number within π of `loc`.
    ///
    /// The concentration is SciPy's `kappa`.
    ///
    #[cfg_attr(doc, doc = plot!("von_mises"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let heading = VonMises::new(1.0f64, 4.0)?;
    /// let turn = std::f64::consts::TAU;
    /// assert!((heading.log_prob_one(0.5)? - heading.log_prob_one(0.5 + turn)?).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Draws use Best and Fisher's rejection (1979), written in the half angle so that no
    /// concentration is too large or small. Tails and moments come from quadrature.
    #[doc(alias("vonmises"))]
    pub continuous VonMises "von_mises" {
        /// From the mean angle and the concentration. At 0 the angle is uniform.
        new(loc: Finite as Location, concentration: NonNegative) = Formulas;
    }
}

pub struct Formulas;

/// Pi less its f64.
const PI_REST: f64 = 1.224_646_799_147_353_2e-16;

/// The log of the density at an angle from `loc` over that at `loc`.
fn drop(concentration: f64, half_angle: f64) -> f64 {
    let sin = sin_cos(half_angle).0;
    concentration * sin * sin * -2.0
}

fn ln_total(concentration: f64) -> f64 {
    ln(TAU * i0e_at(concentration))
}

/// The tangent of the half angle of a wrapped Cauchy proposal, and the height `c` at which it is
/// accepted with chance `c exp(1 - c)`.
fn propose<R: Real>([concentration, floor, spread]: [R; 3], u: R) -> (R, R) {
    let (sin, cos) = u.sin_cos_pi();
    let rise = spread * sin;
    let share = rise / rise.mul_add(rise, cos * cos);
    (rise / cos, (concentration * rise * share).mul_add(2.0, floor))
}

impl Family<2> for Formulas {
    const SUPPORT: Support =
        Support::Interval(Bound::Derived("loc - pi"), Bound::Derived("loc + pi"));

    const IS_PERIODIC: bool = true;

    /// The density is periodic, so no value scores as outside.
    fn bounds<R: Real>(_: [R; 2]) -> (R, R) {
        (f64::NEG_INFINITY.into(), f64::INFINITY.into())
    }

    fn ends([loc, _]: [f64; 2]) -> (f64, f64) {
        ((loc - PI).min(loc.next_down()), (loc + PI).max(loc.next_up()))
    }

    fn log_prob<R: Real>([loc, concentration]: [R; 2], x: R) -> Sum<R> {
        let constant = (i0e(concentration) * TAU).ln();
        let sin = ((x - loc) * 0.5).sin_cos().0;
        (Sum::of(concentration * sin * sin * -2.0) - constant)
            .widened(concentration * sin * (x - loc))
    }

    fn exact_log_prob([loc, concentration]: [f64; 2], x: f64) -> Option<f64> {
        Some(drop(concentration, x.midpoint(-loc)) - ln_total(concentration))
    }

    fn sample<D: Draws>(draws: &mut D, [loc, concentration]: [D::Column; 2]) -> D::Column {
        let floor =
            lanes!(draws, |concentration| (concentration.mul_add(concentration, 0.25).sqrt()
                + concentration)
                .recip()
                .mul_add(0.25, 0.5));
        let spread = lanes!(draws, |concentration, floor| (floor * 0.5).sqrt()
            / floor.mul_add(0.5, concentration).sqrt());
        let tangent = draws.reject(
            [concentration, floor, spread],
            [Noise::Uniform, Noise::Coarse],
            |params, [u, v]| {
                let (tangent, c) = propose(params, u);
                Signed(v).value().le(c * (-c + 2.0)).pick(tangent, f64::NAN)
            },
            |params, [u, v]| {
                let (tangent, c) = propose(params, u);
                Signed(v).value().le(c * (-c + 1.0).exp()).pick(tangent, f64::NAN)
            },
        );
        lanes!(draws, |loc, tangent| tangent.atan().mul_add(2.0, loc))
    }

    /// An integral from the mode in the sine of the half angle, or from the antimode in its cosine.
    fn tail<R: Real>([loc, concentration]: [R; 2], x: R) -> Tail<R> {
        let (sin, cos) = ((x - loc).abs() * 0.5).sin_cos();
        let (is_inner, reach) = (sin.lt(cos), sin.min(cos));
        let rate = concentration * is_inner.pick(-2.0, 2.0) * reach.square();
        let rule =
            gaussian_integral(rate, |square| (-reach.square() * square + 1.0).sqrt().recip());
        let part = rule * reach / (i0e(concentration) * PI);
        // Half less the inner part must keep its digits.
        let is_accurate =
            (x - loc).abs().lt(PI) & concentration.lt(1e6) & (!is_inner | part.lt(0.498));
        let factor = is_accurate.pick(is_inner.pick(-part + 0.5, part), f64::NAN);
        Tail::beyond(x - loc, factor, is_inner.pick(0.0, concentration * -2.0))
    }

    fn exact_tail([loc, concentration]: [f64; 2], x: f64) -> Tail {
        let angle = (x - loc).abs();
        if angle == 0.0 {
            return Tail::lower(0.5, 0.0);
        }
        // A difference of cosines, as a product.
        let ratio =
            |t: f64| exp(concentration * sin_cos(0.5 * t).0 * sin_cos(angle + 0.5 * t).0 * -2.0);
        let width = 1.0 / (1.0 + concentration.sqrt() + concentration * sin_cos(angle).0.abs());
        let integral = integrate_outward(&ratio, width, PI - angle + PI_REST);
        Tail::lower(
            integral.abs() / (TAU * i0e_at(concentration)),
            drop(concentration, 0.5 * angle),
        )
        .flipped_if(x > loc)
    }

    fn guess([loc, concentration]: [f64; 2], level: TailMass) -> Option<f64> {
        let (normal, uniform) = (
            normal_quantile_at(level).abs() / concentration.sqrt(),
            TAU * (0.5 - level.mass.abs()),
        );
        Some(loc + normal.min(uniform).copysign(-level.mass))
    }

    fn moment([loc, concentration]: [f64; 2], moment: Summary) -> Option<f64> {
        let unit = 1.0 / (1.0 + concentration.sqrt());
        let integral = |g: Integrand<'_>| {
            integrate_outward(
                &|t| (g(t) + g(-t)) * exp(drop(concentration, 0.5 * unit * t)),
                1.0,
                PI / unit,
            )
        };
        Some(match moment {
            Mean | Median | Mode => loc,
            Skewness => 0.0,
            Entropy => ln_total(concentration) + ratio_shortfall(concentration),
            _ => integrated_moment(moment, loc, unit, &integral),
        })
    }

    fn gradient<R: Real>([loc, concentration]: [R; 2], x: R) -> (R, [R; 2]) {
        let lack = concentration.lt(1e-20).pick(1.0, shortfall(concentration) / concentration);
        let (sin, cos) = ((x - loc) * 0.5).sin_cos();
        let by_loc = concentration * sin * cos * 2.0;
        (-by_loc, [by_loc, (sin * -2.0).mul_add(sin, lack)])
    }

    fn exact_gradient([loc, concentration]: [f64; 2], x: f64) -> Option<(f64, [f64; 2])> {
        let lack = Self::gradient([loc, concentration].map(Number::<f64>), Number(loc)).1[1].0;
        let (sin, cos) = sin_cos(x.midpoint(-loc));
        let by_loc = concentration * sin * cos * 2.0;
        Some((-by_loc, [by_loc, lack - 2.0 * sin * sin]))
    }

    fn quantile_gradient(_: [f64; 2], _: f64) -> [f64; 2] {
        [1.0, f64::NAN]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        // A censored row must lie within the one turn about the location.
        let (low, high) = sample.ends();
        [direction(sample)]
            .into_iter()
            .chain(sample.is_censored.then_some([low.midpoint(high), 0.5]))
            .collect()
    }

    fn divergence([own, from]: [f64; 2], [other, to]: [f64; 2]) -> Option<f64> {
        let step = to - from;
        let gap = match step.abs() < 0.25 * from.max(2.0) {
            true => by_curvature(&|t| step * (step * mean_cosine_slope(from + t * step))),
            false if from < 1.0 => {
                ln_ratio(i0e_at(to), i0e_at(from)) + step * (1.0 - mean_cosine(from))
            }
            false => ln_ratio(i0e_at(to), i0e_at(from)) + step / from * ratio_shortfall(from),
        };
        let sin = sin_cos(other.midpoint(-own)).0;
        Some(gap + to * sin * sin * mean_cosine(from) * 2.0)
    }
}

/// The direction of the mean of some angles, and a concentration from its length.
pub(super) fn direction(sample: &Sample) -> [f64; 2] {
    let (sin, cos) = (sample.mean_of(|x| sin_cos(x).0), sample.mean_of(|x| sin_cos(x).1));
    let (length, angle) = (
        (sin * sin + cos * cos).sqrt(),
        atan(sin / cos) + if cos < 0.0 { PI.copysign(sin) } else { 0.0 },
    );
    let turns = ((sample.median() - angle) / (2.0 * PI)).round();
    // One less the length, without the cancellation.
    let lack =
        sample.mean_of(|x| sin_cos(x.midpoint(-angle)).0 * sin_cos(x.midpoint(-angle)).0 * 2.0);
    [
        angle + 2.0 * PI * turns,
        if length < 1e-15 { 0.0 } else { length * (2.0 - length * length) / (lack * (2.0 - lack)) },
    ]
}
