//! The defaults on hard densities: poles, kinks, narrow peaks far out, several peaks and heavy tails. The built-in
//! families, which the other tests hold to mpmath, give the true values.

use variate::define::*;
use variate::prelude::*;
use variate::{ErrorKind, Moment, Result, family};

use crate::assert_near;
use crate::families::YuleSimon;

/// A family with the density of a built-in one, and nothing else of it.
macro_rules! bare {
    ($($kind:ident $type:ident = $base:ident($($param:ident: $rule:ident),+), $count:literal;)*) => {$(
        family! { $kind $type "bare" { new($($param: $rule),+); } }

        impl Family<$count> for $type {
            const SUPPORT: Support = <$base as ScalarFamily>::Formulas::SUPPORT;

            fn log_prob<R: Real>(params: [R; $count], x: R) -> Sum<R> {
                <$base as ScalarFamily>::Formulas::log_prob(params, x)
            }

            fn exact_log_prob(params: [f64; $count], x: f64) -> Option<f64> {
                <$base as ScalarFamily>::Formulas::exact_log_prob(params, x)
            }
        }
    )*};
}

bare! {
    continuous BareBeta = Beta(alpha: Positive, beta: Positive), 2;
    continuous BareGamma = Gamma(concentration: Positive, rate: Positive), 2;
    continuous BareLaplace = Laplace(loc: Finite, scale: Positive), 2;
    continuous BareLogNormal = LogNormal(loc: Finite, scale: Positive), 2;
    continuous BareNormal = Normal(loc: Finite, scale: Positive), 2;
    continuous BareStudentT = StudentT(df: Positive, loc: Finite, scale: Positive), 3;
    discrete BareNegativeBinomial = NegativeBinomial(successes: Positive, probs: PositiveProbability), 2;
    discrete BarePoisson = Poisson(rate: NonNegative), 1;
}

const LEVELS: [f64; 7] = [1e-200, 1e-30, 1e-9, 0.01, 0.3, 0.5, 0.8];

fn compare<S: variate::Element>(
    own: &dyn Univariate<f64, S, f64>,
    known: &dyn Univariate<f64, S, f64>,
    bound: f64,
) -> Result<()> {
    let near = |what: &str,
                got: &variate::ndarray::ArrayD<f64>,
                want: variate::ndarray::ArrayD<f64>,
                floor: f64| {
        assert_near(format!("{what} of {known}"), got, want.as_slice().unwrap(), [bound, floor]);
    };
    let width = known.isf_one(0.25)? - known.quantile_one(0.25)?;
    for x in [known.quantile(LEVELS)?, known.isf(LEVELS)?] {
        near("log_cdf", &own.log_cdf(&x)?, known.log_cdf(&x)?, 1.0);
        near("log_sf", &own.log_sf(&x)?, known.log_sf(&x)?, 1.0);
    }
    // A count's level is moved off any step.
    let levels = LEVELS.map(|level| level * 1.01);
    near("quantile", &own.quantile(levels)?, known.quantile(levels)?, width);
    near("isf", &own.isf(levels)?, known.isf(levels)?, width);
    for &moment in Moment::ALL {
        let [mut got, mut want] = [0, 1].map(|_| variate::ndarray::ArrayD::zeros(vec![]));
        own.moment_into(moment, &mut got)?;
        known.moment_into(moment, &mut want)?;
        let is_position = [Moment::Mean, Moment::Median, Moment::Mode].contains(&moment);
        let is_spread = [Moment::Variance, Moment::StdDev, Moment::Covariance].contains(&moment);
        near(moment.name(), &got, want, if is_position { width } else { f64::from(!is_spread) });
    }
    Ok(())
}

#[test]
fn narrow_peaks_are_found_wherever_they_are() -> Result<()> {
    for (loc, scale) in [(0.0, 1.0), (1000.0, 0.5), (-3e-20, 1e-22), (1e80, 1e79)] {
        compare(&BareNormal::new(loc, scale)?, &Normal::new(loc, scale)?, 1e-10)?;
        compare(&BareLaplace::new(loc, scale)?, &Laplace::new(loc, scale)?, 1e-10)?;
    }
    compare(&BareGamma::new(1e6, 37.0)?, &Gamma::new(1e6, 37.0)?, 1e-9)?;
    compare(&BareBeta::new(3e4, 200.0)?, &Beta::new(3e4, 200.0)?, 1e-9)
}

#[test]
fn poles_at_the_ends_are_integrated() -> Result<()> {
    for shape in [1e-3, 0.05, 0.5, 1.0, 2.5] {
        compare(&BareGamma::new(shape, 3.0)?, &Gamma::new(shape, 3.0)?, 1e-9)?;
    }
    for (alpha, beta) in [(0.5, 0.6), (0.2, 3.0), (2.0, 0.4)] {
        compare(&BareBeta::new(alpha, beta)?, &Beta::new(alpha, beta)?, 1e-8)?;
    }
    Ok(())
}

#[test]
fn heavy_tails_give_moments_that_diverge() -> Result<()> {
    for df in [0.8, 1.0, 2.0, 2.5, 3.0, 3.5, 4.2, 30.0] {
        compare(&BareStudentT::new(df, 2.0, 3.0)?, &StudentT::new(df, 2.0, 3.0)?, 1e-9)?;
    }
    compare(&BareLogNormal::new(1.0, 2.0)?, &LogNormal::new(1.0, 2.0)?, 1e-10)
}

