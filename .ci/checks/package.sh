#!/usr/bin/env bash
# The packaged crate holds every file that the program is built from.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cargo package --quiet --locked --no-verify --allow-dirty --target-dir "$work"
tar --extract --file "$work"/package/lookonce-*.crate --directory "$work"
cargo check --quiet --locked --manifest-path "$work"/lookonce-*/Cargo.toml --target-dir target
echo "package: it compiles on its own"
