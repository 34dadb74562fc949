//! Families that are one fixed shape, scaled and perhaps shifted.

use super::toolkit::*;

/// A standardised value. Its log survives where it has overflowed or underflowed.
#[derive(Clone, Copy)]
pub(crate) struct Unit<R> {
    pub z: R,
    /// The log of the size of `z`. It costs nothing unless it is read.
    pub ln_z: R,
}

impl<R: Real> Unit<R> {
    #[inline(always)]
    pub(super) fn new(x: R, loc: R, scale: R) -> Self {
        let [x, loc, scale] =
            if R::FAST { [x, loc, scale] } else { within_range(x - loc, [x, loc, scale]) };
        Self { z: (x - loc) / scale, ln_z: ln_quotient((x - loc).abs(), scale) }
    }

    /// `ln(1 + z^2/df)`.
    #[inline(always)]
    pub(super) fn ln_1p_square(self, df: R) -> R {
        let ratio = self.z * (self.z / df);
        if R::FAST {
            ratio.ln_1p()
        } else {
            ratio.lt(1e300).pick(ratio.ln_1p(), softplus(self.ln_z * 2.0 - df.ln()))
        }
    }
}

/// The summaries of a shape.
pub(crate) struct UnitMoments {
    pub mean: f64,
    pub variance: f64,
    pub skewness: f64,
    pub kurtosis: f64,
    pub median: f64,
    pub mode: f64,
    pub entropy: f64,
}

/// The shape at location 0 and scale 1.
pub(crate) trait Standard {
    /// Whether its support starts at 0.
    const ONE_SIDED: bool;
    const MOMENTS: UnitMoments;

    fn log_prob<R: Real>(at: Unit<R>) -> R;
    /// The derivative `g` of the log density, and `1 + z g`.
    fn log_prob_derivative<R: Real>(z: R) -> (R, R);
    fn tail<R: Real>(at: Unit<R>) -> Tail<R>;
    fn quantile<R: Real>(level: TailMass<R>) -> R;

    const NOISE: Noise = Noise::Uniform;

    #[inline(always)]
    fn draw<R: Real>(noise: R) -> R {
        Self::quantile(TailMass::of_uniform(noise))
    }

    /// Where a fit starts: a location, which a family without one ignores, and a scale.
    fn first_guess(sample: &Sample) -> [f64; 2];

    /// `KL(p ‖ q)`, from the location and the scale of each.
    fn divergence(_p: [f64; 2], _q: [f64; 2]) -> Option<f64> {
        None
    }
}

/// The family of `S` with the parameters `[loc, scale]`, or just `[scale]`.
pub struct Scaled<S, const N: usize>(PhantomData<S>);

#[inline(always)]
fn parts<R: From<f64> + Copy, const N: usize>(params: [R; N]) -> (R, R) {
    (if N == 2 { params[0] } else { R::from(0.0) }, params[N - 1])
}

impl<S: Standard, const N: usize> Family<N> for Scaled<S, N> {
    const SUPPORT: Support = match (S::ONE_SIDED, N) {
        (false, _) => Support::REAL,
        (true, 1) => Support::NON_NEGATIVE,
        (true, _) => Support::Interval(Bound::Parameter("loc"), Bound::INFINITY),
    };

    #[inline(always)]
    fn bounds<R: Real>(params: [R; N]) -> (R, R) {
        (
            if S::ONE_SIDED { parts(params).0 } else { f64::NEG_INFINITY.into() },
            f64::INFINITY.into(),
        )
    }

    #[inline(always)]
    fn log_prob<R: Real>(params: [R; N], x: R) -> Sum<R> {
        let ln_scale = parts(params).1.ln();
        let (loc, scale) = parts(params);
        Sum::of(S::log_prob(Unit::new(x, loc, scale))) - ln_scale
    }

    fn sample<D: Draws>(draws: &mut D, params: [D::Column; N]) -> D::Column {
        let (loc, scale, noise) = (params[0], params[N - 1], draws.noise(S::NOISE));
        lanes!(draws, |loc, scale, noise| if N == 2 {
            scale.mul_add(S::draw(noise), loc)
        } else {
            scale * S::draw(noise)
        })
    }

    fn tail<R: Real>(params: [R; N], x: R) -> Tail<R> {
        let (loc, scale) = parts(params);
        S::tail(Unit::new(x, loc, scale))
    }

    fn quantile<R: Real>(params: [R; N], level: TailMass<R>) -> R {
        let (loc, scale) = parts(params);
        scale.mul_add(S::quantile(level), loc)
    }

    fn moment(params: [f64; N], moment: Summary) -> Option<f64> {
        let (
            (loc, scale),
            UnitMoments { mean, variance, skewness, kurtosis, median, mode, entropy },
        ) = (parts(params), S::MOMENTS);
        Some(match moment {
            Mean => scale.fma(mean, loc),
            Variance | StdDev => dispersion(moment, scale, variance),
            Skewness => skewness,
            Kurtosis => kurtosis,
            Median => scale.fma(median, loc),
            Mode => scale.fma(mode, loc),
            Entropy => ln(scale) + entropy,
        })
    }

    #[inline(always)]
    fn gradient<R: Real>(params: [R; N], x: R) -> (R, [R; N]) {
        let (loc, scale) = parts(params);
        let ((slope, stretch), mut by_params) =
            (S::log_prob_derivative(Unit::new(x, loc, scale).z), params);
        let [slope, stretch] = per(scale, [slope, stretch]);
        (by_params[0], by_params[N - 1]) = (-slope, -stretch);
        (slope, by_params)
    }

    fn quantile_gradient(params: [f64; N], x: f64) -> [f64; N] {
        let (loc, scale) = parts(params);
        std::array::from_fn(|i| if i == N - 1 { standardize_one(x, loc, scale) } else { 1.0 })
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; N]> {
        let both = S::first_guess(sample);
        vec![std::array::from_fn(|i| both[i + 2 - N])]
    }

    fn divergence(p: [f64; N], q: [f64; N]) -> Option<f64> {
        S::divergence(parts(p).into(), parts(q).into())
    }
}
