//! The cost of the run-time layer. Its target, 0.95, is a cost of 5%.

use std::hint::black_box;

use variate::prelude::*;

use crate::core::uniforms;
use crate::harness::{heading, row};

pub fn run() {
    heading("by name", ["by name", "typed"]);
    let (loc, x) = (uniforms::<f32>(1, 0.5, 20.0), uniforms::<f32>(2, 0.5, 20.0));
    let typed = Normal::new(&loc, &loc).unwrap();
    let named = AnyDistribution::new("normal", [("loc", loc.clone()), ("scale", loc)]).unwrap();
    let (any_x, mut stream, mut other) =
        (AnyTensor::from(x.clone()), Stream::new(1), Stream::new(1));
    row(
        "normal draws by name, f32",
        0.95,
        &mut [&mut || drop(black_box(named.sample(&mut stream, ()).unwrap())), &mut || {
            drop(black_box(typed.sample(&mut other, ()).unwrap()))
        }],
    );
    row(
        "normal log_prob by name, f32",
        0.95,
        &mut [&mut || drop(black_box(named.log_prob(&any_x).unwrap())), &mut || {
            drop(black_box(typed.log_prob(&x).unwrap()))
        }],
    );
}
