//! The integral of any function against a scalar distribution.

use std::cell::RefCell;

use super::integrals;
use crate::api::raw::{Kind, Part};
use crate::compose::toolkit::*;
use crate::special::logs::of::times_exp;

/// The values at points whose shape ends in that of the range. A NaN is no point.
type Function<'a> = &'a dyn Fn(&Points) -> Result<Dense>;

/// How many counts are summed on each side of the median. Beyond them the function is taken to be smooth.
const SUMMED: usize = 1 << 16;
/// The log of a probability so small that a function which overflows there may still have a finite mean.
const RARE: f64 = -100.0;

fn unsettled() -> crate::Error {
    error!(Unsupported, "the integral cannot be had to its error bound in f64")
}

fn has_counts(d: &dyn RawDistribution) -> bool {
    let Some(Kind::Wrapper(parts, ..)) = d.structure().0 else { return d.support().is_discrete() };
    parts.iter().any(|(_, part)| match part {
        Part::One(part) => has_counts(*part),
        Part::Many(parts) => parts.iter().any(|part| has_counts(*part)),
        Part::Other(_) => false,
    })
}

/// The log of the mass in a range, with both of its ends.
fn ln_masses(d: &dyn RawDistribution, [low, high]: [&Dense; 2]) -> Result<Dense> {
    if low.iter().all(|&x| x == f64::NEG_INFINITY) && high.iter().all(|&x| x == f64::INFINITY) {
        return Dense::zeros(low.shape());
    }
    let has_masses = !matches!(d.support(), Support::Interval(..));
    let before =
        low.map(|i, x| if has_masses && x.is_finite() { x.next_down() } else { x }.min(high[i]))?;
    d.intervals(&before.tensor(), &high.tensor())
}

fn by_quadrature(d: &dyn RawDistribution, range: [&Dense; 2], f: Function<'_>) -> Result<Dense> {
    let (ln_masses, width) = (ln_masses(d, range)?, range[0].len());
    let is_empty = |i: usize| ln_masses[i] == f64::NEG_INFINITY;
    if (0..width).all(is_empty) {
        return Dense::zeros(ln_masses.shape());
    }
    // For each distribution, the point nearest to 0 at which the function is infinite.
    let overflows = RefCell::new(ln_masses.map(|_, _| f64::INFINITY)?);
    let integrand = |x: Points| {
        let (values, mut overflows) = (f(&x)?, overflows.borrow_mut());
        for k in (0..x.len()).filter(|&k| values[k].is_infinite()) {
            if x[k].value().abs() < overflows[k % width].abs() {
                overflows[k % width] = x[k].value();
            }
        }
        Points::exact(&values.mapped(|k, value| if is_empty(k % width) { 0.0 } else { value }))
    };
    let end = |side: usize, whole: f64| {
        Points::exact(&range[side].map(|i, end| if is_empty(i) { whole } else { end })?)
    };
    let range = [&end(0, f64::NEG_INFINITY)?, &end(1, f64::INFINITY)?];
    let totals =
        integrals(d, &Query { range, integrand: &integrand, order: 1, is_entropy: false })?;
    let overflows = overflows.into_inner();
    let scores = d.scores(&overflows.tensor())?;
    let result = |(i, total): (usize, &Total)| {
        let [mass, own, ..] = total.powers;
        let is_whole = (mass.value.ln() + total.ln_unit - ln_masses[i]).abs()
            <= 1e-6 + 16.0 * total.unit_error;
        let is_sure = match own.value.ln() {
            // The function may have left the range of floats before the density could overtake it.
            f64::INFINITY => !(1e-30..1e30).contains(&overflows[i].abs()) || scores[i] > RARE,
            _ => is_whole && (own.error.is_zero() || own.error.divided_by(own.size).value <= 1e-11),
        };
        match is_sure {
            _ if is_empty(i) => Ok(0.0),
            true => {
                Ok(own.value.divided_by(mass.value).times(Wide::from_log(1.0, ln_masses[i])).value)
            }
            false => Err(unsettled()),
        }
    };
    let results = totals.iter().enumerate().map(result).try_vec_ok()?;
    ln_masses.map(|i, _| results[i])
}

/// Between counts, the cubic through the values at the four nearest.
fn interpolated(f: Function<'_>, x: &Points) -> Result<Dense> {
    let (values, mut sums) = (x.values()?, Dense::zeros(x.shape())?);
    for node in [-1.0, 0.0, 1.0, 2.0] {
        let own = f(&Points::exact(&values.map(|_, x| x.floor() + node)?)?)?;
        let others = || [-1.0, 0.0, 1.0, 2.0].into_iter().filter(move |&other| other != node);
        sums = sums.mapped(|k, sum| {
            let place = if values[k].is_finite() { values[k] - values[k].floor() } else { 0.0 };
            let weight = others().map(|other| (place - other) / (node - other)).product();
            sum + weighted(weight, own[k])
        });
    }
    Ok(sums)
}

