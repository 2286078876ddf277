# shellcheck shell=bash
# Installing what the checks need.

tools=${XDG_CACHE_HOME:-$HOME/.cache}/lookonce-ci

from_debian() {
    if ! dpkg -s "$@" >/dev/null 2>&1; then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
    fi
}

# from_conda NAME PACKAGE...
from_conda() {
    [ -d "$tools/$1" ] || micromamba create --quiet --yes --prefix "$tools/$1" --channel conda-forge "${@:2}"
    PATH=$tools/$1/bin:$PATH
}

has_target() { [ -d "$(rustc --print target-libdir --target "$1")" ]; }

# A Rust that can build for a browser, and has the standard library's source for other targets.
use_cross_rust() { from_conda cross rust=1.96.0 rust-src=1.96.0 rust-std-wasm32-unknown-unknown=1.96.0; }
