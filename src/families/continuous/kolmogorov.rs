use crate::families::standard::{Scaled, Standard, Unit, UnitMoments};
use crate::families::toolkit::*;

family! {
    /// Kolmogorov's distribution: the greatest size of a Brownian bridge. At scale 1 it is the limit of
    /// `√n` times the Kolmogorov-Smirnov statistic of `n` values.
    ///
    /// Density: the derivative of `1 - 2 Σ (-1)^(k-1) exp(-2 k² z²)` over `k ≥ 1`, with `z = x/scale`.
    ///
    /// It is SciPy's `kstwobign`, and Boost's `kolmogorov_smirnov_distribution(1/scale²)`.
    ///
    #[cfg_attr(doc, doc = plot!("kolmogorov"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let critical = Kolmogorov::new(1.0f64)?.isf_one(0.05)?;
    /// assert!((critical - 1.358).abs() < 1e-3);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// Draws invert the cdf. Each tail has a theta series of its own.
    #[doc(alias("kstwobign"))]
    pub continuous Kolmogorov "kolmogorov" {
        /// From the scale.
        new(scale: Positive as Scale) = Scaled<Shape, 1>;
    }
}

pub struct Shape;

/// The series meet here, where the first terms that they lack are below 1e-16.
const MEDIAN: f64 = Shape::MOMENTS.median;

/// The size of the leading exponent on the side of `z`.
fn exponent<R: Real>(z: R) -> R {
    z.lt(MEDIAN).pick(z.recip().square() * (PI * PI / 8.0), z * z * 2.0)
}

/// Each tail's series over its first term, with the term of exponent `n` times the first's weighted by
/// `n^order`: the lower tail's, and the upper's.
fn series<R: Real>(exponent: R, order: usize) -> [R; 2] {
    let weight = |n: f64| [1.0, n, n * n][order];
    let q = (-exponent).exp();
    let (cube, eighth) = (q * q * q, q.square().square().square());
    let (fifteenth, last) = (eighth * cube * cube * q, eighth * eighth * eighth);
    let later = last.mul_add(weight(25.0), fifteenth * -weight(16.0));
    [
        last.mul_add(weight(25.0), eighth.mul_add(weight(9.0), 1.0)),
        cube.mul_add(-weight(4.0), eighth.mul_add(weight(9.0), later)) + 1.0,
    ]
}

impl Standard for Shape {
    const ONE_SIDED: bool = true;
    /// From `E[X^n] = 2^(1 - n/2) Γ(1 + n/2) η(n)`, and the last three from roots and an integral.
    const MOMENTS: UnitMoments = UnitMoments {
        mean: 0.868_731_160_636_159_1,
        variance: 0.067_773_203_963_865_08,
        skewness: 0.860_426_137_143_668_3,
        kurtosis: 0.881_618_967_910_523_7,
        median: 0.827_573_555_189_907_7,
        mode: 0.735_467_907_916_572,
        entropy: 0.000_890_322_654_402_673_7,
    };

    fn log_prob<R: Real>(Unit { z, ln_z }: Unit<R>) -> R {
        let (v, is_low) = (exponent(z), z.lt(MEDIAN));
        let ([plain, _], [low, high]) = (series(v, 0), series(v, 1));
        let below = (low - plain * 0.5 / v) * (TAU.sqrt() * PI * PI / 4.0);
        let log = is_low.pick(below, high * 8.0).ln() + is_low.pick(ln_z * -4.0, ln_z) - v;
        v.eq(f64::INFINITY).pick(f64::NEG_INFINITY, log)
    }

    fn log_prob_derivative<R: Real>(z: R) -> (R, R) {
        let v = exponent(z);
        let ([plain, _], [low, high], [lower, higher]) = (series(v, 0), series(v, 1), series(v, 2));
        let below =
            ((v * lower).mul_add(4.0, low * -10.0) + plain * 2.0 / v) / (low * 2.0 - plain / v);
        let elasticity = z.lt(MEDIAN).pick(below, v * higher / high * -2.0 + 1.0);
        (elasticity / z, elasticity + 1.0)
    }

    fn tail<R: Real>(Unit { z, .. }: Unit<R>) -> Tail<R> {
        let v = exponent(z);
        let [low, high] = series(v, 0);
        let below = low * TAU.sqrt() / z.max(1e-300);
        Tail::upper(high * 2.0, -v).unless(z.lt(MEDIAN), Tail::lower(below, -v))
    }

    /// Newton's method on the exponent, from a start that is good to 2%.
    fn quantile<R: Real>(level: TailMass<R>) -> R {
        let upper = level.in_upper();
        let depth = upper.pick(LN_2, 2.0 * LN_2 - 0.5 * ln(PI)) - level.ln_mass;
        let mut v = upper.pick(depth, depth.ln().mul_add(0.5, depth).ln().mul_add(0.5, depth));
        for _ in 0..if R::IS_F32 { 2 } else { 3 } {
            let ([low, high], [lower, higher]) = (series(v, 0), series(v, 1));
            let slope = upper.pick(higher / high, lower / low - v.recip() * 0.5);
            v = v - (v - depth - upper.pick(high, low * v.sqrt()).ln()) / slope;
        }
        upper.pick(v * 0.5, v.recip() * (PI * PI / 8.0)).sqrt()
    }

    fn first_guess(sample: &Sample) -> [f64; 2] {
        [0.0, sample.moments().0 / Self::MOMENTS.mean]
    }
}
