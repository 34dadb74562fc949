//! The promise of `docs/streams.md`: every seeded value is pinned, for each parameter set of the tables,
//! and so in every regime of every sampler.
//!
//! `VARIATE_PIN=1` adds the sets that are new, and renews `results`, which are no promise: they only
//! show that every CPU gives the same bits. Nothing renews `draws`.

#[path = "suite/common.rs"]
#[allow(dead_code, clippy::disallowed_methods)]
mod common;

use common::*;
use rand::Rng;
use serde_json::{Value, json};
use variate::feed::ExpressionSampler;
use variate::prelude::*;
use variate::{FamilyInfo, Moment, Result, TailOp, draw};

const PATH: &str = "tests/tables/golden.jsonl";
const DTYPES: [DType; 4] = [DType::F64, DType::F32, DType::F16, DType::BF16];

/// FNV-1a of the bits, folded to 32 of them.
fn digest(tensors: impl IntoIterator<Item = Result<AnyTensor>>) -> String {
    let words =
        tensors.into_iter().flat_map(|tensor| tensor.map_or(vec![Some(1)], |tensor| bits(&tensor)));
    let bytes = words.flat_map(|word| word.unwrap_or(u64::MAX).to_le_bytes());
    let hash = bytes.fold(0xcbf2_9ce4_8422_2325, |hash: u64, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    });
    format!("{:08x}", (hash ^ hash >> 32) as u32)
}

fn in_dtype(spec: &Value, dtype: DType) -> Option<AnyDistribution> {
    let d = AnyDistribution::from_json(&spec.to_string()).ok()?.with_param_dtype(dtype).ok()?;
    Some(d.with_dtype(DType::F64).unwrap_or(d))
}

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
    let first = in_dtype(spec, DType::F64)
        .unwrap()
        .sample(&mut Stream::new(10), 2)
        .map(|draws| format!("{:?}", &values(&draws)[..2]));
    let results =
        digest(DTYPES[..2].iter().flat_map(|&dtype| in_dtype(spec, dtype)).flat_map(results));
    json!({"spec": spec, "first": first.ok(), "draws": DTYPES.map(|dtype| draws(spec, dtype)), "results": results})
}

fn specs() -> Vec<Value> {
    let scalars = FamilyInfo::all()
        .filter(|family| family.event_rank() == 0)
        .flat_map(|family| table(family.name()));
    let others = [models("vectors"), models("wrappers")]
        .concat()
        .into_iter()
        .map(|line| line["spec"].clone());
    // A batch of rows this long is drawn by chunks.
    let long = Vec::from_iter((0..600).map(|k| k * k % 7));
    let wide =
        ["probs", "logits"].map(|name| json!({"family": "categorical", "params": {name: long}}));
    let mut seen = std::collections::HashSet::new();
    let all = scalars
        .chain(others)
        .chain(wide)
        .map(|line| json!({"family": line["family"], "params": line["params"]}));
    all.filter(|spec| seen.insert(spec.to_string())).collect()
}

#[test]
fn every_family_keeps_its_draws() {
    let (mut pinned, renew) = (lines(PATH), std::env::var_os("VARIATE_PIN").is_some());
    let mut faults = Vec::new();
    for line in &mut pinned {
        let found = pin(&line["spec"]);
        if renew {
            line["results"] = found["results"].clone();
        }
        if found != *line {
            faults.push(format!("pinned {line}\n found {found}"));
        }
    }
    let known: std::collections::HashSet<_> =
        pinned.iter().map(|line| line["spec"].to_string()).collect();
    let new: Vec<_> =
        specs().into_iter().filter(|spec| !known.contains(&spec.to_string())).collect();
    if renew {
        pinned.extend(new.iter().map(pin));
        std::fs::write(PATH, pinned.iter().map(|line| format!("{line}\n")).collect::<String>())
            .unwrap();
    } else {
        faults
            .extend(new.iter().map(|spec| format!("{spec} is not pinned: run with VARIATE_PIN=1")));
    }
    assert_none(&faults);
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
