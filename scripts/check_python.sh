#!/usr/bin/env bash
# Builds the Python package's wheel from its folder, installs it in a fresh environment, and checks it there.
# `cargo test` must have built the example `evaluate`, whose bits the tests compare with.
set -euo pipefail
cd "$(dirname "$0")/.."
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

python3 -m venv "$scratch/env"
export PATH="$scratch/env/bin:$PATH" PIP_DISABLE_PIP_VERSION_CHECK=1
pip install --quiet -r scripts/requirements.txt -r python/requirements.txt
# Unoptimised, the module has the same bits and builds far sooner.
MATURIN_PEP517_ARGS="--locked --profile quick" pip wheel --quiet --no-deps --wheel-dir "$scratch" ./python
pip install --quiet "$scratch"/variate-*-abi3-*.whl

ruff check python
ruff format --check python
(cd python && mypy --config-file ../pyproject.toml variate examples/tail_risk.py benchmark.py write_stubs.py)
pytest --quiet -p no:cacheprovider python/tests
