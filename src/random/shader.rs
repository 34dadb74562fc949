//! [`Draws`] as WGSL. The addresses are those of `Bulk`, and so are the random words.

use super::draws::MAX_ATTEMPTS;
use super::noise::normals;
use super::{Draws, Noise, Source, Uniform};
use crate::dtype::DType;
use crate::simd::trace::{Traced, function};

type Real = Traced<false>;

/// A sampler that is being written. Its columns are the numbers of its variables.
pub(crate) struct Shader {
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

impl Shader {
    /// The functions `start_thread` and `draw`, for a sampler of `N` parameters.
    pub(crate) fn write<const N: usize>(
        sampler: impl FnOnce(&mut Self, [usize; N]) -> usize,
    ) -> String {
        let declarations = [
            function("exponential_of", |[u]: [Real; 1]| Uniform(u).exponential()),
            function("cosine_normal", |[radius, angle]: [Real; 2]| normals(radius, angle).0),
            function("sine_normal", |[radius, angle]: [Real; 2]| normals(radius, angle).1),
            include_str!("shader.wgsl").into(),
        ];
        let body = (0..N).map(|i| format!("let c{i} = lane(inputs[{i}]);\n")).collect();
        let mut shader = Self {
            declarations: declarations.concat(),
            body,
            opening: String::new(),
            count: N,
            path: 0,
        };
        let result = sampler(&mut shader, std::array::from_fn(|i| i));
        let Self { declarations, body, opening, .. } = shader;
        format!(
            "{declarations}fn start_thread() {{\n{opening}}}\n\
             fn draw(inputs: Inputs, slot: u32, position: Wide) -> Lane {{\n{body}return c{result};\n}}\n"
        )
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
    fn call<const N: usize>(
        &mut self,
        arguments: &str,
        formula: impl FnOnce([Real; N]) -> Real,
    ) -> String {
        let name = format!("formula{}", self.next_column());
        self.declarations += &function(&name, formula);
        format!("{name}({arguments})")
    }

    fn assign(&mut self, expression: &str) -> usize {
        let column = self.next_column();
        self.body += &format!("var c{column} = {expression};\n");
        column
    }

    /// Runs `branch` under the addresses below `parent`, and keeps its result in `result`.
    fn nested(&mut self, parent: u64, result: usize, branch: impl FnOnce(&mut Self) -> usize) {
        let outer = std::mem::replace(&mut self.path, parent * 32);
        let column = branch(self);
        self.body += &format!("c{result} = c{column};\n");
        self.path = outer;
    }
}

fn name_of(kind: Noise) -> &'static str {
    match kind {
        Noise::Uniform | Noise::Coarse => "uniform",
        Noise::Normal => "normal",
        Noise::Exponential => "exponential",
    }
}

impl Draws for Shader {
    type Real = Real;
    type Column = usize;

    fn dtype(&self) -> DType {
        DType::F32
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

    fn map<const N: usize>(
        &mut self,
        columns: [usize; N],
        formula: impl Fn([Real; N]) -> Real,
    ) -> usize {
        let call = self.call(&list(&columns), formula);
        self.assign(&call)
    }

    fn reject<const N: usize, const M: usize>(
        &mut self,
        columns: [usize; N],
        kinds: [Noise; M],
        squeeze: impl Fn([Real; N], [Real; M]) -> Real,
        attempt: impl Fn([Real; N], [Real; M]) -> Real,
    ) -> usize {
        const WIDTH: usize = 12;
        const { assert!(N + M <= WIDTH) };
        let (noise, nonce) = (kinds.map(|kind| self.noise(kind)), self.next_nonce());
        let arguments = list(&columns) + &list(&noise) + &"Lane(), ".repeat(WIDTH - N - M);
        let mut call = |formula: &dyn Fn([Real; N], [Real; M]) -> Real| {
            self.call(&arguments, |row: [Real; WIDTH]| {
                formula(std::array::from_fn(|i| row[i]), std::array::from_fn(|i| row[N + i]))
            })
        };
        let (squeeze, attempt) = (call(&squeeze), call(&attempt));
        let result = self.assign(&squeeze);
        let fresh: String = (0..M)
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
        positive: impl FnOnce(&mut Self) -> usize,
        other: impl FnOnce(&mut Self) -> usize,
    ) -> usize {
        let result = self.assign(&format!("c{test}"));
        self.path += 2;
        self.body += &format!("if c{test}.doubt {{}} else if c{test}.value > 0f {{\n");
        self.nested(self.path - 1, result, positive);
        self.body += "} else {\n";
        self.nested(self.path, result, other);
        self.body += "}\n";
        result
    }

    fn invert(&mut self, first: usize, a: usize, b: usize) -> usize {
        let u = self.noise(Noise::Coarse);
        self.assign(&format!("invert({})", list(&[first, a, b, u])))
    }
}
