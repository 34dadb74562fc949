//! Draws and scores against mpmath and the CPU, to the bounds of `docs/gpu.md`.

use serde_json::Value;
use variate::gpu::DeviceDistribution;
use variate::ndarray::ArrayD;
use variate::prelude::*;
use variate::{ErrorKind, Result, TailOp};

use crate::common::*;
use crate::families::*;

#[test]
fn scores_match_mpmath() {
    let _turn = turn();
    let mut faults = Vec::new();
    for line in tables().flatten() {
        let d = narrow(&line);
        let is_held = |row: &&Value| {
            !d.support().is_discrete() || f64::from(number(&row[0]) as f32) == number(&row[0])
        };
        let rows: Vec<_> = line["points"]
            .as_array()
            .unwrap()
            .iter()
            .filter(is_held)
            .filter(|row| !row[1].is_null())
            .collect();
        let (placed, x) = (
            place(&FAMILIES, &d).unwrap(),
            Vec::from_iter(rows.iter().map(|row| number(&row[0]) as f32)),
        );
        let logs = read(placed.log_prob(&x));
        let probs = tries_all(&d).then(|| read(placed.prob(&x)));
        for (i, (row, log)) in rows.iter().zip(logs).enumerate() {
            let ((want, slack), prob) = (wanted(&row[1]), probs.as_ref().map(|probs| probs[i]));
            let floor = if d.support().is_discrete() { 0.0 } else { 1.0 };
            let (bound, power) = (slack.max(2e-5 * want.abs().max(floor)), want.exp());
            let is_right = is_near(log, f64::from(want as f32), bound)
                && prob.is_none_or(|prob| {
                    is_near(prob, f64::from(power as f32), power * (bound.exp_m1() + 3e-7))
                });
            if !is_right {
                faults.push(format!("{d:?} at {}: {log} and {prob:?}, for {want}", row[0]));
            }
        }
    }
    assert_none(&faults);
}

#[test]
fn odd_values_score_as_on_the_cpu() {
    let _turn = turn();
    let odd = [f32::NAN, f32::INFINITY, f32::MAX, 1e-45, 1e-38, 0.0, 0.5, 1.0, 3.0, 1e20];
    let (x, counts) =
        ([odd, odd.map(|x| -x)].concat(), [i32::MIN, -1, 0, 1, 2, (1 << 24) + 1, i32::MAX]);
    let mut faults = Vec::new();
    for d in tables().map(|table| narrow(&table[0])) {
        let placed = place(&FAMILIES, &d).unwrap();
        let scores = values(&d.log_prob(&x).unwrap());
        let mut pairs: Vec<_> = read(placed.log_prob(&x)).into_iter().zip(scores).collect();
        if tries_all(&d) {
            pairs.extend(
                read(placed.log_prob(counts)).into_iter().zip(values(&d.log_prob(counts).unwrap())),
            );
            for part in [&x[..], &x[1..10], &x[6..8], &x[7..8], &[]] {
                pairs.push((placed.log_prob_sum(part).unwrap(), d.log_prob_sum(part).unwrap()));
            }
        }
        let wrong = pairs
            .iter()
            .enumerate()
            .filter(|&(_, &(got, want))| !is_near(got, want, 3e-5 * want.abs().clamp(1.0, 1e300)));
        faults.extend(wrong.map(|(i, pair)| format!("{d:?}, value {i}: {pair:?}")));
    }
    assert_none(&faults);
}

#[test]
fn draws_are_the_cpus_in_every_regime() {
    let _turn = turn();
    let (mut faults, count) = (Vec::new(), 3000);
    for table in tables() {
        let table: Vec<_> = table
            .into_iter()
            .filter(|line| narrow(line).sample(&mut Stream::new(1), 50).is_ok())
            .collect();
        for line in table.iter().flat_map(|line| [line.clone(), stack(&[line; 2])]) {
            let d = narrow(&line);
            let Ok(want) = d.sample_range(&mut Stream::new(3), 9000, 77..77 + count) else {
                continue;
            };
            let got = read(place(&FAMILIES, &d).unwrap().sample_range(
                &mut Stream::new(3),
                9000,
                77..77 + count,
            ));
            let flips = flips(&d, &got, &values(&want));
            if flips > got.len() / 1000 {
                faults.push(format!("{d:?}: {flips} of {} differ", got.len()));
            }
        }
    }
    assert_none(&faults);
}

