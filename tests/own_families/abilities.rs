//! A family of one's own has what a built-in one has.

use serde_json::Value;
use variate::ndarray::{ArrayD, s};
use variate::prelude::*;
use variate::{
    CensoredData, ErrorKind, FamilyInfo, Fit, Moment, Quantity, Result, kl_divergence, testing,
};

use crate::assert_near;
use crate::families::{
    ClosedGompertz, ConwayMaxwellPoisson, GeneralizedHyperbolic, Gompertz, Nakagami, Pert, Precise,
    YuleSimon, ZeroSumNormal,
};

fn register() -> Result<()> {
    FamilyInfo::register::<Gompertz>()?;
    FamilyInfo::register::<ClosedGompertz>()?;
    FamilyInfo::register::<Pert>()?;
    FamilyInfo::register::<Nakagami>()?;
    FamilyInfo::register::<GeneralizedHyperbolic>()?;
    FamilyInfo::register::<ConwayMaxwellPoisson>().map(drop)
}

/// The lines of the mpmath table, and those of the Gompertz again for its closed forms.
fn table() -> Result<Vec<(AnyDistribution, Value)>> {
    register()?;
    let text = std::fs::read_to_string("tests/tables/models/own_families.jsonl").unwrap();
    let closed = text
        .lines()
        .filter(|line| line.contains("own_gompertz"))
        .map(|line| line.replace("own_gompertz", "closed_gompertz"));
    let lines = text
        .lines()
        .map(String::from)
        .chain(closed)
        .map(|line| serde_json::from_str::<Value>(&line).unwrap());
    lines.map(|line| Ok((AnyDistribution::from_json(&line["spec"].to_string())?, line))).collect()
}

fn numbers(json: &Value) -> Vec<f64> {
    json.as_array().unwrap().iter().map(|number| number.as_f64().unwrap()).collect()
}

fn wide(tensor: Result<AnyTensor>) -> Result<ArrayD<f64>> {
    tensor?.cast(DType::F64)?.into_array()
}

#[test]
fn scores_tails_and_moments_match_mpmath() -> Result<()> {
    for (d, line) in table()? {
        let (x, want) = (numbers(&line["x"]), |op: &str| numbers(&line["values"][op]));
        assert_near(
            format!("log_prob of {d}"),
            &wide(d.log_prob(&x))?,
            &want("log_prob"),
            [1e-13, 1.0],
        );
        assert_near(format!("cdf of {d}"), &wide(d.cdf(&x))?, &want("cdf"), [1e-11, 0.0]);
        assert_near(format!("sf of {d}"), &wide(d.sf(&x))?, &want("sf"), [1e-11, 0.0]);
        for ((&x, cdf), sf) in x.iter().zip(want("cdf")).zip(want("sf")) {
            // A count's level is moved off its step.
            let margin = if d.support().is_discrete() { 1e-9 } else { 0.0 };
            let quantile = if cdf < sf {
                d.quantile(cdf * (1.0 - margin))
            } else {
                d.isf(sf * (1.0 + margin))
            };
            assert_near(
                format!("a quantile of {d}"),
                &wide(quantile)?,
                &[x],
                [1e-10, f64::from(x == 0.0)],
            );
        }
        for moment in
            [Moment::Mean, Moment::Variance, Moment::Skewness, Moment::Kurtosis, Moment::Entropy]
        {
            let floor = f64::from(![Moment::Mean, Moment::Variance].contains(&moment));
            assert_near(
                format!("{moment} of {d}"),
                &wide(d.moment(moment))?,
                &want(moment.name()),
                [1e-10, floor],
            );
        }
    }
    Ok(())
}

#[test]
fn gradients_match_mpmath_and_differences() -> Result<()> {
    for (d, line) in table()? {
        let x = numbers(&line["x"]);
        for (name, slopes) in d.grad(Quantity::LogProb, &x)?.each()?.params {
            let want = numbers(&line["gradient"][&name]);
            let floor = want.iter().fold(0.0, |top, slope| slope.abs().max(top));
            assert_near(
                format!("the slope in {name} of {d}"),
                &slopes,
                &want,
                [1e-9, 1e-2 * floor],
            );
        }
        testing::check_gradients_any(&d).into_result()?;
    }
    Ok(())
}

