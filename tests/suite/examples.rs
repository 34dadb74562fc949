//! The parts of the examples that read a user's input.

#[path = "../../examples/tour/column.rs"]
mod column;
#[path = "../../examples/evaluate/request.rs"]
mod request;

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
fn the_tour_reads_a_column_as_spreadsheets_save_it() {
    let path = format!("{}/column.csv", env!("CARGO_TARGET_TMPDIR"));
    let read = |text: &str| {
        std::fs::write(&path, text).unwrap();
        column::read(&path, "wait").map_err(|error| error.to_string())
    };
    for text in [
        "a,wait\n1,2.5\n3,4",
        "\u{feff}Geysers\r\n\r\na;Wait\r\n1; 2.5\r\n;\r\n3;\"4\"\r\n",
        "wait\ta\n2.5\t1\n4\t3\n",
    ] {
        assert_eq!(read(text), Ok(vec![2.5, 4.0]), "{text:?}");
    }
    for (text, words) in [
        ("a,b\n1,2", "no column `wait`"),
        ("a;wait\n1;2,5", "line 2"),
        ("wait\n2,5", "2 cells"),
        ("wait,wait\n1,2", "2 columns"),
    ] {
        assert!(read(text).unwrap_err().contains(words), "{text:?}");
    }
}