#[test]
fn tails_and_quantiles_match_mpmath() {
    let _turn = turn();
    let mut faults = Vec::new();
    let columns = [
        (TailOp::Cdf, "points", 3),
        (TailOp::Sf, "points", 4),
        (TailOp::LogCdf, "points", 5),
        (TailOp::LogSf, "points", 6),
        (TailOp::Quantile, "levels", 1),
        (TailOp::Isf, "levels", 2),
        (TailOp::QuantileFromLog, "log_levels", 1),
        (TailOp::IsfFromLog, "log_levels", 2),
    ];
    for line in tables().flatten() {
        let d = narrow(&line);
        let placed = place(&FAMILIES, &d).unwrap();
        for (op, key, column) in
            columns.into_iter().filter(|own| own.1 != "log_levels" || tries_all(&d))
        {
            let is_held = |row: &&Value| {
                !row[column].is_null()
                    && (!d.support().is_discrete()
                        || f64::from(number(&row[0]) as f32) == number(&row[0]))
            };
            let rows: Vec<_> = line[key].as_array().unwrap().iter().filter(is_held).collect();
            let results = match placed
                .tail(op, Vec::from_iter(rows.iter().map(|row| number(&row[0]) as f32)))
            {
                Err(error) if error.kind() == ErrorKind::Unsupported => continue,
                results => read(results),
            };
            let spread = match op.is_inverse() {
                true => (values(&d.quantile(0.75).unwrap())[0]
                    - values(&d.quantile(0.25).unwrap())[0])
                    .min(f64::MAX),
                false => 0.0,
            };
            for (row, got) in rows.iter().zip(results) {
                let (want, slack) = wanted(&row[column]);
                if !is_near(got, f64::from(want as f32), slack.max(2e-5 * (want.abs() + spread))) {
                    faults.push(format!("{d:?}: {op} at {}: {got} for {want}", row[0]));
                }
            }
        }
    }
    assert_none(&faults);
}

#[test]
fn draws_fit_the_true_cdf() {
    let _turn = turn();
    let mut faults = Vec::new();
    for table in tables().filter(|table| tries_all(&narrow(&table[0]))) {
        for line in &table[..1] {
            for d in [narrow(line), narrow(&stack(&[line; 2]))] {
                let draws = read(place(&FAMILIES, &d).unwrap().sample(&mut Stream::new(5), 60_000));
                judge(line, "on the GPU", &draws, &mut faults);
            }
        }
    }
    assert_none(&faults);
}

#[test]
fn tables_give_the_cpus_classes() -> Result<()> {
    let _turn = turn();
    let logits = |shape: &[usize]| Normal::new(0.0f32, 3.0)?.sample(&mut Stream::new(1), shape);
    let sparse =
        |logits: ArrayD<f32>| logits.mapv(|x| if x < -1.0 { f32::NEG_INFINITY } else { x });
    for shape in [&[700][..], &[3, 2, 40], &[3, 1000]] {
        let d = Categorical::from_logits(sparse(logits(shape)?))?;
        let (placed, far) = (DeviceDistribution::new(&FAMILIES, &d)?, 1 << 34);
        let x = placed.sample_range(&mut Stream::new(2), 2 * far, far - 500..far + 500)?;
        assert_eq!(
            x.to_array()?,
            d.sample_range(&mut Stream::new(2), 2 * far, far - 500..far + 500)?
        );
        assert_eq!(placed.log_prob(&x)?.to_array()?, d.log_prob(x.to_array()?)?);
    }
    let too_large = DeviceDistribution::new(&FAMILIES, &Poisson::new([1.0, 1e12])?)?
        .sample(&mut Stream::new(1), 3);
    assert_eq!(too_large.unwrap_err().kind(), ErrorKind::Dtype);
    Ok(())
}
