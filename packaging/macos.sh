#!/usr/bin/env bash
# Builds the app for both kinds of Mac, on a Mac, and prints the path of its zip.
# Needs `rustup target add aarch64-apple-darwin x86_64-apple-darwin`.
set -euo pipefail
source "$(dirname "$0")/common.sh"

export MACOSX_DEPLOYMENT_TARGET=11.0
begin macos
contents=$stage/lookonce.app/Contents
mkdir -p "$contents/MacOS" "$contents/Resources"
cargo build --locked --release --target aarch64-apple-darwin --target x86_64-apple-darwin "$@"
lipo -create "$built"/{aarch64,x86_64}-apple-darwin/release/lookonce -output "$contents/MacOS/lookonce"
strip "$contents/MacOS/lookonce"
sed "s/@VERSION@/${version%%[-+]*}/; s/@OLDEST@/$MACOSX_DEPLOYMENT_TARGET/" packaging/macos/Info.plist >"$contents/Info.plist"
cp packaging/macos/lookonce.icns "$contents/Resources"
add_documents "$contents/Resources" aarch64-apple-darwin x86_64-apple-darwin

# Apple's processors run nothing unsigned. This signature names nobody, so macOS still asks before the first start.
codesign --force --sign - "$stage/lookonce.app"
ditto -c -k --keepParent "$stage/lookonce.app" "$packages/$name.zip"
echo "$packages/$name.zip"
