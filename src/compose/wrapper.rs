//! What all wrappers share: their parts, their parameters, and replacing those.

use crate::api::raw::AsRaw;
use std::sync::Arc;

use super::own::Value;
use super::paths::{beneath, by_index};
use super::toolkit::*;
use crate::api::gradient::request::GradientRequest;
use crate::api::params::{Entry, Params};
use crate::api::raw::{Kind, Part, Structure};

use crate::api::raw::Nesting;

/// What a kind of wrapper works out from its parts and parameters, and its operations. `whole` is
/// the wrapper itself.
pub(crate) trait Core: Unrounded + Send + Sync + Sized + 'static {
    const NAME: &'static str;
    /// The axes of an own parameter that are not batch axes.
    const RANK: usize = 0;
    /// Whether a periodic part keeps its scores outside its one turn. Tails and moments never see those.
    const KEEPS_PERIOD: bool = false;
    /// What else a wrapper is made from.
    type Setting: Clone + Send + Sync;

    /// Validates, and may bring the parameters into their stored form.
    fn new(parts: &Parts<'_>, own: &mut Own, setting: &Self::Setting) -> Result<Self>;

    /// The batch and event shapes.
    fn shapes(&self) -> (&[usize], &[usize]);
    fn support(&self) -> Support;

    /// The name of the parts, whether they are a list, and how many of their last batch axes are
    /// not the wrapper's.
    fn parts(&self) -> (&'static str, bool, usize) {
        ("base", false, 0)
    }

    /// One of its own parameters.
    fn entry<'a>(&self, name: &'static str, value: TensorRef<'a>) -> Entry<'a> {
        Entry { role: Role::Bound, ..Entry::new(name, value, 0) }
    }

    /// The setting as a part with a name and parameters, if it is one.
    fn setting<'a>(
        &self,
        _setting: &'a Self::Setting,
    ) -> Option<(&'static str, Part<'a>, Params<'a>)> {
        None
    }

    /// The setting with some of those parameters replaced.
    fn reset(setting: &Self::Setting, _values: &[(&str, TensorRef<'_>)]) -> Result<Self::Setting> {
        Ok(setting.clone())
    }

    fn sample(
        &self,
        whole: &dyn RawDistribution,
        parts: &Parts<'_>,
        source: Source,
        out: TensorMut<'_>,
    ) -> Result<()>;
    fn log_prob(&self, parts: &Parts<'_>, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()>;

    /// For one slab of values, 1 for each number that is scored by a mass. The support is a mixed one.
    fn has_mass(&self, parts: &Parts<'_>, x: Dense) -> Result<Dense>;

    fn sample_and_score(
        &self,
        whole: &dyn RawDistribution,
        _parts: &Parts<'_>,
        source: Source,
        shape: &[usize],
        dtype: DType,
    ) -> Result<[AnyTensor; 2]> {
        whole.default_sample_and_score(source, shape, dtype)
    }

    fn end(&self, parts: &Parts<'_>, upper: bool, out: TensorMut<'_>) -> Result<()>;

    /// Of a scalar wrapper, for one slab of values or checked levels.
    fn tail(
        &self,
        whole: &dyn RawDistribution,
        parts: &Parts<'_>,
        op: TailOp,
        values: Dense,
    ) -> Result<Dense>;

    /// Of a scalar wrapper, for one slab of intervals that are in order.
    fn between(
        &self,
        whole: &dyn RawDistribution,
        parts: &Parts<'_>,
        ends: [Dense; 2],
        accuracy: Accuracy,
    ) -> Result<Dense>;

    /// Adds the derivatives of the logs of intervals' masses to `sums`, and gives those in the ends. `None`, with
    /// nothing added, leaves that to its tails.
    fn pull_intervals(
        &self,
        _parts: &Parts<'_>,
        _at: Between<'_>,
        _sums: Sums<'_>,
    ) -> Result<Option<[Dense; 2]>> {
        Ok(None)
    }

    /// Any but the median and the covariance of a scalar wrapper.
    fn moment(
        &self,
        whole: &dyn RawDistribution,
        parts: &Parts<'_>,
        moment: Moment,
    ) -> Result<Dense>;

    /// Adds one slab's derivatives in the parameters to `sums`, and gives those in the values.
    fn gradient(
        &self,
        whole: &dyn RawDistribution,
        parts: &Parts<'_>,
        slab: &Slab<'_>,
        at: Pulled<'_>,
        sums: Sums<'_>,
    ) -> Result<Dense>;

    /// By default those of a density on an interval are, by way of its tails.
    fn is_reparameterized(&self, _parts: &Parts<'_>) -> bool {
        matches!(self.support(), Support::Interval(..)) && self.shapes().1.is_empty()
    }
}

pub(crate) struct Wrapper<D, C: Core> {
    pub(super) parts: Vec<D>,
    own: Own,
    pub(super) setting: C::Setting,
    pub(super) core: Arc<C>,
    /// It is periodic if a part is.
    pub(super) nesting: Nesting,
}

fn erased<D: RawDistribution>(parts: &[D]) -> Parts<'_> {
    Parts { all: parts.iter().map(|part| part as _).collect() }
}

fn on_line<'a>(part: &'a dyn RawDistribution) -> Box<dyn RawDistribution + 'a> {
    part.on_line().unwrap_or_else(|| Box::new(part))
}

