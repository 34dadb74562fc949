//! A transformed distribution on unrounded points.

use super::Push;
use crate::api::inversion::by_side;
use crate::api::raw::Kind;
use crate::compose::expectation;
use crate::compose::independent::Grouping;
use crate::compose::toolkit::*;

impl Push {
    /// A point that is given by its offset from the image of an end keeps that end as its origin, which the
    /// rounding on the way there and back would move.
    fn precise_preimages(&self, base: &dyn RawDistribution, y: &Points) -> Result<Points> {
        let mut x = self.transform.precise_preimages(y)?;
        if !self.event.is_empty() || self.ends.is_none() {
            return Ok(x);
        }
        let rows = Dense::from_fn(&self.batch, |row| row as f64)?.spread(y.shape())?;
        for group in base.landmarks(false)?.iter().filter(|group| group.feature == Feature::End) {
            let (ends, count) = (group.spread(&self.batch)?.points, group.count());
            let images = ends.with_last_axis_first(|ends| self.transform.precise_images(&ends))?;
            let returned =
                images.with_last_axis_first(|images| self.transform.precise_preimages(&images))?;
            x = x.mapped(|i, x| {
                let is_origin = |&k: &usize| {
                    ends[k].value().is_finite()
                        && y[i].with_offset(Wide::ZERO).minus(images[k]).is_zero()
                        && returned[k].value().is_finite()
                };
                let mut places = rows[i] as usize * count..(rows[i] as usize + 1) * count;
                places.find(is_origin).map_or(x, |k| ends[k].with_offset(x.minus(returned[k])))
            });
        }
        Ok(x)
    }

    /// Points of the base with the same tails.
    fn precisely_pulled_back(&self, base: &dyn RawDistribution, y: &Points) -> Result<Points> {
        let ([first, last], falls) = (self.images_in(y.shape())?, self.falls(y.shape())?);
        Ok(self.precise_preimages(base, y)?.mapped(|i, x| {
            let value = y[i].value();
            if value.is_nan() || !x.value().is_nan() && (value.is_finite() || !y[i].is_exact()) {
                return x;
            }
            // Without a preimage, it is beyond the image on one side.
            let is_above = y[i].gap_from(first[i].min(last[i])).sign() > 0.0;
            Precise::exact(if is_above != falls(i) { f64::INFINITY } else { f64::NEG_INFINITY })
        }))
    }
}

impl Unrounded for Push {
    fn precise_scores(&self, parts: &Parts<'_>, y: &Points) -> Result<Dense> {
        let x = self.precise_preimages(parts.base(), y)?;
        let volumes = self.transform.precise_log_jacobians(&x)?.summed(self.spare_axes())?;
        let (sizes, scores) = (
            [&self.event, &self.input].map(|event| event.iter().product::<usize>()),
            parts.base().precise_scores(&x)?,
        );
        let has_nan = |points: &Points, i: usize, size: usize| {
            points[i * size..][..size].iter().any(|point| point.value().is_nan())
        };
        Ok(scores.joint(self.absorbed)?.mapped(|i, score| match score {
            _ if has_nan(&x, i, sizes[1]) && !has_nan(y, i, sizes[0]) => f64::NEG_INFINITY,
            // A vector's preimage is that of its rounding, which may have saturated.
            _ if self.ends.is_none()
                && !(score - volumes[i]).is_finite()
                && !volumes[i].is_finite() =>
            {
                f64::NAN
            }
            f64::NEG_INFINITY => score,
            _ => score - volumes[i],
        }))
    }

    fn precise_tails(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        upper: bool,
        y: &Points,
    ) -> Result<Dense> {
        let (x, falls) = (self.precisely_pulled_back(parts.base(), y)?, self.falls(y.shape())?);
        by_side(&x.values()?, &|i| falls(i) != upper, &|upper, _| {
            parts.base().precise_tails(upper, &x)
        })
    }

    fn precise_draws(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        source: Source,
        shape: &[usize],
    ) -> Result<Points> {
        let x = parts
            .base()
            .precise_draws(self.source_of_base(source, 0)?, &self.shape_of_base(shape))?;
        self.transform.precise_images(&x)
    }

