//! Gradients and fitting, beside the value alone and beside code written by hand.

use std::hint::black_box;

use variate::prelude::*;

use crate::harness::{LEN, heading, row, row_of, selected};

#[path = "../../examples/extras/eight_schools/model.rs"]
mod eight_schools;

const Y: [f64; 8] = [20.0, 5.0, -2.0, 9.0, 0.0, 3.0, 15.0, 11.0];
const SIGMA: [f64; 8] = [14.0, 9.0, 15.0, 12.0, 8.0, 10.0, 11.0, 17.0];

/// The same density, less its constant.
fn by_hand(y: &[f64], sigma: &[f64], at: &[f64], gradient: &mut [f64]) -> f64 {
    let (n, mu, tau) = (y.len(), at[y.len()], at[y.len() + 1].exp());
    let (mut total, mut by_mu, mut by_tau) = (
        at[n + 1] - mu * mu / 50.0 - (tau * tau / 25.0).ln_1p(),
        -mu / 25.0,
        -2.0 * tau / (25.0 + tau * tau),
    );
    for j in 0..n {
        let residual = (y[j] - mu - tau * at[j]) / sigma[j];
        let pull = residual / sigma[j];
        total -= 0.5 * (residual * residual + at[j] * at[j]);
        (gradient[j], by_mu, by_tau) = (pull * tau - at[j], by_mu + pull, by_tau + pull * at[j]);
    }
    (gradient[n], gradient[n + 1]) = (by_mu, by_tau * tau + 1.0);
    total
}

/// Both parameters are shared, or both have a value for each element.
fn beside_the_value<S: variate::Element, D: Gradients<f64, S>>(
    name: &str,
    build: impl Fn(&[f64], &[f64]) -> variate::Result<D>,
) {
    let stream = &mut Stream::new(1);
    for (kind, len) in [("shared", 1), ("per element", LEN)] {
        let [a, b] = [20.0, 2.0].map(|high| {
            Vec::from_iter(Uniform::new(0.5, high).unwrap().sample(stream, len).unwrap())
        });
        let d = build(&a, &b).unwrap();
        let x = Vec::from_iter(d.sample(stream, LEN / len).unwrap());
        let (mut by_value, mut by_a, mut by_b) = (vec![0.0; LEN], a.clone(), b.clone());
        row(
            &format!("gradient: {name}, {kind}"),
            0.4,
            &mut [
                &mut || {
                    _ = black_box(
                        d.log_prob_grad_into(&x, (&mut by_value, &mut by_a, &mut by_b)).unwrap(),
                    )
                },
                &mut || _ = black_box(d.log_prob_sum(&x).unwrap()),
            ],
        );
    }
}

pub fn run() {
    heading("gradients and fitting", ["variate", "the other"]);
    beside_the_value("normal", |a, b| Normal::new(a, b));
    beside_the_value("gamma", |a, b| Gamma::new(a, b));
    beside_the_value("beta", |a, b| Beta::new(a, b));
    beside_the_value("weibull", |a, b| Weibull::new(a, b));
    beside_the_value("negative binomial", |a, b| NegativeBinomial::from_mean(b, a));

    let mut model = eight_schools::Model::new(&Y, &SIGMA).unwrap();
    let points =
        Vec::from_iter(Normal::new(0.0, 1.0).unwrap().sample(&mut Stream::new(1), 10_000).unwrap());
    let (mut ours, mut other) = ([0.0; 10], [0.0; 10]);
    row_of(
        1000,
        "gradient: eight schools, by hand",
        0.25,
        &mut [
            &mut || {
                points.chunks(10).for_each(|at| {
                    _ = black_box(model.log_density(at, black_box(&mut ours)).unwrap())
                })
            },
            &mut || {
                points.chunks(10).for_each(|at| {
                    _ = black_box(by_hand(
                        black_box(&Y),
                        black_box(&SIGMA),
                        at,
                        black_box(&mut other),
                    ))
                })
            },
        ],
    );
    assert!(ours.iter().zip(other).all(|(ours, other)| (ours - other).abs() < 1e-12));

    let name = "fit: gamma, beside one log_prob_sum";
    if selected(name) {
        let gamma = Gamma::new(2.5, 1.5).unwrap();
        let x = gamma.sample(&mut Stream::new(1), 10_000_000).unwrap();
        row_of(
            x.len(),
            name,
            0.0,
            &mut [&mut || _ = black_box(Gamma::<f64>::fit(&x).unwrap()), &mut || {
                _ = black_box(gamma.log_prob_sum(&x).unwrap())
            }],
        );
    }
}