fn new_core<C: Core>(parts: &Parts<'_>, own: &mut Own, setting: &C::Setting) -> Result<Arc<C>> {
    if C::KEEPS_PERIOD || !parts.nesting()?.is_periodic {
        return C::new(parts, own, setting).map(Arc::new);
    }
    C::new(&erased(&parts.all.iter().map(|&part| on_line(part)).collect::<Vec<_>>()), own, setting)
        .map(Arc::new)
}

impl<D: RawDistribution, C: Core> Wrapper<D, C> {
    pub(super) fn new(parts: Vec<D>, mut own: Own, setting: C::Setting) -> Result<Self> {
        let within = |error: crate::Error| error.within(C::NAME);
        let mut nesting = erased(&parts).nesting().map_err(within)?;
        let core = new_core::<C>(&erased(&parts), &mut own, &setting).map_err(within)?;
        nesting.may_gain_tails |= core.has_zero_weight();
        Ok(Self { parts, own, setting, core, nesting })
    }

    /// Around a part for which `core` was made, without parameters of its own.
    pub(super) fn around(part: D, setting: C::Setting, core: Arc<C>) -> Self {
        let nesting = part.as_raw().nesting();
        Self { parts: vec![part], own: Own::new([], DType::F64), setting, core, nesting }
    }

