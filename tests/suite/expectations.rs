//! Moments of wrappers, against those of families that are the same law.

use variate::ndarray::Array1;
use variate::prelude::*;
use variate::transforms::{Affine, Exp, Power, Sigmoid, Tanh, Transform};
use variate::{Argument, ErrorKind, Moment, Result, TensorMut, TensorRef};

use crate::common::*;
use crate::errors::fails;
use crate::models::misses;

const MOMENTS: [Moment; 6] = [
    Moment::Mean,
    Moment::Variance,
    Moment::StdDev,
    Moment::Skewness,
    Moment::Kurtosis,
    Moment::Entropy,
];

/// A truncation without bounds integrates the whole family. At extreme parameters it may refuse, but never err.
#[test]
fn integrals_give_every_family_its_moments() -> Result<()> {
    let (mut faults, mut refused, mut count) = (Vec::new(), 0, 0);
    for family in families() {
        for (row, line) in
            table(family.name()).iter().enumerate().filter(|line| line.1["dtype"] == "f64")
        {
            let base = build(line);
            let d = AnyDistribution::new("truncated", [("base", base.clone())])?;
            let (spread, centre) = (values(&base.std_dev()?)[0], values(&base.median()?)[0]);
            for moment in
                MOMENTS.into_iter().filter(|moment| !line["moments"][moment.name()].is_null())
            {
                // A mass beside a density has no entropy, which a wrapper says by an error.
                if moment == Moment::Entropy && matches!(d.support(), variate::Support::Mixed(..)) {
                    assert!(d.entropy().is_err());
                    continue;
                }
                let floor = match moment {
                    Moment::Mean if spread.is_finite() => spread,
                    Moment::Skewness | Moment::Kurtosis => 1.0,
                    Moment::Entropy if !d.support().is_discrete() => 1.0,
                    _ => 0.0,
                };
                // One ulp of a position among the parameters moves the shape by this much.
                let has_positions = line["params"].get("low").is_some() && spread > 0.0;
                let bound = stated_bound(family.name()).max(1e-11)
                    + if has_positions { f64::EPSILON * centre.abs() / spread } else { 0.0 };
                count += 1;
                match d.moment(moment) {
                    Err(error) if error.kind() == ErrorKind::Unsupported && row > 0 => refused += 1,
                    got => {
                        let want = serde_json::json!([line["moments"][moment.name()]]);
                        let found = misses(&values(&got?), &want, DType::F64, [bound, floor]);
                        faults.extend(
                            found.iter().map(|fault| format!("{base:?}: {moment:?}{fault}")),
                        );
                    }
                }
            }
        }
    }
    assert_none(&faults);
    assert!(refused * 30 < count, "{refused} of {count} are refused");
    Ok(())
}

fn assert_same(d: impl Moments<f64> + 'static, family: impl Moments<f64> + 'static) -> Result<()> {
    let (d, family) = (AnyDistribution::from_typed(d), AnyDistribution::from_typed(family));
    for moment in MOMENTS {
        for (got, want) in
            values(&d.moment(moment)?).into_iter().zip(values(&family.moment(moment)?))
        {
            let floor =
                f64::from(!matches!(moment, Moment::Mean | Moment::Variance | Moment::StdDev));
            let is_near = got == want
                || (got - want).abs() <= 1e-11 * want.abs().max(floor) && want.is_finite();
            assert!(
                is_near || got.is_nan() && want.is_nan(),
                "{d:?}: {moment:?} is {got:e}, not {want:e}"
            );
        }
    }
    Ok(())
}

