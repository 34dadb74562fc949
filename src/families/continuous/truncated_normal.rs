use crate::families::toolkit::*;
use crate::special::gaussian::strip;
use crate::special::quadrature::{Integrand, integrate_outward};

family! {
    /// A normal distribution restricted to `low..=high`. It stays accurate however far out, or
    /// narrow, that is.
    ///
    /// Density: the normal's, over its mass between the bounds.
    ///
    /// The bounds are in the units of the data, where SciPy's `a` and `b` are `(low - loc)/scale`
    /// and `(high - loc)/scale`. Draws are by rejection from a truncated exponential (Robert,
    /// 1995).
    #[doc(alias("truncnorm"))]
    continuous TruncatedNormal "truncated_normal" {
        /// From the normal underneath and the bounds, which may be infinite.
        new(loc: Finite, scale: Positive, low: Extended, high: Extended) = Formulas;
    }
}

struct Formulas;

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
    #[inline(always)]
    fn new([loc, scale, low, high]: [R; 4]) -> Self {
        let (mode, width) = (loc.max(low).min(high), high - low);
        // From this scale up the law is uniform, and a larger one would make its width underflow.
        let reach = if R::SINGLE { 1e15 } else { 1e150 };
        let scale = scale
            .min((width * reach).max((mode * 0.5 - loc * 0.5).abs().sqrt() * width.sqrt() * 1e9));
        let slope = standardize(mode, loc, scale).abs().min(if R::SINGLE { 1e37 } else { 1e307 });
        Self {
            mode,
            scale,
            slope,
            below: standardize(mode, low, scale),
            above: standardize(high, mode, scale),
        }
    }

    /// The masses below and above the mode.
    #[inline(always)]
    fn masses(&self) -> (R, R) {
        (strip(self.slope, self.below), strip(self.slope, self.above))
    }
}

impl Family<4, 4> for Formulas {
    const SUPPORT: Support = Support::Interval(Bound::Parameter("low"), Bound::Parameter("high"));
    const RELATIONS: &'static [Relation] = &[Relation::Below(2, 3)];

    #[inline(always)]
    fn bounds<R: Real>([_, _, low, high]: [R; 4]) -> (R, R) {
        (low, high)
    }

    #[inline(always)]
    fn prepare<R: Real>(params: [R; 4]) -> [R; 4] {
        let frame @ Frame { mode, scale, slope, .. } = Frame::new(params);
        let (below, above) = frame.masses();
        // The clamp of the slope is too tight for f32, which leaves such lanes to f64.
        let mass =
            if R::SINGLE { slope.lt(1e37).pick(below + above, f64::NAN) } else { below + above };
        [mode, scale, slope, if R::FAST { (mass * scale).ln() } else { mass.ln() + scale.ln() }]
    }

    #[inline(always)]
    fn log_prob<R: Real>(_: [R; 4], [mode, scale, slope, constant]: [R; 4], x: R) -> Sum<R> {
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
        let u = draws.reject_plainly(
            [slope, lift, kept],
            noise,
            #[inline(always)]
            |[slope, lift, kept], [u, v]| {
                // ln(1 + kept U), from whichever end of U is nearer.
                let rest = u.mul_add(kept, u.gt(0.0).pick(1.0, kept + 1.0));
                let small = Signed(u).value() * kept;
                let lost = rest.gt(0.5).pick((small - (rest - 1.0)) / rest, 0.0);
                let t = (rest.ln_normal() + lost).abs() / (slope + lift);
                Signed(v).value().le(((t - lift).square() * -0.5).exp()).pick(t, f64::NAN)
            },
        );
        lanes!(draws, |loc, scale, low, high, room, u| {
            let Frame { mode, scale, .. } = Frame::new([loc, scale, low, high]);
            scale.mul_add(u.copysign(room), mode).max(low).min(high)
        })
    }
}

impl Law<4, 4> for Formulas {
    const CLOSED: Closed = Closed::Tail;

    #[inline(always)]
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

    fn guess(params @ [_, scale, low, high]: [f64; 4], level: Level) -> Option<f64> {
        let Frame { mode, slope, .. } = Frame::new(params.map(Lane::<f64>));
        let depth = -level.ln_mass - LN_2;
        let reach = scale * depth / (slope.0 + (0.5 * depth + 0.4).sqrt());
        let (end, other) = if level.is_upper() { (high, low) } else { (low, high) };
        let width = (scale / (1.0 + slope.0)).min((other - end).abs());
        let normal = mode.0 + reach.copysign(-level.mass);
        Some(if low < normal && normal < high { normal } else { width.mul_add(level.mass, end) })
    }

    fn summary(params: [f64; 4], moment: Summary) -> Option<f64> {
        let Frame { mode, scale: Lane(scale), slope, below, above } =
            Frame::new(params.map(Lane::<f64>));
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
                scale.mul_add(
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
}
