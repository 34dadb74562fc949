//! Every family that rand_distr or statrs also has, with shared parameters, in f64; and tails.

use std::hint::black_box;

use rand_distr as rd;
use statrs::distribution::{self as st, Continuous, ContinuousCDF, Discrete};
use variate::prelude::*;
use variate::{Element, Result};

use crate::core::{draws, uniforms};
use crate::harness::{LEN, heading, row};

/// Both sides score our draws, one after another for the peer.
fn scores<S: Element>(ours: &impl Distribution<f64, S>, peer: impl Fn(S) -> f64) {
    let x = ours.sample(&mut Stream::new(1), LEN).unwrap().into_raw_vec_and_offset().0;
    elementwise(
        &format!("{} log_prob", ours.name()),
        1.0,
        &x,
        |x, out| ours.log_prob_into(x, out),
        peer,
    );
}

fn elementwise<S: Element>(
    name: &str,
    target: f64,
    x: &[S],
    ours: impl Fn(&[S], &mut [f64]) -> Result<()>,
    peer: impl Fn(S) -> f64,
) {
    let (mut out, mut peer_out) = (vec![0.0; LEN], vec![0.0; LEN]);
    row(
        name,
        target,
        &mut [&mut || ours(x, black_box(&mut out)).unwrap(), &mut || {
            black_box(&mut peer_out).iter_mut().zip(x).for_each(|(out, &x)| *out = peer(x));
        }],
    );
}

/// Each line is ours, the peer for draws (rand_distr's where it has one), and statrs's density.
macro_rules! families {
    ($($ours:expr, $sampler:expr => $drawn:ty $(, $method:ident($value:ty) $scorer:expr)?;)*) => {
        heading("each family's draws", ["variate", "peer"]);
        $({
            let ours = $ours.unwrap();
            draws::<_, _, $drawn>(ours.name(), 1.0, &ours, $sampler.unwrap());
        })*
        heading("each family's scores", ["variate", "statrs"]);
        $($({
            let peer = $scorer.unwrap();
            scores(&$ours.unwrap(), |x| peer.$method(x as $value));
        })?)*
    };
}

