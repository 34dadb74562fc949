//! A [`Dependence`] as a family of uniforms.

use ndarray::ArrayD;

use crate::api::ext::scored;
use crate::api::gradient::ext::Gradients;
use crate::api::operations::TailOp;
use crate::define::task::Estimator;
use crate::drivers::joint::faces::finite;
use crate::drivers::joint::prepared::Dependence;
use crate::dtype::{Element, Float};
use crate::families::toolkit::*;
use crate::tensor::AsTensor;

/// A distribution of vectors whose elements are each uniform from 0 to 1. [`Joined`](crate::Joined) gives it other
/// marginals.
pub trait Copula<P: Float = f64>: Gradients<P, P> {
    /// The chance that no element exceeds that of `x`. The Gaussian and the t copula have it in two dimensions.
    fn cdf<V: Element>(&self, x: impl AsTensor<V>) -> Result<ArrayD<P>>
    where
        Self: Sized,
    {
        scored(self, x.as_tensor(), |d, x, out| d.write_tail(TailOp::Cdf, x, out))
    }
}

/// Gives a copula's type its abilities.
macro_rules! abilities {
    ($type:ident) => {
        impl<P: crate::Float> crate::Copula<P> for $type<P> {}
        impl<P: crate::Float> crate::Moments<P> for $type<P> {}
        impl<P: crate::Float> crate::define::typed::Estimable for $type<P> {}
    };
}
pub(in crate::families) use abilities;

/// What a copula has as a family.
pub(in crate::families) trait Formulas: Dependence + 'static {
    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)>;
    fn covariance(&self, at: &At<'_>, i: usize, j: usize) -> f64;
    fn entropy(&self, at: &At<'_>) -> Option<f64>;
    /// Whether the density is 0 on a part of the cube, towards its lower corner.
    fn has_edge(&self, _: &At<'_>) -> bool {
        false
    }
    /// The parameters at which a fit starts, from the correlations of the data's normal scores.
    fn start(task: &Task<'_>, correlation: Dense) -> Result<Vec<Dense>>;
}

pub(in crate::families) struct OnCube<T>(pub T);

fn logits(events: &mut [f64]) {
    events
        .iter_mut()
        .for_each(|u| *u = if (0.0..=1.0).contains(u) { of::logit(*u) } else { f64::NAN });
}

impl<T: Formulas> Joint for OnCube<T> {
    fn support(&self) -> Support {
        Support::UNIT_INTERVAL
    }

    fn dependence(&self) -> Option<&(dyn Dependence + 'static)> {
        Some(&self.0)
    }

    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)> {
        self.0.prepare(given)
    }

    fn log_prob(&self, at: &At<'_>, events: &mut [f64], out: &mut [f64]) -> Result<()> {
        logits(events);
        <dyn Dependence>::scores(&self.0, at, events, out)
    }

    fn gradient(
        &self,
        at: &At<'_>,
        events: &mut [f64],
        weights: &[f64],
        out: &mut [&mut [f64]],
    ) -> Result<()> {
        // On a face, the derivative is that just inside.
        let inside = |i: usize| events[i].clamp(1e-300, 1f64.next_down());
        let (uniforms, mut own) = (
            Dense::from_fn(&[events.len()], inside)?,
            Dense::from_fn(&[events.len()], |i| finite(of::logit(inside(i))))?,
        );
        self.0.slopes(at, &mut own, weights, out)?;
        events
            .iter_mut()
            .zip(&*own)
            .zip(&*uniforms)
            .for_each(|((slot, slope), u)| *slot = slope / u / (1.0 - u));
        Ok(())
    }

    /// Draws stay inside the open cube, and above any edge, when they are rounded.
    fn sample(&self, frame: &Frame<'_>, source: Source) -> Result<Dense> {
        let (least, most) = (-frame.dtype().next_down(0.0), frame.dtype().next_down(1.0));
        let draws =
            self.0.draws(frame, source)?.mapped(|_, logit| of::sigmoid(logit).clamp(least, most));
        let dtype = frame.dtype();
        frame.update(draws, &|at, events| {
            if !self.0.has_edge(at) {
                return Ok(());
            }
            let (mut rounded, mut score) = (vec![0.0; at.width()], [0.0]);
            for event in events.chunks_mut(at.width()) {
                // The steps double, and end at the upper corner at the latest.
                for lift in
                    std::iter::successors(Some(1.0 - most), |lift| Some(2.0 * lift)).take(100)
                {
                    rounded.iter_mut().zip(&*event).for_each(|(slot, &u)| *slot = dtype.round(u));
                    self.log_prob(at, &mut rounded, &mut score)?;
                    if score[0] > f64::NEG_INFINITY {
                        break;
                    }
                    event.iter_mut().for_each(|u| *u = (*u + *u * lift).min(most));
                }
            }
            Ok(())
        })
    }

    fn summary(&self, at: &At<'_>, summary: Summary, _: usize) -> Option<f64> {
        match summary {
            Mode => None,
            Entropy => self.0.entropy(at),
            _ => <crate::Uniform>::forms()[0].summary(&[0.0, 1.0], summary),
        }
    }

    fn covariance(&self, at: &At<'_>, i: usize, j: usize) -> Option<f64> {
        Some(self.0.covariance(at, i, j))
    }

    fn estimator(&self) -> Option<Estimator> {
        Some(|task| task.start(T::start(task, normal_correlations(task)?)?))
    }
}

/// The correlations of the normal quantiles of the data, a little shrunk, so that they are positive definite.
fn normal_correlations(task: &Task<'_>) -> Result<Dense> {
    task.check()?;
    let x = Dense::of(&task.data.values)?;
    let d = x.width();
    if let Some(row) =
        task.data.rows().find(|row| x[row * d..][..d].iter().any(|&u| u == 0.0 || u == 1.0))
    {
        return Err(error!(
            Value,
            "row {row} is on a face of the cube; divide ranks by one more than the number of rows"
        ));
    }
    task.check_varying(&x)?;
    let score = |k: usize, u: f64| match task.data.weight(k / d) > 0.0 {
        true => crate::special::gaussian::normal_quantile_at(TailMass::new(u, false)),
        false => 0.0,
    };
    let sums = scatter_matrix(
        &x.mapped(score),
        (0..task.data.len()).map(|row| task.data.weight(row)),
        d,
        0.0,
    )?;
    Dense::from_fn(&[d, d], |k| match ((k / d).max(k % d), (k / d).min(k % d)) {
        (i, j) if i == j => 1.0,
        (i, j) => 0.999 * sums[i * d + j] / (sums[i * d + i] * sums[j * d + j]).sqrt().max(1e-300),
    })
}

/// The logit of `exp(-w)`, from the log of `w`.
pub(in crate::families) fn logit_of_depth(ln_w: f64) -> f64 {
    if ln_w < -40.0 { -ln_w } else { -exp(ln_w) - of::ln_1m_exp(-exp(ln_w)) }
}
