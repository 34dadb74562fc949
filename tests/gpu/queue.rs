//! Queued calls: what they cost in dispatches, waits and allocations, and that their repair stays exact.

use variate::gpu::{Activity, Device, DeviceDistribution, DeviceTensor};
use variate::prelude::*;
use variate::{ErrorKind, Result};

use crate::interface::assert_close;
use crate::open;

/// The dispatches, waits, allocations and bind groups of some work.
fn cost(device: &Device, work: impl FnOnce() -> Result<()>) -> Result<[u64; 4]> {
    let counts = |own: Activity| [own.dispatches, own.waits, own.allocations, own.bind_groups];
    let before = counts(device.activity());
    work()?;
    Ok(std::array::from_fn(|i| counts(device.activity())[i] - before[i]))
}

#[test]
fn repeated_calls_only_dispatch() -> Result<()> {
    let (device, mut stream) = (open(Default::default()), Stream::new(1));
    let normal = DeviceDistribution::new(&device, &Normal::new(0.5, 2.0)?)?;
    let mut x = normal.sample(&mut stream, 4096)?;
    assert_eq!(
        cost(&device, || (0..100).try_for_each(|_| normal.sample_into(&mut stream, &mut x)))?,
        [100, 0, 0, 0]
    );
    assert_eq!(
        cost(&device, || (0..100).try_for_each(|_| normal.sample(&mut stream, 4096).map(drop)))?,
        [100, 0, 1, 1]
    );
    // The first use of a result waits for its report.
    assert_eq!(
        cost(&device, || (0..100).try_for_each(|_| normal.log_prob(&x).map(drop)))?,
        [100, 1, 0, 1]
    );
    device.normal(4096, 0.0, 1.0, 0)?;
    assert_eq!(
        cost(&device, || (0..100)
            .try_for_each(|seed| device.normal(4096, 1.0, 3.0, seed).map(drop)))?,
        [100, 0, 0, 0]
    );
    assert_eq!(cost(&device, || device.wait())?, [0, 1, 0, 0]);
    assert_eq!(cost(&device, || normal.log_prob_grad(&x).map(drop))?[..2], [2, 2]);

    assert!(DeviceTensor::<f32>::zeros(&device, 4096)?.to_array()?.iter().all(|&zero| zero == 0.0));
    device.release_memory()?;
    assert_eq!(cost(&device, || normal.sample(&mut stream, 4096).map(drop))?, [1, 0, 1, 1]);
    Ok(())
}

#[test]
fn queued_results_are_repaired_before_any_use() -> Result<()> {
    // The first calls are more than a queue holds, and the others overflow the report.
    for (device, len, calls) in
        [(open(Default::default()), 2, 300), (crate::limits::cramped(), 100, 5)]
    {
        let normal = Normal::new(0.0, [1.0, 1e-40])?;
        let placed = DeviceDistribution::new(&device, &normal)?;
        let mut all = (0..calls)
            .map(|seed| placed.sample(&mut Stream::new(seed), len))
            .collect::<Result<Vec<_>>>()?;
        // Neither the repair of overwritten draws nor that of dropped ones may reach the new ones.
        DeviceDistribution::new(&device, &Normal::new(7.0, [1.0; 2])?)?
            .sample_into(&mut Stream::new(0), &mut all[calls as usize - 1])?;
        let overwritten = all.pop().unwrap();
        drop(all.pop());
        let fresh = device.normal((len, 2), 7.0, 1.0, 0)?;
        let scores = placed.log_prob(&all[1])?;
        placed.sample_into(&mut Stream::new(0), &mut all[1])?;
        for own in [overwritten, fresh] {
            assert_close(&own, &variate::draw::normal((len, 2), 7.0, 1.0, 0)?);
        }
        assert_close(&scores, &normal.log_prob(normal.sample(&mut Stream::new(1), len)?)?);
        for (seed, x) in [0, 0].into_iter().chain(2..).zip(&all) {
            let (got, want) = (x.to_array()?, normal.sample(&mut Stream::new(seed), len)?);
            assert!(got.iter().zip(&want).skip(1).step_by(2).all(|(got, want)| got == want));
        }
    }
    Ok(())
}

#[test]
fn buffers_are_repaired_and_never_reused() -> Result<()> {
    let (device, normal) = (open(Default::default()), Normal::new(0.0, 1e-40)?);
    let x = DeviceDistribution::new(&device, &normal)?.sample(&mut Stream::new(1), 9)?;
    let buffer = x.buffers().next().unwrap().buffer().clone();
    drop(x);
    device.normal(9, 5.0, 1.0, 1)?;
    assert_eq!(
        DeviceTensor::<f32>::from_buffer(&device, &buffer, 9)?.to_array()?,
        normal.sample(&mut Stream::new(1), 9)?
    );
    Ok(())
}

#[test]
fn a_late_error_stays_with_its_tensor() -> Result<()> {
    let (device, normal) = (open(Default::default()), Normal::new(0.0f32, 1.0)?);
    let placed = DeviceDistribution::new(&device, &normal)?;
    let (mut bad, good) = (placed.quantile([0.5, 1.5])?, placed.quantile([0.5, 1.0])?);
    assert_close(&good, &array![0.0, f32::INFINITY].into_dyn());
    for error in
        [bad.wait().err(), bad.to_array().err(), placed.log_prob(&bad).err()].map(Option::unwrap)
    {
        assert!(error.kind() == ErrorKind::Value && error.to_string().contains("1.5"), "{error}");
    }
    assert_eq!(bad.buffers().count(), 0);
    placed.prob_into([0.0, 1.0], &mut bad)?;
    assert_close(&bad, &normal.prob([0.0f32, 1.0])?);
    Ok(())
}

#[test]
fn one_infinite_or_large_parameter_leaves_the_rest_on_the_gpu() -> Result<()> {
    let device = open(Default::default());
    let left = |work: &dyn Fn() -> Result<()>| {
        let before = device.activity().repaired;
        work().map(|()| device.activity().repaired - before)
    };
    let mut rates = vec![7.0f32; 100];
    rates[3] = 1e7;
    let poisson = Poisson::new(rates)?;
    let counts = left(&|| {
        let got = DeviceDistribution::new(&device, &poisson)?
            .sample(&mut Stream::new(1), 50)?
            .to_array()?;
        assert_eq!(got, poisson.sample(&mut Stream::new(1), 50)?);
        Ok(())
    })?;
    assert_eq!(counts, 50);

    let endless = f32::INFINITY;
    for (loc, low, high) in [
        (vec![1.0], vec![0.0], vec![endless]),
        (vec![1.0, -4.0], vec![-endless, 0.0], vec![2.0, endless]),
    ] {
        let half = TruncatedNormal::new(loc, 2.0, low, high)?;
        let elements = left(&|| {
            let placed = DeviceDistribution::new(&device, &half)?;
            let x = placed.sample(&mut Stream::new(1), 2000)?;
            assert_close(&x, &half.sample(&mut Stream::new(1), 2000)?);
            assert_close(&placed.log_prob(&x)?, &half.log_prob(x.to_array()?)?);
            Ok(())
        })?;
        assert!(elements < 40, "{elements} of {half:?}");
    }
    Ok(())
}
