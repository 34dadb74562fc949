//! Identities that hold for every family, on seeded random parameters. `VARIATE_ROUNDS` asks for more.

use rand::RngExt;
use variate::prelude::*;
use variate::{Constraint, FamilyInfo, Moment, Support, TailOp};

use crate::common::*;

/// A valid distribution whose positive parameters are within `decades` of 1.
fn random(family: FamilyInfo, decades: f64, rng: &mut Stream) -> AnyDistribution {
    loop {
        let params = family.forms().nth(rng.random_range(0..family.forms().count())).unwrap();
        let mut value = |param: &variate::Parameter| {
            let mut one = || {
                let size = 10f64
                    .powf(rng.random_range(-decades..decades))
                    .clamp(f64::from_bits(1), f64::MAX);
                let (signed, (low, high)) =
                    (if rng.random() { size } else { -size }, param.constraint.range());
                match param.constraint {
                    _ if decades > 100.0 && rng.random_ratio(1, 12) => {
                        [low, high, 1.0, 0.0f64.max(low)][rng.random_range(0..4)]
                    }
                    Constraint::Probability | Constraint::PositiveProbability => 1.0 / (1.0 + size),
                    Constraint::BetweenOneAndTwo => (1.0 + 1.0 / (1.0 + size)).clamp(low, high),
                    rule if rule.is_integer() => (signed.signum()
                        * 10f64.powf(rng.random_range(0.0..(2.0 * decades).min(16.0))))
                    .floor(),
                    _ if low >= 0.0 => size,
                    _ => signed,
                }
            };
            match (param.rank, param.constraint.is_integer()) {
                (0, true) => AnyTensor::from(one() as i64),
                (0, false) => one().into(),
                _ => [one(), one(), one()].into(),
            }
        };
        if let Ok(d) = AnyDistribution::new(
            family.name(),
            params.iter().map(|param| (param.name, value(param))),
        ) {
            return if d.support().is_discrete() { d.with_dtype(DType::F64).unwrap() } else { d };
        }
    }
}

fn check(
    decades: f64,
    rounds: usize,
    property: impl Fn(&AnyDistribution, &mut Stream) -> Result<(), String>,
) {
    let rounds = std::env::var("VARIATE_ROUNDS").map_or(rounds, |rounds| rounds.parse().unwrap());
    let mut faults = Vec::new();
    for family in families() {
        let rng = &mut Stream::new(family.name().bytes().map(u64::from).sum());
        for _ in 0..rounds {
            let d = random(family, decades, rng);
            faults.extend(property(&d, rng).err().map(|fault| format!("{d:?}: {fault}")));
        }
    }
    assert_none(&faults);
}

macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err(format!($($message)+));
        }
    };
}

/// A mass beside a density has none.
fn has_entropy(d: &AnyDistribution) -> bool {
    !matches!(d.support(), Support::Mixed(..))
}

fn at(d: &AnyDistribution, op: TailOp, x: f64) -> f64 {
    values(&d.tail(op, x).unwrap())[0]
}

/// Rising points, from deep in one tail to deep in the other.
fn points(d: &AnyDistribution) -> Vec<f64> {
    let levels = [1e-200, 1e-30, 1e-6, 0.01, 0.2, 0.45];
    let mut points =
        [values(&d.quantile(levels).unwrap()), values(&d.isf(levels).unwrap())].concat();
    points.sort_by(f64::total_cmp);
    points
}

#[test]
fn the_cdf_rises_and_the_tails_add_up_to_one() {
    for decades in [1.0, 8.0] {
        check(decades, 20, |d, _| {
            let x = points(d);
            let [cdf, sf, log_cdf, log_sf] =
                [TailOp::Cdf, TailOp::Sf, TailOp::LogCdf, TailOp::LogSf]
                    .map(|op| values(&d.tail(op, &x).unwrap()));
            ensure!(
                cdf.is_sorted() && sf.iter().rev().is_sorted() && log_cdf.is_sorted(),
                "{cdf:?} at {x:?}"
            );
            for i in 0..x.len() {
                ensure!((cdf[i] + sf[i] - 1.0).abs() < 1e-15, "{} + {} at {}", cdf[i], sf[i], x[i]);
                let agrees =
                    |log: f64, plain: f64| (log.exp() - plain).abs() <= 1e-12 * plain + 1e-300;
                ensure!(
                    agrees(log_cdf[i], cdf[i]) && agrees(log_sf[i], sf[i]),
                    "the logs differ at {}",
                    x[i]
                );
            }
            Ok(())
        });
    }
}

