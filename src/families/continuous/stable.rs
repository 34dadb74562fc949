use crate::families::standard::Unit;
use crate::families::toolkit::*;
use crate::special::differences::log_slope;
use crate::special::falling::entropy;
use crate::special::gaussian::normal_quantile_at;
use crate::special::solve::solve;
use crate::special::zolotarev::{NUDGE, Point, Values, quarter_turn};

family! {
    /// The stable distributions: the limits of sums. The tails fall as the power `-stability`. Stability 2 gives a
    /// normal of variance `2 scale²`; stability 1 the Cauchy at skew 0, and Landau's distribution at skew 1; and
    /// stability 3/2 at skew 0 Holtsmark's.
    ///
    /// Density: the inverse of the characteristic function `exp(-|t|^α (1 + i β tan(πα/2) sign(t) (|t|^(1-α) -
    /// 1)))` of `(x - loc)/scale`, with `α = stability` and `β = skew`. Below stability 1, a skew of ±1 leaves a
    /// half-line.
    ///
    /// `new` is Nolan's continuous parameterisation S0, which is R's `dstable(pm = 0)`. `from_s1_loc` is S1, the
    /// default of SciPy's `levy_stable`. The `loc` is `s1_loc + skew scale tan(π stability/2)`, or at stability 1,
    /// `s1_loc + skew scale (2/π) ln(scale)`. SciPy's `landau` is `Stable::new(1.0, 1.0, loc, scale)`.
    ///
    #[cfg_attr(doc, doc = plot!("stable"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let cauchy = Stable::new(1.0f64, 0.0, 0.0, 2.0)?;
    /// assert!((cauchy.cdf_one(2.0)? - 0.75).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Draws use the method of Chambers, Mallows and Stuck (1976). The density and the tails are Zolotarev's
    /// integrals, or series where those serve, with an error below 1e-9. Where those cannot be differentiated, as at
    /// stability 1 or in a light tail, derivatives are extrapolated differences, which are good to about 1e-7.
    #[doc(alias("levy_stable", "dstable", "AlphaStable", "Landau", "Holtsmark"))]
    pub continuous Stable "stable" {
        /// From a stability from 0.1 to 2, a skew from -1 to 1, the location and the scale.
        new(stability: Positive, skew: Finite, loc: Finite as Location, scale: Positive as Scale) = Formulas<false>;
        /// With the location of the parameterisation S1, which is the mean above stability 1.
        from_s1_loc(stability: Positive, skew: Finite, s1_loc: Finite as Location, scale: Positive as Scale) = Formulas<true>;
    }
}

pub struct Formulas<const S1: bool>;

const LEAST_STABILITY: f64 = 0.1;

/// The agreements that leave 1e-10 and 1e-15.
const USUAL: f64 = 2e-6;
const FINE: f64 = 1e-8;

fn tangent([alpha]: [f64; 1]) -> f64 {
    let (sin, cos) = quarter_turn(alpha);
    sin / cos
}

/// A standard law at `z` in S0, which is `y` in S1.
#[derive(Clone, Copy)]
struct Place {
    alpha: f64,
    skew: f64,
    z: f64,
    y: f64,
    ln_y: f64,
}

impl Place {
    fn new(alpha: f64, skew: f64, z: f64) -> Self {
        let y = z + skew * tangent([alpha]);
        Self { alpha, skew, z, y, ln_y: ln(y.abs()) }
    }

    fn moved(self, step: f64) -> Self {
        Self {
            z: self.z + step,
            y: self.y + step,
            ln_y: if step == 0.0 { self.ln_y } else { ln((self.y + step).abs()) },
            ..self
        }
    }

    /// The side of the origin of S1. At that origin, it is the side on which the mass starts.
    fn side(self) -> f64 {
        1f64.copysign(if self.y == 0.0 { self.skew } else { self.y })
    }

    fn point(self) -> Point {
        Point::new(self.alpha, self.side() * self.skew, self.side() * self.z, self.ln_y)
    }

    fn values(self, agreement: f64, with_tail: bool) -> Values {
        let own = self.point().evaluate(agreement, with_tail);
        Values { tail: own.tail.flipped_if(self.side() < 0.0), ..own }
    }

    /// The width of the peak at the origin of S1, which is very narrow at a low stability.
    fn peak_width(self) -> f64 {
        exp(ln_gamma(1.0 + 1.0 / self.alpha) - ln_gamma(1.0 + 2.0 / self.alpha)).min(1.0)
    }

