//! Draws and scores against mpmath and the CPU, to the bounds of `docs/gpu.md`.

use serde_json::Value;
use variate::gpu::{Device, DeviceDistribution, DeviceTensor};
use variate::ndarray::ArrayD;
use variate::prelude::*;
use variate::{ErrorKind, Result};

use crate::common::*;
use crate::{GPU, open};

/// The families that `docs/gpu.md` says a device refuses.
const REFUSED: &str = "conway_maxwell_poisson empirical fisher_noncentral_hypergeometric \
    generalized_hyperbolic generalized_inverse_gaussian irwin_hall kolmogorov_smirnov \
    kolmogorov_smirnov_one_sided polya_gamma stable wallenius_noncentral_hypergeometric \
    wiener_first_passage";

/// The f32 lines of each family that a device takes.
fn tables() -> impl Iterator<Item = Vec<Value>> {
    let is_taken = |line: &Value| {
        let refusal = place(&Device::cpu(), &narrow(line)).err();
        line["dtype"] == "f32" && refusal.is_none_or(|error| !error.to_string().contains("2^24"))
    };
    families()
        .filter(|family| !REFUSED.split(' ').any(|name| name == family.name()))
        .map(move |family| table(family.name()).into_iter().filter(is_taken).collect())
}

fn narrow(line: &Value) -> AnyDistribution {
    let d = build(line);
    d.with_dtype(DType::F32).unwrap_or(d)
}

fn place(device: &Device, d: &AnyDistribution) -> Result<DeviceDistribution> {
    DeviceDistribution::from_any(device, d)
}

fn read(tensor: Result<DeviceTensor>) -> Vec<f64> {
    tensor.unwrap().to_array().unwrap().into_iter().map(f64::from).collect()
}

fn is_near(got: f64, want: f64, bound: f64) -> bool {
    got == want
        || got.is_nan() && want.is_nan()
        || (got - want).abs() <= bound + f64::from(f32::MIN_POSITIVE)
}

#[test]
fn scores_match_mpmath() {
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
            place(&GPU, &d).unwrap(),
            Vec::from_iter(rows.iter().map(|row| number(&row[0]) as f32)),
        );
        for ((row, log), prob) in
            rows.iter().zip(read(placed.log_prob(&x))).zip(read(placed.prob(&x)))
        {
            let (want, slack) = if row[1].is_array() {
                (number(&row[1][0]), number(&row[1][1]))
            } else {
                (number(&row[1]), 0.0)
            };
            let floor = if d.support().is_discrete() { 0.0 } else { 1.0 };
            let (bound, power) = (slack.max(2e-5 * want.abs().max(floor)), want.exp());
            let is_right = is_near(log, f64::from(want as f32), bound)
                && is_near(prob, f64::from(power as f32), power * (bound.exp_m1() + 3e-7));
            if !is_right {
                faults.push(format!("{d:?} at {}: {log} and {prob}, for {want}", row[0]));
            }
        }
    }
    assert_none(&faults);
}

#[test]
fn odd_values_score_as_on_the_cpu() {
    let odd = [f32::NAN, f32::INFINITY, f32::MAX, 1e-45, 1e-38, 0.0, 0.5, 1.0, 3.0, 1e20];
    let (x, counts) =
        ([odd, odd.map(|x| -x)].concat(), [i32::MIN, -1, 0, 1, 2, (1 << 24) + 1, i32::MAX]);
    let mut faults = Vec::new();
    for d in tables().map(|table| narrow(&table[0])) {
        let placed = place(&GPU, &d).unwrap();
        let got = [read(placed.log_prob(&x)), read(placed.log_prob(counts))].concat();
        let want =
            [d.log_prob(&x), d.log_prob(counts)].map(|scores| values(&scores.unwrap())).concat();
        let mut pairs: Vec<_> = got.into_iter().zip(want).collect();
        for part in [&x[..], &x[1..10], &x[6..8], &x[7..8], &[]] {
            pairs.push((placed.log_prob_sum(part).unwrap(), d.log_prob_sum(part).unwrap()));
        }
        let wrong = pairs
            .iter()
            .enumerate()
            .filter(|&(_, &(got, want))| !is_near(got, want, 3e-5 * want.abs().clamp(1.0, 1e300)));
        faults.extend(wrong.map(|(i, pair)| format!("{d:?}, value {i}: {pair:?}")));
    }
    assert_none(&faults);
}

