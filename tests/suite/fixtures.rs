//! What a seeded test needs: named streams, equal distributions, saved tensors and telling messages.

use serde_json::json;
use variate::check::{Check, assert_equal, assert_greater_equal, assert_less, assert_positive};
use variate::feed::{ExpressionSampler, Position};
use variate::prelude::*;
use variate::{ErrorKind, Result};

use crate::common::*;

#[test]
fn a_named_stream_depends_on_the_seed_and_the_name_alone() -> Result<()> {
    let (mut root, d) = (Stream::new(7), Normal::new(0.0, 1.0)?);
    let before = root.split("prices");
    d.sample(&mut root, 10)?;
    assert_eq!(root.split(String::from("prices")), before);
    let others = [
        root.split(""),
        root.split("price"),
        root.split("prices\0"),
        root.split(0),
        root.split("0"),
        Stream::new(8).split("prices"),
    ];
    for (i, stream) in others.iter().enumerate() {
        assert!(*stream != before && *stream != root && !others[..i].contains(stream));
    }
    // A feed without a seed has the stream of its name, which the pinned draws hold.
    let mut feed = ExpressionSampler::<f64>::builder("prices", 3, []).distribution(d.clone())?;
    assert_eq!(feed.next().unwrap()?.data, d.sample(&mut Stream::new(0).split("prices"), 3)?);
    Ok(())
}

#[test]
fn distributions_are_equal_if_they_were_made_alike() -> Result<()> {
    let all: Vec<_> = examples().chain(composites()).collect();
    for (i, d) in all.iter().enumerate() {
        assert_eq!(AnyDistribution::from_json(&d.to_json()?)?, *d);
        assert!(!all[..i].contains(d), "{d:?}");
    }
    let gamma = |params| build(&json!({"family": "gamma", "params": params}));
    let d = gamma(json!({"concentration": 2, "rate": 1}));
    assert_eq!(d, AnyDistribution::from_typed(Gamma::new(2.0, 1.0)?));
    assert_ne!(d, gamma(json!({"concentration": 2, "scale": 1})));
    assert_ne!(d, gamma(json!({"concentration": [2], "rate": 1})));
    assert_ne!(d, gamma(json!({"concentration": 2, "rate": 1f64.next_up()})));
    assert_ne!(d, d.with_param_dtype(DType::F32)?);
    let mapped = |transform| {
        build(
            &json!({"family": "transformed", "params": {"base": {"family": "normal", "params": {"loc": 0, "scale": 1}}, "transform": transform}}),
        )
    };
    assert_ne!(mapped(json!(["exp", "tanh"])), mapped(json!(["tanh", "exp"])));
    Ok(())
}

fn tensors() -> Result<Vec<AnyTensor>> {
    let floats =
        AnyTensor::from([[0.1, -0.0], [f64::INFINITY, f64::NEG_INFINITY], [f64::NAN, 6e-8]]);
    let mut all = vec![
        AnyTensor::from([u64::MAX, 1 << 53 | 1]).with_name("ids"),
        AnyTensor::from([i64::MIN, i64::MAX]),
        AnyTensor::from(7.038531e-26f32),
        AnyTensor::from([String::from("nan"), String::from("é\n")]),
        AnyTensor::from(variate::num_complex::Complex::new(0.1f32, -2.5)),
        AnyTensor::from(variate::ndarray::array![[1, 2, 3], [4, 5, 6]].reversed_axes()),
    ];
    for &dtype in DType::ALL {
        all.extend([AnyTensor::zeros(dtype, [2, 0, 3])?, AnyTensor::zeros(dtype, [])?]);
        all.extend(AnyTensor::from([1, 0]).cast(dtype).into_iter().chain(floats.cast(dtype)));
    }
    Ok(all)
}

#[test]
fn tensors_of_every_dtype_are_saved_without_loss() -> Result<()> {
    for tensor in tensors()? {
        let packed = rmp_serde::to_vec(&tensor).unwrap();
        let copies: [AnyTensor; 5] = [
            serde_json::from_str(&serde_json::to_string(&tensor).unwrap()).unwrap(),
            postcard::from_bytes(&postcard::to_allocvec(&tensor).unwrap()).unwrap(),
            rmp_serde::from_slice(&packed).unwrap(),
            rmp_serde::from_slice(&rmp_serde::to_vec_named(&tensor).unwrap()).unwrap(),
            // As inside a tagged enum, where serde takes any format for text.
            <AnyTensor as serde::Deserialize>::deserialize(
                &mut rmp_serde::Deserializer::new(&packed[..]).with_human_readable(),
            )
            .unwrap(),
        ];
        // The printed form tells -0 from 0, and takes NaN for NaN.
        copies.iter().for_each(|copy| assert_eq!(format!("{copy:?}"), format!("{tensor:?}")));
    }
    Ok(())
}

