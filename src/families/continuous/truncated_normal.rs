use crate::families::toolkit::*;
use crate::special::gaussian::{normal_quantile, normal_tail, strip};
use crate::special::quadrature::{Integrand, integrate_outward};

family! {
    /// A normal distribution restricted to `low..=high`. It stays accurate however far out, or
    /// narrow, that is.
    ///
    /// Density: the normal's, over its mass between the bounds.
    ///
    /// The bounds are in the units of the data, where SciPy's `a` and `b` are `(low - loc)/scale`
    /// and `(high - loc)/scale`.
    ///
    #[cfg_attr(doc, doc = plot!("truncated_normal"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let far = TruncatedNormal::new(0.0, 1.0, 50.0, f64::INFINITY)?;
    /// assert!(far.sample(&mut Stream::new(1), 100)?.iter().all(|&x| x >= 50.0));
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Draws are by rejection from a truncated exponential (Robert, 1995).
    #[doc(alias("truncnorm"))]
    pub continuous TruncatedNormal "truncated_normal" {
        /// From the normal underneath and the bounds, which may be infinite.
        new(loc: Finite, scale: Positive as Scale, low: Extended as Bound, high: Extended as Bound) = Formulas;
    }
}

pub struct Formulas;

/// Everything is measured from the mode, in scales, where the density is `exp(-u (slope + u/2))`.
#[derive(Clone, Copy)]
struct Frame<R> {
    mode: R,
    scale: R,
    /// The mode's distance from `loc`.
    slope: R,
    below: R,
    above: R,
}

impl<R: Real> Frame<R> {
    fn new([loc, scale, low, high]: [R; 4]) -> Self {
        let (mode, width) = (loc.max(low).min(high), high - low);
        // From this scale up the law is uniform, and a larger one would make its width underflow.
        let reach = if R::IS_F32 { 1e15 } else { 1e150 };
        let flat = (width * reach).max((mode * 0.5 - loc * 0.5).abs().sqrt() * width.sqrt() * 1e9);
        let scale = width.is_finite().pick(scale.min(flat), scale);
        let slope = standardize(mode, loc, scale).abs().min(if R::IS_F32 { 1e37 } else { 1e307 });
        Self {
            mode,
            scale,
            slope,
            below: standardize(mode, low, scale),
            above: standardize(high, mode, scale),
        }
    }

    /// The masses below and above the mode.
    fn masses(&self) -> (R, R) {
        (strip(self.slope, self.below), strip(self.slope, self.above))
    }
}

impl Formulas {
    /// What the log density and its gradient need of the parameters.
    fn terms<R: Real>(params: [R; 4]) -> [R; 4] {
        let frame @ Frame { mode, scale, slope, .. } = Frame::new(params);
        let (below, above) = frame.masses();
        // The clamp of the slope is too tight for f32, which leaves such lanes to f64.
        let mass =
            if R::IS_F32 { slope.lt(1e37).pick(below + above, f64::NAN) } else { below + above };
        [mode, scale, slope, if R::FAST { (mass * scale).ln() } else { mass.ln() + scale.ln() }]
    }
}

impl Family<4> for Formulas {
    const SUPPORT: Support = Support::Interval(Bound::Parameter("low"), Bound::Parameter("high"));
    // They cancel in a narrow window.
    const HAS_TAIL_SLOPES: bool = false;

    const RELATIONS: &'static [Relation] = &[Relation::Below(2, 3)];

    fn bounds<R: Real>([_, _, low, high]: [R; 4]) -> (R, R) {
        (low, high)
    }

    fn log_prob<R: Real>(params: [R; 4], x: R) -> Sum<R> {
        let [mode, scale, slope, constant] = Self::terms(params);
        let u = standardize(x, mode, scale).abs();
        Sum::of(-u * u.mul_add(0.5, slope)) - constant
    }

