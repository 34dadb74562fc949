//! The public harness passes every family, and each of its checks can fail.

use std::sync::atomic::{AtomicU64, Ordering};

use variate::prelude::*;
use variate::testing::{self, Harness, Outcome};
use variate::{Result, Source, Support, TailOp, TensorMut, TensorRef};

use crate::common::*;

#[test]
fn every_family_passes() {
    let (harness, mut faults) = (Harness::new().draws(100_000), Vec::new());
    for table in families().map(|family| table(family.name())) {
        let lines = groups(&table).into_iter().filter(|group| has_finite_draws(group[0]));
        let batches = lines.map(|group| build_wide(&stack(&[group[0]; 2])));
        let halves = [DType::F16, DType::BF16]
            .map(|dtype| build(&table[0]).with_param_dtype(dtype).unwrap());
        for d in batches.chain(halves).chain([build(&table[0])]) {
            let report = harness.check_any(&d);
            if !report.outcomes().all(|(_, outcome)| *outcome == Outcome::Passed) {
                faults.push(format!("{d:?} {report}"));
            }
        }
    }
    assert_none(&faults);
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    None,
    Scale,
    ScaleWithCdf,
    Dtype,
    RepeatedRow,
    SharedAcrossBatch,
    IgnoresSeed,
    IgnoresOffset,
    Unseeded,
    FailsWhenEmpty,
    Unnormalized,
    ScoresNan,
}

/// Two standard normals, but for one fault.
struct Faulty(Fault, Normal);

impl RawDistribution for Faulty {
    fn name(&self) -> &str {
        "faulty"
    }

    fn batch_shape(&self) -> &[usize] {
        &[2]
    }

    fn support(&self) -> Support {
        Support::REAL
    }

    fn write_sample(&self, source: Source, out: TensorMut) -> Result<()> {
        static COUNTER: AtomicU64 = AtomicU64::new(0);
        let positions =
            variate::ndarray::Array::from_iter(0..out.shape().iter().product::<usize>() as u64);
        let positions = positions.into_shape_with_order(out.shape()).unwrap();
        let source = match self.0 {
            Fault::FailsWhenEmpty if positions.is_empty() => {
                Normal::new(0.0, 0.0).map(|_| source)?
            }
            Fault::Unseeded => source.split(COUNTER.fetch_add(1, Ordering::Relaxed)),
            _ => source,
        };
        let (fixed, offset) = (Stream::new(0).next_call(), source.offset());
        let scale = if matches!(self.0, Fault::Scale | Fault::ScaleWithCdf) { 1.02 } else { 1.0 };
        out.map([&positions.as_tensor()], |[i]| {
            let (i, whole) = (i as usize, i as usize + offset);
            let mut rng = match self.0 {
                Fault::RepeatedRow => source.rng((whole & !2).wrapping_sub(offset)),
                Fault::SharedAcrossBatch => source.rng(i & !1),
                Fault::IgnoresSeed => fixed.rng(whole),
                Fault::IgnoresOffset => source.rng(i.wrapping_sub(offset)),
                _ => source.rng(i),
            };
            scale * self.1.sample_one(&mut rng).unwrap()
        })
    }

    fn write_log_prob(&self, x: &TensorRef, out: TensorMut) -> Result<()> {
        out.map([x], |[x]| match self.0 {
            Fault::Unnormalized => self.1.log_prob_one(x).unwrap() + 0.001,
            Fault::ScoresNan if x.is_nan() => f64::NEG_INFINITY,
            _ => self.1.log_prob_one(x).unwrap(),
        })
    }

    fn write_tail(&self, op: TailOp, x: &TensorRef, out: TensorMut) -> Result<()> {
        match self.0 {
            Fault::ScaleWithCdf | Fault::Unnormalized => self.1.write_tail(op, x, out),
            _ => Err(variate::Error::new(variate::ErrorKind::Unsupported, "no tails")),
        }
    }
}

impl Distribution<f64> for Faulty {
    fn dtype(&self) -> DType {
        if self.0 == Fault::Dtype { DType::F32 } else { DType::F64 }
    }
}

#[test]
fn each_fault_fails_its_check() {
    use Fault::*;
    let expected = [
        (Scale, "fit", "draws is in"),
        (ScaleWithCdf, "fit", "draws is in"),
        (Dtype, "dtype", "`dtype` is f32"),
        (RepeatedRow, "independence", "1 rows apart"),
        (SharedAcrossBatch, "independence", "in the batch"),
        (IgnoresSeed, "reproducibility", "the same draws"),
        (IgnoresOffset, "reproducibility", "drawn alone"),
        (Unseeded, "reproducibility", "different draws"),
        (FailsWhenEmpty, "shape", "sample shape [0]"),
        (Unnormalized, "density", "the cdf rises"),
        (ScoresNan, "density", "of NaN"),
    ];
    let check = |fault| testing::check(&Faulty(fault, Normal::new(0.0, 1.0).unwrap()));
    check(None).into_result().unwrap();
    for (fault, name, words) in expected {
        let report = check(fault);
        assert!(
            report.failures().any(|(check, why)| check == name && why.contains(words)),
            "{fault:?}: {report}"
        );
        assert!(report.into_result().is_err());
    }
}

#[test]
fn the_dtype_contract_can_fail() {
    let poisson = |rate: AnyTensor| AnyDistribution::new("poisson", [("rate", rate)]);
    let failed =
        |report: testing::Report| report.failures().map(|failure| failure.0).collect::<Vec<_>>();
    assert_eq!(failed(testing::check_dtype_contract(|rate, _| poisson(rate))), ["sample dtype"]);
    let widening = testing::check_dtype_contract(|rate, dtype| {
        poisson(rate.cast(DType::F64)?)?.with_dtype(dtype.unwrap_or(DType::I32))
    });
    assert_eq!(failed(widening), ["integer parameters", "result dtype"]);
}

#[test]
fn false_alarms_are_no_more_frequent_than_stated() {
    let d = Gamma::new(3.0, 1.0).unwrap();
    let alarms = (0..60)
        .filter(|&seed| !Harness::new().draws(2000).false_alarm(0.2).seed(seed).check(&d).passed());
    assert!(alarms.count() <= 12);
    assert!(!Harness::new().false_alarm(0.0).check(&d).passed());
}
