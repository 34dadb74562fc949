//! Deep and long models, each beside one of half its size. A ratio of 2 is linear growth.

use std::sync::Arc;

use variate::prelude::*;
use variate::transforms::{Affine, Chain, Softplus, Transform};
use variate::{Quantity, Result};

use crate::timing::{is_chosen, print, time};

type Model = Box<dyn Univariate<f64>>;
type Layer = fn(Model, f64) -> Result<Model>;

fn normal(loc: f64) -> Result<Model> {
    Ok(Box::new(Normal::new(loc, 1.0)?))
}

fn truncated(base: Model, level: f64) -> Result<Model> {
    Ok(Box::new(Truncated::new(base, 0.05 * level - 3.0, 3.0 - 0.05 * level)?))
}

fn mixed(base: Model, level: f64) -> Result<Model> {
    Ok(Box::new(Mixture::new([0.9, 0.1], vec![base, normal(0.1 * level)?])?))
}

fn shifted(base: Model, _: f64) -> Result<Model> {
    Ok(Box::new(Transformed::new(base, Affine::new(0.01, 1.1)?)?))
}

fn chain(length: usize) -> Result<Model> {
    let step = |i: usize| -> Result<Arc<dyn Transform>> {
        Ok(if i == 0 {
            Arc::new(Softplus)
        } else {
            Arc::new(Affine::new(-2.0 / length as f64, 1.0)?)
        })
    };
    let steps = (0..length).map(step).collect::<Result<Vec<_>>>()?;
    Ok(Box::new(Transformed::new(normal(0.0)?, Chain::new(steps)?)?))
}

fn list(length: usize) -> Result<Model> {
    let parts = (0..length).map(|i| normal(i as f64)).collect::<Result<Vec<_>>>()?;
    Ok(Box::new(Mixture::new(vec![1.0; length], parts)?))
}

/// Prints the rows of a model of some size.
fn rows(name: &str, size: usize, build: &dyn Fn(usize) -> Result<Model>) -> Result<()> {
    let x = Uniform::new(-1.5, 2.0)?.sample(&mut Stream::new(1), 100)?;
    let gradient = |d: &Model, of| time(|| d.grad(of, &x).sum());
    let works: [(_, &dyn Fn(usize) -> Result<f64>); 5] = [
        ("`log_prob`", &|size| build(size).and_then(|d| time(|| d.log_prob(&x)))),
        ("`log_cdf`", &|size| build(size).and_then(|d| time(|| d.log_cdf(&x)))),
        ("gradient of `log_prob`", &|size| gradient(&build(size)?, Quantity::LogProb)),
        ("gradient of `log_cdf`", &|size| gradient(&build(size)?, Quantity::LogCdf)),
        ("replacing all parameters", &|size| {
            let (mut d, other) = (build(size)?, build(size)?);
            let params = other.params();
            let values: Vec<_> = params.iter().map(|(name, value)| (name, value.clone())).collect();
            time(|| d.replace_params(&values))
        }),
    ];
    for (work, run) in works {
        let name = format!("{size} {name}: {work}");
        if is_chosen(&name) {
            print(&name, run(size)?, ("half the size", Some(run(size / 2)?)));
        }
    }
    Ok(())
}

pub fn run() -> Result<()> {
    let nests: [(_, &[Layer]); 5] = [
        ("nested truncations", &[truncated]),
        ("nested mixtures", &[mixed]),
        ("nested transforms", &[shifted]),
        ("nested mixtures and truncations", &[mixed, truncated]),
        ("nested transforms, mixtures and truncations", &[shifted, mixed, truncated]),
    ];
    for (name, layers) in nests {
        rows(name, 12, &|depth| {
            (0..depth).try_fold(normal(0.0)?, |d, i| layers[i % layers.len()](d, i as f64))
        })?;
    }
    rows("chained transforms", 200, &chain)?;
    rows("listed components", 2000, &list)
}
