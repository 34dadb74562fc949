//! A feed-forward network whose weights are given as sparse tensors.
//!
//! Its products sum in a fixed order, so its outputs have the same bits on every CPU.
//!
//! ```
//! use variate::network::{Activation, Layer, Network};
//! use variate::prelude::*;
//!
//! let hidden = Layer::from_sparse([[0i16, 0], [1, 2]], [1.0f32, -1.0], [2, 3], [0.0, 0.5, 0.0])?;
//! let output = Layer::from_sparse([[0, 1], [1, 0]], [2.0, 4.0], [3, 2], 0.0)?;
//! let network = Network::new([hidden, output], Activation::Relu)?;
//! let logits = network.forward([[3.0, 1.0]])?;
//! assert_eq!(logits, array![[2.0, 6.0]].into_dyn());
//! assert_eq!(Categorical::from_logits(logits)?.batch_shape(), [1]);
//! # Ok::<(), variate::Error>(())
//! ```

use ndarray::{Array1, Array2, ArrayD, ArrayView1, ArrayView2};

use crate::error::error;
use crate::linalg::add_row_product;
use crate::simd::{BLOCK, Lane, Native, Real, map_lanes};
use crate::special::logs::{sigmoid, softplus, tanh};
use crate::tensor::walk::with_columns;
use crate::tensor::{TensorMut, TensorRef, collect};
use crate::{AsTensor, DType, Float, Integer, Result, sparse_to_dense};

/// The function applied after every layer but the last.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Activation {
    /// `x`.
    Identity,
    /// `max(x, 0)`.
    Relu,
    /// `1/(1 + exp(-x))`.
    Sigmoid,
    /// `tanh(x)`.
    Tanh,
    /// `ln(1 + exp(x))`.
    Softplus,
    /// Your own. The bits are equal across CPUs only if its are.
    Custom(fn(f64) -> f64),
}

impl Activation {
    fn apply<T: Native>(self, sums: &[T], out: &mut [T]) {
        macro_rules! map {
            (|$x:ident| $formula:expr) => {
                _ = map_lanes(
                    &[sums],
                    out,
                    #[inline(always)]
                    |[$x]: [Lane<T>; 1], [], []| $formula,
                )
            };
        }
        match self {
            Self::Identity => out.copy_from_slice(sums),
            Self::Relu => map!(|x| x.max(0.0)),
            Self::Sigmoid => map!(|x| sigmoid(x)),
            Self::Tanh => map!(|x| tanh(x)),
            Self::Softplus => map!(|x| softplus(x)),
            Self::Custom(function) => map!(|x| function(x.0.to_f64()).into()),
        }
    }
}

/// One layer: `input x weights + bias`.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer<P = f64> {
    weights: Array2<P>,
    bias: Array1<P>,
}

impl<P: Float> Layer<P> {
    /// From weights as [`sparse_to_dense`] takes them, of shape `[inputs, outputs]`, and a bias:
    /// one number, or one for each output.
    pub fn from_sparse<I: Integer>(
        indices: impl AsTensor<I>,
        values: impl AsTensor<P>,
        dense_shape: impl AsTensor<i64>,
        bias: impl AsTensor<P>,
    ) -> Result<Self> {
        let (dense, bias) = (sparse_to_dense(indices, values, dense_shape)?, bias.into_array()?);
        let shape = dense.shape().to_vec();
        let weights: Array2<P> = dense.into_dimensionality().map_err(|_| {
            error!(Shape, "a layer's weights must be a matrix, not of shape {shape:?}")
        })?;
        let mismatch = || {
            error!(
                Shape,
                "weights of shape {shape:?} need a bias of shape [{}], not {:?}",
                shape[1],
                bias.shape()
            )
        };
        let bias = bias
            .broadcast(shape[1])
            .ok_or_else(mismatch)?
            .into_array()?
            .into_raw_vec_and_offset()
            .0;
        Ok(Self { weights, bias: bias.into() })
    }

