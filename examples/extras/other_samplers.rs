//! Puts the samplers of rand_distr and statrs to the harness, at ordinary and at hard parameters.
//!
//! `cargo run -p variate-extras --example other_samplers`

use std::error::Error;
use std::io::{Write, stdout};

use rand::distr::Distribution as Sampler;
use rand_distr as rd;
use statrs::distribution as st;
use statrs::distribution::ContinuousCDF;
use variate::prelude::*;
use variate::testing::{Report, check_sampler, from_cdf};
use variate::{Element, Support};

fn judge<T: Element>(sampler: impl Sampler<T>, law: &impl RawDistribution) -> Report {
    check_sampler(|rng| sampler.sample(rng), law)
}

/// Each sampler's constructor as it is written, and its report.
macro_rules! trials {
    ($($draw:ty: $sampler:expr => $law:expr;)*) => {
        [$((stringify!($sampler), stringify!($draw), judge::<$draw>($sampler?, &$law?))),*]
    };
}

fn main() -> Result<(), Box<dyn Error>> {
    let own_cdf = st::Gamma::new(2.5, 1.0)?;
    let trials = trials! {
        f64: rd::Normal::new(0.0, 1.0) => Normal::new(0.0, 1.0);
        f32: rd::Normal::new(0.0, 1.0) => Normal::new(0.0, 1.0);
        f64: rd::Exp::new(2.0) => Exponential::new(2.0);
        f64: rd::Gamma::new(2.5, 1.0) => Gamma::new(2.5, 1.0);
        f64: rd::Gamma::new(0.01, 1.0) => Gamma::new(0.01, 1.0);
        f64: rd::Gamma::new(1e15, 1.0) => Gamma::new(1e15, 1.0);
        f32: rd::Gamma::new(1e7, 1.0) => Gamma::new(1e7, 1.0);
        f64: rd::Beta::new(2.0, 5.0) => Beta::new(2.0, 5.0);
        f64: rd::Beta::new(0.001, 0.001) => Beta::new(0.001, 0.001);
        f64: rd::StudentT::new(3.0) => StudentT::new(3.0, 0.0, 1.0);
        f64: rd::StudentT::new(0.01) => StudentT::new(0.01, 0.0, 1.0);
        f64: rd::Cauchy::new(0.0, 1.0) => Cauchy::new(0.0, 1.0);
        f64: rd::Weibull::new(1.0, 0.5) => Weibull::new(0.5, 1.0);
        f64: rd::SkewNormal::new(0.0, 1.0, 5.0) => SkewNormal::new(0.0, 1.0, 5.0);
        f64: rd::InverseGaussian::new(1.0, 2.0) => InverseGaussian::new(1.0, 2.0);
        f64: rd::InverseGaussian::new(1.0, 1e-8) => InverseGaussian::new(1.0, 1e-8);
        f64: rd::Poisson::new(3.0) => Poisson::new(3.0);
        f64: rd::Poisson::new(1e3) => Poisson::new(1e3);
        f64: rd::Poisson::new(1e15) => Poisson::new(1e15);
        u64: rd::Binomial::new(20, 0.3) => Binomial::new(20, 0.3);
        u64: rd::Binomial::new(1000, 0.3) => Binomial::new(1000, 0.3);
        u64: rd::Binomial::new(1 << 52, 1e-15) => Binomial::new(1i64 << 52, 1e-15);
        u64: rd::Geometric::new(0.2) => Geometric::new(0.2);
        u64: rd::Geometric::new(1e-9) => Geometric::new(1e-9);
        u64: rd::Hypergeometric::new(500, 200, 100) => Hypergeometric::new(500, 200, 100);
        f64: st::Normal::new(0.0, 1.0) => Normal::new(0.0, 1.0);
        f64: st::Exp::new(2.0) => Exponential::new(2.0);
        f64: st::Gamma::new(2.5, 1.0) => Ok::<_, variate::Error>(from_cdf(Support::NON_NEGATIVE, |x| own_cdf.cdf(x)));
        f64: st::Gamma::new(0.01, 1.0) => Gamma::new(0.01, 1.0);
        f64: st::Beta::new(2.0, 5.0) => Beta::new(2.0, 5.0);
        f64: st::Beta::new(0.001, 0.001) => Beta::new(0.001, 0.001);
        f64: st::StudentsT::new(0.0, 1.0, 3.0) => StudentT::new(3.0, 0.0, 1.0);
        f64: st::Laplace::new(0.0, 1.0) => Laplace::new(0.0, 1.0);
        f64: st::Gumbel::new(0.0, 1.0) => Gumbel::new(0.0, 1.0);
        f64: st::Levy::new(0.0, 1.0) => Levy::new(0.0, 1.0);
        f64: st::Poisson::new(3.0) => Poisson::new(3.0);
        f64: st::Poisson::new(30.0) => Poisson::new(30.0);
        f64: st::Poisson::new(1e15) => Poisson::new(1e15);
        u64: st::Binomial::new(0.3, 20) => Binomial::new(20, 0.3);
        u64: st::NegativeBinomial::new(2.5, 0.4) => NegativeBinomial::new(2.5, 0.4);
        u64: st::Hypergeometric::new(500, 200, 100) => Hypergeometric::new(500, 200, 100);
    };
    let mut out = stdout().lock();
    for (sampler, dtype, report) in trials {
        writeln!(
            out,
            "{}  {sampler} as {dtype}",
            if report.passed() { "passed" } else { "FAILED" }
        )?;
        report.failures().try_for_each(|(check, why)| writeln!(out, "        {check}: {why}"))?;
    }
    Ok(())
}
