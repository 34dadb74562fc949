//! The special functions against mpmath, and against the tables of Boost.Math.

use variate::ErrorKind::{Shape, Value};
use variate::ndarray::ArrayD;
use variate::prelude::*;
use variate::{Result, half::f16, special::*};

use crate::common::*;
use crate::errors::fails;

fn call(name: &str, x: &[f64]) -> Result<ArrayD<f64>> {
    macro_rules! by_name {
        ($($($function:ident)* : $arguments:tt;)*) => {
            match name {
                $($(stringify!($function) => $function $arguments,)*)*
                _ => panic!("no function `{name}`"),
            }
        };
    }
    by_name! {
        digamma trigamma erf erfc erfcx erf_inv erfc_inv erfcx_inv normal_cdf normal_log_cdf
            normal_quantile bessel_i0e bessel_i1e softplus: (x[0]);
        ln_beta owens_t gamma_p gamma_q ln_gamma_p ln_gamma_q gamma_p_inv gamma_q_inv
            ln_bessel_i ln_bessel_k hurwitz_zeta: (x[0], x[1]);
        beta_p beta_q ln_beta_p ln_beta_q beta_p_inv beta_q_inv marcum_q: (x[0], x[1], x[2]);
    }
}

/// The relative error, or 0 if it is within `slack` or below the normal numbers.
fn error(got: f64, want: f64, slack: f64) -> f64 {
    let miss = (got - want).abs();
    if got == want || miss <= slack.max(f64::MIN_POSITIVE) || got.is_nan() && want.is_nan() {
        0.0
    } else {
        (miss / want.abs()).min(f64::MAX)
    }
}

/// With `--nocapture`, prints the table of `docs/accuracy.md`.
#[test]
fn special_functions_match_mpmath() {
    let (mut faults, mut worsts) = (Vec::new(), Vec::new());
    for line in lines("tests/tables/special.jsonl") {
        let (name, mut worst) = (line["function"].as_str().unwrap(), 0.0f64);
        for row in line["rows"].as_array().unwrap() {
            let (want, inputs) = row.as_array().unwrap().split_last().unwrap();
            let (want, slack) = if want.is_array() {
                (number(&want[0]), number(&want[1]))
            } else {
                (number(want), 0.0)
            };
            let got = call(name, &inputs.iter().map(number).collect::<Vec<_>>()).unwrap()[[]];
            worst = worst.max(error(got, want, slack));
            faults.extend(
                (error(got, want, slack) > 1e-12).then(|| format!("{name} {row}: got {got:e}")),
            );
        }
        worsts.push(format!("| {name} | {worst:.0e} |"));
    }
    println!("| function | f64 |\n|---|---|\n{}", worsts.join("\n"));
    assert_none(&faults);
}

#[test]
fn edges_dtypes_and_errors() -> Result<()> {
    const INF: f64 = f64::INFINITY;
    assert_eq!(ln_gamma([1.0, 2.0, 0.0, -3.0, INF])?, array![0.0, 0.0, INF, INF, INF].into_dyn());
    // The gamma function of -1/2 is -2 sqrt(pi).
    assert!(error(ln_gamma(-0.5)?[[]], (4.0 * std::f64::consts::PI).ln() / 2.0, 0.0) < 1e-14);
    assert_eq!(erfc([-INF, 0.0, INF])?, array![2.0, 1.0, 0.0].into_dyn());
    assert_eq!(erf_inv([-1.0, 0.0, 1.0])?, normal_quantile([0.0, 0.5, 1.0])?);
    assert_eq!(
        gamma_p([[1.0f32], [9.0]], [0.0, f32::INFINITY])?,
        array![[0.0, 1.0], [0.0, 1.0]].into_dyn()
    );
    assert_eq!(beta_p_inv(2.0, 3.0, [0.0, 1.0])?, array![0.0, 1.0].into_dyn());
    assert_eq!(erf(f16::ONE)?[[]], f16::from_f64(0.842_700_792_949_714_9));
    assert!(
        gamma_q(f64::NAN, 1.0)?[[]].is_nan()
            && owens_t(1.0, f64::NAN)?[[]].is_nan()
            && erf_inv(f64::NAN)?[[]].is_nan()
    );

    let sums = log_sum_exp([[1000.0, 1000.0], [0.0, -50.0], [-INF, -INF], [INF, 1.0]])?;
    assert_eq!([sums[0], sums[2], sums[3]], [1000.0 + 2f64.ln(), -INF, INF]);
    assert!(
        error(sums[1], (-50f64).exp(), 0.0) < 1e-15 && log_sum_exp([1.0, f64::NAN])?[[]].is_nan()
    );
    assert_eq!((log_sum_exp([0.0; 0])?[[]], log_add_exp(-INF, 3.0)?[[]]), (-INF, 3.0));

    fails(
        gamma_p([1.0, -2.0], 1.0),
        Value,
        "gamma_p: `a` must be positive and finite, but a[1] = -2",
    );
    fails(erf_inv(1.5), Value, "y = 1.5");
    fails(ln_beta([1.0; 2], [1.0; 3]), Shape, "broadcast");
    fails(log_sum_exp(1.0), Shape, "axis");
    Ok(())
}

