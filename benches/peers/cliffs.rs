//! Awkward inputs beside contiguous ones.

use std::hint::black_box;

use variate::ndarray::{Array2, ArrayView2, s};
use variate::prelude::*;
use variate::{Element, half::f16};

use crate::core::uniforms;
use crate::harness::{LEN, heading, row_of, selected};

/// Scores `x`, beside as many contiguous f32 values under a distribution with shared parameters.
fn beside_contiguous<V: Element>(
    name: &str,
    d: &dyn Distribution<f32>,
    x: ArrayView2<'_, V>,
    len: usize,
) {
    let (plain, contiguous) = (Gamma::new(2.5f32, 1.5).unwrap(), vec![1.5f32; len]);
    let (mut out, mut other) = (contiguous.clone(), contiguous.clone());
    let repeats = (LEN / len).max(1);
    row_of(
        len * repeats,
        &format!("cliff: {name}"),
        0.5,
        &mut [
            &mut || (0..repeats).for_each(|_| d.log_prob_into(x, black_box(&mut out)).unwrap()),
            &mut || {
                (0..repeats)
                    .for_each(|_| plain.log_prob_into(&contiguous, black_box(&mut other)).unwrap())
            },
        ],
    );
}

pub fn run() {
    heading("gamma log_prob in f32", ["awkward", "contiguous"]);
    let (gamma, x) = (
        Gamma::new(2.5f32, 1.5).unwrap(),
        Array2::from_shape_vec((256, 256), uniforms::<f32>(1, 1.0, 9.0)).unwrap(),
    );
    beside_contiguous("transposed, 256 x 256", &gamma, x.t(), LEN);
    let uneven = Array2::from_shape_fn((250, 262), |(i, j)| x[[i, j % 256]]);
    beside_contiguous("transposed, 250 x 262", &gamma, uneven.t(), uneven.len());
    beside_contiguous("every other column", &gamma, x.slice(s![.., ..;2]), LEN / 2);
    beside_contiguous("f16 values", &gamma, x.mapv(f16::from_f32).view(), LEN);
    beside_contiguous("i32 values", &gamma, x.mapv(|x| x as i32).view(), LEN);
    let three = Gamma::new([1.5f32, 2.5, 3.5], 1.5).unwrap();
    beside_contiguous("[N, 1] against [3]", &three, x.to_shape((LEN, 1)).unwrap().view(), 3 * LEN);
    let (mut out, mut other, x) = (vec![0.0; 513], vec![0.0; 512], x.as_slice().unwrap());
    row_of(
        512 * 100,
        "cliff: 513 values, beside 512",
        0.5,
        &mut [
            &mut || {
                (0..100).for_each(|_| gamma.log_prob_into(&x[..513], black_box(&mut out)).unwrap())
            },
            &mut || {
                (0..100)
                    .for_each(|_| gamma.log_prob_into(&x[..512], black_box(&mut other)).unwrap())
            },
        ],
    );
    let name = "cliff: 10^8 values, beside 10^5";
    if selected(name) {
        let x = vec![1.5f32; 100_000_000];
        row_of(
            x.len(),
            name,
            0.5,
            &mut [&mut || _ = black_box(gamma.log_prob_sum(&x).unwrap()), &mut || {
                (0..1000).for_each(|_| _ = black_box(gamma.log_prob_sum(&x[..100_000]).unwrap()))
            }],
        );
    }
}
