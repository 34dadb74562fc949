//! Every operation on one distribution. Any may refuse, but none may give a NaN without cause.

use rand::RngExt;
use variate::ndarray::ArrayD;
use variate::prelude::*;
use variate::{Fit, Gradient, Moment, Quantity, Result, TailOp};

use crate::inputs::*;

type Verdict = std::result::Result<(), String>;

fn wide(tensor: &AnyTensor) -> ArrayD<f64> {
    tensor.cast(DType::F64).unwrap().into_array().unwrap()
}

fn no_nan(what: impl std::fmt::Display, result: Result<AnyTensor>) -> Verdict {
    match result {
        Ok(tensor) if wide(&tensor).iter().any(|x| x.is_nan()) => {
            Err(format!("{what} is {tensor:?}"))
        }
        Err(error) if error.to_string().contains("found no draw") => {
            Err(format!("{what}: {error}"))
        }
        _ => Ok(()),
    }
}

fn no_nan_slope(what: &str, gradient: &Gradient<f64>) -> Verdict {
    match gradient.params.iter().find(|param| param.1.iter().any(|slope| slope.is_nan())) {
        Some((name, slopes)) => Err(format!("the derivative in {name} of {what} is {slopes:?}")),
        None => Ok(()),
    }
}

fn same(what: &str, a: Result<AnyTensor>, b: Result<AnyTensor>) -> Verdict {
    let [a, b] = [a, b].map(|result| {
        result
            .map(|tensor| wide(&tensor).mapv(|x| (!x.is_nan()).then_some(x)))
            .map_err(|error| error.kind())
    });
    if a == b { Ok(()) } else { Err(format!("{what}: {a:?} and {b:?}")) }
}

/// Values that broadcast against the distribution, or now and then do not.
fn values(
    d: &AnyDistribution,
    rng: &mut Stream,
    mut element: impl FnMut(&mut Stream) -> f64,
) -> AnyTensor {
    let dims = [&part_of(rng, &[&[2], d.batch_shape()].concat())[..], d.event_shape()].concat();
    let (values, dtype) = (
        ArrayD::from_shape_simple_fn(dims, || element(rng)),
        pick(rng, &[DType::F64, DType::F32, DType::I64]),
    );
    tensor(rng, &values, dtype)
}

fn draw(d: &AnyDistribution, rng: &mut Stream) -> Verdict {
    let (dims, stream) = (shape(rng), || Stream::new(1));
    no_nan("a draw", d.sample(&mut stream(), &dims))?;
    no_nan("a range", d.sample_range(rng, &dims, 1..2))?;
    no_nan("one draw", d.sample_one(rng).map(|draw| draw.to_f64().into()))?;
    no_nan("a draw's score", d.sample_and_log_prob(rng, &dims).map(|pair| pair.1))?;
    if let Ok((x, gradient)) = d.sample_with_grad(&mut stream(), &dims) {
        same("the draws of sample_with_grad", Ok(x.clone()), d.sample(&mut stream(), &dims))?;
        if wide(&x).iter().all(|x| x.is_finite()) {
            no_nan_slope("a draw", &gradient)?;
        }
    }
    let Ok(x) = d.sample(&mut stream(), &dims) else { return Ok(()) };
    let mut out = tensor(rng, &wide(&x).mapv(|_| 0.0), x.dtype());
    same("sample_into", d.sample_into(&mut stream(), &mut out).map(|()| out), Ok(x.clone()))?;
    score(d, &x, rng)
}

