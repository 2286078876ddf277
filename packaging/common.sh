# shellcheck shell=bash disable=SC2034
# What the scripts for each system share. They run from the source folder, and leave their package in target/packages.
# Their arguments go to cargo.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit
version=$(cargo pkgid --locked | sed 's/.*[#@]//')
built=${CARGO_TARGET_DIR:-target}
packages=$PWD/target/packages
mkdir -p "$packages"

# begin SYSTEM: sets $name, and makes the empty folder $stage of that name.
begin() {
    name=lookonce-$version-$1
    scratch=$(mktemp -d)
    trap 'rm -rf "$scratch"' EXIT
    stage=$scratch/$name
    mkdir "$stage"
    rm -f "$packages/$name".*
}

# add_documents FOLDER TARGET...: the manual, and the licences that a build for those targets must carry.
add_documents() {
    mkdir -p "$1/docs" "$1/licences"
    cp README.md CHANGELOG.md LICENSE-MIT LICENSE-APACHE "$1"
    cp docs/*.md "$1/docs"
    python3 packaging/notices.py "${@:2}" >"$1/licences/crates-and-fonts.txt"
    cp "$(rustc --print sysroot)/share/doc/rust/COPYRIGHT-library.html" "$1/licences/rust-library.html"
}
