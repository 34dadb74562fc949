//! Families as a user writes them, most from the density alone.

use std::f64::consts::{LN_2, PI};

use variate::define::scalar::{exp, ln, ln_1p, ln_gamma};
use variate::define::*;
use variate::rand::Rng;
use variate::{DistributionExt, Gamma, Normal, family};

family! {
    /// Lifetimes whose hazard grows exponentially.
    pub continuous Gompertz "own_gompertz" {
        /// From the first hazard over the rate, and the rate.
        new(concentration: Positive, rate: Positive as Rate);
    }
}

impl Family<2> for Gompertz {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    fn log_prob<R: Real>([c, rate]: [R; 2], x: R) -> Sum<R> {
        Sum::of((c * rate).ln()) + rate * x - c * (rate * x).exp_m1()
    }
}

family! {
    /// The same, with each default overridden.
    pub continuous ClosedGompertz "closed_gompertz" {
        /// See [`Gompertz::new`].
        new(concentration: Positive, rate: Positive as Rate);
    }
}

impl Family<2> for ClosedGompertz {
    const SUPPORT: Support = Support::NON_NEGATIVE;

    fn log_prob<R: Real>(params: [R; 2], x: R) -> Sum<R> {
        <Gompertz as Family<2>>::log_prob(params, x)
    }

    fn sample<D: Draws>(draws: &mut D, [c, rate]: [D::Column; 2]) -> D::Column {
        let hazard = draws.noise(Noise::Exponential);
        draws.map([c, rate, hazard], |[c, rate, hazard]| (hazard / c).ln_1p() / rate)
    }

    fn tail<R: Real>([c, rate]: [R; 2], x: R) -> Tail<R> {
        Tail::of_hazard(c * (rate * x).exp_m1(), (c * rate).ln() + x.ln())
    }

    fn quantile<R: Real>([c, rate]: [R; 2], level: TailMass<R>) -> R {
        (level.hazard() / c).ln_1p() / rate
    }

    fn moment([c, rate]: [f64; 2], moment: Summary) -> Option<f64> {
        (moment == Summary::Mode).then(|| (-ln(c) / rate).max(0.0))
    }

    fn gradient<R: Real>([c, rate]: [R; 2], x: R) -> (R, [R; 2]) {
        let fall = c.mul_add((rate * x).exp(), -1.0);
        (-rate * fall, [c.recip() - (rate * x).exp_m1(), rate.recip() - x * fall])
    }

    fn divergence([c, rate]: [f64; 2], [other, other_rate]: [f64; 2]) -> Option<f64> {
        (rate == other_rate).then(|| ln(c / other) + other / c - 1.0)
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 2]> {
        let rate = sample.fixed(1).unwrap_or(1.0 / sample.moments().1);
        vec![[1.0 / sample.mean_of(|x| exp(rate * x) - 1.0), rate]]
    }
}

family! {
    /// A beta distribution between two ends, by its mode.
    pub continuous Pert "own_pert" {
        /// From the three corners and the weight of the mode.
        new(low: Finite, mode: Finite as Kink, high: Finite, concentration: Positive);
    }
}

impl Family<4> for Pert {
    const SUPPORT: Support = Support::Interval(Bound::Parameter("low"), Bound::Parameter("high"));
    const RELATIONS: &[Relation] =
        &[Relation::Below(0, 2), Relation::AtMost(0, 1), Relation::AtMost(1, 2)];

    fn bounds<R: Real>([low, _, high, _]: [R; 4]) -> (R, R) {
        (low, high)
    }

    fn log_prob<R: Real>([low, mode, high, c]: [R; 4], x: R) -> Sum<R> {
        let width = high - low;
        let (a, b) = (c * (mode - low) / width, c * (high - mode) / width);
        Sum::of(a * ((x - low) / width).ln()) + b * ((high - x) / width).ln() - width.ln()
            + (c + 2.0).ln_gamma()
            - (a + 1.0).ln_gamma()
            - (b + 1.0).ln_gamma()
    }
}

family! {
    /// The root of a gamma variable.
    pub continuous Nakagami "own_nakagami" {
        /// From the concentration and the mean square.
        new(concentration: Positive, spread: Positive) = ByVariable<Nakagami, 2>;
    }
}

impl ChangeOfVariable<2, 2> for Nakagami {
    type Base = Gamma;
    const SUPPORT: Support = Support::NON_NEGATIVE;

    fn parameters<R: Real>([concentration, spread]: [R; 2]) -> [R; 2] {
        [concentration, concentration / spread]
    }

    fn forward<R: Real>(_: [R; 2], y: R) -> R {
        y.sqrt()
    }

    fn inverse<R: Real>(_: [R; 2], x: R) -> R {
        x * x
    }
}

family! {
    /// A normal mixture over a generalised inverse Gaussian.
    pub continuous GeneralizedHyperbolic "own_generalized_hyperbolic" {
        /// The size of the skew is below the steepness.
        new(loc: Finite as Location, scale: Positive as Scale, index: Finite, steepness: Positive, skew: Finite);
    }
}

/// The log of the Bessel function K, by the trapezium rule on its integral of `exp(-x cosh t) cosh(order t)`.
fn ln_bessel_k([order, x]: [f64; 2]) -> f64 {
    let step = 0.2 / (1.0 + x + order.abs()).sqrt();
    let term = |t: f64| {
        let rise = 0.5 * (exp(0.5 * t) - exp(-0.5 * t));
        0.5 * (exp(order * t - 2.0 * x * rise * rise) + exp(-order * t - 2.0 * x * rise * rise))
    };
    let terms = (1..2000).map(|k| term(step * f64::from(k))).take_while(|term| *term > 1e-18);
    ln(step * (0.5 + terms.sum::<f64>())) - x
}

