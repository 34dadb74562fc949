//! What a vector or matrix family supplies, and the tables that it works from.

use smallvec::SmallVec;

use crate::api::operations::Moment;
use crate::api::operations::Summary;
use crate::api::support::Support;
use crate::define::member::Member;
use crate::define::task::Estimator;
use crate::drivers::draws;
use crate::drivers::given::Given;
use crate::drivers::instance::Instance;
use crate::dtype::DType;
use crate::error::unsupported;
use crate::error::{Result, error};
use crate::random::{Bulk, Noise, Slot, Source};
use crate::special::logs::of::logit;
use crate::special::{Precise, Wide};
use crate::tensor::shape::{Shape, broadcast_all, join, unravel};
use crate::tensor::{Dense, Slab, Slabs, TensorMut, TensorRef, TryVec};
use crate::unrounded::points::Points;

/// What a family works from. Each has the batch axes that it varies along, then one axis of numbers.
pub(crate) type Tables = SmallVec<[Dense; 4]>;

const SHORT: usize = 4;

/// The formulas of one parameterisation of a vector or matrix family.
pub(crate) trait Joint: Sync {
    fn support(&self) -> Support;

    /// The axes of an event.
    fn rank(&self) -> usize {
        1
    }

    /// The place of a parameter that only shifts the event. The driver sees to it, and the
    /// formulas are those around 0.
    fn location(&self) -> Option<usize> {
        None
    }

    /// What a copula is made from.
    fn dependence(&self) -> Option<&(dyn Dependence + 'static)> {
        None
    }