/// The rows of a table as named numbers, without those beyond the range of f64.
fn boost_rows(file: &str) -> Vec<std::collections::HashMap<String, f64>> {
    let folder =
        std::env::var("VARIATE_BOOST_TABLES").expect("VARIATE_BOOST_TABLES names the folder");
    let mut reader = csv::Reader::from_path(format!("{folder}/{file}.csv")).unwrap();
    let header = reader.headers().unwrap().clone();
    let cell = |(name, text): (&str, &str)| {
        let value: f64 = text.parse().unwrap();
        let is_zero =
            !text.split(['e', 'E']).next().unwrap().contains(|digit| ('1'..='9').contains(&digit));
        (value.is_normal() || is_zero).then(|| (name.to_owned(), value))
    };
    reader
        .records()
        .map(|row| header.iter().zip(&row.unwrap()).filter_map(cell).collect())
        .collect()
}

#[test]
#[ignore = "needs Boost.Math's tables, which are not ours to ship; see CONTRIBUTING.md"]
fn boost_tables() {
    /// Files, the columns of the inputs, and each function with its column.
    type Table<'a> = (&'a [&'a str], &'a [&'a str], &'a [(&'a str, &'a str)]);
    let tables: [Table<'_>; 8] = [
        (
            &["digamma_data", "digamma_root_data", "digamma_small_data"],
            &["x"],
            &[("digamma", "digamma")],
        ),
        (
            &["erf_data", "erf_large_data", "erf_small_data"],
            &["x"],
            &[("erf", "erf"), ("erfc", "erfc")],
        ),
        (&["erf_inv_data"], &["p"], &[("erf_inv", "erf_inv")]),
        (&["erfc_inv_data", "erfc_inv_big_data"], &["q"], &[("erfc_inv", "erfc_inv")]),
        (
            &["igamma_small_data", "igamma_med_data", "igamma_big_data", "igamma_int_data"],
            &["a", "x"],
            &[("gamma_p", "P"), ("gamma_q", "Q")],
        ),
        (
            &["gamma_inv_small_data", "gamma_inv_data", "gamma_inv_big_data"],
            &["a", "p"],
            &[("gamma_p_inv", "x_lower"), ("gamma_q_inv", "x_upper")],
        ),
        (
            &["ibeta_small_data", "ibeta_data", "ibeta_large_data", "ibeta_int_data"],
            &["a", "b", "x"],
            &[("beta_p", "I"), ("beta_q", "one_minus_I")],
        ),
        (
            &["ibeta_inv_data"],
            &["a", "b", "p"],
            &[("beta_p_inv", "x_lower"), ("beta_q_inv", "x_upper")],
        ),
    ];
    let (mut faults, mut checked) = (Vec::new(), 0);
    for (files, inputs, outputs) in tables {
        for (row, (name, column)) in files
            .iter()
            .flat_map(|file| boost_rows(file))
            .flat_map(|row| outputs.iter().map(move |output| (row.clone(), output)))
        {
            let (Some(x), Some(&want)) = (
                inputs.iter().map(|name| row.get(*name).copied()).collect::<Option<Vec<_>>>(),
                row.get(*column),
            ) else {
                continue;
            };
            let got = call(name, &x).unwrap()[[]];
            // The contract's allowance for an input's last bit, from the slope over a million of them.
            let slope = |i: usize| {
                let mut moved = x.clone();
                moved[i] *= 1.0 - 1e6 * f64::EPSILON;
                (call(name, &moved).unwrap()[[]] - got).abs() / 1e6
            };
            let largest = (0..x.len()).map(slope).fold(0.0, f64::max);
            let slack = if largest > 1e-12 * want.abs() { 4.0 * largest } else { 0.0 };
            faults.extend(
                (error(got, want, slack) > 1e-12)
                    .then(|| format!("{name}{x:?} = {got:e}, not {want:e}")),
            );
            checked += 1;
        }
    }
    let counts: [(&str, &[(&str, &str)]); 3] = [
        ("poisson", &[("rate", "rate")]),
        ("binomial", &[("total_count", "n"), ("probs", "p")]),
        ("negative_binomial", &[("successes", "r"), ("probs", "p")]),
    ];
    for (family, params) in counts {
        for row in boost_rows(&format!("{family}_quantile")) {
            let param = |&(name, column): &(_, &str)| {
                (
                    name,
                    if column == "n" {
                        AnyTensor::from(row[column] as i64)
                    } else {
                        row[column].into()
                    },
                )
            };
            let d = AnyDistribution::new(family, params.iter().map(param)).unwrap();
            for (got, column) in
                [(d.quantile(row["prob"]), "k_lower_real"), (d.isf(row["prob"]), "k_upper_real")]
            {
                let (got, want) = (values(&got.unwrap())[0], row[column].ceil().max(0.0));
                faults.extend((got != want).then(|| {
                    format!("{d:?} at {}: {got}, but {column} is {}", row["prob"], row[column])
                }));
                checked += 1;
            }
        }
    }
    assert_none(&faults);
    println!("{checked} values agree");
    assert!(checked > 20_000, "most rows were skipped");
}