    fn landmarks(&self, parts: &Parts<'_>, with_centres: bool) -> Result<Vec<Landmarks>> {
        if !self.event.is_empty() {
            return Ok(Vec::new());
        }
        let [first, last] = self.images_in(&self.batch)?;
        let image = |group: &Landmarks| {
            let Landmarks { feature, points, ln_widths } = group.spread(&self.batch)?;
            let images = points.with_last_axis_first(|x| self.transform.precise_images(&x))?;
            let volumes = points.with_last_axis_first(|x| {
                Points::exact(&self.transform.precise_log_jacobians(&x)?)
            })?;
            // A formula may be NaN at infinity itself.
            let images = images.mapped(|k, y| match points[k].value() {
                x if x.is_infinite() && y.value().is_nan() => {
                    Precise::exact(if x < 0.0 { &first } else { &last }[k / group.count()])
                }
                _ => y,
            });
            Ok(Landmarks {
                feature,
                points: images,
                ln_widths: ln_widths.mapped(|k, width| width + volumes[k].value()),
            })
        };
        parts.base().landmarks(with_centres)?.iter().map(image).try_vec_ok()
    }

    fn integrals(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        query: &Query<'_>,
    ) -> Result<Vec<Total>> {
        let (base, falls) = (parts.base(), self.falls(query.shape())?);
        let ends = [
            self.precisely_pulled_back(base, query.range[0])?,
            self.precisely_pulled_back(base, query.range[1])?,
        ];
        let end = |upper: bool| {
            Points::from_fn(query.shape(), |i| ends[usize::from(falls(i) != upper)][i])
        };
        let integrand = |x: Points| {
            let values = (query.integrand)(self.transform.precise_images(&x)?)?;
            if !query.is_entropy {
                return Ok(values);
            }
            let volumes = self.transform.precise_log_jacobians(&x)?;
            Ok(values.mapped(|k, value| Precise::exact(value.value() + volumes[k])))
        };
        expectation::integrals(
            base,
            &Query { range: [&end(false)?, &end(true)?], integrand: &integrand, ..*query },
        )
    }

    fn drawn_score_gradient(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        source: Source,
        weights: &Dense,
        sums: Sums<'_>,
    ) -> Result<()> {
        self.pull_drawn_scores(parts.base(), source, weights, sums)
    }
}

/// What two distributions are the images of, under one map. The ratio of their densities is that of these.
pub(crate) struct Shared<'a> {
    pub bases: [&'a dyn RawDistribution; 2],
    /// How many of the bases' batch axes are event axes of the two.
    pub absorbed: usize,
    /// That of the first, unless the map only groups axes.
    push: Option<&'a Push>,
}

impl<'a> Shared<'a> {
    /// For two distributions that are built-in wrappers of one kind and setting.
    pub(crate) fn of(
        p: &'a dyn RawDistribution,
        q: &'a dyn RawDistribution,
    ) -> Result<Option<Self>> {
        let taken_apart = |d: &'a dyn RawDistribution| match d.structure().0 {
            Some(Kind::Wrapper(_, core, _)) => Some((core, d.structure().base()?)),
            _ => None,
        };
        let Some(((own, first), (other, second))) = taken_apart(p).zip(taken_apart(q)) else {
            return Ok(None);
        };
        let (bases, absorbed) =
            ([first, second], p.event_shape().len().saturating_sub(first.event_shape().len()));
        if first.event_shape() != second.event_shape() {
            return Ok(None);
        } else if own.is::<Grouping>() && other.is::<Grouping>() {
            return Ok(Some(Self { bases, absorbed, push: None }));
        }
        match own.downcast_ref::<Push>().zip(other.downcast_ref::<Push>()) {
            Some((own, other))
                if own.transform.equals(&*other.transform)?
                    && bases.iter().all(|base| !base.nesting().is_periodic) =>
            {
                Ok(Some(Self { bases, absorbed: own.absorbed, push: Some(own) }))
            }
            _ => Ok(None),
        }
    }

    /// The whole shape of the bases' draws, given that of their images.
    pub(crate) fn shape(&self, images: &[usize]) -> Shape {
        self.push.map_or_else(|| images.into(), |push| push.shape_of_base(images))
    }

    /// The source of the first base's draws, given that of their images.
    pub(crate) fn source(&self, images: Source) -> Result<Source> {
        self.push.map_or(Ok(images), |push| push.source_of_base(images, 0))
    }
}
