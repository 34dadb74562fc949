//! A sampler as data: its operations, with a tape for each formula.

use super::draws::Subroutine;
use super::{Bulk, Draws, Noise, Slot};
use crate::dtype::DType;
use crate::simd::{Native, Sealed};
use crate::tape::{Program, Recorded, Tape, record};
use crate::tensor::walk::Few;

/// The most addresses in one branch, and the most levels of branches, that a nonce has room for.
const MAX_ADDRESSES: usize = 31;
const MAX_DEPTH: usize = 8;

pub(super) struct Formula<T> {
    pub tape: Tape,
    program: Program<T>,
}

/// A method of [`Draws`].
pub(super) enum Operation<T> {
    Noise(Noise),
    Map(Formula<T>),
    /// With the squeeze and the attempt.
    Reject(Vec<Noise>, Box<[Formula<T>; 2]>),
    Either([Branch<T>; 2]),
    Invert,
    /// Operations, and the same as compiled loops.
    Compiled(Branch<T>, fn(&mut Bulk<'_, T>, Slot) -> Slot),
}

pub(super) struct Branch<T> {
    /// Each operation, after the column that it makes and those that it reads.
    pub steps: Vec<(usize, Vec<usize>, Operation<T>)>,
    pub result: usize,
}

pub(crate) struct Sampler<T> {
    pub(super) body: Branch<T>,
    /// The first columns are the parameters.
    #[cfg_attr(not(feature = "gpu"), expect(dead_code))]
    pub(super) params: usize,
    pub(super) columns: usize,
}

/// Writes down what a sampler asks of it. Its columns are their indices.
pub(crate) struct Recorder<T> {
    dtype: DType,
    steps: Vec<(usize, Vec<usize>, Operation<T>)>,
    columns: usize,
}

impl<T: Native> Formula<T> {
    #[inline(never)]
    fn new(tape: Tape) -> Self {
        Self { program: Program::of(&tape), tape }
    }

    fn run(&self, columns: &[&[T]], out: &mut [T]) -> bool {
        self.program.run(columns, 0, &mut [out])
    }
}

impl<T: Native> Branch<T> {
    fn run(&self, draws: &mut Bulk<'_, T>, slots: &std::cell::RefCell<Slots>) -> Slot {
        for (column, inputs, operation) in &self.steps {
            let inputs: Few<_> = inputs.iter().map(|&input| slots.borrow()[input]).collect();
            let slot = match operation {
                Operation::Noise(kind) => draws.noise(*kind),
                Operation::Map(formula) => {
                    draws.apply(&inputs, &|columns, out| formula.run(columns, out))
                }
                Operation::Reject(kinds, formulas) => draws.retry(
                    &inputs,
                    kinds,
                    [&|columns, out| formulas[0].run(columns, out), &|columns, out| {
                        formulas[1].run(columns, out)
                    }],
                ),
                Operation::Either([positive, other]) => draws.either(
                    inputs[0],
                    |draws| positive.run(draws, slots),
                    |draws| other.run(draws, slots),
                ),
                Operation::Invert => draws.invert(inputs[0], inputs[1], inputs[2]),
                Operation::Compiled(_, compiled) => compiled(draws, inputs[0]),
            };
            slots.borrow_mut()[*column] = slot;
        }
        slots.borrow()[self.result]
    }

    /// Whether `test` holds for the tape of any formula.
    fn any(&self, test: fn(&Tape) -> bool, of_attempts: bool) -> bool {
        self.steps.iter().any(|(.., operation)| match operation {
            Operation::Map(formula) => test(&formula.tape),
            Operation::Reject(_, formulas) => {
                of_attempts && formulas.iter().any(|formula| test(&formula.tape))
            }
            Operation::Either(branches) => {
                branches.iter().any(|branch| branch.any(test, of_attempts))
            }
            Operation::Compiled(branch, _) => branch.any(test, of_attempts),
            Operation::Noise(_) | Operation::Invert => false,
        })
    }

    /// The addresses and the scratch columns that a run takes, unless those addresses would collide.
    fn needs(&self, depth: usize) -> Option<(usize, usize)> {
        let (mut addresses, mut columns) = (0, 0);
        for (_, inputs, operation) in &self.steps {
            let (taken, more) = match operation {
                Operation::Map(_) => (0, 0),
                Operation::Noise(_) => (1, 0),
                Operation::Invert => (1, 1),
                // A retry packs its columns side by side.
                Operation::Reject(kinds, _) => {
                    (kinds.len() + 1, inputs.len() + 2 * kinds.len() + 1)
                }
                Operation::Either([first, second]) => {
                    (2, first.needs(depth + 1)?.1 + second.needs(depth + 1)?.1)
                }
                Operation::Compiled(branch, _) => branch.needs(depth)?,
            };
            (addresses, columns) = (addresses + taken, columns + more + 1);
        }
        (addresses <= MAX_ADDRESSES && depth <= MAX_DEPTH).then_some((addresses, columns))
    }
}

type Slots = smallvec::SmallVec<[Slot; 64]>;

impl<T: Native> Sampler<T> {
    /// `sampler` takes the columns of this many parameters, and its draws are to be stored as `dtype`.
    pub(crate) fn record(
        dtype: DType,
        params: usize,
        sampler: &dyn Fn(&mut Recorder<T>) -> usize,
    ) -> Self {
        let mut recorder = Recorder { dtype, steps: Vec::new(), columns: params };
        Self { body: recorder.branch(Box::new(sampler)), params, columns: recorder.columns }
    }

    /// Whether it has a formula that is NaN throughout, as that of a family without a sampler has.
    pub(crate) fn is_void(&self) -> bool {
        self.body.any(Tape::is_void, false)
    }

    #[cfg(feature = "gpu")]
    pub(crate) fn has_calls(&self) -> bool {
        self.body.any(Tape::has_calls, true)
    }

    /// The scratch columns that a run takes. `None` if it asks for too much noise.
    pub(crate) fn scratch(&self) -> Option<usize> {
        Some(self.body.needs(0)?.1)
    }

    pub(crate) fn run(&self, draws: &mut Bulk<'_, T>, params: &[Slot]) -> Slot {
        let mut slots = Slots::from_slice(params);
        slots.resize(self.columns, Slot::parameter(0, false));
        self.body.run(draws, &slots.into())
    }
}

impl<T: Native> Recorder<T> {
    #[inline(never)]
    fn push(&mut self, inputs: &[usize], operation: Operation<T>) -> usize {
        self.steps.push((self.columns, inputs.to_vec(), operation));
        self.columns += 1;
        self.columns - 1
    }

    #[inline(never)]
    fn push_map(&mut self, inputs: &[usize], tape: Tape) -> usize {
        self.push(inputs, Operation::Map(Formula::new(tape)))
    }

    #[inline(never)]
    fn branch(&mut self, body: Box<dyn FnOnce(&mut Self) -> usize + '_>) -> Branch<T> {
        let outer = std::mem::take(&mut self.steps);
        let result = body(self);
        Branch { steps: std::mem::replace(&mut self.steps, outer), result }
    }
}

impl<T> Sealed for Recorder<T> {}

impl<T: Native> Draws for Recorder<T> {
    type Real = Recorded<T>;
    type Column = usize;

    fn dtype(&self) -> DType {
        self.dtype
    }

    #[inline(never)]
    fn noise(&mut self, kind: Noise) -> usize {
        self.push(&[], Operation::Noise(kind))
    }

    fn map<const N: usize>(
        &mut self,
        columns: [usize; N],
        formula: impl Fn([Recorded<T>; N]) -> Recorded<T>,
    ) -> usize {
        self.push_map(&columns, record(&|row, [], results| results.push(formula(row))))
    }

    fn reject<const N: usize, const M: usize>(
        &mut self,
        columns: [usize; N],
        noise: [Noise; M],
        squeeze: impl Fn([Recorded<T>; N], [Recorded<T>; M]) -> Recorded<T>,
        attempt: impl Fn([Recorded<T>; N], [Recorded<T>; M]) -> Recorded<T>,
    ) -> usize {
        const { assert!(M <= 4, "a retry has the words for four kinds of noise") };
        let squeeze =
            Formula::new(record(&|row, noise, results| results.push(squeeze(row, noise))));
        let attempt =
            Formula::new(record(&|row, noise, results| results.push(attempt(row, noise))));
        self.push(&columns, Operation::Reject(noise.to_vec(), Box::new([squeeze, attempt])))
    }

    fn either(
        &mut self,
        test: usize,
        positive: impl FnOnce(&mut Self) -> usize,
        other: impl FnOnce(&mut Self) -> usize,
    ) -> usize {
        let branches = [self.branch(Box::new(positive)), self.branch(Box::new(other))];
        self.push(&[test], Operation::Either(branches))
    }

    fn compiled<S: Subroutine>(&mut self, column: usize) -> usize {
        let branch = self.branch(Box::new(|draws| S::sample(draws, column)));
        self.push(&[column], Operation::Compiled(branch, |draws, slot| S::sample(draws, slot)))
    }

    fn invert(&mut self, first: usize, a: usize, b: usize) -> usize {
        self.push(&[first, a, b], Operation::Invert)
    }
}
