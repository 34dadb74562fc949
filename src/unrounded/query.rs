//! A request for expectations, which a wrapper passes on to its parts in their own space.

use crate::error::Result;
use crate::special::{Precise, Wide};
use crate::unrounded::points::Points;

/// A function of points whose shape ends in that of the query.
pub(crate) type Integrand<'a> = &'a dyn Fn(Points) -> Result<Points>;

/// The integrals of the powers of a function against a distribution, over a range.
#[derive(Clone, Copy)]
pub(crate) struct Query<'a> {
    /// Both ends count. The batch broadcasts to their shape, which is the result's.
    pub range: [&'a Points; 2],
    pub integrand: Integrand<'a>,
    /// The highest power, up to 4. At 0 only a [`Total::typical`] value is sought.
    pub order: usize,
    /// Whether the log density is taken off the function, which makes its mean an entropy.
    pub is_entropy: bool,
}

impl Query<'_> {
    pub(crate) fn shape(&self) -> &[usize] {
        self.range[0].shape()
    }
}

/// The integral of one power of the function.
#[derive(Clone, Copy)]
pub(crate) struct Integral {
    pub value: Wide,
    /// That of its absolute value.
    pub size: Wide,
    pub error: Wide,
}

impl Integral {
    pub(crate) const ZERO: Self = Self { value: Wide::ZERO, size: Wide::ZERO, error: Wide::ZERO };

    /// One term, with its relative error.
    pub(crate) fn of(value: Wide, noise: f64) -> Self {
        Self { value, size: value.abs(), error: value.abs().times(Wide::of(noise)) }
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        Self {
            value: self.value.plus(other.value),
            size: self.size.plus(other.size),
            error: self.error.plus(other.error),
        }
    }

    /// Times a positive factor with this relative error.
    pub(crate) fn times(self, factor: Wide, noise: f64) -> Self {
        let error = self.error.plus(self.size.times(Wide::of(noise)));
        Self {
            value: self.value.times(factor),
            size: self.size.times(factor),
            error: error.times(factor),
        }
    }
}

/// The answer for one distribution of a batch.
#[derive(Clone, Copy)]
pub(crate) struct Total {
    /// For each power from 0 up, in units of `exp(ln_unit)`. An entropy is of the density in those units.
    pub powers: [Integral; 5],
    /// The log of a factor of the density. Far in a tail it would swamp the digits of the rest.
    pub ln_unit: f64,
    /// The rounding in that log.
    pub unit_error: f64,
    /// The function's value where much of the mass is, and the log of a rough measure of that mass.
    pub typical: (Precise, f64),
}

impl Total {
    pub(crate) const ZERO: Self = Self {
        powers: [Integral::ZERO; 5],
        ln_unit: 0.0,
        unit_error: 0.0,
        typical: (Precise::NAN, f64::NEG_INFINITY),
    };

    /// That of a mass at one point, at which the function is `value`.
    pub(crate) fn of_atom(value: Precise, ln_mass: f64) -> Self {
        let (wide, mut power) = (value.gap_from(0.0), Wide::ONE);
        let powers = [(); 5].map(|()| {
            let next = power.times(wide);
            Integral::of(std::mem::replace(&mut power, next), 0.0)
        });
        Self { powers, typical: (value, 0.0), ..Self::ZERO }.weighted(ln_mass)
    }

    /// Under a density that is `exp(ln_factor)` times as great.
    pub(crate) fn weighted(self, ln_factor: f64) -> Self {
        let unit_error = self.unit_error + f64::EPSILON * ln_factor.abs();
        match ln_factor {
            f64::NEG_INFINITY => Self::ZERO,
            _ => Self { ln_unit: self.ln_unit + ln_factor, unit_error, ..self },
        }
    }

    /// The log of [`typical`](Self::typical)'s measure of the mass, in absolute terms.
    fn ln_weight(&self) -> f64 {
        self.ln_unit + self.typical.1
    }

    pub(crate) fn plus(self, other: Self) -> Self {
        let (heavy, light) =
            if other.ln_weight() > self.ln_weight() { (other, self) } else { (self, other) };
        let (unit, noise) = (
            Wide::from_log(1.0, light.ln_unit - heavy.ln_unit),
            heavy.unit_error + light.unit_error,
        );
        Self {
            powers: std::array::from_fn(|k| {
                heavy.powers[k].plus(light.powers[k].times(unit, noise))
            }),
            ..heavy
        }
    }
}