    /// Checks what the constraints do not. Gives the event shape and the tables.
    fn prepare(&self, given: &Given<'_>) -> Result<(Shape, Tables)>;

    /// Scores events of one distribution, which it may overwrite. A NaN for an event without one
    /// counts as minus infinity.
    fn log_prob(&self, at: &At<'_>, events: &mut [f64], out: &mut [f64]) -> Result<()>;

    /// What `log_prob` gives for events of at most [`SHORT`] numbers less a location, in one pass. Says
    /// whether it has written all scores, and all are finite.
    fn short_log_prob(
        &self,
        _at: &At<'_>,
        _location: &[f64],
        _events: &[f64],
        _out: &mut [f64],
    ) -> bool {
        false
    }

    /// One event for each position of the frame.
    fn sample(&self, frame: &Frame<'_>, source: Source) -> Result<Dense>;

    /// Adds the weighted derivatives of the log densities of events to the rows of the float parameters
    /// but the location, and replaces each event by its own. No weight is 0.
    fn gradient(
        &self,
        at: &At<'_>,
        events: &mut [f64],
        weights: &[f64],
        out: &mut [&mut [f64]],
    ) -> Result<()>;

    fn is_reparameterized(&self) -> bool {
        false
    }

    /// Adds the derivatives of draws, with a weight for each of their elements, to the same rows.
    fn pull_back(
        &self,
        _at: &At<'_>,
        _draws: &mut [f64],
        _weights: &[f64],
        _out: &mut [&mut [f64]],
    ) -> Result<()> {
        Ok(())
    }

    /// What `sample` draws, for a family whose draws may underflow or overflow. A positive definite
    /// matrix is its Cholesky factor, here and in `wide_log_prob`.
    fn wide_sample(&self, _frame: &Frame<'_>, _source: Source) -> Result<Option<Vec<Wide>>> {
        Ok(None)
    }

    /// The score of such an event.
    fn wide_log_prob(&self, _at: &At<'_>, _event: &[Wide]) -> Result<Option<f64>> {
        Ok(None)
    }

    /// Adds the weighted derivatives of the score of such a draw, as its noise stays fixed, to the rows
    /// of the parameters. Says whether it has; if not, the chain rule is applied to the rounded draw.
    fn drawn_score_gradient(
        &self,
        _at: &At<'_>,
        _draw: &[Wide],
        _weight: f64,
        _out: &mut [&mut [f64]],
    ) -> Result<bool> {
        Ok(false)
    }

    /// For an event that is ruled out by one weight of 0: its class, and the log of the derivative of
    /// the event's probability in that weight.
    fn vanishing_slope(&self, _at: &At<'_>, _event: &[f64]) -> Option<(usize, f64)> {
        None
    }

    /// A summary of element `i` of the event; the entropy is that of the whole.
    fn summary(&self, _at: &At<'_>, _summary: Summary, _i: usize) -> Option<f64> {
        None
    }

    /// Of two different elements.
    fn covariance(&self, _at: &At<'_>, _i: usize, _j: usize) -> Option<f64> {
        None
    }

    /// `KL(p ‖ q)`, where `p` is of this form and `q` of any of the family's.
    fn divergence(&self, _p: &Member<'_>, _q: &Member<'_>) -> Option<Result<f64>> {
        None
    }

    /// What fits it from data alone, if anything does.
    fn estimator(&self) -> Option<Estimator> {
        None
    }
}

/// A copula on the logits of its uniforms, which keep their digits in both tails.
pub(crate) trait Dependence: Sync {
    /// The log densities, against the uniforms, at rows of finite logits.
    fn ln_densities(&self, at: &At<'_>, logits: &[f64], out: &mut [f64]) -> Result<()>;

    /// Adds their weighted derivatives to the rows of the float parameters, and replaces each logit by its own.
    fn slopes(
        &self,
        at: &At<'_>,
        logits: &mut [f64],
        weights: &[f64],
        out: &mut [&mut [f64]],
    ) -> Result<()>;

    /// The logits of a draw for each position of the frame.
    fn draws(&self, frame: &Frame<'_>, source: Source) -> Result<Dense>;

    /// The cdf at a row of logits, none of them minus infinity.
    fn cdf(&self, at: &At<'_>, logits: &[f64]) -> Result<f64>;

    /// Where an edge of the support cuts a box in two dimensions, which would mislead a rule: the log of its mass, and
    /// the derivatives of that in `sides` and then in the one parameter. Each side is the log of its upper end, and that
    /// less the log of its lower end. Along a side of no length, the mass is a density.
    fn cut_box(&self, _: &At<'_>, _sides: [[f64; 2]; 2]) -> Option<(f64, [f64; 5])> {
        None
    }
}

/// A table of `width` numbers for each row of the broadcast of others.
pub(crate) fn tabulate<const N: usize>(
    tables: [&Dense; N],
    width: usize,
    mut formula: impl FnMut([&[f64]; N], &mut [f64]) -> Result<()>,
) -> Result<Dense> {
    let batch = broadcast_all(tables.map(Dense::lead))?;
    let mut result = Dense::zeros(&join(&batch, &[width]))?;
    for (position, row) in result.chunks_mut(width.max(1)).enumerate() {
        let index = unravel(position, &batch);
        formula(tables.map(|table| table.row_at(&index)), row)?;
    }
    Ok(result)
}

/// One distribution of a batch.
pub(crate) struct At<'a> {
    /// Its row of each table.
    pub rows: SmallVec<[&'a [f64]; 4]>,
    pub event: &'a [usize],
    /// The narrowest dtype among the parameters and the values.
    pub dtype: DType,
    /// Whether the derivatives in any float parameter but the location are wanted.
    pub wants_params: bool,
}

impl At<'_> {
    /// The length of the event's last axis.
    pub(crate) fn width(&self) -> usize {
        self.event[self.event.len() - 1]
    }

    pub(crate) fn tolerance(&self) -> f64 {
        self.dtype.tolerance(self.width())
    }
}

pub(crate) struct Prepared {
    pub(crate) joint: &'static dyn Joint,
    pub event: Shape,
    tables: Tables,
    /// The broadcast of the tables' batch axes.
    pub(crate) varying: Shape,
    location: Option<Dense>,
    dtype: DType,
}

/// Positions that are worked on together.
pub(crate) struct Frame<'a> {
    prepared: &'a Prepared,
    pub shape: &'a [usize],
    rows: Rows<'a>,
}

/// Which distribution each position of a frame has.
enum Rows<'a> {
    /// By broadcasting, which repeats them with this period.
    Periodic(usize),
    /// By their positions in this batch shape.
    Chosen(&'a [usize], &'a [usize]),
}

/// Takes the events of one distribution, and writes their results.
pub(crate) type Kernel<'a> = dyn FnMut(&At<'_>, &mut [f64], &mut [f64]) -> Result<()> + 'a;

/// Writes one draw of a distribution.
type Simulator<'a> = dyn Fn(&At<'_>, &mut dyn rand::Rng, &mut [f64]) + 'a;

impl Frame<'_> {
    pub(crate) fn event(&self) -> &[usize] {
        &self.prepared.event
    }

