//! Derivatives against mpmath and against differences, and the rules of their shapes.

use serde_json::Value;
use variate::ndarray::{Array2, ArrayD, Axis, ShapeBuilder};
use variate::prelude::*;
use variate::testing::{Outcome, check_gradients, check_gradients_any};
use variate::{
    CensoredData, ErrorKind, FamilyInfo, Gradient, GradientRequest, Mark, Params, Quantity, Result,
    Source, Support, TensorMut, TensorRef,
};

use crate::common::*;
use crate::models::misses;

/// In the parameter dtype, which for f32 runs the f32 kernels.
fn evaluate(d: &AnyDistribution, check: &Value) -> Result<Gradient<f64>> {
    let op = check["op"].as_str().unwrap();
    let of = [
        ("log_prob", Quantity::LogProb),
        ("log_cdf", Quantity::LogCdf),
        ("log_sf", Quantity::LogSf),
        ("draw", Quantity::Draw),
    ]
    .into_iter()
    .find(|pair| op.starts_with(pair.0))
    .unwrap()
    .1;
    let wide = tensor(&check["x"]);
    let x = wide
        .cast(d.param_dtype())
        .ok()
        .filter(|narrow| bits(narrow) == bits(&wide))
        .unwrap_or(wide);
    let grad = d.grad(of, &x)?;
    let mut gradient = if op.ends_with("_sum") { grad.sum() } else { grad.each() }?;
    if x.dtype() == DType::F32 && !op.ends_with("_sum") {
        struct Narrow(AnyDistribution);
        impl RawDistribution for Narrow {
            fn name(&self) -> &str {
                self.0.name()
            }
            fn batch_shape(&self) -> &[usize] {
                self.0.batch_shape()
            }
            fn support(&self) -> Support {
                self.0.support()
            }
            fn params(&self) -> Params<'_> {
                self.0.params()
            }
            fn write_sample(&self, source: Source, out: TensorMut) -> Result<()> {
                self.0.write_sample(source, out)
            }
            fn write_log_prob(&self, x: &TensorRef, out: TensorMut) -> Result<()> {
                self.0.write_log_prob(x, out)
            }
            fn write_gradient(&self, request: GradientRequest) -> Result<f64> {
                self.0.write_gradient(request)
            }
        }
        impl Distribution<f32> for Narrow {}
        impl Gradients<f32> for Narrow {}
        let narrow = Narrow(d.clone()).grad(of, &x.view::<f32>()?).each()?;
        (gradient.x, gradient.params) = (
            narrow.x.mapv(f64::from),
            narrow
                .params
                .into_iter()
                .map(|(name, slopes)| (name, slopes.mapv(f64::from)))
                .collect(),
        );
    }
    Ok(gradient)
}

/// The limit in docs/accuracy.md: under truncation, a derivative in a parameter of the base is a
/// difference of the base's own and that of the kept mass.
fn truncation_allowance(spec: &Value, d: &AnyDistribution, check: &Value, param: &str) -> f64 {
    let Some(param) = param.strip_prefix("base.").filter(|_| d.name() == "truncated") else {
        return 0.0;
    };
    let (base, x) = (build(&spec["params"]["base"]), tensor(&check["x"]));
    let ln_kept = values(&base.log_prob(&x).unwrap())[0] - values(&d.log_prob(&x).unwrap())[0];
    let size: f64 = base.grad(Quantity::LogProb, &x).unwrap().each().unwrap()[param]
        .iter()
        .map(|slope| slope.abs())
        .sum();
    if ln_kept.is_finite() { 2e-15 * (1.0 + ln_kept.abs()) * size } else { 0.0 }
}

