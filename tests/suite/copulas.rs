//! Copulas and `Joined`. The tables of models hold their densities and derivatives, and the closed cdfs.

use std::f64::consts::PI;

use serde_json::{Value, json};
use variate::ErrorKind::{self, Parameter, Shape, Spec, Unsupported};
use variate::ndarray::{Array1, ArrayD, Axis, s};
use variate::prelude::*;
use variate::testing::{Outcome, check_gradients_any};
use variate::{Copula, Fit, Fitted, Result};

use crate::common::*;
use crate::errors::fails;

const LINKED: [[f64; 3]; 3] = [[1.0, 0.6, -0.3], [0.6, 1.0, 0.2], [-0.3, 0.2, 1.0]];

fn pair(rho: f64) -> [[f64; 2]; 2] {
    [[1.0, rho], [rho, 1.0]]
}

fn spec(family: &str, params: Value) -> Value {
    json!({"family": family, "params": params})
}

fn archimedean(name: &str, dimension: usize, dependence: f64) -> Value {
    spec(&format!("{name}_copula"), json!({"dimension": dimension, "dependence": dependence}))
}

fn gaussian(rho: f64) -> Value {
    spec("gaussian_copula", json!({"correlation": pair(rho)}))
}

fn poisson(rate: f64) -> Value {
    spec("poisson", json!({"rate": rate}))
}

fn exponential(rate: f64) -> Value {
    spec("exponential", json!({"rate": rate}))
}

fn joined(copula: &Value, marginals: &[Value]) -> Value {
    spec("joined", json!({"marginals": marginals, "copula": copula}))
}

fn named(spec: &Value) -> Result<AnyDistribution> {
    AnyDistribution::from_json(&spec.to_string())
}

fn draws(d: &AnyDistribution, count: usize) -> Result<ArrayD<f64>> {
    d.sample(&mut Stream::new(1), count)?.cast(DType::F64)?.into_array()
}

/// From mpmath, as the integral of a conditional cdf. A `df` of 0 stands for the Gaussian copula.
#[test]
fn elliptical_cdfs_match_mpmath() -> Result<()> {
    for ([df, rho], [u, v], want) in [
        ([0.0, 0.6], [0.3, 0.8], 0.28952069964924787),
        ([0.0, -0.9], [0.3, 0.2], 5.667593272880923e-05),
        ([0.0, 0.6], [1e-30, 1e-25], 6.735135558207954e-36),
        ([0.0, -0.5], [1e-10, 1e-08], 8.455333408111606e-35),
        ([0.0, 0.9999], [0.3, 0.3001], 0.2980877891128967),
        ([0.0, -0.9999], [0.7, 0.31], 0.010039987632203977),
        ([0.0, 1e-09], [0.999, 0.9], 0.899100000000591),
        ([0.0, 0.3], [1e-200, 0.5], 1e-200),
        ([4.5, 0.6], [0.3, 0.8], 0.284473828649102),
        ([4.5, -0.9], [1e-30, 1e-25], 1.331651120528049e-33),
        ([1.0, 0.0], [0.01, 0.02], 0.0038211319672517684),
        ([0.5, 0.3], [1e-50, 0.9], 6.261662918119041e-51),
        ([30.0, 0.999], [0.999, 0.9995], 0.9989999996184598),
    ] {
        let both: ArrayD<f64> = match df {
            0.0 => GaussianCopula::new(pair(rho))?.cdf([[u, v], [v, u]])?,
            _ => StudentTCopula::new(df, pair(rho))?.cdf([[u, v], [v, u]])?,
        };
        assert!(
            both.iter().all(|got| (got / want - 1.0).abs() < 1e-12),
            "{df}, {rho}: {both}, not {want}"
        );
    }
    Ok(())
}

/// Copulas of two elements, each with its Kendall's tau. Frank's is from mpmath.
fn pairs() -> Vec<(Value, f64)> {
    let student = spec("student_t_copula", json!({"df": 2.5, "correlation": pair(-0.5)}));
    vec![
        (gaussian(0.6), 0.6f64.asin() * 2.0 / PI),
        (student, -1.0 / 3.0),
        (archimedean("clayton", 2, 2.0), 0.5),
        (archimedean("clayton", 2, -0.4), -0.25),
        (archimedean("clayton", 2, 0.0), 0.0),
        (archimedean("clayton", 2, 1998.0), 0.999),
        (archimedean("gumbel", 2, 2.5), 0.6),
        (archimedean("gumbel", 2, 1.0), 0.0),
        (archimedean("gumbel", 2, 1000.0), 0.999),
        (archimedean("frank", 2, 4.0), 0.38814802129793785),
        (archimedean("frank", 2, -4.0), -0.38814802129793785),
        (archimedean("frank", 2, 0.0), 0.0),
        (archimedean("frank", 2, 900.0), 0.9955636786867499),
    ]
}

