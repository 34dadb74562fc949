use crate::families::toolkit::*;
use crate::random::simulation::{Simulation, simulate};
use crate::special::Tangent;
use crate::special::falling::{Falling, entropy};
use crate::special::solve::solve;

family! {
    /// The time at which a Brownian motion with drift first reaches one of two boundaries, which is the diffusion
    /// model of a decision. The sign of a value says which: positive for the upper boundary, and negative for the
    /// lower one. Its size is the `delay` plus that time.
    ///
    /// Density: with `t = |x| - delay`, `a = boundary`, `w = bias` and `v = drift`, it is `(π/a²) exp(-v a w - v²
    /// t/2) Σ k sin(k π w) exp(-k² π² t/(2 a²))` over `k ≥ 1` for negative `x`. For positive `x`, put `1 - w` for
    /// `w` and `-v` for `v`.
    ///
    /// For positive `x` it is Stan's `wiener(x | boundary, delay, bias, drift)`, which leaves out the lower
    /// boundary. The motion has variance 1 in unit time.
    ///
    #[cfg_attr(doc, doc = plot!("wiener_first_passage"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let decision = WienerFirstPassage::new(2.0f64, 0.3, 0.75, 0.0)?;
    /// assert!((decision.sf_one(0.0)? - 0.75).abs() < 1e-15);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is a passage over one boundary alone, kept if the other was not met first, as half or more are. Draws
    /// jump from one sign to the other, so they have no derivatives. The density is the shorter of two series
    /// (Navarro and Fuss, 2009), and tails are its integrals.
    #[doc(alias("wiener", "Wiener", "dwiener", "DriftDiffusion", "ddiffusion"))]
    pub continuous WienerFirstPassage "wiener_first_passage" {
        /// From the distance between the boundaries, the delay, the start's share of that distance above the lower one, and
        /// the drift towards the upper one. The first three are at most 1e15, the distance and the share at least
        /// 1e-15, and the drift times the distance within ±1e6.
        new(boundary: Positive, delay: NonNegative, bias: OpenProbability, drift: Finite) = Formulas;
    }
}

pub struct Formulas;

/// Below this time, in units of the squared distance, the images converge sooner than the eigenfunctions.
const SHORT: f64 = 0.3;

/// A boundary, in units of the distance between the two.
#[derive(Clone, Copy)]
struct Wall<R> {
    /// The distances of the start from it and from the other one.
    own: R,
    other: R,
    /// Away from it.
    drift: R,
}

impl<R: Real> Wall<R> {
    fn new([boundary, _, bias, drift]: [R; 4], x: R) -> Self {
        let (upper, rest, drift) = (x.gt(0.0), -bias + 1.0, drift * boundary);
        Self {
            own: upper.pick(rest, bias),
            other: upper.pick(bias, rest),
            drift: upper.pick(-drift, drift),
        }
    }

    /// The log of the chance of ending here.
    fn ln_mass(self) -> R {
        let (size, away) = (
            self.drift.ge(0.0).pick(self.drift, -self.drift) * -2.0,
            self.drift.ge(0.0).pick(self.drift, 0.0),
        );
        let share = self.other * smooth_exp_relative(size * self.other) / smooth_exp_relative(size);
        // Near 1, from the chance of the other boundary.
        let rest = self.own * (size * self.other).exp() * smooth_exp_relative(size * self.own)
            / smooth_exp_relative(size);
        rest.lt(0.5).pick((-rest).ln_1p(), share.ln()) - away * self.own * 2.0
    }

    /// The density at a short time over that of this boundary alone. The images are paired about the nearer boundary.
    fn images(self, u: R) -> R {
        let (is_near, gap) = (self.own.lt(0.5), self.own.min(self.other));
        let sum = [1.0, 3.0, 5.0].into_iter().fold(R::from(0.0), |sum, odd| {
            let centre = is_near.pick(odd + 1.0, odd);
            let lag = is_near.pick(
                centre * (centre - gap * 2.0),
                self.own.mul_add(2.0, odd - 1.0) * (odd - 1.0),
            );
            let fall = (centre * gap * -2.0 / u).exp_m1();
            sum - (lag * -0.5 / u).exp() * centre.mul_add(fall, gap * (fall + 2.0))
        });
        is_near.pick(-sum / self.own + 1.0, sum / self.own)
    }

