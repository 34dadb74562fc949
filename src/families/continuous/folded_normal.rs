use crate::families::toolkit::*;
use crate::special::gaussian::{erf_tail, mills, mills_fall, strip};
use crate::special::quadrature::integrate_outward;
use crate::special::solve::solve;

family! {
    /// The size of a normal variable.
    ///
    /// Density: the normal's at `x` plus that at `-x`, for `x ≥ 0`.
    ///
    /// SciPy's `c` is `|loc|/scale`. ZhuSuan's `FoldNormal` has `mean` and `std`.
    ///
    #[cfg_attr(doc, doc = plot!("folded_normal"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let sizes = FoldedNormal::new(-1.0, 2.0)?.sample(&mut Stream::new(1), 100)?;
    /// assert!(sizes.iter().all(|&size| size >= 0.0));
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw is the size of a normal draw.
    #[doc(alias("foldnorm", "FoldNormal"))]
    pub continuous FoldedNormal "folded_normal" {
        /// From the mean and the standard deviation of the normal underneath.
        new(loc: Finite, scale: Positive as Scale) = Formulas;
    }
}

pub struct Formulas;

impl Family<2> for Formulas {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    fn log_prob<R: Real>([loc, scale]: [R; 2], x: R) -> Sum<R> {
        let constant = scale.ln() + HALF_LN_TAU;
        let gap = (x - loc.abs()) / scale;
        Sum::of(gap * -0.5 * gap) - constant + reflection(loc, scale, x).ln_1p()
    }

    fn sample<D: Draws>(draws: &mut D, [loc, scale]: [D::Column; 2]) -> D::Column {
        let z = draws.noise(Noise::Normal);
        lanes!(draws, |loc, scale, z| scale.mul_add(z, loc).abs())
    }

    fn tail<R: Real>([loc, scale]: [R; 2], x: R) -> Tail<R> {
        let (near, far) = ((x - loc.abs()) / scale, x / scale + loc.abs() / scale);
        let exponent = (near * -0.5).mul_add(near, -HALF_LN_TAU);
        let both =
            (erf_tail(near * FRAC_1_SQRT_2).factor + erf_tail(far * FRAC_1_SQRT_2).factor) * 0.5;
        Tail::upper(reflection(loc, scale, x).mul_add(mills(far), mills(near.abs())), exponent)
            .unless(far.lt(1.4), Tail::lower(both, 0.0))
            .unless(near.lt(0.0), Tail::lower(strip(near.abs(), x / scale * 2.0), exponent))
            .unless((x / scale).lt(1e-290), Tail::lower(2.0, exponent + ln_quotient(x, scale)))
    }

    fn moment([loc, scale]: [f64; 2], moment: Summary) -> Option<f64> {
        // Beyond 40 the fold holds no mass.
        let c = (loc.abs() / scale).min(40.0);
        // The first and third moments of the folded part, and from them those of |X| about c.
        let density = exp(-0.5 * c * c - HALF_LN_TAU);
        let (first, third) =
            (density * mills_fall(c), density * ((c * c + 3.0) * mills_fall(c) - 1.0));
        let (mean, square) = (2.0 * first, 1.0 - 4.0 * c * first);
        let (cube, fourth) =
            (2.0 * third + 6.0 * c * c * first, 3.0 - 8.0 * c * (third + c * c * first));
        let variance = square - mean * mean;
        let overlap = |z: f64| {
            exp(-0.5 * (z - c) * (z - c) - HALF_LN_TAU)
                * (of::softplus(-2.0 * z * c) + exp(-2.0 * z * c) * of::softplus(2.0 * z * c))
        };
        Some(match moment {
            Mean => scale.fma(mean, loc.abs()),
            Variance | StdDev => dispersion(moment, scale, variance),
            Skewness => {
                (cube - mean * (3.0 * square - 2.0 * mean * mean)) / (variance * variance.sqrt())
            }
            Kurtosis => {
                (fourth - mean * (4.0 * cube - mean * (6.0 * square - 3.0 * mean * mean)))
                    / (variance * variance)
                    - 3.0
            }
            Median => return None,
            Mode if c <= 1.0 => 0.0,
            Mode if c > 5.0 => loc.abs(),
            Mode => scale * solve((0.0, c), 0.5 * c, &mut |z| (z - c * of::tanh(c * z), f64::NAN)),
            Entropy => {
                ln(scale) + NORMAL_ENTROPY - integrate_outward(&overlap, 1.0 / (1.0 + c), 80.0)
            }
        })
    }

    fn gradient<R: Real>(params @ [loc, scale]: [R; 2], x: R) -> (R, [R; 2]) {
        let ([sign, deviate, lack], u, c, gap) =
            (signs(params, x), x / scale, loc.abs() / scale, (x - loc.abs()) / scale);
        let by_loc = sign.lt(0.5).pick(u.mul_add(sign, -c), (-u).mul_add(lack, gap))
            * R::from(1.0).copysign(loc);
        let [by_value, by_loc, by_scale] =
            per(scale, [-deviate, by_loc, (u * lack * 2.0).mul_add(c, gap.mul_add(gap, -1.0))]);
        (by_value, [by_loc, by_scale])
    }

    fn quantile_gradient(params: [f64; 2], x: f64) -> [f64; 2] {
        let [sign, deviate, _] = signs(params.map(Number::<f64>), Number(x));
        [sign.0.copysign(params[0]), deviate.0]
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        vec![sample.moments().into()]
    }
}

/// The density of the far image of `x` over that of the near one.
fn reflection<R: Real>(loc: R, scale: R, x: R) -> R {
    ((x / scale).min(1e300) * (loc.abs() / scale).min(1e300) * -2.0).exp()
}

/// The mean, given `x`, of the sign of the normal underneath, and of that normal's deviate times
/// the sign; and the share of the far image, doubled.
fn signs<R: Real>([loc, scale]: [R; 2], x: R) -> [R; 3] {
    let (u, c, far) = (x / scale, loc.abs() / scale, reflection(loc, scale, x));
    let (sign, lack) = (tanh(u.min(1e150) * c.min(1e150)), far * 2.0 / (far + 1.0));
    [
        sign,
        sign.lt(0.5)
            .pick((-c).mul_add(sign, u), c.min(1e300).mul_add(lack, (x - loc.abs()) / scale)),
        lack,
    ]
}
