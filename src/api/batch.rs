//! Indexing and slicing a batch.

use ndarray::{ArrayD, Axis, Slice, SliceInfoElem};

use crate::api::raw::RawDistribution;
use crate::api::shell::named;
use crate::error::{Result, error};
use crate::tensor::{AnyTensor, AsTensor};

/// What is taken of one batch axis.
enum Choice<'a> {
    One(usize),
    Run(Slice),
    List(&'a [usize]),
}

fn out_of_range(index: impl std::fmt::Display, axis: usize, batch: &[usize]) -> crate::Error {
    error!(Shape, "{index} is outside axis {axis} of the batch shape {batch:?}")
}

fn expect_axes(count: usize, batch: &[usize]) -> Result<()> {
    match count <= batch.len() {
        true => Ok(()),
        false => Err(error!(Shape, "the batch shape {batch:?} has fewer axes than {count}")),
    }
}

/// Replaces the parameters by their parts along the first axes of the batch.
fn narrow(d: &mut dyn RawDistribution, choices: &[Choice<'_>]) -> Result<()> {
    let (batch, mut parts) = (d.batch_shape(), Vec::new());
    for param in &d.params().0 {
        let value = param.given.as_ref().unwrap_or(&param.value);
        let lead = value.shape().len() - param.rank;
        let cut = |mut view: ndarray::ArrayViewD<'_, f64>| {
            let mut listed = None::<ArrayD<f64>>;
            for (axis, choice) in choices.iter().enumerate().rev() {
                let Some(own) = (axis + lead).checked_sub(batch.len()).map(Axis) else { break };
                // An axis that is only broadcast stays so.
                let is_shared = view.len_of(own) != batch[axis];
                match *choice {
                    Choice::One(index) => {
                        view.index_axis_inplace(own, index * usize::from(!is_shared))
                    }
                    _ if is_shared => {}
                    Choice::Run(run) => view.slice_axis_inplace(own, run),
                    Choice::List(indices) => listed = Some(view.select(own, indices)),
                }
            }
            let part = listed.as_ref().map_or(view.view(), |listed| listed.view());
            AnyTensor::converted(&part.as_tensor(), value.dtype())
        };
        let part = match value.view::<f64>() {
            Some(view) => cut(view),
            None => cut(value.to_array()?.view()),
        };
        parts.push((param.name.to_string(), part?));
    }
    let kept = choices.iter().filter(|choice| !matches!(choice, Choice::One(_))).count();
    let rank = batch.len() - choices.len() + kept;
    let values = parts.iter().map(|(name, part)| Ok((name.as_str(), part.as_tensor()?)));
    d.replace_params(&values.collect::<Result<Vec<_>>>()?)?;
    match d.batch_shape().len() == rank {
        true => Ok(()),
        false => Err(error!(Unsupported, "its batch shape does not follow from its parameters")),
    }
}

fn slice(d: &mut dyn RawDistribution, slices: &[SliceInfoElem]) -> Result<()> {
    let batch = d.batch_shape();
    expect_axes(slices.len(), batch)?;
    let choice = |(axis, &slice): (usize, &SliceInfoElem)| {
        let len = batch[axis] as isize;
        let place = |index: isize, last: isize| {
            let own = if index < 0 { index + len } else { index };
            (0..=last).contains(&own).then_some(own).ok_or_else(|| out_of_range(index, axis, batch))
        };
        match slice {
            SliceInfoElem::Index(index) => Ok(Choice::One(place(index, len - 1)? as usize)),
            SliceInfoElem::Slice { start, end, step } if step != 0 => Ok(Choice::Run(Slice::new(
                place(start, len)?,
                Some(place(end.unwrap_or(len), len)?),
                step,
            ))),
            _ => Err(error!(Value, "a slice of a batch takes neither a new axis nor a step of 0")),
        }
    };
    let choices = slices.iter().enumerate().map(choice).collect::<Result<Vec<_>>>()?;
    narrow(d, &choices)
}

fn select(d: &mut dyn RawDistribution, indices: &[usize]) -> Result<()> {
    let batch = d.batch_shape();
    expect_axes(1, batch)?;
    match indices.iter().find(|&&index| index >= batch[0]) {
        Some(index) => Err(out_of_range(index, 0, batch)),
        None => narrow(d, &[Choice::List(indices)]),
    }
}

/// Parts of a batch, as distributions of the same type.
///
/// # The forecast for one shop, and for the last days of all
///
/// ```
/// use variate::{ndarray::s, prelude::*};
///
/// let sales = Poisson::new([[2.0, 3.0, 4.0], [5.0, 6.0, 7.0]])?;
/// assert_eq!(sales.slice_batch(s![1, 2])?.mean_one()?, 7.0);
/// assert_eq!(sales.slice_batch(s![.., -2..])?.batch_shape(), [2, 2]);
/// assert_eq!(sales.select_batch(&[1, 1, 0])?.batch_shape(), [3, 3]);
/// # Ok::<(), variate::Error>(())
/// ```
pub trait BatchExt: RawDistribution + Clone {
    /// Indices and ranges of the first batch axes, as ndarray's `s!` writes them. Any further axes are kept whole.
    #[doc(alias("index", "getitem"))]
    fn slice_batch(&self, slices: impl AsRef<[SliceInfoElem]>) -> Result<Self> {
        let mut part = self.clone();
        named(self, || slice(&mut part, slices.as_ref())).map(|()| part)
    }

    /// The members at these indices of the first batch axis, in this order.
    fn select_batch(&self, indices: &[usize]) -> Result<Self> {
        let mut part = self.clone();
        named(self, || select(&mut part, indices)).map(|()| part)
    }
}

impl<D: RawDistribution + Clone> BatchExt for D {}
