//! Deep, long and wide models, beside the flat ones that they equal. Work that doubled at each level would never end here.

use std::sync::Arc;

use variate::ndarray::{ArrayD, Axis};
use variate::prelude::*;
use variate::testing::check_gradients_any;
use variate::transforms::{Affine, Chain, Transform};
use variate::{Gradient, Quantity, Result};

type Model = Box<dyn Univariate<f64>>;

const QUANTITIES: [Quantity; 3] = [Quantity::LogProb, Quantity::LogCdf, Quantity::LogSf];

#[track_caller]
fn assert_close(found: &ArrayD<f64>, wanted: &ArrayD<f64>) {
    assert_eq!(found.len(), wanted.len());
    for (found, wanted) in found.iter().zip(wanted) {
        assert!((found - wanted).abs() <= 1e-11 * wanted.abs().max(1.0), "{found} for {wanted}");
    }
}

/// Of the innermost base, whose parameters come first.
#[track_caller]
fn assert_same_base(found: &Gradient<f64>, wanted: &Gradient<f64>) {
    assert!((found.total - wanted.total).abs() <= 1e-12 * wanted.total.abs());
    assert_close(&found.x, &wanted.x);
    (0..2).for_each(|place| assert_close(&found.params[place].1, &wanted.params[place].1));
}

#[test]
fn nested_truncations_equal_their_intersection() -> Result<()> {
    // The lower bound that counts is the innermost, and the upper the outermost.
    let base = Normal::new([0.3, -1.0], 1.5)?;
    let layer = |d: Model, level| {
        let level = f64::from(level);
        Truncated::new(d, -2.0 - level, 2.0 + (39.0 - level) / 8.0).map(|d| Box::new(d) as Model)
    };
    let nest = (0..40).try_fold(Box::new(base.clone()) as Model, layer)?;
    let (flat, x) = (Truncated::new(base, -2.0, 2.0)?, [[-1.999], [-0.4], [0.7], [1.999]]);
    assert_close(&nest.log_prob_between(-1.99, x[3])?, &flat.log_prob_between(-1.99, x[3])?);
    for of in QUANTITIES {
        for (found, wanted) in [
            (nest.grad(of, &x).sum()?, flat.grad(of, &x).sum()?),
            (nest.grad(of, &x).each()?, flat.grad(of, &x).each()?),
        ] {
            assert_same_base(&found, &wanted);
            let bounds = &found.params[2..];
            assert_close(&bounds[0].1, &wanted["low"]);
            assert_close(&found["high"], &wanted["high"]);
            bounds[1..79].iter().for_each(|idle| assert_close(&idle.1, &(&idle.1 * 0.0)));
        }
    }
    Ok(())
}

#[test]
fn truncations_of_layers_that_change_nothing_equal_one() -> Result<()> {
    let layer = |d: Model, level: usize| -> Result<Model> {
        Ok(match level % 4 {
            0 => {
                Box::new(Truncated::new(d, -9.0 + level as f64 / 12.0, 2.0 + (60 - level) as f64)?)
            }
            1 => Box::new(Transformed::new(d, Affine::new(0.0, 1.0)?)?),
            2 => Box::new(Mixture::new([1.0, 0.5], vec![d, Box::new(Uniform::new(90.0, 91.0)?)])?),
            _ => Box::new(Truncated::below(d, 80.0)?),
        })
    };
    let base = Logistic::new(0.3, 1.5)?;
    let nest = (0..=60).try_fold(Box::new(base.clone()) as Model, layer)?;
    let (flat, x) = (Truncated::new(base, -4.0, 2.0)?, [-3.5, 0.7, 1.9]);
    for of in QUANTITIES {
        let mut found = nest.grad(of, &x).sum()?;
        found.params.retain(|param| !param.0.ends_with("probs"));
        assert_same_base(&found, &flat.grad(of, &x).sum()?);
    }
    Ok(())
}

