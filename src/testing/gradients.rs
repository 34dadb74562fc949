//! Exact derivatives against differences of the functions that they are derivatives of.

use rand::RngExt;

use super::report::{Report, guarded, require};
use crate::api::params::Entry;
use crate::api::role::Role;
use crate::api::shell::{plan_sample, sample_into};
use crate::compose::transforms::onto_support;
use crate::linalg::{dot, length};
use crate::simd::scalar::exp;
use crate::tensor::Dense;
use crate::{
    AnyDistribution, DType, Element, ErrorKind, Grad, Gradient, Gradients, Quantity,
    RawDistribution, Result, Stream, Support, TailOp,
};

const DRAWS: usize = 8;

/// Checks the derivatives of a distribution against extrapolated differences, to about 1e-6, at some
/// of its own draws and along random directions.
///
/// The report has a check for each of `log_prob`, `log_cdf`, `log_sf` and `draws`, skipped where the
/// distribution lacks it. Parameters are moved with
/// [`replace_params`](RawDistribution::replace_params); one at the edge of its range is left out.
///
/// ```
/// use variate::{prelude::*, testing};
///
/// testing::check_gradients(&Truncated::above(Gamma::new(2.0, 3.0)?, 0.5)?).into_result()?;
/// # Ok::<(), variate::Error>(())
/// ```
pub fn check_gradients<S: Element>(distribution: &(impl Gradients<f64, S> + Clone)) -> Report {
    run(distribution, &mut distribution.clone())
}

/// Like [`check_gradients`], for a distribution by name, with its parameters as f64.
pub fn check_gradients_any(distribution: &AnyDistribution) -> Report {
    match distribution.with_param_dtype(DType::F64) {
        Ok(wide) => run(&wide, &mut wide.clone()),
        Err(error) => {
            let mut report = Report::new(distribution.name(), None);
            report.push("log_prob", Err(error));
            report
        }
    }
}

fn run(d: &dyn RawDistribution, moved: &mut dyn RawDistribution) -> Report {
    let mut report = Report::new(d.name(), None);
    for (name, of) in [
        ("log_prob", Quantity::LogProb),
        ("log_cdf", Quantity::LogCdf),
        ("log_sf", Quantity::LogSf),
        ("draws", Quantity::Draw),
    ] {
        report.push(name, guarded(|| check(d, moved, of)));
    }
    report
}

/// The estimate that is nearest to `exact`, of those at ever shorter steps. `None` if `f` is not finite
/// on both sides.
fn nearest_difference(exact: f64, f: &mut dyn FnMut(f64) -> Result<f64>) -> Result<Option<f64>> {
    let mut estimates = Vec::new();
    for step in [1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-7, 1e-8, 1e-9] {
        estimates.push(
            (8.0 * (f(step)? - f(-step)?) - (f(2.0 * step)? - f(-2.0 * step)?)) / (12.0 * step),
        );
    }
    Ok(estimates
        .into_iter()
        .filter(|estimate| estimate.is_finite())
        .min_by(|a, b| (a - exact).abs().total_cmp(&(b - exact).abs())))
}

fn compare(
    name: &str,
    slopes: &[f64],
    direction: &[f64],
    f: &mut dyn FnMut(f64) -> Result<f64>,
) -> Result<()> {
    let exact = dot(slopes, direction);
    let size: f64 = slopes.iter().zip(direction).map(|(slope, step)| (slope * step).abs()).sum();
    let Some(estimate) = nearest_difference(exact, f)? else { return Ok(()) };
    require!(
        (estimate - exact).abs() <= 1e-6 * (size + 1e-2),
        "along `{name}` the derivative is {exact}, but a difference gives {estimate}"
    );
    Ok(())
}

fn is_square(param: &Entry<'_>, value: &Dense) -> bool {
    param.rank >= 2 && value.lead().last() == Some(&value.width())
}

/// Takes from a change the part that moves the diagonal of a correlation matrix. Says whether `value` is its factor.
fn keep_unit_diagonal(value: &Dense, direction: &mut Dense) -> bool {
    let d = value.width();
    let is_factor = value.iter().enumerate().all(|(k, &own)| k % d <= k / d % d || own == 0.0);
    for (i, (steps, row)) in direction.chunks_mut(d).zip(value.chunks(d)).enumerate() {
        if is_factor {
            let along = dot(steps, row);
            steps.iter_mut().zip(row).for_each(|(step, own)| *step -= along * own);
        } else {
            steps[i % d] = 0.0;
        }
    }
    is_factor
}

