//! Work that exceeds a device's limits, its memory, or its life.

use variate::gpu::{Device, DeviceDistribution, DeviceTensor, wgpu};
use variate::prelude::*;
use variate::{ErrorKind, Result};

use crate::interface::assert_close;
use crate::{GPU, open};

/// 2,048 words to a buffer, and 1,536 elements to a dispatch.
pub fn cramped() -> Device {
    open(wgpu::Limits {
        max_storage_buffer_binding_size: 8192,
        max_buffer_size: 8192,
        max_compute_workgroup_size_x: 32,
        max_compute_workgroups_per_dimension: 3,
        ..Default::default()
    })
}

#[test]
fn splitting_and_the_workgroup_size_change_no_bit() -> Result<()> {
    let (small, stream) = (cramped(), || Stream::new(6));
    let positive = |shape: &[usize]| Uniform::new(0.2f32, 5.0)?.sample(&mut Stream::new(1), shape);
    for shapes in [[&[70, 1, 33][..], &[2, 1]], [&[2500], &[2, 1]], [&[2100, 1], &[3]]] {
        let gamma = Gamma::new(positive(shapes[0])?, positive(shapes[1])?)?;
        let [(x, scores, sum), whole] = [&small, &*GPU].map(|device| {
            let placed = DeviceDistribution::new(device, &gamma).unwrap();
            let x =
                placed.sample_range(&mut stream(), 1usize << 40, 1 << 35..(1 << 35) + 3).unwrap();
            (x.clone(), placed.log_prob(&x).unwrap(), placed.log_prob_sum(&x).unwrap())
        });
        assert!(x.buffers().count() > 5 && whole.0.buffers().count() == 1);
        assert_eq!((x.to_array()?, scores.to_array()?), (whole.0.to_array()?, whole.1.to_array()?));
        assert!((sum / whole.2 - 1.0).abs() < 1e-6);
        assert_close(&x, &gamma.sample_range(&mut stream(), 1usize << 40, 1 << 35..(1 << 35) + 3)?);
        assert_close(&scores, &gamma.log_prob(x.to_array()?)?);
    }
    let classes = Categorical::new(positive(&[500, 7])?)?;
    let placed = DeviceDistribution::new(&small, &classes)?;
    let x = placed.sample(&mut stream(), 9)?;
    assert_eq!(x.to_array()?, classes.sample(&mut stream(), 9)?);
    assert_close(&placed.log_prob(&x)?, &classes.log_prob(x.to_array()?)?);
    let too_wide =
        DeviceDistribution::new(&small, &Categorical::new(positive(&[3000])?)?)?.log_prob(1);
    assert_eq!(too_wide.unwrap_err().kind(), ErrorKind::Unsupported);
    Ok(())
}

#[test]
fn more_repairs_than_a_report_holds_are_all_made() -> Result<()> {
    let (small, normal) = (cramped(), Normal::new(0.0, [1e30, 1.0, 1e-40])?);
    let placed = DeviceDistribution::new(&small, &normal)?;
    let x = placed.sample(&mut Stream::new(1), 2000)?;
    let (got, want) = (x.to_array()?, normal.sample(&mut Stream::new(1), 2000)?);
    assert!(got.iter().zip(&want).skip(2).step_by(3).all(|(got, want)| got == want));
    assert!(small.activity().repaired >= 2000);
    assert_close(&placed.log_prob(&x)?, &normal.log_prob(&got)?);
    assert!((placed.log_prob_sum(&x)? / normal.log_prob_sum(&got)? - 1.0).abs() < 1e-6);
    Ok(())
}

#[test]
fn too_large_a_tensor_is_an_error_that_passes() -> Result<()> {
    let device = open(Default::default());
    let error = device.normal(1usize << 45, 0.0, 1.0, 1).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Device && error.to_string().contains("out of memory"),
        "{error}"
    );
    assert_eq!(device.normal((usize::MAX, 2), 0.0, 1.0, 1).unwrap_err().kind(), ErrorKind::Shape);
    assert_eq!(device.normal(5, 0.0, 1.0, 1)?.len(), 5);
    Ok(())
}

#[test]
fn a_lost_device_is_an_error() -> Result<()> {
    let device = open(Default::default());
    let normal = DeviceDistribution::new(&device, &Normal::new(0.0, 1.0)?)?;
    let x = normal.sample(&mut Stream::new(1), 100)?;
    let (own, queue) = device.as_wgpu().unwrap();
    own.destroy();
    let errors = [
        x.to_array().err(),
        device.wait().err(),
        normal.sample(&mut Stream::new(1), 100).err(),
        normal.log_prob(&x).err(),
        normal.log_prob_sum(&x).err(),
        DeviceTensor::new(&device, 1.0).err(),
        Device::from_wgpu(own.clone(), queue.clone()).err(),
    ];
    for error in errors.map(Option::unwrap) {
        assert!(error.kind() == ErrorKind::Device && error.to_string().contains("lost"), "{error}");
    }
    Ok(())
}
