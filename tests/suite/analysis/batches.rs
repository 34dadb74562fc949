//! Parts of a batch, and results in other types.

use variate::ndarray::{Axis, s};
use variate::prelude::*;
use variate::transforms::{Affine, Ordered};
use variate::{ErrorKind, Result};

use crate::errors::fails;

#[test]
fn a_part_of_a_batch_scores_as_the_whole_does() -> Result<()> {
    let (rows, columns) = ([[1.0], [2.0], [3.0]], [0.5, 1.0, 1.5, 2.0]);
    let (base, stream) = (Normal::new(rows, columns)?, &mut Stream::new(1));
    let deep = Normal::new(
        base.sample(stream, 2)?.permuted_axes(vec![1, 2, 0]),
        [[1.0], [2.0], [3.0], [4.0]],
    )?;
    let pair = MultivariateNormal::new(deep.mean()?, [[2.0, 0.5], [0.5, 1.0]])?;
    let all = [
        AnyDistribution::from_typed(base.clone()),
        AnyDistribution::from_typed(Binomial::new([[3], [4], [5]], [0.1, 0.2, 0.3, 0.4])?),
        AnyDistribution::from_typed(pair),
        AnyDistribution::from_typed(Truncated::above(Normal::new(rows, 1.0)?, columns)?),
        AnyDistribution::from_typed(Transformed::new(
            Normal::new(rows, 1.0)?,
            Affine::new(0.0, columns)?,
        )?),
        AnyDistribution::from_typed(Mixture::new([0.3, 0.7], deep.clone())?),
        AnyDistribution::from_typed(Transformed::new(deep.clone(), Ordered)?),
        AnyDistribution::from_typed(Independent::new(deep, 1)?),
    ];
    for d in all {
        let x = d.sample(stream, ())?.cast(DType::F64)?.into_array::<f64>()?;
        let scores = d.log_prob(&x)?.into_array::<f64>()?;
        let cut = |all: &variate::ndarray::ArrayD<f64>| {
            all.select(Axis(0), &[2, 1]).index_axis_move(Axis(1), 3)
        };
        for part in
            [d.slice_batch(s![1..;-1, -1])?, d.select_batch(&[2, 1])?.slice_batch(s![.., 3])?]
        {
            assert_eq!(part.log_prob(cut(&x))?.into_array::<f64>()?, cut(&scores), "{d:?}");
        }
        assert_eq!(d.slice_batch(s![0..0])?.batch_shape(), [0, 4]);
    }
    let typed = Truncated::above(Poisson::new([1.0f32, 2.0])?, [1, 3])?;
    assert_eq!(typed.slice_batch(s![1])?.quantile_one(0.0)?, 3.0);
    fails(base.slice_batch(s![3]), ErrorKind::Shape, "3 is outside axis 0");
    fails(base.slice_batch(s![.., 1..9]), ErrorKind::Shape, "9 is outside axis 1");
    fails(base.slice_batch(s![0, 0, 0]), ErrorKind::Shape, "fewer axes");
    fails(base.select_batch(&[0, 7]), ErrorKind::Shape, "7 is outside");
    Ok(())
}

#[test]
fn results_convert_in_any_layout() -> Result<()> {
    let matrix = array![[1, 2], [3, 4]];
    assert_eq!(matrix.clone().reversed_axes().into_dyn().into_vec()?, [1, 3, 2, 4]);
    assert_eq!(matrix.clone().slice_move(s![1.., ..]).into_dyn().into_vec()?, [3, 4]);
    assert_eq!(IntoArrays::<i32>::into_array2(AnyTensor::from(matrix.clone()))?, matrix);
    fails(matrix.into_dyn().into_array1(), ErrorKind::Shape, "[2, 2]");
    Ok(())
}
