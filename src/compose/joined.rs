//! A copula and scalar marginals as one distribution of a vector.

use std::collections::hash_map::{Entry, HashMap};

use super::cells::{Cell, Coordinate};
use super::toolkit::*;
use crate::api::gradient::sums::Rowwise;
use crate::api::params::Params;
use crate::api::raw::Part;
use crate::drivers::instance::Instance;
use crate::drivers::joint::prepared::{At, Dependence, Prepared};
use crate::families::Copula;
use crate::linalg::add_outer;
use crate::special::logs::of::softplus;

wrapper! {
    /// Scalar distributions that depend on each other as a [`Copula`] says. Element `i` of a draw is the quantile of
    /// marginal `i` at element `i` of the copula's.
    ///
    /// It is `mvdc` in R's copula, and statsmodels' `CopulaDistribution`. The parameters are `marginals.0.loc` and so
    /// on, and then the copula's, such as `copula.dependence`. [`Fit::run_from`](crate::Fit::run_from) fits them all.
    ///
    /// ```
    /// use variate::{Fit, prelude::*};
    ///
    /// let model = |dependence: f64, rate: f64| {
    ///     let marginals: [Box<dyn Univariate>; 2] =
    ///         [Box::new(Exponential::new(rate)?), Box::new(LogNormal::new(0.0, 1.0)?)];
    ///     Joined::new(&GumbelCopula::new(2, dependence)?, marginals)
    /// };
    /// let claims = model(2.0, 0.5)?.sample(&mut Stream::new(1), 2000)?;
    /// let fit = Fit::new(&claims).run_from(model(1.2, 1.0)?)?;
    /// assert!((fit.distribution.param_one("copula.dependence")? - 2.0).abs() < 0.2);
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// The uniforms are never rounded, so both far tails keep their digits. A count, or any other value with a mass of its
    /// own, stands for an interval of uniforms, over which the copula's density is integrated to 1e-9. To score more than
    /// three such values in one vector is an error. Its moments are those of each element, without covariances.
    #[doc(alias("mvdc", "CopulaDistribution", "Sklar"))]
    Joined(Joining)
}

impl<P: Float, S: Element, D: Moments<P, S>> Moments<P, S> for Joined<D> {}

impl<D: RawDistribution> Joined<D> {
    /// From a copula, and a marginal for each of its elements. The batch shapes of all broadcast.
    pub fn new<P: Float, S: Element, Q: Float>(
        copula: &impl Copula<P>,
        marginals: impl IntoIterator<Item = D>,
    ) -> Result<Self>
    where
        D: Tails<P, S, Q>,
    {
        Self::of(marginals.into_iter().try_vec()?, copula, P::DTYPE)
    }

    pub(crate) fn of(
        marginals: Vec<D>,
        copula: &dyn RawDistribution,
        dtype: DType,
    ) -> Result<Self> {
        let instance = copula.structure().instance().filter(|own| formulas(own).is_some());
        let instance = instance.ok_or_else(|| {
            error!(Parameter, "joined: `copula` must be a copula, but is {}", copula.name())
        })?;
        Wrapper::new(marginals, Own::new([], dtype), instance.clone()).map(Self)
    }
}

impl<D> Joined<D> {
    /// The distributions of the elements.
    pub fn marginals(&self) -> &[D] {
        &self.0.parts
    }
}

fn formulas(copula: &Instance) -> Option<(&Prepared, &'static (dyn Dependence + 'static))> {
    copula.joint().and_then(|prepared| Some((prepared, prepared.joint.dependence()?)))
}

pub(crate) struct Joining {
    batch: Shape,
    event: [usize; 1],
    support: Support,
    copula: Instance,
}

/// Element `i` of each event.
fn column(events: &Dense, i: usize) -> Result<Dense> {
    let mut own = Dense::from_fn(events.lead(), |row| events[row * events.width() + i])?;
    own.origin = events.origin;
    Ok(own)
}

/// Events from their elements, which broadcast to this shape.
fn side_by_side(shape: &[usize], columns: impl Iterator<Item = Result<Dense>>) -> Result<Dense> {
    let columns = columns.map(|own| own?.spread(shape)).try_vec_ok()?;
    Dense::from_fn(&join(shape, &[columns.len()]), |k| {
        columns[k % columns.len()][k / columns.len()]
    })
}