#[test]
fn draws_follow_the_true_tails_in_bulk_and_one_by_one() -> Result<()> {
    for (d, line) in table()? {
        let (count, stream) = (4000, &mut Stream::new(1));
        let batch = d
            .params()
            .iter()
            .map(|(name, value)| Ok((name.to_owned(), vec![value.to_array::<f64>()?[[]]; 2])))
            .collect::<Result<Vec<_>>>()?;
        let ways = [
            wide(d.sample(stream, count))?,
            wide(d.with_param_dtype(DType::F32)?.sample(stream, count))?,
            wide(AnyDistribution::new(d.name(), batch)?.sample(stream, count / 2))?,
            ArrayD::from_shape_simple_fn(vec![count], || d.sample_one(stream).unwrap().to_f64()),
        ];
        for (way, draws) in ways.iter().enumerate() {
            for (x, p) in numbers(&line["x"]).into_iter().zip(numbers(&line["values"]["cdf"])) {
                let (below, mean) =
                    (draws.iter().filter(|&&draw| draw <= x).count() as f64, p * count as f64);
                assert!(
                    (below - mean).abs() <= 6.0 * (mean * (1.0 - p)).abs().sqrt() + 2.0,
                    "{d}, way {way}: {below} up to {x}"
                );
            }
        }
    }
    Ok(())
}

#[test]
fn draws_by_inversion_are_addressed_by_position() -> Result<()> {
    let d = Gompertz::new([0.5, 2.0], 1.0)?;
    let whole = d.sample(&mut Stream::new(3), 700)?;
    assert_eq!(
        d.sample_range(&mut Stream::new(3), 700, 250..600)?,
        whole.slice(s![250..600, ..]).into_dyn()
    );
    Ok(())
}

#[test]
fn parameters_are_validated_and_broadcast_in_every_dtype() -> Result<()> {
    register()?;
    let error = Gompertz::new(1.0, [1.0, -2.0]).unwrap_err();
    assert_eq!(
        error.to_string(),
        "own_gompertz: `rate` must be positive and finite, but rate[1] = -2"
    );
    assert_eq!(Pert::new(1.0, 7.0, 6.0, 4.0).unwrap_err().kind(), ErrorKind::Parameter);
    assert_eq!(
        AnyDistribution::new("own_gompertz", [("concentration", 1), ("rate", 1)])
            .unwrap_err()
            .kind(),
        ErrorKind::Dtype
    );

    let x = Uniform::new(0.0f32, 4.0)?.sample(&mut Stream::new(1), [500, 1, 1])?;
    let narrow = Gompertz::new([[0.5f32], [2.0]], [0.25, 0.5, 1.0])?.log_prob(&x)?;
    assert_eq!(narrow.shape(), [500, 2, 3]);
    let want = Gompertz::new([[0.5], [2.0]], [0.25, 0.5, 1.0])?.log_prob(&x)?;
    assert_near("f32", &narrow.mapv(f64::from), want.as_slice().unwrap(), [1e-5, 1.0]);
    assert_eq!(Gompertz::new(2.0, 1.0)?.log_prob_one(x[[7, 0, 0]])?, want[[7, 1, 2]]);

    let half = variate::half::f16::ONE;
    assert_eq!(Gompertz::new(half, half)?.log_prob_one(0.0)?.to_f32(), 0.0);
    let counts = ConwayMaxwellPoisson::new(4.0, 0.5)?.with_dtype::<u8>();
    assert_eq!(
        counts.log_prob([-1.0, 0.5])?,
        array![f64::NEG_INFINITY, f64::NEG_INFINITY].into_dyn()
    );
    assert!(counts.sample(&mut Stream::new(1), 100)?.iter().any(|&k| k > 10u8));
    // Here the formula is 0 times infinity, and the density has a limit.
    assert_near("an end", &Pert::new(0.0, 0.0, 2.0, 4.0)?.prob(0.0)?, &[2.5], [1e-13, 0.0]);
    Ok(())
}

