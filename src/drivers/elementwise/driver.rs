//! The operations of a family with scalar parameters.

use rand::Rng;

use super::{gradient, sampling, scoring, small_batch, tails};
use crate::api::constraint::Relation;
use crate::api::gradient::request::GradientRequest;
use crate::api::operations::Summary;
use crate::api::operations::{Moment, TailOp};
use crate::api::shell::{expect_levels, expect_ordered};
use crate::api::support::Support;
use crate::drivers::elementwise::element::Element;
use crate::drivers::elementwise::table::{FamilyTable, numbers};
use crate::drivers::given::Given;
use crate::drivers::instance::{AnyDriver, Cache, Driver, Form, Instance};
use crate::drivers::scores::BlockScores;
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::random::Source;
use crate::tensor::reduce::Extent;
use crate::tensor::shape::Shape;
use crate::tensor::walk::Few;
use crate::tensor::{Dense, TensorMut, TensorRef};

/// Up to this many values are scored one by one sooner than a block could be set up.
pub(crate) const FEW_VALUES: usize = 12;

impl FamilyTable {
    /// This as the driver of a form.
    pub const fn driver(&'static self) -> AnyDriver {
        AnyDriver(self)
    }
}

impl Form {
    pub(crate) fn elementwise(&self) -> Option<&'static FamilyTable> {
        self.driven_by()
    }

    /// A summary of one distribution of a family with scalar parameters.
    pub(crate) fn summary(&self, params: &[f64], summary: Summary) -> Option<f64> {
        let columns: Few<_> = params.iter().map(std::slice::from_ref).collect();
        tails::summary(self.elementwise()?, &columns, 0, summary).ok()
    }

    /// The distribution with these parameters, of a family with scalar ones.
    pub(crate) fn element(&self, params: &[f64]) -> Element<'static> {
        let family = self.elementwise().expect("its parameters are scalars");
        Element::new(family, numbers(params.len(), |j| params[j]))
    }
}

impl Instance {
    pub(crate) fn elementwise(&self) -> Option<&'static FamilyTable> {
        self.form.elementwise()
    }

    pub(crate) fn has_link(&self) -> bool {
        // Where every parameter is 1, a family that has links has one.
        self.elementwise()
            .is_some_and(|family| (family.link)(&[1.0; crate::special::MAX_PARAMETERS]).is_some())
    }
}

impl Driver for FamilyTable {
    fn support(&self, _: Option<&Instance>) -> Support {
        self.support
    }

    fn relations(&self) -> &'static [Relation] {
        self.relations
    }

    fn is_reparameterized(&self) -> bool {
        !self.support.is_discrete() && !self.has_gap
    }

    fn is_periodic(&self) -> bool {
        self.is_periodic
    }

    fn prepare(&self, _: &Given<'_>, _: &[Extent], cache: &mut Cache) -> Result<Shape> {
        cache.take();
        Ok(Shape::new())
    }

    fn sample(&self, instance: &Instance, source: Source, out: TensorMut<'_>) -> Result<()> {
        sampling::sample(self, instance, source, out)
    }

    fn sample_chosen(
        &self,
        instance: &Instance,
        source: Source,
        chosen: &[usize],
    ) -> Result<Dense> {
        sampling::sample_chosen(self, instance, source, chosen)
    }

    fn draw_one(&self, instance: &Instance, rng: &mut dyn Rng, dtype: DType) -> Result<f64> {
        sampling::draw_one(self, instance, rng, dtype)
    }

    fn log_prob(
        &self,
        instance: &Instance,
        value: &TensorRef<'_>,
        mut out: TensorMut<'_>,
    ) -> Result<()> {
        if let Some(values) =
            value.as_flat().filter(|values| values.len() <= FEW_VALUES && instance.is_single())
            && let Some(scores) = out.as_flat_of(value.shape())
            && self.scores_from_numbers(&instance.numbers(), values, scores)
        {
            return Ok(());
        }
        <dyn BlockScores>::write(self, instance, value, out, false)
    }

    fn prob(&self, instance: &Instance, value: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        <dyn BlockScores>::write(self, instance, value, out, true)
    }

    fn sum_log_prob(&self, instance: &Instance, value: &TensorRef<'_>) -> Result<f64> {
        <dyn BlockScores>::sum(self, instance, value)
    }

    fn score_one(&self, instance: &Instance, value: Scalar, in_f32: bool) -> Result<f64> {
        Ok(scoring::score_one(self, &instance.numbers(), value, in_f32))
    }

    fn score_from_numbers(&self, numbers: &[f64], value: Scalar, in_f32: bool) -> Option<f64> {
        Some(scoring::score_one(self, numbers, value, in_f32))
    }

    fn scores_from_numbers(&self, numbers: &[f64], values: &[f64], out: &mut [f64]) -> bool {
        scoring::score_few(self, numbers, values, out);
        true
    }

    fn tail(
        &self,
        instance: &Instance,
        op: TailOp,
        value: &TensorRef<'_>,
        out: TensorMut<'_>,
    ) -> Result<()> {
        expect_levels(op, value)?;
        tails::write_tail(self, instance, op, value, out)
    }

    fn between(
        &self,
        instance: &Instance,
        ends: [&TensorRef<'_>; 2],
        out: TensorMut<'_>,
    ) -> Result<()> {
        expect_ordered(ends[0], ends[1])?;
        tails::write_between(self, instance, ends, out)
    }

    fn moment(&self, instance: &Instance, moment: Moment, out: TensorMut<'_>) -> Result<()> {
        tails::write_moment(self, instance, moment.into(), out)
    }

    fn gradient(&self, instance: &Instance, request: GradientRequest<'_, '_>) -> Result<f64> {
        gradient::write_gradient(self, instance, request)
    }

    fn small_gradient(
        &self,
        instance: &Instance,
        value: &TensorRef<'_>,
        outputs: &mut [Option<TensorMut<'_>>],
    ) -> Option<f64> {
        small_batch::gradient(self, instance, value, outputs)
    }
}
