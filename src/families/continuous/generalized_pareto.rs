use crate::families::standard::Unit;
use crate::families::toolkit::*;

family! {
    /// The generalised Pareto distribution, of excesses over a threshold.
    ///
    /// Cdf: `1 - (1 + tail z)^(-1/tail)`, with `z = (x - loc)/scale ≥ 0`. It is smooth through
    /// `tail = 0`, the exponential, and has an upper end when `tail < 0`.
    ///
    /// Density: `(1 + tail z)^(-1/tail - 1)/scale`.
    ///
    /// The tail is Coles's ξ and SciPy's `c`.
    ///
    #[cfg_attr(doc, doc = plot!("generalized_pareto"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let excess = GeneralizedPareto::new(0.0f64, 1.0, 0.5)?;
    /// assert!((excess.sf_one(2.0)? - 0.25).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw transforms an exponential.
    #[doc(alias("genpareto", "GPD"))]
    pub continuous GeneralizedPareto "generalized_pareto" {
        /// From the location, the scale and the tail index, which may be 0.
        new(loc: Finite as Location, scale: Positive as Scale, tail: Finite as TailIndex) = Formulas;
    }
}

pub struct Formulas;

/// `ln(1 + tail z)/tail`, which is `z` at `tail = 0`. Past an end of the support it is NaN, or if
/// `clamped`, as at that end.
pub(super) fn straighten<R: Real>([loc, scale, tail]: [R; 3], x: R, clamped: bool) -> R {
    let Unit { z, ln_z } = Unit::new(x, loc, scale);
    let w = tail.times_log(z);
    let w = if clamped { w.max(-1.0) } else { w };
    let near = w.abs().lt(1e-20).pick(z, w.ln_1p() / tail);
    if R::FAST { near } else { w.gt(1e300).pick(softplus(tail.abs().ln() + ln_z) / tail, near) }
}

/// The `x` that [`straighten`] sends to `y`.
pub(super) fn bend<R: Real>([loc, scale, tail]: [R; 3], y: R) -> R {
    let (power, is_large) = (tail * y, (tail * y).gt(40.0));
    let z = power.abs().lt(1e-20).pick(y, power.exp_m1() / tail);
    is_large.pick(times_exp(scale / tail, power) + loc, scale.mul_add(z, loc))
}

/// The end of the support where `1 + tail z` is 0.
pub(super) fn far_end([loc, scale, tail]: [f64; 3]) -> f64 {
    (-1.0 / tail).fma(scale, loc)
}

/// The size of the rounding in `1 + tail z`, as it shows in the straightened value.
pub(super) fn magnification<R: Real>([loc, scale, tail]: [R; 3], x: R) -> R {
    (x - loc) / tail.mul_add(x - loc, scale)
}

/// The first four moments, where they are finite, given `1 - n tail` for `n` from 1 to 4.
pub(super) fn pareto_moment(
    moment: Summary,
    [loc, scale]: [f64; 2],
    [first, second, third, fourth]: [f64; 4],
    tail: f64,
) -> f64 {
    match moment {
        Mean => loc + scale / first,
        Skewness => 2.0 * ((1.0 + tail) / third) * second.sqrt(),
        Kurtosis => {
            3.0 * (second / third) * (tail / fourth * (1.0 + 2.0 * tail) + 3.0 / fourth) - 3.0
        }
        _ => dispersion(moment, scale / first, 1.0 / second),
    }
}

impl Family<3> for Formulas {
    const SUPPORT: Support = Support::Interval(
        Bound::Parameter("loc"),
        Bound::Derived("loc - scale/tail if tail < 0, else inf"),
    );
    // They cancel near a tail of 0.
    const HAS_TAIL_SLOPES: bool = false;

    fn bounds<R: Real>([loc, ..]: [R; 3]) -> (R, R) {
        (loc, f64::INFINITY.into())
    }

    fn ends(params @ [loc, _, tail]: [f64; 3]) -> (f64, f64) {
        (loc, if tail < 0.0 { far_end(params).max(loc.next_up()) } else { f64::INFINITY })
    }

    fn log_prob<R: Real>(params @ [_, scale, tail]: [R; 3], x: R) -> Sum<R> {
        let ln_scale = scale.ln();
        let y = straighten(params, x, false);
        // At the end of the support y is infinite, and past it NaN.
        let drop = y.ge(0.0).pick((tail + 1.0).times_log(y), f64::INFINITY);
        (Sum::of(-drop) - ln_scale + x * 0.0).widened(magnification(params, x) * (tail.abs() + 1.0))
    }

    fn sample<D: Draws>(draws: &mut D, [loc, scale, tail]: [D::Column; 3]) -> D::Column {
        let e = draws.noise(Noise::Exponential);
        lanes!(draws, |loc, scale, tail, e| bend([loc, scale, tail], e))
    }