#[test]
fn quantiles_invert_the_tails_from_either_side() {
    use TailOp::*;
    for decades in [1.0, 8.0] {
        check(decades, 15, |d, rng| {
            for (inverse, tail) in
                [(Quantile, Cdf), (Isf, Sf), (QuantileFromLog, LogCdf), (IsfFromLog, LogSf)]
            {
                for depth in [3.0, 600.0] {
                    let log_p =
                        -rng.random_range(0.0..depth) * if inverse.is_log() { 3.0 } else { 1.0 };
                    let p = if inverse.is_log() { log_p } else { f64::exp(log_p) };
                    let (x, side) =
                        (at(d, inverse, p), if inverse.is_upper() { -1.0 } else { 1.0 });
                    if let Support::Interval(..) | Support::Mixed(..) = d.support() {
                        // To the contract's accuracy in x, or in the size of what x is made from.
                        let params = d.params();
                        let floor = ["loc", "low", "high"]
                            .iter()
                            .filter_map(|name| params.get(name))
                            .map(|v| v.to_array::<f64>().unwrap()[[]].abs())
                            .filter(|v| v.is_finite())
                            .fold(0.0, f64::max);
                        let step =
                            1e-12 * x.abs().min(f64::MAX) + 1e-15 * floor + f64::MIN_POSITIVE;
                        let (before, after) = (
                            at(d, tail, x.min(f64::MAX) - step),
                            at(d, tail, x.max(f64::MIN) + step),
                        );
                        let slack = 1e-12 * p.abs();
                        ensure!(
                            side * (before - p) <= slack && side * (p - after) <= slack,
                            "{inverse:?}({p:e}) = {x:e}, between {before:e} and {after:e}"
                        );
                    } else {
                        let (before, own) = (at(d, tail, x.next_down()), at(d, tail, x));
                        ensure!(
                            side * before < side * p && side * p <= side * own,
                            "{inverse:?}({p:e}) = {x:e}, between {before:e} and {own:e}"
                        );
                        let is_inside = own != at(d, tail, f64::INFINITY);
                        // This power tail is a sum, whose rounding exceeds a step beyond 1e12 counts.
                        let slack =
                            if d.name() == "beta_negative_binomial" { 1e-12 * x } else { 0.0 };
                        let back = at(d, inverse, own);
                        ensure!(
                            !is_inside || back == x || (back - x).abs() <= slack,
                            "{inverse:?} does not return to {x}"
                        );
                    }
                }
            }
            Ok(())
        });
    }
}

#[test]
fn the_harness_passes_random_parameters() {
    for decades in [1.0, 4.0] {
        check(decades, 3, |d, rng| {
            // A count beyond the range of f64 is an error.
            if d.support().is_discrete() && !values(&d.isf(1e-15).unwrap())[0].is_finite() {
                return Ok(());
            }
            let harness = variate::testing::Harness::new().draws(20_000).seed(rng.random());
            let narrow = d.with_param_dtype(DType::F32).ok().filter(|_| rng.random_ratio(1, 3));
            let report = harness.check_any(narrow.as_ref().unwrap_or(d));
            report
                .failures()
                .next()
                .map_or(Ok(()), |fault| Err(format!("in f32: {}, {fault:?}", narrow.is_some())))
        });
    }
}