fn check_table(name: &str) {
    let mut faults = Vec::new();
    for (row, line) in models(name).iter().enumerate() {
        let d = build(&line["spec"]);
        for check in line["checks"].as_array().unwrap() {
            let (gradient, op) = (evaluate(&d, check).unwrap(), check["op"].as_str().unwrap());
            for (param, wants) in check["want"].as_object().unwrap() {
                let got: Vec<_> =
                    if param == "x" { &gradient.x } else { &gradient[param.as_str()] }
                        .iter()
                        .copied()
                        .collect();
                // A sum crosses zero among terms of the size of its neighbours.
                // So do derivatives of integrals, whose pages state their bounds.
                let is_integral = stated_bound(d.name()) > 0.0
                    || d.name() == "studentized_range" && param == "df";
                let floor = if op.ends_with("_sum") || is_integral {
                    let known = wants.as_array().unwrap().iter().filter(|want| !want.is_null());
                    let sizes = known.map(|want| number(want.get(0).unwrap_or(want)).abs());
                    1e-3 * sizes.filter(|size| size.is_finite()).fold(0.0, f64::max)
                } else {
                    0.0
                };
                let found = misses(
                    &got,
                    wants,
                    d.param_dtype(),
                    [
                        if is_integral { 1e-9 } else { 1e-11 },
                        floor + truncation_allowance(&line["spec"], &d, check, param) / 1e-11,
                    ],
                );
                faults.extend(found.iter().map(|fault| {
                    format!(
                        "line {}, {} {}: {op} in {param}{fault}",
                        row + 1,
                        d.name(),
                        d.param_dtype()
                    )
                }));
            }
        }
    }
    assert_none(&faults);
}

#[test]
fn scalar_families_match_mpmath() {
    check_table("gradients");
}

#[test]
fn vector_families_match_mpmath() {
    check_table("vector_gradients");
}

#[test]
fn wrappers_match_mpmath() {
    check_table("wrapper_gradients");
}

fn subjects() -> Vec<AnyDistribution> {
    // Rounding swamps a difference in the far and the narrow truncation; the tables have such cases.
    let is_smooth = |d: &AnyDistribution| {
        d.params().get("low").is_none_or(|low| low.to_array::<f64>().unwrap().sum() < 20.0)
    };
    let tables: Vec<_> = families().map(|family| table(family.name())).collect();
    let firsts = tables
        .iter()
        .flat_map(|table| groups(table))
        .filter(|group| group[0]["dtype"] == "f64" && has_finite_draws(group[0]));
    firsts
        .map(|group| build_wide(&stack(&[group[0]; 2])))
        .chain(composites().into_iter().filter(is_smooth))
        .map(|d| d.with_param_dtype(DType::F64).unwrap())
        .collect()
}

#[test]
fn every_family_and_wrapper_passes_the_gradient_check() {
    let mut faults = Vec::new();
    for d in subjects() {
        let report = check_gradients_any(&d);
        // A quantile has derivatives even where draws jump across a gap.
        let has_moving_draws = d.is_reparameterized() || d.name() == "wiener_first_passage";
        let expected =
            if d.event_shape().is_empty() { 3 + usize::from(has_moving_draws) } else { 1 };
        if report.outcomes().filter(|outcome| *outcome.1 == Outcome::Passed).count() != expected {
            faults.push(format!("{d:?} {report}"));
        }
    }
    assert_none(&faults);
}

#[test]
fn every_transform_has_its_gradients() -> Result<()> {
    for transform in crate::transforms::all()? {
        check_gradients(&Transformed::new(
            Normal::new([0.1, -0.3, 0.0, 0.4, 0.2, -0.1], 0.5)?,
            transform,
        )?)
        .into_result()?;
    }
    Ok(())
}

/// The total size of the derivatives of a wrapper's base, at the same values and at its own draws, in one of its parameters.
fn size_in_base(d: &AnyDistribution, name: &str, x: &AnyTensor) -> f64 {
    let spec: Value = serde_json::from_str(&d.to_json().unwrap()).unwrap();
    let Some(name) =
        name.strip_prefix("base.").filter(|_| ["truncated", "hurdle"].contains(&d.name()))
    else {
        return 0.0;
    };
    let base = build(&spec["params"]["base"]);
    let size = |x: &AnyTensor| {
        let each = base.grad(Quantity::LogProb, x).unwrap().each().unwrap();
        each[name].iter().map(|term| term.abs()).sum::<f64>()
    };
    size(x) + size(&base.sample(&mut Stream::new(3), [3, 200]).unwrap())
}

