//! One draw or a few scores at a time, with ChaCha8 on both sides and every parameter hidden from the optimiser.

use std::hint::black_box as hide;

use rand::distr::weighted::WeightedIndex;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use statrs::distribution::{self as st, Continuous};
use variate::prelude::*;

use crate::harness::{heading, row_of};

const CALLS: usize = 2000;

fn compare<A, B>(
    name: &str,
    mut ours: impl FnMut() -> variate::Result<A>,
    mut peer: impl FnMut() -> B,
) {
    row_of(
        CALLS,
        &format!("small: {name}"),
        0.33,
        &mut [&mut || (0..CALLS).for_each(|_| _ = hide(ours().unwrap())), &mut || {
            (0..CALLS).for_each(|_| _ = hide(peer()))
        }],
    );
}

pub fn run() {
    heading("small calls", ["variate", "peer"]);
    let (stream, rng) = (&mut Stream::new(1), &mut ChaCha8Rng::seed_from_u64(1));
    let kept = (Normal::new(1.0, 2.0).unwrap(), rand_distr::Normal::new(1.0, 2.0).unwrap());
    compare(
        "a draw of a kept normal",
        || hide(&kept.0).sample_one(stream),
        || rng.sample(hide(&kept.1)),
    );
    let kept = (Gamma::new(2.5, 2.0).unwrap(), rand_distr::Gamma::new(2.5, 0.5).unwrap());
    compare(
        "a draw of a kept gamma",
        || hide(&kept.0).sample_one(stream),
        || rng.sample(hide(&kept.1)),
    );

    macro_rules! draw {
        ($name:literal, $ours:expr, $peer:expr) => {
            compare(
                concat!("a draw of a new ", $name),
                || $ours?.sample_one(stream),
                || rng.sample($peer.unwrap()),
            )
        };
    }
    let weights = [0.1, 0.4, 0.3, 0.2];
    draw!(
        "normal",
        Normal::new(hide(1.0), hide(2.0)),
        rand_distr::Normal::new(hide(1.0), hide(2.0))
    );
    draw!("exponential", Exponential::new(hide(2.0)), rand_distr::Exp::new(hide(2.0)));
    draw!("gamma", Gamma::new(hide(2.5), hide(2.0)), rand_distr::Gamma::new(hide(2.5), hide(0.5)));
    draw!("Poisson", Poisson::new(hide(37.0)), rand_distr::Poisson::new(hide(37.0)));
    draw!(
        "binomial",
        Binomial::new(hide(500), hide(0.2)),
        rand_distr::Binomial::new(hide(500), hide(0.2))
    );
    draw!("categorical of 4", Categorical::new(hide(weights)), WeightedIndex::new(hide(weights)));

    compare(
        "a score of a new normal",
        || Normal::new(hide(1.0), hide(2.0))?.log_prob_one(hide(0.3)),
        || st::Normal::new(hide(1.0), hide(2.0)).unwrap().ln_pdf(hide(0.3)),
    );
    compare(
        "a score of a new gamma",
        || Gamma::new(hide(2.5), hide(2.0))?.log_prob_one(hide(0.3)),
        || st::Gamma::new(hide(2.5), hide(2.0)).unwrap().ln_pdf(hide(0.3)),
    );
    let values = [0.3, 1.1, 2.0, 0.7, 1.9, 3.2, 0.9, 1.4];
    compare(
        "8 scores of a new normal",
        || Normal::new(hide(1.0), hide(2.0))?.log_prob_sum(hide(&values)),
        || {
            let peer = st::Normal::new(hide(1.0), hide(2.0)).unwrap();
            hide(&values).iter().map(|&x| peer.ln_pdf(x)).sum::<f64>()
        },
    );
}
