//! Moments and entropies of scalar wrappers, as integrals in the space of the families that they are made of.
//!
//! Each wrapper passes a [`Query`] on to its parts, with its range narrowed or its function composed. A
//! family's support is then cut into rays from its ends, kinks and centres, and each ray is integrated in
//! the log of the distance from its origin. So neither a pole nor a far location meets any rounding.

mod density;
pub(super) mod function;
mod leaf;
mod levels;
mod lockstep;
mod panels;
mod rays;
mod scan;

pub(super) use leaf::{integrate, integrate_scores};

use super::toolkit::*;

/// The integrals of a query against any scalar distribution.
pub(super) fn integrals(d: &dyn RawDistribution, query: &Query<'_>) -> Result<Vec<Total>> {
    match d.structure().composite() {
        Some(wrapper) => wrapper.integrals(query),
        None if levels::applies(d, query) => levels::integrate(d, query),
        None => integrate(d, query),
    }
}

fn unsettled() -> crate::Error {
    error!(Unsupported, "the integral for this moment cannot be had to its error bound in f64")
}

/// Moments about a centre.
#[derive(Clone, Copy)]
struct Raw {
    centre: Precise,
    /// The length in which distances are measured, so that their powers are in the range of floats. It is 1
    /// unless the moment is a standardised one.
    unit: Wide,
    total: Total,
}

/// Finds the integrals of the powers of the distance from each centre; for an entropy, of the surprise from it.
fn find(d: &dyn RawDistribution, all: &mut [Raw], order: usize, is_entropy: bool) -> Result<()> {
    let end = |end: f64| Points::from_fn(d.batch_shape(), |_| Precise::exact(end));
    let integrand = |x: Points| {
        Ok(x.mapped(|k, x| match &all[k % all.len()] {
            raw if is_entropy => -raw.centre,
            _ if order == 0 => x,
            raw => Precise::beside(0.0, x.minus(raw.centre).divided_by(raw.unit)),
        }))
    };
    let range = [&end(f64::NEG_INFINITY)?, &end(f64::INFINITY)?];
    let totals = integrals(d, &Query { range, integrand: &integrand, order, is_entropy })?;
    all.iter_mut().zip(totals).for_each(|(raw, total)| raw.total = total);
    Ok(())
}

impl Raw {
    /// Over the integral of the density itself, which shares its errors.
    fn power(&self, order: usize) -> Wide {
        self.total.powers[order].value.divided_by(self.total.powers[0].value)
    }

    /// The mean distance from the centre.
    fn spread(&self) -> Wide {
        self.total.powers[1].size.divided_by(self.total.powers[0].value)
    }

    fn mean(&self) -> Wide {
        self.centre.gap_from(0.0).divided_by(self.unit).plus(self.power(1))
    }

    /// Moves to the mean, and measures in the spread, if the moments would otherwise lose digits. Says whether it has.
    fn adjust(&mut self, order: usize) -> bool {
        let is_out_of_range =
            order > 2 && self.power(order).is_out_of_range() && self.spread().ln().abs() > 100.0;
        let is_needed = self.doubt(1, self.spread()) < 1e-3
            && self.power(1).ln() < f64::INFINITY
            && (is_out_of_range || self.is_off_centre(order));
        if is_needed {
            self.centre.offset = self.centre.offset.plus(self.power(1).times(self.unit));
            self.unit = if is_out_of_range { self.unit.times(self.spread()) } else { self.unit };
        }
        is_needed
    }

    /// Whether the mean is so far from the centre that moving there would cancel.
    fn is_off_centre(&self, order: usize) -> bool {
        let (shift, ln_spread) = (self.power(1).ln(), self.spread().ln());
        shift.is_finite()
            && match order {
                1 => shift > ln_spread - 0.7 && ln_spread > self.mean().ln() + 2.0,
                _ => 2.0 * shift > self.power(2).ln() - 0.2,
            }
    }

    /// The error in the integral of a power, over a scale.
    fn doubt(&self, order: usize, scale: Wide) -> f64 {
        self.total.powers[order]
            .error
            .divided_by(self.total.powers[0].value)
            .divided_by(scale)
            .value
    }