#[test]
fn a_sum_is_the_weighted_sum_of_its_terms() -> Result<()> {
    for d in subjects() {
        let (x, stream) = (d.sample(&mut Stream::new(1), [3, 200])?, &mut Stream::new(2));
        let scores = d.log_prob(&x)?.into_array::<f64>()?;
        let weights = Uniform::new(0.0, 2.0)?.sample(stream, scores.shape())?;
        let grad = d.grad(Quantity::LogProb, &x)?.weights(&weights);
        let (sum, each) = (grad.sum()?, grad.each()?);
        assert!(
            (sum.total - (scores * &weights).sum()).abs() <= 1e-12 * sum.total.abs()
                && sum.x == each.x,
            "{d:?}"
        );
        for ((_, sum), (name, each)) in sum.params.into_iter().zip(each.params) {
            // Under truncation a term is a difference of the base's own and another.
            let size =
                each.iter().map(|term| term.abs()).sum::<f64>() + size_in_base(&d, &name, &x);
            let mut reduced = each;
            (sum.ndim()..reduced.ndim()).for_each(|_| reduced = reduced.sum_axis(Axis(0)));
            (0..sum.ndim())
                .filter(|&axis| sum.shape()[axis] == 1)
                .for_each(|axis| reduced = reduced.sum_axis(Axis(axis)).insert_axis(Axis(axis)));
            assert!(size.is_finite(), "{name} of {d:?}");
            assert!((reduced - sum).iter().all(|gap| gap.abs() <= 1e-12 * size), "{name} of {d:?}");
        }
    }
    Ok(())
}

/// The derivative of the mean of a function of the draws is also its covariance with the score.
#[test]
fn draws_of_vectors_move_as_their_density_does() -> Result<()> {
    const DRAWS: usize = 20_000;
    let mut seen = Vec::new();
    for d in composites().into_iter().filter(|d| {
        d.is_reparameterized() && !d.event_shape().is_empty() && d.batch_shape().is_empty()
    }) {
        let d = d.with_param_dtype(DType::F64)?;
        let x = d.sample(&mut Stream::new(1), DRAWS)?.into_array::<f64>()?;
        let size = x.len() / DRAWS;
        let phases =
            ArrayD::from_shape_vec(d.event_shape(), (1..=size).map(|k| k as f64).collect())
                .unwrap();
        let (values, slopes) = (
            (&x + &phases).sin().into_shape_with_order((DRAWS, size)).unwrap().sum_axis(Axis(1)),
            (&x + &phases).cos(),
        );
        let centred = &values - values.mean().unwrap();
        let (paths, scores) = (
            d.grad(Quantity::Draw, &x)?.weights(&slopes).each()?,
            d.grad(Quantity::LogProb, &x)?.weights(&centred).each()?,
        );
        // The score leaves out what an end of the support adds as it moves.
        for ((name, path), (_, score)) in paths.params.iter().zip(&scores.params).filter(|_| {
            d.name() != "independent" && d.name() != "transformed"
                || d.support() == Support::Simplex
        }) {
            let gaps = path - score;
            for (mean, spread) in
                gaps.mean_axis(Axis(0)).unwrap().iter().zip(gaps.std_axis(Axis(0), 0.0))
            {
                assert!(
                    mean.abs() <= 5.0 * spread / (DRAWS as f64).sqrt(),
                    "{name} of {d:?}: {mean}"
                );
            }
            seen.push(d.name().to_owned());
        }
    }
    assert!(
        ["multivariate_normal", "dirichlet", "concrete", "exp_concrete"]
            .iter()
            .all(|name| seen.iter().any(|own| own == name))
    );
    Ok(())
}

#[test]
fn explicit_draws_are_those_of_the_same_noise() -> Result<()> {
    let build = |shift: f64| {
        MultivariateNormal::from_cholesky([0.0, 1.0], [[2.0, 0.0], [0.5 + shift, 1.0]])
    };
    let ((draws, gradient), moved) = (
        build(0.0)?.sample_with_grad(&mut Stream::new(1), 5)?,
        build(1.0)?.sample(&mut Stream::new(1), 5)?,
    );
    assert_eq!(gradient["cholesky"].shape(), [5, 2, 2, 2]);
    let by_element = gradient["cholesky"].index_axis(Axis(3), 0).index_axis(Axis(2), 1).to_owned();
    assert!((moved - draws - by_element).iter().all(|gap| gap.abs() < 1e-14));
    let counts = Poisson::new(3.0)?;
    assert_eq!(
        counts.sample_with_grad(&mut Stream::new(1), 2).unwrap_err().kind(),
        ErrorKind::Unsupported
    );
    assert!(!counts.is_reparameterized() && FamilyInfo::find("von_mises")?.is_reparameterized());
    Ok(())
}

