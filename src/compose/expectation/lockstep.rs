//! Runs one integration for each element of a batch, in step, since a density is computed for a whole tensor.
//!
//! Each is written as if it were alone, and waits whenever it needs its integrand. There are no threads.

use std::cell::{Cell, RefCell};
use std::task::{Context, Poll, Waker};

use crate::compose::toolkit::*;

/// The integrand at one point.
#[derive(Clone, Copy)]
pub(super) struct Sample {
    /// The log of a mass, or of the density of the log of the point's offset.
    pub ln_weight: f64,
    /// The rounding in that log.
    pub noise: f64,
    /// The function whose powers are integrated.
    pub value: Precise,
    /// The rounding in that value, where it is a difference of logs.
    pub value_noise: f64,
}

/// One element's access to its integrand.
#[derive(Default)]
pub(super) struct Probe {
    points: RefCell<Vec<Precise>>,
    samples: Cell<Vec<Sample>>,
}

impl Probe {
    pub(super) async fn at(
        &self,
        points: impl IntoIterator<Item = Precise>,
    ) -> Result<Vec<Sample>> {
        let points = points.into_iter().try_vec()?;
        if !points.is_empty() {
            self.points.replace(points);
            std::future::poll_fn(|_| {
                if self.points.borrow().is_empty() { Poll::Ready(()) } else { Poll::Pending }
            })
            .await;
        }
        Ok(self.samples.take())
    }
}

/// About the most that one element's integration keeps, in bytes.
const FOOTPRINT: usize = 1 << 14;

/// The result of `task` for each position of `shape`. `evaluate` gets their points along a first axis.
pub(super) fn in_lockstep(
    shape: &[usize],
    task: impl AsyncFn(usize, &Probe) -> Result<Total>,
    evaluate: &dyn Fn(Points) -> Result<Vec<Sample>>,
) -> Result<Vec<Total>> {
    let width: usize = shape.iter().product();
    // A task cannot be boxed fallibly, so the room for all is tried first.
    drop(try_reserved::<[u8; FOOTPRINT]>(width)?);
    let (probes, mut totals) = (
        (0..width).map(|_| Probe::default()).try_vec()?,
        (0..width).map(|_| Total::ZERO).try_vec()?,
    );
    let mut tasks =
        probes.iter().enumerate().map(|(i, probe)| Some(Box::pin(task(i, probe)))).try_vec()?;
    loop {
        for (slot, total) in tasks.iter_mut().zip(&mut totals) {
            let polled = slot
                .as_mut()
                .map(|task| task.as_mut().poll(&mut Context::from_waker(Waker::noop())));
            if let Some(Poll::Ready(result)) = polled {
                (*total, *slot) = (result?, None);
            }
        }
        let rows = probes.iter().map(|probe| probe.points.borrow().len()).max().unwrap_or(0);
        if rows == 0 {
            return Ok(totals);
        }
        let point = |k: usize| {
            probes[k % width].points.borrow().get(k / width).copied().unwrap_or(Precise::NAN)
        };
        let samples = evaluate(Points::from_fn(&join(&[rows], shape), point)?)?;
        for (i, probe) in probes.iter().enumerate() {
            probe.samples.set(
                samples[i..]
                    .iter()
                    .step_by(width)
                    .take(probe.points.take().len())
                    .copied()
                    .try_vec()?,
            );
        }
    }
}