    fn sample<D: Draws>(draws: &mut D, [loc, scale, low, high]: [D::Column; 4]) -> D::Column {
        let slope =
            lanes!(draws, |loc, scale, low, high| Frame::new([loc, scale, low, high]).slope);
        let share = lanes!(draws, |loc, scale, low, high| {
            let (below, above) = Frame::new([loc, scale, low, high]).masses();
            (below + above).gt(0.0).pick(below / (below + above), 0.0)
        });
        let side = draws.noise(Noise::Coarse);
        // The room on the chosen side of the mode; negative below it.
        let room = lanes!(draws, |loc, scale, low, high, share, side| {
            let frame = Frame::new([loc, scale, low, high]);
            Signed(side).value().le(share).pick(-frame.below, frame.above)
        });
        // How far the best exponential's rate exceeds the slope.
        let lift = lanes!(draws, |slope| ((slope * 0.25).mul_add(slope, 1.0).sqrt() + slope * 0.5)
            .recip());
        let kept = lanes!(draws, |slope, lift, room| (-(slope + lift) * room.abs()).exp_m1());
        let noise = [Noise::Uniform, Noise::Coarse];
        let u = draws.reject_plainly([slope, lift, kept], noise, |[slope, lift, kept], [u, v]| {
            // ln(1 + kept U), from whichever end of U is nearer.
            let rest = u.mul_add(kept, u.gt(0.0).pick(1.0, kept + 1.0));
            let small = Signed(u).value() * kept;
            let lost = rest.gt(0.5).pick((small - (rest - 1.0)) / rest, 0.0);
            let t = (rest.ln_normal() + lost).abs() / (slope + lift);
            Signed(v).value().le(((t - lift).square() * -0.5).exp()).pick(t, f64::NAN)
        });
        lanes!(draws, |loc, scale, low, high, room, u| {
            let Frame { mode, scale, .. } = Frame::new([loc, scale, low, high]);
            scale.mul_add(u.copysign(room), mode).max(low).min(high)
        })
    }

    fn tail<R: Real>(params @ [.., low, high]: [R; 4], x: R) -> Tail<R> {
        let frame @ Frame { scale, .. } = Frame::new(params);
        let ((below, above), up) = (frame.masses(), x.ge(frame.mode));
        let u = standardize(x, frame.mode, scale).abs();
        let rest = standardize(up.pick(high, low), x, scale).abs();
        let inward = (strip(frame.slope, u) + up.pick(below, above)) / (below + above);
        let outward = strip(frame.slope + u, rest) / (below + above);
        let side = up.pick(1.0, -1.0);
        Tail::lower(-side * outward, -u * u.mul_add(0.5, frame.slope))
            .unless(inward.lt(0.5), Tail::lower(side * inward, 0.0))
    }

    /// Where a distance in scales has overflowed.
    fn exact_tail([loc, ..]: [f64; 4], x: f64) -> Tail {
        Tail::lower(0.0, 0.0).flipped_if(x > loc)
    }

    /// The normal's quantile, where neither it nor its distance from an end is small beside its rounding.
    fn quantile<R: Real>(params @ [loc, scale, low, high]: [R; 4], level: TailMass<R>) -> R {
        let (frame, Chance { p, q, .. }) = (Frame::new(params), level.chance());
        let (below, above) = frame.masses();
        let kept = (below + above) * (frame.slope.square() * -0.5 - HALF_LN_TAU).exp();
        let beyond = |from: R, to: R| {
            normal_tail(standardize(from, to, scale).max(-40.0).min(40.0)).plain(1.0.into())
        };
        let (lower, upper) =
            (p.mul_add(kept, beyond(low, loc)), q.mul_add(kept, beyond(loc, high)));
        let mass = lower.lt(upper).pick(lower, -upper);
        let z = normal_quantile(TailMass { mass, ln_mass: mass.abs().ln() });
        let (x, unit) = (scale.mul_add(z, loc), scale * (z.abs() + 1.0));
        let is_clear = x.abs().gt(unit * 4e-3) & (x - low).min(high - x).gt(unit * 1e-4);
        (is_clear & z.abs().lt(30.0) & frame.scale.eq(scale)).pick(x, f64::NAN)
    }

    fn guess(params @ [_, scale, low, high]: [f64; 4], level: TailMass) -> Option<f64> {
        let Frame { mode, slope, .. } = Frame::new(params.map(Number::<f64>));
        let depth = -level.ln_mass - LN_2;
        let reach = scale * depth / (slope.0 + (0.5 * depth + 0.4).sqrt());
        let (end, other) = if level.is_upper() { (high, low) } else { (low, high) };
        let width = (scale / (1.0 + slope.0)).min((other - end).abs());
        let normal = mode.0 + reach.copysign(-level.mass);
        Some(if low < normal && normal < high { normal } else { width.fma(level.mass, end) })
    }