    fn ln_density(self, u: R) -> Sum<R> {
        let Self { own, other, drift } = self;
        let lead = drift.mul_add(u, own);
        let short = Sum::of(lead * -0.5 * lead / u) + (self.images(u) * own).ln()
            - u.ln().mul_add(1.5, HALF_LN_TAU);
        let (sin, cos) = own.min(other).sin_cos_pi();
        let (twice, fall) = (own.lt(0.5).pick(cos, -cos) * 2.0, (u * (-0.5 * PI * PI)).exp());
        let (mut sum, mut power, mut step, mut sines) =
            (R::from(1.0), R::from(1.0), fall, [R::from(0.0), R::from(1.0)]);
        for k in 2..=5 {
            (sines, step) = ([sines[1], twice.mul_add(sines[1], -sines[0])], step * fall * fall);
            power = power * step;
            sum = (power * f64::from(k)).mul_add(sines[1], sum);
        }
        let long =
            Sum::of((sum * sin * PI).ln()) - drift * own - drift.mul_add(drift, PI * PI) * u * 0.5;
        long.unless(u.lt(SHORT), short.widened(lead * drift))
    }
}

impl Wall<Number> {
    fn of(params: [f64; 4], upper: bool) -> Self {
        Self::new(params.map(Number), Number(f64::from(upper)))
    }

    /// The log density of the log of the time, at an offset from that of `u`.
    fn log(self, u: f64, offset: f64) -> f64 {
        match u * exp(offset) {
            0.0 | f64::INFINITY => f64::NEG_INFINITY,
            u => self.ln_density(Number(u)).value.0 + ln(u),
        }
    }

    /// About the peak of that, and its width.
    fn middle(self) -> (f64, f64) {
        let product = self.own.0 * of::hypot(self.drift.0, PI);
        (
            2.0 * self.own.0 * self.own.0 / (1.0 + of::hypot(1.0, 2.0 * product)),
            2.0 / (1.0 + product).sqrt(),
        )
    }

    /// The log mass before a time or after it, and the means there of some functions of the time.
    fn part<const N: usize>(
        self,
        u: f64,
        after: bool,
        f: &dyn Fn(f64) -> [f64; N],
    ) -> (f64, [f64; N]) {
        let (middle, width) = self.middle();
        let log = |offset| self.log(u, offset);
        let own = Falling::new(&log, after, width);
        debug_assert!(middle > 0.0);
        (
            own.mass().ln(false),
            if N == 0 { [0.0; N] } else { own.means(&|offset| f(u * exp(offset))) },
        )
    }
}

/// The time in the walls' units.
fn time<R: Real>([boundary, delay, ..]: [R; 4], x: R) -> R {
    (x.abs() - delay) / boundary / boundary
}