    fn tail<R: Real>(params: [R; 3], x: R) -> Tail<R> {
        Tail::of_hazard(straighten(params, x, true), f64::NAN.into())
    }

    /// Where the hazard is close to underflow.
    fn exact_tail(params @ [loc, scale, _]: [f64; 3], x: f64) -> Tail {
        let hazard = straighten(params.map(Number::<f64>), Number(x), true).0;
        Tail::lower(
            1.0,
            if hazard.is_normal() {
                ln(hazard)
            } else {
                ln_ratio(x - loc, scale).min(ln(f64::MIN_POSITIVE))
            },
        )
    }

    fn quantile<R: Real>(params: [R; 3], level: TailMass<R>) -> R {
        bend(params, level.hazard())
    }

    fn link(params @ [.., tail]: [Dual; 3]) -> Option<Link> {
        bent_link(params, Latent::Exponential, tail)
    }

    fn moment(params @ [loc, scale, tail]: [f64; 3], moment: Summary) -> Option<f64> {
        let margins = [1.0, 2.0, 3.0, 4.0].map(|n| tail.fma(-n, 1.0));
        let index = margins.iter().filter(|margin| **margin > 0.0).count() as f64 + 0.5;
        diverging(moment, index).or(Some(match moment {
            Median => return None,
            Mode if tail < -1.0 => far_end(params),
            Mode => loc + if tail == -1.0 { 0.5 * scale } else { 0.0 },
            Entropy => ln(scale) + tail + 1.0,
            _ => pareto_moment(moment, [loc, scale], margins, tail),
        }))
    }

    fn gradient<R: Real>(params: [R; 3], x: R) -> (R, [R; 3]) {
        bent_gradient(params, x, straighten(params, x, false), (-1.0).into())
    }

    fn quantile_gradient(params: [f64; 3], x: f64) -> [f64; 3] {
        bent_velocity(params, x)
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 3]> {
        let low = sample.ends().0;
        vec![[low, (sample.median() - sample.fixed(0).unwrap_or(low)) / LN_2, 0.1]]
    }
}

/// `z`, `1 + tail z`, and the derivative in the tail of `y`, the straightened value.
fn bending<R: Real>([loc, scale, tail]: [R; 3], x: R, y: R) -> [R; 3] {
    let z = standardize(x, loc, scale);
    let (w, base) = (tail * z, tail.mul_add(z, 1.0));
    let share = if R::FAST { w / base } else { base.is_finite().pick(w / base, 1.0) };
    let curve = w.abs().lt(0.3).pick((-share).ln_1p_minus(), (-tail).mul_add(y, share));
    [z, base, w.abs().lt(1e-8).pick(z * z * w.mul_add(2.0 / 3.0, -0.5), curve / tail / tail)]
}

/// The gradient of a log density of `y` whose derivative there is `slope - tail`.
pub(super) fn bent_gradient<R: Real>(
    params @ [loc, scale, tail]: [R; 3],
    x: R,
    y: R,
    slope: R,
) -> (R, [R; 3]) {
    let [z, base, by_tail] = bending(params, x, y);
    let [mut by_value, mut stretch] =
        per(scale, [div_or_zero(slope - tail, base), z.mul_add(slope, 1.0) / base]);
    if !R::FAST {
        // Where the base overflows, its 1 is lost beside the rest.
        by_value =
            base.is_finite().pick(by_value, (slope / tail - 1.0) * 0.5 / (x * 0.5 - loc * 0.5));
        stretch = (base.is_finite() & z.mul_add(slope, 1.0).is_finite())
            .pick(stretch, slope / tail / scale);
    }
    (by_value, [-by_value, -stretch, (slope - tail).times_log(by_tail) - y])
}

pub(super) fn bent_velocity(params: [f64; 3], x: f64) -> [f64; 3] {
    let (lanes, at) = (params.map(Number::<f64>), Number(x));
    let [z, base, by_tail] = bending(lanes, at, straighten(lanes, at, true));
    [1.0, z.0, -params[1] * base.0 * by_tail.0]
}

/// The distance from [`far_end`] is `scale/|tail|` times the exponential of `stretch` times `latent`.
pub(super) fn bent_link(
    params @ [_, scale, tail]: [Dual; 3],
    latent: Latent,
    stretch: Dual,
) -> Option<Link> {
    let pivot = Some(far_end(params.map(|param| param.value))).filter(|end| end.is_finite())?;
    let coordinate = Coordinate::LogGap { pivot, side: tail.value.signum() };
    Link::new(coordinate, latent, scale.ln() + -tail.ln(), stretch)
}