#[test]
fn a_cdf_on_a_face_is_that_of_the_other_element() -> Result<()> {
    let x = [[0.3, 1.0], [1.0, 0.3], [0.3, 7.0], [1.0, 1.0], [0.0, 0.3], [0.3, -1.0], [0.0, 1.0]];
    for (copula, _) in pairs() {
        let got = values(&named(&copula)?.cdf(x)?);
        let mut gaps = got.iter().zip([0.3, 0.3, 0.3, 1.0, 0.0, 0.0, 0.0]);
        assert!(gaps.all(|(got, want)| (got - want).abs() <= 1e-12 * want), "{copula}: {got:?}");
    }
    Ok(())
}

#[test]
fn draws_have_kendalls_tau_and_follow_the_cdf() -> Result<()> {
    for (copula, tau) in pairs() {
        let d = named(&copula)?;
        let x = draws(&d, 100_000)?;
        assert!(x.iter().all(|&u| 0.0 < u && u < 1.0), "{copula}");
        let gaps = &x.slice(s![..;2, ..]) - &x.slice(s![1..;2, ..]);
        let discords = Vec::from_iter(gaps.rows().into_iter().map(|gap| gap.product()));
        assert_eq!(misfit(&discords, 0.0, 0.5 - 0.5 * tau, 0.5 - 0.5 * tau), None, "{copula}");
        for [u, v] in [[0.01, 0.02], [0.3, 0.8], [0.98, 0.99], [0.02, 0.97], [1.0, 0.4]] {
            let excess = Vec::from_iter(x.rows().into_iter().map(|x| (x[0] - u).max(x[1] - v)));
            let cdf = values(&d.cdf([u, v])?)[0];
            assert_eq!(misfit(&excess, 0.0, cdf, cdf), None, "{copula} at {u}, {v}");
        }
    }
    Ok(())
}

#[test]
fn rounded_draws_stay_above_the_edge_of_the_support() -> Result<()> {
    let copula = archimedean("clayton", 2, -0.95);
    let floats = [DType::F64, DType::F32, DType::F16, DType::BF16];
    let mut all = floats.map(|dtype| named(&copula)?.with_param_dtype(dtype)).to_vec();
    all.push(named(&joined(&copula, &[exponential(0.5), exponential(3.0)])));
    for d in all {
        let d = d?;
        assert!(
            d.log_prob_sum(d.sample(&mut Stream::new(1), 20_000)?)? > f64::NEG_INFINITY,
            "{d:?}"
        );
    }
    Ok(())
}

/// The fit is more likely than the truth, and within five of its standard errors.
fn assert_recovers(
    truth: &AnyDistribution,
    x: &ArrayD<f64>,
    fitted: &Fitted<AnyDistribution>,
) -> Result<()> {
    let (d, gain) = (&fitted.distribution, fitted.log_likelihood[[]] - truth.log_prob_sum(x)?);
    assert!(fitted.converged && (0.0..25.0).contains(&gain), "{d:?} gains {gain}");
    for (name, errors) in &fitted.standard_errors {
        let value = |d: &AnyDistribution| d.params().get(name).unwrap().to_array::<f64>();
        let excess = (value(d)? - value(truth)?).abs() - 5.0 * errors;
        assert!(excess.iter().all(|&excess| excess < 1e-12), "`{name}` of {d:?}, ± {errors}");
    }
    Ok(())
}

#[test]
fn fits_recover_the_parameters() -> Result<()> {
    let factor = json!([[1, 0, 0], [0.6, 0.8, 0], [-0.48, 0.6, 0.64]]);
    for (truth, by) in [
        (spec("gaussian_copula", json!({"correlation": LINKED})), "correlation"),
        (spec("gaussian_copula", json!({"cholesky": factor})), "cholesky"),
        (gaussian(-0.9999), "correlation"),
        (spec("student_t_copula", json!({"df": 4.5, "correlation": LINKED})), "correlation"),
        (spec("student_t_copula", json!({"df": 1.5, "cholesky": factor})), "cholesky"),
        (archimedean("clayton", 4, 2.5), "dependence"),
        (archimedean("clayton", 2, -0.3), "dependence"),
        (archimedean("clayton", 2, 300.0), "dependence"),
        (archimedean("gumbel", 3, 1.2), "dependence"),
        (archimedean("gumbel", 2, 300.0), "dependence"),
        (archimedean("frank", 5, 4.0), "dependence"),
        (archimedean("frank", 2, -60.0), "dependence"),
        (spec("logistic_normal", json!({"loc": [1, 0, -2], "covariance": LINKED})), "covariance"),
        (spec("logistic_normal", json!({"loc": [1, 0, -2], "cholesky": factor})), "cholesky"),
    ] {
        let truth = named(&truth)?;
        let x = draws(&truth, 1000)?;
        assert_recovers(&truth, &x, &AnyDistribution::fit(truth.name(), &Fit::new(&x).by(by))?)?;
    }
    Ok(())
}

