use crate::families::toolkit::*;
use crate::random::simulation::{Simulation, simulate};
use crate::special::complex::{self, Complex, inverted_tail};
use crate::special::hump::even_integrals;
use crate::special::quadrature::integrate;
use crate::special::solve::solve;

family! {
    /// The Irwin-Hall distribution: the sum of `count` uniforms from 0 to 1. Over the count it is the Bates
    /// distribution, their mean.
    ///
    /// Density: `Σ (-1)^k C(n, k) (x - k)^(n-1) / (n - 1)!` over `k ≤ x`, with `n = count`.
    ///
    /// It is SciPy's `irwinhall`. TensorFlow Probability's `Bates` is its image under
    /// [`Affine`](crate::transforms::Affine) with scale `1/count`.
    ///
    #[cfg_attr(doc, doc = plot!("irwin_hall"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let sum = IrwinHall::new(12)?;
    /// assert_eq!((sum.mean_one()?, sum.variance_one()?), (6.0, 1.0));
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Up to a count of 32 a draw is that sum, and the density comes from the recurrence of B-splines. Beyond,
    /// draws are by rejection from a normal, and the density inverts the Laplace transform.
    #[doc(alias("irwinhall", "Bates", "UniformSum"))]
    pub integral continuous IrwinHall "irwin_hall" {
        /// From the number of uniforms.
        new([count: PositiveCount]) = Formulas;
    }
}

pub struct Formulas;

const FEW: usize = 32;

/// The density of a sum of `order` uniforms at `y`, `y - 1` and so on.
fn splines(order: usize, y: f64) -> [f64; FEW] {
    let (last, mut values) = (y as usize, [0.0; FEW]);
    values[last] = 1.0;
    for k in 2..=order {
        let (width, inverse) = (k as f64, 1.0 / (k - 1) as f64);
        for j in (last + 1).saturating_sub(k)..=last {
            let t = y - j as f64;
            values[j] = (t * values[j] + (width - t) * values[j + 1]) * inverse;
        }
    }
    values
}

/// The log density, its slope and the cdf at `y`, from the lower half, by Bromwich's integral through the saddle.
fn inverse(n: f64, y: f64) -> (f64, f64, Tail) {
    let gap = 0.5 * n - y;
    // How far the mean of a tilted uniform is below 1/2, and its variance.
    let tilted = |s: f64| match s {
        ..0.02 => {
            (s / 12.0 * (1.0 - s * s / 60.0 * (1.0 - s * s / 42.0)), 1.0 / 12.0 - s * s / 240.0)
        }
        _ => (0.5 - 1.0 / s + 1.0 / exp_m1(s), 1.0 / (s * s) - 1.0 / (exp_m1(s) * -exp_m1(-s))),
    };
    let saddle = match y / n {
        ..0.02 => n / y,
        _ if gap == 0.0 => 0.0,
        _ => solve((0.0, 60.0), 12.0 * gap / n, &mut |s| {
            (ln_ratio(tilted(s).0, gap / n), tilted(s).1 / tilted(s).0)
        }),
    };
    let exponent = |w: Complex| match saddle < 3.0 && w.im < 4.0 {
        true => {
            let term = |sum: Complex, k: u32| {
                (sum + 1.0) * w * w * (0.25 / f64::from(2 * k * (2 * k + 1)))
            };
            complex::ln_1p((1..14).rev().fold(Complex::from(0.0), term)) * n - w * gap
        }
        false => complex::ln(-complex::exp_m1(-w) / w) * n + w * y,
    };
    let step = 0.3 / (n * tilted(saddle).1).sqrt();
    let top = exponent(Complex::new(saddle, 0.5 * step)).re;
    let [_, density, slope, mass] = even_integrals(step, &|t| {
        let w = Complex::new(saddle, t);
        let own = if top < -1e13 {
            Complex::from(f64::from(t < step) * 4.0)
        } else {
            complex::exp(exponent(w) - top)
        };
        [own.l1_norm(), own.re, (own * w).re, (own / w).re]
    });
    (top + ln(density / TAU), slope / density, inverted_tail(mass, top, saddle / step))
}

fn ln_density(n: f64, x: f64) -> f64 {
    match x.min(n - x) {
        y @ ..=1.0 => times_log(n - 1.0, ln(y)) - ln_gamma(n),
        y if n <= FEW as f64 => ln(splines(n as usize, y)[0]),
        y => inverse(n, y).0,
    }
}

