//! Wrappers: the harness, streams, specs, parameters, and distributions of one's own inside them.

use rand::RngExt;
use variate::ndarray::{Array2, Axis};
use variate::prelude::*;
use variate::testing::{self, Harness};
use variate::transforms::{Affine, Exp};
use variate::{
    CensoredData, ErrorKind, Mark, Result, Source, Support, TailOp, TensorMut, TensorRef,
};

use crate::common::*;

#[test]
fn the_harness_passes_the_far_tails() -> Result<()> {
    let harness = Harness::new().draws(5_000);
    harness.check(&Truncated::above(Normal::new(0.0, 1.0)?, [37.0, 1e4])?).into_result()?;
    harness.check(&Truncated::below(Gamma::new(30.0, 1.0)?, 1e-9)?).into_result()?;
    harness
        .check(&Truncated::new(StudentT::new(3.0, 0.0, 1.0)?, 1.0, 1.0 + 1e-7)?)
        .into_result()?;
    harness.check(&Truncated::above(Poisson::new(1.0)?, 167)?).into_result()?;
    harness.check(&Hurdle::new(Poisson::new(1e-300)?, 0.3)?).into_result()
}

#[test]
fn specs_read_back() {
    for line in [models("vectors"), models("wrappers")].concat() {
        let d = build(&line["spec"]);
        let json = d.to_json().unwrap();
        assert_eq!(AnyDistribution::from_json(&json).unwrap().to_json().unwrap(), json);
        let binary: AnyDistribution =
            postcard::from_bytes(&postcard::to_allocvec(&d).unwrap()).unwrap();
        assert_eq!(binary.to_json().unwrap(), json);
    }
}

#[test]
fn typed_wrappers_have_specs_and_the_bits_of_those_by_name() -> Result<()> {
    let typed = Truncated::new(Mixture::new([0.3f32, 0.7], Gamma::new([2.0, 9.0], 1.5)?)?, 1, 5)?;
    let json = serde_json::to_string(&typed).unwrap();
    let (named, back): (_, Truncated<Mixture<Gamma<f32>>>) =
        (AnyDistribution::from_json(&json)?, serde_json::from_str(&json).unwrap());
    let draws = typed.sample(&mut Stream::new(1), 50)?;
    assert_eq!(named.sample(&mut Stream::new(1), 50)?.into_array::<f32>()?, draws);
    assert_eq!(back.log_prob(&draws)?, typed.log_prob(&draws)?);
    assert!(serde_json::from_str::<Truncated<Gamma<f32>>>(&json).is_err());
    Ok(())
}