/// The tail, and with `N` of 4 the derivatives of the log of the side that it holds.
fn tail<const N: usize>(params @ [boundary, _, bias, drift]: [f64; 4], x: f64) -> (Tail, [f64; N]) {
    let (upper, u) = (x > 0.0, time(params.map(Number::<f64>), Number(x)).0);
    let whole = |upper: bool| {
        let slope = |place| {
            Wall::new(Tangent::varying(params.map(Number::<f64>), place), f64::from(upper).into())
                .ln_mass()
                .slope()
                .0
        };
        (Wall::of(params, upper).ln_mass().0, std::array::from_fn::<_, N, _>(slope))
    };
    let scores = |u: f64| {
        let t = (u * boundary * boundary).copysign(if upper { 1.0 } else { -1.0 });
        let all = Formulas::gradient([boundary, 0.0, bias, drift].map(Number::<f64>), Number(t)).1;
        std::array::from_fn(|place| all[place].0.clamp(-1e300, 1e300))
    };
    // The sum or the difference of two masses.
    let join = |(first, a): (f64, [f64; N]), (second, b): (f64, [f64; N]), sign: f64| {
        let log = if sign > 0.0 {
            of::ln_add_exp(first, second)
        } else {
            first + of::ln_1m_exp(second - first)
        };
        (
            log,
            std::array::from_fn(|i| {
                times_log(exp(first - log), a[i]) + sign * times_log(exp(second - log), b[i])
            }),
        )
    };
    let (wall, own) = (Wall::of(params, upper), whole(upper));
    let is_late = u > wall.middle().0;
    let part = |after: bool| {
        if u > 0.0 { wall.part(u, after, &scores) } else { (f64::NEG_INFINITY, [0.0; N]) }
    };
    let first = part(is_late);
    // The integral runs over the peak only where a difference would cancel.
    let second = if first.0 - own.0 < -0.1 || own.0 < -1e4 && first.0 < own.0 - 1e-3 {
        join(own, first, -1.0)
    } else {
        part(!is_late)
    };
    let (before, after) = if is_late { (second, first) } else { (first, second) };
    let (log, slopes) = if after.0 < -LN_2 { after } else { join(whole(!upper), before, 1.0) };
    (Tail::lower(1.0, log).flipped_if(upper == (after.0 < -LN_2)), slopes)
}

fn draw(params @ [boundary, delay, ..]: [f64; 4], noise: &mut Simulation) -> f64 {
    let walls = [false, true].map(|upper| Wall::of(params, upper));
    let [lower, upper] = walls.map(|wall| exp(-2.0 * wall.drift.0.max(0.0) * wall.own.0));
    let mut attempt = || {
        let is_upper = noise.uniform() * (lower + upper) > lower;
        let wall = walls[usize::from(is_upper)];
        let u = noise.passage(wall.own.0, wall.drift.0.abs());
        let kept = match u {
            ..SHORT => wall.images(Number(u)).0,
            _ => {
                let still = Wall { drift: Number(0.0), ..wall }.ln_density(Number(u)).value.0;
                exp(still + HALF_LN_TAU + 0.5 * wall.own.0 * wall.own.0 / u) * u * u.sqrt()
                    / wall.own.0
            }
        };
        (noise.uniform() <= kept)
            .then(|| (boundary * boundary).fma(u, delay) * if is_upper { 1.0 } else { -1.0 })
    };
    (0..1000).find_map(|_| attempt()).unwrap_or(f64::NAN)
}

/// The mean time to a wall given that it is reached, and the central moments of orders 2, 3 and 4.
fn time_moments(wall: Wall<Number>) -> [f64; 4] {
    let ((middle, width), ln_mass) = (wall.middle(), wall.ln_mass().0);
    let node = |s: f64| (exp(wall.log(middle, s) - ln_mass), middle * exp_m1(s));
    let [mean, second, third, fourth] = crate::special::hump::moments(0.1 * width, &node);
    [middle + mean, second, third, fourth]
}

