//! The kernels, and their source.

use crate::drivers::elementwise::table::FamilyTable;
use crate::drivers::lookup::Reading;
use crate::drivers::tabulated::chunks::CHUNK;
use crate::simd::Real;
use crate::simd::trace::function;

#[derive(Clone, Copy)]
pub(super) enum Kernel {
    Draw(&'static FamilyTable),
    Score(&'static FamilyTable),
    Table(Reading),
    Extent,
    Patch,
}

/// What tells one pipeline from another.
pub(super) type Key = (std::mem::Discriminant<Kernel>, usize);

const DRAW: &str = include_str!("shaders/draw.wgsl");
const SCORE: &str = include_str!("shaders/score.wgsl");

impl Kernel {
    pub(super) fn key(self) -> Key {
        let detail = match self {
            Self::Draw(family) | Self::Score(family) => std::ptr::from_ref(family).addr(),
            Self::Table(reading) => reading as usize,
            Self::Extent | Self::Patch => 0,
        };
        (std::mem::discriminant(&self), detail)
    }

    pub(super) fn source(self, threads: usize) -> String {
        let exponential = || function::<false>("exponential", 1, |log| log[0].exp());
        let unused = |name| function::<false>(name, 5, |row| row[4]);
        let own = match self {
            Self::Draw(family) => family.draw_shader() + DRAW,
            Self::Score(family) => family.score_shader() + &exponential() + SCORE,
            Self::Table(Reading::Scores) => {
                unused("outside") + &unused("density") + &exponential() + SCORE
            }
            Self::Table(reading) => format!(
                "const ALIAS = {};\nconst CHUNKS = {};\nconst CHUNK = {CHUNK}u;\n{}{DRAW}",
                reading == Reading::Alias,
                reading == Reading::Chunks,
                include_str!("shaders/tables.wgsl"),
            ),
            Self::Extent => include_str!("shaders/extent.wgsl").into(),
            Self::Patch => include_str!("shaders/patch.wgsl").into(),
        };
        let (is_table, common) =
            (matches!(self, Self::Table(_)), include_str!("shaders/common.wgsl"));
        format!("const THREADS = {threads}u;\nconst IS_TABLE = {is_table};\n{common}{own}")
    }
}
