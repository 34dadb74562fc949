use super::generalized_inverse_gaussian::{draw_offset, summaries, walls};
use super::normal_inverse_gaussian::{FAR, Formulas as IndexMinusHalf, Place, roots};
use crate::families::toolkit::*;
use crate::special::falling::{Falling, entropy};
use crate::special::gaussian::normal_quantile_at;
use crate::special::gaussian::normal_tail_at;
use crate::special::hump;
use crate::special::hyperbola::Hyperbola;
use crate::special::solve::solve;

family! {
    /// The generalised hyperbolic distribution: a normal whose variance is a generalised inverse Gaussian, and
    /// whose mean moves with that variance. Index 1 gives the hyperbolic distribution, and index -1/2 the
    /// normal-inverse Gaussian.
    ///
    /// Density: `γ^p (r/a)^(p - 1/2) K(p - 1/2, a r) exp(b z) / (√(2π) K(p, γ) scale)`, with `p = index`, `a =
    /// steepness`, `b = skew`, `γ = √(a² - b²)`, `z = (x - loc)/scale`, `r = √(1 + z²)` and the modified Bessel
    /// function `K`.
    ///
    /// The index, the steepness and the skew are the `p`, `a` and `b` of SciPy's `genhyperbolic`.
    ///
    #[cfg_attr(doc, doc = plot!("generalized_hyperbolic"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let returns = GeneralizedHyperbolic::new(0.0f64, 0.01, -0.5, 1.25, -0.75)?;
    /// assert!((returns.mean_one()? + 0.0075).abs() < 1e-15);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is such a normal. A tail is an integral over its variance, or far out, of the density. `K` is one too, and
    /// beyond an index of ±10 the error of the log density grows with the index, up to 1e-9.
    #[doc(alias("genhyperbolic", "dghyp", "Hyperbolic"))]
    pub continuous GeneralizedHyperbolic "generalized_hyperbolic" {
        /// From the location, the scale, an index within ±10,000, a steepness from 1e-15 to 1e12, and a skew less in size.
        new(loc: Finite as Location, scale: Positive as Scale, index: Finite, steepness: Positive, skew: Finite) = Formulas;
    }
}

pub struct Formulas;

/// The law at location 0 and scale 1.
#[derive(Clone, Copy)]
struct Shape {
    index: f64,
    a: f64,
    b: f64,
    gamma: f64,
    constant: f64,
}

fn gamma<R: Real>(a: R, b: R) -> R {
    roots(a, b)[0] * roots(a, b)[1]
}

impl Shape {
    fn new([.., index, a, b]: [f64; 5]) -> Self {
        let gamma = gamma(Number::<f64>(a), Number(b)).0;
        let ln_k = Number::<f64>::call([index, gamma].map(Number), |[p, x]| {
            Hyperbola::new(p, x).ln_scaled_k()
        });
        Self { index, a, b, gamma, constant: 0.5 * ln(gamma) - HALF_LN_TAU - ln_k.0 }
    }

    fn place(&self, z: f64) -> Place<Number> {
        Place::new(Number(self.a), Number(self.b), Number(z.clamp(-FAR, FAR)))
    }

    fn log(&self, z: f64) -> f64 {
        if z.abs() > FAR {
            return -z.abs() * (self.a - self.b * z.signum());
        }
        let (Place { r: Number(r), gap: Number(gap), .. }, order) =
            (self.place(z), self.index - 0.5);
        let bessel = Hyperbola::new(order, self.a * r).ln_scaled_k();
        self.constant + order * ln(self.gamma / self.a * r) + bessel - 0.5 * gap * gap
    }

    /// The derivatives of the log density in `z`, the index, the steepness and the skew.
    fn slopes(&self, z: f64) -> [f64; 4] {
        let (Self { index, a, b, gamma, .. }, order) = (*self, self.index - 0.5);
        let (z, Place { r: Number(r), gap: Number(gap), sum: Number(sum), .. }) =
            (z.clamp(-FAR, FAR), self.place(z));
        let [by_order, growth] = Hyperbola::new(order, a * r).slopes_of_scaled_k();
        let of_mixer = |slope| Number::<f64>::call([index, gamma].map(Number), slope).0;
        let by_index = of_mixer(|[p, x]| Hyperbola::new(p, x).slopes_of_scaled_k()[0]);
        let by_gamma =
            (index - of_mixer(|[p, x]| Hyperbola::new(p, x).slopes_of_scaled_k()[1])) / gamma;
        let offset = z - b / gamma;
        [
            ((order + growth) * z / r - 0.5 * gap * sum) / r,
            ln(gamma / a * r) + by_order - by_index,
            (growth - order) / a + by_gamma * a / gamma
                - offset * ((z + b / gamma) / (r + a / gamma)),
            offset - by_gamma * b / gamma,
        ]
    }

