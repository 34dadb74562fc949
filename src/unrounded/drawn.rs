//! A distribution's own draws before they are rounded, their scores, and the derivatives of those.

use crate::api::gradient::request::{Pulled, Sums};
use crate::api::gradient::request::{Quantity, weighted};
use crate::api::gradient::sums::Rowwise;
use crate::api::inversion::by_side;
use crate::api::raw::RawDistribution;
use crate::api::shell::sample_broadcast;
use crate::api::support::Support;
use crate::define::link::Latent;
use crate::drivers::draws::draw_blocks;
use crate::drivers::elementwise::sampling::choose;
use crate::drivers::instance::Instance;
use crate::dtype::DType;
use crate::error::{Result, error};
use crate::random::{Bulk, Sampler, Slot, Source};
use crate::simd::Native;
use crate::simd::scalar::exp;
use crate::special::solve::{RootSearch, Step};
use crate::special::{Precise, TailMass, Wide};
use crate::tensor::shape::{Shape, join, unravel};
use crate::tensor::{AnyTensor, Dense, Slabs, TensorMut, TensorRef, TryVec};
use crate::unrounded::hazards::{Hazards, NARROW, resolution};
use crate::unrounded::leaf::{Leaf, NEAR_END, ends_in};
use crate::unrounded::points::Points;

