//! The parts of the examples that read a user's input.

#[path = "../../examples/evaluate/request.rs"]
pub mod request;
#[path = "../../examples/table/mod.rs"]
mod table;

use variate::ErrorKind::*;
use variate::prelude::*;

use crate::errors::fails;

#[test]
fn evaluate_answers_each_kind_of_op() -> variate::Result<()> {
    let ask = |rest: &str| {
        request::answer(&format!(
            r#"{{"family": "poisson", "params": {{"rate": [2, 3]}}, "dtype": "f32", "note": 1, {rest}}}"#
        )).map(|mut answer| answer.remove(0))
    };
    let d = Poisson::new([2.0f32, 3.0])?;
    assert_eq!(ask(r#""op": "log_prob", "x": [[1], [2.0]]"#)?, d.log_prob([[1], [2]])?.into());
    assert_eq!(ask(r#""op": "quantile", "x": 0.9"#)?, d.quantile(0.9)?.into());
    assert_eq!(ask(r#""op": "log_prob_between", "x": [1, "inf"]"#)?, d.log_sf(1)?.into());
    assert_eq!(ask(r#""op": "variance""#)?, [2.0f32, 3.0].into());
    let draws = d.with_dtype::<i16>().sample(&mut Stream::new(7), [4])?;
    assert_eq!(
        ask(r#""op": "sample", "seed": 7, "shape": [4], "sample_dtype": "i16""#)?,
        draws.into()
    );
    // Rounded to f32 first, this would be the count 1.
    assert_eq!(ask(r#""op": "prob", "x": 1.000000000001"#)?, [0.0f32, 0.0].into());
    fails(ask(r#""op": "cdf""#), Value, "needs `x`");
    fails(ask(r#""op": "cdf", "x": [1, 2, 3]"#), Shape, "broadcast");
    fails(ask(r#""op": "sample", "seed": 1, "shape": [-1]"#), Shape, "`shape`");
    fails(ask(r#""op": "pdf""#), Unsupported, "unknown op `pdf`");
    fails(request::answer("[1]"), Spec, "not a JSON object");
    Ok(())
}

#[test]
fn evaluate_names_gradients_and_estimates() -> variate::Result<()> {
    let ask = |rest: &str| {
        let answer = request::answer(&format!(r#"{{"family": "normal", "x": [1, 3], {rest}}}"#))?;
        Ok::<_, variate::Error>(Vec::from_iter(
            answer.iter().map(|own| (own.name().unwrap().to_owned(), crate::common::values(own))),
        ))
    };
    let want = |pairs: &[(&str, &[f64])]| {
        Vec::from_iter(pairs.iter().map(|pair| (pair.0.to_owned(), pair.1.to_vec())))
    };
    assert_eq!(
        ask(r#""op": "log_prob_grad", "params": {"loc": 0, "scale": 1}"#)?,
        want(&[("x", &[-1.0, -3.0]), ("loc", &[4.0]), ("scale", &[8.0])])
    );
    assert_eq!(ask(r#""op": "fit""#)?[..2], want(&[("loc", &[2.0]), ("scale", &[1.0])]));
    assert_eq!(
        ask(r#""op": "fit", "params": {"scale": 2}, "weights": [3, 1]"#)?[..2],
        want(&[("loc", &[1.5]), ("scale", &[2.0])])
    );
    fails(ask(r#""op": "fit", "weights": [1, 0]"#), Value, "constant");
    Ok(())
}

#[test]
fn evaluate_answers_each_task() -> variate::Result<()> {
    let normal = r#""family": "normal", "params": {"loc": 0, "scale": 2}"#;
    let pair = r#""family": "multivariate_normal", "params": {"loc": [0, 1], "covariance": [[4, 0], [0, 1]]}"#;
    let classes = r#""family": "categorical", "params": {"logits": [0, 9, 1]}"#;
    let free = r#""family": "exponential""#;
    for (spec, op, rest, want) in [
        (normal, "central_interval", r#""x": 1"#, f64::INFINITY),
        (normal, "qq_points", r#""x": [5]"#, 5.0),
        (normal, "entropy_grad", r#""x": 0"#, 0.5),
        (
            normal,
            "kl_divergence_grad",
            r#""other": {"family": "normal", "params": {"loc": 0, "scale": 1}}"#,
            -3.0,
        ),
        (normal, "masked_log_prob_sum", r#""x": ["nan"], "missing": [true]"#, 0.0),
        (normal, "two_sample_kolmogorov_smirnov_test", r#""x": [[1], [2, 3, 4]]"#, 0.5),
        (pair, "marginal", r#""x": [0]"#, 4.0),
        (pair, "conditional", r#""given": [0], "x": [3]"#, 1.0),
        (pair, "affine", r#""x": [[[0, 3]], 1]"#, 9.0),
        (pair, "mahalanobis", r#""x": [4, 1]"#, 2.0),
        (classes, "sample_logits", r#""seed": 1, "top_k": 1"#, 1.0),
        (classes, "sample_without_replacement", r#""seed": 1, "x": 1, "temperature": 0"#, 1.0),
        (
            free,
            "rank_families",
            r#""families": ["exponential"], "x": [1, 9], "missing": [false, true]"#,
            4.0,
        ),
        (
            free,
            "profile_interval",
            r#""parameter": "rate", "x": [1.4, 2.1, 3.5], "entry": 1"#,
            1.9448215915352056,
        ),
        (
            free,
            "bootstrap_test",
            r#""statistic": "anderson_darling", "x": [8, 8.1, 8.2], "seed": 1, "draws": 9"#,
            0.1,
        ),
    ] {
        let answer = request::answer(&format!(r#"{{{spec}, "op": "{op}", {rest}}}"#))?;
        let last = crate::common::values(&answer[answer.len() - 1])[0];
        assert!(last == want || (last - want).abs() < 1e-9, "{op}: {answer:?}");
    }
    Ok(())
}

#[test]
fn tables_are_read_as_spreadsheets_save_them() {
    let path = format!("{}/column.csv", env!("CARGO_TARGET_TMPDIR"));
    let read = |text: &str| {
        std::fs::write(&path, text).unwrap();
        table::Table::read(&path, &["wait"])
            .and_then(|table| Ok((table.numbers("wait")?, table.skipped)))
            .map_err(|error| error.to_string())
    };
    for (text, skipped) in [
        ("a,wait\n1,2.5\n3,4", 0),
        ("\u{feff}Geysers\r\n\r\na;Wait\r\n1; 2.5\r\n;\r\n3;\"4\"\r\n", 0),
        ("wait\ta\n2.5\t1\n4\t3\n", 0),
        ("a;wait\n1;2,5\n3;4", 0),
        ("a,wait\nNA,2.5\n2,NA\n3,\n4\n5,4", 3),
        ("wait\r\n2.5\r\n\r\n\"\"\r\nn/a\r\n4\r\n\r\n", 3),
    ] {
        assert_eq!(read(text), Ok((vec![2.5, 4.0], skipped)), "{text:?}");
    }
    for (text, words) in [
        ("a,b\n1,2", "no column `wait`"),
        ("a;wait\n1;2,5\n2;1.250", "line 3: `wait` is \"1.250\", not a number like 1234,5"),
        ("a,wait\r\n1,2\r\n\r\n2,x\r\n", "line 4"),
        ("wait\n2,5", "2 cells"),
        ("wait,wait\n1,2", "2 columns"),
        ("wait\n\n", "no rows"),
        ("", "is empty"),
    ] {
        assert!(read(text).unwrap_err().contains(words), "{text:?}");
    }
}

#[test]
fn evaluate_heeds_or_refuses_every_setting() -> variate::Result<()> {
    let ask = |rest: &str| {
        request::answer(&format!(r#"{{"family": "uniform", "x": [0.1, 0.7], {rest}}}"#))
    };
    let given = r#""params": {"low": 0, "high": 1}"#;
    fails(
        ask(&format!(r#"{given}, "op": "log_prob_sum", "weights": [1, 2]"#)),
        Value,
        "does not take `weights`",
    );
    fails(
        ask(&format!(r#"{given}, "op": "log_prob", "marks": ["left", "exact"]"#)),
        Value,
        "does not take `marks`",
    );
    fails(ask(r#""op": "fit", "dtype": "i32""#), Dtype, "must be floats");
    // The nearest f32 to each end would leave out its row.
    let ends = ask(r#""op": "fit", "dtype": "f32""#)?;
    let ends = [&ends[0], &ends[1]].map(|end| crate::common::values(end)[0]);
    assert_eq!(ends, [0.1f32.next_down(), 0.7f32.next_up()].map(f64::from));
    Ok(())
}