    /// About the middle of the mass, and its width there.
    fn middle(&self) -> (f64, f64) {
        let mixer = Hyperbola::new(self.index, self.gamma);
        let variance = mixer.centre() / self.gamma;
        (self.b * variance, of::hypot(variance.sqrt(), self.b * variance * mixer.width()))
    }

    /// A width in `asinh(z)` that no feature is narrower than.
    fn width(&self) -> f64 {
        let (middle, width) = self.middle();
        (2.0 * width / of::hypot(middle, 1.0)).min(2.0)
    }

    fn with_tail<T>(&self, z: f64, body: impl FnOnce(&Falling<'_>) -> T) -> T {
        let log = |t: f64| match z.abs() > FAR {
            true => self.log(z),
            false => self.log(moved(z, t)) + ln(of::hypot(moved(z, t), 1.0).min(f64::MAX)),
        };
        body(&Falling::smaller(&log, z > self.middle().0, self.width()))
    }

    /// A normal's tail, averaged over the log of its variance by the trapezoid rule, and the derivatives of its log in
    /// the index, the steepness and the skew. That takes no Bessel function, but too many nodes where the normal is far
    /// narrower than the mixture, or the tail is tiny.
    fn mixed_tail(&self, z: f64) -> Option<(Tail, [f64; 3])> {
        let mixer = Hyperbola::new(self.index, self.gamma);
        let (unit, steepness) = (mixer.centre() / self.gamma, self.a * of::hypot(z, 1.0));
        // There the mean of the variance comes from far above its bulk.
        let is_wide = self.gamma < 0.01 && (-1.0..0.0).contains(&self.index);
        if steepness > 50.0 * (1.0 + mixer.radius) || (z * self.b).abs() > 1e3 || is_wide {
            return None;
        }
        let (step, upper) = (hump::step((mixer.radius + steepness).sqrt(), 0.2), z > self.b * unit);
        let [_, total, logs, rises, own, own_logs, own_rises, edge] = hump::integrals(step, &|t| {
            let (mass, deviation) = (exp(mixer.log(t)), (unit * exp(t)).sqrt());
            let (y, rise) = (z / deviation - self.b * deviation, exp_m1(t));
            let own = mass * normal_tail_at(y).value(upper);
            let edge = mass * deviation * exp(-0.5 * y * y - HALF_LN_TAU);
            [mass * (2.0 + rise), mass, mass * t, mass * rise, own, own * t, own * rise, edge]
        });
        let shift = unit * (own_rises / own - rises / total);
        let by_skew = self.b * shift + if upper { edge } else { -edge } / own;
        let slopes = [own_logs / own - logs / total, -self.a * shift, by_skew];
        let tail = Tail::lower(own / total, 0.0).flipped_if(upper);
        (1e-4..0.9).contains(&(own / total)).then_some((tail, slopes))
    }

    fn mode(&self) -> f64 {
        let fall =
            &mut |size: f64| (-self.slopes(size.copysign(self.b))[0] * self.b.signum(), f64::NAN);
        if self.b == 0.0 {
            0.0
        } else {
            solve((0.0, FAR), self.middle().0.abs(), fall).copysign(self.b)
        }
    }
}

/// `sinh(asinh(z) + t)`.
fn moved(z: f64, t: f64) -> f64 {
    let (w, t) = (z.abs() + of::hypot(z, 1.0), t.clamp(-700.0, 700.0) * 1f64.copysign(z));
    match t > -0.5 {
        true => z.abs() + 0.5 * (w * exp_m1(t) - exp_m1(-t) / w),
        false => 0.5 * (w * exp(t) - exp(-t) / w),
    }
    .clamp(f64::MIN, f64::MAX)
        * 1f64.copysign(z)
}

impl Family<5> for Formulas {
    const SUPPORT: Support = Support::REAL;
    const RELATIONS: &'static [Relation] = &[
        Relation::SizeBelow(4, 3),
        Relation::Within(2, -1e4, 1e4),
        Relation::Within(3, 1e-15, 1e12),
    ];

    fn log_prob<R: Real>(_: [R; 5], _: R) -> Sum<R> {
        Sum::exact(f64::NAN.into())
    }

    fn gradient<R: Real>(_: [R; 5], _: R) -> (R, [R; 5]) {
        no_gradient()
    }

