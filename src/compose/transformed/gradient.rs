//! The derivatives of a transformed distribution: those of the base at the preimage, and of the transform.

use super::Push;
use crate::compose::toolkit::*;
use crate::compose::transforms::pull_params;

impl Push {
    /// Adds the transform's derivatives, times `sign`, to the sums of its parameters, which are the last.
    fn pull_transform(&self, at: [&Dense; 3], sign: f64, sums: &mut Sums<'_>) -> Result<()> {
        pull_params(&*self.transform, at, self.spare_axes(), sign, sums.params)
    }

    /// See [`Core::pull_intervals`].
    pub(super) fn pull_between(
        &self,
        base: &dyn RawDistribution,
        at: Between<'_>,
        mut sums: Sums<'_>,
    ) -> Result<Option<[Dense; 2]>> {
        let preimage = self.preimage_of_intervals(at.ends)?;
        if preimage
            .is_short
            .iter()
            .zip(&**at.weights)
            .any(|(&is_short, &weight)| is_short && weight != 0.0)
        {
            return Ok(None);
        }
        let ([from, to], still) = (preimage.in_order()?, Dense::zeros(at.weights.shape())?);
        let slopes =
            pull_inner(base, sums.of(0..base.float_count()), Between { ends: [&from, &to], ..at })?;
        let mut by_end = |end: usize| {
            // An infinite end has no derivatives, and must not spoil the sums.
            let x = preimage.ends[end].map(|_, x| if x.is_finite() { x } else { 1.0 })?;
            let by_x = x.map(|i, _| slopes[end ^ usize::from(preimage.is_reversed(i))][i])?;
            let by_y = self.transform.inverse_gradients(&x, &by_x)?;
            self.pull_transform([&x, &by_y, &still], -1.0, &mut sums).map(|()| by_y)
        };
        Ok(Some([by_end(0)?, by_end(1)?]))
    }

    /// For values at the positions of `shape`.
    pub(super) fn pull(
        &self,
        base: &dyn RawDistribution,
        shape: &[usize],
        at: Pulled<'_>,
        mut sums: Sums<'_>,
    ) -> Result<Dense> {
        let (transform, count) = (&self.transform, base.float_count());
        let (is_draw, size) =
            (at.of == Quantity::Draw, self.input.iter().product::<usize>().max(1));
        let mut y = at.values.try_clone()?;
        let mut x = self.preimages(&mut y)?;
        let is_saturated = x.map(|i, x| {
            f64::from(is_draw && self.ends.is_some() && x.is_infinite() && y[i].is_finite())
        })?;
        // A saturated draw still moves with the end that it has reached.
        x = x.mapped(|i, x| if is_saturated[i] > 0.0 { 1e150f64.copysign(x) } else { x });
        // Any other value without a finite preimage has no derivatives, and must not spoil the sums.
        let is_lost = x.chunks(size).map(|x| !x.iter().all(|x| x.is_finite())).try_vec()?;
        let each = at.weights.len() / is_lost.len().max(1);
        let weights = at
            .weights
            .map(|i, weight| if is_lost[i / each] && !weight.is_nan() { 0.0 } else { weight })?;
        let x = x.mapped(|i, x| if is_lost[i / size] { 1.0 } else { x });

        let volume =
            if at.of == Quantity::LogProb { weights.try_clone()? } else { Dense::zeros(shape)? };
        let (volume, still) =
            (volume.repeated(&self.input[..self.spare_axes()])?, Dense::zeros(y.shape())?);
        let mut own = Sums { by_value: true, ..sums.of(0..count) };
        let mut pull =
            |of, weights: &Dense| own.pull(base, self.absorbed, Pulled { of, values: &x, weights });
        let by_x = match at.of {
            Quantity::Draw => {
                let by_x = transform.gradients(None, [&x, &weights, &volume])?;
                pull(
                    at.of,
                    &by_x.mapped(|i, slope| if is_saturated[i] > 0.0 { 0.0 } else { slope }),
                )?;
                return self
                    .pull_transform([&x, &weights, &volume], 1.0, &mut sums)
                    .map(|()| still);
            }
            Quantity::LogProb => {
                let by_volume = transform.gradients(None, [&x, &still, &volume])?;
                pull(at.of, &weights.repeated(&self.input[..self.absorbed])?)?
                    .mapped(|i, slope| slope - by_volume[i])
            }
            _ => {
                let falls = self.falls(shape)?;
                let side = |upper| {
                    weights.map(|i, weight| {
                        if (falls(i) != (at.of == Quantity::LogSf)) == upper { weight } else { 0.0 }
                    })
                };
                let upper = pull(Quantity::LogSf, &side(true)?)?;
                pull(Quantity::LogCdf, &side(false)?)?.mapped(|i, lower| lower + upper[i])
            }
        };
        // At a fixed image, a parameter moves the preimage against its own effect.
        let by_y = transform.inverse_gradients(&x, &by_x)?;
        self.pull_transform([&x, &by_y, &volume], -1.0, &mut sums).map(|()| by_y)
    }

    /// The score of a draw is that of the base's draw, less the log Jacobian there.
    pub(super) fn pull_drawn_scores(
        &self,
        base: &dyn RawDistribution,
        source: Source,
        weights: &Dense,
        mut sums: Sums<'_>,
    ) -> Result<()> {
        let (source, count) = (self.source_of_base(source, 0)?, base.float_count());
        let x = Dense::collect(&join(weights.shape(), &self.input), |out| {
            base.write_sample(source, out)
        })?;
        let (still, volume) = (
            Dense::zeros(&join(weights.shape(), &self.event))?,
            weights.repeated(&self.input[..self.spare_axes()])?,
        );
        let by_x = self.transform.gradients(None, [&x, &still, &volume])?.mapped(|_, slope| -slope);
        if by_x.iter().any(|slope| !slope.is_finite()) {
            return Err(error!(
                Unsupported,
                "a draw of the base has rounded to where the transform has no derivative"
            ));
        }
        let own = weights.repeated(&self.input[..self.absorbed])?;
        sums.of(0..count)
            .of_part(base, self.absorbed, |sums| base.drawn_score_gradient(source, &own, sums))?;
        sums.of(0..count).pull(
            base,
            self.absorbed,
            Pulled { of: Quantity::Draw, values: &x, weights: &by_x },
        )?;
        self.pull_transform([&x, &still, &volume], -1.0, &mut sums)
    }
}
