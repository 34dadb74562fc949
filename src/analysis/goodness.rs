//! Tests of whether data follow a distribution.

use ndarray::{ArrayD, Axis, Zip};

use super::wide::{InF64, floats};
use crate::prelude::*;
use crate::{AnyInput, ErrorKind, Result};

/// The result of a test, for each column of the data.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Test {
    /// How far the data are from the distribution.
    pub statistic: ArrayD<f64>,
    /// The chance of being as far or farther, for data that follow it.
    pub p_value: ArrayD<f64>,
}

/// The two-sided Kolmogorov-Smirnov test: the greatest gap between the cdf and that of the data, and its exact p-value.
///
/// The rows lie along a first axis, and any further axes broadcast with the batch.
///
/// # Whether waiting times are exponential
///
/// ```
/// use variate::{analysis::kolmogorov_smirnov_test, prelude::*};
///
/// let waits = Gamma::new(2.0, 2.0)?.sample(&mut Stream::new(1), 500)?;
/// assert!(kolmogorov_smirnov_test(&Exponential::new(1.0)?, &waits)?.p_value[[]] < 1e-4);
/// # Ok::<(), variate::Error>(())
/// ```
///
/// The p-value is that of a density that was chosen without the data. It is too large if values have masses of their
/// own, or if the parameters were fitted to the same data.
#[doc(alias("kstest", "ks_1samp", "ks.test"))]
pub fn kolmogorov_smirnov_test<K>(d: &dyn RawDistribution, data: impl AnyInput<K>) -> Result<Test> {
    greatest_gaps(InF64::scalar(d, "kolmogorov_smirnov_test")?, floats(data)?)
}

fn greatest_gaps(d: InF64<'_>, mut data: ArrayD<f64>) -> Result<Test> {
    let Some(&rows @ 1..) = data.shape().first() else {
        return Err(d.error(ErrorKind::Shape, "the data need a first axis with at least one row"));
    };
    if let Some((index, _)) = data.indexed_iter().find(|own| own.1.is_nan()) {
        return Err(d.error(ErrorKind::Value, &format!("row {} of the data is NaN", index[0])));
    }
    for mut column in data.lanes_mut(Axis(0)) {
        let mut sorted = column.to_vec();
        sorted.sort_unstable_by(f64::total_cmp);
        column.assign(&ndarray::aview1(&sorted));
    }
    while data.ndim() <= d.batch_shape().len() {
        data.insert_axis_inplace(Axis(1));
    }
    let after = d.cdf(&data)?;
    let before = match d.support() {
        crate::Support::Interval(..) => after.clone(),
        _ => d.cdf(data.mapv_into(f64::next_down))?,
    };
    let statistic =
        Zip::from(before.lanes(Axis(0))).and(after.lanes(Axis(0))).map_collect(|before, after| {
            let share = |count: usize| count as f64 / rows as f64;
            (0..rows)
                .map(|i| (before[i] - share(i)).max(share(i + 1) - after[i]))
                .fold(0.0, f64::max)
        });
    Ok(Test { p_value: KolmogorovSmirnov::new(rows)?.sf(&statistic)?, statistic })
}
