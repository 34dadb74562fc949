//! Derivatives and fits of a distribution by name.

use super::wrappers::{Given, is_wrapper};
use super::{AnyDistribution, FamilyInfo};
use crate::api::censoring::CensoredData;
use crate::api::gradient::ext::{Grad, Gradient, draw_with_gradient, drawn_score_gradient};
use crate::api::gradient::request::Quantity;
use crate::drivers::instance::Form;
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::fit::{Fit, Fitted};
use crate::random::Stream;
use crate::tensor::{AnyInput, AnyTensor, AsShape};

/// Derivatives are f64, whatever the dtype of the parameters. See [`GradientsExt`](crate::GradientsExt).
impl AnyDistribution {
    /// The sum of `log_prob`, and its derivatives.
    pub fn log_prob_grad<K>(&self, value: impl AnyInput<K>) -> Result<Gradient<f64>> {
        self.grad(Quantity::LogProb, &value)?.sum()
    }

    /// Derivatives of any quantity at some values: weighted or not, summed or for each.
    pub fn grad<'a, K>(
        &'a self,
        of: Quantity,
        value: &'a impl AnyInput<K>,
    ) -> Result<Grad<'a, f64>> {
        Ok(Grad::new(self, of, value.try_as_tensor()?))
    }

    /// A request for the gradient of `log_prob_censored`.
    pub fn grad_censored<'a>(&'a self, data: &'a CensoredData) -> Grad<'a, f64> {
        Grad::censored(self, data)
    }

    /// The draws of `sample`, and the derivatives of each of their elements in the parameters.
    pub fn sample_with_grad(
        &self,
        stream: &mut Stream,
        shape: impl AsShape,
    ) -> Result<(AnyTensor, Gradient<f64>)> {
        let draws = self.sample(stream, shape)?;
        draw_with_gradient(self, &draws.as_tensor()?).map(|gradient| (draws, gradient))
    }

    /// The draws and scores of `sample_and_log_prob`, and the derivatives of each score through its draw.
    pub fn sample_and_log_prob_with_grad(
        &self,
        stream: &mut Stream,
        shape: impl AsShape,
    ) -> Result<(AnyTensor, AnyTensor, Gradient<f64>)> {
        let source = stream.peek_call();
        let (draws, scores) = self.sample_and_log_prob(stream, shape)?;
        let gradient = drawn_score_gradient(self, source, draws.as_tensor()?)?;
        Ok((draws, scores, gradient))
    }

    /// [`Fit::run`] for the family of this name, with f64 parameters unless the fit says otherwise.
    pub fn fit(family: &str, fit: &Fit<'_>) -> Result<Fitted<Self>> {
        fit.family(fittable(family)?, fit.dtype(None)?)?
            .try_map(|instance| Ok(Self::of_instance(instance)))
    }

    /// [`Fit::run_mixture`] for a family by name.
    pub fn fit_mixture(family: &str, components: usize, fit: &Fit<'_>) -> Result<Fitted<Self>> {
        fit.mixture(fittable(family)?, components, fit.dtype(None)?)?.try_map(
            |(weights, instance)| {
                Self::assemble(
                    "mixture",
                    vec![
                        ("probs", Given::Tensor(weights)),
                        ("components", Given::One(Self::of_instance(instance))),
                    ],
                    DType::F64,
                )
            },
        )
    }
}

fn fittable(family: &str) -> Result<&'static [Form]> {
    match is_wrapper(family) {
        true => {
            Err(error!(Unsupported, "{family}: a wrapper is fitted from its spec, by `fit_spec`"))
        }
        false => FamilyInfo::find(family).map(|family| family.0),
    }
}