/// The values whose cdf is the chance of less: the values themselves, or just below those that have a mass.
fn just_below(marginal: &dyn RawDistribution, x: &Dense) -> Result<Dense> {
    let masses = marginal.masses(&x.tensor())?;
    let mut below = x.map(|i, x| if masses[i] > 0.0 { x.next_down() } else { x })?;
    if below.iter().zip(&**x).any(|(below, x)| below < x) {
        below.origin = DType::F64;
    }
    Ok(below)
}

/// Rows of counts repeat, and each is an integral. Equal keys have equal cells.
fn key_of(own: &[Coordinate], at: &At<'_>) -> Option<Vec<u64>> {
    own.iter().all(|one| one.is_atom).then(|| {
        let logs = own.iter().flat_map(|one| [one.log, one.ln_below, one.ln_above]);
        let places = at.rows.iter().map(|row| row.as_ptr().addr() as u64);
        logs.map(f64::to_bits).chain(places).collect()
    })
}

impl Joining {
    fn formulas(&self) -> (&Prepared, &'static (dyn Dependence + 'static)) {
        formulas(&self.copula).expect("it was checked to be a copula")
    }

    /// Each element of some events, as its marginal sees it.
    fn coordinates(&self, parts: &Parts<'_>, events: &Dense) -> Result<Vec<Coordinate>> {
        let (d, mut all) =
            (self.event[0], std::iter::repeat_n(Coordinate::default(), events.len()).try_vec()?);
        for (i, marginal) in parts.all.iter().enumerate() {
            let x = column(events, i)?;
            let below = just_below(*marginal, &x)?;
            let (logs, ln_below) =
                (marginal.scores(&x.tensor())?, marginal.tails(TailOp::LogCdf, &below.tensor())?);
            let ln_above = marginal.tails(TailOp::LogSf, &x.tensor())?;
            for row in 0..x.len() {
                all[row * d + i] = Coordinate {
                    log: logs[row],
                    ln_below: ln_below[row],
                    ln_above: ln_above[row],
                    is_atom: below[row] < x[row],
                };
            }
        }
        Ok(all)
    }

    fn scores(&self, parts: &Parts<'_>, events: &Dense) -> Result<Dense> {
        let ((prepared, dependence), all) = (self.formulas(), self.coordinates(parts, events)?);
        let (mut scores, mut known) = (Dense::zeros(events.lead())?, HashMap::new());
        for (row, (own, slot)) in all.chunks(self.event[0]).zip(&mut *scores).enumerate() {
            let at = prepared.at(&unravel(row, events.lead()), events.origin);
            let apart: f64 = own.iter().map(|one| one.log).sum();
            if !apart.is_finite() {
                *slot = if own.iter().any(|one| one.log.is_nan()) {
                    f64::NAN
                } else {
                    apart.max(f64::NEG_INFINITY)
                };
                continue;
            }
            let key = key_of(own, &at);
            let log = match key.as_ref().and_then(|key| known.get(key)) {
                Some(&log) => log,
                None => Cell::new(dependence, &at, own)?.ln_mean,
            };
            known.extend(key.map(|key| (key, log)));
            *slot = apart + log;
        }
        Ok(scores)
    }
}

impl Core for Joining {
    const NAME: &'static str = "joined";
    type Setting = Instance;

    fn new(parts: &Parts<'_>, _: &mut Own, copula: &Instance) -> Result<Self> {
        let (d, mut batch) = (copula.event_shape()[0], Shape::from_slice(copula.batch_shape()));
        if parts.all.len() != d {
            return Err(error!(
                Shape,
                "the copula has {d} elements, but there are {} marginals",
                parts.all.len()
            ));
        }
        for (i, marginal) in parts.all.iter().enumerate() {
            if !marginal.event_shape().is_empty() {
                return Err(error!(
                    Shape,
                    "marginal {i} must be a scalar distribution, but has event shape {:?}",
                    marginal.event_shape()
                ));
            }
            batch = broadcast(&batch, marginal.batch_shape())?;
        }
        let [low, high] = ["each marginal's lower end", "its upper end"].map(Bound::Derived);
        let support = match parts.all.iter().map(|marginal| marginal.support()) {
            all if all.clone().all(|own| matches!(own, Support::Interval(..))) => {
                Support::Interval(low, high)
            }
            all if all.clone().all(Support::is_discrete) => Support::Integers(low, high),
            _ => Support::Mixed(low, high),
        };
        Ok(Self { batch, event: [d], support, copula: copula.clone() })
    }

