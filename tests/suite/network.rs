//! The network of sparse layers.

use variate::ErrorKind::Shape;
use variate::ndarray::{Array2, Ix2};
use variate::network::{Activation, Layer, Network};
use variate::{Result, draw, half::f16};

use crate::errors::fails;

fn layer(inputs: i16, outputs: i16) -> Result<Layer<f32>> {
    let indices: Vec<_> =
        (0..inputs).flat_map(|i| (0..outputs).map(move |j| [i, j])).step_by(3).collect();
    let (values, bias) =
        (draw::normal(indices.len(), 0.0, 0.5, 1)?, draw::normal(outputs as usize, 0.0, 1.0, 2)?);
    Layer::from_sparse(indices, values, [inputs, outputs].map(i64::from), bias)
}

/// Scalar sums in row order are the definition, so equal bits here mean equal bits on any CPU.
#[test]
fn products_sum_in_row_order() -> Result<()> {
    let network = Network::new([layer(7, 601)?, layer(601, 5)?], Activation::Relu)?;
    let input: Array2<f32> =
        draw::normal([300, 7], 0.0, 1.0, 3)?.into_dimensionality::<Ix2>().unwrap();
    let apply = |x: &Array2<f32>, layer: &Layer<f32>| {
        Array2::from_shape_fn((x.nrows(), layer.bias().len()), |(i, j)| {
            x.row(i)
                .iter()
                .zip(layer.weights().column(j))
                .fold(0.0, |sum, (x, w)| x.mul_add(*w, sum))
                + layer.bias()[j]
        })
    };
    let hidden = apply(&input, &network.layers()[0]).mapv(|x| x.max(0.0));
    assert_eq!(network.forward(&input)?, apply(&hidden, &network.layers()[1]).into_dyn());
    Ok(())
}

#[test]
fn activations_follow_every_layer_but_the_last() -> Result<()> {
    let identity = || Layer::from_sparse([[0, 0]], 1.0, [1, 1], 0.0);
    let x = -0.7f64;
    let expected = [
        (Activation::Identity, x),
        (Activation::Relu, 0.0),
        (Activation::Tanh, x.tanh()),
        (Activation::Sigmoid, 1.0 / (1.0 + (-x).exp())),
        (Activation::Softplus, x.exp().ln_1p()),
        (Activation::Custom(f64::abs), -x),
    ];
    for (activation, want) in expected {
        assert!(
            (Network::new([identity()?, identity()?], activation)?.forward([x])?[0] - want).abs()
                < 1e-15
        );
        assert_eq!(Network::new([identity()?], activation)?.forward([x])?[0], x);
    }
    let half = Network::new(
        [Layer::from_sparse([[1, 0]], f16::ONE, [2, 1], f16::ONE)?],
        Activation::Tanh,
    )?;
    assert_eq!(half.forward([f16::MAX, f16::ONE])?[0], f16::from_f32(2.0));
    Ok(())
}

#[test]
fn shapes_are_checked() -> Result<()> {
    fails(Network::<f32>::new([], Activation::Relu), Shape, "one layer");
    fails(
        Network::new([layer(2, 3)?, layer(4, 1)?], Activation::Relu),
        Shape,
        "layer 0 has 3 outputs, but layer 1 takes 4",
    );
    fails(
        Network::new([layer(2, 3)?], Activation::Relu)?.forward([1.0; 3]),
        Shape,
        "takes 2 inputs",
    );
    fails(Layer::from_sparse([0], 1.0, [2], 0.0), Shape, "matrix");
    fails(Layer::from_sparse([[0, 0]], 1.0, [2, 2], [0.0; 3]), Shape, "bias");
    let hollow = Network::new([layer(2, 0)?, layer(0, 3)?], Activation::Relu)?;
    assert_eq!(hollow.forward([1.0, 2.0])?, hollow.layers()[1].bias().into_dyn());
    Ok(())
}
