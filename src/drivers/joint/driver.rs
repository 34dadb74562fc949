//! The driver of vector and matrix families.

use std::sync::Arc;

use crate::api::gradient::request::GradientRequest;
use crate::api::operations::{Moment, TailOp};
use crate::api::support::Support;
use crate::drivers::given::Given;
use crate::drivers::instance::{Cache, Driver, Instance};
use crate::drivers::joint::prepared::{Joint, Prepared};
use crate::error::{Result, unsupported};
use crate::random::Source;
use crate::tensor::reduce::Extent;
use crate::tensor::shape::Shape;
use crate::tensor::{Dense, TensorMut, TensorRef};

pub(crate) struct JointDriver(pub &'static dyn Joint);

fn prepared(instance: &Instance) -> &Prepared {
    instance.joint().expect("an instance is prepared when it is built")
}

impl Driver for JointDriver {
    fn support(&self, _: Option<&Instance>) -> Support {
        self.0.support()
    }

    fn rank(&self) -> usize {
        self.0.rank()
    }

    fn is_reparameterized(&self) -> bool {
        self.0.is_reparameterized()
    }

    fn prepare(&self, given: &Given<'_>, _: &[Extent], cache: &mut Cache) -> Result<Shape> {
        let new = Prepared::new(self.0, given)?;
        let event = new.event.clone();
        match cache.get_mut().and_then(Arc::get_mut).and_then(|old| old.downcast_mut()) {
            Some(old) => *old = new,
            None => *cache = Cache::from(Arc::new(new) as Arc<_>),
        }
        Ok(event)
    }

    fn sample(&self, instance: &Instance, source: Source, out: TensorMut<'_>) -> Result<()> {
        prepared(instance).write_sample(source, out)
    }

    fn sample_chosen(
        &self,
        instance: &Instance,
        source: Source,
        chosen: &[usize],
    ) -> Result<Dense> {
        prepared(instance).sample_chosen(&instance.batch, source, chosen)
    }

    fn log_prob(
        &self,
        instance: &Instance,
        value: &TensorRef<'_>,
        out: TensorMut<'_>,
    ) -> Result<()> {
        prepared(instance).write_log_prob(value, out)
    }

    fn tail(
        &self,
        instance: &Instance,
        op: TailOp,
        value: &TensorRef<'_>,
        out: TensorMut<'_>,
    ) -> Result<()> {
        if op == TailOp::Cdf {
            prepared(instance).write_cdf(value, out)
        } else {
            Err(unsupported(op.name()))
        }
    }

    fn moment(&self, instance: &Instance, moment: Moment, out: TensorMut<'_>) -> Result<()> {
        prepared(instance).write_moment(moment, out)
    }

    fn gradient(&self, instance: &Instance, request: GradientRequest<'_, '_>) -> Result<f64> {
        prepared(instance).write_gradient(instance, request)
    }
}
