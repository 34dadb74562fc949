//! The unit tests, which lie beside the code of the lower layers. As tests of the library they would
//! compile every family a second time, so only those layers are compiled here.

#![allow(dead_code, unused_imports, unused_macros, missing_docs, missing_debug_implementations)]

#[path = "../src/dtype/mod.rs"]
mod dtype;
#[path = "../src/error.rs"]
mod error;
#[path = "../src/random/mod.rs"]
mod random;
#[path = "../src/simd/mod.rs"]
mod simd;
#[path = "../src/special/mod.rs"]
mod special;
#[path = "../src/tape/mod.rs"]
mod tape;
#[path = "../src/tensor/mod.rs"]
mod tensor;

/// A unit test in another layer would never run.
#[test]
fn no_other_layer_has_unit_tests() {
    let mut paths = vec![std::path::PathBuf::from("src")];
    while let Some(path) = paths.pop() {
        if include_str!("unit.rs").contains(&format!("\"../{}/mod.rs\"", path.display())) {
            continue;
        } else if let Ok(entries) = path.read_dir() {
            paths.extend(entries.map(|entry| entry.unwrap().path()));
        } else if path.extension().is_some_and(|kind| kind == "rs") {
            assert!(!std::fs::read_to_string(&path).unwrap().contains("#[test]"), "{path:?}");
        }
    }
}
