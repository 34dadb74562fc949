//! Wrong dtypes do not compile, and the compiler says why.

use std::{fs, path::Path, process::Command};

const CASES: [(&str, &str); 6] = [
    ("Poisson::new([1i32])", "distribution parameters must be floats, not `i32`"),
    ("Normal::new(0i64, 1i64)", "distribution parameters must be floats, not `i64`"),
    ("Exponential::new(array![1u8, 2])", "distribution parameters must be floats, not `u8`"),
    ("Binomial::new(2.5f64, 0.5f64)", "counts and indices must be integers, not `f64`"),
    ("Poisson::new(1.0f64).unwrap().with_dtype::<bool>()", "`bool` cannot hold the draws of"),
    ("Gamma::<f32>::new(1.0f32, [1.0f64])", "`[f64; 1]` is not a tensor of `f32`"),
];

/// Only the headline of each error is compared, since the rest changes with the compiler.
#[test]
fn wrong_types_do_not_compile() {
    let (ours, root) = (
        Path::new(env!("CARGO_MANIFEST_DIR")),
        Path::new(env!("CARGO_TARGET_TMPDIR")).join("user"),
    );
    fs::create_dir_all(root.join("src")).unwrap();
    let manifest = format!(
        "[package]\nname = 'user'\nedition = '2024'\n[workspace]\n[dependencies]\nvariate = {{ path = {ours:?}, default-features = false }}\n"
    );
    fs::write(root.join("Cargo.toml"), manifest).unwrap();
    fs::copy(ours.join("Cargo.lock"), root.join("Cargo.lock")).unwrap();
    let lines: Vec<_> = CASES.iter().map(|case| format!("let _ = {};\n", case.0)).collect();
    fs::write(
        root.join("src/main.rs"),
        format!("use variate::prelude::*; fn main() {{\n{}}}", lines.concat()),
    )
    .unwrap();

    let arguments =
        ["check", "--offline", "--message-format=short", "--color=never", "--target-dir=target"];
    let output = Command::new(env!("CARGO")).args(arguments).current_dir(&root).output().unwrap();
    let errors = String::from_utf8_lossy(&output.stderr);
    for ((code, message), line) in CASES.into_iter().zip(2..) {
        let place = format!("main.rs:{line}:");
        assert!(
            errors.lines().any(|error| error.contains(&place) && error.contains(message)),
            "{code}:\n{errors}"
        );
    }
}