#[test]
fn counts_are_summed_however_wide() -> Result<()> {
    for rate in [0.01, 3.5, 400.5, 1e8 + 0.5] {
        compare(&BarePoisson::new(rate)?, &Poisson::new(rate)?, 1e-9)?;
    }
    compare(&BareNegativeBinomial::new(0.3, 1e-4)?, &NegativeBinomial::new(0.3, 1e-4)?, 1e-9)?;

    // The tail is `k B(k, a + 1)`, the mean `a/(a - 1)`, and the variance that squared over `a - 2`.
    let d = YuleSimon::new(3.0)?;
    let tails = [1.0, 10.0, 1e4].map(|k: f64| 6.0 / ((k + 1.0) * (k + 2.0) * (k + 3.0)));
    assert_near("a power law's tail", &d.sf([1.0, 10.0, 1e4])?, &tails, [1e-9, 0.0]);
    assert_near(
        "its moments",
        &[d.mean_one()?, d.variance_one()?, d.skewness_one()?],
        &[1.5, 2.25, f64::INFINITY],
        [1e-8, 0.0],
    );
    Ok(())
}

family! { continuous Pair "pair" { new(gap: Positive, factor: Positive); } }

/// Two unit normals, `3 gap` apart, times a factor.
impl Family<2> for Pair {
    const SUPPORT: Support = Support::REAL;

    fn log_prob<R: Real>([gap, factor]: [R; 2], x: R) -> Sum<R> {
        let [a, b] = [-1.0, 2.0].map(|steps| (x - gap * steps).square() * -0.5);
        Sum::of(a.max(b))
            + (-(a - b).abs()).exp().ln_1p()
            + (factor * 0.5 / std::f64::consts::TAU.sqrt()).ln()
    }
}

#[test]
fn several_peaks_are_all_counted() -> Result<()> {
    for gap in [1.0f64, 7.0, 90.0] {
        let (own, known) =
            (Pair::new(gap, 1.0)?, Mixture::new([1.0, 1.0], Normal::new([-gap, 2.0 * gap], 1.0)?)?);
        let x = [-gap - 9.0, -gap, 0.0, 2.0 * gap + 1.0];
        assert_near(gap, &own.log_cdf(x)?, known.log_cdf(x)?.as_slice().unwrap(), [1e-10, 1.0]);
        assert_near(gap, &own.variance()?, &[1.0 + 2.25 * gap * gap], [1e-10, 0.0]);
    }
    Ok(())
}

#[test]
fn a_density_that_is_not_normalised_is_an_error() -> Result<()> {
    let (d, stream) = (Pair::new(1.0, 1.01)?, &mut Stream::new(1));
    let errors = [
        d.cdf(0.0).err(),
        d.quantile(0.5).err(),
        d.mean().err(),
        d.median().err(),
        d.sample(stream, 3).err(),
        d.sample_one(stream).err(),
        d.grad(variate::Quantity::LogCdf, &0.0).sum().err(),
    ];
    for error in errors.map(Option::unwrap) {
        assert_eq!(error.kind(), ErrorKind::Parameter);
        assert!(error.to_string().contains("add up to 1.0"), "{error}");
    }
    Ok(())
}

family! { continuous Reflected "reflected" { new(a: Positive, b: Positive); } }

impl Family<2> for Reflected {
    const SUPPORT: Support = Support::Interval(Bound::ZERO, Bound::Parameter("b"));

    fn bounds<R: Real>([_, b]: [R; 2]) -> (R, R) {
        (R::from(0.0), b)
    }

    fn log_prob<R: Real>([a, b]: [R; 2], x: R) -> Sum<R> {
        Sum::of((a / b).ln()) + (a - 1.0) * ((b - x) / b).ln()
    }
}

/// Its log sf is `a ln(1 - x/b)`. At the end its density has a pole, a jump or a zero.
#[test]
fn the_gradient_of_a_tail_follows_an_end_that_moves() -> Result<()> {
    for (a, x) in [0.9f64, 1.0, 3.0].into_iter().flat_map(|a| [0.2, 2.0, 2.4].map(|x| (a, x))) {
        let gradient = Reflected::new(a, 2.5)?.grad(variate::Quantity::LogSf, &x).sum()?;
        let (got, want) = (gradient.params[1].1[[]], a * x / (2.5 * (2.5 - x)));
        assert!((got / want - 1.0).abs() < 1e-9, "{got}, not {want}, at {a} and {x}");
    }
    Ok(())
}

#[test]
fn the_harness_passes_the_defaults_at_poles_and_in_heavy_tails() -> Result<()> {
    let harness = variate::testing::Harness::new().draws(2000);
    harness.check(&BareGamma::new(0.3, 1.0)?).into_result()?;
    harness.check(&BareStudentT::new(1.5, 0.0, 1.0)?).into_result()?;
    harness.check(&Reflected::new(0.9, 2.5)?).into_result()?;
    harness.check(&BarePoisson::new(3.0)?).into_result()
}