    /// That of the parameters, to which draws from a density are rounded.
    pub(crate) fn dtype(&self) -> DType {
        self.prepared.dtype
    }

    /// A draw at each position, in scalar code with a generator of its own.
    pub(crate) fn simulate(&self, source: Source, draw: &Simulator<'_>) -> Result<Dense> {
        let mut positions = Dense::from_fn(self.shape, |position| position as f64)?;
        self.map(&mut positions, self.event()[0], &mut |at, positions, out| {
            for (&position, event) in positions.iter().zip(out.chunks_mut(at.width())) {
                draw(at, &mut source.rng(position as usize), event);
            }
            Ok(())
        })
    }

    /// The length of a table's rows.
    pub(crate) fn width_of(&self, place: usize) -> usize {
        self.prepared.tables[place].width()
    }

    /// A table whose batch axes broadcast to the frame.
    pub(crate) fn table(&self, place: usize) -> Result<Dense> {
        self.spread(&self.prepared.tables[place])
    }

    fn spread(&self, table: &Dense) -> Result<Dense> {
        let Rows::Chosen(chosen, batch) = self.rows else { return Dense::of(&table.tensor()) };
        let mut rows = Dense::zeros(&[chosen.len(), table.width()])?;
        for (row, &position) in rows.chunks_mut(table.width()).zip(chosen) {
            row.copy_from_slice(table.row_at(&unravel(position, batch)));
        }
        Ok(rows)
    }

    /// `width` numbers of noise for each position.
    pub(crate) fn noise(
        &self,
        source: Source,
        part: u64,
        width: usize,
        kind: Noise,
    ) -> Result<Dense> {
        draws::noise(kind, source.part(part, width)?, &join(self.shape, &[width]))
    }