/// Draws of a link's standard variable, with its shapes for each.
fn draw_latent<T: Native>(
    latent: Latent,
    shapes: [&TensorRef<'_>; 3],
    source: Source,
    out: TensorMut<'_>,
) -> Result<()> {
    let sampler = Sampler::<T>::record(out.dtype(), 3, &|draws| latent.sample(draws, [0, 1, 2]));
    let slots = [0, 1, 2].map(|j| Slot::parameter(j, false));
    draw_blocks(Bulk::<T>::COLUMNS, &shapes, source, out, &|draws| sampler.run(draws, &slots))
}

impl Leaf<'_> {
    /// An unrounded event from each chosen position of a family's batch.
    pub(crate) fn chosen_draws(
        family: &Instance,
        source: Source,
        chosen: &[usize],
    ) -> Result<Points> {
        if family.support().is_atomic() {
            return Points::exact(&family.sample_chosen(source, chosen)?);
        }
        let shape = join(&[chosen.len()], family.event_shape());
        if let Some(prepared) = family.joint() {
            return prepared.precise_draws(&family.batch, source, &shape, Some(chosen));
        }
        let select = |param: &TensorRef<'_>| {
            AnyTensor::converted(&choose(param, &family.batch, chosen)?.tensor(), param.dtype())
        };
        Leaf::new(
            &family.with_values(family.tensors().iter().map(select).collect::<Result<_>>()?)?,
        )?
        .draws(source, &shape)
    }

    /// Unrounded draws in this whole shape.
    pub(crate) fn draws(&self, source: Source, shape: &[usize]) -> Result<Points> {
        let (d, support) = (self.centred, self.centred.support());
        let instance = self.original.structure().instance();
        if let Some((instance, prepared)) =
            instance.and_then(|instance| Some((instance, instance.joint()?)))
            && !support.is_atomic()
        {
            return prepared.precise_draws(&instance.batch, source, shape, None);
        }
        let values = Dense::collect(shape, |out| d.write_sample(source, out))?;
        let points = match support {
            Support::Mixed(..) => {
                let masses = d.masses(&values.tensor())?;
                Points::drawn(&values)?
                    .mapped(|i, x| if masses[i] > 0.0 { Precise::exact(values[i]) } else { x })
            }
            _ if support.is_atomic() => Points::exact(&values)?,
            _ if instance.is_some() => self.unround(source, &values)?,
            // Nothing says how near to an end a user's draw of 0 was.
            Support::Interval(..) => Points::drawn(&values)?
                .mapped(|i, x| if values[i] == 0.0 { Precise::exact(0.0) } else { x }),
            _ => Points::of_events(support, &values)?,
        };
        let Some(location) = self.location else { return Ok(points) };
        let location = location.spread(shape)?;
        Ok(points.mapped(|i, x| x.shifted(location[i])))
    }

    /// The points of a family's centred draws. Those that have saturated are drawn again, from the
    /// same noise, on the scale of their link.
    fn unround(&self, source: Source, values: &Dense) -> Result<Points> {
        let (shape, (least, epsilon)) = (values.shape(), resolution(self.centred));
        let [low, high] = ends_in(self.centred, shape)?;
        let is_near =
            |i: usize, end: f64| (values[i] - end).abs() < epsilon.sqrt().max(1e-3) * end.abs();
        let is_saturated = |i: usize| {
            !(least..f64::INFINITY).contains(&values[i].abs())
                || is_near(i, low[i])
                || is_near(i, high[i])
        };
        // Without a link, a draw on an end stands for the middle of what rounds to there.
        let inside = |end: f64, side: f64| Precise {
            anchor: 0.0,
            shift: end,
            offset: Wide::of(side * 0.125 * epsilon * end.abs().max(least)),
        };
        let points = Points::from_fn(shape, |i| match values[i] {
            x if x <= low[i] && x.is_finite() && low[i] < high[i] => inside(low[i], 1.0),
            x if x >= high[i] && x.is_finite() && low[i] < high[i] => inside(high[i], -1.0),
            x if low[i] == high[i] => Precise::exact(x),
            x => Precise::drawn(x),
        })?;
        let Some(links) = self.links(shape)? else { return Ok(points) };
        // In f32, the spread of a narrow law is lost too.
        let is_narrow = |i: usize| {
            epsilon > f64::EPSILON
                && links.at(i).is_some_and(|link| link.scale.value.abs() < NARROW)
        };
        let is_saturated = |i: usize| is_saturated(i) || is_narrow(i);
        let Some(first) = (0..values.len()).filter(|&i| is_saturated(i)).find_map(|i| links.at(i))
        else {
            return Ok(points);
        };
        let shapes = |j: usize| {
            Dense::from_fn(shape, |i| {
                links.at(i).map_or(1.0, |link| link.latent.shapes()[j].value.max(least * epsilon))
            })
        };
        let (a, b, mean) = (shapes(0)?, shapes(1)?, shapes(2)?);
        let inputs = [&a.tensor(), &b.tensor(), &mean.tensor()];
        let is_wide = self.centred.structure().instance().is_some_and(|own| {
            own.elementwise().is_some_and(|family| (family.samples_in_f64)(&own.extents))
        });
        let latent = Dense::collect(shape, |out| match is_wide || epsilon == f64::EPSILON {
            true => draw_latent::<f64>(first.latent, inputs, source, out),
            false => draw_latent::<f32>(first.latent, inputs, source, out),
        })?;
        Ok(points.mapped(|i, x| {
            match Some(i).filter(|&i| is_saturated(i)).and_then(|i| links.at(i)) {
                Some(link) => link.point(latent[i], values[i]),
                None => x,
            }
        }))
    }

    pub(crate) fn drawn_score_gradient(
        &self,
        source: Source,
        weights: &Dense,
        mut sums: Sums<'_>,
    ) -> Result<()> {
        // The score of a draw does not depend on the location.
        let (d, size) = (self.centred, self.centred.event_size());
        let shape = join(weights.shape(), d.event_shape());
        let (points, mut rest) = (Leaf::new(d)?.draws(source, &shape)?, weights.try_clone()?);
        if let Some(links) = self.links(&shape)? {
            let own = |i: usize| {
                {
                    // Far out, the velocity of a draw overflows before the draw does.
                    let link = if points[i].offset.ln().abs() > 100.0 && !points[i].is_exact() {
                        links.at(i)
                    } else {
                        links.needed(i, points[i], NEAR_END)
                    };
                    Some(link?.drawn_score_gradient(points[i]))
                }
            };
            let slopes = (0..weights.len()).map(own).try_vec()?;
            for place in 0..sums.params.len() {
                sums.add(place, || {
                    weights
                        .map(|i, weight| slopes[i].map_or(0.0, |own| weighted(weight, own[place])))
                })?;
            }
            rest = rest.mapped(|i, weight| if slopes[i].is_some() { 0.0 } else { weight });
        } else if let Some(prepared) =
            d.structure().instance().and_then(|instance| instance.joint())
        {
            let mut rows = Rowwise::of(d, sums.params)?;
            for i in (0..weights.len()).filter(|&i| weights[i] != 0.0) {
                let (event, index) = (points.wide_event(i, size)?, unravel(i, weights.shape()));
                if rows.with_rows(&index, |out| {
                    prepared.drawn_score_gradient(&index, &event, weights[i], out)
                })? {
                    rest[i] = 0.0;
                }
            }
        }
        chain_rule(d, &points.events(d.support())?, &rest, sums)
    }
}

