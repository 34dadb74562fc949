//! Where a call runs: a long one on a pool of threads, while the caller watches for Ctrl-C.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use pyo3::prelude::*;

use crate::errors::Raise;

/// How long a call may take.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Length {
    /// Microseconds. To take the GIL back could cost far more.
    Instant,
    /// Too short to interrupt, or to be worth handing over.
    Short,
    Long,
}

struct Pool {
    threads: rayon::ThreadPool,
    stop: &'static AtomicBool,
}

/// The pools that no call is using, and their number in all. The lock is taken only with the GIL, so a `fork` never finds it held.
struct Pools {
    process: u32,
    idle: Vec<Pool>,
    count: usize,
}

static POOLS: Mutex<Pools> = Mutex::new(Pools { process: 0, idle: Vec::new(), count: 0 });

/// Each running call has a pool, so that it can be stopped alone. Only the first pool has a thread for every core.
fn take_pool() -> Option<Pool> {
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    if pools.process != std::process::id() {
        // A `fork` has left their threads behind, and to drop them would signal those.
        std::mem::forget(std::mem::replace(
            &mut *pools,
            Pools { process: std::process::id(), idle: Vec::new(), count: 0 },
        ));
    }
    pools.idle.pop().or_else(|| {
        let stop: &'static AtomicBool = Box::leak(Box::default());
        let builder =
            rayon::ThreadPoolBuilder::new().num_threads(pools.count.min(1)).stack_size(16 << 20);
        let threads = builder.start_handler(move |_| variate::interrupt_when(stop)).build().ok()?;
        pools.count += 1;
        Some(Pool { threads, stop })
    })
}

fn give_back(pool: Pool) {
    pool.stop.store(false, Relaxed);
    let mut pools = POOLS.lock().unwrap_or_else(PoisonError::into_inner);
    pools.idle.push(pool);
    pools.idle.sort_by_key(|pool| pool.threads.current_num_threads());
}

pub(crate) fn run<T: Send>(
    py: Python<'_>,
    length: Length,
    work: impl FnOnce() -> variate::Result<T> + Send,
) -> PyResult<T> {
    if length == Length::Instant {
        return work().raised();
    }
    let Some(pool) = (length == Length::Long).then(take_pool).flatten() else {
        return py.detach(work).raised();
    };
    let (result, signal) = py.detach(|| {
        let ((sender, receiver), mut signal) = (mpsc::channel(), Ok(()));
        let result = pool.threads.in_place_scope(|scope| {
            scope.spawn(move |_| drop(sender.send(work())));
            loop {
                match receiver.recv_timeout(Duration::from_millis(50)) {
                    Err(RecvTimeoutError::Timeout) if signal.is_ok() => {
                        signal = Python::attach(|py| py.check_signals());
                        pool.stop.store(signal.is_err(), Relaxed);
                    }
                    Err(RecvTimeoutError::Timeout) => {}
                    received => break received.ok(),
                }
            }
        });
        (result, signal)
    });
    give_back(pool);
    signal?;
    result.expect("the scope passes on a panic of the work").raised()
}