    /// A draw for each number in the rows of `inputs`, at each position.
    pub(crate) fn draws<const N: usize>(
        &self,
        source: Source,
        part: u64,
        inputs: [&Dense; N],
        sampler: fn(&mut Bulk<'_, f64>, [Slot; N]) -> Slot,
    ) -> Result<Dense> {
        let (width, tensors) = (inputs[0].width(), inputs.map(Dense::tensor));
        let slots = std::array::from_fn(|i| Slot::parameter(i, false));
        Dense::collect(&join(self.shape, &[width]), |out| {
            draws::draw_blocks::<f64>(
                Bulk::<f64>::COLUMNS,
                &tensors.each_ref(),
                source.part(part, width)?,
                out,
                &|draws| sampler(draws, slots),
            )
        })
    }

    /// Runs `kernel` on the events of each distribution, in place.
    pub(crate) fn update(
        &self,
        mut events: Dense,
        kernel: &dyn Fn(&At<'_>, &mut [f64]) -> Result<()>,
    ) -> Result<Dense> {
        if let Rows::Periodic(1) = self.rows {
            return kernel(&self.prepared.at(&unravel(0, self.shape), events.origin), &mut events)
                .map(|()| events);
        }
        let width = events.width();
        self.map(&mut events, width, &mut |at, events, out| {
            out.copy_from_slice(events);
            kernel(at, out)
        })
    }

    /// Runs `kernel` on the positions of each distribution. `input` has as many numbers for each
    /// position, and the result `width`.
    pub(crate) fn map(
        &self,
        input: &mut Dense,
        width: usize,
        kernel: &mut Kernel<'_>,
    ) -> Result<Dense> {
        let (len, mut results) =
            (self.shape.iter().product::<usize>(), Dense::zeros(&join(self.shape, &[width]))?);
        let (size, dtype) = (input.len() / len.max(1), input.origin);
        let mut group = |index: &[usize], positions: &dyn Fn(usize) -> usize, count: usize| {
            let positions = (0..count).map(positions);
            let (mut events, mut own) =
                (Dense::zeros(&[positions.len(), size])?, Dense::zeros(&[positions.len(), width])?);
            for (k, i) in positions.clone().enumerate() {
                events[k * size..][..size].copy_from_slice(&input[i * size..][..size]);
            }
            kernel(&self.prepared.at(index, dtype), &mut events, &mut own)?;
            for (k, i) in positions.clone().enumerate() {
                results[i * width..][..width].copy_from_slice(&own[k * width..][..width]);
            }
            Ok::<_, crate::Error>(())
        };
        match self.rows {
            Rows::Periodic(1) => {
                kernel(&self.prepared.at(&unravel(0, self.shape), dtype), input, &mut results)?
            }
            Rows::Periodic(period) => (0..period).try_for_each(|first| {
                group(&unravel(first, self.shape), &|k| first + k * period, len / period)
            })?,
            Rows::Chosen(chosen, batch) => {
                let mut order = (0..len).try_vec()?;
                order.sort_unstable_by_key(|&i| (chosen[i], i));
                for run in order.chunk_by(|&i, &j| chosen[i] == chosen[j]) {
                    group(&unravel(chosen[run[0]], batch), &|k| run[k], run.len())?;
                }
            }
        }
        Ok(results)
    }
}

impl Prepared {
    pub(crate) fn new(joint: &'static dyn Joint, given: &Given<'_>) -> Result<Self> {
        let (event, tables) = joint.prepare(given)?;
        let location = joint.location().map(|place| given.table(place)).transpose()?;
        let varying = broadcast_all(tables.iter().map(Dense::lead))?;
        Ok(Self { joint, event, tables, varying, location, dtype: given.dtype })
    }

    /// The distribution at an index of a shape that the batch broadcasts to.
    pub(crate) fn at(&self, index: &[usize], values: DType) -> At<'_> {
        let rows = self.tables.iter().map(|table| table.row_at(index)).collect();
        At { rows, event: &self.event, dtype: self.dtype.coarser(values), wants_params: true }
    }

    pub(crate) fn size(&self) -> usize {
        self.event.iter().product()
    }

    /// Whether its tables are so much larger than an event that many events should share a pass over them.
    pub(crate) fn has_matrix(&self) -> bool {
        self.tables.iter().any(|table| table.width() >= 32 * self.size())
    }

    /// The scratch space of an event, and the least events in a slab.
    fn slab(&self) -> [usize; 2] {
        [self.size(), if self.has_matrix() { 16 } else { 1 }]
    }

    /// The positions of a slab.
    pub(crate) fn frame<'a>(&'a self, slab: &'a Slab<'_>) -> Frame<'a> {
        Frame { prepared: self, shape: &slab.shape, rows: Rows::Periodic(slab.period) }
    }

    /// The cdf of a copula.
    pub(crate) fn write_cdf(&self, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        let dependence = self.joint.dependence().ok_or_else(|| unsupported("cdf"))?;
        out.fill_wide_slabs(0, &self.varying, self.slab(), &|slab| {
            self.frame(slab).map(&mut slab.read(value, &self.event)?, 1, &mut |at, events, out| {
                for (event, slot) in events.chunks_mut(at.width()).zip(out) {
                    event.iter_mut().for_each(|u| *u = logit(u.clamp(0.0, 1.0)));
                    *slot = match event.iter().any(|logit| logit.is_nan()) {
                        true => f64::NAN,
                        false if event.contains(&f64::NEG_INFINITY) => 0.0,
                        false => dependence.cdf(at, event)?,
                    };
                }
                Ok(())
            })
        })
    }

    /// Adds the location, or with a negative `sign` takes it off.
    pub(crate) fn shift(&self, slab: &Slab<'_>, sign: f64, events: &mut [f64]) -> Result<()> {
        if let Some(location) =
            self.location.as_ref().filter(|own| own.len() == self.size() && own.len() >= 8)
        {
            for event in events.chunks_mut(location.len()) {
                event.iter_mut().zip(&**location).for_each(|(x, shift)| *x += sign * shift);
            }
        } else if let Some(location) = &self.location {
            let shifts = slab.read(&location.tensor(), &[self.size()])?;
            events.iter_mut().zip(&*shifts).for_each(|(x, shift)| *x += sign * shift);
        }
        Ok(())
    }

    /// A slab of values, less the location.
    pub(crate) fn centred(&self, slab: &Slab<'_>, value: &TensorRef<'_>) -> Result<Dense> {
        let mut events = slab.read(value, &self.event)?;
        self.joint.support().mend(&mut events, &self.event, self.dtype.coarser(value.origin));
        self.shift(slab, -1.0, &mut events).map(|()| events)
    }

    pub(crate) fn write_log_prob(&self, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        out.fill_wide_slabs(0, &self.varying, self.slab(), &|slab| self.scores(slab, value))
    }

    /// The scores of a slab by the family's shortcut, if this is one distribution and the values lie ready.
    fn scores_in_place(&self, slab: &Slab<'_>, value: &TensorRef<'_>) -> Result<Option<Dense>> {
        let size = self.size();
        let location = self.location.as_ref().filter(|own| own.len() == size && slab.period == 1);
        let values = value.as_flat::<f64>().filter(|all| {
            slab.is_aligned(all.len() / size) && value.shape().ends_with(&self.event)
        });
        let Some((location, values)) = location.zip(values) else { return Ok(None) };
        let (mut scores, at) =
            (Dense::zeros(&slab.shape)?, self.at(&unravel(0, &slab.shape), value.origin));
        let events = &values[slab.start * size..][..scores.len() * size];
        Ok(self.joint.short_log_prob(&at, location, events, &mut scores).then_some(scores))
    }

    pub(crate) fn scores(&self, slab: &Slab<'_>, value: &TensorRef<'_>) -> Result<Dense> {
        if self.size() <= SHORT
            && let Some(scores) = self.scores_in_place(slab, value)?
        {
            return Ok(scores);
        }
        let mut events = self.centred(slab, value)?;
        let mut scores = self
            .frame(slab)
            .map(&mut events, 1, &mut |at, events, out| self.joint.log_prob(at, events, out))?;
        if !scores.iter().fold(true, |all, score| all & score.is_finite()) {
            for (score, event) in
                scores.iter_mut().zip(slab.read(value, &self.event)?.chunks(self.size()))
            {
                *score = if event.iter().any(|x| x.is_nan()) {
                    f64::NAN
                } else {
                    score.max(f64::NEG_INFINITY)
                };
            }
        }
        Ok(scores)
    }

    #[cfg(feature = "gpu")]
    pub(crate) fn tables(&self) -> &[Dense] {
        &self.tables
    }

    pub(crate) fn write_sample(&self, source: Source, out: TensorMut<'_>) -> Result<()> {
        out.fill_wide_slabs(self.event.len(), &self.varying, self.slab(), &|slab| {
            let mut draws =
                self.draws(&self.frame(slab), source.of_events(self.size(), slab.start))?;
            self.shift(slab, 1.0, &mut draws).map(|()| draws)
        })
    }

    pub(crate) fn sample_chosen(
        &self,
        batch: &[usize],
        source: Source,
        chosen: &[usize],
    ) -> Result<Dense> {
        let frame =
            Frame { prepared: self, shape: &[chosen.len()], rows: Rows::Chosen(chosen, batch) };
        let shifts = self.location.as_ref().map(|location| frame.spread(location)).transpose()?;
        Ok(self
            .draws(&frame, source)?
            .mapped(|i, x| shifts.as_ref().map_or(x, |shifts| x + shifts[i])))
    }

    /// Unrounded draws from a density, in this whole shape; with `chosen`, each from that element of the
    /// batch, and from a source whose positions count events.
    pub(crate) fn precise_draws(
        &self,
        batch: &[usize],
        source: Source,
        shape: &[usize],
        chosen: Option<&[usize]>,
    ) -> Result<Points> {
        let lead = &shape[..shape.len() - self.event.len()];
        let (rows, source) = match chosen {
            Some(chosen) => (Rows::Chosen(chosen, batch), source),
            None => (
                Rows::Periodic(Slabs::new(lead, &self.varying, 1).period()),
                source.of_events(self.size(), 0),
            ),
        };
        let frame = Frame { prepared: self, shape: lead, rows };
        let points = match self.joint.wide_sample(&frame, source)? {
            Some(draws) => Points::from_fn(shape, |i| Precise::beside(0.0, draws[i]))?,
            None => Points::drawn(&self.draws(&frame, source)?)?.reshaped(shape),
        };
        let Some(location) = &self.location else { return Ok(points) };
        let location = frame.spread(location)?.spread(&join(lead, &[self.size()]))?;
        Ok(points.mapped(|i, x| x.shifted(location[i])))
    }

    pub(crate) fn wide_log_prob(&self, index: &[usize], event: &[Wide]) -> Result<Option<f64>> {
        self.joint.wide_log_prob(&self.at(index, self.dtype), event)
    }

    pub(crate) fn drawn_score_gradient(
        &self,
        index: &[usize],
        draw: &[Wide],
        weight: f64,
        out: &mut [&mut [f64]],
    ) -> Result<bool> {
        self.joint.drawn_score_gradient(&self.at(index, self.dtype), draw, weight, out)
    }

    /// Draws about the location. In a product of matrices, two overflows can meet as NaN.
    fn draws(&self, frame: &Frame<'_>, source: Source) -> Result<Dense> {
        let draws = self.joint.sample(frame, source)?;
        match draws.iter().fold(false, |any, x| any | x.is_nan()) {
            true => Err(error!(Value, "a draw is beyond the range of f64")),
            false => Ok(draws),
        }
    }

    pub(crate) fn write_moment(&self, moment: Moment, out: TensorMut<'_>) -> Result<()> {
        let (size, mut results) = (self.size(), Dense::zeros(out.shape())?);
        let batch = &out.shape()[..out.shape().len() - moment.events() * self.event.len()];
        for (position, results) in
            results.chunks_mut(size.saturating_pow(moment.events() as u32)).enumerate()
        {
            let index = unravel(position, batch);
            let at = self.at(&index, self.dtype);
            let location = self
                .location
                .as_ref()
                .map(|table| table.row_at(&index))
                .filter(|_| matches!(moment, Moment::Mean | Moment::Median | Moment::Mode));
            for (k, slot) in results.iter_mut().enumerate() {
                let (i, j) = (k / size, k % size);
                let result = match moment {
                    Moment::Covariance if i != j => self.joint.covariance(&at, i, j),
                    _ => self.joint.summary(&at, moment.into(), j),
                };
                *slot = result.ok_or_else(|| unsupported(moment.name()))?
                    + location.map_or(0.0, |location| location[j]);
            }
        }
        out.assign(&results)
    }
}

impl Instance {
    /// The tables of a vector or matrix family.
    pub(crate) fn joint(&self) -> Option<&Prepared> {
        self.cache.get()?.downcast_ref()
    }
}