    fn shapes(&self) -> (&[usize], &[usize]) {
        (&self.batch, &self.event)
    }

    fn support(&self) -> Support {
        self.support
    }

    fn parts(&self) -> (&'static str, bool, usize) {
        ("marginals", true, 0)
    }

    fn setting<'a>(&self, copula: &'a Instance) -> Option<(&'static str, Part<'a>, Params<'a>)> {
        Some(("copula", Part::One(copula), copula.params()))
    }

    fn reset(copula: &Instance, values: &[(&str, TensorRef<'_>)]) -> Result<Instance> {
        let mut own = copula.clone();
        own.replace_params(values).map(|()| own)
    }

    fn sample(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        source: Source,
        out: TensorMut<'_>,
    ) -> Result<()> {
        let (prepared, dependence) = self.formulas();
        out.fill_slabs(1, &self.batch, 8 * self.event[0], &|slab| {
            let logits = dependence
                .draws(&prepared.frame(slab), source.of_events(self.event[0], slab.start))?;
            let quantiles = parts.all.iter().enumerate().map(|(i, marginal)| {
                let own = column(&logits, i)?;
                let side = |op: TailOp| {
                    let levels = own.map(|_, logit| {
                        if (logit > 0.0) == op.is_upper() {
                            -softplus(logit.abs())
                        } else {
                            f64::NAN
                        }
                    })?;
                    marginal.tails(op, &levels.tensor())
                };
                let upper = side(TailOp::IsfFromLog)?;
                Ok(side(TailOp::QuantileFromLog)?
                    .mapped(|row, lower| if own[row] > 0.0 { upper[row] } else { lower }))
            });
            side_by_side(&slab.shape, quantiles)
        })
    }

    fn log_prob(&self, parts: &Parts<'_>, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        out.fill_slabs(0, &self.batch, 8 * self.event[0], &|slab| {
            self.scores(parts, &slab.read(value, &self.event)?)
        })
    }

    fn has_mass(&self, parts: &Parts<'_>, x: Dense) -> Result<Dense> {
        side_by_side(
            x.lead(),
            parts
                .all
                .iter()
                .enumerate()
                .map(|(i, marginal)| marginal.masses(&column(&x, i)?.tensor())),
        )
    }

    fn end(&self, parts: &Parts<'_>, upper: bool, out: TensorMut<'_>) -> Result<()> {
        let ends = parts
            .all
            .iter()
            .map(|marginal| Dense::collect(&self.batch, |out| marginal.write_end(upper, out)));
        let ends = side_by_side(&self.batch, ends)?.spread(out.shape())?;
        out.assign(&ends)
    }

    fn tail(&self, _: &dyn RawDistribution, _: &Parts<'_>, op: TailOp, _: Dense) -> Result<Dense> {
        Err(unsupported(op.name()))
    }

    fn between(
        &self,
        _: &dyn RawDistribution,
        _: &Parts<'_>,
        _: [Dense; 2],
        _: Accuracy,
    ) -> Result<Dense> {
        Err(unsupported("log_prob_between"))
    }

    fn moment(&self, _: &dyn RawDistribution, parts: &Parts<'_>, moment: Moment) -> Result<Dense> {
        let each =
            || side_by_side(&self.batch, parts.all.iter().map(|marginal| marginal.summary(moment)));
        match moment {
            Moment::Entropy if matches!(self.support, Support::Interval(..)) => {
                let shared =
                    <dyn RawDistribution>::summary(&self.copula, moment)?.spread(&self.batch)?;
                Ok(each()?.summed(1)?.mapped(|i, apart| apart + shared[i]))
            }
            Moment::Entropy | Moment::Mode | Moment::Covariance => Err(unsupported(moment.name())),
            _ => each(),
        }
    }

    fn gradient(
        &self,
        _: &dyn RawDistribution,
        parts: &Parts<'_>,
        _: &Slab<'_>,
        at: Pulled<'_>,
        mut sums: Sums<'_>,
    ) -> Result<Dense> {
        let ((prepared, dependence), d, shape) = (self.formulas(), self.event[0], at.values.lead());
        let (all, first) = (
            self.coordinates(parts, at.values)?,
            parts.all.iter().map(|marginal| marginal.float_count()).sum(),
        );
        // For each element, the weights of its log density and of the logs of the tails beside it.
        let mut weights = std::iter::repeat_n([0.0; 3], all.len()).try_vec()?;
        let mut of_copula = Rowwise::of(&self.copula, &mut sums.params[first..])?;
        let mut known = HashMap::new();
        for (row, (own, weights)) in all.chunks(d).zip(weights.chunks_mut(d)).enumerate() {
            if at.weights[row] != 0.0 && own.iter().all(|one| one.log.is_finite()) {
                let index = unravel(row, shape);
                let place = prepared.at(&index, at.values.origin);
                let (cell, weight) = (|| Cell::new(dependence, &place, own), at.weights[row]);
                of_copula.with_rows(&index, |out| {
                    let Some(key) = key_of(own, &place) else {
                        return cell()?.pull(weight, out, weights);
                    };
                    let (by_params, by_logs) = match known.entry(key) {
                        Entry::Occupied(entry) => entry.into_mut(),
                        Entry::Vacant(entry) => {
                            let mut by_params =
                                Vec::from_iter(out.iter().map(|row| vec![0.0; row.len()]));
                            let mut rows =
                                Vec::from_iter(by_params.iter_mut().map(Vec::as_mut_slice));
                            cell()?.pull(1.0, &mut rows, weights)?;
                            entry.insert((by_params, weights.to_vec()))
                        }
                    };
                    for (sums, slopes) in out.iter_mut().zip(&*by_params) {
                        add_outer(weight, &[1.0], slopes, sums);
                    }
                    for (slot, slopes) in weights.iter_mut().zip(&*by_logs) {
                        *slot = slopes.map(|slope| weight * slope);
                    }
                    Ok(())
                })?;
            }
        }
        let mut start = 0;
        let by_value = parts.all.iter().enumerate().map(|(i, &marginal)| {
            let (x, places) = (column(at.values, i)?, start..start + marginal.float_count());
            let (below, mut total) = (just_below(marginal, &x)?, Dense::zeros(shape)?);
            start = places.end;
            for (j, (of, values)) in
                [(Quantity::LogProb, &x), (Quantity::LogCdf, &below), (Quantity::LogSf, &x)]
                    .into_iter()
                    .enumerate()
            {
                let weights = &Dense::from_fn(shape, |row| weights[row * d + i][j])?;
                let slopes =
                    sums.of(places.clone()).pull(marginal, 0, Pulled { of, values, weights })?;
                total = total
                    .mapped(|row, sum| if below[row] < x[row] { 0.0 } else { sum + slopes[row] });
            }
            Ok(total)
        });
        side_by_side(shape, by_value)
    }
}

impl Unrounded for Joining {
    fn precise_scores(&self, parts: &Parts<'_>, x: &Points) -> Result<Dense> {
        self.scores(parts, &x.values()?)
    }

    fn precise_tails(
        &self,
        _: &dyn RawDistribution,
        _: &Parts<'_>,
        _: bool,
        _: &Points,
    ) -> Result<Dense> {
        Err(unsupported("a tail of a vector"))
    }

    fn precise_draws(
        &self,
        whole: &dyn RawDistribution,
        _: &Parts<'_>,
        source: Source,
        shape: &[usize],
    ) -> Result<Points> {
        Points::drawn(&Dense::collect(shape, |out| whole.write_sample(source, out))?)
    }

    fn landmarks(&self, parts: &Parts<'_>, with_centres: bool) -> Result<Vec<Landmarks>> {
        let each =
            parts.all.iter().map(|marginal| marginal.landmarks(with_centres)).try_vec_ok()?;
        each.into_iter().flatten().try_vec()
    }

    fn integrals(
        &self,
        _: &dyn RawDistribution,
        _: &Parts<'_>,
        _: &Query<'_>,
    ) -> Result<Vec<Total>> {
        Err(unsupported("an expectation under a copula"))
    }
}