    /// A distance within which the law is smooth.
    fn reach(self) -> f64 {
        self.y
            .abs()
            .min(1.0 + self.z.abs())
            .max(0.03 * self.peak_width().min(1.0) * self.peak_width().sqrt())
            .min(1e300)
    }

    /// The derivative of the log density in `z`.
    fn slope(self, own: &Values) -> f64 {
        let log = |step: f64| self.moved(step).values(FINE, false).ln_density;
        match own.elasticity {
            Some(elasticity) => elasticity / self.y,
            None if own.ln_density == f64::NEG_INFINITY => -self.z,
            None => log_slope(
                &log,
                0.2 * self.reach().max(0.1 * f64::from(self.alpha >= 0.9))
                    / (1.0 + 0.1 * own.ln_density.abs()),
                [f64::INFINITY; 2],
            ),
        }
    }

    /// The derivatives in the stability and in the skew at a fixed `z`, of the log density or of the log of the tail.
    fn shape_slopes(self, own: &Values, of_tail: bool) -> [f64; 2] {
        let (Self { alpha, skew, z, y, .. }, turn) = (self, tangent([self.alpha]));
        let shifts = [0.5 * PI * skew * (1.0 + turn * turn), turn];
        if let Some(slopes) = own.slopes {
            let [elasticity, by_alpha, by_shift] = slopes[usize::from(of_tail)];
            let by_shift = self.side() * by_shift + elasticity / y;
            return [by_alpha + shifts[0] * by_shift, shifts[1] * by_shift];
        }
        let log = |alpha: f64, skew: f64| {
            let moved = Self::new(alpha, skew, z);
            let moved = if z.is_finite() { moved } else { Self { ln_y: self.ln_y, ..moved } };
            let other = moved.values(FINE, of_tail);
            if of_tail { other.tail.ln(own.tail.is_upper()) } else { other.ln_density }
        };
        // A step moves the origin of S1, near which a low stability has all its features.
        let step = |shift: f64| {
            let pace =
                if alpha < 0.9 { (0.2 * self.reach() / shift.abs()).min(0.05) } else { 0.05 };
            pace / (1.0 + 0.3 * own.ln_density.abs().min(1e10))
        };
        [
            log_slope(&|h| log(alpha + h, skew), step(shifts[0]), [alpha, 2.0 - alpha]),
            if alpha == 2.0 {
                0.0
            } else {
                log_slope(&|h| log(alpha, skew + h), step(shifts[1]), [1.0 + skew, 1.0 - skew])
            },
        ]
    }

    fn mode(alpha: f64, skew: f64) -> Self {
        let origin = Self::new(alpha, skew, 0.0);
        // At a low stability the mode is a tiny distance from the origin of S1.
        let origin = if alpha < 0.6 { origin.moved(-origin.y) } else { origin };
        let fall = &mut |step: f64| {
            let at = origin.moved(step * skew.signum());
            let own = at.values(FINE, false);
            (
                if own.ln_density == f64::NEG_INFINITY {
                    -1.0
                } else {
                    -at.slope(&own) * skew.signum()
                },
                f64::NAN,
            )
        };
        let ends = if alpha < 0.6 { (0.0, 1.0) } else { (-1.0, 0.0) };
        if skew == 0.0 || alpha == 2.0 {
            origin
        } else {
            origin.moved(solve(ends, ends.0.midpoint(ends.1), fall) * skew.signum())
        }
    }
}

impl<const S1: bool> Formulas<S1> {
    /// `z` less the standardised value, and its derivatives in the stability, the skew and the log of the scale.
    fn offset([alpha, skew, _, scale]: [f64; 4]) -> [f64; 4] {
        let turn = tangent([alpha]);
        match alpha {
            _ if !S1 => [0.0; 4],
            // The law is not continuous in the stability there, and its derivative is that of S0.
            1.0 => [skew * ln(scale), 0.0, ln(scale), skew].map(|own| own * -2.0 / PI),
            _ => [-skew * turn, -0.5 * PI * skew * (1.0 + turn * turn), -turn, 0.0],
        }
    }

