#!/usr/bin/env bash
# Checks the pinned bits on aarch64, under emulation, and that the crate builds for wasm32.
# On Debian it needs the packages qemu-user and gcc-aarch64-linux-gnu.
set -euo pipefail
cd "$(dirname "$0")/.."
for tool in qemu-aarch64 aarch64-linux-gnu-gcc; do
    command -v $tool >/dev/null || { echo "$tool is missing" >&2; exit 1; }
done
toolchain=$(scripts/toolchain.sh aarch64-unknown-linux-gnu wasm32-unknown-unknown)
export PATH="$toolchain:$PATH" CARGO_TARGET_DIR=target/platforms CARGO_INCREMENTAL=0

export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER=aarch64-linux-gnu-gcc
export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER="qemu-aarch64 -L /usr/aarch64-linux-gnu"
cargo test --locked --package variate --target aarch64-unknown-linux-gnu --test golden
cargo build --locked --package variate --target wasm32-unknown-unknown --profile quick
