//! A network of sparse layers, whose output is the logits of a `Categorical`.

use variate::network::{Activation, Layer, Network};
use variate::prelude::*;

fn main() -> variate::Result<()> {
    let hidden = Layer::from_sparse(
        [[0i16, 0], [0, 3], [1, 1], [1, 2]],
        [2.0f32, -1.0, 2.0, -1.0],
        [2, 4],
        0.1,
    )?;
    let output =
        Layer::from_sparse([[0i16, 0], [1, 1], [2, 2], [3, 2]], 1.5, [4, 3], [0.0, 0.0, 0.5])?;
    let network = Network::new([hidden, output], Activation::Relu)?;
    println!("hidden weights:\n{}\n", network.layers()[0].weights());

    let policy =
        Categorical::from_logits(network.forward([[1.0, 0.0], [0.0, 1.0], [-1.0, -1.0]])?)?;
    println!("each class (row) for each input (column):\n{:.3}\n", policy.prob([[0], [1], [2]])?);
    println!("five rounds of choices:\n{}", policy.sample(&mut Stream::new(3), 5)?);
    Ok(())
}
