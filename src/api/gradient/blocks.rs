//! Derivatives of a scalar distribution by the block. One pass gives the quantity and all of them, and each is stored
//! or added up as its output's shape asks.

use std::ops::Range;

use smallvec::SmallVec;

use crate::api::gradient::request::GradientRequest;
use crate::error::{Result, error};
use crate::simd::{BLOCK, Column, Lane, Native, Real, vectorized};
use crate::tensor::shape::Shape;
use crate::tensor::walk::{Block, Few, Walker};
use crate::tensor::{Dense, Part, TensorRef, parallel, reduce, scatter};

/// Writes the quantity and its derivatives into the first spare columns of a block.
pub(crate) enum Formula<'a, T> {
    /// With the nanoseconds that an element takes, roughly.
    Shared(&'a (dyn Fn(&mut Block<'_, T>, &Walker<'_>) + Sync), usize),
    /// It stays on the caller's thread.
    Local(&'a dyn Fn(&mut Block<'_, T>, &Walker<'_>)),
}

/// Where the derivatives in one column go.
enum Sink<'a> {
    Nowhere,
    Output(Part<'a>),
    /// Into a total, which is that of a task until the tasks are joined.
    Total,
    Sums(Dense),
}

type Sinks<'a> = SmallVec<[(usize, Sink<'a>); 5]>;
/// The weighted sum of the quantity, and then each sink's total.
type Totals = SmallVec<[f64; 8]>;

/// Runs `formula` on the columns of `inputs` and the value. Of its
/// derivatives in the parameters, those marked as floats have outputs.
pub(crate) fn drive<T: Native>(
    request: GradientRequest<'_, '_>,
    inputs: &[&TensorRef<'_>],
    floats: &[bool],
    formula: Formula<'_, T>,
) -> Result<f64> {
    let GradientRequest { value, weights, shape, outputs, .. } = request;
    let (len, mut sinks) = (shape.iter().product(), Sinks::new());
    let columns =
        [1].into_iter().chain((2..).zip(floats).filter(|pair| *pair.1).map(|pair| pair.0));
    let mut are_totals = SmallVec::<[bool; 8]>::new();
    for (column, out) in columns.zip(&mut *outputs) {
        are_totals.push(out.as_ref().is_some_and(|out| out.len() == 1));
        let sink = match out {
            None => Sink::Nowhere,
            Some(out) if out.len() == 1 => Sink::Total,
            Some(out) => {
                let (own, is_whole) = (Shape::from_slice(out.shape()), out.len() == len);
                match out.as_part().filter(|_| is_whole) {
                    Some(part) => Sink::Output(part),
                    None => Sink::Sums(Dense::zeros(&own)?),
                }
            }
        };
        sinks.push((column, sink));
    }
    let inputs: Few<_> = inputs.iter().copied().chain([value]).chain(weights).collect();
    let task = Task {
        walker: Walker::new(&inputs, shape)?,
        shape,
        columns: floats.len() + 2,
        has_weights: weights.is_some(),
    };
    // The sums of a parameter that is broadcast in part would need a copy for each task.
    let has_sums = sinks.iter().any(|sink| matches!(sink.1, Sink::Sums(_)));
    let totals = match formula {
        Formula::Shared(formula, cost) if !has_sums => parallel::reduce(
            0..len,
            [BLOCK, cost],
            std::mem::take(&mut sinks),
            &|sinks, len| sinks.into_iter().map(|(column, sink)| sink.cut(column, len)).unzip(),
            &|range, mut sinks| task.run(range, formula, &mut sinks),
            &|first, second| first.iter().zip(&second).map(|(a, b)| a + b).collect(),
        )?,
        Formula::Shared(formula, _) => task.run(0..len, formula, &mut sinks)?,
        Formula::Local(formula) => task.run(0..len, formula, &mut sinks)?,
    };
    let sums =
        sinks.into_iter().map(|sink| if let Sink::Sums(sums) = sink.1 { Some(sums) } else { None });
    let sums: SmallVec<[_; 5]> = sums.collect();
    for (i, out) in outputs.iter_mut().enumerate() {
        let own =
            sums.get(i).and_then(Option::as_deref).or(are_totals[i].then(|| &totals[i + 1..i + 2]));
        if let Some(own) = own {
            out.take().map_or(Ok(()), |out| out.assign(own))?;
        }
    }
    Ok(totals[0])
}

impl Sink<'_> {
    /// The sinks of a column's first so many elements, and of the rest.
    fn cut(self, column: usize, len: usize) -> ((usize, Self), (usize, Self)) {
        let (first, second) = match self {
            Self::Output(part) => {
                let (first, second) = part.split_at(len);
                (Self::Output(first), Self::Output(second))
            }
            Self::Total => (Self::Total, Self::Total),
            other => (other, Self::Nowhere),
        };
        ((column, first), (column, second))
    }
}