    /// The dense weights, of shape `[inputs, outputs]`.
    pub fn weights(&self) -> ArrayView2<'_, P> {
        self.weights.view()
    }

    /// The bias of each output.
    pub fn bias(&self) -> ArrayView1<'_, P> {
        self.bias.view()
    }
}

/// Layers in order, with an activation after every one but the last.
#[derive(Clone, Debug)]
pub struct Network<P = f64> {
    layers: Vec<Layer<P>>,
    activation: Activation,
}

impl<P: Float> Network<P> {
    /// From one layer or more, each taking as many inputs as the one before has outputs.
    pub fn new(layers: impl IntoIterator<Item = Layer<P>>, activation: Activation) -> Result<Self> {
        let layers: Vec<_> = layers.into_iter().collect();
        if layers.is_empty() {
            return Err(error!(Shape, "a network needs at least one layer"));
        }
        for (i, pair) in layers.windows(2).enumerate() {
            let (outputs, inputs) = (pair[0].weights.ncols(), pair[1].weights.nrows());
            if outputs != inputs {
                return Err(error!(
                    Shape,
                    "layer {i} has {outputs} outputs, but layer {} takes {inputs} inputs",
                    i + 1
                ));
            }
        }
        Ok(Self { layers, activation })
    }

    /// The layers, whose dense weights are open to inspection.
    pub fn layers(&self) -> &[Layer<P>] {
        &self.layers
    }

    /// The outputs for inputs along the last axis. f16 and bf16 layers sum in f32.
    pub fn forward(&self, input: impl AsTensor<P>) -> Result<ArrayD<P>> {
        let mut values = input.into_array()?;
        let (shape, inputs) = (values.shape(), self.layers[0].weights.nrows());
        if shape.last() != Some(&inputs) {
            return Err(error!(
                Shape,
                "the network takes {inputs} inputs on the last axis, but the input has shape {shape:?}"
            ));
        }
        for (i, Layer { weights, bias }) in self.layers.iter().enumerate() {
            let activation =
                if i + 1 < self.layers.len() { self.activation } else { Activation::Identity };
            let shape = [&values.shape()[..values.ndim() - 1], &[bias.len()]].concat();
            let operands = [values.as_tensor(), weights.as_tensor(), bias.as_tensor()];
            let next = collect(&shape, |out| apply_layer(&operands, activation, out))?;
            drop(operands);
            values = next;
        }
        Ok(values)
    }
}

fn apply_layer(
    operands: &[TensorRef<'_>; 3],
    activation: Activation,
    out: TensorMut<'_>,
) -> Result<()> {
    fn run<T: Native>(
        operands: &[TensorRef<'_>; 3],
        activation: Activation,
        out: TensorMut<'_>,
    ) -> Result<()> {
        let [input, weights, bias] = operands.each_ref().map(TensorRef::to_row_major::<T>);
        let (input, weights, bias, depth) = (input?, weights?, bias?, operands[1].shape()[0]);
        out.fill(depth / 8 + 1, &|mut part| {
            with_columns::<T, _>(2, |columns| {
                let (mut range, (sums, results)) = (part.range(), columns.split_at_mut(1));
                while !range.is_empty() {
                    let (row, column) = (range.start / bias.len(), range.start % bias.len());
                    let len = (bias.len() - column).min(range.len()).min(BLOCK);
                    let (sums, results) = (&mut sums[0].0[..len], &mut results[0].0[..len]);
                    sums.fill(T::default());
                    add_row_product(
                        &input[row * depth..][..depth],
                        &weights[column.min(weights.len())..],
                        bias.len(),
                        sums,
                    );
                    sums.iter_mut()
                        .zip(&bias[column..])
                        .for_each(|(sum, &bias)| *sum = *sum + bias);
                    activation.apply(sums, results);
                    part.store(range.start, results)?;
                    range.start += len;
                }
                Ok(())
            })
        })
    }
    if out.dtype() == DType::F64 {
        run::<f64>(operands, activation, out)
    } else {
        run::<f32>(operands, activation, out)
    }
}
