//! A formula of parameters and values, ready to run on blocks. What depends on repeated parameters alone is
//! hoisted out of the loop.

use std::sync::OnceLock;

use smallvec::SmallVec;

use super::program::Program;
use super::steps::Tape;
use crate::error::Result;
use crate::simd::{Column, Native, has_vectors};
use crate::tensor::TensorRef;
use crate::tensor::parallel::Memo;
use crate::tensor::shape::{Shape, broadcast};
use crate::tensor::walk::{Few, Walker};

/// Hoisted terms are kept for a whole call if they take no more bytes than this.
const MAX_HOISTED_BYTES: usize = 1 << 19;
/// For this few elements, hoisting costs more than it saves.
const FEW_ELEMENTS: usize = 32;

/// Where a kernel writes: one slice, or several columns.
pub(crate) trait Outputs<T> {
    fn slices(&mut self, count: usize, len: usize) -> Few<&mut [T]>;
}

impl<T> Outputs<T> for [T] {
    fn slices(&mut self, _: usize, len: usize) -> Few<&mut [T]> {
        Few::from_iter([&mut self[..len]])
    }
}

impl<T> Outputs<T> for [Column<T>] {
    fn slices(&mut self, count: usize, len: usize) -> Few<&mut [T]> {
        self[..count].iter_mut().map(|column| &mut column.0[..len]).collect()
    }
}

/// A formula compiled into a loop over this many rows of its columns. Says whether its first result has a NaN.
pub(crate) type CompiledLoop<T, O> = fn(&[&[T]], usize, &mut O) -> bool;

/// Compiled loops, each with the bits of the parameters that it takes as one number.
pub(crate) type CompiledLoops<T, O> = &'static [(usize, CompiledLoop<T, O>)];

/// A tape in two parts: from some of the parameters to terms, and from the parameters, those terms and the values
/// to the results.
struct Split<T> {
    hoisted: Program<T>,
    rest: Program<T>,
}

struct Recording<T> {
    tape: Tape,
    /// For each set of parameters, by its bits.
    splits: Vec<OnceLock<Box<Split<T>>>>,
}

pub(crate) struct Kernel<T: 'static, O: ?Sized + 'static> {
    record: fn() -> Tape,
    params: usize,
    compiled: CompiledLoops<T, O>,
    recording: OnceLock<Recording<T>>,
}

/// A kernel for one call, with the terms that it has hoisted.
pub(crate) struct Prepared<'a, T: 'static, O: ?Sized + 'static> {
    executor: Executor<'a, T, O>,
    terms: SmallVec<[T; 16]>,
    shape: Shape,
}

enum Executor<'a, T, O: ?Sized> {
    Compiled(CompiledLoop<T, O>),
    /// With the bits of the inputs that repeat one value.
    Interpreted(&'a Program<T>, u64),
}

impl<T: Native, O: Outputs<T> + ?Sized> Executor<'_, T, O> {
    #[inline]
    fn run(&self, columns: &[&[T]], len: usize, out: &mut O) -> bool {
        match *self {
            Self::Compiled(compiled) => compiled(columns, len, out),
            Self::Interpreted(program, uniform) => {
                program.run(columns, uniform, &mut out.slices(program.outputs.len(), len))
            }
        }
    }
}

impl<T: Native, O: Outputs<T> + ?Sized> Kernel<T, O> {
    /// The first inputs of the tape are this many parameters.
    pub(crate) const fn new(
        record: fn() -> Tape,
        params: usize,
        compiled: CompiledLoops<T, O>,
    ) -> Self {
        Self { record, params, compiled, recording: OnceLock::new() }
    }

    fn recording(&self) -> &Recording<T> {
        self.recording.get_or_build(|| Recording {
            tape: (self.record)(),
            splits: (0..1 << self.params).map(|_| OnceLock::new()).collect(),
        })
    }

    #[inline]
    pub(crate) fn tape(&self) -> &Tape {
        &self.recording().tape
    }

    /// `None` if the formula is NaN throughout.
    pub(crate) fn unless_void(&self) -> Option<&Self> {
        (!self.tape().is_void()).then_some(self)
    }

    fn split(&self, slow: usize) -> &Split<T> {
        let Recording { tape, splits } = self.recording();
        splits[slow].get_or_build(|| {
            let terms = if slow == 0 { Vec::new() } else { tape.hoistable(slow) };
            let hoisted: Vec<_> = (0..self.params).filter(|place| slow >> place & 1 == 1).collect();
            let inputs: Vec<_> =
                (0..self.params).chain(terms.clone()).chain(self.params..tape.inputs).collect();
            Box::new(Split {
                hoisted: Program::new(tape, &hoisted, &terms),
                rest: Program::new(tape, &inputs, &tape.outputs),
            })
        })
    }

    #[inline]
    fn compiled_loop(&self, shared: usize) -> Option<CompiledLoop<T, O>> {
        self.compiled.iter().find(|own| own.0 == shared && has_vectors()).map(|own| own.1)
    }

