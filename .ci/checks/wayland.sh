#!/usr/bin/env bash
# The real window under Wayland: it saves a box, and quits cleanly. Weston runs inside X, so that xdotool can drive it.
set -euo pipefail

work=$(mktemp -d)
trap 'jobs -pr | xargs -r kill; wait; rm -rf "$work"' EXIT
export HOME=$work XDG_CONFIG_HOME=$work/config XDG_CACHE_HOME=$work/cache XDG_RUNTIME_DIR=$work

fail() { echo "wayland: $*" >&2; exit 1; }
boxes() { "$LOOKONCE" check "$work/streets" --json | python -c 'import json, sys; print(json.load(sys.stdin)["boxes"])'; }

"$LOOKONCE" sample --out "$work/streets" --images 3 >/dev/null
before=$(boxes)
weston --backend=x11-backend.so --use-pixman --no-config --width=1600 --height=1000 --socket=wayland --log="$work/log" &
timeout 30 sh -c "until [ -S '$work/wayland' ]; do sleep 0.1; done"
env -u DISPLAY WAYLAND_DISPLAY=wayland timeout 120 "$LOOKONCE" "$work/streets" &
app=$!

# Wayland does not tell other programs when a window is there.
for _ in {1..20}; do
    # Weston adds up the pointer's moves, and can miss the first. The corners bring the two pointers together again.
    xdotool sleep 2 mousemove 1599 999 sleep 0.3 mousemove 0 0
    xdotool sleep 0.3 mousemove 700 300 sleep 0.3 mousedown 1 sleep 0.3 mousemove 780 360 sleep 0.3 mouseup 1 sleep 1
    [ "$(boxes)" -eq "$before" ] || break
done
[ "$(boxes)" -eq $((before + 1)) ] || fail "the box was not saved"
xdotool key ctrl+q
wait $app || fail "quitting ended with status $?"
echo "wayland: a box is drawn and saved, and the window quits"