#[test]
fn opposed_data_give_the_least_dependence() -> Result<()> {
    let x = draws(&named(&gaussian(-0.5))?, 500)?;
    assert_eq!(GumbelCopula::<f64>::fit(&x)?.distribution.param_one("dependence")?, 1.0);
    Ok(())
}

#[test]
fn joined_is_fitted_by_name() -> Result<()> {
    let gamma = spec("gamma", json!({"concentration": 3, "rate": 0.5}));
    let normal = spec("normal", json!({"loc": -100, "scale": 7}));
    let student = spec("student_t_copula", json!({"df": 4.5, "correlation": LINKED}));
    for (copula, marginals) in [
        (gaussian(-0.7), vec![gamma.clone(), normal.clone()]),
        (student, vec![gamma.clone(), normal, exponential(40.0)]),
        (archimedean("clayton", 2, 2.0), vec![gamma, poisson(4.0)]),
        (archimedean("frank", 2, -4.0), vec![poisson(1.5), poisson(3.0)]),
    ] {
        let bare = |spec: &Value| json!({"family": spec["family"]});
        let partial = joined(&bare(&copula), &Vec::from_iter(marginals.iter().map(bare)));
        let truth = named(&joined(&copula, &marginals))?;
        let x = draws(&truth, 300)?;
        assert_recovers(
            &truth,
            &x,
            &AnyDistribution::fit_spec(&partial.to_string(), &Fit::new(&x))?,
        )?;
    }
    Ok(())
}

#[test]
fn a_typed_fit_of_joined_agrees_with_that_by_name() -> Result<()> {
    let model = |dependence: f64, rates: [f64; 2]| {
        Joined::new(
            &GumbelCopula::new(2, dependence)?,
            [Exponential::new(rates[0])?, Exponential::new(rates[1])?],
        )
    };
    let x = model(2.0, [0.5, 3.0])?.sample(&mut Stream::new(1), 500)?;
    let typed = Fit::new(&x).run_from(model(1.2, [1.0; 2])?)?;
    let fit = |copula: Value| {
        let free = json!({"family": "exponential"});
        AnyDistribution::fit_spec(
            &joined(&copula, &[free.clone(), free]).to_string(),
            &Fit::new(&x),
        )
    };
    let (free, held) =
        (fit(json!({"family": "gumbel_copula"}))?, fit(archimedean("gumbel", 2, 3.0))?);
    assert!((typed.log_likelihood[[]] - free.log_likelihood[[]]).abs() < 1e-8);
    assert_eq!(
        held.distribution.params().get("copula.dependence").unwrap().to_array::<f64>()?.sum(),
        3.0
    );
    assert!(held.log_likelihood[[]] < free.log_likelihood[[]]);
    Ok(())
}