impl Family<5> for GeneralizedHyperbolic {
    const SUPPORT: Support = Support::REAL;

    fn log_prob<R: Real>([loc, scale, index, steepness, skew]: [R; 5], x: R) -> Sum<R> {
        let (z, root) = ((x - loc) / scale, (steepness.square() - skew.square()).sqrt());
        let length = z.mul_add(z, 1.0).sqrt();
        Sum::of(R::call([index - 0.5, steepness * length], ln_bessel_k))
            + (index - 0.5) * (length / steepness).ln()
            + skew * z
            - R::call([index, root], ln_bessel_k)
            + index * root.ln()
            - (scale * (2.0 * PI).sqrt()).ln()
    }

    fn first_guesses(sample: &Sample) -> Vec<[f64; 5]> {
        vec![[sample.median(), sample.moments().1, 1.0, 2.0, 0.0]]
    }
}

family! {
    /// Counts that are more or less dispersed than a Poisson's.
    pub discrete ConwayMaxwellPoisson "own_conway_maxwell_poisson" {
        /// The mass is in proportion to `rate^k / k!^decay`.
        new(rate: Positive as Rate, decay: Positive);
    }
}

/// The log of the normaliser, summed outwards from its greatest term.
fn ln_series([rate, decay]: [f64; 2]) -> f64 {
    let (mode, log) =
        (exp(ln(rate) / decay).floor(), |k: f64| k * ln(rate) - decay * ln_gamma(k + 1.0));
    let side = |sign: f64| {
        let counts =
            (1..100_000).map(|steps| mode + sign * f64::from(steps)).take_while(|&k| k >= 0.0);
        counts.map(|k| exp(log(k) - log(mode))).take_while(|&term| term > 1e-18).sum::<f64>()
    };
    log(mode) + ln_1p(side(1.0) + side(-1.0))
}

impl Family<2> for ConwayMaxwellPoisson {
    const SUPPORT: Support = Support::COUNTS;

    fn log_prob<R: Real>([rate, decay]: [R; 2], k: R) -> Sum<R> {
        Sum::of(k * rate.ln()) - decay * (k + 1.0).ln_gamma() - R::call([rate, decay], ln_series)
    }
}

family! {
    /// Counts from 1 whose tail is a power law.
    pub discrete YuleSimon "own_yule_simon" {
        /// From the index of the tail.
        new(concentration: Positive);
    }
}

impl Family<1> for YuleSimon {
    const SUPPORT: Support = Support::Integers(Bound::Fixed(1.0), Bound::INFINITY);

    fn log_prob<R: Real>([a]: [R; 1], k: R) -> Sum<R> {
        Sum::of(a.ln()) + (a + 1.0).ln_gamma() + k.ln_gamma() - (k + a + 1.0).ln_gamma()
    }
}

family! {
    /// A normal distribution by its precision, or by its variance.
    pub continuous Precise "precise" {
        /// From the mean and the reciprocal of the variance.
        new(loc: Finite as Location, precision: Positive) = ByParameters<Precise, 2>;
        /// From the mean and the variance.
        from_variance(loc: Finite as Location, variance: Positive) = ByParameters<OfVariance, 2>;
    }
}

impl ChangeOfParameters<2, 2> for Precise {
    type Base = Normal;

    fn parameters<R: Real>([loc, precision]: [R; 2]) -> [R; 2] {
        [loc, precision.sqrt().recip()]
    }
}

/// The second form of [`Precise`].
#[derive(Debug)]
pub struct OfVariance;

impl ChangeOfParameters<2, 2> for OfVariance {
    type Base = Normal;

    fn parameters<R: Real>([loc, variance]: [R; 2]) -> [R; 2] {
        [loc, variance.sqrt()]
    }
}

family! {
    /// Independent normals, given that they add up to 0.
    pub vector continuous ZeroSumNormal "own_zero_sum_normal" {
        /// From the length of a vector, and the scale.
        new([dimension: PositiveCount] scale: Positive as Scale);
    }
}

impl VectorFamily for ZeroSumNormal {
    const SUPPORT: Support = Support::REAL;

    fn dimension(params: &[&[f64]]) -> variate::Result<usize> {
        Ok(params[0][0] as usize)
    }

    fn log_prob<R: Real>(params: &[&[R]], x: &[R]) -> R {
        let (scale, zero) = (params[1][0], R::from(0.0));
        let (sum, squares) =
            x.iter().fold((zero, zero), |(sum, squares), &x| (sum + x, x.mul_add(x, squares)));
        let log = squares / scale.square() * -0.5
            - (scale.ln() + 0.5 * (LN_2 + ln(PI))) * (x.len() - 1) as f64;
        sum.abs().le(scale * 1e-5).pick(log, f64::NEG_INFINITY)
    }

    fn sample(params: &[&[f64]], rng: &mut dyn Rng, out: &mut [f64]) {
        let normal = Normal::new(0.0, params[1][0]).expect("the scale is valid");
        out.fill_with(|| normal.sample_one(rng).expect("it is a single distribution"));
        let mean = out.iter().sum::<f64>() / out.len() as f64;
        out.iter_mut().for_each(|x| *x -= mean);
    }

    fn moment(params: &[&[f64]], moment: Summary, _: usize) -> Option<f64> {
        match moment {
            Summary::Mean => Some(0.0),
            Summary::Variance => Some(params[1][0] * params[1][0] * (1.0 - 1.0 / params[0][0])),
            _ => None,
        }
    }
}
