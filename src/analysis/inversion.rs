//! Draws as the quantiles of uniform levels, which are random or Sobol's.

use std::ops::Range;

use ndarray::ArrayD;

use super::normal::Factored;
use super::sobol::Sobol;
use crate::api::inversion::by_side;
use crate::api::raw::{Kind, Part};
use crate::api::shell::{named, plan_sample};
use crate::drivers::draws::noise;
use crate::error::unsupported;
use crate::families::normal_vectors::{as_multivariate_normal, is_family};
use crate::prelude::*;
use crate::random::Noise;
use crate::tensor::{Dense, collect};
use crate::transforms::Transform;
use crate::{AsShape, Result, Source, TailOp};

/// One table of uniform levels, which any distribution turns into draws through its quantiles.
///
/// A draw then moves smoothly with the parameters, so scenarios that use the same table differ by little noise. It takes
/// a scalar distribution or a multivariate normal, and `independent` or `transformed` of those. Draws are f64, counts too.
///
/// # Two scenarios with the same random numbers
///
/// ```
/// use variate::{analysis::Inversion, prelude::*};
///
/// let shared = Inversion::random(&mut Stream::new(1));
/// let before = shared.sample(&Gamma::new(2.0, 1.0)?, 1000)?;
/// let after = shared.sample(&Gamma::new(2.1, 1.0)?, 1000)?;
/// assert!((after - before).iter().all(|&change| change > 0.0 && change < 0.5));
/// # Ok::<(), variate::Error>(())
/// ```
///
/// # A mean from few points
///
/// ```
/// use variate::{analysis::Inversion, prelude::*};
///
/// let points = Inversion::sobol(&mut Stream::new(1));
/// let price = points.sample(&Uniform::new(1.0, 3.0)?, 4096)?;
/// let demand = points.from_dimension(1).sample(&Poisson::new(10.0)?, 4096)?;
/// assert!(((price * demand).sum() / 4096.0 - 20.0).abs() < 0.02);
/// # Ok::<(), variate::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
#[doc(alias("common_random_numbers", "qmc", "quasi_monte_carlo"))]
pub struct Inversion {
    source: Source,
    is_sobol: bool,
    dimension: usize,
}

impl Inversion {
    /// Independent levels, from one call of the stream.
    pub fn random(stream: &mut Stream) -> Self {
        Self { source: stream.next_call(), is_sobol: false, dimension: 0 }
    }

    /// Sobol's points, scrambled by one call of the stream, with the direction numbers of Joe and Kuo (2008).
    ///
    /// The first axis of a draw counts the points, best a power of 2 of them. Each element along all its other axes is a
    /// dimension, of which there are 21,201. Every point is uniform, so the spread of a mean over several scrambles is
    /// its error.
    pub fn sobol(stream: &mut Stream) -> Self {
        Self { is_sobol: true, ..Self::random(stream) }
    }

    /// The table from this dimension on, for a further variable of the same model. Variables are independent if their
    /// dimensions do not overlap.
    #[must_use]
    pub fn from_dimension(self, dimension: usize) -> Self {
        Self { dimension, ..self }
    }

    /// Draws of shape `shape` + batch + event.
    pub fn sample(&self, d: &dyn RawDistribution, shape: impl AsShape) -> Result<ArrayD<f64>> {
        shape.with_dims(|shape| named(d, || self.draws(d, shape, None)))
    }

    /// Some `rows` of the first axis of what [`sample`](Self::sample) would give, at the cost of those rows alone.
    pub fn sample_range(
        &self,
        d: &dyn RawDistribution,
        shape: impl AsShape,
        rows: Range<usize>,
    ) -> Result<ArrayD<f64>> {
        shape.with_dims(|shape| named(d, || self.draws(d, shape, Some(rows))))
    }

