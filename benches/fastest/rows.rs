//! The work of each row, for us and for the peers in Rust. `scripts/peers.py` has the same by name.

use std::hint::black_box;

use rand::{RngExt, SeedableRng, rngs::SmallRng};

use statrs::distribution::{self as st, Continuous, ContinuousCDF, Discrete};
use variate::prelude::*;
use variate::{Element, Float};

pub const LEN: usize = 65_536;

pub type Work<'a> = Box<dyn FnMut() + 'a>;

pub struct Row<'a> {
    pub name: &'static str,
    pub ours: Work<'a>,
    /// The same draws on `Stream::fast`.
    pub fast: Option<Work<'a>>,
    pub rand_distr: Option<Work<'a>>,
    pub statrs: Option<Work<'a>>,
}

/// The columns `a` in 0.5..20 and `b` in 0.5..2; values near the means of Normal(a, b), Gamma(a, b) and
/// Poisson(a); levels; and values for the standard normal and for Gamma(2.5, 1).
pub struct Inputs(pub [Vec<f64>; 8]);

impl Inputs {
    pub fn new() -> Self {
        let mut rng = SmallRng::seed_from_u64(1);
        let ranges = [0.5..20.0, 0.5..2.0, 0.3..2.0, 0.001..0.999, -3.0..3.0];
        let [a, b, ratio, level, z] = ranges.map(|range| {
            Vec::from_iter((0..LEN).map(|_| rng.random_range::<f64, _>(range.clone())))
        });
        let near =
            |mean: &dyn Fn(usize) -> f64| Vec::from_iter((0..LEN).map(|i| ratio[i] * mean(i)));
        let (normal, gamma, fixed) = (near(&|i| a[i]), near(&|i| a[i] / b[i]), near(&|_| 2.5));
        let counts = normal.iter().map(|x| x.round()).collect();
        Self([a, b, normal, gamma, counts, level, z, fixed])
    }
}

/// Fills a buffer that exists already.
fn each<'a, T: Default + Clone + 'a>(
    mut element: impl FnMut(&mut SmallRng, usize) -> T + 'a,
) -> Option<Work<'a>> {
    let (mut rng, mut out) = (SmallRng::seed_from_u64(1), vec![T::default(); LEN]);
    Some(Box::new(move || {
        black_box(&mut out)
            .iter_mut()
            .enumerate()
            .for_each(|(i, slot)| *slot = element(&mut rng, i))
    }))
}

fn shared<'a, T: Default + Clone + 'a>(
    peer: impl rand::distr::Distribution<T> + 'a,
) -> Option<Work<'a>> {
    each(move |rng, _| peer.sample(rng))
}

fn draws<'a, P: Float, S: Element>(
    name: &'static str,
    ours: variate::Result<impl Distribution<P, S> + Clone + 'a>,
    rand_distr: Option<Work<'a>>,
) -> Row<'a> {
    let ours = ours.unwrap();
    let on = |mut stream: Stream| -> Work<'a> {
        let (ours, mut out) = (ours.clone(), vec![S::default(); LEN]);
        Box::new(move || ours.sample_into(&mut stream, black_box(&mut out)).unwrap())
    };
    Row {
        name,
        ours: on(Stream::new(1)),
        fast: Some(on(Stream::fast(1))),
        rand_distr,
        statrs: None,
    }
}

/// `ours` takes the value and a buffer. statrs has f64 alone, so it gets f64 inputs in every row.
fn scores<'a, P: Float>(
    name: &'static str,
    x: &[P],

    mut ours: impl FnMut(&[P], &mut [P]) -> variate::Result<()> + 'a,
    statrs: Option<Work<'a>>,
) -> Row<'a> {
    let (x, mut out) = (x.to_vec(), x.to_vec());
    Row {
        name,
        ours: Box::new(move || ours(&x, black_box(&mut out)).unwrap()),
        fast: None,

        rand_distr: None,
        statrs,
    }
}