#[test]
fn gradients_under_a_truncation_agree_with_differences() -> Result<()> {
    let of =
        |family: &str, params: &str| format!(r#"{{"family": "{family}", "params": {{{params}}}}}"#);
    let cut = |base: &str, low: f64, high: f64| {
        of("truncated", &format!(r#""base": {base}, "low": {low}, "high": {high}"#))
    };
    let (normals, count) =
        (of("normal", r#""loc": [0.2, 1.1], "scale": 0.8"#), of("poisson", r#""rate": 3.5"#));
    let inner = cut(&of("logistic", r#""loc": 0.4, "scale": 0.7"#), -0.5, 3.0);
    let falling = r#"{"transform": "affine", "params": {"loc": 0.3, "scale": -1.4}}"#;
    let batched = of(
        "mixture",
        &format!(r#""logits": [0.1, 0.5], "components": {}"#, cut(&normals, -1.0, 1.5)),
    );
    for base in [
        of("mixture", &format!(r#""probs": [0.3, 0.7], "components": [{inner}, {batched}]"#)),
        of("transformed", &format!(r#""base": {batched}, "transform": {falling}"#)),
        of("censored", &format!(r#""base": {inner}, "high": 1.25"#)),
        of("zero_inflated", &format!(r#""base": {}, "probs": 0.2"#, cut(&count, 1.0, 6.0))),
        of("hurdle", &format!(r#""base": {count}, "probs": 0.2"#)),
    ] {
        check_gradients_any(&AnyDistribution::from_json(&cut(&base, -0.75, 2.0))?).into_result()?;
    }
    Ok(())
}

#[test]
fn a_long_chain_has_the_gradient_of_its_product() -> Result<()> {
    let steps = (0..3000).map(|i| {
        Ok(Arc::new(Affine::new(0.0, if i % 2 == 0 { 2.0 } else { 0.5 })?) as Arc<dyn Transform>)
    });
    let (base, x) = (Normal::new(0.3, 1.5)?, [-1.0, 2.5]);
    let long = Transformed::new(base.clone(), Chain::new(steps.collect::<Result<Vec<_>>>()?)?)?;
    let (found, wanted) =
        (long.log_prob_grad(x)?, Transformed::new(base, Affine::new(0.0, 1.0)?)?.log_prob_grad(x)?);
    assert_same_base(&found, &wanted);
    assert_close(&found["transform.1000.scale"], &(&wanted["transform.scale"] / 2.0));
    assert_close(&found["transform.1000.loc"], &(&wanted["transform.loc"] / 2.0));
    Ok(())
}

#[test]
fn many_values_give_a_mixture_the_gradient_of_each_alone() -> Result<()> {
    let list: Vec<Model> = vec![Box::new(Cauchy::new(0.0, 2.0)?), Box::new(Normal::new(1.0, 0.5)?)];
    let all: [&dyn Gradients<f64>; 3] = [
        &Mixture::new([2.0, 1.0, 5.0], Normal::new([-1.0, 0.5, 3.0], 0.8)?)?,
        &Mixture::from_logits([-30.0, 1.0], Gumbel::new([[0.0, 1.0]], [[1.0, 2.0]])?)?,
        &Mixture::new([0.02, 0.98], list)?,
    ];
    for d in all {
        let x = d.sample(&mut Stream::new(1), 20_000)?;
        let (sum, each) = (d.log_prob_grad(&x)?, d.grad(Quantity::LogProb, &x).each()?);
        assert_close(&sum.x, &each.x);
        for ((_, sum), (_, each)) in sum.params.iter().zip(&each.params) {
            let rows = each.sum_axis(Axis(0));
            assert_close(
                sum,
                &if sum.len() == 1 { ArrayD::from_elem(vec![], rows.sum()) } else { rows },
            );
        }
        let few = x.slice_axis(Axis(0), (0..7).into());
        assert_eq!(d.log_prob(&few)?, d.log_prob(&x)?.slice_axis(Axis(0), (0..7).into()));
    }
    Ok(())
}

/// Copies of a mixture that do not overlap add the log of their number to its entropy.
#[test]
fn a_wide_mixture_has_the_entropy_of_its_clusters() -> Result<()> {
    let one = Mixture::new([1.0, 3.0], Normal::new([0.0, 1.5], [1.0, 0.4])?)?.entropy()?;
    let column = |own: &dyn Fn(f64, usize) -> f64| {
        Vec::from_iter((0..400).map(|k| own((k / 2) as f64, k % 2)))
    };
    let (weights, scales) = (column(&|_, k| [1.0, 3.0][k]), column(&|_, k| [1.0, 0.4][k]));
    let locs = column(&|cluster, k| 25.0 * cluster + [0.0, 1.5][k]);
    let list = locs.iter().zip(&scales).map(|(&loc, &scale)| Normal::new(loc, scale));
    let wanted = one + 200f64.ln();
    assert_close(&Mixture::new(&weights, list.collect::<Result<Vec<_>>>()?)?.entropy()?, &wanted);
    assert_close(&Mixture::new(&weights, Normal::new(&locs, &scales)?)?.entropy()?, &wanted);
    Ok(())
}

/// So many events are shared out among tasks, whose sums are then joined.
#[test]
fn the_gradient_of_many_vectors_is_the_sum_of_its_pieces() -> Result<()> {
    let d = MultivariateNormal::new([0.0, 1.0], [[2.0, 0.5], [0.5, 1.0]])?;
    let x = d.sample(&mut Stream::new(1), 20_000)?;
    let (mut rest, mut first) = (d.log_prob_grad(&x)?, 0);
    for piece in x.axis_chunks_iter(Axis(0), 1000) {
        let own = d.log_prob_grad(&piece)?;
        assert_close(&own.x, &rest.x.slice_axis(Axis(0), (first..first + 1000).into()).to_owned());
        rest.params.iter_mut().zip(&own.params).for_each(|(rest, own)| rest.1 -= &own.1);
        first += 1000;
    }
    assert!(rest.params.iter().flat_map(|param| &param.1).all(|left| left.abs() < 1e-10));
    Ok(())
}
