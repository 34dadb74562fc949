//! Draws and distributions from code that knows nothing of this crate.

use std::fmt;

use super::report::{Report, guarded, require};
use super::run::{expect_settings, run, unless_left_out};
use super::settings::Harness;
use super::subject::{MIN_DRAWS, Subject, identical};
use crate::error::{error, unsupported};
use crate::tensor::Dense;
use crate::tensor::shape::join;
use crate::{
    DType, RawDistribution, Result, Source, Stream, Support, TailOp, TensorMut, TensorRef,
};

/// A scalar distribution that has only a cdf, for [`check_draws`](super::check_draws) and
/// [`check_sampler`](super::check_sampler).
///
/// `cdf` is called only inside the support, and for a support of integers only at integers.
pub fn from_cdf(
    support: Support,
    cdf: impl Fn(f64) -> f64 + Send + Sync,
) -> impl RawDistribution + fmt::Debug {
    FromCdf(support, cdf)
}

struct FromCdf<F>(Support, F);

impl<F> fmt::Debug for FromCdf<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a cdf on {}", self.0)
    }
}

impl<F: Fn(f64) -> f64 + Send + Sync> RawDistribution for FromCdf<F> {
    fn name(&self) -> &str {
        "cdf"
    }

    fn batch_shape(&self) -> &[usize] {
        &[]
    }

    fn support(&self) -> Support {
        self.0
    }

    fn write_sample(&self, _: Source, _: TensorMut<'_>) -> Result<()> {
        Err(unsupported("drawing from a cdf"))
    }

    fn write_log_prob(&self, _: &TensorRef<'_>, _: TensorMut<'_>) -> Result<()> {
        Err(unsupported("the density of a cdf"))
    }

    fn write_tail(&self, op: TailOp, x: &TensorRef<'_>, out: TensorMut<'_>) -> Result<()> {
        if op != TailOp::Cdf {
            return Err(unsupported(op.name()));
        }
        let (least, most) = self.0.fixed_ends();
        out.map([x], |[x]| match if self.0.is_discrete() { x.floor() } else { x } {
            x if x.is_nan() => x,
            x if x < least || x == f64::NEG_INFINITY => 0.0,
            x if x >= most => 1.0,
            x => self.1(x),
        })
    }
}

fn subject<'a>(harness: Harness, law: &'a dyn RawDistribution, dtype: DType) -> Subject<'a> {
    // Parameters that were rounded to a narrow float leave the law as uncertain as they are.
    let floats = law.params().floats().map(|param| param.value.dtype()).collect::<Vec<_>>();
    let param_dtype = floats.into_iter().fold(DType::F64, DType::coarser);
    Subject { raw: law, param_dtype, dtype, stated: [param_dtype, dtype], harness }
}

/// Rows of whole draws, from a tensor that has them as its last axes, or one after the other.
fn rows(draws: Dense, law: &dyn RawDistribution) -> Result<Dense> {
    let (item, shape) = (join(law.batch_shape(), law.event_shape()), draws.shape());
    let size = item.iter().product::<usize>().max(1);
    if !(shape.ends_with(&item) || shape.len() == 1 && draws.len().is_multiple_of(size)) {
        return Err(error!(
            Shape,
            "draws of shape {shape:?} do not end in the distribution's shape {item:?}"
        ));
    }
    let rows = draws.len() / size;
    require!(rows >= MIN_DRAWS, "it needs at least {MIN_DRAWS} draws, not {rows}");
    Ok(draws.reshaped(&join(&[rows], &item)))
}

pub(super) fn draws(harness: Harness, draws: &TensorRef<'_>, law: &dyn RawDistribution) -> Report {
    let rows = Dense::of(draws).and_then(|draws| rows(draws, law));
    run(&subject(harness, law, draws.dtype()), Some(&rows), Report::new(law.name(), None))
}

/// Appends one draw to a list.
pub(super) type Sampler<'a> = &'a mut dyn FnMut(&mut Stream, &mut Vec<f64>);

pub(super) fn sampler(
    harness: Harness,
    sampler: Sampler<'_>,
    dtype: DType,
    law: &dyn RawDistribution,
) -> Report {
    let (subject, mut report) =
        (subject(harness, law, dtype), Report::new(law.name(), Some(harness.seed)));
    if expect_settings(&subject).is_err() {
        return run(&subject, None, report);
    }
    let (width, mut drawn) = (subject.width(), Vec::new());
    let draws = guarded(|| {
        let (mut all, mut stream) =
            (Dense::zeros(&[subject.rows() * width])?, Stream::new(harness.seed));
        for row in all.chunks_mut(width.max(1)) {
            drawn.clear();
            sampler(&mut stream, &mut drawn);
            require!(
                drawn.len() == width,
                "a draw has {} numbers, but one of the distribution {width}",
                drawn.len()
            );
            row.copy_from_slice(&drawn);
        }
        rows(all, law)
    });
    let repeated = unless_left_out(harness, "reproducibility", &mut || {
        let (first, mut stream) =
            (draws.as_ref().map_err(Clone::clone)?, Stream::new(harness.seed));
        drawn.clear();
        (0..MIN_DRAWS).for_each(|_| sampler(&mut stream, &mut drawn));
        require!(
            identical(&drawn, &first[..MIN_DRAWS * width]),
            "the same seed gave different draws"
        );
        Ok(())
    });
    report.push("reproducibility", repeated);
    run(&subject, Some(&draws), report)
}
