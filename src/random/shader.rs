//! A recorded sampler as WGSL. The addresses are those of `Bulk`, and so are the random words.

use std::collections::HashMap;

use super::draws::MAX_ATTEMPTS;
use super::noise::normals;
use super::recorded::{Branch, Operation, Sampler};
use super::{Noise, Source, Uniform};
use crate::simd::trace::function;
use crate::tape::Tape;
use crate::tape::shader::{Hoister, Term};

/// A sampler that is being written. Its columns are the numbers of its variables.
struct Shader<'a> {
    hoister: &'a mut Hoister,
    /// The columns that are the same for every element.
    shared: HashMap<usize, Term>,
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
    /// The functions `start_thread` and `draw`. Each parameter is an expression, and a term if it is shared.
    pub(crate) fn to_wgsl(
        &self,
        hoister: &mut Hoister,
        params: &[(String, Option<Term>)],
    ) -> String {
        let declarations = [
            function::<false>("exponential_of", 1, false, |u| vec![Uniform(u[0]).exponential()]),
            function::<false>("normal_pair", 2, false, |row| {
                <[_; 2]>::from(normals(row[0], row[1])).into()
            }),
            include_str!("shader.wgsl").into(),
        ];
        let params = params[..self.params].iter().enumerate();
        let mut shader = Shader {
            hoister,
            shared: params.clone().filter_map(|(i, param)| Some((i, param.1?))).collect(),
            declarations: declarations.concat(),
            body: params.map(|(i, param)| format!("let c{i} = {};\n", param.0)).collect(),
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

impl Shader<'_> {
    /// Writes some operations. `variables` has the variable of each of the sampler's columns.
    fn branch(&mut self, branch: &Branch<f32>, variables: &mut [usize]) -> usize {
        for (column, inputs, operation) in &branch.steps {
            let inputs: Vec<_> = inputs.iter().map(|&input| variables[input]).collect();
            variables[*column] = match operation {
                Operation::Noise(kind) => self.noise(*kind),
                Operation::Map(formula) => {
                    let call = self.call(&inputs, &formula.tape);
                    let column = self.assign(&call);
                    let shared: Option<Vec<_>> =
                        inputs.iter().map(|input| self.shared.get(input).copied()).collect();
                    self.shared.extend(shared.map(|row| (column, formula.tape.replay(&row)[0])));
                    column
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
        let shared: Vec<_> =
            columns.iter().map(|column| self.shared.get(column).copied()).collect();
        self.declarations += &self.hoister.function(&name, tape, &shared);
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
        self.assign(&format!("sure(one_of(noise{id}, slot))"))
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