#[test]
fn tensors_of_version_1_open_and_others_are_refused() {
    let tensor = AnyTensor::from([[0.5f32, f32::INFINITY]]).with_name("w");
    let text = r#"{"version":1,"dtype":"f32","shape":[1,2],"name":"w","data":[0.5,"inf"]}"#;
    let bytes = b"\x01\x03f32\x02\x01\x02\x01\x01w\x00\x02\0\0\0\x3f\0\0\x80\x7f";
    assert_eq!(serde_json::to_string(&tensor).unwrap(), text);
    assert_eq!(postcard::to_allocvec(&tensor).unwrap(), bytes);
    for (from, to, words) in [
        (":1,", ":2,", "version 2"),
        ("[1,2]", "[3]", "but 2 numbers"),
        ("[1,2]", "[4294967296,4294967296]", "too"),
        ("f32", "i8", "i8 cannot hold"),
        ("f32", "string", "must be strings"),
        ("shape", "shapes", "did you mean `shape`"),
    ] {
        let error =
            serde_json::from_str::<AnyTensor>(&text.replace(from, to)).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

fn walk(seed: u64, width: usize) -> Result<ExpressionSampler<'static, f64>> {
    let noise = Normal::new(0.0, 1.0)?;
    let builder = ExpressionSampler::builder("walk", 2, [width]).seed(seed).iterations_per_epoch(3);
    builder.recurrence(move |stream, last| {
        Ok(last + noise.sample(stream, last.shape())? + noise.sample_one(stream)?)
    })
}

#[test]
fn a_feed_resumes_from_its_saved_position() -> Result<()> {
    for done in [0, 1, 5] {
        let mut whole = walk(1, 3)?;
        whole.by_ref().take(done).try_for_each(|minibatch| minibatch.map(drop))?;
        let position = whole.position()?;
        let saved: Position =
            serde_json::from_str(&serde_json::to_string(&position).unwrap()).unwrap();
        assert_eq!(
            postcard::from_bytes(&postcard::to_allocvec(&position).unwrap()),
            Ok(saved.clone())
        );
        let mut resumed = walk(1, 3)?;
        resumed.resume(&saved)?;
        assert_eq!(
            resumed.take(4).collect::<Result<Vec<_>>>()?,
            whole.take(4).collect::<Result<Vec<_>>>()?
        );
        assert!(walk(2, 3)?.resume(&saved).unwrap_err().to_string().contains("another seed"));
        assert!(walk(1, 4)?.resume(&saved).unwrap_err().to_string().contains("another shape"));
    }
    let mut broken = ExpressionSampler::<f64>::builder("broken", 2, [])
        .distribution(Normal::new([0.0; 3], 1.0)?)?;
    assert!(broken.next().unwrap().is_err() && broken.position().is_err());
    Ok(())
}

#[test]
fn a_failed_check_names_its_tensors_and_shows_the_digits_that_differ() -> Result<()> {
    let message = |result: Result<()>| result.unwrap_err().to_string();
    assert!(
        message(assert_equal([0.1f32], [0.1])).ends_with("x[0] = 0.10000000149011612, y[0] = 0.1")
    );
    assert!(
        message(assert_greater_equal(0.1, 0.1f32)).ends_with("x = 0.1, y = 0.10000000149011612")
    );
    assert!(message(assert_less(0.3f32, 0.1)).ends_with("x = 0.3, y = 0.1"));
    let (got, want) =
        (AnyTensor::from([1, -2]).with_name("got"), AnyTensor::from(1).with_name("want"));
    assert!(message(assert_equal(&got, &want)).ends_with("got[1] = -2, want = 1"));
    assert!(message(assert_positive(&got)).ends_with(": got[1] = -2"));
    assert!(message(Check::new().near(&got, 1, 0.5, 0.0)).ends_with("got[1] = -2, y = 1"));
    let reversed = Normal::new(0.0, 1.0)?.log_prob_between(0.1f32, 0.1).unwrap_err();
    assert!(
        reversed.kind() == ErrorKind::Value && reversed.to_string().contains("0.10000000149011612")
    );
    Ok(())
}

#[test]
fn dtypes_have_tensorflows_names() -> Result<()> {
    let names = "BOOL INT8 INT16 INT32 INT64 UINT8 UINT16 UINT32 UINT64 HALF BFLOAT16 FLOAT DOUBLE COMPLEX64 COMPLEX128 STRING";
    for (name, dtype) in names.split(' ').zip(DType::ALL) {
        for spelt in
            [format!("DT_{name}"), format!("TF_{name}"), format!("tf.{}", name.to_lowercase())]
        {
            assert_eq!(spelt.parse::<DType>()?, *dtype);
        }
    }
    assert_eq!("DT_FLOAT_REF".parse::<DType>()?, DType::F32.as_ref());
    assert!("TF_DT_FLOAT".parse::<DType>().is_err());
    Ok(())
}
