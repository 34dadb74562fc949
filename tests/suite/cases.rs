//! Inputs on which other libraries have been reported to fail.

use variate::prelude::*;
use variate::{Moment, TailOp};

use crate::common::*;

fn cases(name: &str) -> Vec<serde_json::Value> {
    lines(&format!("tests/cases/{name}.jsonl"))
}

#[test]
fn hard_values() {
    let mut faults = Vec::new();
    for line in cases("values") {
        let (d, op) = (build(&line), line["op"].as_str().unwrap());
        // Each as f64, and in the parameter dtype, which runs the f32 kernels.
        for dtype in [DType::F64, d.param_dtype()] {
            let x = || tensor(&line["x"]).cast(dtype).unwrap();
            let got = match (
                TailOp::ALL.iter().find(|o| o.name() == op),
                Moment::ALL.iter().find(|m| m.name() == op),
            ) {
                (Some(&op), _) => d.tail(op, x()),
                (_, Some(&moment)) => d.moment(moment),
                _ if op == "prob" => d.prob(x()),
                _ => d.log_prob(x()),
            };
            let (got, want) = (values(&got.unwrap())[0], number(&line["want"]));
            let rtol =
                line["rtol"].as_f64().unwrap_or(if line["dtype"] == "f32" { 2e-5 } else { 1e-11 });
            if !(got == want || want.is_finite() && (got - want).abs() <= rtol * want.abs()) {
                faults.push(format!("{line}: got {got:e}"));
            }
        }
    }
    assert_none(&faults);
}

/// Each line is a request of the `evaluate` example.
#[test]
fn hard_models() {
    let mut faults = Vec::new();
    for line in cases("models") {
        let (rtol, atol) =
            (line["rtol"].as_f64().unwrap_or(1e-11), line["atol"].as_f64().unwrap_or(0.0));
        let is_near = |(got, want): (&f64, &f64)| {
            got == want || want.is_finite() && (got - want).abs() <= atol + rtol * want.abs()
        };
        let answer = match crate::examples::request::answer(&line.to_string()) {
            Ok(answer) => answer,
            Err(error) => {
                faults.push(format!("{line}: {error}"));
                continue;
            }
        };
        let wanted = match line["want"].as_object() {
            Some(map) => map.iter().map(|(name, want)| (Some(name.as_str()), want)).collect(),
            None => vec![(None, &line["want"])],
        };
        for (name, want) in wanted {
            let (got, want) = (
                values(answer.iter().find(|own| own.name() == name).unwrap()),
                values(&tensor(want)),
            );
            if got.len() != want.len() || !got.iter().zip(&want).all(is_near) {
                faults.push(format!("{line}: {name:?} is {got:?}"));
            }
        }
    }
    assert_none(&faults);
}

#[test]
fn hard_samplers() {
    let mut faults = Vec::new();
    for line in cases("samplers") {
        for d in [build_wide(&line), build_wide(&stack(&[&line, &line]))] {
            let draws = values(&d.sample(&mut Stream::new(1), 200_000).unwrap());
            let support = number(&line["low"])..=number(&line["high"]);
            faults.extend(
                draws.iter().find(|x| !support.contains(x)).map(|x| format!("{d:?} drew {x}")),
            );
            for (x, cdf) in numbers(&line["points"]).into_iter().zip(numbers(&line["cdf"])) {
                faults.extend(misfit(&draws, x, cdf, cdf).map(|fault| format!("{d:?}: {fault}")));
            }
        }
    }
    assert_none(&faults);
}

#[test]
fn exact_ties_give_the_textbook_quantile() -> variate::Result<()> {
    for half in 1..30 {
        let (n, below) = (2 * half - 1, f64::from(half - 1));
        assert_eq!(Hypergeometric::new(2 * n + 4, n, n + 2)?.median()?[[]], below);
        assert_eq!(BetaBinomial::new(n, 2.5, 2.5)?.median()?[[]], below);
        assert_eq!(Zipf::new(2 * half, 0.0)?.median()?[[]], below + 1.0);
        assert_eq!(Geometric::new(0.5)?.isf_one(0.5f64.powi(half))?, below);
        assert_eq!(Binomial::new(half, 0.5)?.quantile_one(0.5f64.powi(half))?, 0.0);
    }
    let classes = Categorical::new([0.1, 0.2, 0.7])?;
    assert_eq!(
        (classes.cdf_one(1)?, classes.sf_one(0)?, classes.quantile_one(0.3f64.next_up())?),
        (0.3, 0.9, 2.0)
    );
    let tenths: Vec<_> = (1..10).map(|k| f64::from(k) / 10.0).collect();
    assert!(
        BetaBinomial::new(9, 1.0, 1.0)?.quantile(tenths)?.into_iter().eq((0..9).map(f64::from))
    );
    Ok(())
}

#[test]
fn infinite_logits_leave_one_point() -> variate::Result<()> {
    const INF: f64 = f64::INFINITY;
    let laws: [Box<dyn Univariate<f64>>; 3] = [
        Box::new(BinConcrete::new(0.5, [-INF, INF])?),
        Box::new(ContinuousBernoulli::new([0.0, 1.0])?),
        Box::new(ContinuousBernoulli::from_logits([-INF, INF])?),
    ];
    for d in laws {
        for got in [d.sample(&mut Stream::new(1), ()), d.mean(), d.quantile(0.3), d.sf(0.0)] {
            assert_eq!(got?, array![0.0, 1.0].into_dyn());
        }
        assert_eq!(d.log_prob([[0.0], [0.5]])?, array![[INF, -INF], [-INF, -INF]].into_dyn());
    }
    Ok(())
}