fn draw([n]: [f64; 1], noise: &mut Simulation) -> f64 {
    if n <= FEW as f64 {
        return (0..n as u32).map(|_| noise.uniform()).sum();
    }
    // The density over the normal's is about `1 - (z⁴ - 6 z² + 3)/(20 n)`, which is at most `1 + 0.3/n`.
    let deviation = (n / 12.0).sqrt();
    let mut attempt = || {
        let (z, height) = (noise.noise(Noise::Normal), noise.uniform() * (1.0 + 0.4 / n));
        let x = deviation.fma(z, 0.5 * n);
        let is_under = || {
            (0.0..n).contains(&x)
                && height <= deviation * exp(ln_density(n, x) + 0.5 * z * z + HALF_LN_TAU)
        };
        (height <= 1.0 - (z * z * z * z + 4.0) / (10.0 * n) || is_under()).then_some(x)
    };
    (0..1000).find_map(|_| attempt()).unwrap_or(f64::NAN)
}

impl Family<1> for Formulas {
    const SUPPORT: Support = Support::Interval(Bound::ZERO, Bound::Parameter("count"));

    fn bounds<R: Real>([n]: [R; 1]) -> (R, R) {
        (0.0.into(), n)
    }

    fn log_prob<R: Real>(_: [R; 1], _: R) -> Sum<R> {
        Sum::exact(f64::NAN.into())
    }

    fn gradient<R: Real>(_: [R; 1], _: R) -> (R, [R; 1]) {
        no_gradient()
    }

    fn exact_log_prob([n]: [f64; 1], x: f64) -> Option<f64> {
        Some(ln_density(n, x))
    }

    fn sample<D: Draws>(draws: &mut D, [n]: [D::Column; 1]) -> D::Column {
        simulate!(draws, draw, n)
    }

    fn samples_in_f64(_: [Extent; 1]) -> bool {
        true
    }

    fn exact_tail([n]: [f64; 1], x: f64) -> Tail {
        match x.min(n - x) {
            y if y == 0.5 * n => Tail::lower(0.5, 0.0),
            y @ ..=1.0 => Tail::lower(y, (n - 1.0) * ln(y) - ln_gamma(n + 1.0)),
            y if n <= FEW as f64 => {
                Tail::lower(splines(n as usize + 1, y).iter().sum::<f64>(), 0.0)
            }
            y => inverse(n, y).2,
        }
        .flipped_if(x > 0.5 * n)
    }

    /// The normal's quantile, or that of the first piece, which is a bound.
    fn guess([n]: [f64; 1], level: TailMass) -> Option<f64> {
        let reach = crate::special::gaussian::normal_quantile_at(level).abs() * (n / 12.0).sqrt();
        let y = (0.5 * n - reach).max(exp((level.ln_mass + ln_gamma(n + 1.0)) / n));
        Some(if level.is_upper() { n - y } else { y })
    }

    fn moment([n]: [f64; 1], moment: Summary) -> Option<f64> {
        let deviation = (n / 12.0).sqrt();
        Some(match moment {
            Mean | Median | Mode => 0.5 * n,
            Variance | StdDev => dispersion(moment, 1.0, n / 12.0),
            Skewness => 0.0,
            Kurtosis => -1.2 / n,
            // Edgeworth's expansion.
            Entropy if n > 1e4 => NORMAL_ENTROPY + ln(deviation) - 0.03 / (n * n),
            Entropy => {
                let term = |y: f64| {
                    Some(ln_density(n, y).max(-800.0)).map_or(0.0, |log| -2.0 * log * exp(log))
                };
                let step = if n <= FEW as f64 { 0.5 } else { deviation };
                let edge = |k: u32| (0.5 * n - step * f64::from(k)).max(0.0);
                integrate(
                    &term,
                    (0..(0.5 * n / step).min(if step == 0.5 { n } else { 10.0 }).ceil() as u32)
                        .map(|k| (edge(k + 1), edge(k))),
                )
            }
        })
    }

    fn exact_gradient([n]: [f64; 1], x: f64) -> Option<(f64, [f64; 1])> {
        let slope = match x.min(n - x) {
            y if y == 0.5 * n || n == 1.0 => 0.0,
            y @ ..=1.0 => (n - 1.0) / y,
            y if n <= FEW as f64 => {
                let [own, next, ..] = splines(n as usize - 1, y);
                (own - next) * (n - 1.0) / (y * own + (n - y) * next)
            }
            y => inverse(n, y).1,
        };
        Some((if x > 0.5 * n { -slope } else { slope }, [0.0]))
    }

    fn quantile_gradient(_: [f64; 1], _: f64) -> [f64; 1] {
        [0.0]
    }
}
