//! Draws by name, and the tables that they are looked up in.

use rand::Rng;
use serde_json::{Value, json};
use variate::feed::ExpressionSampler;
use variate::prelude::*;
use variate::{Moment, Result, TailOp, draw};

use crate::common::*;
use crate::pins::*;

/// Of bulk draws, first and far in; of the same in a batch; and of draws one at a time.
fn draws(spec: &Value, dtype: DType) -> Option<String> {
    let (d, stream) = (in_dtype(spec, dtype)?, &mut Stream::new(10));
    let bulk = digest([
        d.sample(stream, 300),
        d.sample_range(stream, 1usize << 41, 1 << 40..(1 << 40) + 3),
    ]);
    let batch = in_dtype(&stack(&[spec; 2]), dtype).map(|batch| batch.sample(stream, 300));
    let ones = (0..40).map(|_| d.sample_one(stream).map(|draw| draw.to_f64().into()));
    Some(format!("{bulk} {} {}", digest(batch), digest(ones)))
}

fn results(d: AnyDistribution) -> Vec<Result<AnyTensor>> {
    let x = d.sample(&mut Stream::new(1), 4).unwrap_or(AnyTensor::from(1.0));
    let slopes = d.log_prob_grad(&x).map(|gradient| {
        Vec::from_iter(gradient.params.into_iter().flat_map(|param| param.1)).into()
    });
    vec![
        d.log_prob(&x),
        d.tail(TailOp::Cdf, &x),
        d.tail(TailOp::LogSf, &x),
        d.quantile(0.3f32),
        d.moment(Moment::Variance),
        slopes,
    ]
}

fn pin(spec: &Value) -> Value {
    let results =
        digest(DTYPES[..2].iter().flat_map(|&dtype| in_dtype(spec, dtype)).flat_map(results));
    if is_truncated(spec) {
        return json!({"spec": spec, "results": results});
    }
    let first = in_dtype(spec, DType::F64)
        .unwrap()
        .sample(&mut Stream::new(10), 2)
        .map(|draws| format!("{:?}", &values(&draws)[..2]));
    json!({"spec": spec, "first": first.ok(), "draws": DTYPES.map(|dtype| draws(spec, dtype)), "results": results})
}

#[test]
fn every_family_keeps_its_draws() {
    check("draws", specs(), pin, |line, found| {
        if is_pinning() {
            line["results"] = found["results"].clone();
        }
        line == found
    });
}

/// Each family's ordinary parameters are enough, since only the noise differs. The long draws have
/// numbers from outside the layers, and near 0.
#[test]
fn the_fast_stream_keeps_its_draws() {
    let draws = |spec: &Value, dtype| {
        let (d, stream) = (in_dtype(spec, dtype)?, &mut Stream::fast(10));
        let is_noise = ["normal", "exponential", "uniform"].contains(&d.name());
        let far = d.sample_range(stream, 1usize << 41, 1 << 40..(1 << 40) + 3);
        let batch = in_dtype(&stack(&[spec; 2]), dtype)
            .map(|batch| batch.sample(&mut stream.split(1), 300));
        Some(digest(
            [d.sample(stream, if is_noise { 4_000_000 } else { 600 }), far]
                .into_iter()
                .chain(batch),
        ))
    };
    let pin = |spec: &Value| json!({"spec": spec, "draws": [draws(spec, DType::F64), draws(spec, DType::F32)]});
    let mut seen = std::collections::HashSet::new();
    let firsts = specs()
        .into_iter()
        .filter(|spec| !is_truncated(spec) && seen.insert(spec["family"].to_string()));
    check("fast", firsts, pin, |line, found| line == found);
}

/// Bulk draws, first and far in, and draws one at a time.
fn quantiles(spec: &Value, dtype: DType) -> Option<Vec<f64>> {
    let (d, stream) = (in_dtype(spec, dtype)?, &mut Stream::new(10));
    let bulk = [d.sample(stream, 24), d.sample_range(stream, 1usize << 41, 1 << 40..(1 << 40) + 3)];
    let bulk = bulk.into_iter().flat_map(|draws| values(&draws.unwrap()));
    Some(bulk.chain((0..5).flat_map(|_| d.sample_one(stream)).map(|one| one.to_f64())).collect())
}

#[test]
fn truncations_keep_their_draws_to_the_bound_of_a_quantile() {
    let pin =
        |spec: &Value| json!({"spec": spec, "draws": DTYPES.map(|dtype| quantiles(spec, dtype))});
    let agrees = |line: &mut Value, found: &Value| {
        let is_count = build(&line["spec"]).support().is_discrete();
        [1e-12, 1e-5, 0.5f64.powi(10), 0.5f64.powi(7)].into_iter().enumerate().all(|(i, bound)| {
            let (old, new) = (&line["draws"][i], &found["draws"][i]);
            let is_near = |(old, new): (f64, f64)| (old - new).abs() <= bound * old.abs();
            old == new
                || !is_count
                    && old.as_array().map(Vec::len) == new.as_array().map(Vec::len)
                    && numbers(old).into_iter().zip(numbers(new)).all(is_near)
        })
    };
    check("truncations", specs().into_iter().filter(is_truncated), pin, agrees);
}

/// A change in the last bit of a mass would move one draw in 10^16, which no sample would show.
#[test]
fn tables_keep_their_words() {
    let words = |spec: &Value, dtype| {
        let words = variate::testing::table_of_draws(&in_dtype(spec, dtype)?).unwrap()?;
        Some(digest([Ok(words.into())]))
    };
    let pin = |spec: &Value| {
        let batch = stack(&[spec; 2]);
        json!({"spec": spec, "words": DTYPES.map(|dtype| [words(spec, dtype), words(&batch, dtype)])})
    };
    let tabulated = specs().into_iter().filter(|spec| words(spec, DType::F64).is_some());
    check("tables", tabulated, pin, |line, found| line == found);
}

#[test]
fn streams_keep_their_words() -> Result<()> {
    let (mut stream, normal) = (Stream::new(10), Normal::new(0.0, 1.0)?);
    let source = stream.split(3).next_call();
    let words = [
        stream.next_u64(),
        stream.split(3).next_u64(),
        source.rng(7).next_u64(),
        source.split(2).rng(7).next_u64(),
    ];
    let feed = ExpressionSampler::builder("noise", 4, [2]).seed(10).distribution(&normal)?;
    let estimate =
        variate::kl_divergence_estimate(&normal, &Laplace::new(0.0, 1.0)?, &mut stream, 1000)?;
    let others = [
        digest([draw::normal((3, 1, 2), [[[0.0f32], [1.0]]], [1.0], 10).map(Into::into)]),
        digest(feed.take(3).map(|batch| Ok(batch?.data.into()))),
        format!("{:.9}", estimate.value[[]]),
    ];
    assert_eq!(
        format!("{words:x?} {}", others.join(" ")),
        "[8f53acdd56a071f7, 924e67050309a5cc, 7346b0f246d44a72, 1f6eebb2775e4acb] effdd368 497d2eeb 0.086230634"
    );
    Ok(())
}