#[test]
fn fits_find_the_parameters() -> Result<()> {
    for (d, _) in table()? {
        let x = wide(d.sample(&mut Stream::new(5), 2000))?;
        // The index of a hyperbolic is barely identified.
        let request = if d.params().get("index").is_some() {
            Fit::new(&x).fix("index", 1.25)
        } else {
            Fit::new(&x)
        };
        let fit =
            AnyDistribution::fit(d.name(), &request).unwrap_or_else(|error| panic!("{d}: {error}"));
        // By Wilks's theorem, twice the gain is chi-squared with at most 4 degrees of freedom.
        let gain = fit.log_likelihood[[]] - d.log_prob_sum(&x)?;
        assert!((0.0..15.0).contains(&gain), "{d}: {fit}");
    }
    let lives = Gompertz::new(0.05, 0.2)?.sample(&mut Stream::new(6), 500)?;
    let data = CensoredData::right(lives.mapv(|x: f64| x.min(16.0)), lives.mapv(|x| x > 16.0))?;
    let (own, closed) =
        (Fit::censored(&data).run::<Gompertz>()?, Fit::censored(&data).run::<ClosedGompertz>()?);
    assert_near(
        "a censored fit",
        &own.distribution.param("rate")?,
        &[closed.distribution.param_one("rate")?],
        [1e-7, 0.0],
    );
    Ok(())
}

