#!/usr/bin/env bash
# The stress test at length, unoptimised and in release, within 4 GiB and half an hour each:
# `scripts/stress.sh [SEED]`.
set -euo pipefail
cd "$(dirname "$0")/.."
for run in quick:30 release:1000; do
    test=(cargo test --package variate --profile "${run%:*}" --test stress)
    "${test[@]}" --no-run
    (ulimit -v $((4 << 20)) && VARIATE_SEED=${1:-2} VARIATE_ROUNDS=${run#*:} timeout 1800 "${test[@]}" random_input -- --nocapture)
done
