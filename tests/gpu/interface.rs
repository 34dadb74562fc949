//! Devices, tensors, shapes and errors.

use variate::gpu::{Device, DeviceDistribution, DeviceTensor, wgpu};
use variate::ndarray::{Array, ArrayD};
use variate::prelude::*;
use variate::{ErrorKind, Result, draw};

use crate::{GPU, open};

pub fn assert_close(got: &DeviceTensor, want: &ArrayD<f32>) {
    assert_eq!(got.shape(), want.shape());
    for (got, want) in got.to_array().unwrap().iter().zip(want) {
        assert!(
            got == want || (got - want).abs() <= 1e-5 * want.abs().max(1.0),
            "{got} for {want}"
        );
    }
}

#[test]
fn one_call_draws_have_the_cpus_shapes_and_values() -> Result<()> {
    let mean = Array::from_shape_fn((3, 2, 1), |(i, j, _)| (2 * i + j) as f32);
    for device in [&*GPU, &Device::default()] {
        let plain = device.normal((3, 2, 4), 0.0, 1.0, 10)?;
        assert_eq!((plain.shape(), plain.device()), (&[3, 2, 4][..], device));
        assert_close(&plain, &draw::normal((3, 2, 4), 0.0, 1.0, 10)?);
        let (resident, stddev) =
            (DeviceTensor::new(device, &mean)?, DeviceTensor::from_flat(device, &[1.0], [1])?);
        let broadcast = device.normal((3, 1, 2), &resident, &stddev, 10)?;
        assert_eq!(broadcast.shape(), [3, 2, 2]);
        assert_close(&broadcast, &draw::normal((3, 1, 2), &mean, [1.0], 10)?);
        assert_close(
            &device.uniform((3, 1, 2), &resident, &mean + 0.5, 1)?,
            &draw::uniform((3, 1, 2), &mean, &mean + 0.5, 1)?,
        );
        assert_close(
            &device.gamma(50, [[0.5], [3.0]], 2.0, 1)?,
            &draw::gamma(50, [[0.5], [3.0]], 2.0, 1)?,
        );
        assert_eq!(device.poisson(50, &resident, 1)?.to_array()?, draw::poisson(50, &mean, 1)?);
        assert_eq!(device.poisson(50, 4.0, 1)?.to_array()?, draw::poisson(50, 4.0f32, 1)?);
        assert_eq!(device.normal((0, 3), 0.0, [1.0; 3], 1)?.to_array()?.shape(), [0, 3]);
    }
    Ok(())
}

#[test]
fn a_clone_keeps_its_values_when_the_original_is_written() -> Result<()> {
    for device in [&*GPU, &Device::cpu()] {
        let normal = Normal::new([0.0, 5.0], 2.0)?;
        let (placed, mut out) =
            (DeviceDistribution::new(device, &normal)?, DeviceTensor::zeros(device, (9, 2))?);
        let refusal = placed.sample_into(&mut Stream::fast(1), &mut out).unwrap_err();
        assert!(refusal.to_string().contains("`Stream::fast`"), "{refusal}");
        let mut stream = Stream::new(1);
        placed.sample_into(&mut stream, &mut out)?;
        let x = out.clone();
        placed.log_prob_into(&x, &mut out)?;
        assert_close(&x, &normal.sample(&mut Stream::new(1), 9)?);
        assert_close(&out, &normal.log_prob(x.to_array()?)?);
        placed.prob_into(&x, &mut out)?;
        assert_close(&out, &normal.prob(x.to_array()?)?);
        assert_eq!(stream.calls(), 1);
        assert_eq!(placed.log_prob_into(0.0, &mut out).unwrap_err().kind(), ErrorKind::Shape);
    }
    Ok(())
}

#[test]
fn resident_parameters_are_validated_with_the_cpus_words() -> Result<()> {
    for rate in [-2.0, 0.0, f32::NAN, -f32::NAN, f32::INFINITY] {
        let mut rates = vec![1.0; 9000];
        rates[8765] = rate;
        let error = GPU.gamma((), 2.0, DeviceTensor::new(&GPU, &rates)?, 1).unwrap_err();
        assert_eq!(error.to_string(), Gamma::new(2.0, rates).unwrap_err().to_string());
    }
    assert_eq!(
        GPU.uniform((), [0.0, 2.0], [1.0, 2.0], 1).unwrap_err().kind(),
        ErrorKind::Parameter
    );
    assert_eq!(GPU.normal((), [0.0; 2], [1.0; 3], 1).unwrap_err().kind(), ErrorKind::Shape);
    Ok(())
}

