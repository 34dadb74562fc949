//! The multivariate normal, the Dirichlet, and classes from resident logits.

use variate::gpu::{Device, DeviceDistribution, DeviceTensor};
use variate::ndarray::{Array, ArrayD, Axis};
use variate::prelude::*;
use variate::{ErrorKind, Result};

use crate::common::misfit;
use crate::families::is_near;
use crate::{GPU, open};

/// Checks draws to a `bound` and scores to theirs, and gives the elements that were left to the CPU.
fn compare(device: &Device, d: &dyn Distribution<f32>, bound: f64) -> Result<u64> {
    let (placed, before) = (DeviceDistribution::new(device, d)?, device.activity().repaired);
    let x = placed.sample_range(&mut Stream::new(1), 900, 77..277)?;
    let (got, want) = (x.to_array()?, d.sample_range(&mut Stream::new(1), 900, 77..277)?);
    assert_eq!((got.shape(), placed.event_shape()), (want.shape(), d.event_shape()));
    for (&got, &want) in got.iter().zip(&want) {
        assert!(
            is_near(got.into(), want.into(), bound * f64::from(want.abs().max(1.0))),
            "{got} for {want}"
        );
    }
    let scores = d.log_prob(&got)?;
    for (&got, &want) in placed.log_prob(&x)?.to_array()?.iter().zip(&scores) {
        assert!(
            is_near(got.into(), want.into(), 2e-5 * f64::from(want.abs().clamp(1.0, 1e30))),
            "{got} for {want}"
        );
    }
    let left = device.activity().repaired - before;
    let (total, size) = (
        d.log_prob_sum(&got)?,
        scores.iter().map(|score| f64::from(score.abs().clamp(1.0, 1e30))).sum::<f64>(),
    );
    assert!(is_near(placed.log_prob_sum(&x)?, total, 2e-5 * size));
    Ok(left)
}

#[test]
fn normal_vectors_are_the_cpus() -> Result<()> {
    let device = open(Default::default());
    let banded =
        |d, near: f32| Array::from_shape_fn((d, d), |(i, j)| near.powi(i.abs_diff(j) as i32));
    let batch = variate::ndarray::stack![Axis(0), banded(3, 0.5), banded(3, -0.2)];
    let ordinary = [
        MultivariateNormal::new(vec![3.0f32; 40], banded(40, 0.6))?,
        MultivariateNormal::from_precision([[[0.0, 1.0, 2.0]], [[5.0, 1.0, -2.0]]], batch)?,
        MultivariateNormal::from_cholesky([0.0, 1.0], [[2.0, 0.0], [1.0, 0.5]])?,
    ];
    for d in &ordinary {
        assert_eq!(compare(&device, d, 1e-5)? + compare(&Device::cpu(), d, 0.0)?, 0);
    }
    assert!(compare(&device, &MultivariateNormal::new([0.0; 2], banded(2, 0.99999))?, 1e-5)? > 0);
    assert_eq!(
        compare(
            &device,
            &MultivariateNormal::new([[0.0, 1.0], [1e30, 0.0], [2.0, 2.0]], banded(2, 0.5))?,
            1e-5
        )?,
        400
    );

    let (placed, odd) = (
        DeviceDistribution::new(&device, &ordinary[2])?,
        [[f32::INFINITY, 0.0], [1e-42, 1.0], [9.0, 1e25]],
    );
    crate::interface::assert_close(&placed.log_prob(odd)?, &ordinary[2].log_prob(odd)?);
    crate::interface::assert_close(&placed.prob([1.0, 1.0])?, &ordinary[2].prob([1.0f32, 1.0])?);
    assert_eq!(
        placed.log_prob_grad([1.0, 1.0])?["loc"].to_array()?,
        ordinary[2].log_prob_grad([1.0f32, 1.0])?["loc"]
    );
    assert_eq!(placed.log_prob([1.0; 3]).unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(placed.cdf([1.0; 2]).unwrap_err().kind(), ErrorKind::Unsupported);
    Ok(())
}

#[test]
fn shares_are_the_cpus() -> Result<()> {
    let device = open(Default::default());
    assert!(compare(&device, &Dirichlet::new([[0.7, 2.0, 5.0], [90.0, 40.0, 200.0]])?, 1e-5)? < 20);
    assert_eq!(compare(&device, &Dirichlet::new(vec![1.5; 300])?, 1e-5)?, 0);
    compare(&device, &Dirichlet::new([0.01; 4])?, 1e-3)?;
    compare(&device, &Dirichlet::new([1e-30, 1e-31])?, 0.0)?;
    let (d, odd) = (
        Dirichlet::new([2.0f32, 0.5])?,
        [[0.5, 0.6], [0.0, 1.0], [1.0, 0.0], [-0.5, 1.5], [0.25, 0.75]],
    );
    let resident = DeviceDistribution::<f32>::by_name(
        &device,
        "dirichlet",
        &[("concentration", &DeviceTensor::new(&device, [2.0, 0.5])?)],
    )?;
    crate::interface::assert_close(&resident.log_prob(odd)?, &d.log_prob(odd)?);
    Ok(())
}

#[test]
fn classes_come_from_logits_that_stay_on_the_device() -> Result<()> {
    let device = open(Default::default());
    for shape in [&[][..], &[3, 50]] {
        for classes in [1, 7, 65, 4200] {
            let logits: ArrayD<f32> = Normal::new(0.0f32, 3.0)?
                .sample(&mut Stream::new(1), [shape, &[classes]].concat())?;
            let masked = logits.mapv(|x| {
                if x < -1.0 && classes > 7 {
                    [f32::MIN, f32::NEG_INFINITY][usize::from(x < -2.0)]
                } else {
                    x
                }
            });
            let (resident, before) = (DeviceTensor::new(&device, &masked)?, device.activity());
            let drawn = device.sample_logits(&mut Stream::new(2), &resident)?;
            assert_eq!(device.activity().waits, before.waits);
            assert_eq!(
                drawn.to_array()?,
                Device::cpu().sample_logits(&mut Stream::new(2), &masked)?.to_array()?
            );
        }
    }
    assert_eq!(device.activity().repaired, 0);

    // A large common part does not swamp the noise.
    let weights = [0.0f32, 1.0, 2.0, -3.0];
    let rows = Array::from_shape_fn((40_000, 4), |(_, k)| 4e6 + weights[k]);
    let drawn: Vec<_> = GPU
        .sample_logits(&mut Stream::new(3), rows)?
        .to_array()?
        .into_iter()
        .map(f64::from)
        .collect();
    for (class, cdf) in
        Categorical::from_logits(weights.map(f64::from))?.cdf([0, 1, 2])?.into_iter().enumerate()
    {
        assert_eq!(misfit(&drawn, class as f64, cdf, cdf), None);
    }

    for (device, bad) in [&device, &Device::cpu()]
        .into_iter()
        .flat_map(|own| [f32::NAN, f32::INFINITY, f32::NEG_INFINITY].map(|bad| (own, bad)))
    {
        let mut logits = Array::from_elem((2, 100), f32::NEG_INFINITY);
        (logits[[0, 0]], logits[[1, 70]], logits[[1, 3]]) = (0.0, bad, bad.min(0.0));
        let error = device
            .sample_logits(&mut Stream::new(1), logits)
            .and_then(|drawn| drawn.wait())
            .unwrap_err();
        assert!(
            error.kind() == ErrorKind::Parameter && error.to_string().contains("logits[1]"),
            "{error}"
        );
    }
    Ok(())
}
