//! Stopping a long call from another thread.

use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::error::{Result, error};

thread_local! {
    static FLAG: Cell<Option<&'static AtomicBool>> = const { Cell::new(None) };
}

/// While `flag` is raised, this thread's bulk work fails at its next block, with an error of kind `Interrupted`.
///
/// Large calls run on rayon's threads, so call this in the `start_handler` of a pool of your own. Discard the result of
/// any call during which the flag was raised: a fit may have taken the error for a bad step.
///
/// ```
/// use std::sync::atomic::{AtomicBool, Ordering};
/// use variate::{ErrorKind, prelude::*};
///
/// static STOP: AtomicBool = AtomicBool::new(false);
/// let normal = Normal::new(0.0, 1.0)?;
/// variate::interrupt_when(&STOP);
/// STOP.store(true, Ordering::Relaxed);
/// assert_eq!(normal.sample(&mut Stream::new(1), 5000).unwrap_err().kind(), ErrorKind::Interrupted);
/// # Ok::<(), variate::Error>(())
/// ```
pub fn interrupt_when(flag: &'static AtomicBool) {
    FLAG.set(Some(flag));
}

#[inline]
pub(crate) fn check() -> Result<()> {
    match FLAG.get().is_some_and(|flag| flag.load(Relaxed)) {
        true => Err(error!(Interrupted, "the call was interrupted")),
        false => Ok(()),
    }
}
