use crate::families::toolkit::*;
use crate::special::coefficients::BERNOULLI;
use crate::special::quadrature::sum_outward;

family! {
    /// Zipf's law on the ranks from 1 to `count`.
    ///
    /// Mass: in proportion to `k^-exponent`.
    ///
    /// The parameters are the `n` and `a` of SciPy's `zipfian`.
    ///
    #[cfg_attr(doc, doc = plot!("zipf"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let rank = Zipf::new(3, 1.0f64)?;
    /// assert!((rank.prob_one(1)? - 6.0 / 11.0).abs() < 1e-12);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A single distribution with at most 2,048 ranks is drawn from a table; others by rejection
    /// from a continuous power law. Tails and moments are sums of the mass.
    #[doc(alias("zipfian"))]
    pub discrete Zipf "zipf" {
        /// From the number of ranks and the exponent, which may be 0 or 1.
        new([count: PositiveCount] exponent: NonNegative) = Formulas;
    }
}

pub struct Formulas;

/// The sum of `k^-s` from 2 to `n`: up to 9 term by term, then by the Euler-Maclaurin formula.
fn others<R: Real>(n: R, s: R) -> R {
    const LOGS: [f64; 4] =
        [LN_2, 1.098_612_288_668_109_8, 1.609_437_912_434_100_3, 1.945_910_149_055_313_2];
    let (two, three, five, seven) =
        ((s * -LOGS[0]).exp(), (s * -LOGS[1]).exp(), (s * -LOGS[2]).exp(), (s * -LOGS[3]).exp());
    // Beyond this exponent the terms from 10 on are 0, and the series must not overflow.
    let (s, span) = (s.min(400.0), (n * 0.1).ln());
    let (ten, last) = (two * five, two * five * (-s * span).exp());
    let mut sum = (span * exp_relative((-s + 1.0) * span)).mul_add(ten * 10.0, (ten + last) * 0.5);
    let (mut near, mut far) = (ten * 10.0, last * n);
    unroll!(j in [0 1 2 3 4 5 6 7 8] {
        let order = (2 * j + 2) as f64;
        let growth = if j == 0 { s * 0.5 } else { (s + (order - 3.0)) * (s + (order - 2.0)) / (order * (order - 1.0)) };
        (near, far) = (near * growth * 0.01, far * growth / n / n);
        sum = (near - far).mul_add(BERNOULLI[j], sum);
    });
    sum = n.ge(10.0).pick(sum, 0.0);
    let terms = [two, three, two * two, five, two * three, seven, two * two * two, three * three];
    unroll!(i in [7 6 5 4 3 2 1 0] {
        sum = sum + n.ge((i + 2) as f64).pick(terms[i], 0.0);
    });
    sum
}

scalars! {
    others_at(n, s) = others;
}

/// The integral of `(x/k)^-s` from `k` to `k + 1`, which rises with `k` towards 1.
fn cover<R: Real>(s: R, k: R) -> R {
    let span = k.recip().ln_1p();
    k * span * exp_relative((-s + 1.0) * span)
}