#[test]
fn censored_rows_have_the_derivatives_of_their_marks() -> Result<()> {
    let data = CensoredData::new(
        [3.0, 1.0, 2.0, 0.5, 2.0],
        [Mark::Exact, Mark::Left, Mark::Right, Mark::Interval(4.0), Mark::Interval(2.0001)],
    )?;
    let at = |shape: f64| Gamma::new(shape, 0.7)?.log_prob_censored(&data);
    let (gradient, slopes) = (
        Gamma::new(2.5, 0.7)?.grad_censored(&data).each()?,
        (at(2.500_01)? - at(2.499_99)?) / 2e-5,
    );
    assert!((&gradient["concentration"] - slopes).iter().all(|gap| gap.abs() < 1e-8));
    assert!((gradient.total - at(2.5)?.sum()).abs() < 1e-13);
    Ok(())
}

#[test]
fn buffers_take_any_layout_and_edges_are_quiet() -> Result<()> {
    let (gamma, x) = (
        Gamma::new([[2.0f32], [3.0]], [1.0, 2.0, 4.0])?,
        [[0.5f32, -1.0, 2.0], [1.0, f32::NAN, 3.0]],
    );
    let (mut by_value, mut by_rate) = (Array2::ones((2, 3).f()), [1.0; 3]);
    let total = gamma.grad(Quantity::LogProb, &x).weights(&[[1, 1, 1], [1, 0, 1]]).sum_into((
        &mut by_value,
        (),
        &mut by_rate,
    ))?;
    assert_eq!(
        (total, by_value, by_rate),
        (f64::NEG_INFINITY, array![[1.0, 0.0, -3.5], [1.0, 0.0, -10.0 / 3.0]], [3.5, 0.0, -3.75])
    );
    assert!(gamma.log_prob_grad(x)?["rate"][1].is_nan());
    assert_eq!(
        gamma.log_prob_grad(ArrayD::<f32>::zeros(vec![0, 1, 1]))?["rate"],
        ArrayD::<f32>::zeros(vec![3])
    );
    assert_eq!(
        gamma.log_prob_grad_into(x, ((), &mut by_rate)).unwrap_err().kind(),
        ErrorKind::Parameter
    );
    assert_eq!(
        gamma.log_prob_grad_into(x, ((), &mut by_rate, ())).unwrap_err().kind(),
        ErrorKind::Shape
    );
    assert_eq!(
        gamma.grad(Quantity::LogCdf, &x).weights(&[1.0; 4]).sum().unwrap_err().kind(),
        ErrorKind::Shape
    );
    Ok(())
}

/// An exponential of one's own, whose derivative in its rate is off by a factor.
#[derive(Clone)]
struct Own {
    rate: f64,
    fault: f64,
}

impl RawDistribution for Own {
    fn name(&self) -> &str {
        "own"
    }
    fn batch_shape(&self) -> &[usize] {
        &[]
    }
    fn support(&self) -> Support {
        Support::NON_NEGATIVE
    }
    fn params(&self) -> Params<'_> {
        Params::default().with("rate", self.rate.as_tensor(), 0)
    }
    fn replace_params(&mut self, values: &[(&str, TensorRef)]) -> Result<()> {
        values.iter().try_for_each(|(_, value)| value.to_array().map(|rate| self.rate = rate[[]]))
    }
    fn write_sample(&self, source: Source, out: TensorMut) -> Result<()> {
        Exponential::new(self.rate)?.write_sample(source, out)
    }
    fn write_log_prob(&self, x: &TensorRef, out: TensorMut) -> Result<()> {
        out.map([x], |[x]| self.rate.ln() - self.rate * x)
    }
    fn write_gradient(&self, request: GradientRequest) -> Result<f64> {
        request.map([&self.rate.as_tensor()], |[rate], x| {
            (rate.ln() - rate * x, -rate, [self.fault / rate - x])
        })
    }
}

