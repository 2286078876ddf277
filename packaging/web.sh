#!/usr/bin/env bash
# Builds the lessons, Inspect and Evaluate as a static site in target/web. Arguments go to `cargo build`.
# Needs Python 3 and `rustup target add wasm32-unknown-unknown`. The first run also builds wasm-bindgen, into target/.
set -euo pipefail
cd "$(dirname "$0")/.."
target=${CARGO_TARGET_DIR:-target}
site=target/web

if [ ! -d "$(rustc --print target-libdir --target wasm32-unknown-unknown)" ]; then
    echo "Rust cannot build for a browser yet. Run: rustup target add wasm32-unknown-unknown" >&2
    exit 1
fi

# The tool must have the very version of the library.
version=$(cargo pkgid --locked wasm-bindgen | sed 's/.*@//')
PATH=$target/wasm-bindgen/bin:$PATH
if [ "$(wasm-bindgen --version 2>/dev/null)" != "wasm-bindgen $version" ]; then
    cargo install --locked --debug --config profile.dev.debug=false --no-default-features \
        --root "$target/wasm-bindgen" --bin wasm-bindgen "wasm-bindgen-cli@$version"
    hash -r
fi

cargo build --locked --config packaging/web/cargo.toml --target wasm32-unknown-unknown --profile browser --bin lookonce "$@"

rm -rf "$site"
mkdir -p "$site/new"
wasm-bindgen --target web --no-typescript --remove-name-section --remove-producers-section --out-dir "$site/new" \
    "$target/wasm32-unknown-unknown/browser/lookonce.wasm"
# A plain file server compresses nothing, so the page unpacks it. A name in .gz would make some servers unpack it first.
gzip -9 --no-name <"$site/new/lookonce_bg.wasm" >"$site/new/lookonce.bin"
rm "$site/new/lookonce_bg.wasm"
cp packaging/web/{start,worker}.js assets/lookonce.svg "$site/new"

# The folder is named after its content, so that no browser mixes cached files of two versions.
folder=app-$(find "$site/new" -type f | LC_ALL=C sort | xargs cat | cksum | cut -d ' ' -f 1)
mv "$site/new" "$site/$folder"
bytes=$(($(wc -c <"$site/$folder/lookonce.bin")))
sed "s/@FOLDER@/$folder/; s/@BYTES@/$bytes/" packaging/web/index.html >"$site/index.html"
cp LICENSE-MIT LICENSE-APACHE "$site"
python3 packaging/notices.py wasm32-unknown-unknown >"$site/licences.txt"
echo "Built $site, $((bytes / 1000)) kB. To try it: python3 -m http.server --directory $site"
