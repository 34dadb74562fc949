#!/usr/bin/env bash
# Runs the README's first code block in a fresh crate outside the checkout: against the output of
# `cargo package`, and against a local git URL. Then runs `consumer.rs` in that last crate.
set -euo pipefail
cd "$(dirname "$0")/.."
root=$PWD scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

cargo package --package variate --allow-dirty --no-verify --quiet --target-dir "$scratch/target"
tar -xzf "$scratch"/target/package/variate-*.crate -C "$scratch"

# A repository of the files as they are now, committed or not.
mkdir "$scratch/repository"
tar -c --exclude=.git --exclude=target . | tar -x -C "$scratch/repository"
git -C "$scratch/repository" init --quiet
git -C "$scratch/repository" add --all
git -C "$scratch/repository" -c user.name=variate -c user.email= commit --quiet --message "The files to check"

export CARGO_INCREMENTAL=0 CARGO_PROFILE_DEV_DEBUG=false

try() {
    local name=$1
    shift
    printf '%s: ' "$name"
    cargo new --quiet --vcs none "$scratch/$name"
    awk '/^```/ { if (inside) exit; inside = 1; next } inside' "$root/README.md" >"$scratch/$name/src/main.rs"
    (cd "$scratch/$name" && cargo add --quiet variate "$@" &&
        cargo add --quiet serde_json --features arbitrary_precision &&
        cargo run --quiet --target-dir "$scratch/target")
}

try packaged --path "$scratch"/variate-*/
try cloned --git "file://$scratch/repository"

cp scripts/consumer.rs "$scratch/cloned/src/main.rs"
(cd "$scratch/cloned" && cargo build --quiet --target-dir "$scratch/target")
# No system grants a thread a stack of this size.
RUST_MIN_STACK=$((1 << 60)) "$scratch/target/debug/cloned"