macro_rules! rows {
    ($name:ident, $float:ty) => {
        pub fn $name(Inputs(wide): &Inputs) -> Vec<Row<'_>> {
            use rand_distr as rd;
            let [a, b, x_normal, x_gamma, counts, level, z, x_fixed] = wide
                .each_ref()
                .map(|column| Vec::from_iter(column.iter().map(|&x| <$float>::from_f64(x))));
            let (one, at) = (1.0 as $float, move |column: usize, i: usize| wide[column][i]);
            let narrow = move |column: usize, i: usize| <$float>::from_f64(at(column, i));
            let (normals, gammas, poissons) = (
                Normal::new(&a, &b).unwrap(),
                Gamma::new(&a, &b).unwrap(),
                Poisson::new(&a).unwrap(),
            );
            let (normal, gamma) = (Normal::new(0.0, one).unwrap(), Gamma::new(2.5, one).unwrap());
            let (st_normal, st_gamma) = (st::Normal::standard(), st::Gamma::new(2.5, 1.0).unwrap());
            let (other_gammas, other_normal, other_gamma, mut by_b) =
                (gammas.clone(), normal.clone(), gamma.clone(), b.clone());
            vec![
                draws(
                    "uniform draws",
                    Uniform::new(0.0, one),
                    shared::<$float>(rd::StandardUniform),
                ),
                draws(
                    "Bernoulli(0.3) draws",
                    Bernoulli::new(0.3 * one).map(|coin| coin.with_dtype::<bool>()),
                    shared(rd::Bernoulli::new(0.3).unwrap()),
                ),
                draws(
                    "normal draws",
                    Ok(normal.clone()),
                    shared(rd::Normal::new(0.0, one).unwrap()),
                ),
                draws(
                    "exponential draws",
                    Exponential::new(one),
                    shared(rd::Exp::new(one).unwrap()),
                ),
                draws(
                    "gamma(2.5) draws",
                    Ok(gamma.clone()),
                    shared(rd::Gamma::new(2.5, one).unwrap()),
                ),
                draws(
                    "gamma draws, per element",
                    Ok(gammas.clone()),
                    each(move |rng, i| {
                        rng.sample(rd::Gamma::new(narrow(0, i), 1.0 / narrow(1, i)).unwrap())
                    }),
                ),
                draws(
                    "beta(2, 5) draws",
                    Beta::new(2.0, 5.0 * one),
                    shared(rd::Beta::new(2.0, 5.0 * one).unwrap()),
                ),
                draws(
                    "Poisson(4) draws",
                    Poisson::new(4.0 * one),
                    shared(rd::Poisson::new(4.0 * one).unwrap()),
                ),
                draws(
                    "Poisson(100) draws",
                    Poisson::new(100.0 * one),
                    shared(rd::Poisson::new(100.0 * one).unwrap()),
                ),
                draws(
                    "Poisson draws, per element",
                    Ok(poissons.clone()),
                    each(move |rng, i| rng.sample(rd::Poisson::new(narrow(0, i)).unwrap())),
                ),
                draws(
                    "binomial(100, 0.3) draws",
                    Binomial::new(100, 0.3 * one),
                    shared(rd::Binomial::new(100, 0.3).unwrap()),
                ),
                scores(
                    "normal log_prob, per element",
                    &x_normal,
                    move |x, out| normals.log_prob_into(x, out),
                    each(move |_, i| st::Normal::new(at(0, i), at(1, i)).unwrap().ln_pdf(at(2, i))),
                ),
                scores(
                    "gamma log_prob, per element",
                    &x_gamma,
                    move |x, out| gammas.log_prob_into(x, out),
                    each(move |_, i| st::Gamma::new(at(0, i), at(1, i)).unwrap().ln_pdf(at(3, i))),
                ),
                scores(
                    "Poisson log_prob, per element",
                    &counts,
                    move |x, out| poissons.log_prob_into(x, out),
                    each(move |_, i| st::Poisson::new(at(0, i)).unwrap().ln_pmf(at(4, i) as u64)),
                ),
                scores(
                    "gamma log_prob with gradients",
                    &x_gamma,
                    move |x, by_a| {
                        other_gammas.log_prob_grad_into(x, ((), by_a, &mut by_b)).map(drop)
                    },
                    None,
                ),
                scores(
                    "normal cdf",
                    &z,
                    move |x, out| normal.cdf_into(x, out),
                    each(move |_, i| st_normal.cdf(at(6, i))),
                ),
                scores(
                    "normal quantile",
                    &level,
                    move |p, out| other_normal.quantile_into(p, out),
                    each(move |_, i| st_normal.inverse_cdf(at(5, i))),
                ),
                scores(
                    "gamma(2.5) cdf",
                    &x_fixed,
                    move |x, out| gamma.cdf_into(x, out),
                    each(move |_, i| st_gamma.cdf(at(7, i))),
                ),
                scores(
                    "gamma(2.5) quantile",
                    &level,
                    move |p, out| other_gamma.quantile_into(p, out),
                    each(move |_, i| st_gamma.inverse_cdf(at(5, i))),
                ),
            ]
        }
    };
}

rows!(in_f32, f32);
rows!(in_f64, f64);