/// How many draws are not the CPU's: further than 1e-5 of their size plus the quartiles' distance.
fn flips(d: &AnyDistribution, got: &[f64], want: &[f64]) -> usize {
    let [low, high] = [0.25, 0.75].map(|p| values(&d.quantile(p).unwrap()));
    let bound = |i: usize| {
        if d.support().is_discrete() {
            0.0
        } else {
            1e-5 * (want[i].abs() + (high[i % low.len()] - low[i % low.len()])).min(f64::MAX)
        }
    };
    (0..want.len()).filter(|&i| !is_near(got[i], want[i], bound(i))).count()
}

#[test]
fn draws_are_the_cpus_in_every_regime() {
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
            let got = read(place(&GPU, &d).unwrap().sample_range(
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

/// Run with `--nocapture` for the figures.
#[test]
fn ordinary_work_stays_on_the_gpu_and_rarely_flips() {
    let (device, mut faults) = (open(Default::default()), Vec::new());
    for table in tables() {
        let (d, before) = (narrow(&stack(&[&table[0]; 2])), device.activity().repaired);
        let placed = place(&device, &d).unwrap();
        let rows = if has_slow_tails(d.name()) { 5_000 } else { 50_000 };
        let x = placed.sample(&mut Stream::new(4), rows).unwrap();
        let (got, want) =
            (x.to_array().unwrap(), values(&d.sample(&mut Stream::new(4), rows).unwrap()));
        let flips = flips(&d, &read(Ok(x.clone())), &want);
        let (total, sum) = (placed.log_prob_sum(&x).unwrap(), d.log_prob_sum(&got).unwrap());
        let repaired = device.activity().repaired - before;
        println!(
            "{}: {flips} flips and {repaired} repairs in {} draws and their scores",
            d.name(),
            want.len()
        );
        // The CPU computes a density that is a series or an integral, and draws counts that have no bound.
        let is_the_cpus = d.name().starts_with("noncentral")
            || [
                "discrete_weibull",
                "skellam",
                "skew_student_t",
                "studentized_range",
                "tweedie",
                "zeta",
            ]
            .contains(&d.name())
            || ["beta_negative_binomial", "discrete_laplace", "log_series", "yule_simon"]
                .contains(&d.name());
        if flips > rows / 5_000
            || repaired > rows as u64 / 50 && !is_the_cpus
            || !is_near(total, sum, 1e-6 * sum.abs().max(1e5))
        {
            faults.push(format!(
                "{d:?}: {flips} flips, {repaired} repairs, a sum of {total} for {sum}"
            ));
        }
    }
    assert_none(&faults);
}

#[test]
fn draws_fit_the_true_cdf() {
    let mut faults = Vec::new();
    for table in tables() {
        for line in &table[..1] {
            for d in [narrow(line), narrow(&stack(&[line; 2]))] {
                let draws = read(place(&GPU, &d).unwrap().sample(&mut Stream::new(5), 60_000));
                judge(line, "on the GPU", &draws, &mut faults);
            }
        }
    }
    assert_none(&faults);
}

#[test]
fn tables_give_the_cpus_classes() -> Result<()> {
    let logits = |shape: &[usize]| Normal::new(0.0f32, 3.0)?.sample(&mut Stream::new(1), shape);
    let sparse =
        |logits: ArrayD<f32>| logits.mapv(|x| if x < -1.0 { f32::NEG_INFINITY } else { x });
    for shape in [&[700][..], &[3, 2, 40], &[3, 1000]] {
        let d = Categorical::from_logits(sparse(logits(shape)?))?;
        let (placed, far) = (DeviceDistribution::new(&GPU, &d)?, 1 << 34);
        let x = placed.sample_range(&mut Stream::new(2), 2 * far, far - 500..far + 500)?;
        assert_eq!(
            x.to_array()?,
            d.sample_range(&mut Stream::new(2), 2 * far, far - 500..far + 500)?
        );
        assert_eq!(placed.log_prob(&x)?.to_array()?, d.log_prob(x.to_array()?)?);
    }
    let too_large =
        DeviceDistribution::new(&GPU, &Poisson::new([1.0, 1e12])?)?.sample(&mut Stream::new(1), 3);
    assert_eq!(too_large.unwrap_err().kind(), ErrorKind::Dtype);
    Ok(())
}
