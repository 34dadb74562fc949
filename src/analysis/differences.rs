//! The derivatives of an entropy or a divergence that has no formula for them, by differences of its values that are
//! extrapolated to a step of 0 (Ridders, 1982).

use crate::api::role::Role;
use crate::error::error;
use crate::prelude::*;
use crate::tensor::Dense;
use crate::{ErrorKind, Result};

const LEVELS: usize = 10;
/// The most elements of one distribution's parameter.
const MAX_ELEMENTS: usize = 2500;

/// The quantity, for distributions that are not batches.
pub(super) type Quantity<'a> = &'a dyn Fn(&[AnyDistribution]) -> Result<f64>;

struct Probe<'a> {
    all: Vec<AnyDistribution>,
    side: usize,
    name: String,
    values: Dense,
    quantity: Quantity<'a>,
}

impl Probe<'_> {
    /// Says whether the distribution takes this value for some elements.
    fn takes(&mut self, elements: &[usize], value: f64) -> Result<bool> {
        let changed = self.values.map(|k, own| if elements.contains(&k) { value } else { own })?;
        Ok(self.all[self.side].replace_params(&[(&self.name, changed.tensor())]).is_ok())
    }

    /// The quantity there, or NaN if that is invalid.
    fn at(&mut self, elements: &[usize], value: f64) -> Result<f64> {
        if self.takes(elements, value)? { (self.quantity)(&self.all) } else { Ok(f64::NAN) }
    }

    /// The derivative in some equal elements that move together, over which `unit` is a long step. `None` if no step
    /// is valid on both sides.
    fn slope(&mut self, elements: &[usize], unit: f64, size: f64) -> Result<Option<f64>> {
        let (x, mut step) = (self.values[elements[0]], 0.25 * unit);
        while !(self.at(elements, x - step)? - self.at(elements, x + step)?).is_finite() {
            step *= 0.25;
            if step < 1e-5 * unit {
                return Ok(None);
            }
        }
        let (mut table, mut best, floor) = ([0.0; LEVELS], (f64::INFINITY, 0.0f64), size / step);
        for level in 0..LEVELS {
            step *= 0.5;
            let (before, after) = (x - step, x + step);
            let (mut own, mut gain) =
                ((self.at(elements, after)? - self.at(elements, before)?) / (after - before), 1.0);
            for earlier in &mut table[..level] {
                gain *= 4.0;
                let next = own + (own - *earlier) / (gain - 1.0);
                let error = (next - *earlier).abs();
                best = if error < best.0 && level > 1 { (error, next) } else { best };
                (*earlier, own) = (own, next);
            }
            table[level] = own;
            if best.0 <= 1e-12 * best.1.abs() + 1e-14 * floor {
                break;
            }
        }
        Ok((best.0 <= 1e-9 * best.1.abs() + 1e-11 * floor).then_some(best.1))
    }
}

/// The derivatives in each float parameter of one of some f64 distributions, where the quantity is `value`.
pub(super) fn slopes(
    all: &[AnyDistribution],
    side: usize,
    quantity: Quantity<'_>,
    value: f64,
) -> Result<Vec<Dense>> {
    let quartiles = match all[0].quantile([0.25, 0.75]) {
        Err(error) if [ErrorKind::Unsupported, ErrorKind::Shape].contains(&error.kind()) => {
            vec![0.0; 2]
        }
        result => result?.into_vec()?,
    };
    let spread =
        Some(quartiles[1] - quartiles[0]).filter(|spread: &f64| spread.is_normal()).unwrap_or(1.0);
    let of_param = |param: &crate::api::params::Entry<'_>| {
        let (values, name) = (Dense::of(&param.value)?, param.name.to_string());
        let lost = || {
            error!(Unsupported, "the derivative in `{name}` cannot be had to its error bound here")
        };
        if values.len() > MAX_ELEMENTS {
            return Err(error!(
                Unsupported,
                "`{name}` has over {MAX_ELEMENTS} elements, and no formula for its derivatives"
            ));
        }
        let (width, mut slopes) = (values.width(), Dense::zeros(values.shape())?);
        let is_square = param.own_rank == 2 && values.lead().last() == Some(&width);
        let greatest = values.iter().fold(0.0f64, |most, x| most.max(x.abs()));
        let mut probe = Probe {
            all: all.to_vec(),
            side,
            name: name.clone(),
            values: values.try_clone()?,
            quantity,
        };
        for (k, &x) in values.iter().enumerate().filter(|own| own.1.is_finite()) {
            let unit = match param.role {
                Role::Location | Role::KinkedLocation | Role::Kink | Role::Bound => spread,
                Role::Chance => x.min(1.0 - x),
                _ if x != 0.0 && !probe.takes(&[k], -x)? => x.abs(),
                Role::Shape if param.own_rank > 0 && greatest > 0.0 => greatest,
                Role::Shape | Role::OfTransform => x.abs().max(1.0),
                _ => 1.0,
            };
            let (size, (i, j)) = (value.abs().max(1.0), (k / width % width, k % width));
            slopes[k] = match unit {
                _ if !value.is_finite() => f64::NAN,
                0.0 => return Err(lost()),
                _ if !is_square || i == j || probe.takes(&[k], x + 1e-3 * unit)? => {
                    probe.slope(&[k], unit, size)?.ok_or_else(lost)?
                }
                _ => match probe.slope(&[k, k - i * width - j + j * width + i], unit, size)? {
                    // Each of two mirror images has half.
                    Some(slope) => 0.5 * slope,
                    None if j > i && x == 0.0 => 0.0,
                    None => return Err(lost()),
                },
            };
        }
        Ok(slopes)
    };
    all[side].params().floats().map(of_param).collect()
}