/// A change of a parameter in proportion to it, which keeps a matrix symmetric or triangular.
fn direction(param: &Entry<'_>, value: &Dense, stream: &mut Stream) -> Result<Dense> {
    let (noise, d) =
        (Dense::from_fn(value.shape(), |_| stream.random_range(0.2..1.0))?, value.width());
    Dense::from_fn(value.shape(), |k| match value[k] {
        own if own.is_infinite() => 0.0,
        own if is_square(param, value) => {
            own * noise[k] * noise[k - k % (d * d) + k % d * d + k / d % d]
        }
        0.0 => noise[k],
        own => own * noise[k],
    })
}

fn check(d: &dyn RawDistribution, moved: &mut dyn RawDistribution, of: Quantity) -> Result<()> {
    let stream = &mut Stream::new(0);
    let (shape, source) =
        plan_sample(d.batch_shape(), d.event_shape(), stream.next_call(), &[DRAWS], None)?;
    let x = Dense::collect(&shape, |out| sample_into(d, source, out))?;
    let gradient = |weights: &Dense| {
        Grad::<f64>::new(d, of, x.tensor()).weighted_by(Some(weights.tensor())).sum()
    };
    // A draw moves so that its cdf stays the same.
    let (quantity, scores) =
        (if of == Quantity::Draw { Quantity::LogCdf } else { of }, d.scores(&x.tensor())?);
    let own = d.quantities(quantity, &x)?;
    let weights = Dense::from_fn(own.shape(), |i| {
        if own[i].is_finite() { stream.random_range(0.5..1.5) } else { 0.0 }
    })?;
    let Gradient { x: by_value, params, .. } = gradient(&weights)?;
    // A draw stays on a mass, whatever the cdf does there.
    let masses =
        if of == Quantity::Draw { d.masses(&x.tensor())? } else { Dense::zeros(own.shape())? };
    let total = |d: &dyn RawDistribution, x: &Dense| {
        let terms = match of {
            Quantity::Draw => d
                .tails(TailOp::Cdf, &x.tensor())?
                .mapped(|i, cdf| -cdf * exp(-scores[i]) * (1.0 - masses[i])),
            _ => d.quantities(of, x)?,
        };
        Ok(terms
            .iter()
            .zip(&*weights)
            .filter(|pair| *pair.1 != 0.0)
            .map(|(term, weight)| term * weight)
            .sum::<f64>())
    };

    // A mass at a point that a parameter moves has no difference.
    let is_pinned = |role: Role| {
        matches!(d.support(), Support::Atoms(_))
            || matches!(d.support(), Support::Mixed(..)) && role == Role::Bound
    };
    for (param, (name, slopes)) in
        d.params().floats().zip(params).filter(|pair| !is_pinned(pair.0.role))
    {
        let value = Dense::of(&param.value)?;
        let mut direction = direction(param, &value, stream)?;
        let mut takes = |value: Dense| moved.replace_params(&[(&name, value.tensor())]).is_ok();
        // A correlation matrix or its factor is known by what it refuses.
        let is_unit = is_square(param, &value) && !takes(value.map(|_, own| 1.001 * own)?);
        let is_unit_factor = is_unit && keep_unit_diagonal(&value, &mut direction);
        compare(&name, &slopes.into_raw_vec_and_offset().0, &direction, &mut |step| {
            let mut next = value.map(|i, own| own + step * direction[i])?;
            for row in next.chunks_mut(value.width().max(1)).filter(|_| is_unit_factor) {
                let size = length(row);
                row.iter_mut().for_each(|own| *own /= size);
            }
            match moved.replace_params(&[(&name, next.tensor())]) {
                Err(error) if error.kind() == ErrorKind::Parameter => Ok(f64::NAN),
                result => result.and_then(|()| total(moved, &x)),
            }
        })?;
        moved.replace_params(&[(&name, value.tensor())])?;
    }
    // The value moves in unconstrained space, so that it stays in the support.
    if let Some(transform) = onto_support(d).ok().filter(|_| of != Quantity::Draw) {
        let (free, upstream) =
            (transform.preimages(&x)?, Dense::of(&crate::AsTensor::as_tensor(&by_value))?);
        let slopes = transform.gradients(
            None,
            [&free, &upstream, &transform.log_jacobians(&free)?.mapped(|_, _| 0.0)],
        )?;
        let direction = Dense::from_fn(free.shape(), |_| stream.random_range(-1.0..1.0))?;
        compare("x", &slopes, &direction, &mut |step| {
            total(d, &transform.images(&free.map(|i, own| own + step * direction[i])?)?)
        })?;
    }
    Ok(())
}
