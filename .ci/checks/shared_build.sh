#!/usr/bin/env bash
# The tests turn on no feature in a crate of the program, so the README's two commands compile each crate once.
set -euo pipefail

features() { cargo tree --locked --edges "$1" --prefix none --format '{p} {f}' | sed 's/ (\*)$//' | sort --unique; }

program=$(features normal,build)
tests=$(features normal,build,dev)
twice=$(comm -23 <(echo "$program") <(echo "$tests"))
if [ -n "$twice" ]; then
    printf 'The tests would compile these again, with more features:\n%s\n' "$twice" >&2
    exit 1
fi
echo "shared build: $(wc -l <<<"$program") crates serve the program and its tests"
