//! Derivatives: their shapes, their weights, and a family of one's own.

use variate::define::*;
use variate::gpu::{Device, DeviceDistribution, DeviceGradient, DeviceTensor};
use variate::ndarray::ArrayD;
use variate::prelude::*;
use variate::{ErrorKind, Gradient, Quantity, Result, family};

use crate::families::is_near;
use crate::interface::assert_close;
use crate::{GPU, open};

#[track_caller]
fn assert_same(got: &DeviceGradient, want: &Gradient<f32>) {
    // A term beyond f32 is infinite on the CPU.
    let [total, true_total] = [got.total, want.total].map(|total| f64::from(total as f32));
    assert!(
        is_near(total, true_total, 1e-5 * true_total.abs().min(1e300)),
        "{} for {}",
        got.total,
        want.total
    );
    assert_eq!(got.params.len(), want.params.len());
    for (got, want) in
        want.params.iter().map(|(name, own)| (&got[name], own)).chain([(&got.x, &want.x)])
    {
        assert_eq!(got.shape(), want.shape());
        let scale = want
            .iter()
            .filter(|slope| slope.is_finite())
            .fold(1.0, |scale, slope| slope.abs().max(scale));
        for (got, want) in got.to_array().unwrap().iter().zip(want) {
            assert!(
                is_near((*got).into(), (*want).into(), 1e-4 * f64::from(scale)),
                "{got} for {want}"
            );
        }
    }
}

fn positive(shape: &[usize], seed: u64) -> Result<ArrayD<f32>> {
    Uniform::new(0.5f32, 3.0)?.sample(&mut Stream::new(seed), shape)
}

#[test]
fn sums_have_the_shapes_of_the_value_and_the_parameters() -> Result<()> {
    let shapes: [[&[usize]; 3]; 4] = [
        [&[], &[1], &[5000]],
        [&[70, 1, 3], &[130, 1], &[2, 1, 1, 3]],
        [&[9], &[9], &[]],
        [&[3], &[], &[0, 1]],
    ];
    for (device, [loc, scale, x]) in
        [&*GPU, &Device::cpu()].into_iter().flat_map(|device| shapes.map(|own| (device, own)))
    {
        let (normal, x) = (Normal::new(positive(loc, 1)?, positive(scale, 2)?)?, positive(x, 3)?);
        assert_same(
            &DeviceDistribution::new(device, &normal)?.log_prob_grad(&x)?,
            &normal.log_prob_grad(&x)?,
        );
    }
    let poisson = Poisson::new([2.0f32, 30.0])?;
    let counts = poisson.sample(&mut Stream::new(1), 300)?;
    assert_same(
        &DeviceDistribution::new(&GPU, &poisson)?.log_prob_grad(&counts)?,
        &poisson.log_prob_grad(&counts)?,
    );
    Ok(())
}

#[test]
fn odd_values_and_weights_count_as_on_the_cpu() -> Result<()> {
    let normal = Normal::new([0.0f32, 1.0, 2.0], 1e-3)?;
    let placed = DeviceDistribution::new(&GPU, &normal)?;
    for x in [[[1.0, f32::NAN, 1e12]; 2], [[1.0, f32::INFINITY, 1e-42], [1e14, 0.0, 1e33]]] {
        for weights in [[2.0, 0.0, -1.0], [1.0; 3]] {
            let want = normal.grad(Quantity::LogProb, &x).weights(&weights).sum()?;
            assert_same(&placed.grad(Quantity::LogProb, x, weights)?, &want);
        }
    }
    assert_eq!(placed.grad(Quantity::LogProb, 1.0, [1.0; 2]).unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(placed.grad(Quantity::LogCdf, 1.0, 1.0).unwrap_err().kind(), ErrorKind::Unsupported);
    Ok(())
}

#[test]
fn draws_are_reparameterised() -> Result<()> {
    let (device, weibull) = (open(Default::default()), Weibull::new([0.7f32, 3.0], 2.0)?);
    let placed = DeviceDistribution::new(&device, &weibull)?;
    let (x, slopes) = placed.sample_with_grad(&mut Stream::new(1), 500)?;
    let (want, true_slopes) = weibull.sample_with_grad(&mut Stream::new(1), 500)?;
    assert_close(&x, &want);
    assert_same(&slopes, &true_slopes);
    assert_same(
        &placed.grad(Quantity::Draw, &x, &x)?,
        &weibull.grad(Quantity::Draw, &want).weights(&want).sum()?,
    );
    assert!(device.activity().repaired < 10);
    let counts = DeviceDistribution::new(&device, &Poisson::new(1.0)?)?;
    assert_eq!(
        counts.sample_with_grad(&mut Stream::new(1), 3).unwrap_err().kind(),
        ErrorKind::Unsupported
    );
    Ok(())
}

family! {
    /// A logistic whose location and scale are sums, so that it has five parameters and no sampler.
    pub continuous Summed "summed" {
        /// From the terms.
        new(a: Finite, b: Finite, c: Finite, d: Positive, e: Positive);
    }
}

impl Family<5> for Summed {
    const SUPPORT: Support = Support::REAL;

    fn log_prob<R: Real>([a, b, c, d, e]: [R; 5], x: R) -> Sum<R> {
        let z = ((x - a - b - c) / (d + e)).abs();
        Sum::of(-z) - (-z).exp().ln_1p() * 2.0 - (d + e).ln()
    }

    fn tail<R: Real>([a, b, c, d, e]: [R; 5], x: R) -> Tail<R> {
        Tail::of_logit((x - a - b - c) / (d + e))
    }

    fn quantile<R: Real>([a, b, c, d, e]: [R; 5], level: TailMass<R>) -> R {
        level.logit() * (d + e) + a + b + c
    }
}

#[test]
fn a_family_of_ones_own_runs_from_its_formulas() -> Result<()> {
    let (device, own) =
        (open(Default::default()), Summed::new(1.0f32, -2.0, [0.5, 0.0], 1.0, 0.25)?);
    let placed = DeviceDistribution::new(&device, &own)?;
    let (x, slopes) = placed.sample_with_grad(&mut Stream::new(1), 300)?;
    let (want, true_slopes) = own.sample_with_grad(&mut Stream::new(1), 300)?;
    assert_close(&x, &want);
    assert_same(&slopes, &true_slopes);
    assert_close(&placed.log_prob(&x)?, &own.log_prob(&want)?);
    assert_close(
        &placed.quantile(placed.cdf([[-3.0], [0.2]])?)?,
        &array![[-3.0, -3.0], [0.2, 0.2]].into_dyn(),
    );
    assert_same(&placed.log_prob_grad(&x)?, &own.log_prob_grad(&want)?);
    assert!(device.activity().repaired < 10);

    let varying = Summed::new([1.0f32; 2], [-2.0; 2], [0.5, 0.0], [1.0; 2], [0.25; 2])?;
    assert_close(
        &DeviceDistribution::new(&device, &varying)?
            .log_prob(DeviceTensor::new(&device, &want)?)?,
        &own.log_prob(&want)?,
    );
    Ok(())
}