    fn exact_log_prob(params @ [loc, scale, ..]: [f64; 5], x: f64) -> Option<f64> {
        Some(Shape::new(params).log(standardize_one(x, loc, scale)) - ln(scale))
    }

    fn sample<D: Draws>(draws: &mut D, [loc, scale, index, a, b]: [D::Column; 5]) -> D::Column {
        let gamma = lanes!(draws, |a, b| gamma(a, b));
        let t = draw_offset(draws, index, gamma);
        let variance = lanes!(draws, |index, gamma, t| t.exp() * (walls(index, gamma)[2] / gamma));
        let z = draws.noise(Noise::Normal);
        lanes!(draws, |loc, scale, b, variance, z| scale
            .mul_add(b.mul_add(variance, variance.sqrt() * z), loc))
    }

    fn samples_in_f64(_: [Extent; 5]) -> bool {
        true
    }

    fn exact_tail(params @ [loc, scale, .., b]: [f64; 5], x: f64) -> Tail {
        match standardize_one(x, loc, scale) {
            0.0 if b == 0.0 => Tail::lower(0.5, 0.0),
            z => {
                let own = Shape::new(params);
                own.mixed_tail(z).map_or_else(|| own.with_tail(z, |side| side.tail()), |own| own.0)
            }
        }
    }

    fn guess(params @ [loc, scale, ..]: [f64; 5], level: TailMass) -> Option<f64> {
        let (middle, width) = Shape::new(params).middle();
        Some(scale.fma(middle + width * normal_quantile_at(level), loc))
    }

    fn moment(params @ [loc, scale, index, _, b]: [f64; 5], moment: Summary) -> Option<f64> {
        let own = Shape::new(params);
        let mixer = Hyperbola::new(index, own.gamma);
        let ([mean, spread, skewness, kurtosis], unit) =
            (summaries(&mixer), mixer.centre() / own.gamma);
        let deviation = of::hypot((mean * unit).sqrt(), b * spread * unit);
        // The cumulants are sums of positive terms in these two.
        let (lean, rest) = (b * spread * unit / deviation, spread * unit / deviation / deviation);
        Some(match moment {
            Mean => scale.fma(b * mean * unit, loc),
            Variance | StdDev => dispersion(moment, scale * deviation, 1.0),
            Skewness => lean * (3.0 * rest + lean * lean * skewness),
            Kurtosis => {
                3.0 * rest * rest + lean * lean * (6.0 * rest * skewness + lean * lean * kurtosis)
            }
            Median => return None,
            Mode => scale.fma(own.mode(), loc),
            Entropy => {
                let middle = own.middle().0;
                let stretch = |t: f64| ln(of::hypot(moved(middle, t), 1.0).min(f64::MAX));
                ln(scale)
                    + entropy(&|t| own.log(moved(middle, t)) + stretch(t), &stretch, own.width())
            }
        })
    }

    fn exact_gradient(params @ [loc, scale, ..]: [f64; 5], x: f64) -> Option<(f64, [f64; 5])> {
        let z = standardize_one(x, loc, scale);
        let [slope, by_index, by_a, by_b] = Shape::new(params).slopes(z);
        let stretch = (z.abs() / FAR).max(1.0);
        Some((
            slope / scale,
            [-slope / scale, -z.fma(slope, 1.0) / scale, by_index, by_a * stretch, by_b * stretch],
        ))
    }

    fn quantile_gradient([loc, scale, ..]: [f64; 5], x: f64) -> [f64; 5] {
        [1.0, standardize_one(x, loc, scale), f64::NAN, f64::NAN, f64::NAN]
    }

    fn tail_gradient(params @ [loc, scale, ..]: [f64; 5], x: f64) -> Option<(bool, [f64; 5])> {
        let (own, z) = (Shape::new(params), standardize_one(x, loc, scale).clamp(-FAR, FAR));
        if let Some((tail, [index, a, b])) = own.mixed_tail(z) {
            return Some((tail.is_upper(), [f64::NAN, f64::NAN, index, a, b]));
        }
        own.with_tail(z, |side| {
            let [_, by_index, by_a, by_b] = side.means(&|t| own.slopes(moved(z, t)));
            Some((side.is_upper(), [f64::NAN, f64::NAN, by_index, by_a, by_b]))
        })
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 5]> {
        let each = IndexMinusHalf::first_guesses(sample).into_iter();
        each.map(|[loc, scale, a, b]| [loc, scale, -0.5, a, b]).collect()
    }
}
