//! Specs and streams as a release wrote them. Nothing here writes those files.

use rand::Rng;
use serde_json::Value;
use variate::prelude::*;

use crate::common::*;

fn bytes(hex: &Value) -> Vec<u8> {
    let hex = hex.as_str().unwrap();
    (0..hex.len()).step_by(2).map(|i| u8::from_str_radix(&hex[i..i + 2], 16).unwrap()).collect()
}

#[test]
fn specs_of_version_1_open_whole() {
    let stored = lines("tests/pinned/specs_1.jsonl");
    assert!(stored.len() > 62);
    for line in stored {
        let (json, binary) = (line["json"].as_str().unwrap(), bytes(&line["postcard"]));
        for d in [AnyDistribution::from_json(json).unwrap(), postcard::from_bytes(&binary).unwrap()]
        {
            assert_eq!(d.to_json().unwrap(), json);
            assert_eq!(postcard::to_allocvec(&d).unwrap(), binary);
        }
    }
}

#[test]
fn streams_of_versions_1_and_2_resume() -> variate::Result<()> {
    let stored = [1, 2].map(|version| lines(&format!("tests/pinned/streams_{version}.jsonl")));
    assert!(stored.iter().all(|lines| !lines.is_empty()));
    for line in stored.concat() {
        let from_json = serde_json::from_str(line["json"].as_str().unwrap()).unwrap();
        let from_binary: Stream = postcard::from_bytes(&bytes(&line["postcard"])).unwrap();
        for mut stream in [from_json, from_binary] {
            assert_eq!(stream.next_u64(), line["word"]);
            assert_eq!(Normal::new(0.0, 1.0)?.sample(&mut stream, ())?[[]], line["draw"]);
        }
    }
    Ok(())
}
