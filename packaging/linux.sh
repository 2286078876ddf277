#!/usr/bin/env bash
# Builds the archive for this kind of Linux machine, and prints its path. It is laid out as /usr/local is.
set -euo pipefail
source "$(dirname "$0")/common.sh"

begin "linux-$(uname -m)"
cargo build --locked --release "$@"
install -D --strip "$built/release/lookonce" "$stage/bin/lookonce"
install -Dm644 assets/lookonce.desktop -t "$stage/share/applications"
install -Dm644 assets/lookonce.svg -t "$stage/share/icons/hicolor/scalable/apps"
completions() { "$stage/bin/lookonce" completions "$1" | install -Dm644 /dev/stdin "$stage/share/$2"; }
completions bash bash-completion/completions/lookonce
completions zsh zsh/site-functions/_lookonce
completions fish fish/vendor_completions.d/lookonce.fish
add_documents "$stage/share/doc/lookonce" "$(rustc --print host-tuple)"

tar --create --gzip --owner=0 --group=0 --sort=name --file "$packages/$name.tar.gz" --directory "$scratch" "$name"
echo "$packages/$name.tar.gz"
