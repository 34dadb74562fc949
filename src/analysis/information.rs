//! The gradients of entropies and divergences.

use ndarray::SliceInfoElem;

use super::differences;
use crate::api::shell::named;
use crate::compose::Shared;
use crate::divergence::pairs::common_batch;
use crate::divergence::{exact, formulas};
use crate::drivers::instance::Instance;
use crate::families::factors::{Matrix, Spread};
use crate::families::normal_vectors::is_family;
use crate::families::weights::softmax;
use crate::linalg::{scatter_matrix, transposed};
use crate::prelude::*;
use crate::special::polygamma::{digamma, trigamma, trigamma_excess};
use crate::tensor::logs::exponentials;
use crate::tensor::shape::{position, project, unravel};
use crate::tensor::{Dense, TryVec, reduce};
use crate::{Gradient, Moment, Result};

/// One distribution, for its entropy, or two, for their divergence.
type Sides<'a> = [&'a dyn RawDistribution];

/// The sum over the batch, and its derivatives in the float parameters of each side in turn.
type Sums = (f64, Vec<Dense>);

fn values(sides: &Sides<'_>) -> Result<Dense> {
    match *sides {
        [p, q] => exact(p, q),
        _ => sides[0].summary(Moment::Entropy),
    }
}

fn zeros(sides: &Sides<'_>) -> Result<Vec<Dense>> {
    let params = Vec::from_iter(sides.iter().map(|d| d.params()));
    params
        .iter()
        .flat_map(|own| own.floats())
        .map(|param| Dense::zeros(param.value.shape()))
        .collect()
}

/// Adds the terms of one member of the batch to the sum of a parameter with this many own axes.
fn add(sum: &mut Dense, rank: usize, index: &[usize], terms: &[f64]) {
    let row = position(index, &sum.shape()[..sum.shape().len() - rank]);
    sum[row * terms.len()..].iter_mut().zip(terms).for_each(|(sum, term)| *sum += term);
}

/// Adds the members at these positions, by differences.
fn add_by_differences(
    sides: &Sides<'_>,
    batch: &[usize],
    positions: &[usize],
    (total, sums): &mut Sums,
) -> Result<()> {
    let wide = sides.iter().map(|d| AnyDistribution::rebuild(*d, DType::F64)).try_vec_ok()?;
    let ranks = Vec::from_iter(
        sides.iter().flat_map(|d| Vec::from_iter(d.params().floats().map(|own| own.rank))),
    );
    let quantity =
        |all: &[AnyDistribution]| Ok(values(&Vec::from_iter(all.iter().map(|d| d as _)))?[0]);
    for index in positions.iter().map(|&position| unravel(position, batch)) {
        let member = |d: &AnyDistribution| {
            d.slice_batch(Vec::from_iter(
                project(&index, d.batch_shape()).into_iter().map(SliceInfoElem::from),
            ))
        };
        let members = wide.iter().map(member).try_vec_ok()?;
        let value = quantity(&members)?;
        let slopes = (0..sides.len())
            .map(|side| differences::slopes(&members, side, &quantity, value))
            .try_vec_ok()?;
        for ((sum, &rank), terms) in sums.iter_mut().zip(&ranks).zip(slopes.iter().flatten()) {
            add(sum, rank, &index, terms);
        }
        *total += value;
    }
    Ok(())
}

fn by_formulas(
    sides: &Sides<'_>,
    instances: &[&Instance],
    batch: &[usize],
) -> Result<Option<Sums>> {
    let Some(mut all) = formulas::run(instances, batch, true)? else { return Ok(None) };
    let is_lost = |&i: &usize| !all.iter().map(|own| own[i]).sum::<f64>().is_finite();
    let is_clean = all.iter().all(|own| reduce::sum(own).is_finite());
    let left = (0..if is_clean { 0 } else { all[0].len() }).filter(is_lost).try_vec()?;
    all.iter_mut().for_each(|own| left.iter().for_each(|&i| own[i] = 0.0));
    let (total, params) =
        (reduce::sum(&all[0]), Vec::from_iter(instances.iter().flat_map(|own| own.tensors())));
    let reduced = |(terms, param): (Dense, crate::TensorRef<'_>)| {
        if terms.shape() == param.shape() {
            return Ok(terms);
        }
        let mut sum = Dense::zeros(param.shape())?;
        sum.absorb(&terms);
        Ok(sum)
    };
    let mut sums = (total, all.into_iter().skip(1).zip(params).map(reduced).try_vec_ok()?);
    if !left.is_empty() {
        add_by_differences(sides, batch, &left, &mut sums)?;
    }
    Ok(Some(sums))
}