    #[inline]
    fn compiled(&self, shared: usize) -> Option<Executor<'_, T, O>> {
        self.compiled_loop(shared).map(Executor::Compiled)
    }

    #[inline]
    fn plain(&self) -> Executor<'_, T, O> {
        self.compiled(0).unwrap_or_else(|| Executor::Interpreted(&self.split(0).rest, 0))
    }

    /// Runs on `len` rows of the columns of the parameters and the values. Says whether the first result has a NaN.
    #[inline]
    pub(crate) fn run(&self, columns: &[&[T]], len: usize, out: &mut O) -> bool {
        self.plain().run(columns, len, out)
    }

    /// Like [`run`](Self::run), but what depends on parameters that are the same in all the rows is computed once.
    pub(crate) fn run_hoisting(&self, columns: &[&[T]], len: usize, out: &mut O) -> bool {
        let is_uniform = |place: &usize| {
            let bits = |x: &T| x.to_f64().to_bits();
            columns[*place][..len]
                .iter()
                .fold(true, |all, x| all & (bits(x) == bits(&columns[*place][0])))
        };
        let is_worthwhile = len > FEW_ELEMENTS && self.compiled(0).is_none();
        let places: Few<_> =
            (0..self.params).filter(|place| is_worthwhile && is_uniform(place)).collect();
        let slow = places.iter().map(|place| 1 << place).sum();
        let Some(Split { hoisted, rest }) =
            Some(slow).filter(|&slow| slow != 0).map(|slow| self.split(slow))
        else {
            return self.run(columns, len, out);
        };
        let mut terms =
            SmallVec::<[_; 16]>::from_elem([T::default(); FEW_ELEMENTS], hoisted.outputs.len());
        if !terms.is_empty() {
            let inputs: Few<_> = places.iter().map(|&place| columns[place]).collect();
            hoisted.run(
                &inputs,
                0,
                &mut terms.iter_mut().map(|term| &mut term[..1]).collect::<Few<_>>(),
            );
            terms.iter_mut().for_each(|term| *term = [term[0]; FEW_ELEMENTS]);
        }
        let (params, values) = columns.split_at(self.params);
        let terms = terms.iter().map(|term| &term[..]);
        let inputs: Few<_> =
            params.iter().copied().chain(terms).chain(values.iter().copied()).collect();
        Executor::<T, O>::Interpreted(rest, slow as u64).run(&inputs, len, out)
    }

    /// The rows to run on for this few, so that they make whole vectors.
    pub(crate) fn width_for(&self, len: usize) -> usize {
        match self.compiled(0) {
            Some(_) if len == 1 => 1,
            Some(_) => len.next_multiple_of(4),
            None => len.next_multiple_of(super::interpreter::group::<T>()),
        }
    }

    /// The loop that takes each parameter as one number, if that has been compiled.
    #[inline]
    pub(crate) fn for_scalar_params(&self) -> Option<CompiledLoop<T, O>> {
        self.compiled_loop((1 << self.params) - 1)
    }

    /// For a call with these parameters and a result of this shape.
    pub(crate) fn prepare(
        &self,
        params: &[TensorRef<'_>],
        shape: &[usize],
    ) -> Result<Prepared<'_, T, O>> {
        let len: usize = shape.iter().product();
        let bare =
            |executor| Ok(Prepared { executor, terms: SmallVec::new(), shape: Shape::new() });
        let scalars = params
            .iter()
            .enumerate()
            .map(|(place, param)| usize::from(param.len() == 1) << place)
            .sum();
        // The parameters that repeat within the call, as long as their combinations do too.
        let (mut slow, mut shape) = (0, Shape::new());
        for (place, param) in params.iter().enumerate().filter(|_| len > FEW_ELEMENTS) {
            let both = broadcast(&shape, param.shape())?;
            let distinct: usize = both.iter().product();
            if distinct < len && distinct.saturating_mul(8 * size_of::<T>()) <= MAX_HOISTED_BYTES {
                (slow, shape) = (slow | 1 << place, both);
            }
        }
        if let Some(compiled) = self.compiled(scalars).filter(|_| slow & !scalars == 0) {
            return bare(compiled);
        } else if slow == 0 {
            return bare(self.plain());
        }
        let (Split { hoisted, rest }, distinct) =
            (self.split(slow), shape.iter().product::<usize>());
        let (width, mut terms) = (hoisted.outputs.len(), SmallVec::new());
        if width == 0 && self.compiled(0).is_some()
            || terms.try_reserve_exact(distinct * width).is_err()
        {
            return bare(self.plain());
        }
        terms.resize(distinct * width, T::default());
        let inputs: Few<_> =
            (0..).zip(params).filter(|pair| slow >> pair.0 & 1 == 1).map(|pair| pair.1).collect();
        Walker::new(&inputs, &shape)?.blocks::<T>(0..distinct * width.min(1), 0, &mut |block| {
            let rows = terms.chunks_mut(distinct).map(|term| &mut term[block.start..][..block.len]);
            hoisted.run(block.inputs, 0, &mut rows.collect::<Few<_>>());
            Ok(())
        })?;
        let of_terms =
            if distinct == 1 { ((1u64 << width.min(48)) - 1) << params.len() } else { 0 };
        Ok(Prepared {
            executor: Executor::Interpreted(rest, scalars as u64 | of_terms),
            terms,
            shape,
        })
    }
}

impl<T: Native, O: Outputs<T> + ?Sized> Prepared<'_, T, O> {
    /// The hoisted terms, whose columns go between those of the parameters and the values.
    pub(crate) fn terms(&self) -> SmallVec<[TensorRef<'_>; 4]> {
        let terms = self.terms.chunks(self.shape.iter().product::<usize>().max(1));
        terms.map(|term| TensorRef::flat(term, &self.shape)).collect()
    }

    /// Says whether the first result has a NaN.
    #[inline]
    pub(crate) fn run(&self, columns: &[&[T]], len: usize, out: &mut O) -> bool {
        self.executor.run(columns, len, out)
    }
}
