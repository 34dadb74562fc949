//! The rows of a fit as tensors of its own, from which the parts of a wrapper get their starts.

use super::{Demand, Fit};
use crate::api::censoring::CensoredData;
use crate::api::support::Support;
use crate::drivers::instance::{Form, Instance};
use crate::dtype::DType;
use crate::error::Result;
use crate::tensor::{AnyTensor, Dense};

pub(crate) struct Rows {
    /// What is known of each number: it is above the first, up to the second, or else equals both.
    pub ends: [Dense; 2],
    /// One for each number.
    pub weights: Dense,
}

impl<'a> Fit<'a> {
    /// The data, checked.
    pub(crate) fn rows(&self) -> Result<Rows> {
        self.shapes(0)?;
        let weights = self.checked_weights(&[])?;
        let data = self.observations(weights.as_ref());
        data.check(Support::REAL)?;
        let low = Dense::of(&self.values)?;
        let (high, size) =
            (self.censored.map_or(&low, |data| &data.high).try_clone()?, low.len() / data.len());
        Ok(Rows { weights: low.map(|k, _| data.weight(k / size))?, ends: [low, high] })
    }

    /// Runs `body` on the same fit of other numbers.
    pub(crate) fn on<R>(
        &self,
        [low, high]: [Dense; 2],
        body: impl FnOnce(&Fit<'_>) -> Result<R>,
    ) -> Result<R> {
        let entry = self.censored.and_then(|data| data.entry.clone());
        let data = CensoredData { entry, ..CensoredData::of([low, high]) };
        body(&Fit {
            values: data.low.tensor(),
            censored: self.censored.map(|_| &data),
            ..self.fixing(Vec::new())?
        })
    }

    /// With these parameters fixed too.
    pub(crate) fn fixing(&self, values: Vec<(&'a str, AnyTensor)>) -> Result<Self> {
        let own = self.fixed.iter().map(|(name, value)| {
            Ok((*name, Ok(value.as_ref().map_err(Clone::clone)?.try_clone()?)))
        });
        let fixed = own
            .chain(values.into_iter().map(|(name, value)| Ok((name, Ok(value)))))
            .collect::<Result<_>>()?;
        let (values, weights) = (self.values.clone(), self.weights.clone());
        Ok(Self {
            values,
            weights,
            missing: self.missing.clone(),
            fixed,
            named: self.named.clone(),
            shared: self.shared.clone(),
            ..*self
        })
    }
}

impl Rows {
    /// A finite number that stands for a position.
    pub(crate) fn point(&self, k: usize) -> f64 {
        match [self.ends[0][k], self.ends[1][k]] {
            [low, high] if (high - low).is_finite() => low.midpoint(high),
            ends => ends.into_iter().find(|end| end.is_finite()).unwrap_or(0.0),
        }
    }

    /// The least and the greatest of those that have any weight.
    pub(crate) fn span(&self) -> [f64; 2] {
        let points =
            (0..self.weights.len()).filter(|&k| self.weights[k] > 0.0).map(|k| self.point(k));
        points.fold([f64::MAX, f64::MIN], |[least, most], x| [least.min(x), most.max(x)])
    }

    /// With each weight times a share.
    pub(crate) fn weighted(&self, share: impl Fn(usize) -> f64) -> Result<Self> {
        Ok(Self {
            ends: [self.ends[0].try_clone()?, self.ends[1].try_clone()?],
            weights: self.weights.map(|k, weight| weight * share(k))?,
        })
    }

    /// A member of a family that is near these rows: its fit, or else a guess. Rows that it cannot give are left out.
    /// The fixed values are rounded to `dtype`.
    pub(crate) fn start(
        &self,
        forms: &'static [Form],
        fixed: Vec<(&str, AnyTensor)>,
        dtype: DType,
    ) -> Result<Instance> {
        let ([low, high], form) = (&self.ends, &forms[0]);
        let (support, (least, most)) = (form.support(), form.support().fixed_ends());
        let is_possible = |k: usize| match low[k] {
            _ if form.driver.rank() > 0 => true,
            x if x != high[k] => high[k] >= least && x < most,
            x if support.is_discrete() => x.fract() == 0.0 && (least..=most).contains(&x),
            x => least < x && x < most,
        };
        let lead = &low.shape()[..low.shape().len().saturating_sub(form.driver.rank()).max(1)];
        let size = low.len() / lead.iter().product::<usize>().max(1);
        let weights =
            Dense::from_fn(
                lead,
                |i| if is_possible(i * size) { self.weights[i * size] } else { 0.0 },
            )?;
        let censored = (**low != **high)
            .then(|| Ok::<_, crate::Error>(CensoredData::of([low.try_clone()?, high.try_clone()?])))
            .transpose()?;
        let fit = Fit {
            censored: censored.as_ref(),
            weights: Some(weights.tensor()),
            demand: Demand::Start,
            ..Fit::of(low.tensor())
        };
        let is_float = |name: &str| {
            forms
                .iter()
                .flat_map(|form| form.params)
                .any(|param| param.name == name && !param.constraint.is_integer())
        };
        let rounded = fixed.into_iter().map(|(name, value)| {
            Ok((name, if is_float(name) { value.cast(dtype)? } else { value }))
        });
        fit.fixing(rounded.collect::<Result<_>>()?)?
            .family(forms, DType::F64)
            .map(|fitted| fitted.distribution)
    }
}

/// Whether an error is that of a search which could start.
pub(crate) fn is_of_search(error: &crate::Error) -> bool {
    crate::define::observations::is_growth(error) || crate::define::observations::is_stall(error)
}