/// Between lists of classes, by their weights or the logs of those.
fn of_classes(instances: &[&Instance], batch: &[usize], sums: &mut [Dense]) -> Result<f64> {
    let given = instances.iter().map(|own| Dense::of(&own.tensors()[0])).try_vec_ok()?;
    let is_log = |side: usize| instances[side].form.params[0].role.is_log();
    let ln_masses = |side: usize| {
        softmax(
            given[side].map(|_, x| if is_log(side) { x } else { crate::simd::scalar::ln(x) })?,
            true,
        )
    };
    let logs = (0..given.len()).map(ln_masses).try_vec_ok()?;
    let masses = logs.iter().map(exponentials).try_vec_ok()?;
    let (width, mut total) = (given[0].width(), 0.0);
    let (mut gaps, mut terms) = (Dense::zeros(&[width])?, Dense::zeros(&[width])?);
    for index in (0..batch.iter().product()).map(|position| unravel(position, batch)) {
        let (ln_p, p, ln_q) = (
            logs[0].row_at(&index),
            masses[0].row_at(&index),
            logs.get(1).map(|own| own.row_at(&index)),
        );
        gaps = gaps.mapped(|k, _| ln_q.map_or(-ln_p[k], |ln_q| ln_p[k] - ln_q[k]));
        terms =
            terms.mapped(|k, _| if ln_p[k] == f64::NEG_INFINITY { 0.0 } else { p[k] * gaps[k] });
        let value = reduce::sum(&terms);
        let weight = |side: usize| reduce::sum(given[side].row_at(&index));
        terms = match is_log(0) {
            true => terms.mapped(|k, term| term - p[k] * value),
            false => {
                let weight = weight(0);
                terms.mapped(|k, _| (gaps[k] - value) / weight)
            }
        };
        add(&mut sums[0], 1, &index, &terms);
        if let Some(q) = masses.get(1).map(|own| own.row_at(&index)) {
            let weight = weight(1);
            let ratio = |k: usize| if p[k] == 0.0 { 0.0 } else { p[k] / q[k] };
            terms = terms
                .mapped(|k, _| if is_log(1) { q[k] - p[k] } else { (1.0 - ratio(k)) / weight });
            add(&mut sums[1], 1, &index, &terms);
        }
        total += value;
    }
    Ok(total)
}

fn of_dirichlets(instances: &[&Instance], batch: &[usize], sums: &mut [Dense]) -> Result<()> {
    let given = instances.iter().map(|own| Dense::of(&own.tensors()[0])).try_vec_ok()?;
    for index in (0..batch.iter().product()).map(|position| unravel(position, batch)) {
        let own = given[0].row_at(&index);
        let (total, shape) = (reduce::sum(own), [own.len()]);
        let Some(other) = given.get(1).map(|all| all.row_at(&index)) else {
            // This is (x - less) trigamma(x) - 1, whose two ones would cancel.
            let excess = |x: f64, less: f64| ((1.0 - less / x) * trigamma_excess(x) - less) / x;
            let whole = excess(total, own.len() as f64);
            add(&mut sums[0], 1, &index, &Dense::from_fn(&shape, |k| whole - excess(own[k], 1.0))?);
            continue;
        };
        let gap: f64 = own.iter().zip(other).map(|(own, other)| own - other).sum();
        let (first, second) = (gap * trigamma(total), digamma(total) - digamma(reduce::sum(other)));
        add(
            &mut sums[0],
            1,
            &index,
            &Dense::from_fn(&shape, |k| (own[k] - other[k]) * trigamma(own[k]) - first)?,
        );
        add(
            &mut sums[1],
            1,
            &index,
            &Dense::from_fn(&shape, |k| digamma(other[k]) - digamma(own[k]) + second)?,
        );
    }
    Ok(())
}

fn of_normals(instances: &[&Instance], batch: &[usize], sums: &mut [Dense]) -> Result<()> {
    let locs = instances.iter().map(|own| Dense::of(&own.tensors()[0])).try_vec_ok()?;
    let d = locs[0].width();
    for index in (0..batch.iter().product()).map(|position| unravel(position, batch)) {
        let factors = instances
            .iter()
            .filter_map(|own| Some(Spread::new(&own.joint()?.at(&index, own.dtype).rows).factor));
        let factors = Vec::from_iter(factors);
        // For each side, the derivative in its covariance as that side whitens it.
        let mut whitened = vec![scatter_matrix(&[], [], d, -1.0)?];
        if let [own, other] = factors[..] {
            let (from, to) = (locs[1].row_at(&index), locs[0].row_at(&index));
            let (mut shift, relative) =
                (Dense::from_fn(&[d], |i| to[i] - from[i])?, other.divide(own.0)?);
            other.solve(&mut shift)?;
            let ones = || std::iter::repeat(1.0);
            let outer = scatter_matrix(&transposed(&relative, d, d)?, ones(), d, 1.0)?;
            let outer = outer.mapped(|k, own| -own - shift[k / d] * shift[k % d]);
            whitened = vec![scatter_matrix(&relative, ones(), d, 1.0)?, outer];
            other.solve_transposed(&mut shift);
            add(&mut sums[0], 1, &index, &shift);
            add(&mut sums[2], 1, &index, &shift.mapped(|_, slope| -slope));
        }
        for (side, whitened) in whitened.into_iter().enumerate() {
            let (form, mut terms) = (instances[side].form.place, Dense::zeros(&[d, d])?);
            [Matrix::Itself, Matrix::Factor, Matrix::Inverse][form].add_gradient(
                factors[side],
                whitened,
                &mut terms,
            )?;
            add(&mut sums[2 * side + 1], 2, &index, &terms);
        }
    }
    Ok(())
}