pub fn run() {
    let (weights, always) = ([1.0, 4.0, 2.0, 0.5, 3.0, 1.5, 6.0, 2.0], Ok::<_, ()>);
    families! {
        Normal::new(1.0, 2.0), rd::Normal::new(1.0, 2.0) => f64, ln_pdf(f64) st::Normal::new(1.0, 2.0);
        LogNormal::new(1.0, 0.5), rd::LogNormal::new(1.0, 0.5) => f64, ln_pdf(f64) st::LogNormal::new(1.0, 0.5);
        SkewNormal::new(0.0, 1.0, 3.0), rd::SkewNormal::new(0.0, 1.0, 3.0) => f64;
        Uniform::new(1.0, 3.0), rd::Uniform::new(1.0, 3.0) => f64, ln_pdf(f64) st::Uniform::new(1.0, 3.0);
        Triangular::new(0.0, 1.0, 3.0), rd::Triangular::new(0.0, 3.0, 1.0) => f64, ln_pdf(f64) st::Triangular::new(0.0, 3.0, 1.0);
        Exponential::new(2.0), rd::Exp::new(2.0) => f64, ln_pdf(f64) st::Exp::new(2.0);
        Gamma::new(2.5, 2.0), rd::Gamma::new(2.5, 0.5) => f64, ln_pdf(f64) st::Gamma::new(2.5, 2.0);
        InverseGamma::new(2.5, 2.0), st::InverseGamma::new(2.5, 2.0) => f64, ln_pdf(f64) st::InverseGamma::new(2.5, 2.0);
        ChiSquared::new(5.0), rd::ChiSquared::new(5.0) => f64, ln_pdf(f64) st::ChiSquared::new(5.0);
        Chi::new(5.0), st::Chi::new(5) => f64, ln_pdf(f64) st::Chi::new(5);
        Beta::new(2.0, 5.0), rd::Beta::new(2.0, 5.0) => f64, ln_pdf(f64) st::Beta::new(2.0, 5.0);
        StudentT::new(5.0, 0.0, 1.0), rd::StudentT::new(5.0) => f64, ln_pdf(f64) st::StudentsT::new(0.0, 1.0, 5.0);
        FisherF::new(5.0, 12.0), rd::FisherF::new(5.0, 12.0) => f64, ln_pdf(f64) st::FisherSnedecor::new(5.0, 12.0);
        Cauchy::new(0.0, 2.0), rd::Cauchy::new(0.0, 2.0) => f64, ln_pdf(f64) st::Cauchy::new(0.0, 2.0);
        Laplace::new(0.0, 2.0), st::Laplace::new(0.0, 2.0) => f64, ln_pdf(f64) st::Laplace::new(0.0, 2.0);
        Gumbel::new(0.0, 2.0), rd::Gumbel::new(0.0, 2.0) => f64, ln_pdf(f64) st::Gumbel::new(0.0, 2.0);
        Levy::new(0.0, 2.0), st::Levy::new(0.0, 2.0) => f64, ln_pdf(f64) st::Levy::new(0.0, 2.0);
        Weibull::new(1.5, 2.0), rd::Weibull::new(2.0, 1.5) => f64, ln_pdf(f64) st::Weibull::new(1.5, 2.0);
        Frechet::new(1.5, 2.0), rd::Frechet::new(0.0, 2.0, 1.5) => f64;
        Pareto::new(3.0, 2.0), rd::Pareto::new(2.0, 3.0) => f64, ln_pdf(f64) st::Pareto::new(2.0, 3.0);
        InverseGaussian::new(1.0, 2.0), rd::InverseGaussian::new(1.0, 2.0) => f64;
        Delta::new(1.0), st::Dirac::new(1.0) => f64;
        Empirical::new(weights), always(st::Empirical::from_iter(weights)) => f64;
        Bernoulli::new(0.3), rd::Bernoulli::new(0.3) => bool, ln_pmf(u64) st::Bernoulli::new(0.3);
        Binomial::new(100, 0.3), rd::Binomial::new(100, 0.3) => u64, ln_pmf(u64) st::Binomial::new(0.3, 100);
        Poisson::new(4.0), rd::Poisson::new(4.0) => f64, ln_pmf(u64) st::Poisson::new(4.0);
        Geometric::new(0.2), rd::Geometric::new(0.2) => u64, ln_pmf(u64) st::Geometric::new(0.2).map(FromZero);
        NegativeBinomial::new(5.0, 0.4), st::NegativeBinomial::new(5.0, 0.4) => u64, ln_pmf(u64) st::NegativeBinomial::new(5.0, 0.4);
        Hypergeometric::new(500, 200, 60), rd::Hypergeometric::new(500, 200, 60) => u64, ln_pmf(u64) st::Hypergeometric::new(500, 200, 60);
        DiscreteUniform::new(1, 100), rd::Uniform::new_inclusive(1, 100) => i32, ln_pmf(i64) st::DiscreteUniform::new(1, 100);
        Zipf::new(100_000, 1.2), rd::Zipf::new(1e5, 1.2) => f64;
        Categorical::new(weights), rd::weighted::WeightedAliasIndex::new(weights.to_vec()) => usize, ln_pmf(u64) st::Categorical::new(&weights);
    }

    heading("tails", ["variate", "statrs"]);
    let p = uniforms::<f64>(1, 0.0, 1.0);
    tails(&p, Normal::new(1.0, 2.0).unwrap(), st::Normal::new(1.0, 2.0).unwrap(), [6.0, 4.0]);
    tails(&p, Gamma::new(2.5, 2.0).unwrap(), st::Gamma::new(2.5, 2.0).unwrap(), [2.0, 3.0]);
}

fn tails(p: &[f64], ours: impl Tails<f64>, peer: impl ContinuousCDF<f64, f64>, targets: [f64; 2]) {
    let (name, x) = (ours.name(), ours.quantile(p).unwrap().into_raw_vec_and_offset().0);
    elementwise(
        &format!("{name} cdf"),
        targets[0],
        &x,
        |x, out| ours.cdf_into(x, out),
        |x| peer.cdf(x),
    );
    elementwise(
        &format!("{name} quantile"),
        targets[1],
        p,
        |p, out| ours.quantile_into(p, out),
        |p| peer.inverse_cdf(p),
    );
}

/// statrs counts the success too.
struct FromZero(st::Geometric);

impl FromZero {
    fn ln_pmf(&self, failures: u64) -> f64 {
        self.0.ln_pmf(failures + 1)
    }
}
