//! The errors of the elementary functions. Run with `--nocapture` to print them.

#![allow(clippy::disallowed_methods)]

use serde_json::Value;

use super::{Lane, Native, Real, scalar};

/// Name, the bound in ulps, and the platform's function as a second opinion.
type Function = (&'static str, f64, Option<fn(f64) -> f64>);

const FUNCTIONS: [Function; 8] = [
    ("ln", 1.5, Some(f64::ln)),
    ("log1p", 1.5, Some(f64::ln_1p)),
    ("exp", 1.1, Some(f64::exp)),
    ("expm1", 2.0, Some(f64::exp_m1)),
    ("sin", 2.0, Some(f64::sin)),
    ("cos", 2.0, Some(f64::cos)),
    ("atan", 2.0, Some(f64::atan)),
    ("ln_gamma", 9.0, None),
];

fn ours<T: Native>(name: &str, x: T) -> f64 {
    let lane = Lane::<T>(x);
    let or_reduced = |value: Lane<T>, reduced: fn((f64, f64)) -> f64| match value.0.is_nan() {
        true => Lane::from(reduced(scalar::sin_cos(x.to_f64()))),
        false => value,
    };
    let value = match name {
        "ln" => lane.ln(),
        "log1p" => lane.ln_1p(),
        "exp" => lane.exp(),
        "expm1" => lane.exp_m1(),
        "sin" => or_reduced(lane.sin_cos().0, |pair| pair.0),
        "cos" => or_reduced(lane.sin_cos().1, |pair| pair.1),
        "atan" => lane.atan(),
        _ => lane.ln_gamma(),
    };
    value.0.to_f64()
}

/// The error against `high + low`, in units of the last place of a `T`.
fn ulps<T: Native>(name: &str, x: f64, high: f64, low: f64) -> f64 {
    let got = ours(name, T::from_f64(x));
    let (rounded, most) = (T::from_f64(high).to_f64(), T::MAX_VALUE.to_f64());
    if !rounded.is_finite() || !got.is_finite() {
        // At the edge of overflow, the greatest float is one ulp from infinity.
        let is_adjacent = got.clamp(-most, most) == rounded.clamp(-most, most);
        assert!(
            got == rounded || is_adjacent || got.is_nan() && high.is_nan(),
            "{name}({x:e}) = {got:e}"
        );
        return 0.0;
    }
    let ulp = -T::DTYPE.next_down(-rounded.abs()) - rounded.abs();
    ((got - high) - low).abs() / ulp
}

#[test]
fn errors_against_mpmath() {
    let number = |v: &Value| v.as_f64().unwrap_or_else(|| v.as_str().unwrap().parse().unwrap());
    let table = std::fs::read_to_string("tests/tables/elementary.jsonl").unwrap();
    assert_eq!(table.lines().count(), 2 * FUNCTIONS.len());
    for line in table.lines() {
        let line: Value = serde_json::from_str(line).unwrap();
        let (name, bound, _) = FUNCTIONS.into_iter().find(|f| line["function"] == f.0).unwrap();
        let measure = if line["dtype"] == "f32" { ulps::<f32> } else { ulps::<f64> };
        let mut worst = 0.0f64;
        for row in line["rows"].as_array().unwrap() {
            let error = measure(name, number(&row[0]), number(&row[1]), number(&row[2]));
            assert!(error <= bound, "{name} {row}: {error} ulps");
            worst = worst.max(error);
        }
        println!("{name} {}: {worst:.2} ulps", line["dtype"]);
    }
}

#[test]
fn errors_over_the_whole_f32_range() {
    for (name, bound, platform) in FUNCTIONS {
        let mut worst = 0.0f64;
        for x in (0..=u32::MAX).step_by(4099).map(|bits| f64::from(f32::from_bits(bits))) {
            // The platform has no log-gamma, so there the f64 version judges the f32 one.
            let want = match platform {
                Some(function) => function(x),
                None if x >= 0.0 => scalar::ln_gamma(x),
                None => continue,
            };
            let error = ulps::<f32>(name, x, want, 0.0);
            assert!(error <= bound, "{name}({x:e}): {error} ulps");
            worst = worst.max(error);
        }
        println!("{name} f32: {worst:.2} ulps");
    }
}
