//! The fits of the multivariate normal and the Dirichlet.

use super::columns::{Estimate, Task};
use super::observations::{no_maximum, stalled};
use crate::distribution::{Moment, RawDistribution, Support};
use crate::error::{Result, error};
use crate::families::weights::rest_of;
use crate::linalg::{Definiteness, Lower, add_outer, cholesky, dot, scatter_matrix, transposed};
use crate::simd::scalar::ln;
use crate::special::polygamma::{polygamma_gap, trigamma, trigamma_excess};
use crate::tensor::Dense;

/// The weighted mean of a function of each element of the rows.
fn means(task: &Task<'_>, x: &Dense, f: impl Fn(usize, f64) -> f64) -> Result<Dense> {
    let (d, total) = (x.width(), task.data.total());
    let mut sums = Dense::zeros(&[d])?;
    task.data.rows().for_each(|row| {
        (0..d).for_each(|i| sums[i] += task.data.weight(row) / total * f(i, x[row * d + i]))
    });
    Ok(sums)
}

fn check_varying(task: &Task<'_>, x: &Dense) -> Result<()> {
    let (mut rows, d) = (task.data.rows(), x.width());
    match rows.next().is_some_and(|first| rows.all(|row| x[row * d..][..d] == x[first * d..][..d]))
    {
        true => Err(error!(Value, "the data are constant, so the likelihood has no maximum")),
        false => Ok(()),
    }
}

pub(super) fn normal(task: &Task<'_>) -> Result<Estimate> {
    let (x, total) = (Dense::of(&task.data.values)?, task.data.total());
    let (d, rough) = (x.width(), means(task, &x, |_, x| x)?);
    // A second pass takes out the rounding of the first.
    let mean = means(task, &x, |i, x| x - rough[i])?.mapped(|i, shift| rough[i] + shift);
    let loc = task.fixed[0].as_ref().map_or(Ok(mean), Dense::try_clone)?;
    let free = [d, d * (d + 1) / 2]
        .into_iter()
        .zip(task.fixed)
        .filter(|pair| pair.1.is_none())
        .map(|pair| pair.0)
        .sum();
    let by_loc = |variances: &Dense, step: usize| {
        Dense::from_fn(loc.shape(), |i| (variances[i * step] / total).sqrt())
    };
    if let Some(fixed) = &task.fixed[1] {
        let engine = task.build(&[loc.try_clone()?, fixed.try_clone()?])?;
        let variances = <dyn RawDistribution>::summary(&engine, Moment::Variance)?;
        let errors = vec![by_loc(&variances, 1)?, fixed.try_clone()?];
        return task.conclude(vec![loc, fixed.try_clone()?], errors, free);
    } else if loc.len() != d {
        return Err(error!(Shape, "`loc` has {} elements, but a row {d}", loc.len()));
    }
    check_varying(task, &x)?;
    let gaps = x.mapped(|k, x| if task.data.weight(k / d) > 0.0 { x - loc[k % d] } else { 0.0 });
    let sums = scatter_matrix(
        &gaps,
        (0..task.data.len()).map(|row| task.data.weight(row) / total),
        d,
        0.0,
    )?;
    let (covariance, mut factor) = (
        Dense::from_fn(&[d, d], |k| sums[(k / d).max(k % d) * d + (k / d).min(k % d)])?,
        Dense::zeros(&[d, d])?,
    );
    // What is left of a variance at this share is rounding.
    if cholesky(&covariance, d, 0.0, &mut factor) != Definiteness::Positive
        || (0..d).map(|i| i * (d + 1)).any(|k| factor[k] * factor[k] < 1e-14 * covariance[k])
    {
        return Err(no_maximum("the rows lie in a subspace, so their covariance is singular"));
    }
    let of_wishart = |matrix: &Dense| {
        Dense::from_fn(&[d, d], |k| {
            ((matrix[k / d * (d + 1)] * matrix[k % d * (d + 1)] + matrix[k] * matrix[k]) / total)
                .sqrt()
        })
    };
    let (errors, value) = match task.form.params[1].name {
        "covariance" => (of_wishart(&covariance)?, covariance.try_clone()?),
        "precision" => {
            let columns = transposed(&Lower(&factor, d).inverse()?, d, d)?;
            let precision = Dense::from_fn(&[d, d], |k| {
                dot(&columns[k / d * d..][..d], &columns[k % d * d..])
            })?;
            (of_wishart(&precision)?, precision)
        }
        // By Bartlett's decomposition.
        _ => (
            Dense::from_fn(&[d, d], |k| {
                ((dot(&factor[k..k - k % d + d], &factor[k..]) - 0.5 * factor[k] * factor[k])
                    / total)
                    .sqrt()
            })?,
            factor,
        ),
    };
    let errors = vec![by_loc(&covariance, d + 1)?, errors];
    task.conclude(vec![loc, value], errors, free)
}

