use crate::drivers::tabulated::driver::{Listing, Tabulated};
use crate::drivers::tabulated::rows::{Rows, table};
use crate::families::toolkit::*;
use crate::tensor::TensorRef;

family! {
    /// The distribution of the observations on the last axis of `values`, each equally likely.
    ///
    /// Mass: the share of the observations that equal `x`. The moments are the population's, and
    /// quantiles are observations, as in NumPy's `inverted_cdf`.
    ///
    #[cfg_attr(doc, doc = plot!("empirical"))]
    ///
    /// ```
    /// # use variate::prelude::*;
    /// let seen = Empirical::new([3.0, 1.0, 2.0, 2.0])?;
    /// assert_eq!((seen.cdf_one(2.0)?, seen.quantile_one(0.8)?), (0.75, 3.0));
    /// # Ok::<(), variate::Error>(())
    /// ```
    ///
    /// A draw resamples with replacement. A sorted copy is made on first use.
    #[doc(alias("ecdf"))]
    pub continuous Empirical "empirical" {
        /// From the observations.
        new(values[1]: Finite) => &Tabulated {
            listing: Listing::Atoms,
            check: |_, _| Ok(()),
            rows,
            gradient: |_, _| Ok(()),
            divergence: |_, _| None,
            estimator,
        };
    }
}

fn rows(values: &[TensorRef<'_>], batch: &[usize]) -> Result<Rows> {
    let (width, mut atoms) =
        (values[0].shape()[batch.len()], values[0].to_array::<f64>()?.into_raw_vec_and_offset().0);
    let (mut counts, mut logs) =
        (table(atoms.len() / width, width)?, table(atoms.len() / width, width)?);
    for (atoms, counts) in atoms.chunks_mut(width).zip(counts.chunks_mut(width)) {
        atoms.sort_unstable_by(f64::total_cmp);
        let mut end = 0;
        for run in atoms.chunk_by(|a, b| a == b) {
            end += run.len();
            counts[end - 1] = run.len() as f64;
        }
    }
    logs.iter_mut().zip(&counts).for_each(|(log, &count)| *log = ln_ratio(count, width as f64));
    Rows::new(batch, width, [counts, logs], Some(atoms))
}

fn estimator(task: &Task<'_>) -> Result<Option<Solution>> {
    task.check()?;
    if task.data.censored.is_some() {
        return Err(unsupported("fitting censored rows"));
    } else if task.data.weights.is_some() {
        return Err(unsupported("fitting weighted rows"));
    }
    let values = Dense::of(&task.data.values)?;
    task.solved(
        vec![values.try_clone()?],
        vec![values.mapped(|_, _| f64::NAN)],
        task.free() * task.data.len(),
    )
}