#[test]
fn images_have_the_moments_of_the_families_that_they_are() -> Result<()> {
    let (loc, scale) = ([0.0, -300.0, 3.0, 1e-9, 40.0], [1.0, 9.0, 1e-9, 1e-30, 0.1]);
    assert_same(Transformed::new(Normal::new(loc, scale)?, Exp)?, LogNormal::new(loc, scale)?)?;
    let (loc, scale) = ([0.0, 30.0, -50.0, 2.0], [1.0, 2.0, 40.0, 1e-7]);
    assert_same(
        Transformed::new(Normal::new(loc, scale)?, Sigmoid)?,
        LogitNormal::new(loc, scale)?,
    )?;
    let rates = [0.5, 1.0, 2.0, 3.5, 4.0, 4.01, 1e6];
    assert_same(Transformed::new(Exponential::new(rates)?, Exp)?, Pareto::new(rates, 1.0)?)?;
    let shapes = [0.01, 0.9, 2.5, 4.5, 1e8];
    assert_same(
        Transformed::new(Gamma::new(shapes, 2.0)?, Power::new(-1.0)?)?,
        InverseGamma::new(shapes, 2.0)?,
    )?;
    assert_same(
        Transformed::new(ChiSquared::new([1e-3, 3.0])?, Power::new(0.5)?)?,
        Chi::new([1e-3, 3.0])?,
    )?;
    let halves = Mixture::new(
        [0.5, 0.5],
        [
            Truncated::below(Beta::new(0.02, 0.02)?, 0.5)?,
            Truncated::above(Beta::new(0.02, 0.02)?, 0.5)?,
        ],
    )?;
    assert_same(halves, Beta::new(0.02, 0.02)?)?;
    assert_same(
        Truncated::new(Normal::new(0.0, 1.0)?, [1e3, 1e5, -2.0], [1e4, f64::INFINITY, -1.999])?,
        TruncatedNormal::new(0.0, 1.0, [1e3, 1e5, -2.0], [1e4, f64::INFINITY, -1.999])?,
    )
}

struct OwnTanh;

impl Transform for OwnTanh {
    fn name(&self) -> &str {
        "own_tanh"
    }

    fn write_forward(&self, x: &TensorRef, out: TensorMut) -> Result<()> {
        out.map([x], |[x]| x.tanh())
    }

    fn write_inverse(&self, y: &TensorRef, out: TensorMut) -> Result<()> {
        out.map([y], |[y]| y.atanh())
    }

    fn write_log_jacobian(&self, x: &TensorRef, out: TensorMut) -> Result<()> {
        out.map([x], |[x]| 2.0 * (2f64.ln() - x.abs() - (-2.0 * x.abs()).exp().ln_1p()))
    }
}

#[test]
fn a_transform_of_the_users_has_moments_where_it_saturates() -> Result<()> {
    let base = || Normal::new([0.3, 0.0, 12.0, 1.0], [1.0, 30.0, 0.3, 1e-9]);
    assert_same(Transformed::new(base()?, OwnTanh)?, Transformed::new(base()?, Tanh)?)
}

#[test]
fn a_support_may_round_to_one_point_or_span_all_scales() -> Result<()> {
    // Out there the log slope of a tanh is `ln(4) - 2x`.
    let flat = Transformed::new(Uniform::new(20.0f64, 30.0)?, Tanh.then(Affine::new(0.0, -1.0)?)?)?;
    assert_eq!(flat.mean_one()?, -1.0);
    assert!((flat.entropy_one()? - (40f64.ln() - 50.0)).abs() < 1e-11);
    // Components that hardly overlap add the entropy of the weights to their own.
    let parts = Normal::new(0.0f64, [1.0, 1e-100, 1e-300])?;
    let want = parts.entropy()?.sum() / 3.0 + 3f64.ln();
    assert!((Mixture::new([1.0; 3], parts)?.entropy_one()? / want - 1.0).abs() < 1e-11);
    Ok(())
}

#[test]
fn wide_counts_are_summed() -> Result<()> {
    // A geometric has no memory, so above a bound it is itself, shifted.
    let (probs, low) = ([0.3, 1e-3, 1e-9, 1e-17], [1000, 5, 1_000_000_000, 1]);
    let (d, base) = (Truncated::above(Geometric::new(probs)?, low)?, Geometric::new(probs)?);
    for (got, want) in [
        (d.mean()? - Array1::from_iter(low.map(f64::from)), base.mean()?),
        (d.variance()?, base.variance()?),
        (d.kurtosis()?, base.kurtosis()?),
        (d.entropy()?, base.entropy()?),
    ] {
        assert!(
            got.iter().zip(&want).all(|(got, want): (&f64, &f64)| (got / want - 1.0).abs() < 1e-11),
            "{got}, not {want}"
        );
    }
    Ok(())
}