#[test]
fn what_is_unsupported_says_so() -> Result<()> {
    let wide = AnyDistribution::new("normal", [("loc", 0.0), ("scale", 1.0)])?;
    let errors = [
        (DeviceDistribution::from_any(&GPU, &wide), "normal: f64 parameters are not supported"),
        (
            DeviceDistribution::new(&GPU, &Wishart::new(3.0, [[1.0]])?),
            "wishart: this family is not supported",
        ),
        (
            DeviceDistribution::new(&GPU, &Empirical::new([1.0, 2.0])?),
            "empirical: this family is not supported",
        ),
        (
            DeviceDistribution::new(&GPU, &Independent::new(Normal::new([0.0], 1.0)?, 1)?),
            "independent: only families",
        ),
        (
            DeviceDistribution::new(&GPU, &Binomial::new(1 << 25, 0.5)?.with_dtype::<f32>()),
            "binomial: integer parameters beyond",
        ),
    ];
    for (result, words) in errors {
        let error = result.unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unsupported && error.to_string().starts_with(words),
            "{error}"
        );
    }
    let counts = DeviceDistribution::<i32>::by_name(&GPU, "exponential", &[("rate", &1.0)]);
    assert_eq!(counts.unwrap_err().kind(), ErrorKind::Dtype);
    let elsewhere = DeviceTensor::new(&Device::cpu(), 1.0)?;
    assert_eq!(GPU.normal(3, &elsewhere, 1.0, 1).unwrap_err().kind(), ErrorKind::Device);
    let missing = Device::gpu_named("no such card").unwrap_err();
    assert!(missing.kind() == ErrorKind::Device && missing.to_string().contains(GPU.name()));
    assert_eq!(Device::gpu_named(&GPU.name().to_uppercase())?.name(), Device::gpu_names()[0]);
    Ok(())
}

#[test]
fn a_users_own_buffers_go_in_and_out() -> Result<()> {
    use wgpu::BufferUsages as Usage;
    let placed = open(Default::default());
    let (device, queue) = placed.as_wgpu().unwrap();
    let buffer = |usage| {
        device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 16,
            usage,
            mapped_at_creation: false,
        })
    };
    let usage = Usage::STORAGE | Usage::COPY_SRC | Usage::COPY_DST;
    let (own, copy) = (buffer(usage), buffer(usage));
    queue.write_buffer(&own, 0, bytemuck::cast_slice(&[1.0f32, 2.0, 3.0, 4.0]));
    let exponential = DeviceDistribution::new(&placed, &Exponential::new(1.0)?)?;
    let scores = exponential.log_prob(DeviceTensor::<f32>::from_buffer(&placed, &own, (2, 2))?)?;
    let (mut encoder, slice) =
        (device.create_command_encoder(&Default::default()), scores.buffers().next().unwrap());
    encoder.copy_buffer_to_buffer(slice.buffer(), slice.offset(), &copy, 0, slice.size());
    queue.submit([encoder.finish()]);
    assert_close(
        &DeviceTensor::from_buffer(&placed, &copy, 4)?,
        &array![-1.0, -2.0, -3.0, -4.0].into_dyn(),
    );

    assert_eq!(
        DeviceTensor::<f32>::from_buffer(&placed, &own, 5).unwrap_err().kind(),
        ErrorKind::Shape
    );
    assert!(DeviceTensor::<f32>::from_buffer(&placed, &buffer(Usage::STORAGE), 4).is_err());
    let mut out = DeviceTensor::from_buffer(&placed, &copy, 4)?;
    let clone = out.clone();
    assert_eq!(exponential.prob_into([0.0; 4], &mut out).unwrap_err().kind(), ErrorKind::Device);
    drop(clone);
    exponential.prob_into([0.0; 4], &mut out)?;
    assert_close(&DeviceTensor::from_buffer(&placed, &copy, 4)?, &ArrayD::ones(vec![4]));
    own.destroy();
    let gone = exponential.log_prob(DeviceTensor::<f32>::from_buffer(&placed, &own, 4)?);
    assert_eq!(gone.unwrap_err().kind(), ErrorKind::Device);
    assert_close(&exponential.log_prob(2.0)?, &Array::from_elem(vec![], -2.0));
    Ok(())
}

#[test]
fn pipelines_are_compiled_once_for_all_threads() {
    let device = open(Default::default());
    let work = |seed: u64| {
        let loc = vec![seed as f32; seed as usize + 1];
        assert_close(
            &device.normal((70, 1), &loc, 1.0, seed).unwrap(),
            &draw::normal((70, 1), &loc, 1.0, seed).unwrap(),
        );
    };
    // A shared location has another kernel than one for each element.
    work(0);
    work(6);
    let compiled = device.activity().pipelines;
    std::thread::scope(|scope| (1..6).for_each(|seed| drop(scope.spawn(move || work(seed)))));
    assert!(compiled > 0 && device.activity().pipelines == compiled);
}

#[test]
fn integer_parameters_by_name_are_whole_floats() -> Result<()> {
    let by_name = |trials: [f32; 2]| {
        DeviceDistribution::<i32>::by_name(
            &GPU,
            "binomial",
            &[("total_count", &trials), ("probs", &[1.0, 0.3])],
        )
    };
    let want = Binomial::new([7, 9], [1.0f32, 0.3])?.sample(&mut Stream::new(1), 40)?;
    assert_eq!(by_name([7.0, 9.0])?.sample(&mut Stream::new(1), 40)?.to_array()?, want);
    assert_eq!(by_name([7.5, 9.0]).unwrap_err().kind(), ErrorKind::Parameter);
    assert_eq!(by_name([7.0, 1e9]).unwrap_err().kind(), ErrorKind::Unsupported);
    Ok(())
}
