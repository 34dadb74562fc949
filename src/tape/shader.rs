//! Tapes as functions of a shader. What depends only on shared inputs is left out of them: the CPU computes those
//! terms once, and the shader reads them with `term`.

use std::cell::RefCell;

use super::record::{Recorded, record};
use super::steps::{Op, Tape};
use crate::simd::Lane;
use crate::simd::trace::{Traced, function};

/// The inputs that can be shared. They are the first terms.
pub(crate) const SHARED: usize = 7;
pub(crate) const MAX_TERMS: usize = 256;

/// A function of the shared inputs.
pub(crate) type Term = Recorded<f32>;

/// Writes a shader's functions, and collects their terms.
pub(crate) struct Hoister {
    terms: Vec<Term>,
    has_infinities: bool,
    is_fast: bool,
}

/// The terms that a shader reads.
pub(crate) struct Terms(Tape);

impl Terms {
    /// Gives the text that `write` does. Unless it `has_infinities`, an infinite input or term is in doubt.
    pub(crate) fn collect(
        has_infinities: bool,
        write: &dyn Fn(&mut Hoister, [Term; SHARED]) -> String,
    ) -> (String, Self) {
        let written = RefCell::new((String::new(), false));
        let tape = record::<f32, false, SHARED, 0>(&|shared, [], results| {
            let mut hoister = Hoister { terms: shared.to_vec(), has_infinities, is_fast: false };
            *written.borrow_mut() = (write(&mut hoister, shared), hoister.is_fast);
            results.extend(&hoister.terms);
        });
        let (text, is_fast) = written.into_inner();
        (text, Self(Tape { is_fast, ..tape }))
    }

    pub(crate) fn at(&self, shared: [f32; SHARED]) -> Vec<f32> {
        match self.0.is_fast {
            true => {
                self.0.replay(&shared.map(Lane::<f32, true>)).iter().map(|term| term.0).collect()
            }
            false => {
                self.0.replay(&shared.map(Lane::<f32, false>)).iter().map(|term| term.0).collect()
            }
        }
    }
}

impl Hoister {
    /// The function `name`, with an argument for each input of the tape. Those that are `shared` have their terms.
    pub(crate) fn function(&mut self, name: &str, tape: &Tape, shared: &[Option<Term>]) -> String {
        let mask =
            shared.iter().enumerate().map(|(i, term)| usize::from(term.is_some()) << i).sum();
        let mut varies = Vec::new();
        for step in &tape.steps {
            varies
                .push(matches!(step.op, Op::Input(_)) || step.args.iter().any(|&arg| varies[arg]));
        }
        // Constants are better folded into the text.
        let mut steps: Vec<_> =
            tape.hoistable(mask).into_iter().filter(|&step| varies[step]).collect();
        let first = self.terms.len();
        steps.truncate(MAX_TERMS - first);
        let inputs: Vec<_> = shared.iter().map(|term| term.unwrap_or(f64::NAN.into())).collect();
        self.terms.extend(tape.results(&inputs, (&[], &[]), &steps));
        self.is_fast |= tape.is_fast;
        let write = if tape.is_fast { Self::write::<true> } else { Self::write::<false> };
        write(self, name, tape, &steps, first)
    }

    fn write<const FAST: bool>(
        &self,
        name: &str,
        tape: &Tape,
        steps: &[usize],
        first: usize,
    ) -> String {
        function::<FAST>(name, tape.inputs, self.has_infinities, |row| {
            let term = |i| Traced::of_lane(&format!("term({}u)", first + i), self.has_infinities);
            tape.results(row, (steps, &Vec::from_iter((0..steps.len()).map(term))), &tape.outputs)
        })
    }
}