    /// This wrapper, with each periodic part confined to one turn.
    pub(super) fn with_parts_on_line(&self) -> Wrapper<Box<dyn RawDistribution + '_>, C> {
        Wrapper {
            parts: self.parts.iter().map(|part| on_line(part)).collect(),
            own: self.own.clone(),
            setting: self.setting.clone(),
            core: self.core.clone(),
            nesting: Nesting { is_periodic: false, ..self.nesting },
        }
    }

    /// Runs `body` on the whole and its parts, with each periodic part confined to one turn.
    pub(super) fn on_one_turn<R>(
        &self,
        body: impl FnOnce(&dyn RawDistribution, &Parts<'_>) -> R,
    ) -> R {
        let line = self.nesting.is_periodic.then(|| self.with_parts_on_line());
        let (whole, parts): (&dyn RawDistribution, _) = line.as_ref().map_or_else(
            || (self as _, erased(&self.parts)),
            |line| (line as _, erased(&line.parts)),
        );
        body(whole, &parts)
    }

    /// Runs `body` on the parts as its scores see them.
    pub(super) fn with_parts<R>(&self, body: impl FnOnce(&Parts<'_>) -> R) -> R {
        if C::KEEPS_PERIOD {
            body(&erased(&self.parts))
        } else {
            self.on_one_turn(|_, parts| body(parts))
        }
    }

    /// Its parameters that belong to no part.
    pub(super) fn own_params(&self) -> Params<'_> {
        let entries = self.own.values.iter().filter_map(|value| {
            let given = value.given.as_ref().and_then(|given| given.as_tensor().ok());
            Some(Entry { given, ..self.core.entry(value.name, value.stored.as_tensor().ok()?) })
        });
        Params(entries.collect())
    }

    fn path(&self, index: usize) -> String {
        let (name, is_list, _) = self.core.parts();
        if is_list { format!("{name}.{index}") } else { name.to_owned() }
    }

    /// Replaces parameters whose names exist. After an error, some may have been replaced.
    fn apply(&mut self, values: &[(&str, TensorRef<'_>)]) -> Result<()> {
        let (name, is_list, _) = self.core.parts();
        match beneath(name, values) {
            inner if inner.is_empty() => {}
            inner if is_list => by_index(&inner)
                .into_iter()
                .try_for_each(|(index, own)| self.parts[index].replace_params(&own))?,
            inner => self.parts[0].replace_params(&inner)?,
        }
        let mut own = self.own.clone();
        for old in &mut own.values {
            if let Some((_, value)) = values.iter().rfind(|value| value.0 == old.name) {
                *old = Value::new(old.name, AnyTensor::copied(value)?);
            }
        }
        let inner = self
            .core
            .setting(&self.setting)
            .map(|part| beneath(part.0, values))
            .unwrap_or_default();
        let setting =
            if inner.is_empty() { self.setting.clone() } else { C::reset(&self.setting, &inner)? };
        let core = new_core(&erased(&self.parts), &mut own, &setting)?;
        (self.own, self.setting, self.core) = (own, setting, core);
        Ok(())
    }

    fn expect_scalar(&self, operation: &str) -> Result<()> {
        if self.event_shape().is_empty() {
            Ok(())
        } else {
            Err(unsupported(&format!("{operation} of a vector")))
        }
    }
}

pub(super) fn expect_scalar_base(base: &dyn RawDistribution) -> Result<()> {
    if !base.event_shape().is_empty() {
        return Err(error!(
            Shape,
            "the base must be a scalar distribution, but has event shape {:?}",
            base.event_shape()
        ));
    }
    Ok(())
}

impl<D: RawDistribution, C: Core> RawDistribution for Wrapper<D, C> {
    fn name(&self) -> &str {
        C::NAME
    }

    fn batch_shape(&self) -> &[usize] {
        self.core.shapes().0
    }

    fn event_shape(&self) -> &[usize] {
        self.core.shapes().1
    }

    fn support(&self) -> Support {
        self.core.support()
    }

    fn params(&self) -> Params<'_> {
        // Weights, the own parameters with an axis, come before their components.
        let all = if C::RANK > 0 { self.own_params() } else { Params::default() };
        let all = self.parts.iter().enumerate().fold(all, |all, (i, part)| {
            all.with_part(&self.path(i), part.params().absorbing(self.core.parts().2))
        });
        let all = if C::RANK > 0 {
            all
        } else {
            self.own_params().0.into_iter().fold(all, Params::with_entry)
        };
        self.core
            .setting(&self.setting)
            .into_iter()
            .fold(all, |all, (name, _, params)| all.with_part(name, params))
    }

    fn replace_params(&mut self, values: &[(&str, TensorRef<'_>)]) -> Result<()> {
        let saved = self.params().copies(values.iter().map(|value| value.0))?;
        self.apply(values).or_else(|error| {
            let saved = saved.iter().zip(values).map(|(old, new)| Ok((new.0, old.as_tensor()?)));
            // A part that cannot take its old values back has not taken new ones.
            let _ = self.apply(&saved.collect::<Result<Vec<_>>>()?);
            Err(error)
        })
    }

    fn write_sample(&self, source: Source, out: TensorMut<'_>) -> Result<()> {
        self.with_parts(|parts| self.core.sample(self, parts, source, out))
    }

    fn write_log_prob(&self, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        self.with_parts(|parts| self.core.log_prob(parts, value, out))
    }

    fn write_has_mass(&self, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        if !matches!(self.support(), Support::Mixed(..)) {
            return self.as_raw().default_has_mass(value, out);
        }
        let event = self.event_shape();
        self.with_parts(|parts| {
            out.fill_slabs(event.len(), self.batch_shape(), 8, &|slab| {
                self.core.has_mass(parts, slab.read(value, event)?)
            })
        })
    }

    fn sample_and_score(
        &self,
        source: Source,
        shape: &[usize],
        dtype: DType,
    ) -> Result<[AnyTensor; 2]> {
        self.with_parts(|parts| self.core.sample_and_score(self, parts, source, shape, dtype))
    }

    fn write_end(&self, upper: bool, out: TensorMut<'_>) -> Result<()> {
        self.core.end(&erased(&self.parts), upper, out)
    }

    fn write_tail(&self, op: TailOp, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        self.expect_scalar(op.name())?;
        expect_levels(op, value)?;
        self.on_one_turn(|whole, parts| {
            out.fill_slabs(0, self.batch_shape(), 8, &|slab| {
                self.core.tail(whole, parts, op, slab.read(value, &[])?)
            })
        })
    }

    fn write_log_prob_between(
        &self,
        low: &TensorRef<'_>,
        high: &TensorRef<'_>,
        out: TensorMut<'_>,
    ) -> Result<()> {
        self.expect_scalar("log_prob_between")?;
        expect_ordered(low, high)?;
        self.on_one_turn(|whole, parts| {
            out.fill_slabs(0, self.batch_shape(), 8, &|slab| {
                let ends = [slab.read(low, &[])?, slab.read(high, &[])?];
                self.core.between(whole, parts, ends, Accuracy::OfLog)
            })
        })
    }

    fn write_moment(&self, moment: Moment, out: TensorMut<'_>) -> Result<()> {
        match moment {
            Moment::Median if self.event_shape().is_empty() => {
                self.write_tail(TailOp::Quantile, &0.5.as_tensor(), out)
            }
            Moment::Covariance if self.event_shape().is_empty() => {
                self.write_moment(Moment::Variance, out)
            }
            _ => out
                .assign(&self.on_one_turn(|whole, parts| self.core.moment(whole, parts, moment))?),
        }
    }

    fn write_gradient(&self, request: GradientRequest<'_, '_>) -> Result<f64> {
        let of = request.quantity();
        if of == Quantity::Draw && !self.is_reparameterized()
            || of.tail().is_some() && !self.event_shape().is_empty()
        {
            return Err(of.unsupported());
        }
        let answer = |whole: &dyn RawDistribution, parts: &Parts<'_>| {
            request.by_slabs(whole, &|_, values| whole.quantities(of, values), &|slab, at, sums| {
                self.core.gradient(whole, parts, slab, at, sums)
            })
        };
        if of == Quantity::LogProb {
            self.with_parts(|parts| answer(self, parts))
        } else {
            self.on_one_turn(answer)
        }
    }

    fn is_reparameterized(&self) -> bool {
        self.core.is_reparameterized(&erased(&self.parts))
    }

    fn structure(&self) -> Structure<'_> {
        let ((name, is_list, _), parts) = (self.core.parts(), erased(&self.parts));
        let parts =
            (name, if is_list { Part::Many(parts.all.to_vec()) } else { Part::One(parts.base()) });
        let setting = self.core.setting(&self.setting).map(|setting| (setting.0, setting.1));
        Structure(Some(Kind::Wrapper(
            [parts].into_iter().chain(setting).collect(),
            &*self.core,
            self,
        )))
    }
}

impl<D: Clone, C: Core> Clone for Wrapper<D, C> {
    fn clone(&self) -> Self {
        Self {
            parts: self.parts.clone(),
            own: self.own.clone(),
            setting: self.setting.clone(),
            core: self.core.clone(),
            nesting: self.nesting,
        }
    }
}

/// Declares the public type of a wrapper.
macro_rules! wrapper {
    ($(#[$doc:meta])* $type:ident($core:ty) $(with $base:ident)?) => {
        $(#[$doc])*
        #[derive(Clone)]
        pub struct $type<D>(Wrapper<D, $core>);

        $(impl<D> $type<D> {
            /// The distribution that this is made from.
            pub fn $base(&self) -> &D {
                &self.0.parts[0]
            }
        })?

        impl<D: RawDistribution> RawDistribution for $type<D> {
            crate::api::pointers::forward_raw!(mut this => this.0);
        }

        impl<P: Float, S: Element, D: Distribution<P, S>> Distribution<P, S> for $type<D> {}
        impl<P: Float, S: Element, D: Gradients<P, S>> Gradients<P, S> for $type<D> {}

        impl<D: RawDistribution> std::fmt::Display for $type<D> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                crate::api::printing::display(self, f)
            }
        }

        impl<D: RawDistribution> std::fmt::Debug for $type<D> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(f, "{} {:?}", crate::api::printing::outline(self), self.params())
            }
        }
    };
}
pub(super) use wrapper;