/// Newton's method. The information is a diagonal less a constant, which Sherman and Morrison's formula
/// inverts (Minka, 2000).
pub(super) fn dirichlet(task: &Task<'_>) -> Result<Estimate> {
    let (x, total) = (Dense::of(&task.data.values)?, task.data.total());
    let (d, tolerance) = (x.width(), x.origin.tolerance(x.width()));
    if let Some(row) =
        task.data.rows().find(|row| (x[row * d..][..d].iter().sum::<f64>() - 1.0).abs() > tolerance)
    {
        return Err(task.data.outside(row, Support::Simplex));
    } else if let Some(fixed) = &task.fixed[0] {
        return task.conclude(vec![fixed.try_clone()?], vec![fixed.try_clone()?], 0);
    } else if let Some(row) = task.data.rows().find(|row| x[row * d..][..d].contains(&0.0)) {
        return Err(no_maximum(&format!(
            "row {row} has a share of 0, where the density can be infinite"
        )));
    }
    check_varying(task, &x)?;
    let (shares, logs) = (means(task, &x, |_, x| x)?, means(task, &x, |_, x| ln(x))?);
    let gap: f64 = (0..d).map(|i| shares[i] * (ln(shares[i]) - logs[i])).sum();
    let mut a = shares.mapped(|_, share| share * 0.5 * (d - 1) as f64 / gap.max(1e-15));
    // The reciprocals of the diagonal, and that of the constant less their sum, whose terms in the
    // concentrations themselves cancel analytically.
    let inverse = |a: &Dense| {
        let lack = |x: f64| trigamma_excess(x) / (1.0 + trigamma_excess(x) / x);
        Ok::<_, crate::Error>((
            a.map(|_, a| 1.0 / trigamma(a))?,
            a.iter().copied().map(lack).sum::<f64>() - lack(a.iter().sum()),
        ))
    };
    let mut converged = false;
    for _ in 0..500 {
        let (whole, (diagonal, rest)) = (a.iter().sum::<f64>(), inverse(&a)?);
        let mut step =
            Dense::from_fn(&[d], |i| logs[i] + polygamma_gap(0, a[i], rest_of(&a, whole, i)))?;
        let shift = dot(&step, &diagonal) / rest;
        step = step.mapped(|i, slope| (slope + shift) * diagonal[i]);
        let longest =
            step.iter().zip(&*a).fold(0.0, |longest, (step, a)| (step / a).abs().max(longest));
        add_outer((0.7 / longest).min(1.0), &[1.0], &step, &mut a);
        converged = longest < 1e-8f64.max(1e-14 * whole);
        if converged {
            break;
        }
    }
    let (diagonal, rest) = inverse(&a)?;
    let errors = diagonal.mapped(|_, own| ((own + own * own / rest) / total).sqrt());
    task.conclude(vec![a], vec![errors], d)
        .map(|estimate| Estimate { fault: (!converged).then(stalled), ..estimate })
}
