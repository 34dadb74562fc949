//! `mu ~ Normal(0, 5)`, `tau ~ HalfCauchy(5)`, `z ~ Normal(0, 1)`, `y ~ Normal(mu + tau z, sigma)`.

use variate::{Result, prelude::*};

#[derive(Clone, Debug)]
pub struct Model {
    y: Vec<f64>,
    /// That of each `z`, and then of `mu`.
    prior: Normal,
    tau_prior: HalfCauchy,
    likelihood: Normal,
    theta: Vec<f64>,
    by_theta: Vec<f64>,
}

impl Model {
    pub fn new(y: &[f64], sigma: &[f64]) -> Result<Self> {
        let prior = Normal::new(0.0, [vec![1.0; y.len()], vec![5.0]].concat())?;
        let (tau_prior, likelihood) = (HalfCauchy::new(5.0)?, Normal::new(y, sigma)?);
        Ok(Self { y: y.into(), prior, tau_prior, likelihood, theta: y.into(), by_theta: y.into() })
    }

    /// The log density at each `z`, `mu` and `ln tau`, whose gradient it writes. It allocates nothing.
    pub fn log_density(&mut self, at: &[f64], gradient: &mut [f64]) -> Result<f64> {
        let n = self.y.len();
        let (mu, log_tau, tau, mut by_tau) = (at[n], at[n + 1], at[n + 1].exp(), 0.0);
        self.theta.iter_mut().zip(at).for_each(|(theta, z)| *theta = mu + tau * z);
        self.likelihood.set_param("loc", &self.theta)?;
        let total =
            self.likelihood.log_prob_grad_into(&self.y, ((), &mut self.by_theta[..], ()))?
                + self.prior.log_prob_grad_into(&at[..=n], (&mut gradient[..=n], (), ()))?
                + self.tau_prior.log_prob_grad_into(tau, (&mut by_tau, ()))?;
        // The chain rule, through theta and then tau, whose log-Jacobian is `log_tau`.
        for (j, by_theta) in self.by_theta.iter().enumerate() {
            gradient[j] += by_theta * tau;
            gradient[n] += by_theta;
            by_tau += by_theta * at[j];
        }
        gradient[n + 1] = by_tau * tau + 1.0;
        Ok(total + log_tau)
    }
}