fn sums(sides: &Sides<'_>) -> Result<Sums> {
    let batch = common_batch(sides[0], sides[sides.len() - 1])?;
    let shared = Shared::of(sides[0], sides[sides.len() - 1])?;
    if let Some(Shared { bases, .. }) =
        shared.filter(|_| sides.len() == 2 || sides[0].name() == "independent")
        && sides.iter().zip(bases).all(|(whole, base)| whole.float_count() == base.float_count())
    {
        return sums(&bases[..sides.len()]);
    }
    let instances = Vec::from_iter(sides.iter().filter_map(|d| d.structure().instance()));
    if instances.len() == sides.len()
        && let Some(sums) = by_formulas(sides, &instances, &batch)?
    {
        return Ok(sums);
    }
    let mut sums = (0.0, zeros(sides)?);
    let are_all = |name: &str| {
        sides.iter().all(|d| is_family(*d, name))
            && sums.1[0].width() == sums.1[sums.1.len() - 1].width()
    };
    if are_all("categorical") || are_all("one_hot_categorical") {
        sums.0 = of_classes(&instances, &batch, &mut sums.1)?;
    } else if let Some(family) = ["dirichlet", "multivariate_normal"].into_iter().position(are_all)
    {
        [of_dirichlets, of_normals][family](&instances, &batch, &mut sums.1)?;
        sums.0 = reduce::sum(&values(sides)?);
    } else {
        add_by_differences(sides, &batch, &(0..batch.iter().product()).try_vec()?, &mut sums)?;
    }
    Ok(sums)
}

fn gradients<const N: usize>(sides: [&dyn RawDistribution; N]) -> Result<[Gradient<f64>; N]> {
    let (total, sums) = named(sides[0], || sums(&sides))?;
    let mut sums = sums.into_iter();
    Ok(sides.map(|d| {
        let names = Vec::from_iter(d.params().floats().map(|param| param.name.to_string()));
        let params = names.into_iter().zip(sums.by_ref().map(Dense::into_array)).collect();
        Gradient { total, x: ndarray::arr0(0.0).into_dyn(), params }
    }))
}

/// The sum of the entropies of the batch, and its derivatives, each in the shape of its parameter.
///
/// # An entropy bonus for a policy
///
/// ```
/// use variate::{analysis::entropy_grad, prelude::*};
///
/// let bonus = entropy_grad(&Normal::new([0.0, 1.0], [0.5, 4.0])?)?;
/// assert_eq!(bonus["scale"], array![2.0, 0.25].into_dyn());
/// # Ok::<(), variate::Error>(())
/// ```
///
/// The derivatives are formulas for the categorical, the Dirichlet, the multivariate normal, and the scalar families
/// that have closed divergences across families, also under `independent`. Any other distribution with an entropy takes
/// extrapolated differences, which cost some 15 entropies for each element of a parameter. Those are good to 1e-9, or
/// else an error, as at a limit of a parameter.
pub fn entropy_grad(d: &dyn RawDistribution) -> Result<Gradient<f64>> {
    gradients([d]).map(|[gradient]| gradient)
}

/// The sum of [`kl_divergence`](crate::kl_divergence) over the batch, and its derivatives in the parameters of `p` and
/// in those of `q`. They are found as those of [`entropy_grad`] are. An infinite divergence has none that are finite.
///
/// # The penalty of a variational autoencoder
///
/// ```
/// use variate::{analysis::kl_divergence_grad, prelude::*};
///
/// let posterior = Normal::new([0.5, -2.0], [1.0, 2.0])?;
/// let [gradient, _] = kl_divergence_grad(&posterior, &Normal::new(0.0, 1.0)?)?;
/// assert_eq!(gradient["loc"], array![0.5, -2.0].into_dyn());
/// assert_eq!(gradient["scale"], array![0.0, 1.5].into_dyn());
/// # Ok::<(), variate::Error>(())
/// ```
pub fn kl_divergence_grad(
    p: &dyn RawDistribution,
    q: &dyn RawDistribution,
) -> Result<[Gradient<f64>; 2]> {
    gradients([p, q])
}
