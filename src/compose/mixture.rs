//! A draw from one of several distributions, chosen by weight.

use ndarray::ArrayD;

use super::blend::Blend;
use super::toolkit::*;
use crate::api::raw::{Kind, Part};
use crate::api::shell::named;
use crate::define::typed::Declared;
use crate::drivers::instance::{Form, Instance};
use crate::families::discrete::categorical::Categorical;
use crate::tensor::{AsTensorMut, collect};

wrapper! {
    /// A draw from one of several components, chosen by weight.
    ///
    /// The components are a list, perhaps of boxes of different families, or one distribution whose
    /// last batch axis runs over them. They share their event shape. Where some have masses and others
    /// densities, a point with a mass scores that mass alone.
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let geyser = Mixture::new([0.36, 0.64], Normal::new([54.6, 80.1], 5.9)?)?;
    /// assert!(geyser.responsibilities(50.0)?[0] > 0.99);
    ///
    /// let parts: Vec<Box<dyn Univariate<f64>>> =
    ///     vec![Box::new(Normal::new(0.0, 1.0)?), Box::new(Cauchy::new(0.0, 5.0)?)];
    /// assert!(Mixture::new([0.9, 0.1], parts)?.quantile_one(0.999)? > 100.0);
    /// # Ok::<(), variate::Error>(())
    /// ```
    #[doc(alias("MixtureSameFamily"))]
    Mixture(Weighted)
}

impl<P: Float, S: Element, Q: Float, D: Tails<P, S, Q>> Tails<P, S, Q> for Mixture<D> {}
impl<P: Float, S: Element, D: Moments<P, S>> Moments<P, S> for Mixture<D> {}

/// The components of a [`Mixture`]: a `Vec` or an array of distributions, or one distribution whose
/// last batch axis runs over them.
pub trait Components: Sealed {
    /// The type of each.
    type Item: RawDistribution;

    /// The distributions, and whether they are one batch.
    #[doc(hidden)]
    fn into_parts(self) -> (Vec<Self::Item>, bool);
}

pub trait Sealed {}

impl<D: RawDistribution> Sealed for D {}
impl<D: RawDistribution> Sealed for Vec<D> {}
impl<D: RawDistribution, const N: usize> Sealed for [D; N] {}

impl<D: RawDistribution> Components for D {
    type Item = D;

    fn into_parts(self) -> (Vec<D>, bool) {
        (vec![self], true)
    }
}

impl<D: RawDistribution> Components for Vec<D> {
    type Item = D;

    fn into_parts(self) -> (Self, bool) {
        (self, false)
    }
}

impl<D: RawDistribution, const N: usize> Components for [D; N] {
    type Item = D;

    fn into_parts(self) -> (Vec<D>, bool) {
        (self.into(), false)
    }
}

impl<D: RawDistribution> Mixture<D> {
    /// From weights along a last axis, which need not add up to 1.
    pub fn new<P: Float, S: Element>(
        probs: impl AsTensor<P>,
        components: impl Components<Item = D>,
    ) -> Result<Self>
    where
        D: Distribution<P, S>,
    {
        Self::of(("probs", probs.into_array()?.into()), components.into_parts(), P::DTYPE)
    }

    /// From the logs of the weights. Minus infinity rules a component out.
    pub fn from_logits<P: Float, S: Element>(
        logits: impl AsTensor<P>,
        components: impl Components<Item = D>,
    ) -> Result<Self>
    where
        D: Distribution<P, S>,
    {
        Self::of(("logits", logits.into_array()?.into()), components.into_parts(), P::DTYPE)
    }