fn score(d: &AnyDistribution, x: &AnyTensor, rng: &mut Stream) -> Verdict {
    no_nan(format!("log_prob of {x:?}"), d.log_prob(x))?;
    no_nan(format!("prob of {x:?}"), d.prob(x))?;
    same(
        "log_prob in another layout",
        d.log_prob(x),
        d.log_prob(tensor(rng, &wide(x), x.dtype())),
    )?;
    drop((d.log_prob_sum(x), d.responsibilities(x), d.log_prob_one(pick(rng, &ODD))));
    for op in TailOp::ALL.iter().filter(|op| !op.is_inverse()) {
        no_nan(format!("{op} of {x:?}"), d.tail(*op, x))?;
    }
    no_nan(format!("log_prob_between of {x:?}"), d.log_prob_between(x, pick(rng, &ODD[1..])))?;
    let of = pick(rng, &[Quantity::LogProb, Quantity::LogProb, Quantity::LogCdf, Quantity::LogSf]);
    // At a pole there is no derivative.
    if let Some(gradient) =
        d.grad(of, x).and_then(|grad| grad.each()).ok().filter(|own| own.total < f64::INFINITY)
    {
        no_nan_slope(&format!("{of:?} of {x:?}"), &gradient)?;
    }
    if let Ok(x) = x.view::<f64>()
        && let Ok(fit) = AnyDistribution::fit(d.name(), &Fit::new(&x))
    {
        // A maximum is no worse than the distribution in hand, where that is fitted to the same columns.
        let (best, again) = (
            fit.log_likelihood.sum(),
            fit.distribution.log_prob_sum(&x).map_err(|error| error.to_string())?,
        );
        let is_alike = d.batch_shape().is_empty()
            && d.params().iter().all(|param| param.1.dtype() == DType::F64);
        let own =
            d.log_prob_sum(&x).ok().filter(|own| is_alike && own.is_finite()).unwrap_or(f64::MIN);
        let slack = 1e-6 * (1.0 + best.abs());
        if !best.is_finite() || (best - again).abs() > slack || own > best + slack {
            return Err(format!(
                "the fit to {x:?} is {fit}: its scores add up to {again}, and those in hand to {own}"
            ));
        }
    }
    Ok(())
}

fn replace(d: &AnyDistribution, rng: &mut Stream) -> Verdict {
    let copy = AnyDistribution::from_json(&d.to_json().map_err(|error| error.to_string())?)
        .map_err(|error| format!("its spec: {error}"))?;
    same(
        "draws from its spec",
        copy.sample(&mut Stream::new(1), 2),
        d.sample(&mut Stream::new(1), 2),
    )?;
    no_nan("its divergence from itself", d.kl_divergence(&copy))?;
    let (name, mut changed) =
        (pick(rng, &Vec::from_iter(d.params().iter().map(|param| param.0.to_owned()))), copy);
    match changed.set_params(&[(&name, values(d, rng, |rng| pick(rng, &ODD)))]) {
        Ok(()) => no_nan(format!("a draw of {changed:?}"), changed.sample(rng, 2)),
        Err(_) => same(
            "draws after a refusal",
            changed.sample(&mut Stream::new(1), 2),
            d.sample(&mut Stream::new(1), 2),
        ),
    }
}

pub fn exercise(d: &AnyDistribution, rng: &mut Stream) -> Verdict {
    draw(d, rng)?;
    let x =
        values(d, rng, |rng| if rng.random() { pick(rng, &ODD[1..]) } else { number(rng, 3.0) });
    score(d, &x, rng)?;
    for &op in TailOp::ALL.iter().filter(|op| op.is_inverse()) {
        let level = |rng: &mut Stream| pick(rng, &[0.0f64, 1e-300, 1e-9, 0.3, 0.5, 0.999, 1.0]);
        let p = values(d, rng, |rng| if op.is_log() { level(rng).ln() } else { level(rng) });
        no_nan(format!("{op} of {p:?}"), d.tail(op, &p))?;
    }
    // The others may be undefined.
    no_nan("the median", d.median())?;
    // Those of a wrapper are integrals, which would take most of the time.
    if variate::FamilyInfo::find(d.name()).is_ok() || rng.random_ratio(1, 10) {
        drop((d.moment(pick(rng, Moment::ALL)), d.to_string()));
    }
    replace(d, rng)
}