    fn moment(params: [f64; 4], moment: Summary) -> Option<f64> {
        let Frame { mode, scale: Number(scale), slope, below, above } =
            Frame::new(params.map(Number::<f64>));
        let unit = (1.0 / (1.0 + slope.0)).min(below.0.max(above.0));
        let drop = |t: f64| unit * t.abs() * (slope.0 + 0.5 * unit * t.abs());
        let side = |g: Integrand<'_>, sign: f64, room: f64| {
            integrate_outward(&|t| g(sign * t) * exp(-drop(t)), 1.0, room / unit)
        };
        let integral = |g: Integrand<'_>| side(g, -1.0, below.0) + side(g, 1.0, above.0);
        Some(match moment {
            Median => return None,
            Mode => mode.0,
            // The difference of the densities at the ends, which the integral would lose.
            Mean if slope.0 == 0.0 && below.0.max(above.0) > 1e-100 => {
                let (near, far) = (below.0.min(above.0), below.0.max(above.0));
                let gap = if near == far {
                    0.0
                } else {
                    exp_m1((near - far) * (0.5 * near + 0.5 * far)) * exp(-0.5 * near * near)
                };
                scale.fma(
                    gap.copysign(above.0.min(f64::MAX) - below.0.min(f64::MAX))
                        / (unit * integral(&|_| 1.0)),
                    mode.0,
                )
            }
            Entropy => {
                ln(scale) + ln(unit * integral(&|_| 1.0)) + integral(&drop) / integral(&|_| 1.0)
            }
            _ => integrated_moment(moment, mode.0, scale * unit, &integral),
        })
    }

    fn gradient<R: Real>(params @ [loc, ..]: [R; 4], x: R) -> (R, [R; 4]) {
        let frame @ Frame { mode, scale, slope, below, above } = Frame::new(params);
        let ((lower, upper), centre) = (frame.masses(), slope.copysign(mode - loc));
        // The densities at the ends, and the mean and the mean square of the distance from the mode, in scales.
        let [first, last] = per(lower + upper, frame.heights());
        let mean = first - last - centre;
        let square = -(first.times_log(below) + last.times_log(above) + centre * mean) + 1.0;
        // Far out or on a short interval the last two cancel, and are left to an integral.
        let is_plain = slope.lt(if R::IS_F32 { 2.0 } else { 6.0 })
            & (below + above).gt(if R::IS_F32 { 1.0 } else { 0.1 });
        let mean = is_plain.pick(mean, f64::NAN).or_call(params, mean_power::<1>);
        let square = is_plain.pick(square, f64::NAN).or_call(params, mean_power::<2>);
        let u = standardize(x, mode, scale);
        let stretch = (centre * 2.0).mul_add(u - mean, u.mul_add(u, -square));
        let [by_value, a, b, c, d] = per(scale, [-(centre + u), u - mean, stretch, first, -last]);
        (by_value, [a, b, c, d])
    }

    fn quantile_gradient(params @ [loc, scale, low, high]: [f64; 4], x: f64) -> [f64; 4] {
        let frame = Frame::new(params.map(Number::<f64>));
        let (slope, is_up, ((lower, upper), heights)) =
            (frame.slope, x >= frame.mode.0, (frame.masses(), frame.heights()));
        let [u, rest] = [frame.mode.0, if is_up { high } else { low }]
            .map(|from| standardize(Number(x), Number(from), frame.scale).abs());
        // Each end moves the draw by the mass on its far side, times its density over the draw's.
        let (outward, inward) =
            (strip(slope + u, rest), strip(slope, u) + if is_up { lower } else { upper });
        let by_far_end = (outward * heights[usize::from(!is_up)] / (lower + upper)).0;
        let by_near_end =
            (inward * (-rest * rest.mul_add(0.5, slope + u)).exp() / (lower + upper)).0;
        let [by_low, by_high] =
            if is_up { [by_far_end, by_near_end] } else { [by_near_end, by_far_end] };
        // Shifting or stretching all four does the same to the draw.
        let [z, first, last] = [x, low, high].map(|point| standardize_one(point, loc, scale));
        let remainder = |whole: f64, parts: [f64; 2]| {
            Some(whole - parts[0] - parts[1])
                .filter(|rest| rest.abs() > 1e-3 * whole.abs().max(parts[0].abs()))
                .unwrap_or(f64::NAN)
        };
        [
            remainder(1.0, [by_low, by_high]),
            remainder(z, [times_log(by_low, first), times_log(by_high, last)]),
            by_low,
            by_high,
        ]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 4]> {
        let ((mean, deviation), (low, high)) = (sample.moments(), sample.ends());
        vec![[mean, deviation, low, high]]
    }
}

/// The mean of a power of the distance from the mode, in scales, by integration.
fn mean_power<const ORDER: u32>(params: [f64; 4]) -> f64 {
    let Frame { slope: Number(slope), below, above, .. } = Frame::new(params.map(Number::<f64>));
    let term =
        |order: u32, t: f64| (0..order).fold(exp(-t * (slope + 0.5 * t)), |term, _| term * t);
    let sides = |order| {
        [below, above]
            .map(|room| integrate_outward(&|t| term(order, t), 1.0 / (1.0 + slope), room.0))
    };
    let ([lower, upper], masses) = (sides(ORDER), sides(0));
    (if ORDER == 1 { upper - lower } else { upper + lower }) / (masses[0] + masses[1])
}

impl<R: Real> Frame<R> {
    /// The densities at the lower and upper ends, over that at the mode.
    fn heights(&self) -> [R; 2] {
        [
            (-self.below * self.below.mul_add(0.5, self.slope)).exp(),
            (-self.above * self.above.mul_add(0.5, self.slope)).exp(),
        ]
    }
}
