//! `ExpressionSampler`.

use variate::ErrorKind::{Shape, Value};
use variate::Result;
use variate::feed::ExpressionSampler;
use variate::ndarray::Array2;
use variate::prelude::*;

use crate::errors::fails;

#[test]
fn a_distribution_is_drawn_once_for_each_minibatch() -> Result<()> {
    let (d, mut stream) = (Poisson::new([1.0, 50.0])?, Stream::new(4));
    let mut sampler = ExpressionSampler::builder("counts", 5, [3, 2])
        .seed(4)
        .iterations_per_epoch(2)
        .distribution(&d)?;
    let batches = sampler.by_ref().take(5).collect::<Result<Vec<_>>>()?;
    for batch in &batches {
        assert_eq!(batch.data, d.sample(&mut stream, [5, 3])?);
    }
    let marks: Vec<_> =
        batches.iter().map(|batch| (batch.iteration, batch.epoch, batch.ends_epoch)).collect();
    assert_eq!(marks, [(0, 0, false), (1, 0, true), (2, 1, false), (3, 1, true), (4, 2, false)]);
    assert_eq!(
        (sampler.name(), sampler.item_shape(), sampler.iterations()),
        ("counts", &[3, 2][..], 5)
    );
    sampler.reset();
    assert_eq!(sampler.take(5).collect::<Result<Vec<_>>>()?, batches);
    Ok(())
}

#[test]
fn a_recurrence_starts_from_the_initial_value_or_zeros() -> Result<()> {
    let builder = ExpressionSampler::builder("steps", 1, 2);
    let mut from_zeros = builder.clone().recurrence(|_, previous| Ok(previous + 1))?;
    assert_eq!(from_zeros.nth(2).unwrap()?.data, array![[3, 3]].into_dyn());
    let mut doubling = builder.initial([1, 5]).recurrence(|_, previous| Ok(previous * 2))?;
    assert_eq!(doubling.nth(1).unwrap()?.data, array![[4, 20]].into_dyn());
    doubling.reset();
    assert_eq!(doubling.next().unwrap()?.data, array![[2, 10]].into_dyn());
    Ok(())
}

#[test]
fn wrong_shapes_are_errors() -> Result<()> {
    let (builder, mut width) = (ExpressionSampler::<f64>::builder("grow", 2, 1), 0);
    let mut growing = builder.clone().expression(|_| {
        Ok(Array2::zeros((2, {
            width += 1;
            width
        })))
    })?;
    growing.next().unwrap()?;
    fails(
        growing.next().unwrap(),
        Shape,
        "grow: the expression gave shape [2, 2] at iteration 1, not [2, 1]",
    );
    assert!(growing.next().is_none());
    let normal = Normal::new([0.0; 3], 1.0)?;
    fails(
        builder.clone().distribution(&normal)?.next().unwrap(),
        Shape,
        "[3] does not broadcast to [2, 1]",
    );
    fails(builder.clone().initial([1.0; 3]).distribution(&normal), Shape, "initial");
    fails(builder.iterations_per_epoch(0).distribution(&normal), Value, "at least 1");
    Ok(())
}

#[test]
fn without_a_seed_the_name_decides() -> Result<()> {
    let first = |name: &str| {
        ExpressionSampler::builder(name, 4, ())
            .distribution(Normal::new(0.0, 1.0)?)?
            .next()
            .unwrap()
    };
    assert_eq!(first("inputs")?, first("inputs")?);
    assert!(first("inputs")?.data.iter().zip(&first("noise")?.data).all(|(a, b)| a != b));
    Ok(())
}

#[test]
fn an_event_is_never_stretched() -> Result<()> {
    let single = MultivariateNormal::new([5.0], [[1.0]])?;
    fails(
        ExpressionSampler::builder("pairs", 2, [3]).distribution(&single)?.next().unwrap(),
        Shape,
        "stretched",
    );
    Ok(())
}

#[test]
fn skipping_keeps_an_error() -> Result<()> {
    let feed = || {
        ExpressionSampler::<i32>::builder("steps", 1, ()).recurrence(|_, previous| {
            match previous[0] {
                2 => Err(variate::Error::new(Value, "the third fails")),
                _ => Ok(previous + 1),
            }
        })
    };
    fails(feed()?.nth(5).unwrap(), Value, "the third fails");
    fails(feed()?.skip(5).take(2).collect::<Result<Vec<_>>>(), Value, "the third fails");
    fails(feed()?.step_by(4).take(2).collect::<Result<Vec<_>>>(), Value, "the third fails");
    Ok(())
}
