#!/usr/bin/env bash
# Prints the folder with the cargo and rustc of the least Rust version that Cargo.toml states, after
# installing them, and the standard library of each target that is named: by rustup, or else from conda-forge.
set -euo pipefail
cd "$(dirname "$0")/.."
version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
prefix="$PWD/target/rust-$version"

if [ ! -d "$prefix" ] && timeout 300 rustup toolchain install --no-self-update --profile minimal "$version" ${@/#/--target=} >/dev/null 2>&1; then
    dirname "$(rustup which --toolchain "$version" rustc)"
    exit
fi
missing=()
[ -x "$prefix/bin/rustc" ] || missing+=("rust=$version")
for target in "$@"; do
    [ -d "$prefix/lib/rustlib/$target" ] || missing+=("rust-std-$target=$version")
done
if [ ${#missing[@]} -gt 0 ]; then
    command -v micromamba >/dev/null || { echo "Rust $version needs rustup or micromamba" >&2; exit 1; }
    [ -d "$prefix" ] && verb=install || verb=create
    micromamba "$verb" --yes --quiet --prefix "$prefix" --channel conda-forge "${missing[@]}" >&2
fi
echo "$prefix/bin"
