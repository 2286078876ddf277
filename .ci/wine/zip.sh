#!/usr/bin/env bash
# The Windows zip under Wine: its commands work, and its window labels, saves, trains and scores. Needs a display.
set -euo pipefail

work=$(mktemp -d)
trap 'wineserver --kill; rm -rf "$work"' EXIT
fail() { echo "zip: $*" >&2; exit 1; }
lookonce() { wine "$work/app/lookonce.com" "$@"; }
boxes() { lookonce check streets --json | tr -d ' \r\n' | grep -o '"boxes":[0-9]*' | sed -n '1s/.*://p'; }
wait_until() { for _ in {1..120}; do "$@" && return; sleep 1; done; fail "waited in vain until: $*"; }

unzip -q "$1" -d "$work"
mv "$work"/lookonce-* "$work/app"
"$(dirname "$0")/../../packaging/try.sh" wine "$work/app/lookonce.com"

cd "$work/app"
x86_64-w64-mingw32-objdump -p lookonce.exe >../header
grep -q 'Windows GUI' ../header || fail "lookonce.exe has a console"
grep -q 'Resource Directory' ../header || fail "lookonce.exe has no icon"
[[ $(wine cmd /c "lookonce --version") == lookonce* ]] || fail "the Command Prompt shows no output"
wine cmd /c "lookonce check nowhere" 2>/dev/null && fail "the Command Prompt gets no exit code"

cd "$work"
lookonce sample --out streets --images 40 --easy >/dev/null
before=$(boxes)
mkdir -p config/lookonce
echo '{"label": {"uses_pretrained": false}}' >config/lookonce/settings.json
XDG_CONFIG_HOME=$(winepath --windows config) HF_HUB_OFFLINE=1 wine app/lookonce.exe streets &
app=$!
window=$(timeout 120 xdotool search --sync --onlyvisible --name '^streets ' | head -1)
xdotool windowmove "$window" 0 0 windowsize "$window" 1280 720 windowfocus "$window" sleep 5
xdotool mousemove 500 200 sleep 0.5 mousedown 1 sleep 0.5 mousemove 540 230 sleep 0.5 mouseup 1
is_saved() { [ "$(boxes)" -eq $((before + 1)) ]; }
wait_until is_saved

click() { xdotool mousemove "$1" "$2" sleep 0.5 click 1 sleep 1; }
xdotool key ctrl+t sleep 3
click 654 413 # Train from scratch
wait_until test -f streets/.lookonce/model.safetensors
mkdir report
xdotool key ctrl+3 sleep 15 key ctrl+k sleep 1 type "save a report"
xdotool sleep 1 key Return sleep 8
click 185 100 # The folder, in Wine's own dialog
click 658 493 # Open
has_report() { compgen -G 'report/*/report.json' >/dev/null; }
wait_until has_report
score() { tr -d ' \r\n' | grep -o '"map":[0-9.e-]*' | sed -n '1s/.*://p'; }
shown=$(cat report/*/report.json | score)
printed=$(lookonce eval streets --model streets/.lookonce/model.safetensors --json | score)
awk "BEGIN { exit !($shown > 0.05 && ($shown - $printed) ^ 2 < 1e-8) }" || fail "the window scores $shown, and eval $printed"

xdotool windowfocus "$window" key ctrl+q
wait $app || fail "quitting ended with status $?"
echo "zip: the window saves a box, trains, and scores $shown as eval does"