#[test]
fn a_moment_that_floats_cannot_give_is_an_error() -> Result<()> {
    fails(
        Truncated::above(Poisson::new(3.0)?, 1_000_000_000)?.variance(),
        ErrorKind::Unsupported,
        "error bound",
    );
    Ok(())
}

#[test]
fn a_von_mises_has_one_turn_in_a_wrapper() -> Result<()> {
    let turn = std::f64::consts::TAU;
    let mixture = Mixture::new([0.5, 0.5], VonMises::new([0.0f64, 3.0], 2.0)?)?;
    assert!((mixture.log_prob_one(-1.0)? - mixture.log_prob_one(turn - 1.0)?).abs() < 1e-14);
    assert!((mixture.mean_one()? - 1.5).abs() < 1e-14);
    // Below 3 - pi only the first component has any mass.
    let (left, first) =
        (Truncated::below(mixture, -0.5)?, Truncated::below(VonMises::new(0.0f64, 2.0)?, -0.5)?);
    for (got, want) in [
        (left.log_prob_one(-1.0)?, first.log_prob_one(-1.0)?),
        (left.mean_one()?, first.mean_one()?),
        (left.entropy_one()?, first.entropy_one()?),
    ] {
        assert!((got - want).abs() < 1e-12, "{got}, not {want}");
    }
    Ok(())
}

/// On a thread with the least stack that is common.
#[test]
fn wrappers_nest_to_a_stated_depth() {
    let nest = |kind: &'static str| {
        let wrap = |base: AnyDistribution| match kind {
            "mixture" => AnyDistribution::new(
                kind,
                [("components", Argument::from(vec![base])), ("probs", [1.0].into())],
            ),
            "transformed" => AnyDistribution::new(
                kind,
                [
                    ("base", Argument::from(base)),
                    ("transform", Argument::transform(Affine::new(0.0, 1.0)?)),
                ],
            ),
            _ => AnyDistribution::new(
                kind,
                [("base", Argument::from(base)), ("low", (-40.0).into())],
            ),
        };
        let d = (0..100)
            .try_fold(AnyDistribution::from_typed(Normal::new(0.0, 1.0)?), |d, _| wrap(d))?;
        assert!((d.cdf_one(0.0)? - 0.5).abs() < 1e-13 && (d.variance_one()? - 1.0).abs() < 1e-11);
        assert!((d.log_prob_grad(2.0)?.x[[]] + 2.0).abs() < 1e-13);
        d.sample_and_log_prob(&mut Stream::new(1), 3)?;
        fails(wrap(d), ErrorKind::Parameter, "at most 100 deep");
        Ok::<_, variate::Error>(())
    };
    for kind in ["truncated", "censored", "transformed", "mixture"] {
        std::thread::Builder::new()
            .stack_size(2 << 20)
            .spawn(move || nest(kind))
            .unwrap()
            .join()
            .unwrap()
            .unwrap();
    }
}

#[test]
fn a_moment_that_barely_exists_is_not_called_infinite() -> Result<()> {
    let whole = |d: AnyDistribution| AnyDistribution::new("truncated", [("base", d)]);
    for (family, name, edge) in [("zeta", "exponent", 5.0), ("yule_simon", "concentration", 4.0)] {
        let kurtosis =
            |own: f64| whole(AnyDistribution::new(family, [(name, own)])?)?.kurtosis_one();
        assert_eq!(kurtosis(edge)?, f64::INFINITY);
        assert_eq!(kurtosis(edge + 1e-6).unwrap_err().kind(), variate::ErrorKind::Unsupported);
    }
    let peaked = AnyDistribution::new(
        "generalized_normal",
        [("loc", 0.0), ("scale", 1.0), ("power", 0.03)],
    )?;
    assert!(whole(peaked)?.skewness_one()?.abs() < 1e-12);
    Ok(())
}
