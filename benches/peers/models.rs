//! Vector families, categorical draws and mixtures.

use std::hint::black_box;

use nalgebra::{Const, DefaultAllocator, Dim, DimMin, Dyn, OMatrix, OVector, allocator::Allocator};
use rand::distr::Distribution as _;
use rand::distr::weighted::WeightedIndex;
use rand::{SeedableRng, rngs::SmallRng};
use statrs::distribution::Continuous;
use variate::ndarray::Array2;
use variate::prelude::*;

use crate::harness::{LEN, heading, row, row_of};

const ROWS: usize = 10_000;

fn multivariate_normal<D>(dimension: D, kind: &str)
where
    D: Dim + DimMin<D, Output = D>,
    DefaultAllocator: Allocator<D> + Allocator<D, D>,
{
    let (d, element) = (dimension.value(), |i: usize, j: usize| 0.6f64.powi(i.abs_diff(j) as i32));
    let ours = MultivariateNormal::new(
        vec![1.0; d],
        Array2::from_shape_fn((d, d), |(i, j)| element(i, j)),
    )
    .unwrap();
    let vector = |element: &dyn Fn(usize) -> f64| {
        OVector::from_fn_generic(dimension, Const::<1>, |i, _| element(i))
    };
    let peer = statrs::distribution::MultivariateNormal::new_from_nalgebra(
        vector(&|_| 1.0),
        OMatrix::from_fn_generic(dimension, dimension, element),
    )
    .unwrap();
    let (mut stream, mut rng) = (Stream::new(1), SmallRng::seed_from_u64(1));
    let x = ours.sample(&mut stream, ROWS).unwrap();
    let (vectors, mut draws, mut others) = (
        (0..ROWS).map(|row| vector(&|i| x[[row, i]])).collect::<Vec<_>>(),
        vec![0.0; ROWS * d],
        vec![0.0; ROWS * d],
    );
    row_of(
        ROWS,
        &format!("mv normal draws, d = {d}{kind}"),
        3.0,
        &mut [&mut || ours.sample_into(&mut stream, black_box(&mut draws)).unwrap(), &mut || {
            black_box(&mut others)
                .chunks_mut(d)
                .for_each(|row| row.copy_from_slice(peer.sample(&mut rng).as_slice()))
        }],
    );
    row_of(
        ROWS,
        &format!("mv normal log_prob, d = {d}{kind}"),
        3.0,
        &mut [&mut || ours.log_prob_into(&x, black_box(&mut draws[..ROWS])).unwrap(), &mut || {
            black_box(&mut others)
                .iter_mut()
                .zip(&vectors)
                .for_each(|(slot, x)| *slot = peer.ln_pdf(x))
        }],
    );
}

fn categorical() {
    let (mut stream, mut rng) = (Stream::new(1), SmallRng::seed_from_u64(1));
    let (mut draws, mut others) = (vec![0; LEN], vec![0; LEN]);
    for classes in [10, 1000, 100_000] {
        let weights: Vec<_> = (1..=classes).map(|k| f64::from(k % 7 + 1)).collect();
        let (ours, peer) =
            (Categorical::new(&weights).unwrap(), WeightedIndex::new(&weights).unwrap());
        row(
            &format!("categorical draws, {classes} classes"),
            1.0,
            &mut [
                &mut || ours.sample_into(&mut stream, black_box(&mut draws)).unwrap(),
                &mut || black_box(&mut others).fill_with(|| peer.sample(&mut rng)),
            ],
        );
    }

    let logits = Normal::new(0.0f32, 3.0).unwrap().sample(&mut stream, [64, 50_000]).unwrap();
    let (mut model, mut weights) = (Categorical::from_logits(&logits).unwrap(), vec![0.0; 50_000]);
    let mut other = stream.split(1);
    row_of(
        logits.len(),
        "categorical, 64 x 50,000 new f32 logits",
        4.0,
        &mut [
            &mut || {
                model.set_params(&logits).unwrap();
                model.sample_into(&mut stream, black_box(&mut draws[..64])).unwrap();
            },
            &mut || {
                for (slot, logits) in
                    black_box(&mut others).iter_mut().zip(logits.as_slice().unwrap().chunks(50_000))
                {
                    let top = logits.iter().copied().fold(f32::MIN, f32::max);
                    weights
                        .iter_mut()
                        .zip(logits)
                        .for_each(|(weight, logit)| *weight = (logit - top).exp());
                    let total: f32 = weights.iter().sum();
                    *slot = WeightedIndex::new(weights.iter().map(|weight| weight / total))
                        .unwrap()
                        .sample(&mut rng);
                }
            },
            &mut || {
                drop(black_box(Categorical::from_logits(&logits).unwrap().sample(&mut other, ())))
            },
        ],
    );
}

fn mixture(count: usize) {
    let locs: Vec<_> = (0..count).map(|k| k as f64).collect();
    let ours = Mixture::new(vec![1.0; count], Normal::new(&locs, 1.0).unwrap()).unwrap();
    let peers: Vec<_> =
        locs.iter().map(|&loc| statrs::distribution::Normal::new(loc, 1.0).unwrap()).collect();
    let (x, ln_weight) = (ours.sample(&mut Stream::new(1), ROWS).unwrap(), -(count as f64).ln());
    let (mut scores, mut others, mut terms) = (vec![0.0; ROWS], vec![0.0; ROWS], vec![0.0; count]);
    row_of(
        ROWS,
        &format!("mixture log_prob, {count} normals"),
        1.0,
        &mut [&mut || ours.log_prob_into(&x, black_box(&mut scores)).unwrap(), &mut || {
            for (slot, &x) in black_box(&mut others).iter_mut().zip(&x) {
                terms
                    .iter_mut()
                    .zip(&peers)
                    .for_each(|(term, peer)| *term = ln_weight + peer.ln_pdf(x));
                let top = terms.iter().copied().fold(f64::MIN, f64::max);
                *slot = top + terms.iter().map(|term| (term - top).exp()).sum::<f64>().ln();
            }
        }],
    );
}

pub fn run() {
    heading("vectors and mixtures, for each row", ["variate", "peer"]);
    multivariate_normal(Dyn(3), "");
    multivariate_normal(Const::<3>, ", peer's const");
    multivariate_normal(Dyn(50), "");
    categorical();
    mixture(2);
    mixture(64);
}