#[test]
fn bad_specs_are_errors_of_their_kind() {
    const NORMAL: &str = r#"{"family": "normal", "params": {"loc": 0, "scale": 1}}"#;
    let spec = |family: &str, params: &str| {
        format!(r#"{{"family": "{family}", "params": {{{}}}}}"#, params.replace('N', NORMAL))
    };
    let deep =
        (0..11).fold(NORMAL.to_owned(), |base, _| spec("truncated", &format!(r#""base": {base}"#)));
    let cases = [
        (spec("truncated", r#""base": N, "low": 2, "high": 1"#), ErrorKind::Parameter, "less than"),
        (spec("truncated", r#""base": N, "low": "nan""#), ErrorKind::Parameter, "low = NaN"),
        (spec("truncated", r#""base": N, "lower": 2"#), ErrorKind::Parameter, "did you mean `low`"),
        (spec("truncated", r#""base": 3"#), ErrorKind::Spec, "`base`"),
        (spec("truncate", r#""base": N"#), ErrorKind::Family, "`truncated`"),
        (spec("mixture", r#""probs": [1, 2], "components": [N]"#), ErrorKind::Shape, "2 weights"),
        (
            spec("mixture", r#""probs": [-1], "components": [N]"#),
            ErrorKind::Parameter,
            "mixture: `probs`",
        ),
        (
            spec("mixture", r#""probs": [1], "components": []"#),
            ErrorKind::Parameter,
            "at least one",
        ),
        (spec("hurdle", r#""base": N, "probs": 1.5"#), ErrorKind::Parameter, "probs = 1.5"),
        (spec("independent", r#""base": N, "axes": 1"#), ErrorKind::Parameter, "from 0 to 0"),
        (spec("transformed", r#""base": N, "transform": "tan""#), ErrorKind::Family, "`tanh`"),
        (
            spec("transformed", r#""base": N, "transform": "affine""#),
            ErrorKind::Parameter,
            "(loc, scale)",
        ),
        (deep, ErrorKind::Spec, "nested"),
    ];
    for (json, kind, words) in cases {
        let error = AnyDistribution::from_json(&json).unwrap_err();
        assert!(error.kind() == kind && error.to_string().contains(words), "{json}: {error:?}");
    }
}

#[test]
fn parameters_have_paths_and_an_error_changes_nothing() -> Result<()> {
    let build = |high: f64, scale: f64| {
        Transformed::new(
            Truncated::new(Uniform::new(0.0, high)?, 1.0, 9.0)?,
            Exp.then(Affine::new(0.0, scale)?)?,
        )
    };
    let mut d = build(2.0, 1.0)?;
    let names: Vec<_> = d.params().iter().map(|param| param.0.to_owned()).collect();
    assert_eq!(
        names,
        [
            "base.base.low",
            "base.base.high",
            "base.low",
            "base.high",
            "transform.1.loc",
            "transform.1.scale"
        ]
    );
    d.set_param("base.base.high", 3.0)?;
    d.set_param("transform.1.scale", -2.0)?;
    assert!(d.set_param("base.base.high", 0.5).unwrap_err().to_string().contains("no mass"));
    assert!(
        d.set_params((0.0, 5.0, 1.0, 9.0, 0.0, 0.0)).is_err() && d.set_param("high", 1.0).is_err()
    );
    assert_eq!(format!("{d:?}"), format!("{:?}", build(3.0, -2.0)?));
    assert_eq!(d.quantile_one(0.3)?, build(3.0, -2.0)?.quantile_one(0.3)?);
    Ok(())
}

/// A standard exponential with no more than its log tails.
struct Own;

impl RawDistribution for Own {
    fn name(&self) -> &str {
        "exponential"
    }

    fn batch_shape(&self) -> &[usize] {
        &[]
    }

    fn support(&self) -> Support {
        Support::NON_NEGATIVE
    }

    fn write_sample(&self, source: Source, out: TensorMut) -> Result<()> {
        source.map([], out, |rng, []| -(-rng.random::<f64>()).ln_1p())
    }

    fn write_log_prob(&self, x: &TensorRef, out: TensorMut) -> Result<()> {
        out.map([x], |[x]| if x < 0.0 { f64::NEG_INFINITY } else { -x })
    }

    fn write_tail(&self, op: TailOp, x: &TensorRef, out: TensorMut) -> Result<()> {
        let inside = |x: f64| x.clamp(0.0, f64::INFINITY);
        match op {
            TailOp::LogSf => out.map([x], |[x]| -inside(x)),
            TailOp::LogCdf => out.map([x], |[x]| {
                if x > 1.0 { (-(-x).exp()).ln_1p() } else { (-(-inside(x)).exp_m1()).ln() }
            }),
            _ => Err(variate::Error::new(ErrorKind::Unsupported, "only log tails")),
        }
    }
}

impl Distribution<f64> for Own {}
impl Tails<f64> for Own {}
impl Gradients<f64> for Own {}

#[test]
fn wrappers_take_a_distribution_of_ones_own() -> Result<()> {
    let (own, built_in) =
        (Truncated::new(Own, 600.0, 603.0)?, Truncated::new(Exponential::new(1.0)?, 600.0, 603.0)?);
    let results = |d: &dyn Univariate<f64>| {
        Ok::<_, variate::Error>([d.cdf_one(600.0001)?, d.quantile_one(0.4)?, d.variance()?[[]]])
    };
    for (own, built_in) in results(&own)?.into_iter().zip(results(&built_in)?) {
        assert!((own / built_in - 1.0).abs() < 1e-10, "{own}, not {built_in}");
    }
    let parts: Vec<Box<dyn Distribution<f64>>> =
        vec![Box::new(Transformed::new(Own, Exp)?), Box::new(own)];
    testing::Harness::new().draws(5000).check(&Mixture::new([0.9, 0.1], parts)?).into_result()?;
    // Its name does not make it the built-in family.
    assert_eq!(
        AnyDistribution::from_typed(Own).to_json().unwrap_err().kind(),
        ErrorKind::Unsupported
    );
    // It has a built-in family's name, but no closed form: the divergence of rates 1 and 2 is integrated.
    assert_near(variate::kl_divergence(&Own, &Exponential::new(2.0)?)?, &[1.0 - 2f64.ln()], 1e-11);
    Ok(())
}

#[test]
fn a_batch_of_components_equals_their_list() -> Result<()> {
    for rows in [3, 9000] {
        let locs = Array2::from_shape_fn((rows, 2), |(i, k)| (i % 5 + 4 * k) as f64);
        let list: Vec<_> = locs
            .axis_iter(Axis(1))
            .zip([1.0, 2.0])
            .map(|(loc, scale)| Normal::new(loc, scale))
            .collect::<Result<_>>()?;
        let (batch, list) = (
            Mixture::new([1.0, 3.0], Normal::new(&locs, [1.0, 2.0])?)?,
            Mixture::from_logits([0.0, 3f64.ln()], list)?,
        );
        let x = batch.sample(&mut Stream::new(1), 2)?;
        let pairs = [
            (batch.log_prob(&x)?, list.log_prob(&x)?),
            (batch.responsibilities(&x)?, list.responsibilities(&x)?),
            (batch.sf(&x)?, list.sf(&x)?),
            (batch.kurtosis()?, list.kurtosis()?),
        ];
        assert!(pairs.iter().all(|(a, b)| a.shape() == b.shape() && (a - b).iter().all(|gap| gap.abs() < 1e-13)));
    }
    let grouped = Independent::new(
        Normal::new([[[0.0, 10.0], [100.0, 110.0]], [[5.0, 6.0], [7.0, 8.0]]], 1.0)?,
        1,
    )?;
    Harness::new().draws(20_000).check(&Mixture::new([0.3, 0.7], grouped)?).into_result()
}

#[test]
fn a_mass_outweighs_a_density() -> Result<()> {
    let parts: [Box<dyn Univariate<f64>>; 2] =
        [Box::new(Delta::new(0.0)?), Box::new(Normal::new(0.0, 1.0)?)];
    let spiked = Mixture::new([0.25, 0.75], parts)?;
    assert!(
        (spiked.prob_one(0.0)? - 0.25).abs() < 1e-15 && spiked.responsibilities(0.0)?[0] == 1.0
    );
    assert_eq!(spiked.quantile([0.4, 0.6])?, array![0.0, 0.0].into_dyn());
    Harness::new().draws(20_000).check(&spiked).into_result()
}

#[test]
fn each_mark_scores_what_is_known() -> Result<()> {
    let (d, marks) = (
        Weibull::new([[1.5], [0.7]], 2.0)?,
        [Mark::Exact, Mark::Left, Mark::Right, Mark::Interval(4.0)],
    );
    let scores = d.log_prob_censored(&CensoredData::new([3.0; 4], marks)?)?;
    for (got, want) in scores.axis_iter(Axis(1)).zip([
        d.log_prob(3.0)?,
        d.log_cdf(3.0)?,
        d.log_sf(3.0)?,
        d.log_prob_between(3.0, 4.0)?,
    ]) {
        assert!(got.iter().eq(&want));
    }
    assert_eq!(
        d.log_prob_censored(&CensoredData::right(3, [false, true])?)?[[1, 1]],
        scores[[1, 2]]
    );
    assert_eq!(CensoredData::new([3.0; 3], marks).unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(CensoredData::new([5.0; 4], marks).unwrap_err().kind(), ErrorKind::Value);
    Ok(())
}

#[test]
fn a_value_outside_outweighs_one_at_a_pole() -> Result<()> {
    let pair = Independent::new(Gamma::new([0.5, 0.5], 1.0)?, 1)?;
    let scores = pair.log_prob([[0.0, -1.0], [0.0, 1.0], [f64::NAN, -1.0]])?;
    assert!(scores[0] == f64::NEG_INFINITY && scores[1] == f64::INFINITY && scores[2].is_nan());
    Ok(())
}

#[test]
fn a_spike_between_two_floats_counts_for_its_mass() -> Result<()> {
    // The logs are mpmath's.
    let is_right = |got: f64, want: f64| (got - want).abs() < 1e-12;
    let spike = GeneralizedExtremeValue::new(-1e59, 1e18, -2e37)?;
    assert!(is_right(spike.log_prob_between(-1e245, -1e59)?[[]], -80.47767445741879));
    // The mass above the location is 1 - 1/e.
    assert!(is_right(
        Truncated::above(spike, -1e245)?.log_cdf_one(-1e59)?,
        -80.47767445741879 - (-(-1f64).exp_m1()).ln()
    ));

    let loc = 1e30f64;
    let spike = StudentT::new(1e-40, loc, 0.5)?;
    for (low, high, want) in [
        (-1e35, loc, -87.94429812619265),
        (-1e35, 1e32, -87.2785393112131),
        (loc.next_down(), loc, -88.41432536408864),
        (loc.next_down(), loc.next_up(), -87.7211781835287),
        (loc.next_up(), 1e31, -89.14079244360804),
    ] {
        let got = spike.log_prob_between(low, high)?[[]];
        assert!(is_right(got, want), "from {low} to {high}: {got}");
    }
    let draws = Truncated::new(spike, -1e35, 1e32)?.sample(&mut Stream::new(1), 400)?;
    assert!(draws.iter().all(|x| (-1e35..=1e32).contains(x)));
    // The draws below the location have at least the mass up to the float before it.
    let [least, most] = [
        (-87.94429812619265f64).exp() - (-88.41432536408864f64).exp(),
        (-87.94429812619265f64).exp(),
    ]
    .map(|mass| mass / (-87.2785393112131f64).exp());
    assert_eq!(misfit(draws.as_slice().unwrap(), loc.next_down(), least, most), None);
    Ok(())
}

#[test]
fn buffers_get_what_arrays_do() -> Result<()> {
    let (mixture, x) = (Mixture::new([0.3, 0.7], Normal::new([0.0, 3.0], 1.0)?)?, [0.5, 2.0]);
    let mut shares = variate::ndarray::ArrayD::zeros(vec![2, 2]);
    mixture.responsibilities_into(x, &mut shares)?;
    assert_eq!(shares, mixture.responsibilities(x)?);
    let (mut by_x, mut by_loc) = ([0.0; 2], [0.0; 2]);
    Normal::new(1.0, 1.0)?.grad(variate::Quantity::LogProb, &x).each_into((
        &mut by_x,
        &mut by_loc,
        (),
    ))?;
    assert_eq!((by_x, by_loc), ([0.5, -1.0], [-0.5, 1.0]));
    Ok(())
}

#[test]
fn a_moment_of_searches_of_integrals_ends() -> Result<()> {
    let steps = Truncated::above(BinConcrete::new(2e-34, -4e9)?, 1e-300)?;
    // The logit is exponential from `ln(1e-300)` at the rate of the temperature, and `(1 - x)^2` integrates to 1 less
    // than that distance.
    match steps.variance_one() {
        Ok(variance) => {
            assert!((variance / (2e-34 * (300.0 * 10f64.ln() - 1.0)) - 1.0).abs() < 1e-9)
        }
        Err(error) => assert_eq!(error.kind(), ErrorKind::Unsupported),
    }
    // Within the range of the accuracy bounds it must answer, with mpmath's value.
    for (temperature, logits, want) in
        [(1e-8, -40.0, 6.897683772655023e-6), (1e-3, -4e3, 0.249497400460026f64)]
    {
        let got =
            Truncated::above(BinConcrete::new(temperature, logits)?, 1e-300)?.variance_one()?;
        assert!((got / want - 1.0).abs() < 1e-9, "at temperature {temperature}: {got}");
    }
    // Beyond a far `a`, the mean of a standard normal is `a + 1/a - 2/a^3 + ...`.
    let excess = Truncated::above(Normal::new(0.0f64, 1.0)?, 1e3)?.mean_one()? - 1e3;
    assert!((excess - (1e-3 - 2e-9)).abs() < 1e-12);
    Ok(())
}
