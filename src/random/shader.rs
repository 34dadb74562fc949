//! A recorded sampler as WGSL. The addresses are those of `Bulk`, and so are the random words.

use super::draws::MAX_ATTEMPTS;
use super::noise::normals;
use super::recorded::{Branch, Operation, Sampler};
use super::{Noise, Source, Uniform};
use crate::simd::trace::function;
use crate::tape::Tape;

/// A sampler that is being written. Its columns are the numbers of its variables.
struct Shader {
    declarations: String,
    body: String,
    /// What runs once for a thread's sixteen elements.
    opening: String,
    count: usize,
    path: u64,
}

/// What a shader needs of a [`Source`]: the call's key, and the first position.
pub(crate) fn address_of(source: Source) -> ([u32; 8], usize) {
    (source.key.0, source.offset)
}

fn list(columns: &[usize]) -> String {
    columns.iter().map(|column| format!("c{column}, ")).collect()
}

impl Sampler<f32> {
    /// The functions `start_thread` and `draw`.
    pub(crate) fn to_wgsl(&self) -> String {
        let declarations = [
            function::<false>("exponential_of", 1, |u| Uniform(u[0]).exponential()),
            function::<false>("cosine_normal", 2, |row| normals(row[0], row[1]).0),
            function::<false>("sine_normal", 2, |row| normals(row[0], row[1]).1),
            include_str!("shader.wgsl").into(),
        ];
        let body = (0..self.params).map(|i| format!("let c{i} = lane(inputs[{i}]);\n")).collect();
        let mut shader = Shader {
            declarations: declarations.concat(),
            body,
            opening: String::new(),
            count: self.params,
            path: 0,
        };
        let result = shader.branch(&self.body, &mut (0..self.columns).collect::<Vec<_>>());
        let Shader { declarations, body, opening, .. } = shader;
        format!(
            "{declarations}fn start_thread() {{\n{opening}}}\n\
             fn draw(inputs: Inputs, slot: u32, position: Wide) -> Lane {{\n{body}return c{result};\n}}\n"
        )
    }
}

impl Shader {
    /// Writes some operations. `variables` has the variable of each of the sampler's columns.
    fn branch(&mut self, branch: &Branch<f32>, variables: &mut [usize]) -> usize {
        for (column, inputs, operation) in &branch.steps {
            let inputs: Vec<_> = inputs.iter().map(|&input| variables[input]).collect();
            variables[*column] = match operation {
                Operation::Noise(kind) => self.noise(*kind),
                Operation::Map(formula) => {
                    let call = self.call(&inputs, &formula.tape);
                    self.assign(&call)
                }
                Operation::Reject(kinds, formulas) => {
                    self.reject(inputs, kinds, formulas.each_ref().map(|formula| &formula.tape))
                }
                Operation::Either(branches) => self.either(inputs[0], branches, variables),
                Operation::Compiled(branch, _) => self.branch(branch, variables),
                Operation::Invert => {
                    let u = self.noise(Noise::Coarse);
                    self.assign(&format!("invert({}c{u})", list(&inputs)))
                }
            };
        }
        variables[branch.result]
    }

    fn next_column(&mut self) -> usize {
        self.count += 1;
        self.count - 1
    }

    /// The next address, as the nonce of its plane 0.
    fn next_nonce(&mut self) -> String {
        self.path += 1;
        format!("Wide({}u, {}u)", (self.path << 16) as u32, self.path >> 16)
    }

    /// Declares a formula, and gives its call on these columns.
    fn call(&mut self, columns: &[usize], tape: &Tape) -> String {
        let name = format!("formula{}", self.next_column());
        self.declarations += &function::<false>(&name, columns.len(), |row| tape.replay(row, 0));
        format!("{name}({})", list(columns))
    }

    fn assign(&mut self, expression: &str) -> usize {
        let column = self.next_column();
        self.body += &format!("var c{column} = {expression};\n");
        column
    }

    /// Runs `branch` under the addresses below `parent`, and keeps its result in `result`.
    fn nested(
        &mut self,
        parent: u64,
        result: usize,
        branch: &Branch<f32>,
        variables: &mut [usize],
    ) {
        let outer = std::mem::replace(&mut self.path, parent * 32);
        let column = self.branch(branch, variables);
        self.body += &format!("c{result} = c{column};\n");
        self.path = outer;
    }

    fn noise(&mut self, kind: Noise) -> usize {
        let (id, nonce) = (self.next_column(), self.next_nonce());
        self.declarations += &format!("var<private> noise{id}: Sixteen;\n");
        let fill = format!("noise{id} = {}s({nonce});\n", name_of(kind));
        if self.path < 32 {
            self.opening += &fill;
        } else {
            // A regime's noise is made only if some element needs it.
            self.declarations += &format!("var<private> made{id}: bool;\n");
            self.body += &format!("if !made{id} {{ made{id} = true; {fill}}}\n");
        }
        self.assign(&format!("sure(noise{id}[slot])"))
    }

    fn reject(&mut self, mut columns: Vec<usize>, kinds: &[Noise], formulas: [&Tape; 2]) -> usize {
        let noise: Vec<_> = kinds.iter().map(|&kind| self.noise(kind)).collect();
        columns.extend(&noise);
        let (nonce, [squeeze, attempt]) =
            (self.next_nonce(), formulas.map(|tape| self.call(&columns, tape)));
        let result = self.assign(&squeeze);
        let fresh: String = (0..kinds.len())
            .map(|j| format!("c{} = fresh_{}(words[{j}]);\n", noise[j], name_of(kinds[j])))
            .collect();
        self.body += &format!(
            "for (var plane = 1u; c{result}.rejected && plane < {MAX_ATTEMPTS}u; plane++) {{\n\
             if plane > 1u {{\nlet words = chacha({nonce} + Wide(plane, 0u), position);\n{fresh}}}\n\
             c{result} = {attempt};\n}}\n"
        );
        result
    }

    fn either(
        &mut self,
        test: usize,
        [positive, other]: &[Branch<f32>; 2],
        variables: &mut [usize],
    ) -> usize {
        let result = self.assign(&format!("c{test}"));
        self.path += 2;
        self.body += &format!("if c{test}.doubt {{}} else if c{test}.value > 0f {{\n");
        self.nested(self.path - 1, result, positive, variables);
        self.body += "} else {\n";
        self.nested(self.path, result, other, variables);
        self.body += "}\n";
        result
    }
}

fn name_of(kind: Noise) -> &'static str {
    match kind {
        Noise::Uniform | Noise::Coarse => "uniform",
        Noise::Normal => "normal",
        Noise::Exponential => "exponential",
    }
}