/// Adds the derivatives of the scores of `draws`: in the parameters, and by way of the draws.
pub(crate) fn chain_rule(
    d: &dyn RawDistribution,
    draws: &Dense,
    weights: &Dense,
    sums: Sums<'_>,
) -> Result<()> {
    let scores = d.scores(&draws.tensor())?;
    if (0..scores.len()).any(|i| weights[i] != 0.0 && !scores[i].is_finite()) {
        return Err(error!(
            Unsupported,
            "a draw has rounded onto an end of a support, where its score has no derivative"
        ));
    }
    let mut sums = Sums { by_value: true, ..sums };
    let by_draw = sums.pull(d, 0, Pulled { of: Quantity::LogProb, values: draws, weights })?;
    sums.pull(d, 0, Pulled { of: Quantity::Draw, values: draws, weights: &by_draw }).map(drop)
}

/// The quantiles `rounded` of these levels, with those found again that have saturated at a pole or a
/// zero of the density, or have overflowed. Each is a root in the log of its distance from that end.
pub(crate) fn precise_quantiles(
    d: &dyn RawDistribution,
    level: &dyn Fn(usize) -> TailMass,
    rounded: &Dense,
) -> Result<Points> {
    let shape = Shape::from_slice(rounded.shape());
    let ends = ends_in(d, &shape)?;
    // For each that is near an end, whether that is the upper one.
    let near = |i: usize| {
        let (x, is_inner) = (rounded[i], level(i).ln_mass > f64::NEG_INFINITY);
        let is_near = |end: f64| {
            x == end
                || (x - end).abs() < (1e-8 * end.abs()).max(f64::MIN_POSITIVE) && end.is_finite()
        };
        [false, true].into_iter().find(|&upper| is_inner && is_near(ends[usize::from(upper)][i]))
    };
    let mut points = Points::from_fn(&shape, |i| match rounded[i] {
        x if x.is_finite() && level(i).ln_mass > f64::NEG_INFINITY => Precise::drawn(x),
        x => Precise::exact(x),
    })?;
    let nearest =
        Dense::from_fn(&shape, |i| near(i).map_or(f64::NAN, |upper| ends[usize::from(upper)][i]))?;
    if nearest.iter().all(|end| end.is_nan()) {
        return Ok(points);
    }
    let scores = d.scores(&nearest.tensor())?;
    let start = |i: usize| {
        let guess = if nearest[i].is_finite() {
            Wide::of(rounded[i] - nearest[i]).ln().max(-800.0)
        } else {
            800.0
        };
        Some((
            i,
            near(i).filter(|_| scores[i].is_infinite())?,
            RootSearch::new((f64::NEG_INFINITY, f64::INFINITY), guess),
        ))
    };
    let mut searches = (0..rounded.len()).filter_map(start).try_vec()?;
    while !searches.is_empty() {
        let (mut trials, mut uppers) =
            (Points::from_fn(&shape, |_| Precise::NAN)?, Dense::zeros(&shape)?);
        for &(i, upper, (_, Step::Try(ln_gap) | Step::Found(ln_gap))) in &searches {
            let (end, inwards) = (nearest[i], if upper { -1.0 } else { 1.0 });
            let (origin, side) = if end.is_finite() { (end, inwards) } else { (0.0, -inwards) };
            points[i] =
                Precise::beside(origin, Wide::from_log(side, ln_gap.clamp(f64::MIN, f64::MAX)));
            (trials[i], uppers[i]) = (points[i], upper.into());
        }
        searches.retain(|search| matches!(search.2.1, Step::Try(_)));
        let tails = by_side(&trials.values()?, &|i| uppers[i] > 0.0, &|upper, _| {
            d.precise_tails(upper, &trials)
        })?;
        let scores = d.precise_scores(&trials)?;
        for (i, upper, (search, step)) in &mut searches {
            let (Step::Try(ln_gap) | Step::Found(ln_gap)) = *step;
            let wanted = if *upper { level(*i).flipped() } else { level(*i) }.ln_lower();
            let miss =
                if nearest[*i].is_finite() { tails[*i] - wanted } else { wanted - tails[*i] };
            *step = search.step(ln_gap, miss, exp(scores[*i] + ln_gap - tails[*i]));
        }
    }
    Ok(points.mapped(|i, x| if x.value().is_nan() { Precise::exact(rounded[i]) } else { x }))
}