/// What each range of the elements is worked with.
struct Task<'a> {
    walker: Walker<'a>,
    shape: &'a [usize],
    columns: usize,
    has_weights: bool,
}

impl Task<'_> {
    fn run<T: Native>(
        &self,
        range: Range<usize>,
        formula: &dyn Fn(&mut Block<'_, T>, &Walker<'_>),
        sinks: &mut Sinks<'_>,
    ) -> Result<Totals> {
        let mut totals = Totals::from_elem(0.0, 1 + sinks.len());
        self.walker.blocks::<T>(range, self.columns, &mut |mut block| {
            formula(&mut block, &self.walker);
            let Block { start, len, inputs, spare } = block;
            let weigh = |column: &mut Column<T>| {
                if self.has_weights {
                    multiply(inputs[inputs.len() - 1], &mut column.0[..len]);
                }
            };
            weigh(&mut spare[0]);
            totals[0] += reduce::sum(&spare[0].0[..len]);
            for ((column, sink), total) in sinks.iter_mut().zip(&mut totals[1..]) {
                if !matches!(sink, Sink::Nowhere) {
                    weigh(&mut spare[*column]);
                }
                let results = &spare[*column].0[..len];
                match sink {
                    Sink::Nowhere => {}
                    Sink::Output(part) => part.store(start, results)?,
                    Sink::Total => *total += reduce::sum(results),
                    Sink::Sums(sums) => {
                        scatter(results, self.shape, start, &Shape::from_slice(sums.shape()), sums)
                    }
                }
            }
            Ok(())
        })?;
        Ok(totals)
    }
}

fn multiply<T: Native>(weights: &[T], terms: &mut [T]) {
    vectorized(
        terms,
        #[inline(always)]
        |terms| {
            for (term, &weight) in terms.iter_mut().zip(weights) {
                *term = Lane::<T>(weight).times_log(Lane(*term)).0;
            }
        },
    );
}

impl GradientRequest<'_, '_> {
    /// Answers for a scalar distribution with these float parameters, in the order of
    /// [`params`](crate::RawDistribution::params). From the parameters and a value, `formula` gives the
    /// quantity, its derivative in the value, and those in the parameters.
    pub fn map<const N: usize>(
        self,
        params: [&TensorRef<'_>; N],
        formula: impl Fn([f64; N], f64) -> (f64, f64, [f64; N]),
    ) -> Result<f64> {
        if self.outputs.len() != N + 1 {
            return Err(error!(
                Parameter,
                "`params` lists {} float parameters, but the gradient has {N}",
                self.outputs.len() - 1
            ));
        }
        let inputs: SmallVec<[_; 4]> = params.into_iter().collect();
        drive::<f64>(
            self,
            &inputs,
            &[true; N],
            Formula::Local(&|block, _| {
                for i in 0..block.len {
                    let (quantity, by_value, by_params) =
                        formula(std::array::from_fn(|j| block.inputs[j][i]), block.inputs[N][i]);
                    block
                        .spare
                        .iter_mut()
                        .zip([quantity, by_value].into_iter().chain(by_params))
                        .for_each(|(column, result)| column.0[i] = result);
                }
            }),
        )
    }
}
