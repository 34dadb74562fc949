//! Ordinary work of every family, with parameters for each element. What runs where is the table of `docs/gpu.md`.

use std::collections::BTreeMap;

use variate::gpu::{Device, DeviceGradient};
use variate::prelude::*;
use variate::{ErrorKind, Quantity, Result};

use crate::common::*;
use crate::families::*;

const HEAD: &str = "| draws | scores | gradients | reparameterised draws | tails | quantiles | families |\n|---|---|---|---|---|---|---|\n";

/// The result of some work on this many elements, and where it was done.
fn observed<T>(
    device: &Device,
    len: usize,
    work: impl FnOnce() -> Result<T>,
) -> (Option<T>, &'static str) {
    let before = device.activity().repaired;
    let result = work();
    device.wait().unwrap();
    match (result, 100 * (device.activity().repaired - before) as usize / len) {
        (Err(error), _) if error.kind() == ErrorKind::Unsupported => (None, "no"),
        (result, 0..=1) => (Some(result.unwrap()), "GPU"),
        (result, 2..=94) => (Some(result.unwrap()), "both"),
        (result, _) => (Some(result.unwrap()), "CPU"),
    }
}

/// Whether summed derivatives are within 1e-4 of the sizes of their terms, by the CPU in f64.
fn agrees(
    got: &DeviceGradient,
    wide: &AnyDistribution,
    of: Quantity,
    x: &variate::ndarray::ArrayD<f32>,
) -> bool {
    let wide = wide.with_dtype(DType::F64).unwrap_or_else(|_| wide.clone());
    let terms = wide.grad(of, &x.mapv(f64::from)).unwrap().each().unwrap();
    got.params.iter().all(|(name, sums)| {
        let (sums, terms) =
            (read(Ok(sums.clone())), Vec::from_iter(terms[name.as_str()].iter().copied()));
        let width = sums.len();
        sums.iter().enumerate().all(|(k, &sum)| {
            let own = terms[k..].iter().step_by(width);
            let (want, size) = (own.clone().sum::<f64>(), own.map(|term| term.abs()).sum::<f64>());
            is_near(sum, f64::from(want as f32), 1e-4 * size)
        })
    })
}

#[test]
fn ordinary_work_agrees_and_runs_where_the_manual_says() {
    let _turn = turn();
    let (device, mut faults, mut rows) =
        (FAMILIES.clone(), Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for table in tables() {
        let line = stack(&[&table[0]; 2]);
        let (d, wide) = (narrow(&line), build_wide(&line));
        let (placed, single) =
            (place(&device, &d).unwrap(), place(&device, &narrow(&table[0])).unwrap());
        let count = if has_slow_tails(d.name()) { 2_500 } else { 10_000 };
        let (x, draws) = observed(&device, 2 * count, || placed.sample(&mut Stream::new(4), count));
        let (x, want) = (x.unwrap(), values(&d.sample(&mut Stream::new(4), count).unwrap()));
        let (got, flips) = (x.to_array().unwrap(), flips(&d, &read(Ok(x.clone())), &want));
        let (total, scores) = observed(&device, 2 * count, || placed.log_prob_sum(&x));
        let (total, sum) = (total.unwrap(), d.log_prob_sum(&got).unwrap());
        if flips > count / 2_500 || !is_near(total, sum, 1e-6 * sum.abs().max(2e4)) {
            faults.push(format!("{d:?}: {flips} flips, a sum of {total} for {sum}"));
        }

        let few = got
            .slice(variate::ndarray::s![..if has_slow_tails(d.name()) { 10 } else { 200 }, ..])
            .to_owned()
            .into_dyn();
        let [gradients, velocities] = [Quantity::LogProb, Quantity::Draw].map(|of| {
            let (gradient, place) = observed(&device, few.len(), || single.grad(of, &few, 1.0));
            if gradient.is_some_and(|own| !agrees(&own, &build_wide(&table[0]), of, &few)) {
                faults.push(format!("{wide:?}: the gradient of {of:?}"));
            }
            // The other parameter sets of this form have the same kernels.
            let names = |line: &serde_json::Value| {
                Vec::from_iter(line["params"].as_object().unwrap().keys().cloned())
            };
            for line in
                table[1..].iter().filter(|line| place == "GPU" && names(line) == names(&table[0]))
            {
                let d = narrow(line);
                let Ok(x) = d.sample(&mut Stream::new(4), 16).and_then(AnyTensor::into_array)
                else {
                    continue;
                };
                if !agrees(
                    &crate::families::place(&device, &d).unwrap().grad(of, &x, 1.0).unwrap(),
                    &build_wide(line),
                    of,
                    &x,
                ) {
                    faults.push(format!("{d:?}: the gradient of {of:?}"));
                }
            }
            place
        });
        let levels = Vec::from_iter((0..200).map(|i| (i as f32 + 0.5) / 200.0));
        let tails = observed(&device, few.len(), || single.cdf(&few)).1;
        let quantiles = observed(&device, levels.len(), || single.quantile(&levels)).1;
        rows.entry([draws, scores, gradients, velocities, tails, quantiles])
            .or_default()
            .push(d.name().to_string());
    }
    assert_none(&faults);

    let mut rows = Vec::from_iter(rows);
    rows.sort_by_key(|row| {
        std::cmp::Reverse(row.0.iter().filter(|&&place| place == "GPU").count())
    });
    let lines = rows
        .iter()
        .map(|(places, names)| format!("| {} | {} |\n", places.join(" | "), names.join(", ")));
    let table = HEAD.to_string()
        + &lines.collect::<String>()
        + &format!("{} {} |\n", "| no ".repeat(6) + "|", REFUSED.replace(' ', ", "));
    for name in REFUSED.split(' ').filter(|name| families().any(|family| family.name() == *name)) {
        let line =
            crate::common::table(name).into_iter().find(|line| line["dtype"] == "f32").unwrap();
        assert_eq!(
            place(&device, &narrow(&line)).unwrap_err().kind(),
            ErrorKind::Unsupported,
            "{name}"
        );
    }
    // Another driver may round a few more elements into doubt.
    let is_current = include_str!("../../docs/gpu.md").contains(&table) || !device.is_software();
    assert!(
        is_current || std::env::var_os("VARIATE_FAMILIES").is_some(),
        "docs/gpu.md should have\n\n{table}"
    );
}