impl dyn RawDistribution + '_ {
    /// Draws of this whole shape and dtype, and in f64 the scores that they had before they were rounded.
    pub(crate) fn default_sample_and_score(
        &self,
        source: Source,
        shape: &[usize],
        dtype: DType,
    ) -> Result<[AnyTensor; 2]> {
        let drawn = |dtype| {
            AnyTensor::collect(dtype, shape, &mut |out| sample_broadcast(self, source, out))
        };
        let (structure, lead, is_atomic) =
            (self.structure(), self.scored_shape(shape)?, self.support().is_atomic());
        let is_scalar_family =
            structure.instance().is_some_and(|instance| instance.joint().is_none());
        let computes_in_f64 = structure.0.is_some() && !is_scalar_family;
        let (draws, wide) = match dtype {
            _ if is_atomic || dtype == DType::F64 || is_scalar_family && dtype == DType::F32 => {
                (drawn(dtype)?, None)
            }
            _ if computes_in_f64 => {
                let wide = drawn(DType::F64)?;
                (AnyTensor::rounded(&wide.as_tensor()?, dtype)?, Some(wide))
            }
            // A sampler may look at the dtype, as the uniform's does to stay below its upper end.
            _ => (drawn(dtype)?, Some(drawn(DType::F64)?)),
        };
        let values = wide.as_ref().unwrap_or(&draws).as_tensor()?;
        let scores = crate::tensor::allocate(&lead, |scores| {
            self.write_log_prob(&values, TensorMut::flat(scores, &lead))?;
            if is_atomic || structure.0.is_none() || scores.is_empty() {
                return Ok(());
            }
            let (hazards, size) = (Hazards::new(self)?, self.event_size());
            for slab in Slabs::new(&lead, self.batch_shape(), size).all() {
                let (x, scores) = (
                    slab.read(&values, self.event_shape())?,
                    &mut scores[slab.start..][..slab.len()],
                );
                let suspects = hazards.suspects(self, &x, scores)?;
                if suspects.contains(&true) {
                    let source = source.advanced(slab.start * size);
                    let own = self.precise_scores(&self.precise_draws(source, x.shape())?)?;
                    (0..own.len())
                        .filter(|&i| suspects[i] && !own[i].is_nan())
                        .for_each(|i| scores[i] = own[i]);
                }
            }
            Ok(())
        })?;
        drop(values);
        Ok([draws, scores.into()])
    }
}