/// A sum of terms outwards from a count.
#[derive(Clone, Copy)]
struct Walk {
    /// The next count, or NaN once the rest is negligible.
    next: f64,
    sum: f64,
    /// The sum of the sizes of the terms, and the size of the last.
    size: f64,
    last: f64,
    /// The greatest size of the function so far.
    peak: f64,
}

impl Walk {
    fn add(&mut self, value: f64, score: f64) -> Result<()> {
        if score == f64::NEG_INFINITY {
            self.last = 0.0;
        } else if value.is_finite() || score > RARE {
            let term = times_exp(value, score);
            (self.sum, self.size, self.last) =
                (self.sum + term, self.size + term.abs(), term.abs());
            self.peak = self.peak.max(value.abs());
        } else if self.last <= 1e-20 * self.size {
            self.next = f64::NAN;
        } else {
            return Err(unsettled());
        }
        Ok(())
    }
}

/// The sum over the counts from `first` to `last`, which lies upwards or downwards by `step`.
fn one_side(
    d: &dyn RawDistribution,
    [first, last]: [&Dense; 2],
    step: f64,
    f: Function<'_>,
) -> Result<Dense> {
    let (shape, width) = (first.shape(), first.len());
    let within = |x: f64, i: usize| if (last[i] - x) * step >= 0.0 { x } else { f64::NAN };
    let start =
        |i: usize| Walk { next: within(first[i], i), sum: 0.0, size: 0.0, last: 0.0, peak: 0.0 };
    let (mut walks, mut done) = ((0..width).map(start).try_vec()?, 0);
    // Past 2^52 the counts are too dense to matter one by one.
    let is_summed = |walk: &Walk| walk.next.abs() < 4e15;
    while done < SUMMED && walks.iter().any(is_summed) {
        let rows = done.clamp(32, 4096).min(SUMMED / width).max(1);
        let x = Dense::from_fn(&join(&[rows], shape), |k| match &walks[k % width] {
            walk if is_summed(walk) => within(walk.next + step * (k / width) as f64, k % width),
            _ => f64::NAN,
        })?;
        let (values, scores) = (f(&Points::exact(&x)?)?, d.scores(&x.tensor())?);
        for k in (0..x.len()).filter(|&k| !x[k].is_nan()) {
            if is_summed(&walks[k % width]) {
                walks[k % width].next = within(x[k] + step, k % width);
                walks[k % width].add(values[k], scores[k])?;
            }
        }
        let before = Dense::from_fn(shape, |i| walks[i].next - f64::from(step > 0.0))?;
        let rests = d.tails(TailOp::of(false, step > 0.0, true), &before.tensor())?;
        for (walk, &rest) in walks.iter_mut().zip(&*rests) {
            let is_negligible = walk.peak > 0.0 && rest + ln(walk.peak) < ln(walk.size) - 60.0;
            if is_negligible || rest + ln(walk.peak.max(1.0)) < -1500.0 || !walk.sum.is_finite() {
                walk.next = f64::NAN;
            }
        }
        done += rows;
    }
    // A range at infinity is empty.
    let end = |is_near: bool| {
        Dense::from_fn(shape, |i| match walks[i].next {
            next if next.is_nan() => f64::INFINITY,
            next => [last[i], next][usize::from(is_near)],
        })
    };
    let rest = by_quadrature(d, [&end(step > 0.0)?, &end(step < 0.0)?], &|x| interpolated(f, x))?;
    Ok(rest.mapped(|i, rest| rest + walks[i].sum))
}

/// The integral of a function over a range, with both of its ends, to whose shape the batch broadcasts. For counts,
/// the function is called at integers alone.
pub(crate) fn integral_of(
    d: &dyn RawDistribution,
    range: [&Dense; 2],
    f: Function<'_>,
) -> Result<Dense> {
    if range[0].is_empty() {
        return range[0].try_clone();
    } else if !d.support().is_discrete() {
        return match has_counts(d) {
            true => Err(unsupported("an integral over counts that are mixed with other values")),
            false => by_quadrature(d, range, f),
        };
    }
    let [least, most] = d.ends(range[0].shape())?;
    let low = least.mapped(|i, end| end.max(range[0][i].ceil()));
    let high = most.mapped(|i, end| end.min(range[1][i].floor()));
    let medians = d.tails(TailOp::Quantile, &low.map(|_, _| 0.5)?.tensor())?;
    let centres = medians.mapped(|i, median| median.min(high[i]).max(low[i]));
    let before =
        centres.map(|i, centre| (centre - 1.0).min(centre.next_down().floor()).min(high[i]))?;
    let above = one_side(d, [&centres, &high], 1.0, f)?;
    Ok(one_side(d, [&before, &low], -1.0, f)?.mapped(|i, below| below + above[i]))
}
