//! Faults of dtypes, shapes, seeds and batches, and the settings of the harness.

use std::sync::atomic::{AtomicU64, Ordering};

use variate::prelude::*;
use variate::testing::{self, Harness, Outcome};
use variate::{Result, Source, Support, TailOp, TensorMut, TensorRef};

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
    SharedRadius,
    OneLane,
    Panics,
}

/// A batch of standard normals, but for one fault.
struct Faulty(Fault, Normal);

impl RawDistribution for Faulty {
    fn name(&self) -> &str {
        "faulty"
    }

    fn batch_shape(&self) -> &[usize] {
        match self.0 {
            Fault::OneLane => &[100],
            Fault::Panics => panic!("no shape"),
            _ => &[2],
        }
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
            let z = self.1.sample_one(&mut rng).unwrap();
            match self.0 {
                // Right on its own, and uncorrelated with its neighbour.
                Fault::SharedRadius => {
                    self.1.sample_one(&mut source.rng(i & !1)).unwrap().copysign(z)
                }
                Fault::OneLane if i % 100 == 37 => 1.1 * z,
                _ => scale * z,
            }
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
            Fault::ScaleWithCdf | Fault::Unnormalized | Fault::OneLane => {
                self.1.write_tail(op, x, out)
            }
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
        (Scale, "fit", "are expected"),
        (ScaleWithCdf, "fit", "are expected"),
        (Dtype, "dtype", "`dtype` is f32"),
        (RepeatedRow, "independence", "1 rows apart"),
        (SharedAcrossBatch, "independence", "in the batch"),
        (IgnoresSeed, "reproducibility", "the same draws"),
        (IgnoresOffset, "reproducibility", "drawn alone"),
        (Unseeded, "reproducibility", "different draws"),
        (FailsWhenEmpty, "shape", "sample shape [0]"),
        (Unnormalized, "normalisation", "adds up to 1.001"),
        (SharedRadius, "independence", "the spreads of draws"),
        (OneLane, "fit", "at batch index [37]"),
        (Panics, "shape", "it panicked: no shape"),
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

fn outcome<'a>(report: &'a testing::Report, name: &str) -> &'a Outcome {
    report.outcomes().find(|check| check.0 == name).unwrap().1
}

#[test]
fn checks_are_chosen_by_name() -> Result<()> {
    let wrong = Faulty(Fault::Scale, Normal::new(0.0, 1.0)?);
    let without = Harness::new().skip(["fit", "far tails"])?.check(&wrong);
    assert!(without.passed(), "{without}");
    assert_eq!(outcome(&without, "fit"), &Outcome::Skipped("it was left out".into()));
    let alone = Harness::new().seed(5).only(["fit"])?.check(&wrong);
    let ran = alone.outcomes().filter(|check| !matches!(check.1, Outcome::Skipped(_)));
    assert_eq!(ran.map(|check| check.0).collect::<Vec<_>>(), ["fit"]);
    assert!(alone.to_string().contains("are expected (seed 5)"), "{alone}");
    let unknown = Harness::new().only(["fits"]).unwrap_err().to_string();
    assert!(unknown.contains("no check is called `fits`") && unknown.contains("far tails"));
    Ok(())
}

#[test]
fn what_cannot_be_checked_is_skipped_with_its_reason() -> Result<()> {
    let is_skipped = |report: &testing::Report, name, words| matches!(outcome(report, name), Outcome::Skipped(why) if why.contains(words));
    let harness = Harness::new().draws(2000);
    let plain = harness.check(&Faulty(Fault::None, Normal::new(0.0, 1.0)?));
    assert!(is_skipped(&plain, "tails", "no tails") && is_skipped(&plain, "mean", "not supported"));
    let narrow = harness.check(&Normal::new(1e15, 1e-8)?);
    assert!(narrow.passed() && is_skipped(&narrow, "normalisation", "too sparse"), "{narrow}");
    let empty = harness.check(&Normal::new(Vec::<f64>::new(), 1.0)?);
    assert!(empty.passed() && is_skipped(&empty, "fit", "not empty"), "{empty}");
    let undrawn = harness.check(&UnnormalizedMultinomial::new([0.0, 1.0])?);
    assert!(undrawn.outcomes().all(|check| matches!(check.1, Outcome::Skipped(_))), "{undrawn}");
    let wide = harness.check(&Normal::new(vec![0.0; 2000], 1.0)?);
    assert!(
        is_skipped(&wide, "mean", "more than 1024") && *outcome(&wide, "fit") == Outcome::Passed
    );
    Ok(())
}

#[test]
fn settings_out_of_range_fail() -> Result<()> {
    let (d, harness) = (Gamma::new(3.0, 1.0)?, Harness::new());
    for wrong in [
        harness.false_alarm(0.0),
        harness.false_alarm(f64::NAN),
        harness.draws(99),
        harness.draws(usize::MAX),
        harness.tolerance(0.0),
    ] {
        for report in [wrong.check(&d), wrong.check_sampler(|_| 1.0, &d)] {
            assert_eq!(
                report.failures().map(|failure| failure.0).collect::<Vec<_>>(),
                ["settings"]
            );
        }
    }
    harness.draws(100).check(&d).into_result()
}

#[test]
fn the_tolerance_decides_what_is_a_fault() -> Result<()> {
    let (wrong, harness) =
        (Faulty(Fault::Unnormalized, Normal::new(0.0, 1.0)?), Harness::new().draws(2000));
    assert!(!harness.check(&wrong).passed());
    harness.tolerance(0.01).check(&wrong).into_result()?;
    harness.tolerance(1e-10).check(&Gamma::new(3.0, 1.0)?).into_result()
}