    fn place(params @ [alpha, skew, loc, scale]: [f64; 4], x: f64) -> Place {
        let Unit { z: Number(own), ln_z: Number(ln_own) } =
            Unit::<Number<f64>>::new(Number(x), Number(loc), Number(scale));
        let place = Place::new(alpha, skew, own + Self::offset(params)[0]);
        if S1 && alpha != 1.0 || own.is_infinite() {
            Place { y: own, ln_y: ln_own, ..place }
        } else {
            place
        }
    }

    fn value(params @ [alpha, _, loc, scale]: [f64; 4], at: Place) -> f64 {
        scale.fma(if S1 && alpha != 1.0 { at.y } else { at.z - Self::offset(params)[0] }, loc)
    }
}

impl<const S1: bool> Family<4> for Formulas<S1> {
    const SUPPORT: Support = Support::REAL;
    const RELATIONS: &'static [Relation] =
        &[Relation::Within(0, LEAST_STABILITY, 2.0), Relation::Within(1, -1.0, 1.0)];

    fn ends(params @ [alpha, skew, ..]: [f64; 4]) -> (f64, f64) {
        let origin = Place::new(alpha, skew, 0.0);
        let end = |side: f64| match alpha < 1.0 && skew == -side {
            true => Self::value(params, origin.moved(-origin.y)).clamp(f64::MIN, f64::MAX),
            false => side * f64::INFINITY,
        };
        (end(-1.0), end(1.0))
    }

    fn log_prob<R: Real>(_: [R; 4], _: R) -> Sum<R> {
        Sum::exact(f64::NAN.into())
    }

    fn gradient<R: Real>(_: [R; 4], _: R) -> (R, [R; 4]) {
        no_gradient()
    }

    fn exact_log_prob(params: [f64; 4], x: f64) -> Option<f64> {
        let own = Self::place(params, x).point();
        let log = own.by_series().unwrap_or_else(|| own.evaluate(USUAL, false).ln_density);
        Some(log - ln(params[3]))
    }

    fn sample<D: Draws>(draws: &mut D, [alpha, skew, loc, scale]: [D::Column; 4]) -> D::Column {
        let shift = lanes!(draws, |alpha, skew| skew * Real::call([alpha], tangent));
        let (u, e) = (draws.noise(Noise::Uniform), draws.noise(Noise::Exponential));
        let own = lanes!(draws, |alpha, shift, u, e| {
            let (excess, (cos, sin)) =
                (alpha.eq(1.0).pick(NUDGE, alpha - 1.0), u.abs().sin_cos_pi());
            let slope = (sin / cos).copysign(u);
            let (half_sin, half_cos) = ((-u.abs() + 0.5).copysign(u) * excess * 0.5).sin_cos_pi();
            let (lag, drop) = (half_sin * half_cos * 2.0, half_sin.square() * 2.0);
            let base = (-drop + 1.0 - shift * lag).max(1e-30) / (e * cos);
            let power = base.ln() * -excess / alpha;
            // In S0 the shift multiplies only terms of the order of the excess.
            let (even, odd) = (slope.mul_add(-drop + 1.0, lag), -lag.mul_add(slope, drop));
            let in_s0 = power.exp() * shift.mul_add(odd, even) + shift * power.exp_m1();
            let in_s1 = power.exp() * shift.mul_add(odd + 1.0, even);
            if S1 { alpha.eq(1.0).pick(in_s0, in_s1) } else { in_s0 }
        });
        lanes!(draws, |alpha, skew, loc, scale, shift, own| {
            let (end, is_one_sided) =
                (if S1 { 0.0.into() } else { -shift }, alpha.lt(1.0) & skew.abs().eq(1.0));
            let own = (is_one_sided & (own * skew).lt(end * skew)).pick(end, own);
            let lift = alpha.eq(1.0).pick(skew * scale.ln() * (2.0 / PI), 0.0);
            scale.mul_add(if S1 { own + lift } else { own }, loc)
        })
    }

    fn samples_in_f64(_: [Extent; 4]) -> bool {
        true
    }

    fn exact_tail(params: [f64; 4], x: f64) -> Tail {
        Self::place(params, x).values(USUAL, true).tail
    }

    /// The farther of a normal's quantile and that of the power tail.
    fn guess(params @ [alpha, skew, ..]: [f64; 4], level: TailMass) -> Option<f64> {
        let side = if level.is_upper() { 1.0 } else { -1.0 };
        let weight = (1.0 + side * skew) * quarter_turn(alpha).0 / PI;
        let power = exp((ln(weight) + ln_gamma(alpha) - level.ln_mass) / alpha)
            * (1.0 - 2.0 * level.mass.abs());
        let z = power.max(normal_quantile_at(level).abs() * 0.7 * alpha).min(f64::MAX);
        Some(Self::value(params, Place::new(alpha, skew, side * z)))
    }