    pub(crate) fn of(
        weights: (&'static str, AnyTensor),
        (parts, batched): (Vec<D>, bool),
        dtype: DType,
    ) -> Result<Self> {
        Wrapper::new(parts, Own::new([weights], dtype), batched).map(Self)
    }

    /// The list of components, or the one batch of them.
    pub fn components(&self) -> &[D] {
        &self.0.parts
    }

    /// The chance of each component given each value, along a last axis. For a value that none of
    /// them can give, NaN.
    #[doc(alias("posterior", "predict_proba"))]
    pub fn responsibilities<P: Float, S: Element, V: Element>(
        &self,
        value: impl AsTensor<V>,
    ) -> Result<ArrayD<P>>
    where
        D: Distribution<P, S>,
    {
        let value = value.as_tensor();
        named(self, || {
            collect(&responsibilities_shape(self, value.shape())?, |out| {
                write_responsibilities(self, &value, out)
            })
        })
    }

    /// Like [`responsibilities`](Self::responsibilities), into `out`.
    pub fn responsibilities_into<P: Float, S: Element, V: Element>(
        &self,
        value: impl AsTensor<V>,
        mut out: impl AsTensorMut<P>,
    ) -> Result<()>
    where
        D: Distribution<P, S>,
    {
        let value = value.as_tensor();
        named(self, || {
            write_responsibilities(
                self,
                &value,
                out.as_tensor_mut().expect_shape(&responsibilities_shape(self, value.shape())?)?,
            )
        })
    }
}

/// The weights and the components of a distribution that is a mixture.
fn taken_apart(d: &dyn RawDistribution) -> Result<(&Blend, Vec<&dyn RawDistribution>)> {
    let found = || {
        let Some(Kind::Wrapper(parts, core, _)) = d.structure().0 else { return None };
        let blend = &core.downcast_ref::<Weighted>()?.0;
        match parts.into_iter().next()?.1 {
            Part::One(batch) => Some((blend, vec![batch])),
            Part::Many(list) => Some((blend, list)),
            Part::Other(_) => None,
        }
    };
    found().ok_or_else(|| error!(Unsupported, "only a mixture has responsibilities"))
}

pub(crate) fn responsibilities_shape(d: &dyn RawDistribution, value: &[usize]) -> Result<Shape> {
    Ok(join(&d.scored_shape(value)?, &[taken_apart(d)?.0.count()]))
}

pub(crate) fn write_responsibilities(
    d: &dyn RawDistribution,
    value: &TensorRef<'_>,
    out: TensorMut<'_>,
) -> Result<()> {
    let (blend, parts) = taken_apart(d)?;
    out.fill_slabs(1, &blend.batch, d.event_size(), &|slab| {
        blend.responsibilities(&parts, &slab.read(value, &blend.event)?)
    })
}

/// The distribution of the index of a component: the one of these forms that takes the wrapper's one parameter.
pub(super) fn chooser(forms: &'static [Form], own: &Own) -> Result<Instance> {
    let weights = &own.values[0];
    let form = forms.iter().find(|form| form.params[0].name == weights.name).unwrap_or(&forms[0]);
    Instance::unnamed(form, vec![weights.stored.try_clone()?], own.dtype)
}

/// The methods of [`Core`], or of [`Unrounded`], for a wrapper with `blend` and `with_components`.
macro_rules! blended {
    (unrounded) => {
        fn has_zero_weight(&self) -> bool {
            self.blend().ln_weights.contains(&f64::NEG_INFINITY)
        }

        fn precise_scores(&self, parts: &Parts<'_>, x: &Points) -> Result<Dense> {
            self.with_components(parts, |all| self.blend().precise_scores(all, x))
        }

        fn precise_tails(
            &self,
            _: &dyn RawDistribution,
            parts: &Parts<'_>,
            upper: bool,
            x: &Points,
        ) -> Result<Dense> {
            self.with_components(parts, |all| self.blend().precise_tails(all, upper, x))
        }

        fn precise_draws(
            &self,
            _: &dyn RawDistribution,
            parts: &Parts<'_>,
            source: Source,
            shape: &[usize],
        ) -> Result<Points> {
            self.with_components(parts, |all| self.blend().precise_draws(all, source, shape))
        }

        fn landmarks(&self, parts: &Parts<'_>, with_centres: bool) -> Result<Vec<Landmarks>> {
            self.with_components(parts, |all| self.blend().landmarks(all, with_centres))
        }

        fn integrals(
            &self,
            whole: &dyn RawDistribution,
            parts: &Parts<'_>,
            query: &Query<'_>,
        ) -> Result<Vec<Total>> {
            self.with_components(parts, |all| self.blend().integrals(whole, all, query))
        }

        fn vanishing_gradient(
            &self,
            parts: &Parts<'_>,
            at: Vanishing<'_>,
            sums: Sums<'_>,
        ) -> Result<()> {
            self.with_components(parts, |all| self.blend().vanishing_gradient(all, at, sums))
        }
    };
    () => {
        const KEEPS_PERIOD: bool = true;

        fn entry<'a>(
            &self,
            _: &'static str,
            value: TensorRef<'a>,
        ) -> crate::api::params::Entry<'a> {
            self.blend().chooser.form.entry(0, value)
        }

