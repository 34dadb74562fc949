//! A truncation on unrounded points.

use super::Window;
use crate::compose::expectation;
use crate::compose::toolkit::*;
use crate::drivers::draws::noise;
use crate::random::Noise;
use crate::special::TailMass;
use crate::unrounded::drawn::precise_quantiles;

impl Unrounded for Window {
    fn precise_scores(&self, parts: &Parts<'_>, x: &Points) -> Result<Dense> {
        let ([low, high], kept) = (self.limits.spread(x.shape())?, self.ln_kept.spread(x.shape())?);
        let is_outside = |i: usize| {
            let side = x[i].gap_from(low[i]).sign();
            side < 0.0
                || x[i].gap_from(high[i]).sign() > 0.0
                || self.is_open && side == 0.0 && !x[i].value().is_nan()
        };
        Ok(parts
            .base()
            .precise_scores(x)?
            .mapped(|i, score| if is_outside(i) { f64::NEG_INFINITY } else { score - kept[i] }))
    }

    /// A tail that is cut short is a difference, which is taken at the rounded point.
    fn precise_tails(
        &self,
        whole: &dyn RawDistribution,
        parts: &Parts<'_>,
        upper: bool,
        x: &Points,
    ) -> Result<Dense> {
        let plain = whole.tails(TailOp::of(false, upper, true), &x.values()?.tensor())?;
        let (cut, kept) = (
            if upper { &self.ln_above } else { &self.ln_below }.spread(x.shape())?,
            self.ln_kept.spread(x.shape())?,
        );
        let own = parts.base().precise_tails(upper, x)?;
        Ok(plain.mapped(|i, plain| {
            if cut[i] == f64::NEG_INFINITY && plain < -1e-3 { own[i] - kept[i] } else { plain }
        }))
    }

    fn precise_draws(
        &self,
        whole: &dyn RawDistribution,
        parts: &Parts<'_>,
        source: Source,
        shape: &[usize],
    ) -> Result<Points> {
        let u = noise(Noise::Uniform, source, shape)?;
        let rounded = self.draws(whole, parts.base(), &u)?;
        if whole.support().is_atomic() {
            return Points::exact(&rounded);
        }
        let masses = whole.masses(&rounded.tensor())?;
        let points =
            precise_quantiles(whole, &|i| TailMass::new(u[i].abs(), u[i] < 0.0), &rounded)?;
        Ok(points.mapped(|i, x| if masses[i] > 0.0 { Precise::exact(rounded[i]) } else { x }))
    }

    fn landmarks(&self, parts: &Parts<'_>, with_centres: bool) -> Result<Vec<Landmarks>> {
        self.limits.landmarks(parts.base(), with_centres)
    }

    fn integrals(
        &self,
        whole: &dyn RawDistribution,
        parts: &Parts<'_>,
        query: &Query<'_>,
    ) -> Result<Vec<Total>> {
        // The entropy of a count that is all but certain needs the digits of a log mass near 0.
        let is_whole = query.is_entropy && whole.support().is_atomic();
        let mut totals = match is_whole {
            true => expectation::integrate(whole, query)?,
            false => self.limits.integrals(parts.base(), query, [self.is_open, false])?,
        };
        for (total, &kept) in totals.iter_mut().zip(&*self.ln_kept.spread(query.shape())?) {
            if is_whole {
                total.powers = total
                    .powers
                    .map(|power| power.times(Wide::ONE, 0.5 * f64::EPSILON * kept.abs()));
            } else {
                *total = total.weighted(-kept);
            }
        }
        Ok(totals)
    }

    fn vanishing_gradient(
        &self,
        parts: &Parts<'_>,
        at: Vanishing<'_>,
        mut sums: Sums<'_>,
    ) -> Result<()> {
        let ([low, high], x) = (self.limits.spread(at.values.shape())?, at.values);
        let is_kept =
            |i: usize| (low[i]..=high[i]).contains(&x[i]) && !(self.is_open && x[i] == 0.0);
        let weights = &at.weights.map(|i, weight| if is_kept(i) { weight } else { 0.0 })?;
        let ln_factors = &self.ln_kept.spread(x.shape())?.mapped(|i, kept| at.ln_factors[i] - kept);
        parts.base().vanishing_gradient(
            Vanishing { weights, ln_factors, ..at },
            sums.of(0..parts.base().float_count()),
        )
    }
}