/// The floor of a draw with density `x^-s` on `[1, n + 1]`.
fn propose<R: Real>([n, s, growth, _]: [R; 4], u: R) -> R {
    let mass = Signed(u).value() * growth;
    (mass * ln_relative((mass * (-s + 1.0)).max(-1.0))).exp().floor().min(n)
}

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::Integers(Bound::Fixed(1.0), Bound::Parameter("count"));

    fn bounds<R: Real>([n, _]: [R; 2]) -> (R, R) {
        (R::from(1.0), n)
    }

    fn log_prob<R: Real>([n, s]: [R; 2], k: R) -> Sum<R> {
        // In f32, 2^-s loses too much to the rounding of its exponent.
        let ln_total = if R::IS_F32 {
            s.lt(60.0).pick(others(n, s).ln_1p(), f64::NAN)
        } else {
            others(n, s).ln_1p()
        };
        Sum::exact((-s).mul_add(k.ln(), -ln_total))
    }

    fn exact_log_prob([n, s]: [f64; 2], k: f64) -> Option<f64> {
        Some(-s * ln(k) - ln_1p(others_at(n, s)))
    }

    fn sample<D: Draws>(draws: &mut D, [n, s]: [D::Column; 2]) -> D::Column {
        let s = lanes!(draws, |s| s.min(1e4));
        let growth = lanes!(draws, |n, s| n.ln_1p() * exp_relative((-s + 1.0) * n.ln_1p()));
        let least = lanes!(draws, |s| cover(s, 1.0.into()));
        draws.reject(
            [n, s, growth, least],
            [Noise::Uniform, Noise::Coarse],
            |params, [u, v]| {
                let k = propose(params, u);
                (k.eq(1.0) | Signed(v).value().le(params[3])).pick(k, f64::NAN)
            },
            |params, [u, v]| {
                let k = propose(params, u);
                (k.eq(1.0) | (Signed(v).value() * cover(params[1], k)).le(params[3]))
                    .pick(k, f64::NAN)
            },
        )
    }

    fn samples_in_f64([n, _]: [Extent; 2]) -> bool {
        n.high > 256.0
    }

    fn likely_counts([n, _]: [f64; 2]) -> Option<(f64, f64)> {
        Some((1.0, n))
    }

    fn exact_tail([n, s]: [f64; 2], k: f64) -> Tail {
        let total = 1.0 + others_at(n, s);
        match (1.0 + others_at(k, s)) / total {
            lower @ ..0.95 => Tail::lower(lower, 0.0),
            _ => {
                let sum = sum_outward(&|t| exp(-s * ln_1p(t / (k + 1.0))), n - k - 1.0);
                Tail::upper(sum / total, -s * ln_1p(k))
            }
        }
    }

    fn guess(_: [f64; 2], _: TailMass) -> Option<f64> {
        Some(1.0)
    }

    fn moment([n, s]: [f64; 2], moment: Summary) -> Option<f64> {
        let others = others_at(n, s);
        // Sums over the ranks from 2, in units of the mass of rank 2, which may have underflowed.
        let sum = |g: &dyn Fn(f64) -> f64| {
            sum_outward(&|t| g(t + 1.0) * exp(-s * ln_1p(0.5 * t)), n - 2.0)
        };
        let raw = |order: u32| sum(&|excess| (0..order).fold(1.0, |power, _| power * excess));
        let root = exp(-0.5 * s * LN_2) / (1.0 + others).sqrt();
        let (first, unit) = (raw(1), root * root);
        let (mean, variance) = (unit * first, || raw(2) - unit * first * first);
        Some(match moment {
            Mean => 1.0 + mean,
            Variance | StdDev => dispersion(moment, root, variance()),
            Skewness if s == 0.0 => 0.0,
            Skewness => {
                (raw(3) - mean * (3.0 * raw(2) - 2.0 * mean * first))
                    / (variance() * variance().sqrt())
                    / root
            }
            Kurtosis => {
                (raw(4) - mean * (4.0 * raw(3) - mean * (6.0 * raw(2) - 3.0 * mean * first)))
                    / (variance() * variance())
                    / unit
                    - 3.0
            }
            Median => return None,
            Mode => 1.0,
            Entropy => ln_1p(others) + root * s * root * sum(&ln_1p),
        })
    }

    fn gradient<R: Real>([n, s]: [R; 2], k: R) -> (R, [R; 2]) {
        let mean = R::call([n, s], mean_ln_rank);
        (0.0.into(), [0.0.into(), mean - k.ln()])
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        vec![[sample.ends().1, 1.0]]
    }
}

/// The mean log of the rank, which only a sum gives.
fn mean_ln_rank([n, s]: [f64; 2]) -> f64 {
    let sum = sum_outward(&|t| ln(t + 2.0) * exp(-s * ln_1p(0.5 * t)), n - 2.0);
    of::times_exp(sum / (1.0 + others_at(n, s)), -s * LN_2)
}