/// From mpmath: differences of the copula's cdf for counts, and its derivative for a density.
#[test]
fn scores_of_counts_match_mpmath() -> Result<()> {
    const NONE: f64 = f64::NEG_INFINITY;
    let mut faults = Vec::new();
    let mut check = |model: Value, points: &[&[f64]], wants: &[f64]| {
        for (x, &want) in points.iter().zip(wants) {
            let got = named(&model).and_then(|d| d.log_prob(x.to_vec())).map(|log| values(&log)[0]);
            if !got.as_ref().is_ok_and(|&got| got == want || (got - want).abs() < 1e-9) {
                faults.push(format!("{model} at {x:?}: {got:?}, not {want}"));
            }
        }
    };
    for (copula, counts, mixed) in [
        (
            archimedean("clayton", 2, 2.5),
            &[-2.889703979160268, -8.000001489834032, -15.16272805169357, -67.42851308534637][..],
            &[-3.0716155665615554, -10.146931657997467, -39.715374318951994][..],
        ),
        (
            archimedean("clayton", 2, -0.4),
            &[-3.287943398999545, NONE, -6.5256609352613015, -69.19210167760772],
            &[-3.355005390164014, NONE, -41.47896290140865],
        ),
        (
            archimedean("gumbel", 2, 2.5),
            &[-2.937903499527887, -8.268758185624622, -15.86014330930506, -35.62869005203082],
            &[-3.016340615353776, -5.238084469876937, -21.802067886753978],
        ),
        (
            archimedean("frank", 2, -4.0),
            &[-3.5906157254393922, -13.493325859677372, -6.442554069147467, -71.27649624589596],
            &[-3.169458764296032, -11.27274679391763, -43.56335745752553],
        ),
        (
            archimedean("clayton", 2, -0.9),
            &[NONE, NONE, -5.027261865836973, -70.98386114683578],
            &[-1.7060980591818666, NONE, -43.27072236894624],
        ),
        (gaussian(0.6), &[-3.2093747978989624], &[-3.237815082292342]),
    ] {
        let model = |first: Value| joined(&copula, &[first, poisson(8.0)]);
        check(
            model(poisson(3.0)),
            &[&[2.0, 7.0], &[0.0, 0.0], &[0.0, 15.0], &[25.0, 40.0]],
            counts,
        );
        check(model(exponential(0.5)), &[&[1.5, 7.0], &[0.01, 0.0], &[40.0, 30.0]], mixed);
        check(model(exponential(0.5)), &[&[1.5, 7.5], &[-1.0, 7.0]], &[NONE; 2]);
    }
    let three = joined(&archimedean("frank", 3, 4.0), &vec![poisson(3.0); 3]);
    check(three, &[&[2.0, 0.0, 5.0]], &[-8.480981089657362]);
    assert_none(&faults);
    Ok(())
}

#[test]
fn counts_are_drawn_as_they_are_scored() -> Result<()> {
    let marginals = [Binomial::new(3, 0.3)?, Binomial::new(2, 0.6)?];
    let d = Joined::new(&StudentTCopula::new(3.0, pair(0.7))?, marginals)?;
    let (x, mut total) = (d.sample(&mut Stream::new(1), 50_000)?, 0.0);
    for cell in (0..4).flat_map(|i| (0..3).map(move |j| [i, j])) {
        let mass: f64 = d.prob(cell)?[[]];
        let misses = x.rows().into_iter().map(|x| f64::from(!x.iter().eq(&cell)));
        assert_eq!(misfit(&Vec::from_iter(misses), 0.0, mass, mass), None, "{cell:?}");
        total += mass;
    }
    assert!((total - 1.0).abs() < 1e-9, "{total}");
    Ok(())
}

/// The edge of the support cuts many of these cells, and the density has a pole on it.
#[test]
fn masses_add_up_to_the_marginal_across_an_edge() -> Result<()> {
    for dependence in [-0.04, -0.3, -0.6, -0.95] {
        for (first, points) in
            [(poisson(3.0), [0.0, 2.0, 9.0]), (exponential(0.5), [0.01, 1.5, 9.0])]
        {
            let d = named(&joined(
                &archimedean("clayton", 2, dependence),
                &[first.clone(), poisson(8.0)],
            ))?;
            for x in points {
                let row: [[f64; 2]; 60] = std::array::from_fn(|k| [x, k as f64]);
                let ratio =
                    values(&d.prob(row)?).iter().sum::<f64>() / named(&first)?.prob_one(x)?;
                assert!((ratio - 1.0).abs() < 1e-9, "{d:?} at {x}: {ratio}");
            }
        }
    }
    Ok(())
}

#[test]
fn scores_of_masses_have_their_gradients() -> Result<()> {
    let clamped = spec("censored", json!({"base": exponential(0.5), "high": 2}));
    for copula in [
        gaussian(0.6),
        archimedean("gumbel", 2, 1.5),
        archimedean("frank", 2, -4.0),
        archimedean("clayton", 2, -0.7),
    ] {
        for first in [poisson(3.0), exponential(0.5), clamped.clone()] {
            let d = named(&joined(&copula, &[first, poisson(1.5)]))?;
            let report = check_gradients_any(&d);
            let has_run = report.outcomes().any(|outcome| *outcome.1 == Outcome::Passed);
            assert!(report.passed() && has_run, "{d:?} {report}");
        }
    }
    Ok(())
}