    /// A result, and its error: relative, or near a zero crossing absolute.
    fn moment(&self, moment: Moment, is_atomic: bool) -> (f64, f64) {
        let (shift, mean, spread) = (self.power(1), self.mean(), self.spread());
        let variance = match self.power(2) {
            _ if shift.value.is_nan() => Wide::NAN,
            square if square.ln() == f64::INFINITY => square,
            square => square.plus(-shift.times(shift)).abs(),
        };
        let (deviation, of_mass) = (variance.sqrt(), self.doubt(0, Wide::ONE));
        let standardized = |order: usize| {
            (0..order).fold(self.power(order), |power, _| power.divided_by(deviation)).value
        };
        let (z, third) = (standardized(1), standardized(3));
        let of_mean = |scale: Wide| {
            self.doubt(1, scale) + weighted(shift.abs().divided_by(scale).value.max(0.0), of_mass)
        };
        let of_powers = |order: usize| {
            let powers = self.total.powers[..=order].iter().filter(|power| !power.error.is_zero());
            powers.map(|power| power.error.divided_by(power.size).value).sum::<f64>()
        };
        let of_spread = |result: f64| {
            (
                result,
                if result < f64::MIN_POSITIVE && of_powers(2) < 1.0 { 0.0 } else { of_powers(2) },
            )
        };
        match moment {
            Moment::Mean
                if mean.value.abs().max(spread.value) < f64::MIN_POSITIVE && of_powers(1) < 1.0 =>
            {
                (mean.value, 0.0)
            }
            // What is left of a mean this far below the spread is rounding.
            Moment::Mean if mean.ln() < spread.ln() - 31.5 => (0.0, of_mean(spread)),
            Moment::Mean => (mean.value, of_mean(mean.abs().plus(spread))),
            Moment::Entropy if is_atomic => (shift.value + 0.0, of_powers(1)),
            Moment::Entropy => {
                let entropy = mean.value + self.total.powers[0].value.ln();
                (entropy, of_mean(Wide::of(entropy.abs().max(1.0))) + of_mass)
            }
            Moment::StdDev => of_spread(deviation.value),
            Moment::Skewness if third.is_infinite() => (third, 0.0),
            Moment::Skewness => {
                let (skewness, [mass, _, _, cubes, _]) =
                    (third - z * (3.0 + z * z), self.total.powers);
                // What is left of it this far below the mean of the absolute cubes is rounding.
                let ln_size = cubes.size.ln() - mass.value.ln() - 3.0 * deviation.ln();
                let is_rounding = Wide::of(skewness).ln() < ln_size - 33.0;
                (if is_rounding { 0.0 } else { skewness }, of_powers(3))
            }
            Moment::Kurtosis if standardized(4).is_infinite() => (f64::INFINITY, 0.0),
            Moment::Kurtosis => (
                standardized(4) - 4.0 * z * third + z * z * (6.0 + 3.0 * z * z) - 3.0,
                of_powers(4),
            ),
            _ => of_spread(variance.value),
        }
    }
}

/// Any moment but the median and the mode.
pub(super) fn moment(d: &dyn RawDistribution, moment: Moment) -> Result<Dense> {
    let (batch, is_entropy, is_atomic) =
        (d.batch_shape(), moment == Moment::Entropy, d.support().is_atomic());
    let order = match moment {
        _ if !d.event_shape().is_empty()
            || is_entropy && matches!(d.support(), Support::Mixed(..)) =>
        {
            0
        }
        Moment::Mean | Moment::Entropy => 1,
        Moment::Variance | Moment::StdDev => 2,
        Moment::Skewness => 3,
        Moment::Kurtosis => 4,
        _ => 0,
    };
    if order == 0 {
        return Err(unsupported(moment.name()));
    }
    let first = Raw { centre: Precise::exact(0.0), unit: Wide::ONE, total: Total::ZERO };
    let mut all = std::iter::repeat_n(first, batch.iter().product()).try_vec()?;
    if all.is_empty() {
        return Dense::zeros(batch);
    } else if !(is_entropy && is_atomic) {
        find(d, &mut all, 0, is_entropy)?;
        let usable =
            all.iter_mut().filter(|raw| raw.total.typical.0.gap_from(0.0).ln() < f64::INFINITY);
        usable.for_each(|raw| raw.centre = raw.total.typical.0);
    }
    for pass in 0.. {
        find(d, &mut all, order, is_entropy)?;
        if is_entropy
            || pass == 2
            || all.iter_mut().map(|raw| usize::from(raw.adjust(order))).sum::<usize>() == 0
        {
            break;
        }
    }
    let is_wide = d.params().floats().all(|param| param.value.dtype() == DType::F64);
    let mut results = Dense::zeros(batch)?;
    for (result, raw) in results.iter_mut().zip(&all) {
        let total = raw.total;
        let (value, error) = raw.moment(moment, is_atomic);
        // A mass that is not 1 shows that some of it was not found.
        let is_whole =
            (total.powers[0].value.ln() + total.ln_unit).abs() <= 1e-6 + 16.0 * total.unit_error;
        let is_accurate = error <= if is_wide { 1e-11 } else { 1e-6 };
        if !is_whole || value.is_finite() && !is_accurate {
            return Err(unsettled());
        }
        *result = value;
    }
    Ok(results)
}
