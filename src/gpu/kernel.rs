//! The kernels, and their source. Each is specialised for a call: its operation, its dtype and how it reads its operands.

use std::hash::{Hash, Hasher};

use crate::drivers::elementwise::shaders::Formula;
use crate::drivers::elementwise::table::FamilyTable;
use crate::drivers::lookup::Reading;
use crate::drivers::tabulated::chunks::CHUNK;
use crate::random::Sampler;
use crate::simd::trace::function;
use crate::simd::{Mask, Real};
use crate::special::MAX_PARAMETERS;
use crate::tape::shader::{Hoister, SHARED, Term, Terms};

/// The operands are four parameters, the value and a weight.
pub(super) const OPERANDS: usize = 6;
pub(super) const VALUE: usize = 4;
pub(super) const WEIGHT: usize = 5;
/// The numbers that one thread of `fold` or `likeliest` reduces.
pub(super) const RUN: usize = 64;

/// A reference that is compared by its address.
pub(super) struct Same<T: 'static>(pub &'static T);

impl<T> Clone for Same<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Same<T> {}

impl<T> PartialEq for Same<T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl<T> Eq for Same<T> {}

impl<T> Hash for Same<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Task {
    Draw(Same<Sampler<f32>>),
    /// Draws from a table.
    Table(Reading),
    /// Without a family, the first operand has log densities, or rows of log masses.
    Map {
        family: Option<Same<FamilyTable>>,
        formula: Formula,
        is_sum: bool,
    },
    /// The function of this name in `rows.wgsl`.
    Rows(&'static str),
    Extent,
    Patch,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) enum Access {
    #[default]
    Absent,
    Contiguous,
    Strided,
    /// The input is the number of a row, which the kernel reads itself.
    Rows,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Kernel {
    pub task: Task,
    pub operands: [Access; OPERANDS],
    /// A bit for each parameter that has an operand. The others are shared.
    pub varying: u8,
    /// Whether the value, or the draw, is an i32.
    pub is_integer: bool,
    pub has_infinities: bool,
}

/// The operand of a parameter, unless it is shared.
pub(super) fn operand_of(varying: u8, param: usize) -> Option<usize> {
    (varying >> param & 1 == 1).then(|| (varying & ((1 << param) - 1)).count_ones() as usize)
}

impl Task {
    /// The elements that one thread computes.
    pub(super) fn per_thread(self) -> usize {
        if matches!(self, Self::Rows(_)) { 1 } else { 16 }
    }

    pub(super) fn results(self) -> usize {
        match self {
            Self::Map { formula: Formula::Slopes { places, .. }, .. } => {
                places.count_ones() as usize
            }
            _ => 1,
        }
    }
}

impl Kernel {
    pub(super) fn of(task: Task) -> Self {
        Self {
            task,
            operands: Default::default(),
            varying: 0,
            is_integer: false,
            has_infinities: false,
        }
    }

    pub(super) fn source(self, threads: usize, is_fused: bool) -> (String, Terms) {
        let (own, terms) =
            Terms::collect(self.has_infinities, &|hoister, shared| self.body(hoister, shared));
        let inputs: String = (self.operands.iter().enumerate())
            .map(|(i, access)| match access {
                Access::Absent => "0u, ".into(),
                Access::Contiguous => format!("operand{i}[call.walks[{i}].base + index], "),
                Access::Strided => format!("operand{i}[offset_of({i}u, index)], "),
                Access::Rows => format!("offset_of({i}u, index), "),
            })
            .collect();
        let (is_integer, common) = (self.is_integer, include_str!("shaders/common.wgsl"));
        let source = format!(
            "const THREADS = {threads}u;\nconst IS_FUSED = {is_fused};\nconst IS_INTEGER = {is_integer};\n{common}\
             fn inputs_at(index: u32) -> Inputs {{\nreturn Inputs({inputs});\n}}\n{own}"
        );
        (source, terms)
    }

    fn body(self, hoister: &mut Hoister, shared: [Term; SHARED]) -> String {
        let params: [_; SHARED] = std::array::from_fn(|i| match operand_of(self.varying, i) {
            Some(operand) => (format!("lane(inputs[{operand}])"), None),
            None => (format!("term({i}u)"), Some(shared[i])),
        });
        let draw = include_str!("shaders/draw.wgsl");
        match self.task {
            Task::Draw(sampler) => sampler.0.to_wgsl(hoister, &params[..MAX_PARAMETERS]) + draw,
            Task::Table(reading) => format!(
                "const ALIAS = {};\nconst CHUNKS = {};\nconst CHUNK = {CHUNK}u;\n{}{draw}",
                reading == Reading::Alias,
                reading == Reading::Chunks,
                include_str!("shaders/tables.wgsl"),
            ),
            Task::Map { family, formula, is_sum } => {
                let tape = formula.tape(family.map(|family| family.0));
                let shared: Vec<_> = params.iter().map(|param| param.1).chain([None; 2]).collect();
                let arguments: String = params.iter().map(|param| param.0.clone() + ", ").collect();
                let (count, is_table) = (self.task.results(), self.operands[0] == Access::Rows);
                let results: String = match count {
                    1 => "bits_of(own)".into(),
                    _ => (0..count).map(|k| format!("bits_of(own[{k}]), ")).collect(),
                };
                let (at_nan, at_infinity) = match formula {
                    Formula::LogProb => ("NAN", "MINUS_INFINITY"),
                    Formula::Prob => ("NAN", "0u"),
                    Formula::Tail { .. } => ("NAN", "IN_DOUBT"),
                    _ => ("IN_DOUBT", "IN_DOUBT"),
                };
                format!(
                    "const RESULTS = {count}u;\nconst IS_SUM = {is_sum};\nconst IS_TABLE = {is_table};\n\
                     const AT_NAN = {at_nan};\nconst AT_INFINITY = {at_infinity};\n{}\
                     fn results_of(inputs: Inputs) -> array<u32, RESULTS> {{\n\
                     let own = formula({arguments}value_of(inputs[{VALUE}]), lane(inputs[{WEIGHT}]));\n\
                     return array({results});\n}}\n{}",
                    hoister.function("formula", &tape, &shared),
                    include_str!("shaders/map.wgsl"),
                )
            }
            Task::Rows(name) => format!(
                "const RUN = {RUN}u;\n{}{}{}{}\
                 fn element(inputs: Inputs, position: u32) -> u32 {{\nreturn {name}(inputs, position);\n}}\n",
                function::<false>("exponential", 1, false, |row| vec![row[0].exp()]),
                function::<true>("logarithm", 1, false, |row| vec![row[0].ln()]),
                function::<true>("share_term", 3, false, |row| vec![share_term(
                    row[0], row[1], row[2]
                )]),
                include_str!("shaders/rows.wgsl"),
            ),
            Task::Extent => include_str!("shaders/extent.wgsl").into(),
            Task::Patch => include_str!("shaders/patch.wgsl").into(),
        }
    }
}

/// `power ln(x/mean)`, without the rounding of the quotient where that is near 1.
fn share_term<R: Real>(power: R, mean: R, x: R) -> R {
    let log = x.lt(mean * 0.5).pick((x / mean).ln(), ((x - mean) / mean).ln_1p());
    x.gt(0.0).pick(power * log, f64::NAN)
}