#[test]
fn a_typed_joined_has_a_spec() -> Result<()> {
    let marginals = [Gamma::new(2.0f32, 1.0)?, Gamma::from_scale([0.5, 3.0], 4.0)?];
    let d = Joined::new(&ClaytonCopula::new(2, 2.5f32)?, marginals)?;
    let text = serde_json::to_string(&d).unwrap();
    assert_eq!(AnyDistribution::from_json(&text)?, AnyDistribution::from_typed(d.clone()));
    let copies: [Joined<Gamma<f32>>; 2] = [
        serde_json::from_str(&text).unwrap(),
        postcard::from_bytes(&postcard::to_allocvec(&d).unwrap()).unwrap(),
    ];
    for copy in copies {
        assert_eq!(copy.sample(&mut Stream::new(1), 5)?, d.sample(&mut Stream::new(1), 5)?);
    }
    let error = serde_json::from_str::<Joined<Normal<f32>>>(&text).unwrap_err().to_string();
    assert!(error.contains("is no `Normal`"), "{error}");
    Ok(())
}

#[test]
fn bad_copulas_are_errors() -> Result<()> {
    fails(GaussianCopula::new([[2.0, 0.5], [0.5, 1.0]]), Parameter, "1 on its diagonal");
    fails(GaussianCopula::new(pair(1.0)), Parameter, "positive definite");
    fails(GaussianCopula::new([[1.0]]), Shape, "2 or more rows");
    fails(GaussianCopula::from_cholesky([[1.0, 0.0], [0.5, 0.5]]), Parameter, "length 1");
    fails(StudentTCopula::new(1e-3, pair(0.5)), Parameter, "between 0.01 and 1e9");
    fails(ClaytonCopula::new(2, -1.0), Parameter, "above -1");
    fails(ClaytonCopula::new(3, [1.0, -0.1]), Parameter, "dependence[1] = -0.1");
    fails(GumbelCopula::new(2, 0.9), Parameter, "at least 1");
    fails(FrankCopula::new(3, -1.0), Parameter, "in 3 dimensions");
    fails(FrankCopula::new(151, 1.0), Shape, "more than 150");
    fails(
        GaussianCopula::<f64>::fit([[0.2, 0.3], [0.5, 0.9]]),
        ErrorKind::Value,
        "more than 2 rows",
    );
    fails(GaussianCopula::new(LINKED)?.cdf([0.5; 3]), Unsupported, "3 dimensions");
    fails(FrankCopula::<f64>::fit([[0.2, 0.3], [0.5, 1.0]]), ErrorKind::Value, "face of the cube");
    Ok(())
}

#[test]
fn bad_joins_are_errors() -> Result<()> {
    let (copula, one) = (gaussian(0.5), exponential(1.0));
    fails(named(&joined(&copula, &vec![one.clone(); 3])), Shape, "3 marginals");
    fails(named(&joined(&copula, &[one.clone(), copula.clone()])), Shape, "marginal 1");
    fails(named(&joined(&one, &vec![one.clone(); 2])), Parameter, "must be a copula");
    let four = named(&joined(&archimedean("frank", 4, 1.0), &vec![poisson(1.0); 4]))?;
    fails(four.log_prob([1; 4]), Unsupported, "more than 3");
    fails(four.covariance(), Unsupported, "covariance");
    let fit =
        |spec: Value, x: &ArrayD<f64>| AnyDistribution::fit_spec(&spec.to_string(), &Fit::new(x));
    let (x, bare) = (draws(&named(&copula)?, 20)?, json!({"family": "normal"}));
    let model = joined(&json!({"family": "frank_copula"}), &[bare.clone(), bare.clone()]);
    fails(fit(model, &x.index_axis(Axis(1), 0).to_owned()), Shape, "one for each marginal");
    fails(fit(spec("joined", json!({"marginals": [bare, bare]})), &x), Spec, "`copula`");
    Ok(())
}

#[test]
fn the_map_onto_sums_of_zero_makes_their_normal() -> Result<()> {
    let free = Independent::new(Normal::new([0.0f64; 3], 1.5)?, 1)?;
    let image = Transformed::new(free, variate::transforms::ZeroSum)?;
    let x = image.sample(&mut Stream::new(1), 100)?;
    let gaps = image.log_prob(&x)? - ZeroSumNormal::new(4, 1.5)?.log_prob(&x)?;
    assert!(gaps.iter().chain(&x.sum_axis(Axis(1))).all(|gap: &f64| gap.abs() < 1e-13));
    assert_eq!(image.log_prob(Array1::<f64>::ones(4))?[[]], f64::NEG_INFINITY);
    Ok(())
}
