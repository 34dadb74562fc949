//! The readers of specs, saved streams and tensors refuse an input, or give what they can read again.
#![no_main]

use variate::prelude::*;

fn round_trip(d: &AnyDistribution) {
    let text = d.to_json().unwrap();
    assert_eq!(AnyDistribution::from_json(&text).unwrap().to_json().unwrap(), text);
    let binary: AnyDistribution = postcard::from_bytes(&postcard::to_allocvec(d).unwrap()).unwrap();
    assert_eq!(binary.to_json().unwrap(), text);
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    drop(postcard::from_bytes(bytes).inspect(round_trip));
    drop(postcard::from_bytes::<Stream>(bytes));
    drop(postcard::from_bytes::<AnyTensor>(bytes));
    if let Ok(text) = str::from_utf8(bytes) {
        drop(AnyDistribution::from_json(text).inspect(round_trip));
        drop(serde_json::from_str::<Stream>(text));
        drop(serde_json::from_str::<AnyTensor>(text));
    }
});