impl Distribution<f64> for Own {}
impl Gradients<f64> for Own {}

#[test]
fn a_distribution_of_ones_own_is_checked_mixed_and_fitted() -> Result<()> {
    let own = Own { rate: 2.0, fault: 1.0 };
    check_gradients(&Mixture::new([0.4, 0.6], [own.clone(), Own { rate: 0.3, ..own }])?)
        .into_result()?;
    assert!(
        check_gradients(&Own { fault: 1.0001, ..own })
            .failures()
            .any(|(_, why)| why.contains("`rate`"))
    );
    assert!(
        (variate::Fit::new(&[1.0, 3.0, 8.0]).run_from(own)?.distribution.rate - 0.25).abs() < 1e-10
    );
    Ok(())
}

#[test]
fn short_calls_follow_new_parameters_with_the_bits_of_long_ones() -> Result<()> {
    fn check<D: Gradients<f64>>(mut d: D, [first, second]: [&str; 2]) -> Result<()> {
        for len in (1..=18).chain([3, 3]) {
            for shift in [0.0, 0.25] {
                let x = Vec::from_iter((0..len).map(|i| 0.7 + f64::from(i) - 4.0 * shift));
                d.set_param(first, Vec::from_iter(x.iter().map(|x| 0.01 * x + 0.1)))?;
                d.set_param(second, 9.0 + shift)?;
                let (want, (mut by_value, mut by_first, mut by_second)) =
                    (d.log_prob_grad(&x)?, (x.clone(), x.clone(), 0.0));
                let total =
                    d.log_prob_grad_into(&x, (&mut by_value, &mut by_first, &mut by_second))?;
                assert_eq!((total, by_second), (want.total, want[second][[]]));
                assert!(want.x.iter().eq(&by_value) && want[first].iter().eq(&by_first));
            }
            assert!(d.set_param(second, f64::NAN).is_err() && d.param(second)?[[]] == 9.25);
        }
        Ok(())
    }
    check(Normal::new(0.0, 1.0)?, ["loc", "scale"])?;
    check(Gamma::new(1.0, 1.0)?, ["concentration", "rate"])?;
    check(Uniform::new(0.0, 1.0)?, ["low", "high"])
}

#[test]
fn a_huge_angle_has_its_gradient() -> Result<()> {
    // 2 sin(1e16), from mpmath.
    assert!(
        (VonMises::new(0.0f64, 2.0)?.log_prob_grad(1e16)?["loc"][[]] - 1.5593760132139576).abs()
            < 1e-14
    );
    Ok(())
}

#[test]
fn gradients_survive_an_overflow_within_the_formula() -> Result<()> {
    // The true values are mpmath's.
    let counts = NegativeBinomial::from_log_mean(2.5f64, 1000.0)?.log_prob_grad(3)?;
    assert!((counts["successes"][[]] + 997.1757727601894).abs() < 1e-10);
    assert!((counts["log_mean"][[]] + 2.5).abs() < 1e-13);
    let far = StudentT::new(1e-3f64, 0.0, 0.01)?.log_prob_grad(1e308)?;
    assert!((far["df"][[]] - 282.5524179182316).abs() < 1e-10);
    Ok(())
}

/// Without a success it is `ψ(a + b) - ψ(a + b + n)`, here from mpmath.
#[test]
fn a_beta_binomials_gradient_has_no_pole_at_a_tiny_alpha_without_successes() -> variate::Result<()>
{
    for (alpha, want) in [(1e-12f64, -1.7820390106292618), (5e-324, -1.7820390106296689)] {
        let gradient = BetaBinomial::new(10, alpha, 2.5)?.log_prob_grad(0)?;
        let got = gradient.params.iter().find(|param| param.0 == "alpha").unwrap().1[[]];
        assert!((got / want - 1.0).abs() < 1e-11, "{got} at {alpha}");
    }
    Ok(())
}
