#!/usr/bin/env bash
# Fuzzes the spec reader with libFuzzer, from the specs of the tests: `scripts/fuzz.sh [SECONDS]`.
set -euo pipefail
cd "$(dirname "$0")/.."
folder=target/fuzz host=$(rustc --print host-tuple)
mkdir -p $folder/corpus
sed -E 's/.*"spec":(.*)\}$/\1/' tests/pinned/draws.jsonl | awk 'length < 600' | split --lines 1 --suffix-length 3 - $folder/corpus/

# The flags of `cargo fuzz`, less the sanitiser, which needs a nightly compiler.
coverage=(level=4 inline-8bit-counters pc-table trace-compares)
RUSTFLAGS="--cfg fuzzing -Cpasses=sancov-module ${coverage[*]/#/-Cllvm-args=-sanitizer-coverage-}" \
    cargo build --manifest-path fuzz/Cargo.toml --target "$host" --target-dir $folder \
    --config profile.dev.opt-level=1 --config profile.dev.debug=false
$folder/"$host"/debug/spec -max_total_time="${1:-600}" -timeout=10 -artifact_prefix=$folder/ $folder/corpus