        fn has_mass(&self, parts: &Parts<'_>, x: Dense) -> Result<Dense> {
            self.with_components(parts, |all| self.blend().masses(all, &x))
        }

        fn shapes(&self) -> (&[usize], &[usize]) {
            (&self.blend().batch, &self.blend().event)
        }

        fn support(&self) -> Support {
            self.blend().support
        }

        fn sample(
            &self,
            _: &dyn RawDistribution,
            parts: &Parts<'_>,
            source: Source,
            out: TensorMut<'_>,
        ) -> Result<()> {
            self.with_components(parts, |all| self.blend().sample(all, source, out))
        }

        fn log_prob(
            &self,
            parts: &Parts<'_>,
            value: &TensorRef<'_>,
            out: TensorMut<'_>,
        ) -> Result<()> {
            self.with_components(parts, |all| self.blend().log_prob(all, value, out))
        }

        fn end(&self, parts: &Parts<'_>, upper: bool, out: TensorMut<'_>) -> Result<()> {
            self.with_components(parts, |all| self.blend().end(all, upper, out))
        }

        fn tail(
            &self,
            whole: &dyn RawDistribution,
            parts: &Parts<'_>,
            op: TailOp,
            values: Dense,
        ) -> Result<Dense> {
            self.with_components(parts, |all| self.blend().tail(whole, all, op, &values))
        }

        fn between(
            &self,
            _: &dyn RawDistribution,
            parts: &Parts<'_>,
            [low, high]: [Dense; 2],
            accuracy: Accuracy,
        ) -> Result<Dense> {
            self.with_components(parts, |all| self.blend().between(all, [&low, &high], accuracy))
        }

        fn pull_intervals(
            &self,
            parts: &Parts<'_>,
            at: Between<'_>,
            sums: Sums<'_>,
        ) -> Result<Option<[Dense; 2]>> {
            self.with_components(parts, |all| self.blend().pull_intervals(all, at, sums))
        }

        fn moment(
            &self,
            whole: &dyn RawDistribution,
            parts: &Parts<'_>,
            moment: Moment,
        ) -> Result<Dense> {
            self.with_components(parts, |all| self.blend().moment(whole, all, moment))
        }

        fn gradient(
            &self,
            whole: &dyn RawDistribution,
            parts: &Parts<'_>,
            slab: &Slab<'_>,
            at: Pulled<'_>,
            sums: Sums<'_>,
        ) -> Result<Dense> {
            self.with_components(parts, |all| self.blend().gradient(whole, all, slab, at, sums))
        }
    };
}
pub(super) use blended;

pub(crate) struct Weighted(Blend);

impl Weighted {
    fn blend(&self) -> &Blend {
        &self.0
    }

    fn with_components<R>(
        &self,
        parts: &Parts<'_>,
        body: impl FnOnce(super::blend::List<'_>) -> R,
    ) -> R {
        body(&parts.all)
    }
}

impl Core for Weighted {
    const NAME: &'static str = "mixture";
    const RANK: usize = 1;
    /// Whether the components are one batch.
    type Setting = bool;

    fn new(parts: &Parts<'_>, own: &mut Own, &batched: &bool) -> Result<Self> {
        let count = own.values[0].stored.shape().last().copied().unwrap_or(0);
        Blend::new(chooser(<Categorical>::forms(), own)?, count, &parts.all, batched).map(Self)
    }

    fn parts(&self) -> (&'static str, bool, usize) {
        ("components", !self.0.batched, self.0.batched.into())
    }

    blended!();
}

impl Unrounded for Weighted {
    blended!(unrounded);
}
