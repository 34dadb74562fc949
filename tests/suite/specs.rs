//! Specs and saved streams.

use rand::{Rng, RngExt};
use variate::ErrorKind::*;
use variate::Result;
use variate::ndarray::Array;
use variate::prelude::*;

use crate::common::*;
use crate::errors::fails;

fn contents(d: &AnyDistribution) -> impl PartialEq + std::fmt::Debug + use<> {
    let params = d.params();
    let params = params.iter().map(|(name, value)| {
        (name.to_owned(), value.dtype(), value.to_array::<f64>().unwrap().mapv(f64::to_bits))
    });
    (d.name().to_owned(), d.dtype(), d.param_dtype(), params.collect::<Vec<_>>())
}

fn round_trip(d: &AnyDistribution) {
    assert_eq!(contents(&AnyDistribution::from_json(&d.to_json().unwrap()).unwrap()), contents(d));
    assert_eq!(
        contents(&serde_json::from_value(serde_json::to_value(d).unwrap()).unwrap()),
        contents(d)
    );
    assert_eq!(
        contents(&postcard::from_bytes(&postcard::to_allocvec(d).unwrap()).unwrap()),
        contents(d)
    );
}

#[test]
fn every_family_survives_text_and_binary() -> Result<()> {
    families().flat_map(|family| table(family.name())).for_each(|line| round_trip(&build(&line)));
    for d in examples() {
        round_trip(&d.with_param_dtype(DType::F16)?);
        round_trip(&d.with_param_dtype(DType::BF16)?);
    }
    let awkward = Uniform::new(0.0, 1e-300)?.sample(&mut Stream::new(1), [20, 5])?;
    round_trip(&AnyDistribution::from_typed(Normal::new(-0.0, awkward)?));
    round_trip(&AnyDistribution::from_typed(
        Binomial::from_logits(Array::<u8, _>::zeros((2, 0, 3)), f32::INFINITY)?.with_dtype::<u16>(),
    ));
    Ok(())
}

#[test]
fn typed_families_have_the_same_specs() -> Result<()> {
    let typed = Poisson::from_log_rate([1.0f32, f32::NEG_INFINITY])?.with_dtype::<i16>();
    let json = serde_json::to_string(&typed).unwrap();
    assert_eq!(
        json,
        r#"{"version":1,"family":"poisson","params":{"log_rate":[1.0,"-inf"]},"dtype":"f32","sample_dtype":"i16"}"#
    );
    assert_eq!(serde_json::from_str::<Poisson<f32, i16>>(&json).unwrap(), typed);
    assert!(
        serde_json::from_str::<Poisson<f64, i16>>(&json)
            .unwrap_err()
            .to_string()
            .contains("states f32")
    );
    assert!(
        serde_json::from_str::<Bernoulli<f32, i16>>(&json)
            .unwrap_err()
            .to_string()
            .contains("is no `Bernoulli`")
    );
    let bare = r#"{"family": "binomial", "params": {"probs": 1, "total_count": 2.0}}"#;
    assert_eq!(serde_json::from_str::<Binomial<f32>>(bare).unwrap(), Binomial::new(2, 1.0)?);
    Ok(())
}