#[test]
fn moments_match_draws() {
    check(0.7, 8, |d, rng| {
        let count = if is_costly(d.name()) { 5_000 } else { 100_000 };
        let [mean, variance, kurtosis, entropy] =
            [Moment::Mean, Moment::Variance, Moment::Kurtosis, Moment::Entropy]
                .map(|m| values(&d.moment(m).unwrap())[0]);
        let draws = d.sample(rng, count).unwrap();
        // The standard errors are sound only if the tails are light.
        if kurtosis < 30.0 {
            let x = draws.view::<f64>().unwrap();
            let (root, own) =
                ((count as f64).sqrt(), x.mapv(|x| (x - mean).powi(2)).sum() / count as f64);
            ensure!(
                (x.sum() / count as f64 - mean).abs() <= 6.5 * variance.sqrt() / root,
                "the mean is not {mean}"
            );
            ensure!(
                (own - variance).abs() <= 7.0 * variance * (kurtosis + 2.001).sqrt() / root,
                "the variance is {own}, not {variance}"
            );
        }
        // Draws that round onto a pole, or onto an end, have no density to speak of.
        let scores = d.log_prob(&draws).unwrap().into_array::<f64>().unwrap();
        if scores.iter().all(|score| score.is_finite()) && has_entropy(d) {
            let own = -scores.sum() / count as f64;
            ensure!(
                (own - entropy).abs() <= 7.0 * (scores.std(0.0) + 0.1) / (count as f64).sqrt(),
                "the entropy is {own}, not {entropy}"
            );
        }
        Ok(())
    });
}

#[test]
fn no_valid_input_gives_a_false_nan() {
    for decades in [3.0, 15.0, 324.0] {
        check(decades, 25, |d, rng| {
            let narrow = d.with_param_dtype(DType::F32);
            for d in [d].into_iter().chain(&narrow) {
                let mut x = vec![
                    f64::NEG_INFINITY,
                    f64::MIN,
                    -1.0,
                    -0.0,
                    0.0,
                    5e-324,
                    1e-300,
                    1e-40,
                    0.5,
                    1.0,
                    2.0,
                    1e15,
                    1e38,
                    1e300,
                    f64::MAX,
                    f64::INFINITY,
                ];
                match d.sample(rng, 40) {
                    Ok(draws) => x.extend(
                        values(&draws)
                            .into_iter()
                            .take(4)
                            .chain(values(&draws).into_iter().filter(|x| x.is_nan())),
                    ),
                    Err(error) => {
                        ensure!(error.to_string().contains("nor can any other dtype"), "{error}");
                    }
                }
                x.sort_by(f64::total_cmp);
                let single: Vec<_> = x.iter().map(|&x| x as f32).collect();
                let (levels, logs) =
                    ([0.0, 1e-320, 1e-9, 0.5, 0.9, 1.0], [-1e300, -1e5, -1.0, -1e-300]);
                let results = [
                    ("log_prob", d.log_prob(&x)),
                    ("log_prob of f32", d.log_prob(&single)),
                    ("cdf", d.cdf(&x)),
                    ("log_sf", d.log_sf(&x)),
                    ("log_prob_between", d.log_prob_between(&x[..x.len() - 1], &x[1..])),
                    ("quantile", d.quantile(levels)),
                    ("isf_from_log", d.isf_from_log(logs)),
                    ("median", d.median()),
                    ("mode", d.mode()),
                    ("entropy", d.entropy()),
                ];
                for (name, result) in
                    results.into_iter().filter(|own| own.0 != "entropy" || has_entropy(d))
                {
                    let nan = values(&result.unwrap()).iter().position(|value| value.is_nan());
                    ensure!(
                        nan.is_none(),
                        "{name} {} is NaN at place {nan:?}, x = {:e}",
                        d.param_dtype(),
                        x[nan.unwrap_or(0)]
                    );
                }
                let [mean, deviation, skewness, kurtosis] =
                    [d.mean(), d.std_dev(), d.skewness(), d.kurtosis()]
                        .map(|moment| values(&moment.unwrap())[0]);
                let may_lack_a_mean = matches!(
                    d.name(),
                    "cauchy"
                        | "student_t"
                        | "noncentral_t"
                        | "jones_faddy_t"
                        | "stable"
                        | "skew_student_t"
                );
                ensure!(
                    may_lack_a_mean || !mean.is_nan() && deviation >= 0.0,
                    "mean {mean}, deviation {deviation}"
                );
                let has_shape = deviation > 0.0 && deviation.is_finite() && !may_lack_a_mean;
                ensure!(
                    !has_shape || !skewness.is_nan() && !kurtosis.is_nan(),
                    "skewness {skewness}, kurtosis {kurtosis}"
                );
            }
            Ok(())
        });
    }
}
