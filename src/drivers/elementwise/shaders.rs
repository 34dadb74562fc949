//! A family's tapes as WGSL.

use crate::drivers::elementwise::table::FamilyTable;
use crate::dtype::DType;
use crate::simd::trace::function;

/// The parameters that a shader has buffers for.
const SHADER_PARAMETERS: usize = 4;

impl FamilyTable {
    /// What keeps the family off a GPU, if anything does.
    pub(crate) fn obstacle(&self) -> Option<&'static str> {
        let sampler = self.in_f32.sampler(DType::F32);
        if self.count > SHADER_PARAMETERS {
            Some("more than 4 parameters")
        } else if sampler.is_void() || sampler.scratch().is_none() {
            Some("no sampler of its own")
        } else {
            (sampler.has_calls() || self.in_f32.score.tape().has_calls())
                .then_some("a formula that calls a function")
        }
    }

    /// The functions `outside` and `density`, of the parameters' buffers and the value.
    pub(crate) fn score_shader(&self) -> String {
        let tape = (self.shader_tape)();
        let write = |name, place| {
            function::<true>(name, SHADER_PARAMETERS + 1, |row| {
                tape.replay(&[&row[..self.count], &row[SHADER_PARAMETERS..]].concat(), place)
            })
        };
        write("outside", 0) + &write("density", 1)
    }

    pub(crate) fn draw_shader(&self) -> String {
        self.in_f32.sampler(DType::F32).to_wgsl()
    }
}