    fn moment(params @ [alpha, skew, loc, scale]: [f64; 4], moment: Summary) -> Option<f64> {
        let origin = Place::new(alpha, skew, 0.0);
        Some(match moment {
            Median if skew == 0.0 || alpha == 2.0 => loc,
            Median => return None,
            Mode => Self::value(params, Place::mode(alpha, skew)),
            Entropy => {
                let peak = Place::mode(alpha, skew);
                let unit = peak.peak_width();
                let stretch =
                    |t: f64| ln(unit) + crate::special::hyperbolic::ln_cosh(Number::<f64>(t)).0;
                let at = |t: f64| peak.moved(0.5 * unit * (exp_m1(t) - exp_m1(-t)));
                let log = |t: f64| {
                    if t.abs() < 700.0 {
                        at(t).values(FINE, false).ln_density + stretch(t)
                    } else {
                        f64::NEG_INFINITY
                    }
                };
                ln(scale) + entropy(&log, &stretch, 2.0)
            }
            Mean if alpha > 1.0 => Self::value(params, origin.moved(-origin.y)),
            Variance | StdDev if alpha == 2.0 => dispersion(moment, scale, 2.0),
            Skewness | Kurtosis if alpha == 2.0 => 0.0,
            Mean if skew.abs() == 1.0 => skew * f64::INFINITY,
            Variance | StdDev if alpha > 1.0 || skew.abs() == 1.0 => f64::INFINITY,
            _ => f64::NAN,
        })
    }

    fn exact_gradient(params @ [.., loc, scale]: [f64; 4], x: f64) -> Option<(f64, [f64; 4])> {
        let (at, [_, by_alpha, by_skew, by_scale]) = (Self::place(params, x), Self::offset(params));
        let own = at.values(FINE, false);
        let (slope, [alpha, skew]) = (at.slope(&own), at.shape_slopes(&own, false));
        let stretch = match standardize_one(x, loc, scale) {
            z if z.is_finite() => (z - by_scale) * slope,
            _ => own.elasticity.unwrap_or(0.0),
        };
        let shapes = [alpha + times_log(by_alpha, slope), skew + times_log(by_skew, slope)];
        Some((slope / scale, [shapes[0], shapes[1], -slope / scale, -(1.0 + stretch) / scale]))
    }

    fn quantile_gradient(params @ [.., loc, scale]: [f64; 4], x: f64) -> [f64; 4] {
        [f64::NAN, f64::NAN, 1.0, standardize_one(x, loc, scale) - Self::offset(params)[3]]
    }

    fn tail_gradient(params: [f64; 4], x: f64) -> Option<(bool, [f64; 4])> {
        let (at, [_, by_alpha, by_skew, _]) = (Self::place(params, x), Self::offset(params));
        let own = at.values(FINE, true);
        let (upper, [alpha, skew]) = (own.tail.is_upper(), at.shape_slopes(&own, true));
        let hazard = exp(own.ln_density - own.tail.ln(upper)) * if upper { -1.0 } else { 1.0 };
        Some((
            upper,
            [
                alpha + times_log(by_alpha, hazard),
                skew + times_log(by_skew, hazard),
                f64::NAN,
                f64::NAN,
            ],
        ))
    }

    /// The stability from the ratio of the outer range to the inner one, roughly as McCulloch (1986) has it.
    fn first_guesses(sample: &Sample) -> Vec<[f64; 4]> {
        let ([low, median, high], scale) =
            ([0.05, 0.5, 0.95].map(|p| sample.quantile(p)), sample.half_range());
        let alpha = (1.0 / (0.5 + 0.53 * ln((high - low) / (4.88 * scale)).max(0.03))).max(0.3);
        let alpha = if (alpha - 1.0).abs() < 0.02 { 1.02 } else { alpha };
        let skew = (1.5 * (high + low - 2.0 * median) / (high - low)).clamp(-0.8, 0.8);
        vec![[alpha, skew, median + scale * Self::offset([alpha, skew, 0.0, scale])[0], scale]]
    }
}
