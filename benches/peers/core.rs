//! The headline draws and scores, in f32 and f64.

use std::hint::black_box;

use rand::rngs::SmallRng;
use rand::{RngExt, SeedableRng};
use statrs::distribution::Continuous;
use variate::prelude::*;
use variate::{Element, Float};

use crate::harness::{LEN, heading, row};

pub fn uniforms<P: Float>(seed: u64, low: f64, high: f64) -> Vec<P> {
    let mut rng = SmallRng::seed_from_u64(seed);
    (0..LEN).map(|_| P::from_f64(rng.random_range(low..high))).collect()
}

/// Both sides fill a buffer that exists already.
pub fn draws<P: Float, S: Element, T: Default + Clone>(
    name: &str,
    target: f64,
    ours: impl Distribution<P, S>,
    peer: impl rand::distr::Distribution<T>,
) {
    let (mut stream, mut rng) = (Stream::new(1), SmallRng::seed_from_u64(1));
    let (mut out, mut peer_out) = (vec![S::default(); LEN], vec![T::default(); LEN]);
    row(
        &format!("{name} draws, {}", P::DTYPE),
        target,
        &mut [&mut || ours.sample_into(&mut stream, black_box(&mut out)).unwrap(), &mut || {
            black_box(&mut peer_out).fill_with(|| peer.sample(&mut rng))
        }],
    );
}

/// statrs has f64 alone, so it scores f64 copies of the same inputs.
fn scores<P: Float, D: Distribution<P>>(
    name: &str,
    target: f64,
    build: impl Fn(&[P], &[P]) -> D,
    mean: impl Fn(f64, f64) -> f64,
    peer: impl Fn(f64, f64, f64) -> f64,
) {
    let (a, b) = (uniforms::<f64>(1, 0.5, 20.0), uniforms::<f64>(2, 0.5, 2.0));
    let x: Vec<_> = uniforms::<f64>(3, 0.3, 2.0)
        .iter()
        .zip(&a)
        .zip(&b)
        .map(|((x, &a), &b)| x * mean(a, b))
        .collect();
    let [own_a, own_b, own_x] =
        [&a, &b, &x].map(|v| v.iter().map(|&v| P::from_f64(v)).collect::<Vec<_>>());
    let ours = build(&own_a, &own_b);
    let (mut out, mut built_out, mut peer_out) = (own_x.clone(), own_x.clone(), x.clone());
    row(
        &format!("{name} log_prob, per element, {}", P::DTYPE),
        target,
        &mut [
            &mut || ours.log_prob_into(&own_x, black_box(&mut out)).unwrap(),
            &mut || {
                for (out, ((&a, &b), &x)) in
                    black_box(&mut peer_out).iter_mut().zip(a.iter().zip(&b).zip(&x))
                {
                    *out = peer(a, b, x);
                }
            },
            &mut || build(&own_a, &own_b).log_prob_into(&own_x, black_box(&mut built_out)).unwrap(),
        ],
    );
}

macro_rules! draws_in {
    ($float:ty, $targets:expr) => {{
        use rand_distr as peer;
        let [normal, gamma, others, per_element] = $targets;
        let one: $float = 1.0;
        draws(
            "normal",
            normal,
            Normal::new(0.0, one).unwrap(),
            peer::Normal::new(0.0, one).unwrap(),
        );
        draws(
            "gamma(2.5)",
            gamma,
            Gamma::new(2.5, one).unwrap(),
            peer::Gamma::new(2.5, one).unwrap(),
        );
        draws(
            "beta(2, 5)",
            others,
            Beta::new(2.0, 5.0 * one).unwrap(),
            peer::Beta::new(2.0, 5.0 * one).unwrap(),
        );
        draws(
            "Poisson(4)",
            others,
            Poisson::new(4.0 * one).unwrap(),
            peer::Poisson::new(4.0 * one).unwrap(),
        );

        let rates = uniforms::<$float>(1, 0.5, 20.0);
        let ours = Poisson::new(&rates).unwrap();
        let (mut stream, mut other, mut rng) =
            (Stream::new(1), Stream::new(2), SmallRng::seed_from_u64(1));
        let (mut out, mut built_out, mut peer_out) = (vec![0; LEN], vec![0; LEN], rates.clone());
        row(
            &format!("Poisson draws, a rate per element, {}", ours.param_dtype()),
            per_element,
            &mut [
                &mut || ours.sample_into(&mut stream, black_box(&mut out)).unwrap(),
                &mut || {
                    for (out, &rate) in black_box(&mut peer_out).iter_mut().zip(&rates) {
                        *out = rng.sample(peer::Poisson::new(rate).unwrap());
                    }
                },
                &mut || {
                    Poisson::new(&rates)
                        .unwrap()
                        .sample_into(&mut other, black_box(&mut built_out))
                        .unwrap()
                },
            ],
        );
    }};
}

fn scores_in<P: Float>(target: f64) {
    use statrs::distribution as peer;
    let normal = |loc, scale, x| peer::Normal::new(loc, scale).unwrap().ln_pdf(x);
    scores("normal", target, |a: &[P], b| Normal::new(a, b).unwrap(), |loc, _| loc, normal);
    let gamma = |shape, rate, x| peer::Gamma::new(shape, rate).unwrap().ln_pdf(x);
    scores("gamma", target, |a: &[P], b| Gamma::new(a, b).unwrap(), |a, b| a / b, gamma);
}

pub fn run() {
    heading("draws", ["variate", "rand_distr"]);
    draws_in!(f32, [3.0, 2.0, 4.0, 3.0]);
    draws_in!(f64, [1.3, 1.2, 3.0, 2.0]);
    heading("scores", ["variate", "statrs"]);
    scores_in::<f32>(10.0);
    scores_in::<f64>(4.0);
}