    fn draws(
        &self,
        d: &dyn RawDistribution,
        sample: &[usize],
        rows: Option<Range<usize>>,
    ) -> Result<ArrayD<f64>> {
        let first = rows.as_ref().map_or(0, |rows| rows.start);
        let (batch, event) = (d.batch_shape(), d.event_shape());
        let (shape, source) =
            plan_sample(batch, event, self.source.split(self.dimension as u64), sample, rows)?;
        let (points, rest) = shape.split_at(sample.len().min(1));
        let (end, width) =
            (first + points.iter().product::<usize>(), rest.iter().product::<usize>());
        let sobol = self
            .is_sobol
            .then(|| Sobol::new(self.source, self.dimension, width, end))
            .transpose()?;
        collect(&shape, |out| {
            out.fill_slabs(event.len(), batch, 2 * d.event_size(), &|slab| {
                let (start, own) =
                    (slab.start * d.event_size(), crate::tensor::shape::join(&slab.shape, event));
                let Some(sobol) = &sobol else {
                    return invert(d, &noise(Noise::Uniform, source.advanced(start), &own)?);
                };
                let mut levels = Dense::zeros(&own)?;
                for k in 0..width.min(levels.len()) {
                    let column = levels[k..].iter_mut().step_by(width);
                    sobol.fill((start + k) % width, first + (start + k) / width, column);
                }
                invert(d, &levels)
            })
        })
    }
}

/// The values at levels that are `u` below 1/2 and `u - 1` above.
fn invert(d: &dyn RawDistribution, levels: &Dense) -> Result<Dense> {
    if d.event_shape().is_empty() {
        return quantiles(d, levels);
    }
    match (d.name(), d.structure().0) {
        ("independent", Some(Kind::Wrapper(parts, ..))) => {
            if let [(_, Part::One(base)), ..] = parts[..] {
                return invert(base, levels);
            }
        }
        ("transformed", Some(Kind::Wrapper(parts, ..))) => {
            if let [(_, Part::One(base)), (_, Part::Other(transform))] = parts[..]
                && let Some(transform) = transform.downcast_ref::<std::sync::Arc<dyn Transform>>()
                && transform.inverse_shape(levels.shape())? == levels.shape()
            {
                return transform.images(&invert(base, levels)?);
            }
        }
        _ => {
            if let Some(normal) = as_multivariate_normal(d)? {
                return Factored::of(&normal)?
                    .coloured(quantiles(&Normal::new(0.0f64, 1.0)?, levels)?);
            }
        }
    }
    Err(unsupported("drawing this vector by inversion"))
}

fn quantiles(d: &dyn RawDistribution, levels: &Dense) -> Result<Dense> {
    let op = |upper: bool| TailOp::of(true, upper, false);
    if is_family(d, "uniform") {
        let [low, high] = d.ends(d.batch_shape())?.map(|end| end.spread(levels.shape()));
        let (low, high) = (low?, high?);
        // From the nearer end, in halves that cannot overflow.
        return levels.map(|i, u| {
            let ends = [low[i], high[i]];
            ends[usize::from(u < 0.0)] + 2.0 * u * (0.5 * ends[1] - 0.5 * ends[0])
        });
    } else if d.batch_shape().iter().any(|&len| len != 1) {
        return by_side(&levels.map(|_, u| u.abs())?, &|i| levels[i] < 0.0, &|upper, p| {
            d.tails(op(upper), p)
        });
    }
    // For one distribution, the levels of each side are packed together.
    let (mut packed, mut places, mut ends) =
        (Dense::zeros(&[levels.len()])?, Dense::zeros(levels.shape())?, [0, levels.len()]);
    for (place, &u) in places.iter_mut().zip(&**levels) {
        let is_upper = usize::from(u < 0.0);
        ends[1] -= is_upper;
        (packed[ends[is_upper]], *place) = (u.abs(), ends[is_upper] as f64);
        ends[0] += 1 - is_upper;
    }
    for (upper, side) in [(false, 0..ends[0]), (true, ends[0]..levels.len())] {
        let own = d.tails(op(upper), &packed[side.clone()].as_tensor())?;
        packed[side].copy_from_slice(&own);
    }
    Ok(places.mapped(|_, place| packed[place as usize]))
}