impl Family<4> for Formulas {
    const SUPPORT: Support = Support::REAL;
    const HAS_GAP: bool = true;
    const RELATIONS: &'static [Relation] = &[
        Relation::Within(0, 1e-15, 1e15),
        Relation::Within(1, 0.0, 1e15),
        Relation::Within(2, 1e-15, 1.0),
        Relation::Rule("`drift` times `boundary` must be within ±1e6", |params| {
            (params[0] * params[3]).abs() <= 1e6
        }),
    ];

    fn log_prob<R: Real>(params: [R; 4], x: R) -> Sum<R> {
        let u = time(params, x);
        let inside = Wall::new(params, x).ln_density(u) - params[0].ln() * 2.0;
        inside.unless(u.le(0.0) | !u.is_finite(), Sum::exact(f64::NEG_INFINITY.into()))
    }

    fn sample<D: Draws>(
        draws: &mut D,
        [boundary, delay, bias, drift]: [D::Column; 4],
    ) -> D::Column {
        simulate!(draws, draw, boundary, delay, bias, drift)
    }

    fn samples_in_f64(_: [Extent; 4]) -> bool {
        true
    }

    fn exact_tail(params: [f64; 4], x: f64) -> Tail {
        tail::<0>(params, x).0
    }

    fn guess(params @ [boundary, delay, ..]: [f64; 4], level: TailMass) -> Option<f64> {
        let upper = level.ln_lower() > Wall::of(params, false).ln_mass().0;
        let wall = Wall::of(params, upper);
        let depth = wall.ln_mass().0 - if upper { level.flipped() } else { level }.ln_lower();
        let u = wall.middle().0 + depth.max(0.0) / (0.5 * (PI * PI + wall.drift.0 * wall.drift.0));
        Some((boundary * boundary).fma(u, delay) * if upper { 1.0 } else { -1.0 })
    }

    fn moment(params @ [boundary, delay, ..]: [f64; 4], moment: Summary) -> Option<f64> {
        let (walls, unit) =
            ([false, true].map(|upper| Wall::of(params, upper)), boundary * boundary);
        let chances = walls.map(|wall| exp(wall.ln_mass().0));
        match moment {
            Median => return None,
            Mode => {
                let [(lower, low), (upper, high)] = walls.map(|Wall { own, other, drift }| {
                    let wall = Wall {
                        own: Tangent::constant(own),
                        other: Tangent::constant(other),
                        drift: Tangent::constant(drift),
                    };
                    let at = |u: f64| wall.ln_density(Tangent::new(Number(u), true)).value;
                    let u = solve((0.0, 1.0), own.0 * own.0 / 3.0, &mut |u| {
                        (-at(u.max(1e-60)).slope().0, f64::NAN)
                    });
                    (unit.fma(u, delay), at(u).value.0)
                });
                return Some(if high > low { upper } else { -lower });
            }
            Entropy => {
                let part = |wall: Wall<Number>| {
                    let (middle, width) = wall.middle();
                    entropy(&|s| wall.log(middle, s), &|s| s + ln(middle * unit), width)
                };
                return Some(part(walls[0]) + part(walls[1]));
            }
            _ => {}
        }
        let [lower, upper] = walls.map(time_moments);
        let gap = 2.0 * delay / unit + lower[0] + upper[0];
        // Each wall's moments about the mean of the whole.
        let about = |[_, second, third, fourth]: [f64; 4], shift: f64| {
            [
                second + shift * shift,
                third + shift * (3.0 * second + shift * shift),
                fourth + shift * (4.0 * third + shift * (6.0 * second + shift * shift)),
            ]
        };
        let (below, above) = (about(lower, chances[1] * gap), about(upper, chances[0] * gap));
        let [second, third, fourth] = [0, 1, 2].map(|i| {
            chances[1] * above[i] + chances[0] * below[i] * if i == 1 { -1.0 } else { 1.0 }
        });
        Some(match moment {
            Mean => chances[1] * unit.fma(upper[0], delay) - chances[0] * unit.fma(lower[0], delay),
            Skewness => third / second / second.sqrt(),
            Kurtosis => fourth / second / second - 3.0,
            _ => dispersion(moment, unit, second),
        })
    }

    fn quantile_gradient(_: [f64; 4], x: f64) -> [f64; 4] {
        [f64::NAN, x.signum(), f64::NAN, f64::NAN]
    }

    fn tail_gradient(params: [f64; 4], x: f64) -> Option<(bool, [f64; 4])> {
        let (own, [by_boundary, _, by_bias, by_drift]) = tail(params, x);
        Some((own.is_upper(), [by_boundary, f64::NAN, by_bias, by_drift]))
    }

    /// Without a drift, the mean time from the middle is a quarter of the squared distance.
    fn first_guesses(sample: &Sample) -> Vec<[f64; 4]> {
        let delay = sample.fixed(1).unwrap_or(0.8 * sample.least_size());
        let (time, lean) =
            (sample.mean_of(f64::abs) - delay, sample.mean_of(f64::signum).clamp(-0.9, 0.9));
        vec![[2.0 * time.sqrt(), delay, 0.5, lean / time.sqrt()]]
    }
}