#[test]
fn it_works_in_every_wrapper() -> Result<()> {
    register()?;
    let wrappers = [
        r#"{"family": "truncated", "params": {"base": BASE, "low": 0.5, "high": 2}}"#,
        r#"{"family": "censored", "params": {"base": BASE, "high": 1.5}}"#,
        r#"{"family": "hurdle", "params": {"base": BASE, "probs": 0.2}}"#,
        r#"{"family": "zero_inflated", "params": {"base": BASE, "probs": 0.2}}"#,
        r#"{"family": "transformed", "params": {"base": BASE, "transform": "exp"}}"#,
        r#"{"family": "mixture", "params": {"components": [BASE, {"family": "normal", "params": {"loc": 1, "scale": 2}}], "probs": [1, 2]}}"#,
    ];
    for wrapper in wrappers {
        let [own, closed] = ["own_gompertz", "closed_gompertz"].map(|name| {
            let base =
                format!(r#"{{"family": "{name}", "params": {{"concentration": 0.5, "rate": 1}}}}"#);
            AnyDistribution::from_json(&wrapper.replace("BASE", &base)).unwrap()
        });
        let operations: [fn(&AnyDistribution) -> Result<AnyTensor>; 4] = [
            |d| d.log_prob([1.1, 1.5]),
            |d| d.sf([1.1, 1.4]),
            |d| d.quantile([0.3, 0.6]),
            |d| d.moment(Moment::Variance),
        ];
        for operation in operations {
            assert_near(
                &own,
                &wide(operation(&own))?,
                wide(operation(&closed))?.as_slice().unwrap(),
                [1e-10, 0.0],
            );
        }
        let (below, p) = (
            wide(own.sample(&mut Stream::new(1), 1000))?.mapv(|x| f64::from(x <= 1.4)).sum(),
            wide(closed.cdf(1.4))?[[]],
        );
        assert!((below - 1000.0 * p).abs() < 6.0 * (1000.0 * p * (1.0 - p)).sqrt(), "{own}");
    }
    let pair = Independent::new(Gompertz::new([1.0, 2.0], 1.0)?, 1)?;
    assert_near("a pair", &pair.log_prob([0.0, 0.0])?, &[2f64.ln()], [1e-15, 0.0]);
    Ok(())
}

#[test]
fn a_change_of_parameters_has_all_that_its_base_has() -> Result<()> {
    let (own, base) = (Precise::new(1.0, 4.0)?, Normal::new(1.0, 0.5)?);
    assert_eq!(own.sample(&mut Stream::new(1), 600)?, base.sample(&mut Stream::new(1), 600)?);
    assert_eq!(own.sample_one(&mut Stream::new(1))?, base.sample_one(&mut Stream::new(1))?);
    assert_eq!((own.log_sf(30.0)?, own.entropy()?), (base.log_sf(30.0)?, base.entropy()?));
    assert_eq!(Precise::from_variance(1.0, 0.25)?.quantile(0.1)?, base.quantile(0.1)?);
    assert_eq!(
        kl_divergence(&own, &Precise::new(0.0, 1.0)?)?,
        kl_divergence(&base, &Normal::new(0.0, 1.0)?)?
    );
    assert_near("across families", &kl_divergence(&own, &base)?, &[0.0], [1e-11, 0.125]);
    testing::check_gradients(&own).into_result()?;
    let fit = Fit::new(&[1.0, 2.0, 6.0]).by("variance").run::<Precise>()?;
    assert_near("a fit", &fit.distribution.param("variance")?, &[14.0 / 3.0], [1e-9, 0.0]);
    Ok(())
}

#[test]
fn an_overridden_divergence_is_used_where_it_holds() -> Result<()> {
    let (p, q) = (ClosedGompertz::new(1.0, 2.0)?, ClosedGompertz::new(2.0, 2.0)?);
    assert_near("a divergence", &kl_divergence(&p, &q)?, &[1.0 - 2f64.ln()], [1e-15, 0.0]);
    // Elsewhere it is integrated. The true value is mpmath's.
    let other = kl_divergence(&p, &ClosedGompertz::new(2.0, 3.0)?)?;
    assert_near("an integral", &other, &[1.740_022_264_382_261_4], [1e-11, 0.0]);
    Ok(())
}

#[test]
fn a_vector_family_draws_scores_and_fits() -> Result<()> {
    let d = ZeroSumNormal::new(4, [1.0, 3.0])?;
    let x = d.sample(&mut Stream::new(1), 3000)?;
    assert_eq!(x.shape(), [3000, 2, 4]);
    assert_eq!(
        d.sample_range(&mut Stream::new(1), 3000, 2000..2100)?,
        x.slice(s![2000..2100, .., ..]).into_dyn()
    );
    let variances = x.mapv(|x| x * x).mean_axis(variate::ndarray::Axis(0)).unwrap();
    assert_near("the variances", &variances, d.variance()?.as_slice().unwrap(), [0.15, 0.0]);

    let single = ZeroSumNormal::new(2, 1.0)?;
    let want = [-1.0 - 0.5 * std::f64::consts::TAU.ln(), f64::NEG_INFINITY];
    assert_near("scores", &single.log_prob([[1.0, -1.0], [1.0, 1.0]])?, &want, [1e-15, 0.0]);
    assert_eq!(single.entropy().unwrap_err().kind(), ErrorKind::Unsupported);
    let fit = Fit::new(&[[3.0, -3.0], [1.0, -1.0]]).run_from(single)?;
    assert_near("a fit", &fit.distribution.param("scale")?, &[10f64.sqrt()], [1e-9, 0.0]);
    assert_eq!(ZeroSumNormal::new([2, 3], 1.0).unwrap_err().kind(), ErrorKind::Shape);
    Ok(())
}

#[test]
fn only_a_registered_family_has_a_spec() -> Result<()> {
    variate::family! {
        continuous Impostor "normal" {
            new(rate: Positive) = variate::define::ByParameters<Impostor, 1>;
        }
    }
    impl variate::define::ChangeOfParameters<1, 1> for Impostor {
        type Base = Exponential;
        fn parameters<R: variate::define::Real>(params: [R; 1]) -> [R; 1] {
            params
        }
    }
    assert_eq!(
        FamilyInfo::register::<Impostor>().unwrap_err().to_string(),
        "the name `normal` is taken"
    );
    assert_eq!(
        AnyDistribution::from_typed(Impostor::new(1.0)?).to_json().unwrap_err().kind(),
        ErrorKind::Family
    );

    let d = AnyDistribution::from_typed(YuleSimon::new(2.5)?);
    assert_eq!(d.to_json().unwrap_err().kind(), ErrorKind::Family);
    assert_eq!(FamilyInfo::register::<YuleSimon>()?, FamilyInfo::register::<YuleSimon>()?);
    assert_eq!(AnyDistribution::from_json(&d.to_json()?)?.log_prob(3)?, d.log_prob(3)?);
    Ok(())
}