/// What a release has written must open in every later one.
#[test]
fn version_1_stays_readable() {
    let binary = b"\x01\x08binomial\x02\x0btotal_count\x01\x01\x02\x02\x06\x0a\x05probs\x00\x00\x01\0\0\0\0\0\0\xe0\x3f\x01\x03f32\x01\x03i32";
    assert_eq!(
        postcard::from_bytes::<Binomial<f32>>(binary).unwrap(),
        Binomial::new([3, 5], 0.5).unwrap()
    );
    let saved = format!(r#"{{"version": 1, "seed": {:?}, "calls": 3, "words": 1}}"#, [7; 32]);
    let mut want = <Stream as rand::SeedableRng>::from_seed([7; 32]);
    want.set_calls(3);
    want.next_u32();
    assert_eq!(serde_json::from_str::<Stream>(&saved).unwrap(), want);
    assert!(serde_json::from_str::<Stream>(&saved.replace("n\": 1", "n\": 3")).is_err());
}

#[test]
fn a_stream_resumes() -> Result<()> {
    let (d, mut stream) = (Gamma::new(2.0, 1.0)?, Stream::new(8).split(3));
    for _ in 0..70 {
        let text: Stream = serde_json::from_str(&serde_json::to_string(&stream).unwrap()).unwrap();
        let binary: Stream =
            postcard::from_bytes(&postcard::to_allocvec(&stream).unwrap()).unwrap();
        let next = |stream: &mut Stream| {
            (d.sample(stream, 2).unwrap(), d.sample_one(stream).unwrap(), stream.next_u32())
        };
        let want = next(&mut stream);
        assert_eq!([next(&mut { text }), next(&mut { binary })], [want.clone(), want]);
    }
    Ok(())
}

#[test]
fn reading_validates() {
    let read = |params: &str, more: &str| {
        AnyDistribution::from_json(&format!(
            r#"{{"family": "poisson", "params": {{{params}}}{more}}}"#
        ))
    };
    let rate = |value: &str| read(&format!(r#""rate": {value}"#), "");
    fails(rate("[1, -2]"), Parameter, "rate[1] = -2");
    fails(rate(r#""nan""#), Parameter, "NaN");
    fails(rate(r#""3""#), Spec, "must be a number");
    fails(rate("[true]"), Spec, "rate[0] must be a number");
    ["[[1, 2], [3]]", "[1, [2]]", "[[1], 2]", "[[], [1]]"]
        .into_iter()
        .for_each(|ragged| fails(rate(ragged), Shape, "ragged"));
    fails(rate(&format!("{}1{}", "[".repeat(33), "]".repeat(33))), Shape, "rank");
    fails(rate(&format!("{}1{}", "[".repeat(65), "]".repeat(65))), Spec, "more than 64 deep");
    fails(rate(&"[".repeat(100_000)), Spec, "more than 64 deep");
    fails(rate(r#"{"shape": [1000000, 1000000], "data": [1]}"#), Shape, "but 1 numbers");
    fails(read(r#""lambda": 1"#, ""), Parameter, "did you mean `rate`?");
    let tiny = r#"{"family": "exponential", "params": {"rate": 1e-9}, "dtype": "f16"}"#;
    fails(AnyDistribution::from_json(tiny), Parameter, "rate = 0, once rounded to f16");
    fails(read(r#""rat": 1"#, ""), Parameter, "did you mean `rate`?");
    fails(read(r#""rate": 1e9"#, r#", "dtype": "f16""#), Parameter, "range of f16");
    fails(read(r#""rate": 1"#, r#", "dtype": "i32""#), Dtype, "must be floats");
    fails(read(r#""rate": 1"#, r#", "dtpye": "f32""#), Spec, "did you mean `dtype`?");
    fails(read(r#""rate": 1"#, r#", "version": 2, "new": 1"#), Spec, "version 2");
    fails(
        AnyDistribution::from_json(
            r#"{"family": "binomial", "params": {"total_count": 2.5, "probs": 1}}"#,
        ),
        Parameter,
        "2.5",
    );
}

#[test]
fn malformed_input_is_an_error_and_never_a_panic() {
    const PIECES: [&str; 14] = [
        "[",
        "]",
        "{",
        "}",
        ",",
        "\"",
        "null",
        "-",
        "1e999",
        "\"inf\"",
        "[[]]",
        "99999999999999999999",
        "{\"shape\":[0],\"data\":[]}",
        "\u{0}",
    ];
    let rng = &mut Stream::new(1);
    for d in examples() {
        let (text, bytes) = (d.to_json().unwrap(), postcard::to_allocvec(&d).unwrap());
        assert!((0..text.len()).all(|end| AnyDistribution::from_json(&text[..end]).is_err()));
        assert!(
            (0..bytes.len())
                .all(|end| postcard::from_bytes::<AnyDistribution>(&bytes[..end]).is_err())
        );
        for _ in 0..1500 {
            let (mut text, mut bytes, at) =
                (text.clone(), bytes.clone(), rng.random_range(0..text.len()));
            text.replace_range(
                at..text.len().min(at + rng.random_range(0..4)),
                PIECES[rng.random_range(0..PIECES.len())],
            );
            (0..2).for_each(|_| {
                *rand::seq::IndexedMutRandom::choose_mut(&mut bytes[..], rng).unwrap() =
                    rng.random()
            });
            // A change may leave a valid spec, which must then be a working distribution.
            for survivor in
                [AnyDistribution::from_json(&text).ok(), postcard::from_bytes(&bytes).ok()]
                    .into_iter()
                    .flatten()
            {
                round_trip(&survivor);
                assert!(!survivor.log_prob_sum(1).unwrap().is_nan(), "{survivor:?}");
            }
        }
    }
}

/// Inside such an enum, serde buffers the value and calls every format human-readable.
#[test]
fn specs_are_read_from_message_pack_inside_tagged_and_flattened_enums() {
    #[derive(serde::Serialize, serde::Deserialize)]
    #[serde(tag = "kind")]
    enum Prior {
        Known { d: AnyDistribution, stream: Stream },
    }
    #[derive(serde::Serialize, serde::Deserialize)]
    struct Config {
        #[serde(flatten)]
        prior: Prior,
    }
    for d in composites().into_iter().chain(examples()) {
        let config = Config { prior: Prior::Known { d: d.clone(), stream: Stream::new(3) } };
        let bytes = rmp_serde::to_vec_named(&config).unwrap();
        let Prior::Known { d: read, stream } =
            rmp_serde::from_slice::<Config>(&bytes).unwrap().prior;
        assert_eq!((read.to_json().unwrap(), stream), (d.to_json().unwrap(), Stream::new(3)));
    }
}
